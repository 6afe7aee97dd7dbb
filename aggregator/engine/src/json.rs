//! The JSON that scripts read. Fields are only ever added.

use fleet_model::{
    board::{self, Board, HomeView},
    events::{self, Matter},
    needs, receipts, rules,
    verbs::About,
    words,
};
use fleet_proto::{Recheck, now};
use serde::Serialize;

pub const SCHEMA: &str = "fleet-deck.v1";

/// Null where it would be empty.
type Text = Option<String>;

/// RFC 3339, or null for 0.
pub fn time(seconds: i64) -> Text {
    let time = jiff::Timestamp::from_second(seconds).ok();
    time.filter(|_| seconds > 0).map(|time| time.to_string())
}

fn text(text: &str) -> Text {
    (!text.is_empty()).then(|| text.into())
}

#[derive(Serialize)]
pub struct Home {
    id: String,
    label: String,
    host: Text,
    path: String,
    via: &'static str,
    link: &'static str,
    data: &'static str,
    current: bool,
    last_seen: Text,
    problem: Text,
    supervisor_lapsed: bool,
    route: Text,
    agent_version: Text,
    firstmate_revision: Text,
    read_only: bool,
    /// The load average, and free bytes.
    load: Option<f64>,
    free_memory: Option<u64>,
    free_disk: Option<u64>,
    cards: Vec<Card>,
}

pub fn home(home: &HomeView) -> Home {
    let (state, vitals) = (&home.state, home.report().vitals);
    Home {
        id: state.id.clone(),
        label: state.label.clone(),
        host: text(&state.host),
        path: state.path.clone(),
        via: state.via().word(),
        link: state.link().word(),
        data: home.data().word(),
        current: home.is_current(),
        last_seen: time(home.last_seen_by(now()).unwrap_or(0)),
        problem: text(&home.problems().join("; ")),
        supervisor_lapsed: home.report().lapsed,
        route: text(&state.route),
        agent_version: text(&state.agent_version),
        firstmate_revision: text(&home.report().revision),
        read_only: !state.read_only.is_empty(),
        load: vitals.map(|it| f64::from(it.load) / 100.0),
        free_memory: vitals.map(|it| it.free_memory),
        free_disk: vitals.map(|it| it.free_disk),
        cards: home.cards.iter().map(|it| card(it)).collect(),
    }
}

#[derive(Serialize)]
pub struct Card {
    home: String,
    id: String,
    column: &'static str,
    badge: &'static str,
    title: String,
    detail: String,
    state: Text,
    repo: Text,
    blocked_by: Text,
    harness: Text,
    model: Text,
    effort: Text,
    worktree: Text,
    link: Text,
    pane: Text,
    opened_at: Text,
    hold: Option<Hold>,
    answered: bool,
    mirror: bool,
    silent_since: Text,
}

pub fn card(card: &board::Card) -> Card {
    let (row, task) = (card.row(), card.task());
    Card {
        home: card.home.clone(),
        id: card.id().into(),
        column: card.column.word(),
        badge: card.badge.word(),
        title: card.title().into(),
        detail: card.detail.clone(),
        state: text(&row.state),
        repo: text(&row.repo),
        blocked_by: text(&row.blocked_by),
        harness: task.and_then(|it| text(&it.harness)),
        model: task.and_then(|it| text(&it.model)),
        effort: task.and_then(|it| text(&it.effort)),
        worktree: text(card.worktree()),
        link: card.link().map(String::from),
        pane: card.pane().map(|pane| pane.id.clone()),
        opened_at: time(row.opened_at).filter(|_| card.is_call()),
        hold: card.is_call().then(|| hold(card)),
        answered: card.answered,
        mirror: card.is_mirror(),
        silent_since: card.silence(now()).and_then(|quiet| time(now() - quiet)),
    }
}

#[derive(Serialize)]
struct Hold {
    standing: &'static str,
    why: Text,
    reason: String,
    body: Text,
    since_exact: bool,
    digest: Text,
    fault: Text,
    reconcile_pending: bool,
}

fn hold(call: &board::Card) -> Hold {
    let hold = call.hold().cloned().unwrap_or_default();
    Hold {
        standing: hold.standing().word(),
        why: text(&hold.why),
        reason: call.reason().into(),
        body: text(&hold.body),
        since_exact: hold.since_exact,
        digest: text(&rules::call_digest(call)),
        fault: text(&hold.fault),
        reconcile_pending: hold.recheck() == Recheck::Pending,
    }
}

#[derive(Serialize)]
pub struct Need {
    home: String,
    id: String,
    kind: &'static str,
    turn: &'static str,
    title: String,
    detail: String,
    body: String,
    since: Text,
    since_exact: bool,
    digest: String,
    key: Text,
    why: Text,
    link: Text,
    checks: Text,
    receipt: Option<Receipt>,
    offers: Vec<&'static str>,
    options: Vec<DialogOption>,
    multiple: bool,
    takes_text: bool,
    until: Text,
    /// For a stop, every agent that it holds, as `HOME/ID`.
    agents: Vec<String>,
    origin: Text,
    /// For a merge, its commits and its size.
    change: Option<fleet_proto::Change>,
}

#[derive(Serialize)]
struct DialogOption {
    value: String,
    label: String,
    hint: Text,
    lasting: bool,
}

