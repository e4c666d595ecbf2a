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

use crate::app::{App, Class};
use crate::extract::line_of;
use crate::limits;
use crate::names::{Who, check_new_nickname, is_same_name};
use crate::problem::{Code, Problem, Result};
use crate::students::Student;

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
    /// The browser's own secret; empty if none was given.
    pub browser_key: String,
    /// If this browser has claimed the nickname.
    pub student: Option<Arc<Student>>,
    /// Whether another browser has.
    is_impostor: bool,
}

impl Visitor {
    /// The nickname is then spelt as its owner's is. A client with no key may use any that nobody has claimed.
    fn identified(mut self, class: &Class) -> Self {
        self.student = class.students.of_browser(&self.nickname, &self.browser_key);
        if let Some(student) = &self.student {
            self.nickname = student.nickname();
        } else if !self.browser_key.is_empty() {
            // A browser that is joining may take a name that someone has given up.
            self.nickname = class.spelling_of(&self.nickname).unwrap_or(self.nickname);
        } else if let Who::Known(nickname) = class.who(&self.nickname) {
            self.nickname = nickname;
        }
        let is_claimed = |owner: Arc<Student>| !owner.record.get().keys.is_empty();
        self.is_impostor = self.student.is_none()
            && self.role != Role::Teacher
            && class.students.named(&self.nickname).is_some_and(is_claimed);
        self
    }

    /// Gives `write` the name to put on something. Nobody is renamed or erased meanwhile.
    pub fn signing<T>(&self, class: &Class, write: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let _naming = class.students.naming.lock();
        let visitor = self.clone().identified(class).require(Role::Student)?;
        // The tab of a student who has been erased or released.
        if !visitor.browser_key.is_empty() {
            visitor.student()?;
        }
        if visitor.student.is_none() {
            check_new_nickname(&visitor.nickname)?;
        }
        write(visitor.name()?)
    }

    pub fn student(&self) -> Result<&Arc<Student>> {
        let advice = "join again, or claim a nickname with POST /api/v1/session/claim";
        self.student
            .as_ref()
            .ok_or_else(|| Problem::new(Code::Unclaimed, advice))
    }

    /// The visitor, or for the teacher any student by nickname.
    pub fn student_or(&self, named: Option<&str>, class: &Class) -> Result<Arc<Student>> {
        match named {
            Some(nickname) if !is_same_name(nickname, &self.nickname) || self.role == Role::Teacher => {
                self.clone().require(Role::Teacher)?;
                class.students.require(nickname)
            }
            _ => self.student().cloned(),
        }
    }

    /// Whoever has the class code may try, under any nickname.
    pub fn claiming(mut self) -> Result<Self> {
        self.is_impostor = false;
        self.require(Role::Student)
    }

    fn require(self, role: Role) -> Result<Self> {
        match self.role {
            Role::Student if self.is_impostor => Err(Problem::claimed(&self.nickname)),
            held if held >= role => Ok(self),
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
        let visitor = Visitor {
            role: role_of(headers, app),
            nickname: line_of("nickname", &nickname, limits::MAX_NAME_CHARS)?,
            browser_key: text(headers, "x-browser-key").unwrap_or_default().to_owned(),
            student: None,
            is_impostor: false,
        };
        Ok(match app.class() {
            Ok(class) if visitor.role > Role::Stranger => visitor.identified(class),
            _ => visitor,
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
