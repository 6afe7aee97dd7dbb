//! What Fleet Deck keeps on disk. State is in SQLite, and secrets and the cache are in JSON files.
//!
//! Each stored form has types of its own here, so that nothing else can change it by accident.

pub mod copies;
mod database;
pub mod history;
pub mod json_file;
mod migrations;
pub mod notices;
pub mod person;
mod receipt_row;
pub mod receipts;
pub mod search;
pub mod shelves;
#[cfg(test)]
mod tests;

pub use database::{Database, Error, Fault, Mode};
pub use rusqlite::Transaction;
pub use shelves::{Shelf, Shelves};
