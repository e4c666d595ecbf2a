"""The games that the pages keep: their trees, against python-chess, and that none is ever lost."""

import io
import json
import random

import chess
import chess.pgn
import pytest
from browser import exported, load, look, press, seat, type_move
from playwright.sync_api import expect
from server import Server

SCHOLAR = '[White "owl"]\n[Black "hare"]\n\n1. e4 e5 2. Bc4 {my plan} (2. d4) Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n'
STORED_TREE = "JSON.parse(localStorage['chessmarro.games/' + location.hash.split('/')[2]]).tree"


@pytest.fixture
def page(chessmarro, visit):
    with Server(chessmarro) as server:
        page = visit(server.url)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


def games_of(text):
    file = io.StringIO(text)
    return list(iter(lambda: chess.pgn.read_game(file), None))


def paths_of(node, before=()):
    paths = {before}
    for child in node.variations:
        paths |= paths_of(child, (*before, child.move.uci()))
    return paths


def shown_path(page):
    tree = page.evaluate(STORED_TREE)
    paths = [()]
    for node in tree["nodes"][1:]:
        paths.append((*paths[node["parent"]], node["move"]))
    cursor = page.evaluate("sessionStorage['chessmarro.cursor.' + location.hash.split('/')[2]] ?? '{}'")
    node = json.loads(cursor).get("node")
    return paths[tree["end"] if node is None else node], set(paths)


def board_after(fen, path):
    board = chess.Board(fen)
    for uci in path:
        board.push_uci(uci)
    return board


def with_undone(game):
    """Moves that were taken back are in a comment on the last one."""
    end = game.end()
    _, _, undone = " ".join(end.comments).partition("[%undone]")
    moves = undone.strip().translate({171: "{", 187: "}"})
    (rest,) = games_of(f'[FEN "{end.board().fen()}"]\n\n{moves} *')
    assert not rest.errors
    assert not undone or [other.move for other in end.parent.variations].count(end.move) == 1
    played = tuple(move.uci() for move in game.mainline_moves())
    return paths_of(game) | paths_of(rest, played)


@pytest.mark.parametrize(
    "seed, fen", [(1, chess.STARTING_FEN), (2, "r3k2r/pP3ppp/2n5/3pP3/8/5N2/P4PpP/R3K2R b KQkq - 3 17")]
)
def test_only_moves_at_the_end_and_take_backs_change_the_game(page, seed, fen):
    seat(page, "Black", "")
    if fen != chess.STARTING_FEN:
        load(page, fen)
        expect(page.locator(".board")).to_have_attribute("data-fen", fen)
    page.get_by_text("What would others play?").click()
    rng, played, seen, done = random.Random(seed), (), set(), set()
    for step in range(70):
        path, _ = shown_path(page)
        board = board_after(fen, path)
        expect(page.locator(".board")).to_have_attribute("data-fen", board.fen())
        kinds = ["move"] * 5 + ["take back", "jump", "key", "line", "end", "end", "reload"]
        kind = rng.choice(kinds) if len(played) > 2 else "move" if path == played else "end"
        if step % 30 == 29:
            for _ in played:
                press(page, "Take back")
            played = ()
        elif kind == "move" and not board.is_game_over():
            move = rng.choice(list(board.legal_moves))
            type_move(page, board.san(move))
            played += (move.uci(),) if path == played else ()
            seen.add((*path, move.uci()))
        elif kind == "take back":
            press(page, "Take back")
            played = played[:-1]
        elif kind == "jump":
            page.locator(".moves span").nth(rng.randrange(page.locator(".moves span").count())).click()
        elif kind in ["key", "end"]:
            keys = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home"]
            page.keyboard.press(rng.choice(keys) if kind == "key" else "End")
        elif kind == "line" and not board.is_game_over():
            page.locator(".lines button").last.click()
        elif kind == "reload":
            page.reload()
        done.add(kind)
        if step % 10 == 9 or kind == "take back":
            (game,) = games_of(exported(page))
            assert not game.errors and game.board().fen() == fen
            # With no move played, the first variation stands for the game.
            assert not played or tuple(move.uci() for move in game.mainline_moves()) == played
            assert seen <= with_undone(game) == shown_path(page)[1]
    assert len(done) >= len(set(kinds)) - 1 and len(paths_of(game)) > len(played) + 10


