//! Reading a change, and deciding on it: `diff`, `approve` and `revise`.

use super::{
    decide::check_known,
    names::{Name, Wanted},
    send::{build, send},
};
use crate::{
    cli,
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::{Result, bail};
use fleet_engine::Settings;
use fleet_model::{
    needs::{Kind, Need},
    review::{self, Comment},
    rules,
    verbs::{About, Fields, Verb},
    words,
};
use fleet_proto::{ChangedFile, Listing, text};
use serde_json::json;
use std::io::{self, IsTerminal, Write};

pub(super) async fn diff(
    settings: Settings,
    name: &str,
    is_stat: bool,
    since: Option<String>,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(name);
    let session = name.open(settings).await?;
    let card = name.card(&session, Wanted::Task).await?;
    let (fleet, home) = (&session.fleet, &card.source.id);
    let listing = fleet
        .listing(home, card.id(), since.as_deref().unwrap_or_default())
        .await?;
    let change = listing.change.clone().unwrap_or_default();
    if since.is_some() && !listing.is_since {
        warn("its repository has no such commit, so this is the whole change");
    }
    if !json {
        words::doubts_of(&change).iter().for_each(warn);
    }
    let (mut patches, mut next) = (Vec::new(), if is_stat { usize::MAX } else { 0 });
    while next < listing.files.len() {
        for patch in fleet.patches(home, &change, next, usize::MAX).await? {
            if let (true, Some(file)) = (patch.content.is_empty(), listing.files.get(next)) {
                warn(format!("{}: {}", review::path(file), words::TOO_LARGE));
            }
            match json {
                true => patches.push(text::decode(&patch.content)),
                false => print_patch(&patch.content)?,
            }
            next += 1;
        }
    }
    match (json, is_stat) {
        (true, _) => say_json(to_json(&card.home, &listing, &patches))?,
        (false, true) => print_stat(&listing)?,
        (false, false) => {}
    }
    let noted = fleet
        .change_review(home, card.id(), move |it| it.note_opened(&change.head))
        .await;
    noted.map(|_| Exit::Done).map_err(Into::into)
}

/// A program gets it byte for byte, so that it can be applied. A terminal gets only text.
fn print_patch(patch: &[u8]) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return io::stdout().write_all(patch);
    }
    let lines = patch
        .strip_suffix(b"\n")
        .into_iter()
        .flat_map(|it| it.split(|byte| *byte == b'\n'));
    lines.map(text::spelt_out).try_for_each(say)
}

fn print_stat(listing: &Listing) -> io::Result<()> {
    say(words::join(
        [
            words::compared(listing),
            listing.change.as_ref().map(words::size).unwrap_or_default(),
        ],
        ": ",
    ))?;
    for commit in &listing.commits {
        say(format!("  {} {}", words::short(&commit.id), commit.subject))?;
    }
    for file in &listing.files {
        let (added, removed) = (format!("+{}", file.added), format!("-{}", file.removed));
        say(format!(
            "{added:>7} {removed:>7}  {}",
            words::join([review::path(file), words::file_fate(file)], " · ")
        ))?;
    }
    Ok(())
}

fn to_json(home: &str, listing: &Listing, patches: &[String]) -> serde_json::Value {
    let change = listing.change.clone().unwrap_or_default();
    let file = |(place, file): (usize, &ChangedFile)| {
        json!({
            "path": text::decode(&file.path),
            "old_path": (!file.old_path.is_empty()).then(|| text::decode(&file.old_path)),
            "status": file.status,
            "old_mode": file.old_mode,
            "mode": file.mode,
            "added": file.added,
            "removed": file.removed,
            "binary": file.is_binary,
            "generated": review::is_generated(file),
            "patch": patches.get(place).filter(|it| !it.is_empty()),
        })
    };
    json!({
        "home": home,
        "id": change.task,
        "base": change.base,
        "head": change.head,
        "unread_head": words::unread_head(&change),
        "commits": listing.commits.iter().map(|it| json!({"id": it.id, "subject": it.subject})).collect::<Vec<_>>(),
        "files": listing.files.iter().enumerate().map(file).collect::<Vec<_>>(),
        "dirty": change.dirty > 0,
    })
}

