//! HTTP requests, with retries. Redirects are followed here, so that a token never leaves the
//! server that it is for.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::Source;

const TIMEOUT: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;
/// The pause before each further try.
pub(super) const PAUSES: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(3)];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Client(Agent);

pub(super) struct Failure {
    pub problem: String,
    /// `None` if trying again cannot help.
    wait: Option<Duration>,
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

impl Client {
    pub fn new() -> Self {
        #[allow(deprecated, reason = "the other provider takes minutes more to build, for public data")]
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
            .timeout_per_read(Some(TIMEOUT));
        Client(config.build().into())
    }

    /// A successful response, or one that says a range is past the file's end.
    pub fn get(&self, source: &Source, headers: &[(&str, String)]) -> Result<Response<Body>, Failure> {
        let mut pauses = PAUSES.into_iter();
        loop {
            match (self.get_once(source, headers), pauses.next()) {
                (Err(Failure { wait: Some(wait), .. }), Some(pause)) => {
                    std::thread::sleep(wait.clamp(pause, LONGEST_WAIT))
                }
                (outcome, _) => return outcome,
            }
        }
    }

    fn get_once(&self, source: &Source, headers: &[(&str, String)]) -> Result<Response<Body>, Failure> {
        let for_good = |problem: String| Failure { problem, wait: None };
        let mut url = source.url.clone();
        for _ in 0..MOST_REDIRECTS {
            let authorization = source
                .authorization
                .iter()
                .filter(|_| url.origin() == source.url.origin())
                .map(|value| ("authorization", value));
            let headers = headers.iter().map(|(name, value)| (*name, value)).chain(authorization);
            let response = headers
                .fold(self.0.get(url.as_str()), |request, (name, value)| request.header(name, value))
                .call()
                .map_err(|error| match error {
                    ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
                        for_good("the address or the token has characters that cannot be sent".to_owned())
                    }
                    error => Failure {
                        problem: format!(
                            "{} cannot be reached ({error}); check the connection",
                            url.host_str().unwrap_or_default()
                        ),
                        wait: Some(Duration::ZERO),
                    },
                })?;
            let status = response.status();
            match status.as_u16() {
                200..300 | 416 => return Ok(response),
                300..400 => {
                    let next = header(&response, "location").and_then(|location| url.join(location).ok());
                    let is_safe = |next: &url::Url| next.scheme() == "https" || next.scheme() == url.scheme();
                    url = next.filter(is_safe).ok_or_else(|| {
                        for_good("the server redirects to an address that is broken or not secure".to_owned())
                    })?;
                }
                408 | 429 | 500.. => {
                    let asked = header(&response, "retry-after").and_then(|seconds| seconds.parse().ok());
                    return Err(Failure {
                        problem: format!("the server answers {status}; try again later"),
                        wait: Some(Duration::from_secs(asked.unwrap_or(0))),
                    });
                }
                _ => return Err(for_good(format!("the server answers {status}; {}", source.advice))),
            }
        }
        Err(for_good("the server redirects without end".to_owned()))
    }
}
