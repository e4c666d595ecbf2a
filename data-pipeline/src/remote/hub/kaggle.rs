//! Uploads to Kaggle Models: each file becomes a blob, then one call makes a version of them all.

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::{File, Upload, Uploaded, Visibility};
use crate::remote::client::Failure;
use crate::remote::kaggle::{ENDPOINT, SITE};
use crate::remote::{Source, address, setting};

pub(super) const NO_TOKEN: &str = "there is no token; make one at kaggle.com/settings, then set KAGGLE_API_TOKEN or put kaggle.json in ~/.kaggle";
const ADVICE: &str = "check that KAGGLE_API_TOKEN, or kaggle.json, is this user's and has not expired";
const MODELS: &str = "models.ModelApiService";
/// Kaggle files a model's versions under a framework and a variation.
const FRAMEWORK: &str = "MODEL_FRAMEWORK_ONNX";
const VARIATION: &str = "default";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Blob {
    token: String,
    create_url: String,
}

pub(super) fn upload(upload: &mut Upload) -> Result<Uploaded, Failure> {
    let owner = upload.repository.owner.as_str();
    let name = upload.repository.name.as_str();
    let mut request = json!({ "ownerSlug": owner, "modelSlug": name });
    let visibility = match upload.ask(MODELS, "GetModel", &request) {
        Ok(model) => upload
            .visibility
            .allows(Visibility::of(model["isPrivate"] == true))?,
        Err(Failure {
            status: Some(403 | 404),
            ..
        }) => {
            let is_private = upload.visibility == Visibility::Private;
            let model = json!({ "ownerSlug": owner, "slug": name, "title": name, "isPrivate": is_private });
            upload.ask(MODELS, "CreateModel", &model)?;
            upload.visibility
        }
        Err(failure) => return Err(failure),
    };
    let files = upload
        .files
        .iter()
        .map(|file| upload.store_blob(file))
        .collect::<Result<Vec<_>, _>>()?;
    request["body"] = json!({ "instanceSlug": VARIATION, "framework": FRAMEWORK, "files": files });
    match upload.ask(MODELS, "CreateModelInstance", &request) {
        Err(Failure {
            status: Some(409), ..
        }) => {
            request["framework"] = FRAMEWORK.into();
            request["instanceSlug"] = VARIATION.into();
            request["body"] = json!({ "versionNotes": "Published with Chessmarro", "files": files });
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
    fn kaggle(&self, service: &str, method: &str) -> Result<Source, Failure> {
        // Only the real service has a host for its API alone.
        let path = setting(ENDPOINT)
            .map(|_| "api")
            .into_iter()
            .chain(["v1", service, method]);
        let url = address(ENDPOINT, "https://api.kaggle.com", path)?;
        Ok(Source {
            url,
            authorization: Some(self.authorization.clone()),
            advice: ADVICE,
        })
    }

    /// Kaggle reports some failures inside an answer that says OK.
    fn ask(&self, service: &str, method: &str, request: &Value) -> Result<Value, Failure> {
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
        let mut failure = Failure::from(format!("the server refuses ({said}); {ADVICE}"));
        failure.status = status.and_then(|code| code.try_into().ok());
        Err(failure)
    }

    fn store_blob(&mut self, file: &File) -> Result<Value, Failure> {
        const BLOBS: [&str; 2] = ["blobs.BlobApiService", "StartBlobUpload"];
        let size = file.content.len();
        let started = self.ask(
            BLOBS[0],
            BLOBS[1],
            &json!({ "type": "MODEL", "name": file.name, "contentLength": size }),
        )?;
        let blob =
            Blob::deserialize(started).map_err(|_| format!("the server gave no place for {}", file.name))?;
        let storage = self.kaggle(BLOBS[0], BLOBS[1])?.storage(&blob.create_url)?;
        let headers = [("content-type", "application/octet-stream".to_owned())];
        self.client
            .send(&Method::PUT, &storage, &headers, &file.content)?;
        self.count(size)?;
        Ok(json!({ "token": blob.token }))
    }
}
