//! The day of a game, as the number YYYYMMDD.

/// Reads PGN's `2024.03.??`, a date that starts with its year, or seconds or milliseconds since 1970. An unknown
/// month or day is 0.
pub(crate) fn parse_date(text: &str) -> Option<u32> {
    let text = text.trim();
    if text.len() > 8
        && let Ok(number) = text.parse::<f64>()
    {
        let seconds = if number > 1e11 { number / 1e3 } else { number };
        let day = arrow_array::temporal_conversions::timestamp_s_to_datetime(seconds as i64)?;
        return parse_date(&format!("{:?}", day.date()));
    }
    let digits = |range: std::ops::Range<usize>| text.get(range)?.parse::<u32>().ok();
    let (month, day) = if text.len() == 8 && digits(0..8).is_some() {
        (digits(4..6), digits(6..8))
    } else {
        let mut parts = text.get(4..)?.split(['.', '-', '/', ' ', 'T']).skip(1);
        let mut next = || parts.next()?.parse().ok();
        (next(), next())
    };
    let (year, month, day) = (digits(0..4)?, month.unwrap_or(0), day.unwrap_or(0));
    ((1_000..3_000).contains(&year) && month <= 12 && day <= 31).then_some(10_000 * year + 100 * month + day)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_reads_the_same_in_each_spelling() {
        for text in [
            "2017.08.31",
            "2017-8-31",
            "20170831",
            "2017-08-31T19:06:40Z",
            "1504210000",
            "1.50421E+12",
        ] {
            assert_eq!(parse_date(text), Some(20_170_831), "{text}");
        }
        assert_eq!(parse_date("1619.??.??"), Some(16_190_000));
        for unknown in ["", "????.??.??", "01/02/2017", "June 2017"] {
            assert_eq!(parse_date(unknown), None, "{unknown}");
        }
    }
}
