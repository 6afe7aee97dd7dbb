//! Sends a file of this machine to a home's host.

use anyhow::{Context, Result};
use fleet_engine::Fleet;
use fleet_model::Refusal;
use std::{io::Read, path::Path};

/// Gives the line by which a text names it.
pub(crate) async fn attach(fleet: &Fleet, home: &str, file: &Path) -> Result<String> {
    let named = || format!("{} cannot be attached", file.display());
    let (mut opened, mut content) = (fleet_os::files::open(file).with_context(named)?, Vec::new());
    let size = opened.metadata()?.len() as usize;
    if size > fleet_proto::ATTACHMENT_BYTES {
        return Err(Refusal::BadAttachment(size)).with_context(named);
    }
    opened.read_to_end(&mut content).with_context(named)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    Ok(fleet.attach(home, &name, &content).await?)
}
