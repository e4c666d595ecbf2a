//! Uploads to the Hugging Face Hub: large files go to Git LFS storage, then one commit names them all.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use chessmarro_io::IfExists;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::{Method, Response};

use super::access::hub_address;
use crate::checksum::{File, SUMS_FILE};
use crate::client::{header, json_of};
use crate::error::Problem;
use crate::source::Source;
use crate::upload::{Upload, Uploaded, Visibility};

const ADVICE: &str =
    "check that HF_TOKEN, or the token from `hf auth login`, may write to this user's repositories";
const BRANCH: &str = "main";
const LFS_JSON: &str = "application/vnd.git-lfs+json";
/// The Hub tells text from binary by a file's first bytes.
const SAMPLE_BYTES: usize = 512;

#[derive(Deserialize)]
struct Action {
    href: String,
    /// For an upload in parts: `chunk_size`, and each part's address under its number.
    #[serde(default)]
    header: BTreeMap<String, Value>,
}

pub(crate) fn upload(upload: &mut Upload) -> Result<Uploaded, Problem> {
    let (visibility, is_there) = upload.open_repository()?;
    if !is_there {
        upload.check_card()?;
        let large = upload.large_files()?;
        upload.store_all(&large)?;
        upload.commit(&large)?;
    }
    Ok(Uploaded {
        url: upload.page(upload.name, &[])?.url.into(),
        visibility,
    })
}

fn object_of(file: &File) -> Value {
    json!({ "oid": file.sha256, "size": file.content.len() })
}

