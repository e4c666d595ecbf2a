//! The first release's names for what has since moved or been renamed.

use shakmaty::{Chess, Move};

use crate::evaluator::{BatchClient, Evaluator};
use crate::game::Game;
use crate::player::EngineKind;
use crate::review::judge::Judge;

pub mod root {
    pub use chessmarro_chess::opening_names::OPENING_NAMES;

    pub use crate::evaluator::BatchClient as Seat;
    pub use crate::player::EngineKind as Brain;

    pub mod coach {
        pub use chessmarro_engine::coach::{Bearing, Fact, Hint, Motif, Remark, Sentence, facts};
    }
}

pub mod review {
    pub use crate::review::{
        MAX_GAMES as MOST_GAMES, PlayerSummary as Marks, PositionScore as Standing, ReviewOptions as Options,
        ReviewReport as Report, ReviewedGame as Reviewed, RolloutCounts as Tally, RolloutScore as Outlook,
        RolloutSummary as PlayedOut,
    };
}

pub mod selfplay {
    pub use crate::selfplay::job::{SelfplayOptions as Options, SelfplayReport as Report};
}

pub mod uci {
    pub use crate::uci::options::UciOptions as Options;
}

#[doc(hidden)]
impl Evaluator {
    pub fn seat(&self) -> BatchClient<'_> {
        self.client()
    }
}

#[doc(hidden)]
impl Judge {
    pub fn brain(name: &str, brain: EngineKind) -> Self {
        Judge::built_in(name, brain)
    }
}

/// Method calls reach these through `Deref`, but a path such as `Game::san` does not.
#[doc(hidden)]
impl Game {
    pub fn play(&mut self, played: Move) {
        (**self).play(played)
    }

    pub fn start(&self) -> &Chess {
        (**self).start()
    }

    pub fn position(&self) -> &Chess {
        (**self).position()
    }

    pub fn moves(&self) -> &[Move] {
        (**self).moves()
    }

    pub fn uci(&self) -> String {
        (**self).uci()
    }

    pub fn san(&self) -> Vec<String> {
        (**self).san()
    }

    pub fn unusual_start(&self) -> Option<String> {
        (**self).unusual_start()
    }

    pub fn ending(&self) -> Option<chessmarro_chess::game::Ending> {
        (**self).ending()
    }

    pub fn result(&self) -> Option<i8> {
        (**self).result()
    }

    pub fn opening(&self) -> Option<&'static str> {
        (**self).opening()
    }

    pub fn to_pgn(&self, tags: &[(&str, &str)], comment: &str, result: Option<i8>) -> String {
        (**self).to_pgn(tags, comment, result)
    }
}
