//! The one rule for every command: no output is one of its inputs, or another of its outputs.
//!
//! Files are compared by what they are and not by their names, so a link or another spelling changes nothing.
//! Every argument that holds a path is an input unless it is listed here as an output, so a new flag is covered.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use chessmarro_data::Input;
use chessmarro_data::prepare::REJECTED_SUFFIX;
use chessmarro_infer::publish::Bundle;
use chessmarro_io::{folder_of, link_target, with_suffix};
use chessmarro_model::{MODEL_FILE, snapshots};
use chessmarro_play::tournament::{Entry, Tournament, models_in};
use chessmarro_train::{CONFIG_FILE, run_files};
use clap::ArgMatches;
use same_file::Handle;

const OUTPUTS: [&str; 7] = ["output", "html", "csv", "positions", "table", "to", "site"];

pub fn check(matches: &ArgMatches) -> Result<()> {
    let Some((command, flags)) = matches.subcommand() else {
        return Ok(());
    };
    // A resumed run only goes on with its own files, and its folder holds its settings.
    if matches!(command, "train" | "finetune") && flags.get_flag("resume") {
        return Ok(());
    }
    let named = OUTPUTS.into_iter().flat_map(|id| values::<PathBuf>(flags, id));
    let outputs: Vec<_> = named.flat_map(|path| files_written(command, path)).collect();
    for (number, output) in outputs.iter().enumerate() {
        let is_repeated = outputs[..number]
            .iter()
            .any(|other| place_of(other) == place_of(output));
        ensure!(
            !is_repeated,
            "{} is named twice; each output needs a file of its own",
            output.display()
        );
    }
    let existing: Vec<_> = outputs
        .iter()
        .filter_map(|path| Some((path, handle_of(path)?)))
        .collect();
    if existing.is_empty() {
        return Ok(());
    }
    let inputs = flags
        .ids()
        .map(|id| id.as_str())
        .filter(|id| !OUTPUTS.contains(id));
    for (name, input) in inputs.flat_map(|id| files_read(flags, id)) {
        if let Some((output, _)) = existing.iter().find(|(_, file)| *file == input) {
            anyhow::bail!(
                "{} would be replaced, but it is also an input, as {name}; write the output somewhere else",
                output.display()
            );
        }
    }
    Ok(())
}

fn values<'a, T: Clone + Send + Sync + 'static>(
    flags: &'a ArgMatches,
    id: &str,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    flags.try_get_many(id).ok().flatten().into_iter().flatten()
}

fn files_written(command: &str, output: &Path) -> Vec<PathBuf> {
    match command {
        "prepare" => vec![output.to_owned(), with_suffix(output, REJECTED_SUFFIX)],
        "train" | "finetune" => {
            let snapshots = snapshots::of(output).into_iter().map(|(_, file)| file);
            // The settings of a run may start it again, since they are written back.
            let is_run = output.join(MODEL_FILE).exists();
            let files = run_files(output).filter(|file| !(is_run && file.ends_with(CONFIG_FILE)));
            files.chain(snapshots).collect()
        }
        "sweep" => (1..=64)
            .map(|source| crate::commands::sweep_data_file(output, source))
            .collect(),
        "tournament" => Tournament::files_in(output).collect(),
        "publish" => {
            // Which files it writes depends on the model, and any of them would follow a link.
            let entries = output.read_dir().into_iter().flatten().flatten();
            let links = entries.map(|entry| entry.path()).filter(|path| path.is_symlink());
            let models = Bundle::models_in(output).filter(|path| !path.is_symlink());
            models.chain(links).collect()
        }
        _ => vec![output.to_owned()],
    }
}

/// What an argument names, each with the name to call it by. It is opened only when its turn comes.
fn files_read<'a>(flags: &'a ArgMatches, id: &'a str) -> impl Iterator<Item = (String, Handle)> + 'a {
    let texts = values::<OsString>(flags, id);
    let (players, data): (Vec<_>, Vec<_>) = texts.partition(|_| id == "players");
    let data: Vec<_> = data
        .into_iter()
        .filter_map(|argument| Input::parse(argument).ok())
        .collect();
    let stdin = data
        .contains(&Input::Stdin)
        .then(Handle::stdin)
        .and_then(Result::ok);
    let models = values::<PathBuf>(flags, id)
        .cloned()
        .chain(players.into_iter().map(PathBuf::from))
        .map(|argument| Entry::path_in(&argument));
    let or_files_of_run = move |path: PathBuf| {
        // A preset may have the run folder's name.
        if path.is_dir() && id != "config" {
            [path.join(MODEL_FILE)]
                .into_iter()
                .chain(run_files(&path))
                .collect()
        } else {
            vec![path]
        }
    };
    let and_those_inside = move |path: PathBuf| {
        let inside = models_in(&path)
            .ok()
            .filter(|_| matches!(id, "models" | "players" | "runs"));
        inside.into_iter().flatten().chain([path])
    };
    let paths = models
        .flat_map(and_those_inside)
        .flat_map(or_files_of_run)
        .chain(data.into_iter().flat_map(|input| input.files()));
    let files = paths.filter_map(|path| Some((path.display().to_string(), handle_of(&path)?)));
    files.chain(stdin.map(|handle| (Input::Stdin.to_string(), handle)))
}

/// Opening a pipe would wait for its other end.
fn handle_of(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// Where a file will be, even if it is not there yet.
fn place_of(path: &Path) -> PathBuf {
    let target = link_target(path);
    match (folder_of(&target).canonicalize(), target.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => target,
    }
}
