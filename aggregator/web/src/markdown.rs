//! A brief or a report as HTML. Nothing in it can run, load or pose as part of the page.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

/// The page has its own title.
fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6)
}

pub(crate) fn render(markdown: &str) -> Markup {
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
    let mut markup = String::new();
    html::push_html(&mut markup, harmless);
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
