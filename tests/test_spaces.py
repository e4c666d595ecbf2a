"""What a Hugging Face Space asks of the pages, in Chromium, with the Hub's hosts mapped to this machine."""

import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from server import Server

STORAGE = "https://cas-bridge.xethub.hf.co"


class StaticSpace(SimpleHTTPRequestHandler):
    """It serves a file from LFS by a redirect to its storage, and has no page at a folder's own address."""

    def do_GET(self):
        is_large = self.path.split("?")[0].endswith((".bin", ".wasm"))
        if self.path == "/" or is_large and self.headers["Host"].endswith(".hf.space"):
            self.send_response(302)
            self.send_header("Location", STORAGE + self.path if is_large else "/index.html")
            self.end_headers()
        else:
            super().do_GET()

    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def on_the_hub(browser, folder):
    """A page for which every host with HTTPS is a server of this folder; and that server."""
    key = folder.parent / "key.pem"
    request = "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=mock"
    subprocess.run([*request, "-keyout", key, "-out", key], check=True, capture_output=True)
    secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    secure.load_cert_chain(key)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(StaticSpace, directory=folder)) as server:
        server.socket = secure.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        flags = (
            f"--host-resolver-rules=MAP *:443 127.0.0.1:{server.server_port}",
            "--ignore-certificate-errors",
        )
        launched = browser.browser_type.launch(
            executable_path=shutil.which("chromium"), args=[*flags, "--no-proxy-server"]
        )
        try:
            yield launched.new_page(), server
        finally:
            launched.close()
            server.shutdown()


def test_a_site_loads_its_network_through_the_storage_and_then_works_offline(chessmarro, browser):
    chessmarro("publish", "starter-1", "--site", "site")
    with on_the_hub(browser, chessmarro.folder / "site") as (page, server):
        page.goto("https://me-net.static.hf.space/")
        expect(page.get_by_text("works with no connection")).to_be_visible()
        server.shutdown()
        server.server_close()
        page.reload()
        expect(page.locator(".board")).to_be_visible()


@pytest.mark.parametrize("is_space", [True, False])
def test_only_a_spaces_classroom_shows_in_the_hubs_frame(chessmarro, browser, is_space):
    chessmarro.environment |= {"SPACE_ID": "me/class"} if is_space else {}
    with Server(chessmarro, "class") as server:
        chessmarro.write("hub/index.html", f'<iframe src="{server.url}"></iframe>')
        with on_the_hub(browser, chessmarro.folder / "hub") as (page, _):
            page.goto("https://huggingface.co/")
            if is_space:
                expect(page.frame_locator("iframe").get_by_label("Nickname")).to_be_visible()
            assert page.frames[1].url.startswith(server.url) == is_space
            page.goto("https://other.example/")
            assert not page.frames[1].url.startswith(server.url)
