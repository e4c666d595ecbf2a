//! Reads the lines that a GUI sends.

use std::time::Duration;

use chessmarro_chess::game::Game;
use chessmarro_engine::Clock;
use shakmaty::{ByColor, Chess};

use super::fault::UciFault;

/// Longer than any clock, and short enough to add to.
const MAX_MILLISECONDS: i64 = 1 << 40;
const GO_WORDS: [&str; 12] = [
    "searchmoves",
    "ponder",
    "wtime",
    "btime",
    "winc",
    "binc",
    "movestogo",
    "depth",
    "nodes",
    "mate",
    "movetime",
    "infinite",
];

pub(super) enum Command {
    Uci,
    IsReady,
    NewGame,
    SetOption {
        name: String,
        value: String,
    },
    /// A game, or why there is none.
    Position(Box<Result<Game, UciFault>>),
    Go(Go),
    Stop,
    PonderHit,
    Quit,
    /// `debug` and `register`, which need no answer.
    Ignored,
}

#[derive(Default)]
pub(super) struct Go {
    pub moves: Vec<String>,
    pub clocks: ByColor<Option<Clock>>,
    pub depth: Option<u8>,
    pub nodes: Option<u64>,
    pub move_time: Option<Duration>,
    pub is_infinite: bool,
    pub ponders: bool,
    /// The words that meant nothing.
    pub unread: Vec<String>,
}

impl Command {
    /// As the protocol asks, words before the first known one are skipped.
    pub fn parse(line: &str) -> Option<Command> {
        let mut rest = line.trim_start_matches('\u{feff}');
        loop {
            let word;
            (word, rest) = rest
                .trim_start()
                .split_once(char::is_whitespace)
                .unwrap_or((rest.trim(), ""));
            return Some(match word.to_ascii_lowercase().as_str() {
                "" => return None,
                "uci" => Command::Uci,
                "isready" => Command::IsReady,
                "ucinewgame" => Command::NewGame,
                "setoption" => set_option(rest),
                "position" => Command::Position(Box::new(position(rest))),
                "go" => Command::Go(go(rest)),
                "stop" => Command::Stop,
                "ponderhit" => Command::PonderHit,
                "quit" => Command::Quit,
                "debug" | "register" => Command::Ignored,
                _ => continue,
            });
        }
    }
}

/// The value keeps its spaces, since it may be a path.
fn set_option(text: &str) -> Command {
    let padded = format!("{} ", text.replace('\t', " "));
    let (name, value) = padded.split_once(" value ").unwrap_or((&padded, ""));
    let name = name
        .split_whitespace()
        .skip_while(|&word| word == "name")
        .collect::<Vec<_>>()
        .join(" ");
    Command::SetOption {
        name,
        value: value.trim().to_owned(),
    }
}

fn position(text: &str) -> Result<Game, UciFault> {
    let mut words = text.split_whitespace();
    let setup: Vec<_> = words.by_ref().take_while(|&word| word != "moves").collect();
    let start = match setup.as_slice() {
        ["startpos"] => Chess::new(),
        ["fen", fields @ ..] => {
            chessmarro_chess::parse_fen(&fields.join(" ")).map_err(|fault| UciFault::Fen(fault.into()))?
        }
        _ => return Err(UciFault::PositionSyntax),
    };
    Ok(Game::new(start).with_moves(words).map_err(crate::Error::from)?)
}

fn go(text: &str) -> Go {
    let mut go = Go::default();
    let mut words = text.split_whitespace().peekable();
    let mut left = ByColor::<Option<_>>::default();
    let mut increments = ByColor::<Duration>::default();
    let mut moves_to_go = None;
    while let Some(word) = words.next() {
        // A GUI may send a fraction, or a clock that has already run out.
        let number = words
            .peek()
            .and_then(|next| next.parse::<f64>().ok())
            .map(|number| (number as i64).max(0) as u64);
        let time = |number: u64| Duration::from_millis(number.min(MAX_MILLISECONDS as u64));
        match (word, number) {
            ("infinite", _) => go.is_infinite = true,
            ("ponder", _) => go.ponders = true,
            ("searchmoves", _) => go.moves.extend(
                std::iter::from_fn(|| words.next_if(|next| !GO_WORDS.contains(next))).map(str::to_owned),
            ),
            ("wtime", Some(number)) => left.white = Some(time(number)),
            ("btime", Some(number)) => left.black = Some(time(number)),
            ("winc", Some(number)) => increments.white = time(number),
            ("binc", Some(number)) => increments.black = time(number),
            ("movestogo", Some(number)) => moves_to_go = number.try_into().ok(),
            ("depth", Some(number)) => go.depth = Some(number.min(u8::MAX.into()) as u8),
            ("mate", Some(number)) => go.depth = Some((2 * number.min(100) + 6) as u8),
            ("nodes", Some(number)) => go.nodes = Some(number),
            ("movetime", Some(number)) => go.move_time = Some(time(number)),
            (_, _) if word.parse::<f64>().is_ok() => {}
            _ => go.unread.push(word.to_owned()),
        }
    }
    go.clocks = ByColor::new_with(|side| {
        Some(Clock {
            left: (*left.get(side))?,
            increment: *increments.get(side),
            moves_to_go,
        })
    });
    go
}