async fn merge_need(session: &Session, name: &Name<'_>) -> Result<Need> {
    let is_merge = |need: &Need| need.kind == Kind::Merge;
    Ok(name
        .needs(session, "finished work to merge", is_merge)
        .await?
        .remove(0))
}

/// Whoever has read the diff of the present head, or names that, knows what it is.
async fn check_is_known(
    session: &Session,
    need: &Need,
    head: &str,
    digest: Option<&str>,
) -> Result<()> {
    let now = need
        .card()
        .and_then(|card| card.change())
        .map(|it| &it.head);
    if let Some(now) = now.filter(|_| !head.is_empty())
        && let Err(moved) = rules::check_head(head, now)
    {
        bail!(
            "nothing was sent: {moved}: `deck diff {} --since {}`",
            need.name(),
            words::short(head)
        );
    }
    match (head, now, digest) {
        ("", ..) | (_, None, _) | (.., Some(_)) => check_known(session, need, digest).await,
        _ => Ok(()),
    }
}

pub(super) async fn approve(
    settings: Settings,
    target: cli::Target,
    head: Option<String>,
    deciding: cli::Deciding,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(&target.task);
    let session = name.open(settings).await?;
    let (need, fleet) = (&merge_need(&session, &name).await?, &session.fleet);
    let read_head = fleet.review(&need.home.id, need.id()).await.read_head;
    check_is_known(
        &session,
        need,
        head.as_ref().unwrap_or(&read_head),
        deciding.digest.as_deref(),
    )
    .await?;
    let about = About::from(need);
    let action = build(&session, Verb::Approve, &about, &Fields::default())?;
    if let Some(named) = head {
        let approved = action.field("head").to_owned();
        anyhow::ensure!(
            !approved.is_empty(),
            "nothing was sent: its head is not known, so --head cannot be checked"
        );
        rules::check_head(&named, &approved)?;
        fleet
            .change_review(&need.home.id, need.id(), move |it| {
                it.note_opened(&approved)
            })
            .await?;
    }
    let warnings = need
        .card()
        .map(|card| words::merge_warnings(card))
        .unwrap_or_default();
    let what = words::join(
        [
            need.name(),
            words::merge_facts(need),
            words::pull_request(need),
        ],
        " · ",
    );
    super::confirm(
        &words::join(
            [warnings, format!("Tell the first mate to merge {what}?")],
            " ",
        ),
        target.yes,
    )?;
    send(&session, &about, action, deciding.hold, json).await
}

pub(super) async fn revise(settings: Settings, given: cli::Revise, json: bool) -> Result<Exit> {
    let name = Name::parse(&given.task);
    let session = name.open(settings).await?;
    let need = &merge_need(&session, &name).await?;
    let mut review = session.fleet.review(&need.home.id, need.id()).await;
    if given.deciding.digest.is_some() {
        check_known(&session, need, given.deciding.digest.as_deref()).await?;
    }
    for comment in given.comment {
        let quote = quote(&session, need, &comment).await?;
        review.comments.push(Comment { quote, ..comment });
    }
    let (about, fields) = (
        About::from(need),
        Fields::from_iter([("text", given.text), ("comments", review.quoted())]),
    );
    let action = build(&session, Verb::Revise, &about, &fields)?;
    send(&session, &about, action, given.deciding.hold, json).await
}

/// Empty for a line that the diff does not show, and where there is no diff to be had.
async fn quote(session: &Session, need: &Need, comment: &Comment) -> Result<String> {
    let (fleet, home) = (&session.fleet, &need.home.id);
    let Ok(listing) = fleet.listing(home, need.id(), "").await else {
        return Ok(String::new());
    };
    let Some(place) = listing
        .files
        .iter()
        .position(|it| review::path(it) == comment.path)
    else {
        bail!(
            "nothing was sent: {:?} is not in the change; `deck diff --stat` lists its files",
            comment.path
        );
    };
    let patches = fleet
        .patches(home, &listing.change.unwrap_or_default(), place, 1)
        .await?;
    let mut lines = fleet_diffs::parse(&patches[0].content).into_iter();
    Ok(lines
        .find(|line| line.new == comment.line)
        .map(|line| line.text)
        .unwrap_or_default())
}
