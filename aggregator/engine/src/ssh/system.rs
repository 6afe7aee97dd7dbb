//! The system's `ssh` as a pipe, for everything that russh cannot honour.

use super::{
    Ending, Fault, Host, Remote, STDERR_BYTES,
    login::{Progress, Step},
};
use crate::Settings;
use fleet_os::process::Leash;
use fleet_proto::{Link, Pane, text};
use std::{path::Path, process::Stdio};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{ChildStderr, Command},
};
use tokio_util::task::AbortOnDropHandle;

pub(super) fn config_option(config: Option<&Path>) -> impl Iterator<Item = String> {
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
    let options = fixed.into_iter().flat_map(|option| ["-o", option]);
    config_option(config)
        .chain(options.map(String::from))
        .collect()
}

pub(super) fn command(host: &Host, flag: &str) -> Command {
    let mut command = Command::new("ssh");
    command
        .args(options(host.config.as_deref()))
        .args([flag, "--", &host.alias]);
    command
        .env("SSH_ASKPASS_REQUIRE", "force")
        .env("SSH_ASKPASS", &host.askpass);
    command
}

pub(super) fn missing(error: impl std::fmt::Display) -> Fault {
    Fault::new(
        Link::Offline,
        format!("ssh: {error}; install OpenSSH's client"),
    )
}

/// Follows the login in what `ssh -v` says, and keeps in `said` what it would say without `-v`.
async fn listen(stderr: ChildStderr, progress: Progress, connecting: Step, said: &mut String) {
    let (mut stderr, mut bytes, mut is_in) = (BufReader::new(stderr), Vec::new(), false);
    loop {
        bytes.clear();
        let mut limited = (&mut stderr).take(STDERR_BYTES as u64);
        if limited.read_until(b'\n', &mut bytes).await.unwrap_or(0) == 0 {
            return;
        }
        let line = text::decode(&bytes);
        is_in |= line.starts_with("debug1: Sending command");
        if line.starts_with("debug1: Server accepts key") {
            // A server may hold an accepted key until its owner has followed the link.
            if !matches!(*progress.borrow(), Step::SigningIn(_)) {
                progress.send_replace(Step::Approving);
            }
        } else if line.starts_with("Authenticated ") {
            progress.send_replace(connecting.clone());
        } else if VERBOSE.iter().any(|start| line.starts_with(start)) {
            continue;
        } else if said.len() < STDERR_BYTES {
            said.push_str(&line);
            if let Some(step) = Step::of_banner(&line).filter(|_| !is_in) {
                progress.send_replace(step);
            }
        }
    }
}

/// How the lines start that only `-v` prints.
const VERBOSE: [&str; 4] = [
    "debug1: ",
    "OpenSSH_",
    "Transferred: ",
    "Bytes per second: ",
];

pub(super) fn run(host: &Host, remote_command: &str, connecting: Step) -> Result<Remote, Fault> {
    // Unlike a LogLevel, -v is passed on to the ssh that reaches a jump host.
    let mut command = command(host, "-Tv");
    command
        .arg(remote_command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut child, leash) = Leash::spawn(&mut command).map_err(missing)?;
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(missing("it has no pipes"));
    };
    let progress = host.progress.clone();
    let ending = tokio::spawn(async move {
        let (_leash, mut said) = (leash, String::new());
        // A proxy that outlives ssh holds its stderr open.
        let exited = async {
            let _ = child.wait().await;
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        };
        tokio::select! {
            () = listen(stderr, progress, connecting, &mut said) => {}
            () = exited => {}
        }
        let code = child.wait().await.ok().and_then(|status| status.code());
        Ending {
            code: code.map(|code| code as u32),
            stderr: said,
        }
    });
    let io = Box::new(tokio::io::join(stdout, stdin));
    Ok(Remote {
        io: BufReader::new(io),
        route: "system ssh",
        ending: AbortOnDropHandle::new(ending),
    })
}

/// An SSH command's PATH lacks the places where package managers put programs.
const HERDR_PATH: [&str; 12] = [
    "$PATH",
    "$HOME/.local/bin",
    "$HOME/.cargo/bin",
    "$HOME/.local/share/mise/shims",
    "$HOME/.asdf/shims",
    "$HOME/.nix-profile/bin",
    "/etc/profiles/per-user/$USER/bin",
    "/run/current-system/sw/bin",
    "$HOME/.linuxbrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
];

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
    let path = HERDR_PATH.join(":");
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
        "-o",
        "ClearAllForwardings=yes",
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
