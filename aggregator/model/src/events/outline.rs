//! What one home amounted to on the earlier board, and how the next differs from that.

use super::{Change, Matter, MatterKey, Topic};
use crate::{
    board::{Board, Column, HomeView, is_in_sight},
    needs::{Kind, Need},
};
use fleet_proto::Via;
use std::{collections::BTreeMap, sync::Arc};

/// A host is lost when it has been down for this long. A restart or a short sleep is no news.
pub(super) const GRACE_SECS: i64 = 30;
/// Needs also arise as time passes, so a home is compared this often even if it has not changed.
const RECHECK_SECS: i64 = 10;
/// The intake records an answer under its call, and then closes that. A call that is still held
/// this long afterwards has been asked again.
pub(super) const INTAKE_SECS: i64 = 20;
/// A task that is on its way from one list to another is in neither for at most this long.
const PASSAGE_SECS: i64 = 120;
/// For this long a channel that fails is still owed word of a home's return.
const RETURN_SECS: i64 = 600;

const BLIND: Topic = Topic::Need(Kind::Blind);

/// One home on one board.
pub(super) struct Look<'a> {
    pub(super) board: &'a Board,
    pub(super) home: &'a Arc<HomeView>,
    /// What [`Board::loose_needs`] gave.
    pub(super) loose: &'a [Need],
    /// Whether its cards count.
    pub(super) is_readable: bool,
    pub(super) now: i64,
}

#[derive(Default)]
pub(super) struct Known {
    /// The round in which it was last due.
    due_in: Option<String>,
    /// Since when it has seemed to be over, where that takes time to be sure.
    in_doubt_since: Option<i64>,
}

#[derive(Default)]
pub(super) struct Outline {
    pub(super) matters: Matters,
    /// Its whole list has been seen at some time, so what is added to that is news.
    pub(super) is_known: bool,
    /// It was whole and live on the earlier board, so what differs has only just happened.
    was_watched: bool,
    down_since: Option<i64>,
    returned_at: Option<i64>,
    revision: u64,
    compared_at: i64,
}

type Matters = BTreeMap<MatterKey, Known>;
type Changes = Vec<(MatterKey, Change)>;

impl Outline {
    pub(super) fn resume(keys: Vec<MatterKey>) -> Self {
        Self {
            matters: keys
                .into_iter()
                .map(|key| (key, Known::default()))
                .collect(),
            is_known: true,
            ..Self::default()
        }
    }

    pub(super) fn may_differ_from(&self, home: &HomeView, now: i64) -> bool {
        self.revision != home.revision || now - self.compared_at >= RECHECK_SECS
    }

    pub(super) fn compare(&mut self, look: &Look) -> Changes {
        let (home, mut earlier) = (look.home, std::mem::take(&mut self.matters));
        let (mut changes, mut unknown) = (Vec::new(), Vec::new());
        for matter in self.matters_in(look, &earlier) {
            let key = matter.key();
            match earlier.remove(&key) {
                Some(known) => self.keep(key, known, matter, look, &mut changes),
                None => unknown.push((key, matter)),
            }
        }
        for (key, matter) in unknown {
            if !self.matters.contains_key(&key) && !self.is_in_doubt(&matter, &mut earlier, look) {
                self.take_up(key, matter, &mut earlier, look, &mut changes);
            }
        }
        let was_lost = earlier.keys().any(|key| key.topic() == Some(Topic::Lost));
        let mut ends = Vec::new();
        for (key, mut known) in earlier {
            if !has_surely_ended(&key, &mut known, look) {
                self.matters.insert(key, known);
            } else if ends_in_history(&key, home) && !(was_lost && key.topic() == Some(BLIND)) {
                let at = self.was_watched.then_some(look.now);
                ends.push((key, Change::Ended { at }));
            } else {
                ends.push((key, Change::Faded));
            }
        }
        self.was_watched = home.lists_all_of("decisions_open") && !home.report().filling;
        self.is_known |= home.lists_all_of("landed");
        (self.revision, self.compared_at) = (home.revision, look.now);
        ends.extend(changes);
        ends
    }

    fn matters_in(&mut self, look: &Look, earlier: &Matters) -> Vec<Matter> {
        let Look {
            board, home, now, ..
        } = *look;
        let mut needs = board.needs_of(home, look.loose, now);
        needs.extend(Board::decided_calls(home));
        needs.retain(|need| look.is_readable || need.kind == Kind::Blind);
        let replies = board.replies_of(home, now);
        let landed = home.landed().filter(|_| look.is_readable).cloned();
        let matters = needs
            .into_iter()
            .map(Matter::Need)
            .chain(
                replies
                    .into_iter()
                    .filter(|_| look.is_readable)
                    .map(Matter::Reply),
            )
            .chain(landed.map(Matter::Landed));
        let of_its_link = [self.loss(look), self.comeback(look, earlier)];
        matters.chain(of_its_link.into_iter().flatten()).collect()
    }

