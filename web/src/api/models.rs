//! Lists, sends, uploads and deletes models.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use chessmarro_chess::sentence;

use crate::access::{Member, Teacher};
use crate::app::Shared;
use crate::extract::{blocking, file_of};
use crate::job::{Stage, Status};
use crate::models::Listed;
use crate::names::is_same_name;
use crate::problem::{Code, Problem, Result};
use crate::training::Training;
use crate::{assets, limits};

/// Every model, with the error of any that cannot be loaded
#[utoipa::path(get, path = "/models", operation_id = "list_models", responses((status = 200, body = Vec<Listed>)))]
pub async fn list(State(app): Shared, _: Member) -> Result<Json<Vec<Listed>>> {
    blocking(move || Ok(Json(app.models.list()))).await
}

/// A model in the form that the pages' own engine reads. It changes from version to version
#[utoipa::path(
    get,
    path = "/models/{name}/network",
    params(("name" = String, Path)),
    responses(
        (status = 200, body = String, content_type = "application/octet-stream"),
        (status = 304, description = "The browser's copy is the same")
    )
)]
pub async fn network(
    State(app): Shared,
    _: Member,
    Path(name): Path<String>,
    asked: HeaderMap,
) -> Result<Response> {
    let permit = app.searches.acquire()?;
    blocking(move || {
        let _permit = permit;
        let file = app.models.network_file(&name)?;
        Ok(assets::revalidated(&asked, "application/octet-stream", file))
    })
    .await
}

/// Add a model: a .safetensors, .pth, .onnx or .pb.gz file's content. It never replaces another
#[utoipa::path(
    put,
    path = "/models/{name}",
    params(("name" = String, Path)),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = 201, description = "It is in the list"))
)]
pub async fn upload(
    State(app): Shared,
    _: Member,
    Path(name): Path<String>,
    request: Request,
) -> Result<StatusCode> {
    app.class()?;
    let permit = app.uploads.acquire()?;
    let file = file_of(request, limits::MAX_UPLOAD_BYTES).await?;
    blocking(move || {
        let _permit = permit;
        let class = app.class()?;
        let _naming = class.naming_models.lock();
        let is_kept = |status: &Status<Training>| {
            status.stage != Stage::Done && is_same_name(&status.progress.name, &name)
        };
        if class.training.view(is_kept) == Some(true) {
            let cause = sentence!(
                "name_of_fine_tune",
                "an unfinished fine-tune has that name; choose another"
            );
            return Err(Problem::new(Code::NameTaken, cause));
        }
        let added = app.models.add_file(&name, file.path());
        (app.release_memory)();
        added.map(|()| StatusCode::CREATED)
    })
    .await
}

/// Delete a model (teacher)
#[utoipa::path(delete, path = "/models/{name}", operation_id = "remove_model", params(("name" = String, Path)), responses((status = 204, description = "It is gone")))]
pub async fn remove(State(app): Shared, _: Teacher, Path(name): Path<String>) -> Result<StatusCode> {
    blocking(move || app.models.remove(&name).map(|()| StatusCode::NO_CONTENT)).await
}
