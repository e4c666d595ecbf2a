//! What a run was made from, so that it never goes on with anything else.

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Mix, Split};
use chessmarro_model::{Model, Shipped};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::job::Job;

/// All of it but the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// Each dataset's training positions, and its weight.
    pub data: Vec<(u64, f64)>,
    pub parent: Option<String>,
    pub has_teacher: bool,
    /// The first release's checkpoints have none.
    pub hashes: Option<Hashes>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hashes {
    /// Of each dataset but a fine-tune's replay.
    data: Vec<u64>,
    parent: Option<u64>,
    teacher: Option<u64>,
}

impl Origin {
    /// What `starter` was, as the run's parent or its teacher, when it began.
    pub fn starter(&self) -> Option<&'static Shipped> {
        match &self.hashes {
            Some(hashes) => [hashes.parent, hashes.teacher]
                .into_iter()
                .flatten()
                .find_map(Shipped::with_fingerprint),
            None => Some(Shipped::oldest()),
        }
    }

    /// What it was made from, as settings that two runs may differ in.
    pub fn settings(&self) -> Vec<(String, String)> {
        let short = |hash: u64| format!("{:06x}", hash >> 40);
        let hashes = self.hashes.as_ref();
        let data = match hashes {
            Some(hashes) => hashes.data.iter().map(|&hash| short(hash)).collect(),
            None => Vec::from_iter(self.data.iter().map(|(positions, _)| positions.to_string())),
        };
        let mix = self.data.iter().map(|(_, weight)| weight.to_string());
        let network =
            |hash| Shipped::with_fingerprint(hash).map_or(short(hash), |shipped| shipped.name.to_owned());
        let settings = [
            ("data", Some(data.join(" "))),
            ("mix", Some(Vec::from_iter(mix).join(","))),
            (
                "parent",
                hashes
                    .and_then(|hashes| hashes.parent)
                    .map(network)
                    .or(self.parent.clone()),
            ),
            ("teacher", hashes.and_then(|hashes| hashes.teacher).map(network)),
        ];
        settings
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)))
            .collect()
    }

    /// For a network from nothing, on one dataset.
    pub fn of_data(dataset: &Dataset, split: &Split) -> Result<Self> {
        Ok(Origin {
            data: vec![(split.training_positions(), 1.0)],
            parent: None,
            has_teacher: false,
            hashes: Some(Hashes {
                data: vec![dataset.fingerprint()?],
                parent: None,
                teacher: None,
            }),
        })
    }

    /// Whether the run began from another network than this one.
    pub fn has_other_parent(&self, model: &Model) -> bool {
        let parent = self.hashes.as_ref().and_then(|hashes| hashes.parent);
        parent.is_some_and(|parent| parent != model.fingerprint())
    }

    pub fn of(job: &Job, first_model: &Model, mix: &Mix) -> Result<Self> {
        let parent = first_model.provenance.parent.clone();
        let own_datasets = mix.sources.len() - usize::from(has_replay(job, parent.as_deref()));
        let data = job
            .datasets()
            .take(own_datasets)
            .map(|dataset| dataset.fingerprint());
        let hashes = Hashes {
            data: data.collect::<Result<_, _>>()?,
            parent: parent.is_some().then(|| first_model.fingerprint()),
            teacher: job.teacher.as_ref().map(|(model, _)| model.fingerprint()),
        };
        let sizes = mix
            .sources
            .iter()
            .map(|(split, weight)| (split.training_positions(), *weight));
        Ok(Origin {
            data: sizes.collect(),
            parent,
            has_teacher: job.teacher.is_some(),
            hashes: Some(hashes),
        })
    }
}

fn has_replay(job: &Job, parent: Option<&str>) -> bool {
    parent.is_some() && job.config.train.replay > 0.0
}

/// A fine-tune's replay comes last, and may differ in size: how long the parent plays itself depends on the
/// run's length, and on the version that began the run.
fn has_same_data(job: &Job, new: &Origin, old: &Origin) -> bool {
    let has_replay = has_replay(job, new.parent.as_deref());
    match (new.data.split_last(), old.data.split_last()) {
        (Some(((_, new_weight), new_rest)), Some(((_, old_weight), old_rest))) if has_replay => {
            new_weight == old_weight && new_rest == old_rest
        }
        _ => new.data == old.data,
    }
}

/// A resumed run may change its length, its rates or its device, but not what its checkpoint means.
pub(crate) fn check_same_run(job: &Job, origin: &Origin, old: &Config, old_origin: &Origin) -> Result<()> {
    let new = &job.config;
    let hashes = origin.hashes.as_ref().zip(old_origin.hashes.as_ref());
    let differs = |part: fn(&Hashes) -> &[u64]| hashes.is_some_and(|(new, old)| part(new) != part(old));
    let has_later_starter = old_origin.hashes.is_none()
        && origin
            .starter()
            .is_some_and(|starter| starter.name != Shipped::oldest().name);
    let changes = [
        (
            new.train.train_on_all != old.train.train_on_all,
            "train.train_on_all",
        ),
        (
            new.train.held_out_share != old.train.held_out_share,
            "train.held_out_share",
        ),
        (
            has_later_starter,
            "starter, which was then what is now starter-1,",
        ),
        (
            !has_same_data(job, origin, old_origin) || differs(|hashes| &hashes.data),
            "the data, or its mix,",
        ),
        (
            origin.parent != old_origin.parent || differs(|hashes| hashes.parent.as_slice()),
            "the model to start from",
        ),
        (
            origin.has_teacher != old_origin.has_teacher || differs(|hashes| hashes.teacher.as_slice()),
            "the teacher",
        ),
        (
            new.model != old.model || new.grow != old.grow,
            "the [model] section",
        ),
        (new.optimizer.kind != old.optimizer.kind, "optimizer.kind"),
        (
            new.optimizer.dense_muon != old.optimizer.dense_muon,
            "optimizer.dense_muon",
        ),
        (new.train.batch_size != old.train.batch_size, "train.batch_size"),
        (new.train.seed != old.train.seed, "the seed"),
        (new.train.averaging != old.train.averaging, "train.averaging"),
        (
            new.train.frozen_stages != old.train.frozen_stages,
            "train.frozen_stages",
        ),
        (
            new.train.tuned_stages != old.train.tuned_stages,
            "train.tuned_stages",
        ),
        (
            new.train.validation_positions != old.train.validation_positions,
            "train.validation_positions",
        ),
    ];
    match changes.into_iter().find(|&(changed, _)| changed) {
        Some((_, what)) => Err(Error::Resume {
            folder: job.folder.clone(),
            problem: format!("{what} is not what the run started with; put it back, or start a new run"),
        }),
        None => Ok(()),
    }
}
