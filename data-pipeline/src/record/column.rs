//! What a table's column can be for, and the headers that each usually has.

use std::str::FromStr;

use strum::IntoEnumIterator;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumCount, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Column {
    /// The position.
    Fen,
    /// The position that the row's move has led to.
    FenAfterMove,
    /// The 77 planes, as 4,928 cells or as 77 integers.
    Planes,
    /// Every right answer, in our own layout.
    Best,
    /// The move to learn, a list of right moves, or the resulting FEN.
    Move,
    /// The parts of a move, each in a column of its own. A square is its name, or its number from a1 = 0.
    From,
    To,
    Promotion,
    Piece,
    /// The move as a policy index.
    Index,
    /// A puzzle's moves, of which the first is the opponent's.
    Puzzle,
    /// A puzzle's moves, of which the first is the solver's.
    PuzzleSolution,
    /// A game's moves, or its whole PGN.
    Moves,
    /// An engine's line, of which the first move is learned.
    Line,
    /// Which of an engine's lines it is, from 1, and how deep they were searched.
    Rank,
    Depth,
    /// The `evals` of Lichess's evaluation database.
    Analysis,
    /// The result of the game, or its winner.
    Result,
    /// What became of White, in Chess.com's words.
    WhiteResult,
    /// What became of Black, likewise.
    BlackResult,
    Eval,
    /// Whether the evaluation is in centipawns or is a mate.
    EvalKind,
    /// The chance of a draw, where the evaluation is that of a win.
    DrawChance,
    /// Moves until mate, signed as the evaluation is; or whether the evaluation is a mate.
    Mate,
    /// Moves until the side to move mates.
    MoversMate,
    /// The colour of the player whose games these are, or of the side to move.
    Color,
    /// The rating of the player or of the puzzle.
    Rating,
    /// White's name.
    White,
    /// Black's name.
    Black,
    WhiteRating,
    BlackRating,
    WhiteTitle,
    BlackTitle,
    /// The time control, in seconds or by name.
    TimeControl,
    /// The time control, as minutes plus seconds a move.
    Minutes,
    /// The class of the time control, in our own layout.
    Speed,
    /// The day of the game.
    Date,
    /// The variant of chess.
    Variant,
    /// What tells the games apart, in a table of positions.
    Game,
    Themes,
    /// Who proposed the move.
    Author,
    /// Whom they played.
    Opponent,
    /// How much the row counts.
    Weight,
    // These are the dataset columns of these names.
    Fold,
    Count,
    PliesToMate,
    Policy,
    MoveValues,
    Avoid,
    History,
    OpponentRating,
    Clock,
    BestPlay,
    TeacherPolicy,
    TeacherValue,
    // These are fields of Lichess's export of games.
    /// How the game ended.
    Status,
    /// The hundredths of a second left after each move.
    Clocks,
    /// White's score after each move.
    Scores,
    /// The seconds for the game, and for each move.
    BaseTime,
    Increment,
}

impl Column {
    pub(crate) const COUNT: usize = <Column as strum::EnumCount>::COUNT;

    /// In the order in which the roles choose their columns.
    pub(crate) fn all() -> impl Iterator<Item = Column> {
        Column::iter()
    }

