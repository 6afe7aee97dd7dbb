//! The fleet as one member may use it. Every front end reads and acts through this, and what one
//! checks by itself only decides what it draws.

use crate::{
    Boards, Feed,
    delivery::Dispatcher,
    engine::{Backend, Shared},
    notifier::{self, Channel},
};
use fleet_model::{
    CallId, Refusal,
    access::{Denial, Grant},
    board::Board,
    events::{Happening, HistoryQuery},
    needs::Need,
    reads::{Read, ReadError, ReadKind},
    receipts::{Order, Receipt},
    verbs::Action,
    words,
};
use fleet_proto::Chunk;
use fleet_store::{Mode, person, receipts};
use futures_util::future::join_all;
use std::sync::Arc;
use tokio::sync::oneshot;

/// Why an order has no receipt to show.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("an order's id is 16 hex digits")]
    BadId,
    #[error("another order has that id; pick a new one")]
    IdTaken,
    #[error("it is being sent now")]
    Busy,
    #[error("nothing was sent, as no receipt can be written: {0}")]
    Unstored(#[from] fleet_store::Error),
    /// It was sent. Storing that is still being tried.
    #[error("{0}")]
    OutcomeUnstored(String),
    /// The team server's own words, or why it was not asked.
    #[error("{0}")]
    Server(String),
}

#[derive(Clone, Default)]
pub struct History {
    /// Oldest first.
    pub happenings: Arc<Vec<Happening>>,
    /// [`HistoryQuery::before`] for the page before this one. 0 if there is none.
    pub older: i64,
    /// Why they may not be all. Empty if they are.
    pub problem: String,
}

/// An order with an id of its own, for a home that must be in reach, and with no wait for an undo.
pub fn new_order(home: &str, action: Action) -> Order {
    // The time comes first, so that receipts of one second keep their order.
    let millisecond = jiff::Timestamp::now().as_millisecond() & 0xff_ffff_ffff;
    let id = format!("{millisecond:010x}{}", fleet_proto::random_hex(3));
    Order {
        id: id.as_str().into(),
        home: home.into(),
        action,
        may_wait_for_host: false,
        undo_secs: None,
    }
}

#[derive(Clone)]
pub struct Fleet {
    pub(crate) shared: Arc<Shared>,
    grant: Grant,
    /// What stands before the keys of this member's dismissals. It is empty for the account's own.
    pub(crate) prefix: String,
}

impl Fleet {
    pub(crate) fn new(shared: Arc<Shared>, grant: Grant, prefix: String) -> Self {
        Self {
            shared,
            grant,
            prefix,
        }
    }

    pub fn grant(&self) -> &Grant {
        &self.grant
    }

    pub(crate) fn view(&self, whole: Arc<Board>) -> Arc<Board> {
        match self.grant.may_watch() {
            Ok(()) if self.prefix.is_empty() => whole,
            Ok(()) => self.shared.views.of(&whole, &self.grant, &self.prefix),
            Err(_) => Arc::default(),
        }
    }

    pub fn board(&self) -> Arc<Board> {
        self.view(self.shared.ledger.board())
    }

    pub fn boards(&self) -> Boards {
        Boards {
            whole: self.shared.ledger.subscribe(),
            viewer: Some(self.clone()),
        }
    }

    /// The boards as the updates that `Team.Watch` sends.
    pub fn feed(&self) -> Result<Feed, Denial> {
        self.grant.may_watch()?;
        let boards = self.shared.ledger.subscribe();
        Ok(Feed::new(self.grant.clone(), self.prefix.clone(), boards))
    }

    pub async fn read(&self, home: &str, read: Read) -> Result<Chunk, ReadError> {
        self.grant
            .may_read(&self.shared.ledger.board(), home, &read)?;
        match &self.shared.backend {
            Backend::Here(dispatcher) if read.kind == ReadKind::Question => {
                self.read_question(&dispatcher.hub, home, read).await
            }
            Backend::Here(dispatcher) => dispatcher.hub.read(home, read).await,
            Backend::Server(client) => client.read(home, read).await,
        }
    }

    /// As [`Self::read`], with the text of every page that there is by now.
    pub async fn read_all(&self, home: &str, read: Read) -> Result<Chunk, ReadError> {
        self.read_up_to(home, read, usize::MAX).await
    }

    pub(crate) async fn read_up_to(
        &self,
        home: &str,
        read: Read,
        bytes: usize,
    ) -> Result<Chunk, ReadError> {
        let mut all = self.read(home, read.clone()).await?;
        while all.has_more && all.text.len() < bytes {
            let page = self.read(home, read.clone().following(&all.cursor)).await?;
            page.add_to(&mut all.text);
            all = Chunk {
                text: all.text,
                is_start: all.is_start || page.is_start,
                ..page
            };
        }
        Ok(all)
    }

