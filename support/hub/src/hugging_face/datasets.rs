//! Lists the data files of a dataset on the Hub.

use chessmarro_io::is_clutter;
use serde::Deserialize;
use url::Url;

use super::access::{authorization, hub_address};
use super::name::Name;
use crate::client::{Client, header, json_of};
use crate::error::Problem;
use crate::source::Source;

const ADVICE: &str = "check the name; a private or gated dataset needs HF_TOKEN, or `hf auth login`";
const DATA_ENDINGS: [&str; 13] = [
    "parquet", "csv", "tsv", "json", "jsonl", "ndjson", "pgn", "epd", "xlsx", "zst", "gz", "bz2", "zip",
];
const DESCRIPTIONS: [&str; 3] = ["dataset_info.json", "dataset_infos.json", "state.json"];
const MAX_PAGES: usize = 1_000;

#[derive(Deserialize)]
struct Entry {
    r#type: String,
    path: String,
}

/// The data files of `owner/name`, each with its full name. `@revision` may follow the name, and a
/// file or a folder may follow that.
pub(crate) fn sources(which: &str, client: &Client) -> Result<Vec<(String, Source)>, Problem> {
    let which = which.trim_start_matches("//").trim_start_matches("datasets/");
    let Name {
        owner,
        repository: name,
        revision,
        within,
    } = Name::parse(which).ok_or(Problem::BadName {
        form: "hf:owner/name or hf:owner/name/path",
    })?;
    let authorization = authorization();
    let source_at = |url: Url| Source {
        url,
        authorization: authorization.clone(),
        advice: ADVICE,
    };

    let mut tree = hub_address(["api", "datasets", owner, name, "tree", &revision])?;
    tree.set_query(Some("recursive=true"));
    let mut files = list_files(source_at(tree), client)?;
    files.retain(|file| is_wanted(file, within));
    if files.is_empty() {
        return Err(Problem::NoDataFiles);
    }
    files.sort();
    let mut sources = Vec::new();
    for file in &files {
        let folder = ["datasets", owner, name, "resolve", &revision];
        let url = hub_address(folder.into_iter().chain(file.split('/')))?;
        let full_name = format!("hf:{owner}/{name}/{}", chessmarro_chess::excerpt(file));
        sources.push((full_name, source_at(url)));
    }
    Ok(sources)
}

/// The paths on this page of a listing, and on those after it.
fn list_files(mut page: Source, client: &Client) -> Result<Vec<String>, Problem> {
    let mut files = Vec::new();
    for _ in 0..MAX_PAGES {
        let mut response = client.get(&page, &[])?;
        let entries: Vec<Entry> = json_of(&mut response)?;
        let listed = entries.into_iter().filter(|entry| entry.r#type == "file");
        files.extend(listed.map(|entry| entry.path));
        let Some(next) = header(&response, "link").and_then(|links| next_page(links, &page.url)) else {
            break;
        };
        page.authorization = page.authorization_for(&next);
        page.url = next;
    }
    Ok(files)
}

fn next_page(links: &str, current: &Url) -> Option<Url> {
    let link = links.split(',').find(|link| link.contains("rel=\"next\""))?;
    current.join(link.split(['<', '>']).nth(1)?).ok()
}

fn is_wanted(path: &str, within: Option<&str>) -> bool {
    if within == Some(path) {
        return true;
    }
    let is_inside = within.is_none_or(|folder| {
        path.strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
    });
    let is_data = path
        .rsplit('.')
        .next()
        .is_some_and(|ending| DATA_ENDINGS.contains(&ending.to_lowercase().as_str()));
    let is_description = DESCRIPTIONS.iter().any(|name| path.ends_with(name));
    is_inside && is_data && !is_description && !path.split('/').any(is_clutter)
}
