"""`publish --site`, served under a sub-path by a plain file server, in Chromium and in Firefox."""

import io
import json
import random
import subprocess
from itertools import islice

import chess
import chess.pgn
import numpy as np
import pytest
from browser import drag, exported, load, look, press, type_move
from conftest import TEST_GAMES, slow
from firefox import firefox
from playwright.sync_api import expect
from server import Server

from bench.reviewing import games_in
from bench.site import places_in, served

TITLE = "</title><script>alert(1)</script> {site} & owl's"
MOVES = "([fens, options]) => Promise.all(fens.map((fen) => chessmarro.move(fen, options)))"
EVALUATIONS = "(places) => Promise.all(places.map((place) => chessmarro.evaluate(...place)))"
RARE = [
    "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1",
    "r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1",
    "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2",
    "1n2k3/P7/8/8/8/8/8/4K3 w - - 0 1",
    "4k3/8/8/8/8/8/p7/1N2K3 b - - 0 1",
]
# Both browsers run these, so they work the page from inside. Engines do not wait for the eye to follow.
HELPERS = """async () => {
    const usual = setTimeout;
    window.setTimeout = (work, delay) => usual(work, delay === 350 ? 0 : delay);
    window.until = async (find) => {
        while (!find()) await new Promise((done) => usual(done, 20));
        return find();
    };
    window.named = (selector, text) => [...document.querySelectorAll(selector)].filter((item) => item.textContent.trim().startsWith(text));
    window.enter = async (field, value) => {
        field.value = value;
        for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
        await new Promise((done) => usual(done, 50));
    };
    await until(() => document.querySelector(".board") && named("option", "classic").length);
}"""
WHOLE_GAME = """async ([white, black]) => {
    const choose = (label, place, value) => enter(named("label", label)[place].querySelector("select"), value);
    await choose("Level", named("label", "Level").length - 1, black);
    if (named("label", "Level").length === 1) await choose("White", 0, "network");
    await choose("Level", 0, white);
    named("button", "New game")[0].click();
    await until(() => document.querySelector("h1").textContent.includes("to move"));
    await until(() => !document.querySelector("h1").textContent.includes("to move"));
    return JSON.parse(localStorage["chessmarro.games/user/repo/" + location.hash.split("/")[2]]).tree;
}"""
COACHED = """async () => {
    named("label", "Comment on my moves")[0].click();
    await enter(named("label", "Black")[0].querySelector("select"), "");
    await enter(named("label", "FEN or PGN")[0].querySelector("textarea"), "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6");
    named("button", "Load")[0].click();
    const coached = (await until(() => document.querySelector(".verdict"))).textContent;
    named("a", "Review this game")[0].click();
    return [coached, (await until(() => document.querySelector(".moves .blunder"))).textContent];
}"""


@pytest.fixture
def publish(chessmarro):
    with served(chessmarro.folder) as url:

        def publish(model, *options):
            chessmarro("publish", model, "--site", "user/repo", *options)
            return f"{url}user/repo/"

        yield publish


@pytest.fixture(params=["chromium", "firefox"])
def starters_site(request, publish, tmp_path):
    if request.param == "chromium":
        page = request.getfixturevalue("visit")(publish("starter"))
        page.evaluate(HELPERS)
        yield page
        return
    with firefox(tmp_path) as page:
        page.goto(publish("starter"))
        page.evaluate(HELPERS)
        yield page


def positions(count):
    boards = [node.board() for game in islice(games_in(TEST_GAMES), 40) for node in game.mainline()]
    fens = sorted({board.fen() for board in boards if not board.is_game_over()})
    return RARE + random.Random(0).sample(fens, count - len(RARE))


def predicted(chessmarro, model, fens, *options):
    chessmarro.write("fens.csv", "fen\n" + "\n".join(fens))
    return [
        item["move"]
        for item in chessmarro("predict", model, "fens.csv", "--device", "cpu", *options)["predictions"]
    ]


def centred_logits(evaluation):
    logits = np.log([item["share"] for item in sorted(evaluation["policy"], key=lambda item: item["move"])])
    return np.append(logits - logits.mean(), evaluation["value"])


