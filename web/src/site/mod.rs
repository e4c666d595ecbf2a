//! A static site on which anyone plays a network and reviews games, with no server behind it.

use base64::prelude::{BASE64_STANDARD, Engine};
use chessmarro_hub::File;
use chessmarro_infer::publish::Bundle;
use chessmarro_io::OnProgress;
use chessmarro_model::Model;
use serde_json::{Map, json};

use crate::assets::{ENGINE, LANGUAGES, STYLE, WORKER};
use crate::error::Error;
use crate::network_file::network_file;

const SCRIPT: &str = include_str!("../../assets/site.js");
const OFFLINE: &str = include_str!("../../assets/offline.js");

/// How to make a site.
#[derive(Clone, Debug, Default)]
pub struct SiteOptions {
    /// Its heading; by default `Chessmarro`.
    pub title: Option<String>,
}

/// A site's files. `index.html` pins each that it loads by its SHA-256 sum. Making them takes no time to speak
/// of, so there is no progress to tell. The page's content policy lets it fetch from Hugging Face's storage, to
/// which a Space redirects for large files.
///
/// # Errors
/// For an ONNX file that was built elsewhere.
pub fn site(model: &Model, options: &SiteOptions, _progress: &mut OnProgress) -> Result<Bundle, Error> {
    let mut files = vec![
        File::new("engine.wasm", ENGINE),
        File::new("network.bin", network_file(model).ok_or(Error::ForeignNetwork)?),
        File::new("worker.js", WORKER),
    ];
    files.extend(LANGUAGES.map(|(code, texts)| File::new(&format!("locales/{code}.json"), texts)));
    let pin = |file: &File| {
        (
            file.name.clone(),
            json!({ "address": address(file), "integrity": integrity(file), "bytes": file.content.len() }),
        )
    };
    let title = options
        .title
        .as_deref()
        .unwrap_or("Chessmarro")
        .replace(char::is_control, " ");
    let facts = json!({
        "rating": model.default_rating(),
        "languages": LANGUAGES.map(|(code, _)| code),
        "files": files.iter().map(pin).collect::<Map<_, _>>(),
    });

    let script = File::new("site.js", SCRIPT);
    let style = File::new("site.css", STYLE);
    let link = |attribute, file: &File| {
        format!(
            "{attribute}=\"{}\" integrity=\"{}\"",
            address(file),
            integrity(file)
        )
    };
    let index = include_str!("index.html")
        .replace("{script}", &link("src", &script))
        .replace("{style}", &link("href", &style))
        .replace("{site}", &facts.to_string())
        .replace("{title}", &maud::html! { (title) }.into_string());
    files.extend([script, style]);
    let index = File::new("index.html", index);
    files.extend([
        File::new("offline.js", offline_script(&files, &index)),
        File::new(
            "README.md",
            include_str!("space.md").replace("{title}", &json!(title).to_string()),
        ),
        File::new(".nojekyll", ""),
        // Last, so that a kill leaves no page that pins files which are not there.
        index,
    ]);
    Ok(Bundle::around(model, files)?)
}

/// The service worker, after the list of what it keeps. Any change to a site thus changes it, and a browser then
/// runs the new one.
fn offline_script(files: &[File], index: &File) -> String {
    let kept: Map<_, _> = files
        .iter()
        .map(|file| (address(file), integrity(file).into()))
        .collect();
    format!(
        "const SITE = {};\n{OFFLINE}",
        json!({ "version": index.sha256, "files": kept })
    )
}

/// The sum is in it, or a browser would check an old copy against a new sum.
fn address(file: &File) -> String {
    format!("{}?{}", file.name, &file.sha256[..12])
}

fn integrity(file: &File) -> String {
    let byte = |at: usize| u8::from_str_radix(&file.sha256[2 * at..][..2], 16).expect("a sum is hexadecimal");
    format!(
        "sha256-{}",
        BASE64_STANDARD.encode(std::array::from_fn::<_, 32, _>(byte))
    )
}
