"""`restyle demo`, in a real browser."""

import json
import shutil
import socket
from urllib.parse import urlsplit

import pytest

from restyle.__main__ import main

gradio = pytest.importorskip("gradio", reason="the demo extra isn't installed")
playwright = pytest.importorskip("playwright.sync_api", reason="the dev extra isn't installed")

BAD = "the food was awful ."


@pytest.fixture
def other_model(tiny_model_dir, tmp_path):
    folder = shutil.copytree(tiny_model_dir, tmp_path / "other")
    config = json.loads((folder / "config.json").read_text())
    renamed = {"styles": ["sour", "sweet"], "evidence_by_target": {}}
    (folder / "config.json").write_text(json.dumps(config | renamed))
    return str(folder)


@pytest.fixture
def served(tiny_model_dir, other_model, monkeypatch, capsys):
    """The command's page and its address, with the environment asking for the opposite."""
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "True")
    monkeypatch.setenv("GRADIO_SERVER_NAME", "localhost")
    monkeypatch.setattr("restyle.scripts.demo_page.bundled_names", lambda: [other_model])
    apps = []
    monkeypatch.setattr(gradio.Blocks, "block_thread", lambda app: apps.append(app))
    assert main(["demo", "--model", str(tiny_model_dir)]) == 0
    yield apps[0], capsys.readouterr().out.split()[1]
    apps[0].close()


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        playwright.expect.set_options(timeout=30_000)
        yield browser.new_page()
        browser.close()


def test_page(served, page, pipe, other_model):
    app, url = served
    assert urlsplit(url).hostname == "127.0.0.1" and not app.analytics_enabled
    outside = []
    page.route(
        lambda address: not address.startswith(url),
        lambda route: (outside.append(route.request.url), route.abort()),
    )
    expect = playwright.expect
    page.goto(url)
    result = page.locator("#result textarea")

    def rewrite(text):
        page.get_by_label("Text", exact=True).fill(text)
        page.get_by_role("button", name="Rewrite").click()

    text = f"{BAD}\n<img src=x> <b>42</b> **7** &amp; ${{1+1}} {{{{x}}}} $$1$$"
    expected = pipe(text, target_style="positive", num_alternatives=4)
    rewrite(text)
    expect(result).to_have_value(expected["generated_text"])
    expect(page.locator("#edits del")).to_have_text([e["before"] for e in expected["edits"]])
    expect(page.locator("#edits ins")).to_have_text([e["after"] for e in expected["edits"]])
    expect(page.locator("#edits")).to_contain_text(text.splitlines()[1])
    expect(page.locator("#alternatives li ins").first).to_be_visible()
    expect(page.locator("#edits, #alternatives").locator("img, b, strong")).to_have_count(0)

    page.get_by_label("negative").check()
    rewrite(BAD)
    expect(result).to_have_value(BAD)
    expect(page.locator("#edits")).to_contain_text("Unchanged")

    page.get_by_label("positive").check()
    page.get_by_role("spinbutton").fill("0")
    rewrite(f"{BAD} 1")
    expect(result).to_have_value(f"{BAD} 1")

    page.get_by_label("Model").click()
    page.get_by_role("option", name=other_model).click()
    expect(page.get_by_label("sweet")).to_be_checked()
    rewrite(BAD)
    expect(page.locator("#edits")).to_contain_text("Score for sweet")
    assert outside == []


def test_mistakes(tiny_model_dir, monkeypatch, capsys):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    assert main(["demo", "--model", "./absent"]) == 2
    assert "absent" in capsys.readouterr().err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["demo", "--model", str(tiny_model_dir), "--port", port]) == 2
    assert f"port {port} is not free" in capsys.readouterr().err
