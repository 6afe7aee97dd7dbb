//! The demo's fleet, and what happens in it.

mod dock_map;
mod talk;

use crate::{Fleet, Home, Pane};
use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

const WORK: [(&str, &str); 6] = [
    ("tide-retry", "Retry the tide feed when it times out"),
    ("berth-search", "Search berths by draught"),
    ("fog-alerts", "Send fog alerts to moored boats"),
    ("fuel-prices", "Show fuel prices on the chart"),
    ("crew-import", "Import crew lists from CSV"),
    ("night-mode", "Add a night mode to the chart"),
];

const REGION_CARD: &str = r#""type":"decision","repo":"harbour-app","title":"Which region hosts the tide data?",
  "about":"The tide service needs a home before launch. Most boats report from the North Sea.",
  "decide":"Pick the region for the first release.","recommend_value":"eu-west","allow_freeform":true,"close":"done",
  "options":[{"value":"eu-west","label":"Europe","hint":"closest to most boats"},
             {"value":"us-east","label":"United States","hint":"a little cheaper"}]"#;

const BILLING_CARD: &str = r#""type":"merge","repo":"harbour-app","title":"Ship mooring invoices?",
  "about":"The change is reviewed, and held because it sends mail to customers.","close":"release",
  "options":[{"value":"ship","label":"Ship it"},{"value":"flag","label":"Ship behind a flag","hint":"off by default"}]"#;

const HOUR: u64 = 3600;

const LOG_OPTIONS: &str =
    "The disk holds about 40 days.\n  - 30 days: fits as it is\n  - 1 year: needs a second disk";

const CHART_REPORT: &str = "# Chart suppliers\n\n**OpenSeaMap is enough** for the first \
                            release.\n\n| Supplier | Depths | Cost a year |\n|---|---|---|\n| \
                            OpenSeaMap | partly | none |\n| The national office | everywhere | \
                            4,000 |\n\n## Next\n\n- Load its tiles with `chart import`.\n- Ask \
                            the national office again before the ferries join.\n";

pub struct Story {
    fleet: Fleet,
    agent: PathBuf,
    /// The captain, a local mate, a mate with an agent, one without, and one that comes and goes.
    homes: [Home; 5],
    first_mates: Vec<Pane>,
    /// By the number of its home, and its task.
    workers: HashMap<(usize, String), Pane>,
    steps: usize,
    limit_resets_at: i64,
}

/// Leaves what a captain might find after a night away.
fn work_overnight(captain: &Home, harbor: &Home, reef: &Home) -> io::Result<()> {
    captain.start("dock-map", "Draw the dock map", "done: checks green")?;
    captain.set_fact("dock-map", "pr", "https://example.com/harbour-app/pull/40")?;
    captain.backdate("dock-map", 5 * HOUR)?;
    // With no git on this machine, the demo only lacks a diff.
    let _ = dock_map::commit(captain);
    captain.write(
        "data/dock-map/brief.md",
        "# Dock map\n\nDraw every berth, with its depth at low tide.\n",
    )?;
    captain.chart(
        "launch-notes",
        "Write the launch notes blocked-by: dock-map",
    )?;
    captain.land("sign-in", "Sign in with a boat's call sign", 41)?;
    captain.scout("chart-suppliers", "Compare chart suppliers", CHART_REPORT)?;
    captain.backdate("chart-suppliers", 2 * HOUR)?;
    let later = "(hold: after the season) (hold-kind: captain) (hold-until: 2099-01-01)";
    captain.put("Queued", "rename-app", &format!("Rename the app? {later}"))?;

    harbor.start(
        "buoy-sync",
        "Sync buoy positions",
        "working: the feed has no units",
    )?;
    harbor.status(
        "buoy-sync",
        "needs-decision [key=units]: metres or fathoms?",
    )?;
    harbor.backdate("buoy-sync", 6 * HOUR)?;
    harbor.call_made_ago(
        3 * 3600,
        "ship-invoices",
        "Ship mooring invoices?",
        "it sends mail to customers",
        "",
    )?;
    harbor.card("ship-invoices", BILLING_CARD)?;
    harbor.start(
        "lock-times",
        "List the lock's opening times",
        "working: reading the timetable",
    )?;
    reef.start(
        "slip-booking",
        "Book the slipway",
        "working: writing the form",
    )?;

    reef.start(
        "depth-cache",
        "Cache depth soundings",
        "working: validating (tests)",
    )?;
    reef.start(
        "wind-rose",
        "Draw the wind rose",
        "failed: the build ran out of memory",
    )?;
    reef.backdate("wind-rose", HOUR)?;
    reef.call_made_ago(
        7 * 3600,
        "pick-region",
        "Which region hosts the tide data?",
        "needed before launch",
        "",
    )?;
    reef.card("pick-region", REGION_CARD)
}