    /// Whether the order would be let in. One that is not leaves a line in the audit log.
    pub async fn check(&self, order: &Order) -> Result<(), Denial> {
        let allowed = self.grant.may_order(&self.shared.ledger.board(), order);
        if let (Err(denial), Backend::Here(dispatcher)) = (&allowed, &self.shared.backend) {
            dispatcher
                .denials
                .note(order, denial, &self.grant.name)
                .await;
        }
        allowed
    }

    /// Gives the receipt once the order has ended, or waits for longer than a moment.
    pub async fn submit(&self, order: Order) -> Result<Receipt, Error> {
        self.submit_and_tell(order, oneshot::channel().0).await
    }

    /// Gives the receipt as soon as there is one. The order goes on in the background.
    pub async fn hand_in(&self, order: Order) -> Result<Receipt, Error> {
        let (fleet, (tell, stored)) = (self.clone(), oneshot::channel());
        let rest = tokio::spawn(async move { fleet.submit_and_tell(order, tell).await });
        match stored.await {
            Ok(receipt) => Ok(self
                .grant
                .view_of_receipt(&receipt, &self.shared.ledger.current())),
            Err(_) => rest.await.unwrap_or(Err(Error::Busy)),
        }
    }

    async fn submit_and_tell(
        &self,
        order: Order,
        stored: oneshot::Sender<Receipt>,
    ) -> Result<Receipt, Error> {
        self.check(&order).await?;
        self.check_was_read(&order).await?;
        let (shared, who) = (&self.shared, &self.grant.name);
        let escort = match &shared.couriers {
            Some(couriers) => couriers.escort(&order).await,
            None => None,
        };
        let receipt = match &shared.backend {
            Backend::Here(dispatcher) => self.dispatch(dispatcher, order, stored).await,
            Backend::Server(client) => client.submit(order, who).await,
        };
        // Whoever gets the receipt finds it on the board.
        let board = shared.ledger.current();
        if let Some(couriers) = &shared.couriers {
            couriers.hand_over(escort, &shared.ledger).await;
        }
        Ok(self.grant.view_of_receipt(&receipt?, &board))
    }

    /// An order that reaches several homes goes to all at once, with a receipt for each. The one
    /// that is given back also says what came of the others.
    async fn dispatch(
        &self,
        dispatcher: &Arc<Dispatcher>,
        order: Order,
        stored: oneshot::Sender<Receipt>,
    ) -> Result<Receipt, Error> {
        let (board, who) = (self.board(), &self.grant.name);
        let submit_beside = |beside: Order| async {
            let label = board.label_of(&beside.home);
            let submitted = async {
                self.check(&beside).await?;
                dispatcher.submit(beside, who, oneshot::channel().0).await
            };
            (label, submitted.await.map_err(|error| error.to_string()))
        };
        let beside = board.orders_beside(&order, fleet_proto::now());
        let (receipt, others) = tokio::join!(
            dispatcher.submit(order, who, stored),
            join_all(beside.into_iter().map(submit_beside)),
        );
        let mut receipt = receipt?;
        receipt.text = words::join([receipt.text, words::in_other_homes(others)], "; ");
        Ok(receipt)
    }

    /// The board, with what first mates have done with the notes in their inboxes.
    pub async fn board_with_replies(&self) -> Arc<Board> {
        if let Backend::Here(dispatcher) = &self.shared.backend {
            dispatcher.read_inboxes().await;
        }
        self.view(self.shared.ledger.current())
    }

    /// As [`Self::history`], with every page.
    pub async fn whole_history(&self, mut wanted: HistoryQuery) -> History {
        let mut pages = vec![self.history(wanted.clone()).await];
        while let Some(last) = pages.last().filter(|it| it.older > 0) {
            wanted.before = last.older;
            pages.push(self.history(wanted.clone()).await);
        }
        let happenings = pages
            .iter()
            .rev()
            .flat_map(|page| page.happenings.iter().cloned());
        let mut problems = pages.iter().map(|page| page.problem.clone());
        History {
            happenings: Arc::new(happenings.collect()),
            older: 0,
            problem: problems.find(|it| !it.is_empty()).unwrap_or_default(),
        }
    }

    /// From the store, newest first: at most this many of the receipts that this member may see,
    /// after the one with this id. With no id they start with the newest.
    pub async fn stored_receipts(&self, after: &str, most: usize) -> Result<Vec<Receipt>, Error> {
        let (board, mut after, mut found) =
            (self.shared.ledger.board(), after.to_owned(), Vec::new());
        let database = &self.shared.records.database;
        while found.len() < most && database.has_content() {
            let from = after.clone();
            let rows = database.run(Mode::Read, move |it| {
                receipts::older_than(it, &from, receipts::SHOWN)
            });
            let rows = rows.await?;
            let Some(last) = rows.last() else { break };
            after.clone_from(&last.id);
            found.extend(
                rows.iter()
                    .flat_map(|row| &row.receipt)
                    .filter_map(|it| self.as_seen(it, &board)),
            );
        }
        found.truncate(most);
        Ok(found)
    }

