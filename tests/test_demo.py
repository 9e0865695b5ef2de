"""`restyle demo`, in a real browser."""

import base64
import json
import shutil
import socket
import threading
from urllib.parse import urlsplit

import openpyxl
import pytest
from toy_rules import rule_pipeline

from restyle.__main__ import main
from restyle.corpora.tables import read_records
from restyle.pipelines.loading import load_pipeline
from restyle.scripts.demo_corrections import corrections_workbook
from restyle.scripts.demo_review import review_pieces

gradio = pytest.importorskip("gradio", reason="the demo extra isn't installed")
playwright = pytest.importorskip("playwright.sync_api", reason="the dev extra isn't installed")
expect = playwright.expect

MODELS = {
    "general": ["civil", "formal", "casual"],
    "general-large": ["formal", "civil"],
    "me/mine": ["civil", "casual"],
}
FIVE = "Thanks 🙂 for it. The damn door is open. It is junk.\n\nYour plan is junk. The car is junk."


@pytest.fixture(scope="module")
def may_load():
    return threading.Event()


@pytest.fixture(scope="module")
def app(may_load):
    """The command's page, with the environment asking for the opposite of its settings."""

    def load(name, device):
        assert name == "me/mine" or may_load.wait(60)
        return rule_pipeline(MODELS[name])

    apps = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_ANALYTICS_ENABLED", "True")
        patch.setenv("GRADIO_RUN_HISTORY", "True")
        patch.setenv("GRADIO_SERVER_NAME", "localhost")
        bundled = ["detox", "general", "general-large"]
        patch.setattr("restyle.scripts.demo_page.bundled_names", lambda: bundled)
        patch.setattr("restyle.scripts.demo_page.load_pipeline", load)
        patch.setattr(gradio.Blocks, "block_thread", lambda app: apps.append(app))
        assert main(["demo", "--model", "me/mine"]) == 0
        yield apps[0]
        apps[0].close()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@pytest.fixture
