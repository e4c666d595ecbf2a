"""A running `chessmarro serve`, and a plain client for it."""

import http.client
import json
from urllib.parse import quote

BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"


class Server:
    def __init__(self, chessmarro, *arguments):
        self.chessmarro, self.arguments, self.port = chessmarro, arguments, 0
        self.start()

    def start(self):
        self.process = self.chessmarro.start("serve", *self.arguments, "--port", self.port, "--json")
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        facts = json.loads(line)
        self.url, self.port, self.token, self.code = (
            facts[key] for key in ["url", "port", "teacher_token", "class_code"]
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        messages = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0 and "panicked" not in messages, messages

    def send(self, method, path, body=None, key="", nickname="owl", headers=()):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        sent = {"Authorization": f"Bearer {key}", "X-Nickname": quote(nickname)} | dict(headers)
        connection.request(method, path if path.startswith("/") else f"/api/v1/{path}", content, sent)
        return connection

    def raw(self, *arguments, **options):
        connection = self.send(*arguments, **options)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def __call__(self, *arguments, status=None, **options):
        response = self.raw(*arguments, **options)
        assert response.status == status if status else response.status < 300, response.content
        return (
            json.loads(response.content)
            if "json" in response.getheader("content-type", "")
            else response.content
        )

    def teacher(self, *arguments, **options):
        return self(*arguments, key=self.token, nickname="teacher", **options)