    /// One that is too old to be on the board.
    pub async fn stored_receipt(&self, id: &str) -> Option<Receipt> {
        let (database, id) = (&self.shared.records.database, id.to_owned());
        let row = database
            .run(Mode::Read, move |it| receipts::get(it, &id))
            .await
            .ok()??;
        self.as_seen(&*row.receipt.ok()?, &self.shared.ledger.board())
    }

    fn as_seen(&self, receipt: &Receipt, board: &Board) -> Option<Receipt> {
        let is_seen = self.grant.sees_receipt(receipt, board);
        is_seen.then(|| self.grant.view_of_receipt(receipt, board))
    }

    /// One page. A team board's is the server's. Without that, it is what this deck has seen, and says so.
    pub async fn history(&self, wanted: HistoryQuery) -> History {
        let mut history = History::default();
        if let Err(denial) = self.grant.may_watch() {
            history.problem = denial.to_string();
            return history;
        }
        if let Backend::Server(client) = &self.shared.backend {
            match client.history(wanted.clone()).await {
                Ok(page) => (history.happenings, history.older) = (page.happenings, page.older),
                Err(why) => {
                    history.problem = format!("{why}, so this is only what this deck has seen")
                }
            }
            if history.problem.is_empty() {
                return history;
            }
        }
        match self.shared.journal.history(wanted, &self.grant).await {
            Ok(page) => (history.happenings, history.older) = (page.happenings, page.older),
            Err(error) => history.problem = format!("the history cannot be read: {error}"),
        }
        history
    }

    /// Takes the need or the reply with this full key off this member's list, on all their devices.
    pub async fn dismiss(&self, key: &str) -> Result<(), Error> {
        self.grant.may_watch()?;
        if let Backend::Server(client) = &self.shared.backend {
            return client.dismiss(key).await;
        }
        let board = self.view(self.shared.ledger.current());
        let needs = board.needs(fleet_proto::now());
        let is_it = |need: &&Need| {
            need.full_key() == key || need.full_key_once_landed().as_deref() == Some(key)
        };
        let keys = match needs.iter().find(is_it) {
            Some(need) if need.can_be_dismissed() => {
                [Some(key.into()), need.full_key_once_landed()]
            }
            Some(_) => return Err(Refusal::NotDismissible.into()),
            None => {
                let mut replies = board.unread_replies(fleet_proto::now()).into_iter();
                let reply = replies
                    .find(|it| it.full_key() == key)
                    .ok_or(Refusal::Over)?;
                [Some(reply.full_key()), None]
            }
        };
        let keys = keys.into_iter().flatten();
        let keys: Vec<String> = keys.map(|key| format!("{}{key}", self.prefix)).collect();
        let records = &self.shared.records;
        records
            .commit(move |it| keys.iter().try_for_each(|key| person::dismiss(it, key)))
            .await?;
        // The next board that is drawn must not list it.
        self.shared.ledger.current();
        Ok(())
    }

    /// A report that has been read is no need once its scout has landed.
    pub async fn note_report_read(&self, home: &str, task: &str) {
        let needs = self.board().needs(fleet_proto::now());
        let of_task = needs
            .iter()
            .filter(|need| need.home.id == home && need.id() == task);
        for key in of_task.filter_map(Need::full_key_once_landed) {
            if let Err(error) = self.dismiss(&key).await {
                tracing::warn!(%error, "a report that was read stays listed");
            }
        }
    }

    /// Tells a channel of what falls due for this member, for as long as this is awaited.
    pub async fn notify(self, channel: impl Channel) {
        notifier::keep_telling(self, channel).await;
    }

    /// Notes what has been printed or drawn, as `rules::asked_by` gives it.
    pub async fn note_shown(&self, shown: Vec<(CallId, String)>) -> Result<(), Error> {
        if shown.is_empty() {
            return Ok(());
        }
        let noted = self
            .shared
            .records
            .database
            .run(Mode::Write, move |transaction| {
                let mut shown = shown.iter();
                shown.try_for_each(|(call, question)| {
                    person::note_shown(transaction, call, question)
                })
            });
        Ok(noted.await?)
    }

    /// What was asked under the same name when that was last printed or drawn.
    pub async fn last_shown(
        &self,
        asked: Option<(CallId, String)>,
    ) -> Result<Option<String>, Error> {
        let Some((call, _)) = asked else {
            return Ok(None);
        };
        let database = &self.shared.records.database;
        Ok(database
            .run(Mode::Read, move |it| person::last_shown(it, &call))
            .await?)
    }
}
