//! Uploads to Kaggle Models: each file becomes a blob, then one call makes a version of them all.

use chrono::Utc;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::access::{ENDPOINT, SITE, call_address};
use crate::checksum::File;
use crate::error::Problem;
use crate::settings::address;
use crate::source::Source;
use crate::upload::{Upload, Uploaded, Visibility};

const ADVICE: &str = "check that KAGGLE_API_TOKEN, or kaggle.json, is this user's";
const MODELS: &str = "models.ModelApiService";
const BLOBS: &str = "blobs.BlobApiService";
const START_BLOB: &str = "StartBlobUpload";
/// Kaggle files a model's versions under a framework and a variation.
const FRAMEWORK: &str = "MODEL_FRAMEWORK_ONNX";
const VARIATION: &str = "default";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Blob {
    token: String,
    create_url: String,
}

pub(crate) fn upload(upload: &mut Upload) -> Result<Uploaded, Problem> {
    let owner = upload.owner;
    let name = upload.name;
    let mut request = json!({ "ownerSlug": owner, "modelSlug": name });
    let visibility = match upload.ask(MODELS, "GetModel", &request) {
        Ok(model) => upload
            .visibility
            .allows(Visibility::of(model["isPrivate"] == true))?,
        Err(problem) if matches!(problem.status(), Some(403 | 404)) => {
            let is_private = upload.visibility == Visibility::Private;
            let model = json!({ "ownerSlug": owner, "slug": name, "title": name, "isPrivate": is_private });
            upload.ask(MODELS, "CreateModel", &model)?;
            upload.visibility
        }
        Err(problem) => return Err(problem),
    };
    let files = upload
        .files
        .iter()
        .map(|file| upload.store_blob(file))
        .collect::<Result<Vec<_>, _>>()?;
    request["body"] =
        json!({ "instanceSlug": VARIATION, "framework": FRAMEWORK, "files": files, "sigstore": false });
    match upload.ask(MODELS, "CreateModelInstance", &request) {
        Err(problem) if problem.status() == Some(409) => {
            request["framework"] = FRAMEWORK.into();
            request["instanceSlug"] = VARIATION.into();
            request["body"] =
                json!({ "versionNotes": "Published with Chessmarro", "files": files, "sigstore": false });
            upload.ask(MODELS, "CreateModelInstanceVersion", &request)?
        }
        created => created?,
    };
    Ok(Uploaded {
        url: address(ENDPOINT, SITE, ["models", owner, name])?.into(),
        visibility,
    })
}

impl Upload<'_> {
    fn kaggle(&self, service: &str, method: &str) -> Result<Source, Problem> {
        Ok(Source {
            url: call_address(service, method)?,
            authorization: Some(self.authorization.clone()),
            advice: ADVICE,
        })
    }

    /// Kaggle reports some failures inside an answer that says OK.
    fn ask(&self, service: &str, method: &str, request: &Value) -> Result<Value, Problem> {
        let source = self.kaggle(service, method)?;
        let answer: Value = self.client.call(&source, request)?;
        let status = [&answer["errorCode"], &answer["code"]]
            .into_iter()
            .find_map(Value::as_u64)
            .filter(|&code| code >= 400);
        let error = answer["error"].as_str().filter(|said| !said.is_empty());
        if status.is_none() && error.is_none() {
            return Ok(answer);
        }
        let said = source.quote(error.or(answer["message"].as_str()).unwrap_or("no reason given"));
        Err(Problem::RefusedInAnswer {
            status: status.and_then(|code| code.try_into().ok()),
            said,
            advice: if status == Some(401) {
                self.authorization.if_expired
            } else {
                ADVICE
            },
        })
    }

    fn store_blob(&mut self, file: &File) -> Result<Value, Problem> {
        let size = file.content.len();
        let started = self.ask(
            BLOBS,
            START_BLOB,
            &json!({ "type": "MODEL", "name": file.name, "contentLength": size, "lastModifiedEpochSeconds": Utc::now().timestamp() }),
        )?;
        let blob = Blob::deserialize(started).map_err(|_| Problem::NoUploadAddress {
            file: file.name.clone(),
        })?;
        let storage = self.kaggle(BLOBS, START_BLOB)?.storage(&blob.create_url)?;
        let mut headers = vec![("content-type", "application/octet-stream".to_owned())];
        let range = size.checked_sub(1).map(|last| format!("bytes 0-{last}/{size}"));
        headers.extend(range.map(|range| ("content-range", range)));
        self.client
            .send(&Method::PUT, &storage, &headers, &file.content)?;
        self.report_sent(size)?;
        Ok(json!({ "token": blob.token }))
    }
}
