//! Reads a PLAYER argument, such as `run`, `models/`, `level:3` or `stockfish,UCI_Elo=1500`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use chessmarro_engine::CLASSIC;
use chessmarro_engine::Style;
use chessmarro_model::{MODEL_FILE, STARTER, Shipped, model_in};

use crate::error::{Error, Result};
use crate::player::names_classic;

const MODEL_ENDINGS: [&str; 6] = [".safetensors", ".pth", ".onnx", ".pt", ".pb.gz", ".pb"];

/// Why an argument names no player.
#[derive(Debug, thiserror::Error)]
enum NotAPlayer {
    #[error(
        "there is no such model, folder or program; a player is one of those, {STARTER}, {CLASSIC} or level:1 to level:6"
    )]
    Unknown,
    #[error("{0}")]
    Level(&'static str),
    #[error(transparent)]
    UnreadableFolder(#[from] std::io::Error),
    #[error("the folder has no model files or run folders")]
    EmptyFolder,
}

/// Where a player's moves come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Whatever a MODEL argument can name.
    Model(PathBuf),
    /// The built-in engine.
    Classic,
    /// An outside UCI engine, and the options to set in it.
    Engine(PathBuf, Vec<(String, String)>),
}

/// A player as it was asked for, before anything is loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// What the standings call it.
    pub name: String,
    pub source: Source,
    pub style: Style,
    /// Its own nodes for a move, in place of the tournament's.
    pub nodes: Option<u64>,
    pub is_from_folder: bool,
}

impl Entry {
    /// One entry, or one for each model in a folder. Settings follow after commas: `name`, `nodes`, `level`,
    /// `elo`, `lookahead`, `temperature` and `top-p`, or an outside engine's own options. `style` holds where they are silent.
    ///
    /// # Errors
    /// When it names nothing, or a setting does not fit.
    pub fn parse(argument: &OsStr, style: Style) -> Result<Vec<Entry>> {
        let text = argument.to_string_lossy();
        let refuse = |problem: String| Error::Player {
            player: chessmarro_data::Input::public_name(argument),
            problem,
        };
        let (path, settings) = split_settings(argument, &text);
        let mut entries = Entry::named(path, style).map_err(|problem| refuse(problem.to_string()))?;
        for entry in &mut entries {
            let mut shown = Vec::new();
            for setting in settings.iter().flat_map(|settings| settings.split(',')) {
                let (key, value) = setting
                    .split_once('=')
                    .ok_or_else(|| refuse(format!("write {setting} as NAME=VALUE")))?;
                entry
                    .set(key.trim(), value.trim())
                    .map_err(|problem| refuse(format!("{}: {problem}", key.trim())))?;
                shown.push((key.trim(), value.trim()));
            }
            if shown.iter().any(|(key, _)| key.eq_ignore_ascii_case("name")) {
                shown.clear();
            }
            // It is help from a search, so even a player with a name of its own shows it.
            entry.style.lookahead &= matches!(entry.source, Source::Model(_));
            if entry.style.lookahead && !shown.iter().any(|(key, _)| key.eq_ignore_ascii_case("lookahead")) {
                shown.push(("lookahead", "true"));
            }
            if !shown.is_empty() {
                let shown: Vec<_> = shown
                    .iter()
                    .map(|(key, value)| format!("{key}={value}"))
                    .collect();
                entry.name += &format!(" ({})", shown.join(", "));
            }
        }
        Ok(entries)
    }

    /// Whether the argument says more than which model it is.
    pub fn has_settings(argument: &Path) -> bool {
        let text = argument.to_string_lossy().to_lowercase();
        !argument.exists() && (text.contains(',') || text.starts_with("level:") || text.starts_with("uci:"))
    }

    /// The argument without its settings.
    pub fn path_in(argument: &Path) -> PathBuf {
        split_settings(argument.as_os_str(), &argument.to_string_lossy())
            .0
            .to_owned()
    }

