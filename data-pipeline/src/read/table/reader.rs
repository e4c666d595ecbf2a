//! Gathers a table's rows into batches, and submits each with the plan for reading it.

use chessmarro_chess::plural;

use super::plan::Plan;
use super::record::Record;
use super::{detect, header, positions, rows};
use crate::limits::{COLUMNS, EMPTY_ROWS};
use crate::read::chunk::TablePart;
use crate::read::pipeline::ReadPipeline;
use crate::read::stop::{FileProblem, ReadResult, Stop};
use crate::read::successive;
use crate::record::{Column, column};

/// A batch ends at either of these. The first batch is also the sample that detection sees.
const BATCH_ROWS: usize = 4_096;
const BATCH_BYTES: usize = 1 << 20;

/// One table being read.
pub(super) struct Table<'i, 'a> {
    pub pipeline: &'i mut ReadPipeline<'a>,
    /// `None` until the header is found, in a format whose header is one of its rows.
    names: Option<Vec<String>>,
    pending: Vec<Record>,
    pending_bytes: usize,
    plan: Option<Plan>,
    has_submitted: bool,
    /// How many of the last rows were empty.
    empty_rows: usize,
    /// Whether it is a dataset that was prepared without bots' games.
    pub is_without_bots: bool,
}

impl<'i, 'a> Table<'i, 'a> {
    pub fn new(pipeline: &'i mut ReadPipeline<'a>, names: Option<Vec<String>>) -> Self {
        Table {
            pipeline,
            names,
            pending: Vec::new(),
            pending_bytes: 0,
            plan: None,
            has_submitted: false,
            empty_rows: 0,
            is_without_bots: false,
        }
    }

    /// The number of the column with this name, which is added if it is new.
    pub fn column_named(&mut self, name: &str) -> Result<usize, Stop> {
        let names = self.names.get_or_insert_default();
        if let Some(index) = names.iter().position(|known| known == name) {
            return Ok(index);
        }
        let index = names.len();
        if index >= COLUMNS {
            return Err(FileProblem::TooManyColumns.into());
        }
        if self.plan.is_some() && column::is_known(name) {
            self.flush(false)?;
            self.plan = None;
        }
        self.names.get_or_insert_default().push(name.to_owned());
        Ok(index)
    }

    pub fn push(&mut self, record: Record) -> ReadResult {
        if record.broken.is_none() && record.cells.iter().all(|cell| cell.trim().is_empty()) {
            self.empty_rows += 1;
            return if self.empty_rows > EMPTY_ROWS {
                Err(FileProblem::EndlessEmptyRows.into())
            } else {
                Ok(())
            };
        }
        self.empty_rows = 0;
        let fullness = (self.pending.len() / BATCH_ROWS).max(self.pending_bytes / BATCH_BYTES);
        if fullness > 0 && self.plan.is_none() {
            self.plan = Some(self.make_plan()?);
        }
        // A game's rows stay in one batch, so that it is counted once.
        if fullness > 1 || fullness == 1 && !self.continues_game(&record) {
            self.flush(false)?;
        }
        self.pending_bytes += record.cells.as_slice().len() + 8 * record.cells.len();
        self.pending.push(record);
        Ok(())
    }

    pub fn has_pending_rows(&self) -> bool {
        !self.pending.is_empty()
    }

    fn continues_game(&self, record: &Record) -> bool {
        let Some((plan, last)) = self.plan.as_ref().zip(self.pending.last()) else {
            return false;
        };
        match [Column::Game, Column::Fen].map(|role| plan.layout.index(role)) {
            [_, Some(fen)] if last.cell(fen) == record.cell(fen) => true,
            [Some(game), _] => last.cell(game) == record.cell(game),
            [None, Some(fen)] => successive::fen_follows(last.cell(fen), record.cell(fen)),
            [None, None] => false,
        }
    }

    pub fn finish(mut self) -> ReadResult {
        if self.pending.is_empty() && self.plan.is_none() {
            return Err(FileProblem::NoRows.into());
        }
        self.flush(true)
    }

    fn make_plan(&mut self) -> Result<Plan, Stop> {
        let has_header_row = self.names.is_none();
        if has_header_row {
            let (names, titles) = header::take(&mut self.pending)?;
            if titles > 0 {
                self.pipeline.note(format_args!(
                    "{} above the table passed over",
                    plural(titles, "row")
                ));
            }
            if !names.is_empty()
                && let Some(units) = header::take_units(&mut self.pending)
            {
                self.pipeline
                    .note(format_args!("the row under the header passed over: {units}"));
            }
            self.names = Some(names);
        }
        let names = self.names.as_deref().unwrap_or_default();
        let layout = detect::layout_of(names, has_header_row, &self.pending, &self.pipeline.options)?;
        layout.check_selection(
            &self.pipeline.options.selection,
            &self.pending,
            self.is_without_bots,
        )?;
        if !layout.is_ours() {
            self.pipeline.note(&layout);
        }
        let letters = self.pipeline.letters(layout.move_words(&self.pending));
        Ok(Plan::new(layout, letters))
    }

    fn flush(&mut self, is_last: bool) -> ReadResult {
        let mut plan = match self.plan.take() {
            Some(plan) => plan,
            None => self.make_plan()?,
        };
        let mut records = std::mem::take(&mut self.pending);
        self.pending_bytes = 0;
        if plan.layout.fens_follow_moves {
            records = positions::before_moves(&records, &plan.layout, plan.letters);
        }
        plan.weigh(&records, self.pipeline).map_err(FileProblem::from)?;
        self.plan = Some(plan.clone());
        let is_first = !std::mem::replace(&mut self.has_submitted, true);
        self.pipeline.submit(move |chunk, options| {
            chunk.table_part = Some(TablePart { is_first, is_last });
            rows::read(&plan, &records, chunk, options);
        })
    }
}
