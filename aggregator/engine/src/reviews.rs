//! What a member does through their `Fleet` to review a change.

use crate::{Error, Fleet};
use fleet_model::{
    access::Grant,
    reads::ReadError,
    receipts::Order,
    review::{self, Review},
    rules,
    verbs::Verb,
};
use fleet_proto::{Change, Listing, Patch};
use fleet_store::{Mode, Shelf, shelves};

impl Fleet {
    fn review_key(&self, home: &str, task: &str) -> String {
        format!("{}{home} {task}", self.prefix)
    }

    /// On a team board, this member's receipts have the name of their token.
    fn as_author(&self) -> Grant {
        match &self.board().server {
            Some(server) => Grant::for_everything(&server.member),
            None => self.grant().clone(),
        }
    }

    pub async fn review(&self, home: &str, task: &str) -> Review {
        let (database, key) = (&self.shared.records.database, self.review_key(home, task));

        let stored = database.run(Mode::Read, move |it| shelves::get(it, Shelf::Reviews, &key));
        let mut review: Review = stored.await.unwrap_or_default();
        review.catch_up(&self.board(), &self.as_author(), home, task);
        review
    }

    pub async fn change_review(
        &self,
        home: &str,
        task: &str,
        change: impl FnOnce(&mut Review) + Send + 'static,
    ) -> Result<Review, Error> {
        self.grant().may_read(
            &self.shared.ledger.board(),
            home,
            &review::read_listing(task, ""),
        )?;
        let (key, board) = (self.review_key(home, task), self.board());
        let (home, task, reader) = (home.to_owned(), task.to_owned(), self.as_author());
        let changed = self
            .shared
            .records
            .database
            .run(Mode::Write, move |transaction| {
                let mut review: Review = shelves::get(transaction, Shelf::Reviews, &key)?;
                review.catch_up(&board, &reader, &home, &task);
                change(&mut review);
                let kept = Some(&review).filter(|it| **it != Review::default());
                shelves::put(transaction, Shelf::Reviews, &key, kept).map(|()| review)
            });
        Ok(changed.await?)
    }

    /// `since` is a commit, or empty for the whole change. It is not noted as read.
    pub async fn listing(&self, home: &str, task: &str, since: &str) -> Result<Listing, ReadError> {
        let chunk = self.read(home, review::read_listing(task, since)).await?;
        Ok(*chunk.listing.unwrap_or_default())
    }

    /// Lists a change for this member to read. Unless they want the whole, that is what has changed
    /// since they last read it.
    pub async fn open_review(
        &self,
        home: &str,
        task: &str,
        wants_whole: bool,
    ) -> Result<(Listing, Review), ReadError> {
        let head_of = |listing: &Listing| listing.change.clone().unwrap_or_default().head;
        let (mut listing, review) = (
            self.listing(home, task, "").await?,
            self.review(home, task).await,
        );
        let since = review.since(&head_of(&listing));
        if !wants_whole && !since.is_empty() {
            listing = self.listing(home, task, since).await?;
        }
        let head = head_of(&listing);
        let noted = self
            .change_review(home, task, move |it| it.note_opened(&head))
            .await;
        Ok((
            listing,
            noted.map_err(|error| ReadError::Failed(error.to_string()))?,
        ))
    }

    pub async fn patches(
        &self,
        home: &str,
        change: &Change,
        first: usize,
        count: usize,
    ) -> Result<Vec<Patch>, ReadError> {
        let patches = self
            .read(home, review::read_patches(change, first, count))
            .await?
            .patches;
        match patches.first() {
            Some(patch) if patch.file as usize == first => Ok(patches),
            _ => Err(ReadError::Failed(
                "the change is no longer as it was listed; open it again".into(),
            )),
        }
    }

    /// Whoever has read one commit approves no other unawares.
    pub(crate) async fn check_was_read(&self, order: &Order) -> Result<(), Error> {
        if order.action.verb == Verb::Approve {
            let review = self.review(&order.home, &order.action.task).await;
            rules::check_head(&review.read_head, order.action.field("head"))?;
        }
        Ok(())
    }
}