    /// The first home of a host stands for the host.
    fn loss(
        &mut self,
        &Look {
            board, home, now, ..
        }: &Look,
    ) -> Option<Matter> {
        if board.has_lost_server() || !home.is_down() {
            self.down_since = None;
            return None;
        }
        let since = *self.down_since.get_or_insert(now);
        let on_host = || {
            board
                .homes
                .iter()
                .filter(|it| it.state.host == home.state.host)
        };
        let is_news = now - since >= GRACE_SECS
            && on_host()
                .next()
                .is_some_and(|first| Arc::ptr_eq(first, home))
            && !on_host().any(|it| it.state.may_sleep);
        is_news.then(|| Matter::Lost(home.clone()))
    }

    fn comeback(&mut self, look: &Look, earlier: &Matters) -> Option<Matter> {
        let is_over = |key: &MatterKey| match key.topic() {
            Some(Topic::Lost) => look.home.state.live,
            Some(BLIND) => is_in_sight(&look.home.state),
            _ => false,
        };
        if earlier.keys().any(is_over) {
            self.returned_at = Some(look.now);
        }
        self.returned_at
            .take_if(|at| !look.home.state.live || look.now - *at >= RETURN_SECS);
        self.returned_at.map(|_| Matter::Back(look.home.clone()))
    }

    /// Whether a matter that is not known may yet turn out to be nothing.
    fn is_in_doubt(&mut self, matter: &Matter, earlier: &mut Matters, look: &Look) -> bool {
        let need = match matter {
            Matter::Need(need) => need,
            // Until Firstmate has listed them, the landed rows are only our reading.
            Matter::Landed(_) => return self.is_known && look.home.report().filling,
            Matter::Reply(_) | Matter::Lost(_) | Matter::Back(_) => return false,
        };
        let (key, stem) = (matter.key(), need.key_stem());
        let is_its_last_round = |other: &MatterKey| {
            let next = other
                .question_and_round()
                .map(|(question, round)| (question, round + 1));
            other.has_stem(&stem) && next.is_some() && next == key.question_and_round()
        };
        let Some(last) = earlier.keys().find(|it| is_its_last_round(it)).cloned() else {
            return need.is_unconfirmed(look.now);
        };
        let (written_at, known) = (
            look.home.report().backlog_at,
            earlier.entry(last.clone()).or_default(),
        );
        let since = *known.in_doubt_since.get_or_insert(match written_at {
            0 => look.now,
            time => time.min(look.now),
        });
        let is_half_answered = look.now - since < INTAKE_SECS;
        if is_half_answered {
            self.matters.extend(earlier.remove_entry(&last));
        }
        is_half_answered
    }

    /// Takes in a matter whose key is not known.
    fn take_up(
        &mut self,
        key: MatterKey,
        matter: Matter,
        earlier: &mut Matters,
        look: &Look,
        changes: &mut Changes,
    ) {
        let former = former_key(&matter, earlier).and_then(|it| earlier.remove_entry(&it));
        if let Some((former, known)) = former {
            // Its log will be read again, and then gives the key that it had.
            if matches!(&matter, Matter::Need(need) if need.lacks_its_log() && !has_landed(need)) {
                return drop(self.matters.insert(former, known));
            }
            changes.push((key.clone(), Change::Renamed(look.home.id(), former)));
            return self.keep(key, known, matter, look, changes);
        }
        let is_old = match &matter {
            Matter::Landed(card) => {
                !self.is_known || (card.is_earlier() && card.row().opened_at == 0)
            }
            _ => false,
        };
        let change = match &matter {
            Matter::Need(need) if has_landed(need) => Change::Found,
            Matter::Need(need) if need.is_a_lost_host() && !look.board.has_lost_server() => {
                Change::Found
            }
            Matter::Need(need) if need.is_later() && !self.is_known => Change::Found,
            Matter::Back(_) => Change::Found,
            _ if is_old => Change::Found,
            _ => Change::Began {
                at: self.start_of(&matter, look.now),
                matter: matter.clone(),
            },
        };
        changes.push((key.clone(), change));
        if matter.topic() == Topic::Landed && !is_old {
            let (matter, round) = (matter.clone(), String::new());
            changes.push((
                key.clone(),
                Change::Due {
                    matter,
                    round,
                    has_returned: false,
                },
            ));
        }
        self.keep(key, Known::default(), matter, look, changes);
    }

