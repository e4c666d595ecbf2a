//! Exercises, and marking them. A student is never sent the solution of one that is open.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use chessmarro_chess::game::uci_line;
use chessmarro_chess::sentence;
use chessmarro_data::scenarios::{About, Solution};
use chessmarro_engine::requests::position_of;
use chessmarro_play::Game;
use chessmarro_play::exercise::{Exercise, Mark};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::{Member, Role, Teacher, Visitor};
use crate::app::{Class, Shared};
use crate::exercise_import::import_exercises;
use crate::exercises::{make_exercise, with_words, words_of};
use crate::extract::{Body, Parameters, blocking, file_of};
use crate::limits;
use crate::problem::{Code, Problem, Result, at_most};
use crate::scenario_import::{ImportOptions, Imported};
use crate::scenarios::checked_scenario;
use crate::students::{Attempt, Outcome, Standing, now};

#[derive(Serialize, ToSchema)]
#[schema(as = Exercise)]
pub struct Shown {
    id: String,
    fen: String,
    last_move: Option<String>,
    title: String,
    themes: Vec<String>,
    hint: String,
    /// On the scale of Lichess's puzzle ratings.
    difficulty: u16,
    /// For one from the student's own game, the mistake made there.
    played: Option<String>,
    /// The moves in which the student must mate, if that is the task.
    mate_in: Option<usize>,
    standing: Standing,
    /// Null for a student while it is open.
    solution: Option<ShownSolution>,
}

#[derive(Serialize, ToSchema)]
pub struct ShownSolution {
    line: Vec<String>,
    also_right: Vec<String>,
}

fn attempts_of(visitor: &Visitor) -> std::sync::Arc<Vec<Attempt>> {
    visitor
        .student
        .as_ref()
        .map(|student| student.attempts.get())
        .unwrap_or_default()
}

impl Shown {
    fn of(exercise: Exercise, visitor: &Visitor) -> Self {
        let standing = Standing::of(&attempts_of(visitor), &exercise.id, now());
        let mate_in = exercise.mate_in();
        let solution = ShownSolution {
            line: exercise.line,
            also_right: exercise.also_right,
        };
        Shown {
            id: exercise.id,
            fen: exercise.fen,
            last_move: exercise.last_move,
            title: exercise.title,
            themes: exercise.themes,
            hint: exercise.hint,
            difficulty: exercise.difficulty,
            played: exercise.played,
            mate_in,
            solution: (visitor.role == Role::Teacher || !standing.is_open).then_some(solution),
            standing,
        }
    }
}

fn visible(class: &Class, visitor: &Visitor, is_wanted: impl Fn(&Exercise) -> bool) -> Result<Vec<Exercise>> {
    match visitor.role {
        Role::Teacher => {
            let personal = visitor
                .student
                .iter()
                .flat_map(|student| student.exercises_where(&is_wanted));
            let all = class.exercises.all();
            let set = all.iter().filter(|exercise| is_wanted(exercise));
            Ok(set.cloned().chain(personal).collect())
        }
        _ => Ok(class.exercises_for(visitor.student()?, is_wanted)),
    }
}

fn find(class: &Class, visitor: &Visitor, id: &str) -> Result<Exercise> {
    let found = visible(class, visitor, |exercise| exercise.id == id)?
        .into_iter()
        .next();
    found.ok_or_else(|| Problem::not_found("there is no such exercise"))
}

