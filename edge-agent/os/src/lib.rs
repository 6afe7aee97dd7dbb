//! What each of Fleet Deck's programs needs of the operating system. It knows nothing of Firstmate.

pub mod files;
pub mod lane;
pub mod process;
pub mod survey;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere does not make what a lock guards unusable here.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
