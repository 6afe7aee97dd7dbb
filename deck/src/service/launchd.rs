//! A service as a macOS launch agent.

use super::{Service, account, run, text, write};
use crate::cli::Program;
use anyhow::Result;
use plist::{Dictionary, Value};
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// launchd refuses to load a job again until the last one has gone.
const LOAD_TRIES: usize = 20;

fn label(program: Program) -> String {
    format!("fleet-deck.{}", program.word())
}

fn domain(kind: &str) -> String {
    format!("{kind}/{}", rustix::process::getuid().as_raw())
}

pub(super) fn file(program: Program) -> Result<PathBuf> {
    Ok(account()?.join(format!("Library/LaunchAgents/{}.plist", label(program))))
}

fn definition(service: &Service, log: &Path, session: &str) -> Result<String> {
    // The agent exits only for a refused token or a wrong argument, which a restart cannot mend.
    let restart_when = match service.program {
        Program::Agent => ("Crashed", true),
        Program::Server | Program::Web => ("SuccessfulExit", false),
    };
    let command = service.command.iter().map(|word| word.as_str().into());
    let variables = Dictionary::from_iter(service.variables.iter().cloned());
    let job = Dictionary::from_iter::<[(&str, Value); _]>([
        ("Label", label(service.program).into()),
        ("ProgramArguments", Value::Array(command.collect())),
        ("WorkingDirectory", service.folder.as_str().into()),
        ("EnvironmentVariables", variables.into()),
        ("StandardErrorPath", text(log).into()),
        ("RunAtLoad", true.into()),
        ("KeepAlive", Dictionary::from_iter([restart_when]).into()),
        ("ThrottleInterval", 30.into()),
        ("LimitLoadToSessionType", session.into()),
    ]);
    let mut xml = Vec::new();
    Value::from(job).to_writer_xml(&mut xml)?;
    Ok(String::from_utf8(xml)?)
}

/// It fails only if the job is not loaded.
fn unload(program: Program) {
    for kind in ["gui", "user"] {
        let _ = run(
            "launchctl",
            &["bootout", &format!("{}/{}", domain(kind), label(program))],
        );
    }
}

/// Returns where it logs.
pub(super) fn install(service: &Service, file: &Path) -> Result<String> {
    let log = account()?.join(format!(
        "Library/Logs/fleet-deck-{}.log",
        service.program.word()
    ));
    // An account that is logged in only over SSH has no gui domain.
    let (domain, session) = match run("launchctl", &["print", &domain("gui")]) {
        Ok(()) => (domain("gui"), "Aqua"),
        Err(_) => (domain("user"), "Background"),
    };
    write(file, &definition(service, &log, session)?)?;
    unload(service.program);
    let load = || run("launchctl", &["bootstrap", &domain, &text(file)]);
    for _ in 1..LOAD_TRIES {
        if load().is_ok() {
            return Ok(text(&log));
        }
        std::thread::sleep(Duration::from_millis(250));
    }
    load().map(|()| text(&log))
}

pub(super) fn remove(program: Program, file: &Path) -> Result<()> {
    unload(program);
    Ok(fs::remove_file(file)?)
}
