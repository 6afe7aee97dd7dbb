//! The stand-in agent's dialogs.

const OWN_WORDS: &str = "Type something else";

pub(super) struct Dialog {
    heading: &'static str,
    options: &'static [&'static str],
    pub(super) cursor: usize,
    /// What is typed in a question's last row. `None` if it asks for leave.
    pub(super) own_words: Option<String>,
}

impl Dialog {
    pub(super) fn asking_leave() -> Self {
        Self {
            heading: " Bash command\n\n   touch ran.txt\n\n Do you want to proceed?",
            options: &["Yes", "Yes, and always allow touch in this project", "No"],
            cursor: 0,
            own_words: None,
        }
    }

    pub(super) fn asking_a_question() -> Self {
        Self {
            heading: " Ask · Depth\n\n Which depth?",
            options: &["At low tide", "At mean sea level", OWN_WORDS],
            cursor: 0,
            own_words: Some(String::new()),
        }
    }

    /// One that has no list, and so is known to no reader.
    pub(super) fn of_a_new_kind() -> Self {
        Self {
            heading: " Something new has come up.",
            options: &[],
            cursor: 0,
            own_words: None,
        }
    }

    pub(super) fn step(&mut self, by: isize) {
        let last = self.options.len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(by).min(last);
    }

    /// The words of an option, or what has been typed in its place.
    pub(super) fn label(&self, place: usize) -> &str {
        match (self.options.get(place), self.own_words.as_deref()) {
            (Some(&OWN_WORDS), Some(typed)) if !typed.is_empty() => typed,
            (option, _) => option.copied().unwrap_or_default(),
        }
    }

    pub(super) fn draw(&self, has_keyboard: bool) -> String {
        let row = |place: usize| {
            let pointer = if has_keyboard && place == self.cursor {
                '❯'
            } else {
                ' '
            };
            format!("\n {pointer} {}. {}", place + 1, self.label(place))
        };
        let rows: String = (0..self.options.len()).map(row).collect();
        format!("{}{rows}", self.heading)
    }
}
