//! The system's `ssh` as a pipe, for everything that russh cannot honour.

use super::{CONNECT_SECS, Ending, Fault, Host, Remote, STDERR_BYTES};
use crate::Settings;
use fleet_os::process::Leash;
use fleet_proto::{Link, Pane};
use std::{path::Path, process::Stdio};
use tokio::{
    io::{AsyncReadExt, BufReader},
    process::Command,
};
use tokio_util::task::AbortOnDropHandle;

fn config_option(config: Option<&Path>) -> impl Iterator<Item = String> {
    config
        .into_iter()
        .flat_map(|file| ["-F".into(), file.to_string_lossy().into_owned()])
}

/// A shared connection is used if it is there, but none is made: it would die with this process.
pub(super) fn options(config: Option<&Path>) -> Vec<String> {
    let fixed = [
        "BatchMode=yes",
        "ControlMaster=no",
        "ForwardAgent=no",
        "ForwardX11=no",
        "ClearAllForwardings=yes",
        "RemoteCommand=none",
        "PermitLocalCommand=no",
    ];
    let options = fixed
        .map(String::from)
        .into_iter()
        .chain([format!("ConnectTimeout={CONNECT_SECS}")]);
    config_option(config)
        .chain(options.flat_map(|option| ["-o".into(), option]))
        .collect()
}

pub(super) fn command(host: &Host, flag: &str) -> Command {
    let mut command = Command::new("ssh");
    command
        .args(options(host.config.as_deref()))
        .args([flag, "--", &host.alias]);
    // BatchMode does not reach the ssh that a ProxyJump starts.
    command
        .env("SSH_ASKPASS_REQUIRE", "force")
        .env("SSH_ASKPASS", "false");
    command
}

pub(super) fn missing(error: impl std::fmt::Display) -> Fault {
    Fault {
        link: Link::Offline,
        problem: format!("ssh: {error}; install OpenSSH's client"),
    }
}

pub(super) fn run(host: &Host, remote_command: &str) -> Result<Remote, Fault> {
    let mut command = command(host, "-T");
    command
        .arg(remote_command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut child, leash) = Leash::spawn(&mut command).map_err(missing)?;
    let (Some(stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(missing("it has no pipes"));
    };
    let ending = tokio::spawn(async move {
        let (_leash, mut said) = (leash, Vec::new());
        let listen = async {
            let _ = (&mut stderr)
                .take(STDERR_BYTES as u64)
                .read_to_end(&mut said)
                .await;
            let _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
        };
        // A proxy that outlives ssh holds its stderr open.
        let exited = async {
            let _ = child.wait().await;
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        };
        tokio::select! {
            () = listen => {}
            () = exited => {}
        }
        let code = child.wait().await.ok().and_then(|status| status.code());
        Ending {
            code: code.map(|code| code as u32),
            stderr: fleet_proto::text::decode(&said),
        }
    });
    let io = Box::new(tokio::io::join(stdout, stdin));
    Ok(Remote {
        io: BufReader::new(io),
        route: "system ssh",
        ending: AbortOnDropHandle::new(ending),
    })
}

/// The command that attaches a terminal to an agent's Herdr pane on another host.
pub fn attach_command(
    settings: &Settings,
    alias: &str,
    pane: &Pane,
) -> Result<Vec<String>, String> {
    let plain = |word: &str| fleet_proto::is_safe_id(&word.replace(':', ""));
    if !plain(&pane.session) || !plain(&pane.id) {
        return Err(format!(
            "{:?} in {:?} is not a Herdr pane",
            pane.id, pane.session
        ));
    }
    let path = "$PATH:$HOME/.local/bin:$HOME/.cargo/bin:$HOME/.nix-profile/bin:/opt/homebrew/bin:\
                /usr/local/bin";
    let remote = format!(
        "sh -c 'PATH=\"{path}\" exec herdr --session {} agent attach {}'",
        pane.session, pane.id
    );
    let rest = [
        "-t",
        "-o",
        "ForwardAgent=no",
        "-o",
        "RemoteCommand=none",
        "--",
        alias,
        &remote,
    ]
    .map(String::from);
    Ok(["ssh".into()]
        .into_iter()
        .chain(config_option(settings.ssh_config.as_deref()))
        .chain(rest)
        .collect())
}
