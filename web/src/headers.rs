//! The headers on every answer, which tell a browser what other sites and the pages may do.

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// What other sites may call.
const OPEN_PATHS: [&str; 5] = [
    "/predict",
    "/api/v1/move",
    "/api/v1/evaluate",
    "/api/v1/health",
    "/api/v1/openapi.json",
];
const PAGE_POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self' blob:; \
    img-src 'self' data:; base-uri 'none'; form-action 'none'";

/// The pages' content policy. A Hugging Face Space is shown in a frame on the Hub's own page.
pub fn page_policy(is_space: bool) -> HeaderValue {
    let framers = if is_space {
        "https://huggingface.co"
    } else {
        "'none'"
    };
    let policy = format!("{PAGE_POLICY}; frame-ancestors {framers}");
    policy.try_into().expect("it is ASCII")
}

/// Lets other sites ask for moves, and keeps the pages to their own scripts.
pub async fn guard_headers(State(policy): State<HeaderValue>, request: Request, next: Next) -> Response {
    let is_open = OPEN_PATHS.contains(&request.uri().path());
    let mut response = if is_open && request.method() == Method::OPTIONS {
        StatusCode::NO_CONTENT.into_response()
    } else {
        next.run(request).await
    };
    response
        .headers_mut()
        .entry("content-security-policy")
        .or_insert(policy);
    let always = [
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    let shared = [
        ("access-control-allow-origin", "*"),
        ("access-control-allow-methods", "GET, POST, OPTIONS"),
        ("access-control-allow-headers", "content-type, authorization, *"),
        ("access-control-allow-private-network", "true"),
        ("access-control-max-age", "7200"),
    ];
    for (name, value) in always.into_iter().chain(shared.into_iter().filter(|_| is_open)) {
        response
            .headers_mut()
            .entry(HeaderName::from_static(name))
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
