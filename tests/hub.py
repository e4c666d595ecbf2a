"""A hub on this machine that speaks what Hugging Face's and Kaggle's own clients do.

A Space is kept as the repository `spaces/OWNER/NAME`. A repository with `xet` in its name takes only Xet.
"""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_notARealToken123"
REFRESH_TOKEN = "KGRT_notARealToken456"
PART_BYTES = 600_000
# The headers that carry part of a request's meaning.
HEADERS = ["Content-Type", "Content-Range", "Authorization"]
# The fields whose values are fixed words, and not the job's own.
WORDS = {
    "visibility",
    "type",
    "sdk",
    "operation",
    "transfers",
    "hash_algo",
    "algo",
    "encoding",
    "key",
    "repoType",
}
WORDS |= {"framework", "instanceSlug", "isPrivate", "sigstore", "apiVersion", "expirationDuration"}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def fields_of(value, place=""):
    """Each field's place, with its value if that is a fixed word and else its type."""
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields_of(item, f"{place}/{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, place)}
    return {(place, value if place.split("/")[-1] in WORDS else type(value).__name__)}


def shape_of(request, path, body):
    """A request without what is particular to one repository or one file."""
    headers = {name: re.sub(r"\d+", "N", request.headers.get(name, "")) for name in HEADERS}
    lines = body.splitlines() if "json" in headers["Content-Type"] else []
    fields = fields_of([json.loads(line) for line in lines])
    route = re.sub(r"(blob\d+x)?[0-9a-f]{64}|ours|theirs", "*", path)
    return request.command, route, tuple(headers.items()), frozenset(fields)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        authorization = self.headers.get("Authorization")
        hub.log.append((self.command, path, authorization))
        hub.shapes.add(shape_of(self, path, body))
        fault = next((fault for fault in hub.faults if fault[0] in path), None)
        if fault:
            hub.faults.remove(fault)
            if fault[1] == "drop":
                return
            status, content, headers = fault[1], {"error": "not now"}, fault[2]
        elif authorization != f"Bearer {TOKEN}" and not re.match(
            "/storage|/oauth|.*GenerateAccessToken", path
        ):
            status, content, headers = 401, b"", {"X-Error-Message": f"Invalid credentials: {authorization}"}
        else:
            status, content, headers = (*hub.route(path, body), {})[:3]
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), headers | {"Content-Type": "application/json"}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    """`faults` holds (part of a path, a status or "drop", headers); each strikes once."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.parts, self.names, self.log, self.faults = {}, {}, {}, {}, [], []
        self.shapes = set()
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def files(self, repo):
        return list(self.repos[repo]["commits"].values())[-1]

    def route(self, path, body):
        api = r"/api/(?:models/)?((?:spaces/)?[^/]+/[^/]+)"
        for pattern, handle in [
            (r"/oauth/token", lambda _: (200, {"access_token": TOKEN, "expires_in": 10**6})),
            (r"/api/repos/create", self.create),
            (r"/api/validate-yaml", lambda _: (200, {"errors": [], "warnings": []})),
            (rf"{api}/preupload/main", self.preupload),
            (rf"{api}/commit/main", self.commit),
            (rf"{api}(?:/revision/\w+)?", self.describe),
            (r"/(\S+)\.git/info/lfs/objects/batch", self.plan),
            (r"/storage/(\w+)/parts/(\d+)", self.store_part),
            (r"/storage/(\w+)/complete", self.join_parts),
            (r"/storage/(\w+)", self.store),
            (r"/verify", lambda body: (200 if json.loads(body)["oid"] in self.blobs else 404, {})),
            (r"/((?:spaces/)?[^/]+/[^/]+)/resolve/(refs/pr/\d+|[^/]+)/(.+)", self.resolve),
            (r"/api/v1/users.AccountService/GenerateAccessToken", self.renew),
            (r"/api/v1/\S+ApiService/(\w+)", self.kaggle),
        ]:
            if match := re.fullmatch(pattern, path):
                return handle(body, *match.groups())
        return 404, {"error": "no such route"}

    def add(self, repo, private):
        self.repos[repo] = {"private": private, "commits": {"0" * 40: {}}}

    def save(self, repo, files):
        commit = hashlib.sha1(str(len(self.log)).encode()).hexdigest()
        self.repos[repo]["commits"][commit] = files
        return commit

    def create(self, body):
        request = json.loads(body)
        repo = f"{request['organization']}/{request['name']}"
        if "private" in request or request.get("visibility") not in ["private", "public"]:
            return 400, {"error": "Give only a visibility"}
        if request.get("type") == "space":
            if request.get("sdk") != "static":
                return 402, {"error": "Only static Spaces are free"}
            repo = f"spaces/{repo}"
        if repo in self.repos:
            return 409, {"error": "You already created this model repo", "url": f"{self.url}/{repo}"}
        self.add(repo, request["visibility"] == "private")
        if request.get("type") == "space":
            self.save(repo, {"README.md": b"---\nsdk: static\n---", "index.html": b"Welcome"})
        return 200, {"url": f"{self.url}/{repo}"}

    def describe(self, _, repo):
        if repo not in self.repos:
            return 404, {"error": "Repository not found"}
        stored, siblings = self.repos[repo], [{"rfilename": name} for name in self.files(repo)]
        return 200, {
            "id": repo,
            "private": stored["private"],
            "sha": [*stored["commits"]][-1],
            "siblings": siblings,
        }

    def preupload(self, body, repo):
        files = json.loads(body)["files"]
        large = "xet" if "xet" in repo and json.loads(body).get("supportsXetUploadMode") else "lfs"
        modes = [
            large if b"\0" in base64.b64decode(file["sample"]) or file["size"] > 1e5 else "regular"
            for file in files
        ]
        pairs = zip(files, modes, strict=True)
        return 200, {
            "files": [
                {"path": file["path"], "uploadMode": mode, "shouldIgnore": False} for file, mode in pairs
            ]
        }

    def plan(self, body, _):
        objects = json.loads(body)["objects"]
        for missing in (item for item in objects if item["oid"] not in self.blobs):
            place, count = f"{self.url}/storage/{missing['oid']}", -(-missing["size"] // PART_BYTES)
            parts = {str(number + 1): f"{place}/parts/{number + 1}" for number in range(count)}
            several = {"href": f"{place}/complete", "header": {"chunk_size": str(PART_BYTES)} | parts}
            missing["actions"] = {
                "upload": several if count > 1 else {"href": place},
                "verify": {"href": f"{self.url}/verify"},
            }
        return 200, {"transfer": "basic", "objects": objects}

    def store(self, body, key):
        if key not in self.names and sha256(body) != key:
            return 400, {"error": "the content is not what was announced"}
        self.blobs[key] = body
        return 200, b""

    def store_part(self, body, oid, number):
        self.parts[oid, int(number), sha256(body)] = body
        return 200, b"", {"ETag": sha256(body)}

    def join_parts(self, body, oid):
        parts = json.loads(body)["parts"]
        return self.store(b"".join(self.parts[oid, part["partNumber"], part["etag"]] for part in parts), oid)

    def commit(self, body, repo):
        header, *lines = map(json.loads, body.splitlines())
        assert header["key"] == "header" and header["value"]["summary"]
        files = dict(self.files(repo))
        for key, value in ((line["key"], line["value"]) for line in lines):
            if key == "file" and b"\0" in base64.b64decode(value["content"]):
                return 400, {"error": "Binary files must be in LFS"}
            files[value["path"]] = (
                self.blobs[value["oid"]] if key == "lfsFile" else base64.b64decode(value["content"])
            )
        commit = self.save(repo, files)
        return 200, {"commitOid": commit, "commitUrl": f"{self.url}/{repo}/commit/{commit}"}

    def resolve(self, _, repo, revision, name):
        commits = self.repos.get(repo, {}).get("commits", {})
        commit = [*commits][-1] if commits and revision == "main" else revision
        if name not in commits.get(commit, {}):
            return 404, {"error": "Entry not found"}
        return (
            200,
            commits[commit][name],
            {"X-Repo-Commit": commit, "ETag": f'"{sha256(commits[commit][name])}"'},
        )

    def renew(self, body):
        given = json.loads(body)["refreshToken"]
        if given != REFRESH_TOKEN:
            return 401, {"error": {"message": f"{given} has expired"}}
        return 200, {"token": TOKEN, "expiresIn": 43_200}

    def kaggle(self, body, method):
        request = json.loads(body)
        if method == "StartBlobUpload":
            assert request["type"] == "MODEL" and request["contentLength"] > 0
            token = f"blob{len(self.names)}x{sha256(request['name'].encode())}"
            self.names[token] = request["name"]
            return 200, {"token": token, "createUrl": f"{self.url}/storage/{token}"}
        repo = f"{request['ownerSlug']}/{request.get('modelSlug') or request['slug']}"
        if method == "CreateModel":
            self.add(repo, request["isPrivate"])
        elif repo not in self.repos:
            return 403, {"error": {"code": 403, "message": "Permission 'models.get' was denied"}}
        elif method == "GetModel":
            return 200, {"isPrivate": self.repos[repo]["private"]}
        elif method == "CreateModelInstance" and self.files(repo):
            return 200, {"error": "The instance already exists", "errorCode": 409}
        else:
            where = request["body"] if method == "CreateModelInstance" else request
            assert (where["framework"], where["instanceSlug"]) == ("MODEL_FRAMEWORK_ONNX", "default")
            tokens = [file["token"] for file in request["body"]["files"]]
            self.save(repo, {self.names[token]: self.blobs[token] for token in tokens})
        return 200, {"id": 1}
