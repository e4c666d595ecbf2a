//! Matches between networks, levels and outside engines, with ratings.

mod active_player;
mod entrant;
mod entry;
mod files;
mod openings;
mod rating;
mod record;
mod referee;
mod rules;
mod runner;
mod sprt;
mod standings;

pub use entrant::Entrant;
pub use entry::{Entry, Source, models_in, name_of};
pub use openings::Openings;
pub use rating::Ratings;
pub use record::{Pairing, Reason, Record};
pub use rules::Rules;
pub use runner::{Event, Tournament};
pub use sprt::Sprt;
pub use standings::Standing;
