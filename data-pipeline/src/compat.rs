//! The first release's paths, for items that have since moved or been renamed. The crate's own code
//! uses none of them. Wrappers stand where a moved function's error type has changed.

pub mod root {
    pub use chessmarro_chess::{
        Fault, FenText, Language, Phase, Reason, Repair, WrittenGame, centipawns_of, clean_text, encoding,
        parse_fen, parse_move, value_of_centipawns,
    };
    pub use chessmarro_html as page;
    pub use chessmarro_io::Progress;

    pub mod atomic {
        use std::fs::File;
        use std::path::Path;

        pub use chessmarro_io::hidden_beside;

        use crate::error::Result;
        pub use crate::files::IfExists;

        #[derive(Debug)]
        pub struct AtomicFile(chessmarro_io::AtomicFile);

        impl AtomicFile {
            pub fn create(destination: &Path, if_exists: IfExists) -> Result<Self> {
                Ok(AtomicFile(chessmarro_io::AtomicFile::create(
                    destination,
                    if_exists.into(),
                )?))
            }

            pub fn write(destination: &Path, content: &[u8], if_exists: IfExists) -> Result<()> {
                Ok(chessmarro_io::AtomicFile::write(
                    destination,
                    content,
                    if_exists.into(),
                )?)
            }

            pub fn handle(&self) -> Result<File> {
                Ok(self.0.handle()?)
            }

            pub fn commit(self) -> Result<()> {
                Ok(self.0.commit()?)
            }
        }

        pub fn open_locked(path: &Path, guarded: &Path) -> Result<File> {
            Ok(chessmarro_io::open_locked(path, guarded)?)
        }
    }

    #[cfg(feature = "download")]
    pub mod hub {
        use std::fmt;

        pub use chessmarro_hub::{Fetched, File, SUMS_FILE, Uploaded, Visibility};
        use chessmarro_io::OnProgress;

        use crate::error::Result;
        use crate::files::IfExists;

        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Repository(chessmarro_hub::Repository);

        impl Repository {
            pub fn parse(text: &str) -> Option<Result<Self>> {
                let parsed = chessmarro_hub::Repository::parse(text)?;
                Some(parsed.map(Repository).map_err(Into::into))
            }

            pub fn check_token(&self) -> Result<()> {
                Ok(self.0.check_token()?)
            }

            pub fn upload(
                &self,
                files: &[File],
                visibility: Visibility,
                if_exists: IfExists,
                progress: &mut OnProgress,
            ) -> Result<Uploaded> {
                Ok(self.0.upload(files, visibility, if_exists.into(), progress)?)
            }
        }

        impl fmt::Display for Repository {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        pub fn fetch(name: &str, file: &str, progress: &mut OnProgress) -> Result<Fetched> {
            Ok(chessmarro_hub::fetch(name, file, progress)?)
        }

        pub fn fetch_pinned(
            url: &str,
            sum: &str,
            other_way: impl FnOnce() -> Option<Vec<u8>>,
            progress: &mut OnProgress,
        ) -> Result<Vec<u8>> {
            Ok(chessmarro_hub::fetch_pinned(url, sum, other_way, progress)?)
        }
    }
}

pub mod classroom {
    pub use crate::classroom::import::MAX_ENTRIES as MOST_ENTRIES;
}

#[cfg(feature = "inspect")]
pub mod inspect {
    pub use crate::inspect::report::InspectReport as Report;
}

pub mod label {
    pub use crate::label::job::LabelReport as Report;
    pub use crate::label::options::LabelOptions as Options;
}

pub mod prepare {
    pub use crate::prepare::options::PrepareOptions as Options;
    pub use crate::prepare::report::PrepareReport as Report;
}
