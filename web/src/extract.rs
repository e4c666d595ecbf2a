//! Reads requests' bodies, and checks the text in them.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;

use crate::limits;
use crate::problem::{Problem, Result, at_most};

/// A JSON body, whatever its content type says: the original project's clients do not all set one.
pub struct Body<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = bytes_of(request, limits::BODY_BYTES).await?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(json)
            .map(Body)
            .map_err(|error| Problem::invalid("bad_request", format!("the JSON body: {error}")))
    }
}

/// A body that says it is too long is refused unread.
pub async fn bytes_of(request: Request, most: usize) -> Result<Bytes> {
    let too_long = || {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("the body may have at most {most} bytes"),
        )
    };
    let length = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if length > Some(most as u64) {
        return Err(too_long());
    }
    let time = limits::BODY_TIME + std::time::Duration::from_secs(length.unwrap_or(most as u64) / 200_000);
    let bytes = tokio::time::timeout(time, axum::body::to_bytes(request.into_body(), most)).await;
    bytes
        .map_err(|_| {
            Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                "too_slow",
                "the body took too long to arrive",
            )
        })?
        .map_err(|_| too_long())
}

/// Text as it is stored: on one line, and as a file of it would be read back.
pub fn line_of(what: &str, text: &str, most: usize) -> Result<String> {
    let plain = chessmarro_data::clean_text(text).replace(
        |c: char| c.is_control() || ('\u{202a}'..='\u{202e}').contains(&c),
        " ",
    );
    let line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    at_most(&format!("characters in the {what}"), line.chars().count(), most).map(|_| line)
}

/// Work that may wait for the disk or a network, off the threads that answer requests.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Problem::internal)?
}
