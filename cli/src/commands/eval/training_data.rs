//! Finds the data that `eval`'s models were trained on, and what their training held out of it.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use chessmarro_data::loader::repeats::Positions;
use chessmarro_data::loader::{HeldOut, Split, SplitOptions};
use chessmarro_data::{Dataset, Error, Input, Sources};
use chessmarro_infer::eval::{Overlap, Suite};
use chessmarro_model::{MODEL_FILE, MODULE_FILE, Provenance, Relation, Shipped, snapshots};
use chessmarro_train::held_out_of;
use clap::Args;

use crate::console::Console;
use crate::data::{Data, default_options};

#[derive(Args)]
pub struct Training {
    /// What the models were trained on, to warn of positions that they have seen [default: each run's own data]
    #[arg(long = "trained-on", value_name = "DATA")]
    data: Vec<OsString>,
    /// Do not look for the suite's positions in the training data
    #[arg(long, conflicts_with = "data")]
    no_overlap: bool,
}

/// What a model's files say of its training.
#[derive(Clone, PartialEq)]
struct Record {
    files: Vec<OsString>,
    held_out: Option<HeldOut>,
    /// An earlier release held out one fold, and trained on repeats of its games.
    is_of_earlier_release: bool,
    has_teacher: bool,
}

/// One run's data, as its training divided it.
struct Trained {
    record: Record,
    split: Option<Split>,
    /// The suite's positions that it trained on, once they have been looked for.
    seen: Option<Positions>,
    _data: Vec<Data>,
}

impl Trained {
    /// `None` if its data is not at hand. The suite may have become smaller since the first call.
    fn seen(&mut self, suite: &Suite, console: &Console) -> Result<Option<&Positions>> {
        if let (Some(split), None) = (&self.split, &self.seen) {
            let bar = console.bar("checking the training data");
            self.seen = Some(suite.seen_in(split, &mut |progress| bar.follow(progress))?);
        }
        Ok(self.seen.as_ref())
    }
}

/// The training of each of some models. Those of one run share theirs.
pub struct Trainings {
    distinct: Vec<Trained>,
    of_models: Vec<usize>,
    has_shipped: bool,
}

impl Training {
    /// `suites` are the user's arguments, which may be the training data itself.
    pub fn find(
        &self,
        models: &[(&Path, &Provenance)],
        suites: &[OsString],
        console: &Console,
    ) -> Result<Trainings> {
        let is_shipped =
            |provenance: &Provenance| provenance.name.as_deref().and_then(Shipped::named).is_some();
        let mut trainings = Trainings {
            distinct: Vec::new(),
            of_models: Vec::new(),
            has_shipped: models.iter().any(|(_, provenance)| is_shipped(provenance)),
        };
        for &(path, provenance) in models {
            let mut record = Record::of(path, provenance, suites)?;
            if self.no_overlap || is_shipped(provenance) {
                record.files.clear();
            }
            if !self.data.is_empty() {
                record.files.clone_from(&self.data);
            }
            let known = trainings.distinct.iter().position(|known| known.record == record);
            trainings
                .of_models
                .push(known.unwrap_or(trainings.distinct.len()));
            if known.is_some() {
                continue;
            }
            let (split, data) = match record.divide(console) {
                Err(error) if self.data.is_empty() && !error.is_cancelled() => {
                    let cause = crate::wording::data::message(&error);
                    console.say(format_args!(
                        "warning: the training data was not checked for the suite's positions: {cause}"
                    ));
                    Default::default()
                }
                divided => divided?,
            };
            trainings.distinct.push(Trained {
                record,
                split,
                seen: None,
                _data: data,
            });
        }
        Ok(trainings)
    }
}

impl Trainings {
    /// Leaves in the suite only what every model's training held out. Returns a warning if that cannot be checked.
    pub fn keep_held_out(&mut self, suite: &mut Suite, console: &Console) -> Result<Option<String>> {
        let dataset = suite.dataset()?;
        let mut is_divided = false;
        let mut is_unchecked = false;
        for trained in &mut self.distinct {
            let Trained { record, split, .. } = &trained;
            let Some(held_out) = record.held_out.as_ref().or(split.as_ref().map(Split::held_out)) else {
                continue;
            };
            is_divided = true;
            suite.keep_held_out(held_out.clone());
            match trained.seen(suite, console)? {
                Some(seen) => suite.leave_out(seen),
                None => is_unchecked = true,
            }
        }
        if !is_divided {
            let mut usual = HeldOut::usual(&dataset, &[])?;
            anyhow::ensure!(!usual.is_nothing(), "the data is too small to hold any of it out");
            // These may be some of the Lichess games that a shipped network learned from, in all other folds.
            if self.has_shipped && usual.folds[0] == 0 {
                usual.folds.truncate(1);
            }
            suite.keep_held_out(usual);
        }
        Ok(is_unchecked.then(|| {
            "a model's training data was not found, so it was not checked for copies of these games; give it with --trained-on FILE"
                .to_owned()
        }))
    }

