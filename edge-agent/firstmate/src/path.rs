//! The PATH that Firstmate's own remote worker gives its jobs. An SSH command gets a far shorter
//! one.

use crate::files;
use std::{
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

const IN_ACCOUNT: [&str; 7] = [
    ".asdf/shims",
    ".asdf/installs/*/*/bin",
    ".local/share/mise/shims",
    ".mise/shims",
    ".local/share/mise/installs/*/*/bin",
    ".mise/installs/*/*/bin",
    ".nix-profile/bin",
];
const IN_SYSTEM: [&str; 7] = [
    "/run/current-system/sw/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
    "/usr/sbin",
    "/sbin",
];

pub(crate) fn worker_dirs(root: &Path, account: &Path) -> Vec<PathBuf> {
    let mut dirs = vec![root.join("bin"), account.join(".local/bin")];
    dirs.extend(nvm_default(account));
    dirs.extend(IN_ACCOUNT.iter().flat_map(|pattern| find(account, pattern)));
    let per_user = std::env::var("USER")
        .map(|user| PathBuf::from(format!("/etc/profiles/per-user/{user}/bin")));
    dirs.extend(
        per_user
            .into_iter()
            .chain(IN_SYSTEM.map(PathBuf::from))
            .filter(|dir| dir.is_dir()),
    );
    dirs
}

/// The first program of this name in these folders.
pub(crate) fn program(dirs: &[PathBuf], name: &str) -> Option<PathBuf> {
    let can_be_run = |about: Metadata| about.is_file() && about.mode() & 0o111 != 0;
    let mut files = dirs.iter().map(|dir| dir.join(name));
    files.find(|file| file.is_absolute() && file.metadata().is_ok_and(can_be_run))
}

/// The paths under `base` that match a glob pattern, in order.
pub(crate) fn find(base: &Path, pattern: &str) -> Vec<PathBuf> {
    // This runs for every script, and a glob looks at each folder above `base` before it fails.
    let fixed_parts = pattern.split('/').take_while(|part| !part.contains('*'));
    if !base.join(PathBuf::from_iter(fixed_parts)).exists() {
        return Vec::new();
    }
    let pattern = format!(
        "{}/{pattern}",
        glob::Pattern::escape(&base.to_string_lossy())
    );
    glob::glob(&pattern)
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}

/// `[20, 9, 0]` for `v20.9.0`.
pub(crate) fn version_numbers(version: &str) -> Vec<u32> {
    let parts = version.trim_start_matches('v').split('.');
    parts.map_while(|part| part.parse().ok()).collect()
}

/// The Node that nvm's `default` alias selects, or else its newest.
fn nvm_default(account: &Path) -> Option<PathBuf> {
    let alias = |name: &String| {
        Some(
            files::read(&account.join(".nvm/alias").join(name))
                .ok()?
                .trim()
                .to_owned(),
        )
    };
    let selector = std::iter::successors(Some("default".to_owned()), alias)
        .take(9)
        .last()?;
    if selector == "system" {
        return None;
    }
    let wanted = version_numbers(&selector);
    find(account, ".nvm/versions/node/*/bin")
        .into_iter()
        .max_by_key(|bin| {
            let version = version_numbers(
                &bin.parent()
                    .and_then(Path::file_name)
                    .unwrap_or_default()
                    .to_string_lossy(),
            );
            (version.starts_with(&wanted), version)
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn follows_the_nvm_alias_and_keeps_the_workers_order() {
        let account = tempfile::tempdir().unwrap();
        let at = |path: &str| account.path().join(path);
        for dir in [
            ".nvm/versions/node/v20.9.0/bin",
            ".nvm/versions/node/v20.10.0/bin",
            ".nvm/versions/node/v22.1.0/bin",
            ".nvm/alias/lts",
            ".asdf/shims",
        ] {
            fs::create_dir_all(at(dir)).unwrap();
        }
        fs::write(at(".nvm/alias/default"), "lts/iron\n").unwrap();
        fs::write(at(".nvm/alias/lts/iron"), "v20\n").unwrap();
        let dirs = worker_dirs(Path::new("/fm"), account.path());
        assert_eq!(
            dirs[..4],
            [
                "/fm/bin".into(),
                at(".local/bin"),
                at(".nvm/versions/node/v20.10.0/bin"),
                at(".asdf/shims")
            ]
        );
    }
}
