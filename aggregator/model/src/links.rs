//! Finds the links in a row or a status line.

/// What comes before the number of a pull request on GitHub, GitLab, Gitea, Bitbucket and Azure.
const PULL_REQUEST_PATHS: [&str; 5] = [
    "/pull/",
    "/merge_requests/",
    "/pulls/",
    "/pull-requests/",
    "/pullrequest/",
];

pub fn all(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ")\"<>".contains(c));
    words.filter_map(|word| {
        let starts = ["https://", "http://"].map(|scheme| word.find(scheme));
        Some(&word[starts.into_iter().flatten().min()?..])
    })
}

/// Each is cut after its number, which drops the punctuation of a sentence.
pub fn pull_requests(text: &str) -> impl Iterator<Item = &str> {
    all(text).filter_map(|link| {
        PULL_REQUEST_PATHS.iter().find_map(|path| {
            let start = link.find(path)? + path.len();
            let digits = link[start..].bytes().take_while(u8::is_ascii_digit).count();
            (digits > 0).then(|| &link[..start + digits])
        })
    })
}

/// The pull request that the note of a `done:` line hands in, which Firstmate asks for as `PR URL`.
/// One that it only mentions may be anyone's, and must never be the one that is approved.
pub fn handed_in(note: &str) -> Option<&str> {
    const LEADING_WORDS: [&str; 12] = [
        "pr", "mr", "pull", "merge", "request", "opened", "open", "ready", "at", "draft", "checks",
        "green",
    ];
    let link = pull_requests(note).next()?;
    let before = note.split_once(link)?.0.to_lowercase();
    let clause = before.rsplit([',', ';', '.', '—']).next()?;
    let mut words = clause
        .split(|it: char| !it.is_alphabetic())
        .filter(|it| !it.is_empty());
    // `see URL` is a hand-in only where the note has nothing before it.
    if before.trim() == "see" {
        return Some(link);
    }
    let is_labelled = words.clone().next().is_some() || clause == before;
    (is_labelled && words.all(|word| LEADING_WORDS.contains(&word))).then_some(link)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_that_is_only_mentioned_is_not_handed_in() {
        for (note, number) in [
            ("PR URL/21; follow-ups: see URL/2", Some("21")),
            ("URL/21 checks green", Some("21")),
            ("checks green, PR #21: <URL/21>", Some("21")),
            ("added the retries, PR URL/21", Some("21")),
            ("the cause, URL/2, is fixed", None),
            ("ready in branch fm/a; see PR URL/2", None),
            ("fixed the regression from URL/2", None),
        ] {
            let note = note.replace("URL", "https://example.org/a/pull");
            let link = super::handed_in(&note);
            assert_eq!(link.and_then(|it| it.rsplit('/').next()), number, "{note}");
        }
    }

    #[test]
    fn a_pull_request_is_found_on_any_forge() {
        let text = "see https://example.org/docs, (https://git.example.org/a/b/-/merge_requests/7). \
                    PR=http://example.org/a/pull/12, https://example.org/a/pulls/new";
        assert_eq!(
            super::pull_requests(text).collect::<Vec<_>>(),
            [
                "https://git.example.org/a/b/-/merge_requests/7",
                "http://example.org/a/pull/12"
            ]
        );
    }
}
