//! Renaming over a file that another program may have open.

use std::io;
use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};

/// Windows's codes for "access denied", "sharing violation" and "lock violation".
const IN_USE: [i32; 3] = [5, 32, 33];

/// As [`std::fs::rename`]. Windows refuses that while a browser or a virus scanner reads either file, so there it
/// is tried again for some seconds.
pub fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    let rename = || std::fs::rename(from, to);
    if cfg!(windows) {
        once_free(rename, Duration::from_millis(10))
    } else {
        rename()
    }
}

fn once_free(attempt: impl FnMut() -> io::Result<()>, first_pause: Duration) -> io::Result<()> {
    let is_in_use = |error: &io::Error| error.raw_os_error().is_some_and(|code| IN_USE.contains(&code));
    let pauses = ExponentialBuilder::new()
        .with_min_delay(first_pause)
        .with_max_times(9);
    match attempt.retry(pauses).when(is_in_use).call() {
        Err(error) if is_in_use(&error) => Err(io::Error::new(
            error.kind(),
            format!("{error}; if another program has it open, close that and try again"),
        )),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_failures(code: i32, count: usize) -> io::Result<()> {
        let mut failures = std::iter::repeat_n(code, count).map(io::Error::from_raw_os_error);
        once_free(|| failures.next().map_or(Ok(()), Err), Duration::ZERO)
    }

    #[test]
    fn only_a_file_in_use_is_waited_for() {
        assert!(after_failures(32, 3).is_ok());
        assert!(
            after_failures(32, 99)
                .unwrap_err()
                .to_string()
                .contains("close that")
        );
        assert!(after_failures(2, 1).is_err());
    }
}
