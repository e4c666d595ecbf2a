//! What a table's column can be for, and the headers that each usually has.

use std::fmt;
use std::str::FromStr;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Column {
    /// The position.
    Fen,
    /// The 77 planes, as 4,928 cells or as 77 integers.
    Planes,
    /// Every right answer, in our own layout.
    Best,
    /// The move to learn, a list of right moves, or the resulting FEN.
    Move,
    /// The move as a policy index.
    Index,
    /// A puzzle's moves, of which the first is the opponent's.
    Puzzle,
    /// A game's moves, or its whole PGN.
    Moves,
    /// An engine's line, of which the first move is learned.
    Line,
    /// The `evals` of Lichess's evaluation database.
    Analysis,
    /// The result of the game, or its winner.
    Result,
    /// What became of White, in Chess.com's words.
    WhiteResult,
    /// What became of Black, likewise.
    BlackResult,
    /// An evaluation.
    Eval,
    /// Moves until mate, signed as the evaluation is.
    Mate,
    /// The rating of the player or of the puzzle.
    Rating,
    /// White's name.
    White,
    /// Black's name.
    Black,
    /// White's rating.
    WhiteRating,
    /// Black's rating.
    BlackRating,
    /// White's title.
    WhiteTitle,
    /// Black's title.
    BlackTitle,
    /// The time control, in seconds or by name.
    TimeControl,
    /// The time control, as minutes plus seconds a move.
    Minutes,
    /// The variant of chess.
    Variant,
    /// What tells the games apart, in a table of positions.
    Game,
    /// Themes.
    Themes,
    /// Who proposed the move.
    Author,
    /// How much the row counts.
    Weight,
    /// The dataset column of this name.
    Fold,
    /// The dataset column of this name.
    Count,
    /// The dataset column of this name.
    PliesToMate,
    /// The dataset column of this name.
    Policy,
    /// The dataset column of this name.
    MoveValues,
    /// The dataset column of this name.
    Avoid,
}

/// Each role, in the order that they choose columns, with its name and its headers, likeliest first.
const ROLES: [(Column, &str, &str); 34] = [
    (
        Column::Fen,
        "fen",
        "fen fenoriginal position boardstate board fenbefore startfen initialfen initialsetup fenstring fens positions epd state posicion posicio tablero stellung",
    ),
    (Column::Planes, "planes", "board planes boards matrix x"),
    (Column::Best, "best", "best"),
    (
        Column::Move,
        "move",
        "move bestuci bestmove moveuci uci ucimove movesan san nextmove played playedmove bm best bestmoves solution answer nextfen fenafter resultingfen sfbest jugada movimiento solucion respuesta moviment coup zug",
    ),
    (
        Column::Index,
        "index",
        "best move bestmove moveindex policyindex y",
    ),
    (Column::Puzzle, "puzzle", ""),
    (
        Column::Moves,
        "moves",
        "pgn moves an movetext movessan movesuci ucimoves sanmoves movelist transcript jugadas movimientos partida game",
    ),
    (Column::Line, "line", "line pv"),
    (Column::Analysis, "analysis", "evals"),
    (
        Column::Result,
        "result",
        "result winner outcome gameresult resultado resultat ergebnis",
    ),
    (Column::WhiteResult, "white-result", "whiteresult wresult"),
    (Column::BlackResult, "black-result", "blackresult bresult"),
    (
        Column::Eval,
        "eval",
        "value evaluation eval cp centipawns centipawn evalcp scorecp cpscore whiteeval evalwhite score stockfisheval sfeval engineeval pawns winprob winprobability evaluacion valoracion valor bewertung result outcome",
    ),
    (Column::Mate, "mate", "mate matein"),
    (
        Column::Rating,
        "rating",
        "rating elo puzzlerating playerrating playerelo",
    ),
    (
        Column::White,
        "white",
        "white whiteid whiteusername whiteplayer whitename wuser blancas",
    ),
    (
        Column::Black,
        "black",
        "black blackid blackusername blackplayer blackname buser negras",
    ),
    (
        Column::WhiteRating,
        "white-rating",
        "whiteelo whiterating wrating welo",
    ),
    (
        Column::BlackRating,
        "black-rating",
        "blackelo blackrating brating belo",
    ),
    (Column::WhiteTitle, "white-title", "whitetitle"),
    (Column::BlackTitle, "black-title", "blacktitle"),
    (
        Column::TimeControl,
        "time-control",
        "timecontrol tc timeclass speed",
    ),
    (Column::Minutes, "minutes", "incrementcode timeincrement"),
    (Column::Variant, "variant", "variant rules"),
    (
        Column::Game,
        "game",
        "game gameid gameurl gamenumber gameno gameindex partida",
    ),
    (Column::Themes, "themes", "themes theme tema temas"),
    (
        Column::Author,
        "author",
        "author student player autor alumno alumne",
    ),
    (Column::Weight, "weight", "weight"),
    (Column::Fold, "fold", "fold"),
    (Column::Count, "count", "count"),
    (Column::PliesToMate, "plies-to-mate", "pliestomate"),
    (Column::Policy, "policy", "policy"),
    (Column::MoveValues, "move-values", "movevalues"),
    (Column::Avoid, "avoid", "avoid"),
];

impl Column {
    pub(super) const COUNT: usize = ROLES.len();

    pub(super) fn all() -> impl Iterator<Item = Column> {
        ROLES.iter().map(|role| role.0)
    }

    /// Its usual headers, as [`plain`] writes them.
    pub(super) fn headers(self) -> impl Iterator<Item = &'static str> {
        ROLES[self as usize].2.split_ascii_whitespace()
    }

    /// Whether only a file that we wrote has it.
    pub(super) fn is_ours_alone(self) -> bool {
        matches!(
            self,
            Column::Best | Column::Fold | Column::Count | Column::Policy | Column::MoveValues
        )
    }
}

/// A header without its case, accents, spaces and punctuation.
pub(super) fn plain(header: &str) -> String {
    let unaccented = |c| {
        "áéíóúàèò"
            .chars()
            .position(|accented| accented == c)
            .map_or(c, |at| char::from(b"aeiouaeo"[at]))
    };
    header
        .chars()
        .flat_map(char::to_lowercase)
        .map(unaccented)
        .filter(|c| c.is_alphanumeric())
        .collect()
}

/// Whether a header is a usual one for any of the roles.
pub(super) fn is_header_of(header: &str, roles: impl IntoIterator<Item = Column>) -> bool {
    const LONGEST: usize = 64;
    header.len() <= LONGEST && {
        let header = plain(header);
        roles
            .into_iter()
            .flat_map(Column::headers)
            .any(|usual| usual == header)
    }
}

pub(super) fn is_known(header: &str) -> bool {
    is_header_of(header, Column::all())
}

impl FromStr for Column {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = plain(name);
        let by_header = || Column::all().find(|role| role.headers().any(|usual| usual == name));
        ROLES
            .iter()
            .find(|role| plain(role.1) == name)
            .map(|role| role.0)
            .or_else(by_header)
            .ok_or_else(|| {
                let roles: Vec<_> = Column::all()
                    .filter(|role| !role.is_ours_alone())
                    .map(|role| role.to_string())
                    .collect();
                format!("the roles are {}", roles.join(", "))
            })
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ROLES[*self as usize].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_is_found_by_its_own_name() {
        for (place, role) in Column::all().enumerate() {
            assert_eq!((role as usize, role.to_string().parse()), (place, Ok(role)));
        }
        assert_eq!("Evaluación".parse(), Ok(Column::Eval));
    }
}
