//! What `chessmarro-data` 0.1.0 offers.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use chessmarro_data::{
    Dataset, Details, Error, FOLDS, FORMAT_VERSION, Fault, FenText, Input, Language, Phase, Place, Progress,
    Reason, Rejection, Repair, Row, Sources, WrittenGame, centipawns_of, clean_text, parse_fen, parse_move,
    read_text, use_pool, value_of_centipawns,
};
use rayon::ThreadPool;
use serde::Serialize;
use serde::de::DeserializeOwned;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Color, Move};

const _: u8 = FOLDS;
const _: u32 = FORMAT_VERSION;
const _: fn(chessmarro_data::Result<u8>) -> Result<u8, Error> = |same| same;
const _: fn(chessmarro_data::Result<u8, ()>) -> Result<u8, ()> = |same| same;
const _: fn(&str) -> Cow<'_, str> = clean_text;
const _: fn(&Path, u64) -> std::io::Result<String> = read_text;
const _: fn(Arc<ThreadPool>) = use_pool;
const _: fn(&str) -> Result<Chess, Fault> = parse_fen;
const _: fn(f32) -> f32 = centipawns_of;
const _: fn(f32) -> f32 = value_of_centipawns;
const _: fn(&str, &Chess, Option<Language>) -> Result<UciMove, Fault> = parse_move;

fn dataset() {
    implements!(Dataset: Clone, Debug, Send, Sync);
    let _: fn(&Path) -> Result<Dataset, Error> = Dataset::open;
    let _: fn(&Dataset) -> u64 = Dataset::positions;
    let _: fn(&Dataset, usize) -> Result<Vec<Row>, Error> = Dataset::sample;
    let _: fn(&Dataset) -> Result<bool, Error> = Dataset::has_openings;
}

fn dataset_join(parts: impl IntoIterator<Item = Dataset>) -> Dataset {
    Dataset::join(parts)
}

fn dataset_rows(this: &Dataset) -> impl Iterator<Item = Result<Vec<Row>, Error>> + use<> {
    Dataset::rows(this)
}

fn details(value: Details) {
    implements!(Details: Clone, Debug, Default, PartialEq, Send, Sync);
    let _: Option<f32> = value.weight;
    let _: Option<u32> = value.count;
    let _: Vec<(UciMove, f32)> = value.policy;
    let _: Vec<(UciMove, f32)> = value.move_values;
    let _: Vec<UciMove> = value.best;
    let _: Vec<UciMove> = value.avoid;
    let _: Option<String> = value.themes;
    let _: Option<String> = value.author;
}

fn row(value: Row) {
    implements!(Row: Clone, Debug, PartialEq, Send, Sync);
    let _: FenText = value.fen;
    let _: Option<UciMove> = value.played;
    let _: Option<f32> = value.value;
    let _: u8 = value.fold;
    let _: Option<i64> = value.game;
    let _: Option<i8> = value.result;
    let _: Option<u16> = value.rating;
    let _: Option<u16> = value.plies_to_mate;
    let _: fn(&Chess) -> Row = Row::of;
    let _: fn(&Chess, &[Move], i64, i8) -> Vec<Row> = Row::of_game;
    let _: fn(&Row) -> &Details = Row::details;
    let _: fn(&mut Row) -> &mut Details = Row::details_mut;
    let _: fn(&Row) -> bool = Row::is_labelled;
    let _: fn(&Row) -> bool = Row::is_of_puzzle;
    let _: fn(&Row) -> Option<u16> = Row::player_rating;
    let _: fn(&Row) -> &[UciMove] = Row::right_moves;
    let _: fn(&mut Row, Vec<(UciMove, f32)>) = Row::set_policy;
}

fn row_policy_target(this: &Row) -> impl Iterator<Item = (UciMove, f32)> + '_ {
    Row::policy_target(this)
}