def described(node):
    """In the order of the file, and without recursion, which a long game would overflow."""
    waiting, found = [node], []
    while waiting:
        current = waiting.pop()
        comments = [
            " ".join(" ".join(texts).split())
            for texts in [getattr(current, "starting_comments", []), current.comments]
        ]
        found.append((current.move, current.nags, comments, len(current.variations)))
        waiting.extend(current.variations)
    return found


def test_annotated_files_survive_import_and_export(page, data):
    names = (
        "chessbase-annotated-crlf chessbase-annotated-latin1 nested-variations lichess-study lichess-export"
    )
    names += " chesscom-live engine-comments null-move-z0 null-move-dashes kasparov-deep-blue"
    for name in names.split():
        path = data / f"pgn-formats/{name}.pgn"
        given = games_of(path.read_text("latin1" if "latin1" in name else "utf-8-sig"))
        page.evaluate("localStorage.clear()")
        page.reload()
        page.get_by_label("Open a file").set_input_files(path)
        if len(given) > 1:
            press(page, "Pick all")
            press(page, f"Open ({len(given)})")
        expect(page.locator(".games li")).to_have_count(min(len(given), 5))
        expect(page.get_by_role("alert")).to_have_count(0)
        page.locator(".moves span").last.click()
        for before, after in zip(given, games_of(exported(page, "Export them all")), strict=True):
            assert not after.errors and before.board() == after.board(), name
            assert described(before) == described(after), name
            assert all(
                after.headers[tag] == value for tag, value in before.headers.items() if tag != "FEN"
            ), name


def test_no_game_is_lost_to_a_new_one_a_second_tab_or_a_take_back(page):
    moves, games = page.locator(".moves span"), page.locator(".games li")
    press(page, "I play Black")
    expect(page.locator(".orientation-black")).to_be_visible()
    expect(moves).to_have_count(1)
    type_move(page, "h6")
    expect(moves).to_have_count(3)
    first = page.url

    other = page.context.new_page()
    other.goto(first.split("#")[0])
    type_move(other, "a6")
    expect(moves).to_have_count(5)
    expect(other.locator(".moves")).to_have_text(page.locator(".moves").text_content())
    press(other, "New game")
    expect(games).to_have_count(2)
    page.reload()
    expect(moves).to_have_count(5)
    other.go_back()
    expect(other.locator(".moves span")).to_have_count(5)
    other.close()

    # Choosing the other colour begins another game.
    press(page, "Resign")
    expect(page.get_by_role("heading", level=1)).to_have_text("White wins")
    press(page, "I play White")
    expect(moves).to_have_count(0)
    page.go_back()
    expect(moves).to_have_count(5)
    (game,) = games_of(exported(page))
    assert [game.headers[tag] for tag in ["White", "Black", "Result"]] == ["starter (2)", "Player", "1-0"]
    page.wait_for_timeout(700)
    expect(moves).to_have_count(5)
    press(page, "Take back")
    expect(games).to_have_count(3)
    page.goto(first)
    expect(page.get_by_role("heading", level=1)).to_have_text("White wins")

    page.get_by_text("Names and comments").click()
    page.get_by_label("Name (Black)").fill('Ana "la" \\')
    page.get_by_label("Your comment").fill("why } not\n[Event")
    look(page, "games")
    load(page, exported(page))
    expect(games).to_have_count(4)
    expect(games.first).to_contain_text('Ana "la" \\')
    expect(page.locator(".moves em")).to_have_text("why ) not [Event")
    games.first.get_by_label("Delete").click()
    expect(games).to_have_count(3)
    expect(page.locator(".board")).to_be_visible()


