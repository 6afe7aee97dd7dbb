//! How many tokens an agent has used: in all, where Herdr names its transcript, or else in this turn,
//! where its screen says.

use crate::{Session, snapshot::Pane};
use fleet_os::lane::Lane;
use regex_lite::Regex;
use serde_json::{Value, json};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    sync::LazyLock,
};

/// The count of one pane, which remembers how far its transcript has been read.
#[derive(Clone, Default)]
pub(crate) struct Meter {
    pub(crate) shown: String,
    pub(crate) is_of_one_turn: bool,
    transcript: String,
    offset: u64,
    total: u64,
}

impl Meter {
    pub(crate) async fn update(&mut self, session: &Session, pane: &Pane) {
        let transcript = pane.agent_session.as_ref().filter(|it| it.kind == "path");
        if let Some(transcript) = transcript {
            self.count_transcript(transcript.value.clone()).await;
        }
        if self.total > 0 {
            return;
        }
        // Unlike `recent`, this source never scrolls the agent.
        let read =
            json!({"target": pane.pane_id, "source": "detection", "lines": 30, "format": "text"});
        let screen = session
            .request("agent.read", read)
            .await
            .unwrap_or_default();
        if let Some(count) = on_screen(screen["read"]["text"].as_str().unwrap_or_default()) {
            (self.shown, self.is_of_one_turn) = (count, true);
        }
    }

    async fn count_transcript(&mut self, path: String) {
        let (lane, mut meter) = (Lane::of(path.as_ref()), self.clone());
        let read = async move { meter.read_on(&path).map(|()| meter) };
        let Ok(Ok(meter)) = lane.run_unless_stalled(read).await else {
            return;
        };
        *self = meter;
        self.shown = match self.total {
            0 => return,
            total @ 1..1000 => total.to_string(),
            total @ 1000..1_000_000 => format!("{:.1}k", total as f64 / 1e3),
            total => format!("{:.1}M", total as f64 / 1e6),
        };
        self.is_of_one_turn = false;
    }

    fn read_on(&mut self, path: &str) -> io::Result<()> {
        if self.transcript != path {
            *self = Self {
                transcript: path.into(),
                ..Self::default()
            };
        }
        if !std::fs::metadata(path)?.is_file() {
            return Ok(());
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        // A long transcript is read over several turns.
        let (mut reader, mut line) = (BufReader::new(file.take(16 << 20)), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let entry: Value = serde_json::from_slice(&line).unwrap_or_default();
            let used = |name: &str| entry["message"]["usage"][name].as_u64().unwrap_or(0);
            self.total = self
                .total
                .saturating_add(used("input"))
                .saturating_add(used("output"));
            self.offset += line.len() as u64;
            line.clear();
        }
        Ok(())
    }
}

fn on_screen(screen: &str) -> Option<String> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:[↓↑⚒·] ?)([\d.,]+[kKM]?) tokens").expect("the pattern is valid")
    });
    Some(COUNT.captures_iter(screen).last()?[1].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn the_last_count_on_screen_is_taken_and_a_context_size_is_not() {
        assert_eq!(
            on_screen("(3s · ↓ 12 tokens)\n(9m 59s · ↓ 55.5k tokens)").as_deref(),
            Some("55.5k")
        );
        assert_eq!(on_screen("Context: 16k / 200k tokens (7%)"), None);
    }

    #[test]
    fn a_transcript_is_summed_once_as_it_grows() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let (mut meter, path) = (Meter::default(), file.path().to_str().unwrap().to_owned());
        for (more, total) in [
            (
                "{\"message\":{\"usage\":{\"input\":5,\"output\":2}}}\n{\"message\":{\"usa",
                7,
            ),
            ("ge\":{\"output\":3}}}\n", 10),
        ] {
            file.write_all(more.as_bytes()).unwrap();
            meter.read_on(&path).unwrap();
            assert_eq!(meter.total, total);
        }
    }
}
