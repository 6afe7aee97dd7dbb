//! SSH as people have it: jump hosts with passwords, keys that need approval, certificates, shared
//! connections and sign-in links. The server's log is the witness.

use crate::ssh::{assert_reached, assert_refused, each, fleet};
use fleet_tests::*;
use std::{
    fs,
    io::{self, Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::PathBuf,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

fn on_real_sshd(options: &str, case: impl Fn(World, SshHost)) {
    if Kind::available().contains(&Kind::OpenSsh) {
        let (world, host) = fleet(Kind::OpenSsh, options);
        case(world, host);
    }
}

fn logged(host: &SshHost, words: &str) -> usize {
    fs::read_to_string(host.file("log"))
        .unwrap()
        .matches(words)
        .count()
}

fn succeeds(command: &mut Command) -> bool {
    command.output().unwrap().status.success()
}

#[test]
fn a_quiet_log_level_hides_no_refusal() {
    each("LogLevel QUIET", |world, host, _| {
        host.replace_key("id");
        assert_refused(world, "needs-login", "refused");
    });
}

#[test]
fn a_jump_host_that_wants_a_password_is_sent_none() {
    on_real_sshd("ProxyJump gate", |mut world, _host| {
        let mut gate = SshHost::start(&mut world, "gate", Kind::OpenSsh, "");
        gate.configure("AuthenticationMethods password\nPasswordAuthentication yes");
        assert_refused(&world, "needs-login", "password:");
        eventually("the gate sees it leave", || {
            logged(&gate, "authenticating user") > 0
        });
        assert_eq!(logged(&gate, "Failed"), 0);
    });
}

/// An ssh-agent that holds the host's key, and takes its time over each signature.
struct SlowAgent {
    socket: PathBuf,
    signatures_asked: Arc<AtomicUsize>,
    _real: Running,
}

fn read_message(from: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut message = vec![0; 4];
    from.read_exact(&mut message)?;
    message.resize(
        4 + u32::from_be_bytes(message[..].try_into().unwrap()) as usize,
        0,
    );
    from.read_exact(&mut message[4..]).map(|()| message)
}

impl SlowAgent {
    fn start(host: &SshHost, seconds: u64, approves: bool) -> Self {
        const SIGN_REQUEST: u8 = 13;
        const FAILURE: [u8; 5] = [0, 0, 0, 1, 5];
        let (inner, socket) = (host.file("a"), host.file("s"));
        let mut agent = Command::new("ssh-agent");
        agent.args(["-D", "-a"]).arg(&inner);
        let real = Running::start(agent, &host.file("agent.log"));
        let mut add = Command::new("ssh-add");
        add.arg(host.file("id")).env("SSH_AUTH_SOCK", &inner);
        eventually("the key is added", || succeeds(&mut add));
        fs::remove_file(host.file("id")).unwrap();
        let (listener, asked) = (
            UnixListener::bind(&socket).unwrap(),
            Arc::<AtomicUsize>::default(),
        );
        let signatures_asked = asked.clone();
        let serve = move |mut client: UnixStream| -> io::Result<()> {
            let mut agent = UnixStream::connect(&inner)?;
            loop {
                let request = read_message(&mut client)?;
                if request[4] == SIGN_REQUEST {
                    asked.fetch_add(1, SeqCst);
                    thread::sleep(Duration::from_secs(seconds));
                    if !approves {
                        client.write_all(&FAILURE)?;
                        continue;
                    }
                }
                agent.write_all(&request)?;
                client.write_all(&read_message(&mut agent)?)?;
            }
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let serve = serve.clone();
                thread::spawn(move || serve(client));
            }
        });
        Self {
            socket,
            signatures_asked,
            _real: real,
        }
    }
}

#[test]
fn a_key_that_takes_25_seconds_to_approve_is_asked_for_once() {
    each("", |world, host, _| {
        let agent = SlowAgent::start(host, 25, true);
        world
            .env
            .push(("SSH_AUTH_SOCK", agent.socket.clone().into()));
        let watch = world.watch(&[]);
        watch.until("reef", |home| {
            home["problem"].to_string().contains("approve its SSH key")
        });
        watch.until_fresh("reef");
        assert_eq!(agent.signatures_asked.load(SeqCst), 1);
    });
}

#[test]
fn a_key_that_is_declined_is_not_asked_for_again() {
    each("", |world, host, _| {
        let agent = SlowAgent::start(host, 3, false);
        world
            .env
            .push(("SSH_AUTH_SOCK", agent.socket.clone().into()));
        let watch = world.watch(&[]);
        watch.until("reef", |home| {
            home["problem"].to_string().contains("was not approved")
        });
        let is_asked_again = || agent.signatures_asked.load(SeqCst) > 1;
        assert!(!within(Duration::from_secs(12), is_asked_again));
    });
}

