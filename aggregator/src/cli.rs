//! The `aggregator` command line.

use crate::{identity::Identity, server};
use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use fleet_engine::{BadSettings, Duty, Engine, Settings, Tokens};
use fleet_model::{access, board::Board};
use fleet_proto::tls::Invitation;
use fleet_web::Devices;
use std::{io::Write, process::ExitCode};

/// Serves one Fleet Deck board to a team.
#[derive(Parser)]
#[command(name = "aggregator", version)]
enum Command {
    /// Collect the fleet and serve it over TLS
    Serve {
        /// The address to listen on [default: 127.0.0.1:7447]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
        /// Also serve the board to browsers, on this address
        #[arg(long, value_name = "ADDR")]
        web: Option<String>,
    },
    /// Manage the browsers that are paired. Changes reach a running server at once
    #[command(subcommand)]
    Device(Device),
    /// Manage who may connect. Changes reach a running server at once
    #[command(subcommand)]
    Token(Token),
}

#[derive(Subcommand)]
enum Device {
    /// Print a link that pairs one browser, which then may do what the token may
    Pair {
        /// The name of a viewer's or a captain's token
        token: String,
    },
    /// List the paired browsers
    List {
        #[arg(long)]
        json: bool,
    },
    /// Unpair a browser
    Revoke { id: String },
}

#[derive(Subcommand)]
enum Token {
    /// Make a token and print its invitation, which is shown only this once
    Add {
        #[arg(value_parser = name)]
        name: String,
        #[arg(long, ignore_case = true)]
        role: Role,
        /// Limit it to the home with this label. Repeat it for more
        #[arg(long, value_name = "LABEL")]
        home: Vec<String>,
    },
    /// List the tokens
    List {
        #[arg(long)]
        json: bool,
    },
    /// Withdraw a token and cut its connections
    Revoke { name: String },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Role {
    /// Sees cards and health
    Viewer,
    /// Also answers, messages, reads panes and files, and controls the crew
    Captain,
    /// For `edge-agent --connect`: reports its own homes, and sees nothing
    Host,
}

impl From<Role> for access::Role {
    fn from(role: Role) -> Self {
        match role {
            Role::Viewer => Self::Viewer,
            Role::Captain => Self::Captain,
            Role::Host => Self::Host,
        }
    }
}

fn name(text: &str) -> Result<String, &'static str> {
    fleet_proto::is_safe_id(text)
        .then(|| text.into())
        .ok_or("use letters, digits and ._-")
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    let run = || {
        let runtime = tokio::runtime::Runtime::new()?;
        let result = runtime.block_on(run(command));
        // A thread may be blocked for ever on a stalled disk.
        fleet_os::lane::close(runtime, |it| {
            it.shutdown_timeout(std::time::Duration::from_secs(2))
        });
        result
    };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!(
                "aggregator: {}",
                fleet_proto::text::lines(&format!("{error:#}"))
            );
            ExitCode::from(if error.is::<BadSettings>() { 2 } else { 1 })
        }
    }
}

async fn run(command: Command) -> Result<()> {
    let settings = Settings::load()?;
    let tokens = Tokens::new(&settings.server_dir());
    match command {
        Command::Device(Device::Pair { token }) => {
            let link = Devices::of_team(&settings)
                .pairing_link(Some(&token))
                .await?;
            fleet_web::print_link(&link)?;
        }
        Command::Device(Device::List { json }) => Devices::of_team(&settings).print(json)?,
        Command::Device(Device::Revoke { id }) => Devices::of_team(&settings).revoke(&id).await?,
        Command::Serve { listen, web } => {
            tracing_subscriber::fmt()
                .json()
                .flatten_event(true)
                .with_writer(std::io::stderr)
                .init();
            let listen = listen
                .or(settings.serve.listen.clone())
                .unwrap_or_else(|| "127.0.0.1:7447".into());
            server::serve(settings, tokens, &listen, web.as_deref()).await?;
        }
        Command::Token(Token::Add { name, role, home }) => {
            anyhow::ensure!(
                role != Role::Host || home.is_empty(),
                "a host token speaks only for its own homes, so it takes no --home"
            );
            let board = Engine::collect(&settings, Duty::ShowCache)
                .door()
                .own_fleet()
                .board();
            warn_of_unknown_homes(&board, &home);
            let invitation = Invitation {
                fingerprint: Identity::load(&settings, &tokens).await?.fingerprint(),
                secret: tokens.add(&name, role.into(), home, &board).await?,
            };
            writeln!(std::io::stdout(), "{}", invitation.reveal())?;
        }
        Command::Token(Token::List { json }) => list(&tokens, json)?,
        Command::Token(Token::Revoke { name }) => tokens.revoke(&name).await?,
    }
    Ok(())
}

fn warn_of_unknown_homes(board: &Board, names: &[String]) {
    let labels: Vec<&str> = board.homes.iter().map(|it| &*it.state.label).collect();
    for name in names {
        let is_label = labels
            .iter()
            .any(|it| it.to_lowercase() == name.to_lowercase());
        // A host that dials in is known only to the running server.
        if !is_label && board.home(name).is_none() && !name.contains('@') {
            let labels = labels.join(", ");
            eprintln!("aggregator: no home here has the label {name:?} yet; there are: {labels}");
        }
    }
}

fn list(tokens: &Tokens, json: bool) -> Result<()> {
    let members: Vec<_> = tokens
        .current()?
        .iter()
        .map(|it| it.grant.clone())
        .collect();
    let mut out = std::io::stdout();
    if json {
        return Ok(writeln!(out, "{}", serde_json::json!({"tokens": members}))?);
    }
    if members.is_empty() {
        eprintln!("aggregator: there are no tokens; `aggregator token add` makes one");
    }
    for member in members {
        let line = format!(
            "{:<24} {:<8} {}",
            member.name,
            member.role.word(),
            member.homes.join(" ")
        );
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
