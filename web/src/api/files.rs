//! Imports and exports all the scenarios as one file.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Response};

use crate::access::Teacher;
use crate::app::Shared;
use crate::extract::{blocking, file_of};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::scenario_files::{self, Imported};

/// Add the scenarios and answers of a table or PGN file (teacher)
#[utoipa::path(post, path = "/import", request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Imported)))]
pub async fn import(
    State(app): Shared,
    Teacher(teacher): Teacher,
    request: Request,
) -> Result<Json<Imported>> {
    app.class()?;
    let file = file_of(request, limits::MAX_IMPORT_BYTES).await?;
    blocking(move || {
        let importer = teacher.name().unwrap_or("teacher");
        scenario_files::import(&app.class()?.scenarios, file.path(), importer).map(Json)
    })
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
            "csv" => ("text/csv; charset=utf-8", scenario_files::to_csv(scenarios)),
            "pgn" => (
                "application/x-chess-pgn",
                scenario_files::to_pgn(scenarios).into_bytes(),
            ),
            _ => return Err(Problem::not_found("the formats are csv and pgn")),
        };
        Ok(([("content-type", kind)], content).into_response())
    })
    .await
}
