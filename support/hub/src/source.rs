//! An address on the web, with the token that may be sent to it.

use url::Url;

use crate::error::Problem;

/// What shows a service who is asking.
#[derive(Clone)]
pub(crate) struct Token {
    /// The whole `Authorization` header.
    pub header: String,
    /// What to do if the service no longer knows it.
    pub if_expired: &'static str,
}

pub(crate) struct Source {
    pub url: Url,
    /// For this URL's own server alone.
    pub authorization: Option<Token>,
    /// What to do if the server refuses, or has no such file.
    pub advice: &'static str,
}

impl Source {
    pub fn public(url: Url, advice: &'static str) -> Self {
        Source {
            url,
            authorization: None,
            advice,
        }
    }

    /// The token, if `url` is on this source's own server.
    pub fn authorization_for(&self, url: &Url) -> Option<Token> {
        self.authorization
            .clone()
            .filter(|_| url.origin() == self.url.origin())
    }

    /// An address that this server gave for sending a file to. It is signed, and gets no token.
    pub fn storage(&self, href: &str) -> Result<Source, Problem> {
        match Url::parse(href) {
            Ok(url) if is_safe_step(&self.url, &url) => Ok(Source::public(url, "run the command again")),
            _ => Err(Problem::UnsafeUploadAddress),
        }
    }

    /// A server's words, fit to print: it may repeat the token that it refuses.
    pub fn quote(&self, said: &str) -> String {
        let token = self
            .authorization
            .as_ref()
            .and_then(|token| token.header.rsplit(' ').next());
        chessmarro_chess::excerpt(&token.map_or(said.to_owned(), |token| said.replace(token, "…")))
    }
}

/// A server may send us on to another, but never from HTTPS to HTTP.
pub(crate) fn is_safe_step(from: &Url, to: &Url) -> bool {
    to.scheme() == "https" || to.scheme() == from.scheme()
}

/// Splits `owner/name/more/of/a/path`.
pub(crate) fn split_repository(path: &str) -> Option<(&str, &str, Option<&str>)> {
    let path = path.trim_end_matches('/');
    if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return None;
    }
    let mut parts = path.splitn(3, '/');
    Some((parts.next()?, parts.next()?, parts.next()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_stays_with_its_server_and_out_of_messages() {
        let url = |text: &str| Url::parse(text).unwrap();
        let source = Source {
            url: url("https://hub.example/a"),
            authorization: Some(Token {
                header: "Bearer secret".to_owned(),
                if_expired: "",
            }),
            advice: "",
        };
        assert!(source.authorization_for(&url("https://hub.example/b")).is_some());
        assert!(
            source
                .authorization_for(&url("https://other.example/a"))
                .is_none()
        );
        assert!(
            source
                .storage("https://hub.example/b")
                .unwrap()
                .authorization
                .is_none()
        );
        assert!(source.storage("http://hub.example/b").is_err());
        assert_eq!(source.quote("bad token secret"), "bad token …");
    }

    #[test]
    fn a_path_cannot_leave_its_repository() {
        assert_eq!(split_repository("a/b/c/d/"), Some(("a", "b", Some("c/d"))));
        for path in ["a", "a//b", "a/b/../c"] {
            assert_eq!(split_repository(path), None, "{path}");
        }
    }
}
