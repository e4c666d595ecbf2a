//! HTTP requests, with retries. Redirects are followed here, so that a token never leaves the
//! server that it is for.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;

use super::Source;
use crate::rejection::excerpt;

const TIMEOUT: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;
/// The pause before each further try.
pub(super) const PAUSES: [Duration; 3] = [
    Duration::from_millis(200),
    Duration::from_secs(1),
    Duration::from_secs(3),
];
/// If a server asks for a longer pause, the user is told instead.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_ANSWER: u64 = 16 << 20;

type Headers<'a> = &'a [(&'a str, String)];

pub(super) struct Client(Agent);

pub(super) struct Failure {
    pub problem: String,
    /// The server's answer, if it gave one.
    pub status: Option<u16>,
    /// `None` if trying again cannot help.
    wait: Option<Duration>,
}

impl Failure {
    /// Whether the server could not be reached or was busy, as opposed to refusing.
    pub fn is_passing(&self) -> bool {
        self.wait.is_some()
    }
}

impl From<String> for Failure {
    fn from(problem: String) -> Self {
        Failure {
            problem,
            status: None,
            wait: None,
        }
    }
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(super) fn text_of(response: &mut Response<Body>) -> Result<String, Failure> {
    let text = response
        .body_mut()
        .with_config()
        .limit(LONGEST_ANSWER)
        .lossy_utf8(true)
        .read_to_string();
    Ok(text.map_err(|error| format!("the server's answer broke off ({error}); run the command again"))?)
}

pub(super) fn json_of<T: DeserializeOwned>(response: &mut Response<Body>) -> Result<T, Failure> {
    let unreadable = |error: serde_json::Error| {
        format!(
            "the server's answer is unreadable from column {}; check for a proxy's login page",
            error.column()
        )
    };
    Ok(serde_json::from_str(&text_of(response)?).map_err(unreadable)?)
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
            .user_agent(concat!("chessmarro/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(TIMEOUT))
            .timeout_per_write(Some(TIMEOUT))
            .timeout_per_read(Some(TIMEOUT));
        Client(config.build().into())
    }

    /// A successful response, or one that says a range is past the file's end.
    pub fn get(&self, source: &Source, headers: Headers) -> Result<Response<Body>, Failure> {
        self.send(&Method::GET, source, headers, &[])
    }

    /// Posts JSON, and reads the JSON that comes back.
    pub fn call<T: DeserializeOwned>(&self, source: &Source, request: &Value) -> Result<T, Failure> {
        let headers = [("content-type", "application/json".to_owned())];
        json_of(&mut self.send(&Method::POST, source, &headers, request.to_string().as_bytes())?)
    }

    pub fn send(
        &self,
        method: &Method,
        source: &Source,
        headers: Headers,
        body: &[u8],
    ) -> Result<Response<Body>, Failure> {
        let mut pauses = PAUSES.into_iter();
        loop {
            match (self.send_once(method, source, headers, body), pauses.next()) {
                (Err(Failure { wait: Some(wait), .. }), Some(pause)) if wait <= LONGEST_WAIT => {
                    std::thread::sleep(wait.max(pause))
                }
                (outcome, _) => return outcome,
            }
        }
    }

    fn send_once(
        &self,
        method: &Method,
        source: &Source,
        headers: Headers,
        body: &[u8],
    ) -> Result<Response<Body>, Failure> {
        let mut url = source.url.clone();
        for _ in 0..MOST_REDIRECTS {
            let authorization = source
                .authorization
                .iter()
                .filter(|_| url.origin() == source.url.origin());
            let headers = headers.iter().map(|(name, value)| (*name, value));
            let request = headers
                .chain(authorization.map(|value| ("authorization", value)))
                .fold(
                    Request::builder().method(method).uri(url.as_str()),
                    |request, (name, value)| request.header(name, value),
                );
            let response = match *method {
                Method::GET => request.body(()).map(|request| self.0.run(request)),
                _ => request.body(body).map(|request| self.0.run(request)),
            };
            let response = response.unwrap_or_else(|error| Err(error.into()));
            let response = response.map_err(|error| unreachable_at(&url, &error))?;
            match response.status().as_u16() {
                200..300 | 416 => return Ok(response),
                300..400 => {
                    let next = header(&response, "location").and_then(|location| url.join(location).ok());
                    let is_safe = |next: &Url| next.scheme() == "https" || next.scheme() == url.scheme();
                    url = next.filter(is_safe).ok_or_else(|| {
                        "the server redirects to an address that is broken or not secure".to_owned()
                    })?;
                }
                _ => return Err(refusal(response, source)),
            }
        }
        Err("the server redirects without end".to_owned().into())
    }
}

fn unreachable_at(url: &Url, error: &ureq::Error) -> Failure {
    if matches!(error, ureq::Error::Http(_) | ureq::Error::BadUri(_)) {
        return "the address or the token has characters that cannot be sent"
            .to_owned()
            .into();
    }
    let host = url.host_str().unwrap_or_default();
    let problem =
        format!("{host} cannot be reached ({error}); check the connection, and run the command again");
    Failure {
        problem,
        status: None,
        wait: Some(Duration::ZERO),
    }
}

fn refusal(mut response: Response<Body>, source: &Source) -> Failure {
    let status = response.status();
    let asked = asked_wait(&response);
    let answer: Value = json_of(&mut response).unwrap_or_default();
    let said = [&answer["error"], &answer["message"], &answer["error"]["message"]];
    let said = said
        .into_iter()
        .find_map(Value::as_str)
        .map(|said| format!(" ({})", source.quote(said)));
    let is_passing = matches!(status.as_u16(), 408 | 429 | 500..);
    let advice = match asked {
        _ if !is_passing => source.advice.to_owned(),
        Some(seconds) => format!("try again in {seconds} seconds"),
        None => "try again later".to_owned(),
    };
    Failure {
        problem: format!(
            "the server answers {status}{}; {advice}",
            said.unwrap_or_default()
        ),
        status: Some(status.as_u16()),
        wait: is_passing.then(|| Duration::from_secs(asked.unwrap_or(0))),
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

impl Source {
    /// A server's words, fit to print: it may repeat the token that it refuses.
    pub fn quote(&self, said: &str) -> String {
        let token = self
            .authorization
            .as_deref()
            .and_then(|value| value.rsplit(' ').next());
        excerpt(&token.map_or(said.to_owned(), |token| said.replace(token, "…")))
    }
}
