//! The run folder. Its files are replaced whole, so a kill at any moment leaves it usable.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use chessmarro_data::Sources;
use chessmarro_io::{AtomicFile, IfExists, folder_of, make_folder, open_locked, replacement};
use chessmarro_model::{MODEL_FILE, MODULE_FILE, Model, snapshots};
use chessmarro_network::Arrays;

use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::job::Start;
use crate::state::RunState;

/// The fully resolved settings within a run folder.
pub const CONFIG_FILE: &str = "config.toml";
const METRICS_FILE: &str = "metrics.jsonl";
const REPORT_FILE: &str = "report.html";
const EVENTS_FILE: &str = "events.out.tfevents.0.chessmarro";
const CHECKPOINT_FILE: &str = "checkpoints/last.safetensors";
/// In a recipe's stage: the checkpoint of the last validation, which is known not to have diverged.
const SOUND_CHECKPOINT_FILE: &str = "checkpoints/sound.safetensors";
/// In a recipe's own folder.
pub(crate) const RECIPE_FILE: &str = "recipe.toml";
const LOCK_FILE: &str = ".lock";
/// It is there until the first checkpoint, so that a run which never had one is told from one that lost it.
const STARTING_FILE: &str = ".starting";
/// In a recipe's stage: the peak rate that the recipe gave, and how often it has been lowered since.
pub(crate) const SETBACKS_FILE: &str = ".setbacks";
/// In a recipe's replacement, once its files have begun to move up.
const MOVING_FILE: &str = ".moving";
/// A replacement's files move up in this order, with its snapshots before the last.
const FILES: [&str; 8] = [
    MODEL_FILE,
    MODULE_FILE,
    CONFIG_FILE,
    METRICS_FILE,
    REPORT_FILE,
    EVENTS_FILE,
    Sources::FILE,
    CHECKPOINT_FILE,
];

/// Whether a run, or a recipe's first stage, has begun in this folder.
pub fn is_run(folder: &Path) -> bool {
    let has_begun = |folder: &Path| {
        [CHECKPOINT_FILE, STARTING_FILE]
            .iter()
            .any(|name| folder.join(name).is_file())
    };
    has_begun(folder) || folder.join(RECIPE_FILE).is_file() && has_begun(&stage_folder(folder, 1))
}

/// The files that a run writes in its folder, apart from its own snapshots.
pub fn run_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let own = FILES.into_iter().map(PathBuf::from);
    own.chain(stage_files(folder)).map(|name| folder.join(name))
}

/// Stages are counted from 1.
pub(crate) fn stage_folder(home: &Path, number: usize) -> PathBuf {
    home.join(format!("stage-{number}"))
}

/// Those of a recipe's stages that have begun.
pub(crate) fn stage_folders(home: &Path) -> Vec<PathBuf> {
    let stages = (1..).map(|number| stage_folder(home, number));
    stages.take_while(|stage| is_run(stage)).collect()
}

/// What a recipe's stages may have written, named from `home`. Anything else in their folders is the user's.
fn stage_files(home: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(home).into_iter().flatten().flatten();
    let numbers =
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_prefix("stage-")?.parse().ok());
    let files_of = |number| {
        let stage = stage_folder(Path::new(""), number);
        let taken = snapshots::of(&home.join(&stage));
        let mut files: Vec<_> = taken
            .iter()
            .map(|&(step, _)| snapshots::path(&stage, step))
            .collect();
        let others = [SOUND_CHECKPOINT_FILE, SETBACKS_FILE, STARTING_FILE];
        files.extend(
            others
                .iter()
                .chain(&FILES)
                .chain(&[LOCK_FILE])
                .map(|name| stage.join(name)),
        );
        files
    };
    numbers.flat_map(files_of).collect()
}

/// Removes a recipe's stages, and the folders that this leaves empty.
fn remove_stages(home: &Path) -> Result<()> {
    for name in stage_files(home) {
        remove(&home.join(&name))?;
        let _ = fs::remove_dir(folder_of(&home.join(name)));
    }
    Ok(())
}

