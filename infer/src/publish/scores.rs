//! The card's scores, and the files that let a reader work them out again.

use std::ops::ControlFlow;

use chessmarro_hub::File;
use chessmarro_io::Progress;
use chessmarro_model::onnx::Conventions;
use chessmarro_model::{Architecture, Heads, Model};
use chessmarro_torch_client::DeviceChoice;

use crate::backend::Runner;
use crate::error::Result;
use crate::eval::{BuiltIn, Contestant, EvalReport, Split, Suite, Table};
use crate::export::onnx;

/// Those that `score.py` gives too.
const MOVE_COLUMNS: [&str; 4] = ["top-1", "top-3", "probability of right moves", "log-loss"];
const VALUE_COLUMN: &str = "value error";
/// A smaller group of a suite gets no row.
const MIN_GROUP: u64 = 100;

pub(super) struct CardScores {
    /// One for each built-in suite, with a result for each file.
    pub reports: Vec<EvalReport>,
    pub heads: Heads,
    /// For a network that was built elsewhere.
    pub conventions: Option<Conventions>,
    pub suite_files: Vec<File>,
}

impl CardScores {
    /// Each ONNX file is read back, and so run with the inputs that it has.
    pub fn of(files: &[File], progress: &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Self> {
        let mut scores = CardScores {
            reports: Vec::new(),
            heads: Heads::BOTH,
            conventions: None,
            suite_files: vec![File::new("classics.pgn", BuiltIn::Classics.text())],
        };
        let mut contestants = Vec::new();
        for file in files.iter().filter(|file| file.name.ends_with(".onnx")) {
            let runner = Runner::open(&onnx::model_of(&file.content)?, DeviceChoice::Cpu)?;
            scores.heads = runner.heads();
            scores.conventions = runner.setup().conventions;
            contestants.push(Contestant::network(&file.name, runner)?);
        }
        for built_in in BuiltIn::ALL {
            let suite = Suite::new().with_built_in(built_in, &Default::default())?;
            scores.reports.push(suite.score(&contestants, progress)?);
            let name = format!("{}.epd", built_in.name());
            scores.suite_files.push(File::new(&name, suite.to_epd()?));
        }
        Ok(scores)
    }

    /// In Markdown.
    pub fn table(&self) -> String {
        let mut rows = Vec::new();
        for file in 0..self.reports[0].results.len() {
            for report in &self.reports {
                let result = &report.results[file];
                let name = format!("`{}` | {}", result.model, report.suites[0]);
                let by_distance = result.groups.iter().filter(|group| {
                    group.split == Split::MateDistance && group.scores.positions >= MIN_GROUP
                });
                rows.push((name.clone(), &result.scores));
                rows.extend(by_distance.map(|group| (format!("{name}, {}", group.name), &group.scores)));
            }
        }
        let named = rows.iter().map(|(name, scores)| (name.as_str(), *scores));
        let Table(cells) = Table::of_scores("file | suite", named);
        let is_shown = |column: &usize| {
            let title = cells[0][*column].as_str();
            *column < 2 || title == VALUE_COLUMN || self.heads.policy && MOVE_COLUMNS.contains(&title)
        };
        let columns: Vec<_> = (0..cells[0].len()).filter(is_shown).collect();
        let line = |row: &Vec<String>| {
            let shown: Vec<_> = columns.iter().map(|&column| row[column].as_str()).collect();
            format!("| {} |", shown.join(" | "))
        };
        let mut lines: Vec<_> = cells.iter().map(line).collect();
        lines.insert(1, format!("{}|", "|---".repeat(columns.len() + 1)));
        lines.join("\n")
    }
}

/// The Python that makes a network's inputs beyond the planes, if it has any.
pub(super) fn further_inputs_script(model: &Model) -> Option<&'static str> {
    model.reads_context().then(|| match model.architecture() {
        Architecture::Lc0(_) => include_str!("further_lc0.py"),
        _ => include_str!("further_sets.py"),
    })
}

pub(super) fn scripts(model: &Model) -> impl Iterator<Item = File> {
    let further = further_inputs_script(model).map(|script| File::new("further.py", script));
    let always = [
        File::new("score.py", include_str!("score.py")),
        File::new("encoding.py", include_str!("encoding.py")),
    ];
    always.into_iter().chain(further)
}
