//! Where Firstmate says that a task's agent runs, from `state/<id>.meta`.

use crate::{Error, Home, Priority, files, path, task};

/// Firstmate starts a remote mate's first mate in this Herdr session.
pub const REMOTE_HERDR_SESSION: &str = "fm-remote";

#[derive(Debug, PartialEq)]
pub enum Place {
    /// By their names.
    Tmux {
        session: String,
        window: String,
    },
    Herdr {
        session: String,
        id: String,
    },
    /// On another host, where the scripts reach it by the mate's id.
    RemoteMate,
    /// Such as Zellij.
    Other {
        backend: String,
        target: String,
    },
}

#[derive(Debug, PartialEq)]
pub struct Endpoint {
    pub place: Place,
    pub harness: String,
    /// Its worktree, or a mate's home.
    pub folder: String,
    /// The scratch folder that its agent was given. Empty if none is on record.
    pub scratch: String,
    pub is_a_mate: bool,
}

impl Place {
    /// Whether its pane can be read and typed to without Firstmate's scripts.
    pub fn is_in_sight(&self) -> bool {
        matches!(self, Self::Tmux { .. } | Self::Herdr { .. })
    }

    /// The name that tmux takes for this window alone. A plain one it also takes for a prefix, so
    /// that `fm-api` leads to `fm-api-v2` once it is gone.
    pub fn exact_name(&self) -> Option<String> {
        let Self::Tmux { session, window } = self else {
            return None;
        };
        // A dot would start a pane's number, so it is written as a pattern that no other character
        // of a task's id matches.
        Some(match window.starts_with("fm-") && window.contains('.') {
            true => format!("={session}:{}", window.replace('.', "[!-_a-zA-Z0-9]")),
            false => format!("={session}:={window}"),
        })
    }

    fn in_tmux(name: &str) -> Option<Self> {
        let (session, window) = name.split_once(':')?;
        Some(Self::Tmux {
            session: session.into(),
            window: window.into(),
        })
    }
}

impl Endpoint {
    /// A pane of which only its name, `SESSION:WINDOW`, is known.
    pub fn of_tmux_pane(name: &str) -> Option<Self> {
        Self::from_meta(&format!("window={name}"))
    }

    fn from_meta(meta: &str) -> Option<Self> {
        let pairs = task::pairs(meta);
        let get = |key: &str| pairs.get(key).copied().filter(|value| !value.is_empty());
        let place = match (get("backend"), get("herdr_pane_id")) {
            _ if get("remote_host").is_some() => Place::RemoteMate,
            (None | Some("herdr"), Some(id)) => Place::Herdr {
                session: get("herdr_session").unwrap_or("default").into(),
                id: id.into(),
            },
            (None | Some("tmux"), _) => Place::in_tmux(get("window")?)?,
            (Some(backend), _) => Place::Other {
                backend: backend.into(),
                target: get("terminal").or(get("window"))?.into(),
            },
        };
        let is_a_mate = get("kind") == Some("secondmate");
        let folder = get("home").filter(|_| is_a_mate).or(get("worktree"));
        Some(Self {
            place,
            harness: get("harness").unwrap_or_default().into(),
            folder: folder.unwrap_or_default().into(),
            scratch: get("tasktmp").unwrap_or_default().into(),
            is_a_mate,
        })
    }
}

impl Home {
    /// `None` if the task has no pane on record.
    pub async fn endpoint(
        &self,
        task: &str,
        priority: Priority,
    ) -> Result<Option<Endpoint>, Error> {
        let meta = self.read(&format!("state/{task}.meta"), priority).await?;
        Ok(meta.as_deref().and_then(Endpoint::from_meta))
    }

    /// Those of all its tasks, if the home is on this host.
    pub fn endpoints(&self) -> Vec<Endpoint> {
        let metas = self
            .dir()
            .into_iter()
            .flat_map(|dir| path::find(dir, "state/*.meta"));
        metas
            .filter_map(|meta| Endpoint::from_meta(&files::read(&meta).ok()?))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tmux_window_is_named_so_that_no_other_matches() {
        for (meta, name) in [
            ("window=büro:fm-api\r\n", Some("=büro:=fm-api")),
            ("window=main:fm-v1.2", Some("=main:fm-v1[!-_a-zA-Z0-9]2")),
            (
                "window=default:w1:p2\nbackend=herdr\nherdr_pane_id=w1:p2",
                None,
            ),
            ("window=remote:reef\nremote_host=reef", None),
        ] {
            let place = Endpoint::from_meta(meta).unwrap().place;
            assert_eq!(place.exact_name().as_deref(), name, "{meta}");
        }
    }
}
