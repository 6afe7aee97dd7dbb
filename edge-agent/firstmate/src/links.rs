//! Finds the links in a row or a status line.

/// What comes before the number of a pull request on GitHub, GitLab, Gitea, Bitbucket and Azure.
const PULL_REQUEST_PATHS: [&str; 5] = [
    "/pull/",
    "/merge_requests/",
    "/pulls/",
    "/pull-requests/",
    "/pullrequest/",
];

pub(crate) fn all(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ")\"<>".contains(c));
    words.filter_map(|word| {
        let starts = ["https://", "http://"].map(|scheme| word.find(scheme));
        Some(&word[starts.into_iter().flatten().min()?..])
    })
}

/// Each is cut after its number, which drops the punctuation of a sentence.
pub(crate) fn pull_requests(text: &str) -> impl Iterator<Item = &str> {
    all(text).filter_map(|link| {
        PULL_REQUEST_PATHS.iter().find_map(|path| {
            let start = link.find(path)? + path.len();
            let digits = link[start..].bytes().take_while(u8::is_ascii_digit).count();
            (digits > 0).then(|| &link[..start + digits])
        })
    })
}

#[cfg(test)]
mod tests {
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
