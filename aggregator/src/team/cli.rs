//! The `aggregator` command line.

use super::{
    identity::Identity,
    server,
    tokens::{Role, Tokens},
};
use crate::{BadSettings, Duty, Fleet, Settings};
use anyhow::Result;
use clap::{Parser, Subcommand};
use fleet_proto::tls::Invitation;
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
    },
    /// Manage who may connect. Changes reach a running server at once
    #[command(subcommand)]
    Token(Token),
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

fn name(text: &str) -> Result<String, &'static str> {
    firstmate::is_safe_id(text)
        .then(|| text.into())
        .ok_or("use letters, digits and ._-")
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    match tokio::runtime::Runtime::new()
        .map_err(Into::into)
        .and_then(|runtime| runtime.block_on(run(command)))
    {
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
    let tokens = Tokens::new(&super::server_dir(&settings));
    match command {
        Command::Serve { listen } => {
            tracing_subscriber::fmt()
                .json()
                .flatten_event(true)
                .with_writer(std::io::stderr)
                .init();
            let listen = listen
                .or(settings.serve.listen.clone())
                .unwrap_or_else(|| "127.0.0.1:7447".into());
            server::serve(settings, tokens, &listen).await?;
        }
        Command::Token(Token::Add { name, role, home }) => {
            anyhow::ensure!(
                role != Role::Host || home.is_empty(),
                "a host token speaks only for its own homes, so it takes no --home"
            );
            let board = Fleet::embedded(&settings, Duty::Cached)
                .boards()
                .borrow()
                .clone();
            let labels: Vec<&str> = board
                .homes
                .iter()
                .map(|home| home.state.label.as_str())
                .collect();
            let is_known = |name: &str| {
                board.home(name).is_some()
                    || labels
                        .iter()
                        .any(|label| label.to_lowercase() == name.to_lowercase())
            };
            // A host that dials in is known only to the running server.
            for name in home
                .iter()
                .filter(|name| !name.contains('@') && !is_known(name))
            {
                eprintln!(
                    "aggregator: no home here has the label {name:?} yet; there are: {}",
                    labels.join(", ")
                );
            }
            let fingerprint = Identity::load(&settings).await?.fingerprint();
            let secret = tokens.add(&name, role, home).await?;
            writeln!(
                std::io::stdout(),
                "{}",
                Invitation {
                    secret,
                    fingerprint
                }
                .reveal()
            )?;
        }
        Command::Token(Token::List { json }) => {
            let (tokens, mut out) = (tokens.current()?, std::io::stdout());
            if json {
                writeln!(
                    out,
                    "{}",
                    serde_json::json!({"tokens": tokens.iter().map(|token| token.member()).collect::<Vec<_>>()})
                )?;
            }
            if !json && tokens.is_empty() {
                eprintln!("aggregator: there are no tokens; `aggregator token add` makes one");
            }
            for member in tokens.iter().map(|token| token.member()).filter(|_| !json) {
                writeln!(
                    out,
                    "{}",
                    format!(
                        "{:<24} {:<8} {}",
                        member.name,
                        member.role,
                        member.homes.join(" ")
                    )
                    .trim_end()
                )?;
            }
        }
        Command::Token(Token::Revoke { name }) => tokens.revoke(&name).await?,
    }
    Ok(())
}