impl Start {
    /// Where the run has its files until it has finished.
    pub fn working_folder(self, folder: &Path) -> PathBuf {
        let inner = folder.join(replacement::FOLDER);
        let has = |folder: &Path, name| folder.join(name).exists() || folder.join(RECIPE_FILE).exists();
        match self {
            Start::Replace if has(folder, MODEL_FILE) || has(folder, MODULE_FILE) => inner,
            Start::Resume if has(&inner, CHECKPOINT_FILE) => inner,
            _ => replacement::working_folder(folder, STARTING_FILE),
        }
    }

    /// Whether there is a checkpoint to go on from.
    pub(crate) fn goes_on_in(self, folder: &Path) -> bool {
        self == Start::Resume && self.working_folder(folder).join(CHECKPOINT_FILE).exists()
    }

    /// As [`check`](Self::check). A folder that has only the recipe counts as empty.
    pub fn check_for_recipe(self, folder: &Path) -> Result<()> {
        let entries = fs::read_dir(folder).into_iter().flatten().count();
        let working = self.working_folder(folder);
        let has_recipe = working.join(RECIPE_FILE).is_file();
        match self {
            _ if has_recipe && (self == Start::Resume || entries == 1) => Ok(()),
            Start::Resume if is_run(&working) => Err(Error::Resume {
                folder: folder.to_owned(),
                problem: "it is a single run, and not a recipe's; choose another folder".to_owned(),
            }),
            _ => self.check(folder),
        }
    }

    /// Fails if a new run would write into a folder that holds anything, or a resumed one would start again
    /// over a model.
    pub fn check(self, folder: &Path) -> Result<()> {
        if folder.is_file() {
            return Err(Error::io(folder)(std::io::Error::other(
                "is a file; a run needs a folder",
            )));
        }
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let is_visible = |entry: fs::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
        let working = self.working_folder(folder);
        let has = |name| working.join(name).exists();
        // The first release did not mark a run that was starting.
        let can_resume = has(CHECKPOINT_FILE) || has(STARTING_FILE) || has(LOCK_FILE) && !has(MODEL_FILE);
        match self {
            Start::New if entries.any(is_visible) => Err(Error::FolderInUse(folder.to_owned())),
            Start::Resume if !can_resume && entries.any(is_visible) => Err(Error::Resume {
                folder: folder.to_owned(),
                problem: if has(RECIPE_FILE) {
                    "it is a recipe's; name the recipe again with --config"
                } else {
                    "it holds files, but no checkpoint; to train its model further, fine-tune that into another folder"
                }
                .to_owned(),
            }),
            _ => Ok(()),
        }
    }
}

/// What `starter` means to the run in `folder`, which has to go on as it began.
pub fn starter_of(folder: &Path) -> Option<&'static chessmarro_model::Shipped> {
    // Resuming says what is wrong with a checkpoint that cannot be read.
    let checkpoint = checkpoint_in(&Start::Resume.working_folder(folder)).ok()??;
    checkpoint.state.origin.starter()
}

/// `None` if there is no checkpoint that can be read.
pub(crate) fn state_in(folder: &Path) -> Option<RunState> {
    Checkpoint::state_in(File::open(folder.join(CHECKPOINT_FILE)).ok()?)
}

pub(crate) fn checkpoint_in(folder: &Path) -> Result<Option<Checkpoint>> {
    let path = folder.join(CHECKPOINT_FILE);
    if !path.exists() {
        return Ok(None);
    }
    let bytes = fs::read(&path).map_err(Error::io(&path))?;
    let checkpoint = Checkpoint::decode(&bytes).map_err(|error| error.in_file(path))?;
    Ok(Some(checkpoint))
}

