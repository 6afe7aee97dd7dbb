//! What this process knows about the machine that it runs on.

use std::{
    env, fs,
    io::{self, IsTerminal, Write},
    path::Path,
};
use tokio::signal::unix::{SignalKind, signal};

/// A secret that names this account on this machine, or nothing if it cannot be stored.
///
/// It is found by `HOME` alone, as an SSH session and a service have different `XDG_*` variables.
/// The host's name is mixed in, because machines cloned from one image share the file.
pub fn machine_secret() -> String {
    let path = env::home_dir()
        .unwrap_or_default()
        .join(".local/state/fleet-deck/machine-secret-v1");
    let stored = || {
        fs::read_to_string(&path)
            .ok()
            .filter(|secret| secret.len() == 64)
    };
    stored()
        .or_else(|| create(&path).ok().and_then(|()| stored()))
        .map_or_else(String::new, |secret| {
            fleet_proto::sha256(format!(
                "{secret}{}",
                rustix::system::uname().nodename().to_string_lossy()
            ))
        })
}

fn create(path: &Path) -> std::io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    fs::create_dir_all(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(fleet_proto::random_hex(32).as_bytes())?;
    // Of two processes that start together, the first to finish decides.
    let _ = file.persist_noclobber(path);
    Ok(())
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
