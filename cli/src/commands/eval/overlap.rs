//! Finds the data that `eval`'s models were trained on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use chessmarro_data::loader::Split;
use chessmarro_data::{Dataset, Error, Input, Sources, prepare};
use chessmarro_infer::eval::{Overlap, Suite};
use chessmarro_model::Provenance;
use clap::Args;

use crate::console::Console;
use crate::data::{Data, Reading};

#[derive(Args)]
pub struct Training {
    /// What the models were trained on, to warn of positions that they have seen [default: each run's own data]
    #[arg(long = "trained-on", value_name = "DATA")]
    data: Vec<OsString>,
    /// Do not look for the suite's positions in the training data
    #[arg(long, conflicts_with = "data")]
    no_overlap: bool,
}

/// Files, and the fold held out of them where the run noted it.
type Whereabouts = (Vec<OsString>, Option<Option<u8>>);

impl Training {
    /// An entry for each model, which is `None` where its data is not at hand.
    pub fn overlaps(
        &self,
        suite: &Suite,
        models: &[(&Path, Provenance)],
        is_held_out: bool,
        console: &Console,
    ) -> Result<Vec<Option<Overlap>>> {
        if !self.data.is_empty() {
            let overlap = look(
                suite,
                &Reading::default().open(&self.data, console)?.dataset,
                None,
                console,
            )?;
            return Ok(vec![Some(overlap); models.len()]);
        }
        let mut known = BTreeMap::new();
        let mut overlaps = Vec::new();
        for (path, provenance) in models.iter().filter(|_| !self.no_overlap && !is_held_out) {
            let place = whereabouts(path, provenance)?;
            if !place.0.is_empty() && !known.contains_key(&place) {
                let overlap = match Data::open(&place.0, &prepare::Options::default(), true, console) {
                    Ok((data, _)) => Some(look(suite, &data.dataset, place.1, console)?),
                    Err(error @ Error::Cancelled) => return Err(error.into()),
                    Err(error) => {
                        console.say(format_args!(
                            "warning: the training data was not checked for the suite's positions: {error}"
                        ));
                        None
                    }
                };
                known.insert(place.clone(), overlap);
            }
            overlaps.push(known.get(&place).copied().flatten());
        }
        Ok(overlaps)
    }
}

/// What the model's run noted or else, by the names in the model, what lies beside it or in this folder.
fn whereabouts(model: &Path, provenance: &Provenance) -> Result<Whereabouts> {
    let is_in_checkpoints = model
        .parent()
        .is_some_and(|folder| folder.ends_with(chessmarro_model::snapshots::FOLDER));
    let is_of_run = is_in_checkpoints || model.ends_with(chessmarro_model::MODEL_FILE);
    let run = model
        .ancestors()
        .nth(usize::from(is_of_run) + usize::from(is_in_checkpoints))
        .unwrap_or(model);
    if let Some(sources) = Sources::read(run)?.filter(|sources| !sources.paths.is_empty()) {
        return Ok((
            sources.paths.into_iter().map(Into::into).collect(),
            Some(sources.held_out_fold),
        ));
    }
    let folders = [run.parent().unwrap_or(run), Path::new("")];
    let bare_names = provenance
        .data
        .iter()
        .filter(|name| Input::public_name(name.as_ref()) == **name);
    let found = bare_names.filter_map(|name| {
        folders
            .iter()
            .map(|folder| folder.join(name))
            .find(|file| file.is_file())
    });
    Ok((found.map(Into::into).collect(), None))
}

fn look(
    suite: &Suite,
    data: &Dataset,
    held_out_fold: Option<Option<u8>>,
    console: &Console,
) -> Result<Overlap> {
    let held_out_fold =
        held_out_fold.map_or_else(|| Split::of(data).map(|split| split.held_out_fold()), Ok)?;
    let bar = console.bar("checking the training data");
    Ok(suite.overlap(data, held_out_fold, &mut |progress| bar.follow(progress))?)
}
