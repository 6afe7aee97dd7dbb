//! The commands that are about one card.

use super::Done;
use crate::{
    panes::Target,
    tui::{
        app::App,
        dialogs::{Dialog, Reader, Topic},
        effects::Effect,
        keys::Command,
    },
};
use fleet_model::board::{Card, Column, OtherAgent};
use fleet_model::{
    events::HistoryQuery,
    needs::{Kind, Need},
    reads::ReadKind,
    verbs::{About, Offered, Verb},
    words,
};
use std::sync::Arc;

fn link(card: &Card) -> Result<String, String> {
    card.link()
        .map(String::from)
        .ok_or_else(|| format!("{} has no pull request", card.id()))
}

impl App {
    pub(super) fn run_on_card(&mut self, command: Command, card: Arc<Card>) -> Done {
        self.see(&card);
        let id = card.id().to_owned();
        match command {
            Command::Detail => self.open_detail(card),
            Command::OpenLink => self.effects.push(Effect::OpenLink(link(&card)?)),
            Command::CopyLink => {
                self.effects.push(Effect::Copy(link(&card)?));
                self.say(format!("copied {}", link(&card)?));
            }
            _ if card.is_mirror() => {
                return Err(format!("{}; H shows why", words::only_a_mirror(&card)));
            }
            Command::Open | Command::Settle if card.is_call() => {
                self.take_up(Offered::Verb(Verb::Answer), About::Card(card))?;
                if let Some(Dialog::Decision(decision)) = &mut self.dialog {
                    decision.wants_go_ahead = command == Command::Settle;
                }
            }
            Command::Open => self.open_card(card)?,
            Command::Settle | Command::Revise
                if card.column == Column::AwaitingMerge && !card.is_scout() =>
            {
                self.decide_merge(command, &card, "")?
            }
            Command::Revise => return Err(format!("{id} does not wait to be merged")),
            Command::Report
                if let Some(origin) = self
                    .need_of_call(&card)
                    .and_then(Need::origin)
                    .map(String::from) =>
            {
                self.open_document(card.source.clone(), Some(card), &origin, ReadKind::Report)
            }
            Command::Settle => {
                let need = self
                    .need_of(&card)
                    .ok_or(format!("{id} waits for nothing"))?;
                self.act_on(need)?;
            }
            Command::Dismiss => self.dismiss(
                self.need_of(&card)
                    .ok_or(format!("{id} waits for nothing"))?,
            )?,
            Command::PutOff if !card.is_call() => return Err("only a call can be put off".into()),
            Command::Pane => self.effects.push(Effect::Focus(Target::of(&card)?.into())),
            _ if let Some(what) = command.offer() => self.take_up(what, About::Card(card))?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn run_on_other(&mut self, command: Command, other: &OtherAgent) -> Done {
        if command == Command::Peek {
            let about = About::Other(other.clone().into());
            return self.take_up(Offered::Read(ReadKind::Screen), about);
        }
        if !matches!(command, Command::Open | Command::Pane) {
            return Err(
                "that agent is not Firstmate's; enter opens its pane, and w watches it".into(),
            );
        }
        let (pane, home) = (other.pane.clone(), other.seen_from.clone());
        self.effects
            .push(Effect::Focus(Target { pane, home }.into()));
        Ok(())
    }

    fn need_of(&self, card: &Arc<Card>) -> Option<Need> {
        self.needs.of_card(card).next().cloned()
    }

    /// A finished scout's report, else its pane, else what it waits for, else its transcript.
    fn open_card(&mut self, card: Arc<Card>) -> Done {
        if card.is_scout() && matches!(card.column, Column::AwaitingMerge | Column::Landed) {
            return self.run_on_card(Command::Report, card);
        }
        let waiting = self.need_of(&card).filter(|need| {
            need.takes_a_reply() || matches!(need.kind, Kind::Merge | Kind::Prompt | Kind::Stopped)
        });
        match (Target::of(&card), waiting) {
            (Ok(target), _) => self.effects.push(Effect::Focus(target.into())),
            (Err(_), Some(need)) => self.act_on(need)?,
            (Err(_), None) if card.task().is_some() && card.source.live => {
                self.take_up(Offered::Read(ReadKind::Chat), About::Card(card))?
            }
            (Err(why), None) => return Err(why),
        }
        Ok(())
    }

    pub(crate) fn open_detail(&mut self, card: Arc<Card>) {
        let wanted = HistoryQuery {
            home: card.source.id.clone(),
            task: card.id().into(),
            ..HistoryQuery::default()
        };
        self.open(Dialog::Reader(Reader::new(Topic::Detail(card))));
        self.effects.push(Effect::History(self.ticket, wanted));
    }
}
