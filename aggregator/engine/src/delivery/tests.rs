//! Dispatchers of one account, each standing for a process, with a sample home and no courier.

use super::*;
use crate::{Settings, ledger::Ledger, links, new_order};
use fleet_model::{
    reads::Target,
    receipts::{Order, Stage, Wait},
    verbs::{Action, Fields},
};
use fleet_store::{Database, Mode};
use std::time::Duration;
use tokio::{sync::oneshot, task::JoinSet};

struct Account {
    home: sample::Home,
    settings: Settings,
    _dir: tempfile::TempDir,
}

impl Account {
    fn with_calls(calls: &[&str]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let home = sample::Home::create(&dir.path().join("firstmate")).unwrap();
        calls
            .iter()
            .for_each(|id| home.call(id, "Which?", "why").unwrap());
        let config = [("NEW/config.toml", "wake_owner = false")];
        Self {
            settings: crate::settings::tests::load(dir.path(), &config, &[]).unwrap(),
            home,
            _dir: dir,
        }
    }

    fn answers_recorded(&self) -> usize {
        self.home
            .read("state/intake.log")
            .matches("chosen words")
            .count()
    }
}

struct Process {
    dispatcher: Arc<Dispatcher>,
    tasks: JoinSet<()>,
    links: JoinSet<()>,
}