pub fn need(need: &needs::Need, board: &Board) -> Need {
    let (card, decision) = (
        need.card(),
        need.handled_by.as_ref().or(need.refused.as_ref()),
    );
    let offers = board.offers(&About::from(need), now()).into_iter();
    let (dialog, stoppage) = (need.dialog().cloned().unwrap_or_default(), need.stoppage());
    let option = |it: fleet_proto::DialogOption| DialogOption {
        value: it.label.clone(),
        label: it.label,
        hint: text(&it.hint),
        lasting: it.is_lasting,
    };
    Need {
        home: need.label().into(),
        id: need.id().into(),
        kind: need.kind.word(),
        turn: need.turn.word(),
        title: need.title().into(),
        detail: need.detail(),
        body: need.body().into(),
        since: time(need.since.unwrap_or(0)),
        since_exact: need.since_exact,
        digest: need.digest(),
        key: text(need.status_key()),
        why: stoppage
            .map(|it| it.halt.cause().word().into())
            .or_else(|| text(&card?.hold()?.why)),
        multiple: dialog.is_multiple,
        takes_text: dialog.takes_text,
        options: dialog.options.into_iter().map(option).collect(),
        until: stoppage.and_then(|it| time(it.halt.until)),
        agents: stoppage
            .iter()
            .flat_map(|it| &it.agents)
            .map(needs::Stopped::name)
            .collect(),
        origin: need.origin().map(String::from),
        change: card
            .and_then(|card| card.change())
            .filter(|_| need.kind == needs::Kind::Merge)
            .cloned(),
        link: card.and_then(|card| card.link()).map(String::from),
        checks: card
            .and_then(|card| card.task()?.pull.as_deref())
            .map(words::checks),
        receipt: need.receipt().or(decision.map(|it| &**it)).map(receipt),
        offers: offers
            .filter(|it| it.obstacle.is_none())
            .map(|it| it.what.name())
            .collect(),
    }
}

#[derive(Serialize)]
pub struct Happening {
    home: String,
    id: Text,
    kind: String,
    ended: bool,
    title: Text,
    detail: Text,
    who: Text,
    at: Text,
    noticed_at: Text,
}

pub fn happening(happening: &events::Happening) -> Happening {
    Happening {
        home: happening.label.clone(),
        id: text(&happening.task),
        kind: happening.kind.clone(),
        ended: happening.ended,
        title: text(&happening.title),
        detail: text(&happening.detail),
        who: text(&happening.who),
        at: time(happening.at),
        noticed_at: time(happening.noticed_at),
    }
}

#[derive(Serialize)]
pub struct Hit {
    home: String,
    id: Text,
    kind: String,
    text: String,
    at: Text,
}

pub fn hit(hit: &events::Happening) -> Hit {
    Hit {
        home: hit.label.clone(),
        id: text(&hit.task),
        kind: hit.kind.clone(),
        text: hit.title.clone(),
        at: time(hit.time()),
    }
}

#[derive(Serialize)]
pub struct OtherAgent {
    host: Text,
    session: String,
    pane: String,
    agent: String,
    status: String,
    workspace: String,
    title: String,
}

pub fn other_agent(other: &board::OtherAgent) -> OtherAgent {
    let pane = other.pane.clone();
    OtherAgent {
        host: text(&other.seen_from.host),
        session: pane.session,
        pane: pane.id,
        agent: pane.agent,
        status: pane.status,
        workspace: pane.workspace,
        title: pane.title,
    }
}

#[derive(Serialize)]
pub struct Receipt {
    id: String,
    home: String,
    task: Text,
    action: &'static str,
    text: String,
    /// The other inputs of its verb, such as a relaunch's model.
    choices: std::collections::BTreeMap<&'static str, String>,
    state: &'static str,
    waits_for: Option<&'static str>,
    withdrawn: bool,
    verdict: Text,
    wake_problem: Text,
    first_mate: Option<&'static str>,
    reply: Text,
    who: String,
    created_at: Text,
    updated_at: Text,
}

pub fn receipt(receipt: &receipts::Receipt) -> Receipt {
    let action = receipt.action();
    Receipt {
        id: receipt.id().into(),
        home: receipt.label.clone(),
        task: text(&action.task),
        action: action.word(),
        text: action.words().into(),
        choices: action
            .choices()
            .map(|(name, it)| (name, it.into()))
            .collect(),
        state: receipt.stage.word(),
        waits_for: receipt.stage.wait().map(Into::into),
        withdrawn: receipt.stage == receipts::Stage::Withdrawn,
        verdict: text(&receipt.text),
        wake_problem: text(&receipt.wake_problem),
        first_mate: receipt.told().map(|told| told.word()),
        reply: text(words::reply(receipt)),
        who: receipt.who.clone(),
        created_at: time(receipt.created_at),
        updated_at: time(receipt.updated_at),
    }
}

#[derive(Serialize)]
pub struct Entry {
    role: &'static str,
    text: String,
    at: Text,
    label: Text,
}

pub fn entry(entry: &fleet_proto::Entry) -> Entry {
    Entry {
        role: entry.role().word(),
        text: entry.text.clone(),
        at: time(entry.at),
        label: text(&entry.label),
    }
}

/// What the notify command is given.
#[derive(Serialize)]
pub(crate) struct Notice {
    schema: &'static str,
    event: &'static str,
    home: String,
    title: String,
    body: String,
    card: Option<Card>,
    need: Option<Need>,
}

pub(crate) fn notice(matter: &Matter, board: &Board) -> Notice {
    let (home, its_need) = match matter {
        Matter::Need(it) => (it.label(), Some(need(it, board))),
        Matter::Reply(reply) => (&*reply.home.label, None),
        Matter::Landed(card) => (&*card.home, None),
        Matter::Lost(home) | Matter::Back(home) => (&*home.state.label, None),
    };
    Notice {
        schema: SCHEMA,
        event: matter.topic().word(),
        home: home.into(),
        title: words::notice_title(matter, board),
        body: words::notice_body(matter),
        card: matter.card().map(|it| card(it)),
        need: its_need,
    }
}
