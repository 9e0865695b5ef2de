"""The HTML report, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from restyle.__main__ import main

MARKUP = '</script><!-- <img src=x onerror="document.title=1"> &amp; {{ 7*7 }}'
NAME = "<b>ours"
ROWS = [
    ("it ' s bad food , is n't it", "positive", "It's good food, isn't it"),
    ("the room was bad .", "positive", "the room was bad ."),
    (f"good {MARKUP}", "negative", f"bad {MARKUP}"),
    ("the view was good .", "negative", "the view was bad , the room was bad ."),
    ("the staff was bad .", "positive", ""),
    *[("the tea was bad .", "positive", "the tea was good .")] * 200,
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for style, word in [("negative", "bad"), ("positive", "good")]:
        lines = [f"the {noun} was {word} .\n" for noun in ("tea", "room", "view")]
        (folder / f"train.{style}.txt").write_text("".join(lines * 10))
    test, outputs, page = folder / "test.jsonl", folder / f"{NAME}.txt", folder / "new" / "r.html"
    records = [{"text": t, "target_style": style, "references": [o or t]} for t, style, o in ROWS]
    test.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    outputs.write_text("".join(f"{output}\n" for _, _, output in ROWS))
    flags = ["--data", folder, "--test", test, "--outputs", outputs, "--report", page]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESTYLE_CACHE", str(folder / "cache"))
        assert main(["evaluate", "--fast", *map(str, flags)]) == 0
    return page


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("no chromium on PATH; install it to test the report in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, report):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert (requests, errors) == ([report.as_uri()], [])


def rows_shown(page):
    return [int(text.split()[1]) for text in page.locator("#rewrites li").all_inner_texts()]


def test_markup_stays_text(page):
    expect(page.locator("img, b")).to_have_count(0)
    expect(page.locator("tbody th").first).to_have_text(NAME)
    expect(page.locator("#legend li").first).to_have_text(NAME)
    expect(page.locator(".rewrite").nth(2)).to_contain_text(MARKUP)
    expect(page.locator("#rewrites li").nth(2)).to_contain_text(f"Reference: bad {MARKUP}")


def test_only_real_edits_are_highlighted(page):
    first = page.locator(".rewrite").first
    expect(first.locator("del")).to_have_text(["bad"])
    expect(first.locator("ins")).to_have_text(["good"])
    expect(page.locator(".rewrite").nth(4).locator("del")).to_have_text([ROWS[4][0]])


def test_the_plot_puts_accuracy_up_and_content_right(page):
    ours, copy = (mark.bounding_box() for mark in page.locator("#plot circle").all())
    assert ours["y"] < copy["y"] - 300
    assert ours["x"] < copy["x"] - 100


def test_filters_combine(page):
    page.get_by_label("Outcome").select_option(label="Failed any")
    assert rows_shown(page) == [2, 4, 5]
    page.get_by_label("Outcome").select_option(label="A clause added")
    assert rows_shown(page) == [4]
    page.get_by_label("Outcome").select_option(label="Not in the target style")
    assert rows_shown(page) == [2, 5]
    page.get_by_role("combobox", name="System").select_option(label="All systems")
    page.get_by_label("Containing").fill("ROOM")
    assert rows_shown(page) == [2, 2]
    page.get_by_label("Direction").select_option(label="any -> negative")
    expect(page.get_by_role("status")).to_have_text("No rewrite matches.")


def test_a_long_list_is_shown_in_pages(page):
    expect(page.get_by_role("status")).to_have_text("Showing 200 of 205")
    page.get_by_role("button", name="Show more").click()
    assert rows_shown(page) == list(range(1, 206))
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()
