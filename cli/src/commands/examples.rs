//! The examples at the end of each command's `--help`.

/// Each line starts with its command.
const EXAMPLES: &str = "\
prepare games.pgn -o games.parquet
prepare lichess:2013-01 --min-rating 1800 --limit 1000000 -o strong.parquet
inspect games.parquet
inspect run
encode \"6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1\"
label positions.parquet -o labelled.parquet --engine stockfish --nodes 20000
train games.parquet -o run --time 10m
train games.parquet -o run --resume
train games.parquet -o run --time 1h --gpus 2
finetune starter class.pgn -o class
finetune starter games.parquet -o rated --set rating=1500 --set inputs=moves
sweep games.parquet -o sweep --time 1m --try learning_rate=0.002,0.004,0.008 --try blocks=1,2
compare sweep --html sweep.html
eval run starter --on pre-mate --html scores.html
eval run --on games.parquet --held-out
predict starter startpos
predict maia-1500.pb.gz startpos --moves \"1. e4 e5 2. Nf3\"
predict run \"k7/8/2K5/8/8/8/8/7R w - -\" --nodes 800
export run -o network.onnx
publish run --to hf:user/repo --license mit
publish run --site site --title \"Play my network\"
publish run --site hf:user/space --public
uci run --level 3
tournament run starter level:3 classic --games 20 -o cup
selfplay run --games 100 -o examples.parquet
review game.pgn -o report.html
review class.pgn -o report.html -o annotated.pgn --engine stockfish --to-scenarios classroom
review game.pgn -o report.html --rollouts 50
profile class.pgn -o profiles.html
profile lichess:@USER -o profile.html
serve classroom --host 0.0.0.0
bench starter
doctor
completions bash > ~/.local/share/bash-completion/completions/chessmarro";

pub fn with_examples(program: clap::Command) -> clap::Command {
    program.mut_subcommands(|command| {
        let examples = EXAMPLES
            .lines()
            .filter(|line| line.split(' ').next() == Some(command.get_name()));
        let lines: String = examples.map(|line| format!("\n  chessmarro {line}")).collect();
        let notes = command
            .get_after_help()
            .map(|notes| format!("{notes}\n\n"))
            .unwrap_or_default();
        command.after_help(format!("{notes}Examples:{lines}"))
    })
}
