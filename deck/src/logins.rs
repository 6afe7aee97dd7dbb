//! Keeps the invitation to each team server: in the OS keyring, or in a private file where there is
//! none.

use crate::exit::Exit;
use anyhow::Result;
use fleet_engine::{Settings, json_file};
use fleet_proto::tls::Invitation;
use std::{collections::BTreeMap, path::PathBuf};

type Logins = BTreeMap<String, String>;

/// The one spelling of a server's address, with the usual port if it has none.
pub(crate) fn address(typed: &str) -> String {
    let address = typed
        .trim()
        .trim_start_matches("https://")
        .trim_end_matches('/')
        .to_lowercase();
    if address.contains(':') && !address.ends_with(']') {
        address
    } else {
        format!("{address}:7447")
    }
}

fn file(settings: &Settings) -> PathBuf {
    settings.state_dir().join("logins.json")
}

/// The keyring blocks, and may show a dialog.
async fn keyring<T: Send + 'static>(
    settings: &Settings,
    address: &str,
    ask: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T> {
    anyhow::ensure!(settings.keyring, "the keyring is turned off");
    let address = address.to_owned();
    Ok(
        tokio::task::spawn_blocking(move || ask(keyring::Entry::new("fleet-deck", &address)?))
            .await??,
    )
}

/// Returns what the file held before.
async fn set_in_file(
    settings: &Settings,
    address: &str,
    invitation: Option<String>,
) -> Result<Option<String>> {
    let _lock = json_file::lock(&file(settings)).await?;
    let mut logins: Logins = json_file::read(&file(settings))?.unwrap_or_default();
    let before = logins.remove(address);
    if before.is_some() || invitation.is_some() {
        logins.extend(invitation.map(|invitation| (address.into(), invitation)));
        json_file::write(&file(settings), &logins)?;
    }
    Ok(before)
}

/// Returns where it went, in words.
pub(crate) async fn keep(
    settings: &Settings,
    address: &str,
    invitation: &Invitation,
) -> Result<String> {
    let secret = invitation.reveal();
    let kept = keyring(settings, address, move |entry| entry.set_password(&secret))
        .await
        .is_ok();
    set_in_file(settings, address, (!kept).then(|| invitation.reveal())).await?;
    Ok(if kept {
        "the OS keyring".into()
    } else {
        format!(
            "{} (mode 0600), as there is no keyring here",
            file(settings).display()
        )
    })
}

pub(crate) async fn find(settings: &Settings, address: &str) -> Result<Invitation> {
    let stored = match json_file::read::<Logins>(&file(settings))?
        .unwrap_or_default()
        .remove(address)
    {
        None => keyring(settings, address, |entry| entry.get_password())
            .await
            .ok(),
        in_file => in_file,
    };
    let missing = || {
        Exit::Usage.because(format!(
            "there is no login for {address}, or the keyring is locked; run `deck login {address}`"
        ))
    };
    stored
        .and_then(|text| text.parse().ok())
        .ok_or_else(missing)
}

/// Returns whether there was a login.
pub(crate) async fn forget(settings: &Settings, address: &str) -> Result<bool> {
    let in_keyring = keyring(settings, address, |entry| entry.delete_credential())
        .await
        .is_ok();
    Ok(set_in_file(settings, address, None).await?.is_some() || in_keyring)
}
