//! The paths of the first release, for what has since moved or been renamed.

pub use chessmarro_engine::mate;

pub use crate::backend::RunOptions as Options;

pub mod bench {
    pub use crate::bench::Workload as Yardstick;
}

pub mod eval {
    pub use crate::eval::{EvalReport as Report, ModelScores as Standing};
}

pub mod export {
    pub use crate::export::ExportOptions as Options;
}

pub mod publish {
    pub use crate::publish::PublishOptions as Options;
}
