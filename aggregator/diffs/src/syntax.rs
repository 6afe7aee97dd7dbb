//! The syntax of a diff's lines, in a few classes that any palette has colours for.

use crate::{Line, MARKED_LINE_BYTES, Side};
use std::{ops::Range, sync::LazyLock};
use two_face::re_exports::syntect::{
    easy::ScopeRangeIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Comment,
    Text,
    Keyword,
    Constant,
    Name,
}

static LANGUAGES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
/// The first that is anywhere in a word's scopes decides.
static CLASSES: LazyLock<Vec<(Scope, Option<Syntax>)>> = LazyLock::new(|| {
    let named = [
        ("comment", Some(Syntax::Comment)),
        ("string", Some(Syntax::Text)),
        ("keyword.operator", None),
        ("keyword", Some(Syntax::Keyword)),
        ("storage", Some(Syntax::Keyword)),
        ("constant", Some(Syntax::Constant)),
        ("entity.name", Some(Syntax::Name)),
        ("support", Some(Syntax::Name)),
    ];
    named
        .into_iter()
        .filter_map(|(name, class)| Some((Scope::new(name).ok()?, class)))
        .collect()
});

type Reader = (ParseState, ScopeStack);

/// The old file and the new are read apart, and each hunk afresh, as nothing between is known.
pub(crate) fn colour(path: &str, lines: &mut [Line]) {
    let name = path.rsplit('/').next().unwrap_or(path);
    let by = |ending| LANGUAGES.find_syntax_by_extension(ending);
    let Some(language) = by(name).or_else(|| by(name.rsplit_once('.')?.1)) else {
        return;
    };
    let fresh = || (ParseState::new(language), ScopeStack::new());
    let (mut old, mut new) = (fresh(), fresh());
    for line in lines
        .iter_mut()
        .filter(|it| it.text.len() <= MARKED_LINE_BYTES)
    {
        line.syntax = match line.side {
            Side::Note => {
                (old, new) = (fresh(), fresh());
                continue;
            }
            Side::Old => classes(&mut old, &line.text),
            Side::New => classes(&mut new, &line.text),
            Side::Both => {
                let found = classes(&mut new, &line.text);
                old.clone_from(&new);
                found
            }
        };
    }
}

fn classes((state, stack): &mut Reader, text: &str) -> Vec<(Range<usize>, Syntax)> {
    let steps = state.parse_line(text, &LANGUAGES).unwrap_or_default();
    let mut found = Vec::new();
    for (range, step) in ScopeRangeIterator::new(&steps, text) {
        let _ = stack.apply(step);
        let applies = |scope: &Scope| stack.as_slice().iter().any(|it| scope.is_prefix_of(*it));
        let class = CLASSES
            .iter()
            .find(|(scope, _)| applies(scope))
            .and_then(|(_, class)| *class);
        found.extend(
            class
                .filter(|_| !range.is_empty())
                .map(|class| (range, class)),
        );
    }
    found
}
