//! The arguments that say how to load a network, which several commands share.

use std::num::NonZeroU16;
use std::path::Path;

use anyhow::{Context, Result};
use chessmarro_chess::parse_elo;
use chessmarro_data::Input;
use chessmarro_infer::{LoadOptions, Loaded};
use chessmarro_model::{Architecture, Model};
use clap::Args;

use crate::console::Console;

pub const MODEL_HELP: &str =
    "A model file, a run folder, a .pth, .onnx or Lc0 .pb.gz file, hf:user/repo or starter";

#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Loading")]
pub struct Loading {
    /// For a network from the original Chessmarro project: flip the board when Black is to move [default: detected]
    #[arg(long, conflicts_with = "no_mirror")]
    mirror: bool,
    /// For such a network: never flip the board
    #[arg(long)]
    no_mirror: bool,
    /// For a network that takes a rating, as starter does: play like a person of this rating, or as well as it can
    #[arg(long, value_name = "N|best", value_parser = parse_rating)]
    pub elo: Option<NonZeroU16>,
}

fn parse_rating(text: &str) -> Result<NonZeroU16, &'static str> {
    parse_elo(text).map(|rating| NonZeroU16::new(rating).expect("a rating is above 0"))
}

impl Loading {
    pub fn load(self, path: &Path, console: &Console) -> Result<Model> {
        let bar = console.bar("downloading");
        let name = || Input::public_name(path.as_os_str());
        let options = LoadOptions {
            mirror: (self.mirror || self.no_mirror).then_some(self.mirror),
            is_upload: false,
        };
        let Loaded {
            mut model, offline, ..
        } = chessmarro_infer::load(path, options, &mut |progress| bar.follow_share(progress))?;
        drop(bar);
        if let Some(cause) = offline {
            console.say(format_args!(
                "warning: {} is the copy that was downloaded before, since {cause}",
                name()
            ));
        }
        if model.onnx_file().is_some_and(|file| file.is_changed_export) {
            console.say(format_args!(
                "warning: {} has changed since it was exported; unless you changed it, it is damaged: copy it again",
                name()
            ));
        }
        if let Some(rating) = self.elo {
            model = model.with_rating(rating).with_context(name)?;
        }
        if let Architecture::Original(original) = model.architecture() {
            let convention = original.convention();
            let other = if original.mirror {
                "--no-mirror"
            } else {
                "--mirror"
            };
            let cause = if model.is_mirror_unknown {
                ", as that design was; it plays well neither way"
            } else {
                ""
            };
            console.say(format_args!(
                "{}: {original}, shown {convention}{cause}; {other} changes that",
                name()
            ));
        }
        Ok(model)
    }
}
