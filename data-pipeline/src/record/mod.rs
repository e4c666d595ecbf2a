//! What readers yield and datasets hold: rows, and the reasons for which a record gave none.

mod analysis;
pub(crate) mod column;
mod conventions;
mod date;
mod filter;
pub(crate) mod move_lists;
mod rejection;
mod row;
mod scenario;
mod speed;
mod teaching;

pub use analysis::Analysis;
pub use column::Column;
pub(crate) use conventions::not_a_score;
pub use conventions::{EvalUnit, ResultUnit, Viewpoint};
pub(crate) use date::parse_date;
pub use filter::Filter;
pub use rejection::{Place, Rejection};
pub(crate) use row::{Caption, fold_of, game_identity};
pub use row::{Details, FOLDS, Row};
pub use scenario::{About, Answer, Scenario};
pub use speed::Speed;
pub use teaching::Teaching;
