//! What `chessmarro-play` 0.1.0 offers.

use std::fmt::{Debug, Display};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use chessmarro_data::encoding::Planes;
use chessmarro_data::{Dataset, Row};
use chessmarro_infer::eval::Contestant;
use chessmarro_infer::{Evaluation, Prediction, Setup};
use chessmarro_model::Model;
use chessmarro_play::{
    Analysis, Brain, Branch, CLASSIC, Classic, Clock, Ending, Error, Evaluator, EvaluatorOptions, Game,
    Level, Limits, Line, OPENING_NAMES, Player, Sampling, Score, Search, Searcher, Seat, Signals, Style,
    TimeControl, names_classic,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move};

const _: fn(chessmarro_play::Result<u8>) -> Result<u8, Error> = |same| same;
const _: fn(chessmarro_play::Result<u8, ()>) -> Result<u8, ()> = |same| same;
const _: &str = OPENING_NAMES;
const _: &str = CLASSIC;
const _: fn(&Path) -> bool = names_classic;

fn analysis(value: Analysis) {
    implements!(Analysis: Clone, Debug, Default, PartialEq, Send, Sync);
    let _: Vec<Line> = value.lines;
    let _: u64 = value.nodes;
    let _: u64 = value.new_nodes;
    let _: u32 = value.depth;
    let _: u32 = value.deepest;
    let _: Duration = value.elapsed;
    let _: fn(&Analysis) -> Option<Move> = Analysis::best;
    let _: fn(&Analysis) -> Option<Score> = Analysis::score;
    let _: fn(&Analysis) -> f64 = Analysis::nodes_per_second;
    let _: fn(&Analysis, &Chess) -> Prediction = Analysis::prediction;
}

fn line(value: Line) {
    implements!(Line: Clone, Debug, PartialEq, Send, Sync);
    let _: Vec<Move> = value.moves;
    let _: Score = value.score;
    let _: u32 = value.visits;
    let _: f32 = value.share;
    let _: fn(&Line) -> UciMove = Line::uci;
}