async fn eventually<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let look = async {
        loop {
            match found() {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(90), look)
        .await
        .unwrap()
}

impl Process {
    async fn start(account: &Account) -> Self {
        let ledger = Arc::new(Ledger::new(account.settings.policy()));
        let records = Records::open(
            Database::in_folder(&account.settings.state_dir()),
            ledger.clone(),
        );
        let (hub, _) = Hub::new(&account.settings, ledger.clone(), Default::default());
        let mut tasks = JoinSet::new();
        tasks.spawn(ledger.clone().keep_publishing());
        tasks.spawn(records.clone().keep_following());
        let mut process = Self {
            dispatcher: Dispatcher::new(hub, records, AuditLog::default()),
            tasks,
            links: JoinSet::new(),
        };
        process.connect().await;
        process
    }

    async fn connect(&mut self) {
        let hub = &self.dispatcher.hub;
        self.links
            .spawn(links::keep(hub.clone(), links::Wanted::All));
        eventually(|| hub.ledger.current().homes[0].takes_answers().then_some(())).await;
    }

    /// As after a sleep: the home's cards are known, and there is no way to it yet.
    async fn disconnect(&mut self) {
        self.links.shutdown().await;
        let hub = &self.dispatcher.hub;
        let home = hub.ledger.ids().remove(0);
        eventually(|| hub.route(&home).err()).await;
        hub.ledger.start_asking_again(&home);
    }

    fn deliver(&mut self) {
        self.tasks.spawn(self.dispatcher.clone().keep_delivering());
    }

    fn answer_to(&self, call: &str, undo_secs: Option<u32>) -> Order {
        let board = self.dispatcher.hub.ledger.current();
        let home = &board.homes[0].state.id;
        let about = board.find(home, &Target::Task(call.into()), now()).unwrap();
        let given = Fields::from_iter([("text", "chosen words"), ("close", "done")]);
        Order {
            undo_secs,
            ..new_order(home, Verb::Answer.build(&about, &given, now()).unwrap())
        }
    }

    async fn submit(&self, order: &Order) -> Result<Receipt, Error> {
        self.dispatcher
            .submit(order.clone(), "dana", oneshot::channel().0)
            .await
    }

    async fn until(&self, order: &Order, stage: Stage) {
        let ledger = &self.dispatcher.hub.ledger;
        eventually(|| {
            ledger
                .current()
                .receipt(&order.id)
                .filter(|it| it.stage == stage)
                .map(drop)
        })
        .await;
    }

    async fn execute(&self, sql: &'static str) {
        let database = &self.dispatcher.records.database;
        database
            .run(Mode::Write, move |it| Ok(it.execute_batch(sql)?))
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn an_order_that_comes_again_acts_once_and_its_id_serves_no_other() {
    let account = Account::with_calls(&["a", "b"]);
    let process = Process::start(&account).await;
    let order = process.answer_to("a", None);
    let (first, second) = tokio::join!(process.submit(&order), process.submit(&order));
    assert_eq!(
        [first, second].map(|it| it.unwrap().stage),
        [Stage::Recorded; 2]
    );
    assert_eq!(account.answers_recorded(), 1);

    let other = Order {
        id: order.id,
        ..process.answer_to("b", None)
    };
    assert!(matches!(process.submit(&other).await, Err(Error::IdTaken)));
}

#[tokio::test]
async fn another_process_sends_what_one_left_waiting_unless_that_is_undone() {
    let account = Account::with_calls(&["a", "b"]);
    let first = Process::start(&account).await;
    let (kept, undone) = (
        first.answer_to("a", Some(1)),
        first.answer_to("b", Some(600)),
    );
    for order in [&kept, &undone] {
        assert!(first.submit(order).await.unwrap().awaits_undo());
    }
    drop(first);

    let mut second = Process::start(&account).await;
    second.deliver();
    let undo = |order: &Order| new_order("", Action::on_receipt(Verb::Withdraw, &order.id));
    assert_eq!(
        second.submit(&undo(&undone)).await.unwrap().stage,
        Stage::Withdrawn
    );
    second.until(&kept, Stage::Recorded).await;
    assert!(second.submit(&undo(&kept)).await.is_err());
    assert_eq!(account.answers_recorded(), 1);
}

#[tokio::test]
async fn answers_that_come_together_wait_their_turn_and_can_be_withdrawn_meanwhile() {
    let account = Account::with_calls(&["a", "b", "c"]);
    let script = account.home.read("bin/fm-captain-hold.sh");
    let gate = "\nwhile [ -e \"$FM_HOME/shut\" ]; do sleep 0.05; done\n";
    let path = account.home.dir.join("bin/fm-captain-hold.sh");
    sample::write_program(&path, &script.replacen('\n', gate, 1)).unwrap();
    let process = Process::start(&account).await;
    account.home.write("shut", "").unwrap();

    let [a, b, c] = ["a", "b", "c"].map(|call| process.answer_to(call, None));
    let behind = async {
        process.until(&a, Stage::Sending).await;
        let withdraw = async {
            process.until(&b, Stage::Waiting(Wait::Turn)).await;
            let order = new_order("", Action::on_receipt(Verb::Withdraw, &b.id));
            process.submit(&order).await.unwrap();
            std::fs::remove_file(account.home.dir.join("shut")).unwrap();
        };
        tokio::join!(process.submit(&b), process.submit(&c), withdraw)
    };
    let (first, (second, third, ())) = tokio::join!(process.submit(&a), behind);
    assert_eq!(
        [first, second, third].map(|it| it.unwrap().stage),
        [Stage::Recorded, Stage::Withdrawn, Stage::Recorded]
    );
    assert_eq!(account.answers_recorded(), 2);
}

#[tokio::test]
async fn an_outcome_that_cannot_be_stored_is_shown_and_stored_later() {
    let account = Account::with_calls(&["a"]);
    let process = Process::start(&account).await;
    let refuse_outcomes = "CREATE TRIGGER full BEFORE INSERT ON receipts WHEN NEW.recorded_at > 0
                           BEGIN SELECT RAISE(FAIL, 'the disk is full'); END";
    process.execute(refuse_outcomes).await;
    let order = process.answer_to("a", None);
    let said = process.submit(&order).await.unwrap_err().to_string();
    assert!(
        said.contains("recorded") && said.contains("the disk is full"),
        "{said}"
    );
    let ledger = &process.dispatcher.hub.ledger;
    assert_eq!(ledger.current().notices, [said]);

    process.execute("DROP TRIGGER full").await;
    process.until(&order, Stage::Recorded).await;
    eventually(|| ledger.current().notices.is_empty().then_some(())).await;
    assert_eq!(account.answers_recorded(), 1);
}

#[tokio::test]
async fn an_order_for_a_home_that_is_still_connecting_goes_when_it_has() {
    let account = Account::with_calls(&["a"]);
    let mut process = Process::start(&account).await;
    let order = process.answer_to("a", None);
    process.disconnect().await;

    let (dispatcher, (tell, stored)) = (process.dispatcher.clone(), oneshot::channel());
    let submitted = tokio::spawn(async move { dispatcher.submit(order, "dana", tell).await });
    stored.await.unwrap();
    process.connect().await;
    assert_eq!(submitted.await.unwrap().unwrap().stage, Stage::Recorded);
    assert_eq!(account.answers_recorded(), 1);
}

#[tokio::test]
async fn a_read_of_a_home_that_is_still_connecting_waits_for_it() {
    let account = Account::with_calls(&["a"]);
    let mut process = Process::start(&account).await;
    process.disconnect().await;

    let hub = process.dispatcher.hub.clone();
    let home = hub.ledger.ids().remove(0);
    let mut read = Box::pin(hub.read(&home, Read::of_task(ReadKind::Question, "a")));
    assert!(futures_util::poll!(&mut read).is_pending());
    process.connect().await;
    assert!(read.await.unwrap().can_reconcile);
}
