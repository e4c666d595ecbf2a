"""The commands, each from its start to its exit."""

import json
import re
import shutil
import tempfile
import time
from typing import Any

import chess
import chess.engine
import pyarrow.parquet as pq

from ..peers.convert import convert
from ..program import CHESSMARRO, run, serving
from .classroom import classroom_of, folder_of
from .inputs import Inputs, counted, plies_in
from .references import Reference, References, Row, Timing, requested, seconds_of, timed

CPU = "--device", "cpu"
MOST_MOVES = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
PEER_GAMES = 50
LABEL_NODES = 5_000
GAME_NODES = 16


def _command(inputs: Inputs, *arguments: object) -> tuple[Any, float]:
    """Its JSON, and its seconds."""
    done, seconds = timed(lambda: inputs.setting.chessmarro(*arguments))
    return done.json, seconds


def prepare(inputs: Inputs, _: References) -> Timing:
    few = inputs.pgn(inputs.games(PEER_GAMES, PEER_GAMES))
    done, seconds = _command(
        inputs, "prepare", inputs.pick(few, inputs.setting.games), *inputs.output("p.parquet")
    )
    converted, peer = timed(lambda: convert(few, inputs.folder / "peer.parquet"))
    peer *= done["positions"] / converted / inputs.setting.threads
    return Timing(
        counted(done["games"], "game"), seconds, Reference("python-chess on every core, scaled", peer)
    )


def inspect(inputs: Inputs, _: References) -> Timing:
    data, positions = inputs.dataset(5_000, 2_000_000)
    floor = Reference("pyarrow reading the file", seconds_of(lambda: pq.read_table(data)))
    return Timing(counted(positions, "position"), _command(inputs, "inspect", data)[1], floor)


def inspect_model(inputs: Inputs, references: References) -> Timing:
    model, name = inputs.model()
    return Timing(name, _command(inputs, "inspect", model)[1], references.startup)


def encode(inputs: Inputs, references: References) -> Timing:
    done, seconds = _command(inputs, "encode", inputs.pick("startpos", MOST_MOVES))
    return Timing(counted(len(done["moves"]), "legal move"), seconds, references.startup)


def label(inputs: Inputs, references: References) -> Timing:
    data, positions = inputs.dataset(100, 2_000)
    done, seconds = _command(
        inputs, "label", data, "--nodes", LABEL_NODES, *inputs.output("labelled.parquet")
    )
    what = f"{counted(positions, 'position')} of {LABEL_NODES:,} nodes"
    return Timing(what, seconds, references.classic(done["searched"] * LABEL_NODES))


def label_by_model(inputs: Inputs, references: References) -> Timing:
    data, positions = inputs.dataset(100, 10_000)
    _, seconds = _command(inputs, "label", data, "--model", "starter", *CPU, *inputs.output("taught.parquet"))
    return Timing(counted(positions, "position"), seconds, references.network(positions))


def train(inputs: Inputs, _: References) -> Timing:
    (data, positions), asked = inputs.dataset(20_000, 2_000_000), inputs.pick(1, 5)
    seconds = _command(inputs, "train", data, "--time", f"{asked}s", *CPU, *inputs.output("run"))[1]
    return Timing(f"{asked} s on {counted(positions, 'position')}", seconds, requested(asked))


def finetune(inputs: Inputs, _: References) -> Timing:
    games = inputs.games(2, 30)
    done, seconds = _command(inputs, "finetune", "starter", inputs.pgn(games), *CPU, *inputs.output("tuned"))
    floor = Reference("its training steps alone", done["positions"] / done["positions_per_second"])
    return Timing(counted(len(games), "game"), seconds, floor)


def sweep(inputs: Inputs, _: References) -> Timing:
    data, seeds = inputs.dataset(20_000, 2_000_000)[0], inputs.pick(1, 2)
    grid = "--try", "learning_rate=0.002,0.004", "--seeds", seeds, "--time", "1s"
    done, seconds = _command(inputs, "sweep", data, *grid, *CPU, *inputs.output("sweep"))
    runs = sum(len(group["runs"]) for group in done["groups"])
    return Timing(f"{runs} runs of 1 s", seconds, requested(runs / min(runs, inputs.setting.threads)))


