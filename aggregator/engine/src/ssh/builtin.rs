//! russh, for a direct connection with a plain key or an ssh-agent. It costs no process.

use super::{
    Ending, Fault, Host, Remote, STDERR_BYTES,
    login::{NOTICEABLE, Progress, Step},
    resolved::{KnownKeys, Resolved},
};
use fleet_proto::Link;
use russh::{
    ChannelMsg, client,
    keys::{
        Algorithm, HashAlg, PrivateKeyWithHashAlg, PublicKey, PublicKeyOrCertificate,
        agent::{AgentIdentity, client::AgentClient},
        load_public_key, load_secret_key,
    },
};
use std::{io, sync::Arc, time::Duration};
use tokio::{
    io::{AsyncWriteExt, BufReader, DuplexStream},
    net::TcpStream,
    time::Instant,
};
use tokio_util::task::AbortOnDropHandle;

pub(super) enum Failure {
    /// The system's ssh would fare no better, or must not be tried.
    Final(Fault),
    /// The system's ssh may manage it.
    Beyond(Fault),
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    HostKey(&'static str),
    #[error(transparent)]
    Ssh(#[from] russh::Error),
}

struct Doorman {
    known: KnownKeys,
    progress: Progress,
}

impl client::Handler for Doorman {
    type Error = Error;

    async fn auth_banner(&mut self, banner: &str, _: &mut client::Session) -> Result<(), Error> {
        if let Some(step) = Step::of_banner(banner) {
            self.progress.send_replace(step);
        }
        Ok(())
    }

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Error> {
        let listed = |keys: &[PublicKey]| match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => {
                keys.iter().any(|known| known.key_data() == key.key_data())
            }
            _ => false,
        };
        match &self.known {
            known if listed(&known.revoked) => Err(Error::HostKey("its host key is revoked")),
            known if listed(&known.trusted) => Ok(true),
            known if known.trusted.is_empty() => Err(Error::HostKey("its host key is not known")),
            _ => Err(Error::HostKey("its host key has changed")),
        }
    }
}

type Session = client::Handle<Doorman>;

pub(super) async fn run(
    host: &Host,
    resolved: &Resolved,
    command: &str,
) -> Result<Remote, Failure> {
    let beyond = |what: &str| {
        let problem = format!(
            "{}: the built-in SSH client cannot honour {what}; set FLEET_DECK_SSH_CLIENT=auto",
            host.alias
        );
        Failure::Beyond(Fault::new(Link::Offline, problem))
    };
    if let Some(setting) = resolved.beyond_builtin() {
        return Err(beyond(setting));
    }
    let known = resolved.known_keys().await.map_err(Failure::Beyond)?;
    if known.certified {
        return Err(beyond("@cert-authority"));
    }
    // OpenSSH has more places to look, such as the host's name without its port.
    if known.trusted.is_empty() && host.client == crate::settings::SshClient::Auto {
        return Err(beyond("an unlisted host"));
    }
    let offline = |error: &dyn std::fmt::Display| host.fault(Link::Offline, error);
    let address = (
        resolved.get("hostname"),
        resolved.get("port").parse().unwrap_or(22),
    );
    let tcp = TcpStream::connect(address)
        .await
        .map_err(|error| not_connected(host, &error))?;
    let _ = tcp.set_nodelay(true);
    let failed = |error: Error| match error {
        Error::HostKey(why) => Failure::Final(host.fault(Link::Untrusted, why)),
        Error::Ssh(
            error @ (russh::Error::IO(_) | russh::Error::Disconnect | russh::Error::HUP),
        ) => Failure::Final(offline(&error)),
        Error::Ssh(error) => Failure::Beyond(offline(&error)),
    };
    let (config, progress) = (Arc::new(config(resolved, &known)), host.progress.clone());
    let mut session = client::connect_stream(config, tcp, Doorman { known, progress })
        .await
        .map_err(failed)?;
    log_in(host, &mut session, resolved).await?;
    host.expect_a_quick_reply();
    let channel = session
        .channel_open_session()
        .await
        .map_err(|error| failed(error.into()))?;
    channel
        .exec(false, command)
        .await
        .map_err(|error| failed(error.into()))?;
    let (ours, theirs) = tokio::io::duplex(64 << 10);
    let ending = AbortOnDropHandle::new(tokio::spawn(pump(session, channel, theirs)));
    Ok(Remote {
        io: BufReader::new(Box::new(ours)),
        route: "built-in SSH",
        ending,
    })
}

/// macOS gives "no route to host" to a program that may not use the local network. Apple's own ssh
/// is exempt.
fn not_connected(host: &Host, error: &io::Error) -> Failure {
    if error.kind() != io::ErrorKind::HostUnreachable {
        return Failure::Final(host.fault(Link::Offline, error));
    }
    let cause = format!("{error}; on a Mac, allow this terminal under Privacy > Local Network");
    Failure::Beyond(host.fault(Link::Offline, cause))
}

fn config(resolved: &Resolved, known: &KnownKeys) -> client::Config {
    let mut config = client::Config::default();
    (config.keepalive_interval, config.keepalive_max) = (Some(Duration::from_secs(30)), 2);
    // As ssh does, ask first for a kind of key that is on file.
    let on_file = |algorithm: &Algorithm| {
        known.trusted.iter().any(|key| {
            key.algorithm() == *algorithm
                || (key.algorithm().is_rsa() && algorithm.clone().is_rsa())
        })
    };
    let allowed = |key: &str, name: &str| resolved.get(key).split(',').any(|listed| listed == name);
    let preferred = &mut config.preferred;
    preferred
        .key
        .to_mut()
        .retain(|algorithm| allowed("hostkeyalgorithms", algorithm.as_str()));
    preferred
        .key
        .to_mut()
        .sort_by_key(|algorithm| !on_file(algorithm));
    preferred
        .cipher
        .to_mut()
        .retain(|cipher| allowed("ciphers", cipher.as_ref()));
    let is_extension = |name: &str| name.starts_with("ext-info") || name.starts_with("kex-strict");
    preferred
        .kex
        .to_mut()
        .retain(|kex| is_extension(kex.as_ref()) || allowed("kexalgorithms", kex.as_ref()));
    config
}

async fn rsa_hash(session: &Session, key: &PublicKey) -> Option<HashAlg> {
    if key.algorithm().is_rsa() {
        session
            .best_supported_rsa_hash()
            .await
            .ok()
            .flatten()
            .unwrap_or(Some(HashAlg::Sha512))
    } else {
        None
    }
}

async fn log_in(host: &Host, session: &mut Session, resolved: &Resolved) -> Result<(), Failure> {
    let (user, files) = (resolved.get("user"), resolved.identities());
    // A server shows its banner at the first try, and a link in it is what any later wait is for.
    if session
        .authenticate_none(user)
        .await
        .is_ok_and(|result| result.success())
    {
        return Ok(());
    }
    let is_signing_in = || matches!(*host.progress.borrow(), Step::SigningIn(_));
    let agent = match resolved.get("identityagent") {
        "none" => None,
        "" | "SSH_AUTH_SOCK" => AgentClient::connect_env().await.ok(),
        socket => AgentClient::connect_uds(resolved.path(socket)).await.ok(),
    };
    if let Some(mut agent) = agent {
        let named: Vec<PublicKey> = files
            .iter()
            .filter_map(|file| load_public_key(format!("{}.pub", file.display())).ok())
            .collect();
        for identity in agent.request_identities().await.unwrap_or_default() {
            let AgentIdentity::PublicKey { key, .. } = identity else {
                continue;
            };
            let wanted = resolved.get("identitiesonly") != "yes"
                || named.iter().any(|named| named.key_data() == key.key_data());
            if wanted && !key.algorithm().as_str().starts_with("sk-") {
                let hash = rsa_hash(session, &key).await;
                let asked_at = Instant::now();
                if !is_signing_in() {
                    host.progress.send_replace(Step::Approving);
                }
                match session
                    .authenticate_publickey_with(user, key, hash, &mut agent)
                    .await
                {
                    Ok(result) if result.success() => return Ok(()),
                    // Someone has said no, and the system's ssh would ask again.
                    Err(_) if asked_at.elapsed() >= NOTICEABLE => {
                        return Err(Failure::Final(host.not_approved()));
                    }
                    _ if is_signing_in() => {}
                    _ => host.expect_a_quick_reply(),
                }
            }
        }
    }
    for key in files
        .iter()
        .filter_map(|file| load_secret_key(file, None).ok())
    {
        let hash = rsa_hash(session, key.public_key()).await;
        let key = PrivateKeyWithHashAlg::new(Arc::new(key), hash);
        if session
            .authenticate_publickey(user, key)
            .await
            .is_ok_and(|result| result.success())
        {
            return Ok(());
        }
    }
    Err(Failure::Beyond(
        host.fault(Link::NeedsLogin, "the login was refused"),
    ))
}

/// Joins a channel to a pipe. `Channel::into_stream` would lose stderr and the exit status.
async fn pump(
    _session: Session,
    channel: russh::Channel<client::Msg>,
    pipe: DuplexStream,
) -> Ending {
    let (mut from_host, to_host) = channel.split();
    let (mut from_us, mut to_us) = tokio::io::split(pipe);
    let send = async {
        let _ = tokio::io::copy(&mut from_us, &mut Box::pin(to_host.make_writer())).await;
        let _ = to_host.eof().await;
        std::future::pending().await
    };
    let receive = async {
        let (mut code, mut stderr) = (None, Vec::new());
        while let Some(message) = from_host.wait().await {
            match message {
                ChannelMsg::Data { data } => drop(to_us.write_all(&data).await),
                ChannelMsg::ExtendedData { data, .. } if stderr.len() < STDERR_BYTES => {
                    stderr.extend_from_slice(&data)
                }
                ChannelMsg::ExitStatus { exit_status } => code = Some(exit_status),
                ChannelMsg::ExitSignal { .. } => code = Some(128),
                ChannelMsg::Close => break,
                _ => {}
            }
        }
        Ending {
            code,
            stderr: fleet_proto::text::decode(&stderr),
        }
    };
    tokio::select! {
        ending = receive => ending,
        never = send => never,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_that_macos_may_have_forbidden_is_left_to_the_systems_ssh() {
        let host = Host {
            alias: "box".into(),
            config: None,
            client: crate::settings::SshClient::Auto,
            askpass: "false".into(),
            progress: Progress::new(Step::Approving),
        };
        let after = |kind: io::ErrorKind| not_connected(&host, &kind.into());
        let forbidden = after(io::ErrorKind::HostUnreachable);
        assert!(matches!(forbidden, Failure::Beyond(it) if it.problem.contains("Local Network")));
        assert!(matches!(
            after(io::ErrorKind::ConnectionRefused),
            Failure::Final(_)
        ));
    }
}
