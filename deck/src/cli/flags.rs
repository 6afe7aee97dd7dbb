//! The flags and the values of the commands that have many.

use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use fleet_engine::calendar;
use fleet_model::{Refusal, review::Comment};
use jiff::tz::TimeZone;
use std::{path::PathBuf, time::Duration};

#[derive(Args)]
#[command(group(ArgGroup::new("close").required(true)))]
pub(crate) struct Answer {
    /// The call, as `deck calls` names it
    #[arg(value_name = "HOME/KEY")]
    pub(crate) call: String,
    /// The answer, of at most 8,192 bytes. It may have several lines
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) text: String,
    /// The answer completes the task
    #[arg(long, group = "close")]
    done: bool,
    /// The answer lifts the hold, and the work goes on
    #[arg(long, group = "close")]
    pub(crate) release: bool,
    #[command(flatten)]
    pub(crate) deciding: Deciding,
}

#[derive(Args)]
pub(crate) struct Reply {
    #[arg(value_name = "HOME/TASK")]
    pub(crate) task: String,
    /// The reply
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) text: String,
    /// Which of its open questions and blockers, if it has several
    #[arg(long)]
    pub(crate) key: Option<String>,
    /// Type it to the worker, and close its key. This needs `controls = true`
    #[arg(long)]
    pub(crate) direct: bool,
    #[command(flatten)]
    pub(crate) deciding: Deciding,
}

// The flags of every decision.
#[derive(Args)]
pub(crate) struct Deciding {
    /// If the home is offline, keep it for a day and deliver it when the home returns
    #[arg(long)]
    pub(crate) hold: bool,
    /// Refuse unless the need still has this digest, as `deck needs --json` gave it
    #[arg(long)]
    pub(crate) digest: Option<String>,
}

#[derive(Args)]
pub(crate) struct Wait {
    #[arg(
        value_name = "HOME/TASK",
        required_unless_present = "call",
        conflicts_with = "call"
    )]
    pub(crate) task: Option<String>,
    /// Wait for these states only, separated by commas
    #[arg(
        long,
        value_name = "STATE",
        value_delimiter = ',',
        ignore_case = true,
        conflicts_with = "call"
    )]
    pub(crate) until: Vec<State>,
    /// Exit with code 1 if the task reaches one of these states
    #[arg(
        long,
        value_name = "STATE",
        value_delimiter = ',',
        ignore_case = true,
        conflicts_with = "call"
    )]
    pub(crate) fail_on: Vec<State>,
    /// Wait until any home has an open call
    #[arg(long)]
    call: bool,
    /// With --call, pass over the calls that are open already
    #[arg(long, conflicts_with = "task")]
    pub(crate) next: bool,
    /// Give up after this many seconds, with exit code 4
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Args)]
pub(crate) struct Target {
    #[arg(value_name = "HOME/TASK")]
    pub(crate) task: String,
    /// Do not ask first. Nothing is asked when stdin is not a terminal
    #[arg(long, short)]
    pub(crate) yes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Manager {
    Systemd,
    Launchd,
}

pub(crate) const OWN_MANAGER: Manager = if cfg!(target_os = "macos") {
    Manager::Launchd
} else {
    Manager::Systemd
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Program {
    /// aggregator serve
    Server,
    /// deck web
    Web,
    /// edge-agent --connect
    Agent,
}

#[derive(Subcommand)]
pub(crate) enum Service {
    /// Install it and start it, or start it again with other flags
    Install {
        program: Program,
        /// That program's own flags
        #[arg(
            trailing_var_arg = true,
            allow_hyphen_values = true,
            value_name = "FLAGS"
        )]
        arguments: Vec<String>,
    },
    /// Stop it and remove it
    Remove { program: Program },
}

#[derive(Args)]
pub(crate) struct Web {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7448")]
    pub(crate) listen: String,
    /// Have your own Tailscale serve it to your devices, and to nobody else
    #[arg(long)]
    pub(crate) tailscale: bool,
    /// Print no pairing link at the start, for output that goes to a log
    #[arg(long)]
    pub(crate) no_link: bool,
    #[command(subcommand)]
    pub(crate) devices: Option<Devices>,
}

