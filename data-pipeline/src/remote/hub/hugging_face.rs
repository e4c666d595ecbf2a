//! Uploads to the Hugging Face Hub: large files go to Git LFS storage, then one commit names them all.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::{Method, Response};

use super::{File, SUMS_FILE, Upload, Uploaded, Visibility};
use crate::atomic::IfExists;
use crate::remote::Source;
use crate::remote::client::{Failure, header, json_of, text_of};
use crate::remote::hugging_face::hub_address;

pub(super) const NO_TOKEN: &str = "there is no token; make one that may write at huggingface.co/settings/tokens, then set HF_TOKEN or run `hf auth login`";
const ADVICE: &str =
    "check that HF_TOKEN, or the token from `hf auth login`, may write to this user's models";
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

pub(super) fn upload(upload: &mut Upload) -> Result<Uploaded, Failure> {
    let (visibility, is_there) = upload.open_repository()?;
    if !is_there {
        let large = upload.large_files()?;
        large.iter().try_for_each(|file| upload.store(file))?;
        upload.commit(&large)?;
    }
    Ok(Uploaded {
        url: hub_address([upload.repository.owner.as_str(), &upload.repository.name])?.into(),
        visibility,
    })
}

impl<'a> Upload<'a> {
    fn hub<'b>(&self, path: impl IntoIterator<Item = &'b str>) -> Result<Source, Failure> {
        Ok(Source {
            url: hub_address(path)?,
            authorization: Some(self.authorization.clone()),
            advice: ADVICE,
        })
    }

    fn model_api(&self, more: &[&str]) -> Result<Source, Failure> {
        self.hub(
            [
                &["api", "models", &self.repository.owner, &self.repository.name],
                more,
            ]
            .concat(),
        )
    }

    /// Who may read it, and whether it holds these very files already.
    fn open_repository(&self) -> Result<(Visibility, bool), Failure> {
        let is_private = self.visibility == Visibility::Private;
        // The Hub's clients have said it both ways.
        let request = json!({
            "type": "model",
            "organization": self.repository.owner,
            "name": self.repository.name,
            "private": is_private,
            "visibility": if is_private { "private" } else { "public" },
        });
        let refusal = match self
            .client
            .call::<Value>(&self.hub(["api", "repos", "create"])?, &request)
        {
            Ok(_) => return Ok((self.visibility, false)),
            // A token may be allowed to write to a repository, and not to make one.
            Err(
                refusal @ Failure {
                    status: Some(403 | 409),
                    ..
                },
            ) => refusal,
            Err(failure) => return Err(failure),
        };
        let described = self.client.get(&self.model_api(&[])?, &[]);
        let info: Value =
            json_of(&mut described.map_err(|failure| if failure.is_passing() { failure } else { refusal })?)?;
        let visibility = self.visibility.allows(Visibility::of(info["private"] == true))?;
        let there = |name: &str| {
            info["siblings"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|file| file["rfilename"] == name)
        };
        match self.files.iter().find(|file| there(&file.name)) {
            Some(file) if self.if_exists == IfExists::Refuse => {
                if there(SUMS_FILE) && self.has_same_sums()? {
                    return Ok((visibility, true));
                }
                Err(format!("it already holds {}; add --force to replace its files", file.name).into())
            }
            _ => Ok((visibility, false)),
        }
    }

    fn has_same_sums(&self) -> Result<bool, Failure> {
        let sums = self.hub([
            self.repository.owner.as_str(),
            &self.repository.name,
            "resolve",
            BRANCH,
            SUMS_FILE,
        ])?;
        let theirs = text_of(&mut self.client.get(&sums, &[])?)?;
        Ok(self
            .files
            .iter()
            .any(|file| file.name == SUMS_FILE && file.content == theirs.as_bytes()))
    }

    /// The files that the Hub wants in LFS.
    fn large_files(&self) -> Result<Vec<&'a File>, Failure> {
        let described = self.files.iter().map(|File { name, content, .. }| {
            let sample = BASE64_STANDARD.encode(&content[..content.len().min(SAMPLE_BYTES)]);
            json!({ "path": name, "size": content.len(), "sample": sample })
        });
        let request = json!({ "files": described.collect::<Vec<_>>() });
        let answer: Value = self
            .client
            .call(&self.model_api(&["preupload", BRANCH])?, &request)?;
        let modes = answer["files"]
            .as_array()
            .ok_or("the server did not say how to send the files".to_owned())?;
        let is_large = |file: &&File| {
            modes
                .iter()
                .any(|mode| mode["path"] == file.name && mode["uploadMode"] == "lfs")
        };
        Ok(self.files.iter().filter(is_large).collect())
    }

    fn post_lfs(&self, source: &Source, request: &Value) -> Result<Response<Body>, Failure> {
        let headers = ["accept", "content-type"].map(|name| (name, LFS_JSON.to_owned()));
        self.client
            .send(&Method::POST, source, &headers, request.to_string().as_bytes())
    }

    /// The server names no action for a file that it has, so a second run sends only the rest.
    fn store(&mut self, file: &File) -> Result<(), Failure> {
        let git = format!("{}.git", self.repository.name);
        let batch = self.hub([
            self.repository.owner.as_str(),
            &git,
            "info",
            "lfs",
            "objects",
            "batch",
        ])?;
        let object = json!({ "oid": file.sha256, "size": file.content.len() });
        let request = json!({
            "operation": "upload",
            "transfers": ["basic", "multipart"],
            "objects": [object],
            "hash_algo": "sha256",
            "ref": { "name": BRANCH },
        });
        let answer: Value = json_of(&mut self.post_lfs(&batch, &request)?)?;
        let answer = &answer["objects"][0];
        if let Some(said) = answer["error"]["message"].as_str() {
            return Err(format!("the server refuses {} ({})", file.name, batch.quote(said)).into());
        }
        let [Some(sending), verifying] =
            ["upload", "verify"].map(|name| Action::deserialize(&answer["actions"][name]).ok())
        else {
            return self.count(file.content.len());
        };
        let storage = batch.storage(&sending.href)?;
        if sending.header.contains_key("chunk_size") {
            let parts = self.send_parts(file, &sending, &batch)?;
            self.post_lfs(&storage, &json!({ "oid": file.sha256, "parts": parts }))?;
        } else {
            self.client.send(&Method::PUT, &storage, &[], &file.content)?;
            self.count(file.content.len())?;
        }
        if let Some(verifying) = verifying {
            let mut verifier = batch.storage(&verifying.href)?;
            verifier.authorization = batch
                .authorization
                .filter(|_| verifier.url.origin() == batch.url.origin());
            self.client.send(
                &Method::POST,
                &verifier,
                &[("content-type", "application/json".to_owned())],
                object.to_string().as_bytes(),
            )?;
        }
        Ok(())
    }

    /// Returns each part's receipt.
    fn send_parts(&mut self, file: &File, sending: &Action, hub: &Source) -> Result<Vec<Value>, Failure> {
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
        let parts =
            parts.ok_or_else(|| format!("the server's plan for {} does not fit its size", file.name))?;
        let mut receipts = Vec::new();
        for (part, (number, href)) in parts.zip(addresses) {
            let response = self.client.send(&Method::PUT, &hub.storage(href)?, &[], part)?;
            receipts.push(json!({ "partNumber": number, "etag": header(&response, "etag") }));
            self.count(part.len())?;
        }
        Ok(receipts)
    }

    fn commit(&self, large: &[&File]) -> Result<(), Failure> {
        let header =
            json!({ "key": "header", "value": { "summary": "Publish with Chessmarro", "description": "" } });
        let additions = self.files.iter().map(|File { name, content, sha256 }| {
            if large.iter().any(|file| file.name == *name) {
                json!({ "key": "lfsFile", "value": { "path": name, "algo": "sha256", "oid": sha256, "size": content.len() } })
            } else {
                json!({ "key": "file", "value": { "path": name, "encoding": "base64", "content": BASE64_STANDARD.encode(content) } })
            }
        });
        let lines: String = [header]
            .into_iter()
            .chain(additions)
            .map(|line| format!("{line}\n"))
            .collect();
        let headers = [("content-type", "application/x-ndjson".to_owned())];
        self.client
            .send(
                &Method::POST,
                &self.model_api(&["commit", BRANCH])?,
                &headers,
                lines.as_bytes(),
            )
            .map(drop)
    }
}
