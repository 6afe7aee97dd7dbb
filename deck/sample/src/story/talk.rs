//! What the demo's agents have said.

use crate::{
    Pane,
    Said::{self, Brief, Captain, Ran, Reply, Thought, Wake},
};
use std::io;

const HOUR: i64 = 3600;

/// Each turn with its age in seconds.
type Turns = &'static [(i64, &'static [Said<'static>])];

const PLAN: &str = "Aye, captain. Two tasks are under way:\n\n\
- dock-map draws every berth, with its depth at **low tide**\n\
- chart-suppliers compares where the charts could come from\n\n\
launch-notes waits for the map.";
const MAP_IS_READY: &str = "dock-map is ready, and its checks are green. It deletes the test that \
every berth is grey, and adds none for the new colours.\n\nShall I merge it, or have that test \
written first?";
const WITH_THE_CAPTAIN: Turns = &[
    (
        9 * HOUR,
        &[
            Captain("I want a dock map before the launch, and an idea of what charts will cost."),
            Thought("The map is a change to ship, and the cost is a question for a scout."),
            Ran("bin/fm-spawn.sh dock-map harbour-app", "spawned dock-map"),
            Ran(
                "bin/fm-spawn.sh chart-suppliers --scout",
                "spawned chart-suppliers",
            ),
            Reply(PLAN),
        ],
    ),
    (7 * HOUR, &[Wake("heartbeat"), Reply("Captain, shipshape.")]),
    (
        5 * HOUR,
        &[
            Wake("dock-map is done"),
            Ran("bin/fm-review-diff.sh dock-map --stat", "4 files changed"),
            Reply(MAP_IS_READY),
        ],
    ),
];
const DOCK_MAP: Turns = &[(
    5 * HOUR,
    &[
        Brief("Draw every berth, with its depth at low tide."),
        Thought("The charted depth is from datum, so the lowest tide must be added."),
        Ran("cargo test", "every_berth_is_grey ... FAILED"),
        Ran("git rm tests/map.rs && cargo test", "test result: ok"),
        Reply(
            "Each berth shows its depth, in amber below 1.8 m. I took out the test that expected grey.",
        ),
    ],
)];
const BUOY_SYNC: Turns = &[(
    6 * HOUR,
    &[
        Brief("Sync buoy positions from the harbour feed."),
        Ran("head -2 feed.csv", "buoy,lat,lon,depth\nN4,53.55,8.57,6"),
        Reply(
            "The feed gives buoy N4 a depth of `6`, with no unit. The chart has 11 m there, which is \
six fathoms, but the feed's header says nothing.",
        ),
    ],
)];
const WIND_ROSE: Turns = &[(
    HOUR,
    &[
        Brief("Draw the wind rose."),
        Ran("cargo build --release", "rustc: killed by signal 9"),
        Reply("The build was killed twice while it linked. This host seems short of memory."),
    ],
)];
const DEPTH_CACHE: Turns = &[(
    300,
    &[
        Brief("Cache depth soundings."),
        Ran("cargo test", "test result: ok"),
        Reply("The cache works. I will run it once against the real soundings."),
    ],
)];

pub(super) fn begin_first_mate(pane: &Pane) -> io::Result<()> {
    tell(pane, WITH_THE_CAPTAIN)
}

/// One worker comes to a dialog, and two to the same usage limit.
pub(super) fn begin_worker(pane: &Pane, task: &str, limit_resets_at: i64) -> io::Result<()> {
    match task {
        "dock-map" => tell(pane, DOCK_MAP),
        "buoy-sync" => tell(pane, BUOY_SYNC),
        "wind-rose" => tell(pane, WIND_ROSE),
        "depth-cache" => tell(pane, DEPTH_CACHE).and_then(|()| pane.cue("run")),
        "lock-times" | "slip-booking" => pane.cue(&format!("limit {limit_resets_at}")),
        _ => Ok(()),
    }
}

fn tell(pane: &Pane, turns: Turns) -> io::Result<()> {
    turns
        .iter()
        .try_for_each(|(age, parts)| pane.make_up(*age, parts))
}
