//! Finds the home or the card that a name on the command line means.

use crate::{exit::Exit, session::Session};
use anyhow::{Result, anyhow};
use fleet_engine::{Duty, Settings};
use fleet_model::board::{Board, Card, HomeView};
use fleet_model::{needs::Need, reads::FIRST_MATE, verbs::About, words};
use fleet_proto::HomeState;
use std::sync::Arc;

fn same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.trim().to_lowercase()
}

pub(super) fn home(board: &Board, label: &str) -> Result<Arc<HomeView>> {
    board
        .homes
        .iter()
        .find(|home| same(&home.state.label, label) || home.state.id == label)
        .cloned()
        .ok_or_else(|| {
            let labels = words::join(
                board.homes.iter().take(20).map(|home| &home.state.label),
                ", ",
            );
            Exit::Usage.because(format!(
                "no home has the label {label:?}; there are: {labels}"
            ))
        })
}

/// The home with this label, or every home, once each has given its first result or failure.
pub(super) async fn settled(session: &Session, label: Option<&str>) -> Result<BoardAndHomes> {
    once_each(session, label, HomeView::is_settled).await
}

/// As [`settled`], and once each has looked at its agents.
pub(super) async fn with_their_agents(
    session: &Session,
    label: Option<&str>,
) -> Result<BoardAndHomes> {
    once_each(session, label, HomeView::has_seen_its_agents).await
}

/// As [`settled`], and once no question is still to be found.
pub(super) async fn with_their_needs(
    session: &Session,
    label: Option<&str>,
) -> Result<BoardAndHomes> {
    once_each(session, label, HomeView::has_listed_its_needs).await
}

type BoardAndHomes = (Arc<Board>, Vec<Arc<HomeView>>);

async fn once_each(
    session: &Session,
    label: Option<&str>,
    is_ready: fn(&HomeView) -> bool,
) -> Result<BoardAndHomes> {
    let pick = |board: &Board| {
        label.map_or_else(
            || Ok(board.homes.clone()),
            |label| Ok(vec![home(board, label)?]),
        )
    };
    let picked: Result<_> = pick(&*session.roster().await?);
    picked?;
    let board = session
        .until(|board| pick(board).iter().flatten().all(|home| is_ready(home)))
        .await;
    pick(&board).map(|homes| (board, homes))
}

/// The home with this label, or else the captain's, once it has given its first result or failure.
pub(super) async fn settled_or_captains(
    session: &Session,
    label: Option<String>,
) -> Result<Arc<HomeView>> {
    let captains = session.roster().await?.homes[0].state.label.clone();
    let (_, mut homes) = settled(session, Some(&label.unwrap_or(captains))).await?;
    Ok(homes.remove(0))
}

/// A clause for each home that might have what was not found.
fn doubts(homes: &[Arc<HomeView>]) -> String {
    let doubtful = homes
        .iter()
        .filter(|home| home.is_outdated() || home.report().bearings.is_none());
    let clause = |home: &Arc<HomeView>| format!("; {}", words::sentence(home, fleet_proto::now()));
    doubtful.take(5).map(clause).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Call,
    Task,
}

/// `HOME/ID`, or an id alone.
pub(super) struct Name<'a> {
    pub(super) home: Option<&'a str>,
    id: &'a str,
}

impl<'a> Name<'a> {
    pub(super) fn parse(name: &'a str) -> Self {
        match name.split_once('/') {
            Some((home, id)) => Self {
                home: Some(home),
                id,
            },
            None => Self {
                home: None,
                id: name,
            },
        }
    }

    pub(super) async fn open(&self, settings: Settings) -> Result<Session> {
        Session::open(settings, Duty::Collect(self.home.map(String::from))).await
    }

    pub(super) async fn card(&self, session: &Session, wanted: Wanted) -> Result<Arc<Card>> {
        // A named home's cards are listed long before all their states are.
        if let Some(label) = self.home {
            home(&*session.roster().await?, label)?;
            let listed = |home: Arc<HomeView>| {
                home.is_settled() || (home.state.live && home.report().bearings.is_some())
            };
            let board = session
                .until(|board| home(board, label).is_ok_and(listed))
                .await;
            return self.find(&[home(&board, label)?], wanted);
        }
        self.find(&settled(session, None).await?.1, wanted)
    }

    /// Who has answered the call of this name, if that is why it is not found.
    pub(super) fn answered_first(&self, board: &Board) -> Option<fleet_model::Refusal> {
        let is_named =
            |home: &&Arc<HomeView>| self.home.is_none_or(|it| same(&home.state.label, it));
        let mut homes = board.homes.iter().filter(is_named);
        homes.find_map(|home| board.answered_first(&home.state.id, self.id))
    }

