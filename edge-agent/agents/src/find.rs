//! Finds the agent of a task or of a home. Names and process ids are reused, so each must be borne
//! out: an agent's process has the pane's terminal, and works in the target's folder.

use crate::{
    Agent, Harness, Stop,
    panes::{Pane, tmux},
    processes::{self, Process, Variables},
};
use firstmate::{Endpoint, Home, Place};
use std::{
    fmt,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// A worker or a mate, by its id in this home.
    Task(&'a str),
    /// With the pane that the settings name for it, or nothing.
    FirstMate(&'a str),
}

/// Why no agent is proven to be the target's.
#[derive(Debug, PartialEq)]
pub struct Missing {
    pub cause: String,
    pub fix: String,
    /// Set if it is simply not there, as opposed to there and out of reach.
    pub stop: Option<Stop>,
}

impl Missing {
    pub(crate) fn new(cause: impl ToString, fix: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            fix: fix.to_string(),
            stop: None,
        }
    }

    pub(crate) fn stopped(stop: Stop, cause: impl ToString, fix: impl ToString) -> Self {
        Self {
            stop: Some(stop),
            ..Self::new(cause, fix)
        }
    }

    fn exited(task: &str) -> Self {
        Self::stopped(
            Stop::Exited,
            format!("the agent of {task} has exited"),
            "relaunch it",
        )
    }

    pub(crate) fn gone(task: &str) -> Self {
        let cause = format!("the window of {task} is gone");
        Self::stopped(Stop::Gone, cause, "ask its first mate to start it again")
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.fix)
    }
}

/// An agent that has a terminal's keyboard, in a pane or not.
struct Candidate {
    harness: Harness,
    processes: Vec<Process>,
    folder: PathBuf,
    variables: Variables,
    pane: Option<Pane>,
}

struct Search<'a> {
    home: &'a Home,
    all: Vec<Process>,
}

pub(crate) fn resolved(folder: impl AsRef<Path>) -> PathBuf {
    folder
        .as_ref()
        .canonicalize()
        .unwrap_or_else(|_| folder.as_ref().into())
}

impl<'a> Search<'a> {
    async fn start(home: &'a Home) -> Result<Self, Missing> {
        let all = processes::all(home).await;
        let all = all.ok_or_else(|| Missing::new("ps cannot be run on its host", "install it"))?;
        Ok(Self { home, all })
    }

    /// `harness` and `herdr_session` are where Firstmate says to look, if it does.
    async fn agents_in(
        &self,
        is_wanted: &(dyn Fn(&Path) -> bool + Sync),
        harness: &str,
        herdr_session: &str,
    ) -> Vec<Candidate> {
        let is_an_agent = |it: &&Process| it.is_in_foreground && Harness::of(it, harness).is_some();
        let agents: Vec<&Process> = self.all.iter().filter(is_an_agent).collect();
        let mut found = Vec::new();
        for process in &agents {
            let beside = agents.iter().filter(|it| it.terminal == process.terminal);
            let mut elders = processes::lineage(&self.all, process.parent);
            // An agent that another has started on its own terminal is only that one's tool.
            if elders.any(|elder| beside.clone().any(|it| it.id == elder.id)) {
                continue;
            }
            let folder = process.folder(self.home).await.filter(|it| is_wanted(it));
            let Some((folder, its_harness)) = folder.zip(Harness::of(process, harness)) else {
                continue;
            };
            let others = beside.filter(|it| it.id != process.id);
            found.push(Candidate {
                harness: its_harness,
                processes: [process]
                    .into_iter()
                    .chain(others)
                    .map(|it| (*it).clone())
                    .collect(),
                folder,
                variables: process.variables(self.home).await,
                pane: Pane::of(self.home, process, &self.all, herdr_session).await,
            });
        }
        found
    }

