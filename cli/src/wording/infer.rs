//! The errors and warnings of `chessmarro_infer`.

use chessmarro_infer::Error;
use chessmarro_infer::eval::EvalWarning;
use chessmarro_infer::publish::PublishWarning;

pub fn message(error: &Error) -> String {
    match error {
        Error::File(cause) => super::data::file_message(cause),
        Error::Hub(cause) => super::data::hub_message(cause),
        Error::Data(cause) => super::data::message(cause),
        Error::Model(cause) => super::model::message(cause),
        Error::NeedsNative => "int16, int8 and --kernel are for the native back end".to_owned(),
        Error::CalibrationNeedsInt8 => "--calibrate goes with --precision int8".to_owned(),
        Error::Overflow(precision) => format!(
            "the network's outputs overflow in {precision}; run it with --precision fp32 or, if this is fp32, train it again"
        ),
        Error::FewPositions(min) => {
            format!("calibration needs at least {min} positions; give whole games, or leave --calibrate out")
        }
        Error::Contestant { name, cause, .. } => format!("{name}: {}", message(cause)),
        Error::HeldOutOfBuiltIn => format!("{error}; leave out --held-out"),
        _ => error.to_string(),
    }
}

pub fn eval_warning(warning: &EvalWarning) -> String {
    match warning {
        EvalWarning::MatesTooDeep { .. } => format!("{warning}; --mate-depth proves longer ones"),
        _ => warning.to_string(),
    }
}

pub fn publish_warning(warning: PublishWarning) -> String {
    match warning {
        PublishWarning::UndescribedData => "The card does not name local files. Describe the data with --data and --data-license, with no one's name.".to_owned(),
        PublishWarning::NoLicense => "The weights have no licence, so others may not reuse them; --license gives one.".to_owned(),
        PublishWarning::ChosenPlayers | PublishWarning::UnknownPlayers => warning.to_string(),
    }
}