    /// Its usual headers, likeliest first, as [`plain`] writes them.
    pub(crate) fn headers(self) -> impl Iterator<Item = &'static str> {
        let headers = match self {
            Column::Fen => {
                "fen fenoriginal position boardstate board fenbefore startfen initialfen initialsetup fenstring fens positions epd state posicion posicio tablero stellung"
            }
            Column::Planes => "board planes boards matrix x",
            Column::Best => "best",
            Column::Move => {
                "move bestuci bestmove moveuci uci ucimove movesan san nextmove played playedmove bm best bestmoves solution answer nextfen fenafter resultingfen sfbest jugada movimiento solucion respuesta moviment coup zug"
            }
            Column::Index => "best move bestmove moveindex policyindex y",
            Column::From => {
                "from fromsquare fromsq movefrom source sourcesquare src startsquare origin origen desde"
            }
            Column::To => {
                "to tosquare tosq moveto target targetsquare dst dest destination endsquare destino hasta"
            }
            Column::Promotion => "promotion promo promotionpiece promotedto promoteto",
            Column::Piece => "piece piecetype movedpiece piecemoved",
            Column::FenAfterMove => "fenaftermove",
            Column::Puzzle => "puzzle",
            Column::PuzzleSolution => "puzzlesolution",
            Column::Rank => "multipv rank pvrank pvindex pvnumber linerank linenumber moverank",
            Column::Depth => "depth",
            Column::DrawChance => "drawprob drawprobability drawpercent drawpct drawchance drawrate",
            Column::EvalKind => "",
            Column::MoversMate => "moversmate",
            Column::Color => {
                "color colour playercolor playercolour mycolor mycolour usercolor usercolour playedas side playerside turn tomove sidetomove activecolor stm"
            }
            Column::Opponent => "opponent opponentname opponentusername rival",
            Column::Moves => {
                "pgn moves an movetext movessan movesuci ucimoves sanmoves movelist transcript jugadas movimientos partida game"
            }
            Column::Line => "line pv principalvariation bestline",
            Column::Analysis => "evals",
            Column::Result => {
                "result winner outcome gameresult gameoutcome winnercolor winnername myresult playerresult userresult moverresult resultmover stmresult resultstm resultplayer whiteresult wdl resultado ganador resultat ergebnis score points"
            }
            Column::WhiteResult => "whiteresult wresult",
            Column::BlackResult => "blackresult bresult",
            Column::Eval => {
                "value evaluation eval evalbefore cp centipawns centipawn evalcp scorecp cpscore whiteeval whitecp cpwhite whitecentipawns centipawnswhite stmcp cpstm score stockfisheval sfeval engineeval stockfishcp sfcp enginecp pawns winprob winprobability winpercent winpercentage winpct winchance winchances winrate expectedscore evaluacion valoracion valor bewertung result outcome"
            }
            Column::Mate => {
                "mate matein ismate mateflag forcedmate matescore scoremate evalmate movestomate matedistance"
            }
            Column::Rating => {
                "rating elo puzzlerating playerrating playerelo myrating myelo userrating userelo activeelo"
            }
            Column::White => "white whitename whiteid wuser blancas",
            Column::Black => "black blackname blackid buser negras",
            Column::WhiteRating => "whiteelo whiterating whiteranking whiteelorating wrating welo",
            Column::BlackRating => "blackelo blackrating blackranking blackelorating brating belo",
            Column::WhiteTitle => "whitetitle",
            Column::BlackTitle => "blacktitle",
            Column::TimeControl => "timecontrol tc timeclass speed",
            Column::Minutes => "incrementcode timeincrement",
            Column::Speed => "speed",
            Column::Date => "utcdate date createdat starttime endtime fecha",
            Column::Variant => "variant rules",
            Column::Game => "game gameid gameurl gamenumber gameno gameindex partida site url link gamelink",
            Column::Themes => "themes theme tema temas",
            Column::Author => "author student player username playername autor alumno alumne",
            Column::Weight => "weight",
            Column::Fold => "fold",
            Column::Count => "count",
            Column::PliesToMate => "pliestomate",
            Column::Policy => "policy",
            Column::MoveValues => "movevalues",
            Column::Avoid => "avoid",
            Column::History => "history",
            Column::OpponentRating => "opponentrating opponentelo opprating oppelo",
            Column::Clock => "clock",
            Column::BestPlay => "bestplay",
            Column::TeacherPolicy => "teacherpolicy",
            Column::TeacherValue => "teachervalue",
            Column::Status => "status victorystatus endtype termination reason endreason ending",
            Column::Clocks => "clocks",
            Column::Scores => "analysis",
            Column::BaseTime => "clockinitial",
            Column::Increment => "clockincrement",
        };
        headers.split_ascii_whitespace()
    }

    /// Whether its cells are people's own words.
    pub(crate) fn holds_words(self) -> bool {
        matches!(
            self,
            Column::White | Column::Black | Column::Opponent | Column::Author | Column::Themes
        )
    }

    /// Whether only a file that we wrote has it.
    pub(crate) fn is_ours_alone(self) -> bool {
        matches!(
            self,
            Column::Best
                | Column::Fold
                | Column::Count
                | Column::Policy
                | Column::MoveValues
                | Column::History
                | Column::Clock
                | Column::Speed
                | Column::BestPlay
                | Column::TeacherPolicy
                | Column::TeacherValue
        )
    }
}

/// A header without its case, accents, spaces and punctuation. A colour comes first and takes the word for its
/// player with it, so that `rating_white` and `white_player_rating` are the same.
pub(crate) fn plain(header: &str) -> String {
    let unaccented = |c| {
        "áéíóúàèò"
            .chars()
            .position(|accented| accented == c)
            .map_or(c, |at| char::from(b"aeiouaeo"[at]))
    };
    let header = header.replace('%', "percent");
    let letters = header.chars().flat_map(char::to_lowercase).map(unaccented);
    let header: String = letters.filter(|c| c.is_alphanumeric()).collect();
    let Some(colour) = ["white", "black"]
        .into_iter()
        .find(|colour| header.contains(colour))
    else {
        return header;
    };
    let rest = [colour, "players", "player", "user"]
        .into_iter()
        .fold(header, |rest, word| rest.replacen(word, "", 1));
    format!("{colour}{rest}")
}

/// Whether a header is a usual one for any of the roles.
pub(crate) fn is_header_of(header: &str, roles: impl IntoIterator<Item = Column>) -> bool {
    const MAX_HEADER_BYTES: usize = 64;
    header.len() <= MAX_HEADER_BYTES && {
        let header = plain(header);
        roles
            .into_iter()
            .flat_map(Column::headers)
            .any(|usual| usual == header)
    }
}

pub(crate) fn is_known(header: &str) -> bool {
    is_header_of(header, Column::all())
}

impl FromStr for Column {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = plain(name);
        let by_header = || Column::all().find(|role| role.headers().any(|usual| usual == name));
        Column::all()
            .find(|role| plain(&role.to_string()) == name)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_is_found_by_its_own_name() {
        for (place, role) in Column::all().enumerate() {
            assert_eq!((role as usize, role.to_string().parse()), (place, Ok(role)));
        }
        assert_eq!(Column::PliesToMate.to_string(), "plies-to-mate");
        assert_eq!("Evaluación".parse(), Ok(Column::Eval));
    }
}
