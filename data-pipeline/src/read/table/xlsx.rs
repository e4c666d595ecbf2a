//! Excel workbooks. Each sheet is a table of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use chessmarro_chess::{clean_text, excerpt};
use zip::ZipArchive;

use super::reader::Table;
use super::record::Record;
use crate::limits::{COLUMNS, SPREADSHEET_TEXT_BYTES};
use crate::read::pipeline::ReadPipeline;
use crate::read::stop::{FileProblem, ReadResult, Stop};
use crate::record::Place;

type Workbook<'f> = Xlsx<BufReader<&'f File>>;

fn damaged(cause: impl Into<XlsxError>) -> FileProblem {
    FileProblem::DamagedWorkbook(Box::new(cause.into()))
}

pub(in crate::read) fn read(
    mut archive: ZipArchive<BufReader<&File>>,
    pipeline: &mut ReadPipeline,
) -> ReadResult {
    // All but the sheets is held in memory, and the workbook itself says under which names.
    let mut room = SPREADSHEET_TEXT_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(FileProblem::ZipMember)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        if name.ends_with("sharedstrings.xml") || !name.contains("/worksheets/") && !name.contains("/media/")
        {
            let bytes = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(damaged)?;
            room = room.checked_sub(bytes).ok_or(FileProblem::WorkbookTooLarge)?;
        }
    }
    let mut source = archive.into_inner();
    source.rewind()?;
    let mut workbook = Xlsx::new(source).map_err(damaged)?;
    let sheets = workbook.sheet_names();
    let mut any_read = false;
    let mut first_problem = None;
    for sheet in &sheets {
        let name = if sheets.len() > 1 {
            format!("{}/{}", pipeline.file_name(), excerpt(sheet))
        } else {
            pipeline.file_name().to_owned()
        };
        // A sheet of notes beside the data is no fault of the workbook.
        pipeline.member(name, |pipeline| {
            match read_sheet(&mut workbook, sheet, pipeline) {
                Err(Stop::Unreadable(problem)) => {
                    let message = problem.message(pipeline.options.wording);
                    pipeline.note(format_args!("passed over: it {message}"));
                    first_problem.get_or_insert(problem);
                    Ok(())
                }
                outcome => {
                    any_read = true;
                    outcome
                }
            }
        })?;
    }
    if any_read {
        Ok(())
    } else {
        Err(first_problem.unwrap_or(FileProblem::NoSheets).into())
    }
}

fn read_sheet(workbook: &mut Workbook, sheet: &str, pipeline: &mut ReadPipeline) -> ReadResult {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut table = Table::new(pipeline, None);
    let mut row = 0;
    // A few bytes of a sheet can repeat a long shared string.
    let mut room = SPREADSHEET_TEXT_BYTES;
    let mut cells = Vec::new();
    // Rows are padded to one width, as they are when the sheet is saved as CSV.
    let width = (reader.dimensions().end.1 as usize + 1).min(COLUMNS);
    loop {
        let cell = reader.next_cell().map_err(damaged)?;
        if cell.as_ref().is_none_or(|cell| cell.get_position().0 != row) {
            cells.resize(cells.len().max(width), String::new());
            table.push(Record::new(
                Place::row(u64::from(row) + 1),
                cells.drain(..).collect(),
            ))?;
        }
        let Some(cell) = cell else {
            return table.finish();
        };
        let text = match cell.get_value() {
            DataRef::Empty => String::new(),
            DataRef::SharedString(text) => {
                room = room
                    .checked_sub(text.len() as u64)
                    .ok_or(FileProblem::WorkbookTooLarge)?;
                (*text).to_owned()
            }
            // Its number would pass for an evaluation.
            DataRef::DateTime(_) => "(a date)".to_owned(),
            other => calamine::Data::from(other.clone()).to_string(),
        };
        let column = (cell.get_position().1 as usize).min(COLUMNS);
        row = cell.get_position().0;
        if !text.is_empty() {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = clean_text(&text).replace('\r', "");
        }
    }
}
