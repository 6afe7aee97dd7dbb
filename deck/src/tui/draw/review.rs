//! A change: the list of its files, or one of them with its comments.

use super::{
    pager,
    sheet::{Sheet, frame_box},
    text::{DIM, PLAIN, cut, paragraph, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Review,
    effects::Effect,
};
use fleet_diffs::{Side, Syntax};
use fleet_model::{review, words};
use fleet_proto::Listing;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;

/// From this width on, the old and the new stand side by side.
const SIDE_BY_SIDE: usize = 140;
const COMMITS: usize = 4;
/// A line's number and its sign.
const GUTTER: usize = 7;

pub(super) fn draw(app: &mut App, review: &mut Review, frame: &mut Frame, area: Rect) {
    if let (Some(first), Some(change)) = (
        review.wanted(),
        review.listing.as_ref().and_then(|it| it.change.clone()),
    ) {
        app.effects.push(Effect::Patches(
            app.ticket,
            review.card.source.id.clone(),
            change,
            first,
        ));
    }
    app.hits.push((area, Hit::Dialog));
    match review.is_open {
        true => draw_file(app, review, frame, area),
        false => draw_list(app, review, frame, area),
    }
}

fn describe(sheet: &mut Sheet, review: &Review, listing: &Listing) {
    let change = listing.change.clone().unwrap_or_default();
    let warnings = words::failing_checks(&review.card)
        .into_iter()
        .chain(words::doubts_of(&change));
    warnings.for_each(|it| sheet.problem(&it));
    let (compared, style) = match listing.is_since {
        true => (
            format!("{}. w shows it all.", words::compared(listing)),
            PLAIN.cyan(),
        ),
        false => (words::compared(listing), PLAIN),
    };
    sheet.text("", &compared, style);
    sheet.text("", &words::size(&change), PLAIN.bold());
    for commit in listing.commits.iter().take(COMMITS) {
        sheet.line(
            cut(
                &format!("{} {}", words::short(&commit.id), commit.subject),
                sheet.width,
            )
            .dim(),
        );
    }
    if let Some(more @ 1..) = (change.commits as usize).checked_sub(COMMITS) {
        sheet.line(format!("and {more} more").dim());
    }
    sheet.gap();
}

fn draw_list(app: &mut App, review: &mut Review, frame: &mut Frame, area: Rect) {
    let mut sheet = Sheet::new(area, usize::MAX);
    match &review.listing {
        Some(listing) => describe(&mut sheet, review, listing),
        None if review.problem.is_empty() => sheet.line("Fetching…".yellow()),
        None => {}
    }
    let mut read = 0;
    for (place, file) in review.files().iter().enumerate() {
        let (start, path) = (sheet.len(), review::path(file));
        let is_read = !review.kept.read_files.is_empty()
            && review.kept.read_files.contains(&review::file_mark(file));
        read += usize::from(is_read);
        let comments = review
            .kept
            .comments
            .iter()
            .filter(|it| it.path == path)
            .count();
        let notes = [
            words::file_fate(file),
            if comments > 0 {
                words::count(comments, "comment")
            } else {
                String::new()
            },
        ];
        let style = match file.status.as_str() {
            "D" => PLAIN.red(),
            _ if is_read || review::is_generated(file) => DIM,
            _ => PLAIN,
        };
        sheet.line(vec![
            Span::raw(if place == review.file { "▸" } else { " " }),
            if is_read { "✓" } else { " " }.green(),
            format!("{:>6}", format!("+{}", file.added)).green(),
            format!("{:>6} ", format!("−{}", file.removed)).red(),
            Span::styled(
                path,
                if place == review.file {
                    style.reversed()
                } else {
                    style
                },
            ),
            format!("  {}", words::join(notes, ", ")).dim(),
        ]);
        sheet.mark(start, Hit::Row(place));
        if place == review.file {
            sheet.focus = Some(if place == 0 { 0 } else { start }..start + 1);
        }
    }
    sheet.pin();
    sheet.problem(&review.problem);
    let comments = Some(review.kept.comments.len())
        .filter(|it| *it > 0)
        .map(|it| format!("{} to send", words::count(it, "comment")));
    let name = format!("Diff · {}/{}", review.card.home, review.card.id());
    let title = words::join(
        [
            name,
            format!("{read} of {} read", review.files().len()),
            comments.unwrap_or_default(),
        ],
        " · ",
    );
    sheet.draw_at(app, frame, area, &title, &mut review.list_scroll);
}

/// Only the terminal's own colours, which are legible on a light one and on a dark one.
fn style_of(side: Side, syntax: Option<Syntax>, is_changed: bool) -> Style {
    match (side, syntax) {
        (Side::Note, _) => PLAIN.cyan().dim(),
        (Side::Old, _) if is_changed => PLAIN.red().reversed(),
        (Side::New, _) if is_changed => PLAIN.green().reversed(),
        (Side::Old, _) => PLAIN.red(),
        (_, Some(Syntax::Comment)) => DIM.italic(),
        (_, Some(Syntax::Text)) => PLAIN.yellow(),
        (_, Some(Syntax::Keyword)) => PLAIN.magenta(),
        (_, Some(Syntax::Constant)) => PLAIN.cyan(),
        (_, Some(Syntax::Name)) => PLAIN.blue(),
        (Side::New, None) => PLAIN.green(),
        (Side::Both, None) => PLAIN,
    }
}

/// Its rows, each exactly so many cells wide. A long line is wrapped, so that nothing is hidden.
fn rows_of(
    line: Option<&fleet_diffs::Line>,
    is_on_left: bool,
    cells: usize,
) -> Vec<Vec<Span<'static>>> {
    let Some(line) = line else {
        return Vec::new();
    };
    let number = match if is_on_left { line.old } else { line.number() } {
        0 => String::new(),
        number => number.to_string(),
    };
    let sign = Span::styled(
        format!("{} ", line.sign()),
        style_of(line.side, None, false).bold(),
    );
    let (mut rows, mut used) = (vec![vec![format!("{number:>4} ").dim(), sign]], GUTTER);
    for piece in line.pieces() {
        let (style, mut text) = (
            style_of(line.side, piece.syntax, piece.is_changed),
            String::new(),
        );
        for letter in piece.text.graphemes(true) {
            if used + width(letter) > cells.max(GUTTER + 2) {
                rows.last_mut()
                    .into_iter()
                    .for_each(|it| it.push(Span::styled(std::mem::take(&mut text), style)));
                rows.push(vec![" ".repeat(GUTTER).into()]);
                used = GUTTER;
            }
            text += letter;
            used += width(letter);
        }
        rows.last_mut()
            .into_iter()
            .for_each(|it| it.push(Span::styled(text.clone(), style)));
    }
    rows
}