    fn named(path: &Path, mut style: Style) -> Result<Vec<Entry>, NotAPlayer> {
        let text = path.to_string_lossy();
        let scheme = |scheme: &str| {
            let rest = text
                .get(..scheme.len())
                .filter(|start| start.eq_ignore_ascii_case(scheme) && !path.exists());
            rest.map(|_| &text[scheme.len()..])
        };
        let level = scheme("level").map(|rest| rest.trim_start_matches([':', '=', '-', '_', ' ']));
        let engine = |program: &Path| {
            let program = which::which(program).map_err(|_| NotAPlayer::Unknown)?;
            Ok::<_, NotAPlayer>((name_of(&program), Source::Engine(program, Vec::new())))
        };
        let is_program = || which::which(Path::new(".").join(path)).is_ok();
        let (name, source) =
            if let Some(level) = level.filter(|level| level.bytes().all(|byte| byte.is_ascii_digit())) {
                style.level = Some(level.parse().map_err(NotAPlayer::Level)?);
                (format!("level {level}"), Source::Model(STARTER.into()))
            } else if names_classic(path) {
                (CLASSIC.to_owned(), Source::Classic)
            } else if let Some(program) = scheme("uci:") {
                engine(program.as_ref())?
            } else if path.is_dir() && !is_model(path) {
                let models = models_in(path)?;
                if models.is_empty() {
                    return Err(NotAPlayer::EmptyFolder);
                }
                let entry = |path: PathBuf| Entry {
                    name: name_of(&path),
                    source: Source::Model(path),
                    style,
                    nodes: None,
                    is_from_folder: true,
                };
                return Ok(models.into_iter().map(entry).collect());
            } else if let Some(name) = scheme("hf:") {
                (name.to_owned(), Source::Model(path.to_owned()))
            } else if is_model(path) || Shipped::meant_by(path).is_some() || path.is_file() && !is_program() {
                (name_of(path), Source::Model(path.to_owned()))
            } else {
                engine(&if path.is_file() {
                    Path::new(".").join(path)
                } else {
                    path.to_owned()
                })?
            };
        Ok(vec![Entry {
            name,
            source,
            style,
            nodes: None,
            is_from_folder: false,
        }])
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), &'static str> {
        let fraction = || value.parse::<f32>().map_err(|_| "give a number");
        match (
            key.to_ascii_lowercase().replace('_', "-").as_str(),
            &mut self.source,
        ) {
            ("name", _) if value.is_empty() => return Err("give a name"),
            ("name", _) => self.name = value.to_owned(),
            ("nodes", _) => self.nodes = Some(value.parse().map_err(|_| "give a whole number")?),
            (_, Source::Engine(_, options)) => options.push((key.to_owned(), value.to_owned())),
            ("level", _) => self.style.level = Some(value.parse()?),
            ("elo", _) => self.style.rating = Some(chessmarro_chess::parse_elo(value)?),
            ("lookahead", Source::Classic) => return Err("it is for networks"),
            ("lookahead", _) => {
                self.style.lookahead = value
                    .to_ascii_lowercase()
                    .parse()
                    .map_err(|_| "give true or false")?
            }
            ("temperature", _) => self.style.sampling = self.style.sampling.with_temperature(fraction()?)?,
            ("top-p", _) => self.style.sampling = self.style.sampling.with_top_p(fraction()?)?,
            _ => return Err("the settings are name, nodes, level, elo, lookahead, temperature and top-p"),
        }
        Ok(())
    }
}

/// A path may have commas of its own, so the longest start that exists is taken.
fn split_settings<'a>(argument: &'a OsStr, text: &'a str) -> (&'a Path, Option<&'a str>) {
    let commas = || {
        text.match_indices(',')
            .map(|(at, _)| at)
            .filter(|_| !Path::new(argument).exists())
    };
    match commas()
        .rfind(|&at| Path::new(&text[..at]).exists())
        .or(commas().next())
    {
        Some(at) => (Path::new(&text[..at]), Some(&text[at + 1..])),
        None => (Path::new(argument), None),
    }
}

/// A file's name without its ending, if that is a model's.
fn model_stem(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy();
    let lower = name.to_ascii_lowercase();
    let stem = MODEL_ENDINGS
        .iter()
        .find_map(|ending| lower.strip_suffix(ending))?;
    (!stem.is_empty()).then(|| name[..stem.len()].to_owned())
}

fn is_model(path: &Path) -> bool {
    model_in(path).is_some() || model_stem(path).is_some() && !path.is_dir()
}

/// A folder's model files and run folders. A program that a student hands in is never among them.
pub fn models_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        is_model(path)
            && !path
                .file_name()
                .unwrap_or_default()
                .as_encoded_bytes()
                .starts_with(b".")
    });
    paths.sort();
    Ok(paths)
}

/// What to call a model or a program. It leaves out the folders, which may hold a person's name.
pub fn name_of(path: &Path) -> String {
    let whole = std::path::absolute(path).unwrap_or(path.to_owned());
    let named = if whole.ends_with(MODEL_FILE) {
        whole.parent().unwrap_or(&whole)
    } else {
        &whole
    };
    let stem = model_stem(named).filter(|_| named.is_file());
    stem.unwrap_or_else(|| {
        named
            .file_name()
            .map_or("model".into(), OsStr::to_string_lossy)
            .into_owned()
    })
}
