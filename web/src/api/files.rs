//! Imports and exports all the scenarios as one file.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Response};

use crate::access::Teacher;
use crate::app::Shared;
use crate::exercise_import::import_exercises;
use crate::extract::{Parameters, blocking, file_of};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::scenario_export;
use crate::scenario_import::{ImportOptions, Imported, import_scenarios};

/// Add the scenarios and answers of a table or PGN file (teacher). Lichess puzzles become exercises
#[utoipa::path(post, path = "/import", params(ImportOptions), request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Imported)))]
pub async fn import(
    State(app): Shared,
    _: Teacher,
    Parameters(options): Parameters<ImportOptions>,
    request: Request,
) -> Result<Json<Imported>> {
    app.class()?;
    let file = file_of(request, limits::MAX_IMPORT_BYTES).await?;
    blocking(
        move || match import_scenarios(app.class()?, file.path(), options)? {
            Some(imported) => Ok(Json(imported)),
            None => import_exercises(&app, file.path(), options).map(Json),
        },
    )
    .await
}

/// Every scenario and answer, in a form that `import` reads (teacher)
#[utoipa::path(
    get,
    path = "/export/{format}",
    params(("format" = String, Path, pattern = "^(csv|pgn)$")),
    responses((status = 200, content((String = "text/csv"), (String = "application/x-chess-pgn"))))
)]
pub async fn export(State(app): Shared, _: Teacher, Path(format): Path<String>) -> Result<Response> {
    blocking(move || {
        let scenarios = &app.class()?.scenarios;
        let (kind, content) = match format.as_str() {
            "csv" => ("text/csv; charset=utf-8", scenario_export::to_csv(scenarios)),
            "pgn" => (
                "application/x-chess-pgn",
                scenario_export::to_pgn(scenarios).into_bytes(),
            ),
            _ => return Err(Problem::not_found("the formats are csv and pgn")),
        };
        Ok(([("content-type", kind)], content).into_response())
    })
    .await
}
