//! Carries out one command line.

mod calls;
mod chat;
mod crew;
mod decide;
mod doctor;
mod history;
mod names;
mod needs;
mod plain;
mod receipts;
mod review;
mod send;
mod setup;
mod status;
mod usage;
mod wait;
mod web;

use crate::{
    cli::{Arguments, Command},
    demo,
    exit::{self, Exit, warn},
    launch::{self, Entry},
    session::{self, Session},
    tui,
};
use anyhow::Result;
use clap::CommandFactory;
use fleet_engine::{Duty, Settings};
use fleet_model::{
    reads::ReadKind,
    verbs::{Fields, Verb},
};
use serde_json::json;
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
    let Some(command) = arguments.command.take() else {
        return board(session::settings(arguments.server.as_deref())?, &arguments).await;
    };
    let sends = command.sends();
    let result = carry_out(command, &arguments).await;
    if let Err(refusal) = &result
        && json
        && sends
        && !exit::has_printed()
    {
        exit::say_json(json!({"receipt": null, "error": format!("{refusal:#}")}))?;
    }
    result
}

async fn carry_out(command: Command, arguments: &Arguments) -> Result<Exit> {
    let json = arguments.json;
    let settings = || session::settings(arguments.server.as_deref());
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
        Command::Status { home, cached } => status::status(settings()?, home, cached, json).await,
        Command::Watch => status::watch(settings()?, json).await,
        Command::Needs { home } => needs::needs(settings()?, home, json).await,
        Command::Log { since, home, only } => {
            history::log(settings()?, since, home, only, json).await
        }
        Command::Search { words, home } => {
            history::search(settings()?, words.join(" "), home, json).await
        }
        Command::Dismiss { task } => needs::dismiss(settings()?, &task, json).await,
        Command::Calls { call, home } => match call {
            Some(call) => calls::question(settings()?, &call, json).await,
            None => calls::calls(settings()?, home, json).await,
        },
        Command::Receipts { cancel, tell_again } => match (cancel, tell_again) {
            (Some(id), _) => receipts::withdraw(settings()?, Some(id), json).await,
            (_, Some(id)) => receipts::tell_again(settings()?, &id, json).await,
            (None, None) => receipts::receipts(settings()?, json).await,
        },
        Command::Thread { home } => chat::thread(settings()?, home, json).await,
        Command::Answer(answer) => decide::answer(settings()?, answer, json).await,
        Command::Undo => receipts::withdraw(settings()?, None, json).await,
        Command::Defer {
            call,
            until,
            deciding,
        } => {
            let given = Fields::from_iter([("until", until)]);
            decide::decide_call(settings()?, Verb::Defer, &call, given, deciding, json).await
        }
        Command::Reconcile {
            call,
            note,
            deciding,
        } => {
            let given = Fields::from_iter([("text", note)]);
            decide::decide_call(settings()?, Verb::Reconcile, &call, given, deciding, json).await
        }
        Command::Reply(reply) => decide::reply(settings()?, reply, json).await,
        Command::Approve {
            target,
            head,
            deciding,
        } => review::approve(settings()?, target, head, deciding, json).await,
        Command::Diff { task, stat, since } => {
            review::diff(settings()?, &task, stat, since, json).await
        }
        Command::Revise(revise) => review::revise(settings()?, revise, json).await,
        Command::Choose(choose) => decide::choose(settings()?, choose, json).await,
        Command::Chat { task, last, follow } => {
            chat::chat(settings()?, &task, last, follow, json).await
        }
        Command::Usage { since, home } => usage::usage(settings()?, since, home, json).await,
        Command::Message {
            home,
            text,
            hold,
            attach,
        } => chat::message(settings()?, home, &text, &attach, hold, json).await,
        Command::Report { task } => crew::report(settings()?, &task, json).await,
        Command::Peek { task, follow } => {
            crew::read(settings()?, ReadKind::Screen, &task, follow, json).await
        }
        Command::Focus { task } => crew::focus(settings()?, &task, json).await,
        Command::Steer { target, text } => {
            let given = Fields::from_iter([("text", text.join(" "))]);
            crew::control(settings()?, Verb::Steer, target, given, json).await
        }
        Command::Interrupt(target) => {
            crew::control(
                settings()?,
                Verb::Interrupt,
                target,
                Fields::default(),
                json,
            )
            .await
        }
        Command::End(target) => {
            crew::control(settings()?, Verb::End, target, Fields::default(), json).await
        }
        Command::Relaunch {
            target,
            note,
            model,
            effort,
        } => {
            let [model, effort] = [model, effort].map(Option::unwrap_or_default);
            let given = Fields::from_iter([("text", note), ("model", model), ("effort", effort)]);
            crew::control(settings()?, Verb::Relaunch, target, given, json).await
        }
        Command::Wait(wanted) => wait::wait(settings()?, wanted, json).await,
        Command::Web(flags) => web::web(settings()?, flags, json).await,
        Command::Service { manager, request } => crate::service::service(request, manager, json),
        Command::Doctor { home } => doctor::doctor(settings()?, home, json).await,
        Command::Agent(request) => setup::agent(settings()?, request, json).await,
        Command::Login { address } => setup::login(settings()?, &address, json).await,
        Command::Logout { address } => setup::logout(settings()?, &address, json).await,
        Command::Courier => crate::courier::run(settings()?).await,
        Command::Herdr { entry } => plugin_entry(entry, arguments).await,
    }
}

async fn plugin_entry(entry: Entry, arguments: &Arguments) -> Result<Exit> {
    let settings = || session::settings(arguments.server.as_deref());
    match entry {
        Entry::OpenCaptainDeck => launch::launch(&settings()?, false).await?,
        Entry::OpenFlow => launch::launch(&settings()?, true).await?,
        Entry::Attach => launch::attach()?,
        Entry::Board | Entry::Overlay => {
            let shown = async { board(settings()?, arguments).await }.await;
            return shown.or_else(|error| {
                let exit = Exit::report(error);
                // The pane closes with this program, and would take the reason with it.
                ask("Press Enter to close.");
                Ok(exit)
            });
        }
    }
    Ok(Exit::Done)
}

async fn board(settings: Settings, arguments: &Arguments) -> Result<Exit> {
    if arguments.homes {
        return plain::homes(settings, arguments.json).await;
    }
    if arguments.json {
        return status::status(settings, arguments.home.clone(), false, true).await;
    }
    let interactive = !arguments.once && io::stdin().is_terminal() && io::stdout().is_terminal();
    let duty = if interactive {
        Duty::KeepWatch { has_bell: true }
    } else {
        Duty::Collect(if arguments.all {
            None
        } else {
            arguments.home.clone()
        })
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
        if !wanted {
            return Ok(Exit::Failed);
        }
        return demo::run(Vec::from_iter(arguments.once.then(|| "--once".into()))).await;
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

/// Asks first, if there is a terminal to ask at and the command line did not say yes.
fn confirm(question: &str, has_said_yes: bool) -> Result<()> {
    let is_agreed = has_said_yes
        || !io::stdin().is_terminal()
        || ask(&format!("{question} [y/N]")).is_some_and(|reply| reply.starts_with('y'));
    anyhow::ensure!(is_agreed, "nothing was sent");
    Ok(())
}

/// The reply in lower case, or `None` at the end of input.
fn ask(question: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{question} ");
    Some(io::stdin().lines().next()?.ok()?.trim().to_lowercase())
}
