//! HTTP requests, with retries. Redirects are followed here, so that a token never leaves the
//! server that it is for.

use std::sync::Arc;
use std::time::Duration;

use backon::BlockingRetryable;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;

use crate::error::Problem;
use crate::settings::setting;
use crate::source::{Source, is_safe_step};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;
/// The pause before each further try.
pub(crate) const PAUSES: [Duration; 3] = [
    Duration::from_millis(200),
    Duration::from_secs(1),
    Duration::from_secs(3),
];
/// If a server asks for a longer pause, the user is told instead.
const MAX_WAIT: Duration = Duration::from_secs(60);
const MAX_ANSWER_BYTES: u64 = 64 << 20;

type Headers<'a> = &'a [(&'a str, String)];

/// Clones share their connections.
#[derive(Clone)]
pub(crate) struct Client {
    agent: Agent,
    /// Whether it fetches players' games, for which the services have rules of their own.
    is_for_accounts: bool,
}

impl Client {
    pub fn new() -> Self {
        #[allow(deprecated, reason = "the other provider takes minutes more to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(user_agent())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(TIMEOUT))
            .timeout_per_write(Some(TIMEOUT))
            .timeout_per_read(Some(TIMEOUT));
        Client {
            agent: config.build().into(),
            is_for_accounts: false,
        }
    }

    /// It follows no redirect to another server, and waits a full minute after a 429 that names no time.
    pub fn for_accounts() -> Self {
        Client {
            is_for_accounts: true,
            ..Client::new()
        }
    }

    /// A successful response, or one that says a range is past the file's end.
    pub fn get(&self, source: &Source, headers: Headers) -> Result<Response<Body>, Problem> {
        self.send(&Method::GET, source, headers, &[])
    }

    pub fn get_text(&self, source: &Source) -> Result<String, Problem> {
        text_of(&mut self.get(source, &[])?)
    }

    /// Posts JSON, and reads the JSON that comes back.
    pub fn call<T: DeserializeOwned>(&self, source: &Source, request: &Value) -> Result<T, Problem> {
        let headers = [("content-type", "application/json".to_owned())];
        json_of(&mut self.send(&Method::POST, source, &headers, request.to_string().as_bytes())?)
    }

    pub fn send(
        &self,
        method: &Method,
        source: &Source,
        headers: Headers,
        body: &[u8],
    ) -> Result<Response<Body>, Problem> {
        let attempt = || self.follow_redirects(method, source, headers, body);
        attempt
            .retry(PAUSES.into_iter())
            .when(|problem| problem.retry_after().is_some_and(|wait| wait <= MAX_WAIT))
            // backon sleeps for the pause; a server that asks for longer gets the rest here.
            .notify(|problem, pause| {
                std::thread::sleep(problem.retry_after().unwrap_or_default().saturating_sub(pause));
            })
            .call()
    }

    fn follow_redirects(
        &self,
        method: &Method,
        source: &Source,
        headers: Headers,
        body: &[u8],
    ) -> Result<Response<Body>, Problem> {
        let mut url = source.url.clone();
        for _ in 0..MAX_REDIRECTS {
            let mut request = Request::builder().method(method).uri(url.as_str());
            for (name, value) in headers {
                request = request.header(*name, value);
            }
            let token = source.authorization_for(&url);
            if let Some(token) = &token {
                request = request.header("authorization", &token.header);
            }
            let sent = match *method {
                Method::GET => request.body(()).map(|request| self.agent.run(request)),
                _ => request.body(body).map(|request| self.agent.run(request)),
            };
            let response = sent
                .map_err(|_| Problem::Unsendable)?
                .map_err(|error| unreachable_at(&url, &error))?;
            match response.status().as_u16() {
                200..300 | 416 => return Ok(response),
                304 if self.is_for_accounts => return Ok(response),
                300..=399 => {
                    url = header(&response, "location")
                        .and_then(|location| url.join(location).ok())
                        .filter(|next| is_safe_step(&url, next))
                        .filter(|next| !self.is_for_accounts || next.origin() == url.origin())
                        .ok_or(Problem::UnsafeRedirect)?;
                }
                429 if self.is_for_accounts => {
                    return Err(Problem::Unavailable {
                        status: response.status(),
                        said: None,
                        wait_seconds: asked_wait(&response).or(Some(MAX_WAIT.as_secs())),
                    });
                }
                401 => {
                    let advice = token.map_or(source.advice, |token| token.if_expired);
                    return Err(refusal(response, source, advice));
                }
                _ => return Err(refusal(response, source, source.advice)),
            }
        }
        Err(Problem::EndlessRedirects)
    }
}

/// Chess.com asks to be told how to reach whoever runs a program.
fn user_agent() -> String {
    let contact = setting("CHESSMARRO_CONTACT").map(|contact| format!(" (contact: {contact})"));
    format!(
        "chessmarro/{}{}",
        env!("CARGO_PKG_VERSION"),
        contact.unwrap_or_default()
    )
}

pub(crate) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(crate) fn text_of(response: &mut Response<Body>) -> Result<String, Problem> {
    response
        .body_mut()
        .with_config()
        .limit(MAX_ANSWER_BYTES)
        .lossy_utf8(true)
        .read_to_string()
        .map_err(|error| Problem::AnswerBrokeOff {
            cause: error.to_string(),
        })
}

pub(crate) fn json_of<T: DeserializeOwned>(response: &mut Response<Body>) -> Result<T, Problem> {
    serde_json::from_str(&text_of(response)?).map_err(|error| Problem::AnswerUnreadable {
        column: error.column(),
    })
}

fn unreachable_at(url: &Url, error: &ureq::Error) -> Problem {
    match error {
        ureq::Error::Http(_) | ureq::Error::BadUri(_) => Problem::Unsendable,
        _ => Problem::Unreachable {
            host: url.host_str().unwrap_or_default().to_owned(),
            cause: error.to_string(),
        },
    }
}

fn refusal(mut response: Response<Body>, source: &Source, advice: &'static str) -> Problem {
    let status = response.status();
    let answer: Value = json_of(&mut response).unwrap_or_default();
    let said = [
        &answer["error"],
        &answer["message"],
        &answer["error"]["message"],
        &answer["errors"][0]["message"],
    ]
    .into_iter()
    .find_map(Value::as_str)
    .or(header(&response, "x-error-message"))
    .map(|said| source.quote(said));
    match status.as_u16() {
        408 | 429 | 500.. => Problem::Unavailable {
            status,
            said,
            wait_seconds: asked_wait(&response),
        },
        _ => Problem::Refused { status, said, advice },
    }
}

/// The seconds in `Retry-After`, or in Hugging Face's `RateLimit: "api";r=0;t=55`.
fn asked_wait(response: &Response<Body>) -> Option<u64> {
    let until_reset = || {
        let limit = header(response, "ratelimit").filter(|_| response.status() == 429)?;
        limit.split(';').find_map(|part| part.trim().strip_prefix("t="))
    };
    header(response, "retry-after")
        .or_else(until_reset)?
        .trim()
        .parse()
        .ok()
}
