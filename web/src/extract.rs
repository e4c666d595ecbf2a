//! Reads requests' bodies, and checks the text in them.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::header;
use serde::de::DeserializeOwned;

use crate::limits;
use crate::problem::{Code, Problem, Result, at_most};

/// A JSON body, whatever its content type says: the original project's clients do not all set one.
pub struct Body<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = bytes_of(request, limits::MAX_BODY_BYTES).await?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(json)
            .map(Body)
            .map_err(|error| Problem::bad_request(format!("the JSON body: {error}")))
    }
}

/// A body that says it is too long is refused unread.
pub async fn bytes_of(request: Request, max: usize) -> Result<Bytes> {
    let too_long = || Problem::new(Code::TooLarge, format!("the body may have at most {max} bytes"));
    let length = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if length > Some(max as u64) {
        return Err(too_long());
    }
    let extra_seconds = length.unwrap_or(max as u64) / limits::MIN_BYTES_PER_SECOND;
    let time = limits::MAX_BODY_TIME + Duration::from_secs(extra_seconds);
    match tokio::time::timeout(time, axum::body::to_bytes(request.into_body(), max)).await {
        Ok(bytes) => bytes.map_err(|_| too_long()),
        Err(_) => Err(Problem::new(Code::TooSlow, "the body took too long to arrive")),
    }
}

/// Text as it is stored: on one line, and as a file of it would be read back.
pub fn line_of(what: &str, text: &str, max: usize) -> Result<String> {
    let plain = chessmarro_chess::clean_text(text).replace(
        |c: char| c.is_control() || ('\u{202a}'..='\u{202e}').contains(&c),
        " ",
    );
    let line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    at_most(&format!("characters in the {what}"), line.chars().count(), max)?;
    Ok(line)
}

/// Work that may wait for the disk or a network, off the threads that answer requests. A panic in it
/// becomes an internal error.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Problem::internal)?
}
