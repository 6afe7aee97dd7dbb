//! Claude Code, Codex and Pi in real panes, against a stand-in model. `tests/agents/run` installs
//! them, and runs this where there is no network but loopback.
//!
//! The homes are of the checkout in `FIRSTMATE_ROOT` if that is set, and else of the stand-in.

#![allow(clippy::unwrap_used, clippy::panic)]

mod answering;
mod chat;
mod dialogs;
mod drift;
mod failures;
#[cfg(feature = "real-firstmate")]
mod fallback;
mod finding;
mod first_mate;
mod model;
mod programs;
mod race;
mod rig;
mod stand_in;
mod stops;
#[cfg(feature = "timing")]
mod timing;
mod typing;
mod window;

/// Makes a test of `$check` for each program on each route. Herdr's need `HERDR_BIN_PATH`.
macro_rules! on_every_route {
    ($check:ident: $($name:ident = $program:ident),*) => {
        mod $check {$(
            mod $name {
                use $crate::{programs::Program, rig::{Rig, Route}};

                #[test]
                fn locally() {
                    super::super::$check(&Rig::new(Route::Local), Program::$program);
                }

                #[test]
                fn over_ssh() {
                    super::super::$check(&Rig::new(Route::Ssh), Program::$program);
                }

                #[cfg(feature = "real-herdr")]
                #[test]
                fn in_herdr() {
                    super::super::$check(&Rig::new(Route::Ssh).with_herdr(), Program::$program);
                }
            }
        )*}
    };
}
pub(crate) use on_every_route;
