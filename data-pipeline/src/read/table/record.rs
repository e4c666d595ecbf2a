//! One row of text cells, from a table in any format.

use chessmarro_chess::sentence;
use chessmarro_chess::{Fault, Reason, excerpt};
use csv::StringRecord;

use super::cells;
use crate::limits::COLUMNS;
use crate::record::Place;

/// A row as it stands in the file.
#[derive(Clone)]
pub(super) struct Record {
    pub place: Place,
    pub cells: StringRecord,
    /// Set if the row could not even be cut into cells.
    pub broken: Option<Fault>,
}

impl Record {
    pub fn new(place: Place, cells: StringRecord) -> Self {
        if cells.len() > COLUMNS {
            return Record::broken(place, Record::too_wide(), &cells[0]);
        }
        Record {
            place,
            cells,
            broken: None,
        }
    }

    pub fn too_wide() -> Fault {
        Reason::OverLimit.because(sentence!(
            "wide_row",
            "the row has more than {max} cells",
            max = COLUMNS
        ))
    }

    pub fn broken(place: Place, fault: Fault, text: &str) -> Self {
        Record {
            place,
            cells: [excerpt(text)].into_iter().collect(),
            broken: Some(fault),
        }
    }

    /// A cell that holds a name or a remark, which may well be `Nan` or `?`.
    pub fn words(&self, index: usize) -> &str {
        self.cells.get(index).unwrap_or_default().trim()
    }

    /// A cell's text; empty if it is missing or says that it has no value.
    pub fn cell(&self, index: usize) -> &str {
        cells::content(self.cells.get(index).unwrap_or_default())
    }
}
