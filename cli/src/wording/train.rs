//! The errors of `chessmarro_train`.

use chessmarro_train::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::File(cause) => super::data::file_message(cause),
        Error::Data(cause) => super::data::message(cause),
        Error::Model(cause) => super::model::message(cause),
        Error::Setting(problem) => format!("--set: {problem}"),
        Error::NoLength => {
            "the config: the run has no length; give --steps, --epochs or --time above 0".to_owned()
        }
        Error::ReplayWithoutParent => {
            "the config: train.replay is for `finetune`; `train` has --mix".to_owned()
        }
        Error::FolderInUse(folder) => format!(
            "{} is not empty; add --resume to go on with its run, or --force to start again",
            folder.display()
        ),
        Error::OutOfMemory(cause) => {
            format!("not even two positions at a time fit in memory ({cause}); choose a smaller --config")
        }
        Error::LostRank { rank, cause } => format!(
            "rank {rank} lost another rank ({cause}); the run folder keeps its last checkpoint. Start again with --resume, on any number of ranks"
        ),
        Error::BatchTooSmallForRanks { min } => {
            format!("the ranks share each batch; --set batch_size={min} or more")
        }
        Error::NativeNeedsCpu => format!("{error}; leave out --backend"),
        _ => error.to_string(),
    }
}
