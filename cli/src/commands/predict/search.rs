//! `predict` with a search.

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_html::{count, move_name};
use chessmarro_play::{Game, Limits, Line, Player, Searcher};
use serde_json::{Map, Value, json};

use super::{MOVES_SHOWN, answer_json, value_text};
use crate::console::Console;
use crate::running::with_setup;

pub(super) fn one(searcher: &Searcher, game: &Game, console: &Console) -> Result<()> {
    let position = game.position();
    let mut player = Player::new(&searcher.engine, searcher.style);
    let bar = console.bar("searching");
    let nodes = searcher.nodes.unwrap_or(player.usual_nodes());
    let limits = Limits::nodes(nodes);
    let analysis = player.choose(game, &limits, &mut |analysis| {
        let progress = chessmarro_io::Progress::new(analysis.nodes, analysis.nodes, nodes);
        if bar.follow(progress).is_break() {
            limits.signals.stop();
        }
    })?;
    drop(bar);
    let prediction = chessmarro_play::prediction_of(&analysis, position);
    let mate = analysis.score().and_then(|score| score.mate());
    let mut text = format!(
        "move {}, {}, after {}\n",
        analysis
            .lines
            .first()
            .map_or("none (the game is over)".to_owned(), |line| line
                .uci()
                .to_string()),
        value_text(&prediction),
        plural(count(analysis.nodes), "node")
    );
    for line in analysis.lines.iter().take(MOVES_SHOWN) {
        let score = line
            .score
            .mate()
            .map_or(format!("{:+.3}", line.score.value()), |moves| format!("#{moves}"));
        let game = Game::of(position.clone(), &line.moves);
        let name = move_name(position, line.uci());
        let uci = line.uci().to_string();
        let onward = game.san()[1..].join(" ");
        text += &format!(
            "  {name:7} {uci:5} {:5.1}% {score:>6}  {onward}\n",
            100.0 * line.share
        );
    }
    let setting = searcher.setting().unrated();
    text += &format!("setting: {setting}\n");
    let mut json = answer_json(&prediction);
    json["nodes"] = analysis.nodes.into();
    json["setting"] = json!(setting);
    json["mate"] = json!(mate);
    json["line"] = json!(analysis.lines.first().map(Line::uci_texts).unwrap_or_default());
    json["visits"] = Value::Object(
        analysis
            .lines
            .iter()
            .map(|line| (line.uci().to_string(), line.visits.into()))
            .collect::<Map<_, _>>(),
    );
    if let Some(evaluator) = searcher.engine.network() {
        json = with_setup(json, evaluator.setup());
    }
    console.result(&json, text)
}
