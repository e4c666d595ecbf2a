//! What the teacher sets: the assignments, and the settings.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::students::Student;

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Settings {
    /// Whether the server may ask Lichess and Chess.com for students' games.
    pub allows_accounts: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub id: String,
    pub title: String,
    /// Their ids.
    pub exercises: Vec<String>,
    /// Their ids. `None` is the whole class, with whoever joins it later.
    pub students: Option<BTreeSet<String>>,
}

impl Assignment {
    pub fn is_for(&self, student: &Student) -> bool {
        self.students.as_ref().is_none_or(|ids| ids.contains(&student.id))
    }
}