def test_its_logits_are_the_programs_and_it_coaches_and_reviews(chessmarro, starters_site):
    places = random.Random(0).sample(list(places_in(islice(games_in(TEST_GAMES), 40), 0)), 500 - len(RARE))
    places += [(fen, []) for fen in RARE]
    ours = starters_site.evaluate(EVALUATIONS, places)
    with Server(chessmarro) as server:
        theirs = [server("POST", "evaluate", {"fens": [fen], "moves": [moves]})[0] for fen, moves in places]
    errors = [abs(centred_logits(a) - centred_logits(b)).max() for a, b in zip(ours, theirs, strict=True)]
    print("largest difference:", max(errors))
    assert max(errors) < 1e-4

    coached, marked = starters_site.evaluate(COACHED)
    assert "This allows 4. Qxf7#, which is mate." in coached and marked == "Nf6?? "


@pytest.mark.parametrize("pairs", [[(3, 1)], slow([(1, 6), (5, 2), (3, 4)])], ids=["two", "all"])
def test_it_plays_whole_games_at_its_levels(starters_site, pairs):
    for levels in pairs:
        tree, board = starters_site.evaluate(WHOLE_GAME, levels), chess.Board()
        for node in tree["nodes"][1:]:
            board.push_uci(node["move"])
        assert tree["result"] == board.result(claim_draw=True) != "*"
        assert [node["by"] for node in tree["nodes"][1:3]] == [f"Chessmarro ({item})" for item in levels]


@pytest.mark.parametrize("name, count", [("generated/games", 1), slow("games/lichess-2018-2022-club", 20)])
def test_its_labels_are_the_programs(chessmarro, starters_site, find, name, count):
    source = find(f"{name}.pgn.zst")
    theirs = chessmarro("review", source, "--games", count)["games"]
    ours = [
        starters_site.evaluate("(pgn) => chessmarro.review(pgn)", str(game))
        for game in islice(games_in(source), count)
    ]
    labels = [[move["label"] for game in games for move in game["moves"]] for games in [ours, theirs]]
    print(len(labels[0]), "moves")
    assert labels[0] == labels[1] and "mistake" in labels[0]


