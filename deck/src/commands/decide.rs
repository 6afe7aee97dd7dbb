//! The commands that decide something: `answer`, `defer`, `reconcile`, `reply` and `choose`.

use super::{
    names::{Name, Wanted},
    send::{build, send},
};
use crate::{
    cli,
    exit::{Exit, warn},
    session::Session,
};
use anyhow::{Error, Result, bail};
use fleet_engine::Settings;
use fleet_model::board::Card;
use fleet_model::{
    needs::{Kind, Need},
    reads::{Read, ReadKind},
    rules::{self, Refusal},
    verbs::{About, Fields, Verb, answer, choose},
    words,
};
use std::sync::Arc;

fn changed(title: &str, question: &str) -> Error {
    let now = words::join([title, question], " · ");
    anyhow::anyhow!("nothing was sent: {}. It is now: {now}", Refusal::Changed)
}

/// The call, if it is the one that the command's author has read: by its digest, or else as last
/// shown.
async fn known_call(session: &Session, name: &Name<'_>, digest: Option<&str>) -> Result<Arc<Card>> {
    let call = name.card(session, Wanted::Call).await.map_err(|unknown| {
        let first = name.answered_first(&session.board());
        first.map_or(unknown, |it| {
            anyhow::anyhow!("nothing was sent, as there is no open call: {it}")
        })
    })?;
    let is_known = match digest {
        Some(digest) => digest
            .trim()
            .eq_ignore_ascii_case(&rules::call_digest(&call)),
        None => {
            let shown = session.fleet.last_shown(rules::asked_by(&call)).await;
            let shown = shown.map_err(|why| anyhow::anyhow!("nothing was sent: {why}"))?;
            rules::check_shown(&call, shown.as_deref()).is_ok()
        }
    };
    // The refusal prints it. And once it is decided, the same command again must not decide the
    // next.
    session.note_shown([&call]).await;
    if !is_known {
        return Err(changed(call.title(), call.reason()));
    }
    Ok(call)
}

pub(super) async fn answer(settings: Settings, given: cli::Answer, json: bool) -> Result<Exit> {
    let name = Name::parse(&given.call);
    let session = name.open(settings).await?;
    let call = known_call(&session, &name, given.deciding.digest.as_deref()).await?;
    // If the card cannot be read now, whoever delivers the answer checks it.
    let question = Read::of_task(ReadKind::Question, call.id());
    let question = session.fleet.read(&call.home_id, question).await;
    let card = question.ok().and_then(|it| it.card).unwrap_or_default();
    let (about, close) = (About::Card(call.clone()), answer::close(given.release));
    let fields = Fields::from_iter([
        ("text", &*given.text),
        ("close", close),
        ("card", &card.digest),
    ]);
    let action = build(&session, Verb::Answer, &about, &fields)?;
    if let Err(refusal) = answer::check_card(&action, &card) {
        bail!("nothing was sent for {}: {refusal}", call.id());
    }
    if !given.release
        && let Some(warning) = words::unbuilt_work(&call)
    {
        // It does not ask: a script that says --done at a terminal must not stop for a reply.
        warn(warning);
    }
    send(&session, &about, action, given.deciding.hold, json).await
}

/// Any other decision of a call.
pub(super) async fn decide_call(
    settings: Settings,
    verb: Verb,
    call: &str,
    given: Fields,
    deciding: cli::Deciding,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(call);
    let session = name.open(settings).await?;
    let about = About::Card(known_call(&session, &name, deciding.digest.as_deref()).await?);
    let action = build(&session, verb, &about, &given)?;
    send(&session, &about, action, deciding.hold, json).await
}

/// As [`known_call`], for a question or a pull request.
pub(super) async fn check_known(
    session: &Session,
    need: &Need,
    digest: Option<&str>,
) -> Result<()> {
    let is_known = match (digest, need.card()) {
        (Some(digest), _) => digest.trim().eq_ignore_ascii_case(&need.digest()),
        (None, _) => {
            let shown = session.fleet.last_shown(rules::asked_in(need)).await;
            let shown = shown.map_err(|why| anyhow::anyhow!("nothing was sent: {why}"))?;
            rules::check_need_shown(need, shown.as_deref()).is_ok()
        }
    };
    session.note_asked(rules::asked_in(need)).await;
    if !is_known {
        let question = words::join(
            [&need.detail(), need.body(), &words::pull_request(need)],
            " · ",
        );
        return Err(changed(need.title(), &question));
    }
    Ok(())
}

pub(super) async fn reply(settings: Settings, given: cli::Reply, json: bool) -> Result<Exit> {
    let name = Name::parse(&given.task);
    let session = name.open(settings).await?;
    let mut needs = name
        .needs(&session, "open question or blocker", Need::takes_a_reply)
        .await?;
    let described = needs
        .iter()
        .map(|need| format!("{} ({})", need.status_key(), need.detail()));
    let choices = words::join(described, ", ");
    if let Some(key) = &given.key {
        needs.retain(|need| need.status_key() == key);
    } else if let Some(named) = needs
        .iter()
        .find(|it| Some(it.digest()) == given.deciding.digest)
    {
        needs = vec![named.clone()];
    }
    let [need] = &needs[..] else {
        return Err(Exit::Usage.because(format!(
            "nothing was sent; give --key with one of: {choices}"
        )));
    };
    check_known(&session, need, given.deciding.digest.as_deref()).await?;
    let verb = if given.direct {
        Verb::DirectReply
    } else {
        Verb::Reply
    };
    let about = About::from(need);
    let action = build(
        &session,
        verb,
        &about,
        &Fields::from_iter([("text", given.text)]),
    )?;
    send(&session, &about, action, given.deciding.hold, json).await
}

pub(super) async fn choose(settings: Settings, given: cli::Choose, json: bool) -> Result<Exit> {
    let name = Name::parse(&given.target.task);
    let session = name.open(settings).await?;
    let need = &name
        .needs(&session, "open dialog", |need| need.kind == Kind::Prompt)
        .await?[0];
    let verb = choose::verb_for(need).ok_or_else(|| choose::why_not(need))?;
    check_known(&session, need, given.digest.as_deref()).await?;
    let about = About::from(need);
    let fields = match (verb, given.key) {
        (Verb::Press, Some(key)) => Fields::from_iter([("key", key)]),
        (Verb::Press, None) => {
            bail!("that dialog is not recognised; `deck peek` shows it, and --key presses a key")
        }
        (_, Some(_)) => bail!("that dialog is answered with --option or --text"),
        (_, None) => Fields::from_iter([
            ("option", given.option.join("\n")),
            ("text", given.text.unwrap_or_default()),
        ]),
    };
    if let Err(Refusal::AsksTwice(option)) = verb.build(&about, &fields, fleet_proto::now()) {
        super::confirm(
            &format!("“{option}” allows more than this one step. Really choose it?"),
            given.target.yes,
        )?;
    }
    let action = build(&session, verb, &about, &fields.with("confirmed", "yes"))?;
    send(&session, &about, action, false, json).await
}
