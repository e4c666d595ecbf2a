//! The state of a search for a table's layout, and the tests on a column's content that its steps share.

use chessmarro_chess::notation::{Letters, move_words};

use crate::read::options::ReadOptions;
use crate::read::stop::FileProblem;
use crate::read::table::layout::{Cells, Layout};
use crate::read::table::record::Record;
use crate::record::Column;

/// The filled cells of a column that its content is judged by.
const CELLS_JUDGED: usize = 64;

pub(super) struct Search<'a> {
    pub layout: Layout,
    pub headers: Vec<String>,
    pub sample: Vec<&'a Record>,
    pub width: usize,
    pub options: &'a ReadOptions,
}

impl Search<'_> {
    pub fn set(&mut self, role: Column, index: Option<usize>) {
        self.layout.by_role[role as usize] = index;
    }

    /// The first rows, as a layout reads them.
    pub fn rows<'l>(&'l self, layout: &'l Layout) -> impl Iterator<Item = Cells<'l>> + Clone {
        self.sample
            .iter()
            .filter_map(|record| layout.cells_of(record).ok())
            .take(CELLS_JUDGED)
    }

    /// The layout so far, with other columns for some roles.
    pub fn with(&self, columns: &[(Column, Option<usize>)]) -> Layout {
        let mut layout = self.layout.clone();
        for &(role, index) in columns {
            layout.by_role[role as usize] = index;
        }
        layout
    }

    pub fn letters(&self, index: usize) -> Letters {
        Letters::of_file(
            self.options.language,
            self.filled(index)
                .flat_map(|record| move_words(record.cell(index))),
        )
    }

    pub fn has_any(&self, roles: &[Column]) -> bool {
        roles.iter().any(|&role| self.layout.has(role))
    }

    pub fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.width).filter(|&index| !self.layout.by_role.contains(&Some(index)))
    }

    pub fn filled(&self, index: usize) -> impl Iterator<Item = &Record> + Clone {
        self.sample
            .iter()
            .copied()
            .filter(move |record| !record.cell(index).is_empty())
            .take(CELLS_JUDGED)
    }

    /// The share of a column's filled cells that pass; `None` if it has none.
    pub fn share(&self, index: usize, passes: impl Fn(&str) -> bool) -> Option<f32> {
        let cells = self.filled(index).map(|record| record.cell(index));
        let all = cells.clone().count();
        (all > 0).then(|| cells.filter(|cell| passes(cell)).count() as f32 / all as f32)
    }

    pub fn mostly(&self, index: usize, passes: impl Fn(&str) -> bool) -> bool {
        self.share(index, passes).is_some_and(|share| share >= 0.5)
    }

    pub fn set_only(&mut self, role: Column, found: &[usize]) -> Result<(), FileProblem> {
        let differ = |other: &usize| {
            self.sample
                .iter()
                .any(|record| record.cell(*other) != record.cell(found[0]))
        };
        // A player may well have both a name and an id.
        if let Some(other) = found
            .iter()
            .skip(1)
            .find(|other| !role.holds_words() && differ(other))
        {
            return Err(FileProblem::AmbiguousColumn {
                role,
                first: found[0] + 1,
                second: other + 1,
            });
        }
        self.set(role, found.first().copied());
        Ok(())
    }
}