def compare(inputs: Inputs, references: References) -> Timing:
    folder, runs = inputs.folder / "runs", inputs.pick(2, 100)
    for number in range(runs):
        shutil.copytree(inputs.tiny_run, folder / str(number))
    seconds = _command(inputs, "compare", folder, *inputs.output("runs.html", "--html"))[1]
    return Timing(counted(runs, "run"), seconds, references.startup)


def _eval(inputs: Inputs, references: References, suite: object, name: str) -> Timing:
    done, seconds = _command(inputs, "eval", "starter", "--on", suite, *CPU)
    positions = done["results"][0]["positions"]
    return Timing(f"{name}, {counted(positions, 'position')}", seconds, references.network(positions))


def eval_on_games(inputs: Inputs, references: References) -> Timing:
    return _eval(inputs, references, inputs.dataset(100, 10_000)[0], "a dataset")


def eval_on_mates(inputs: Inputs, references: References) -> Timing:
    suite = inputs.pick("classics", "pre-mate")
    return _eval(inputs, references, suite, f"`{suite}`")


def predict(inputs: Inputs, references: References) -> Timing:
    data, positions = inputs.dataset(1, 10_000)
    arguments = inputs.pick(("startpos",), (data, *inputs.output("predicted.parquet")))
    seconds = _command(inputs, "predict", "starter", *arguments, *CPU)[1]
    return Timing(counted(positions, "position"), seconds, references.network(positions))


def predict_by_search(inputs: Inputs, references: References) -> Timing:
    done, seconds = _command(
        inputs, "predict", "starter", "startpos", "--nodes", inputs.pick(100, 5_000), *CPU
    )
    return Timing(counted(done["nodes"], "node"), seconds, references.network(done["nodes"]))


def _writing(command: str, output: str, flag: str, *options: str) -> Row:
    """The row of a command that writes a model in another form."""

    def row(inputs: Inputs, references: References) -> Timing:
        model, name = inputs.model()
        seconds = _command(inputs, command, model, *options, *inputs.output(output, flag))[1]
        return Timing(name, seconds, references.loading(model))

    return row


def uci(inputs: Inputs, references: References) -> Timing:
    nodes = inputs.pick(1, 5_000)

    def first_move() -> None:
        command = [str(CHESSMARRO), "uci", *CPU, "--threads", str(inputs.setting.threads)]
        with chess.engine.SimpleEngine.popen_uci(command) as engine:
            engine.play(chess.Board(), chess.engine.Limit(nodes=nodes))

    return Timing(
        f"a first move of {counted(nodes, 'node')}", seconds_of(first_move), references.network(nodes)
    )


def tournament(inputs: Inputs, references: References) -> Timing:
    players, games = ("starter,name=one", "starter,name=other,elo=1200"), inputs.pick(2, 10)
    options = "--games", games, "--nodes", GAME_NODES, "--openings", "none", "--temperature", 1, *CPU
    seconds = _command(inputs, "tournament", *players, *options, *inputs.output("cup"))[1]
    _, *records = (inputs.folder / "cup/games.jsonl").read_text().splitlines()
    plies = sum(len(json.loads(record)["moves"].split()) for record in records)
    return Timing(f"{games} games at {GAME_NODES} nodes", seconds, references.network(plies * GAME_NODES))


def selfplay(inputs: Inputs, references: References) -> Timing:
    options = "--games", inputs.pick(1, 10), "--nodes", GAME_NODES, *CPU
    done, seconds = _command(inputs, "selfplay", *options, *inputs.output("selfplay.parquet"))
    what = f"{counted(done['games'], 'game')} at {GAME_NODES} nodes"
    return Timing(what, seconds, references.network(done["positions"] * GAME_NODES))