    /// The one candidate, if it is in a pane.
    fn settle_on(&self, mut found: Vec<Candidate>, ambiguity: Missing) -> Result<Agent, Missing> {
        let (Some(it), true) = (found.pop(), found.is_empty()) else {
            return Err(ambiguity);
        };
        let pane = it.pane.ok_or_else(|| {
            let cause = format!(
                "{} runs in no tmux or Herdr pane that can be reached",
                it.harness
            );
            Missing::new(cause, "start it in one")
        })?;
        let is_a_daemon = |other: &&Process| {
            !other.is_in_foreground && Harness::of(other, "").as_ref() == Some(&it.harness)
        };
        Ok(Agent {
            daemons: self.all.iter().filter(is_a_daemon).cloned().collect(),
            harness: it.harness,
            folder: it.folder,
            pane,
            processes: it.processes,
            variables: it.variables,
        })
    }
}

/// Keeps those that pass the test, unless none does.
fn prefer(found: &mut Vec<Candidate>, is_better: &dyn Fn(&Candidate) -> bool) {
    if found.iter().any(is_better) {
        found.retain(is_better);
    }
}

pub(crate) async fn first_mate(
    home: &Home,
    dir: &Path,
    named_pane: &str,
) -> Result<Agent, Missing> {
    let (search, folder, root) = (
        Search::start(home).await?,
        resolved(dir),
        resolved(home.root()),
    );
    let is_wanted = |it: &Path| it == folder || it == root;
    // One checkout can serve several homes.
    let serves = |its_folder: &Path, variables: &Variables| {
        is_wanted(its_folder)
            && variables.get("FM_HOME").map_or(its_folder.into(), resolved) == folder
    };
    let mut found = search
        .agents_in(&is_wanted, "", firstmate::REMOTE_HERDR_SESSION)
        .await;
    found.retain(|it| serves(&it.folder, &it.variables));
    let tasks = home.endpoints();
    found.retain(|it| !tasks.iter().any(|task| is_at(it, &task.place)));
    if !named_pane.is_empty() {
        found.retain(|it| matches!(&it.pane, Some(Pane::Tmux(pane)) if pane.is_named(named_pane)));
        let wrong = Missing::new(
            format!("first_mate_pane is {named_pane}, and no one agent works in this home there"),
            "start the first mate there, or correct or remove that setting",
        );
        return search.settle_on(found, wrong);
    }
    // The lock may name another home's agent, or the daemon that all of Codex shares. So it only
    // chooses among the agents of this home.
    let holder = home
        .lock_holder()
        .and_then(|id| search.all.iter().find(|it| it.id == id));
    if let Some((holder, harness)) = holder.and_then(|it| Some((it, Harness::of(it, "")?))) {
        let is_holder = |it: &Candidate| it.processes.contains(holder);
        let is_elsewhere = harness != Harness::Codex && !found.iter().any(is_holder);
        if is_elsewhere
            && serves(
                &holder.folder(home).await.unwrap_or_default(),
                &holder.variables(home).await,
            )
        {
            // Any other agent in the home is locked out of it.
            let cause = format!(
                "its first mate, {harness} as process {}, has no pane's keyboard",
                holder.id
            );
            return Err(Missing::new(
                cause,
                "resume it, or start it in tmux or Herdr",
            ));
        }
        prefer(&mut found, &is_holder);
        if harness == Harness::Codex && !holder.is_in_foreground {
            prefer(&mut found, &|it| it.harness == Harness::Codex);
        }
    }
    if found.is_empty() {
        let cause = format!("no first mate is running in {}", dir.display());
        return Err(Missing::stopped(
            Stop::Exited,
            cause,
            "start it there, in tmux or Herdr",
        ));
    }
    let ambiguity = Missing::new(
        format!(
            "{} agents work in this home, and its lock does not say which is the first mate",
            found.len()
        ),
        "set first_mate_pane for this home, or close the others",
    );
    search.settle_on(found, ambiguity)
}

fn is_at(candidate: &Candidate, place: &Place) -> bool {
    match (&candidate.pane, place) {
        (Some(Pane::Tmux(pane)), Place::Tmux { session, window }) => pane.is_in(session, window),
        (Some(Pane::Herdr(pane)), Place::Herdr { session, id }) => {
            (&pane.session.name, &pane.id) == (session, id)
        }
        _ => false,
    }
}

