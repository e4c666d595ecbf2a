//! Sets of exercises that the teacher gives, and who has solved what.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chessmarro_chess::sentence;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::access::{Member, Role, Teacher};
use crate::app::{Class, Shared};
use crate::course::Assignment;
use crate::extract::{Body, blocking, line_of};
use crate::limits;
use crate::problem::{Problem, Result, at_most};
use crate::scenario_export::csv_file;
use crate::students::{Standing, now, random_id};

#[derive(Serialize, ToSchema)]
#[schema(as = Assignment)]
pub struct Shown {
    id: String,
    title: String,
    /// Their ids.
    exercises: Vec<String>,
}

impl From<&Assignment> for Shown {
    fn from(assignment: &Assignment) -> Self {
        Shown {
            id: assignment.id.clone(),
            title: assignment.title.clone(),
            exercises: assignment.exercises.clone(),
        }
    }
}

/// A student's assignments, or for the teacher all; the newest first
#[utoipa::path(get, path = "/assignments", operation_id = "list_assignments", responses((status = 200, body = Vec<Shown>)))]
pub async fn list(State(app): Shared, Member(visitor): Member) -> Result<Json<Vec<Shown>>> {
    let all = app.class()?.assignments.get();
    let student = (visitor.role != Role::Teacher)
        .then(|| visitor.student())
        .transpose()?;
    let visible = all
        .iter()
        .rev()
        .filter(|assignment| student.is_none_or(|student| assignment.is_for(student)));
    Ok(Json(visible.map(Shown::from).collect()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAssignment {
    title: String,
    /// Their ids.
    exercises: Vec<String>,
    /// Their nicknames; by default the whole class, with whoever joins it later.
    students: Option<Vec<String>>,
}

/// Give some exercises to the class, or to some students (teacher)
#[utoipa::path(post, path = "/assignments", operation_id = "add_assignment", request_body = NewAssignment, responses((status = 201, body = Shown)))]
pub async fn add(
    State(app): Shared,
    _: Teacher,
    Body(new): Body<NewAssignment>,
) -> Result<(StatusCode, Json<Shown>)> {
    at_most("exercises", new.exercises.len(), limits::MAX_ASSIGNED_EXERCISES)?;
    blocking(move || {
        let class = app.class()?;
        let known = class.exercises.all();
        let mut exercises = Vec::new();
        for id in new.exercises {
            if known.iter().all(|exercise| exercise.id != id) {
                return Err(Problem::not_found("there is no such exercise"));
            }
            exercises.extend((!exercises.contains(&id)).then_some(id));
        }
        if exercises.is_empty() || new.students.as_ref().is_some_and(Vec::is_empty) {
            return Err(Problem::new(
                crate::problem::Code::BadRequest,
                sentence!("choose_exercise", "choose at least one exercise and one student"),
            ));
        }
        let id_of = |nickname: &String| Ok(class.students.require(nickname)?.id.clone());
        let assignment = Assignment {
            id: random_id()?,
            title: line_of("title", &new.title, limits::MAX_TITLE_CHARS)?,
            exercises,
            students: new
                .students
                .map(|names| names.iter().map(id_of).collect::<Result<_>>())
                .transpose()?,
        };
        let shown = Shown::from(&assignment);
        class.assignments.change(|all| {
            all.push(assignment);
            at_most("assignments", all.len(), limits::MAX_ASSIGNMENTS)
        })?;
        // A student may have tried the same position in a game of their own.
        class.mark_again()?;
        Ok((StatusCode::CREATED, Json(shown)))
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub struct Marks {
    title: String,
    /// The exercises' titles.
    exercises: Vec<String>,
    exercise_ids: Vec<String>,
    fens: Vec<String>,
    students: Vec<Row>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = StudentMarks)]
pub struct Row {
    nickname: String,
    /// For each exercise.
    standings: Vec<Standing>,
}

fn marks_of(class: &Class, id: &str) -> Result<Marks> {
    let all = class.assignments.get();
    let assignment = all.iter().find(|assignment| assignment.id == id);
    let assignment = assignment.ok_or_else(|| Problem::not_found("there is no such assignment"))?;
    let exercises: Vec<_> = assignment
        .exercises
        .iter()
        .filter_map(|id| class.exercises.get(id))
        .collect();
    let students = class.students.learners();
    let rows = students
        .iter()
        .filter(|student| assignment.is_for(student))
        .map(|student| {
            let attempts = student.attempts.get();
            Row {
                nickname: student.nickname(),
                standings: exercises
                    .iter()
                    .map(|exercise| Standing::of(&attempts, &exercise.id, now()))
                    .collect(),
            }
        });
    Ok(Marks {
        title: assignment.title.clone(),
        exercises: exercises.iter().map(|exercise| exercise.title.clone()).collect(),
        exercise_ids: exercises.iter().map(|exercise| exercise.id.clone()).collect(),
        fens: exercises.iter().map(|exercise| exercise.fen.clone()).collect(),
        students: rows.collect(),
    })
}

/// Who has solved what, and at which try (teacher)
#[utoipa::path(get, path = "/assignments/{id}", operation_id = "show_marks", params(("id" = String, Path)), responses((status = 200, body = Marks)))]
pub async fn marks(State(app): Shared, _: Teacher, Path(id): Path<String>) -> Result<Json<Marks>> {
    blocking(move || marks_of(app.class()?, &id).map(Json)).await
}

/// The same as CSV, with a row for each student and exercise (teacher)
#[utoipa::path(get, path = "/assignments/{id}/csv", params(("id" = String, Path)), responses((status = 200, body = String, content_type = "text/csv")))]
pub async fn marks_csv(State(app): Shared, _: Teacher, Path(id): Path<String>) -> Result<Response> {
    let marks = blocking(move || marks_of(app.class()?, &id)).await?;
    let header = [
        "nickname",
        "exercise",
        "title",
        "tries",
        "solved_at_try",
        "gave_up",
        "solved_later",
        "exercise_id",
        "fen",
    ];
    let mut rows = vec![header.map(Into::into).to_vec()];
    for student in &marks.students {
        for (place, standing) in student.standings.iter().enumerate() {
            rows.push(vec![
                json!(student.nickname),
                json!(place + 1),
                json!(marks.exercises[place]),
                json!(standing.tries),
                json!(standing.solved_at),
                json!(standing.gave_up),
                json!(standing.solved_later),
                json!(marks.exercise_ids[place]),
                json!(marks.fens[place]),
            ]);
        }
    }
    Ok((
        [("content-type", "text/csv; charset=utf-8")],
        csv_file(rows.into_iter()),
    )
        .into_response())
}

/// Withdraw an assignment (teacher). Its exercises and the students' tries stay
#[utoipa::path(delete, path = "/assignments/{id}", operation_id = "remove_assignment", params(("id" = String, Path)), responses((status = 204, description = "It is gone")))]
pub async fn remove(State(app): Shared, _: Teacher, Path(id): Path<String>) -> Result<StatusCode> {
    blocking(move || {
        app.class()?.assignments.change(|all| {
            let place = all.iter().position(|assignment| assignment.id == id);
            all.remove(place.ok_or_else(|| Problem::not_found("there is no such assignment"))?);
            Ok(StatusCode::NO_CONTENT)
        })
    })
    .await
}
