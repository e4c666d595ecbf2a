"""Random changes to a class, made through the API and in a plain model of it, which must never differ."""

import io
import json
import random
import unicodedata
from dataclasses import dataclass, field

import pandas as pd
import pytest
from conftest import slow
from server import BACK_RANK, Server

FENS = [BACK_RANK, "7k/8/5K2/8/8/8/8/R7 w - - 0 1", "4k3/8/8/8/8/8/8/R3K3 w - - 0 1"]
MOVES = ["a1a2", "a1a3", "a1b1"]
SPELLINGS = [
    ["fox", "Fox", "FOX"],
    ["José", "Jose\u0301", "JOSÉ"],
    ["owl", "Owl"],
    ["weiß", "WEISS"],
    ["wren"],
]
# An ending in which no move but the solution's is accepted.
EXERCISE = "4k3/p7/8/8/8/8/7P/4K3 w - - 0 1"
SOLUTIONS = ["h2h3", "h2h4", "e1e2"]
SIDES = ["white", "black"]


def key_of(name):
    return unicodedata.normalize("NFC", name).casefold()


@dataclass(eq=False)
class Person:
    name: str
    browser: str | None = None
    #: By FEN, the move and the comment.
    answers: dict = field(default_factory=dict)
    #: By first move and date, the side.
    games: dict = field(default_factory=dict)
    #: The time of each try, and its move.
    tries: list = field(default_factory=list)

    def standing(self, solution):
        moves = [move for _, move in sorted(self.tries)]
        solved_at = moves.index(solution) + 1 if solution in moves else None
        return solved_at or len(moves), solved_at


def disagree(first, second):
    return first[0] != second[0] or bool(first[1] and second[1] and first[1] != second[1])


