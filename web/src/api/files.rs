//! Imports and exports all the scenarios as one file.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Response};
use chessmarro_data::classroom::entries_in;

use crate::access::Teacher;
use crate::app::Shared;
use crate::extract::{blocking, bytes_of};
use crate::limits;
use crate::problem::{Code, Problem, Result};
use crate::scenario_files::{self, Imported};

const MAX_FAULTS_SHOWN: usize = 20;

/// Add the scenarios and answers of a table or PGN file (teacher)
#[utoipa::path(post, path = "/import", request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Imported)))]
pub async fn import(
    State(app): Shared,
    Teacher(teacher): Teacher,
    request: Request,
) -> Result<Json<Imported>> {
    let bytes = bytes_of(request, limits::MAX_IMPORT_BYTES).await?;
    blocking(move || {
        let (entries, mut faults) = entries_in(&bytes).map_err(|error| Problem::new(Code::BadFile, error))?;
        let importer = teacher.name().unwrap_or("teacher");
        let mut imported = scenario_files::import(&app.class()?.scenarios, entries, importer);
        faults.append(&mut imported.faults);
        let unlisted = faults.len().saturating_sub(MAX_FAULTS_SHOWN);
        if unlisted > 0 {
            faults.truncate(MAX_FAULTS_SHOWN);
            faults.push(format!("and {unlisted} more"));
        }
        imported.faults = faults;
        Ok(Json(imported))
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
