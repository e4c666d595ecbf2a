//! Reads files from the web as they arrive, so a job with a limit downloads only what it needs.

use chessmarro_hub::{Cached, RemoteFile};

use super::container::{read_counted, read_file};
use super::pipeline::ReadPipeline;
use super::stop::{FileProblem, ReadResult, Stop};
use crate::error::Error;

pub(super) fn read(address: &str, pipeline: &mut ReadPipeline) -> ReadResult {
    for file in RemoteFile::list(address).map_err(FileProblem::Remote)? {
        match file.member_name() {
            Some(name) => pipeline.member(name.to_owned(), |pipeline| read_one(&file, pipeline))?,
            None => read_one(&file, pipeline)?,
        }
    }
    Ok(())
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
