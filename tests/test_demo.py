"""`restyle demo`, in a real browser."""

import json
import shutil
import socket
import threading
from urllib.parse import urlsplit

import pytest

import restyle
from restyle.__main__ import main

gradio = pytest.importorskip("gradio", reason="the demo extra isn't installed")
playwright = pytest.importorskip("playwright.sync_api", reason="the dev extra isn't installed")
expect = playwright.expect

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


def rewrite(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Rewrite").click()


def test_text_stays_text_and_nothing_leaves_the_machine(served, page, pipe):
    app, url = served
    assert urlsplit(url).hostname == "127.0.0.1" and not app.analytics_enabled
    outside = []
    page.route(
        lambda address: not address.startswith(url),
        lambda route: (outside.append(route.request.url), route.abort()),
    )
    page.goto(url)
    text = f"{BAD}\n<img src=x> <b>42</b> **7** &amp; ${{1+1}} {{{{x}}}} $$1$$"
    expected = pipe(text, target_style="positive", num_alternatives=4)
    rewrite(page, text)
    expect(page.locator("#result textarea")).to_have_value(expected["generated_text"])
    expect(page.locator("#edits del")).to_have_text([e["before"] for e in expected["edits"]])
    expect(page.locator("#edits ins")).to_have_text([e["after"] for e in expected["edits"]])
    expect(page.locator("#edits")).to_contain_text(text.splitlines()[1])
    expect(page.locator("#edits").locator("img, b, strong")).to_have_count(0)
    first = page.locator(".alternative").first
    differing = expected["alternatives"][1]["generated_text"].splitlines()[0]
    expect(first.locator("textarea")).to_have_value(differing)
    expect(first.get_by_role("button", name="Copy")).to_be_visible()
    assert outside == []

    status = page.locator("#status")
    rewrite(page, "the food was `awful` .")
    expect(status.locator(".failed")).to_contain_text("Failed")
    assert status.bounding_box()["y"] < page.locator("#result").bounding_box()["y"]
    rewrite(page, " ")
    expect(status).to_contain_text("Type or paste some text")
    rewrite(page, "bad " * 30_000)
    expect(status).to_contain_text("This page takes up to 3,000 characters")
    page.get_by_role("spinbutton").fill("0")
    rewrite(page, BAD)
    expect(status).to_contain_text("At strength 0 nothing is changed")


def test_by_keyboard_while_a_model_loads_and_while_it_runs(served, page, other_model, monkeypatch):
    loading, go_on = threading.Event(), threading.Event()

    def slow_load(name, device):
        loading.set()
        go_on.wait(30)
        return restyle.pipeline(name, device)

    def tab_to(control):
        for _ in range(8):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail("Tab never reached the control")

    monkeypatch.setattr("restyle.scripts.demo_page.load_pipeline", slow_load)
    page.goto(served[1])
    text, button = page.get_by_label("Text", exact=True), page.get_by_role("button", name="Rewrite")
    expect(button).to_be_visible()
    tab_to(text)
    tab_to(page.get_by_label(other_model))
    page.keyboard.press("Space")
    expect(page.get_by_label(other_model)).to_be_checked()
    expect(page.get_by_label("negative")).to_be_visible()
    tab_to(button)
    page.keyboard.press("Enter")
    text.focus()
    page.keyboard.press("Control+A")
    page.keyboard.type("the soup was great . 77")
    tab_to(button)
    page.keyboard.press("Enter")
    assert loading.wait(30)
    go_on.set()
    expect(page.locator("#result textarea")).to_have_value("the soup was great . 77")
    expect(page.locator("#status")).to_contain_text("Score for sweet")
    text.focus()
    tab_to(page.get_by_label("sour"))
    page.keyboard.press("Space")
    tab_to(button)
    page.keyboard.press("Enter")
    expect(page.locator("#status .rewritten")).to_contain_text("Score for sour")


def test_mistakes(tiny_model_dir, monkeypatch, capsys):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    assert main(["demo", "--model", "./absent"]) == 2
    assert "absent" in capsys.readouterr().err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["demo", "--model", str(tiny_model_dir), "--port", port]) == 2
    assert f"port {port} is not free" in capsys.readouterr().err
