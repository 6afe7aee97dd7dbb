//! What this process knows about the machine that it runs on.

use std::{
    env, fs,
    io::{self, IsTerminal, Write},
    path::Path,
    process::Command,
};
use tokio::signal::unix::{SignalKind, signal};

/// A secret that names this account on this machine, or nothing if it cannot be stored.
///
/// It is found by `HOME` alone, as an SSH session and a service have different `XDG_*` variables.
/// The host's name is mixed in, because machines cloned from one image share the file.
pub fn machine_secret() -> String {
    let account = env::home_dir().unwrap_or_default();
    let system = rustix::system::uname();
    secret_in(
        &account.join(".local/state/fleet-deck"),
        &system.nodename().to_string_lossy(),
        mac_hardware_id().as_deref(),
    )
}

/// A Mac takes its name from the network, so there the first name seen on this hardware is kept.
fn secret_in(dir: &Path, host_name: &str, hardware: Option<&str>) -> String {
    let secret = first_value(&dir.join("machine-secret-v1"), &fleet_proto::random_hex(32));
    let first_name = hardware.and_then(|id| {
        let file = format!("machine-name-v1-{}", fleet_proto::short_hash(&[id]));
        first_value(&dir.join(file), host_name)
    });
    let name = first_name.as_deref().unwrap_or(host_name);
    let whole = secret.filter(|secret| secret.len() == 64);
    whole.map_or_else(String::new, |it| fleet_proto::sha256(format!("{it}{name}")))
}

fn mac_hardware_id() -> Option<String> {
    if !cfg!(target_os = "macos") {
        return None;
    }
    let mut ioreg = Command::new("/usr/sbin/ioreg");
    let output = ioreg
        .args(["-rd1", "-c", "IOPlatformExpertDevice"])
        .output();
    let listing = fleet_proto::text::decode(&output.ok()?.stdout);
    let line = listing.lines().find(|it| it.contains("IOPlatformUUID"))?;
    Some(line.rsplit('"').nth(1)?.into())
}

/// What the file holds, after storing `value` if there was no file.
fn first_value(path: &Path, value: &str) -> Option<String> {
    let create = || -> io::Result<String> {
        let dir = path.parent().unwrap_or(path);
        fs::create_dir_all(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(value.as_bytes())?;
        // Of two processes that start together, the first to finish decides.
        let _ = file.persist_noclobber(path);
        fs::read_to_string(path)
    };
    fs::read_to_string(path).or_else(|_| create()).ok()
}

/// Listens from now on for SIGTERM, SIGINT and, on a terminal, SIGHUP, and ends at the first.
pub fn stop_signal() -> impl Future<Output = ()> {
    // Listening would undo `nohup`, which leaves neither stream on a terminal.
    let hangup =
        (io::stdout().is_terminal() || io::stderr().is_terminal()).then(SignalKind::hangup);
    let kinds = [SignalKind::terminate(), SignalKind::interrupt()]
        .into_iter()
        .chain(hangup);
    let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
    std::future::poll_fn(move |cx| {
        match signals
            .iter_mut()
            .any(|signal| signal.poll_recv(cx).is_ready())
        {
            true => std::task::Poll::Ready(()),
            false => std::task::Poll::Pending,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_keeps_its_old_id_under_a_new_name_and_a_clone_gets_another() {
        let dir = tempfile::tempdir().unwrap();
        let secret = |name, hardware| secret_in(dir.path(), name, hardware);
        let of_version_0_1 = secret("desk.lan", None);
        assert_eq!(secret("desk.lan", Some("A")), of_version_0_1);
        assert_eq!(secret("dhcp-17.hotel", Some("A")), of_version_0_1);
        assert_ne!(secret("clone", Some("B")), of_version_0_1);
    }
}
