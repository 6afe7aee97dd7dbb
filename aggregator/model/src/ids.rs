//! Ids, each of a type of its own, since they are all text and several are sixteen hex digits.

use std::{borrow::Borrow, fmt, ops::Deref};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
        pub struct $name(String);

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    )*};
}

ids! {
    /// A home as one route reaches it. A home with two routes has two, and its tab has the first.
    HomeId;
    /// A task within its home. The same id may be in many homes.
    TaskId;
    /// Chosen by whoever gives the order, so that sending it twice acts once.
    ReceiptId;
}

impl ReceiptId {
    /// `None` unless it is sixteen hex digits, which is safe in a file name and on a command line.
    pub fn parse(id: &str) -> Option<Self> {
        let is_sound = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_sound.then(|| id.into())
    }
}

/// A call, wherever it is.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct CallId {
    pub home: HomeId,
    pub task: TaskId,
}
