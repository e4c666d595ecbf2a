"""Writes the pages' TypeScript types from the server's OpenAPI description."""

import subprocess
from urllib.request import urlopen

from bench.program import CHESSMARRO, ROOT, serving

FILE = ROOT / "web/ui/src/schema.ts"


def page_types() -> bytes:
    with (
        serving(CHESSMARRO) as (served, _),
        urlopen(f"http://127.0.0.1:{served['port']}/openapi.json") as answer,
    ):
        return subprocess.check_output(["node", ROOT / "web/ui/types.js"], input=answer.read())


if __name__ == "__main__":
    FILE.write_bytes(page_types())
