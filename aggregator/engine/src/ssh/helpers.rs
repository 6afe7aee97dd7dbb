//! The two small scripts through which OpenSSH is kept from prompting.

use super::system;
use crate::Settings;
use std::{
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

/// Starts the line with which the `SSH_ASKPASS` script repeats its prompt.
pub(super) const PROMPTED: &str = "fleet-deck: ssh asks: ";

/// A program for `SSH_ASKPASS`, for the ssh that reaches a jump host, which BatchMode does not
/// govern. If it only failed, that ssh would send an empty password. So it ends that ssh.
pub(super) fn askpass(settings: &Settings) -> io::Result<PathBuf> {
    let script = format!(
        r#"#!/bin/sh
[ "$SSH_ASKPASS_PROMPT" = none ] && exit
printf '{PROMPTED}%s\n' "$1" >&2
kill -s KILL "$PPID"
"#
    );
    place(settings, &script)
}

/// A program for `FM_SSH_BIN` that gives Firstmate's own SSH a deadline, our config and no prompts.
pub(crate) fn wrapper(settings: &Settings) -> io::Result<PathBuf> {
    let variables = &settings.surroundings.variables;
    let program = variables.get("FM_SSH_BIN").map_or("ssh", String::as_str);
    let askpass = format!("SSH_ASKPASS={}", askpass(settings)?.display());
    let options = system::options(settings.ssh_config.as_deref());
    let words = ["env", "SSH_ASKPASS_REQUIRE=force", &askpass, program]
        .into_iter()
        .chain(options.iter().map(String::as_str))
        .chain(["-o", "ConnectTimeout=60"]);
    let ssh = shlex::try_join(words).map_err(io::Error::other)?;
    let mark = firstmate::MARK_VARIABLE;
    let script = format!(
        r#"#!/bin/sh
previous=
for word; do
  shift
  set -- "$@" "$word"
  if [ "$previous" = -- ] && [ -n "${mark}" ]; then
    set -- "$@" "echo; echo ${mark};"
    unset {mark}
  fi
  previous=$word
done
exec {ssh} "$@"
"#
    );
    place(settings, &script)
}

fn place(settings: &Settings, script: &str) -> io::Result<PathBuf> {
    let name = format!("ssh-{}", fleet_proto::short_hash(&[script]));
    let place_in = |dir: PathBuf| -> io::Result<PathBuf> {
        let path = dir.join(&name);
        if fs::read_to_string(&path).ok().as_deref() != Some(script) {
            fleet_store::json_file::make_dir(&dir)?;
            let mut file = tempfile::NamedTempFile::new_in(dir)?;
            file.write_all(script.as_bytes())?;
            file.as_file()
                .set_permissions(fs::Permissions::from_mode(0o700))?;
            file.into_temp_path().persist(&path)?;
        }
        Ok(path)
    };
    // The runtime folder comes second, as /tmp may forbid running programs.
    place_in(settings.surroundings.cache.clone())
        .or_else(|_| place_in(fleet_os::files::runtime_dir()?))
}
