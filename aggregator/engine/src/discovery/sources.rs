//! The lists and folders in which homes are looked for.

use super::{Location, Place};
use crate::{
    Settings,
    settings::{HomeSettings, Surroundings},
};
use firstmate::registry;
use fleet_os::{files, lane::briefly};
use std::path::{Path, PathBuf};

fn local(around: &Surroundings, label: &str, path: &str) -> Location {
    Location::new(
        Place::Here,
        &around.expand(path).to_string_lossy(),
        "",
        label.trim(),
    )
}

/// The home of a `[[home]]` that has a path.
pub(super) fn configured(around: &Surroundings, home: &HomeSettings) -> Location {
    match home.host.as_str() {
        "" if home.root.is_empty() => local(around, &home.label, &home.path),
        "" => Location {
            root: local(around, "", &home.root).path,
            ..local(around, &home.label, &home.path)
        },
        host => Location::new(Place::Ssh(host.into()), &home.path, &home.root, &home.label),
    }
}

/// `label=path`, or a path alone.
fn entry(around: &Surroundings, text: &str) -> Option<Location> {
    let text = unquoted(text);
    let (label, path) = text
        .split_once('=')
        .filter(|(label, _)| !label.contains('/'))
        .unwrap_or(("", text));
    let (label, path) = (unquoted(label), unquoted(path));
    (!path.is_empty()).then(|| local(around, label, path))
}

/// People quote a path that has a space in it, as they would for a shell.
fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(text)
}

/// The homes that someone named. They show whatever state they are in.
pub(super) fn explicit(settings: &Settings, notices: &mut Vec<String>) -> Vec<Location> {
    let around = &settings.surroundings;
    let lists = ["FLEET_DECK_HOMES", "FM_FLOW_HOMES"]
        .iter()
        .filter_map(|name| around.variables.get(*name));
    let mut named: Vec<Location> = lists
        .flat_map(|list| list.split([' ', ',', '\t', '\n']))
        .filter_map(|text| entry(around, text))
        .collect();
    named.extend(
        settings
            .home
            .iter()
            .filter(|home| !home.path.is_empty())
            .map(|home| configured(around, home)),
    );
    if let Some(file) = around.old_file("homes.conf") {
        let text = files::read(&file)
            .inspect_err(|error| notices.push(format!("{}: {error}", file.display())))
            .unwrap_or_default();
        for (number, line) in (1..)
            .zip(text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        {
            let is_sound = line.contains(['=', '/']) && !line.contains(['\0', '\u{fffd}']);
            match entry(around, line) {
                Some(home) if is_sound => named.push(home),
                _ if notices.len() < 20 => notices.push(format!(
                    "{}: line {number} is not `label=path` in UTF-8; mend it",
                    file.display()
                )),
                _ => {}
            }
        }
    }
    named
}

/// A folder that does not answer counts as having it, so that it is shown with that problem.
pub(super) fn has_snapshot(root: &Path) -> bool {
    briefly(root, |root| {
        root.join("bin/fm-bearings-snapshot.sh").is_file()
    })
    .unwrap_or(true)
}

/// `FM_HOME` and `~/firstmate`, where a captain's own home usually is.
pub(super) fn usual(around: &Surroundings) -> Vec<Location> {
    let old = || {
        let text = files::read(&around.old_file("fm_home")?).ok()?;
        Some(unquoted(&text).to_owned()).filter(|path| !path.is_empty())
    };
    let mut named: Vec<Location> = around
        .variables
        .get("FM_HOME")
        .cloned()
        .or_else(old)
        .iter()
        .map(|path| local(around, "", path))
        .collect();
    if let (Some(home), Some(root)) = (named.first_mut(), around.variables.get("FM_ROOT_OVERRIDE"))
    {
        home.root.clone_from(root);
    }
    named.extend(checkouts(around, [around.account.join("firstmate")]));
    named
}

/// The treehouse slots that have a crew.
pub(super) fn treehouse(around: &Surroundings, agent_dirs: &[String]) -> Vec<Location> {
    let pattern = format!(
        "{}/.treehouse/*/*/firstmate",
        glob::Pattern::escape(&around.account.to_string_lossy())
    );
    let crewed = glob::glob(&pattern)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|dir| {
            briefly(dir, has_a_crew).unwrap_or(true)
                || agent_dirs.iter().any(|cwd| Path::new(cwd) == dir)
        });
    checkouts(around, crewed)
}

fn has_a_crew(slot: &Path) -> bool {
    registry::is_lived_in(slot)
        || registry::lease_holder(slot).is_some()
        || registry::presented_label(slot).is_some()
}

fn checkouts(around: &Surroundings, dirs: impl IntoIterator<Item = PathBuf>) -> Vec<Location> {
    let found = dirs.into_iter().filter(|dir| has_snapshot(dir));
    found
        .map(|dir| local(around, "", &dir.to_string_lossy()))
        .collect()
}
