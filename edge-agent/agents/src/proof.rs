//! Proves which transcript is an agent's. A guess could show another agent's words as its own.
//!
//! Claude Code names its session, and a Codex with no daemon holds its file open. Pi and Codex's
//! daemon only file theirs by folder, so there the pane must show what the file ends with.

use crate::{
    Agent, Harness,
    harness::{claude, codex, pi},
    roll::{self, Session},
    transcript,
};
use firstmate::Home;
use fleet_proto::Role;
use std::path::{Path, PathBuf};

/// So many letters of a text's end are looked for on the screen.
const END_LETTERS: usize = 40;
/// A prompt of this many letters is enough by itself.
const TELLING_LETTERS: usize = 12;
const TAIL_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Proof {
    Of(PathBuf),
    NothingSaid,
    /// With the reason, in words that follow the agent's name.
    Lacking(&'static str),
}

fn letters(text: &str) -> Vec<char> {
    text.chars().filter(|it| it.is_alphanumeric()).collect()
}

fn newest(files: Vec<PathBuf>) -> Proof {
    let modified = |file: &PathBuf| file.metadata().and_then(|it| it.modified()).ok();
    files
        .into_iter()
        .max_by_key(modified)
        .map_or(Proof::NothingSaid, Proof::Of)
}

impl Agent {
    /// `known` is the task's sessions so far. One that is newly proven is added, and noted.
    pub(crate) async fn prove_transcript(
        &self,
        home: &Home,
        task: &str,
        known: &mut Vec<Session>,
    ) -> Proof {
        let process = self.processes[0].id;
        let current = known
            .last()
            .filter(|it| it.process == process)
            .map(|it| it.file.clone());
        let proof = self.find_proof(home, current.as_deref()).await;
        if let Proof::Of(file) = &proof
            && current.as_ref() != Some(file)
        {
            let session = Session {
                task: task.into(),
                harness: self.harness.clone(),
                process,
                file: file.clone(),
                context_window: self.window_on_screen(home).await.unwrap_or(0),
            };
            roll::note(home, &session);
            known.retain(|it| it.file != *file);
            known.push(session);
        }
        proof
    }

    async fn window_on_screen(&self, home: &Home) -> Option<u64> {
        match self.harness {
            Harness::Pi => pi::context_window(&self.pane.screen(home).await?.rows),
            _ => None,
        }
    }

    async fn find_proof(&self, home: &Home, current: Option<&Path>) -> Proof {
        let is_its_own = |file: &PathBuf| Some(&**file) == current || !codex::is_of_a_helper(file);
        match &self.harness {
            Harness::Other(_) => Proof::Lacking("keeps no transcript that Fleet Deck can read"),
            Harness::Claude if claude::state_file(self).is_none() => {
                Proof::Lacking("has not said which session it is in")
            }
            Harness::Claude => newest(self.transcripts(home).await),
            Harness::Codex
                if let mut own = codex::held_by(home, &self.processes).await
                    && !own.is_empty() =>
            {
                own.retain(is_its_own);
                newest(own)
            }
            Harness::Codex | Harness::Pi => self.prove_by_screen(home, current).await,
        }
    }

    async fn prove_by_screen(&self, home: &Home, current: Option<&Path>) -> Proof {
        let mut files = self.transcripts(home).await;
        let since = current
            .map_or(0, transcript::written_at)
            .max(self.processes[0].started_after);
        files.retain(|file| transcript::written_at(file) >= since);
        let unproven = match (current, &files[..]) {
            (None, []) => return Proof::NothingSaid,
            (Some(current), _) if files.iter().all(|it| it == current) => {
                return Proof::Of(current.into());
            }
            (Some(current), _) => Proof::Of(current.into()),
            (None, _) => {
                Proof::Lacking("has a transcript that cannot be told from another agent's")
            }
        };
        let Some(screen) = self.pane.screen(home).await else {
            return unproven;
        };
        let shown: String = screen
            .rows
            .iter()
            .flat_map(|row| letters(&row.text))
            .collect();
        files.retain(|file| self.is_borne_out(file, &shown));
        match &files[..] {
            [only] => Proof::Of(only.clone()),
            _ => unproven,
        }
    }

    fn is_borne_out(&self, file: &Path, shown: &str) -> bool {
        let (mut prompt, mut reply) = (Vec::new(), Vec::new());
        let start = transcript::size(file).saturating_sub(TAIL_BYTES);
        for line in transcript::lines(file, start..u64::MAX, &[]) {
            for entry in self.harness.entries(&line.json).unwrap_or_default() {
                match entry.role() {
                    Role::Captain | Role::Firstmate => {
                        (prompt, reply) = (letters(&entry.text), Vec::new())
                    }
                    Role::Agent => reply = letters(&entry.text),
                    Role::Tool | Role::Thinking | Role::Error => {}
                }
            }
        }
        let is_shown = |text: &[char]| {
            shown.contains(&String::from_iter(
                &text[text.len().saturating_sub(END_LETTERS)..],
            ))
        };
        match (is_shown(&prompt) && !prompt.is_empty(), is_shown(&reply)) {
            (true, true) => !reply.is_empty() || prompt.len() >= TELLING_LETTERS,
            (true, false) => prompt.len() >= END_LETTERS,
            (false, true) => reply.len() >= END_LETTERS,
            (false, false) => false,
        }
    }

    /// The folders in which it would write a new transcript, or its state.
    pub(crate) fn cue_folders(&self) -> Vec<PathBuf> {
        match self.harness {
            Harness::Claude => vec![claude::own_folder(self).join("sessions")],
            Harness::Pi => pi::session_folders(self).into(),
            Harness::Codex | Harness::Other(_) => Vec::new(),
        }
    }
}
