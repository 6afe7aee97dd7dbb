//! Hands a dialog's text to the user's own editor, while the board has let go of the terminal.

use super::{app::App, dialogs::Dialog, editor::Edit};
use anyhow::{Result, ensure};
use std::io::Write;

pub(super) async fn edit_dialog(app: &mut App) {
    let Some((_, text)) = app.dialog.as_ref().and_then(Dialog::writing) else {
        return;
    };
    match edit(&text).await {
        Ok(edited) => app.edit(Edit::Replace(edited.trim_end().into())),
        Err(error) => app.say(format!("{error:#}; your text is as it was")),
    }
}

async fn edit(text: &str) -> Result<String> {
    let mut file = tempfile::Builder::new()
        .prefix("deck-")
        .suffix(".md")
        .tempfile()?;
    file.write_all(text.as_bytes())?;
    // The shell splits the variable, which may hold arguments.
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell
        .args(["-c", r#"eval "${VISUAL:-${EDITOR:-vi}}" '"$1"'"#, "deck"])
        .arg(file.path());
    let status = shell.status().await?;
    ensure!(status.success(), "$VISUAL or $EDITOR ended with {status}");
    Ok(fleet_os::files::read(file.path())?)
}
