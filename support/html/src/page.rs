//! A page's frame, and its parts that are only text.

use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = include_str!("page.css");
const REPLAY_STYLE: &str = include_str!("replay.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A page being written.
#[derive(Debug)]
pub struct Page {
    title: String,
    reload_seconds: Option<u32>,
    has_replay: bool,
    /// HTML.
    content: String,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Page {
            title: title.to_owned(),
            reload_seconds: None,
            has_replay: false,
            content: String::new(),
        }
    }

    /// Starts a page that a browser reads again every so many seconds.
    pub fn reloading(title: &str, seconds: u32) -> Self {
        Page {
            reload_seconds: Some(seconds),
            ..Page::new(title)
        }
    }

    /// Starts a page that [`games`](Self::games) can be added to.
    pub fn with_replay(title: &str) -> Self {
        Page {
            has_replay: true,
            ..Page::new(title)
        }
    }

    /// Adds a line of text across the page.
    pub fn paragraph(&mut self, text: &str) {
        self.add(html! { p { (text) } });
    }

    /// Begins a part of the page.
    pub fn heading(&mut self, title: &str) {
        self.add(html! { h2 class="wide" { (title) } });
    }

    /// Adds a table across the page. Its first row is the header.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        self.add(html! {
            div class="wide" {
                table class="grid" {
                    @for (number, cells) in rows.iter().enumerate() {
                        tr {
                            @for cell in cells {
                                @if number == 0 { th { (cell) } } @else { td { (cell) } }
                            }
                        }
                    }
                }
            }
        });
    }

    /// Adds text as it is laid out.
    pub fn listing(&mut self, title: &str, text: &str) {
        self.add_section(title, html! { pre { (text) } });
    }

    /// Adds a button for each frame of the page's boards, with the last one chosen.
    pub fn frames(&mut self, title: &str, names: &[String]) {
        let show_when_chosen = |frame: usize| {
            PreEscaped(format!(
                "main:has(#f{frame}:checked) [data-frame=\"{frame}\"]{{display:inline}}"
            ))
        };
        self.add(html! {
            fieldset {
                legend { (title) }
                @for (frame, name) in names.iter().enumerate() {
                    label {
                        input type="radio" name="frame" id={ "f" (frame) } checked[frame + 1 == names.len()];
                        (name)
                    }
                    style { (show_when_chosen(frame)) }
                }
            }
        });
    }

    /// The page's HTML.
    pub fn finish(self) -> String {
        let scripts = if self.has_replay {
            "; script-src 'unsafe-inline'"
        } else {
            ""
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width,initial-scale=1";
                meta http-equiv="Content-Security-Policy" content={ (POLICY) (scripts) };
                @if let Some(seconds) = self.reload_seconds {
                    meta http-equiv="refresh" content=(seconds);
                }
                @if self.has_replay {
                    style { (PreEscaped(REPLAY_STYLE)) }
                }
                title { (self.title) }
                style { (PreEscaped(STYLE)) }
                h1 { (self.title) }
                main { (PreEscaped(&self.content)) }
            }
            "\n"
        };
        page.into_string()
    }

    pub(crate) fn add_section(&mut self, title: &str, content: Markup) {
        self.add(html! { section { h2 { (title) } (content) } });
    }

    pub(crate) fn add(&mut self, part: Markup) {
        self.content += &part.into_string();
        self.content.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_text_is_escaped() {
        let text = "<b>&";
        let mut page = Page::new(text);
        page.paragraph(text);
        page.heading(text);
        page.table(&[vec![text.to_owned()], vec![text.to_owned()]]);
        page.listing(text, text);
        page.frames(text, &[text.to_owned()]);
        let html = page.finish();
        assert_eq!(html.matches("&lt;b&gt;&amp;").count(), 10);
        assert!(!html.contains("<b>"));
    }

    #[test]
    fn only_a_page_with_a_replay_may_run_scripts() {
        assert!(!Page::reloading("", 5).finish().contains("script-src"));
        assert!(Page::with_replay("").finish().contains("script-src"));
    }
}
