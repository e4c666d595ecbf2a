//! The errors of `chessmarro_model`.

use chessmarro_model::Error;

/// All that oneDNN says when it finds no memory for a kernel's code. Its thread cannot try again.
const NO_ROOM_FOR_KERNEL: &str = "could not create a primitive";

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
        Error::Torch(cause) if error.is_out_of_memory() || cause.ends_with(NO_ROOM_FOR_KERNEL) => {
            format!(
                "libtorch ran out of memory ({cause}); use a smaller batch, or in training a smaller micro_batch"
            )
        }
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libtorch_errors_name_a_lack_of_memory() {
        let worded = |cause: &str| message(&Error::Torch(cause.to_owned()));
        assert!(worded(NO_ROOM_FOR_KERNEL).starts_with("libtorch ran out of memory"));
        assert_eq!(
            worded("could not create a primitive descriptor"),
            "libtorch: could not create a primitive descriptor"
        );
    }
}
