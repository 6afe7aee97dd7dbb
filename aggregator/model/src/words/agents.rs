//! What is said of an agent: what it asks, why it has stopped, what it has used, and its host.

use super::{join, span};
use crate::{board::HomeView, usage};
use fleet_proto::{Activity, Cause, Dialog, DialogKind, Doing, FIRST_MATE, Halt, Quota, Via, text};

pub const UNWATCHED_FROM_AFAR: &str = "through fm-on.sh a worker's dialog shows late and cannot be \
    answered; limits, logins, exits, the first mate and the host's load are not watched";

/// Such as `55.5k`.
pub fn amount(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// From millionths of a dollar.
pub fn dollars(cost: u64) -> String {
    match cost {
        1..5000 => "<$0.01".into(),
        _ => format!("${:.2}", cost as f64 / 1e6),
    }
}

/// Such as `context 42%`, or `context 84.0k` where the agent does not say how much fits.
pub fn context(tokens: u64, window: u64) -> String {
    match usage::percent(tokens, window) {
        Some(percent) => format!("context {percent}%"),
        None if tokens > 0 => format!("context {}", amount(tokens)),
        None => String::new(),
    }
}

pub fn used_in_short(agent: &Activity) -> Option<String> {
    Some(format!("{} tokens", amount(agent.spent?.tokens())))
}

pub fn used(agent: &Activity) -> String {
    let Some(spent) = agent.spent else {
        return String::new();
    };
    let [input, cached, output] = [spent.input, spent.cached, spent.output].map(amount);
    let cost = Some(spent.cost).filter(|cost| *cost > 0).map(dollars);
    let tokens = format!("{input} in, {cached} cached, {output} out");
    join(
        [
            tokens,
            cost.unwrap_or_default(),
            context(agent.context_tokens, agent.context_window),
        ],
        " · ",
    )
}

/// Such as `42% of 5h used, resets in 1h 05m`.
pub fn quota(quota: &Quota, now: i64) -> String {
    let window = super::since(0, i64::from(quota.window_minutes) * 60);
    let reset =
        (quota.resets_at > now).then(|| format!("resets in {}", span(quota.resets_at - now)));
    join(
        [
            format!("{}% of {window} used", quota.used_percent),
            reset.unwrap_or_default(),
        ],
        ", ",
    )
}

/// Words that follow the agent's name.
pub fn halt(cause: Cause) -> &'static str {
    match cause {
        Cause::Limit => "stopped at a usage limit",
        Cause::Login => "stopped by an expired login",
        Cause::Context => "stopped by a full context",
        Cause::Overloaded => "stopped by an overloaded service",
        Cause::Exited => "its agent has exited",
        Cause::Gone => "its window is gone",
    }
}

/// What happens next, or what would mend it.
pub fn way_on(halt: &Halt, now: i64) -> String {
    let wait = super::since(now, halt.until);
    match halt.cause() {
        Cause::Limit if halt.until > now && halt.goes_on => {
            format!("It goes on by itself in {wait}.")
        }
        Cause::Limit if halt.until > now => format!("The limit resets in {wait}."),
        Cause::Limit if halt.until > 0 => "The limit has reset.".into(),
        Cause::Limit => "It does not say when that resets.".into(),
        Cause::Login => "Log in again on its host, and then tell it to go on.".into(),
        Cause::Context => "Relaunch it, or compact its context in its pane.".into(),
        Cause::Overloaded => "It tries again when it is told to go on.".into(),
        Cause::Exited | Cause::Gone => {
            "Its worktree stays. Hosts shows whether memory or disk ran out.".into()
        }
    }
}

pub fn dialog_question(dialog: &Dialog) -> &str {
    match dialog.kind() {
        DialogKind::Login => "It asks for a login, which is given only in its pane.",
        _ if dialog.question.is_empty() => "It waits at a dialog in its pane.",
        _ => &dialog.question,
    }
}

/// Its question, and for a permission what that is for.
pub fn dialog_gist(dialog: &Dialog) -> String {
    let about = (dialog.kind() == DialogKind::Permission).then(|| text::brief(&dialog.about, 160));
    join([dialog_question(dialog), &about.unwrap_or_default()], " ")
}

/// Such as `Codex is working`. Empty if that is not known.
pub fn doing(home: &HomeView, name: &str) -> String {
    let agent = home.report().agent(name).filter(|_| home.state.live);
    let Some(agent) = agent else {
        return match (home.state.live, home.state.via(), name) {
            (false, ..) => format!("{} is {}", home.state.label, home.state.link().word()),
            (true, Via::Local | Via::Agent, FIRST_MATE) => "no first mate is in sight".into(),
            _ => String::new(),
        };
    };
    match (agent.doing(), &agent.halt) {
        (_, Some(it)) => halt(it.cause()).into(),
        (Doing::Working, _) => format!("{} is working…", agent.harness),
        (Doing::Asking, _) => format!("{} waits at a dialog", agent.harness),
        (Doing::Idle, _) => format!("{} is idle", agent.harness),
        (Doing::Unknown | Doing::Stopped, _) => String::new(),
    }
}

/// Such as `load 1.2 on 4 cores · 3.1 GB of memory free · 20 GB of disk free`.
pub fn vitals(home: &HomeView) -> String {
    let size = |bytes: u64| match bytes as f64 / f64::from(1 << 30) {
        small if small < 1.0 => format!("{} MB", bytes >> 20),
        gigabytes if gigabytes < 10.0 => format!("{gigabytes:.1} GB"),
        gigabytes => format!("{gigabytes:.0} GB"),
    };
    match home.report().vitals {
        _ if !home.state.live => String::new(),
        None if home.state.via() == Via::FmOn => UNWATCHED_FROM_AFAR.into(),
        None => String::new(),
        Some(it) => format!(
            "load {:.1} on {} cores · {} of memory free · {} of disk free",
            f64::from(it.load) / 100.0,
            it.cores,
            size(it.free_memory),
            size(it.free_disk)
        ),
    }
}

/// Why a conversation is given as a screen, or not at all. Empty if it has its transcript.
pub fn no_transcript(transcript: &crate::chat::Transcript) -> String {
    match (transcript.why_screen.as_str(), transcript.screen.trim()) {
        ("", _) => String::new(),
        (why, "") => format!("There is no transcript to show: {why}."),
        (why, _) => format!("This is its screen, and no transcript: {why}."),
    }
}
