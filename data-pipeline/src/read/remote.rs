//! Reads files from the web as they arrive, so a job with a limit downloads only what it needs.

use std::ops::ControlFlow;

use chessmarro_chess::Reason;
use chessmarro_hub::{Account, Cached, Fetched, RemoteFile};

use super::container::{read_counted, read_file};
use super::pipeline::ReadPipeline;
use super::stop::{FileProblem, ReadResult, Stop};
use crate::error::Error;
use crate::record::Place;

pub(super) fn read(address: &str, pipeline: &mut ReadPipeline) -> ReadResult {
    if Account::is_meant(address) {
        return read_account(address, pipeline);
    }
    for file in RemoteFile::list(address).map_err(FileProblem::Remote)? {
        match file.member_name() {
            Some(name) => pipeline.member(name.to_owned(), |pipeline| read_one(&file, pipeline))?,
            None => read_one(&file, pipeline)?,
        }
    }
    Ok(())
}

/// The newest games first. Older ones are fetched only once those have been read, and more are wanted.
fn read_account(address: &str, pipeline: &mut ReadPipeline) -> ReadResult {
    /// The games to have fetched before the first are read.
    const FIRST_GAMES: usize = 100;
    let account = Account::parse(address).map_err(FileProblem::Remote)?;
    if let Some(caveat) = account.caveat() {
        pipeline.note(caveat);
    }
    let mut reported = std::collections::HashSet::new();
    let mut files_read = Vec::new();
    let mut wanted = FIRST_GAMES;
    loop {
        let mut stop = None;
        let files = account.fetch(None, wanted, &mut |_| match pipeline.show_progress() {
            Ok(()) => ControlFlow::Continue(()),
            Err(cause) => {
                stop = Some(cause);
                ControlFlow::Break(())
            }
        });
        stop.map_or(Ok(()), Err)?;
        let Fetched { mut files, missing } = files.map_err(Error::from)?;
        for month in missing
            .iter()
            .map(ToString::to_string)
            .filter(|month| reported.insert(month.clone()))
        {
            pipeline.reject(Place::default(), Reason::UnreadableFile.because(month), "")?;
        }
        files.retain(|file| !files_read.contains(file));
        if files.is_empty() && wanted == usize::MAX {
            return Ok(());
        }
        for file in &files {
            read_file(file, pipeline)?;
        }
        pipeline.finish()?;
        wanted = if files.is_empty() {
            usize::MAX
        } else {
            wanted.saturating_mul(4)
        };
        files_read.extend(files);
    }
}

fn read_one(file: &RemoteFile, pipeline: &mut ReadPipeline) -> ReadResult {
    match file.open(pipeline.file_name()).map_err(Error::from)? {
        Cached::Whole(path) => {
            pipeline.note(format_args!(
                "read from {}; delete that to download it again",
                path.display()
            ));
            pipeline
                .meter()
                .expect(path.metadata().map_or(0, |metadata| metadata.len()));
            read_file(&path, pipeline)
        }
        Cached::Arriving(mut download) => {
            pipeline.meter().expect(download.size().unwrap_or(0));
            let read = read_counted(&mut download, pipeline);
            if matches!(read, Err(Stop::Unreadable(_))) {
                // Perhaps a login page; keeping it would hide the real file next time.
                download.discard();
            }
            read
        }
    }
}
