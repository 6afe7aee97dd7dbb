//! An SSH server in this process: one key, `exec`, and forwarding to loopback for jump hosts.

use crate::runtime;
use russh::{
    Channel, ChannelId,
    keys::{PublicKey, load_public_key, load_secret_key},
    server::{Auth, ChannelOpenHandle, Config, Handler, Msg, Session, VerifiedPublicKey},
};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};
use tokio::{
    io::{copy, copy_bidirectional},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};

struct Connection {
    key: PublicKey,
    /// While this file is there, its text is the banner and no login goes through.
    sign_in: PathBuf,
    account: PathBuf,
    channels: HashMap<ChannelId, Channel<Msg>>,
    jobs: JoinSet<()>,
}

pub(crate) fn start(keys: &Path, account: &Path) -> (u16, JoinHandle<()>) {
    let mut config = Config::default();
    (config.keys, config.auth_rejection_time) = (
        vec![load_secret_key(keys.join("host_key"), None).unwrap()],
        Duration::ZERO,
    );
    let (config, key, account) = (
        Arc::new(config),
        load_public_key(keys.join("authorized_keys")).unwrap(),
        account.to_owned(),
    );
    let listener = runtime()
        .block_on(TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let port = listener.local_addr().unwrap().port();
    let sign_in = keys.join("sign-in");
    let accept = async move {
        let mut sessions = JoinSet::new();
        while let Ok((tcp, _)) = listener.accept().await {
            let _ = tcp.set_nodelay(true);
            let (config, connection) = (
                config.clone(),
                Connection {
                    key: key.clone(),
                    sign_in: sign_in.clone(),
                    account: account.clone(),
                    channels: HashMap::new(),
                    jobs: JoinSet::new(),
                },
            );
            sessions.spawn(async move {
                let (pipe, _cut) = fleet_proto::pipe::cuttable(tcp);
                russh::server::run_stream(config, pipe, connection)
                    .await?
                    .await
            });
        }
    };
    (port, runtime().spawn(accept))
}

impl Handler for Connection {
    type Error = russh::Error;

    async fn authentication_banner(&mut self) -> Result<Option<String>, Self::Error> {
        Ok(std::fs::read_to_string(&self.sign_in).ok())
    }

    async fn auth_publickey(
        &mut self,
        _: &str,
        key: VerifiedPublicKey<'_>,
    ) -> Result<Auth, Self::Error> {
        while self.sign_in.exists() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(if key.public_key.key_data() == self.key.key_data() {
            Auth::Accept
        } else {
            Auth::reject()
        })
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        self.channels.insert(channel.id(), channel);
        reply.accept().await;
        Ok(())
    }

    async fn channel_open_direct_tcpip(
        &mut self,
        channel: Channel<Msg>,
        _: &str,
        port: u32,
        _: &str,
        _: u32,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        let mut onward = TcpStream::connect(("127.0.0.1", port as u16)).await?;
        reply.accept().await;
        self.jobs.spawn(async move {
            drop(copy_bidirectional(&mut channel.into_stream(), &mut onward).await)
        });
        Ok(())
    }

    async fn exec_request(
        &mut self,
        id: ChannelId,
        command: &[u8],
        session: &mut Session,
    ) -> Result<(), Self::Error> {
        let (mut input, output) = self.channels.remove(&id).unwrap().split();
        let mut shell = tokio::process::Command::new("/bin/sh");
        shell
            .arg("-c")
            .arg(&*String::from_utf8_lossy(command))
            .current_dir(&self.account)
            .env_clear();
        shell
            .env("HOME", &self.account)
            .env("PATH", "/usr/bin:/bin")
            .env("FLEET_DECK_RUNTIME_DIR", self.account.join("run"));
        let mut child = shell
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (mut stdin, mut stdout, mut stderr) = (
            child.stdin.take().unwrap(),
            child.stdout.take().unwrap(),
            child.stderr.take().unwrap(),
        );
        self.jobs
            .spawn(async move { drop(copy(&mut Box::pin(input.make_reader()), &mut stdin).await) });
        self.jobs.spawn(async move {
            let (mut out, mut err) = (
                Box::pin(output.make_writer()),
                Box::pin(output.make_writer_ext(Some(1))),
            );
            let _ = tokio::join!(copy(&mut stdout, &mut out), copy(&mut stderr, &mut err));
            let code = child
                .wait()
                .await
                .ok()
                .and_then(|status| status.code())
                .unwrap_or(128);
            let _ = (
                output.exit_status(code as u32).await,
                output.eof().await,
                output.close().await,
            );
        });
        session.channel_success(id)
    }
}
