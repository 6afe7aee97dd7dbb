//! The command line. Scripts rely on it, so nothing here is renamed or removed.

mod flags;

pub(crate) use flags::*;

use clap::{Parser, Subcommand, builder::PossibleValuesParser};
use fleet_model::events::Class;
use std::{ffi::OsString, path::PathBuf};

const EXIT_CODES: &str = "Exit codes: 0 done; 1 failed or refused; 2 bad usage or settings; 3 \
                          printed, but some home is not current; 4 timed out, or the outcome is \
                          unknown.";

/// One live board for every Firstmate home on every machine.
#[derive(Parser)]
#[command(name = "deck", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    /// Use a team server's board (see `deck login`)
    #[arg(long, global = true, value_name = "ADDR")]
    pub(crate) server: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// List the homes
    #[arg(long, conflicts_with = "once")]
    pub(crate) homes: bool,
    /// Print the board once, as plain text. This is the default without a terminal
    #[arg(long)]
    pub(crate) once: bool,
    /// Open, or print, the home with this label
    #[arg(long, value_name = "LABEL")]
    pub(crate) home: Option<String>,
    /// With --once, print the merged board first
    #[arg(long)]
    pub(crate) all: bool,
    /// Open the demo, without asking, if there is no home
    #[arg(long)]
    pub(crate) or_demo: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Open the board on a sample fleet
    Demo {
        /// A command to run on the sample fleet, in place of the board
        #[arg(
            trailing_var_arg = true,
            allow_hyphen_values = true,
            value_name = "COMMAND"
        )]
        arguments: Vec<OsString>,
    },
    /// Wait for each home's first result, and print the fleet
    Status {
        /// Only the home with this label
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
        /// Print the offline cache, and ask no one
        #[arg(long)]
        cached: bool,
    },
    /// Print each home at the start, and again whenever it changes
    Watch,
    /// List everything that waits: the captain's turn first, oldest first
    Needs {
        /// Only the home with this label
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
    },
    /// List the open Captain's Calls, oldest first
    Calls {
        /// Print only this call, with its decision card
        #[arg(value_name = "HOME/KEY")]
        call: Option<String>,
        /// Only the home with this label
        #[arg(long, value_name = "LABEL", conflicts_with = "call")]
        home: Option<String>,
    },
    /// Answer a call in the home that owns it
    Answer(Answer),
    /// Put a call off, or bring it back
    Defer {
        /// The call, as `deck calls` names it
        #[arg(value_name = "HOME/KEY")]
        call: String,
        /// YYYY-MM-DD, tomorrow or next-week, by your own clock; or now, to bring it back
        #[arg(long, value_name = "DATE", value_parser = day_to_return)]
        until: String,
        #[command(flatten)]
        deciding: Deciding,
    },
    /// Answer a worker's or a mate's question or blocker, through the first mate
    Reply(Reply),
    /// Tell the first mate to merge a finished task
    Approve {
        #[command(flatten)]
        target: Target,
        /// Refuse unless this commit is still the head
        #[arg(long, value_name = "SHA", value_parser = commit)]
        head: Option<String>,
        #[command(flatten)]
        deciding: Deciding,
    },
    /// Print what a task would merge, as a unified diff
    Diff {
        #[arg(value_name = "HOME/TASK")]
        task: String,
        /// Print only its commits and its files
        #[arg(long)]
        stat: bool,
        /// Only what has changed since this commit
        #[arg(long, value_name = "SHA", value_parser = commit)]
        since: Option<String>,
    },
    /// Ask for changes to a finished task
    Revise(Revise),
    /// Answer the dialog that an agent has open
    Choose(Choose),
    /// Print an agent's conversation
    Chat {
        /// A task, or first-mate
        #[arg(value_name = "HOME/TASK")]
        task: String,
        /// How many entries
        #[arg(long, value_name = "N", default_value_t = 200)]
        last: usize,
        /// Go on printing what is said
        #[arg(long)]
        follow: bool,
    },
    /// Print what the agents have used
    Usage {
        /// A span such as 90m, 8h or 3d; a date; or an RFC 3339 time
        #[arg(long, value_name = "T", value_parser = past_time)]
        since: Option<i64>,
        /// Only the home with this label
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
    },
    /// Print a task's report
    Report {
        #[arg(value_name = "HOME/TASK")]
        task: String,
    },
    /// Take a report, a failure, a stop, a silence or an untold decision off your list
    Dismiss {
        #[arg(value_name = "HOME/TASK")]
        task: String,
    },
    /// Print what has happened, oldest first
    Log {
        /// Only lines of this class
        #[arg(long, value_name = "CLASS", ignore_case = true, value_parser = PossibleValuesParser::new(Class::all().map(Class::name)))]
        only: Option<String>,
        /// A span such as 90m, 8h or 3d; a date; or an RFC 3339 time
        #[arg(long, value_name = "T", value_parser = past_time)]
        since: Option<i64>,
        /// Only the home with this label
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
    },
    /// Search the cards, the questions, what you have said, the reports and the history
    Search {
        /// Each must start a word of what is found
        #[arg(required = true)]
        words: Vec<String>,
        /// Only the home with this label
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
    },
    /// Ask a call's owner to check whether it still stands
    Reconcile {
        /// The call, as `deck calls` names it
        #[arg(value_name = "HOME/KEY")]
        call: String,
        /// A note for the owner
        #[arg(
            long,
            default_value = "",
            hide_default_value = true,
            allow_hyphen_values = true
        )]
        note: String,
        #[command(flatten)]
        deciding: Deciding,
    },
    /// Take back your latest decision or message that still waits, wherever you gave it
    Undo,
    /// List what was sent, and what came of it
    Receipts {
        /// Withdraw what still waits under this receipt
        #[arg(long, value_name = "ID")]
        cancel: Option<String>,
        /// Tell the first mate once more of the decision that has this receipt
        #[arg(long, value_name = "ID", conflicts_with = "cancel")]
        tell_again: Option<String>,
    },
    /// Print what has been said to a home's first mate, and its replies
    Thread {
        /// The home [default: the captain's]
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
    },
    /// Send a message to a home's first mate
    Message {
        /// The home [default: the captain's]
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
        /// If the home is offline, keep it for a day and deliver it when the home returns
        #[arg(long)]
        hold: bool,
        /// Also send this picture or file, of up to 10 MiB. Repeat it for each one
        #[arg(long, value_name = "FILE")]
        attach: Vec<PathBuf>,
        #[arg(required_unless_present = "attach")]
        text: Vec<String>,
    },
    /// Print an agent's screen
    Peek {
        /// A task, first-mate, or the id of another agent's Herdr pane
        #[arg(value_name = "HOME/TASK")]
        task: String,
        /// Print it again whenever it changes
        #[arg(long)]
        follow: bool,
    },
    /// Bring an agent's Herdr pane into view
    Focus {
        #[arg(value_name = "HOME/TASK")]
        task: String,
    },
    /// Block until a task is done, failed, blocked, stopped or needs a decision
    Wait(Wait),
    /// Type a line to a task's agent
    Steer {
        #[command(flatten)]
        target: Target,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Interrupt a task's agent
    Interrupt(Target),
    /// Replace a task's agent with a new one, in the same worktree
    Relaunch {
        #[command(flatten)]
        target: Target,
        /// What the new agent should know
        #[arg(long, allow_hyphen_values = true)]
        note: String,
        /// Another model for it
        #[arg(long)]
        model: Option<String>,
        /// Another effort for it
        #[arg(long)]
        effort: Option<String>,
    },
    /// Stop a task's agent. Its worktree stays
    End(Target),
    /// Serve the board to browsers, and print a link that pairs one
    #[command(args_conflicts_with_subcommands = true)]
    Web(Web),
    /// Run the team server, the web view or a dial-out agent as a service of this account
    Service {
        /// Whose service it is
        #[arg(long, value_enum, default_value_t = OWN_MANAGER)]
        manager: Manager,
        #[command(subcommand)]
        request: Service,
    },
    /// Check every home's route, tools and contract
    Doctor {
        /// Only the home with this label
        #[arg(long, value_name = "LABEL")]
        home: Option<String>,
    },
    /// Install or remove the agent on a mate's host
    #[command(subcommand)]
    Agent(Agent),
    /// Join a team server, with the invitation on stdin
    Login {
        #[arg(value_name = "ADDR")]
        address: String,
    },
    /// Forget a team server's invitation and its cached board
    Logout {
        #[arg(value_name = "ADDR")]
        address: String,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Carries on what waits, and exits when nothing does
    #[command(hide = true)]
    Courier,
    /// What the Herdr plugin runs
    #[command(hide = true)]
    Herdr { entry: crate::launch::Entry },
}

impl Command {
    /// Whether it sends something to a home, and so can be refused.
    pub(crate) fn sends(&self) -> bool {
        use Command::*;
        match self {
            Receipts { cancel, tell_again } => cancel.is_some() || tell_again.is_some(),
            Undo | Revise(_) | Choose(_) => true,
            Answer(_) | Defer { .. } | Reply(_) | Approve { .. } | Reconcile { .. } => true,
            Message { .. } | Steer { .. } | Interrupt(_) | Relaunch { .. } | End(_) => true,
            _ => false,
        }
    }
}
