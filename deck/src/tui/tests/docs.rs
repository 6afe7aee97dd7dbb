//! The docs that are made from the code. `UPDATE_DOCS=1 cargo test --workspace docs_` writes them.

use super::*;
use ratatui::style::Modifier;
use std::fmt::Write;

fn keep_current(file: &str, text: &str) {
    let path = format!("{}/../docs/{file}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "docs/{file} is out of date; run UPDATE_DOCS=1 cargo test --workspace docs_"
    );
}

#[test]
fn docs_list_every_key() {
    let mut page = "# Keys\n\n`?` shows this list on the board, and the footer shows the keys of \
                    whatever is open.\n"
        .to_owned();
    for (heading, scope) in keys::SECTIONS {
        write!(page, "\n## {heading}\n\n| Keys | Does |\n|---|---|\n").unwrap();
        for binding in keys::in_section(scope) {
            writeln!(
                page,
                "| `{}` | {} |",
                binding.label().replace(' ', "` `"),
                binding.help
            )
            .unwrap();
        }
    }
    keep_current(
        "keys.md",
        &format!("{page}\n## With the mouse\n\n{}\n", keys::MOUSE),
    );
}

#[test]
fn docs_picture_is_a_real_render() {
    let (columns, lines) = (150, 25);
    let buffer = paint(&mut app(fleet::homes()), columns, lines);
    let (width, height) = (columns * 9 + 16, lines * 18 + 16);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"DejaVu Sans Mono,Menlo,monospace\" font-size=\"15\">\n<rect \
         width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"#1d1f21\"/>\n"
    );
    for (y, row) in (0..).zip(rows(&buffer)) {
        let kind = |cell: &ratatui::buffer::Cell| (cell.style(), cell.symbol() == " ");
        for run in row.chunk_by(|one, other| kind(one.1) == kind(other.1)) {
            let (style, top) = (run[0].1, 8 + y * 18);
            let mut fill = match style.fg {
                Color::Red => "#e06c75",
                Color::Green => "#98c379",
                Color::Yellow => "#e5c07b",
                Color::Blue => "#61afef",
                Color::Magenta => "#c678dd",
                Color::Cyan => "#56b6c2",
                _ => "#d8dee9",
            };
            if style.modifier.contains(Modifier::REVERSED) {
                writeln!(
                    svg,
                    "<rect x=\"{}\" y=\"{top}\" width=\"{}\" height=\"18\" fill=\"{fill}\"/>",
                    8 + run[0].0 * 9,
                    run.len() * 9
                )
                .unwrap();
                fill = "#1d1f21";
            }
            // Each character has its own place, so that no font can bend a border.
            let inked = || run.iter().filter(|(_, cell)| cell.symbol() != " ");
            let places: Vec<String> = inked().map(|(x, _)| (8 + x * 9).to_string()).collect();
            let text: String = inked()
                .map(|(_, cell)| cell.symbol().replace('&', "&amp;").replace('<', "&lt;"))
                .collect();
            let looks = [
                (Modifier::BOLD, " font-weight=\"bold\""),
                (Modifier::DIM, " opacity=\".6\""),
            ];
            let looks: String = looks
                .into_iter()
                .filter_map(|(modifier, look)| style.modifier.contains(modifier).then_some(look))
                .collect();
            if !text.is_empty() {
                writeln!(
                    svg,
                    "<text x=\"{}\" y=\"{}\" fill=\"{fill}\"{looks}>{text}</text>",
                    places.join(" "),
                    top + 14
                )
                .unwrap();
            }
        }
    }
    keep_current("board.svg", &(svg + "</svg>\n"));
}
