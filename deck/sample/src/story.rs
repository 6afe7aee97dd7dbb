//! The demo's fleet, and what happens in it.

use crate::{Fleet, Home};
use std::{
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

pub struct Story {
    fleet: Fleet,
    agent: PathBuf,
    /// The captain, a local mate, a mate with an agent, one without, and one that comes and goes.
    homes: [Home; 5],
    steps: usize,
}

impl Story {
    /// `agent` is a program that serves as `edge-agent` when it is run by that name.
    pub fn begin(fleet: &Fleet, agent: &Path) -> io::Result<Self> {
        let captain = fleet.captain()?;
        let harbor = fleet.mate(&captain, "harbor", None)?;
        let reef = fleet.mate(&captain, "reef", Some("reef-host"))?;
        let lagoon = fleet.mate(&captain, "lagoon", Some("lagoon-host"))?;
        let skiff = fleet.mate(&captain, "skiff", Some("skiff-laptop"))?;
        fleet.install_agent("reef-host", agent)?;
        fleet.install_agent("skiff-laptop", agent)?;

        captain.start("dock-map", "Draw the dock map", "done: checks green")?;
        captain.write(
            "data/dock-map/brief.md",
            "# Dock map\n\nDraw every berth, with its depth at low tide.\n",
        )?;
        captain.chart(
            "launch-notes",
            "Write the launch notes blocked-by: dock-map",
        )?;
        captain.land("sign-in", "Sign in with a boat's call sign", 41)?;
        harbor.start(
            "buoy-sync",
            "Sync buoy positions",
            "needs-decision [key=units]: metres or fathoms?",
        )?;
        harbor.call(
            "ship-invoices",
            "Ship mooring invoices?",
            "it sends mail to customers",
        )?;
        harbor.card("ship-invoices", BILLING_CARD)?;
        reef.start(
            "depth-cache",
            "Cache depth soundings",
            "working: validating (tests)",
        )?;
        reef.call(
            "pick-region",
            "Which region hosts the tide data?",
            "needed before launch",
        )?;
        reef.card("pick-region", REGION_CARD)?;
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

        Ok(Self {
            fleet: fleet.clone(),
            agent: agent.into(),
            homes: [captain, harbor, reef, lagoon, skiff],
            steps: 0,
        })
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
            self.homes[3].call(
                "keep-logs",
                "How long do we keep the logs?",
                "the disk is filling up",
            )?;
        }
        self.steps += 1;
        self.homes.iter().try_for_each(Home::beat)
    }
}
