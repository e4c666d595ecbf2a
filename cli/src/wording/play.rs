//! The errors of `chessmarro_play`.

use chessmarro_play::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::File(cause) => super::data::file_message(cause),
        Error::Data(cause) => super::data::message(cause),
        Error::Infer(cause) => super::infer::message(cause),
        Error::OtherSettings { path, difference } => format!(
            "{} holds games with other settings ({difference}); choose another name, or add --force to start again",
            path.display()
        ),
        Error::Damaged { path, line, problem } => format!(
            "{} is damaged at line {line} ({problem}); delete that line, or add --force to start again",
            path.display()
        ),
        Error::OtherLabelSettings { path, difference } => format!(
            "{}: an unfinished run used other settings ({difference}); use those to go on, or add --force to start again",
            path.display()
        ),
        Error::NoMultiPv { program } => format!(
            "the engine {} has no MultiPV option, so --multipv cannot be used",
            program.display()
        ),
        Error::GameCount { max, .. } => {
            format!("a tournament takes from 1 to {max} games in all; change --games")
        }
        Error::SprtPlayers { .. } => "--sprt is for two players".to_owned(),
        _ => error.to_string(),
    }
}
