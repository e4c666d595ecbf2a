//! The kinds of file that a report can be written as.

use std::path::Path;

use super::report::ReviewReport;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportFormat {
    Html,
    Pgn,
    Json,
}

impl ReportFormat {
    /// By the file's ending, in either case.
    ///
    /// # Errors
    /// For any other ending.
    pub fn of(path: &Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_string_lossy();
        match ending.to_lowercase().as_str() {
            "html" | "htm" => Ok(ReportFormat::Html),
            "pgn" => Ok(ReportFormat::Pgn),
            "json" => Ok(ReportFormat::Json),
            _ => Err(Error::ReportEnding {
                path: path.to_owned(),
            }),
        }
    }

    /// The file's content.
    pub fn render(self, report: &ReviewReport) -> String {
        match self {
            ReportFormat::Html => report.to_html(),
            ReportFormat::Pgn => report.to_pgn(),
            ReportFormat::Json => serde_json::to_string(report).expect("plain data") + "\n",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ending_decides() {
        let format = |name: &str| ReportFormat::of(name.as_ref());
        assert_eq!(format("a.json.HTM").unwrap(), ReportFormat::Html);
        assert!(matches!(format("pgn"), Err(Error::ReportEnding { .. })));
    }
}