def review(inputs: Inputs, references: References) -> Timing:
    games = inputs.games(1, 2)
    seconds = _command(inputs, "review", inputs.pgn(games), *CPU, *inputs.output("review.html"))[1]
    return Timing(counted(len(games), "game"), seconds, references.stockfish(plies_in(games)))


def profile(inputs: Inputs, references: References) -> Timing:
    games = inputs.games(1, 5)
    options = "--player", "student", *CPU, "--threads", inputs.setting.threads
    with tempfile.TemporaryDirectory() as cache:
        done = run(CHESSMARRO, "profile", inputs.pgn(games), *options, CHESSMARRO_CACHE=cache)
    return Timing(counted(len(games), "game"), done.seconds, references.stockfish(plies_in(games)))


def rating(inputs: Inputs, references: References) -> Timing:
    games = inputs.games(1, 20)
    seconds = _command(inputs, "profile", inputs.pgn(games), "--player", "student", "--rating-only", *CPU)[1]
    return Timing(counted(len(games), "game"), seconds, references.network(plies_in(games) // 2))


def serve(inputs: Inputs, references: References) -> Timing:
    """Until it prints its address."""
    _, contents = classroom_of(inputs)
    copy = shutil.copytree(folder_of(inputs), inputs.folder / "reopened")
    start = time.perf_counter()
    with serving(CHESSMARRO, copy, *CPU, "--threads", inputs.setting.threads):
        seconds = time.perf_counter() - start
    return Timing(contents, seconds, references.loading("starter"))


def bench(inputs: Inputs, _: References) -> Timing:
    milliseconds = inputs.pick(50, 300)
    done, seconds = _command(inputs, "bench", "--backend", "native", "--time", f"{milliseconds}ms")
    batches = len(done["inference"])
    return Timing(
        f"{batches} batch sizes, {milliseconds} ms each", seconds, requested(batches * milliseconds / 1e3)
    )


def doctor(inputs: Inputs, references: References) -> Timing:
    seconds = _command(inputs, "doctor", *inputs.pick([], ["starter"]))[1]
    return Timing(inputs.pick("no model", "`starter`"), seconds, references.startup)


def completions(inputs: Inputs, references: References) -> Timing:
    shell = inputs.pick("bash", "zsh")
    return Timing(shell, _command(inputs, "completions", shell)[1], references.startup)


def help_text(inputs: Inputs, references: References) -> Timing:
    topic = inputs.pick("encode", "sweep")
    return Timing(f"of `{topic}`", seconds_of(lambda: run(CHESSMARRO, "help", topic)), references.startup)


#: Each name begins with its command.
ROWS: dict[str, Row] = {
    "prepare": prepare,
    "inspect DATASET": inspect,
    "inspect MODEL": inspect_model,
    "encode": encode,
    "label": label,
    "label --model": label_by_model,
    "train": train,
    "finetune": finetune,
    "sweep": sweep,
    "compare": compare,
    "eval on games": eval_on_games,
    "eval on mates": eval_on_mates,
    "predict": predict,
    "predict --nodes": predict_by_search,
    "export": _writing("export", "fp32.onnx", "-o"),
    "export --precision int8": _writing("export", "int8.onnx", "-o", "--precision", "int8"),
    "publish --to": _writing("publish", "published", "--to"),
    "publish --site": _writing("publish", "site", "--site"),
    "uci": uci,
    "tournament": tournament,
    "selfplay": selfplay,
    "review": review,
    "profile": profile,
    "profile --rating-only": rating,
    "serve": serve,
    "bench": bench,
    "doctor": doctor,
    "completions": completions,
    "help": help_text,
}
TIMED = {name.split()[0] for name in ROWS}


def untimed() -> list[str]:
    """The commands that the program lists and that have no row."""
    listing = run(CHESSMARRO, "--help").output.split("Commands:\n")[1].split("\n\n")[0]
    listed = re.findall(r"^  (\S+)", listing, re.MULTILINE)
    return sorted(set(listed) - TIMED)