fn sources(value: Sources) {
    implements!(Sources: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: Vec<PathBuf> = value.paths;
    let _: Option<u8> = value.held_out_fold;
    let _: fn(&Path, &[PathBuf], Option<u8>) -> Result<(), Error> = Sources::write;
    let _: fn(&Path) -> Result<Option<Sources>, Error> = Sources::read;
}

fn error() {
    implements!(Error: Send, Sync, std::error::Error);
    let _ = |path: PathBuf, cause: std::io::Error| Error::Io { path, cause };
    let _: fn(PathBuf) -> Error = Error::Exists;
    let _: fn(PathBuf) -> Error = Error::Busy;
    let _ = |input: String, problem: String| Error::Input { input, problem };
    let _: fn(Box<Rejection>) -> Error = Error::BadRecord;
    let _: fn(String) -> Error = Error::NoPositions;
    let _: fn(PathBuf) -> Error = Error::NotADataset;
    let _ = |path: PathBuf, problem: String| Error::Damaged { path, problem };
    let _ = |path: PathBuf, version: u32| Error::NewerVersion { path, version };
    let _ = |engine: PathBuf, problem: String| Error::Engine { engine, problem };
    let _ = Error::Cancelled;
}

fn fen_text() {
    implements!(FenText: Copy, Debug, Display, PartialEq, Send, Sync);
    let _: fn(&Chess) -> FenText = FenText::of;
    let _: fn(&FenText) -> &str = FenText::as_str;
    let _: fn(&FenText) -> &str = FenText::position_key;
    let _: fn(&FenText) -> u32 = FenText::ply;
    let _: fn(&FenText) -> Phase = FenText::phase;
}

fn phase(value: Phase) {
    implements!(Phase: Copy, Debug, Eq, Send, Sync);
    match value {
        Phase::Opening | Phase::Middlegame | Phase::Endgame => {}
    }
}

fn input() {
    implements!(Input: Clone, Debug, Display, Eq, Send, Sync);
    let _: fn(PathBuf) -> Input = Input::File;
    let _: fn(Vec<PathBuf>) -> Input = Input::Files;
    let _: fn(Vec<u8>) -> Input = Input::Bytes;
    let _: fn(String) -> Input = Input::Remote;
    let _: fn(PathBuf) -> Input = Input::Classroom;
    let _ = Input::Stdin;
    let _: fn(&OsStr) -> Result<Input, Error> = Input::parse;
    let _: fn(&OsStr) -> String = Input::public_name;
}

fn language() {
    implements!(Language: Copy, Debug, Display, Eq, FromStr<Err = String>, Send, Sync);
    let _: Language = Language::ENGLISH;
}

fn fault(value: Fault) {
    implements!(Fault: Clone, Eq, Send, Serialize, Sync, std::error::Error);
    let _: Reason = value.reason;
    let _: String = value.detail;
}

fn place(value: Place) {
    implements!(Place: Copy, Debug, Default, Eq, Send, Serialize, Sync);
    let _: Option<u64> = value.line;
    let _: Option<u64> = value.row;
    let _: Option<u64> = value.game;
}

fn reason() {
    implements!(Reason: Copy, Debug, Display, Ord, Send, Serialize, Sync);
    let _ = [
        Reason::BrokenFen,
        Reason::ImpossiblePosition,
        Reason::UnreadableMove,
        Reason::IllegalMove,
        Reason::AmbiguousMove,
        Reason::AmbiguousLanguage,
        Reason::BrokenMovetext,
        Reason::BrokenRow,
        Reason::BadValue,
        Reason::Variant,
        Reason::OverLimit,
        Reason::CutShort,
        Reason::UnreadableFile,
    ];
}

fn rejection(value: Rejection) {
    implements!(Rejection: Clone, Debug, Display, Eq, Send, Serialize, Sync);
    let _: String = value.file;
    let _: Place = value.place;
    let _: Fault = value.fault;
    let _: String = value.text;
}

fn repair() {
    implements!(Repair: Copy, Debug, Display, Ord, Send, Serialize, Sync);
    let _ = [
        Repair::CastlingRights,
        Repair::EnPassant,
        Repair::NullMove,
        Repair::Translated,
        Repair::TextBetweenGames,
        Repair::NoClock,
        Repair::Rating,
    ];
}

fn written_game(value: WrittenGame) {
    implements!(WrittenGame: Clone, Debug, Send, Sync);
    let _: Vec<(String, String)> = value.tags;
    let _: Chess = value.start;
    let _: Vec<Move> = value.moves;
    let _: Vec<String> = value.comments;
    let _: Option<Fault> = value.fault;
    let _: &str = WrittenGame::OUR_SITE;
    let _: fn(&str) -> Vec<Result<WrittenGame, Fault>> = WrittenGame::all_in;
    let _: for<'s> fn(&'s WrittenGame, &str) -> &'s str = WrittenGame::tag;
    let _: fn(&WrittenGame) -> Option<i8> = WrittenGame::result;
    let _: fn(&WrittenGame, Color) -> Option<u16> = WrittenGame::rating;
    let _: fn(&WrittenGame, usize) -> Chess = WrittenGame::after;
}

