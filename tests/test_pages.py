"""The pages, in Chromium."""

import io
import json
import re
import subprocess

import chess
import chess.pgn
from browser import drag, exported, join, load, look, press, seat, type_move
from playwright.sync_api import expect
from server import Server

from bench.data import stockfish
from bench.program import ROOT

NICKNAME = "<i>owl</i>"
SPANISH = json.loads((ROOT / "web/assets/locales/es.json").read_text())


def test_the_whole_loop_of_a_class(chessmarro, visit, run):
    with Server(chessmarro, "class") as server:
        # As over a network, where the code is needed.
        student = visit(server.url, extra_http_headers={"X-Forwarded-For": "192.0.2.1"})
        student.get_by_label("Nickname").fill(NICKNAME)
        student.get_by_label("Class code").fill("wrong")
        press(student, "Join")
        expect(student.get_by_role("alert")).to_contain_text("not this class")
        look(student, "join")
        student.get_by_label("Class code").fill(server.code.lower())
        join(student, NICKNAME)

        press(student, "New scenario")
        press(student, "Clear the board")
        for man, squares in [
            ("King (White)", "g1"),
            ("Rook (White)", "d1"),
            ("Pawn (White)", "g2 h2"),
            ("King (Black)", "g8"),
            ("Pawn (Black)", "a6 g7 h7"),
        ]:
            for name in [man, *squares.split()]:
                press(student, name)
        student.get_by_label("Title").fill("Cut off the king")
        student.get_by_label("Themes").fill("endgame, rook")
        look(student, "editor")
        press(student, "Save the scenario")
        expect(student.get_by_role("heading", name="Cut off the king")).to_be_visible()
        expect(student.get_by_role("heading", name="The class")).to_have_count(0)
        drag(student, "d1f1")
        student.get_by_label("Why?").fill("<b>The king stays out</b>")
        press(student, "Send my answer")
        expect(student.locator("blockquote")).to_have_text(f"<b>The king stays out</b> — {NICKNAME}")
        path = student.url.split("#/")[1]
        for nickname, move in [("fox", "Rf1"), ("lynx", "Rf1"), ("mole", "Rd7"), ("wren", "Rd8+")]:
            server("PUT", f"{path}/answer", {"move": move}, nickname=nickname)
        expect(student.locator(".bars.class li").first).to_have_text("Rf160%")
        expect(student.locator(".bars.network li")).to_have_count(6)
        look(student, "scenario")

        teacher = visit(f"{server.url}/#key={server.token}")
        join(teacher, "teacher")
        assert server.token not in teacher.url
        more = '[Event "Punish the greedy knight"]\n[Themes "opening"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Nd4 4. Nxe5 *\n\n'
        teacher.get_by_label("Import CSV or PGN").set_input_files(chessmarro.write("more.pgn", more))
        press(teacher, "Import")
        expect(teacher.locator(".tile")).to_have_count(2)
        look(teacher, "scenarios")
        teacher.get_by_label("Theme").select_option("rook")
        expect(teacher.locator(".tile")).to_have_count(1)

        press(teacher, "Models")
        teacher.get_by_label("New name").fill("ours")
        teacher.get_by_label("Steps").fill("100")
        press(teacher, "Fine-tune")
        press(student, "Models")
        student.get_by_label("File").set_input_files(run / "model.safetensors")
        student.get_by_label("Its name").fill("owl")
        press(student, "Upload")
        expect(student.locator("[data-state=done], [data-state=failed]")).to_be_visible(timeout=280_000)
        expect(student.locator(".figure").first).to_contain_text("0% → 100%")
        expect(teacher.locator(".ruled")).to_contain_text("fine-tuned from starter")
        assert student.locator(".curve circle").count() > 2
        look(teacher, "models")

        student.goto(f"{server.url}/#/{path}")
        press(student, "Look inside")
        student.get_by_label("Model or checkpoint").select_option("ours@40")
        expect(student.locator(".bars li").first).to_contain_text("Rf1")
        expect(student.locator(".planes figure")).to_have_count(77)
        expect(student.locator("details.branch").first).to_be_visible()
        look(student, "inside")

        press(teacher, "Competition")
        expect(teacher.get_by_label("owl", exact=True)).to_be_checked()
        teacher.get_by_label("Games for each pair").fill("2")
        teacher.get_by_label("Nodes for a move").fill("24")
        press(student, "Competition")
        press(teacher, "Start")
        expect(student.get_by_role("heading", name="Being played")).to_be_visible()
        expect(student.get_by_label("Back")).to_be_visible(timeout=200_000)
        look(student, "competition")
        expect(student.locator("[data-state=done]")).to_contain_text("6 / 6", timeout=200_000)
        expect(student.locator("tbody tr").last).to_contain_text("owl")
        student.get_by_label("Language").select_option("es")
        expect(student.get_by_role("heading", name="Clasificación")).to_be_visible()
        look(student, "competition-es")

        report = visit((chessmarro.folder / "class/competitions/1/report.html").as_uri())
        with (chessmarro.folder / "class/competitions/1/games.pgn").open() as file:
            game = chess.pgn.read_game(file)
        expect(report.locator("#men text")).to_have_count(len(game.end().board().piece_map()))
        look(report, "tournament-report")
        report.keyboard.press("Home")
        report.keyboard.press("j")
        expect(report.locator(".now")).to_have_text(f"1.{game.next().san()}")


