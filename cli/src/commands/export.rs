//! `chessmarro export`

use std::path::PathBuf;

use chessmarro_infer::export::export;
use chessmarro_model::Model;
use clap::Args;

use crate::console::Console;
use crate::data::Force;

#[derive(Args)]
pub struct Export {
    /// A model file or a run folder
    model: PathBuf,
    /// The file to write: .onnx, .pt (TorchScript) or .safetensors
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    force: Force,
}

impl Export {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let exported = export(&Model::load(&self.model)?, &self.output, self.force.into())?;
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