def test_a_script_gets_predicts_moves_and_a_person_plays_offline(chessmarro, visit):
    chessmarro("publish", "starter-1", "--site", "user/repo", "--title", TITLE)
    with served(chessmarro.folder) as url:
        page = visit(f"{url}user/repo/index.html")
        expect(page.locator("header strong")).to_contain_text(TITLE)
        expect(page.get_by_text("works with no connection")).to_be_visible()
    page.goto(f"{url}user/repo/")
    expect(page.locator(".board")).to_be_visible()
    fens = positions(200)
    assert page.evaluate(MOVES, [fens, {}]) == predicted(chessmarro, "starter-1", fens)

    policy = chessmarro("predict", "starter-1", "startpos")["policy"]
    first, second = list(policy)[:2]
    options = {"temperature": 1, "topP": policy[first] + policy[second] / 2}
    assert set(page.evaluate(MOVES, [[chess.STARTING_FEN] * 60, options])) == {first, second}

    drag(page, "f2f3")
    expect(page.locator(".moves span")).to_have_count(2)
    type_move(page, "g4")
    expect(page.locator(".moves span")).to_have_count(4)
    look(page, "site")
    assert chess.pgn.read_game(io.StringIO(exported(page))).headers["Black"] == f"{TITLE} (2)"
    assert page.get_by_label("Plays like").count() == 0
    page.get_by_label("Language").select_option("es")
    press(page, "Por dentro")
    expect(page.locator("details.branch").first).to_be_visible()
    subprocess.run(
        ["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=chessmarro.folder / "user/repo", check=True
    )


def test_practice_follows_the_book_and_says_where_it_was_left(chessmarro, publish, visit):
    page, game = visit(publish("starter")), '[White "{}"]\n[Black "{}"]\n\n{} *\n\n'
    moves, note = page.locator(".moves span"), page.locator(".book")
    page.get_by_text("Practise an opening").click()
    page.get_by_label("Book").select_option("e4 e5 Nf3 Nc6 Bb5 a6")
    press(page, "Practise as Black")
    expect(moves).to_have_text(["1. e4"])
    type_move(page, "e5")
    expect(moves.last).to_have_text("2. Nf3")
    expect(note).to_have_text("The game is in the book.")
    type_move(page, "d6")
    expect(moves).to_have_count(5)
    page.reload()
    expect(note).to_contain_text("You left the book with 2... d6. It has Nc6")
    look(page, "practice")
    press(page, "Review this game")
    expect(page.locator(".graph")).to_be_visible()
    expect(note).to_contain_text("2... d6")

    # Only the moves that Hare played as Black count, three times in four a6.
    games = [("a", "Hare", "1. a3 a6 (1... b6)")] * 3 + [("b", "hare", "1. a3 h6"), ("Hare", "c", "1. a3 g6")]
    press(page, "Play")
    page.get_by_text("Practise an opening").click()
    file = chessmarro.write("hare.pgn", "".join(game.format(*parts) for parts in games))
    page.get_by_label("Use a PGN file").set_input_files(file)
    expect(page.get_by_label("Whose moves")).to_have_value("Hare")
    look(page, "practice-form")
    press(page, "Practise as White")
    expect(moves).to_have_count(0)
    for chance, reply in [(0.74, "a6"), (0.76, "h6")]:
        page.evaluate("(chance) => { Math.random = () => chance }", chance)
        type_move(page, "a3")
        expect(note).to_contain_text(f"The book ends after 1... {reply}.")
        press(page, "Take back")


def test_a_site_that_is_published_again_replaces_the_kept_one(chessmarro, publish, visit, run):
    page = visit(publish("starter-1"))
    expect(page.get_by_text("works with no connection")).to_be_visible()
    load(page, "1. d4 d5")
    expect(page.locator(".moves span")).to_have_count(2)
    publish(run, "--force")
    assert "identify that person" in chessmarro.messages
    # The file server tells a changed page by its time, in whole seconds.
    subprocess.run(["touch", "-d", "1 minute", chessmarro.folder / "user/repo/index.html"], check=True)
    page.reload()
    expect(page.locator(".moves span")).to_have_count(2)
    expect(page.get_by_label("Plays like")).to_have_value("1500")
    fens = positions(150)
    low, high = (page.evaluate(MOVES, [fens, {"elo": elo}]) for elo in [400, 2800])
    assert low != high and high == predicted(chessmarro, run, fens, "--elo", 2800)
    assert "--force" in chessmarro.fails("publish", "starter", "--site", "user/repo")


def test_maia_runs_on_a_site(chessmarro, publish, visit, data):
    maia = data / "networks/maia-1500.pb.gz"
    page = visit(publish(maia))
    expect(page.locator(".board")).to_be_visible()
    fens = positions(50)
    assert page.evaluate(MOVES, [fens, {}]) == predicted(chessmarro, maia, fens)


def test_the_game_that_the_first_release_kept_opens_whole(publish, visit):
    page = visit(publish("starter"))
    seats = {"white": {"model": "network", "level": 4}, "black": {"model": "", "level": 4}, "below": "black"}
    moves, lines = ["e2e4", "c7c5", "g1f3"], [["e2e4", "e7e5"], ["e2e4", "c7c5", "g1f3"], ["d2d4"]]
    old = {"start": chess.STARTING_FEN, "moves": moves, "lines": lines, "isPaused": False} | seats
    page.evaluate(
        "(old) => { localStorage.clear(); localStorage['chessmarro.site/user/repo/'] = old }", json.dumps(old)
    )
    for _ in range(2):
        page.reload()
        expect(page.locator(".moves")).to_have_text("1. e4 (1. d4 )1... c5 (1... e5 )2. Nf3")
        expect(page.locator(".games li")).to_have_count(1)
    expect(page.locator(".orientation-black")).to_be_visible()


def test_a_failure_to_load_is_shown(chessmarro, publish, visit):
    url, folder = publish("starter"), chessmarro.folder / "user/repo"
    for name, change, cause in [
        ("network.bin", lambda item: item[:-1] + b"x", "network.bin: it does not match its SHA-256 sum"),
        ("engine.wasm", None, "engine.wasm: the server answers 404"),
        ("site.js", lambda item: item + b";", "has been changed"),
    ]:
        content = (folder / name).read_bytes()
        (folder / name).write_bytes(change(content)) if change else (folder / name).unlink()
        page = visit(url)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        assert page.locator(".board").count() == 0
        (folder / name).write_bytes(content)