fn lay_out(review: &mut Review, cells: usize) {
    let (lines, file) = (
        review.lines.as_deref().unwrap_or_default(),
        &review.files()[review.file],
    );
    let is_split = cells >= SIDE_BY_SIDE && file.added > 0 && file.removed > 0;
    let (path, half) = (review::path(file), if is_split { cells / 2 } else { 0 });
    let pairs = match is_split {
        true => fleet_diffs::pairs(lines),
        false => (0..lines.len()).map(|it| (None, Some(it))).collect(),
    };
    let (mut drawn, mut rows) = (Vec::new(), Vec::new());
    for (old, new) in pairs {
        let [left, right] = [old, new].map(|it| it.map(|it| &lines[it]));
        let halves = [
            rows_of(left, true, half.saturating_sub(1)),
            rows_of(right, false, cells - half),
        ];
        for y in 0..halves[0].len().max(halves[1].len()) {
            let mut line = Line::from(halves[0].get(y).cloned().unwrap_or_default());
            line.push_span(" ".repeat(half.saturating_sub(line.width())));
            line.extend(halves[1].get(y).cloned().unwrap_or_default());
            drawn.push(line);
        }
        for line in [left.filter(|_| old != new), right]
            .into_iter()
            .flatten()
            .filter(|it| it.side != Side::Note)
        {
            let comment = review
                .kept
                .comment_at(&path, line.number(), line.side == Side::Old);
            drawn.extend(comment.into_iter().flat_map(|it| {
                paragraph("     ┃ ".yellow(), &it.text, PLAIN.yellow().bold(), cells)
            }));
        }
        rows.resize(drawn.len(), [old, new]);
    }
    let note = match &review.lines {
        _ if review.is_too_large() => words::TOO_LARGE,
        Some(lines) if lines.is_empty() => "None of its lines has changed.",
        None if review.problem.is_empty() => "Fetching…",
        _ => "",
    };
    drawn.extend(
        paragraph("".into(), note, PLAIN.yellow(), cells)
            .into_iter()
            .filter(|_| !note.is_empty()),
    );
    (review.view.lines, review.rows) = (drawn, rows);
}