def test_games_are_played_by_the_rules(chessmarro, visit):
    with Server(chessmarro) as server:
        page = visit(server.url)
        board, status = page.locator(".board"), page.get_by_role("heading", level=1)
        drag(page, "e2e4")
        expect(page.locator(".moves span")).to_have_count(2)
        fen = board.get_attribute("data-fen")
        page.reload()
        expect(board).to_have_attribute("data-fen", fen)
        press(page, "Take back")
        expect(board).to_have_attribute("data-fen", chess.STARTING_FEN)

        # The engine's answer comes after its position has left the board.
        type_move(page, "d4")
        press(page, "New game")
        page.wait_for_timeout(600)
        expect(board).to_have_attribute("data-fen", chess.STARTING_FEN)

        load(page, "8/k1P5/2K5/8/8/8/8/8 w - - 0 1")
        expect(page.locator("cg-board piece")).to_have_count(3)
        drag(page, "c7c8")
        expect(page.get_by_role("dialog")).to_be_visible()
        look(page, "promotion")
        press(page, "Rook")
        expect(page.locator(".moves")).to_contain_text("Ka6")
        type_move(page, "c8a8")
        expect(status).to_have_text("White wins: checkmate")
        game = chess.pgn.read_game(io.StringIO(exported(page)))
        assert (str(game.mainline_moves()), game.headers["Result"]) == ("1. c8=R Ka6 2. Ra8#", "1-0")

        seat(page, "Black", "")
        for text, last, ending in [
            ("1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1", "Ng8", "threefold repetition"),
            ("k7/8/1K6/8/8/8/8/7R w - - 99 80", "Rh2", "fifty-move rule"),
            ("k7/8/1K6/8/8/8/8/2Q5 w - - 0 1", "Qc7", "stalemate"),
            ("k7/1p6/8/8/8/8/8/K6B w - - 0 1", "Bxb7+", "insufficient material"),
        ]:
            before = board.get_attribute("data-fen")
            load(page, text)
            expect(board).not_to_have_attribute("data-fen", before)
            type_move(page, last)
            expect(status).to_have_text(f"Draw: {ending}")
        load(page, "1. Nf3 Nc6 2. e4 e5 3. Bb5 Nf6")
        expect(page.get_by_text("C65 Ruy Lopez: Berlin Defense")).to_be_visible()
        drag(page, "e1h1")
        expect(page.locator(".moves")).to_contain_text("4. O-O")
        page.get_by_label("Show the network").check()
        expect(page.locator(".cg-shapes line").first).to_be_attached()
        look(page, "play")
        press(page, "Flip")
        expect(page.locator(".orientation-black")).to_be_visible()
        seat(page, "White", "classic")
        seat(page, "Black", "starter")
        expect(page.locator(".moves span").nth(10)).to_be_visible()


def test_the_coach_comments_hints_and_keeps_both_lines(chessmarro, visit):
    with Server(chessmarro) as server:
        page = visit(server.url)
        seat(page, "Black", "")
        page.get_by_label("Comment on my moves").check()
        load(page, "1. e4 e5 2. Bc4 Nc6 3. Qh5")
        expect(page.locator(".moves span")).to_have_count(5)
        type_move(page, "Nf6")
        expect(page.locator(".verdict")).to_contain_text("3... Nf6?? · blunder")
        expect(page.locator(".verdict")).to_contain_text("This allows 4. Qxf7#, which is mate.")
        for step, text in [
            ("idea", "There is a mate in one."),
            ("piece", "the queen on h5"),
            ("move", "Qxf7#"),
        ]:
            expect(page.locator(".hints")).not_to_contain_text(text)
            press(page, f"Hint: the {step}")
            expect(page.locator(".hints")).to_contain_text(text)
        look(page, "coach")
        page.get_by_label("Language").select_option("es")
        expect(page.locator(".verdict")).to_contain_text("Esto permite 4. Dxf7#, que es mate.")
        page.get_by_label("Idioma").select_option("en")

        press(page, "Try another move")
        type_move(page, "g6")
        type_move(page, "Qf3")
        page.reload()
        fork = list(chess.pgn.read_game(io.StringIO(exported(page))).mainline())[4]
        assert [line.end().san() for line in fork.variations] == ["Qf3", "Nf6"]
        page.locator(".moves").get_by_text("Nf6").click()
        expect(page.locator(".verdict")).to_contain_text("blunder")


