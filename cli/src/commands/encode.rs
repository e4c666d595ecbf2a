//! `chessmarro encode`

use chessmarro_chess::FenText;
use chessmarro_chess::encoding::{Planes, policy_index};
use clap::Args;
use serde_json::{Map, json};
use shakmaty::Position;
use shakmaty::uci::UciMove;

use super::parse_position;
use crate::console::Console;

const PLANES_ACROSS: usize = 4;

#[derive(Args)]
pub struct Encode {
    /// The position as a FEN, with or without quotes, or startpos
    #[arg(value_name = "FEN", required = true)]
    fields: Vec<String>,
}

impl Encode {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let position = parse_position(&self.fields.join(" "))?;
        let planes: Vec<String> = Planes::of(&position)
            .0
            .iter()
            .map(|plane| format!("{:064b}", plane.reverse_bits()))
            .collect();
        let legal = position.legal_moves().into_iter().map(UciMove::from_standard);
        let moves: Map<_, _> = legal
            .map(|uci| (uci.to_string(), policy_index(uci).into()))
            .collect();

        let (filled, empty): (Vec<_>, Vec<_>) = planes
            .iter()
            .enumerate()
            .partition(|(_, cells)| cells.contains('1'));
        let mut text = String::new();
        for across in filled.chunks(PLANES_ACROSS) {
            let line = |cell: &dyn Fn(usize, &str) -> String| {
                across
                    .iter()
                    .map(|(plane, cells)| format!("{:20}", cell(*plane, cells)))
                    .collect::<String>()
                    .trim_end()
                    .to_owned()
                    + "\n"
            };
            text += &line(&|plane, _| format!("{plane} {}", title(plane)));
            for row in 0..8 {
                text += &line(&|_, cells| cells[8 * row..][..8].replace('0', ". ").replace('1', "1 "));
            }
            text += "\n";
        }
        let indices: Vec<_> = moves
            .iter()
            .map(|(uci, index)| format!("{uci}={index}"))
            .collect();
        text += &format!(
            "The other {} planes are all zeros.\nPolicy indices: {}",
            empty.len(),
            indices.join(" ")
        );
        console.result(
            &json!({ "fen": FenText::of(&position).as_str(), "planes": planes, "moves": moves }),
            text,
        )
    }
}

fn title(plane: usize) -> String {
    match plane {
        ..12 => format!(
            "{} {}",
            ["white", "black"][plane % 2],
            ["pawn", "knight", "bishop", "rook", "queen", "king"][plane / 2]
        ),
        12 => "white to move".to_owned(),
        13..69 => format!(
            "move {} {}",
            (plane - 13) / 8 + 1,
            ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][(plane - 13) % 8]
        ),
        _ => format!(
            "knight {}",
            ["NNE", "ENE", "ESE", "SSE", "SSW", "WSW", "WNW", "NNW"][plane - 69]
        ),
    }
}
