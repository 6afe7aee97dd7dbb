//! What takes minutes to happen. A script is made to hang, and the clock then jumps.

use super::*;
use firstmate::{Queue, Tools};
use tokio::time::{advance, pause, resume, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

const WALK: &str = "fm-bearings-snapshot.sh";
const READ: &str = "fm-remote-file.sh";

/// It runs the mate's script here, unless that script is to hang.
const FM_ON: &str = r#"#!/bin/sh
script=$2; shift 2
[ ! -e "hang-$script" ] || { echo >>hangs; exec sleep 600; }
FM_HOME=$PWD/../mate exec "../mate/bin/$script" "$@"
"#;

struct Rig {
    _collector: AbortOnDropHandle<()>,
    publisher: Publisher,
    parent: sample::Home,
    mate: sample::Home,
    _dir: tempfile::TempDir,
}

async fn jump(seconds: u64) {
    pause();
    advance(Duration::from_secs(seconds)).await;
    resume();
}

async fn eventually(mut is_so: impl FnMut() -> bool) {
    let look = async {
        while !is_so() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(25), look).await.unwrap();
}

impl Rig {
    async fn after_a_sound_walk() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let [parent, mate] =
            ["parent", "mate"].map(|it| sample::Home::create(&dir.path().join(it)).unwrap());
        sample::write_program(&parent.dir.join("bin/fm-on.sh"), FM_ON).unwrap();
        let home = Home::new(&parent.dir, &parent.dir, Tools::default())
            .remote_mate("reef", Queue::default());
        let publisher = Publisher::default();
        let copy = publisher.clone();
        let collect = async move { run(&home, &HomeRef::default(), &copy, &Notify::new()).await };
        let rig = Self {
            _collector: AbortOnDropHandle::new(tokio::spawn(collect)),
            publisher,
            parent,
            mate,
            _dir: dir,
        };
        rig.until(|it| it.bearings.is_some() && !it.filling && it.behind.is_empty())
            .await;
        rig
    }

    async fn until(&self, is_wanted: impl Fn(&Report) -> bool) {
        eventually(|| {
            self.publisher
                .latest
                .borrow()
                .as_ref()
                .is_some_and(&is_wanted)
        })
        .await;
    }

    async fn until_hangs(&self, count: usize) {
        eventually(|| self.parent.read("hangs").len() == count).await;
    }
}

#[tokio::test]
async fn a_walk_grows_old_on_time_while_a_read_hangs_and_then_that_is_named() {
    let rig = Rig::after_a_sound_walk().await;
    rig.parent.write(&format!("hang-{READ}"), "").unwrap();
    jump(28).await;
    rig.until_hangs(1).await;
    jump(23).await;
    rig.until(|it| it.behind.contains("wait for the next walk"))
        .await;
    jump(8).await;
    rig.until(|it| it.behind.contains("has not given the backlog"))
        .await;
}

#[tokio::test]
async fn walks_that_keep_hanging_give_way_to_calls() {
    let rig = Rig::after_a_sound_walk().await;
    rig.parent.write(&format!("hang-{WALK}"), "").unwrap();
    jump(31).await;
    rig.until_hangs(1).await;
    jump(301).await;
    rig.until(|it| it.failure.contains("gave no result")).await;
    rig.until_hangs(2).await;
    jump(301).await;
    rig.until(|it| it.failure.contains("walks stop")).await;

    rig.mate.call("ask", "Which?", "why").unwrap();
    rig.until(|it| it.hold("ask").is_some()).await;
    assert_eq!(rig.parent.read("hangs").len(), 2);
}
