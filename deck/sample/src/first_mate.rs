//! What a home's first mate does with the notes in its inbox.

use crate::Home;
use std::{fs, io};

#[derive(Debug)]
pub struct Note {
    pub id: String,
    pub text: String,
}

impl Home {
    /// The notes that have not been acknowledged, in the order of their ids.
    pub fn notes(&self) -> Vec<Note> {
        let files = fs::read_dir(self.dir.join("state/inbox"))
            .into_iter()
            .flatten()
            .flatten();
        let note = |file: fs::DirEntry| {
            Some(Note {
                id: file.file_name().to_str()?.strip_suffix(".note")?.into(),
                text: fs::read_to_string(file.path()).ok()?.trim_end().into(),
            })
        };
        let mut notes: Vec<Note> = files.filter_map(note).collect();
        notes.sort_by(|one, other| one.id.cmp(&other.id));
        notes
    }

    pub fn acknowledge(&self, note: &Note) -> io::Result<()> {
        let (inbox, file) = (self.dir.join("state/inbox"), format!("{}.note", note.id));
        fs::create_dir_all(inbox.join("handled"))?;
        fs::rename(inbox.join(&file), inbox.join("handled").join(&file))
    }

    pub fn reply_to(&self, note: &Note, words: &str) -> io::Result<()> {
        self.write(&format!("state/inbox/.replies/{}", note.id), words)
    }

    /// Acts on each note as an obliging first mate would, and replies to it.
    pub(crate) fn play_first_mate(&self) -> io::Result<()> {
        for note in self.notes() {
            let reply = self.act_on(&note.text)?;
            self.reply_to(&note, &reply)?;
            self.acknowledge(&note)?;
        }
        Ok(())
    }

    fn act_on(&self, note: &str) -> io::Result<String> {
        let word_after = |words: &str| note.split_once(words)?.1.split([' ', ':', '.', ']']).next();
        if let Some(task) = word_after("approves the merge of ") {
            self.land(task, &self.title_of(task), 40)?;
            Ok(format!("The checks are still green, so {task} is merged."))
        } else if let Some(task) = word_after("The captain replies to ") {
            let key = word_after("[key=").unwrap_or("default");
            self.status(
                task,
                &format!("resolved [key={key}]: the captain has replied"),
            )?;
            self.status(task, "working: going on as the captain said")?;
            Ok(format!("Passed on. {task} is working again."))
        } else if let (Some(task), true) =
            (word_after("has answered "), note.contains("is released"))
        {
            self.start(
                task,
                &self.title_of(task),
                "working: going on as the captain decided",
            )?;
            Ok(format!("Aye. {task} is under way."))
        } else {
            Ok("Aye, captain.".into())
        }
    }

    fn title_of(&self, task: &str) -> String {
        let backlog = self.read("data/backlog.md");
        let row = backlog
            .split_once(&format!("] {task} - "))
            .map_or(task, |(_, row)| row);
        row.split(['(', '\n']).next().unwrap_or(task).trim().into()
    }
}
