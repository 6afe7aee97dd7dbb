//! How each agent is set up and started: with a scratch account, a made-up key and our model.

use serde_json::json;
use std::{
    ffi::OsString,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Program {
    Claude,
    Codex,
    Pi,
    /// That of the demo and of the fast tests.
    StandIn,
}

impl Program {
    pub(crate) fn harness(self) -> &'static str {
        match self {
            Self::Claude | Self::StandIn => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
        }
    }

    /// It asks before it runs a command. Like Firstmate's workers, this Codex has no daemon.
    pub(crate) fn command(self) -> &'static str {
        match self {
            Self::Claude => "claude --permission-mode default",
            Self::Codex => "codex -c notify=[] -a on-request -s read-only",
            Self::Pi => "ANTHROPIC_API_KEY=made-up pi --model anthropic/claude-sonnet-4-5",
            Self::StandIn => "~/stand-in/claude",
        }
    }

    /// What its screen shows once it takes a message.
    pub(crate) fn when_ready(self) -> &'static str {
        match self {
            Self::Claude | Self::StandIn => " mode on",
            Self::Codex => "GPT-5.5",
            Self::Pi => "(auto)",
        }
    }
}

/// Fails unless this process can reach nothing but itself, and is not root.
fn check_surroundings() {
    let devices = fs::read_to_string("/proc/net/dev").unwrap();
    let routes = fs::read_to_string("/proc/net/route").unwrap();
    let is_sealed = !devices.contains("eth") && routes.lines().count() <= 1;
    assert!(
        is_sealed && !rustix::process::geteuid().is_root(),
        "start these tests with tests/agents/run"
    );
}

/// Writes each agent's settings into the account, with these folders trusted, and gives all the
/// variables that they get.
pub(crate) fn set_up(
    account: &Path,
    model: &str,
    trusted: &[PathBuf],
) -> Vec<(&'static str, OsString)> {
    check_surroundings();
    let write = |file: &str, text: String| {
        fs::create_dir_all(account.join(file).parent().unwrap()).unwrap();
        fs::write(account.join(file), text).unwrap();
    };
    let trusted = trusted.iter().map(|it| it.display().to_string());
    let accepted = |folder| {
        (
            folder,
            json!({"hasTrustDialogAccepted": true, "allowedTools": []}),
        )
    };
    let projects: serde_json::Map<_, _> = trusted.clone().map(accepted).collect();
    write(
        ".claude.json",
        json!({"hasCompletedOnboarding": true, "projects": projects}).to_string(),
    );
    let projects: String = trusted
        .map(|it| format!("[projects.'{it}']\ntrust_level = 'trusted'\n"))
        .collect();
    write(
        ".codex/config.toml",
        format!(
            "model = 'gpt-5.5'\nmodel_provider = 'ours'\ncheck_for_update_on_startup = false\n\
             analytics.enabled = false\nnotice.model_migrations.'gpt-5.5' = 'gpt-6-sol'\n\
             features.default_mode_request_user_input = true\n\
             [model_providers.ours]\nname = 'ours'\nbase_url = '{model}/v1'\nenv_key = 'MADE_UP_KEY'\n\
             wire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0\n{projects}"
        ),
    );
    write(
        ".pi/agent/models.json",
        json!({"providers": {"anthropic": {"baseUrl": model}}}).to_string(),
    );
    fs::create_dir_all(account.join("stand-in")).unwrap();
    symlink(
        fleet_tests::program("deck"),
        account.join("stand-in/claude"),
    )
    .unwrap();

    let switches = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "PI_OFFLINE",
        "PI_SKIP_VERSION_CHECK",
    ];
    let values = [
        ("PI_TELEMETRY", "0"),
        ("CLAUDE_CODE_MAX_RETRIES", "1"),
        ("ANTHROPIC_BASE_URL", model),
        ("ANTHROPIC_AUTH_TOKEN", "made-up"),
        ("MADE_UP_KEY", "made-up"),
        ("LANG", "C.UTF-8"),
        ("SHELL", "/bin/sh"),
    ];
    let texts = switches.map(|name| (name, "1")).into_iter().chain(values);
    let places = [
        ("HOME", account.into()),
        ("PATH", std::env::var_os("PATH").unwrap()),
    ];
    texts
        .map(|(name, value)| (name, value.into()))
        .chain(places)
        .collect()
}
