//! The class's students: who has claimed which nickname, and each one's games and attempts.

mod attempts;
mod examiner;
mod games;
mod stored_game;
mod student;

use std::path::PathBuf;
use std::sync::Arc;

pub use attempts::{Attempt, Outcome, Standing, now};
use chessmarro_io::{AtPath, make_folder};
pub use examiner::start_examining;
pub use games::{Whose, games_in, games_with};
use parking_lot::Mutex;
pub use stored_game::StoredGame;
pub use student::Student;

use crate::error::Error;
use crate::keys::{Keys, is_same_key};
use crate::limits;
use crate::names::{check_new_nickname, find_name, is_same_name};
use crate::problem::{Code, Problem, Result, at_most};

pub struct Students {
    folder: PathBuf,
    all: Mutex<Vec<Arc<Student>>>,
    /// Held by whatever gives out or takes away a nickname.
    pub naming: Mutex<()>,
}

fn personal_code() -> Result<String> {
    Ok(Keys::random().map_err(Problem::internal)?.class_code)
}

pub fn random_id() -> Result<String> {
    Ok(format!("{:016x}", getrandom::u64().map_err(Problem::internal)?))
}

impl Students {
    pub fn open(folder: PathBuf) -> Result<Self, Error> {
        make_folder(&folder)?;
        let mut all = Vec::new();
        for entry in folder.read_dir().at(&folder)? {
            let path = entry.at(&folder)?.path();
            if Student::is_at(&path) {
                let student = Student::open(path)?;
                student.complete_record()?;
                all.push(Arc::new(student));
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
        find_name(nickname, self.all.lock().iter(), |student| student.nickname()).cloned()
    }

    pub fn once_named(&self, nickname: &str) -> Option<Arc<Student>> {
        let had_it = |student: &&Arc<Student>| {
            let record = student.record.get();
            record
                .former_names
                .iter()
                .any(|name| is_same_name(name, nickname))
        };
        self.all.lock().iter().find(had_it).cloned()
    }

    /// Whom a browser means. It may not have heard yet that the teacher has changed its nickname.
    pub fn of_browser(&self, nickname: &str, key: &str) -> Option<Arc<Student>> {
        let is_own = |student: &&Arc<Student>| {
            let record = student.record.get();
            let mut names = record.former_names.iter().chain([&record.nickname]);
            record.has_key(key) && names.any(|name| is_same_name(name, nickname))
        };
        // A browser may have claimed several, of which one now has a name that another had.
        let present = self
            .named(nickname)
            .filter(|student| student.record.get().has_key(key));
        present.or_else(|| self.all.lock().iter().find(is_own).cloned())
    }

    /// Gives a nickname to a browser, unless another has it. Its personal `code` lets a student use it in
    /// several, as the teacher may theirs.
    pub fn claim(&self, nickname: &str, key: &str, code: &str, is_teacher: bool) -> Result<Arc<Student>> {
        let _naming = self.naming.lock();
        if let Some(known) = self.of_browser(nickname, key) {
            return Ok(known);
        }
        let known = self.named(nickname);
        let is_new = known.is_none();
        if is_new {
            check_new_nickname(nickname)?;
        }
        let student = known.map_or_else(|| self.unlisted(), Ok)?;
        student.record.change(|record| {
            let is_own = if record.is_teacher {
                is_teacher
            } else {
                !code.is_empty() && is_same_key(code, &record.code)
            };
            if record.keys.is_empty() {
                record.is_teacher = is_teacher;
                record.code = personal_code()?;
            } else if !is_own {
                return Err(Problem::claimed(nickname));
            }
            if is_new {
                record.nickname = nickname.to_owned();
            }
            record.keys.push(key.to_owned());
            record
                .keys
                .drain(..record.keys.len().saturating_sub(limits::MAX_BROWSERS));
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
