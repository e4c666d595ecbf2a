"""Lichess's and Chess.com's routes for a user's games, as their documentation describes them."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

MOVES = ["1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#", "1. d4 d5 2. c4 e6", "1. e4 c5 2. Nf3 d6"]


def pgn_of(number):
    tags = f'[Event "game {number}"]\n[White "Owl"]\n[Black "p{number}"]\n[Result "1-0"]\n'
    return f"{tags}\n{MOVES[number % len(MOVES)]} 1-0\n"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body="", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        service, address = self.server, urlsplit(self.path)
        service.asked.append((time.monotonic(), self.path))
        if not self.headers.get("User-Agent", "").startswith("chessmarro/"):
            return self.reply(403)
        if service.next_replies:
            status, headers = service.next_replies.pop(0)
            return self.reply(status, **headers)
        match address.path.strip("/").split("/"):
            case ["api", "games", "user", user] if user.lower() in service.games:
                self.lichess(range(service.games[user.lower()]), dict(parse_qsl(address.query)))
            case ["pub", "player", user, "games", *rest] if user in service.games:
                self.chess_com(user, range(service.games[user]), rest)
            case _:
                self.reply(404, '{"error": "Not found"}')

    def lichess(self, numbers, query):
        times = {1_700_000_000_000 + 1_000 * number: number for number in numbers}
        chosen = [
            created
            for created in times
            if int(query.get("since", 0)) <= created <= int(query.get("until", 2**62))
        ]
        playing = {created for created in chosen if times[created] in self.server.playing}
        if query.get("finished") == "false":
            chosen = list(playing)
        elif query.get("ongoing") != "true":
            chosen = list(set(chosen) - playing)
        chosen = sorted(chosen, reverse=query.get("sort") != "dateAsc")[: int(query.get("max", 2**30))]
        self.server.sent += len(chosen)
        if self.headers["Accept"] != "application/x-ndjson":
            return self.reply(200, "\n\n".join(pgn_of(times[created]) for created in chosen))
        with_pgn = query.get("pgnInJson") == "true"
        games = [
            {"createdAt": created, "status": "started" if created in playing else "resign"}
            | {"variant": "atomic" if times[created] in self.server.variants else "standard"}
            | ({"pgn": pgn_of(times[created])} if with_pgn else {})
            for created in chosen
        ]
        self.reply(200, "".join(json.dumps(game) + "\n" for game in games))

    def chess_com(self, user, numbers, rest):
        """A hundred games a month."""
        if rest == ["archives"]:
            months = sorted({number // 100 + 1 for number in numbers})
            base = f"https://api.chess.com/pub/player/{user}/games/2025"
            return self.reply(200, json.dumps({"archives": [f"{base}/{month:02}" for month in months]}))
        if rest[-1] in self.server.broken_months:
            return self.reply(404, '{"code": 0, "message": "An internal error has occurred."}')
        in_month = [number for number in numbers if rest == ["2025", f"{number // 100 + 1:02}"]]
        tag = f'"{len(in_month)}"'
        if self.headers["If-None-Match"] == tag:
            return self.reply(304)
        self.server.sent += len(in_month)
        rules = {number: "chess960" if number in self.server.variants else "chess" for number in in_month}
        games = [{"pgn": pgn_of(number), "end_time": number, "rules": rules[number]} for number in in_month]
        games.append({"rules": "bughouse"})
        self.reply(200, json.dumps({"games": games}), ETag=tag)


class Accounts(ThreadingHTTPServer):
    def __init__(self, chessmarro):
        super().__init__(("127.0.0.1", 0), Handler)
        self.games, self.asked, self.next_replies, self.sent = {"owl": 250, "new": 0}, [], [], 0
        self.playing, self.variants, self.broken_months = set(), set(), set()
        url = f"http://127.0.0.1:{self.server_port}"
        chessmarro.environment |= {"CHESSMARRO_LICHESS_API": url, "CHESSMARRO_CHESSCOM_API": url}
        threading.Thread(target=self.serve_forever).start()

    def __exit__(self, *arguments):
        self.shutdown()
        super().__exit__(*arguments)
