//! The class's students: who has claimed which nickname, and each one's games and attempts.

mod attempts;
mod examiner;
mod games;
mod stored_game;
mod student;

use std::path::PathBuf;
use std::sync::Arc;

pub use attempts::{Attempt, Outcome, Standing, now};
use chessmarro_io::AtPath;
pub use examiner::start_examining;
pub use games::{games_in, games_with};
use parking_lot::Mutex;
pub use student::Student;

use crate::error::Error;
use crate::limits;
use crate::problem::{Code, Problem, Result, at_most};

pub struct Students {
    folder: PathBuf,
    all: Mutex<Vec<Arc<Student>>>,
    /// Held by whatever gives out or takes away a nickname.
    pub naming: Mutex<()>,
}

/// `Fox` and `fox` are one person.
pub fn is_same_name(first: &str, second: &str) -> bool {
    first.to_lowercase() == second.to_lowercase()
}

pub fn random_id() -> Result<String> {
    Ok(format!("{:016x}", getrandom::u64().map_err(Problem::internal)?))
}

impl Students {
    pub fn open(folder: PathBuf) -> Result<Self, Error> {
        std::fs::create_dir_all(&folder).at(&folder)?;
        let mut all = Vec::new();
        for entry in folder.read_dir().at(&folder)? {
            let path = entry.at(&folder)?.path();
            if Student::is_at(&path) {
                all.push(Arc::new(Student::open(path)?));
            } else if path.extension().is_some_and(|ending| ending == student::ERASED) {
                // A kill came while it was being erased.
                std::fs::remove_dir_all(&path).at(&path)?;
            }
        }
        Ok(Students {
            folder,
            all: Mutex::new(all),
            naming: Mutex::default(),
        })
    }

    /// By nickname.
    pub fn all(&self) -> Vec<Arc<Student>> {
        let mut all = self.all.lock().clone();
        all.sort_by_cached_key(|student| student.nickname().to_lowercase());
        all
    }

    /// Without those nicknames that are the teacher's.
    pub fn learners(&self) -> Vec<Arc<Student>> {
        let mut all = self.all();
        all.retain(|student| !student.record.get().is_teacher);
        all
    }

    pub fn named(&self, nickname: &str) -> Option<Arc<Student>> {
        let all = self.all.lock();
        all.iter()
            .find(|student| is_same_name(&student.nickname(), nickname))
            .cloned()
    }

    /// Whom a browser means. It may not have heard yet that the teacher has changed its nickname.
    pub fn of_browser(&self, nickname: &str, key: &str) -> Option<Arc<Student>> {
        let is_own = |student: &&Arc<Student>| {
            let record = student.record.get();
            let mut names = record.former_names.iter().chain([&record.nickname]);
            record.has_key(key) && names.any(|name| is_same_name(name, nickname))
        };
        self.all.lock().iter().find(is_own).cloned()
    }

    /// Gives a nickname to a browser, unless another has it. The teacher may use theirs in several.
    pub fn claim(&self, nickname: &str, key: &str, is_teacher: bool) -> Result<Arc<Student>> {
        let _naming = self.naming.lock();
        if let Some(known) = self.of_browser(nickname, key) {
            return Ok(known);
        }
        let known = self.named(nickname);
        let is_new = known.is_none();
        let student = known.map_or_else(|| self.unlisted(), Ok)?;
        student.record.change(|record| {
            let is_free = record.keys.is_empty() || is_teacher && record.is_teacher;
            if !is_free {
                return Err(Problem::claimed(nickname));
            }
            if is_new {
                record.nickname = nickname.to_owned();
            }
            record.is_teacher = is_teacher;
            record.keys.push(key.to_owned());
            Ok(())
        })?;
        self.all.lock().extend(is_new.then(|| student.clone()));
        Ok(student)
    }

    fn unlisted(&self) -> Result<Arc<Student>> {
        at_most("students", self.all.lock().len() + 1, limits::MAX_STUDENTS)?;
        Student::open(self.folder.join(random_id()?))
            .map(Arc::new)
            .map_err(Problem::internal)
    }

    pub fn require(&self, nickname: &str) -> Result<Arc<Student>> {
        let unknown = || Problem::new(Code::NotFound, "no student has that nickname");
        self.named(nickname).ok_or_else(unknown)
    }

    /// With all that is kept of them here.
    pub fn erase(&self, student: &Student) -> Result<()> {
        student.erase().map_err(Problem::internal)?;
        self.all.lock().retain(|other| other.id != student.id);
        Ok(())
    }
}
