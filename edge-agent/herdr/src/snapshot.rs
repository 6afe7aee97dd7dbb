//! The part of Herdr's session snapshot that we read. Unknown fields are ignored.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    pub version: String,
    pub workspaces: Vec<Workspace>,
    pub tabs: Vec<Tab>,
    pub panes: Vec<Pane>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Workspace {
    pub workspace_id: String,
    pub label: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Tab {
    pub tab_id: String,
    pub label: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pane {
    pub pane_id: String,
    pub terminal_id: String,
    pub workspace_id: String,
    pub tab_id: String,
    pub focused: bool,
    pub label: Option<String>,
    pub(crate) agent_status: String,
    pub(crate) agent: Option<String>,
    pub(crate) cwd: Option<String>,
    pub(crate) foreground_cwd: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) terminal_title_stripped: Option<String>,
}

impl Snapshot {
    /// Its panes, as a report carries them.
    pub fn describe(&self, session: &str) -> Vec<fleet_proto::Pane> {
        self.panes
            .iter()
            .map(|pane| self.describe_pane(session, pane))
            .collect()
    }

    fn describe_pane(&self, session: &str, pane: &Pane) -> fleet_proto::Pane {
        let workspace = self
            .workspaces
            .iter()
            .find(|workspace| workspace.workspace_id == pane.workspace_id);
        let tab = self.tabs.iter().find(|tab| tab.tab_id == pane.tab_id);
        fleet_proto::Pane {
            session: session.into(),
            id: pane.pane_id.clone(),
            terminal: pane.terminal_id.clone(),
            status: pane.agent_status.clone(),
            agent: pane.agent.clone().unwrap_or_default(),
            title: pane
                .terminal_title_stripped
                .clone()
                .or_else(|| pane.title.clone())
                .unwrap_or_default(),
            workspace: workspace
                .map(|workspace| workspace.label.clone())
                .unwrap_or_default(),
            tab: tab.map(|tab| tab.label.clone()).unwrap_or_default(),
            cwd: pane.cwd.clone().unwrap_or_default(),
            foreground_cwd: pane.foreground_cwd.clone().unwrap_or_default(),
            ..Default::default()
        }
    }
}
