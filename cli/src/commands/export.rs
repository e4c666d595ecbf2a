//! `chessmarro export`

use std::path::PathBuf;

use chessmarro_infer::export::{Rating, export};
use chessmarro_model::Architecture;
use clap::Args;

use crate::console::Console;
use crate::data::Force;
use crate::models::Loading;

#[derive(Args)]
pub struct Export {
    /// A model file, a run folder, a .pth or starter
    model: PathBuf,
    /// The file to write: .onnx, .pt (TorchScript), .pth (state dict) or .safetensors
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Give a rating-aware network a second input, elo, instead of a fixed rating
    #[arg(long, conflicts_with = "elo")]
    elo_input: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    loading: Loading,
}

impl Export {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let model = self.loading.load(&self.model, console)?;
        let rating = if self.elo_input { Rating::Input } else { Rating::Fixed };
        let exported = export(&model, &self.output, rating, self.force.into())?;
        if let Some(convention) = exported.convention {
            console.say(format_args!("these bare weights must be shown {convention}"));
        } else if exported.format == "state dict" && matches!(model.architecture(), Architecture::Tower(_)) {
            console.say("warning: the original project's classes load only networks from --config chessmarro-6 or chessmarro-12");
        }
        if let (Some(assumed), Rating::Fixed) = (model.graph().rating(), rating) {
            console.say(format_args!("it plays like a {assumed}; --elo says otherwise"));
        }
        let (path, kilobytes) = (self.output.display(), exported.bytes / 1_000);
        console.result(
            &exported,
            format_args!(
                "{path}: {}, {kilobytes} kB, within {:.1e} of the model",
                exported.format, exported.max_error
            ),
        )
    }
}
