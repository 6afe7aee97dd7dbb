//! What OpenSSH itself says about a host: its settings (`ssh -G`) and its keys (`ssh-keygen -F`).

use super::{Fault, Host, system};
use firstmate::{Priority, process};
use fleet_proto::Link;
use russh::keys::{PublicKey, parse_public_key_base64};
use std::{path::PathBuf, time::Duration};
use tokio::process::Command;

const DEADLINE: Duration = Duration::from_secs(10);

/// The settings that the built-in client honours only at these values, or when they are not set.
const PLAIN: [(&str, &[&str]); 17] = [
    ("proxyjump", &["none"]),
    ("proxycommand", &["none"]),
    ("controlpath", &["none"]),
    ("certificatefile", &[]),
    ("pkcs11provider", &["none"]),
    ("knownhostscommand", &["none"]),
    ("revokedhostkeys", &["none"]),
    ("bindaddress", &[]),
    ("bindinterface", &[]),
    ("setenv", &[]),
    ("addressfamily", &["any"]),
    ("stricthostkeychecking", &["true", "yes", "ask"]),
    ("verifyhostkeydns", &["false", "no"]),
    ("checkhostip", &["false", "no"]),
    ("requiredrsasize", &["1024"]),
    ("nohostauthenticationforlocalhost", &["false", "no"]),
    ("pubkeyauthentication", &["true", "yes"]),
];

pub(super) struct Resolved(Vec<(String, String)>);

#[derive(Default)]
pub(super) struct KnownKeys {
    pub(super) trusted: Vec<PublicKey>,
    pub(super) revoked: Vec<PublicKey>,
    /// A certificate authority vouches for the host.
    pub(super) certified: bool,
}

impl Resolved {
    pub(super) async fn ask(host: &Host) -> Result<Self, Fault> {
        let output = process::run(
            &mut system::command(host, "-G"),
            "",
            DEADLINE,
            Priority::Prompt,
        )
        .await
        .map_err(system::missing)?;
        match output.code {
            Some(0) => Ok(Self::parse(&output.stdout)),
            _ => Err(host.fault(Link::Offline, output.cause())),
        }
    }

    fn parse(text: &str) -> Self {
        Self(
            text.lines()
                .filter_map(|line| line.split_once(' '))
                .map(|(key, value)| (key.to_lowercase(), value.into()))
                .collect(),
        )
    }

    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub(super) fn get<'a>(&'a self, key: &'a str) -> &'a str {
        self.all(key).next().unwrap_or_default()
    }

    /// `ssh -G` leaves `~` and the `%` tokens in a path.
    pub(super) fn path(&self, text: &str) -> PathBuf {
        let account = std::env::home_dir().unwrap_or_default();
        let tokens = [
            ("%d", &*account.to_string_lossy()),
            ("%h", self.get("hostname")),
            ("%n", self.get("host")),
            ("%p", self.get("port")),
            ("%r", self.get("user")),
        ];
        let text = tokens.iter().fold(text.to_owned(), |text, (token, value)| {
            text.replace(token, value)
        });
        text.strip_prefix("~/")
            .map_or_else(|| text.as_str().into(), |inside| account.join(inside))
    }

    /// Zero if the user has set none.
    pub(super) fn connect_timeout(&self) -> Duration {
        Duration::from_secs(self.get("connecttimeout").parse().unwrap_or(0))
    }

    pub(super) fn identities(&self) -> Vec<PathBuf> {
        self.all("identityfile")
            .map(|file| self.path(file))
            .collect()
    }

    /// The setting that only the system's ssh can honour, if there is one.
    pub(super) fn beyond_builtin(&self) -> Option<&'static str> {
        let unusual = PLAIN
            .iter()
            .find(|(key, plain)| self.all(key).any(|value| !plain.contains(&value)));
        let certified = self
            .identities()
            .iter()
            .any(|file| PathBuf::from(format!("{}-cert.pub", file.display())).exists());
        unusual
            .map(|(key, _)| *key)
            .or(certified.then_some("certificatefile"))
    }

    pub(super) async fn known_keys(&self) -> Result<KnownKeys, Fault> {
        let name = match (self.get("hostkeyalias"), self.get("port")) {
            ("", "22") => self.get("hostname").to_owned(),
            ("", port) => format!("[{}]:{port}", self.get("hostname")),
            (alias, _) => alias.to_owned(),
        };
        let mut known = KnownKeys::default();
        for file in ["userknownhostsfile", "globalknownhostsfile"]
            .iter()
            .flat_map(|key| self.files(self.get(key)))
        {
            let mut lookup = Command::new("ssh-keygen");
            lookup.arg("-F").arg(&name).arg("-f").arg(file);
            let output = process::run(&mut lookup, "", DEADLINE, Priority::Prompt)
                .await
                .map_err(system::missing)?;
            for line in output.stdout.lines().filter(|line| !line.starts_with('#')) {
                let key = line
                    .split_whitespace()
                    .find_map(|word| parse_public_key_base64(word).ok());
                match line.split_whitespace().next() {
                    Some("@revoked") => known.revoked.extend(key),
                    Some("@cert-authority") => known.certified = true,
                    _ => known.trusted.extend(key),
                }
            }
        }
        Ok(known)
    }

    /// The files of a list in which spaces both separate paths and occur inside them.
    fn files(&self, list: &str) -> Vec<PathBuf> {
        let words: Vec<&str> = list.split(' ').collect();
        let spans =
            (0..words.len()).flat_map(|start| (start..words.len()).map(move |end| start..=end));
        spans
            .map(|span| self.path(&words[span].join(" ")))
            .filter(|file| file.is_file())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_settings_suit_the_builtin_client() {
        let beyond = |line: &str| {
            Resolved::parse(&format!("hostname a\nstricthostkeychecking ask\n{line}"))
                .beyond_builtin()
        };
        assert_eq!(beyond("identityfile /nowhere/%h"), None);
        for line in [
            "proxyjump b",
            "controlpath /tmp/x",
            "stricthostkeychecking accept-new",
            "revokedhostkeys /r",
        ] {
            assert_eq!(beyond(line), line.split(' ').next());
        }
    }

    #[test]
    fn a_known_hosts_path_may_hold_spaces() {
        let dir = tempfile::tempdir().unwrap();
        let files = [dir.path().join("my hosts"), dir.path().join("more")];
        files
            .iter()
            .for_each(|file| std::fs::write(file, "").unwrap());
        assert_eq!(
            Resolved::parse("").files(&format!("{} {}", files[0].display(), files[1].display())),
            files
        );
    }
}
