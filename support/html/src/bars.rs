//! Bar charts.

use maud::html;

use crate::numbers::count;
use crate::page::Page;

impl Page {
    /// Adds a bar for each labelled count, if there are any.
    pub fn bars(&mut self, title: &str, counts: &[(String, u64)]) {
        let Some(largest) = counts.iter().map(|(_, number)| *number).max() else {
            return;
        };
        let table = html! {
            table {
                @for (label, number) in counts {
                    @let width = 100.0 * *number as f64 / largest.max(1) as f64;
                    tr {
                        td { (label) }
                        td { div style=(format!("width:{width:.1}%")) {} }
                        td { (count(*number)) }
                    }
                }
            }
        };
        self.add_section(title, table);
    }
}