    fn start_of(&self, matter: &Matter, now: i64) -> Option<i64> {
        match matter {
            Matter::Need(need) if need.since_exact => need.since,
            Matter::Reply(reply) => Some(reply.at),
            Matter::Lost(_) => self.down_since.filter(|_| self.is_known),
            _ => self.was_watched.then_some(now),
        }
    }

    /// Notes a matter that stands, and says so if it has fallen due. A landing does that only as it
    /// begins.
    fn keep(
        &mut self,
        key: MatterKey,
        known: Known,
        matter: Matter,
        look: &Look,
        changes: &mut Changes,
    ) {
        let mut due_in = known.due_in;
        let round = match &matter {
            _ if !matter.is_due(look.board) => None,
            Matter::Need(need) if need.is_unconfirmed(look.now) => None,
            Matter::Need(need) => Some(look.board.round_of(need, look.now)),
            Matter::Landed(_) => None,
            Matter::Reply(_) | Matter::Lost(_) | Matter::Back(_) => Some(String::new()),
        };
        if let Some(round) = round.filter(|round| Some(round) != due_in.as_ref()) {
            let has_returned = due_in.replace(round.clone()).is_some() && !round.is_empty();
            changes.push((
                key.clone(),
                Change::Due {
                    matter,
                    round,
                    has_returned,
                },
            ));
        }
        self.matters.insert(
            key,
            Known {
                due_in,
                in_doubt_since: None,
            },
        );
    }
}

fn has_landed(need: &Need) -> bool {
    need.card()
        .is_some_and(|card| card.column == Column::Landed)
}

/// The key that a need had in an earlier release, in its parent's mirror, or with its log in sight.
fn former_key(matter: &Matter, earlier: &Matters) -> Option<MatterKey> {
    let Matter::Need(need) = matter else {
        return None;
    };
    let (stem, by_digest) = (need.key_stem(), need.key_by_digest());
    let is_it = |key: &&MatterKey| {
        key.0 == stem || key.0 == by_digest || (need.lacks_its_log() && key.has_stem(&stem))
    };
    earlier.keys().find(is_it).cloned()
}

/// A matter is over only when its home is in a state to show it, and does not.
fn has_surely_ended(
    key: &MatterKey,
    known: &mut Known,
    &Look {
        board,
        home,
        is_readable,
        now,
        ..
    }: &Look,
) -> bool {
    let task = key.task();
    let card = home
        .cards
        .iter()
        .find(|card| card.id() == &*task && card.row().owner == key.owner() && !card.is_call());
    let mut has_stayed_away = || now - *known.in_doubt_since.get_or_insert(now) >= PASSAGE_SECS;
    match key.topic() {
        Some(Topic::Lost) => home.state.live,
        Some(Topic::Back) | None => true,
        Some(Topic::Chat) => {
            is_readable
                && board
                    .replies_of(home, now)
                    .iter()
                    .any(|it| it.follows(&key.0))
        }
        Some(BLIND) => is_in_sight(&home.state),
        Some(Topic::Landed) => home.lists_all_of("landed") && has_stayed_away(),
        Some(Topic::Need(Kind::Call)) => home.lists_all_of("decisions_open"),
        Some(Topic::Need(Kind::Undelivered)) => home.lists_all_of("in_flight"),
        Some(Topic::Need(kind)) => {
            let is_seen_only_nearby = match kind {
                Kind::Prompt | Kind::Stopped => home.report().agent(&task).is_none(),
                Kind::Supervisor | Kind::Silent => true,
                _ => false,
            };
            let is_out_of_sight =
                home.state.via() == Via::FmOn && (is_seen_only_nearby || is_a_mate(home, &task));
            home.lists_all_of("in_flight")
                && !is_out_of_sight
                && !card.is_some_and(|card| card.row().is_unconfirmed)
                && (kind != Kind::Report || card.is_some() || has_stayed_away())
        }
    }
}

fn is_a_mate(home: &HomeView, name: &str) -> bool {
    let mut mates = home.report().bearings.iter().flat_map(|rows| &rows.mates);
    mates.any(|mate| mate == name)
}

/// The end of anything else is told by what follows it, such as a landing.
fn ends_in_history(key: &MatterKey, home: &HomeView) -> bool {
    use Kind::{Blind, Blocked, Call, Question, Supervisor};
    let is_only_reworded = || {
        let round = home
            .call(&key.task())
            .and_then(|call| Some(call.hold()?.round));
        round.is_some()
            && key
                .question_and_round()
                .is_none_or(|(_, it)| Some(it) == round)
    };
    match key.topic() {
        Some(Topic::Need(Call)) => !is_only_reworded(),
        Some(Topic::Need(Blind)) => !home.state.may_sleep,
        Some(Topic::Need(Question | Blocked | Supervisor) | Topic::Lost) => true,
        _ => false,
    }
}
