//! What `chessmarro-infer` 0.1.0 offers.

use std::fmt::{Debug, Display};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use chessmarro_data::encoding::Planes;
use chessmarro_data::{Dataset, Progress, Row};
use chessmarro_infer::{
    BackendChoice, Error, Evaluation, Kernel, Loaded, Options, Precision, Prediction, Rounding, Runner,
    Setup, load, set_way_to_torch,
};
use chessmarro_model::{DeviceChoice, Model};
use serde::Serialize;
use shakmaty::Chess;
use shakmaty::uci::UciMove;
use tch::TchError;

const _: fn(chessmarro_infer::Result<u8>) -> Result<u8, Error> = |same| same;
const _: fn(chessmarro_infer::Result<u8, ()>) -> Result<u8, ()> = |same| same;
const _: fn(String) = set_way_to_torch;
const _: fn(&Path, &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Loaded, Error> = load;

fn backend_choice() {
    implements!(BackendChoice: Copy, Debug, Eq, FromStr<Err = &'static str>, Send, Serialize, Sync);
    let _ = [
        BackendChoice::Native,
        BackendChoice::Libtorch,
        BackendChoice::Reference,
    ];
}

fn evaluation(value: Evaluation) {
    implements!(Evaluation: Clone, Debug, Default, PartialEq, Send, Sync);
    let _: Vec<f32> = value.logits;
    let _: f32 = value.value;
    let _: fn(&Evaluation) -> Option<usize> = Evaluation::best;
    let _: fn(&Evaluation) -> Vec<f32> = Evaluation::probabilities;
}

fn kernel() {
    implements!(Kernel: Copy, Debug, Display, Eq, FromStr<Err = String>, Send, Serialize, Sync);
    let _: fn() -> Vec<Kernel> = Kernel::available;
    let _: fn() -> Kernel = Kernel::best;
}

fn options(value: Options) {
    implements!(Options: Clone, Debug, Default, Send, Sync);
    let _: DeviceChoice = value.device;
    let _: Option<BackendChoice> = value.backend;
    let _: Option<Precision> = value.precision;
    let _: Option<Kernel> = value.kernel;
    let _: Option<Dataset> = value.calibration;
    let _: Option<usize> = value.largest_batch;
    let _: bool = value.is_repeatable;
}

fn rounding(value: Rounding) {
    implements!(Rounding: Copy, Debug, Send, Serialize, Sync);
    let _: usize = value.positions;
    let _: f64 = value.same_best_move;
    let _: f32 = value.max_error;
}

fn runner() {
    let _: fn(&Model, DeviceChoice) -> Result<Runner, Error> = Runner::open;
    let _: fn(&Model, &Options) -> Result<Runner, Error> = Runner::with;
    let _: fn(&Runner) -> &Setup = Runner::setup;
    let _: fn(&Runner, &[Planes]) -> Result<Vec<Evaluation>, Error> = Runner::evaluate;
    let _: fn(&Runner, &[Planes], &[Option<u16>]) -> Result<Vec<Evaluation>, Error> = Runner::evaluate_rated;
    let _: fn(&Runner, &[Planes], &[Option<u16>], &mut Vec<Evaluation>) -> Result<(), Error> =
        Runner::evaluate_into;
    let _: fn(&Runner, &Chess) -> Result<Prediction, Error> = Runner::predict;
}

fn runner_predict_rows(
    this: &Runner,
    dataset: &Dataset,
    tells_ratings: bool,
) -> impl Iterator<Item = Result<Vec<Row>, Error>> {
    Runner::predict_rows(this, dataset, tells_ratings)
}

fn setup(value: Setup) {
    implements!(Setup: Clone, Debug, Display, Send, Serialize, Sync);
    let _: DeviceChoice = value.device;
    let _: BackendChoice = value.backend;
    let _: Precision = value.precision;
    let _: Option<Kernel> = value.kernel;
    let _: Option<Rounding> = value.rounding;
    let _: Option<String> = value.passed_over;
}

fn error() {
    implements!(Error: From<TchError>, From<chessmarro_data::Error>, From<chessmarro_model::Error>, Send, Sync, std::error::Error);
    let _: fn(chessmarro_data::Error) -> Error = Error::Data;
    let _: fn(chessmarro_model::Error) -> Error = Error::Model;
    let _: fn(String) -> Error = Error::NoTorch;
    let _: fn(PathBuf) -> Error = Error::UnknownFormat;
    let _: fn(&'static str) -> Error = Error::Conflict;
    let _: fn(Precision) -> Error = Error::Overflow;
    let _: fn(String) -> Error = Error::UnknownLicense;
    let _: fn(String) -> Error = Error::EditedRow;
    let _: fn(usize) -> Error = Error::FewPositions;
    let _: fn(String) -> Error = Error::Unsupported;
    let _: fn(String) -> Error = Error::BadExport;
    let _: fn(&'static str) -> Error = Error::NothingToScore;
}

fn loaded(value: Loaded) {
    implements!(Loaded: Clone, Debug, Send, Sync);
    let _: Model = value.model;
    let _: Option<String> = value.offline;
}

fn precision() {
    implements!(Precision: Copy, Debug, Default, Display, Eq, FromStr<Err = &'static str>, Send, Serialize, Sync);
    let _ = [Precision::Fp32, Precision::Fp16, Precision::Bf16, Precision::Int8];
    let _: fn(Precision) -> f64 = Precision::usual_agreement;
}

fn prediction(value: Prediction) {
    implements!(Prediction: Clone, Debug, PartialEq, Send, Sync);
    let _: Vec<(UciMove, f32)> = value.policy;
    let _: f32 = value.value;
    let _: fn(Vec<(UciMove, f32)>, f32) -> Prediction = Prediction::new;
    let _: fn(Prediction, &mut Row) = Prediction::write_to;
    let _: fn(&Chess, &Evaluation) -> Prediction = Prediction::of;
}

fn prediction_batches(
    dataset: &Dataset,
) -> impl Iterator<Item = Result<(Vec<Row>, Vec<Chess>), Error>> + use<> {
    Prediction::batches(dataset)
}

mod bench {
    use std::fmt::Debug;
    use std::time::Duration;

    use chessmarro_infer::bench::{Speed, Yardstick};
    use chessmarro_infer::{Error, Runner};
    use chessmarro_model::Model;
    use serde::Serialize;

    fn speed(value: Speed) {
        implements!(Speed: Copy, Debug, Send, Serialize, Sync);
        let _: usize = value.batch;
        let _: f64 = value.positions_per_second;
        let _: f64 = value.latency_ms;
        let _: Option<f64> = value.share_of_peak;
    }

    fn yardstick(value: Yardstick) {
        implements!(Yardstick: Copy, Debug, Send, Serialize, Sync);
        let _: u64 = value.multiply_adds;
        let _: f64 = value.peak_multiply_adds_per_second;
        let _: fn(&Model, Duration) -> Yardstick = Yardstick::measure;
        let _: fn(Yardstick, &Runner, usize, Duration) -> Result<Speed, Error> = Yardstick::inference;
    }
}

mod eval {
    use std::fmt::{Debug, Display};
    use std::ops::ControlFlow;

    use chessmarro_data::label::Verdict;
    use chessmarro_data::{Dataset, Progress};
    use chessmarro_infer::eval::{
        Bin, BuiltIn, Comparison, Contestant, Group, Overlap, Report, Scores, Split, Standing, Suite, Table,
    };
    use chessmarro_infer::{Error, Runner};
    use serde::Serialize;
    use shakmaty::Chess;

    fn contestant() {
        let _: fn(&str, Runner) -> Contestant = Contestant::network;
        let _: fn(&chessmarro_data::label::Options) -> Result<Contestant, Error> = Contestant::engine;
        let _: fn(Contestant, &str, u64) -> Contestant = Contestant::at_step;
    }

    fn contestant_ranker(
        name: &str,
        rank: impl Fn(
            &[(Chess, Option<u16>)],
            &mut dyn FnMut(usize) -> ControlFlow<()>,
        ) -> Result<Vec<Verdict>, Error>
        + 'static,
    ) -> Contestant {
        Contestant::ranker(name, rank)
    }

    fn bin(value: Bin) {
        implements!(Bin: Copy, Debug, PartialEq, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: f64 = value.predicted;
        let _: f64 = value.observed;
    }

    fn scores(value: Scores) {
        implements!(Scores: Clone, Debug, Default, PartialEq, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: u64 = value.move_positions;
        let _: Option<f64> = value.top1;
        let _: Option<[f64; 2]> = value.top1_interval;
        let _: Option<f64> = value.top3;
        let _: Option<[f64; 2]> = value.top3_interval;
        let _: Option<f64> = value.top1_from_ply_10;
        let _: Option<[f64; 2]> = value.top1_from_ply_10_interval;
        let _: Option<f64> = value.right_probability;
        let _: Option<f64> = value.log_loss;
        let _: Option<f64> = value.policy_calibration_error;
        let _: Option<f64> = value.value_mse;
        let _: Option<f64> = value.value_calibration_error;
        let _: u64 = value.puzzles;
        let _: Option<f64> = value.puzzles_solved;
        let _: Option<[f64; 2]> = value.puzzles_solved_interval;
        let _: Option<f64> = value.puzzle_rating;
        let _: Option<[f64; 2]> = value.puzzle_rating_interval;
    }

    fn overlap(value: Overlap) {
        implements!(Overlap: Copy, Debug, Eq, Send, Serialize, Sync);
        let _: u64 = value.seen;
        let _: u64 = value.positions;
    }

    fn split() {
        implements!(Split: Copy, Debug, Ord, Send, Serialize, Sync);
        let _ = [
            Split::Suite,
            Split::MateDistance,
            Split::Phase,
            Split::Rating,
            Split::Theme,
        ];
    }

    fn comparison(value: Comparison) {
        implements!(Comparison: Clone, Debug, Send, Serialize, Sync);
        let _: [usize; 2] = value.contestants;
        let _: [String; 2] = value.models;
        let _: f64 = value.difference;
        let _: [u64; 2] = value.only_right;
        let _: f64 = value.p_value;
        let _: bool = value.significant;
    }

    fn group(value: Group) {
        implements!(Group: Clone, Debug, Send, Serialize, Sync);
        let _: Split = value.split;
        let _: String = value.name;
        let _: Scores = value.scores;
    }

    fn report(value: Report) {
        implements!(Report: Clone, Debug, Send, Serialize, Sync);
        let _: Vec<Standing> = value.results;
        let _: Vec<Comparison> = value.comparisons;
        let _: Vec<String> = value.suites;
        let _: u8 = value.mate_depth;
        let _: u64 = value.too_deep;
        let _: fn(&Report) -> String = Report::to_html;
        let _: fn(&Report) -> Vec<usize> = Report::ranking;
        let _: fn(&Report) -> Vec<String> = Report::verdicts;
        let _: fn(&Report) -> Vec<String> = Report::warnings;
        let _: fn(&Report) -> Vec<u8> = Report::to_csv;
        let _: fn(&Report) -> Table = Report::leaderboard;
        let _: fn(&Report, usize, usize) -> Vec<Table> = Report::splits;
    }

    fn standing(value: Standing) {
        implements!(Standing: Clone, Debug, Send, Serialize, Sync);
        let _: String = value.model;
        let _: Scores = value.scores;
        let _: Option<String> = value.run;
        let _: Option<u64> = value.step;
        let _: u64 = value.failures;
        let _: Option<Overlap> = value.overlap;
        let _: Vec<Bin> = value.policy_calibration;
        let _: Vec<Bin> = value.value_calibration;
        let _: Vec<Group> = value.groups;
    }

    fn built_in() {
        implements!(BuiltIn: Copy, Debug, Eq, Send, Sync);
        let _ = [BuiltIn::PreMate, BuiltIn::Classics];
        let _: [BuiltIn; 2] = BuiltIn::ALL;
        let _: fn(BuiltIn) -> &'static str = BuiltIn::name;
        let _: fn(&str) -> Option<BuiltIn> = BuiltIn::named;
    }

    fn suite() {
        implements!(Suite: Clone, Debug, Default, Send, Sync);
        let _: fn(
            &Suite,
            &Dataset,
            Option<u8>,
            &mut dyn FnMut(Progress) -> ControlFlow<()>,
        ) -> Result<Overlap, Error> = Suite::overlap;
        let _: fn() -> Suite = Suite::new;
        let _: fn(Suite, &str, Dataset) -> Result<Suite, Error> = Suite::with_dataset;
        let _: fn(Suite, BuiltIn, &chessmarro_data::prepare::Options) -> Result<Suite, Error> =
            Suite::with_built_in;
        let _: fn(Suite) -> Result<Suite, Error> = Suite::held_out;
        let _: fn(Suite) -> Suite = Suite::without_ratings;
        let _: fn(Suite, u8) -> Suite = Suite::with_mate_depth;
        let _: fn(
            &Suite,
            &[Contestant],
            &mut dyn FnMut(Progress) -> ControlFlow<()>,
        ) -> Result<Report, Error> = Suite::score;
    }

    fn table() {
        implements!(Table: Clone, Debug, Display, Eq, Send, Sync);
        let _: fn(Vec<Vec<String>>) -> Table = Table;
    }

    fn table_of_scores<'a>(title: &str, rows: impl Iterator<Item = (&'a str, &'a Scores)> + Clone) -> Table {
        Table::of_scores(title, rows)
    }

    mod statistics {
        use std::collections::BTreeMap;

        use chessmarro_infer::eval::statistics::{SIGNIFICANCE, paired, puzzle_rating, significant, wilson};

        const _: f64 = SIGNIFICANCE;
        const _: fn(f64, u64) -> [f64; 2] = wilson;
        const _: fn(u64, u64, u64) -> f64 = paired;
        const _: fn(&[f64]) -> Vec<bool> = significant;
        const _: fn(&BTreeMap<u16, u64>, u64) -> Option<(f64, [f64; 2])> = puzzle_rating;
    }
}

mod export {
    use std::fmt::Debug;
    use std::path::Path;

    use chessmarro_data::Dataset;
    use chessmarro_data::atomic::IfExists;
    use chessmarro_infer::export::{Exported, Format, Options, Rating, encode, export};
    use chessmarro_infer::{Error, Precision};
    use chessmarro_model::Model;
    use serde::Serialize;

    const _: fn(&Model, &Path, &Options, IfExists) -> Result<Exported, Error> = export;
    const _: fn(&Model, Format, &Options) -> Result<(Vec<u8>, Exported), Error> = encode;

    fn format() {
        implements!(Format: Copy, Debug, Eq, Send, Serialize, Sync);
        let _ = [
            Format::Onnx,
            Format::TorchScript,
            Format::StateDict,
            Format::Safetensors,
        ];
        let _: fn(&Path) -> Result<Format, Error> = Format::of;
    }

    fn exported(value: Exported) {
        implements!(Exported: Clone, Debug, Send, Serialize, Sync);
        let _: Format = value.format;
        let _: Precision = value.precision;
        let _: usize = value.bytes;
        let _: f32 = value.max_error;
        let _: f64 = value.same_best_move;
        let _: usize = value.checked_positions;
        let _: Option<&'static str> = value.convention;
    }

    fn rating(value: Rating) {
        implements!(Rating: Copy, Debug, Default, Eq, Send, Sync);
        match value {
            Rating::Fixed | Rating::Input => {}
        }
    }

    fn options(value: Options) {
        implements!(Options: Clone, Debug, Default, Send, Sync);
        let _: Rating = value.rating;
        let _: Precision = value.precision;
        let _: Option<Dataset> = value.calibration;
    }
}

mod mate {
    use std::fmt::Debug;

    use chessmarro_infer::mate::{LONGEST, Mate, fastest, is_forced_by};
    use shakmaty::Chess;
    use shakmaty::uci::UciMove;

    const _: u8 = LONGEST;
    const _: fn(&Chess, u8) -> Option<Mate> = fastest;
    const _: fn(&Chess, UciMove, u8) -> bool = is_forced_by;

    fn mate(value: Mate) {
        implements!(Mate: Clone, Debug, Eq, Send, Sync);
        let _: u8 = value.moves;
        let _: Vec<UciMove> = value.keys;
    }
}

mod probe {
    use chessmarro_data::encoding::Planes;
    use chessmarro_infer::probe::{max_error, positions};
    use chessmarro_infer::{Error, Runner};
    use chessmarro_model::Model;

    const _: fn(usize) -> Vec<Planes> = positions;
    const _: fn(&Model, &Runner) -> Result<f32, Error> = max_error;
}

mod publish {
    use std::fmt::Debug;
    use std::ops::ControlFlow;
    use std::path::Path;

    use chessmarro_data::Progress;
    use chessmarro_data::atomic::IfExists;
    use chessmarro_data::hub::File;
    use chessmarro_infer::Error;
    use chessmarro_infer::publish::{Bundle, Options, PRIVACY_WARNING};
    use chessmarro_model::Model;

    const _: &str = PRIVACY_WARNING;

    fn options(value: Options) {
        implements!(Options: Clone, Debug, Default, Send, Sync);
        let _: Option<String> = value.license;
        let _: Option<String> = value.data;
        let _: Option<String> = value.data_license;
    }

    fn bundle(value: Bundle) {
        implements!(Bundle: Clone, Debug, Send, Sync);
        let _: Vec<File> = value.files;
        let _: Vec<String> = value.warnings;
        let _: fn(
            &Model,
            &Path,
            &Options,
            &mut dyn FnMut(Progress) -> ControlFlow<()>,
        ) -> Result<Bundle, Error> = Bundle::of;
        let _: fn(&Model, Vec<File>) -> Result<Bundle, Error> = Bundle::around;
        let _: fn(&Bundle, &Path, IfExists) -> Result<(), Error> = Bundle::check_folder;
        let _: fn(&Bundle, &Path, IfExists) -> Result<(), Error> = Bundle::save;
    }
}
