"""`publish`, and `hf:` as a model, against a mock that the services' own clients also work against."""

import json
import os
import re
import subprocess
import sys

import chess
import pytest
import torch
from conftest import START, TEST_GAMES, Program, settings
from hub import REFRESH_TOKEN, TOKEN, Hub, sha256
from huggingface_hub import ModelCard

NAMES = {"model.safetensors", "model.onnx", "model.pt", "model.pth", "config.json", "README.md", "SHA256SUMS"}
NAMES |= {"score.py", "encoding.py", "pre-mate.epd", "classics.epd", "classics.pgn"}
KAGGLE_AT = """import kagglesdk.kaggle_env as env, os
os.environ['KAGGLE_API_ENVIRONMENT'] = 'TEST'
env._env_to_endpoint[env.KaggleEnv.TEST] = {url!r}
"""


@pytest.fixture
def hub(chessmarro):
    hub = Hub()
    chessmarro.environment |= {"HF_ENDPOINT": hub.url, "KAGGLE_API_ENDPOINT": hub.url}
    chessmarro.environment |= {"HF_TOKEN": TOKEN, "KAGGLE_API_TOKEN": TOKEN}
    yield hub
    hub.shutdown()
    hub.server_close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("published"))
    assert set(program("publish", "starter-1", "--to", "out")["files"]) == NAMES
    return program.folder / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def python(chessmarro, code, folder=None):
    environment = (
        os.environ | chessmarro.environment | {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        check=False,
        cwd=folder or chessmarro.folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_folder_is_whole_and_its_card_is_valid(chessmarro, folder):
    subprocess.run(["sha256sum", "--quiet", "--strict", "-c", "SHA256SUMS"], cwd=folder, check=True)
    assert len((folder / "SHA256SUMS").read_text().splitlines()) == len(NAMES) - 1
    card = ModelCard.load(folder / "README.md")
    (scored,) = chessmarro("eval", "starter-1", "--on", "pre-mate")["results"]
    assert card.data.license == "gpl-3.0" and "CC0" in card.text and not re.search(r"\{\w+\}", card.text)
    assert card.data.eval_results[0].metric_value == pytest.approx(scored["top1"], abs=1e-4)
    assert torch.jit.load(folder / "model.pt")(torch.zeros(2, 77, 8, 8))[0].shape == (2, 4096)
    for name in ["model.safetensors", "model.onnx", "model.pth"]:
        assert (
            chessmarro("predict", folder / name, START)["move"]
            == chessmarro("predict", "starter-1", START)["move"]
        )


def test_the_cards_example_plays_the_models_moves(chessmarro, folder):
    (example,) = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    fens = ["r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R b KQkq - 0 1", "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"]
    played = python(
        chessmarro, example + "".join(f"print(best_move(chess.Board({fen!r})))\n" for fen in fens), folder
    )
    assert played.split() == [
        chessmarro("predict", "starter-1", fen)["move"] for fen in [chess.STARTING_FEN, *fens]
    ]


def test_no_name_or_path_is_published(chessmarro, run):
    games = chessmarro.write(
        "class/zuleika.csv", f"fen,move,author\n{START},e4,Zuleika\n{START},d4,Zuleika\n"
    )
    chessmarro("export", run, "-o", "zuleika.safetensors")
    chessmarro(
        "finetune",
        "zuleika.safetensors",
        games,
        "--player",
        "Zuleika",
        "-o",
        "by-zuleika",
        "--steps",
        2,
        *settings("replay=0", "validation_positions=9"),
    )
    with (chessmarro.folder / "by-zuleika/config.toml").open("a") as config:
        config.write('# tuned by Zuleika\nowner = "Zuleika"\n')
    words = "--data", "<script>*ours*</script>\n# {files}", "--license", "MIT"
    answer = chessmarro.run("publish", chessmarro.folder / "by-zuleika", "--to", "out", *words)
    assert "particular players" in chessmarro.messages and "identify that person" in chessmarro.messages
    files = contents(chessmarro.folder / "out")
    assert set(files) == NAMES | {"config.toml"}
    for content in [*files.values(), answer.encode(), chessmarro.messages.encode()]:
        assert b"zuleika" not in content.lower() and str(chessmarro.folder).encode() not in content
    card = files["README.md"].decode()
    assert (
        r"\<script\>\*ours\*\</script\> \# {files}" in card
        and "a private model" in card
        and 'license: "mit"' in card
    )


def test_the_note_on_privacy_claims_only_what_is_known(chessmarro, run):
    published = chessmarro("publish", run, "--to", "out", "--dry-run")
    note = published["warnings"][0]
    assert "do not record how many people" in note and "consent" in note and note in published["card"]
    assert "particular players" not in chessmarro.messages
    shipped = chessmarro("publish", "starter-1", "--to", "out", "--dry-run")
    assert "consent" not in chessmarro.messages and "games of many people" in shipped["card"]


def test_a_folder_keeps_its_files(chessmarro, run):
    mine = chessmarro.write("out/README.md", "mine")
    assert "--force" in chessmarro.fails("publish", run, "--to", "out") and contents(mine.parent) == {
        "README.md": b"mine"
    }
    for place, advice in [
        ("huggingface:me/net", "hf:user/repo"),
        ("hf:me", "hf:user/name"),
        ("hf:me/..", "hf:user/name"),
    ]:
        assert advice in chessmarro.fails("publish", run, "--to", place)
    assert "cc-by-4.0" in chessmarro.fails("publish", run, "--to", "new", "--license", "mine")


def test_the_official_client_and_ours_use_one_hub(chessmarro, hub, folder):
    python(
        chessmarro,
        "from huggingface_hub import HfApi\napi = HfApi()\napi.create_repo('me/theirs', private=True)\n"
        f"api.upload_folder(repo_id='me/theirs', folder_path={str(folder)!r})",
    )
    theirs = hub.shapes.copy()
    assert hub.files("me/theirs") == contents(folder) and hub.repos["me/theirs"]["private"]
    assert chessmarro("predict", "hf:me/theirs", START) == chessmarro("predict", "starter-1", START)

    hub.blobs, hub.log, hub.shapes = {}, [], set()
    answer = chessmarro("publish", "starter-1", "--to", "hf:me/ours")
    assert hub.shapes == theirs
    assert all(token is None for _, path, token in hub.log if path.startswith("/storage"))
    assert (answer["url"], answer["private"], hub.repos["me/ours"]["private"]) == (
        f"{hub.url}/me/ours",
        True,
        True,
    )
    fetch = "from huggingface_hub import hf_hub_download as get\n"
    python(chessmarro, fetch + f"[get('me/ours', name, local_dir='back') for name in {NAMES}]")
    assert {name: (chessmarro.folder / "back" / name).read_bytes() for name in NAMES} == contents(folder)


def test_kaggles_client_and_ours_use_one_hub(chessmarro, hub, folder, run):
    python(
        chessmarro,
        f"{KAGGLE_AT.format(url=hub.url)}import kagglehub\n"
        f"[kagglehub.model_upload('me/theirs/onnx/default', {str(folder)!r}, version_notes='new') for _ in range(2)]",
    )
    theirs, hub.shapes = hub.shapes, set()
    assert hub.files("me/theirs") == contents(folder)
    for _ in range(2):
        assert chessmarro("publish", run, "--to", "kaggle:me/ours")["private"]
    assert hub.shapes == theirs
    assert hub.repos["me/ours"]["private"] and len(hub.repos["me/ours"]["commits"]) == 3
    for line in hub.files("me/ours")["SHA256SUMS"].decode().splitlines():
        assert sha256(hub.files("me/ours")[line[66:]]) == line[:64]


@pytest.mark.parametrize("service", ["hf", "kaggle"])
def test_nothing_goes_out_unasked(chessmarro, hub, run, service):
    dry = chessmarro("publish", run, "--to", f"{service}:me/net", "--dry-run")
    assert NAMES < set(dry["files"]) and "## Limits" in dry["card"] and not hub.log and not chessmarro.files()
    hub.add("me/net", private=False)
    assert "--public" in chessmarro.fails("publish", run, "--to", f"{service}:me/net") and not hub.blobs
    assert not chessmarro("publish", run, "--to", f"{service}:me/open", "--public")["private"]
    assert not hub.repos["me/open"]["private"]


@pytest.mark.parametrize("service, variable", [("hf", "HF_TOKEN"), ("kaggle", "KAGGLE_API_TOKEN")])
def test_a_missing_or_refused_token_is_explained_and_never_printed(chessmarro, hub, run, service, variable):
    del chessmarro.environment[variable]
    assert variable in chessmarro.fails("publish", run, "--to", f"{service}:me/net") and not hub.log
    chessmarro.environment[variable] = "expired-secret"
    message = chessmarro.fails("publish", run, "--to", f"{service}:me/net")
    assert "401" in message and variable in message and "expired-secret" not in message and len(hub.log) == 1
    assert "has expired" in message and "Invalid credentials" in message
    source = "hf:me/net" if service == "hf" else "kaggle:me/games"
    assert "has expired" in chessmarro.fails("prepare", source, "-o", "games.parquet")


def test_a_site_becomes_a_static_space_as_with_the_official_client(chessmarro, hub):
    chessmarro("publish", "starter-1", "--site", "site")
    python(
        chessmarro,
        "from huggingface_hub import HfApi\napi = HfApi()\n"
        "api.create_repo('me/theirs', repo_type='space', space_sdk='static', private=False)\n"
        "api.upload_folder(repo_id='me/theirs', repo_type='space', folder_path='site')",
    )
    theirs, hub.shapes, hub.blobs = hub.shapes, set(), {}
    command = "publish", "starter-1", "--site", "hf:me/ours", "--public"
    assert chessmarro(*command)["url"] == f"{hub.url}/spaces/me/ours"
    assert hub.shapes == theirs and hub.repos.keys() == {"spaces/me/theirs", "spaces/me/ours"}
    assert hub.files("spaces/me/ours") == hub.files("spaces/me/theirs")

    chessmarro(*command)
    assert len(hub.repos["spaces/me/ours"]["commits"]) == 3
    assert "--force" in chessmarro.fails(*command, "--title", "Another")
    assert chessmarro("publish", "starter-1", "--site", "hf:me/hidden")["private"]
    assert "hf:user/space" in chessmarro.fails("publish", "starter-1", "--site", "kaggle:me/site")
    assert "--public is for" in chessmarro.fails("publish", "starter-1", "--site", "folder", "--public")


def test_kaggles_sign_in_is_renewed_as_its_client_does(chessmarro, hub, run):
    def sign_in(refresh_token, access_token, year):
        saved = {"refresh_token": refresh_token, "access_token": access_token, "username": "me"}
        saved["access_token_expiration"] = f"{year}-01-01T10:00:00.123456+00:00"
        chessmarro.write(".kaggle/credentials.json", json.dumps(saved))

    def renewals():
        shapes, hub.shapes = hub.shapes, set()
        return {shape for shape in shapes if "GenerateAccessToken" in shape[1]}

    del chessmarro.environment["KAGGLE_API_TOKEN"]
    command = "publish", run, "--to", "kaggle:me/net"
    sign_in(REFRESH_TOKEN, "stale", 2020)
    assert chessmarro(*command)["private"]
    ours = renewals()
    python(
        chessmarro,
        f"{KAGGLE_AT.format(url=hub.url)}from kagglesdk import KaggleClient, KaggleCredentials\n"
        "KaggleCredentials.load(KaggleClient()).get_access_token()",
    )
    assert ours and ours == renewals()
    sign_in("withdrawn", TOKEN, 2999)
    assert chessmarro(*command)["private"] and not renewals()
    sign_in("withdrawn", TOKEN, 2020)
    assert "kaggle auth login" in chessmarro.fails(*command) and "withdrawn" not in chessmarro.messages


def test_an_upload_retries_and_a_second_run_finishes_it(chessmarro, hub, run):
    hub.faults = [("create", 429, {"Retry-After": 1}), ("preupload", 503, {}), ("storage", "drop")]
    hub.faults += [("commit", 429, {"RateLimit": '"api";r=0;t=240'})]
    assert "240 seconds" in chessmarro.fails("publish", run, "--to", "hf:me/net")
    assert not hub.faults and not hub.files("me/net")
    hub.log = []
    chessmarro("publish", run, "--to", "hf:me/net")
    assert NAMES < set(hub.files("me/net")) and not any(method == "PUT" for method, _, _ in hub.log)
    chessmarro("publish", run, "--to", "hf:me/net")
    assert "--force" in chessmarro.fails("publish", run, "--to", "hf:me/net", "--elo", 900)
    assert len(hub.repos["me/net"]["commits"]) == 2


def test_a_download_is_cached_checked_and_follows_its_revision(chessmarro, hub, folder, run):
    hub.add("me/net", private=True)
    first = hub.save("me/net", contents(folder))
    expected = chessmarro("predict", "starter-1", START)
    assert chessmarro("predict", "hf:me/net", START) == chessmarro("predict", "hf:me/net", START) == expected
    assert sum(path.endswith(".safetensors") for _, path, _ in hub.log) == 1
    (cached,) = (chessmarro.folder / ".cache").rglob("*.safetensors")
    cached.write_bytes(cached.read_bytes()[:-4] + b"\0\0\0\1")
    assert (
        chessmarro("predict", "hf:me/net", START) == expected
        and cached.read_bytes() == contents(folder)["model.safetensors"]
    )

    chessmarro("publish", run, "--to", "hf:me/net", "--force")
    assert chessmarro("predict", "hf:me/net", START) == chessmarro("predict", run, START)
    assert chessmarro("predict", f"hf:me/net@{first}", START) == expected
    hub.repos["me/net"]["commits"] = {"refs/pr/7": contents(folder)} | hub.repos["me/net"]["commits"]
    assert chessmarro("predict", "hf:me/net@refs/pr/7", START) == expected
    hub.faults = [("SHA256SUMS", 503, {})] * 4
    assert (
        chessmarro("eval", "hf:me/net", "--on", TEST_GAMES, "--limit", 9)
        and "downloaded before" in chessmarro.messages
    )

    hub.add("me/broken", private=True)
    sums = f"{sha256(b'another')}  model.safetensors\n".encode()
    hub.save("me/broken", contents(folder) | {"SHA256SUMS": sums})
    assert "does not match" in chessmarro.fails("predict", "hf:me/broken", START)
    assert "check the name" in chessmarro.fails("predict", "hf:me/missing", START)


def test_the_config_describes_the_network(folder):
    config = json.loads((folder / "config.json").read_text())
    assert config["architecture"]["family"] == "tower" and config["provenance"]["steps"] > 0


def test_a_repository_that_takes_only_xet_is_refused_before_anything_is_sent(chessmarro, hub):
    assert "hf upload" in chessmarro.fails("publish", "starter-1", "--to", "hf:user/xet")
    assert not hub.blobs and hub.files("user/xet") == {}


def test_a_sign_in_that_has_expired_is_renewed_by_the_hubs_own_client(chessmarro, hub):
    del chessmarro.environment["HF_TOKEN"]
    chessmarro.write("home/token", "hf_expired")
    chessmarro.write(
        "home/stored_tokens", "[oauth-user]\nhf_token = hf_expired\nrefresh_token = r\nexpires_at = 1\n"
    )
    chessmarro.environment |= {
        "HF_HOME": str(chessmarro.folder / "home"),
        "PATH": os.path.dirname(sys.executable),
    }
    chessmarro.environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    chessmarro("publish", "starter-1", "--to", "hf:user/net")
    assert set(hub.files("user/net")) == NAMES


def test_a_function_in_colab_takes_the_token_from_its_secrets(chessmarro, hub):
    del chessmarro.environment["HF_TOKEN"]
    code = f"""import sys, types, chessmarro
secrets = types.SimpleNamespace(get={{"HF_TOKEN": {TOKEN!r}}}.get)
sys.modules["google.colab"] = types.SimpleNamespace(userdata=secrets)
chessmarro.publish("starter-1", to="hf:user/net")"""
    python(chessmarro, code)
    assert set(hub.files("user/net")) == NAMES