/// A run folder that this process alone is writing.
pub(crate) struct RunFolder {
    /// The folder that was asked for.
    home: PathBuf,
    /// That one, or the one within it of a run that is to replace another.
    path: PathBuf,
    /// The bytes of events that this process has written.
    events_len: usize,
    _lock: File,
}

fn remove(file: &Path) -> Result<()> {
    if file.exists() {
        fs::remove_file(file).map_err(Error::io(file))?;
    }
    Ok(())
}

impl RunFolder {
    fn lock(home: &Path, start: Start) -> Result<Self> {
        make_folder(home)?;
        let folder = RunFolder {
            _lock: open_locked(&home.join(LOCK_FILE), home)?,
            home: home.to_owned(),
            path: start.working_folder(home),
            events_len: 0,
        };
        if start == Start::Replace {
            // The checkpoint goes first, so that a kill here cannot leave it with no best model.
            for name in FILES.into_iter().chain([RECIPE_FILE, MOVING_FILE]).rev() {
                remove(&folder.path.join(name))?;
            }
            remove_stages(&folder.path)?;
        }
        Ok(folder)
    }

    pub fn open(home: &Path, start: Start) -> Result<Self> {
        start.check(home)?;
        let folder = Self::lock(home, start)?;
        if !folder.path.join(CHECKPOINT_FILE).exists() {
            folder.write(STARTING_FILE, "")?;
        }
        Ok(folder)
    }

    /// A recipe's own folder, which has its stages' run folders inside.
    pub fn open_for_recipe(home: &Path, start: Start, recipe: &str) -> Result<Self> {
        start.check_for_recipe(home)?;
        let mut folder = Self::lock(home, start)?;
        if folder.path.join(MOVING_FILE).exists() {
            folder.replace_by_recipe()?;
            folder.path = home.to_owned();
        }
        folder.remove_snapshots_after(0)?;
        remove(&folder.path.join(STARTING_FILE))?;
        folder.write(RECIPE_FILE, recipe)?;
        Ok(folder)
    }

