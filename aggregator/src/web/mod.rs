//! The board in a browser. It presents the model, and everything it reads or sends goes through
//! `Access`, as on the gRPC side.

mod address;
mod assets;
mod devices;
mod guard;
mod listener;
mod live;
mod markdown;
mod orders;
mod outbox;
mod page;
mod pages;
mod pairing;
mod push;
mod routes;
mod site;
mod uptime;
mod visitor;

pub use devices::Devices;

use crate::{Duty, Fleet, Settings, access::Collected, delivery::AuditLog, discovery::DialInHosts};
use anyhow::Result;
use listener::Listener;
use site::Site;
use std::{
    io::{self, IsTerminal, Write},
    sync::Arc,
};
use tokio::task::JoinSet;

/// Serves in the background until it is finished.
pub struct Server {
    site: Arc<Site>,
    tasks: JoinSet<()>,
    /// `None` where a team server collects.
    own_fleet: Option<Fleet>,
}

impl Server {
    /// Collects this account's fleet, and serves it to its captain.
    pub async fn for_account(settings: &Settings, listen: &str, is_sample: bool) -> Result<Self> {
        let listener = Listener::bind(&settings.web, listen).await?;
        let (duty, state) = (Duty::Attend { has_bell: false }, settings.state_dir());
        let (fleet, collected) = Fleet::collecting(
            settings,
            duty,
            &state,
            AuditLog::default(),
            DialInHosts::new(),
        );
        let site = Site::open(
            settings,
            collected,
            Devices::of_account(settings),
            &listener,
            is_sample,
        );
        Ok(Self::start(site.await?, listener, Some(fleet)))
    }

    pub(crate) async fn for_team(
        settings: &Settings,
        fleet: Collected,
        listen: &str,
    ) -> Result<Self> {
        let listener = Listener::bind(&settings.web, listen).await?;
        let site = Site::open(
            settings,
            fleet,
            Devices::of_team(settings),
            &listener,
            false,
        );
        Ok(Self::start(site.await?, listener, None))
    }

    fn start(site: Arc<Site>, listener: Listener, own_fleet: Option<Fleet>) -> Self {
        let mut tasks = JoinSet::new();
        tasks.spawn(site.clone().keep_roll());
        tasks.spawn(uptime::keep(site.clone()));
        tasks.spawn(push::keep(site.clone()));
        tasks.spawn(listener.serve(routes::router(site.clone())));
        Self {
            site,
            tasks,
            own_fleet,
        }
    }

    /// Where browsers reach it.
    pub fn url(&self) -> String {
        self.site.address.origin()
    }

    /// Stops serving, and sends the decisions that were still waiting.
    pub async fn finish(mut self) {
        self.tasks.shutdown().await;
        self.site.outbox.flush().await;
        self.site.uptime.save();
        if let Some(fleet) = &self.own_fleet {
            fleet.save();
        }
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
