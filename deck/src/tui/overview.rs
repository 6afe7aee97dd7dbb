//! What the status rows say of the homes in view. It takes a look at each home, which on a large
//! fleet is too slow for every frame.

use fleet_model::board::{Board, HomeView};
use fleet_model::words::{self, Condition};
use fleet_proto::{Carrier, HomeState, Mismatch, Via};
use std::{collections::BTreeSet, sync::Arc};

#[derive(Clone, Default)]
pub(super) struct Overview {
    pub(super) condition: Option<Condition>,
    /// The SSH hosts that can be reached, and have no agent or an older one.
    pub(super) hosts_without_agent: BTreeSet<String>,
}

impl Overview {
    pub(super) fn of(board: &Board, homes: &[Arc<HomeView>], now: i64) -> Self {
        let is_ours = board.server.is_none();
        let states = homes.iter().map(|home| &home.state);
        let wanting = states.filter(|home| is_ours && wants_an_agent(home));
        Self {
            condition: words::condition(board, homes, now),
            hosts_without_agent: wanting.map(|home| home.host.clone()).collect(),
        }
    }
}

fn wants_an_agent(home: &HomeState) -> bool {
    let is_older = home.agent_mismatch() == Mismatch::Older
        || words::is_older(&home.agent_version, edge_agent::VERSION);
    let has_none = home.via() == Via::FmOn && home.agent_mismatch() != Mismatch::Newer;
    home.live
        && home.read_only.is_empty()
        && (has_none || (is_older && home.carrier() == Carrier::Ssh))
}
