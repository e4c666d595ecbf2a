//! The pages' files, compiled in. `make pages` builds the script and the style from `ui/`.

use axum::Router;
use axum::routing::get;

/// Each language's code and texts. To add one, copy `es.json`, translate it and name it here.
pub const LANGUAGES: [(&str, &str); 2] = [
    ("en", include_str!("../assets/locales/en.json")),
    ("es", include_str!("../assets/locales/es.json")),
];

pub const STYLE: &str = include_str!("../assets/app.css");

const FILES: [(&str, &str, &str); 4] = [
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
    router
}
