//! A brief or a report as HTML. Nothing in it can run, load or pose as part of the page.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{
    Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd, TextMergeStream, html,
};
use std::ops::Range;

fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

/// The page has its own title.
fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6)
}

fn with_links(text: &str, links: Vec<(Range<usize>, String)>) -> Markup {
    let mut end = 0;
    maud::html! {
    @for (range, address) in links {
    (text[std::mem::replace(&mut end, range.end)..range.start])
    a href=(address) { (text[range]) }
    }
    (text[end..])
    }
}

pub(crate) fn render(markdown: &str) -> Markup {
    render_with_links(markdown, |_| Vec::new())
}

/// `find_links` gives the parts of a text that should lead to one of the board's own pages.
pub(crate) fn render_with_links(
    markdown: &str,
    find_links: impl Fn(&str) -> Vec<(Range<usize>, String)>,
) -> Markup {
    // For each link that is open, whether it is kept as one.
    let mut links = Vec::new();
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let harmless = Parser::new_ext(markdown, options).filter_map(|mut event| {
        match &mut event {
            Event::Html(text) | Event::InlineHtml(text) => return Some(Event::Text(text.clone())),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
            Event::Start(Tag::Link { dest_url, .. }) => {
                links.push(is_web_address(dest_url));
                return is_web_address(dest_url).then_some(event);
            }
            Event::End(TagEnd::Link) => return links.pop()?.then_some(event),
            // An alignment would be an inline style.
            Event::Start(Tag::Table(columns)) => columns.fill(Alignment::None),
            Event::Start(Tag::Heading { level, .. }) | Event::End(TagEnd::Heading(level)) => {
                *level = lowered(*level)
            }
            _ => {}
        }
        Some(event)
    });
    let mut depth = 0;
    let linked = TextMergeStream::new(harmless).map(|event| {
        match &event {
            Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => depth += 1,
            Event::End(TagEnd::Link | TagEnd::CodeBlock) => depth -= 1,
            Event::Text(text) if depth == 0 => {
                return Event::InlineHtml(with_links(text, find_links(text)).0.into());
            }
            Event::Code(text) if depth == 0 => {
                return Event::InlineHtml(
                    maud::html! { code { (with_links(text, find_links(text))) } }
                        .0
                        .into(),
                );
            }
            _ => {}
        }
        event
    });
    let mut markup = String::new();
    html::push_html(&mut markup, linked);
    PreEscaped(markup)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn marks_become_tags_and_only_web_links_stay() {
        let markup =
            render("# Hi\n\n**a** [b](https://example.com) [c](javascript:x) ![d](http://e/f) <i>")
                .0;
        let paragraph =
            r#"<p><strong>a</strong> <a href="https://example.com">b</a> c d &lt;i&gt;</p>"#;
        assert_eq!(markup, format!("<h2>Hi</h2>\n{paragraph}\n"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_text_becomes_a_script_an_image_or_a_style(
            text in "(<script>|<img src=x>|javascript:|!?\\[a\\]|\\|:-:\\||```|[<>()\"\n|a ]){0,30}",
        ) {
            let markup = render(&text).0;
            for harmful in ["<script", "<img", "href=\"javascript", " style=\""] {
                prop_assert!(!markup.contains(harmful), "{markup}");
            }
        }
    }
}
