//! The `chessmarro` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    if !cfg!(feature = "torch") && chessmarro::needs_libtorch(&words) {
        chessmarro::hand_over(&words);
    }
    chessmarro::run(words, &chessmarro::Standalone).into()
}
