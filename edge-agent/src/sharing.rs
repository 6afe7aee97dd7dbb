//! What a dial-out host lets its team see and touch: the homes that its owner named, and no more.

use crate::requests;
use firstmate::{Home, scan};
use fleet_model::access;
use fleet_proto::{Action, HomeRef, Look, Offer, Report, action::What, look};

#[derive(Clone)]
pub(crate) struct Sharing {
    pub(crate) offers: Vec<Offer>,
    /// Also the mates of those homes, as their parents see them.
    pub(crate) mates: bool,
    /// Also the Herdr agents that belong to none of those homes.
    pub(crate) other_agents: bool,
}

impl Sharing {
    pub(crate) fn has_home(&self, wanted: &HomeRef) -> bool {
        let is_it = |offer: &Offer| offer.root == wanted.root && offer.home == wanted.home;
        self.offers.iter().any(is_it)
    }

    fn has_mate(&self, parent: &str, mate: &str) -> bool {
        let is_it = |offer: &Offer| offer.parent == parent && offer.mate == mate;
        self.mates || self.offers.iter().any(is_it)
    }

    pub(crate) fn trim(&self, home: &str, report: &mut Report) {
        if !self.other_agents {
            report.others.clear();
        }
        access::keep_mates(report, |mate| self.has_mate(home, mate));
    }

    /// It blocks. Firstmate takes a name that is no task's for that of any tmux window.
    fn check_task(&self, home: &Home, task: &str, needs_agent: bool) -> Result<(), String> {
        let Some(dir) = home.dir().filter(|_| fleet_proto::is_safe_id(task)) else {
            return Ok(());
        };
        let is_shared = match scan::scan(dir).tasks.contains_key(task) {
            true if scan::task(dir, task).kind != "secondmate" => true,
            true => self.has_mate(&dir.to_string_lossy(), task),
            false => !needs_agent,
        };
        if is_shared {
            Ok(())
        } else {
            Err(format!("this host's owner does not share {task}"))
        }
    }

    pub(crate) async fn check_look(&self, home: &Home, look: &Look) -> Result<(), String> {
        match &look.what {
            Some(look::What::Peek(task)) => self.check(home, task, true).await,
            Some(look::What::Brief(task) | look::What::Report(task)) => {
                self.check(home, task, false).await
            }
            _ => Ok(()),
        }
    }

    pub(crate) async fn check_action(&self, home: &Home, action: &Action) -> Result<(), String> {
        let names_a_pane = matches!(&action.what, Some(What::Tell(tell)) if !tell.pane.is_empty());
        if names_a_pane && !self.other_agents {
            return Err(
                "this host's owner does not let the server name a tmux pane; \
                 remove first_mate_pane for this home"
                    .into(),
            );
        }
        let needs_agent = requests::reaches_an_agent(action);
        self.check(home, &action.task, needs_agent).await
    }

    async fn check(&self, home: &Home, task: &str, needs_agent: bool) -> Result<(), String> {
        let (sharing, copy, task) = (self.clone(), home.clone(), task.to_owned());
        let check = async move { sharing.check_task(&copy, &task, needs_agent) };
        let checked = home.lane().run_unless_stalled(check).await;
        checked.map_err(|stalled| stalled.to_string())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fleet_proto::Tell;

    #[tokio::test]
    async fn the_server_names_a_pane_only_where_other_agents_are_shared() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::new(dir.path(), dir.path(), Default::default());
        let tell = What::Tell(Tell {
            text: "hello".into(),
            pane: "private:0".into(),
            ..Tell::default()
        });
        let action = Action::new("", tell);
        for other_agents in [false, true] {
            let sharing = Sharing {
                offers: Vec::new(),
                mates: false,
                other_agents,
            };
            let verdict = sharing.check_action(&home, &action).await;
            assert_eq!(verdict.is_ok(), other_agents, "{verdict:?}");
        }
    }
}
