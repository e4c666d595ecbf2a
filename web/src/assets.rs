//! The pages' files, compiled in. `make pages` builds the scripts and the style from `ui/`, and `make module`
//! the engine from `module/`.

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use xxhash_rust::xxh3::xxh3_128;

/// Each language's code and texts. To add one, copy `es.json`, translate it and name it here.
pub const LANGUAGES: [(&str, &str); 2] = [
    ("en", include_str!("../assets/locales/en.json")),
    ("es", include_str!("../assets/locales/es.json")),
];

pub const STYLE: &str = include_str!("../assets/app.css");
pub const WORKER: &str = include_str!("../assets/worker.js");
pub const ENGINE: &[u8] = include_bytes!("../assets/engine.wasm");

const FILES: [(&str, &str, &str); 5] = [
    (
        "/",
        "text/html; charset=utf-8",
        include_str!("../assets/index.html"),
    ),
    (
        "/app.js",
        "text/javascript; charset=utf-8",
        include_str!("../assets/app.js"),
    ),
    ("/worker.js", "text/javascript; charset=utf-8", WORKER),
    ("/app.css", "text/css; charset=utf-8", STYLE),
    (
        "/openings.tsv",
        "text/plain; charset=utf-8",
        chessmarro_chess::opening_names::OPENING_NAMES,
    ),
];

pub fn router() -> Router {
    let mut router = Router::new();
    for (path, kind, content) in FILES {
        router = router.route(path, get(([("content-type", kind)], content)));
    }
    for (code, texts) in LANGUAGES {
        let path = format!("/locales/{code}.json");
        router = router.route(&path, get(([("content-type", "application/json")], texts)));
    }
    let engine = async |asked: HeaderMap| revalidated(&asked, "application/wasm", ENGINE.into());
    router.route("/engine.wasm", get(engine))
}

/// A large file, which a browser may keep and is sent again only when it has changed.
pub fn revalidated(asked: &HeaderMap, kind: &str, content: Bytes) -> Response {
    let tag = format!("\"{:x}\"", xxh3_128(&content));
    let headers = [
        ("content-type", kind),
        ("cache-control", "private, no-cache"),
        ("etag", &tag),
    ];
    if asked.get("if-none-match").is_some_and(|known| *known == *tag) {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, content).into_response()
    }
}
