//! The board in a browser. It presents the model, and reads and acts only through each visitor's
//! `Fleet`.

mod address;
mod assets;
mod devices;
mod guard;
mod listener;
mod live;
mod markdown;
mod orders;
mod page;
mod pages;
mod pairing;
mod presence;
mod push;
mod routes;
mod scripts;
mod site;
mod uptime;
mod visitor;

pub use devices::Devices;
pub use listener::Listener;

use anyhow::Result;
use fleet_engine::{Door, Settings};
use site::Site;
use std::{
    io::{self, IsTerminal, Write},
    sync::Arc,
    time::Duration,
};
use tokio::task::JoinSet;

/// How long a server that is stopping waits for its last sends.
const LAST_SENDS: Duration = Duration::from_secs(20);

/// Serves in the background until it is finished.
pub struct Server {
    site: Arc<Site>,
    tasks: JoinSet<()>,
}

impl Server {
    pub async fn start(
        settings: &Settings,
        listener: Listener,
        door: &Door,
        devices: Devices,
        is_sample: bool,
    ) -> Result<Self> {
        let site = Site::open(settings, door.clone(), devices, &listener, is_sample).await?;
        let mut tasks = JoinSet::new();
        tasks.spawn(site.clone().keep_roll());
        tasks.spawn(uptime::keep(site.clone()));
        tasks.spawn(push::keep(site.clone()));
        tasks.spawn(listener.serve(routes::router(site.clone())));
        Ok(Self { site, tasks })
    }

    /// Where browsers reach it.
    pub fn url(&self) -> String {
        self.site.address.origin()
    }

    /// Stops serving, and sends the decisions that could still have been undone.
    pub async fn finish(mut self) {
        self.tasks.shutdown().await;
        self.site.stopping.cancel();
        self.site.orders.close();
        let _ = tokio::time::timeout(LAST_SENDS, self.site.orders.wait()).await;
        self.site.uptime.save();
    }
}

/// Prints a pairing link, and for a person also its QR code.
pub fn print_link(link: &str) -> io::Result<()> {
    use qrcode::render::unicode::Dense1x2;
    if io::stderr().is_terminal()
        && let Ok(code) = qrcode::QrCode::new(link)
    {
        // Black on white, whatever the terminal's own colours.
        for line in code.render::<Dense1x2>().build().lines() {
            writeln!(io::stderr(), "\x1b[30;107m{line}\x1b[0m")?;
        }
        writeln!(
            io::stderr(),
            "This link pairs one browser, within ten minutes:"
        )?;
    }
    writeln!(io::stdout(), "{link}")
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