fn progress(value: Progress) {
    implements!(Progress: Copy, Debug, Eq, Send, Sync);
    let _: u64 = value.positions;
    let _: u64 = value.done;
    let _: u64 = value.total;
    let _: fn(u64, u64, u64) -> Progress = Progress::new;
}

mod atomic {
    use std::fmt::Debug;
    use std::fs::File;
    use std::path::{Path, PathBuf};

    use chessmarro_data::Error;
    use chessmarro_data::atomic::{AtomicFile, IfExists, hidden_beside, open_locked};

    const _: fn(&Path, &Path) -> Result<File, Error> = open_locked;
    const _: fn(&Path, &str) -> PathBuf = hidden_beside;

    fn if_exists(value: IfExists) {
        implements!(IfExists: Copy, Debug, Default, Eq, Send, Sync);
        match value {
            IfExists::Refuse | IfExists::Replace => {}
        }
        let _: fn(IfExists, &Path) -> Result<(), Error> = IfExists::check;
    }

    fn atomic_file() {
        implements!(AtomicFile: Debug, Send, Sync);
        let _: fn(&Path, IfExists) -> Result<AtomicFile, Error> = AtomicFile::create;
        let _: fn(&Path, &[u8], IfExists) -> Result<(), Error> = AtomicFile::write;
        let _: fn(&AtomicFile) -> Result<File, Error> = AtomicFile::handle;
        let _: fn(AtomicFile) -> Result<(), Error> = AtomicFile::commit;
    }
}

mod classroom {
    use std::collections::BTreeMap;
    use std::fmt::Debug;
    use std::path::Path;

    use chessmarro_data::classroom::{
        About, Answer, Classroom, Entry, FORMAT_VERSION, MOST_ENTRIES, Scenario, entries_in,
    };
    use chessmarro_data::{Error, Row};
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use shakmaty::Chess;
    use shakmaty::uci::UciMove;

    const _: usize = MOST_ENTRIES;
    const _: fn(&[u8]) -> Result<(Vec<Entry>, Vec<String>), Error> = entries_in;
    const _: u64 = FORMAT_VERSION;

    fn entry(value: Entry) {
        implements!(Entry: Clone, Debug, Send, Sync);
        let _: Chess = value.position;
        let _: About = value.about;
        let _: Option<UciMove> = value.played;
    }

    fn scenario(value: Scenario) {
        implements!(Scenario: Clone, Debug, PartialEq, Send, Sync);
        let _: Chess = value.position;
        let _: About = value.about;
        let _: BTreeMap<String, Answer> = value.answers;
        let _: fn(Chess, About) -> Scenario = Scenario::new;
        let _: fn(&Scenario) -> String = Scenario::usual_id;
        let _: fn(&Scenario) -> Vec<(UciMove, u32)> = Scenario::proposals;
        let _: fn(&Scenario) -> Row = Scenario::row;
    }

    fn about(value: About) {
        implements!(About: Clone, Debug, Default, DeserializeOwned, Eq, Send, Serialize, Sync);
        let _: String = value.title;
        let _: Vec<String> = value.themes;
        let _: String = value.author;
        let _: String = value.comment;
        let _ = About {
            title: value.title,
            themes: value.themes,
            author: value.author,
            comment: value.comment,
        };
    }

    fn answer(value: Answer) {
        implements!(Answer: Clone, Debug, Eq, Send, Sync);
        let _: UciMove = value.played;
        let _: String = value.comment;
        let _ = Answer {
            played: value.played,
            comment: value.comment,
        };
    }

    fn classroom() {
        implements!(Classroom: Clone, Debug, Send, Sync);
        let _: fn(&Path) -> bool = Classroom::is_at;
        let _: fn(&Path) -> Result<Classroom, Error> = Classroom::open;
        let _: fn(&Path) -> Result<Classroom, Error> = Classroom::create;
        let _: fn(&Classroom) -> Result<BTreeMap<String, Scenario>, Error> = Classroom::read_all;
        let _: fn(&Classroom, &str) -> Result<Scenario, Error> = Classroom::read;
        let _: fn(&Classroom, &str) -> bool = Classroom::has;
        let _: fn(&Classroom, &str, &Scenario) -> Result<(), Error> = Classroom::write;
        let _: fn(&Classroom, &str) -> Result<(), Error> = Classroom::remove;
    }
}

