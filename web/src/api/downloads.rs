//! A network as a file to take home.

use std::io::{Cursor, Write};
use std::ops::ControlFlow;

use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use chessmarro_infer::export::{self, Format};
use chessmarro_model::Model;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::access::Member;
use crate::app::Shared;
use crate::extract::blocking;
use crate::problem::{Problem, Result};
use crate::site::{SiteOptions, site};

/// A model as `safetensors`, `onnx`, `pt` or `pth`, or as a `site` in a zip file
#[utoipa::path(
    get,
    path = "/models/{name}/export/{format}",
    params(("name" = String, Path), ("format" = String, Path, pattern = "^(safetensors|onnx|pt|pth|site)$")),
    responses((status = 200, body = String, content_type = "application/octet-stream"))
)]
pub async fn download(
    State(app): Shared,
    _: Member,
    Path((name, format)): Path<(String, String)>,
) -> Result<Response> {
    let permit = app.uploads.acquire()?;
    blocking(move || {
        let _permit = permit;
        let file = file_of(&app.models.model(&name)?, &name, &format);
        (app.release_memory)();
        Ok(([("content-type", "application/octet-stream")], file?).into_response())
    })
    .await
}

fn file_of(model: &Model, name: &str, format: &str) -> Result<Vec<u8>> {
    if format == "site" {
        return zipped_site(model, name);
    }
    let unknown = |_| Problem::not_found("the formats are safetensors, onnx, pt, pth and site");
    let format = Format::of(format!("model.{format}").as_ref()).map_err(unknown)?;
    if let (Some(file), Format::Onnx) = (model.onnx_file(), format) {
        return Ok(file.bytes.to_vec());
    }
    let encoded = export::encode(model, format, &Default::default());
    Ok(encoded.map_err(|error| Problem::failing_model(name, error))?.0)
}

fn zipped_site(model: &Model, name: &str) -> Result<Vec<u8>> {
    let options = SiteOptions {
        title: Some(name.to_owned()),
    };
    let bundle = site(model, &options, &mut |_| ControlFlow::Continue(()));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for file in bundle.map_err(|error| Problem::failing_model(name, error))?.files {
        zip.start_file(&file.name, SimpleFileOptions::default())
            .map_err(Problem::internal)?;
        zip.write_all(&file.content).map_err(Problem::internal)?;
    }
    Ok(zip.finish().map_err(Problem::internal)?.into_inner())
}
