//! Runs the scripts of `tests/browser/`, which drive a real Chromium.

use crate::{World, program};
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

fn on_path(names: &[&str]) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
    let mut paths = names
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    paths.find(|path| path.is_file())
}

/// The error says what is missing.
pub fn browser_script(file: &str, world: &World) -> Result<Command, &'static str> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("browser");
    let chromium = env::var_os("CHROMIUM").map(PathBuf::from);
    let chromium = chromium.or_else(|| on_path(&["chromium", "google-chrome", "chromium-browser"]));
    let node = on_path(&["node"]).filter(|_| folder.join("../../node_modules").is_dir());
    let needs = "it needs Chromium, Node, and `npm ci` in the top folder";
    let (node, chromium) = node.zip(chromium).ok_or(needs)?;
    let mut command = Command::new(node);
    command
        .arg("--test-reporter=spec")
        .arg(folder.join(file))
        .env_clear()
        .envs(world.env.iter().cloned())
        .envs(env::var_os("SCREENSHOTS").map(|folder| ("SCREENSHOTS", folder)))
        .env("CHROMIUM", chromium)
        .env("DECK", program("deck"))
        .env("FLEET", world.dir());
    Ok(command)
}

/// As [`browser_script`], for one that opens real windows of Chromium and of Firefox.
pub fn script_with_windows(file: &str, world: &World) -> Result<Command, &'static str> {
    let programs = on_path(&["Xvfb"]).zip(on_path(&["firefox-esr", "firefox"]));
    let (xvfb, firefox) = programs.ok_or("it needs Xvfb and Firefox")?;
    let mut command = browser_script(file, world)?;
    command.env("XVFB", xvfb).env("FIREFOX", firefox);
    Ok(command)
}
