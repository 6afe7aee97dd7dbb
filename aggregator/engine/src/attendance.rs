//! Whether a member is at a terminal board, in this process or another. Their phone is then left alone.

use crate::{Error, Fleet, engine::Backend};
use fleet_proto::now;
use fleet_store::{Mode, Shelf, shelves};

/// A person counts as being at a board for this long after they last used it.
pub const AT_A_BOARD_SECS: i64 = 90;

impl Fleet {
    /// Notes that this member has just used a terminal board, or has closed it.
    pub async fn attend(&self, is_there: bool) -> Result<(), Error> {
        self.grant().may_watch()?;
        if let Backend::Server(client) = &self.shared.backend {
            return client.attend(is_there).await;
        }
        let (key, until) = (
            self.prefix.clone(),
            is_there.then(|| now() + AT_A_BOARD_SECS),
        );
        let database = &self.shared.journal.database;
        let noted = database.run(Mode::Write, move |it| {
            shelves::put(it, Shelf::Attendance, &key, until)
        });
        Ok(noted.await?)
    }

    /// False if that cannot be known.
    pub(crate) async fn is_at_a_terminal(&self) -> bool {
        let (key, database) = (self.prefix.clone(), &self.shared.journal.database);
        let until = database.run(Mode::Read, move |it| {
            shelves::get::<i64>(it, Shelf::Attendance, &key)
        });
        until
            .await
            .is_ok_and(|until| (1..=AT_A_BOARD_SECS).contains(&(until - now())))
    }
}
