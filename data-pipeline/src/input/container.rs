//! Compression and archives, recognised by their first bytes.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use super::text::Text;
use super::{Input, is_clutter, sniff};
use crate::error::AtPath;
use crate::limits::ARCHIVE_DEPTH;
use crate::prepare::{Intake, Reading, Stop};
use crate::table;

/// Reads everything in an input.
pub(crate) fn read(input: &Input, intake: &mut Intake) -> Reading {
    match input {
        Input::File(path) => intake.file(input.to_string(), |intake| read_file(path, intake)),
        Input::Files(paths) => paths
            .iter()
            .try_for_each(|path| intake.member(path.display().to_string(), |intake| read_file(path, intake))),
        Input::Classroom(folder) => intake.file(input.to_string(), |intake| {
            let scenarios = crate::classroom::Classroom::open(folder)?.read_all()?;
            intake.submit(move |harvest, options| {
                for scenario in scenarios.values() {
                    harvest.count_record();
                    harvest.keep(scenario.row(), &options.selection);
                }
            })
        }),
        Input::Stdin => intake.file(input.to_string(), |intake| {
            read_counted(io::stdin().lock(), intake)
        }),
        Input::Bytes(bytes) => {
            intake.file(input.to_string(), |intake| read_counted(bytes.as_slice(), intake))
        }
        #[cfg(feature = "download")]
        Input::Remote(name) => intake.file(input.to_string(), |intake| crate::remote::read(name, intake)),
        #[cfg(not(feature = "download"))]
        Input::Remote(_) => Err(crate::Error::input(input, "this build cannot download").into()),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Zstd,
    Gzip,
    Bzip2,
    Zip,
    Parquet,
    Unsupported(&'static str),
    Text,
}

impl Kind {
    fn of(head: &[u8]) -> Self {
        match head {
            // Parallel zstd, which Lichess uses, starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Kind::Zstd,
            [0x1f, 0x8b, ..] => Kind::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Kind::Bzip2,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip,
            [b'P', b'A', b'R', b'1', ..] => Kind::Parquet,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                Kind::Unsupported("is an old or locked Excel file; save it as .xlsx or CSV")
            }
            [0xfd, b'7', b'z', b'X', ..] | [b'7', b'z', 0xbc, 0xaf, ..] | [b'R', b'a', b'r', b'!', ..] => {
                Kind::Unsupported("is an .xz, .7z or .rar archive; unpack it first")
            }
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                Kind::Unsupported("is UTF-32 text; save it as UTF-8")
            }
            _ if head.get(257..262) == Some(b"ustar") => {
                Kind::Unsupported("is a tar archive; unpack it first")
            }
            _ => Kind::Text,
        }
    }
}

const HEAD_BYTES: u64 = 512;

pub(crate) fn read_file(path: &Path, intake: &mut Intake) -> Reading {
    let mut file = File::open(path).at(path)?;
    let metadata = file.metadata().at(path)?;
    if metadata.is_file() {
        let mut head = Vec::new();
        (&file)
            .take(HEAD_BYTES)
            .read_to_end(&mut head)
            .and_then(|_| file.rewind())
            .at(path)?;
        let kind = Kind::of(&head);
        if matches!(kind, Kind::Zip | Kind::Parquet) {
            // Parquet reports its own progress, row by row.
            let unreported = if kind == Kind::Zip { metadata.len() } else { 0 };
            return read_seekable(file, kind, 0, intake).inspect(|()| intake.meter().advance(unreported));
        }
    }
    read_counted(file, intake)
}

/// Reads a stream whose bytes count towards progress.
pub(crate) fn read_counted(source: impl Read, intake: &mut Intake) -> Reading {
    read_stream(&mut intake.meter().counting(source), 0, intake)
}

fn read_stream(source: &mut dyn Read, depth: usize, intake: &mut Intake) -> Reading {
    if depth > ARCHIVE_DEPTH {
        return Err(Stop::unreadable(format!(
            "has archives nested more than {ARCHIVE_DEPTH} deep"
        )));
    }
    let mut head = Vec::new();
    let started = source.take(HEAD_BYTES).read_to_end(&mut head);
    // A failure this early is met again, by the reader that can still use what came before it.
    let failure = started
        .err()
        .map(|error| Box::new(Failed(Some(error))) as Box<dyn Read>);
    let mut whole = head.as_slice().chain(failure.unwrap_or(Box::new(source)));
    fn buffered<R: Read>(source: R) -> BufReader<R> {
        BufReader::with_capacity(128 << 10, source)
    }
    match Kind::of(&head) {
        Kind::Zstd => read_stream(
            &mut zstd::Decoder::with_buffer(buffered(whole))?,
            depth + 1,
            intake,
        ),
        Kind::Gzip => read_stream(
            &mut flate2::bufread::MultiGzDecoder::new(buffered(whole)),
            depth + 1,
            intake,
        ),
        Kind::Bzip2 => read_stream(
            &mut bzip2::bufread::MultiBzDecoder::new(buffered(whole)),
            depth + 1,
            intake,
        ),
        // These keep their index at the end, so a stream has to land on disk first.
        kind @ (Kind::Zip | Kind::Parquet) => {
            let mut spool = tempfile::tempfile().at(&std::env::temp_dir())?;
            intake.copy(&mut whole, &mut spool)?;
            spool.rewind()?;
            read_seekable(spool, kind, depth, intake)
        }
        Kind::Unsupported(problem) => Err(Stop::unreadable(problem)),
        Kind::Text => sniff::read_text(Text::new(whole, &head), intake),
    }
}

struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or(io::ErrorKind::UnexpectedEof.into()))
    }
}

fn read_seekable(file: File, kind: Kind, depth: usize, intake: &mut Intake) -> Reading {
    if kind == Kind::Parquet {
        return table::read_parquet(file, intake);
    }
    let Ok(mut archive) = zip::ZipArchive::new(BufReader::new(&file)) else {
        return read_cut_zip(&file, depth, intake);
    };
    if archive.index_for_name("xl/workbook.xml").is_some() {
        return table::read_xlsx(archive, intake);
    }
    if archive.index_for_name("content.xml").is_some()
        || archive.index_for_name("word/document.xml").is_some()
    {
        return Err(Stop::unreadable(
            "is an office document; save it as .xlsx, CSV or plain text",
        ));
    }
    for index in 0..archive.len() {
        let name = archive
            .name_for_index(index)
            .and_then(Result::ok)
            .unwrap_or_default()
            .into_owned();
        read_member(&name, intake, |intake| {
            read_stream(
                &mut archive.by_index(index).map_err(Stop::unreadable)?,
                depth + 1,
                intake,
            )
        })?;
    }
    Ok(())
}

/// A zip file that lost its end lost its index, but its members can still be walked in order.
fn read_cut_zip(mut file: &File, depth: usize, intake: &mut Intake) -> Reading {
    file.rewind()?;
    let mut source = BufReader::new(file);
    while let Ok(Some(mut member)) = zip::read::read_zipfile_from_stream(&mut source) {
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        read_member(&name, intake, |intake| {
            read_stream(&mut member, depth + 1, intake)
        })?;
    }
    Err(Stop::CutShort(io::Error::other(
        "the zip archive has no index at its end",
    )))
}

fn read_member(name: &str, intake: &mut Intake, read: impl FnOnce(&mut Intake) -> Reading) -> Reading {
    if name.ends_with('/') || name.split('/').any(|part| part != "." && is_clutter(part)) {
        return Ok(());
    }
    intake.member(
        format!("{}/{}", intake.file_name(), crate::rejection::excerpt(name)),
        read,
    )
}
