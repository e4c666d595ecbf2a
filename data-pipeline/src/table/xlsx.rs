//! Excel workbooks. Each sheet is a table of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::{Record, Table};
use crate::input::text::clean;
use crate::limits::{COLUMNS, SPREADSHEET_TEXT_BYTES};
use crate::prepare::{Intake, Reading, Stop};
use crate::rejection::{Place, excerpt};

type Workbook<'f> = Xlsx<BufReader<&'f File>>;

fn damaged(problem: impl std::fmt::Display) -> Stop {
    Stop::unreadable(format!(
        "is a damaged workbook ({problem}); save it again, or as CSV"
    ))
}

pub(crate) fn read(mut archive: ZipArchive<BufReader<&File>>, intake: &mut Intake) -> Reading {
    if let Ok(strings) = archive.by_name("xl/sharedStrings.xml")
        && io::copy(&mut strings.take(SPREADSHEET_TEXT_BYTES + 1), &mut io::sink()).map_err(damaged)?
            > SPREADSHEET_TEXT_BYTES
    {
        return Err(Stop::unreadable(format!(
            "has more than {} MB of text; save it as CSV",
            SPREADSHEET_TEXT_BYTES >> 20
        )));
    }
    let mut source = archive.into_inner();
    source.rewind()?;
    let mut workbook = Xlsx::new(source).map_err(damaged)?;
    let sheets = workbook.sheet_names();
    let mut any_read = false;
    let mut problems = Vec::new();
    for sheet in &sheets {
        let name = if sheets.len() > 1 {
            format!("{}/{}", intake.file_name(), excerpt(sheet))
        } else {
            intake.file_name().to_owned()
        };
        // A sheet of notes beside the data is no fault of the workbook.
        intake.member(name, |intake| match read_sheet(&mut workbook, sheet, intake) {
            Err(Stop::Unreadable(problem)) => {
                intake.note(format_args!("passed over: it {problem}"));
                problems.push(problem);
                Ok(())
            }
            reading => {
                any_read = true;
                reading
            }
        })?;
    }
    if any_read {
        Ok(())
    } else {
        Err(Stop::Unreadable(
            problems
                .into_iter()
                .next()
                .unwrap_or_else(|| "has no sheets".to_owned()),
        ))
    }
}

fn read_sheet(workbook: &mut Workbook, sheet: &str, intake: &mut Intake) -> Reading {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut table = Table::new(intake, None);
    let mut row = 0;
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
            DataRef::SharedString(text) => (*text).to_owned(),
            // Its number would pass for an evaluation.
            DataRef::DateTime(_) => "(a date)".to_owned(),
            other => calamine::Data::from(other.clone()).to_string(),
        };
        let column = (cell.get_position().1 as usize).min(COLUMNS);
        row = cell.get_position().0;
        if !text.is_empty() {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = clean(&text).replace('\r', "");
        }
    }
}
