//! Self-contained HTML pages of text, bar charts, curves and boards. All text is escaped, and the page's
//! own policy forbids requests, and scripts unless it replays games.
//!
//! ```
//! let mut page = chessmarro_html::Page::new("Openings");
//! page.bars("First moves", &[("e4".to_owned(), 1200), ("d4".to_owned(), 900)]);
//! assert!(page.finish().contains("1,200"));
//! ```

mod bars;
mod board;
mod curves;
mod diagram;
mod numbers;
mod page;
mod replay;

pub use board::board_svg;
pub use curves::Curve;
pub use diagram::{Diagram, move_name};
pub use numbers::{count, decimal, percent};
pub use page::Page;
pub use replay::{Aside, Replay, Step};
