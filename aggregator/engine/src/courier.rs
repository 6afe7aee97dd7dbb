//! Sees to it that some process carries on what waits, whichever process dies.
//!
//! A courier is `deck courier`: this program again, with no screen. It is started before a decision
//! is stored, and does nothing until its input closes, as that does when its parent has finished
//! with the order or has died. It then stands by while a board shows life, delivers while none does,
//! and exits when nothing waits.

use crate::{Door, Settings, ledger::Ledger};
use fleet_model::{
    board::Board,
    receipts::{Order, Receipt},
    rules,
};
use fleet_os::files;
use fleet_proto::now;
use fleet_store::{Database, Mode, receipts};
use std::{env, fs, io, path::PathBuf, process::Stdio, time::Duration};
use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
    time::{sleep, timeout},
};

const TICK: Duration = Duration::from_millis(500);
const START_PATIENCE: Duration = Duration::from_secs(10);
/// A board that has shown no life for this long has died, or is frozen.
const SILENCE: Duration = Duration::from_secs(3);

pub(crate) struct Couriers {
    /// Empty for the account's own fleet.
    server: String,
}

impl Couriers {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            server: settings.server.clone().unwrap_or_default(),
        }
    }

    /// Ends when the courier has left this terminal's session, with which it would otherwise die.
    async fn start(&self) -> io::Result<Child> {
        let program = env::current_exe()?;
        // An upgrade replaces the program under a board that is open.
        let name = program.to_string_lossy();
        let mut courier = Command::new(name.strip_suffix(" (deleted)").unwrap_or(&name))
            .args(["--server", &self.server, "courier"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut said = courier.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        timeout(START_PATIENCE, said.read_u8()).await??;
        Ok(courier)
    }

    /// The courier that finishes this order if this process does not.
    pub(crate) async fn escort(&self, order: &Order) -> Option<Child> {
        let verb = order.action.verb;
        match verb.is_decision() || verb.is_only_words() {
            true => self.start().await.ok(),
            false => None,
        }
    }

    /// Leaves a courier if anything waits, and else none.
    pub(crate) async fn hand_over(&self, escort: Option<Child>, ledger: &Ledger) {
        let own = ledger.own_receipts();
        let failure = match (own.iter().any(|it| has_step(it, &self.server)), escort) {
            (false, Some(mut idle)) => return drop(idle.start_kill()),
            (true, None) => self.start().await.err(),
            (true, Some(_)) | (false, None) => None,
        };
        let problem = failure.map(|error| {
            format!("no courier starts ({error}), so what waits goes only while a board is open")
        });
        ledger.set_notices("courier", Vec::from_iter(problem));
    }
}

/// On a team board, all that is stored here is orders that the server has not confirmed.
fn has_step(receipt: &Receipt, server: &str) -> bool {
    match server {
        "" => receipt.needs_a_courier(now()),
        _ => receipt.is_unconfirmed_decision(now()),
    }
}

/// A file that only the processes with these very settings share, as others may have other homes.
fn shared_file(settings: &Settings, ending: &str) -> PathBuf {
    let name = format!("courier-{}.{ending}", settings.fingerprint());
    settings.records_dir().join(name)
}

/// Tells the couriers that this board delivers, for as long as anything waits.
pub(crate) async fn keep_showing_life(door: Door) {
    let (ledger, settings) = (&door.0.ledger, &door.0.settings);
    let (server, file) = (
        Couriers::new(settings).server,
        shared_file(settings, "board"),
    );
    loop {
        let known = ledger.board().receipts.clone();
        if ledger.own_receipts().iter().any(|it| has_step(it, &server)) {
            let file = file.clone();
            let _ = tokio::task::spawn_blocking(|| fs::write(file, "alive")).await;
            sleep(TICK).await;
        } else {
            ledger.receipts_differ_from(&known).await;
        }
    }
}

/// Leaves a courier for whatever waits. A board calls this as it closes.
pub async fn leave_behind(door: &Door) {
    let _ = fs::remove_file(shared_file(&door.0.settings, "board"));
    if let Some(couriers) = &door.0.couriers {
        couriers.hand_over(None, &door.0.ledger).await;
    }
}

/// The right to be the one courier of these settings.
pub struct Post {
    settings: Settings,
    file: PathBuf,
    _lock: fs::File,
}

impl Post {
    /// `None` if another courier is next in line already.
    pub async fn take(settings: &Settings) -> io::Result<Option<Self>> {
        let file = shared_file(settings, "lock");
        if !settings.records_dir().exists() {
            return Ok(None);
        }
        // The one at the post may be about to exit, so one more waits for it, and no more than that.
        let next_in_line = files::lock_file(&shared_file(settings, "next"))?;
        if next_in_line.try_lock().is_err() {
            return Ok(None);
        }
        Ok(Some(Self {
            _lock: files::lock(&file).await?,
            settings: settings.clone(),
            file,
        }))
    }

    /// The state folder has been removed, and nothing more should be written there.
    pub fn is_abandoned(&self) -> bool {
        !self.file.exists()
    }

    /// Ends with true when something waits and no board delivers, and with false when nothing waits.
    pub async fn stand_by(&self) -> bool {
        let database = Database::in_folder(&self.settings.records_dir());
        let server = Couriers::new(&self.settings).server;
        while !self.is_abandoned() && database.has_content() {
            let open = database.run(Mode::Read, receipts::for_a_courier).await;
            if open.is_ok_and(|open| !open.iter().any(|it| has_step(it, &server))) {
                return false;
            }
            if !self.has_live_board() {
                return true;
            }
            sleep(TICK).await;
        }
        false
    }

    fn has_live_board(&self) -> bool {
        let file = shared_file(&self.settings, "board").metadata();
        let silence = file
            .and_then(|it| it.modified())
            .ok()
            .and_then(|it| it.elapsed().ok());
        silence.is_some_and(|silence| silence < SILENCE)
    }

    /// Ends when this engine has nothing left that it could deliver.
    pub async fn until_delivered(&self, door: &Door) {
        let (ledger, server) = (&door.0.ledger, Couriers::new(&self.settings).server);
        let can_deliver = |receipt: &Receipt, board: &Board| {
            let (verb, home) = (receipt.action().verb, board.home(receipt.home()));
            !server.is_empty() || home.is_some_and(|it| rules::check_home(verb, &it.state).is_ok())
        };
        loop {
            let (board, own) = (ledger.current(), ledger.own_receipts());
            let has_work = own
                .iter()
                .any(|it| has_step(it, &server) && can_deliver(it, &board));
            if !has_work || self.is_abandoned() {
                return;
            }
            sleep(TICK).await;
        }
    }
}