mod encoding {
    use std::fmt::Debug;

    use chessmarro_data::Fault;
    use chessmarro_data::encoding::{PLANES, POLICY_SIZE, Planes, move_at, policy_index};
    use shakmaty::Chess;
    use shakmaty::uci::UciMove;

    const _: usize = PLANES;
    const _: usize = POLICY_SIZE;
    const _: fn(UciMove) -> Option<u16> = policy_index;
    const _: fn(&Chess, u16) -> Option<UciMove> = move_at;

    fn planes() {
        implements!(Planes: Copy, Debug, Eq, Send, Sync);
        let _: fn([u64; 77]) -> Planes = Planes;
        let _: fn(&Planes) -> Result<Chess, Fault> = Planes::decode;
        let _: fn(&Chess) -> Planes = Planes::of;
        let _: fn(&Planes, u16) -> usize = Planes::legal_moves_before;
        let _: fn(&Planes, u16) -> bool = Planes::is_legal;
    }

    fn planes_legal_indices(this: &Planes) -> impl Iterator<Item = u16> + '_ {
        Planes::legal_indices(this)
    }

    fn planes_cells(this: &Planes) -> impl Iterator<Item = bool> + '_ {
        Planes::cells(this)
    }
}

mod hub {
    use std::fmt::{Debug, Display};
    use std::ops::ControlFlow;
    use std::path::PathBuf;

    use chessmarro_data::atomic::IfExists;
    use chessmarro_data::hub::{
        Fetched, File, Repository, SUMS_FILE, Uploaded, Visibility, fetch, fetch_pinned,
    };
    use chessmarro_data::{Error, Progress};

