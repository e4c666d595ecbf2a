//! Works out a table's layout: by the user's word, then by header, then by content.

mod by_content;
mod by_name;
mod row_kind;
mod search;

use chessmarro_chess::pgn::TimeUnit;
use search::Search;

use super::layout::Layout;
use super::record::Record;
use crate::read::options::{ReadOptions, Yield};
use crate::read::stop::FileProblem;
use crate::record::Column;
use crate::record::column::plain;

pub(super) fn layout_of(
    names: &[String],
    has_header_row: bool,
    sample: &[Record],
    options: &ReadOptions,
) -> Result<Layout, FileProblem> {
    let layout = Layout {
        names: names.to_vec(),
        has_header_row,
        by_role: [None; Column::COUNT],
        fens_follow_moves: false,
        inverts_color: false,
        player: None,
        time_unit: TimeUnit::Seconds,
        caption: None,
    };
    let sample: Vec<_> = sample
        .iter()
        .filter(|record| record.broken.is_none() && !layout.is_header(record))
        .collect();
    let width = sample
        .iter()
        .map(|record| record.cells.len())
        .fold(names.len(), usize::max);
    let mut search = Search {
        layout,
        headers: names.iter().map(|name| plain(name)).collect(),
        sample,
        width,
        options,
    };
    search.by_choice()?;
    search.by_header()?;
    search.by_content()?;
    search.settle_row_kind()?;
    if options.yields == Yield::CaptionedRows {
        search.layout.caption = Some(search.caption_columns());
    }
    Ok(search.layout)
}
