//! Gathers a table's rows into batches, and submits each with the plan for reading it.

use std::sync::Arc;

use chessmarro_chess::Fault;
use chessmarro_chess::notation::Letters;
use shakmaty::Chess;

use super::evaluation::Scale;
use super::layout::Layout;
use super::record::Record;
use super::{detect, games, header, positions};
use crate::limits::COLUMNS;
use crate::read::chunk::ParsedChunk;
use crate::read::options::{ReadOptions, Yield};
use crate::read::pipeline::ReadPipeline;
use crate::read::scores::Neighbours;
use crate::read::selection::Source;
use crate::read::stop::{FileProblem, ReadResult, Stop};
use crate::read::successive;
use crate::record::{Column, Row, column};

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
    /// Whether it is a dataset that was prepared without bots' games.
    pub is_without_bots: bool,
}

/// Rows of one position each, which wait until their games are known.
type Positions<'a> = (Vec<(Row, Source<'a>)>, Vec<Chess>);

/// How to read a table's rows.
#[derive(Clone)]
struct Plan {
    layout: Arc<Layout>,
    letters: Letters,
    /// `None` until a batch has held an evaluation.
    scale: Option<Scale>,
}

impl<'i, 'a> Table<'i, 'a> {
    pub fn new(pipeline: &'i mut ReadPipeline<'a>, names: Option<Vec<String>>) -> Self {
        Table {
            pipeline,
            names,
            pending: Vec::new(),
            pending_bytes: 0,
            plan: None,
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
            self.flush()?;
            self.plan = None;
        }
        self.names.get_or_insert_default().push(name.to_owned());
        Ok(index)
    }

    pub fn push(&mut self, record: Record) -> ReadResult {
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

    pub fn has_pending_rows(&self) -> bool {
        !self.pending.is_empty()
    }

    fn continues_game(&self, record: &Record) -> bool {
        let Some((plan, last)) = self.plan.as_ref().zip(self.pending.last()) else {
            return false;
        };
        match [Column::Game, Column::Fen].map(|role| plan.layout.index(role)) {
            [Some(game), _] => last.cell(game) == record.cell(game),
            [None, Some(fen)] => successive::fen_follows(last.cell(fen), record.cell(fen)),
            [None, None] => false,
        }
    }

    pub fn finish(mut self) -> ReadResult {
        if self.pending.is_empty() && self.plan.is_none() {
            return Err(FileProblem::NoRows.into());
        }
        self.flush()
    }

    fn make_plan(&mut self) -> Result<Plan, Stop> {
        let has_header_row = self.names.is_none();
        if has_header_row {
            let (names, titles) = header::take(&mut self.pending);
            if titles > 0 {
                self.pipeline
                    .note(format_args!("{titles} rows above the table passed over"));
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
        Ok(Plan {
            layout: Arc::new(layout),
            letters,
            scale: None,
        })
    }

    fn flush(&mut self) -> ReadResult {
        let mut plan = match self.plan.take() {
            Some(plan) => plan,
            None => self.make_plan()?,
        };
        if plan.scale.is_none()
            && let Some((scale, finding)) =
                Scale::detect(&plan.layout, &self.pending, &self.pipeline.options)?
        {
            plan.scale = Some(scale);
            if let Some(finding) = finding {
                self.pipeline.note(finding);
            }
        }
        self.plan = Some(plan.clone());
        self.pending_bytes = 0;
        let records = std::mem::take(&mut self.pending);
        self.pipeline
            .submit(move |chunk, options| plan.read(&records, chunk, options))
    }
}

impl Plan {
    fn read(&self, records: &[Record], chunk: &mut ParsedChunk, options: &ReadOptions) {
        let games = records.iter().filter(|_| self.layout.has(Column::Moves));
        let neighbours = games::neighbours(games.filter_map(|record| self.layout.cells_of(record).ok()));
        let mut positions = Positions::default();
        for record in records
            .iter()
            .filter(|record| !self.layout.has_nothing_in(record))
        {
            chunk.count_record();
            if let Err(fault) = self.read_record(record, &neighbours, &mut positions, chunk, options) {
                let text = record.cells.iter().collect::<Vec<_>>().join(", ");
                chunk.reject(record.place, fault, &text);
            }
        }
        let (mut rows, positions) = positions;
        if !self.layout.has(Column::Game) && !self.layout.is_ours() && options.yields == Yield::Rows {
            successive::link(&mut rows, &positions);
        }
        chunk.keep_rows(rows, &options.selection);
    }

    fn read_record<'a>(
        &'a self,
        record: &'a Record,
        neighbours: &Neighbours,
        positions: &mut Positions<'a>,
        chunk: &mut ParsedChunk,
        options: &ReadOptions,
    ) -> Result<(), Fault> {
        let cells = self.layout.cells_of(record)?;
        if self.layout.has(Column::Puzzle) {
            games::read_puzzle(cells, self.letters, options, chunk)
        } else if self.layout.has(Column::Moves) {
            games::read_game(cells, neighbours, self.letters, options, chunk)
        } else {
            positions.extend([positions::read(cells, self.letters, self.scale, chunk)?]);
            Ok(())
        }
    }
}
