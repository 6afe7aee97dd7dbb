//! A host behind a real SSH server on loopback, with keys and a client config of its own.

use crate::{Process, Relay, Running, World, eventually, russh_server};
use std::{
    fs,
    io::Write,
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::Command,
};

const SSHD: &str = "/usr/sbin/sshd";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Russh,
    OpenSsh,
}

impl Kind {
    /// OpenSSH's server is left out only where it is not installed, and never in CI.
    pub fn available() -> Vec<Self> {
        if Path::new(SSHD).exists() {
            return vec![Self::Russh, Self::OpenSsh];
        }
        assert!(!crate::is_ci(), "CI must install {SSHD}");
        let _ = writeln!(
            std::io::stderr(),
            "note: {SSHD} is not installed, so only the russh server is tried"
        );
        vec![Self::Russh]
    }
}

enum Daemon {
    Russh(tokio::task::JoinHandle<()>),
    OpenSsh(Running),
}

pub struct SshHost {
    /// Clients come in through this, so the port stays the same across restarts.
    pub relay: Relay,
    kind: Kind,
    dir: PathBuf,
    account: PathBuf,
    daemon: Option<Daemon>,
    sshd_options: String,
}

pub(crate) fn keygen(file: &Path) {
    let _ = (
        fs::remove_file(file),
        fs::remove_file(file.with_extension("pub")),
    );
    assert!(
        Command::new("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-f"])
            .arg(file)
            .status()
            .unwrap()
            .success()
    );
}

impl SshHost {
    /// Replaces the world's stand-in ssh with the real one. `options` go in the alias's config.
    pub fn start(world: &mut World, alias: &str, kind: Kind, options: &str) -> Self {
        let (dir, config) = (
            world.dir().join("ssh").join(alias),
            world.dir().join("ssh/config"),
        );
        fs::create_dir_all(&dir).unwrap();
        fs::create_dir_all(world.fleet.host(alias)).unwrap();
        let _ = fs::remove_file(world.dir().join("bin/ssh"));
        ["id", "host_key"]
            .iter()
            .for_each(|key| keygen(&dir.join(key)));
        let mut host = Self {
            relay: Relay::to(0),
            kind,
            dir,
            account: world.fleet.host(alias),
            daemon: None,
            sshd_options: String::new(),
        };
        fs::write(host.file("known_hosts"), host.known_line()).unwrap();
        let (dir, port) = (host.dir.display(), host.relay.port);
        let section = format!(
            "Host {alias}\n{options}\nHostName 127.0.0.1\nPort {port}\nIdentityFile \
             {dir}/id\nIdentitiesOnly yes\nUserKnownHostsFile \
             {dir}/known_hosts\nGlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n"
        );
        fs::write(
            &config,
            fs::read_to_string(&config).unwrap_or_default() + &section,
        )
        .unwrap();
        world.env.push(("FLEET_DECK_SSH_CONFIG", config.into()));
        host.up();
        host
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn known_line(&self) -> String {
        format!(
            "[127.0.0.1]:{} {}",
            self.relay.port,
            fs::read_to_string(self.file("host_key.pub")).unwrap()
        )
    }

    /// Replaces `host_key` or `id`. The server goes on accepting only the old `id`.
    pub fn replace_key(&mut self, name: &str) {
        keygen(&self.file(name));
        self.down();
        self.up();
    }

    /// Starts sshd again with these lines, which override the usual ones.
    pub fn configure(&mut self, options: &str) {
        self.sshd_options = format!("{options}\n");
        self.down();
        self.up();
    }

    pub fn up(&mut self) {
        if !self.file("authorized_keys").exists() {
            fs::copy(self.file("id.pub"), self.file("authorized_keys")).unwrap();
        }
        let (port, daemon) = match self.kind {
            Kind::Russh => {
                let (port, task) = russh_server::start(&self.dir, &self.account);
                (port, Daemon::Russh(task))
            }
            Kind::OpenSsh => self.start_sshd(),
        };
        self.daemon = Some(daemon);
        self.relay.aim(port);
    }

    fn start_sshd(&self) -> (u16, Daemon) {
        // sshd needs this when it runs as root.
        let _ = fs::create_dir_all("/run/sshd");
        for _attempt in 0..20 {
            let port = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap()
                .port();
            let (dir, account) = (self.dir.display(), self.account.display());
            let config = format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {dir}/host_key\nAuthorizedKeysFile \
                 {dir}/authorized_keys\nPidFile {dir}/pid\nAuthenticationMethods \
                 publickey\nUsePAM no\nStrictModes no\nPermitUserRC no\nMaxStartups \
                 100\nPermitOpen 127.0.0.1:*\nSetEnv HOME={account} PATH=/usr/bin:/bin \
                 FLEET_DECK_RUNTIME_DIR={account}/run\n"
            );
            fs::write(
                self.file("sshd_config"),
                self.sshd_options.clone() + &config,
            )
            .unwrap();
            let _ = fs::remove_file(self.file("pid"));
            let mut command = Command::new(SSHD);
            command
                .args(["-D", "-e", "-f"])
                .arg(self.file("sshd_config"));
            let mut sshd = Running::start(command, &self.file("log"));
            eventually("sshd listens", || {
                sshd.has_ended()
                    || (self.file("pid").exists()
                        && TcpStream::connect(("127.0.0.1", port)).is_ok())
            });
            if !sshd.has_ended() {
                return (port, Daemon::OpenSsh(sshd));
            }
            let log = fs::read_to_string(self.file("log")).unwrap();
            assert!(
                log.contains("Address already in use"),
                "sshd did not start: {log}"
            );
        }
        panic!("sshd found no free port");
    }

    /// OpenSSH's listener and its connections.
    pub fn sshd_processes(&self) -> Vec<Process> {
        let Some(Daemon::OpenSsh(sshd)) = &self.daemon else {
            return Vec::new();
        };
        let sessions = sshd
            .process()
            .descendants()
            .into_iter()
            .filter(|(_, command)| command.starts_with("sshd"));
        sessions
            .map(|(process, _)| process)
            .chain([sshd.process()])
            .collect()
    }

    /// The agents that this server has started.
    pub fn agents(&self) -> Vec<Process> {
        let agent = format!("{}/.local/bin/edge-agent", self.account.display());
        Process::table()
            .into_iter()
            .filter(|(_, _, command)| command.starts_with(&agent))
            .map(|(process, ..)| process)
            .collect()
    }

    /// Open connections go too.
    pub fn down(&mut self) {
        self.relay.aim(0);
        self.sshd_processes()
            .iter()
            .for_each(|process| process.signal(crate::Signal::KILL));
        if let Some(Daemon::Russh(task)) = self.daemon.take() {
            task.abort();
        }
    }
}

impl Drop for SshHost {
    fn drop(&mut self) {
        self.down();
    }
}