fn score() {
    implements!(Score: Copy, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: fn(f32) -> Score = Score::Value;
    let _: fn(i32) -> Score = Score::Centipawns;
    let _: fn(i16) -> Score = Score::Mate;
    let _: fn(Score) -> f32 = Score::value;
    let _: fn(Score) -> i32 = Score::centipawns;
    let _: fn(Score) -> Option<i16> = Score::mate;
    let _: fn(Score) -> bool = Score::is_win;
    let _: fn(Score) -> [u16; 3] = Score::wdl;
}

fn classic() {
    implements!(Classic: Send, Sync);
    let _: fn(usize) -> Classic = Classic::new;
    let _: fn(&mut Classic) = Classic::forget;
    let _: fn(&mut Classic, &Game, &Limits, &mut dyn FnMut(&Analysis)) -> Analysis = Classic::think;
}

fn clock(value: Clock) {
    implements!(Clock: Copy, Debug, Default, Eq, Send, Sync);
    let _: Duration = value.left;
    let _: Duration = value.increment;
    let _: Option<u32> = value.moves_to_go;
    let _ = Clock {
        left: value.left,
        increment: value.increment,
        moves_to_go: value.moves_to_go,
    };
    let _: fn(Clock, Duration) -> Duration = Clock::allowance;
}

fn time_control() {
    implements!(TimeControl: Copy, Debug, Display, Eq, FromStr<Err = &'static str>, Send, Sync);
    let _: fn(TimeControl) -> Clock = TimeControl::clock;
}

fn error() {
    implements!(Error: From<chessmarro_data::Error>, From<chessmarro_infer::Error>, Send, Sync, std::error::Error);
    let _: fn(chessmarro_data::Error) -> Error = Error::Data;
    let _: fn(chessmarro_infer::Error) -> Error = Error::Infer;
    let _ = |played: String, fen: String| Error::IllegalMove { played, fen };
    let _ = |player: String, problem: String| Error::Player { player, problem };
    let _: fn(String) -> Error = Error::Setting;
    let _ = |path: PathBuf, difference: String| Error::OtherSettings { path, difference };
    let _ = |path: PathBuf, line: usize, problem: String| Error::Damaged { path, line, problem };
    let _ = |path: PathBuf, version: u64| Error::NewerVersion { path, version };
    let _ = [Error::ShutDown, Error::Interrupted];
}

fn evaluator() {
    implements!(Evaluator: Clone, Send, Sync);
    let _: fn(Model, &EvaluatorOptions) -> Result<Evaluator, Error> = Evaluator::start;
    let _: fn(&Evaluator) -> Seat<'_> = Evaluator::seat;
    let _: fn(&Evaluator) = Evaluator::shut_down;
    let _: fn(&Evaluator) -> &Setup = Evaluator::setup;
    let _: fn(&Evaluator) -> bool = Evaluator::has_value;
    let _: fn(&Evaluator) -> Option<&'static str> = Evaluator::warning;
    let _: fn(&Evaluator) -> bool = Evaluator::is_rating_aware;
    let _: fn(&Evaluator) -> u64 = Evaluator::evaluated;
    let _: fn(&Evaluator) = Evaluator::forget;
}

fn evaluator_options(value: EvaluatorOptions) {
    implements!(EvaluatorOptions: Clone, Debug, Default, From<chessmarro_infer::Options>, Send, Sync);
    let _: chessmarro_infer::Options = value.running;
    let _: Option<usize> = value.threads;
    let _: Duration = value.patience;
    let _: usize = value.cache_megabytes;
}

fn seat() {
    implements!(Seat<'static>: Send, Sync);
    let _: fn(&mut Seat<'static>, &[Planes], Option<u16>) -> Result<Vec<Arc<Evaluation>>, Error> =
        Seat::evaluate;
}

fn ending(value: Ending) {
    implements!(Ending: Copy, Debug, DeserializeOwned, Eq, Send, Serialize, Sync);
    match value {
        Ending::Checkmate
        | Ending::Stalemate
        | Ending::Repetition
        | Ending::FiftyMoves
        | Ending::InsufficientMaterial => {}
    }
}

fn game() {
    implements!(Game: Clone, Debug, Default, Send, Sync);
    let _: fn(Chess) -> Game = Game::new;
    let _: fn(Chess, &[Move]) -> Game = Game::of;
    let _: fn(&Game, usize) -> Game = Game::until;
    let _: fn(&Game, &str) -> Result<Move, Error> = Game::legal;
    let _: fn(&mut Game, Move) = Game::play;
    let _: fn(&Game) -> &Chess = Game::start;
    let _: fn(&Game) -> &Chess = Game::position;
    let _: fn(&Game) -> &[Move] = Game::moves;
    let _: fn(&Game) -> String = Game::uci;
    let _: fn(&Game) -> Vec<String> = Game::san;
    let _: fn(&Game) -> Option<String> = Game::unusual_start;
    let _: fn(&Game) -> Option<Ending> = Game::ending;
    let _: fn(&Game) -> Option<i8> = Game::result;
    let _: fn(&Game) -> Option<&'static str> = Game::opening;
    let _: fn(&Game, &[(&str, &str)], &str, Option<i8>) -> String = Game::to_pgn;
}

fn game_with_moves<'a>(this: Game, moves: impl IntoIterator<Item = &'a str>) -> Result<Game, Error> {
    Game::with_moves(this, moves)
}

fn level() {
    implements!(Level: Copy, Debug, Display, FromStr<Err = &'static str>, Ord, Send, Serialize, Sync, TryFrom<u8, Error = &'static str>);
    let _: [Level; 6] = Level::ALL;
    let _: Level = Level::FULL;
    let _: fn(Level) -> u8 = Level::number;
    let _: fn(Level) -> u16 = Level::rating;
    let _: fn(u16) -> Level = Level::nearest;
}

fn limits(value: Limits) {
    implements!(Limits: Clone, Debug, Default, Send, Sync);
    let _: Option<u64> = value.nodes;
    let _: Option<u8> = value.depth;
    let _: Option<Duration> = value.time;
    let _: bool = value.may_hurry;
    let _: Vec<Move> = value.moves;
    let _: usize = value.lines;
    let _: Arc<Signals> = value.signals;
    let _: fn(u64) -> Limits = Limits::nodes;
}

fn signals() {
    implements!(Signals: Debug, Default, Send, Sync);
    let _: fn(&Signals) = Signals::stop;
    let _: fn(&Signals) -> bool = Signals::is_stopped;
    let _: fn(&Signals, bool) = Signals::set_pondering;
    let _: fn(&Signals) -> bool = Signals::is_pondering;
}

fn brain(value: Brain) {
    implements!(Brain: Clone, Send, Sync);
    let _: fn(Evaluator) -> Brain = Brain::Network;
    match value {
        Brain::Network(..) | Brain::Classic => {}
    }
    let _: fn(&Brain) -> Option<&Evaluator> = Brain::evaluator;
}

fn player() {
    implements!(Player: Send, Sync);
    let _: fn(&Brain, Style) -> Player = Player::new;
    let _: fn(&Player) -> u64 = Player::usual_nodes;
    let _: fn(&mut Player) = Player::new_game;
    let _: fn(&Player, usize) -> Option<Branch> = Player::branches;
    let _: fn(&mut Player, &Game, &Limits, &mut dyn FnMut(&Analysis)) -> Result<Analysis, Error> =
        Player::choose;
}

fn style(value: Style) {
    implements!(Style: Copy, Debug, Default, PartialEq, Send, Serialize, Sync);
    let _: Option<Level> = value.level;
    let _: Sampling = value.sampling;
    let _: Option<u16> = value.rating;
    let _: u64 = value.seed;
    let _: Option<usize> = value.megabytes;
    let _: bool = value.is_among_many;
}

fn searcher(value: Searcher) {
    implements!(Searcher: Clone, Send, Sync);
    let _: Brain = value.brain;
    let _: Style = value.style;
    let _: Option<u64> = value.nodes;
    let _ = Searcher {
        brain: value.brain,
        style: value.style,
        nodes: value.nodes,
    };
    let _: fn(
        &Searcher,
        &[(Chess, Option<u16>)],
        &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<Analysis>, Error> = Searcher::analyse;
    let _: fn(Searcher, &str) -> Contestant = Searcher::into_contestant;
}

fn searcher_predict_rows(
    this: &Searcher,
    dataset: &Dataset,
    tells_ratings: bool,
    progress: impl FnMut(usize) -> ControlFlow<()>,
) -> impl Iterator<Item = Result<Vec<Row>, Error>> {
    Searcher::predict_rows(this, dataset, tells_ratings, progress)
}

fn sampling() {
    implements!(Sampling: Copy, Debug, Default, PartialEq, Send, Serialize, Sync);
    let _: fn(Sampling, f32) -> Result<Sampling, &'static str> = Sampling::with_temperature;
    let _: fn(Sampling, f32) -> Result<Sampling, &'static str> = Sampling::with_top_p;
    let _: fn(Sampling) -> f32 = Sampling::temperature;
    let _: fn(Sampling) -> f32 = Sampling::top_p;
}

fn branch(value: Branch) {
    implements!(Branch: Clone, Debug, PartialEq, Send, Sync);
    let _: Option<UciMove> = value.played;
    let _: f32 = value.prior;
    let _: u32 = value.visits;
    let _: Score = value.score;
    let _: usize = value.moves;
    let _: Vec<Branch> = value.children;
}

fn search() {
    implements!(Search: Send, Sync);
    let _: fn(&Evaluator, usize) -> Search = Search::new;
    let _: fn(Search) -> Search = Search::among_many;
    let _: fn(Search, Option<u16>) -> Search = Search::with_rating;
    let _: fn(&mut Search) = Search::forget;
    let _: fn(&Search, usize) -> Branch = Search::branches;
    let _: fn(&mut Search, &Game, &Limits, &mut dyn FnMut(&Analysis)) -> Result<Analysis, Error> =
        Search::think;
}

mod bench {
    use std::fmt::Debug;
    use std::time::Duration;

    use chessmarro_play::bench::{Speed, search};
    use chessmarro_play::{Brain, Error};
    use serde::Serialize;

    const _: fn(&Brain, Option<u64>, Duration) -> Result<Speed, Error> = search;

    fn speed(value: Speed) {
        implements!(Speed: Copy, Debug, Send, Serialize, Sync);
        let _: u64 = value.nodes;
        let _: f64 = value.nodes_per_second;
        let _: Option<f64> = value.evaluations_per_second;
    }
}

mod coach {
    use std::collections::BTreeMap;
    use std::fmt::Debug;

    use chessmarro_play::Score;
    use chessmarro_play::coach::{Bearing, Fact, Hint, Motif, Remark, Sentence, facts};
    use serde::Serialize;
    use shakmaty::uci::UciMove;
    use shakmaty::{Chess, Move, Role, Square};

    const _: fn(&Chess, Option<Move>, &[Move], Score) -> Vec<Fact> = facts;

    fn fact(value: Fact) {
        implements!(Fact: Clone, Debug, PartialEq, Send, Sync);
        let _: Motif = value.motif;
        let _: Vec<Move> = value.line;
        let _: usize = value.key;
        let _: Vec<(Role, Square)> = value.targets;
        let _: fn(&Fact, Bearing, &Chess) -> Remark = Fact::remark;
    }

    fn motif() {
        implements!(Motif: Copy, Debug, Ord, Send, Serialize, Sync);
        let _ = [
            Motif::BackRankMate,
            Motif::Mate,
            Motif::HangingPiece,
            Motif::Fork,
            Motif::Skewer,
            Motif::DiscoveredAttack,
            Motif::Pin,
            Motif::Material,
        ];
    }

    fn sentence(value: Sentence) {
        implements!(Sentence: Clone, Debug, PartialEq, Send, Serialize, Sync);
        let _: String = value.text;
        let _: String = value.key;
        let _: BTreeMap<&'static str, Sentence> = value.blanks;
    }

    fn bearing() {
        implements!(Bearing: Copy, Debug, Eq, Send, Serialize, Sync);
        let _ = [Bearing::Allowed, Bearing::Missed, Bearing::Found];
    }

    fn remark(value: Remark) {
        implements!(Remark: Clone, Debug, PartialEq, Send, Serialize, Sync);
        let _: Bearing = value.bearing;
        let _: Motif = value.motif;
        let _: Sentence = value.sentence;
        let _: Vec<UciMove> = value.line;
    }

    fn hint(value: Hint) {
        implements!(Hint: Clone, Debug, PartialEq, Send, Serialize, Sync);
        let _: [Sentence; 3] = value.steps;
        let _: Vec<UciMove> = value.line;
        let _: fn(&Chess, Move, Option<&Fact>) -> Hint = Hint::new;
    }
}

mod review {
    use std::fmt::Debug;
    use std::num::NonZeroU8;
    use std::ops::ControlFlow;
    use std::path::{Path, PathBuf};
    use std::sync::Arc;

    use chessmarro_data::classroom::{Classroom, Scenario};
    use chessmarro_data::label::Variation;
    use chessmarro_data::{Progress, WrittenGame};
    use chessmarro_play::coach::{Fact, Hint, Remark};
    use chessmarro_play::review::{
        Assessment, Decision, Impact, Judge, Label, MOST_GAMES, Marks, Options, Outlook, PlayedOut, Policy,
        Report, Reviewed, Rollouts, Stage, Standing, Stop, Tally, review,
    };
    use chessmarro_play::{Brain, Error, Evaluator, Game, Score, Signals};
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use shakmaty::uci::UciMove;
    use shakmaty::{Color, Move};

    const _: usize = MOST_GAMES;
    const _: fn(
        Vec<WrittenGame>,
        &Options,
        &mut dyn FnMut(Stage, Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> = review;

    fn decision(value: Decision) {
        implements!(Decision: Clone, Debug, PartialEq, Send, Serialize, Sync);
        let _: usize = value.ply;
        let _: Color = value.side;
        let _: UciMove = value.played;
        let _: String = value.name;
        let _: Label = value.label;
        let _: f32 = value.lost;
        let _: f32 = value.accuracy;
        let _: Standing = value.after;
        let _: Vec<UciMove> = value.better;
        let _: String = value.better_text;
        let _: Vec<Remark> = value.remarks;
        let _: Option<Impact> = value.impact;
        let _: fn(&Game, &Assessment, &Assessment) -> Option<Decision> = Decision::of;
    }

    fn label() {
        implements!(Label: Copy, Debug, Ord, Send, Serialize, Sync);
        let _ = [
            Label::Best,
            Label::Good,
            Label::Inaccuracy,
            Label::Mistake,
            Label::Blunder,
        ];
        let _: fn(Label) -> &'static str = Label::name;
        let _: fn(Label) -> &'static str = Label::mark;
    }

    fn standing(value: Standing) {
        implements!(Standing: Clone, Debug, PartialEq, Send, Serialize, Sync);
        let _: f32 = value.chance;
        let _: Option<i32> = value.centipawns;
        let _: Option<i16> = value.mate;
        let _: Option<Outlook> = value.rollouts;
    }

    fn assessment(value: Assessment) {
        implements!(Assessment: Clone, Debug, From<Variation>, PartialEq, Send, Sync);
        let _: Score = value.score;
        let _: Vec<Move> = value.line;
        let _: fn(&Assessment) -> f32 = Assessment::chance;
        let _: fn(&Assessment, &Game) -> Vec<Fact> = Assessment::facts;
        let _: fn(&Assessment, &Game) -> Option<Hint> = Assessment::hint;
    }

    fn judge() {
        implements!(Judge: Clone, Send, Sync);
        let _: fn(&str, Brain) -> Judge = Judge::brain;
        let _: fn(&Path, Vec<(String, String)>) -> Result<Judge, Error> = Judge::engine;
        let _: fn(Judge, u64) -> Judge = Judge::with_nodes;
        let _: fn(Judge, NonZeroU8) -> Judge = Judge::with_depth;
        let _: fn(&Judge) -> Option<&Evaluator> = Judge::evaluator;
        let _: fn(&Judge) -> String = Judge::describe;
        let _: fn(&Judge, &Game, &Arc<Signals>) -> Result<Assessment, Error> = Judge::assess;
    }

    fn impact(value: Impact) {
        implements!(Impact: Copy, Debug, PartialEq, Send, Serialize, Sync);
        let _: f64 = value.change;
        let _: bool = value.within_noise;
    }

    fn outlook(value: Outlook) {
        implements!(Outlook: Copy, Debug, From<Tally>, PartialEq, Send, Serialize, Sync);
        let _: Tally = value.tally;
        let _: Option<f64> = value.score;
        let _: Option<[f64; 2]> = value.band;
    }

    fn tally(value: Tally) {
        implements!(Tally: Copy, Debug, Default, DeserializeOwned, Eq, Send, Serialize, Sync);
        let _: u64 = value.wins;
        let _: u64 = value.draws;
        let _: u64 = value.losses;
        let _: u64 = value.unfinished;
    }

    fn marks(value: Marks) {
        implements!(Marks: Clone, Debug, Send, Serialize, Sync);
        let _: String = value.name;
        let _: usize = value.games;
        let _: f32 = value.points;
        let _: usize = value.moves;
        let _: Option<f32> = value.accuracy;
        let _: usize = value.best;
        let _: usize = value.inaccuracies;
        let _: usize = value.mistakes;
        let _: usize = value.blunders;
    }

    fn played_out(value: PlayedOut) {
        implements!(PlayedOut: Clone, Debug, Send, Serialize, Sync);
        let _: u32 = value.each;
        let _: u64 = value.played;
        let _: u64 = value.unfinished;
        let _: Option<f64> = value.positions_per_second;
    }

    fn report(value: Report) {
        implements!(Report: Clone, Debug, Send, Serialize, Sync);
        let _: String = value.judge;
        let _: Vec<Reviewed> = value.games;
        let _: Vec<Marks> = value.players;
        let _: Option<PlayedOut> = value.rollouts;
        let _: fn(&Report) -> Vec<Scenario> = Report::scenarios;
        let _: fn(&Report, &Classroom) -> Result<usize, Error> = Report::add_scenarios;
        let _: fn(&Report) -> String = Report::to_text;
        let _: fn(&Report) -> String = Report::to_html;
        let _: fn(&Report) -> String = Report::to_pgn;
    }

    fn reviewed(value: Reviewed) {
        implements!(Reviewed: Clone, Debug, Send, Serialize, Sync);
        let _: Marks = value.white;
        let _: Marks = value.black;
        let _: &'static str = value.result;
        let _: Option<&'static str> = value.opening;
        let _: String = value.fen;
        let _: Standing = value.start;
        let _: Vec<Decision> = value.moves;
        let _: Vec<usize> = value.decisive;
        let _: Option<Stop> = value.stopped;
        let _: fn(&Reviewed) -> (u64, u64) = Reviewed::rollouts;
    }

    fn reviewed_standings(this: &Reviewed) -> impl Iterator<Item = &Standing> {
        Reviewed::standings(this)
    }

    fn stop(value: Stop) {
        implements!(Stop: Clone, Debug, Send, Serialize, Sync);
        let _: usize = value.ply;
        let _: String = value.text;
    }

    fn policy() {
        implements!(Policy: Clone, Send, Sync);
        let _: fn(Evaluator) -> Policy = Policy::Human;
        let _: fn(Judge) -> Policy = Policy::Judge;
    }

    fn rollouts(value: Rollouts) {
        implements!(Rollouts: Clone, Send, Sync);
        let _: u32 = value.count;
        let _: Policy = value.policy;
        let _: usize = value.plies;
        let _: u64 = value.seed;
        let _: bool = value.uses_ratings;
        let _: fn(u32, Policy) -> Rollouts = Rollouts::new;
    }

    fn options(value: Options) {
        implements!(Options: Clone, Send, Sync);
        let _: Judge = value.judge;
        let _: Option<Rollouts> = value.rollouts;
        let _: Option<PathBuf> = value.saved_beside;
        let _: fn(Judge) -> Options = Options::new;
        let _: fn(&Options) -> Result<(), Error> = Options::tidy;
    }

    fn stage() {
        implements!(Stage: Copy, Debug, Eq, Send, Serialize, Sync);
        let _ = [Stage::Judging, Stage::Rollouts];
    }
}

mod selfplay {
    use std::fmt::Debug;
    use std::ops::ControlFlow;
    use std::path::Path;

    use chessmarro_data::Progress;
    use chessmarro_data::atomic::IfExists;
    use chessmarro_play::selfplay::{Options, Report, play};
    use chessmarro_play::{Error, Evaluator, Sampling};
    use serde::Serialize;

    const _: fn(
        &Evaluator,
        &Path,
        IfExists,
        &Options,
        &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> = play;

    fn options(value: Options) {
        implements!(Options: Clone, Debug, Send, Serialize, Sync);
        let _: u64 = value.games;
        let _: u64 = value.nodes;
        let _: Sampling = value.sampling;
        let _: usize = value.sampled_plies;
        let _: f32 = value.noise;
        let _: usize = value.most_plies;
        let _: u64 = value.seed;
        let _: Option<usize> = value.concurrency;
        let _: fn(u64, u64) -> Options = Options::new;
    }

    fn report(value: Report) {
        implements!(Report: Clone, Debug, Default, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: u64 = value.games;
        let _: u64 = value.resumed;
        let _: u64 = value.white_wins;
        let _: u64 = value.draws;
        let _: u64 = value.black_wins;
    }
}

mod tournament {
    use std::ffi::OsStr;
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    use std::ops::ControlFlow;
    use std::path::{Path, PathBuf};
    use std::str::FromStr;
    use std::time::Duration;

    use chessmarro_data::Row;
    use chessmarro_data::atomic::IfExists;
    use chessmarro_infer::eval::Table;
    use chessmarro_play::tournament::{
        Bout, Duel, Entrant, Entry, Event, Hypothesis, Openings, Pairing, Ratings, Reason, Record, Rules,
        Source, Sprt, SprtResult, Standing, Standings, Tournament, models_in, name_of,
    };
    use chessmarro_play::{Brain, Ending, Error, Evaluator, Game, Style, TimeControl};
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    const _: fn(&Path) -> std::io::Result<Vec<PathBuf>> = models_in;
    const _: fn(&Path) -> String = name_of;

    fn entrant(value: Entrant) {
        implements!(Entrant: Clone, Send, Sync);
        let _: String = value.name;
        let _: Option<u64> = value.nodes;
        let _: fn(&str, Brain, Style) -> Entrant = Entrant::new;
    }

    fn entrant_open_all<E: From<Error>>(
        entries: Vec<Entry>,
        load: impl FnMut(&Path) -> Result<Evaluator, E>,
    ) -> Result<Vec<Entrant>, E> {
        Entrant::open_all(entries, load)
    }

    fn entry(value: Entry) {
        implements!(Entry: Clone, Debug, PartialEq, Send, Sync);
        let _: String = value.name;
        let _: Source = value.source;
        let _: Style = value.style;
        let _: Option<u64> = value.nodes;
        let _: fn(&OsStr, Style) -> Result<Vec<Entry>, Error> = Entry::parse;
    }

    fn source() {
        implements!(Source: Clone, Debug, Eq, Send, Sync);
        let _: fn(PathBuf) -> Source = Source::Model;
        let _: fn(PathBuf, Vec<(String, String)>) -> Source = Source::Engine;
        let _ = Source::Classic;
    }

    fn openings() {
        implements!(Openings: Clone, Debug, Send, Sync);
        let _: fn() -> Openings = Openings::built_in;
        let _: fn() -> Openings = Openings::none;
        let _: fn(&[Row], usize) -> Result<Openings, Error> = Openings::of_rows;
        let _: fn(&Openings) -> usize = Openings::count;
    }

    fn bout(value: Bout) {
        implements!(Bout: Copy, Debug, PartialEq, Send, Sync);
        let _: [usize; 2] = value.players;
        let _: f64 = value.games;
        let _: f64 = value.points;
        let _ = Bout {
            players: value.players,
            games: value.games,
            points: value.points,
        };
    }

    fn ratings(value: Ratings) {
        implements!(Ratings: Clone, Debug, Send, Sync);
        let _: bool = value.is_padded;
        let _: fn(usize, &[Bout]) -> Ratings = Ratings::fit;
        let _: fn(&Ratings, usize) -> (f64, f64) = Ratings::of;
        let _: fn(&Ratings, usize, usize) -> (f64, f64) = Ratings::gap;
    }

    fn pairing(value: Pairing) {
        implements!(Pairing: Copy, Debug, DeserializeOwned, Hash, Ord, Send, Serialize, Sync);
        let _: usize = value.round;
        let _: usize = value.white;
        let _: usize = value.black;
    }

    fn reason() {
        implements!(Reason: Copy, Debug, DeserializeOwned, Eq, Send, Serialize, Sync);
        let _: fn(Ending) -> Reason = Reason::Rules;
        let _ = [
            Reason::Adjudication,
            Reason::Length,
            Reason::Time,
            Reason::IllegalMove,
            Reason::Crash,
        ];
        let _: fn(Reason) -> bool = Reason::is_forfeit;
    }

    fn record(value: Record) {
        implements!(Record: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
        let _: Pairing = value.pairing;
        let _: i8 = value.result;
        let _: Reason = value.reason;
        let _: String = value.detail;
        let _: String = value.date;
        let _: Option<String> = value.fen;
        let _: String = value.moves;
        let _: fn(&Record) -> Result<Game, Error> = Record::game;
        let _: fn(&Record) -> String = Record::verdict;
    }

    fn hypothesis(value: Hypothesis) {
        implements!(Hypothesis: Copy, Debug, Eq, Send, Serialize, Sync);
        match value {
            Hypothesis::H0 | Hypothesis::H1 => {}
        }
    }

    fn sprt() {
        implements!(Sprt: Copy, Debug, Default, FromStr<Err = &'static str>, PartialEq, Send, Serialize, Sync);
        let _: fn(Sprt, [u64; 5]) -> SprtResult = Sprt::on;
    }

    fn sprt_result(value: SprtResult) {
        implements!(SprtResult: Copy, Debug, Display, PartialEq, Send, Serialize, Sync);
        let _: Sprt = value.test;
        let _: [u64; 5] = value.pairs;
        let _: f64 = value.llr;
        let _: [f64; 2] = value.bounds;
        let _: Option<Hypothesis> = value.accepted;
    }

    fn duel(value: Duel) {
        implements!(Duel: Copy, Debug, PartialEq, Send, Serialize, Sync);
        let _: f64 = value.elo_difference;
        let _: f64 = value.elo_difference_error;
        let _: SprtResult = value.sprt;
    }

    fn standing(value: Standing) {
        implements!(Standing: Clone, Debug, Default, PartialEq, Send, Serialize, Sync);
        let _: String = value.name;
        let _: f64 = value.points;
        let _: u64 = value.games;
        let _: u64 = value.wins;
        let _: u64 = value.draws;
        let _: u64 = value.losses;
        let _: u64 = value.forfeits;
        let _: f64 = value.elo;
        let _: f64 = value.elo_error;
        let _: Vec<(f64, u64)> = value.against;
    }

    fn standings(value: Standings) {
        implements!(Standings: Clone, Debug, PartialEq, Send, Serialize, Sync);
        let _: Vec<Standing> = value.standings;
        let _: u64 = value.games;
        let _: bool = value.is_one_sided;
        let _: Option<Duel> = value.duel;
        let _: fn(&[String], &[Record], Sprt) -> Standings = Standings::of;
        let _: fn(&Standings) -> Table = Standings::table;
        let _: fn(&Standings) -> Table = Standings::crosstable;
        let _: fn(&Standings, &[String]) -> Vec<String> = Standings::remarks;
    }

    fn rules(value: Rules) {
        implements!(Rules: Clone, Debug, Send, Sync);
        let _: usize = value.games;
        let _: bool = value.is_gauntlet;
        let _: Option<u64> = value.nodes;
        let _: Option<TimeControl> = value.clock;
        let _: Openings = value.openings;
        let _: bool = value.adjudicates;
        let _: usize = value.most_plies;
        let _: Option<Sprt> = value.sprt;
        let _: u64 = value.seed;
        let _: Option<usize> = value.concurrency;
        let _: Duration = value.patience;
        let _: fn(usize) -> Rules = Rules::new;
    }

    fn event() {
        implements!(Event<'static>: Copy, Send, Sync);
        let _: fn(&'static [Record]) -> Event<'static> = Event::Began;
        let _: fn(Pairing, &'static Game) -> Event<'static> = Event::Moved;
        let _: fn(&'static [Record]) -> Event<'static> = Event::Finished;
        let _ = Event::Waiting;
    }

    fn tournament() {
        implements!(Tournament: Send, Sync);
        let _: fn(Vec<Entrant>, Rules) -> Result<Tournament, Error> = Tournament::new;
        let _: fn(&Tournament) -> Vec<String> = Tournament::names;
        let _: fn(&Tournament) -> usize = Tournament::games;
        let _: fn(&Tournament) -> String = Tournament::terms;
        let _: fn(&Tournament, &[Record]) -> Standings = Tournament::standings;
        let _: fn(
            &Tournament,
            &Path,
            IfExists,
            &mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
        ) -> Result<Standings, Error> = Tournament::play;
    }
}

mod uci {
    use std::fmt::Debug;
    use std::io::BufRead;
    use std::path::{Path, PathBuf};

    use chessmarro_model::Model;
    use chessmarro_play::uci::{Load, Options, Say, lines, serve};
    use chessmarro_play::{Error, EvaluatorOptions, Style};

    fn options(value: Options) {
        implements!(Options: Clone, Debug, Default, Send, Sync);
        let _: PathBuf = value.model;
        let _: EvaluatorOptions = value.evaluator;
        let _: Style = value.style;
        let _: Option<u64> = value.nodes;
    }

    fn load<'a>(same: Box<Load<'a>>) -> Box<dyn Fn(&Path) -> Result<Model, String> + Sync + 'a> {
        same
    }

    fn say<'a>(same: Box<Say<'a>>) -> Box<dyn Fn(&str) + Sync + 'a> {
        same
    }

    fn call_lines(input: impl BufRead) -> impl Iterator<Item = String> {
        lines(input)
    }

    fn call_serve(
        lines: impl Iterator<Item = String>,
        options: Options,
        load: &Load<'_>,
        say: &Say<'_>,
    ) -> Result<(), Error> {
        serve(lines, options, load, say)
    }
}