def test_a_game_is_reviewed_on_the_page(chessmarro, visit):
    with Server(chessmarro, "class") as server:
        page = visit(server.url)
        join(page, "owl")
        press(page, "Review")
        page.get_by_label("Rollouts").select_option("10")
        load(page, f'[White "{NICKNAME}"]\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# Ke7')
        expect(page.get_by_role("alert")).to_contain_text("Ke7 cannot be played")
        expect(page.locator("table")).to_contain_text(NICKNAME)
        expect(page.locator(".graph")).to_have_count(3)
        for key in ["j"] * 7 + ["k", "ArrowLeft", "ArrowRight"]:
            before = page.locator(".board").get_attribute("data-fen")
            page.keyboard.press(key)
            expect(page.locator(".board")).not_to_have_attribute("data-fen", before)
        expect(page.locator(".verdict")).to_contain_text("This allows 4. Qxf7#")
        look(page, "review")
        press(page, "Try another move")
        drag(page, "d7d6")
        expect(page.locator(".verdict")).to_contain_text("3... d6??")
        expect(page.locator(".moves")).to_contain_text("Nf6?? (3... d6 )4. Qxf7#")
        press(page, "Make scenarios of the mistakes")
        page.get_by_label("Language").select_option("es")
        press(page, "Cancelar")
        press(page, SPANISH["toScenarios"])
        look(page, "review-es")
        assert server.teacher("GET", "scenarios") == []
        press(page, SPANISH["addScenarios"])
        expect(page.get_by_role("status")).to_contain_text("1")
        assert [item["title"] for item in server.teacher("GET", "scenarios")] == ["Algo mejor que 3... Cf6??"]
        assert "This allows 4. Qxf7#" in exported(page, "Exportar HTML")
        assert server.teacher("GET", "health")["evaluated"] > 0


def test_the_server_judges_only_with_its_own_engine(chessmarro, visit):
    for arguments, asks_server in [((), False), (("--engine", stockfish()), True)]:
        with Server(chessmarro, *arguments) as server:
            page, asked = visit(server.url), []
            page.on(
                "request", lambda request, asked=asked: request.method == "POST" and asked.append(request.url)
            )
            type_move(page, "f3")
            expect(page.locator(".moves span")).to_have_count(2)
            press(page, "Review this game")
            expect(page.locator(".graph")).to_be_visible()
            assert asked == [f"{server.url.rstrip('/')}/api/v1/review"] * asks_server


def test_translations_have_the_same_keys_and_blanks():
    english, *others = (
        json.loads(path.read_text())
        for path in sorted((ROOT / "web/assets/locales").iterdir(), key=lambda path: path.stem != "en")
    )
    english |= json.loads((ROOT / "core/engine/src/coach/sentences.json").read_text())
    blanks = [
        {
            key: sorted(re.findall(r"{\w+}", text))
            for key, text in texts.items()
            if not key.startswith("error.")
        }
        for texts in [english, *others]
    ]
    assert others and all(item == blanks[0] for item in blanks)


def test_every_errors_template_is_translated():
    sources = subprocess.check_output(["git", "ls-files", "*.rs"], cwd=ROOT, text=True).split()
    code = "".join((ROOT / name).read_text() for name in sources)
    templates = re.findall(r'sentence!\(\s*"(\w+)",\s*"((?:[^"\\]|\\.)*)"', code)
    assert len(templates) > 50
    for key, english in templates:
        assert set(re.findall(r"{\w+}", SPANISH[f"error.{key}"])) <= set(re.findall(r"{\w+}", english)), key
    # The others are the names of an enum's variants.
    for key in {key for key in SPANISH if key.startswith("error.")} - {
        f"error.{key}" for key, _ in templates
    }:
        variant = "".join(word[0].upper() + word[1:] for word in key.split(".")[2].split("_"))
        assert re.search(rf"^    {variant}\b", code, re.MULTILINE), key


def translated(sentence):
    """Fails for English that has no template."""
    blanks = sentence.get("blanks", {})
    if "key" not in sentence:
        assert not re.search(r"\b(the|is|has|it|not|no)\b", sentence["text"]), sentence
        return sentence["text"]
    return re.sub(r"{(\w+)}", lambda blank: translated(blanks[blank[1]]), SPANISH[sentence["key"]])


def test_each_bad_upload_has_its_reason_in_spanish(chessmarro):
    files = {
        b"": "vacío",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01\x02": "no es texto",
        b"<!DOCTYPE html><p>hola</p>": "página web",
        b"\xd0\xcf\x11\xe0 viejo": "Excel",
        b"Rar!\x1a\x07\x00": "descomprímelo",
        b"\xff\xfe\0\0a\0\0\0": "UTF-32",
        b"nombre,edad\nA,3\n": "ninguna columna",
        b"PAR1 cortado": "dañado",
    }
    with Server(chessmarro, "class") as server:
        for content, reason in files.items():
            assert reason in translated(server.teacher("POST", "import", content, status=422)["sentence"])
        refusal = server.teacher("PUT", "models/bad", b"hola", status=422)
        assert "no es un modelo" in translated(refusal["sentence"])
        (fault,) = server.teacher("POST", "import", b"1. e4 Ke7 *\n\n1. e4 *")["fault_sentences"]
        assert translated(fault) == "partida 1: jugada ilegal: Ke7 no es legal ahí"
        refusal = server.teacher("POST", "scenarios", {"position": "k7/8/8/8/8/8/8/K6K w - -"}, status=422)
        assert translated(refusal["sentence"]).endswith("las blancas tienen dos reyes")
