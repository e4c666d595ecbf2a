//! Opens each kind of input.

use std::io;
use std::path::Path;

use super::classroom;
use super::container::{read_counted, read_file};
use super::input::Input;
use super::options::ReadOptions;
use super::pipeline::{ChunkSink, ReadPipeline};
use super::stop::{ReadResult, Stop};
use crate::error::Result;

/// Reads every input to its end, or until the sink wants no more.
pub(crate) fn read_inputs(inputs: &[Input], options: ReadOptions, sink: &mut dyn ChunkSink) -> Result<()> {
    let mut pipeline = ReadPipeline::new(options, sink);
    for input in inputs {
        pipeline.meter().expect(input.size().unwrap_or(0));
    }
    let read = inputs
        .iter()
        .try_for_each(|input| read_input(input, &mut pipeline));
    match read.and_then(|()| pipeline.finish()) {
        Err(Stop::Fatal(error)) => Err(error),
        // `ReadPipeline::file` has turned the other stops into an error or a rejection.
        _ => Ok(()),
    }
}

fn read_input(input: &Input, pipeline: &mut ReadPipeline) -> ReadResult {
    let name = input.to_string();
    match input {
        Input::File(path) => pipeline.file(name, |pipeline| read_file(path, pipeline)),
        Input::Files(paths) => {
            for path in paths {
                pipeline.member(path.display().to_string(), |pipeline| read_file(path, pipeline))?;
            }
            Ok(())
        }
        Input::Classroom(folder) => pipeline.file(name, |pipeline| read_classroom(folder, pipeline)),
        Input::Stdin => pipeline.file(name, |pipeline| read_counted(io::stdin().lock(), pipeline)),
        Input::Bytes(bytes) | Input::NamedBytes { bytes, .. } => {
            pipeline.file(name, |pipeline| read_counted(bytes.as_slice(), pipeline))
        }
        #[cfg(feature = "download")]
        Input::Remote(address) => pipeline.file(name, |pipeline| super::remote::read(address, pipeline)),
        #[cfg(not(feature = "download"))]
        Input::Remote(_) => Err(crate::error::Error::input(name, "this build cannot download").into()),
    }
}

fn read_classroom(folder: &Path, pipeline: &mut ReadPipeline) -> ReadResult {
    classroom::check_version(folder)?;
    let scenarios = classroom::read_all(folder)?;
    pipeline.submit(move |chunk, options| {
        for scenario in scenarios.values() {
            chunk.count_record();
            chunk.keep(scenario.row(), &options.selection);
        }
    })
}
