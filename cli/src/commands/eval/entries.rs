//! From `eval`'s MODEL arguments to the contestants that are scored.

use std::num::{NonZeroU16, NonZeroU64};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chessmarro_infer::eval::Contestant;
use chessmarro_model::{Provenance, model_in, snapshots};
use chessmarro_play::label::{Budget, LabelOptions, engine_contestant};
use chessmarro_play::tournament::{self, Source, models_in};
use chessmarro_play::{EngineKind, Evaluator, Searcher, Style, names_classic};

use super::Eval;
use crate::console::Console;
use crate::running::Loader;

/// A model or an engine to score.
#[derive(Clone)]
pub(super) struct Entry {
    pub path: PathBuf,
    name: String,
    style: Style,
    nodes: Option<u64>,
    /// Of an outside engine.
    uci_options: Option<Vec<(String, String)>>,
    /// The run and the step that it is a snapshot of.
    pub snapshot: Option<(String, u64)>,
    /// One bad file among a class's must not stop the others from being scored.
    pub is_from_folder: bool,
}

impl Entry {
    /// Whether its answer is a player's choice, and not a network's bare policy.
    pub fn searches(&self) -> bool {
        self.nodes > Some(1) || self.style.level.is_some() || self.style.sampling.is_random()
    }
}

impl Eval {
    /// A run's `checkpoints` folder stands for its snapshots, as the run does with `--checkpoints`.
    pub(super) fn entries(&self) -> Result<Vec<Entry>> {
        let named = self.models.iter().map(|argument| self.named_by(argument));
        let mut entries = Vec::new();
        for entry in named.collect::<Result<Vec<_>>>()?.concat() {
            let path = &entry.path;
            let (run, name) = match path.parent() {
                Some(run) if path.is_dir() && path.ends_with(snapshots::FOLDER) => (
                    run,
                    entry
                        .name
                        .replacen(&*path.to_string_lossy(), &run.to_string_lossy(), 1),
                ),
                _ if path.is_dir() && self.checkpoints => (path.as_path(), entry.name.clone()),
                _ => {
                    entries.push(entry);
                    continue;
                }
            };
            let kept = snapshots::of(run);
            ensure!(
                !kept.is_empty(),
                "{} has no checkpoints to score; train with train.snapshots above 0, or name one of a recipe's stages",
                path.display()
            );
            entries.extend(kept.into_iter().map(|(step, path)| Entry {
                path,
                name: format!("{name} at step {step}"),
                snapshot: Some((name.clone(), step)),
                ..entry.clone()
            }));
        }
        ensure!(
            !self.checkpoints || entries.iter().any(|entry| entry.snapshot.is_some()),
            "--checkpoints needs a run folder as MODEL"
        );
        Ok(entries)
    }

    /// A folder that is no run stands for the models in it.
    fn named_by(&self, argument: &Path) -> Result<Vec<Entry>> {
        let style = Style {
            lookahead: self.lookahead.is_on && !names_classic(argument),
            ..Style::default()
        };
        let nodes = Some(self.nodes).filter(|&nodes| nodes > 1);
        if tournament::Entry::has_settings(argument) {
            let players = tournament::Entry::parse(argument.as_os_str(), style)?;
            return Ok(players
                .into_iter()
                .map(|player| of_player(player, nodes))
                .collect());
        }
        let help = if style.lookahead { " (with lookahead)" } else { "" };
        let entry = |path: PathBuf| Entry {
            name: format!("{}{help}", path.display()),
            is_from_folder: path != argument,
            path,
            style,
            nodes,
            uci_options: None,
            snapshot: None,
        };
        let is_of_run = model_in(argument).is_some() || argument.ends_with(snapshots::FOLDER);
        let mut paths = if argument.is_dir() && !is_of_run {
            models_in(argument)?
        } else {
            Vec::new()
        };
        paths.extend(paths.is_empty().then(|| argument.to_owned()));
        Ok(paths.into_iter().map(entry).collect())
    }

    pub(super) fn contestant(
        &self,
        entry: &Entry,
        loader: &Loader,
        console: &Console,
    ) -> Result<(Contestant, Provenance)> {
        let Entry {
            path,
            name,
            style,
            nodes,
            ..
        } = entry.clone();
        if let Some(settings) = &entry.uci_options {
            let nodes = nodes.and_then(NonZeroU64::new).unwrap_or(self.engine_nodes);
            let mut options = LabelOptions::new(path, Budget::Nodes(nodes));
            options.settings.extend(settings.clone());
            return Ok((engine_contestant(&options)?.named(name), Provenance::default()));
        }
        let searching = |engine: EngineKind, nodes| {
            let is_helped = engine.network().is_some_and(Evaluator::borrows_value);
            let help = if is_helped { " (with classic's values)" } else { "" };
            Searcher { engine, style, nodes }.into_contestant(&format!("{name}{help}"))
        };
        if names_classic(&path) {
            return Ok((searching(EngineKind::Classic, nodes), Provenance::default()));
        }
        let mut loading = self.loading;
        loading.elo = style.rating.and_then(NonZeroU16::new).or(loading.elo);
        let model = loading.load(&path, console)?;
        let provenance = model.provenance.clone();
        let contestant = if entry.searches() {
            // A level brings its own nodes.
            let nodes = nodes.or(style.level.is_none().then_some(1));
            searching(EngineKind::Network(loader.share(model, &path, console)?), nodes)
        } else {
            let runner = loader
                .load(&model, &path, console)?
                .looking_ahead(style.lookahead);
            Contestant::network(&name, runner).with_context(|| name.clone())?
        };
        Ok((contestant, provenance))
    }
}

/// `nodes` are those of the whole command.
fn of_player(player: tournament::Entry, nodes: Option<u64>) -> Entry {
    let (path, uci_options) = match player.source {
        Source::Model(path) => (path, None),
        Source::Classic => (chessmarro_engine::CLASSIC.into(), None),
        Source::Engine(program, options) => (program, Some(options)),
    };
    Entry {
        path,
        name: player.name,
        style: player.style,
        nodes: player.nodes.or(nodes.filter(|_| uci_options.is_none())),
        uci_options,
        snapshot: None,
        is_from_folder: player.is_from_folder,
    }
}
