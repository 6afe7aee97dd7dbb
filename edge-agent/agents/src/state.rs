//! What an agent is doing, and the words for that.

use crate::Dialog;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// Between turns, with an empty composer.
    Ready,
    /// In a turn, with an empty composer. It keeps what is typed for its next step.
    Busy,
    /// Someone has left text in its composer.
    Drafting,
    Asking(Dialog),
    Stopped(Stop),
    /// With the reason, in words that follow the agent's name.
    Unknown(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// Its account is spent, until this time if that is known.
    Limit(Option<i64>),
    Login,
    Context,
    Overloaded,
    /// Its pane is there, and its process is not.
    Exited,
    /// Its pane is gone.
    Gone,
}

impl State {
    /// Its screen has neither a composer nor a dialog.
    pub(crate) const NO_COMPOSER: Self = Self::Unknown("shows no composer that can be read");

    /// Whether a screen that is half drawn, or still shows what was just sent, would be read so.
    pub(crate) fn may_be_undrawn(&self) -> bool {
        [Self::NO_COMPOSER, Self::Drafting].contains(self)
    }

    /// Whether words that are typed now arrive as words, and can be of use.
    ///
    /// An agent that an error has stopped tries again only when it gets a message. So that is no
    /// obstacle, unless the error is known to last.
    pub fn takes_words(&self, now: i64) -> bool {
        match self {
            Self::Ready | Self::Busy => true,
            Self::Stopped(Stop::Limit(resets_at)) => resets_at.is_none_or(|time| time <= now),
            Self::Stopped(Stop::Login | Stop::Context | Stop::Overloaded) => true,
            Self::Stopped(Stop::Exited | Stop::Gone) => false,
            Self::Drafting | Self::Asking(_) | Self::Unknown(_) => false,
        }
    }

    /// What would let it take words again. Empty if it takes them.
    pub fn remedy(&self) -> &'static str {
        match self {
            _ if self.takes_words(fleet_proto::now()) => "",
            Self::Drafting => "send or clear that in its pane",
            Self::Asking(_) => "answer that first",
            Self::Stopped(Stop::Limit(_)) => "wait for the reset, or go on in its pane",
            Self::Stopped(_) => "start it again",
            Self::Ready | Self::Busy | Self::Unknown(_) => "look at its pane",
        }
    }
}

/// Words that follow the agent's name.
impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Asking(Dialog { question, .. }) if !question.is_empty() => {
                return write!(formatter, "is asking “{question}” in a dialog");
            }
            Self::Asking(_) => "is asking something in a dialog",
            Self::Ready => "is ready",
            Self::Busy => "is busy",
            Self::Drafting => "has a draft in its composer",
            Self::Stopped(Stop::Limit(_)) => "has stopped at a usage limit",
            Self::Stopped(Stop::Login) => "has stopped, as its login has expired",
            Self::Stopped(Stop::Context) => "has stopped, as its context is full",
            Self::Stopped(Stop::Overloaded) => "has stopped, as its service is overloaded",
            Self::Stopped(Stop::Exited) => "has exited",
            Self::Stopped(Stop::Gone) => "has no pane: its window is gone",
            Self::Unknown(why) => why,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_holds_words_back_only_until_its_reset() {
        let takes = |resets_at| State::Stopped(Stop::Limit(resets_at)).takes_words(100);
        assert_eq!([Some(101), Some(100), None].map(takes), [false, true, true]);
    }
}
