//! Runs a program with a deadline and an output cap, and leaves nothing of it behind.

use rustix::process::{Pid, Signal, kill_process_group, setpriority_pgrp};
use std::{fs::File, io, process::Stdio, time::Duration};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
};

/// The most that is kept of either output stream.
const OUTPUT_LIMIT: u64 = 32 << 20;

const LEADER: &str = "trap '' TERM; read -r _; kill -s TERM 0; sleep 2; kill -s KILL 0";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority {
    /// Someone is waiting for this read.
    Prompt,
    /// A routine read, which must not slow the crew.
    Background,
    /// A write. It runs to its end even if this process dies, and what it starts may outlive it.
    Write,
}

pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The program's last words.
    pub fn cause(&self) -> String {
        let said = fleet_proto::text::last_line(if self.stderr.trim().is_empty() {
            &self.stdout
        } else {
            &self.stderr
        });
        match self.code {
            _ if !said.is_empty() => said,
            Some(code) => format!("exit {code}"),
            None => "ended by a signal".into(),
        }
    }
}

impl Output {
    /// Its last few complaints. A script's last one is often only that a step before it failed.
    pub fn causes(&self) -> String {
        let mut lines: Vec<&str> = self.stderr.lines().collect();
        lines.retain(|line| !line.trim().is_empty());
        if lines.len() < 2 {
            return self.cause();
        }
        let last = lines[lines.len().saturating_sub(3)..].iter();
        let without_place = last.map(|line| {
            // Bash starts its own with `SCRIPT: line N: `.
            let complaint = line
                .split_once(": line ")
                .and_then(|(_, it)| it.split_once(": "));
            fleet_proto::text::last_line(complaint.map_or(line, |(_, words)| words))
        });
        without_place.collect::<Vec<_>>().join(" / ")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot be run: {0}")]
    NotStarted(io::Error),
    #[error("gave no result within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error("printed more than 32 MiB")]
    Flooded,
    #[error("could not be read: {0}")]
    Broken(#[from] io::Error),
}

/// A process group that dies when this is dropped, or when this process dies in any way.
///
/// Its leader is a shell that waits on a pipe from us. It then asks the group to end, so that a
/// script can remove its lock and its scratch files, and kills what is left two seconds later.
pub struct Leash {
    leader: Child,
    group: i32,
}

impl Leash {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let leader = Command::new("/bin/sh")
            .args(["-c", LEADER])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let leash = Self {
            group: group_of(&leader),
            leader,
        };
        Ok((command.process_group(leash.group).spawn()?, leash))
    }
}

impl Drop for Leash {
    fn drop(&mut self) {
        // Closing the pipe is the signal.
        drop(self.leader.stdin.take());
    }
}

fn group_of(leader: &Child) -> i32 {
    leader.id().map_or(0, |id| id as i32)
}

fn kill(group: i32) {
    if let Some(group) = Pid::from_raw(group) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Runs `command` with `input` on a stdin that is then closed.
pub async fn run(
    command: &mut Command,
    input: &str,
    deadline: Duration,
    priority: Priority,
) -> Result<Output, RunError> {
    run_with(command, Input::Text(input), deadline, priority).await
}

/// What a program reads on its stdin.
pub enum Input<'a> {
    Text(&'a str),
    /// A lock on it lasts for as long as the program has it open.
    File(File),
}

/// As [`run`], with any input.
pub async fn run_with(
    command: &mut Command,
    input: Input<'_>,
    deadline: Duration,
    priority: Priority,
) -> Result<Output, RunError> {
    let (stdin, input) = match input {
        Input::Text(text) => (Stdio::piped(), text),
        Input::File(file) => (file.into(), ""),
    };
    command
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut child, leash) = match priority {
        Priority::Write => (
            command
                .process_group(0)
                .spawn()
                .map_err(RunError::NotStarted)?,
            None,
        ),
        _ => Leash::spawn(command)
            .map(|(child, leash)| (child, Some(leash)))
            .map_err(RunError::NotStarted)?,
    };
    let group = leash.as_ref().map_or(group_of(&child), |leash| leash.group);
    if priority == Priority::Background {
        let _ = setpriority_pgrp(Pid::from_raw(group), 10);
    }
    let result = tokio::time::timeout(deadline, finish(&mut child, input)).await;
    let result = result.unwrap_or(Err(RunError::TimedOut(deadline)));
    match (&result, leash) {
        // It has tidied up after itself, so there is nothing to wait for.
        (Ok(_), Some(_)) | (Err(_), None) => kill(group),
        (Err(_), Some(leash)) => drop(leash),
        (Ok(_), None) => {}
    }
    result
}

/// Runs a program that should answer at once. `None` if it gave no result.
pub async fn ask(tool: &mut Command, input: &str) -> Option<Output> {
    run(tool, input, Duration::from_secs(10), Priority::Prompt)
        .await
        .ok()
}

async fn finish(child: &mut Child, input: &str) -> Result<Output, RunError> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let talk = async {
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program that exits without reading has its say through its status.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            Ok(())
        };
        tokio::try_join!(feed, drain(stdout, &mut out), drain(stderr, &mut err))
    };
    // Something that it left running may hold the pipes open long after it has exited.
    let exited = async {
        let _ = child.wait().await;
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    tokio::select! {
        biased;
        talked = talk => drop(talked?),
        () = exited => {}
    }
    let text = fleet_proto::text::decode;
    Ok(Output {
        code: child.wait().await?.code(),
        stdout: text(&out),
        stderr: text(&err),
    })
}