impl Story {
    /// `agent` is a program that serves as `edge-agent`, and as the stand-in `claude`, when it is
    /// run by those names.
    pub fn begin(fleet: &Fleet, agent: &Path) -> io::Result<Self> {
        let captain = fleet.captain()?;
        let harbor = fleet.mate(&captain, "harbor", None)?;
        let reef = fleet.mate(&captain, "reef", Some("reef-host"))?;
        let lagoon = fleet.mate(&captain, "lagoon", Some("lagoon-host"))?;
        let skiff = fleet.mate(&captain, "skiff", Some("skiff-laptop"))?;
        fleet.install_agent("reef-host", agent)?;
        fleet.install_agent("skiff-laptop", agent)?;

        for home in [&captain, &harbor, &reef, &lagoon] {
            home.make_late()?;
        }
        work_overnight(&captain, &harbor, &reef)?;
        lagoon.start(
            "log-export",
            "Export the ship's log",
            "blocked: the storage key has expired",
        )?;
        skiff.start(
            "offline-charts",
            "Keep charts for offline use",
            "working: packing tiles",
        )?;
        let config = "controls = true\n\n[[home]]\nlabel = \"skiff\"\nmay_sleep = true\n";
        crate::write(
            &fleet.account().join(".config/fleet-deck/config.toml"),
            config,
            0o600,
        )?;

        let homes = [captain, harbor, reef, lagoon, skiff];
        let first_mates = homes.iter().map(|home| fleet.start_first_mate(home, agent));
        let mut story = Self {
            fleet: fleet.clone(),
            agent: agent.into(),
            first_mates: first_mates.collect::<io::Result<_>>()?,
            homes,
            workers: HashMap::new(),
            steps: 0,
            limit_resets_at: fleet_proto::now() + 2 * HOUR as i64,
        };
        talk::begin_first_mate(&story.first_mates[0])?;
        story.keep_workers()?;
        Ok(story)
    }

    /// Gives each task in flight an agent, and closes the panes of the others.
    fn keep_workers(&mut self) -> io::Result<()> {
        let mut earlier = std::mem::take(&mut self.workers);
        for (number, home) in self.homes.iter().enumerate() {
            for task in home.tasks_in_flight() {
                let pane = match earlier.remove(&(number, task.clone())) {
                    Some(pane) => pane,
                    None => {
                        let pane = self.fleet.start_worker(home, &task, &self.agent)?;
                        talk::begin_worker(&pane, &task, self.limit_resets_at)?;
                        pane
                    }
                };
                self.workers.insert((number, task), pane);
            }
        }
        Ok(())
    }

    /// Moves one task on. It is meant to be called every two seconds or so.
    pub fn step(&mut self) -> io::Result<()> {
        let (round, stage) = (self.steps / 5, self.steps % 5);
        let (home, (id, title)) = (&self.homes[round % 3], WORK[round % WORK.len()]);
        match stage {
            0 => home.chart(id, title)?,
            1 => home.start(id, title, "working: writing the change")?,
            2 => home.status(id, "working: validating (review)")?,
            3 => home.status(id, "done: checks green")?,
            _ => home.land(id, title, 42 + round as u32)?,
        }
        match self.steps % 24 {
            // Losing its program makes the agent hang up.
            5 => self
                .fleet
                .set_reachable("skiff-laptop", false)
                .and(self.fleet.remove_agent("skiff-laptop"))?,
            15 => self
                .fleet
                .install_agent("skiff-laptop", &self.agent)
                .and(self.fleet.set_reachable("skiff-laptop", true))?,
            _ => {}
        }
        if self.steps == 3 {
            let title = "How long do we keep the logs?";
            self.homes[3].call_made_ago(
                0,
                "keep-logs",
                title,
                "the disk is filling up",
                LOG_OPTIONS,
            )?;
        }
        self.homes.iter().try_for_each(Home::play_first_mate)?;
        self.keep_workers()?;
        self.steps += 1;
        self.homes.iter().try_for_each(Home::beat)
    }
}
