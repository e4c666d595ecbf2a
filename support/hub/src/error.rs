//! Why a download or an upload failed.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_chess::plural;
use ureq::http::StatusCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The cache could not be used, or the job was cancelled.
    #[error(transparent)]
    File(#[from] chessmarro_io::Error),
    /// `name` is the file or the repository, as the user knows it.
    #[error("{name}: {problem}")]
    Remote { name: String, problem: Problem },
}

/// What is wrong with a name, or with a server's answer. No message holds a token.
#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Problem {
    #[error("write it as {form}")]
    BadName { form: &'static str },
    #[error("write it as {scheme}:user/name, with only letters, digits, '-', '_' and '.'")]
    BadRepository { scheme: String },
    #[error("write a month from lichess:2013-01 on, lichess:puzzles, lichess:evals or lichess:@USER")]
    NotOnLichess,
    #[error("there is no such account, or it is closed; check how its name is spelt")]
    NoAccount,
    #[error("this account has no finished games of standard chess yet")]
    NoGames,
    #[error("is not an address: {0}")]
    NotAnAddress(url::ParseError),
    #[error("{variable} is not an http or https address")]
    BadEndpoint { variable: &'static str },
    #[error("there is no token; {advice}")]
    NoToken { advice: &'static str },
    #[error("{} must hold a username and a key; download it again from Kaggle's settings", .0.display())]
    BadLoginFile(PathBuf),
    #[error("{} holds no token; run `kaggle auth login`", .0.display())]
    BadSignInFile(PathBuf),
    #[error("the sign-in that credentials.json holds has expired; run `kaggle auth login`")]
    SignInExpired,
    #[error("the address or the token has characters that cannot be sent")]
    Unsendable,

    #[error("{host} cannot be reached ({cause}); check the connection, and run the command again")]
    Unreachable { host: String, cause: String },
    /// The server is busy or broken for now.
    #[error("the server answers {status}{}; try again {}", in_brackets(said), when(*wait_seconds))]
    Unavailable {
        status: StatusCode,
        said: Option<String>,
        wait_seconds: Option<u64>,
    },
    #[error("the server answers {status}{}; {advice}", in_brackets(said))]
    Refused {
        status: StatusCode,
        said: Option<String>,
        advice: &'static str,
    },
    /// Kaggle reports some failures inside an answer that says OK.
    #[error("the server refuses ({said}); {advice}")]
    RefusedInAnswer {
        status: Option<u16>,
        said: String,
        advice: &'static str,
    },
    #[error("the server's answer broke off ({cause}); run the command again")]
    AnswerBrokeOff { cause: String },
    #[error("the server's answer is unreadable from column {column}; check for a proxy's login page")]
    AnswerUnreadable { column: usize },
    #[error("the server redirects to an address that is broken or not secure")]
    UnsafeRedirect,
    #[error("the server redirects without end")]
    EndlessRedirects,

    #[error("has no data files there")]
    NoDataFiles,
    #[error("the file changed on the server during the download; run the command again")]
    FileChanged,
    #[error("the download keeps breaking off ({cause}); run the command again to go on")]
    DownloadBrokeOff { cause: io::Error },
    #[error("a model may have at most {max_gigabytes} GB")]
    TooLarge { max_gigabytes: u64 },
    #[error("its SHA256SUMS has no sum for {file}")]
    NoSum { file: String },
    #[error(
        "{file} does not match its SHA-256 sum, so it was not used; try again, or ask its owner to publish it again"
    )]
    WrongSum { file: String },

    #[error("it exists and is public, so nothing was sent; publish it as public, or choose another name")]
    IsPublic,
    #[error("it already holds {file}; replace its files, or choose another name")]
    HoldsFile { file: String },
    #[error(
        "it takes large files only through Xet, which this program does not speak, so nothing was sent; publish to a folder, and run `hf upload USER/NAME FOLDER`"
    )]
    NeedsXet,
    #[error("the server did not say how to send the files")]
    NoUploadPlan,
    #[error("the server's plan for {file} does not fit its size")]
    BadUploadPlan { file: String },
    #[error("the server gave no place for {file}")]
    NoUploadAddress { file: String },
    #[error("the server gave an address that is broken or not secure")]
    UnsafeUploadAddress,
    #[error("the server refuses {file} ({said})")]
    FileRefused { file: String, said: String },
    #[error("stopped before the end; run the command again to finish")]
    UploadCancelled,
}

impl Problem {
    pub(crate) fn about(self, name: impl ToString) -> Error {
        Error::Remote {
            name: name.to_string(),
            problem: self,
        }
    }

    /// The HTTP status of a refusal.
    pub(crate) fn status(&self) -> Option<u16> {
        match self {
            Problem::Refused { status, .. } => Some(status.as_u16()),
            Problem::RefusedInAnswer { status, .. } => *status,
            _ => None,
        }
    }

    /// The least time to wait before another try; `None` if trying again cannot help.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self {
            Problem::Unreachable { .. } => Some(Duration::ZERO),
            Problem::Unavailable { wait_seconds, .. } => Some(Duration::from_secs(wait_seconds.unwrap_or(0))),
            _ => None,
        }
    }

    pub(crate) fn is_temporary(&self) -> bool {
        self.retry_after().is_some()
    }
}

fn in_brackets(said: &Option<String>) -> String {
    said.as_ref().map_or(String::new(), |said| format!(" ({said})"))
}

fn when(wait_seconds: Option<u64>) -> String {
    wait_seconds.map_or("later".to_owned(), |seconds| {
        format!("in {}", plural(seconds, "second"))
    })
}