    /// As [`replace_old_run`](Self::replace_old_run), for a recipe that has finished.
    pub fn replace_by_recipe(&self) -> Result<()> {
        if !self.is_replacement() {
            return Ok(());
        }
        if !self.path.join(MOVING_FILE).exists() {
            remove_stages(&self.home)?;
            let taken = snapshots::of(&self.home).into_iter().map(|(_, file)| file);
            let of_single_run =
                [CHECKPOINT_FILE, STARTING_FILE, CONFIG_FILE].map(|name| self.home.join(name));
            taken.chain(of_single_run).try_for_each(|file| remove(&file))?;
            self.write(MOVING_FILE, "")?;
        }
        let mut names = stage_files(&self.path);
        names.extend(FILES.iter().chain(&[RECIPE_FILE, MOVING_FILE]).map(PathBuf::from));
        replacement::move_up(&self.home, &names)?;
        remove(&self.home.join(MOVING_FILE))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a run that has finished: if it is to replace another, it does so now.
    pub fn replace_old_run(&self) -> Result<()> {
        if !self.is_replacement() {
            return Ok(());
        }
        // Once the model has moved, the snapshots there may be the new ones.
        let has = |name| self.path.join(name).exists();
        if has(MODEL_FILE) || has(MODULE_FILE) {
            remove(
                &self
                    .home
                    .join(if has(MODEL_FILE) { MODULE_FILE } else { MODEL_FILE }),
            )?;
            for (_, old) in snapshots::of(&self.home) {
                remove(&old)?;
            }
            remove_stages(&self.home)?;
            remove(&self.home.join(RECIPE_FILE))?;
        }
        let mut names = FILES.map(PathBuf::from).to_vec();
        for (step, _) in snapshots::of(&self.path) {
            names.insert(names.len() - 1, snapshots::path(Path::new(""), step));
        }
        Ok(replacement::move_up(&self.home, &names)?)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        Ok(AtomicFile::write(
            &self.path.join(name),
            content.as_ref(),
            IfExists::Replace,
        )?)
    }

    pub fn write_config(&self, config: &Config) -> Result<()> {
        self.write(CONFIG_FILE, config.to_toml())
    }

    pub fn write_model(&self, model: &Model) -> Result<()> {
        self.write(MODEL_FILE, model.to_bytes())
    }

    pub fn write_module(&self, onnx: &[u8]) -> Result<()> {
        self.write(MODULE_FILE, onnx)
    }

    /// `None` if it is missing or damaged.
    pub fn read_model(&self) -> Option<Model> {
        // A kill may have come while a replacement's files were moving up.
        let mut files = [&self.path, &self.home]
            .into_iter()
            .map(|folder| fs::read(folder.join(MODEL_FILE)));
        Model::from_bytes(&files.find_map(Result::ok)?).ok()
    }

    pub fn read_snapshot(&self, step: u64) -> Option<Model> {
        Model::from_bytes(&fs::read(snapshots::path(&self.path, step)).ok()?).ok()
    }

    pub fn remove_model(&self) -> Result<()> {
        remove(&self.path.join(MODEL_FILE))
    }

    /// Whether it is to replace another run, or has begun to.
    pub fn is_replacement(&self) -> bool {
        self.path != self.home
    }

    pub fn write_snapshot(&self, model: &Model) -> Result<()> {
        Ok(AtomicFile::write(
            &snapshots::path(&self.path, model.provenance.steps),
            &model.to_bytes(),
            IfExists::Replace,
        )?)
    }

    /// Those of a run that was replaced, or of steps that a kill undid.
    pub fn remove_snapshots_after(&self, step: u64) -> Result<()> {
        let mut later = snapshots::of(&self.path)
            .into_iter()
            .filter(|&(taken_at, _)| taken_at > step);
        later.try_for_each(|(_, file)| remove(&file))
    }

    pub fn write_history(&mut self, state: &RunState, is_running: bool) -> Result<()> {
        let lines = state
            .history
            .iter()
            .map(|record| serde_json::to_string(record).expect("plain data") + "\n");
        self.write(METRICS_FILE, lines.collect::<String>())?;
        self.write(REPORT_FILE, crate::report::page(state, is_running))?;
        self.write_events(&crate::tensorboard::events(state))
    }

    /// TensorBoard keeps the file open, so after the first time it grows in place. A record that a
    /// kill tears is passed over by TensorBoard, and is gone once the run resumes.
    fn write_events(&mut self, events: &[u8]) -> Result<()> {
        let path = self.path.join(EVENTS_FILE);
        let written = std::mem::replace(&mut self.events_len, events.len());
        match File::options().append(true).open(&path) {
            Ok(mut file) if written > 0 => file.write_all(&events[written..]).map_err(Error::io(path)),
            _ => self.write(EVENTS_FILE, events),
        }
    }

    pub fn write_checkpoint(&self, state: &RunState, arrays: &Arrays) -> Result<()> {
        self.write(CHECKPOINT_FILE, Checkpoint::encode(state, arrays))?;
        remove(&self.path.join(STARTING_FILE))
    }

    pub fn write_sound_checkpoint(&self, state: &RunState, arrays: &Arrays) -> Result<()> {
        self.write(SOUND_CHECKPOINT_FILE, Checkpoint::encode(state, arrays))
    }

    /// Makes the run resume from its last sound checkpoint, or from its start if it has none.
    pub fn go_back(&self) -> Result<()> {
        let sound = self.path.join(SOUND_CHECKPOINT_FILE);
        if sound.exists() {
            return self.write(CHECKPOINT_FILE, fs::read(&sound).map_err(Error::io(&sound))?);
        }
        self.write(STARTING_FILE, "")?;
        remove(&self.path.join(CHECKPOINT_FILE))
    }

    pub fn read_checkpoint(&self) -> Result<Option<Checkpoint>> {
        checkpoint_in(&self.path)
    }
}