#[test]
fn a_sign_in_link_is_shown_and_the_login_goes_on_after_it() {
    for client in ["builtin", "system"] {
        let (mut world, host) = fleet(Kind::Russh, "");
        world.env.push(("FLEET_DECK_SSH_CLIENT", client.into()));
        fs::write(
            host.file("sign-in"),
            "# Visit: https://login.example.com/a/1\n",
        )
        .unwrap();
        let watch = world.watch(&[]);
        let home = watch.until("reef", |home| home["link"] == "needs-login");
        assert!(
            home["problem"]
                .to_string()
                .contains("https://login.example.com/a/1")
        );
        fs::remove_file(host.file("sign-in")).unwrap();
        watch.until_fresh("reef");
    }
}

#[test]
fn a_link_in_a_banner_is_shown_while_the_server_waits_on_the_key() {
    for client in ["builtin", "system"] {
        on_real_sshd("", |mut world, mut host| {
            world.env.push(("FLEET_DECK_SSH_CLIENT", client.into()));
            let [banner, keys] = ["banner", "authorized_keys"].map(|it| host.file(it));
            fs::write(&banner, "Visit https://login.example.com/a/1\n").unwrap();
            let user =
                String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
            let (banner, keys) = (banner.display(), keys.display());
            host.configure(&format!(
                "Banner {banner}\nAuthorizedKeysFile none\nAuthorizedKeysCommandUser {user}\
                 AuthorizedKeysCommand /bin/sh -c \"while [ -s {banner} ]; do sleep 0.1; done; cat {keys}\""
            ));
            let watch = world.watch(&[]);
            let home = watch.until("reef", |home| home["link"] == "needs-login");
            assert!(
                home["problem"]
                    .to_string()
                    .contains("https://login.example.com/a/1")
            );
            fs::write(host.file("banner"), "").unwrap();
            watch.until_fresh("reef");
        });
    }
}

#[test]
fn a_user_certificate_logs_in() {
    on_real_sshd("", |world, mut host| {
        let user = Command::new("id").arg("-un").output().unwrap().stdout;
        let mut sign = Command::new("ssh-keygen");
        sign.arg("-s")
            .arg(host.file("host_key"))
            .args(["-I", "deck", "-n"]);
        assert!(succeeds(
            sign.arg(String::from_utf8(user).unwrap().trim())
                .arg(host.file("id.pub"))
        ));
        let authority = host.file("host_key.pub");
        host.configure(&format!(
            "AuthorizedKeysFile none\nTrustedUserCAKeys {}",
            authority.display()
        ));
        assert_reached(&world, "system ssh");
        assert_eq!(
            logged(&host, "ED25519-CERT"),
            logged(&host, "Accepted publickey")
        );
    });
}

#[test]
fn a_shared_connection_is_used_with_no_login_of_our_own() {
    on_real_sshd("ControlPath /tmp/fd-shared-%C", |world, host| {
        let ssh = |flags: &[&str]| {
            let mut ssh = Command::new("ssh");
            ssh.arg("-F")
                .arg(world.dir().join("ssh/config"))
                .args(flags)
                .arg("reef-host");
            ssh
        };
        let _master = Running::start(ssh(&["-MN"]), &host.file("master.log"));
        eventually("it is open", || succeeds(&mut ssh(&["-O", "check"])));
        fs::remove_file(host.file("id")).unwrap();
        assert_reached(&world, "system ssh");
        assert_eq!(logged(&host, "Accepted publickey"), 1);
        assert!(succeeds(&mut ssh(&["-O", "exit"])));
    });
}

#[test]
fn attaching_finds_a_herdr_from_mise_and_is_not_ended_by_a_busy_port() {
    let busy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port();
    let options =
        format!("LocalForward 127.0.0.1:{port} 127.0.0.1:{port}\nExitOnForwardFailure yes");
    on_real_sshd(&options, |world, _host| {
        let herdr = world
            .fleet
            .host("reef-host")
            .join(".local/share/mise/shims/herdr");
        sample::write_program(&herdr, "#!/bin/sh\necho \"$@\"\n").unwrap();
        let pane = fleet_proto::Pane {
            session: "default".into(),
            id: "w1:p1".into(),
            ..Default::default()
        };
        let words = fleet_engine::attach_command(&Default::default(), "reef-host", &pane).unwrap();
        let mut ssh = Command::new(&words[0]);
        ssh.arg("-F")
            .arg(world.dir().join("ssh/config"))
            .args(&words[1..]);
        assert_eq!(
            ssh.output().unwrap().stdout,
            b"--session default agent attach w1:p1\n"
        );
    });
}
