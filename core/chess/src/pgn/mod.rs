//! Reading PGN text: the lexer cuts out games, and [`PgnGame`] plays one through.

pub mod comments;
mod lexer;
mod replay;
mod tags;
mod time_control;
mod tokens;
mod written;

pub use lexer::{Break, Lexer, Ply, RawGame, holds_moves, starts_with_bare_moves, starts_with_moves};
pub(crate) use replay::pass;
pub use replay::{LocatedFault, MainLine, MoveVisitor, PgnGame};
pub use tags::{Tag, check_variant, lost_rating, parse_rating, starts_with_tag};
pub use time_control::TimeUnit;
pub(crate) use tokens::Token;
pub use written::WrittenGame;
pub(crate) use written::games_in;
