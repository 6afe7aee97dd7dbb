//! It closes every lane of its process, so it has one to itself.

use fleet_os::lane::{self, Lane};
use std::{sync::mpsc, time::Duration};

#[test]
fn a_step_that_outlasts_the_shutdown_does_not_panic() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let (go_on, may_go_on) = mpsc::channel();
    let (polled, has_polled) = mpsc::channel();
    let (begun, has_begun) = tokio::sync::oneshot::channel();
    let work = async move {
        begun.send(()).unwrap();
        may_go_on.recv().unwrap();
        tokio::select! {
            biased;
            () = tokio::time::sleep(Duration::from_secs(60)) => {}
            () = async {} => polled.send(()).unwrap(),
        }
    };
    runtime.spawn(async { Lane::of("/slow".as_ref()).run(work, |_| {}).await });
    runtime.block_on(has_begun).unwrap();
    lane::close(runtime, |it| it.shutdown_background());
    go_on.send(()).unwrap();
    assert_eq!(has_polled.recv(), Ok(()));
}
