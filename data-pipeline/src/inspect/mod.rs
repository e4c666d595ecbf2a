//! Statistics of a dataset, and warnings about it. Row groups are summed up in parallel and their
//! summaries are merged, so memory does not grow with the dataset.

mod counts;
mod games;
mod repeats;
mod report;
mod scan;
mod topic;

pub use scan::inspect;
