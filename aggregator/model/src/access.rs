//! What a member of a team may see and do, by role and by home. Every front end asks here.

use crate::{
    board::{Board, BoardBuilder, Facts, HomeView},
    events::Happening,
    reads::{Read, Target},
    receipts::{Order, Receipt},
    verbs::{Delivery, Permission},
    words,
};
use fleet_proto::{FIRST_MATE, HomeState, Report};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    Deserialize,
    PartialEq,
    Serialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Sees cards and health.
    Viewer,
    /// Also answers, messages, reads panes and files, and controls the crew.
    #[default]
    Captain,
    /// Reports its own homes, and sees nothing.
    Host,
}

impl Role {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Denial {
    #[error("a {}'s token may not do that; ask for another role", .0.word())]
    Role(Role),
    #[error("that may tell of other homes, so it needs a token for every home")]
    NeedsEveryHome,
    /// The same whether it is out of reach or not there, so that asking tells nothing.
    #[error("there is no such home, task or receipt on your board")]
    NotFound,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Grant {
    pub name: String,
    /// Tells its holder from an earlier one of the same name. It follows from the token.
    #[serde(skip)]
    pub id: String,
    pub role: Role,
    /// Labels in lower case, or ids, as they were given. Empty means every home.
    pub homes: Vec<String>,
    /// By label, the id of the home that first had it. A label can move, so it grants nothing.
    #[serde(default)]
    pub home_ids: BTreeMap<String, String>,
    /// What was done under this name before then was someone else's doing.
    pub created_at: i64,
}

impl Grant {
    /// That of a lone captain.
    pub fn for_everything(name: &str) -> Self {
        Self {
            name: name.into(),
            role: Role::Captain,
            ..Self::default()
        }
    }

    /// Ties each label that has no home yet to the one that has it on this board. True if any was.
    pub fn tie_labels(&mut self, board: &Board) -> bool {
        let tied = self.home_ids.len();
        for label in &self.homes {
            if self.home_ids.contains_key(label) || board.home(label).is_some() {
                continue;
            }
            let mut homes = board.homes.iter().map(|home| &home.state);
            if let Some(home) = homes.find(|home| home.label.to_lowercase() == *label) {
                self.home_ids.insert(label.clone(), home.id.clone());
            }
        }
        self.home_ids.len() > tied
    }

    pub fn gave(&self, receipt: &Receipt) -> bool {
        receipt.who == self.name && receipt.created_at >= self.created_at
    }

    pub fn may_watch(&self) -> Result<(), Denial> {
        match self.role {
            Role::Viewer | Role::Captain => Ok(()),
            role => Err(Denial::Role(role)),
        }
    }

    pub fn is_captain(&self) -> Result<(), Denial> {
        match self.role {
            Role::Captain => Ok(()),
            role => Err(Denial::Role(role)),
        }
    }

    pub fn may_read(&self, board: &Board, home: &str, read: &Read) -> Result<(), Denial> {
        self.is_captain()?;
        let (task, tells_of_others) = match &read.target {
            Target::Home => ("", false),
            Target::Task(task) if read.kind.reaches_an_agent() => (&**task, false),
            // A file of the home's own, which outlasts its task's card.
            Target::Task(task) if !board.home(home).is_some_and(|it| it.has_mate(task)) => {
                ("", false)
            }
            Target::Task(task) => (&**task, false),
            Target::FirstMate => ("", !self.sees_all_kin_of(board, home)),
            Target::Pane { .. } => ("", true),
        };
        self.reaches(board, home, task)?;
        match self.is_limited() && (tells_of_others || read.kind.names_other_homes()) {
            true => Err(Denial::NeedsEveryHome),
            false => Ok(()),
        }
    }

    /// A first mate talks with its parent and its mates.
    fn sees_all_kin_of(&self, board: &Board, id: &str) -> bool {
        let Some(home) = board.home(id) else {
            return false;
        };
        let is_seen = |mate: &String| {
            let mut homes = board.homes.iter().map(|it| &it.state);
            homes.any(|it| it.parent == home.state.id && it.mate == *mate && self.sees(it))
        };
        let mut mates = home.report().bearings.iter().flat_map(|rows| &rows.mates);
        (home.state.mate.is_empty() || self.sees_id(board, &home.state.parent))
            && mates.all(is_seen)
    }

