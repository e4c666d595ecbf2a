"""Named sources, against local servers that answer as the services document."""

import base64
import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import SAMPLE, START, TEST_GAMES
from huggingface_hub import hf_hub_url
from kagglesdk.datasets.types.dataset_api_service import ApiDownloadDatasetRequest

JANUARY = "/standard/lichess_db_standard_rated_2013-01.pgn.zst"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.headers)
        body, headers = server.files.get(self.path, (None, {}))
        status, asked = 200, self.headers.get("Range")
        if server.outages:
            status, body = server.outages.pop(), b""
        elif server.authorization not in [None, self.headers.get("Authorization")]:
            status, body = 401, b""
        elif body is None:
            status, body = 302 if headers else 404, b""
        else:
            headers = headers | {"ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
            if asked and server.has_ranges and self.headers.get("If-Range") == headers["ETag"]:
                start = int(asked.removeprefix("bytes=").removesuffix("-"))
                headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
                status, body = 206, body[start:]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        try:
            self.wfile.write(body[: server.cuts.pop(0)] if server.cuts else body)
        except ConnectionError:
            pass

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(401)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(chessmarro):
    servers = []

    def serve(files, variable=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.files = {path: file if isinstance(file, tuple) else (file, {}) for path, file in files.items()}
        server.requests, server.cuts, server.outages = [], [], []
        server.authorization, server.has_ranges = None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        chessmarro.environment |= {variable: server.url} if variable else {}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()


def test_a_month_is_downloaded_once(chessmarro, serve):
    server = serve({JANUARY: TEST_GAMES.read_bytes()}, "CHESSMARRO_LICHESS_ENDPOINT")
    server.outages = [503, 429]
    assert [chessmarro.prepare("lichess:2013-01")[0]["games"] for _ in range(2)] == [200, 200]
    assert len(server.requests) == 3
    assert "404" in chessmarro.fails("prepare", "lichess:2099-01", "-o", "x")
    assert "lichess:2013-01" in chessmarro.fails("prepare", "lichess:2013-13", "-o", "x")


def test_a_limit_stops_the_download_and_the_next_job_resumes_it(chessmarro, serve):
    games = SAMPLE.read_bytes() * 12
    server = serve({"/games": games})
    assert chessmarro.prepare(f"{server.url}/games", "--limit", 100, "--threads", 2)[0]["positions"] == 100
    (part,) = chessmarro.folder.glob(".cache/chessmarro/downloads/*.part")
    saved = part.stat().st_size
    assert 0 < saved < len(games) / 2
    assert chessmarro("prepare", f"{server.url}/games", "-o", "all.parquet")["games"] == 24_000
    assert server.requests[-1]["Range"] == f"bytes={saved}-" and part.with_suffix("").read_bytes() == games


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_broken_connection_is_taken_up_again(chessmarro, serve, has_ranges):
    server = serve({"/games": TEST_GAMES.read_bytes()})
    server.cuts, server.has_ranges = [9_000, 5_000], has_ranges
    report, frame = chessmarro.prepare(f"{server.url}/games")
    assert report["rejected"] == 0 and frame.equals(chessmarro.prepare(TEST_GAMES)[1])


def test_a_dead_connection_is_no_short_file_and_a_changed_file_starts_again(chessmarro, serve):
    server = serve({"/games?key=secret": SAMPLE.read_bytes()})
    server.cuts = [200_000, 0, 0, 0]
    message = chessmarro.fails("prepare", f"{server.url}/games?key=secret", "-o", "out.parquet")
    assert "breaking off" in message and "secret" not in message and "out.parquet" not in chessmarro.files()
    server.files["/games?key=secret"] = TEST_GAMES.read_bytes() * 9, {}
    assert chessmarro.prepare(f"{server.url}/games?key=secret")[0]["games"] == 1_800


@pytest.mark.parametrize("login", ["kaggle.json", "variables", "token", "notebook"])
def test_kaggle(chessmarro, serve, login):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("moves.csv", f"fen,move\n{START},e2e4\n")
    storage = serve({"/signed": archive.getvalue()})
    redirect = None, {"Location": f"{storage.url}/signed"}
    route = ApiDownloadDatasetRequest.endpoint_path().format(owner_slug="owner", dataset_slug="name")
    kaggle = serve({route: redirect}, "KAGGLE_API_ENDPOINT")
    kaggle.authorization = (
        "Bearer KGAT_1" if login in ["token", "notebook"] else f"Basic {base64.b64encode(b'u:k').decode()}"
    )
    assert "kaggle.json" in chessmarro.fails("prepare", "kaggle:owner/name", "-o", "x")
    if login == "kaggle.json":
        chessmarro.write(".kaggle/kaggle.json", '{"username": "u", "key": "k"}')
    elif login == "variables":
        chessmarro.environment |= {"KAGGLE_USERNAME": "u", "KAGGLE_KEY": "k"}
    elif login == "notebook":
        chessmarro.environment |= {"KAGGLE_API_V1_TOKEN": str(chessmarro.write("secret", "KGAT_1\n"))}
    else:
        chessmarro.environment |= {"KAGGLE_API_TOKEN": "KGAT_1"}
    assert chessmarro.prepare("kaggle:owner/name")[1].move.tolist() == ["e2e4"]
    assert "Authorization" not in storage.requests[0]


def test_a_lapsed_sign_in_does_not_stop_a_public_download(chessmarro, serve):
    serve({"/api/v1/datasets/download/owner/name": b"1. e4 *"}, "KAGGLE_API_ENDPOINT")
    chessmarro.write(".kaggle/credentials.json", '{"refresh_token": "withdrawn"}')
    assert chessmarro.prepare("kaggle:owner/name")[0]["games"] == 1
    assert "kaggle auth login" in chessmarro.fails("prepare", "kaggle:owner/private", "-o", "x")
    chessmarro.write(".kaggle/credentials.json", '{"refresh_token": "withdrawn",}')
    assert "credentials.json holds no token" in chessmarro.fails("prepare", "kaggle:owner/name", "-o", "x")


def test_hugging_face(chessmarro, serve):
    def listing(*paths):
        return json.dumps(
            [{"type": "file" if "." in path else "directory", "path": path} for path in paths]
        ).encode()

    tree, files = "/api/datasets/owner/name/tree/main?recursive=true", "/datasets/owner/name/resolve/main"
    storage = serve({"/blob": b"1. d4 *"})
    hub = serve(
        {
            tree: (
                listing(".gitattributes", "README.md", "a", "a/x #1.pgn"),
                {"Link": f'<{tree}&cursor=2>; rel="next"'},
            ),
            f"{tree}&cursor=2": listing("b/y.pgn"),
            f"{files}/a/x%20%231.pgn": (None, {"Location": "/api/resolve-cache/x"}),
            "/api/resolve-cache/x": b"1. e4 *",
            f"{files}/b/y.pgn": (None, {"Location": f"{storage.url}/blob"}),
        },
        "HF_ENDPOINT",
    )
    hub.authorization = "Bearer hf_1"
    assert "HF_TOKEN" in chessmarro.fails("prepare", "hf:owner/name", "-o", "x")
    chessmarro.write(".cache/huggingface/token", "hf_1\n")
    assert chessmarro.prepare("hf:owner/name")[1].move.tolist() == ["e2e4", "d2d4"]
    assert chessmarro.prepare("hf:owner/name/b")[1].move.tolist() == ["d2d4"]
    assert "Authorization" not in storage.requests[0]


@pytest.mark.parametrize("revision", ["refs/convert/parquet", "refs/pr/12"])
def test_a_revision_may_have_slashes(chessmarro, serve, revision):
    file = hf_hub_url("owner/name", "default/a.pgn", repo_type="dataset", revision=revision, endpoint="")
    quoted = file.split("/")[-3]
    listing = json.dumps([{"type": "file", "path": "default/a.pgn"}]).encode()
    files = {f"/api/datasets/owner/name/tree/{quoted}?recursive=true": listing}
    serve(files | {file[file.index("/datasets") :]: b"1. e4 *"}, "HF_ENDPOINT")
    for name in [revision, f"{revision}/default", f"{quoted}/default/a.pgn"]:
        assert chessmarro.prepare(f"hf:owner/name@{name}")[1].move.tolist() == ["e2e4"]
