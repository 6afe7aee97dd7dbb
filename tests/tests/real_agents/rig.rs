//! One home named `reef`, on this account or behind SSH, with real panes and a model.

use crate::{
    model::Model,
    programs::{self, Program},
    window::{Backend, Window},
};
use fleet_tests::*;
use sample::Home;
use serde_json::{Value, json};
use std::{
    ffi::OsString,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

pub(crate) const SESSION: &str = "büro";
/// The agents trust the worktrees of these tasks, and no others.
const TASKS: [&str; 4] = ["work", "api", "api-v2", "v1.2"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    Local,
    /// Through the edge agent.
    Ssh,
    /// Through `fm-on.sh`, as a mate of the captain.
    #[cfg_attr(not(feature = "real-firstmate"), allow(dead_code))]
    Fallback,
}

pub(crate) struct Rig {
    pub(crate) tmux: Tmux,
    herdr: Option<RealHerdr>,
    _host: Option<SshHost>,
    pub(crate) model: Model,
    pub(crate) home: Home,
    pub(crate) account: PathBuf,
    pub(crate) agents_env: Vec<(&'static str, OsString)>,
    settings: String,
    pub(crate) world: World,
}

impl Rig {
    pub(crate) fn new(route: Route) -> Self {
        let mut world = World::default();
        let (account, tools) = match route {
            Route::Local => (world.fleet.account(), world.dir().join("bin")),
            _ => (
                world.fleet.host("reef-host"),
                world.fleet.host("reef-host").join(".local/bin"),
            ),
        };
        let home = match route {
            Route::Fallback => world.remote_mate("reef"),
            _ => Home::create(&account.join("reef")).unwrap(),
        };
        if let Some(root) = std::env::var_os("FIRSTMATE_ROOT") {
            use_real_firstmate(&home, root.as_ref(), &tools);
        }
        let mut settings = "controls = true\n[[home]]\nlabel = 'reef'\n".to_owned();
        if route != Route::Fallback {
            settings += &format!("path = '{}'\n", home.dir.display());
        }
        let host = (route == Route::Ssh).then(|| {
            settings += "host = 'reef-host'\n";
            world
                .fleet
                .install_agent("reef-host", &program("edge-agent"))
                .unwrap();
            SshHost::start(&mut world, "reef-host", Kind::Russh, "")
        });
        world.config(&settings);

        let model = Model::start();
        let mut trusted = TASKS.map(|task| home.dir.join("work").join(task)).to_vec();
        trusted.push(home.dir.clone());
        let agents_env = programs::set_up(&account, &model.address, &trusted);
        let tmux = Tmux::start(account.join("tmux.sock"), SESSION, agents_env.clone());
        tmux.make_default(&tools);
        Self {
            tmux,
            herdr: None,
            _host: host,
            model,
            home,
            account,
            agents_env,
            settings,
            world,
        }
    }

    #[cfg(feature = "real-herdr")]
    pub(crate) fn with_herdr(mut self) -> Self {
        self.herdr = Some(RealHerdr::start(&self.account, &self.agents_env));
        self
    }

    pub(crate) fn add_setting_of_home(&self, line: &str) {
        self.world.config(&format!("{}{line}\n", self.settings));
    }

    /// Runs this shell code whenever a local board calls tmux.
    pub(crate) fn before_each_tmux_command(&self, code: &str) {
        prepend_to(&self.world.dir().join("bin/tmux"), code);
    }

    /// A shell in a new pane.
    pub(crate) fn shell(&self, name: &str, folder: &Path) -> Window<'_> {
        match &self.herdr {
            Some(herdr) => {
                fs::create_dir_all(folder).unwrap();
                let made = herdr.ask("workspace.create", json!({"label": name, "cwd": folder}));
                let id = made["root_pane"]["pane_id"].as_str().unwrap().into();
                Window {
                    backend: Backend::Herdr(herdr),
                    id,
                    folder: folder.into(),
                }
            }
            None => shell_in(&self.tmux, name, folder),
        }
    }

    pub(crate) fn first_mate(&self, program: Program) -> Window<'_> {
        start(self.shell("main", &self.home.dir), program)
    }

    /// A task with an open question, whose pane has only a shell so far.
    pub(crate) fn task(&self, id: &str, harness: &str, worktree: &Path) -> Window<'_> {
        let window = self.shell(&format!("fm-{id}"), worktree);
        self.home
            .start(id, "Some work", "needs-decision [key=k]: which?")
            .unwrap();
        let mut facts = vec![
            ("window", format!("{SESSION}:fm-{id}")),
            ("harness", harness.into()),
            ("worktree", worktree.display().to_string()),
        ];
        if self.herdr.is_some() {
            facts.extend([
                ("backend", "herdr".into()),
                ("window", format!("default:{}", window.id)),
                ("herdr_session", "default".into()),
                ("herdr_pane_id", window.id.clone()),
            ]);
        }
        for (name, value) in facts {
            self.home.set_fact(id, name, &value).unwrap();
        }
        window
    }

    pub(crate) fn worker(&self, id: &str, program: Program) -> Window<'_> {
        start(
            self.task(id, program.harness(), &self.home.dir.join("work").join(id)),
            program,
        )
    }

    pub(crate) fn steer(&self, task: &str, words: &str) -> Ran {
        self.world
            .deck(&["steer", &format!("reef/{task}"), "--", words])
    }

    pub(crate) fn reply_directly(&self, task: &str, words: &str) -> Ran {
        self.world.deck(&[
            "reply",
            &format!("reef/{task}"),
            "--direct",
            "--text",
            words,
        ])
    }

    pub(crate) fn message(&self, words: &str) -> Ran {
        self.world.deck(&["message", "--home", "reef", "--", words])
    }

    /// Waits for a need of this kind that holds these words.
    #[track_caller]
    pub(crate) fn need(&self, kind: &str, words: &str) -> Value {
        let mut needs = Vec::new();
        let is_it = |need: &Value| need["kind"] == kind && need.to_string().contains(words);
        let has_come = within(PATIENCE, || {
            needs = self.needs();
            needs.iter().any(is_it)
        });
        assert!(has_come, "no {kind} with {words:?} in {needs:#?}");
        needs.into_iter().find(is_it).unwrap()
    }

    /// With those for later.
    pub(crate) fn needs(&self) -> Vec<Value> {
        let listed = self
            .world
            .deck(&["needs", "--home", "reef", "--json"])
            .json();
        ["needs", "later"]
            .iter()
            .flat_map(|it| listed[it].as_array().unwrap().clone())
            .collect()
    }

    pub(crate) fn choose(&self, task: &str, answer: &[&str]) -> Ran {
        self.world
            .deck(&[&["choose", &format!("reef/{task}")], answer].concat())
    }

    pub(crate) fn is_key_open(&self, task: &str) -> bool {
        !self
            .home
            .read(&format!("state/{task}.status"))
            .contains("resolved")
    }

    pub(crate) fn newest_receipt(&self) -> Value {
        self.world.deck(&["receipts", "--json"]).json()["receipts"][0].take()
    }

    /// The doctor's level, finding and fix about the first mate, in one line.
    pub(crate) fn doctor(&self) -> String {
        let report = self
            .world
            .deck(&["doctor", "--home", "reef", "--json"])
            .json();
        let mut checks = report["homes"][0]["checks"].as_array().unwrap().iter();
        let check = checks.find(|it| it["name"] == "first mate").unwrap();
        ["level", "detail", "fix"]
            .map(|it| check[it].as_str().unwrap())
            .join(" | ")
    }

    #[track_caller]
    pub(crate) fn until_doctor_says(&self, words: &str) {
        let has_said = within(PATIENCE, || self.doctor().contains(words));
        assert!(has_said, "not {words:?} but {:?}", self.doctor());
    }
}