async fn drain(stream: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) -> Result<(), RunError> {
    if let Some(stream) = stream {
        stream.take(OUTPUT_LIMIT + 1).read_to_end(into).await?;
    }
    if into.len() as u64 > OUTPUT_LIMIT {
        Err(RunError::Flooded)
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn shell(script: &str, millis: u64, priority: Priority) -> Result<Output, RunError> {
        run(
            Command::new("sh").args(["-c", script]),
            "in",
            Duration::from_millis(millis),
            priority,
        )
        .await
    }

    #[tokio::test]
    async fn input_output_and_status_are_relayed() {
        let output = shell("cat; echo why >&2; exit 3", 60_000, Priority::Prompt)
            .await
            .unwrap();
        assert_eq!(
            (output.code, output.stdout.as_str(), output.cause().as_str()),
            (Some(3), "in", "why")
        );
    }

    #[tokio::test]
    async fn a_flood_is_cut_off() {
        assert!(matches!(
            shell("yes", 60_000, Priority::Prompt).await,
            Err(RunError::Flooded)
        ));
    }

    #[tokio::test]
    async fn background_runs_have_low_priority() {
        let niceness = shell("cat >/dev/null; nice", 60_000, Priority::Background)
            .await
            .unwrap()
            .stdout;
        assert!(niceness.trim().parse::<i32>().unwrap() >= 10);
    }

    #[tokio::test]
    async fn a_hung_script_times_out() {
        assert!(matches!(
            shell("sleep 600", 50, Priority::Prompt).await,
            Err(RunError::TimedOut(_))
        ));
    }

    #[tokio::test]
    async fn a_script_that_is_cut_short_can_tidy_up() {
        let script = "trap 'echo tidied; exit' TERM; echo started; while :; do sleep 0.1; done";
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdout(Stdio::piped());
        let (mut child, leash) = Leash::spawn(command.stderr(Stdio::null())).unwrap();
        let (mut stdout, mut rest) = (child.stdout.take().unwrap(), String::new());
        stdout.read_exact(&mut [0; 8]).await.unwrap();
        drop(leash);
        stdout.read_to_string(&mut rest).await.unwrap();
        assert_eq!(rest, "tidied\n");
    }

    #[tokio::test]
    async fn the_cause_before_a_scripts_last_words_is_kept() {
        let script =
            "echo '/fm/a.sh: line 6: jq: Argument list too long' >&2; echo 'a: failed' >&2";
        let output = shell(script, 60_000, Priority::Prompt).await.unwrap();
        assert_eq!(output.causes(), "jq: Argument list too long / a: failed");
    }

    #[tokio::test]
    async fn grandchildren_die_with_the_leash() {
        let mut command = Command::new("sh");
        command
            .args(["-c", "trap '' TERM; sleep 600 & echo started; wait"])
            .stdout(Stdio::piped());
        let (mut child, leash) = Leash::spawn(&mut command).unwrap();
        let mut stdout = child.stdout.take().unwrap();
        stdout.read_exact(&mut [0; 8]).await.unwrap();
        drop(leash);
        // The pipe ends only when the sleep, which holds it too, has gone.
        assert_eq!(stdout.read(&mut [0]).await.unwrap(), 0);
    }
}