def page(app, browser):
    """Any test fails if the page has an error, or asks for something from another address."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, trouble = context.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.route(
        lambda address: not address.startswith(app.local_url),
        lambda route: (trouble.append(route.request.url), route.abort()),
    )
    page.goto(app.local_url)
    page.wait_for_function("() => Boolean(window.restyleReview)")
    yield page
    context.close()
    assert trouble == []


def rewrite(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    press(page, "Rewrite")


def press(scope, name):
    scope.get_by_role("button", name=name).click()


def sentence(page, index):
    return page.locator("#sentences li").nth(index)


def copied(page):
    press(page, "Copy the whole text")
    expect(page.locator("#notice")).to_contain_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_a_review_from_the_paste_to_the_corrections(page, tmp_path):
    states, status = page.locator("#sentences .state"), page.locator("#status")
    rewrite(page, FIVE)
    expect(states).to_have_text(["Untouched", "Applied", *["Held back"] * 3])
    expect(status).to_have_text(
        "3 sentences to decide on. Towards civil: 1 applied, 3 held back, 1 untouched."
    )
    expect(sentence(page, 1).locator("del")).to_have_text(["damn "])
    expect(sentence(page, 2)).to_contain_text("may say something else")
    expect(sentence(page, 2).locator(".suggestion ins")).to_have_text(["poor"])
    assert copied(page) == FIVE.replace("damn ", "")
    expect(page.locator("#notice")).to_contain_text("3 sentences still held back")
    expect(page.locator("#download")).to_be_hidden()

    press(sentence(page, 1), "Edit")
    press(sentence(page, 1), "The darn door is open.")
    press(sentence(page, 2), "Take the suggestion")
    press(sentence(page, 3), "Edit")
    expect(sentence(page, 3).get_by_label("Your wording")).to_have_value("Your plan is poor.")
    page.keyboard.press("Control+A")
    page.keyboard.type("=1+1 <b>no</b>")
    press(sentence(page, 3), "Done")
    press(sentence(page, 4), "Take the suggestion")
    press(sentence(page, 4), "Undo")
    expect(status).to_contain_text("1 sentence to decide on")
    press(sentence(page, 4), "Keep the original")
    decided = ["Untouched", "Edited by you", "Suggestion taken", "Edited by you", "Original kept"]
    expect(states).to_have_text(decided)
    expect(status).to_contain_text("Nothing is held back")
    assert copied(page) == (
        "Thanks 🙂 for it. The darn door is open. It is poor.\n\n=1+1 <b>no</b> The car is junk."
    )

    rewrite(page, "It is junk. The soup sucks.")
    expect(states).to_have_text(["Suggestion taken", "Applied"])
    press(sentence(page, 1), "Keep the original")
    with page.expect_download() as download:
        press(page, "Download 5 corrections")
    file = tmp_path / download.value.suggested_filename
    download.value.save_as(file)
    assert list(read_records(file)) == [
        {"text": text, "rewrite": rewrite, "target_style": "civil"}
        for text, rewrite in [
            ("The damn door is open.", "The darn door is open."),
            ("It is junk.", "It is poor."),
            ("Your plan is junk.", "=1+1 <b>no</b>"),
            ("The car is junk.", "The car is junk."),
            ("The soup sucks.", "The soup sucks."),
        ]
    ]


def test_text_stays_text_and_is_not_stored(app, page):
    assert urlsplit(app.local_url).hostname == "127.0.0.1"
    assert not app.analytics_enabled and not app.run_history
    text = "The junk is <img src=x> <i>42</i> **7** &amp; ${1+1} {{x}} $$1$$.\n\n```\njunk\n```"
    rewrite(page, text)
    expect(page.locator("#sentences .state")).to_have_text(["Held back", "Not read"])
    assert page.locator("#result").text_content() == copied(page) == text
    expect(page.locator("#review").locator("img, i, strong")).to_have_count(0)
    assert "junk" not in json.dumps(page.context.storage_state(indexed_db=True))

    status = page.locator("#status")
    rewrite(page, " ")
    expect(status).to_contain_text("Type or paste some text")
    expect(page.locator("#copy")).to_be_hidden()
    rewrite(page, "bad " * 1000)
    expect(status).to_contain_text("This page takes up to 3,000 characters")
    page.get_by_role("spinbutton").fill("0")
    rewrite(page, FIVE)
    expect(status).to_contain_text("At strength 0 nothing is changed")


def test_on_a_phone_a_result_comes_into_view_and_grows_old(page):
    page.set_viewport_size({"width": 375, "height": 600})
    rewrite(page, f"{FIVE} See {'x' * 80}.")
    expect(sentence(page, 1)).to_be_in_viewport()
    expect(page.locator("#status")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    old = page.get_by_text("This result is old")
    expect(old).to_be_hidden()
    page.get_by_label("casual").check()
    expect(old).to_be_visible()
    page.get_by_label("civil").check()
    expect(old).to_be_hidden()
    page.get_by_role("spinbutton").fill("0.7")
    expect(old).to_be_visible()
    press(page, "Rewrite")
    expect(old).to_be_hidden()
    page.get_by_label("Text", exact=True).fill("It is here.")
    expect(old).to_be_visible()


def test_by_keyboard_while_a_model_loads(page, may_load):
    def tab_to(control):
        for _ in range(12):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                expect(control).to_have_css("outline-style", "solid")
                return
        pytest.fail("Tab never reached the control")

    text, button = page.get_by_label("Text", exact=True), page.get_by_role("button", name="Rewrite")
    general, status = page.get_by_label("general", exact=True), page.locator("#status")
    expect(page.get_by_label("detox")).to_have_count(0)
    tab_to(text)
    general.check()
    page.get_by_label("casual").check()
    text.focus()
    tab_to(button)
    page.keyboard.press("Enter")
    expect(status).to_contain_text("Rewriting")
    text.fill("It is not here.")
    tab_to(button)
    page.keyboard.press("Enter")
    may_load.set()
    expect(page.locator("#result")).to_have_text("It ain't here.")
    expect(page.get_by_label("formal")).to_be_visible()
    expect(page.get_by_label("casual")).to_be_checked()
    tab_to(page.get_by_role("button", name="Keep the original"))
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_have_text("It is not here.")
    expect(page.get_by_role("button", name="Edit")).to_be_focused()

    page.get_by_label("general-large").check()
    expect(page.get_by_label("civil")).to_be_checked()
    expect(page.get_by_text("This result is old")).to_be_visible()
    general.check()
    expect(page.get_by_label("casual")).to_be_checked()


def test_the_pieces_hold_all_of_a_text():
    pipe, text = rule_pipeline(), f"# A damn title\n\n- {FIVE}\n\n    x = junk()\n"
    result = pipe(text, target_style="civil")
    pieces = review_pieces(text, pipe.model.read(text, (), (), False), result)
    assert "".join(piece["text"] for piece in pieces) == text
    assert "".join(piece["output"] for piece in pieces) == result["generated_text"] != text


def test_corrections_stay_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "+1 to that", "@sam", "3/4", "007", "#N/A", " a\r\nb\x1b ", "_x0041_ 🙂"]
    rows = [{"text": text, "rewrite": text, "target_style": "civil"} for text in texts]
    file = tmp_path / "corrections.xlsx"
    file.write_bytes(base64.b64decode(corrections_workbook(json.dumps(rows))))
    assert list(read_records(file)) == rows
    cells = [cell for row in openpyxl.load_workbook(file).active for cell in row]
    assert {cell.data_type for cell in cells} == {"s"}


def test_mistakes(monkeypatch, capsys):
    monkeypatch.setattr("restyle.scripts.demo_page.load_pipeline", load_pipeline)
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    assert main(["demo", "--model", "./absent"]) == 2
    assert "absent" in capsys.readouterr().err
    monkeypatch.setattr("restyle.scripts.demo_page.load_pipeline", lambda *_: rule_pipeline())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["demo", "--port", port]) == 2
    assert f"port {port} is not free" in capsys.readouterr().err