/// Only the scripts are linked. With the checkout's settings for agents, the model would be asked
/// to run a session.
fn use_real_firstmate(home: &Home, root: &Path, tools: &Path) {
    fs::remove_dir_all(home.dir.join("bin")).unwrap();
    symlink(root.join("bin"), home.dir.join("bin")).unwrap();
    fs::copy(root.join(".tasks.toml"), home.dir.join(".tasks.toml")).unwrap();
    fs::create_dir_all(tools).unwrap();
    for tool in ["jq", "node", "tasks-axi"] {
        symlink(on_path(tool), tools.join(tool)).unwrap();
    }
}

pub(crate) fn shell_in<'a>(tmux: &'a Tmux, name: &str, folder: &Path) -> Window<'a> {
    fs::create_dir_all(folder).unwrap();
    let shell = "PS1='❯ ' bash --norc --noprofile";
    let place = ["-n", name, "-c", folder.to_str().unwrap(), shell];
    let id = tmux.run(&[&["new-window", "-dP", "-F", "#{pane_id}"], &place[..]].concat());
    Window {
        backend: Backend::Tmux(tmux),
        id,
        folder: folder.into(),
    }
}

pub(crate) fn start(shell: Window<'_>, program: Program) -> Window<'_> {
    shell.start(program);
    shell
}
