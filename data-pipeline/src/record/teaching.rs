//! A network's answer, as a dataset holds it beside a row's own move and value.

use shakmaty::uci::UciMove;
use shakmaty::{Role, Square};

/// These hold about 99% of a policy.
const MAX_MOVES: usize = 16;
const PARTS: f32 = 1_000.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Teaching {
    /// The likeliest moves first, with their probabilities in whole thousandths.
    pub policy: Vec<(UciMove, f32)>,
    /// In −1…1.
    pub value: Option<f32>,
}

impl Teaching {
    /// `policy` has the likeliest moves first.
    pub fn new(policy: &[(UciMove, f32)], value: Option<f32>) -> Self {
        let round = |number: f32| (number * PARTS).round() / PARTS;
        let rounded = policy
            .iter()
            .take(MAX_MOVES)
            .map(|&(uci, share)| (uci, round(share)));
        Teaching {
            policy: rounded.filter(|&(_, share)| share > 0.0).collect(),
            value: value.map(round),
        }
    }

    /// Two little-endian 16-bit numbers for each move: `from + 64 × to + 4096 × promotion`, and its thousandths.
    pub fn policy_bytes(&self) -> Vec<u8> {
        let numbers = |&(uci, share): &(UciMove, f32)| {
            let [from, to] = [uci.from(), uci.to()].map(|square| square.map_or(0, u16::from));
            let promotion = uci.promotion().map_or(0, u16::from);
            [from | to << 6 | promotion << 12, (share * PARTS).round() as u16]
        };
        self.policy
            .iter()
            .flat_map(numbers)
            .flat_map(u16::to_le_bytes)
            .collect()
    }

    /// Reads [`policy_bytes`](Self::policy_bytes). An entry that cannot be one is `None`.
    pub fn moves_in(bytes: &[u8]) -> impl Iterator<Item = Option<(UciMove, f32)>> {
        bytes.chunks(4).map(|entry| {
            let &[a, b, c, d] = entry else { return None };
            let code = u32::from(u16::from_le_bytes([a, b]));
            let share = f32::from(u16::from_le_bytes([c, d])) / PARTS;
            let uci = UciMove::Normal {
                from: Square::new(code % 64),
                to: Square::new(code / 64 % 64),
                promotion: Role::try_from(code >> 12).ok(),
            };
            (share > 0.0 && share <= 1.0).then_some((uci, share))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_comes_back_from_its_bytes() {
        let uci = |text: &str| text.parse::<UciMove>().unwrap();
        let teaching = Teaching::new(
            &[
                (uci("h7g8q"), 0.7504),
                (uci("a1a2"), 0.2492),
                (uci("e1g1"), 0.0004),
            ],
            None,
        );
        assert_eq!(teaching.policy, [(uci("h7g8q"), 0.75), (uci("a1a2"), 0.249)]);
        let bytes = teaching.policy_bytes();
        assert_eq!(bytes[4..], [0, 2, 249, 0]);
        assert_eq!(
            Teaching::moves_in(&bytes).collect::<Option<_>>(),
            Some(teaching.policy)
        );
        assert_eq!(Teaching::moves_in(&bytes[..7]).last(), Some(None));
    }
}
