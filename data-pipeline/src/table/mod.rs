//! Reads tables. Every format becomes rows of text cells; the first rows show what the columns
//! are, and the pool reads the rest.

mod analysis;
mod cells;
mod column;
mod delimited;
mod detect;
mod evaluation;
mod games;
mod header;
mod json;
mod layout;
mod number;
mod parquet;
mod planes;
mod positions;
mod xlsx;

use std::sync::Arc;

pub use column::Column;
use csv::StringRecord;
pub(crate) use delimited::{has_several_cells, looks_like_header, read as read_delimited};
use evaluation::Scale;
pub use evaluation::{EvalSide, EvalUnit};
pub(crate) use json::{looks_like_json, read as read_json};
use layout::Layout;
pub(crate) use parquet::read as read_parquet;
pub(crate) use xlsx::read as read_xlsx;

use crate::limits::COLUMNS;
use crate::prepare::{Harvest, Intake, Options, Reading, Stop};
use crate::rejection::{Fault, Place, Reason};
use chessmarro_chess::notation::Letters;

/// A batch ends at either of these. The first batch is also the sample that detection sees.
const BATCH_ROWS: usize = 4_096;
const BATCH_BYTES: usize = 1 << 20;

/// A row as it stands in the file.
struct Record {
    place: Place,
    cells: StringRecord,
    /// Set if the row could not even be cut into cells.
    broken: Option<Fault>,
}

impl Record {
    fn new(place: Place, cells: StringRecord) -> Self {
        if cells.len() > COLUMNS {
            let fault = Reason::OverLimit.because(format!("the row has more than {COLUMNS} cells"));
            return Record::broken(place, fault, &cells[0]);
        }
        Record {
            place,
            cells,
            broken: None,
        }
    }

    fn broken(place: Place, fault: Fault, text: &str) -> Self {
        Record {
            place,
            cells: [crate::rejection::excerpt(text)].into_iter().collect(),
            broken: Some(fault),
        }
    }

    /// A cell's text; empty if it is missing or says that it has no value.
    fn cell(&self, index: usize) -> &str {
        cells::content(self.cells.get(index).unwrap_or_default())
    }
}

/// One table being read.
struct Table<'i, 'a> {
    intake: &'i mut Intake<'a>,
    /// `None` until the header is found, in a format whose header is one of its rows.
    names: Option<Vec<String>>,
    pending: Vec<Record>,
    pending_bytes: usize,
    plan: Option<Plan>,
}

/// How to read a table's rows.
#[derive(Clone)]
struct Plan {
    layout: Arc<Layout>,
    letters: Letters,
    /// `None` until a batch has held an evaluation.
    scale: Option<Scale>,
}

impl<'i, 'a> Table<'i, 'a> {
    fn new(intake: &'i mut Intake<'a>, names: Option<Vec<String>>) -> Self {
        Table {
            intake,
            names,
            pending: Vec::new(),
            pending_bytes: 0,
            plan: None,
        }
    }

    /// The number of the column with this name, which is added if it is new.
    fn column_named(&mut self, name: &str) -> Result<usize, Stop> {
        let names = self.names.get_or_insert_default();
        if let Some(index) = names.iter().position(|known| known == name) {
            return Ok(index);
        }
        let index = names.len();
        if index >= COLUMNS {
            return Err(Stop::unreadable(format!("has more than {COLUMNS} columns")));
        }
        if self.plan.is_some() && column::is_known(name) {
            self.flush()?;
            self.plan = None;
        }
        self.names.get_or_insert_default().push(name.to_owned());
        Ok(index)
    }

    fn push(&mut self, record: Record) -> Reading {
        if record.broken.is_none() && record.cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let fullness = (self.pending.len() / BATCH_ROWS).max(self.pending_bytes / BATCH_BYTES);
        if fullness > 0 && self.plan.is_none() {
            self.plan = Some(self.make_plan()?);
        }
        // A game's rows stay in one batch, so that it is counted once.
        if fullness > 1 || fullness == 1 && !self.continues_game(&record) {
            self.flush()?;
        }
        self.pending_bytes += record.cells.as_slice().len() + 8 * record.cells.len();
        self.pending.push(record);
        Ok(())
    }

    fn continues_game(&self, record: &Record) -> bool {
        let column = self
            .plan
            .as_ref()
            .and_then(|plan| plan.layout.index(Column::Game));
        column
            .zip(self.pending.last())
            .is_some_and(|(game, last)| last.cell(game) == record.cell(game))
    }

    fn finish(mut self) -> Reading {
        if self.pending.is_empty() && self.plan.is_none() {
            return Err(Stop::unreadable("has no rows"));
        }
        self.flush()
    }

    fn make_plan(&mut self) -> Result<Plan, Stop> {
        let has_header_row = self.names.is_none();
        if has_header_row {
            let (names, titles) = header::take(&mut self.pending);
            if titles > 0 {
                self.intake
                    .note(format_args!("{titles} rows above the table passed over"));
            }
            self.names = Some(names);
        }
        let names = self.names.as_deref().unwrap_or_default();
        let layout = Layout::detect(names, has_header_row, &self.pending, &self.intake.options)
            .map_err(Stop::Unreadable)?;
        if !layout.is_ours() {
            self.intake.note(&layout);
        }
        let letters = self.intake.letters(layout.move_words(&self.pending));
        Ok(Plan {
            layout: Arc::new(layout),
            letters,
            scale: None,
        })
    }

    fn flush(&mut self) -> Reading {
        let mut plan = match self.plan.take() {
            Some(plan) => plan,
            None => self.make_plan()?,
        };
        if plan.scale.is_none()
            && let Some((scale, finding)) =
                Scale::detect(&plan.layout, &self.pending, &self.intake.options).map_err(Stop::Unreadable)?
        {
            plan.scale = Some(scale);
            finding.into_iter().for_each(|finding| self.intake.note(finding));
        }
        self.plan = Some(plan.clone());
        self.pending_bytes = 0;
        let records = std::mem::take(&mut self.pending);
        self.intake
            .submit(move |harvest, options| plan.read(&records, harvest, options))
    }
}

impl Plan {
    fn read(&self, records: &[Record], harvest: &mut Harvest, options: &Options) {
        for record in records
            .iter()
            .filter(|record| !self.layout.has_nothing_in(record))
        {
            harvest.count_record();
            let read = self.layout.cells_of(record).and_then(|cells| match () {
                () if self.layout.has(Column::Puzzle) => {
                    games::read_puzzle(cells, self.letters, options, harvest)
                }
                () if self.layout.has(Column::Moves) => {
                    games::read_game(cells, self.letters, options, harvest)
                }
                () => positions::read(cells, self, options, harvest),
            });
            if let Err(fault) = read {
                harvest.reject(
                    record.place,
                    fault,
                    &record.cells.iter().collect::<Vec<_>>().join(", "),
                );
            }
        }
    }
}