    /// An entry for each model, which is `None` where its data is not at hand.
    pub fn overlaps(&mut self, suite: &Suite, console: &Console) -> Result<Vec<Option<Overlap>>> {
        let overlap = |trained: &mut Trained| {
            Ok(trained
                .seen(suite, console)?
                .map(|seen| suite.overlap(seen))
                .transpose()?)
        };
        let overlaps = self
            .distinct
            .iter_mut()
            .map(overlap)
            .collect::<Result<Vec<_>>>()?;
        Ok(self.of_models.iter().map(|&place| overlaps[place]).collect())
    }
}

impl Record {
    /// The files are those that the model's run noted or else, by the names in the model, those beside it, in this
    /// folder or among the suites.
    fn of(model: &Path, provenance: &Provenance, suites: &[OsString]) -> Result<Self> {
        let is_in_checkpoints = model
            .parent()
            .is_some_and(|folder| folder.ends_with(snapshots::FOLDER));
        let is_of_run = is_in_checkpoints || model.ends_with(MODEL_FILE) || model.ends_with(MODULE_FILE);
        let levels_up = usize::from(is_of_run) + usize::from(is_in_checkpoints);
        let run = model.ancestors().nth(levels_up).unwrap_or(model);
        let sources = Sources::read(run)?;
        let held_out = held_out_of(provenance);
        let by_name = |name: &String| {
            let folders = [run.parent().unwrap_or(run), Path::new("")];
            let is_bare = Input::public_name(name.as_ref()) == *name;
            let beside = folders
                .map(|folder| folder.join(name))
                .into_iter()
                .find(|file| is_bare && file.is_file());
            let among_suites = || {
                suites
                    .iter()
                    .find(|suite| Input::public_name(suite) == *name)
                    .cloned()
            };
            beside.map(Into::into).or_else(among_suites)
        };
        Ok(Record {
            is_of_earlier_release: held_out.is_none() && provenance.steps > 0,
            held_out: held_out.or(sources
                .as_ref()
                .map(|sources| HeldOut::of_folds(sources.held_out_fold))),
            has_teacher: provenance
                .ancestors
                .iter()
                .any(|ancestor| ancestor.relation == Relation::Teacher),
            files: match sources.filter(|sources| !sources.paths.is_empty()) {
                Some(sources) => sources.paths.into_iter().map(Into::into).collect(),
                None => provenance.data.iter().filter_map(by_name).collect(),
            },
        })
    }

    /// The split, and the data that must outlive it.
    fn divide(&self, console: &Console) -> Result<(Option<Split>, Vec<Data>), Error> {
        let open = |file| Ok(Data::open(std::slice::from_ref(file), &default_options(), true, console)?.0);
        let data = self.files.iter().map(open).collect::<Result<Vec<_>, Error>>()?;
        let whole = Dataset::join(data.iter().map(|data| data.dataset.clone()));
        let held_out = match &self.held_out {
            Some(held_out) => held_out.clone(),
            None if self.is_of_earlier_release => HeldOut::lowest_fold(&whole)?,
            None => HeldOut::usual(&whole, &[])?,
        };
        let mut sources = Vec::new();
        for (place, Data { dataset, .. }) in data.iter().enumerate() {
            // Each source of an earlier release's mix held out its own lowest fold.
            let differs =
                self.is_of_earlier_release && place > 0 && HeldOut::lowest_fold(dataset)? != held_out;
            sources.push((
                dataset,
                if differs {
                    HeldOut::default()
                } else {
                    held_out.clone()
                },
            ));
        }
        let options = SplitOptions {
            has_teacher: self.has_teacher,
            keeps_repeats: self.is_of_earlier_release,
        };
        Ok((Split::join(Split::together(&sources, options)?), data))
    }
}
