//! Reads who a home's mates are, from `data/secondmates.md`, and whose mate a home is.

use crate::{files, is_safe_id, pattern, task};
use std::path::Path;

#[derive(Clone, Debug, PartialEq)]
pub struct Mate {
    pub id: String,
    /// The SSH alias of a remote mate.
    pub host: Option<String>,
    pub root: String,
    pub home: String,
}

/// The mates, and a complaint for each line that should be one and is not.
pub fn parse(registry: &str) -> (Vec<Mate>, Vec<String>) {
    let (mut mates, mut problems) = (Vec::<Mate>::new(), Vec::new());
    let mut ids = std::collections::HashSet::new();
    for (number, line) in (1..).zip(registry.replace('\u{a0}', " ").lines()) {
        if line
            .trim_end()
            .contains(|c: char| c.is_control() && c != '\t')
        {
            problems.push(format!(
                "line {number} is not plain text, so mates may be missing; save it as UTF-8 with \
                 LF or CRLF line ends"
            ));
            continue;
        }
        let names_a_home = line.contains("(home:") || line.contains("(host:");
        match mate(line.trim_start()) {
            Some(mate) if ids.insert(mate.id.clone()) => mates.push(mate),
            Some(mate) => problems.push(format!(
                "line {number} registers {} again; remove one of the two",
                mate.id
            )),
            None if !line.starts_with("- ") && !names_a_home => {}
            None => problems.push(format!(
                "line {number} is not `- ID - SUMMARY (home: /PATH; scope: …; projects: …; added \
                 DATE)` or its remote form; mend it, as it also breaks fm-on.sh"
            )),
        }
    }
    (mates, problems)
}

fn mate(line: &str) -> Option<Mate> {
    // Summary and scope are prose and may hold anything, so the pattern is anchored at both ends.
    // As in Firstmate, the local form is tried first.
    let local = pattern!(
        r"(?i)^- +(\S+) +- .+ \(home:([^;)]*);\s*scope:.*;\s*projects:[^;)]*;\s*added\s+[\d-]{10}\s*\)\s*$"
    );
    let remote = pattern!(
        r"(?i)^- +(\S+) +- .+ \(host:([^;)]*);\s*root:([^;)]*);\s*home:([^;)]*);\s*scope:.*;\s*projects:[^;)]*;\s*added\s+[\d-]{10}\s*\)\s*$"
    );
    // Failing to match takes as long as matching, and the registry is read every few seconds.
    let may_be_local = line.to_ascii_lowercase().contains(" (home:");
    let found = may_be_local.then(|| local.captures(line)).flatten();
    let found = found.or_else(|| remote.captures(line))?;
    let part = |group: usize| found[group].trim().to_owned();
    let mate = match found.len() {
        3 => Mate {
            id: part(1),
            host: None,
            root: part(2),
            home: part(2),
        },
        _ => Mate {
            id: part(1),
            host: Some(part(2)),
            root: part(3),
            home: part(4),
        },
    };
    let named = is_safe_id(&mate.id) && mate.host.as_deref().is_none_or(is_safe_id);
    (named && mate.root.starts_with('/') && mate.home.starts_with('/')).then_some(mate)
}

/// What a second mate's home says of itself.
pub struct Marker {
    pub id: String,
    /// Its parent's path, if that is on the same host.
    pub parent: String,
    pub remote: bool,
}

/// `None` for a captain's home.
pub fn marker(home: &Path) -> Option<Marker> {
    let id = files::read(&home.join(".fm-secondmate-home"))
        .ok()?
        .trim()
        .to_owned();
    let parent = files::read(&home.join(".fm-secondmate-parent")).unwrap_or_default();
    let parent = task::pairs(&parent);
    Some(Marker {
        id,
        parent: (*parent.get("parent_home").unwrap_or(&"")).to_owned(),
        remote: parent.get("route") == Some(&"remote"),
    })
}

/// The name under which the home's tasks were presented in Herdr.
pub fn presented_label(home: &Path) -> Option<String> {
    crate::path::find(home, "state/*.herdr-presentation")
        .iter()
        .find_map(|file| {
            let label = (*task::pairs(&files::read(file).ok()?).get("parent_label")?).to_owned();
            Some(label).filter(|label| !label.is_empty())
        })
}

/// Who holds the lease on the treehouse worktree that this home is in.
pub fn lease_holder(home: &Path) -> Option<String> {
    let state = files::read(&home.parent()?.parent()?.join("treehouse-state.json")).ok()?;
    let state: serde_json::Value = serde_json::from_str(&state).ok()?;
    let here = |tree: &&serde_json::Value| {
        tree["path"]
            .as_str()
            .is_some_and(|path| Path::new(path).canonicalize().ok() == home.canonicalize().ok())
    };
    let holder = state["worktrees"].as_array()?.iter().find(here)?["lease_holder"].as_str()?;
    Some(holder.to_owned()).filter(|holder| !holder.is_empty())
}

/// Whether anyone has worked in the home, which a spare checkout shows no sign of.
pub fn is_lived_in(home: &Path) -> bool {
    const SHIPPED: [&str; 3] = ["projects.md", "learnings.md", "captain-shared.md"];
    crate::path::find(home, "data/*").iter().any(|entry| {
        entry.is_dir()
            || (entry.extension().is_some_and(|ending| ending == "md")
                && !SHIPPED.iter().any(|name| entry.ends_with(name)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_bad_line_is_named_and_costs_only_itself() {
        let good = "- a - x (home: /a; scope: s; projects: ; added 2026-01-01)";
        let (mates, problems) = parse(&format!(
            "# Mates\n- oops\n{good}\n{good}\n- b - x (host: -oProxy; root: /r; home: /b; scope: \
             ; projects: ; added 2026-01-01)"
        ));
        assert_eq!(mates.len(), 1);
        assert_eq!(
            problems
                .iter()
                .map(|problem| &problem[..6])
                .collect::<Vec<_>>(),
            ["line 2", "line 4", "line 5"]
        );
    }

    #[test]
    fn no_mate_vanishes_without_a_complaint() {
        let a = "- a - x (home: /a; scope: s; projects: ; added 2026-01-01)";
        let wide: String = a.chars().flat_map(|letter| [letter, '\0']).collect();
        for registry in [wide, format!("{a}\r{a}\r"), a.replacen('-', "*", 1)] {
            let (mates, problems) = parse(&registry);
            assert_eq!((mates.len(), &problems[0][..6]), (0, "line 1"));
        }
    }

    #[test]
    fn stray_spaces_lose_no_mate_and_an_indented_note_is_no_fault() {
        let clean = "- a - x (home: /a; scope: s; projects: ; added 2026-01-01)";
        for saved in [
            format!(" {clean}\n  - a note"),
            clean.replace(' ', "\u{a0}"),
        ] {
            assert_eq!(parse(&saved), parse(clean));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn prose_never_changes_the_route(
            summary in "x([a-z;() ]|home: ){0,12}",
            scope in "([a-z;) ]|home: /x){0,12}",
            home in "/[a-zé浮 ]{0,8}x",
        ) {
            let line = format!(
                "- reef - {summary} (host: box; root: /fm; home: {home}; scope: {scope}; \
                 projects: a,b; added 2026-01-01) \r\n"
            );
            let host = Some("box".into());
            let expected = Mate { id: "reef".into(), host, root: "/fm".into(), home };
            prop_assert_eq!(parse(&line), (vec![expected], vec![]));
        }
    }
}
