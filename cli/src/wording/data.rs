//! The errors and hints of `chessmarro_data`, and of the support crates whose errors it passes on.

use std::path::Path;

use chessmarro_chess::Repair;
use chessmarro_data::prepare::Filter;
use chessmarro_data::{Error, Hint, Setting, Wording};
use chessmarro_hub::Problem;

/// For the options of `prepare` and `inspect`, so that their messages name flags.
pub const WORDING: Wording = Wording(hint);

pub fn message(error: &Error) -> String {
    match error {
        Error::File(cause) => file_message(cause),
        Error::Hub(cause) => hub_message(cause),
        Error::BadRecord(rejection) => format!("{rejection} (stopped by --strict)"),
        _ => error.to_string(),
    }
}

pub fn file_message(error: &chessmarro_io::Error) -> String {
    match error {
        chessmarro_io::Error::Exists(path) => exists(path),
        _ => error.to_string(),
    }
}

pub fn hub_message(error: &chessmarro_hub::Error) -> String {
    let (name, problem) = match error {
        chessmarro_hub::Error::File(cause) => return file_message(cause),
        chessmarro_hub::Error::Remote { name, problem } => (name, problem),
    };
    match problem {
        Problem::IsPublic => {
            format!(
                "{name}: it exists and is public, so nothing was sent; add --public, or choose another name"
            )
        }
        Problem::HoldsFile { file } => {
            format!("{name}: it already holds {file}; add --force to replace its files")
        }
        _ => error.to_string(),
    }
}

fn exists(path: &Path) -> String {
    format!(
        "{} already exists; choose another name, or add --force to replace it",
        path.display()
    )
}

fn hint(hint: Hint) -> String {
    match hint {
        Hint::ChooseLanguage(first, second) => format!(
            "the moves are legal, but different, with --language {first} and with --language {second}; say which it is"
        ),
        Hint::Choose(Setting::EvalUnit(unit)) => format!("--eval-unit {}", <&str>::from(unit)),
        Hint::Choose(Setting::EvalSide(side)) => format!("--eval-side {}", <&str>::from(side)),
        Hint::Choose(Setting::ResultUnit(unit)) => format!("--result-unit {}", <&str>::from(unit)),
        Hint::Choose(Setting::ResultSide(side)) => format!("--result-side {}", <&str>::from(side)),
        Hint::Choose(Setting::Column(role, number)) => format!("--column {role}={number}"),
        Hint::Choose(Setting::NoColumn(role)) => format!("--column {role}="),
        Hint::CheckReading => {
            "choose its columns with --column ROLE=HEADER, or keep the other rows with --lenient".into()
        }
        Hint::StateEvalUnit => "give --eval-unit".into(),
        Hint::OverrideEvalScale => "if that is wrong, give --eval-unit or --eval-side".into(),
        Hint::ColumnSetting(role) => format!("--column {role}"),
        Hint::ChooseColumn { role, first, second } => {
            format!("choose with --column {role}={first} or --column {role}={second}")
        }
        Hint::NameChessColumn => "name it with --column fen=HEADER or --column moves=HEADER".into(),
        Hint::FilterSetting(which) => filter(which),
        Hint::Dedupe => "`prepare --dedupe`".into(),
    }
}

pub fn filter(filter: Filter) -> String {
    let flags = match filter {
        Filter::Rating => "--min-rating or --max-rating",
        Filter::TimeControl => "--time-control",
        Filter::Clock => "--min-clock",
        Filter::Bots => "--no-bots",
        Filter::Player => "--player",
        Filter::Result => "--result",
        Filter::Ply => "--min-ply or --max-ply",
        Filter::PreMate => "--pre-mate",
        Filter::Critical => "--critical",
        Filter::Sample => "--sample",
        Filter::NoMove => "--planes, whose layout needs a move",
        Filter::HeldOutRepeat => "--dedupe, as held-out repeats of training positions",
        _ => return filter.to_string(),
    };
    flags.into()
}

pub fn repair(repair: Repair) -> String {
    match repair {
        Repair::NoClock => "game with no clock times kept despite --min-clock".into(),
        Repair::ScoreSide => "game's scores left out until --eval-side says whose they are".into(),
        Repair::ScoreUnit => "game's scores left out until --eval-unit says what they are in".into(),
        Repair::ScoresDisagree => "game whose scores do not look as --eval-side or --eval-unit says".into(),
        _ => repair.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use chessmarro_data::{Input, prepare};

    use super::*;

    const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

    fn complaint_about(file: &str) -> String {
        let mut options = crate::data::default_options();
        options.strict = true;
        message(&prepare::read(&[Input::Bytes(file.into())], &options).unwrap_err())
    }

    #[test]
    fn a_file_that_needs_a_choice_names_the_flag() {
        for (file, flags) in [
            ("name,age\nA,3\n", "--column fen="),
            (
                &format!("fen,a,b\n{START},e4,d4\n"),
                "--column move=2 or --column move=3",
            ),
            (&format!("fen,eval\n{START},3\n"), "--eval-unit pawns"),
            ("moves,result\ne4 e5 Nf3,0\n", "--result-unit signs"),
            (
                "[FEN \"4k3/8/8/8/8/8/8/R3K3 w - - 0 1\"]\n1. Rd1 *\n",
                "--language es",
            ),
        ] {
            let complaint = complaint_about(file);
            assert!(complaint.contains(flags), "{complaint}");
        }
    }

    #[test]
    fn an_upload_that_a_flag_would_allow_names_it() {
        let holds_file = Problem::HoldsFile { file: "model".into() };
        for (problem, flag) in [(holds_file, "--force"), (Problem::IsPublic, "--public")] {
            let name = "hf:me/net".into();
            let error = chessmarro_hub::Error::Remote { name, problem };
            assert!(hub_message(&error).contains(flag));
        }
    }
}
