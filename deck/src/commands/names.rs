//! Finds the home or the card that a name on the command line means.

use crate::{exit::Exit, session::Session, words};
use aggregator::{Board, Card, Duty, HomeView, Settings};
use anyhow::{Result, anyhow};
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
pub(super) async fn settled(
    session: &Session,
    label: Option<&str>,
) -> Result<(Arc<Board>, Vec<Arc<HomeView>>)> {
    let pick = |board: &Board| {
        label.map_or_else(
            || Ok(board.homes.clone()),
            |label| Ok(vec![home(board, label)?]),
        )
    };
    let picked: Result<_> = pick(&*session.roster().await?);
    picked?;
    let board = session
        .until(|board| pick(board).iter().flatten().all(|home| home.is_settled()))
        .await;
    pick(&board).map(|homes| (board, homes))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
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
        name.split_once('/').map_or(
            Self {
                home: None,
                id: name,
            },
            |(home, id)| Self {
                home: Some(home),
                id,
            },
        )
    }

    pub(super) async fn open(&self, settings: Settings) -> Result<Session> {
        Session::open(settings, Duty::Visit(self.home.map(String::from))).await
    }

    pub(super) async fn resolve(&self, session: &Session, kind: Kind) -> Result<Arc<Card>> {
        // A named home's cards are listed long before all their states are.
        if let Some(label) = self.home {
            home(&*session.roster().await?, label)?;
            let listed = |home: Arc<HomeView>| {
                home.is_settled() || (home.state.live && home.report().bearings.is_some())
            };
            let board = session
                .until(|board| home(board, label).is_ok_and(listed))
                .await;
            return self.find(&[home(&board, label)?], kind);
        }
        self.find(&settled(session, None).await?.1, kind)
    }

    fn find(&self, homes: &[Arc<HomeView>], kind: Kind) -> Result<Arc<Card>> {
        let wanted =
            |card: &&Arc<Card>| same(card.id(), self.id) && (kind == Kind::Task || card.is_call());
        let mut found: Vec<&Arc<Card>> = homes
            .iter()
            .flat_map(|home| &home.cards)
            .filter(wanted)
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
        let (noun, listing) = if kind == Kind::Call {
            ("open call", "calls")
        } else {
            ("task", "status")
        };
        match found[..] {
            [card] if card.is_mirror() => Err(anyhow!(
                "{} has not reported, so only its parent's copy of {} is known; see `deck doctor`",
                card.home,
                card.id()
            )),
            [card] => Ok(card.clone()),
            [] => {
                let doubts = homes
                    .iter()
                    .filter(|home| home.is_outdated() || home.report().bearings.is_none());
                let doubts = doubts
                    .take(5)
                    .map(|home| format!("; {}", words::sentence(home, fleet_proto::now())));
                Err(anyhow!(
                    "there is no {noun} {:?}{}; `deck {listing}` lists them",
                    self.id,
                    doubts.collect::<String>()
                ))
            }
            _ => {
                let choices = words::join(
                    found
                        .iter()
                        .map(|card| format!("{}/{}", card.home, card.id())),
                    ", ",
                );
                Err(Exit::Usage.because(format!(
                    "{:?} is ambiguous; name one of: {choices}",
                    self.id
                )))
            }
        }
    }
}
