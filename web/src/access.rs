//! Who is asking, and what they may do.
//!
//! Credentials travel in a header and never in a cookie, so no other site can make a browser send
//! them. On loopback a student needs none, and there the browser's own word on the request's origin,
//! and the host that it was sent to, keep other sites out.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::App;
use crate::extract::line_of;
use crate::limits;
use crate::problem::{Code, Problem, Result};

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
    fn require(self, role: Role) -> Result<Self> {
        match self.role {
            own if own >= role => Ok(self),
            Role::Stranger => Err(Problem::new(
                Code::Join,
                "join with the class code, from this server's own pages",
            )),
            _ => Err(Problem::new(Code::TeacherOnly, "this needs the teacher's token")),
        }
    }

    pub fn name(&self) -> Result<&str> {
        if self.nickname.is_empty() {
            return Err(Problem::new(
                Code::Nickname,
                "give a nickname, in the X-Nickname header",
            ));
        }
        Ok(&self.nickname)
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
    let is_proxied = headers.contains_key("forwarded") || headers.contains_key("x-forwarded-for");
    !is_proxied && authority.is_some_and(|authority| is_loopback(authority.host()))
}

fn role_of(headers: &HeaderMap, app: &App) -> Role {
    if is_from_another_site(headers) {
        return Role::Stranger;
    }
    let key = text(headers, "authorization")
        .and_then(|value| value.split_once(' '))
        .map_or("", |(_, key)| key);
    let needs_no_code = app.is_on_loopback && is_local(headers);
    if app.keys.is_teacher_token(key) {
        Role::Teacher
    } else if app.keys.is_class_code(key) || needs_no_code {
        Role::Student
    } else {
        Role::Stranger
    }
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(Parts { headers, .. }: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let sent = headers.get("x-nickname").map_or(&[][..], HeaderValue::as_bytes);
        let nickname = percent_encoding::percent_decode(sent).decode_utf8_lossy();
        Ok(Visitor {
            role: role_of(headers, app),
            nickname: line_of("nickname", &nickname, limits::MAX_NAME_CHARS)?,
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
            .require(Role::Student)
            .map(Member)
    }
}

pub struct Teacher(pub Visitor);

impl FromRequestParts<Arc<App>> for Teacher {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        Visitor::from_request_parts(parts, app)
            .await?
            .require(Role::Teacher)
            .map(Teacher)
    }
}
