//! The `edge-agent` command line.

use crate::{dial, limit::Limit, service::Service, sharing::Sharing};
use clap::{ArgGroup, Parser};
use fleet_proto::{SharedHome, pipe, tls::Invitation};
use std::{ffi::OsString, io::Read, os::unix::fs::MetadataExt, path::PathBuf, process::ExitCode};
use tokio::io::AsyncWriteExt;

/// Serves this host's Firstmate homes to Fleet Deck.
#[derive(Parser)]
#[command(name = "edge-agent", version, group(ArgGroup::new("mode").required(true).multiple(true)))]
struct Arguments {
    /// Serve on stdin and stdout. A deck starts this over SSH
    #[arg(long, group = "mode", conflicts_with = "connect")]
    stdio: bool,
    /// Refuse every write, and serve only the homes of --home [default: ~/firstmate and its local
    /// mates]. Alone it implies --stdio, for use as an SSH forced command
    #[arg(long, group = "mode")]
    read_only: bool,
    /// Dial a team server (HOST:PORT) and serve on that connection
    #[arg(long, group = "mode", value_name = "ADDR", requires = "home")]
    connect: Option<String>,
    /// A home to share, as [LABEL=]PATH[,root=PATH]. Repeat it for each one
    #[arg(long, value_name = "HOME")]
    home: Vec<String>,
    /// The file that holds the host invitation. Without it, the invitation is read from stdin
    #[arg(long, value_name = "FILE", requires = "connect")]
    invitation_file: Option<PathBuf>,
    /// Let the team's captains answer, message and control in these homes
    #[arg(long, requires = "connect", conflicts_with = "read_only")]
    allow_writes: bool,
    /// Also share these homes' mates, as far as their parents see and reach them
    #[arg(long, requires = "connect")]
    share_mates: bool,
    /// Also share the titles and folders of this account's other Herdr agents
    #[arg(long, requires = "connect")]
    share_other_agents: bool,
    /// Also let the team's captains read transcripts, diffs, the first mates' screens, and those of
    /// shared other agents
    #[arg(long, requires = "connect")]
    share_conversations: bool,
}

pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = Arguments::parse_from(arguments);
    let (code, error) = match run(arguments) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(failure) => failure,
    };
    eprintln!("edge-agent: {error}");
    ExitCode::from(code)
}

fn run(arguments: Arguments) -> Result<(), (u8, String)> {
    let usage = |error: String| (2, error);
    fleet_os::files::raise_descriptor_limit();
    let mut homes = arguments
        .home
        .iter()
        .map(|home| shared_home(home))
        .collect::<Result<Vec<_>, _>>()
        .map_err(usage)?;
    let named: Vec<String> = homes.iter().map(|home| home.home.clone()).collect();
    for home in homes.iter_mut().filter(|it| !named.contains(&it.parent)) {
        home.parent.clear();
    }
    let is_limited = arguments.connect.is_none() && (arguments.read_only || !homes.is_empty());
    let limit = is_limited.then(|| Limit(homes.clone()));
    let sharing = arguments.connect.is_some().then_some(Sharing {
        homes,
        mates: arguments.share_mates,
        other_agents: arguments.share_other_agents,
        conversations: arguments.share_conversations,
    });
    let team = match arguments.connect {
        Some(address) => Some((
            address,
            invitation(arguments.invitation_file).map_err(usage)?,
        )),
        None => None,
    };
    let read_only = arguments.read_only || (team.is_some() && !arguments.allow_writes);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        // Threads take work in turn, so a longer wait would keep all those of a burst alive.
        .thread_keep_alive(std::time::Duration::from_secs(1))
        // Unlike `build`, this leaves the multi-threaded scheduler and libm out of the program.
        .build_local(Default::default())
        .map_err(|error| (1, error.to_string()))?;
    let result = runtime.block_on(async {
        let service = Service::new(read_only, sharing, limit);
        let serve = async {
            match &team {
                Some((address, invitation)) => dial::serve(address, invitation, &service).await,
                None => serve_stdio(&service)
                    .await
                    .map_err(|error| error.to_string()),
            }
        };
        let result = tokio::select! {
            result = serve => result,
            () = crate::stop_signal() => Ok(()),
        };
        service.finish_writes().await;
        result
    });
    // Waiting would be for ever: a thread is blocked in reading stdin.
    fleet_os::lane::close(runtime, |it| it.shutdown_background());
    result.map_err(|error| (1, error))
}

async fn serve_stdio(service: &Service) -> std::io::Result<()> {
    let mut stdout = tokio::io::stdout();
    stdout
        .write_all(format!("\n{}\n", pipe::AGENT_MARKER).as_bytes())
        .await?;
    stdout.flush().await?;
    service
        .serve(tokio::io::join(tokio::io::stdin(), stdout))
        .await;
    Ok(())
}

fn invitation(file: Option<PathBuf>) -> Result<Invitation, String> {
    let mut text = String::new();
    match file {
        Some(file) => {
            text = firstmate::files::read(&file)
                .map_err(|error| format!("{}: {error}", file.display()))?;
            if file.metadata().is_ok_and(|file| file.mode() & 0o044 != 0) {
                eprintln!(
                    "edge-agent: other accounts can read the invitation; run `chmod 600 {}`",
                    file.display()
                );
            }
        }
        None => drop(std::io::stdin().take(4096).read_to_string(&mut text)),
    }
    Ok(text.parse()?)
}

fn shared_home(argument: &str) -> Result<SharedHome, String> {
    let (home, root) = argument
        .split_once(",root=")
        .map_or((argument, None), |(home, root)| (home, Some(root)));
    let (label, home) = home
        .split_once('=')
        .filter(|(label, _)| !label.contains('/'))
        .unwrap_or(("", home));
    // A shell expands no `~` after the `=`.
    let account = std::env::home_dir().unwrap_or_default();
    let real = |path: &str| {
        std::fs::canonicalize(
            path.strip_prefix("~/")
                .map_or_else(|| path.into(), |inside| account.join(inside)),
        )
        .map_err(|error| format!("{path}: {error}; check `--home {argument}`"))
    };
    let (dir, root) = (real(home)?, real(root.unwrap_or(home))?);
    firstmate::Home::new(&root, &dir, Default::default())
        .check()
        .map_err(|error| error.to_string())?;
    let marker = firstmate::registry::marker(&dir);
    let (mate, parent) = marker
        .map(|marker| (marker.id, marker.parent))
        .unwrap_or_default();
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    Ok(SharedHome {
        label: label.into(),
        root: text(root),
        home: text(dir),
        mate,
        parent: real(&parent).map(text).unwrap_or_default(),
    })
}
