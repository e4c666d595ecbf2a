//! What the requests are answered with.

use chessmarro_chess::encoding::Planes;
use chessmarro_chess::game::{Ending, Game};
use serde::Serialize;
use shakmaty::Chess;
use shakmaty::san::SanPlus;

use super::choosing::Searched;
use crate::analysis::value_with_no_move;
use crate::coach::Hint;
use crate::review::{Assessment, Decision};
use crate::search::Branch;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Choice {
    /// In UCI; null after mate or stalemate.
    #[serde(rename = "move")]
    played: Option<String>,
    /// In -1…1, for the side to move.
    value: f32,
    nodes: u64,
    /// How the rules have ended the game, if they have.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    ending: Option<Ending>,
    /// The move's own first, and then the best.
    lines: Vec<Line>,
    tree: Option<Tree>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Line {
    moves: Vec<String>,
    value: f32,
    /// Moves until mate; negative for being mated.
    mate: Option<i16>,
    visits: u32,
    share: f32,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Tree {
    #[serde(rename = "move")]
    played: Option<String>,
    prior: f32,
    visits: u32,
    /// For whoever made the move; at the root, for the side to move.
    value: f32,
    mate: Option<i16>,
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    children: Vec<Tree>,
}

impl From<Branch> for Tree {
    fn from(branch: Branch) -> Self {
        Tree {
            played: branch.played.map(|uci| uci.to_string()),
            prior: branch.prior,
            visits: branch.visits,
            value: branch.score.value(),
            mate: branch.score.mate(),
            children: branch.children.into_iter().map(Tree::from).collect(),
        }
    }
}

impl From<Searched> for Choice {
    fn from(
        Searched {
            game,
            result,
            tree,
            shown_lines,
        }: Searched,
    ) -> Self {
        let line = |line: &crate::Line| Line {
            moves: line.uci_texts(),
            value: line.score.value(),
            mate: line.score.mate(),
            visits: line.visits,
            share: line.share,
        };
        Choice {
            played: result.lines.first().map(|line| line.uci().to_string()),
            value: result.value(game.position()),
            nodes: result.nodes,
            ending: game.ending(),
            lines: result.lines.iter().take(shown_lines).map(line).collect(),
            tree: tree.map(Tree::from),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Evaluation {
    /// In -1…1, for the side to move. Null for a network that has learned no value.
    value: Option<f32>,
    /// Every legal move, the likeliest first.
    policy: Vec<Share>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Share {
    #[serde(rename = "move")]
    played: String,
    san: String,
    share: f32,
}

impl Evaluation {
    pub fn of(position: &Chess, evaluation: &chessmarro_network::Evaluation, has_value: bool) -> Self {
        let shares = evaluation.policy(position).into_iter().map(|(uci, share)| {
            let played = uci.to_move(position).expect("a policy's moves are legal");
            Share {
                played: uci.to_string(),
                san: SanPlus::from_move(position.clone(), played).to_string(),
                share,
            }
        });
        let policy: Vec<_> = shares.collect();
        Evaluation {
            value: if policy.is_empty() {
                Some(value_with_no_move(position))
            } else {
                has_value.then_some(evaluation.value)
            },
            policy,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Coaching {
    /// The last move, as in a review.
    last: Option<Decision>,
    /// For the side to move: `steps` are the idea, the piece and the move, and `line` shows them.
    hint: Option<Hint>,
}

impl Coaching {
    /// A hint alone takes one search, and not two. `assess` is told whether a draw that could be claimed is.
    pub fn of<E>(
        game: &Game,
        is_hint_only: bool,
        mut assess: impl FnMut(&Game, bool) -> Result<Assessment, E>,
    ) -> Result<Self, E> {
        let now = assess(game, !is_hint_only)?;
        let last = match game.moves().len().checked_sub(1) {
            Some(plies) if !is_hint_only => Decision::of(game, &assess(&game.until(plies), false)?, &now),
            _ => None,
        };
        Ok(Coaching {
            last,
            hint: now.hint(game),
        })
    }
}

/// The 77 planes, each as 64 digits, row by row from rank 8.
pub fn planes(position: &Chess) -> Vec<String> {
    let planes = Planes::of(position).0;
    planes
        .iter()
        .map(|plane| format!("{:064b}", plane.reverse_bits()))
        .collect()
}
