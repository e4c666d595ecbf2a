//! `chessmarro export`

use std::ffi::OsString;
use std::path::PathBuf;

use chessmarro_chess::{BEST_PLAY, plural};
use chessmarro_infer::export::{ExportOptions, Format, Rating, export};
use chessmarro_model::Architecture;
use chessmarro_network::Precision;
use clap::Args;

use crate::console::{Console, percent};
use crate::data::{Force, Reading};
use crate::models::{Loading, MODEL_HELP};

#[derive(Args)]
pub struct Export {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,
    /// The file to write: .onnx, .pt (TorchScript), .pth (state dict) or .safetensors
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The precision of the weights: fp32, fp16, or int8 (ONNX only)
    #[arg(long, default_value_t)]
    precision: Precision,
    /// Positions to calibrate int8 on, and to check an int8 or fp16 export on [default: built-in engine games]
    #[arg(long, value_name = "DATA", alias = "calibration")]
    calibrate: Option<OsString>,
    /// For a network that takes a rating: make the rating an input called elo, instead of fixing it in the file
    #[arg(long, conflicts_with = "elo")]
    elo_input: bool,
    /// Keep all the network's extra inputs, such as earlier moves, the clock and the rating
    #[arg(long, conflicts_with = "elo")]
    context: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    loading: Loading,
}

impl Export {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let precision = self.precision;
        anyhow::ensure!(
            self.calibrate.is_none() || precision != Precision::Fp32,
            "--calibrate goes with --precision int8 or fp16"
        );
        let model = self.loading.load(&self.model, console)?;
        let mut options = ExportOptions::default();
        let data = self
            .calibrate
            .map(|data| Reading::default().open(&[data], console))
            .transpose()?;
        options.rating = if self.elo_input {
            Rating::Input
        } else {
            Rating::Fixed
        };
        options.context = self.context;
        options.precision = precision;
        options.calibration = data.as_ref().map(|data| data.dataset.clone());
        if precision == Precision::Int8 && data.is_none() {
            console.say("calibrating on some engine games; --calibrate DATA takes your own positions");
        }
        if precision != Precision::Fp32 {
            console.say("running the export on real positions to check it; this takes a few seconds, or longer for a large network");
        }
        let exported = export(&model, &self.output, &options, self.force.into())?;
        if let Some(convention) = exported.convention {
            console.say(format_args!(
                "this file has only the weights, and the network must be shown {convention}"
            ));
        } else if exported.format == Format::StateDict
            && matches!(model.architecture(), Architecture::Tower(_))
        {
            console.say("warning: the original project's classes load only networks from --config chessmarro-6 or chessmarro-12");
        }
        if self.context {
            console.say(format_args!("its inputs are {}", exported.inputs.join(", ")));
        } else if !model.graph().input_spec.sets().is_empty() && !exported.inputs.is_empty() {
            console.say(
                "the export takes only the position, so it predicts less well; --context adds its other inputs",
            );
        }
        if let Some(assumed) = exported.setting.elo.filter(|_| !self.elo_input && !self.context) {
            let like = if assumed == BEST_PLAY {
                "its best".to_owned()
            } else {
                format!("like a {assumed}-rated player")
            };
            console.say(format_args!("it plays {like}; --elo changes that"));
        }
        if !model.heads().policy {
            console.say("warning: it was trained on no moves, so only its value means anything");
        }
        if precision != Precision::Fp32 && exported.same_best_move < precision.usual_agreement() {
            console.say(format_args!("warning: {precision} changes this network's move more often than usual; score the file with `eval`"));
        }
        let text = format!(
            "{}: {precision}, {} kB; its outputs are within {:.1e} of the model's, and it plays the same move in {} of {}",
            self.output.display(),
            exported.bytes / 1_000,
            exported.max_error,
            percent(Some(exported.same_best_move)),
            plural(exported.checked_positions, "position")
        );
        console.result(&exported, text)
    }
}
