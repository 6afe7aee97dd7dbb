//! Each page's scripts, joined into one file. On a slow link every further file costs a round trip.
//!
//! They then share one scope, so no two may declare the same name at their top level.

macro_rules! sources {
    ($($name:literal)*) => { &[$(include_str!(concat!("../assets/", $name, ".js"))),*] };
}

/// Each comes after those that it imports.
const EVERYWHERE: &[&str] =
    sources!("session" "toasts" "drafts" "forms" "regions" "parts" "live" "device");

/// The name of each joined file, and what it has besides.
const JOINED: [(&str, &[&str]); 4] = [
    ("lists.js", &[]),
    ("reading.js", sources!("chat" "review" "place")),
    ("settings.js", sources!("push")),
    ("wall.js", sources!("wall")),
];

/// A script's imports stand together at its start.
fn without_imports(source: &str) -> &str {
    const END: &str = ".js\";\n";
    source
        .rfind("\nimport ")
        .and_then(|last| source[last..].split_once(END))
        .map_or(source, |(_, rest)| rest)
}

/// Each file's name and text.
pub(crate) fn joined() -> impl Iterator<Item = (&'static str, String)> {
    JOINED.into_iter().map(|(name, own)| {
        let sources = EVERYWHERE.iter().chain(own);
        (name, sources.map(|it| without_imports(it)).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn no_name_is_declared_twice_in_a_joined_file() {
        fn declared_name(line: &str) -> Option<&str> {
            let line = line
                .trim_start_matches("export ")
                .trim_start_matches("async ");
            let (keyword, rest) = line.split_once(' ')?;
            let name = rest.split([' ', '(', ';']).next()?;
            ["function", "const", "let", "class"]
                .contains(&keyword)
                .then_some(name)
        }
        for (file, text) in joined() {
            let mut names = HashSet::new();
            for name in text.lines().filter_map(declared_name) {
                assert!(names.insert(name), "{file} has {name} twice");
            }
            assert!(!names.is_empty());
        }
    }
}
