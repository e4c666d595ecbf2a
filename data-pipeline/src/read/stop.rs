//! Why reading a file ended before the file did.

use std::io;

use chessmarro_chess::Sentence;

use super::meaning::Question;
use crate::dataset::Damage;
use crate::error::Error;
use crate::hint::{Hint, Wording};
use crate::limits::{ARCHIVE_DEPTH, COLUMNS, EMPTY_ROWS, SPREADSHEET_TEXT_BYTES};
use crate::record::{Column, Filter};

pub(super) type ReadResult = Result<(), Stop>;

pub(super) enum Stop {
    /// The sink wants no more.
    Enough,
    Unreadable(FileProblem),
    /// The file ended early or is damaged; what came before was kept.
    CutShort(io::Error),
    Fatal(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Fatal(error)
    }
}

impl From<FileProblem> for Stop {
    fn from(problem: FileProblem) -> Self {
        Stop::Unreadable(problem)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        // A download that fails for good passes its error up through the decoders.
        #[cfg(feature = "download")]
        let error = match error.downcast::<chessmarro_hub::Error>() {
            Ok(failure) => return Stop::Fatal(failure.into()),
            Err(other) => other,
        };
        Stop::CutShort(error)
    }
}

/// Why a file cannot be read at all. Texts that come from the file are already excerpts.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum FileProblem {
    Empty,
    Binary,
    WebPage,
    OldExcel,
    OtherArchive,
    Tar,
    Utf32,
    OfficeDocument,
    NestedTooDeep,
    ZipMember(zip::result::ZipError),
    DamagedParquet(Damage),
    DamagedWorkbook(Box<calamine::XlsxError>),
    WorkbookTooLarge,
    NoSheets,
    BadJson(serde_json::Error),
    TooManyJsonColumns {
        max: usize,
    },
    UnevenJsonColumns {
        column: String,
        row: u64,
    },
    NoRows,
    EndlessEmptyRows,
    TooManyColumns,
    CannotSelect(Filter),
    NoChessColumn {
        headers: String,
    },
    MissingColumn {
        role: Column,
        wanted: String,
        headers: String,
    },
    /// The columns are numbered from 1.
    AmbiguousColumn {
        role: Column,
        first: usize,
        second: usize,
    },
    Unclear(Question),
    MostlyRejected {
        rejected: u64,
        rows: u64,
        first: String,
    },
    #[cfg(feature = "download")]
    Remote(chessmarro_hub::Problem),
}

impl From<Question> for FileProblem {
    fn from(question: Question) -> Self {
        FileProblem::Unclear(question)
    }
}

impl FileProblem {
    /// What goes after the file's name.
    pub fn message(&self, wording: Wording) -> Sentence {
        Sentence {
            key: format!("error.file.{}", <&str>::from(self)),
            ..Sentence::plain(self.english(wording))
        }
    }

    fn english(&self, wording: Wording) -> String {
        match self {
            Self::Empty => "is empty".into(),
            Self::Binary => "is not text, Parquet, .xlsx or an archive of them; if it is UTF-16 with no byte-order mark, save it as UTF-8".into(),
            Self::WebPage => "is a web page; download the file that it shows".into(),
            Self::OldExcel => "is an old or locked Excel file; save it as .xlsx or CSV".into(),
            Self::OtherArchive => "is an .xz, .7z or .rar archive; unpack it first".into(),
            Self::Tar => "is a tar archive; unpack it first".into(),
            Self::Utf32 => "is UTF-32 text; save it as UTF-8".into(),
            Self::OfficeDocument => "is an office document; save it as .xlsx, CSV or plain text".into(),
            Self::NestedTooDeep => format!("has archives nested more than {ARCHIVE_DEPTH} deep"),
            Self::ZipMember(cause) => cause.to_string(),
            Self::DamagedParquet(cause) => format!("is damaged or cut short ({cause}); copy it again"),
            Self::DamagedWorkbook(cause) => {
                format!("is a damaged workbook ({cause}); save it again, or as CSV")
            }
            Self::WorkbookTooLarge => format!(
                "has more than {} MB of text; save it as CSV",
                SPREADSHEET_TEXT_BYTES >> 20
            ),
            Self::NoSheets => "has no sheets".into(),
            Self::BadJson(cause) => format!("is not sound JSON: {cause}"),
            Self::TooManyJsonColumns { max } => {
                format!("has more than {max} columns stored by column; save it by records")
            }
            Self::UnevenJsonColumns { column, row } => {
                format!("has columns that do not line up: \"{column}\" differs from the first at row {row}")
            }
            Self::NoRows => "has no rows".into(),
            Self::EndlessEmptyRows => format!("has more than {EMPTY_ROWS} empty rows together"),
            Self::TooManyColumns => format!("has more than {COLUMNS} columns"),
            &Self::CannotSelect(filter) => format!(
                "is a dataset, which keeps no players' names or titles; use {} on the games that it was made from",
                wording.of(Hint::FilterSetting(filter))
            ),
            Self::NoChessColumn { headers } => {
                let advice = wording.of(Hint::NameChessColumn);
                format!(
                    "has no positions and no games in its columns ({headers}); if one holds them, {advice}"
                )
            }
            Self::MissingColumn {
                role,
                wanted,
                headers,
            } => {
                let setting = wording.of(Hint::ColumnSetting(*role));
                format!("has no column \"{wanted}\" for {setting}; it has {headers}")
            }
            &Self::AmbiguousColumn { role, first, second } => {
                let advice = wording.of(Hint::ChooseColumn { role, first, second });
                format!("columns {first} and {second} could both be the {role}; {advice}")
            }
            Self::Unclear(question) => question.message(wording),
            Self::MostlyRejected { rejected, rows, first } => format!(
                "{rejected} of {rows} rows are rejected for one reason, so the table is probably misread; {}\n  the first is {first}",
                wording.of(Hint::CheckReading)
            ),
            #[cfg(feature = "download")]
            Self::Remote(problem) => problem.to_string(),
        }
    }
}