    const _: fn(&str, &str, &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Fetched, Error> = fetch;
    const _: &str = SUMS_FILE;

    fn fetched(value: Fetched) {
        implements!(Fetched: Clone, Debug, Send, Sync);
        let _: PathBuf = value.path;
        let _: Option<String> = value.offline;
    }

    fn call_fetch_pinned(
        url: &str,
        sum: &str,
        other_way: impl FnOnce() -> Option<Vec<u8>>,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<u8>, Error> {
        fetch_pinned(url, sum, other_way, progress)
    }

    fn file(value: File) {
        implements!(File: Clone, Debug, Send, Sync);
        let _: String = value.name;
        let _: Vec<u8> = value.content;
        let _: String = value.sha256;
        let _: fn(&[File]) -> File = File::sums;
    }

    fn file_new(name: &str, content: impl Into<Vec<u8>>) -> File {
        File::new(name, content)
    }

    fn repository() {
        implements!(Repository: Clone, Debug, Display, Eq, Send, Sync);
        let _: fn(&str) -> Option<Result<Repository, Error>> = Repository::parse;
        let _: fn(&Repository) -> Result<(), Error> = Repository::check_token;
        let _: fn(
            &Repository,
            &[File],
            Visibility,
            IfExists,
            &mut dyn FnMut(Progress) -> ControlFlow<()>,
        ) -> Result<Uploaded, Error> = Repository::upload;
    }

    fn visibility(value: Visibility) {
        implements!(Visibility: Copy, Debug, Default, Eq, Send, Sync);
        match value {
            Visibility::Private | Visibility::Public => {}
        }
    }

    fn uploaded(value: Uploaded) {
        implements!(Uploaded: Clone, Debug, Send, Sync);
        let _: String = value.url;
        let _: Visibility = value.visibility;
    }
}

mod inspect {
    use std::fmt::Debug;
    use std::ops::ControlFlow;

    use chessmarro_data::inspect::{Histogram, Report, inspect};
    use chessmarro_data::{Dataset, Error, Progress};
    use serde::Serialize;

    const _: fn(&Dataset, &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Report, Error> = inspect;

    fn histogram() {
        implements!(Histogram: Clone, Debug, Default, Send, Serialize, Sync);
        let _: fn(Vec<(String, u64)>) -> Histogram = Histogram;
    }

    fn report(value: Report) {
        implements!(Report: Clone, Debug, Default, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: u64 = value.games;
        let _: u64 = value.training_positions;
        let _: u64 = value.validation_positions;
        let _: u64 = value.duplicates;
        let _: u64 = value.leaked_positions;
        let _: u64 = value.leaked_games;
        let _: bool = value.estimated;
        let _: Histogram = value.labels;
        let _: Histogram = value.sides;
        let _: Histogram = value.phases;
        let _: Histogram = value.ratings;
        let _: Histogram = value.values;
        let _: Histogram = value.results;
        let _: Histogram = value.mates;
        let _: Vec<String> = value.warnings;
        let _: fn(&Report) -> [String; 3] = Report::summary;
        let _: fn(&Report) -> [(&'static str, &Histogram); 7] = Report::histograms;
        let _: fn(&Report, &str) -> String = Report::to_html;
    }
}

mod label {
    use std::ffi::OsString;
    use std::fmt::{Debug, Display};
    use std::num::{NonZeroU8, NonZeroU64};
    use std::ops::ControlFlow;
    use std::path::{Path, PathBuf};
    use std::str::FromStr;
    use std::sync::atomic::AtomicBool;
    use std::time::Duration;

    use chessmarro_data::atomic::IfExists;
    use chessmarro_data::label::{
        Analyst, Budget, Failure, Options, Report, Session, Shard, Variation, Verdict, label,
    };
    use chessmarro_data::{Dataset, Error, FenText, Progress};
    use serde::Serialize;
    use shakmaty::uci::UciMove;
    use shakmaty::{Chess, Move};

    const _: fn(
        &Dataset,
        &Path,
        IfExists,
        &Options,
        &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> = label;

    fn analyst() {
        implements!(Analyst: Send, Sync);
        let _: fn(&Options) -> Result<Analyst, Error> = Analyst::start;
        let _: fn(&Analyst) -> &str = Analyst::name;
        let _: fn(
            &Analyst,
            &[FenText],
            &mut dyn FnMut(usize) -> ControlFlow<()>,
        ) -> Result<Vec<Option<Verdict>>, Error> = Analyst::analyse;
    }

    fn verdict(value: Verdict) {
        implements!(Verdict: Clone, Debug, PartialEq, Send, Sync);
        let _: Vec<UciMove> = value.moves;
        let _: Option<f32> = value.value;
        let _: fn(Vec<UciMove>, Option<f32>) -> Verdict = Verdict::new;
    }

    fn variation(value: Variation) {
        implements!(Variation: Clone, Debug, PartialEq, Send, Sync);
        let _: Vec<Move> = value.moves;
        let _: f32 = value.value;
        let _: Option<i32> = value.centipawns;
        let _: Option<i16> = value.mate;
    }

    fn failure() {
        implements!(Failure: Send, Sync, std::error::Error);
        let _: fn(String) -> Failure = Failure::Gone;
        let _ = Failure::Late;
    }

    fn session() {
        implements!(Session: Send, Sync);
        let _: fn(&Path, &[(String, String)], &AtomicBool) -> Result<Session, String> = Session::start;
        let _: fn(&Options, &AtomicBool) -> Result<Session, String> = Session::with;
        let _: fn(
            &mut Session,
            (&Chess, &str),
            &Chess,
            &Options,
            &AtomicBool,
        ) -> Result<Vec<Variation>, String> = Session::analyse;
        let _: fn(&Session) -> &str = Session::name;
        let _: fn(&mut Session, &AtomicBool) -> Result<(), String> = Session::new_game;
        let _: fn(&mut Session, &str, Duration, &AtomicBool) -> Result<String, Failure> = Session::best_move;
    }

    fn budget() {
        implements!(Budget: Copy, Debug, Eq, Send, Sync);
        let _: fn(NonZeroU64) -> Budget = Budget::Nodes;
        let _: fn(NonZeroU8) -> Budget = Budget::Depth;
        let _: fn(Duration) -> Budget = Budget::Time;
    }

    fn shard() {
        implements!(Shard: Copy, Debug, Display, Eq, FromStr<Err = &'static str>, Send, Sync);
        let _: Shard = Shard::WHOLE;
    }

    fn options(value: Options) {
        implements!(Options: Clone, Debug, Send, Sync);
        let _: PathBuf = value.engine;
        let _: Vec<OsString> = value.arguments;
        let _: Budget = value.budget;
        let _: NonZeroU8 = value.multipv;
        let _: Vec<(String, String)> = value.settings;
        let _: usize = value.engines;
        let _: Shard = value.shard;
        let _: Option<Duration> = value.timeout;
        let _: fn(PathBuf, Budget) -> Options = Options::new;
    }

    fn report(value: Report) {
        implements!(Report: Clone, Debug, Default, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: u64 = value.searched;
        let _: u64 = value.resumed;
        let _: u64 = value.failed;
        let _: Vec<String> = value.failures;
        let _: u64 = value.restarts;
        let _: f64 = value.busy;
        let _: String = value.engine;
    }
}

mod limits {
    use chessmarro_data::limits::{
        ARCHIVE_DEPTH, COLUMNS, GAME_BYTES, GAME_PLIES, RECORD_BYTES, SPREADSHEET_TEXT_BYTES, VARIATION_DEPTH,
    };

    const _: usize = RECORD_BYTES;
    const _: usize = GAME_BYTES;
    const _: usize = GAME_PLIES;
    const _: usize = VARIATION_DEPTH;
    const _: usize = ARCHIVE_DEPTH;
    const _: usize = COLUMNS;
    const _: u64 = SPREADSHEET_TEXT_BYTES;
}

mod loader {
    use std::fmt::Debug;
    use std::num::NonZeroUsize;

    use chessmarro_data::encoding::Planes;
    use chessmarro_data::loader::{Batch, Loader, Mix, Part, Split};
    use chessmarro_data::{Dataset, Error, Row};

    fn mix(value: Mix) {
        implements!(Mix: Clone, Debug, Send, Sync);
        let _: fn(&Split) -> Mix = |split| split.into();
        let _: Vec<(Split, f64)> = value.sources;
        let _: bool = value.mirror;
        let _: Part = value.part;
        let _: fn(Vec<(Split, f64)>) -> Mix = Mix::new;
    }

    fn part() {
        implements!(Part: Copy, Debug, Eq, Send, Sync);
        let _: Part = Part::WHOLE;
        let _: fn(usize, usize) -> Option<Part> = Part::new;
    }

    fn batch(value: Batch) {
        implements!(Batch: Clone, Debug, Default, PartialEq, Send, Sync);
        let _: Vec<Planes> = value.planes;
        let _: Vec<Option<f32>> = value.values;
        let _: Vec<f32> = value.weights;
        let _: Vec<Option<u16>> = value.ratings;
        let _: Vec<Option<i8>> = value.results;
        let _: fn(&[Row]) -> Result<Batch, Error> = Batch::of_rows;
        let _: fn(&Batch) -> Option<[f64; 2]> = Batch::whole_weights;
        let _: fn(&Batch, usize) -> &[(u16, f32)] = Batch::policy_target;
        let _: fn(&Batch, usize) -> &[(u16, f32)] = Batch::move_values;
        let _: fn(&Batch, usize, &Row) -> (Vec<usize>, Vec<(usize, f32)>) = Batch::answers;
    }

    fn split() {
        implements!(Split: Clone, Debug, Send, Sync);
        let _: fn(&Dataset) -> Result<Split, Error> = Split::of;
        let _: fn(Split) -> Result<Split, Error> = Split::checked;
        let _: fn(Split) -> Split = Split::holding_nothing_out;
        let _: fn(&Split) -> Option<u8> = Split::held_out_fold;
        let _: fn(&Split) -> u64 = Split::training_positions;
        let _: fn(&Split) -> u64 = Split::validation_positions;
        let _: fn(&Split, usize) -> Result<Vec<Row>, Error> = Split::validation_rows;
    }

    fn loader() {
        implements!(Loader<u8>: Iterator<Item = Result<u8, Error>>);
    }

    fn loader_start<T: Send + 'static>(
        mix: impl Into<Mix>,
        batch_size: NonZeroUsize,
        seed: u64,
        skip: u64,
        finish: impl Fn(Batch) -> T + Send + Sync + 'static,
    ) -> Result<Loader<T>, Error> {
        Loader::start(mix, batch_size, seed, skip, finish)
    }
}

mod output {
    use std::fmt::Debug;
    use std::path::Path;

    use chessmarro_data::atomic::IfExists;
    use chessmarro_data::output::{Format, Writer, spreadsheet};
    use chessmarro_data::{Error, Row};
    use serde_json::Value;

    fn call_spreadsheet(rows: impl Iterator<Item = Vec<Value>>) -> Vec<u8> {
        spreadsheet(rows)
    }

    fn format() {
        implements!(Format: Copy, Debug, Eq, Send, Sync);
        let _ = [
            Format::Dataset,
            Format::Planes,
            Format::Csv,
            Format::JsonLines,
            Format::Epd,
        ];
        let _: fn(&Path) -> Result<Format, Error> = Format::of;
    }

    fn writer() {
        let _: fn(&Path, Format, IfExists) -> Result<Writer, Error> = Writer::create;
        let _: fn(&mut Writer, Vec<Row>) -> Result<(), Error> = Writer::write;
        let _: fn(Writer) -> Result<(), Error> = Writer::finish;
    }
}

mod page {
    use std::fmt::Debug;

    use chessmarro_data::page::{
        Aside, Diagram, Page, Replay, Step, board_svg, count, decimal, move_name, percent,
    };
    use serde::Serialize;
    use shakmaty::Chess;
    use shakmaty::uci::UciMove;

    const _: fn(&Chess, &[(UciMove, f32)]) -> String = board_svg;
    const _: fn(&Chess, UciMove) -> String = move_name;
    const _: fn(u64) -> String = count;
    const _: fn(Option<f64>) -> String = percent;
    const _: fn(Option<f64>) -> String = decimal;

    fn diagram<'a>(value: Diagram<'a>) {
        implements!(Diagram<'a>: Clone, Debug, Send, Sync);
        let _: &'a Chess = value.position;
        let _: &'a [Vec<(UciMove, f32)>] = value.frames;
        let _: &'a [UciMove] = value.right;
        let _: Vec<String> = value.notes;
        let _: Option<usize> = value.only_in;
        let _: fn(&'a Chess, &'a [Vec<(UciMove, f32)>]) -> Diagram<'a> = Diagram::new;
    }

    fn aside() {
        implements!(Aside: Clone, Debug, Send, Serialize, Sync);
        let _: fn(String, usize, &Chess, &[UciMove]) -> Aside = Aside::new;
    }

    fn replay() {
        implements!(Replay: Clone, Debug, Send, Sync);
        let _: fn(String, String, Chess, Vec<UciMove>) -> Replay = Replay::new;
        let _: fn(Replay, Vec<Step>) -> Replay = Replay::with_steps;
    }

    fn step(value: Step) {
        implements!(Step: Clone, Debug, Default, Send, Serialize, Sync);
        let _: &'static str = value.mark;
        let _: &'static str = value.label;
        let _: String = value.text;
        let _: f32 = value.chance;
        let _: Option<[f64; 3]> = value.expected;
        let _: Option<(f64, bool)> = value.impact;
        let _: Vec<Aside> = value.asides;
    }

    fn page() {
        implements!(Page: Debug, Send, Sync);
        let _: fn(&mut Page, &str, &Diagram<'_>) = Page::diagram;
        let _: fn(&mut Page, &[Replay]) = Page::games;
        let _: fn(&str) -> Page = Page::new;
        let _: fn(&str, u32) -> Page = Page::reloading;
        let _: fn(&str) -> Page = Page::with_replay;
        let _: fn(&mut Page, &str) = Page::paragraph;
        let _: fn(&mut Page, &str) = Page::heading;
        let _: fn(&mut Page, &[Vec<String>]) = Page::table;
        let _: fn(&mut Page, &str, &str) = Page::listing;
        let _: fn(&mut Page, &str, &[(String, u64)]) = Page::bars;
        let _: fn(&mut Page, &str, &str, &[(f64, f64)]) = Page::curve;
        let _: fn(&mut Page, &str, &[String]) = Page::frames;
        let _: fn(Page) -> String = Page::finish;
    }
}

mod prepare {
    use std::collections::BTreeMap;
    use std::fmt::{Debug, Display};
    use std::ops::ControlFlow;
    use std::path::{Path, PathBuf};
    use std::str::FromStr;

    use chessmarro_data::atomic::IfExists;
    use chessmarro_data::output::Format;
    use chessmarro_data::prepare::{
        Column, EvalSide, EvalUnit, Filter, Options, REJECTED_SUFFIX, Report, Selection, Speed, prepare,
        read, read_games,
    };
    use chessmarro_data::{Error, Input, Language, Progress, Reason, Rejection, Repair, Row, WrittenGame};
    use serde::Serialize;

    const _: &str = REJECTED_SUFFIX;
    const _: fn(
        &[Input],
        &Path,
        Format,
        IfExists,
        &Options,
        &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> = prepare;
    const _: fn(&[Input], &Options) -> Result<(Vec<Row>, Report), Error> = read;
    const _: fn(
        &[Input],
        &Options,
        usize,
        &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(Vec<WrittenGame>, Report), Error> = read_games;

    fn report(value: Report) {
        implements!(Report: Clone, Debug, Default, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: u64 = value.games;
        let _: u64 = value.rejected;
        let _: u64 = value.records;
        let _: u64 = value.unlabelled;
        let _: u64 = value.merged;
        let _: BTreeMap<Reason, u64> = value.reasons;
        let _: Vec<Rejection> = value.examples;
        let _: Option<PathBuf> = value.rejected_file;
        let _: BTreeMap<Repair, u64> = value.repairs;
        let _: BTreeMap<Filter, u64> = value.games_left_out;
        let _: BTreeMap<Filter, u64> = value.positions_left_out;
        let _: Vec<String> = value.notes;
    }

    fn filter() {
        implements!(Filter: Copy, Debug, Display, Ord, Send, Serialize, Sync);
        let _ = [
            Filter::Rating,
            Filter::TimeControl,
            Filter::Clock,
            Filter::Bots,
            Filter::Player,
            Filter::Result,
            Filter::Ply,
            Filter::PreMate,
            Filter::Sample,
            Filter::NoMove,
            Filter::HeldOutRepeat,
        ];
    }

    fn selection(value: Selection) {
        implements!(Selection: Clone, Debug, Default, Send, Sync);
        let _: Option<u16> = value.min_rating;
        let _: Option<u16> = value.max_rating;
        let _: Vec<Speed> = value.speeds;
        let _: Option<f32> = value.min_clock;
        let _: bool = value.no_bots;
        let _: Vec<String> = value.players;
        let _: Vec<i8> = value.results;
        let _: Option<u32> = value.min_ply;
        let _: Option<u32> = value.max_ply;
        let _: Option<u16> = value.pre_mate;
        let _: Option<f64> = value.sample;
        let _: u64 = value.seed;
        let _: Option<u64> = value.limit;
    }

    fn speed() {
        implements!(Speed: Copy, Debug, Eq, FromStr<Err = &'static str>, Send, Sync);
        let _ = [
            Speed::Bullet,
            Speed::Blitz,
            Speed::Rapid,
            Speed::Classical,
            Speed::Correspondence,
        ];
    }

    fn column() {
        implements!(Column: Copy, Debug, Display, Eq, FromStr<Err = String>, Send, Sync);
        let _ = [
            Column::Fen,
            Column::Planes,
            Column::Best,
            Column::Move,
            Column::Index,
            Column::Puzzle,
            Column::Moves,
            Column::Line,
            Column::Analysis,
            Column::Result,
            Column::WhiteResult,
            Column::BlackResult,
            Column::Eval,
            Column::Mate,
            Column::Rating,
            Column::White,
            Column::Black,
            Column::WhiteRating,
            Column::BlackRating,
            Column::WhiteTitle,
            Column::BlackTitle,
            Column::TimeControl,
            Column::Minutes,
            Column::Variant,
            Column::Game,
            Column::Themes,
            Column::Author,
            Column::Weight,
            Column::Fold,
            Column::Count,
            Column::PliesToMate,
            Column::Policy,
            Column::MoveValues,
            Column::Avoid,
        ];
    }

    fn eval_side() {
        implements!(EvalSide: Copy, Debug, Display, Eq, FromStr<Err = String>, Send, Sync);
        let _ = [EvalSide::White, EvalSide::Mover];
    }

    fn eval_unit() {
        implements!(EvalUnit: Copy, Debug, Display, Eq, FromStr<Err = String>, Send, Sync);
        let _ = [
            EvalUnit::Centipawns,
            EvalUnit::Pawns,
            EvalUnit::Value,
            EvalUnit::Probability,
            EvalUnit::Original,
        ];
    }

    fn options(value: Options) {
        implements!(Options: Clone, Debug, Default, Send, Sync);
        let _: Selection = value.selection;
        let _: bool = value.strict;
        let _: Option<Language> = value.language;
        let _: Vec<(Column, String)> = value.columns;
        let _: Option<EvalSide> = value.eval_side;
        let _: Option<EvalUnit> = value.eval_unit;
        let _: bool = value.dedupe;
    }
}
