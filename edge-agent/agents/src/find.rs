//! Finds the agent of a task or of a home. Names and process ids are reused, so each must be borne
//! out: an agent's process has the pane's terminal, and works in the target's folder.

use crate::{
    Agent, Harness, Stop,
    panes::{Listings, Pane, tmux},
    processes::{self, Process, Variables},
};
use firstmate::{Endpoint, Home, Place};
use fleet_os::locked;
use fleet_proto::FIRST_MATE;
use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    sync::Mutex,
};
use tokio::time::Instant;

#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// A worker or a mate, by its id in this home.
    Task(&'a str),
    /// With the pane that the settings name for it, or nothing.
    FirstMate(&'a str),
}

impl<'a> Target<'a> {
    /// `name` is a task's id, or `first-mate`.
    pub fn named(name: &'a str, first_mate_pane: &'a str) -> Self {
        match name {
            FIRST_MATE => Self::FirstMate(first_mate_pane),
            task => Self::Task(task),
        }
    }

    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Task(task) => task,
            Self::FirstMate(_) => FIRST_MATE,
        }
    }

    /// The file in its home that changes when it is launched.
    pub(crate) fn record_in(self, home: &Path) -> PathBuf {
        match self {
            Self::Task(task) => home.join(format!("state/{task}.meta")),
            Self::FirstMate(_) => home.join("state/.lock"),
        }
    }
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

/// One look at the host's processes and panes, in which any number of agents can be found.
pub(crate) struct Search<'a> {
    home: &'a Home,
    all: Vec<Process>,
    /// By process.
    folders: Mutex<BTreeMap<u32, Option<PathBuf>>>,
    listings: Listings,
}

pub(crate) fn resolved(folder: impl AsRef<Path>) -> PathBuf {
    folder
        .as_ref()
        .canonicalize()
        .unwrap_or_else(|_| folder.as_ref().into())
}

impl<'a> Search<'a> {
    pub(crate) async fn start(home: &'a Home) -> Result<Self, Missing> {
        let search = Self::since(home, Instant::now()).await;
        search.ok_or_else(|| Missing::new("ps cannot be run on its host", "install it"))
    }

    /// It may use what was listed for another search, if that was no earlier than `since`.
    pub(crate) async fn since(home: &'a Home, since: Instant) -> Option<Self> {
        let (listed, all) = processes::all(home, since).await?;
        Some(Self {
            home,
            all,
            folders: Mutex::default(),
            listings: Listings::since(listed),
        })
    }

    async fn folder_of(&self, process: &Process) -> Option<PathBuf> {
        if let Some(known) = locked(&self.folders).get(&process.id) {
            return known.clone();
        }
        let folder = process.folder(self.home).await;
        locked(&self.folders).insert(process.id, folder.clone());
        folder
    }

    /// Whether the tmux session or the Herdr session of this place is running.
    pub(crate) async fn has_session_of(&self, place: &Place) -> bool {
        match place {
            Place::Tmux { session, .. } => {
                let panes = self.listings.of(self.home, &tmux::Server::default()).await;
                panes.iter().any(|pane| pane.sessions.contains(session))
            }
            Place::Herdr { session, .. } => herdr::Session::named(session).snapshot().await.is_ok(),
            Place::RemoteMate | Place::Other { .. } => false,
        }
    }

    pub(crate) async fn agent(&self, target: Target<'_>) -> Result<Agent, Missing> {
        let out_of_sight = || {
            Missing::new(
                "only Firstmate's scripts reach its pane",
                "watch its screen",
            )
        };
        match (target, self.home.dir()) {
            (_, None) => Err(out_of_sight()),
            (Target::FirstMate(pane), Some(dir)) => first_mate(self, dir, pane).await,
            (Target::Task(task), _) => match endpoint(self.home, task).await? {
                endpoint if endpoint.place.is_in_sight() => worker(self, task, &endpoint).await,
                _ => Err(out_of_sight()),
            },
        }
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
            let Some(folder) = self.folder_of(process).await.filter(|it| is_wanted(it)) else {
                continue;
            };
            let beside = agents.iter().filter(|it| it.terminal == process.terminal);
            let mut elders = processes::lineage(&self.all, process.parent);
            // An agent that another has started on its own terminal is only that one's tool.
            if elders.any(|elder| beside.clone().any(|it| it.id == elder.id)) {
                continue;
            }
            let Some(its_harness) = Harness::of(process, harness) else {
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
                pane: Pane::of(self.home, process, &self.all, herdr_session, &self.listings).await,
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

pub(crate) async fn endpoint(home: &Home, task: &str) -> Result<Endpoint, Missing> {
    let found = home.endpoint(task, firstmate::Priority::Prompt).await;
    let found = found.map_err(|error| Missing::new(error, "try again"))?;
    let cause = format!("{task} has no pane on record");
    found.ok_or_else(|| Missing::stopped(Stop::Gone, cause, "ask its first mate"))
}

pub(crate) async fn agent(home: &Home, target: Target<'_>) -> Result<Agent, Missing> {
    Search::start(home).await?.agent(target).await
}

/// The first mate and each worker that can be found, by name.
pub(crate) async fn everyone(home: &Home, first_mate_pane: &str) -> Vec<(String, Agent)> {
    let (Some(dir), Ok(search)) = (home.dir(), Search::start(home).await) else {
        return Vec::new();
    };
    let is_a_worker = |task: &String| firstmate::scan::meta(dir, task).kind != "secondmate";
    let workers = firstmate::scan::scan(dir)
        .tasks
        .into_keys()
        .filter(is_a_worker);
    let mut found = Vec::new();
    for name in workers.chain([FIRST_MATE.into()]).collect::<Vec<_>>() {
        let agent = search.agent(Target::named(&name, first_mate_pane)).await;
        found.extend(agent.map(|agent| (name, agent)));
    }
    found
}

async fn first_mate(search: &Search<'_>, dir: &Path, named_pane: &str) -> Result<Agent, Missing> {
    let (home, folder) = (search.home, resolved(dir));
    let root = resolved(home.root());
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

async fn worker(search: &Search<'_>, id: &str, task: &Endpoint) -> Result<Agent, Missing> {
    let mut found = agents_of(search, task).await;
    if found.iter().any(|it| is_in_own_pane(it, task)) {
        found.retain(|it| is_in_own_pane(it, task));
    } else if let Some(missing) = in_place_without_agent(search, id, task).await {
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
            let panes = search
                .listings
                .of(search.home, &tmux::Server::default())
                .await;
            panes
                .iter()
                .find(|it| it.is_in(session, window))?
                .terminal
                .clone()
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
