//! A JSON document of any size, read a row at a time. A table stored by columns goes through
//! temporary files, since its first row is not complete until the document ends.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use chessmarro_chess::excerpt;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::fields::{Fields, cell_of, is_record};
use crate::error::AtPath;
use crate::limits::{COLUMNS, RECORD_BYTES};
use crate::read::stop::{FileProblem, ReadResult, Stop};
use crate::read::table::reader::Table;
use crate::record::Place;
use crate::record::column::is_known;
use crate::text::Text;

/// Fails once a single value has taken more than the limit.
struct Metered<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > RECORD_BYTES {
            return Err(io::Error::other(format!(
                "a record is longer than {} MB",
                RECORD_BYTES >> 20
            )));
        }
        self.0
            .read(out)
            .inspect(|read| self.1.update(|bytes| bytes + read))
    }
}

/// `is_records` says that each top-level value is a row.
pub(super) fn read(text: &mut Text, is_records: bool, table: &mut Table) -> ReadResult {
    let record_bytes = Cell::new(0);
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(Metered(text, &record_bytes)));
    let mut document = Document {
        table,
        record_bytes: &record_bytes,
        rows: 0,
        columns: Vec::new(),
        stop: None,
    };
    let parsed = if is_records {
        parser.into_iter().try_for_each(|value| document.row(value?))
    } else {
        Part(&mut document, None)
            .deserialize(&mut parser)
            .and_then(|()| parser.end())
    };
    match (parsed, document.stop.take()) {
        (_, Some(stop)) => Err(stop),
        (Err(error), None) if document.rows > 0 => Err(Stop::CutShort(io::Error::other(error.to_string()))),
        (Err(error), None) => Err(FileProblem::BadJson(error).into()),
        (Ok(()), None) if document.rows == 0 => document.join_columns(),
        (Ok(()), None) => Ok(()),
    }
}

struct Document<'d, 'i, 'a> {
    table: &'d mut Table<'i, 'a>,
    record_bytes: &'d Cell<usize>,
    rows: u64,
    /// Each column's name, and a file with a line of `[index, cell]` for each of its cells.
    columns: Vec<(String, BufWriter<File>)>,
    /// Why parsing was broken off, which serde's errors cannot carry.
    stop: Option<Stop>,
}

impl Document<'_, '_, '_> {
    fn carry<E: de::Error>(&mut self, reading: ReadResult) -> Result<(), E> {
        self.record_bytes.set(0);
        reading.map_err(|stop| {
            self.stop = Some(stop);
            E::custom("stopped")
        })
    }

    fn row<E: de::Error>(&mut self, value: Value) -> Result<(), E> {
        self.rows += 1;
        let reading = Fields::of(value).push_to(self.table, Place::row(self.rows));
        self.carry(reading)
    }

    fn cell<E: de::Error>(&mut self, name: &str, index: &str, value: Value) -> Result<(), E> {
        let saved = self.save_cell(name, index, value);
        self.carry(saved)
    }

    fn save_cell(&mut self, name: &str, index: &str, value: Value) -> ReadResult {
        /// Each holds a file open.
        const MAX_COLUMNS: usize = COLUMNS / 2;
        let scratch = std::env::temp_dir;
        if self.columns.last().is_none_or(|(last, _)| last != name) {
            if self.columns.len() >= MAX_COLUMNS {
                return Err(FileProblem::TooManyJsonColumns { max: MAX_COLUMNS }.into());
            }
            let file = tempfile::tempfile().at(&scratch())?;
            self.columns.push((name.to_owned(), BufWriter::new(file)));
        }
        let (_, file) = self.columns.last_mut().expect("added above");
        let written = serde_json::to_writer(&mut *file, &(index, cell_of(value)))
            .map_err(io::Error::from)
            .and_then(|()| writeln!(file));
        written.or_else(|error| Err(error).at(&scratch()))?;
        Ok(self.table.pipeline.show_progress()?)
    }

    fn join_columns(self) -> ReadResult {
        let scratch = std::env::temp_dir();
        let mut columns = Vec::new();
        for (name, file) in self.columns {
            let mut file = file.into_inner().at(&scratch)?;
            file.rewind().at(&scratch)?;
            columns.push((name, BufReader::new(file).lines()));
        }
        for row in 1.. {
            let mut fields = Vec::new();
            let mut indices = Vec::new();
            for (name, lines) in &mut columns {
                let line = lines.next().transpose().at(&scratch)?;
                let (index, cell): (Option<String>, String) = line
                    .map_or(Ok(Default::default()), |line| serde_json::from_str(&line))
                    .at(&scratch)?;
                if indices.first().is_some_and(|first| *first != index) {
                    return Err(FileProblem::UnevenJsonColumns {
                        column: excerpt(name),
                        row,
                    }
                    .into());
                }
                indices.push(index);
                fields.push((name.clone(), cell));
            }
            if indices.first().is_none_or(Option::is_none) {
                break;
            }
            Fields::Named(fields).push_to(self.table, Place::row(row))?;
        }
        Ok(())
    }
}

/// The whole document or, with its key, one member of it.
struct Part<'p, 'd, 'i, 'a>(&'p mut Document<'d, 'i, 'a>, Option<&'p str>);

impl<'de> DeserializeSeed<'de> for Part<'_, '_, '_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

/// Members such as a version or a count are no part of the table.
macro_rules! pass_over {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Part<'_, '_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table")
    }

    pass_over!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Part(document, key) = self;
        while let Some(item) = items.next_element::<Value>()? {
            match key {
                // pandas's "split" shape names the columns, then lists the rows as "data".
                Some("columns") => {
                    let named = document.table.column_named(&cell_of(item)).map(drop);
                    document.carry(named)?;
                }
                Some(name) if name != "data" && !item.is_object() => document.cell(name, "", item)?,
                _ => document.row(item)?,
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Part(document, key) = self;
        let Some(name) = key else {
            while let Some(key) = members.next_key::<String>()? {
                members.next_value_seed(Part(document, Some(&key)))?;
            }
            return Ok(());
        };
        // Either a column with its cells by index, or a row with its cells by name.
        let mut is_column = None;
        let mut fields = Map::new();
        while let Some((index, value)) = members.next_entry::<String, Value>()? {
            if *is_column
                .get_or_insert_with(|| is_known(name) && !is_known(&index) || index.parse::<u64>().is_ok())
            {
                document.cell(name, &index, value)?;
            } else {
                fields.insert(index, value);
            }
        }
        let fields = Value::Object(fields);
        if is_record(&fields) || document.rows > 0 && name.parse::<u64>().is_ok() {
            document.row(fields)
        } else {
            Ok(())
        }
    }
}
