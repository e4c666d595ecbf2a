//! The `chessmarro` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    chessmarro::run(std::env::args_os().collect(), &chessmarro::Standalone).into()
}