def test_the_user_picks_from_a_long_file_and_the_reviews_are_kept(chessmarro, page):
    many = "".join(SCHOLAR.replace("owl", f"owl {number}") + "\n" for number in range(25))
    file = chessmarro.write("club.pgn", (many + '[Variant "Atomic"]\n\n1. e4 *').encode("utf-16"))
    press(page, "Review")
    page.get_by_label("Judge").select_option("classic")
    page.get_by_label("Open a file").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("game 26: not standard chess")
    page.get_by_label("Search by name").fill("OWL 3")
    look(page, "picker")
    press(page, "Pick all")
    press(page, "Open (3)")
    page.reload()
    press(page, "Inside")
    press(page, "Review")
    expect(page.get_by_text("hare (3)")).to_be_visible()
    page.reload()
    expect(page.locator(".moves .blunder")).to_have_text("Nf6??")
    expect(page.locator(".ratings polyline")).to_have_count(4)
    (game,) = games_of(exported(page))
    nodes = list(game.mainline())
    assert (
        game.headers["White"] == "owl 3"
        and "my plan" in str(nodes[2])
        and nodes[1].has_variation(chess.Move.from_uci("d2d4"))
    )
    assert nodes[5].nags == {chess.pgn.NAG_BLUNDER} and nodes[4].eval() and len(nodes[4].variations) == 2

    # The coach's words are replaced, and not added to.
    first = exported(page)
    load(page, first)
    expect(page.locator(".games li")).to_have_count(4)
    expect(page.locator(".graph")).to_be_visible()
    assert exported(page) == first

    load(page, "1. e4 e5 1/2-1/2")
    expect(page.locator(".moves span")).to_have_count(2)
    page.get_by_label("last move").click()
    type_move(page, "Nf3")
    expect(page.locator(".verdict")).to_contain_text("2. Nf3")
    (game,) = games_of(exported(page))
    assert (game.end().ply(), game.headers["Result"]) == (2, "1/2-1/2")


def test_names_resigning_and_a_repetition_that_nobody_claimed(chessmarro, visit):
    with Server(chessmarro) as server:
        page = visit(server.url)
        status = page.get_by_role("heading", level=1)
        page.get_by_text("Names and comments").click()
        page.get_by_label("Name (White)").fill("Owl")
        type_move(page, "e4")
        expect(page.locator(".moves span")).to_have_count(2)
        # Its question is answered with no.
        press(page, "Resign")
        headers = games_of(exported(page))[0].headers
        assert [headers[tag] for tag in ["White", "Black", "Result"]] == ["Owl", "starter (2)", "*"]

        load(page, "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. e4 1-0")
        expect(status).to_have_text("White wins")
        page.get_by_label("Back", exact=True).click()
        expect(status).to_have_text("White to move")
        press(page, "Hint: the idea")
        expect(page.locator(".hints")).to_contain_text("Look for")


def test_the_classrooms_game_of_the_first_release_opens_whole(page):
    person = {"model": "", "level": 2}
    old = {"start": chess.STARTING_FEN, "moves": ["f2f3"], "isPaused": True, "white": person, "black": person}
    old |= {"below": "white", "lines": [["f2f3", "e7e5", "g2g4", "d8h4"], ["f2f3", "d7d5"]]}
    kept = {"chessmarro.game": json.dumps(old), "chessmarro.review": json.dumps({"pgn": SCHOLAR})}
    page.evaluate("(kept) => { localStorage.clear(); Object.assign(localStorage, kept) }", kept)
    page.reload()
    expect(page.locator(".moves")).to_have_text("1. f3 e5 (1... d5 )2. g4 Qh4#")
    expect(page.get_by_label("FEN or PGN")).to_have_value(SCHOLAR)
    assert games_of(exported(page))[0].headers["Result"] == "0-1"


def test_a_full_browser_says_so_and_a_failed_hint_can_be_asked_again(page):
    page.route("**/network", lambda route: route.abort())
    page.reload()
    press(page, "Hint: the idea")
    expect(page.locator(".hints")).to_contain_text("cannot be reached")
    page.unroute("**/network")
    press(page, "Try again")
    expect(page.locator(".hints")).to_contain_text("Look for")

    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    type_move(page, "e4")
    expect(page.get_by_role("alert")).to_contain_text("Export your games")
    assert games_of(exported(page))[0].next().san() == "e4"
