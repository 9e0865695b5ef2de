"""`restyle data`, against a server on the loopback interface with made-up files."""

import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from restyle.__main__ import main
from restyle.corpora import named_sets

CONTENTS = {
    "sentiment.dev.0": "bad soup .\ncold tea !\nbad soup .\n",
    "sentiment.test.0": "set aside .\nslow staff .\n",
    "sentiment.dev.1": "good soup .\n",
    "sentiment.test.1": "Hot tea\nkind staff .\n",
    "dev.0": "cold tea .\n",
    "dev.1": "warm room .\n",
    "test.0": "dirty room .\n",
    "test.1": "hot tea .\n",
    "reference0.0": "clean room .\n",
    "reference0.1": "tepid tea .\n",
    "paradetox.tsv": "toxic\ta\tb\n" + "".join(f"darn  {n}\t{n}\t\n" for n in "vwxyz"),
}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def copyfile(self, source, output):
        output.write(source.read(5 if self.server.cuts_off else -1))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    recipes = {name: named_sets.describe(name) for name in named_sets.BUILDERS}
    for file in (file for recipe in recipes.values() for file in recipe["files"]):
        path = tmp_path / "mirror" / file["repo"] / file["commit"] / file["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(CONTENTS[path.name].encode())
        file["sha256"] = digest(CONTENTS[path.name])
    recipes["yelp"]["listed"]["negative reserve"] = digest("set aside .")[:8]
    lists = zip(recipes["detox"]["listed"], "vwxy", strict=True)
    recipes["detox"]["listed"] = {name: digest(f"darn {n}")[:8] for name, n in lists}
    monkeypatch.setattr(named_sets, "describe", recipes.get)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "mirror"))
    server.url, server.cuts_off = f"http://127.0.0.1:{server.server_port}", False
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def contents(folder):
    return {file.name: file.read_text().splitlines() for file in Path(folder).iterdir()}


def test_yelp_from_a_server_and_from_a_folder(mirror, tmp_path, capsys):
    for name, source in [("a", mirror.url), ("b", str(tmp_path / "mirror"))]:
        assert main(["data", "yelp", str(tmp_path / name), "--mirror", source]) == 0
    assert "Yelp Open Dataset, whose terms apply" in capsys.readouterr().err
    built = contents(tmp_path / "a")
    assert built == contents(tmp_path / "b")
    assert built["train.negative.txt"] == ["bad soup .", "slow staff ."]
    assert built["train.positive.txt"] == ["good soup .", "kind staff ."]
    assert json.loads(built["test.jsonl"][1]) == {
        "text": "hot tea .",
        "style": "positive",
        "target_style": "negative",
        "references": ["tepid tea ."],
    }


def test_detox(mirror, tmp_path):
    assert main(["data", "detox", str(tmp_path / "a"), "--mirror", mirror.url]) == 0
    built = contents(tmp_path / "a")
    assert (built["train.toxic.txt"], built["train.neutral.txt"]) == (["darn y"], ["z"])
    texts = {n: [json.loads(x)["text"] for x in built[f"{n}.jsonl"]] for n in ("pairs", "test")}
    assert texts == {"pairs": ["darn y", "darn z"], "test": ["darn w"]}


@pytest.mark.parametrize(
    ("fault", "message"), [("cut", "cut off"), ("altered", "SHA-256"), ("missing", "404")]
)
def test_a_bad_download_leaves_no_folder(mirror, tmp_path, capsys, fault, message):
    last = next(tmp_path.rglob("reference0.1"))
    mirror.cuts_off = fault == "cut"
    if fault == "altered":
        last.write_text("other .\n")
    if fault == "missing":
        last.unlink()
    assert main(["data", "yelp", str(tmp_path / "out"), "--mirror", mirror.url]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mirror"]


def test_a_used_folder_is_refused(mirror, tmp_path, capsys):
    assert main(["data", "yelp", str(tmp_path), "--mirror", mirror.url]) == 2
    assert "isn't an empty folder" in capsys.readouterr().err
