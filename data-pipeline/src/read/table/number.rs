//! Numbers with a point or a comma as their decimal mark, and the other between thousands.

use chessmarro_chess::value::parse_finite;

/// The mark that a column uses for decimals. It decides only cells such as `1,234`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mark {
    #[default]
    Point,
    Comma,
    /// The column has whole numbers only.
    Neither,
}

/// The lone mark of a number that could be either thousands or three decimals.
fn doubtful_mark(text: &str) -> Option<Mark> {
    let (whole, rest) = text.trim_start_matches(['+', '-']).split_once(['.', ','])?;
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_doubtful = (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && rest.len() == 3
        && is_digits(whole)
        && is_digits(rest);
    is_doubtful.then(|| {
        if text.contains('.') {
            Mark::Point
        } else {
            Mark::Comma
        }
    })
}

fn last_mark(text: &str) -> Option<Mark> {
    text.rfind(['.', ',']).map(|at| {
        if text.as_bytes()[at] == b'.' {
            Mark::Point
        } else {
            Mark::Comma
        }
    })
}

impl Mark {
    /// The error is a cell that nothing in the column explains.
    pub fn of_column<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Result<Mark, &'a str> {
        /// Pawns are seldom whole and this large; centipawns nearly always are.
        const LARGE: f32 = 20.0;
        let mut plain = cells
            .clone()
            .filter(|cell| doubtful_mark(cell).is_none() && Mark::Neither.read(cell).is_some());
        if let Some(mark) = plain.clone().find_map(last_mark) {
            return Ok(mark);
        }
        match cells
            .clone()
            .find(|cell| doubtful_mark(cell) == Some(Mark::Comma))
        {
            _ if plain.any(|cell| parse_finite(cell).is_some_and(|number| number.abs() > LARGE)) => {
                Ok(Mark::Neither)
            }
            Some(cell) => Err(cell),
            None => Ok(Mark::Point),
        }
    }

    pub fn read(self, text: &str) -> Option<f32> {
        if !text.contains([',', ' ', '\'']) && (self == Mark::Point || doubtful_mark(text).is_none()) {
            return parse_finite(text);
        }
        let is_decimal = doubtful_mark(text).is_none_or(|mark| mark == self);
        let at = text
            .rfind(['.', ','])
            .filter(|_| is_decimal)
            .unwrap_or(text.len());
        let mut groups = text[..at].split(['.', ',', ' ', '\'']);
        let mut digits = groups.next()?.to_owned();
        for group in groups {
            digits += Some(group).filter(|group| group.len() == 3)?;
        }
        parse_finite(&(digits + &text[at..].replace(',', ".")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_column_decides_what_a_lone_mark_means() {
        let last = |cells: &[&str]| Mark::of_column(cells.iter().copied()).ok()?.read(cells.last()?);
        assert_eq!(last(&["0,5", "1,234"]), Some(1.234));
        assert_eq!(last(&["0.5", "1,234"]), Some(1234.0));
        assert_eq!(last(&["-350", "-1.234"]), Some(-1234.0));
        assert_eq!(last(&["1.234"]), Some(1.234));
        assert_eq!(last(&["1.234,5"]), Some(1234.5));
        assert_eq!(last(&["+1 234"]), Some(1234.0));
        assert_eq!(last(&["1,234"]), None);
        assert_eq!(last(&["1,2,3"]), None);
    }
}
