//! Reads requests' bodies, and checks the text in them.

use std::cell::RefCell;
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::header;
use axum::http::request::Parts;
use chessmarro_chess::sentence;
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use tokio::time::{Instant, timeout_at};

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

/// A query's parameters, refused in our own form.
pub struct Parameters<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let Query(parameters) = Query::try_from_uri(&parts.uri).map_err(Problem::bad_request)?;
        Ok(Parameters(parameters))
    }
}

pub async fn bytes_of(request: Request, max: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    copy_body(request, max as u64, &mut bytes).await?;
    Ok(bytes)
}

/// A large body goes to the disk as it arrives.
pub async fn file_of(request: Request, max: u64) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new().map_err(Problem::internal)?;
    copy_body(request, max, &mut file).await?;
    Ok(file)
}

/// A body that says it is too long is refused unread.
async fn copy_body(request: Request, max: u64, out: &mut impl Write) -> Result<()> {
    let too_long = || {
        Problem::new(
            Code::TooLarge,
            sentence!(
                "body_too_long",
                "the body may have at most {max} bytes",
                max = max
            ),
        )
    };
    let length = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if length > Some(max) {
        return Err(too_long());
    }
    let began = Instant::now();
    let mut body = request.into_body();
    let mut received = 0;
    loop {
        let earned = Duration::from_secs(received / limits::MIN_BYTES_PER_SECOND);
        let deadline = (began + earned).min(Instant::now()) + limits::MAX_BODY_TIME;
        let frame = match timeout_at(deadline, body.frame()).await {
            Ok(Some(frame)) => frame.map_err(|_| Problem::bad_request("the body was cut short"))?,
            Ok(None) => return Ok(()),
            Err(_) => return Err(Problem::new(Code::TooSlow, "the body took too long to arrive")),
        };
        let bytes = frame.into_data().unwrap_or_default();
        received += bytes.len() as u64;
        if received > max {
            return Err(too_long());
        }
        out.write_all(&bytes).map_err(Problem::internal)?;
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
    // The server drops this future, and so the only strong reference, when the client leaves.
    let waiting = Arc::new(());
    let client = Arc::downgrade(&waiting);
    let for_client = move || {
        CLIENT.set(Some(client));
        let outcome = work();
        CLIENT.set(None);
        outcome
    };
    tokio::task::spawn_blocking(for_client)
        .await
        .map_err(Problem::internal)?
}

thread_local! {
    static CLIENT: RefCell<Option<Weak<()>>> = const { RefCell::new(None) };
}

/// Within [`blocking`], it breaks once the client has left.
pub fn while_wanted() -> ControlFlow<()> {
    match CLIENT.with_borrow(|client| client.as_ref().map(Weak::strong_count)) {
        Some(0) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    }
}
