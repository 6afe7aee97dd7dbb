//! What each of Fleet Deck's programs needs of the operating system. It knows nothing of Firstmate.

pub mod files;
pub mod lane;
pub mod process;
