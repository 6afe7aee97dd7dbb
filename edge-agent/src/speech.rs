//! The requests that speak to an agent, or ask after one, in the protocol's terms.

use agents::{Delivery, Message, Presence, State, Stop, Target};
use firstmate::Home;
use fleet_proto::{Check, Outcome, Resume, Tell, Typing};

const FIRST_MATE: &str = "first mate";

fn outcome(delivery: Delivery) -> Outcome {
    match delivery {
        Delivery::Heard(how) => Outcome::done(how),
        Delivery::Unread(how) => Outcome::done(how).with_typing(Typing::Unread),
        Delivery::NotReady(why) => Outcome::refused(why).with_typing(Typing::Waits),
        Delivery::NotFound(why) => Outcome::not_tried(why),
        Delivery::Failed(why) => Outcome::refused(why),
        Delivery::Unsure(why) => Outcome::unknown(why),
    }
}

pub(crate) async fn tell(home: &Home, tell: &Tell, receipt: &str) -> Outcome {
    let target = match tell.mate.as_str() {
        "" => Target::FirstMate(&tell.pane),
        mate if fleet_proto::is_safe_id(mate) => Target::Task(mate),
        mate => return Outcome::refused(format!("{mate:?} is not the id of a mate")),
    };
    let message = Message {
        id: receipt,
        words: &tell.text,
        closes_key: "",
    };
    if !tell.only_checks {
        return outcome(agents::say(home, target, &message).await);
    }
    let ready = || Outcome::refused("it is ready").with_typing(Typing::Ready);
    agents::check(home, target, &message)
        .await
        .map_or_else(ready, outcome)
}

/// A steer, or with a key a direct reply. Neither waits for the worker.
pub(crate) async fn to_worker(
    home: &Home,
    task: &str,
    words: &str,
    key: &str,
    receipt: &str,
) -> Outcome {
    let message = Message {
        id: receipt,
        words,
        closes_key: key,
    };
    match agents::say(home, Target::Task(task), &message).await {
        Delivery::NotReady(why) | Delivery::NotFound(why) => nothing_typed(&why),
        delivery => outcome(delivery),
    }
}

/// Only an agent that an error still holds is told, so one that has gone on is left alone.
pub(crate) async fn resume(home: &Home, resume: &Resume, receipt: &str) -> Outcome {
    let message = Message {
        id: receipt,
        words: "The error that stopped you should be over. Go on where you left off.",
        closes_key: "",
    };
    let (mut told, mut failures) = (0, Vec::new());
    for task in &resume.tasks {
        let target = Target::named(task, &resume.pane);
        match is_held_by_an_error(home, target).await {
            Ok(true) => match outcome(agents::say(home, target, &message).await) {
                heard if heard.verdict() == fleet_proto::Verdict::Done => told += 1,
                failed => failures.push(format!("{task}: {}", failed.text)),
            },
            Ok(false) => {}
            Err(why) => failures.push(format!("{task}: {why}")),
        }
    }
    let summary = format!("{told} of {} told to go on", resume.tasks.len());
    match (told, failures.first()) {
        (_, None) => Outcome::done(summary),
        (0, Some(failure)) => Outcome::refused(format!("{summary}; {failure}")),
        (_, Some(failure)) => Outcome::unknown(format!("{summary}; {failure}")),
    }
}

/// Fails with the reason where that cannot be seen, as such an agent may still be stopped.
async fn is_held_by_an_error(home: &Home, target: Target<'_>) -> Result<bool, String> {
    let Presence { who, state, .. } = match agents::presence(home, target).await {
        Ok(presence) => presence,
        Err(missing) if missing.stop.is_some() => return Ok(false),
        Err(missing) => return Err(missing.to_string()),
    };
    match state {
        State::Ready | State::Busy | State::Asking(_) => Ok(false),
        State::Stopped(stop) => Ok(!matches!(stop, Stop::Exited | Stop::Gone)),
        State::Drafting | State::Unknown(_) => Err(format!("{who} {state}; {}", state.remedy())),
    }
}

fn nothing_typed(why: &str) -> Outcome {
    Outcome::refused(format!("nothing was typed: {why}"))
}

/// Firstmate stops an agent by typing its command for that, which a dialog would take for keys and
/// a draft for more of itself.
pub(crate) async fn check_takes_exit_command(home: &Home, task: &str) -> Result<(), Outcome> {
    let Presence {
        who,
        state,
        is_in_sight,
    } = match agents::presence(home, Target::Task(task)).await {
        Ok(presence) => presence,
        // Firstmate has its own verdict on an agent that is not there.
        Err(missing) if missing.stop.is_some() => return Ok(()),
        Err(missing) => return Err(nothing_typed(&missing.to_string())),
    };
    let remedy = match state {
        State::Asking(_) => "answer that, or interrupt it first",
        State::Drafting => state.remedy(),
        // On a screen alone, this is also how an agent looks that has exited and needs a relaunch.
        State::Unknown(_) if is_in_sight => state.remedy(),
        _ => return Ok(()),
    };
    Err(nothing_typed(&format!("{who} {state}; {remedy}")))
}

/// Behind `fm-on.sh` a first mate's pane is known only to its parent, unless the settings name it.
pub(crate) fn way_to_first_mate<'a>(home: &'a Home, pane: &'a str) -> (Home, Target<'a>) {
    match home.parent().filter(|_| pane.is_empty()) {
        Some((parent, mate)) => (parent, Target::Task(mate)),
        None => (home.clone(), Target::FirstMate(pane)),
    }
}

/// Says which agent is the home's first mate, and whether words would reach it now.
pub(crate) async fn check_first_mate(home: &Home, pane: &str) -> Check {
    let (asked, target) = way_to_first_mate(home, pane);
    match agents::presence(&asked, target).await {
        Ok(Presence { who, state, .. }) if state.remedy().is_empty() => {
            Check::pass(FIRST_MATE, format!("{who} {state}, and can be reached"))
        }
        Ok(Presence { who, state, .. }) => Check::warn(
            FIRST_MATE,
            format!("{who} {state}, so words for it wait"),
            state.remedy(),
        ),
        // Through fm-on.sh, a first mate that is not running cannot be told from any other trouble.
        Err(missing) if missing.stop.is_some() || home.dir().is_none() => {
            Check::warn(FIRST_MATE, missing.cause, missing.fix)
        }
        Err(missing) => Check::fail(FIRST_MATE, missing.cause, missing.fix),
    }
}