/// A student's assigned exercises and those from their own games; for the teacher, all the class's
#[utoipa::path(get, path = "/exercises", operation_id = "list_exercises", responses((status = 200, body = Vec<Shown>)))]
pub async fn list(State(app): Shared, Member(visitor): Member) -> Result<Json<Vec<Shown>>> {
    blocking(move || {
        let all = visible(app.class()?, &visitor, |_| true)?.into_iter();
        Ok(Json(all.map(|exercise| Shown::of(exercise, &visitor)).collect()))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewExercise {
    #[schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1")]
    fen: String,
    /// The solver's moves and the replies between them, in UCI.
    #[schema(example = json!(["a1a8"]))]
    line: Vec<String>,
    #[serde(default)]
    title: String,
    #[serde(default)]
    themes: Vec<String>,
    #[serde(default)]
    hint: String,
    /// The other first moves to accept; by default those that are as good, or those accepted so far. Beside a line or a
    /// mate, only a mate that comes as soon is kept.
    also_right: Option<Vec<String>>,
}

/// Set an exercise (teacher). One with the same position is changed, and its tries are marked again
#[utoipa::path(post, path = "/exercises", operation_id = "add_exercise", request_body = NewExercise, responses((status = 200, body = Shown)))]
pub async fn add(
    State(app): Shared,
    Teacher(teacher): Teacher,
    Body(new): Body<NewExercise>,
) -> Result<Json<Shown>> {
    at_most("moves", new.line.len(), 2 * limits::MAX_STEPS)?;
    blocking(move || {
        let class = app.class()?;
        let position = position_of(&new.fen)?;
        let start = Game::new(position.clone());
        let game = start.clone().with_moves(new.line.iter().map(String::as_str));
        let solution = Solution {
            line: game
                .map_err(|error| Problem::new(Code::IllegalMove, error))?
                .moves()
                .to_vec(),
            ..Solution::default()
        };
        let about = About {
            title: new.title,
            themes: new.themes,
            author: String::new(),
            comment: new.hint,
        };
        let made = make_exercise(&app, checked_scenario(position, &about)?, &solution)?;
        let mut made = made.ok_or_else(|| {
            Problem::new(
                crate::problem::Code::BadRequest,
                sentence!("first_right_move", "give at least the first right move"),
            )
        })?;
        let id = made.id.clone();
        let mut others = made.also_right.clone();
        if let Some(known) = class.exercises.get(&id) {
            made.last_move.clone_from(&known.last_move);
            // What its file and the teacher have said of other right moves stays.
            if known.line == made.line {
                others = [known.also_right.clone(), others].concat();
                made = with_words(known, words_of(&made));
            }
        }
        if let Some(mut wanted) = new.also_right {
            let is_free_choice = made.steps == 1 && made.mate_in().is_none();
            let is_legal = |other: &String| {
                let played = start.legal(other).map(|played| uci_line(&[played]));
                played.is_ok_and(|uci| uci == *other)
            };
            wanted.retain(|other| {
                others.contains(other) || is_free_choice && is_legal(other) && *other != made.line[0]
            });
            wanted.sort();
            wanted.dedup();
            made.also_right = wanted;
        }
        class.set_exercises(vec![made])?;
        Ok(Json(Shown::of(find(class, &teacher, &id)?, &teacher)))
    })
    .await
}

/// Add exercises from Lichess puzzles, EPD, a table with right moves, or PGN (teacher)
#[utoipa::path(post, path = "/exercises/import", operation_id = "import_exercises", params(ImportOptions), request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Imported)))]
pub async fn import(
    State(app): Shared,
    _: Teacher,
    Parameters(options): Parameters<ImportOptions>,
    request: Request,
) -> Result<Json<Imported>> {
    app.class()?;
    let file = file_of(request, limits::MAX_IMPORT_BYTES).await?;
    blocking(move || import_exercises(&app, file.path(), options).map(Json)).await
}

/// One exercise
#[utoipa::path(get, path = "/exercises/{id}", operation_id = "show_exercise", params(("id" = String, Path)), responses((status = 200, body = Shown)))]
pub async fn show(
    State(app): Shared,
    Member(visitor): Member,
    Path(id): Path<String>,
) -> Result<Json<Shown>> {
    Ok(Json(Shown::of(find(app.class()?, &visitor, &id)?, &visitor)))
}

/// Delete an exercise with its marks, and take it out of every assignment (teacher)
#[utoipa::path(delete, path = "/exercises/{id}", operation_id = "remove_exercise", params(("id" = String, Path)), responses((status = 204, description = "It is gone")))]
pub async fn remove(
    State(app): Shared,
    Teacher(teacher): Teacher,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    blocking(move || {
        let class = app.class()?;
        find(class, &teacher, &id)?;
        class.remove_exercise(&id).map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAttempt {
    /// The student's own moves from the first on, in UCI.
    #[serde(default)]
    #[schema(example = json!(["a1a8"]))]
    moves: Vec<String>,
    /// In their place: ends the round and shows the solution. It takes a wrong try first.
    #[serde(default)]
    gives_up: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Marked {
    /// `mark` is `solved`; `right`, with the `reply`; or `wrong`, with the `refutation` and the coach's `remark`.
    result: Option<Mark>,
    exercise: Shown,
}

/// Mark a try. It is on the disk before the reply. Once an exercise is closed, tries are marked but not kept
#[utoipa::path(post, path = "/exercises/{id}/attempts", params(("id" = String, Path)), request_body = NewAttempt, responses((status = 200, body = Marked)))]
pub async fn attempt(
    State(app): Shared,
    Member(visitor): Member,
    Path(id): Path<String>,
    Body(new): Body<NewAttempt>,
) -> Result<Json<Marked>> {
    at_most("moves", new.moves.len(), limits::MAX_STEPS)?;
    blocking(move || {
        let (class, student) = (app.class()?, visitor.student()?);
        let _marking = class.exercises.marking.read();
        let exercise = find(class, &visitor, &id)?;
        let result = exercise
            .mark(&new.moves)
            .map_err(|error| Problem::new(Code::IllegalMove, error.to_string()))?;
        let standing = Standing::of(&student.attempts.get(), &id, now());
        let outcome = match &result {
            Some(mark) => Outcome::of(mark),
            None if new.gives_up && (standing.wrong_tries > 0 || !standing.is_open) => Some(Outcome::GaveUp),
            None => return Err(Problem::bad_request("try a move first")),
        };
        if let Some(outcome) = outcome.filter(|_| standing.is_open) {
            student.attempts.change(|attempts| {
                attempts.push(Attempt::new(&exercise, outcome, new.moves));
                at_most("tries of one student", attempts.len(), limits::MAX_ATTEMPTS)
            })?;
        }
        Ok(Json(Marked {
            result,
            exercise: Shown::of(exercise, &visitor),
        }))
    })
    .await
}
