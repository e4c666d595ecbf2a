//! Datasets on the Hugging Face Hub, and the token that its own tools use.

use std::path::PathBuf;

use serde::Deserialize;

use url::Url;

use super::client::{Client, header, json_of};
use super::{Source, address, repository, setting, token_in, user_cache};

const ADVICE: &str = "check the name; a private or gated dataset needs HF_TOKEN, or `hf auth login`";
const DATA_ENDINGS: [&str; 13] = [
    "parquet", "csv", "tsv", "json", "jsonl", "ndjson", "pgn", "epd", "xlsx", "zst", "gz", "bz2", "zip",
];
const MOST_PAGES: usize = 1_000;

#[derive(Deserialize)]
struct Entry {
    r#type: String,
    path: String,
}

/// The data files of `owner/name`, each with its full name. `@revision` may follow the name, and a
/// file or a folder may follow that.
pub(super) fn sources(which: &str, client: &Client) -> Result<Vec<(String, Source)>, String> {
    let which = which.trim_start_matches("//").trim_start_matches("datasets/");
    let (owner, name, within) = repository(which).ok_or("write it as hf:owner/name or hf:owner/name/path")?;
    let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
    let authorization = authorization();
    let source = |path: Vec<&str>| {
        Ok::<_, String>(Source {
            url: hub_address(path)?,
            authorization: authorization.clone(),
            advice: ADVICE,
        })
    };

    let mut page = source(vec!["api", "datasets", owner, name, "tree", revision])?;
    let mut files = Vec::new();
    page.url.set_query(Some("recursive=true"));
    for _ in 0..MOST_PAGES {
        let mut response = client.get(&page, &[]).map_err(|failure| failure.problem)?;
        let entries: Vec<Entry> = json_of(&mut response).map_err(|failure| failure.problem)?;
        files.extend(
            entries
                .into_iter()
                .filter(|entry| entry.r#type == "file" && is_wanted(&entry.path, within))
                .map(|entry| entry.path),
        );
        let link = header(&response, "link")
            .and_then(|links| links.split(',').find(|link| link.contains("rel=\"next\"")));
        let Some(next) = link.and_then(|link| page.url.join(link.split(['<', '>']).nth(1)?).ok()) else {
            break;
        };
        page.authorization = page.authorization.filter(|_| next.origin() == page.url.origin());
        page.url = next;
    }
    if files.is_empty() {
        return Err("has no data files there".to_owned());
    }
    files.sort();
    let named = |file: &String| {
        let path = ["datasets", owner, name, "resolve", revision]
            .into_iter()
            .chain(file.split('/'))
            .collect();
        Ok((
            format!("{owner}/{name}/{}", crate::rejection::excerpt(file)),
            source(path)?,
        ))
    };
    files.iter().map(named).collect()
}

fn is_wanted(path: &str, within: Option<&str>) -> bool {
    let is_inside = within.is_none_or(|folder| {
        path.strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
    });
    let is_data = path
        .rsplit('.')
        .next()
        .is_some_and(|ending| DATA_ENDINGS.contains(&ending.to_lowercase().as_str()));
    let is_description = ["dataset_info.json", "dataset_infos.json", "state.json"]
        .iter()
        .any(|name| path.ends_with(name));
    within == Some(path)
        || is_inside && is_data && !is_description && !path.split('/').any(crate::input::is_clutter)
}

pub(super) fn hub_address<'a>(path: impl IntoIterator<Item = &'a str>) -> Result<Url, String> {
    address("HF_ENDPOINT", "https://huggingface.co", path)
}

pub(super) fn authorization() -> Option<String> {
    let home = setting("HF_HOME").map_or_else(|| user_cache().join("huggingface"), PathBuf::from);
    let saved = || token_in(&setting("HF_TOKEN_PATH").map_or_else(|| home.join("token"), PathBuf::from));
    let token = setting("HF_TOKEN")
        .or_else(|| setting("HUGGING_FACE_HUB_TOKEN"))
        .or_else(saved)?;
    Some(format!("Bearer {token}"))
}
