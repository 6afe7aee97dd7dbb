//! A service as a systemd user unit.

use super::{Service, account, run, write};
use crate::{cli::Program, exit::warn};
use anyhow::Result;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

fn name(program: Program) -> String {
    format!("fleet-deck-{}.service", program.word())
}

pub(super) fn file(program: Program) -> Result<PathBuf> {
    Ok(account()?.join(".config/systemd/user").join(name(program)))
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n").replace('%', "%%"))
}

/// launchd gives a service the account's ssh-agent, and systemd does not. One under `/tmp`, or
/// since OpenSSH 10.1 under `~/.ssh/agent`, ends with the login that made it.
fn lasting_ssh_agent() -> Option<(String, String)> {
    let socket = env::var("SSH_AUTH_SOCK").ok()?;
    if socket.starts_with("/tmp/") || socket.contains("/.ssh/agent/") {
        warn(
            "the service cannot use this login's ssh-agent; for SSH hosts, set IdentityFile or \
             IdentityAgent in ~/.ssh/config",
        );
        return None;
    }
    Some(("SSH_AUTH_SOCK".into(), socket))
}

fn unit(service: &Service) -> String {
    // Variables are expanded in the arguments, and not in the program's path.
    let arguments = service.command[1..]
        .iter()
        .map(|it| quoted(it).replace('$', "$$"));
    let command: Vec<String> = [quoted(&service.command[0])]
        .into_iter()
        .chain(arguments)
        .collect();
    let variable = |(name, value): &(String, String)| {
        format!("Environment={}\n", quoted(&format!("{name}={value}")))
    };
    // Exit 2 is a wrong setting, and the agent's exit 1 a refused token. A restart mends neither.
    let final_exits = if service.program == Program::Agent {
        "1 2"
    } else {
        "2"
    };
    format!(
        "[Unit]\n\
         Description=Fleet Deck {word}\n\
         \n\
         [Service]\n\
         ExecStart={command}\n\
         WorkingDirectory=-{folder}\n\
         {variables}\
         Restart=on-failure\n\
         RestartSec=5\n\
         RestartPreventExitStatus={final_exits}\n\
         # An intake that is under way runs to its end.\n\
         KillMode=process\n\
         \n\
         [Install]\n\
         WantedBy=default.target\n",
        word = service.program.word(),
        command = command.join(" "),
        folder = fleet_proto::text::line(&service.folder).replace('%', "%%"),
        variables = service
            .variables
            .iter()
            .chain(&lasting_ssh_agent())
            .map(variable)
            .collect::<String>(),
    )
}

/// Returns how to read its log.
pub(super) fn install(service: &Service, file: &Path) -> Result<String> {
    let name = name(service.program);
    write(file, &unit(service))?;
    run("systemctl", &["--user", "daemon-reload"])?;
    run("systemctl", &["--user", "enable", &name])?;
    run("systemctl", &["--user", "restart", &name])?;
    if let Err(error) = run("loginctl", &["--no-ask-password", "enable-linger"]) {
        warn(format!(
            "it will stop when you log out, as {error}; run `sudo loginctl enable-linger $USER`"
        ));
    }
    Ok(format!("`journalctl --user -u {name}`"))
}

pub(super) fn remove(program: Program, file: &Path) -> Result<()> {
    run("systemctl", &["--user", "disable", "--now", &name(program)])?;
    fs::remove_file(file)?;
    run("systemctl", &["--user", "daemon-reload"])
}
