//! What `chessmarro-web` 0.1.0 offers.

use std::ffi::OsString;
use std::fmt::Debug;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::path::PathBuf;

use chessmarro_data::Progress;
use chessmarro_infer::Setup;
use chessmarro_infer::publish::Bundle;
use chessmarro_model::Model;
use chessmarro_web::{Error, Options, Server, SiteOptions, site};

const _: fn(&Model, &SiteOptions, &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Bundle, Error> =
    site;

fn site_options(value: SiteOptions) {
    implements!(SiteOptions: Clone, Debug, Default, Send, Sync);
    let _: Option<String> = value.title;
    let _: Option<PathBuf> = value.runtime;
}

fn error() {
    implements!(Error: From<chessmarro_data::Error>, Send, Sync, std::error::Error);
    let _: fn(chessmarro_data::Error) -> Error = Error::Data;
    let _ = |address: SocketAddr, cause: std::io::Error| Error::Listen { address, cause };
    let _: fn(String) -> Error = Error::Start;
}

fn options(value: Options) {
    implements!(Options: Clone, Debug, Send, Sync);
    let _: SocketAddr = value.address;
    let _: Option<PathBuf> = value.folder;
    let _: Vec<(PathBuf, Model)> = value.models;
    let _: chessmarro_infer::Options = value.running;
    let _: PathBuf = value.program;
    let _: Vec<OsString> = value.arguments;
    let _: Option<usize> = value.threads;
    let _: fn(SocketAddr, PathBuf) -> Options = Options::new;
}

fn server() {
    implements!(Server: Send, Sync);
    let _: fn(Options) -> Result<Server, Error> = Server::bind;
    let _: fn(&Server) -> SocketAddr = Server::address;
    let _: fn(&Server) -> &Setup = Server::setup;
    let _: fn(&Server) -> &str = Server::teacher_token;
    let _: fn(&Server) -> &str = Server::class_code;
    let _: fn(Server, &dyn Fn() -> ControlFlow<()>) -> Result<(), Error> = Server::run;
}
