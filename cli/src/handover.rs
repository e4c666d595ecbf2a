//! Which command lines need libtorch, and how they reach it.
//!
//! Loading libtorch takes over half a second and some 500 MB. So `chessmarro` is built without it, and
//! hands those jobs to `chessmarro-libtorch`: the same code, linked to it.

use std::ffi::OsString;

use chessmarro_infer::RunOptions;
use chessmarro_model::DeviceChoice;
use clap::{ArgMatches, CommandFactory};

use crate::arguments::Arguments;
use crate::host::is_one_of_many;

#[cfg(unix)]
const LIBTORCH_PROGRAM: &str = "chessmarro-libtorch";

/// Whether a command line, whose first word is the program's name, may use libtorch.
pub fn needs_libtorch(words: &[OsString]) -> bool {
    // With no arguments it is a UCI engine.
    if words.len() == 1 {
        return DeviceChoice::Auto.may_be_gpu();
    }
    let Ok(matches) = Arguments::command().try_get_matches_from(words) else {
        return false;
    };
    let Some((command, flags)) = matches.subcommand() else {
        return false;
    };
    match command {
        "doctor" => true,
        // It times every back end that there is.
        "bench" if flag::<OsString>(flags, "train").is_none() => true,
        "train" | "finetune" => {
            runs_on_libtorch(flags) || flag::<u8>(flags, "gpus").is_some() || is_one_of_many()
        }
        // A GUI may choose another device later.
        "uci" => runs_on_libtorch(flags) || DeviceChoice::Auto.may_be_gpu(),
        _ => runs_on_libtorch(flags),
    }
}

fn runs_on_libtorch(flags: &ArgMatches) -> bool {
    let Some(device) = flag(flags, "device") else {
        return false;
    };
    let mut options = RunOptions::default();
    options.device = device;
    options.backend = flag(flags, "backend");
    options.precision = flag(flags, "precision");
    options.kernel = flag(flags, "kernel");
    options.needs_libtorch()
}

/// `None` also for a flag that the command does not have.
fn flag<T: Clone + Send + Sync + 'static>(flags: &ArgMatches, name: &str) -> Option<T> {
    flags.try_get_one(name).ok().flatten().cloned()
}

/// Replaces this process by the libtorch program, if that lies beside this one. When it returns, the job
/// goes on here, and says what it lacks once it comes to need libtorch.
#[cfg(unix)]
pub fn hand_over(words: &[OsString]) {
    use std::os::unix::process::CommandExt;

    let beside = std::env::current_exe().map(|own| own.with_file_name(LIBTORCH_PROGRAM));
    let advice = match beside {
        Ok(program) if program.exists() => {
            let cause = std::process::Command::new(&program).args(&words[1..]).exec();
            format!(
                "{} does not start ({cause}); `make build` makes it again",
                program.display()
            )
        }
        _ => format!(
            "{LIBTORCH_PROGRAM} is not beside this program; `make build` makes both, and the Linux wheel has it with [train]"
        ),
    };
    chessmarro_infer::set_way_to_torch(advice);
}

/// No build for another system has libtorch.
#[cfg(not(unix))]
pub fn hand_over(_: &[OsString]) {
    chessmarro_infer::set_way_to_torch(
        "only Linux has a build with it; use WSL 2, Colab or Kaggle".to_owned(),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needs(line: &str) -> bool {
        needs_libtorch(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn only_jobs_that_use_libtorch_ask_for_it() {
        for line in [
            "chessmarro train games.pgn -o run --backend libtorch",
            "chessmarro --json finetune starter games.pgn -o run --device cpu --gpus 2",
            "chessmarro bench --train games.pgn --device cuda",
            "chessmarro predict starter startpos --device cuda:1",
            "chessmarro eval starter --on classics --backend libtorch",
            "chessmarro selfplay starter -o games.parquet --precision bf16",
        ] {
            assert!(needs(line), "{line}");
        }
        for line in [
            "chessmarro --version",
            "chessmarro train --help",
            "chessmarro prepare train -o games.parquet",
            "chessmarro train games.pgn -o run --device cpu",
            "chessmarro bench --train games.pgn --backend native",
            "chessmarro export starter -o network.pt --precision fp16",
            "chessmarro publish starter --to folder",
            "chessmarro predict starter startpos --device cpu",
            "chessmarro eval starter --on classics --precision int8",
        ] {
            assert!(!needs(line), "{line}");
        }
    }
}
