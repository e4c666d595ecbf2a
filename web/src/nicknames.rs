//! What the teacher can do with a nickname. Each change can be made again after a kill, and then finishes.

use std::collections::BTreeSet;

use chessmarro_chess::sentence;

use crate::app::Class;
use crate::problem::{Code, Problem, Result};
use crate::students::is_same_name;

impl Class {
    /// Every spelling that a scenario or an answer has.
    pub fn authors(&self) -> BTreeSet<String> {
        self.scenarios.view(|all| {
            let names = all
                .values()
                .flat_map(|scenario| scenario.answers.keys().chain([&scenario.about.author]));
            names.filter(|name| !name.is_empty()).cloned().collect()
        })
    }

    /// As the class knows it, if it does.
    pub fn spelling_of(&self, nickname: &str) -> Option<String> {
        let authors = self.authors();
        let same = || authors.iter().find(|known| is_same_name(known, nickname));
        authors.get(nickname).or_else(same).cloned()
    }

    fn check_known(&self, nickname: &str) -> Result<()> {
        let has_record = self
            .students
            .named(nickname)
            .is_some_and(|student| student.nickname() == nickname);
        if !has_record && !self.authors().contains(nickname) {
            return Err(Problem::not_found("no student has that nickname"));
        }
        Ok(())
    }

    /// Lets the next browser claim it, with all its work.
    pub fn release(&self, nickname: &str) -> Result<()> {
        self.students.require(nickname)?.record.change(|record| {
            record.keys.clear();
            record.former_names.clear();
            Ok(())
        })
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let _naming = self.students.naming.lock();
        self.check_known(from)?;
        let is_taken = self.students.named(to).is_some() || self.spelling_of(to).is_some();
        if is_taken && !is_same_name(from, to) {
            return Err(Problem::new(
                Code::NameTaken,
                sentence!("merge_instead", "that nickname is in use; merge the two instead"),
            ));
        }
        self.move_work(from, to)
    }

    /// Where both have answered a scenario, `into`'s answer stays.
    pub fn merge(&self, from: &str, into: &str) -> Result<()> {
        let _naming = self.students.naming.lock();
        self.check_known(from)?;
        self.check_known(into)?;
        self.move_work(from, into)
    }

    fn move_work(&self, from: &str, to: &str) -> Result<()> {
        self.scenarios.rename_author(from, Some(to))?;
        let Some(source) = self
            .students
            .named(from)
            .filter(|student| student.nickname() == from)
        else {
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
        self.students.erase(&source)
    }

    /// Their answers, games and marks go. Scenarios that they added stay, with no name.
    pub fn erase(&self, nickname: &str) -> Result<()> {
        let _naming = self.students.naming.lock();
        self.check_known(nickname)?;
        self.scenarios.rename_author(nickname, None)?;
        // An older classroom may have `Fox` as well as `fox`, and the record is only one's.
        match self.students.named(nickname) {
            Some(student) if student.nickname() == nickname => {
                self.replace_in_assignments(&student.id, None)?;
                self.students.erase(&student)
            }
            _ => Ok(()),
        }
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