#[derive(Subcommand)]
pub(crate) enum Devices {
    /// Print a link that pairs one more browser
    Pair,
    /// List the paired browsers
    #[command(name = "devices")]
    List,
    /// Unpair a browser
    Revoke { id: String },
}

#[derive(Subcommand)]
pub(crate) enum Agent {
    /// Install or upgrade the agent, as ~/.local/bin/edge-agent
    Install {
        #[command(flatten)]
        mates: Mates,
        /// The agent to upload [default: the one that came with this deck]
        #[arg(long, value_name = "PATH")]
        binary: Option<PathBuf>,
    },
    /// Remove the agent
    Uninstall(Mates),
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Mates {
    /// The label of a remote home
    pub(crate) mate: Option<String>,
    /// Every SSH host on the board
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum State {
    Queued,
    #[value(alias = "shipping")]
    Working,
    Validating,
    Paused,
    Parked,
    Blocked,
    #[value(alias = "needs-decision")]
    Decision,
    Failed,
    Prompt,
    Stopped,
    Done,
    Landed,
}

pub(super) fn day_to_return(text: &str) -> Result<String, Refusal> {
    calendar::day_to_return(text, &TimeZone::system(), fleet_proto::now()).map(|_| text.into())
}

pub(super) fn past_time(text: &str) -> Result<i64, &'static str> {
    let text = text.trim();
    let ago = || {
        let days_of_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        let span = text
            .parse::<jiff::Span>()
            .ok()?
            .to_duration(days_of_24_hours);
        Some(fleet_proto::now() - span.ok()?.as_secs().abs())
    };
    let time = text.parse().ok().map(jiff::Timestamp::as_second);
    time.or_else(|| fleet_proto::dates::parse(text))
        .or_else(ago)
        .ok_or("give a span such as 8h, a date, or a time such as 2027-01-15T08:00:00Z")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.trim()
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds")
}

#[derive(Args)]
#[command(group(ArgGroup::new("answer").required(true).multiple(true)))]
pub(crate) struct Choose {
    #[command(flatten)]
    pub(crate) target: Target,
    /// An option, by its words or by how only it starts. Give several for a multiple choice
    #[arg(long, value_name = "VALUE", group = "answer", num_args = 1..)]
    pub(crate) option: Vec<String>,
    /// An answer in your own words
    #[arg(long, group = "answer", allow_hyphen_values = true)]
    pub(crate) text: Option<String>,
    /// For a dialog that is not recognised: up, down, left, right, tab, space, enter or esc
    #[arg(long, group = "answer", conflicts_with_all = ["option", "text"])]
    pub(crate) key: Option<String>,
    /// Refuse unless the dialog still has this digest, as `deck needs --json` gave it
    #[arg(long)]
    pub(crate) digest: Option<String>,
}

#[derive(Args)]
pub(crate) struct Revise {
    #[arg(value_name = "HOME/TASK")]
    pub(crate) task: String,
    /// What should change
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    pub(crate) text: String,
    /// A comment on a line of the new file. Those of your draft go too
    #[arg(long, value_name = "PATH:LINE=TEXT", value_parser = comment)]
    pub(crate) comment: Vec<Comment>,
    #[command(flatten)]
    pub(crate) deciding: Deciding,
}

/// A path may hold either sign, so the first `:LINE=` parts them.
fn comment(typed: &str) -> Result<Comment, &'static str> {
    let parse = |(at, _)| {
        let (path, line) = typed[..at].rsplit_once(':')?;
        Some(Comment {
            path: path.trim().trim_start_matches("./").into(),
            line: line.trim().parse().ok()?,
            text: typed[at + 1..].into(),
            ..Default::default()
        })
    };
    let parsed = typed.match_indices('=').find_map(parse);
    parsed
        .filter(|it| !it.text.trim().is_empty())
        .ok_or("write it as PATH:LINE=TEXT")
}

pub(super) fn commit(typed: &str) -> Result<String, &'static str> {
    let id = Some(typed.trim().to_lowercase()).filter(|it| fleet_proto::is_commit_id(it));
    id.ok_or("give at least 7 hex digits of a commit")
}
