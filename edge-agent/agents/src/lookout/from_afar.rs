//! What can be seen of a worker whose pane only Firstmate's scripts reach.

use crate::{State, Stop, relay::Relay};
use firstmate::{Home, Priority};
use fleet_proto::{Activity, Doing};

/// Its screen shows a dialog, and that its window is gone. It does not show why a turn has ended.
pub async fn look_from_afar(home: &Home, task: &str) -> Option<Activity> {
    let endpoint = home.endpoint(task, Priority::Background).await.ok()??;
    let mut activity = Activity {
        task: task.into(),
        ..Activity::default()
    };
    let doing = match (Relay {
        home,
        task,
        endpoint,
    })
    .look_in_passing()
    .await
    {
        Ok((harness, State::Asking(dialog))) => {
            (activity.harness, activity.dialog) =
                (harness.to_string(), Some(dialog.describe("").into()));
            Doing::Asking
        }
        Err(missing) if missing.stop == Some(Stop::Gone) => {
            activity.halt = Some(Box::new(Stop::Gone.into()));
            Doing::Stopped
        }
        Ok(_) => Doing::Unknown,
        Err(_) => return None,
    };
    activity.set_doing(doing);
    Some(activity)
}
