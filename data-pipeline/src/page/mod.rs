//! Self-contained HTML pages of text, bar charts, curves and boards. All text is escaped, and the page's
//! own policy forbids requests, and scripts unless it replays games.

mod board;
mod diagram;
mod replay;

pub use board::board_svg;
pub use diagram::{Diagram, move_name};
use html_escape::encode_text as escape;
pub use replay::{Aside, Replay, Step};

const STYLE: &str = "\
:root{color-scheme:light dark;--ink:#2a7ab9}\
body{font:16px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem}\
main{display:grid;grid-template-columns:repeat(auto-fill,minmax(19rem,1fr));gap:.5rem 2rem}\
p{grid-column:1/-1;margin:0}h2{font-size:1rem;margin:1rem 0 .25rem}\
table{width:100%;font-size:.875rem;font-variant-numeric:tabular-nums}\
td{white-space:nowrap;padding:0 .25rem}td:nth-child(2){width:100%}td:last-child{text-align:right}\
td div{height:.8rem;background:var(--ink)}\
svg{width:100%;font-size:11px;fill:currentColor}svg line{stroke:#8884}\
svg polyline{fill:none;stroke:var(--ink);stroke-width:2}svg circle{fill:var(--ink)}\
fieldset{grid-column:1/-1;margin-top:1.5rem;border:1px solid #8884}legend{font-weight:700}\
label{display:inline-block;margin-right:.75rem}[data-frame]{display:none}.own{fill:#1747a6}.right{fill:#15781b;opacity:.65}.heat{fill:#e8380d}\
small{display:block;overflow-wrap:anywhere}.wide{grid-column:1/-1;overflow-x:auto}h2.wide{font-size:1.3rem;margin-top:2rem}\
.grid{border-collapse:collapse}.grid :is(td,th){width:auto;text-align:right;padding:.1rem .5rem;border-bottom:1px solid #8884}\
.grid :is(td,th):first-child{text-align:left}\
.w,.b{font-size:9px;text-anchor:middle;stroke:#000;stroke-width:.5;paint-order:stroke}.w{fill:#fff}.b{fill:#000;stroke:none}";

const REPLAY_STYLE: &str = "\
select{width:100%;font:inherit;font-size:.875rem}nav{display:flex;gap:.25rem}nav button{flex:1;padding:.4rem}\
.last{fill:#9bc700;opacity:.45}#moves{max-height:20rem;overflow:auto;font-size:.875rem}\
#moves a{display:inline-block;padding:0 .2rem;cursor:pointer}#moves .now{background:var(--ink);color:#fff}\
#note{white-space:pre-line}#said{white-space:pre-line;margin:.5rem 0}#said button{display:block;margin:.25rem 0;text-align:left}\
.inaccuracy{color:#2a7ab9}.mistake{color:#c77700}.blunder{color:#d32f2f}:is(.inaccuracy,.mistake,.blunder){font-weight:700}\
#graphs svg{cursor:pointer;height:6.5rem;background:#8881}#graphs *{vector-effect:non-scaling-stroke}\
#graphs .band{fill:var(--ink);opacity:.25}#graphs .cursor{stroke:#c77700;stroke-width:2}#graphs .faint{opacity:.3}\
#graphs .mark{stroke:currentColor;stroke-width:7;stroke-linecap:round}";

