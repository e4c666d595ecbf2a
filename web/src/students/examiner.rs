//! The work that goes on by itself: fetching students' games, and examining them. What is still to do is on the
//! disk, so after a restart it goes on.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use chessmarro_data::Input;
use chessmarro_hub::Account;
use chessmarro_io::CancelToken;
use chessmarro_play::profile::PlayersGame;

use super::games::{Whose, games_in};
use super::student::Student;
use crate::app::{App, Class};
use crate::limits;
use crate::problem::{Problem, Result};

const IDLE_PAUSE: Duration = Duration::from_millis(200);
/// Each student's next games take their turn together, so that nobody waits for another's long list.
const GAMES_AT_A_TIME: usize = 4;

/// A service that makes it wait holds up no examining, so each has a thread.
pub fn start_examining(app: &Arc<App>, cancel: &CancelToken) {
    repeat(app, cancel, |_, class, cancel| {
        fetch_next(class, cancel).unwrap_or(false)
    });
    repeat(app, cancel, |app, class, cancel| {
        let outcome = examine_next(app, class, cancel);
        *class.examining_error.lock() = outcome.as_ref().err().map(|problem| (*problem.sentence).clone());
        outcome.unwrap_or(false)
    });
}

/// `round` says whether it got anything done. The thread does not keep the app, and so the classroom's lock, alive.
fn repeat(app: &Arc<App>, cancel: &CancelToken, round: fn(&App, &Class, &CancelToken) -> bool) {
    let app = Arc::downgrade(app);
    let cancel = cancel.clone();
    std::thread::spawn(move || {
        while let Some(app) = app.upgrade().filter(|_| !cancel.is_cancelled()) {
            let Ok(class) = app.class() else { return };
            let was_busy = round(&app, class, &cancel);
            drop(app);
            if !was_busy {
                std::thread::sleep(IDLE_PAUSE);
            }
        }
    });
}

/// Returns whether there was anything to do.
fn examine_next(app: &App, class: &Class, cancel: &CancelToken) -> Result<bool> {
    let students = class.students.all();
    let waiting: Vec<_> = students
        .iter()
        .flat_map(|student| {
            let games = student.unexamined(GAMES_AT_A_TIME).into_iter();
            games.map(move |(game, key)| (student, game, key))
        })
        .collect();
    if waiting.is_empty() {
        return Ok(false);
    }
    let games: Vec<_> = waiting.iter().map(|(_, game, _)| game).collect();
    let mut kept = Ok(());
    let examined = PlayersGame::examine_all(&games, &app.models.rating_network()?, true, |message| {
        if let Some((place, findings)) = message {
            let (student, _, key) = &waiting[place];
            kept = student.keep_findings(key, Arc::new(findings));
        }
        let goes_on = kept.is_ok() && !cancel.is_cancelled();
        goes_on.then_some(()).ok_or(chessmarro_play::Error::Interrupted)
    });
    kept?;
    examined.map(|()| true).map_err(Problem::internal)
}

fn fetch_next(class: &Class, cancel: &CancelToken) -> Result<bool> {
    let Some(student) = class
        .students
        .all()
        .into_iter()
        .find(|student| student.record.get().is_fetching)
    else {
        return Ok(false);
    };
    let name = student.record.get().account.clone().unwrap_or_default();
    let outcome = fetch(&student, &name, class, cancel);
    if !cancel.is_cancelled() {
        student.record.change(|record| {
            // Another account may have been given meanwhile.
            record.is_fetching = record.account.as_ref() != Some(&name);
            record.fetch_error = outcome.err().map(|problem| *problem.sentence);
            Ok(())
        })?;
    }
    Ok(true)
}

fn fetch(student: &Student, name: &str, class: &Class, cancel: &CancelToken) -> Result<()> {
    let is_allowed = || class.settings.get().allows_accounts;
    if !is_allowed() {
        return Err(Problem::accounts_not_allowed());
    }
    let account = Account::parse(name).map_err(Problem::bad_request)?;
    let Some(folder) = student.folder.lock().clone() else {
        return Ok(());
    };
    let mut follow = |_| {
        if is_allowed() {
            cancel.flow()
        } else {
            ControlFlow::Break(())
        }
    };
    let files = account.fetch(Some(&folder.join("accounts")), limits::ACCOUNT_GAMES, &mut follow);
    // The fetch may have made an erased student's folder again.
    if student.folder.lock().is_none() {
        return std::fs::remove_dir_all(folder).map_err(Problem::internal);
    }
    let chessmarro_hub::Fetched { files, mut missing } =
        files.map_err(|error| Problem::bad_file(error.into()))?;
    let (games, _) = games_in(&[Input::Files(files)], limits::ACCOUNT_GAMES)?;
    student.take_games(&games, Whose::Account(account.user()))?;
    missing
        .pop()
        .map_or(Ok(()), |month| Err(Problem::bad_file(month.into())))
}
