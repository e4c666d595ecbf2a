//! The state of a search for a table's layout, and the tests on a column's content that its steps share.

use crate::read::options::ReadOptions;
use crate::read::stop::FileProblem;
use crate::read::table::layout::Layout;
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

    pub fn was_chosen(&self, role: Column) -> bool {
        self.options.columns.iter().any(|(chosen, _)| *chosen == role)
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
        if let Some(other) = found.iter().skip(1).find(|other| differ(other)) {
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
