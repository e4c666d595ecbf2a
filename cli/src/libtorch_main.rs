//! The `chessmarro-libtorch` program, to which `chessmarro` hands the jobs that need libtorch.

use std::process::ExitCode;

fn main() -> ExitCode {
    chessmarro::run(std::env::args_os().collect(), &chessmarro::Standalone).into()
}