fn draw_file(app: &mut App, review: &mut Review, frame: &mut Frame, area: Rect) {
    let mut writing = Sheet::new(area, usize::MAX);
    review
        .comment
        .iter()
        .for_each(|it| writing.field("› ".bold(), it, "what should change here", true));
    let rows = if review.comment.is_some() {
        writing.len().min(6) as u16 + 2
    } else {
        0
    };
    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(rows)]).areas(area);
    let (cells, height) = (
        above.width.saturating_sub(4).into(),
        usize::from(above.height.saturating_sub(2)),
    );
    let shape = format!(
        "{:?}",
        (
            review.file,
            review.lines.is_some(),
            cells,
            &review.kept.comments,
            &review.problem
        )
    );
    if std::mem::replace(&mut review.laid_out_for, shape) != review.laid_out_for {
        lay_out(review, cells);
    }
    let has_cursor = |it: &[Option<usize>; 2]| it.contains(&Some(review.cursor));
    let span = review
        .rows
        .iter()
        .position(has_cursor)
        .zip(review.rows.iter().rposition(has_cursor));
    let wanted = span
        .filter(|_| review.follows_cursor)
        .map(|(first, last)| first..last + 1);
    let total = review.view.lines.len();
    review.view.scroll = scrolled(review.view.scroll, wanted, total, height);
    let (file, scroll) = (&review.files()[review.file], review.view.scroll);
    let title = words::join(
        [
            review::path(file),
            words::file_fate(file),
            format!("file {} of {}", review.file + 1, review.files().len()),
        ],
        " · ",
    );
    let corner = words::join(
        [
            &review.problem,
            &format!(
                "rows {}-{} of {total}",
                total.min(scroll + 1),
                total.min(scroll + height)
            ),
        ],
        " · ",
    );
    let inner = frame_box(frame, above, &title, &format!(" {corner} "));
    pager::draw_lines(&review.view, frame, inner);
    for (y, [old, new]) in review.rows.iter().skip(scroll).take(height).enumerate() {
        app.hits
            .extend(new.or(*old).map(|line| (row(inner, y), Hit::Row(line))));
        if span.is_some_and(|(first, _)| first == scroll + y) {
            let is_on_right = *old != Some(review.cursor)
                && cells >= SIDE_BY_SIDE
                && file.added > 0
                && file.removed > 0;
            let x = inner.x + if is_on_right { inner.width / 2 } else { 0 };
            frame.buffer_mut().set_style(
                Rect {
                    x,
                    width: 4,
                    ..row(inner, y)
                },
                PLAIN.reversed().not_dim(),
            );
        }
    }
    // A file has been read once its end has been in sight.
    let mark = review::file_mark(file);
    if review.lines.is_some()
        && !review.is_too_large()
        && scroll + height >= total
        && review.kept.read_files.insert(mark.clone())
    {
        app.effects
            .push(Effect::MarkRead(review.card.clone(), mark, true));
    }
    if let Some(comment) = review.comment_here().filter(|_| review.comment.is_some()) {
        writing.draw_at(
            app,
            frame,
            below,
            &format!("Comment on {}", comment.place()),
            &mut 0,
        );
    }
    app.page = height;
}
