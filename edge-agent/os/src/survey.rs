//! What a program lists of the whole host, such as its processes. All who ask share one run of it.
//! If each ran its own, a host that is slow to answer would be asked more and more at once.

use crate::{lane::Lane, locked, process};
use std::{
    path::Path,
    sync::{Arc, Mutex},
};
use tokio::{process::Command, time::Instant};

/// A survey runs in no home's folder or lane, so that a stalled home cannot hold it up.
const FOLDER: &str = "/";

pub struct Survey {
    pub begun: Instant,
    /// In seconds since 1970.
    pub ended_at: i64,
    /// Empty if the program gave no result.
    pub text: String,
}

/// It is locked while its program runs.
type Latest = Arc<tokio::sync::Mutex<Option<Arc<Survey>>>>;

fn latest_of(tool: &Command) -> Latest {
    static ALL: Mutex<Vec<(String, Latest)>> = Mutex::new(Vec::new());
    let tool = tool.as_std();
    let words = [tool.get_program()].into_iter().chain(tool.get_args());
    let name: String = words.map(|it| it.to_string_lossy() + "\0").collect();
    let mut all = locked(&ALL);
    if let Some((_, latest)) = all.iter().find(|(known, _)| *known == name) {
        return latest.clone();
    }
    all.push_mut((name, Latest::default())).1.clone()
}

/// The result of a run of this program, with these arguments, that began no earlier than `since`.
pub async fn survey(mut tool: Command, since: Instant) -> Option<Arc<Survey>> {
    let latest = latest_of(&tool);
    let work = async move {
        let mut latest = latest.lock().await;
        if let Some(survey) = latest.as_ref().filter(|it| it.begun >= since) {
            return survey.clone();
        }
        let begun = Instant::now();
        let ran = process::ask(tool.current_dir(FOLDER), "").await;
        let survey = Survey {
            begun,
            ended_at: fleet_proto::now(),
            text: ran.map(|it| it.stdout).unwrap_or_default(),
        };
        latest.insert(survey.into()).clone()
    };
    let apart = async { Lane::of(Path::new(FOLDER)).run(work, |_| {}).await };
    tokio::spawn(apart).await.ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;
    use tokio::task::JoinSet;

    /// Each run prints another number.
    async fn number(script: &'static str, since: Instant) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]);
        survey(shell, since).await.unwrap().text.clone()
    }

    #[tokio::test]
    async fn all_who_ask_wait_for_one_slow_run() {
        let since = Instant::now();
        let asks: JoinSet<_> = (0..20)
            .map(|_| number("sleep 1.5; echo $$", since))
            .collect();
        let mut numbers = asks.join_all().await;
        numbers.dedup();
        assert!(numbers.len() == 1 && !numbers[0].is_empty(), "{numbers:?}");
    }

    #[tokio::test]
    async fn a_run_that_began_too_early_or_had_other_arguments_is_not_shared() {
        let since = Instant::now();
        let first = number("echo $$", since).await;
        assert_ne!(number("echo $$ ", since).await, first);
        assert_ne!(number("echo $$", Instant::now()).await, first);
    }

    #[tokio::test]
    async fn one_who_asks_and_stalls_holds_up_no_other() {
        let since = Instant::now();
        let mut stalled = std::pin::pin!(number("echo $$; :", since));
        let _ = tokio::time::timeout(Duration::ZERO, &mut stalled).await;
        assert!(!number("echo $$; :", since).await.is_empty());
    }
}