/// Whether it can be the task's agent, in a window that was renamed or a pane that was moved.
fn has_moved(candidate: &Candidate, task: &Endpoint) -> bool {
    let is_nearby = match (&candidate.pane, &task.place) {
        (Some(Pane::Tmux(pane)), Place::Tmux { window, .. }) => {
            pane.window == *window || !pane.window.starts_with("fm-")
        }
        (Some(Pane::Herdr(pane)), Place::Herdr { session, .. }) => pane.session.name == *session,
        _ => false,
    };
    is_nearby
        && has_scratch_of(candidate, task)
        && candidate.harness == Harness::named(&task.harness)
}

/// Firstmate gives each agent that it starts a scratch folder, which one that the captain has
/// opened in the same worktree lacks.
fn has_scratch_of(candidate: &Candidate, task: &Endpoint) -> bool {
    let scratch = candidate.variables.get("GOTMPDIR").unwrap_or_default();
    Path::new(scratch).starts_with(&task.scratch)
}

/// Whether it has the task's own pane. Someone may have split that task's window.
fn is_in_own_pane(candidate: &Candidate, task: &Endpoint) -> bool {
    let is_split = matches!(&candidate.pane, Some(Pane::Tmux(pane)) if pane.has_neighbours);
    is_at(candidate, &task.place) && (!is_split || has_scratch_of(candidate, task))
}

async fn agents_of(search: &Search<'_>, task: &Endpoint) -> Vec<Candidate> {
    let folder = resolved(&task.folder);
    let is_wanted = |it: &Path| match task.is_a_mate {
        true => it == folder,
        false => folder.is_absolute() && it.starts_with(&folder),
    };
    let session = match &task.place {
        Place::Herdr { session, .. } => session,
        _ => "",
    };
    search.agents_in(&is_wanted, &task.harness, session).await
}

/// For a backend whose panes cannot be told by their terminals.
pub(crate) async fn has_live_agent(home: &Home, task: &Endpoint) -> Result<bool, Missing> {
    Ok(!agents_of(&Search::start(home).await?, task)
        .await
        .is_empty())
}

pub(crate) async fn worker(home: &Home, id: &str, task: &Endpoint) -> Result<Agent, Missing> {
    let search = Search::start(home).await?;
    let mut found = agents_of(&search, task).await;
    if found.iter().any(|it| is_in_own_pane(it, task)) {
        found.retain(|it| is_in_own_pane(it, task));
    } else if let Some(missing) = in_place_without_agent(&search, id, task).await {
        return Err(missing);
    } else {
        found.retain(|it| has_moved(it, task));
    }
    if found.is_empty() {
        return Err(Missing::gone(id));
    }
    let ambiguity = Missing::new(
        format!("{} agents work in the worktree of {id}", found.len()),
        "close those that are not its own",
    );
    search.settle_on(found, ambiguity)
}

/// What is wrong, if the task's tmux window or Herdr pane is there without the task's agent in it.
async fn in_place_without_agent(search: &Search<'_>, id: &str, task: &Endpoint) -> Option<Missing> {
    let terminal = match &task.place {
        Place::Tmux { session, window } => {
            let mut panes = tmux::Server::default().panes(search.home).await.into_iter();
            panes.find(|it| it.is_in(session, window))?.terminal
        }
        Place::Herdr { session, id } => {
            let panes = herdr::Session::named(session).snapshot().await.ok()?.panes;
            panes.iter().find(|pane| pane.pane_id == *id)?;
            String::new()
        }
        Place::RemoteMate | Place::Other { .. } => return None,
    };
    let mut there = search
        .all
        .iter()
        .filter(|it| it.is_in_foreground && it.terminal == terminal);
    Some(match there.find_map(|it| Harness::of(it, &task.harness)) {
        Some(stranger) => Missing::new(
            format!("the {stranger} in the window of {id} does not work in that task's folder"),
            "look at that window",
        ),
        None => Missing::exited(id),
    })
}