    /// The home's own settings are asked later, by `rules::check_home`.
    pub fn may_order(&self, board: &Board, order: &Order) -> Result<(), Denial> {
        let (action, spec) = (&order.action, order.action.verb.spec());
        match spec.permission {
            Permission::Captain | Permission::Controls => self.is_captain()?,
        }
        match spec.delivery {
            Delivery::ReceiptStep(_) => self.may_change_receipt(board, action.field("receipt")),
            Delivery::Intake { .. } | Delivery::Agent { .. } | Delivery::Words { .. } => action
                .tasks()
                .try_for_each(|task| self.reaches(board, &order.home, task)),
        }
    }

    /// Whether a file may be stored on the host of this home.
    pub fn may_attach(&self, board: &Board, home: &str) -> Result<(), Denial> {
        self.is_captain()?;
        self.reaches(board, home, "")
    }

    fn may_change_receipt(&self, board: &Board, id: &str) -> Result<(), Denial> {
        let mut receipts = board.receipts.iter();
        if self.is_limited() && !receipts.any(|it| it.id() == id && self.sees_receipt(it, board)) {
            return Err(Denial::NotFound);
        }
        Ok(())
    }

    pub fn is_limited(&self) -> bool {
        !self.homes.is_empty()
    }

    pub fn sees(&self, home: &HomeState) -> bool {
        !self.is_limited()
            || self.homes.contains(&home.id)
            || self.home_ids.values().any(|id| *id == home.id)
    }

    fn sees_id(&self, board: &Board, id: &str) -> bool {
        !self.is_limited() || board.home(id).is_some_and(|home| self.sees(&home.state))
    }

    pub fn sees_receipt(&self, receipt: &Receipt, board: &Board) -> bool {
        self.role == Role::Captain
            && !(self.is_limited() && receipt.is_for_a_mate)
            && self.sees_task(board, receipt.home(), &receipt.action().task)
    }

    /// What is said to a mate is filed under its parent, by the mate's name.
    fn sees_task(&self, board: &Board, home: &str, task: &str) -> bool {
        let is_a_mate = || board.home(home).is_some_and(|home| home.has_mate(task));
        self.sees_id(board, home) && !(self.is_limited() && is_a_mate())
    }

    /// Firstmate knows a home's mates as tasks too, and by more than one name, so a limited token
    /// may name only what is on the home's own cards.
    fn reaches(&self, board: &Board, home: &str, task: &str) -> Result<(), Denial> {
        let is_in_reach = |home: &HomeView| {
            let is_its_first_mate =
                task == FIRST_MATE && self.sees_all_kin_of(board, &home.state.id);
            self.sees(&home.state)
                && (task.is_empty() || is_its_first_mate || is_own_task(home, task))
        };
        if self.is_limited() && !board.home(home).is_some_and(|home| is_in_reach(home)) {
            return Err(Denial::NotFound);
        }
        Ok(())
    }

    /// Empty if this member may write to the home.
    pub fn why_read_only<'a>(&self, home: &'a HomeState) -> &'a str {
        match self.role {
            Role::Viewer => "your token is a viewer's; ask for a captain's",
            _ => &home.read_only,
        }
    }

    /// The same for members who may see the same of this board's homes.
    pub fn reach(&self, board: &Board) -> String {
        let homes = board.homes.iter().map(|home| &home.state);
        let seen = homes.filter(|home| self.is_limited() && self.sees(home));
        let ids: Vec<&str> = seen.map(|home| &*home.id).collect();
        format!("{:?}", (self.role, self.is_limited(), ids))
    }

    /// Members with the same key have the same [`Self::view_of_board`].
    pub fn view_key(&self, board: &Board, prefix: &str) -> String {
        let has_dismissed = board.dismissed.iter().any(|key| key.starts_with(prefix));
        format!(
            "{:?}",
            (
                self.role,
                &self.homes,
                &self.home_ids,
                has_dismissed.then_some(prefix)
            )
        )
    }