/// A number with its thousands marked: `12,345`.
pub fn count(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

/// A share as `12.3%`, or `-` where there is none.
pub fn percent(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

/// A number to three places, or `-` where there is none.
pub fn decimal(number: Option<f64>) -> String {
    number.map_or("-".to_owned(), |number| format!("{number:.3}"))
}

/// A page being written.
#[derive(Debug)]
pub struct Page(String);

impl Page {
    /// Starts a page.
    pub fn new(title: &str) -> Self {
        Page::begin(title, "", "")
    }

    /// Starts a page that a browser reads again every so many seconds.
    pub fn reloading(title: &str, seconds: u32) -> Self {
        Page::begin(
            title,
            &format!("<meta http-equiv=\"refresh\" content=\"{seconds}\">"),
            "",
        )
    }

    /// Starts a page that [`games`](Self::games) can be added to.
    pub fn with_replay(title: &str) -> Self {
        Page::begin(
            title,
            &format!("<style>{REPLAY_STYLE}</style>"),
            "; script-src 'unsafe-inline'",
        )
    }

    fn begin(title: &str, head: &str, allowed: &str) -> Self {
        let title = escape(title);
        Page(format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'{allowed}\">\
             {head}<title>{title}</title><style>{STYLE}</style>\n<h1>{title}</h1><main>\n"
        ))
    }

    /// Adds a line of text across the page.
    pub fn paragraph(&mut self, text: &str) {
        self.0 += &format!("<p>{}</p>\n", escape(text));
    }

    /// Begins a part of the page.
    pub fn heading(&mut self, title: &str) {
        self.0 += &format!("<h2 class=\"wide\">{}</h2>\n", escape(title));
    }

    /// Adds a table across the page. Its first row is the header.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        let rows = rows.iter().enumerate().map(|(number, cells)| {
            let tag = if number == 0 { "<th>" } else { "<td>" };
            cells
                .iter()
                .fold("<tr>".to_owned(), |row, cell| row + tag + &escape(cell))
        });
        self.0 += &format!(
            "<div class=\"wide\"><table class=\"grid\">{}</table></div>\n",
            rows.collect::<String>()
        );
    }

    /// Adds text as it is laid out.
    pub fn listing(&mut self, title: &str, text: &str) {
        self.section(title, &format!("<pre>{}</pre>", escape(text)));
    }

    /// Adds a bar for each labelled count, if there are any.
    pub fn bars(&mut self, title: &str, counts: &[(String, u64)]) {
        let Some(most) = counts.iter().map(|(_, number)| *number).max() else {
            return;
        };
        let rows = counts.iter().map(|(label, number)| {
            let width = 100.0 * *number as f64 / most.max(1) as f64;
            format!(
                "<tr><td>{}<td><div style=\"width:{width:.1}%\"></div><td>{}",
                escape(label),
                count(*number)
            )
        });
        self.section(title, &format!("<table>{}</table>", rows.collect::<String>()));
    }

    /// Adds a line through the points, if there are any. The x axis starts at 0.
    pub fn curve(&mut self, title: &str, x_name: &str, points: &[(f64, f64)]) {
        let Some(&(last_x, _)) = points.last() else {
            return;
        };
        let (low, high) = points.iter().fold((f64::MAX, f64::MIN), |(low, high), &(_, y)| {
            (low.min(y), high.max(y))
        });
        let height_of = |y: f64| {
            if high > low {
                150.0 - 140.0 * (y - low) / (high - low)
            } else {
                80.0
            }
        };
        let places: Vec<_> = points
            .iter()
            .map(|&(x, y)| (48.0 + 262.0 * x / last_x.max(1.0), height_of(y)))
            .collect();
        let mut drawing = String::new();
        for level in [low, f64::midpoint(low, high), high] {
            let y = height_of(level);
            drawing += &format!(
                "<line x1=\"48\" x2=\"310\" y1=\"{y:.1}\" y2=\"{y:.1}\"/><text x=\"44\" y=\"{y:.1}\" dy=\"4\" text-anchor=\"end\">{level:.3}</text>"
            );
        }
        drawing.extend(
            places
                .iter()
                .map(|(x, y)| format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\"/>")),
        );
        let line: String = places.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        let axis = format!(
            "<text x=\"48\" y=\"170\">0</text><text x=\"310\" y=\"170\" text-anchor=\"end\">{} {}</text>",
            escape(x_name),
            count(last_x as u64)
        );
        self.section(
            title,
            &format!(
                "<svg viewBox=\"0 0 320 176\" role=\"img\">{drawing}<polyline points=\"{line}\"/>{axis}</svg>"
            ),
        );
    }

    /// Adds a button for each frame of the page's boards, with the last one chosen.
    pub fn frames(&mut self, title: &str, names: &[String]) {
        self.0 += &format!("<fieldset><legend>{}</legend>", escape(title));
        for (frame, name) in names.iter().enumerate() {
            let checked = if frame + 1 == names.len() { " checked" } else { "" };
            self.0 += &format!(
                "<label><input type=\"radio\" name=\"frame\" id=\"f{frame}\"{checked}>{}</label>\
                 <style>main:has(#f{frame}:checked) [data-frame=\"{frame}\"]{{display:inline}}</style>",
                escape(name)
            );
        }
        self.0 += "</fieldset>\n";
    }

    fn section(&mut self, title: &str, html: &str) {
        self.0 += &format!("<section><h2>{}</h2>{html}</section>\n", escape(title));
    }

    /// The page's HTML.
    pub fn finish(self) -> String {
        self.0 + "</main></html>\n"
    }
}
