//! The commands that decide a call, or look at or act on one agent.

use super::{
    listing,
    names::{self, Kind, Name},
};
use crate::{
    cli::Target,
    exit::{Exit, say, warn},
    panes,
    session::Session,
    words,
};
use aggregator::{Duty, Settings, json};
use anyhow::{Error, Result, bail};
use fleet_proto::{Action, Answer, DecisionCard, Receipt, Reconcile, Stage, action::What, look};
use serde_json::json;
use std::io::IsTerminal;

async fn submit(
    session: &Session,
    home: &str,
    action: Action,
    hold: bool,
    json: bool,
) -> Result<Exit> {
    // A mate is woken, and may be written to, through its parent.
    let parent = session
        .board()
        .home(home)
        .map(|home| home.state.parent.clone())
        .unwrap_or_default();
    session
        .until(|board| {
            board
                .home(&parent)
                .is_none_or(|parent| parent.state.live || parent.is_settled())
        })
        .await;
    let receipt = session
        .fleet
        .submit(home, action, hold)
        .await
        .map_err(Error::msg)?;
    let exit = match receipt.stage() {
        Stage::Refused => Exit::Failed,
        Stage::Unknown | Stage::Sending => Exit::Unsure,
        _ => Exit::Done,
    };
    show(&receipt, exit, json)
}

fn show(receipt: &Receipt, exit: Exit, json: bool) -> Result<Exit> {
    let line = format!(
        "{}: {} (receipt {})",
        words::subject(receipt),
        words::outcome(receipt),
        receipt.id()
    );
    if json {
        say(json!({"schema": json::SCHEMA, "receipt": json::receipt(receipt)}))?;
    }
    match exit {
        Exit::Done if json => {}
        Exit::Done => say(line)?,
        _ => warn(line),
    }
    Ok(exit)
}

/// Prints one call with its decision card.
pub(super) async fn question(settings: Settings, call: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(call);
    let session = name.open(settings).await?;
    let call = name.resolve(&session, Kind::Call).await?;
    let sight = session
        .fleet
        .look(&call.home_id, look::What::Question(call.id().into()))
        .await;
    let card = sight.as_ref().ok().and_then(|sight| sight.card.as_ref());
    say(if json {
        json!({"schema": json::SCHEMA, "call": json::card(&call), "decision": card}).to_string()
    } else {
        words::join(
            [
                listing::call_line(&call, 0).trim(),
                &indented(call.body()),
                &indented(&words::call_notes(&call).join("\n")),
                &card.map(describe).unwrap_or_default(),
            ],
            "\n",
        )
    })?;
    sight
        .map(|_| Exit::Done)
        .map_err(|why| Exit::NotCurrent.because(format!("its decision card cannot be read: {why}")))
}

fn indented(text: &str) -> String {
    textwrap::indent(text, "  ")
}

fn describe(card: &DecisionCard) -> String {
    let options = card.options.iter().map(|option| {
        let label = if option.label == option.value {
            ""
        } else {
            &option.label
        };
        let mark = if option.value == card.recommend {
            "REC"
        } else {
            ""
        };
        (
            "option",
            words::join([&option.value, label, &option.hint, mark], " · "),
        )
    });
    let text = if card.allow_freeform || card.options.is_empty() {
        "TEXT"
    } else {
        "OPTION"
    };
    let close = if card.close.is_empty() {
        "(--done or --release)".into()
    } else {
        format!("--{}", card.close)
    };
    let lines = [
        ("about", card.about.clone()),
        ("decide", card.decide.clone()),
        ("detail", card.detail.clone()),
    ]
    .into_iter()
    .chain(options)
    .chain([("answer", format!("--text {text} {close}"))]);
    words::join(
        lines
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("  {name}  {text}")),
        "\n",
    )
}