impl<'a> Upload<'a> {
    fn hub<'b>(&self, path: impl IntoIterator<Item = &'b str>) -> Result<Source, Problem> {
        Ok(Source {
            url: hub_address(path)?,
            authorization: Some(self.authorization.clone()),
            advice: ADVICE,
        })
    }

    fn api(&self, more: &[&str]) -> Result<Source, Problem> {
        let kind = if self.is_space { "spaces" } else { "models" };
        self.hub([&["api", kind, self.owner, self.name], more].concat())
    }

    /// An address outside the API, where only a model's has no prefix.
    fn page(&self, name: &str, more: &[&str]) -> Result<Source, Problem> {
        let prefix = self.is_space.then_some("spaces");
        self.hub(
            prefix
                .into_iter()
                .chain([self.owner, name])
                .chain(more.iter().copied()),
        )
    }

    /// Who may read it, and whether it holds these very files already.
    fn open_repository(&self) -> Result<(Visibility, bool), Problem> {
        let is_private = self.visibility == Visibility::Private;
        let mut request = json!({
            "name": self.name,
            "organization": self.owner,
            "visibility": if is_private { "private" } else { "public" },
        });
        if self.is_space {
            request["type"] = "space".into();
            // The only kind that is free.
            request["sdk"] = "static".into();
        }
        let refusal = match self
            .client
            .call::<Value>(&self.hub(["api", "repos", "create"])?, &request)
        {
            Ok(_) => return Ok((self.visibility, false)),
            // A token may be allowed to write to a repository, and not to make one.
            Err(refusal) if matches!(refusal.status(), Some(402 | 403 | 409)) => refusal,
            Err(problem) => return Err(problem),
        };
        let info: Value = match self.client.get(&self.api(&[])?, &[]) {
            Ok(mut response) => json_of(&mut response)?,
            Err(problem) if problem.is_temporary() => return Err(problem),
            Err(_) => return Err(refusal),
        };
        let visibility = self.visibility.allows(Visibility::of(info["private"] == true))?;
        let holds = |name: &str| {
            info["siblings"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|file| file["rfilename"] == name)
        };
        match self.files.iter().find(|file| holds(&file.name)) {
            Some(file) if self.if_exists == IfExists::Refuse => {
                if holds(SUMS_FILE) && self.has_same_sums()? {
                    return Ok((visibility, true));
                }
                Err(Problem::HoldsFile {
                    file: file.name.clone(),
                })
            }
            _ => Ok((visibility, false)),
        }
    }

    fn has_same_sums(&self) -> Result<bool, Problem> {
        let sums = self.page(self.name, &["resolve", BRANCH, SUMS_FILE])?;
        let theirs = self.client.get_text(&sums)?;
        Ok(self
            .files
            .iter()
            .any(|file| file.name == SUMS_FILE && file.content == theirs.as_bytes()))
    }

    /// The commit would be refused for a fault in the card, but only after everything had been sent.
    fn check_card(&self) -> Result<(), Problem> {
        for card in self.files.iter().filter(|file| file.name == "README.md") {
            let kind = if self.is_space { "space" } else { "model" };
            let request = json!({ "content": String::from_utf8_lossy(&card.content), "repoType": kind });
            let mut checker = self.hub(["api", "validate-yaml"])?;
            checker.advice = "the Hub does not accept the start of README.md; try another licence or title";
            self.client.call::<Value>(&checker, &request)?;
        }
        Ok(())
    }

    /// The files that the Hub wants in LFS, which takes no empty ones.
    fn large_files(&self) -> Result<Vec<&'a File>, Problem> {
        let described = self.files.iter().map(|File { name, content, .. }| {
            let sample = BASE64_STANDARD.encode(&content[..content.len().min(SAMPLE_BYTES)]);
            json!({ "path": name, "size": content.len(), "sample": sample })
        });
        // Without the last key, a repository that takes only Xet is not known for one until the commit.
        let request = json!({ "files": described.collect::<Vec<_>>(), "supportsXetUploadMode": true });
        let answer: Value = self.client.call(&self.api(&["preupload", BRANCH])?, &request)?;
        let modes = answer["files"].as_array().ok_or(Problem::NoUploadPlan)?;
        if modes.iter().any(|mode| mode["uploadMode"] == "xet") {
            return Err(Problem::NeedsXet);
        }
        let is_large = |file: &&File| {
            !file.content.is_empty()
                && modes
                    .iter()
                    .any(|mode| mode["path"] == file.name && mode["uploadMode"] == "lfs")
        };
        Ok(self.files.iter().filter(is_large).collect())
    }

    fn post_lfs(&self, source: &Source, request: &Value) -> Result<Response<Body>, Problem> {
        let headers = ["accept", "content-type"].map(|name| (name, LFS_JSON.to_owned()));
        self.client
            .send(&Method::POST, source, &headers, request.to_string().as_bytes())
    }

    /// The server names no action for a file that it has, so a second run sends only the rest.
    fn store_all(&mut self, files: &[&File]) -> Result<(), Problem> {
        if files.is_empty() {
            return Ok(());
        }
        let batch = self.page(
            &format!("{}.git", self.name),
            &["info", "lfs", "objects", "batch"],
        )?;
        let request = json!({
            "operation": "upload",
            "transfers": ["basic", "multipart"],
            "objects": files.iter().map(|file| object_of(file)).collect::<Vec<_>>(),
            "hash_algo": "sha256",
            "ref": { "name": BRANCH },
        });
        let answer: Value = json_of(&mut self.post_lfs(&batch, &request)?)?;
        for file in files {
            let mut plans = answer["objects"].as_array().into_iter().flatten();
            let plan = plans.find(|plan| plan["oid"] == file.sha256);
            self.store(file, plan.ok_or(Problem::NoUploadPlan)?, &batch)?;
        }
        Ok(())
    }

    fn store(&mut self, file: &File, plan: &Value, batch: &Source) -> Result<(), Problem> {
        if let Some(said) = plan["error"]["message"].as_str() {
            return Err(Problem::FileRefused {
                file: file.name.clone(),
                said: batch.quote(said),
            });
        }
        let action = |name: &str| Action::deserialize(&plan["actions"][name]).ok();
        let Some(sending) = action("upload") else {
            return self.report_sent(file.content.len());
        };
        let storage = batch.storage(&sending.href)?;
        if sending.header.contains_key("chunk_size") {
            let parts = self.send_parts(file, &sending, batch)?;
            self.post_lfs(&storage, &json!({ "oid": file.sha256, "parts": parts }))?;
        } else {
            self.client.send(&Method::PUT, &storage, &[], &file.content)?;
            self.report_sent(file.content.len())?;
        }
        if let Some(verifying) = action("verify") {
            let mut verifier = batch.storage(&verifying.href)?;
            verifier.authorization = batch.authorization_for(&verifier.url);
            self.client.send(
                &Method::POST,
                &verifier,
                &[("content-type", "application/json".to_owned())],
                object_of(file).to_string().as_bytes(),
            )?;
        }
        Ok(())
    }

    /// Returns each part's receipt.
    fn send_parts(&mut self, file: &File, sending: &Action, hub: &Source) -> Result<Vec<Value>, Problem> {
        let size = &sending.header["chunk_size"];
        let size = size
            .as_u64()
            .or_else(|| size.as_str()?.parse().ok())
            .filter(|&size| size > 0);
        let numbered = sending
            .header
            .iter()
            .filter_map(|(key, href)| Some((key.parse().ok()?, href.as_str()?)));
        let addresses: BTreeMap<u32, &str> = numbered.collect();
        let parts = size
            .map(|size| file.content.chunks(size as usize))
            .filter(|parts| parts.len() == addresses.len());
        let parts = parts.ok_or_else(|| Problem::BadUploadPlan {
            file: file.name.clone(),
        })?;
        let mut receipts = Vec::new();
        for (part, (number, href)) in parts.zip(addresses) {
            let response = self.client.send(&Method::PUT, &hub.storage(href)?, &[], part)?;
            receipts.push(json!({ "partNumber": number, "etag": header(&response, "etag") }));
            self.report_sent(part.len())?;
        }
        Ok(receipts)
    }

    fn commit(&self, large: &[&File]) -> Result<(), Problem> {
        let header =
            json!({ "key": "header", "value": { "summary": "Publish with Chessmarro", "description": "" } });
        let mut lines = format!("{header}\n");
        for File {
            name,
            content,
            sha256,
        } in self.files
        {
            let addition = if large.iter().any(|file| file.name == *name) {
                let pointer = json!({ "path": name, "algo": "sha256", "oid": sha256, "size": content.len() });
                json!({ "key": "lfsFile", "value": pointer })
            } else {
                let content = BASE64_STANDARD.encode(content);
                json!({ "key": "file", "value": { "path": name, "encoding": "base64", "content": content } })
            };
            lines += &format!("{addition}\n");
        }
        let headers = [("content-type", "application/x-ndjson".to_owned())];
        self.client
            .send(
                &Method::POST,
                &self.api(&["commit", BRANCH])?,
                &headers,
                lines.as_bytes(),
            )
            .map(drop)
    }
}
