//! What a dial-out host lets its team see and touch: the homes that its owner named, and no more.

use firstmate::{Home, scan};
use fleet_model::{
    access,
    reads::{Read, ReadError, Target},
    verbs::{Action, Delivery},
};
use fleet_proto::{
    Activity, FIRST_MATE, Hindrance, HomeRef, Outcome, Report, SharedHome, act_request::Request,
    action::What,
};

const CONVERSATIONS: &str = "that conversation or change; `edge-agent --share-conversations` does";

#[derive(Clone)]
pub(crate) struct Sharing {
    pub(crate) homes: Vec<SharedHome>,
    /// Also the mates of those homes, as their parents see them.
    pub(crate) mates: bool,
    /// Also the Herdr agents that belong to none of those homes.
    pub(crate) other_agents: bool,
    /// Also the transcripts and the first mates' screens, and with `other_agents` the screens of those.
    pub(crate) conversations: bool,
}

impl Sharing {
    pub(crate) fn has_home(&self, wanted: &HomeRef) -> bool {
        let is_it = |shared: &SharedHome| shared.root == wanted.root && shared.home == wanted.home;
        self.homes.iter().any(is_it)
    }

    fn has_mate(&self, parent: &str, mate: &str) -> bool {
        let is_it = |shared: &SharedHome| shared.parent == parent && shared.mate == mate;
        self.mates || self.homes.iter().any(is_it)
    }

    pub(crate) fn trim(&self, home: &str, report: &mut Report) {
        if !self.other_agents {
            report.others.clear();
        }
        if !self.conversations {
            let first_mate = report.agents.iter_mut().filter(|it| it.task == FIRST_MATE);
            first_mate.for_each(Activity::withhold_conversation);
        }
        access::keep_mates(report, |mate| self.has_mate(home, mate));
    }

    /// It blocks. Firstmate takes a name that is no task's for that of any tmux window.
    fn check_task(&self, home: &Home, task: &str, needs_agent: bool) -> Result<(), ReadError> {
        let Some(dir) = home.dir().filter(|_| fleet_proto::is_safe_id(task)) else {
            return Ok(());
        };
        let is_shared = match scan::scan(dir).tasks.contains_key(task) {
            true if scan::meta(dir, task).kind != "secondmate" => true,
            true => self.has_mate(&dir.to_string_lossy(), task),
            false => !needs_agent,
        };
        if is_shared {
            Ok(())
        } else {
            Err(not_shared(task))
        }
    }

    pub(crate) async fn check_read(&self, home: &Home, read: &Read) -> Result<(), ReadError> {
        match &read.target {
            _ if read.kind.is_private() && !self.conversations => Err(not_shared(CONVERSATIONS)),
            Target::Home => Ok(()),
            Target::Task(task) => self.check(home, task, read.kind.reaches_an_agent()).await,
            Target::FirstMate if self.conversations => Ok(()),
            Target::Pane { .. } if self.conversations && self.other_agents => Ok(()),
            Target::FirstMate | Target::Pane { .. } => Err(not_shared(CONVERSATIONS)),
        }
    }

    pub(crate) async fn check_write(&self, home: &Home, request: &Request) -> Result<(), Outcome> {
        let (task, needs_agent) = match request {
            Request::Note(_) | Request::Upload(_) => return Ok(()),
            _ if !named_pane(request).is_empty() && !self.other_agents => {
                return Err(Outcome::not_tried(
                    "this host's owner does not let the server name a tmux pane; \
                     remove first_mate_pane for this home",
                ));
            }
            Request::Tell(tell) => (&tell.mate, true),
            Request::Action(fleet_proto::Action {
                what: Some(What::Resume(resume)),
                ..
            }) => {
                for task in resume.tasks.iter().filter(|it| *it != FIRST_MATE) {
                    self.check(home, task, true)
                        .await
                        .map_err(Outcome::not_tried)?;
                }
                return Ok(());
            }
            // Its digest is known only to those who were shown the dialog.
            Request::Action(fleet_proto::Action {
                what: Some(What::Choose(_)),
                task,
            }) if task == FIRST_MATE => return Ok(()),
            Request::Action(action) => {
                let verb = Action::as_sent(action.clone())
                    .map_err(Outcome::not_tried)?
                    .verb;
                match verb.spec().delivery {
                    Delivery::Intake { .. } => (&action.task, false),
                    Delivery::Agent { .. } | Delivery::Words { .. } | Delivery::ReceiptStep(_) => {
                        (&action.task, true)
                    }
                }
            }
        };
        let checked = self.check(home, task, needs_agent).await;
        checked.map_err(|error| match error {
            ReadError::Unreachable(why) => Outcome::hindered(Hindrance::Unreachable, why),
            error => Outcome::not_tried(error),
        })
    }

    async fn check(&self, home: &Home, task: &str, needs_agent: bool) -> Result<(), ReadError> {
        let (sharing, copy, task) = (self.clone(), home.clone(), task.to_owned());
        let check = async move { sharing.check_task(&copy, &task, needs_agent) };
        let checked = home.lane().run_unless_stalled(check).await;
        checked.map_err(|stalled| ReadError::Unreachable(stalled.to_string()))?
    }
}

fn named_pane(request: &Request) -> &str {
    match request {
        Request::Tell(tell) => &tell.pane,
        Request::Action(action) => match &action.what {
            Some(What::Choose(choice)) => &choice.pane,
            Some(What::Resume(resume)) => &resume.pane,
            Some(What::Answer(_) | What::Defer(_) | What::Reconcile(_) | What::Reply(_)) => "",
            Some(What::Approve(_) | What::Revise(_) | What::Message(_) | What::Steer(_)) => "",
            Some(What::Interrupt(_) | What::Relaunch(_) | What::End(_)) => "",
            Some(What::Withdraw(_) | What::SendNow(_) | What::TellAgain(_)) | None => "",
        },
        Request::Note(_) | Request::Upload(_) => "",
    }
}

fn not_shared(what: &str) -> ReadError {
    ReadError::Denied(format!("this host's owner does not share {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use fleet_model::reads::ReadKind;
    use fleet_proto::Tell;

    fn sharing(other_agents: bool, conversations: bool) -> Sharing {
        Sharing {
            homes: Vec::new(),
            mates: false,
            other_agents,
            conversations,
        }
    }

    #[tokio::test]
    async fn the_server_names_a_pane_only_where_other_agents_are_shared() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::new(dir.path(), dir.path(), Default::default());
        let tell = Request::Tell(Tell {
            text: "hello".into(),
            pane: "private:0".into(),
            ..Tell::default()
        });
        for other_agents in [false, true] {
            let verdict = sharing(other_agents, true).check_write(&home, &tell).await;
            assert_eq!(verdict.is_ok(), other_agents, "{verdict:?}");
        }
    }

    #[tokio::test]
    async fn a_screen_that_is_no_workers_needs_its_owners_word() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::new(dir.path(), dir.path(), Default::default());
        let pane = Target::of_pane(&Default::default());
        for (sharing, expected) in [
            (sharing(true, false), [false, false]),
            (sharing(false, true), [true, false]),
            (sharing(true, true), [true, true]),
        ] {
            for (target, is_shared) in [Target::FirstMate, pane.clone()].into_iter().zip(expected) {
                let read = Read::new(ReadKind::Screen, target);
                assert_eq!(sharing.check_read(&home, &read).await.is_ok(), is_shared);
            }
        }
    }
}