pub(super) async fn answer(
    settings: Settings,
    call: &str,
    text: String,
    release: bool,
    hold: bool,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(call);
    let session = name.open(settings).await?;
    let last_shown = session.board();
    let call = name.resolve(&session, Kind::Call).await?;
    let shown = last_shown
        .home(&call.home_id)
        .and_then(|home| home.report().hold(call.id()));
    if shown.is_some_and(|shown| shown.digest != call.row().digest) {
        bail!(
            "nothing was sent: the question has changed since a deck last showed it. It is now: {}",
            words::join([call.title(), &call.detail], " · ")
        );
    }
    let sight = session
        .fleet
        .look(&call.home_id, look::What::Question(call.id().into()))
        .await;
    let card = sight.ok().and_then(|sight| sight.card).unwrap_or_default();
    if !card.close.is_empty() && (card.close == "release") != release {
        bail!(
            "nothing was sent: the decision card of {} says that its answer needs --{}",
            call.id(),
            card.close
        );
    }
    let picks = |value: &str| {
        text.trim()
            .strip_prefix(value)
            .is_some_and(|note| note.is_empty() || note.starts_with(" - "))
    };
    let options: Vec<&str> = card
        .options
        .iter()
        .map(|option| option.value.as_str())
        .collect();
    if !card.allow_freeform && !options.is_empty() && !options.iter().any(|value| picks(value)) {
        bail!(
            "nothing was sent: the decision card of {} takes only one of {}, with an optional \" - note\"",
            call.id(),
            options.join(", ")
        );
    }
    let answer = Answer {
        text: text.trim().into(),
        release,
        digest: call.row().digest.clone(),
        card_digest: card.digest,
    };
    submit(
        &session,
        &call.home_id,
        Action::new(call.id(), What::Answer(answer)),
        hold,
        json,
    )
    .await
}

pub(super) async fn reconcile(
    settings: Settings,
    call: &str,
    note: String,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(call);
    let session = name.open(settings).await?;
    let call = name.resolve(&session, Kind::Call).await?;
    let request = What::Reconcile(Reconcile {
        note,
        digest: call.row().digest.clone(),
    });
    submit(
        &session,
        &call.home_id,
        Action::new(call.id(), request),
        false,
        json,
    )
    .await
}

pub(super) async fn cancel(settings: Settings, id: &str, json: bool) -> Result<Exit> {
    let team = settings.server.is_some();
    let session = Session::open(
        settings,
        if team {
            Duty::Visit(None)
        } else {
            Duty::Cached
        },
    )
    .await?;
    session.until(|_| true).await;
    show(
        &session
            .fleet
            .cancel(&id.to_lowercase())
            .await
            .map_err(Error::msg)?,
        Exit::Done,
        json,
    )
}

pub(super) async fn message(
    settings: Settings,
    label: Option<String>,
    text: String,
    json: bool,
) -> Result<Exit> {
    let session = Session::open(settings, Duty::Visit(label.clone())).await?;
    let first = session.roster().await?.homes[0].state.label.clone();
    let (_, homes) = names::settled(&session, Some(&label.unwrap_or(first))).await?;
    submit(
        &session,
        &homes[0].state.id,
        Action::new("", What::Message(text)),
        false,
        json,
    )
    .await
}

pub(super) async fn control(
    settings: Settings,
    target: Target,
    what: What,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(&target.task);
    let session = name.open(settings).await?;
    let card = name.resolve(&session, Kind::Task).await?;
    panes::needs_agent(&card).map_err(Error::msg)?;
    let action = Action::new(card.id(), what);
    if !target.yes && card.source.controls && std::io::stdin().is_terminal() {
        let question = format!(
            "Really {} {}/{} on {}? [y/N]",
            action.verb(),
            card.home,
            card.id(),
            words::host(&card.source)
        );
        if !super::ask(&question).is_some_and(|reply| reply.starts_with('y')) {
            bail!("nothing was sent");
        }
    }
    submit(&session, &card.home_id, action, false, json).await
}

pub(super) async fn peek(settings: Settings, task: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(task);
    let session = name.open(settings).await?;
    let card = name.resolve(&session, Kind::Task).await?;
    panes::needs_agent(&card).map_err(Error::msg)?;
    let screen = session
        .fleet
        .look(&card.home_id, look::What::Peek(card.id().into()))
        .await
        .map_err(Error::msg)?
        .text;
    say(if json {
        json!({"schema": json::SCHEMA, "home": card.home, "id": card.id(), "screen": screen})
            .to_string()
    } else {
        screen.trim_end().into()
    })?;
    Ok(Exit::Done)
}

pub(super) async fn focus(settings: Settings, task: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(task);
    let session = name.open(settings).await?;
    names::settled(&session, name.home).await?;
    let card = name.resolve(&session, Kind::Task).await?;
    let target = panes::Target::of(&card).map_err(Error::msg)?;
    let done = target.focus(&session.settings).await.map_err(Error::msg)?;
    say(if json {
        json!({"schema": json::SCHEMA, "card": json::card(&card), "result": done}).to_string()
    } else {
        done
    })?;
    Ok(Exit::Done)
}
