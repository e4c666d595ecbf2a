//! The class's exercises: which are a student's, and keeping the marks true as they change.

use std::collections::{HashMap, HashSet};

use chessmarro_data::scenarios::{About, Scenario, Solution};
use chessmarro_play::exercise::Exercise;

use crate::app::{App, Class};
use crate::problem::{Problem, Result};
use crate::students::Student;

/// `None` if there is no solution.
pub fn make_exercise(app: &App, checked: Scenario, solution: &Solution) -> Result<Option<Exercise>> {
    let network = app.models.rating_network()?;
    Exercise::given(&checked.position, solution, checked.about, &network).map_err(Problem::internal)
}

pub fn words_of(exercise: &Exercise) -> About {
    About {
        title: exercise.title.clone(),
        themes: exercise.themes.clone(),
        author: String::new(),
        comment: exercise.hint.clone(),
    }
}

pub fn with_words(exercise: Exercise, words: About) -> Exercise {
    Exercise {
        title: words.title,
        themes: words.themes,
        hint: words.comment,
        ..exercise
    }
}

impl Class {
    /// The newest assignment's first, and each one's in its own order.
    fn assigned_to(&self, student: &Student) -> Vec<String> {
        let assignments = self.assignments.get();
        let for_student = assignments
            .iter()
            .rev()
            .filter(|assignment| assignment.is_for(student));
        for_student
            .flat_map(|assignment| assignment.exercises.clone())
            .collect()
    }

    /// Those that are assigned to them, and then those from their own games.
    pub fn exercises_for(&self, student: &Student, is_wanted: impl Fn(&Exercise) -> bool) -> Vec<Exercise> {
        let all = self.exercises.all();
        let wanted = all.iter().filter(|exercise| is_wanted(exercise));
        let by_id: HashMap<_, _> = wanted.map(|exercise| (&exercise.id, exercise)).collect();
        let assigned = self.assigned_to(student);
        let set = assigned.iter().filter_map(|id| by_id.get(id).copied().cloned());
        let mut seen = HashSet::new();
        set.chain(student.exercises_where(&is_wanted))
            .filter(|exercise| seen.insert(exercise.id.clone()))
            .collect()
    }

    /// Adds or replaces them.
    pub fn set_exercises(&self, exercises: Vec<Exercise>) -> Result<()> {
        let _marking = self.exercises.marking.write();
        let saved = exercises
            .into_iter()
            .try_for_each(|exercise| self.exercises.put(exercise));
        self.mark_again().and(saved)
    }

    /// Makes every try's mark that of the solution that the student would now be marked by.
    pub fn mark_again(&self) -> Result<()> {
        let all = self.exercises.all();
        let by_id: HashMap<_, _> = all.iter().map(|exercise| (&exercise.id, exercise)).collect();
        for student in self.students.all() {
            let assigned: HashSet<_> = self.assigned_to(&student).into_iter().collect();
            let own = student.exercises_where(|exercise| !assigned.contains(&exercise.id));
            let own: HashMap<_, _> = own
                .iter()
                .rev()
                .map(|exercise| (&exercise.id, exercise))
                .collect();
            student.attempts.change_if_open(|attempts| {
                for attempt in attempts {
                    if let Some(exercise) = own
                        .get(&attempt.exercise)
                        .or(by_id.get(&attempt.exercise))
                        .copied()
                    {
                        attempt.follow(exercise);
                    }
                }
            })?;
        }
        Ok(())
    }

    /// With its tries and its place in every assignment. A student who has it from a game of their own keeps theirs.
    pub fn remove_exercise(&self, id: &str) -> Result<()> {
        let _marking = self.exercises.marking.write();
        self.assignments.change_if_open(|all| {
            for assignment in all {
                assignment.exercises.retain(|exercise| exercise != id);
            }
        })?;
        for student in self.students.all() {
            if student.exercises_where(|exercise| exercise.id == id).is_empty() {
                student
                    .attempts
                    .change_if_open(|attempts| attempts.retain(|attempt| attempt.exercise != id))?;
            }
        }
        self.exercises.remove(id)?;
        self.mark_again()
    }
}
