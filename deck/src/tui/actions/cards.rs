//! The commands that are about one card.

use super::Done;
use crate::{
    panes::{self, Target},
    tui::{
        app::App,
        dialogs::{Compose, Decision, Dialog, Errand, Pager, PutOff, Reader, Topic},
        effects::Effect,
        keys::Command,
    },
};
use aggregator::{Card, Column, OtherAgent};
use fleet_model::{
    needs::{Kind, Need},
    rules,
};
use fleet_proto::{HistoryRequest, HomeState, look};
use std::{sync::Arc, time::Duration};

fn link(card: &Card) -> Result<String, String> {
    card.link()
        .map(String::from)
        .ok_or_else(|| format!("{} has no pull request", card.id()))
}

impl App {
    pub(super) fn run_on_card(&mut self, command: Command, card: Arc<Card>) -> Done {
        self.see(&card);
        let (id, home) = (card.id().to_owned(), card.source.clone());
        match command {
            Command::Detail => self.open_detail(card),
            Command::OpenLink => self.effects.push(Effect::OpenLink(link(&card)?)),
            Command::CopyLink => {
                self.effects.push(Effect::Copy(link(&card)?));
                self.say(format!("copied {}", link(&card)?));
            }
            _ if card.is_mirror() => {
                return Err(format!(
                    "{}; H shows why",
                    fleet_model::words::only_a_mirror(&card)
                ));
            }
            Command::Open | Command::Settle if card.is_call() => self.decide(card)?,
            Command::Open => self.open_card(card)?,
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
            Command::PutOff if card.is_call() => {
                self.check_undecided(&card)?;
                self.open(Dialog::PutOff(PutOff::new(card)));
            }
            Command::PutOff => return Err("only a call can be put off".into()),
            Command::Pane => self.effects.push(Effect::Focus(Target::of(&card)?.into())),
            Command::Brief => self.open_pager(card, "Brief", look::What::Brief(id)),
            Command::Report => self.open_pager(card, "Report", look::What::Report(id)),
            Command::Ask => self.compose(home, Errand::Message, Some(card))?,
            Command::Peek => {
                panes::needs_agent(&card)?;
                self.open(Dialog::Reader(Reader::new(Topic::Screen(card))));
                self.look(&home.id, look::What::Peek(id));
            }
            Command::Steer => self.control(Errand::Steer, card)?,
            Command::Interrupt => self.control(Errand::Interrupt, card)?,
            Command::Relaunch => self.control(Errand::Relaunch, card)?,
            Command::End => self.control(Errand::End, card)?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn run_on_other(&mut self, command: Command, other: &OtherAgent) -> Done {
        if !matches!(command, Command::Open | Command::Pane) {
            return Err("that agent is not Firstmate's; enter opens its pane".into());
        }
        let (pane, home) = (other.pane.clone(), other.seen_from.clone());
        self.effects
            .push(Effect::Focus(Target { pane, home }.into()));
        Ok(())
    }

    fn need_of(&self, card: &Arc<Card>) -> Option<Need> {
        self.needs.of_card(card).next().cloned()
    }

    /// A finished scout's report, else its pane, else what it waits for.
    fn open_card(&mut self, card: Arc<Card>) -> Done {
        if card.is_scout() && matches!(card.column, Column::AwaitingMerge | Column::Landed) {
            return self.run_on_card(Command::Report, card);
        }
        let waiting = self
            .need_of(&card)
            .filter(|need| need.takes_a_reply() || need.kind == Kind::Merge);
        match (Target::of(&card), waiting) {
            (Ok(target), _) => self.effects.push(Effect::Focus(target.into())),
            (Err(_), Some(need)) => self.act_on(need)?,
            (Err(why), None) => return Err(why),
        }
        Ok(())
    }

    /// The answer comes to the dialog that is open now.
    fn look(&mut self, home: &str, what: look::What) {
        self.effects.push(Effect::Look {
            ticket: self.ticket,
            home: home.into(),
            what,
            after: Duration::ZERO,
        });
    }

    fn open_pager(&mut self, card: Arc<Card>, kind: &'static str, what: look::What) {
        self.open(Dialog::Pager(Pager::new(card.clone(), kind)));
        self.look(&card.home_id, what);
    }

    fn open_detail(&mut self, card: Arc<Card>) {
        let wanted = HistoryRequest {
            since: 0,
            home: card.source.id.clone(),
            task: card.id().into(),
        };
        self.open(Dialog::Reader(Reader::new(Topic::Detail(card))));
        self.effects.push(Effect::History(self.ticket, wanted));
    }

    fn check_undecided(&self, call: &Card) -> Done {
        if call.answered {
            return Err(format!(
                "{} has been answered; R shows the receipt, and corrects it",
                call.id()
            ));
        }
        if self.outbox.decides_call(call) {
            return Err(format!(
                "a decision of {} is on its way; z undoes it while it waits",
                call.id()
            ));
        }
        Ok(())
    }

    fn decide(&mut self, call: Arc<Card>) -> Done {
        self.check_undecided(&call)?;
        let draft = self.memory.draft(&Decision::draft_key(&call));
        self.open(Dialog::Decision(Decision::new(call.clone(), draft).into()));
        self.look(&call.home_id, look::What::Question(call.id().into()));
        Ok(())
    }

    fn control(&mut self, errand: Errand, card: Arc<Card>) -> Done {
        panes::needs_agent(&card)?;
        self.compose(card.source.clone(), errand, Some(card))
    }

    pub(super) fn compose(
        &mut self,
        home: Arc<HomeState>,
        errand: Errand,
        card: Option<Arc<Card>>,
    ) -> Done {
        let mut compose = Compose::new(home, errand, card);
        // A thread can be read even where nothing can be added to it.
        if !compose.shows_thread() || self.board.thread(&compose.home.id).is_empty() {
            rules::check_home(&compose.action(), &compose.home).map_err(|why| why.to_string())?;
        }
        compose.restore(&self.memory.draft(&compose.draft_key()));
        if compose.shows_thread() {
            self.unread_replies.retain(|home| *home != compose.home.id);
        }
        self.open(Dialog::Compose(compose.into()));
        Ok(())
    }
}
