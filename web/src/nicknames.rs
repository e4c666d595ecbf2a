//! Whose a nickname is, and what the teacher can do with it. Each change can be made again after a kill, and then
//! finishes.

use std::sync::Arc;

use chessmarro_chess::sentence;

use crate::app::Class;
use crate::names::{Who, check_new_nickname, find_name};
use crate::problem::{Code, Problem, Result};
use crate::scenarios::Keep;
use crate::students::Student;

impl Class {
    /// As the class spells it, if someone has the name now.
    pub fn spelling_of(&self, name: &str) -> Option<String> {
        let joined = self.students.named(name).map(|student| student.nickname());
        let authors = self.scenarios.spellings_of(name);
        find_name(name, joined.iter().chain(&authors), |known| (*known).clone()).cloned()
    }

    /// Whoever has the name now, or else whoever had it last.
    pub fn who(&self, name: &str) -> Who {
        if let Some(spelling) = self.spelling_of(name) {
            return Who::Known(spelling);
        }
        match self.former_names.who(name) {
            Some(who) => who,
            // The second release kept former names only in students' records.
            None => self
                .students
                .once_named(name)
                .map_or(Who::New, |student| Who::Known(student.nickname())),
        }
    }

    fn known(&self, nickname: &str) -> Result<String> {
        self.spelling_of(nickname)
            .ok_or_else(|| Problem::not_found("no student has that nickname"))
    }

    /// An older classroom may have `Fox` as well as `fox`, and the record is only one's.
    fn record_of(&self, spelling: &str) -> Option<Arc<Student>> {
        self.students
            .named(spelling)
            .filter(|student| student.nickname() == spelling)
    }

    /// Lets the next browser claim it, with all its work.
    pub fn release(&self, nickname: &str) -> Result<()> {
        self.students.require(nickname)?.record.change(|record| {
            record.keys.clear();
            record.code.clear();
            Ok(())
        })
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let _naming = self.students.naming.lock();
        let from = self.known(from)?;
        check_new_nickname(to)?;
        if self.spelling_of(to).is_some_and(|other| other != from) {
            return Err(Problem::new(
                Code::NameTaken,
                sentence!("merge_instead", "that nickname is in use; merge the two instead"),
            ));
        }
        self.move_work(&from, to, Keep::To)
    }

    pub fn merge(&self, from: &str, into: &str, keep: Option<Keep>) -> Result<()> {
        let _naming = self.students.naming.lock();
        let (from, into) = (self.known(from)?, self.known(into)?);
        let count = self.scenarios.disagreements(&from, &into);
        if count > 0 && keep.is_none() {
            return Err(Problem::new(
                Code::AnswersDiffer,
                sentence!(
                    "answers_differ",
                    "both have answered {count} of the scenarios, and differently; say in `keep` whose answers stay",
                    count = count
                ),
            ));
        }
        self.move_work(&from, &into, keep.unwrap_or(Keep::To))
    }

    /// Its present one first.
    fn names_of(&self, spelling: &str) -> Vec<String> {
        let earlier = self
            .record_of(spelling)
            .map(|student| student.record.get().former_names.clone());
        [vec![spelling.to_owned()], earlier.unwrap_or_default()].concat()
    }

    fn move_work(&self, from: &str, to: &str, keep: Keep) -> Result<()> {
        if from == to {
            return Ok(());
        }
        self.former_names.record(&self.names_of(from), Some(to))?;
        self.scenarios.rename_author(from, Some(to), keep)?;
        let Some(source) = self.record_of(from) else {
            return Ok(());
        };
        let Some(target) = self.students.named(to).filter(|target| target.id != source.id) else {
            return source.record.change(|record| {
                let former = std::mem::replace(&mut record.nickname, to.to_owned());
                record.former_names.push(former);
                Ok(())
            });
        };
        target.absorb(&source)?;
        self.replace_in_assignments(&source.id, Some(&target.id))?;
        self.students.erase(&source)?;
        self.mark_again()
    }

    /// Their answers, games and marks go. Scenarios that they added stay, with no name.
    pub fn erase(&self, nickname: &str) -> Result<()> {
        let _naming = self.students.naming.lock();
        let nickname = self.known(nickname)?;
        self.former_names.record(&self.names_of(&nickname), None)?;
        self.scenarios.rename_author(&nickname, None, Keep::To)?;
        let Some(student) = self.record_of(&nickname) else {
            return Ok(());
        };
        self.replace_in_assignments(&student.id, None)?;
        self.students.erase(&student)
    }

    fn replace_in_assignments(&self, from: &str, to: Option<&String>) -> Result<()> {
        self.assignments.change(|assignments| {
            for students in assignments
                .iter_mut()
                .filter_map(|assignment| assignment.students.as_mut())
            {
                if students.remove(from) {
                    students.extend(to.cloned());
                }
            }
            Ok(())
        })
    }
}
