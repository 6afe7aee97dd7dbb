//! One file's diff. A wide page has the old beside the new, and a narrow one has it above.

use fleet_diffs::{Line, Side, Syntax};
use fleet_model::{review::Review, words};
use maud::{Markup, html};

fn class(syntax: Syntax) -> &'static str {
    match syntax {
        Syntax::Comment => "remark",
        Syntax::Text => "text",
        Syntax::Keyword => "keyword",
        Syntax::Constant => "constant",
        Syntax::Name => "named",
    }
}

struct File<'a> {
    path: &'a str,
    review: &'a Review,
    /// What is searched for, in lower case.
    wanted: &'a str,
}

impl File<'_> {
    fn line(&self, line: &Line) -> Markup {
        let is_removed = line.side == Side::Old;
        let comment = self.review.comment_at(self.path, line.number(), is_removed);
        let is_found = !self.wanted.is_empty() && line.text.to_lowercase().contains(self.wanted);
        html! {
            .line.old[is_removed].new[line.side == Side::New].found[is_found] data-line=(line.number()) {
                button.number type="button" aria-label={ "Comment on line " (line.number()) } { (line.number()) }
                span.sign { (line.sign()) }
                code {
                    @for piece in line.pieces() {
                        @match (piece.syntax, piece.is_changed) {
                            (None, false) => (piece.text),
                            (syntax, true) => mark class=[syntax.map(class)] { (piece.text) },
                            (Some(syntax), false) => span class=(class(syntax)) { (piece.text) },
                        }
                    }
                }
                @if let Some(comment) = comment { textarea.comment aria-label="Your comment" { (comment.text) } }
            }
        }
    }

    /// Its left half is only for a wide page, where a line that has not changed stands in both.
    fn block(&self, lines: &[Line]) -> Markup {
        let (old, new): (Vec<&Line>, Vec<&Line>) =
            lines.iter().partition(|it| it.side == Side::Old);
        html! {
            @match lines[0].side {
                Side::Note => @for line in lines { p.hunk { (line.text) } },
                Side::Both => .halves {
                    .again aria-hidden="true" { @for line in lines { .line { span.number { (line.old) } span.sign {} code { (line.text) } } } }
                    div { @for line in lines { (self.line(line)) } }
                },
                Side::Old | Side::New => .halves {
                    div { @for line in old { (self.line(line)) } }
                    div { @for line in new { (self.line(line)) } }
                },
            }
        }
    }
}

pub(super) fn of_file(path: &str, patch: &[u8], review: &Review, wanted: &str) -> Markup {
    let (lines, file) = (
        fleet_diffs::read(path, patch),
        File {
            path,
            review,
            wanted,
        },
    );
    let is_changed = |line: &Line| matches!(line.side, Side::Old | Side::New);
    let has_two_sides = [Side::Old, Side::New]
        .iter()
        .all(|side| lines.iter().any(|it| it.side == *side));
    html! {
        @if patch.is_empty() { p.note { (words::TOO_LARGE) } }
        @else if lines.is_empty() { p.hunk { "None of its lines has changed." } }
        .diff.two-sided[has_two_sides] {
            @for block in lines.chunk_by(|one, next| one.side == next.side || (is_changed(one) && is_changed(next))) { (file.block(block)) }
        }
    }
}
