//! A static site on which anyone plays a network, with no server behind it.

mod runtime;

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use chessmarro_hub::File;
use chessmarro_infer::export::{self, Format, Rating};
use chessmarro_infer::publish::Bundle;
use chessmarro_io::OnProgress;
use chessmarro_model::Model;
use serde_json::{Map, json};

use crate::assets::{LANGUAGES, STYLE};
use crate::error::Error;

const SCRIPT: &str = include_str!("../../assets/site.js");
const WORKER: &str = include_str!("../../assets/worker.js");

/// How to make a site.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SiteOptions {
    /// Its heading; by default `Chessmarro`.
    pub title: Option<String>,
    /// A copy of onnxruntime-web's WebAssembly, which is otherwise downloaded once.
    pub runtime: Option<PathBuf>,
}

/// A site's files. `index.html` pins each of the others by its SHA-256 sum. `progress` counts the bytes of
/// a download.
///
/// # Errors
/// When the export fails its check, or the runtime cannot be had.
pub fn site(model: &Model, options: &SiteOptions, progress: &mut OnProgress) -> Result<Bundle, Error> {
    let rating = model.graph().rating();
    let mut exporting = export::ExportOptions::default();
    exporting.rating = if rating.is_some() {
        Rating::Input
    } else {
        Rating::Fixed
    };
    let mut files = vec![
        runtime::runtime(options.runtime.as_deref(), progress)?,
        File::new("model.onnx", export::encode(model, Format::Onnx, &exporting)?.0),
        File::new("worker.js", WORKER),
        File::new("openings.tsv", chessmarro_chess::opening_names::OPENING_NAMES),
    ];
    files.extend(LANGUAGES.map(|(code, texts)| File::new(&format!("locales/{code}.json"), texts)));
    let pin = |file: &File| {
        (
            file.name.clone(),
            json!({ "integrity": integrity(file), "bytes": file.content.len() }),
        )
    };
    let title = options
        .title
        .as_deref()
        .unwrap_or("Chessmarro")
        .replace(char::is_control, " ");
    let facts = json!({
        "rating": rating,
        "languages": LANGUAGES.map(|(code, _)| code),
        "files": files.iter().map(pin).collect::<Map<_, _>>(),
    });

    let script = File::new("site.js", SCRIPT);
    let style = File::new("site.css", STYLE);
    // The sum is in the address too, or a browser would check an old copy against a new sum.
    let link = |attribute, file: &File| {
        format!(
            "{attribute}=\"{}?{}\" integrity=\"{}\"",
            file.name,
            &file.sha256[..12],
            integrity(file)
        )
    };
    let index = include_str!("index.html")
        .replace("{script}", &link("src", &script))
        .replace("{style}", &link("href", &style))
        .replace("{site}", &facts.to_string())
        .replace("{title}", &maud::html! { (title) }.into_string());
    files.extend([
        script,
        style,
        File::new(
            "README.md",
            include_str!("space.md").replace("{title}", &json!(title).to_string()),
        ),
        File::new(".nojekyll", ""),
        // Last, so that a kill leaves no page that pins files which are not there.
        File::new("index.html", index),
    ]);
    Ok(Bundle::around(model, files)?)
}

fn integrity(file: &File) -> String {
    let byte = |at: usize| u8::from_str_radix(&file.sha256[2 * at..][..2], 16).expect("a sum is hexadecimal");
    format!(
        "sha256-{}",
        BASE64_STANDARD.encode(std::array::from_fn::<_, 32, _>(byte))
    )
}