    /// The board as this member may see it. Their own dismissals are those with the prefix.
    pub fn view_of_board(&self, board: &Board, prefix: &str, now: i64) -> Board {
        let own = board
            .dismissed
            .iter()
            .filter_map(|key| key.strip_prefix(prefix));
        let dismissed = Arc::new(own.map(String::from).collect());
        if !self.is_limited() {
            let mut view = board.clone();
            (view.role, view.dismissed) = (self.role, dismissed);
            if self.role != Role::Captain {
                view.receipts = Arc::default();
                view.withhold_conversations();
            }
            return view;
        }
        let homes = board.homes.iter().filter(|home| self.sees(&home.state));
        let receipts = board
            .receipts
            .iter()
            .filter(|it| self.sees_receipt(it, board));
        let facts = Facts {
            homes: homes
                .map(|home| self.view_of_home(&home.state, board).into())
                .collect(),
            receipts: Arc::new(
                receipts
                    .map(|it| self.view_of_receipt(it, board).into())
                    .collect(),
            ),
            dismissed,
            role: self.role,
            policy: board.policy,
            ..Facts::default()
        };
        BoardBuilder::default().build(facts, now)
    }

    /// The home, with nothing in it that tells of the homes that may not be seen.
    pub fn view_of_home(&self, home: &HomeState, board: &Board) -> HomeState {
        let mut home = home.clone();
        home.read_only = self.why_read_only(&home).into();
        if self.is_limited() {
            if !self.sees_id(board, &home.parent) {
                home.parent.clear();
            }
            home.unread_mates.clear();
            home.report.iter_mut().for_each(keep_own);
        }
        let sees_first_mate = !self.is_limited() || self.sees_all_kin_of(board, &home.id);
        for agent in home.report.iter_mut().flat_map(|report| &mut report.agents) {
            if self.role != Role::Captain || (agent.task == FIRST_MATE && !sees_first_mate) {
                agent.withhold_conversation();
            }
        }
        home
    }

    /// What a parent said while it passed word on may name that parent, its paths and its other
    /// mates.
    pub fn view_of_receipt(&self, receipt: &Receipt, board: &Board) -> Receipt {
        let mut receipt = receipt.clone();
        if self.is_limited() && !self.gave(&receipt) && !self.sees_all_kin_of(board, receipt.home())
        {
            receipt.withhold_first_mates_words();
        }
        let parent = board
            .home(receipt.home())
            .map_or("", |home| &home.state.parent);
        if self.sees_id(board, parent) || parent.is_empty() {
            return receipt;
        }
        if receipt.action().verb.is_only_words() && receipt.tries > 0 {
            receipt.text.clear();
        }
        if let Some(telling) = receipt.telling.as_mut().filter(|it| it.through_parent) {
            telling.detail.clear();
        }
        if !receipt.wake_problem.is_empty() {
            receipt.wake_problem = words::wake_problem(&receipt);
        }
        receipt
    }

    pub fn view_of_happening(&self, mut happening: Happening, board: &Board) -> Option<Happening> {
        let is_of_a_receipt =
            !happening.who.is_empty() || ["undelivered", "chat"].contains(&&*happening.kind);
        if is_of_a_receipt && self.is_limited() {
            // As in a receipt, that may quote the parent.
            happening.detail.clear();
        }
        let is_seen = self.sees_task(board, &happening.home, &happening.task)
            && (self.role == Role::Captain || !is_of_a_receipt)
            && !(self.is_limited() && happening.is_foreign);
        is_seen.then_some(happening)
    }
}

fn is_own_task(home: &HomeView, task: &str) -> bool {
    !home.has_mate(task)
        && home
            .cards
            .iter()
            .any(|card| card.id() == task && !card.is_mirror())
}

fn keep_own(report: &mut Report) {
    report.others.clear();
    keep_mates(report, |_| false);
}

/// Takes out of a report all that it says of the mates that may not be seen.
pub fn keep_mates(report: &mut Report, may_see: impl Fn(&str) -> bool) {
    report
        .tasks
        .retain(|task| task.kind != "secondmate" || may_see(&task.id));
    let Some(rows) = &mut report.bearings else {
        return;
    };
    for section in rows.sections_mut() {
        section.retain(|row| row.owner.is_empty() || may_see(&row.owner));
    }
    rows.mirrored.retain(|it| may_see(&it.mate));
    // A walk counts and warns about the home's mates together with the home.
    if rows.mates.extract_if(.., |mate| !may_see(mate)).count() > 0 {
        rows.warnings
            .retain(|warning| warning.starts_with("data/backlog.md, line"));
        rows.cuts
            .iter_mut()
            .for_each(|cut| (cut.shown, cut.total) = (0, 0));
    }
}
