//! Compression and archives, recognised by their first bytes.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use chessmarro_chess::excerpt;
use chessmarro_io::is_clutter;

use super::pipeline::ReadPipeline;
use super::stop::{FileProblem, ReadResult, Stop};
use super::{sniff, table};
use crate::error::AtPath;
use crate::limits::ARCHIVE_DEPTH;
use crate::text::Text;

enum Kind {
    Zstd,
    Gzip,
    Bzip2,
    Zip,
    Parquet,
    Unsupported(FileProblem),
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
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Kind::Unsupported(FileProblem::OldExcel),
            [0xfd, b'7', b'z', b'X', ..] | [b'7', b'z', 0xbc, 0xaf, ..] | [b'R', b'a', b'r', b'!', ..] => {
                Kind::Unsupported(FileProblem::OtherArchive)
            }
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Kind::Unsupported(FileProblem::Utf32),
            _ if head.get(257..262) == Some(b"ustar") => Kind::Unsupported(FileProblem::Tar),
            _ => Kind::Text,
        }
    }
}

const HEAD_BYTES: u64 = 512;

pub(super) fn read_file(path: &Path, pipeline: &mut ReadPipeline) -> ReadResult {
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
            let unreported = if matches!(kind, Kind::Zip) {
                metadata.len()
            } else {
                0
            };
            return read_seekable(file, kind, 0, pipeline).inspect(|()| pipeline.meter().advance(unreported));
        }
    }
    read_counted(file, pipeline)
}

/// Reads a stream whose bytes count towards progress.
pub(super) fn read_counted(source: impl Read, pipeline: &mut ReadPipeline) -> ReadResult {
    read_stream(&mut pipeline.meter().counting(source), 0, pipeline)
}

fn read_stream(source: &mut dyn Read, depth: usize, pipeline: &mut ReadPipeline) -> ReadResult {
    if depth > ARCHIVE_DEPTH {
        return Err(FileProblem::NestedTooDeep.into());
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
            pipeline,
        ),
        Kind::Gzip => read_stream(
            &mut flate2::bufread::MultiGzDecoder::new(buffered(whole)),
            depth + 1,
            pipeline,
        ),
        Kind::Bzip2 => read_stream(
            &mut bzip2::bufread::MultiBzDecoder::new(buffered(whole)),
            depth + 1,
            pipeline,
        ),
        // These keep their index at the end, so a stream has to land on disk first.
        kind @ (Kind::Zip | Kind::Parquet) => {
            let mut spool = tempfile::tempfile().at(&std::env::temp_dir())?;
            pipeline.copy(&mut whole, &mut spool)?;
            spool.rewind()?;
            read_seekable(spool, kind, depth, pipeline)
        }
        Kind::Unsupported(problem) => Err(problem.into()),
        Kind::Text => sniff::read_text(Text::new(whole), pipeline),
    }
}

struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or(io::ErrorKind::UnexpectedEof.into()))
    }
}

fn read_seekable(file: File, kind: Kind, depth: usize, pipeline: &mut ReadPipeline) -> ReadResult {
    if matches!(kind, Kind::Parquet) {
        return table::read_parquet(file, pipeline);
    }
    let Ok(mut archive) = zip::ZipArchive::new(BufReader::new(&file)) else {
        return read_cut_zip(&file, depth, pipeline);
    };
    if archive.index_for_name("xl/workbook.xml").is_some() {
        return table::read_xlsx(archive, pipeline);
    }
    if archive.index_for_name("content.xml").is_some()
        || archive.index_for_name("word/document.xml").is_some()
    {
        return Err(FileProblem::OfficeDocument.into());
    }
    for index in 0..archive.len() {
        let name = archive
            .name_for_index(index)
            .and_then(Result::ok)
            .unwrap_or_default()
            .into_owned();
        read_member(&name, pipeline, |pipeline| {
            read_stream(
                &mut archive.by_index(index).map_err(FileProblem::ZipMember)?,
                depth + 1,
                pipeline,
            )
        })?;
    }
    Ok(())
}

/// A zip file that lost its end lost its index, but its members can still be walked in order.
fn read_cut_zip(mut file: &File, depth: usize, pipeline: &mut ReadPipeline) -> ReadResult {
    file.rewind()?;
    let mut source = BufReader::new(file);
    while let Ok(Some(mut member)) = zip::read::read_zipfile_from_stream(&mut source) {
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        read_member(&name, pipeline, |pipeline| {
            read_stream(&mut member, depth + 1, pipeline)
        })?;
    }
    Err(Stop::CutShort(io::Error::other(
        "the zip archive has no index at its end",
    )))
}

fn read_member(
    name: &str,
    pipeline: &mut ReadPipeline,
    read: impl FnOnce(&mut ReadPipeline) -> ReadResult,
) -> ReadResult {
    if name.ends_with('/') || name.split('/').any(|part| part != "." && is_clutter(part)) {
        return Ok(());
    }
    pipeline.member(format!("{}/{}", pipeline.file_name(), excerpt(name)), read)
}
