//! Who is asking, and what they may do.
//!
//! Credentials travel in a header and never in a cookie, so no other site can make a browser send
//! them. On loopback a student needs none, and there the browser's own word on the request's origin,
//! and the host that it was sent to, keep other sites out.

use std::io::Write;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use chessmarro_data::atomic::{AtomicFile, IfExists};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use utoipa::ToSchema;

use crate::app::App;
use crate::extract::line_of;
use crate::problem::{Problem, Result};
use crate::{Error, limits};

/// Without the letters and digits that look alike on a blackboard. Each of the 32 is five bits.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
/// What other sites may call.
const OPEN_PATHS: [&str; 5] = [
    "/predict",
    "/api/v1/move",
    "/api/v1/evaluate",
    "/api/v1/health",
    "/api/v1/openapi.json",
];
const PAGE_POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Serialize, Deserialize)]
pub struct Keys {
    pub teacher_token: String,
    pub class_code: String,
}

impl Keys {
    pub fn random() -> Result<Self, Error> {
        let mut bytes = [0u8; 34];
        getrandom::fill(&mut bytes).map_err(|error| Error::Start(error.to_string()))?;
        let text = String::from_iter(bytes.map(|byte| char::from(ALPHABET[usize::from(byte % 32)])));
        Ok(Keys {
            class_code: text[..8].to_owned(),
            teacher_token: text[8..].to_owned(),
        })
    }

    /// They last, so that a restart throws nobody out. Deleting the file makes new ones.
    pub fn kept_in(path: &Path) -> Result<Self, Error> {
        let broken = |problem: &dyn std::fmt::Display| {
            Error::Start(format!(
                "{}: {problem}; delete it to get new keys",
                path.display()
            ))
        };
        if path.exists() {
            let text = chessmarro_data::read_text(path, 1 << 12).map_err(|error| broken(&error))?;
            let keys: Keys = serde_json::from_str(&text).map_err(|error| broken(&error))?;
            let is_sound = keys.class_code.len() >= 4 && keys.teacher_token.len() >= 12;
            return is_sound
                .then_some(keys)
                .ok_or_else(|| broken(&"the code needs 4 characters, and the token 12"));
        }
        let keys = Keys::random()?;
        let file = AtomicFile::create(path, IfExists::Refuse)?;
        let mut handle = file.handle()?;
        #[cfg(unix)]
        let _ = handle.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        writeln!(handle, "{}", serde_json::json!(keys)).map_err(|error| broken(&error))?;
        Ok(file.commit().map(|()| keys)?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Another site, or someone with no class code.
    Stranger,
    Student,
    Teacher,
}

/// Whoever sent a request.
#[derive(Clone)]
pub struct Visitor {
    pub role: Role,
    /// Empty if none was given.
    pub nickname: String,
}

impl Visitor {
    fn needs(self, role: Role) -> Result<Self> {
        match self.role {
            own if own >= role => Ok(self),
            Role::Stranger => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "join",
                "join with the class code, from this server's own pages",
            )),
            _ => Err(Problem::new(
                StatusCode::FORBIDDEN,
                "teacher_only",
                "this needs the teacher's token",
            )),
        }
    }

    pub fn name(&self) -> Result<&str> {
        Some(self.nickname.as_str())
            .filter(|name| !name.is_empty())
            .ok_or(Problem::invalid(
                "nickname",
                "give a nickname, in the X-Nickname header",
            ))
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn is_from_another_site(headers: &HeaderMap) -> bool {
    match text(headers, "sec-fetch-site") {
        Some(site) => !matches!(site, "same-origin" | "none"),
        None => text(headers, "origin")
            .is_some_and(|origin| origin.split_once("://").map(|(_, host)| host) != text(headers, "host")),
    }
}

/// Another site's name can be made to point at this machine, but then it is the request's host. A
/// proxy brings in the network.
fn is_local(headers: &HeaderMap) -> bool {
    let authority = text(headers, "host").and_then(|host| host.parse::<Authority>().ok());
    let is_loopback = |host: &str| {
        host.eq_ignore_ascii_case("localhost")
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    authority.is_some_and(|authority| is_loopback(authority.host()))
        && !["forwarded", "x-forwarded-for"]
            .iter()
            .any(|name| headers.contains_key(*name))
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(Parts { headers, .. }: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let plain = |key: &str| key.to_ascii_uppercase().replace([' ', '-'], "");
        let given = plain(
            text(headers, "authorization")
                .and_then(|value| value.split_once(' '))
                .map_or("", |(_, key)| key),
        );
        let is = |key: &str| bool::from(given.as_bytes().ct_eq(plain(key).as_bytes()));
        let role = match () {
            () if is_from_another_site(headers) => Role::Stranger,
            () if is(&app.keys.teacher_token) => Role::Teacher,
            () if is(&app.keys.class_code) || app.is_on_loopback && is_local(headers) => Role::Student,
            () => Role::Stranger,
        };
        let nickname = headers.get("x-nickname").map_or(&[][..], HeaderValue::as_bytes);
        Ok(Visitor {
            role,
            nickname: line_of(
                "nickname",
                &percent_encoding::percent_decode(nickname).decode_utf8_lossy(),
                limits::NAME,
            )?,
        })
    }
}

/// A student or the teacher.
pub struct Member(pub Visitor);

impl FromRequestParts<Arc<App>> for Member {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        Visitor::from_request_parts(parts, app)
            .await?
            .needs(Role::Student)
            .map(Member)
    }
}

pub struct Teacher(pub Visitor);

impl FromRequestParts<Arc<App>> for Teacher {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        Visitor::from_request_parts(parts, app)
            .await?
            .needs(Role::Teacher)
            .map(Teacher)
    }
}

/// Lets other sites ask for moves, and keeps the pages to their own scripts.
pub async fn guard_headers(request: Request, next: Next) -> Response {
    let is_open = OPEN_PATHS.contains(&request.uri().path());
    let mut response = if is_open && request.method() == Method::OPTIONS {
        StatusCode::NO_CONTENT.into_response()
    } else {
        next.run(request).await
    };
    let always = [
        ("content-security-policy", PAGE_POLICY),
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
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}
