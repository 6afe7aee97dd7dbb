//! Carries out one command line.

mod act;
mod doctor;
mod listing;
mod names;
mod plain;
mod setup;
mod wait;

use crate::{
    cli::{Arguments, Command},
    demo,
    exit::{Exit, warn},
    launch::{self, Entry},
    session::{self, Session},
    tui,
};
use aggregator::{Duty, Settings};
use anyhow::Result;
use clap::CommandFactory;
use fleet_proto::{Relaunch, action::What};
use std::io::{self, IsTerminal, Write};

pub(crate) async fn run(mut arguments: Arguments) -> Result<Exit> {
    let json = arguments.json;
    if arguments.command.is_some()
        && (arguments.homes || arguments.once || arguments.all || arguments.home.is_some())
    {
        return Err(Exit::Usage.because(
            "--homes, --once, --all and --home do not go before a command; see `deck --help`",
        ));
    }
    let settings = || session::settings(arguments.server.as_deref());
    let Some(command) = arguments.command.take() else {
        return board(settings()?, &arguments).await;
    };
    match command {
        Command::Demo { mut arguments } => {
            arguments.extend(json.then(|| "--json".into()));
            demo::run(arguments).await
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "deck", &mut script);
            Ok(io::stdout().write_all(&script).map(|()| Exit::Done)?)
        }
        Command::Status { home, cached } => listing::status(settings()?, home, cached, json).await,
        Command::Watch => listing::watch(settings()?, json).await,
        Command::Calls { call: None } => listing::calls(settings()?, json).await,
        Command::Calls { call: Some(call) } => act::question(settings()?, &call, json).await,
        Command::Receipts { cancel: None } => listing::receipts(settings()?, json).await,
        Command::Receipts { cancel: Some(id) } => act::cancel(settings()?, &id, json).await,
        Command::Answer {
            call,
            text,
            release,
            hold,
            ..
        } => act::answer(settings()?, &call, text, release, hold, json).await,
        Command::Reconcile { call, note } => act::reconcile(settings()?, &call, note, json).await,
        Command::Message { home, text } => {
            act::message(settings()?, home, text.join(" "), json).await
        }
        Command::Peek { task } => act::peek(settings()?, &task, json).await,
        Command::Focus { task } => act::focus(settings()?, &task, json).await,
        Command::Steer { target, text } => {
            act::control(settings()?, target, What::Steer(text.join(" ")), json).await
        }
        Command::Interrupt(target) => {
            act::control(settings()?, target, What::Interrupt(true), json).await
        }
        Command::End(target) => act::control(settings()?, target, What::End(true), json).await,
        Command::Relaunch {
            target,
            note,
            model,
            effort,
        } => {
            let relaunch = Relaunch {
                note,
                model: model.unwrap_or_default(),
                effort: effort.unwrap_or_default(),
            };
            act::control(settings()?, target, What::Relaunch(relaunch), json).await
        }
        Command::Wait {
            task,
            until,
            timeout,
            ..
        } => wait::wait(settings()?, task, until, timeout, json).await,
        Command::Doctor { home } => doctor::doctor(settings()?, home, json).await,
        Command::Agent(request) => setup::agent(settings()?, request, json).await,
        Command::Login { address } => setup::login(settings()?, &address, json).await,
        Command::Logout { address } => setup::logout(settings()?, &address, json).await,
        Command::Herdr {
            entry: Entry::OpenCaptainDeck,
        } => launch::launch(&settings()?, false)
            .await
            .map(|()| Exit::Done),
        Command::Herdr {
            entry: Entry::OpenFlow,
        } => launch::launch(&settings()?, true)
            .await
            .map(|()| Exit::Done),
        Command::Herdr {
            entry: Entry::Attach,
        } => launch::attach().map(|()| Exit::Done),
        Command::Herdr {
            entry: Entry::Board | Entry::Overlay,
        } => {
            match async { board(settings()?, &arguments).await }.await {
                // The pane closes with this program, and would take the reason with it.
                Err(error) => Ok((Exit::report(error), ask("Press Enter to close.")).0),
                done => done,
            }
        }
    }
}

async fn board(settings: Settings, arguments: &Arguments) -> Result<Exit> {
    if arguments.homes {
        return plain::homes(settings, arguments.json).await;
    }
    if arguments.json {
        return listing::status(settings, arguments.home.clone(), false, true).await;
    }
    let interactive = !arguments.once && io::stdin().is_terminal() && io::stdout().is_terminal();
    let duty = if interactive {
        Duty::Attend { has_bell: true }
    } else {
        Duty::Visit(arguments.home.clone().filter(|_| !arguments.all))
    };
    let session = Session::open(settings, duty).await?;
    let board = session.board();
    if board.server.is_none() && board.homes.is_empty() && (interactive || arguments.or_demo) {
        if !arguments.or_demo {
            warn(session.why_empty());
        }
        let wanted = arguments.or_demo
            || ask("Open the demo now? [Y/n]")
                .is_some_and(|reply| reply.is_empty() || reply.starts_with('y'));
        drop(session);
        return if wanted {
            demo::run(
                arguments
                    .once
                    .then(|| "--once".into())
                    .into_iter()
                    .collect(),
            )
            .await
        } else {
            Ok(Exit::Failed)
        };
    }
    if !interactive {
        return plain::once(&session, arguments.home.as_deref(), arguments.all).await;
    }
    let tab = match &arguments.home {
        Some(label) => Some(
            names::home(&*session.roster().await?, label)?
                .state
                .id
                .clone(),
        ),
        None => None,
    };
    tui::run(session, tab).await.map(|()| Exit::Done)
}

/// The reply in lower case, or `None` at the end of input.
fn ask(question: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{question} ");
    Some(io::stdin().lines().next()?.ok()?.trim().to_lowercase())
}
