//! Numbers as they are written for people.

/// A number with its thousands marked: `12,345`.
pub fn count(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

/// A share as `12.3%`, or `-` where there is none.
pub fn percent(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

/// A number to three places, or `-` where there is none.
pub fn decimal(number: Option<f64>) -> String {
    number.map_or("-".to_owned(), |number| format!("{number:.3}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(count(999), "999");
        assert_eq!(count(12_003_045), "12,003,045");
        assert_eq!(percent(Some(0.1234)), "12.3%");
        assert_eq!(decimal(None), "-");
    }
}
