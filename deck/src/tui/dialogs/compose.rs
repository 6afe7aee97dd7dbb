//! A message to a first mate, or a control for one agent. Nothing here is held or sent twice.

use super::{Dialog, Progress};
use crate::tui::{app::App, memory::Draft};
use aggregator::Card;
use fleet_proto::{Action, HomeState, Relaunch, action::What};
use std::sync::Arc;
use tui_input::Input;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Errand {
    Message,
    Steer,
    Interrupt,
    Relaunch,
    End,
}

pub(crate) struct Compose {
    pub(crate) errand: Errand,
    pub(crate) home: Arc<HomeState>,
    pub(crate) card: Option<Arc<Card>>,
    /// With their labels.
    pub(crate) fields: Vec<(&'static str, Input)>,
    pub(crate) focus: usize,
    pub(crate) progress: Progress,
}

impl App {
    pub(crate) fn compose(
        &mut self,
        home: Arc<HomeState>,
        errand: Errand,
        card: Option<Arc<Card>>,
    ) -> Result<(), String> {
        if !home.read_only.is_empty() {
            return Err(format!(
                "{} takes no writes: {}",
                home.label, home.read_only
            ));
        }
        if errand != Errand::Message && !home.controls {
            return Err("the crew controls are off; set `controls = true` in config.toml".into());
        }
        let labels: &[&str] = match errand {
            Errand::Message | Errand::Steer => &["Text"],
            Errand::Relaunch => &["Note", "Model", "Effort"],
            Errand::Interrupt | Errand::End => &[],
        };
        let fields = labels
            .iter()
            .map(|label| (*label, Input::default()))
            .collect();
        let mut compose = Compose {
            errand,
            home,
            card,
            fields,
            focus: 0,
            progress: Progress::Editing,
        };
        let draft = self.memory.draft(&compose.draft_key());
        if let Some((_, first)) = compose.fields.first_mut() {
            *first = Input::new(draft.text);
        }
        self.open(Dialog::Compose(Box::new(compose)));
        Ok(())
    }
}

impl Compose {
    fn task(&self) -> &str {
        self.card.as_ref().map_or("", |card| card.id())
    }

    fn text(&self, field: usize) -> String {
        self.fields
            .get(field)
            .map(|(_, field)| field.value().trim().to_owned())
            .unwrap_or_default()
    }

    pub(super) fn draft_key(&self) -> String {
        format!("{:?} {}/{}", self.errand, self.home.id, self.task()).to_lowercase()
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.text(0),
            ..Draft::default()
        }
    }

    pub(super) fn step(&mut self, forward: bool) {
        let count = self.fields.len().max(1);
        self.focus = (self.focus + if forward { 1 } else { count - 1 }) % count;
    }

    /// What to send. `None` leaves the reason in the dialog.
    pub(super) fn order(&mut self) -> Option<Action> {
        if !self.progress.is_open() {
            return None;
        }
        let text = self.text(0);
        let action = match self.errand {
            Errand::Message if self.card.is_none() || text.is_empty() => {
                Action::new("", What::Message(text))
            }
            Errand::Message => {
                Action::new("", What::Message(format!("About {}: {text}", self.task())))
            }
            Errand::Steer => Action::new(self.task(), What::Steer(text)),
            Errand::Interrupt => Action::new(self.task(), What::Interrupt(true)),
            Errand::End => Action::new(self.task(), What::End(true)),
            Errand::Relaunch => Action::new(
                self.task(),
                What::Relaunch(Relaunch {
                    note: text,
                    model: self.text(1),
                    effort: self.text(2),
                }),
            ),
        };
        self.progress = firstmate::intake::validate(&action)
            .map_or_else(Progress::Refused, |()| Progress::Sending);
        Some(action).filter(|_| self.progress == Progress::Sending)
    }
}