    /// The task's id, and the homes that may have had it: that of its card, or else any.
    pub(super) async fn past_task(
        &self,
        session: &Session,
    ) -> Result<(String, Vec<Arc<HomeState>>)> {
        match self.card(session, Wanted::Task).await {
            Ok(card) => Ok((card.id().into(), vec![card.source.clone()])),
            Err(unknown) => {
                let (_, homes) = settled(session, self.home).await?;
                let cards = || homes.iter().flat_map(|home| &home.cards);
                match cards().any(|card| same(card.id(), self.id)) {
                    true => Err(unknown),
                    false => Ok((
                        self.id.into(),
                        homes.iter().map(|it| it.state.clone()).collect(),
                    )),
                }
            }
        }
    }

    /// A task, a first mate, or the pane of another agent.
    pub(super) async fn anything(&self, session: &Session) -> Result<About> {
        if same(FIRST_MATE, self.id) {
            let home = settled_or_captains(session, self.home.map(String::from)).await?;
            return Ok(About::FirstMate(home.state.clone()));
        }
        // No task's id has the colon that a pane's has.
        if !self.id.contains(':') {
            return self.card(session, Wanted::Task).await.map(About::Card);
        }
        let (board, homes) = settled(session, self.home).await?;
        let others = board.others.iter().filter(|other| {
            let is_on_its_host = homes.iter().any(|it| it.state.host == other.seen_from.host);
            is_on_its_host && same(&other.pane.id, self.id)
        });
        match others.collect::<Vec<_>>()[..] {
            [other] => Ok(About::Other(other.clone().into())),
            [] => Err(anyhow!(
                "no other agent is in pane {:?}; `deck status --json` lists them",
                self.id
            )),
            ref all => Err(self.ambiguous(
                all.iter()
                    .map(|it| format!("{}/{}", it.seen_from.label, it.pane.id)),
            )),
        }
    }

    /// The needs of this name that are wanted: at least one, and all of one home.
    pub(super) async fn needs(
        &self,
        session: &Session,
        noun: &str,
        is_wanted: impl Fn(&Need) -> bool,
    ) -> Result<Vec<Need>> {
        let (board, homes) = with_their_needs(session, self.home).await?;
        let mut needs = board.needs(fleet_proto::now()).waiting;
        needs.retain(|need| {
            let is_in_home = self.home.is_none() || need.label() == homes[0].state.label;
            is_in_home && same(need.id(), self.id)
        });
        needs.retain(is_wanted);
        let Some(first) = needs.first() else {
            let doubts = doubts(&homes);
            return Err(anyhow!(
                "{:?} has no {noun}{doubts}; `deck needs` lists what waits",
                self.id
            ));
        };
        if let Some(card) = first.card() {
            check_not_mirror(card)?;
        }
        if needs.iter().any(|need| need.label() != first.label()) {
            return Err(self.ambiguous(needs.iter().map(Need::name)));
        }
        Ok(needs)
    }

    fn ambiguous(&self, choices: impl Iterator<Item = String>) -> anyhow::Error {
        let choices = words::join(choices, ", ");
        Exit::Usage.because(format!(
            "{:?} is ambiguous; name one of: {choices}",
            self.id
        ))
    }

    fn find(&self, homes: &[Arc<HomeView>], wanted: Wanted) -> Result<Arc<Card>> {
        let is_it = |card: &&Arc<Card>| {
            same(card.id(), self.id) && (wanted == Wanted::Task || card.is_call())
        };
        let mut found: Vec<&Arc<Card>> = homes
            .iter()
            .flat_map(|home| home.cards.iter().chain(&home.earlier))
            .filter(is_it)
            .collect();
        if found.iter().any(|card| card.id() == self.id) && self.home.is_some() {
            found.retain(|card| card.id() == self.id);
        }
        // A task may be listed as work and as a call. The work comes first.
        found.sort_by_key(|card| {
            (
                &card.home,
                card.id(),
                card.task().is_none(),
                card.is_call(),
                card.column,
            )
        });
        found.dedup_by_key(|card| (&card.home, card.id()));
        let (noun, listing) = if wanted == Wanted::Call {
            ("open call", "calls")
        } else {
            ("task", "status")
        };
        match found[..] {
            [card] => check_not_mirror(card).map(|()| card.clone()),
            [] => Err(anyhow!(
                "there is no {noun} {:?}{}; `deck {listing}` lists them",
                self.id,
                doubts(homes)
            )),
            _ => Err(self.ambiguous(found.iter().map(|card| [&card.home, card.id()].join("/")))),
        }
    }
}

fn check_not_mirror(card: &Card) -> Result<()> {
    anyhow::ensure!(
        !card.is_mirror(),
        "{} has not reported, so only its parent's copy of {} is known; see `deck doctor`",
        card.home,
        card.id()
    );
    Ok(())
}