class Class:
    """Each method in `WEIGHTS` makes one change to both."""

    def __init__(self, server, seed):
        self.server, self.rng, self.clock = server, random.Random(seed), 0
        #: By the key of the present name; and whom each former one means, which is None after an erasure.
        self.people, self.former = {}, {}
        self.nameless, self.sheets, self.exports, self.closed_tabs = {fen: [] for fen in FENS}, set(), [], []
        server.teacher("POST", "import", "\n".join(["fen", *FENS]).encode())
        self.ids = {item["fen"]: item["id"] for item in server.teacher("GET", "scenarios")}
        self.correct()
        new = {"title": "-", "exercises": [self.exercise]}
        self.assignment = server.teacher("POST", "assignments", new)["id"]

    def _name(self):
        return self.rng.choice(self.rng.choice(SPELLINGS))

    def _words(self):
        return self.rng.choice(MOVES), self.rng.choice(["", "", "because", "¿por qué?"])

    def _ask(self, person, *request, **options):
        return self.server(
            *request, nickname=person.name, headers={"X-Browser-Key": person.browser}, **options
        )

    def _someone(self, joined=True):
        people = [person for person in self.people.values() if person.browser or not joined]
        return self.rng.choice(people) if people else None

    def _change(self, action, person, status=204, **more):
        self.server.teacher(
            "POST", "students", {"action": action, "nickname": person.name} | more, status=status
        )

    def _give_up_name(self, person, heir):
        del self.people[key_of(person.name)]
        self.former = {key: heir if meant is person else meant for key, meant in self.former.items()}
        self.former[key_of(person.name)] = heir

    def join(self):
        newcomer = Person(self._name(), f"{self.clock:016}")
        person = self.people.setdefault(key_of(newcomer.name), Person(newcomer.name))
        self._ask(newcomer, "POST", "session/claim", status=403 if person.browser else 200)
        person.browser = person.browser or newcomer.browser

    def answer(self):
        if person := self._someone():
            fen, (move, comment) = self.rng.choice(FENS), self._words()
            body = {"move": move} | ({"comment": comment} if comment else {})
            self._ask(person, "PUT", f"scenarios/{self.ids[fen]}/answer", body)
            person.answers[fen] = move, comment or person.answers.get(fen, ("", ""))[1]

    def answer_in_erased_tab(self):
        if self.closed_tabs:
            route = f"scenarios/{self.ids[BACK_RANK]}/answer"
            self._ask(self.rng.choice(self.closed_tabs), "PUT", route, {"move": "Ra8"}, status=403)

    def _import(self, file, rows):
        replaces, taken = self.rng.random() < 0.5, {}
        self.server.teacher("POST", f"import?replace={json.dumps(replaces)}", file)
        for fen, name, move, comment in rows:
            key = key_of(name)
            if key not in self.people and key not in self.former:
                self.people[key] = Person(name)
            if person := self.people.get(key) or self.former[key]:
                taken[person, fen] = move, comment or taken.get((person, fen), ("", ""))[1]
        for (person, fen), (move, comment) in taken.items():
            known = person.answers.get(fen, (move, ""))
            if replaces or not disagree(known, (move, comment)):
                person.answers[fen] = move, comment or known[1]

    def import_sheet(self):
        rows = [(self.rng.choice(FENS), self._name(), *self._words()) for _ in range(3)]
        self._import(pd.DataFrame(rows, columns=["fen", "author", "move", "comment"]).to_csv().encode(), rows)

    def import_nameless(self):
        fen, moves = self.rng.choice(FENS), self.rng.choices(MOVES, k=self.rng.randint(1, 2))
        table = "fen,move\n" + "".join(f"{fen},{move}\n" for move in moves)
        games = "".join(f'[Event "?"]\n[White "A master"]\n[FEN "{fen}"]\n\n{move} *\n\n' for move in moves)
        file = self.rng.choice([table, games])
        self.server.teacher("POST", "import", file.encode())
        if file not in self.sheets:
            self.sheets.add(file)
            self.nameless[fen] += moves

    def export(self):
        people = sorted(self.people.values(), key=lambda person: person.name)
        rows = [(fen, person.name, *words) for person in people for fen, words in person.answers.items()]
        self.exports.append((self.server.teacher("GET", f"export/{self.rng.choice(['csv', 'pgn'])}"), rows))

    def import_old_export(self):
        if self.exports:
            self._import(*self.rng.choice(self.exports))

    def rename(self):
        if person := self._someone(joined=False):
            name = self._name()
            is_taken = self.people.get(key_of(name), person) is not person
            self._change("rename", person, to=name, status=409 if is_taken else 204)
            if not is_taken:
                self._give_up_name(person, person)
                person.name, self.people[key_of(name)] = name, person

    def merge(self):
        source, target = self._someone(joined=False), self._someone(joined=False)
        if source is target:
            return
        both = source.answers.keys() & target.answers.keys()
        if any(disagree(source.answers[fen], target.answers[fen]) for fen in both):
            self._change("merge", source, to=target.name, status=409)
        keep = self.rng.choice(["nickname", "to"])
        self._change("merge", source, to=target.name, keep=keep)
        for fen, words in source.answers.items():
            known = target.answers.get(fen, words)
            if not disagree(known, words):
                target.answers[fen] = known[0], known[1] or words[1]
            elif keep == "nickname":
                target.answers[fen] = words
        target.browser = target.browser or source.browser
        target.games, target.tries = source.games | target.games, source.tries + target.tries
        self._give_up_name(source, target)

    def erase(self):
        if person := self._someone(joined=False):
            self._change("erase", person)
            self._give_up_name(person, None)
            self.closed_tabs += [person] * bool(person.browser)

    def send_game(self):
        if person := self._someone():
            move, date = self.rng.choice(["e2e4", "d2d4"]), f"2024.05.0{self.rng.randint(1, 3)}"
            side, clock = self.rng.choice(SIDES), self.rng.choice(["", "{[%clk 0:03:00]}"])
            pgn = f'[White "hare"]\n[Black "mole"]\n[Date "{date}"]\n\n{move} {clock} 1-0'
            sent = self._ask(person, "POST", f"games?side={side}", pgn.encode())
            assert sent["added"] == ((move, date) not in person.games)
            person.games[move, date] = side

    def change_game(self):
        if (person := self._someone()) and person.games:
            listed, side = self.rng.choice(self._ask(person, "GET", "games")), self.rng.choice(SIDES)
            game, route = (listed["moves"][0], listed["date"]), f"games/{listed['id']}"
            if self.rng.random() < 0.5:
                self._ask(person, "DELETE", route)
                del person.games[game]
            else:
                self._ask(person, "PUT", route, {"side": side})
                person.games[game] = side

    def attempt(self):
        if person := self._someone():
            move, route = self.rng.choice(SOLUTIONS), f"exercises/{self.exercise}/attempts"
            mark = self._ask(person, "POST", route, {"moves": [move]})["result"]["mark"]
            assert mark == ("solved" if move == self.solution else "wrong")
            if not person.standing(self.solution)[1]:
                person.tries.append((self.clock, move))

    def correct(self):
        self.solution = self.rng.choice(SOLUTIONS)
        self.exercise = self.server.teacher("POST", "exercises", {"fen": EXERCISE, "line": [self.solution]})[
            "id"
        ]

    def restart(self):
        self.server.process.kill()
        self.server.process.communicate()
        self.server.start()

    def compare(self):
        people = list(self.people.values())
        listed = {item["nickname"]: item for item in self.server.teacher("GET", "students")}
        assert {name: (item["is_claimed"], item["answers"]) for name, item in listed.items()} == {
            person.name: (bool(person.browser), len(person.answers)) for person in people
        }
        for fen in FENS:
            proposals = self.server.teacher("GET", f"scenarios/{self.ids[fen]}")["proposals"]
            votes = [
                ("" if vote["author"][0] == "#" else vote["author"], proposal["move"], vote["comment"])
                for proposal in proposals
                for vote in proposal["votes"]
            ]
            expected = [(person.name, *person.answers[fen]) for person in people if fen in person.answers]
            assert sorted(votes) == sorted(expected + [("", move, "") for move in self.nameless[fen]])
        joined = [person for person in people if person.browser]
        marks = pd.read_csv(io.BytesIO(self.server.teacher("GET", f"assignments/{self.assignment}/csv")))
        assert {
            row.nickname: (row.tries, row.solved_at_try or None) for row in marks.fillna(0).itertuples()
        } == {person.name: person.standing(self.solution) for person in joined}
        for person in joined:
            games = [
                ((game["moves"][0], game["date"]), game["side"]) for game in self._ask(person, "GET", "games")
            ]
            assert sorted(games) == sorted(person.games.items())


WEIGHTS = {
    Class.join: 6,
    Class.answer: 8,
    Class.answer_in_erased_tab: 2,
    Class.import_sheet: 3,
    Class.import_nameless: 2,
    Class.export: 2,
    Class.import_old_export: 4,
    Class.rename: 4,
    Class.merge: 3,
    Class.erase: 2,
    Class.send_game: 5,
    Class.change_game: 3,
    Class.attempt: 6,
    Class.correct: 1,
    Class.restart: 1,
}


@pytest.mark.parametrize("seed", [1, *(slow(seed) for seed in range(2, 9))])
def test_the_class_never_differs_from_a_plain_model_of_it(chessmarro, seed):
    with Server(chessmarro, "class") as server:
        model = Class(server, seed)
        changes = model.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=300)
        for clock, change in enumerate(changes):
            print(clock, change.__name__)
            model.clock = clock
            change(model)
            model.compare()
    assert set(changes) == set(WEIGHTS)
