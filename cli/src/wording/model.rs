//! The errors of `chessmarro_model`.

use chessmarro_model::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::InFile { path, cause } => format!("{}: {}", path.display(), message(cause)),
        Error::MirrorNeedsOriginal => {
            "--mirror and --no-mirror are for the original project's networks".to_owned()
        }
        Error::NotRatingAware => {
            "this network takes no rating; train one with --set model.rating=1500".to_owned()
        }
        Error::RatingIsFixed => {
            "its rating was fixed when it was exported; export the network again, with --elo or --elo-input"
                .to_owned()
        }
        Error::InputNeedsRating(set) => {
            format!("the input set {set} is for a rating-aware network; add --set model.rating=1500")
        }
        _ => error.to_string(),
    }
}
