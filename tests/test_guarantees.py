"""What holds for any model. The stand-ins here edit all that the pipeline lets them."""

import copy
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

from restyle.text.edits import apply_edits
from restyle.text.segmentation import MAX_WORDS, split_sentences
from restyle.text.words import find_words, split_words
from restyle.word_level.word_edits import WordEdit


@pytest.fixture(scope="module")
def run(pipe):
    """Call the pipeline with `edit(sentence) -> edits` in the model's place."""
    stand_in = pipeline("style-transfer", model=copy.deepcopy(pipe.model))

    def call(text, edit, **options):
        stand_in.model._gate = lambda sentences, _: dict(enumerate(sentences))
        stand_in.model.rewrite_words = lambda sentences, _: [[tuple(edit(s))] for s in sentences]
        return stand_in(text, target_style="positive", min_confidence=0, **options)

    return call


def replace_all(sentence):
    return [WordEdit(i, i + 1, ("zzz",)) for i, locked in enumerate(sentence.locked) if not locked]


def reckless(sentence):
    rng, start = random.Random(repr(sentence.words)), 0
    while start <= len(sentence.words):
        end = min(len(sentence.words), start + rng.randrange(4))
        edit = WordEdit(start, end, tuple(rng.choices(["a", "odd", "won't"], k=rng.randrange(3))))
        allowed = sentence.allows(edit)
        if allowed:
            yield edit
        start = max(end if allowed else 0, start + 1)


def swap(old, new):
    old, new = tuple(old.split()), tuple(new.split())

    def edit(sentence):
        start = next(i for i in range(99) if sentence.words[i : i + len(old)] == old)
        if new[-len(old) :] == old:
            return [WordEdit(start, start, new[: -len(old)])]
        return [WordEdit(start, start + len(old), new)]

    return edit


PROTECTED = [
    "https://example.com/bad-food?really=awful",
    "(www.bad-food.example/menu)",
    "badfood.com",
    "mailto:rude@example.org",
    "rude.waiter+bad@example.org",
    "@rude_waiter",
    "#awful",
    "$1,234.50",
    "3/4",
    "7pm",
    "👩🏽‍🍳",
    "`bad food`",
    "``a ` bad``",
    "<code>bad food</code>",
    "<!-- bad food -->",
    '<a href="/bad" title="so > bad">',
    "<img alt=awful/>",
    "&amp;",
    "{name}",
    "{{ bad food }}",
    "${bad}",
    "%s",
    "%(bad)s",
    "[MASK]",
    "<mask>",
    "bad_food",
    "/var/bad/food",
    "awful.txt",
    "horrible.mp4",
    "stupid.c",
    "terrible.nl",
    "bad.example.museum/awful",
    "docs/terrible/stupid.md",
    "(/var/terrible/stupid)",
    "bad/food/",
    "..\\bad\\food",
    "<![CDATA[ so > bad ]]>",
    "<%= terrible %>",
    "<?php bad(food) ?>",
    "{% if bad\nfood %}",
    ":rage:",
    "Rude Harry's",
    "House of Horrors",
    "McBad",
    "KFC",
    "crème",
    "плохой",
    "北京饭店",
    "\n```sh\nbad food\n\nawful\n```\n",
    "\n~~~\nbad food\n~~~\n",
    "\n\n    bad = food(awful)\n",
    '\n[bad]: https://example.com "awful"\n',
]


@pytest.mark.parametrize("span", PROTECTED)
def test_protected_spans_stay_while_their_neighbours_change(run, span):
    result = run(f"awful soup {span} was bad", replace_all)
    assert result["generated_text"] == f"zzz zzz {span} zzz zzz"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[bad food](/bad_(food) 'awful')", "[zzz zzz](/bad_(food) 'awful')"),
        ("[bad][awful] ![rude](bad)", "[zzz][awful] ![zzz](bad)"),
        ("## Bad\n\n1. _Awful_ **soup**\n- [x] Rude", "## Zzz\n\n1. _Zzz_ **zzz**\n- [x] Zzz"),
        ("<p>Bad</p><p>Rude <b>staff</b></p>", "<p>Zzz</p><p>Zzz <b>zzz</b></p>"),
        ("| Bad | Rude staff |", "| Zzz | Zzz zzz |"),
        ("bad\n\n\tThe  soup is bad.", "zzz\n\n\tZzz  zzz zzz zzz."),
        ("bad\n```\nnever closed", "zzz\n```\nnever closed"),
        ("Verdict: Awful soup", "Zzz: Zzz zzz"),
        ("Dr. Good was RUDE", "Zzz. Good zzz ZZZ"),
        ("The Soup Was Awful", "Zzz Zzz Zzz Zzz"),
        ("THE SOUP AT KFC", "ZZZ ZZZ ZZZ ZZZ"),
        ("so bad, bad < awful > rude", "zzz zzz, zzz < zzz > zzz"),
        ("bad soup and/or tea", "zzz zzz zzz/zzz zzz"),
        ("[bad] [Rude] [rude][]\n\n[RUDE]: /x", "[zzz] [Rude] [rude][]\n\n[RUDE]: /x"),
        ("it was _num_ bad", "zzz zzz _num_ zzz"),
    ],
)
def test_prose_inside_markup_is_edited(run, text, expected):
    assert run(text, replace_all)["generated_text"] == expected


def test_protect_takes_phrases_and_patterns(run):
    protect = ["bad  soup", "chef's", "the", re.compile(r"r.de")]
    result = run("Bad soup, chef’s crude theme", replace_all, protect=protect)
    assert result["generated_text"] == "Bad soup, chef’s crude zzz"
    assert run("bad soup", replace_all, protect="bad")["generated_text"] == "bad zzz"


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("It was AWFUL!", "awful", "really good", "It was REALLY GOOD!"),
        ("Awful soup.", "awful", "really good", "Really good soup."),
        ("It was an awful day.", "awful", "great", "It was a great day."),
        ("A bad day.", "bad", "awesome", "An awesome day."),
        ("A BAD DAY", "bad", "awesome", "AN AWESOME DAY"),
        ("It's a bad man.", "bad", "honest", "It's an honest man."),
        ("It's an awful tool.", "awful", "useful", "It's a useful tool."),
        ("It's a bad idea.", "bad", "", "It's an idea."),
        ("It's a **bad** idea.", "bad", "excellent", "It's an **excellent** idea."),
        ("It's the worst idea.", "the worst", "a amazing", "It's an amazing idea."),
        ("I won’t return.", "won't", "can't not", "I can’t not return."),
        ("It’s what I will do.", "will", "won't", "It’s what I won’t do."),
        ("I will return.", "will", "won't", "I won't return."),
        ("i wo n't return .", "won't", "will", "i will return ."),
        ("it 's good , i will .", "will", "won't", "it 's good , i wo n't ."),
        ("Well, we hate it.", "we hate", "i love", "Well, I love it."),
        ("So I hate it.", "i hate", "we love", "So we love it."),
        ("It is not  good.", "not", "", "It is  good."),
        ("It is good really.", "really", "", "It is good."),
        ("It is (not good).", "not", "", "It is (good)."),
        ("It is **not good**.", "not", "", "It is **good**."),
        ("It is **good not** ok.", "not", "", "It is **good** ok."),
        ("Not good food.", "not", "", "Good food."),
        ("  - Sadly, it is good.", "sadly", "", "  - It is good."),
        ("It is, sadly, good.", "sadly", "", "It is, good."),
        ("It is good, sadly.", "sadly", "", "It is good."),
        ("Good food.", "good", "not good", "Not good food."),
        ("It is good", "good", "not good", "It is not good"),
        ("It is good.", ".", "enough .", "It is good enough."),
        ("It is good", ".", "enough .", "It is good enough"),
    ],
)
def test_edits_read_as_the_author_would_have_typed_them(run, text, old, new, expected):
    assert run(text, swap(old, new))["generated_text"] == expected


@pytest.mark.parametrize("text", ["so (bad) soup", "so **bad** soup", "[bad](x)"])
def test_brackets_and_markup_are_never_left_empty(run, text):
    def delete_or_replace(sentence):
        start = sentence.words.index("bad")
        edits = [WordEdit(start, start + 1, words) for words in [(), ("good",)]]
        return [next(filter(sentence.allows, edits))]

    assert run(text, delete_or_replace)["generated_text"] == text.replace("bad", "good")


FRAGMENTS = [
    "bad",
    "An",
    "awful",
    "did n't",
    "It’s",
    ",",
    ".",
    " ",
    " ",
    " ",
    "\r\n",
    "**",
    "\ud800",
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=30).map("".join)


def check_edits(text, result):
    position = 0
    for edit in result["edits"]:
        assert position <= edit["start"] <= edit["end"] <= len(text)
        assert text[edit["start"] : edit["end"]] == edit["before"] != edit["after"]
        assert not re.search(r"##|_num_|<unk>|<s>|\[[A-Z]+\]", edit["after"])
        position = edit["end"]
    assert apply_edits(text, result["edits"]) == result["generated_text"]


@settings(max_examples=300)
@given(TEXTS, st.booleans())
def test_outside_the_edits_any_text_is_unchanged(run, text, raw):
    result = run(text, reckless, raw=raw)
    check_edits(text, result)
    if not raw:
        kept = r"[^A-Za-z'’,\s-]|[\r\n]"
        touched = "".join(edit["before"] for edit in result["edits"])
        assert not re.search(kept, touched.replace("\u00ad", "").replace("\u212a", ""))


@settings(max_examples=40)
@given(TEXTS, st.sampled_from(["search", "paper", "paper-every-word"]), st.booleans())
def test_a_real_model_takes_any_text(pipe, text, decoding, raw):
    text = f"The soup was awful {text}"
    check_edits(text, pipe(text, target_style="positive", decoding=decoding, raw=raw))


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PROTECTED, "bad soup", "an awful", "so, Rude"]), max_size=6))
def test_no_edit_reaches_a_protected_span(run, parts):
    output = run(f"bad {' '.join(parts)} bad", reckless)["generated_text"]
    for part in set(parts) & set(PROTECTED) - {"Rude Harry's", "House of Horrors"}:
        assert output.count(part.strip()) >= parts.count(part)


def test_contractions_and_numbers_read_the_same_however_they_are_spaced():
    expected = ("i", "didn't", "pay", "$", "_num_", ",", "it's", "top-notch", "!")
    assert split_words("I didn’t pay $12.50, it's top-notch!") == expected
    assert split_words("i did n't pay $ _num_ , it 's top-notch !") == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee (U.S. branch) paid 3.50.", "Why?!", '"It was bad."', "so... what now"],
        ["it was bad ! !", "never again ."],
        ["很好。", "不好！"],
    ],
)
def test_sentence_ends(sentences):
    text = " ".join(sentences)
    found = split_sentences(text, find_words(text), frozenset())
    assert [text[words[0].start : words[-1].end] for words, _ in found] == sentences


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("glue", [" and ", " ", ". "])
@pytest.mark.parametrize("decoding", ["search", "paper"])
def test_long_text_is_transferred_to_its_end(pipe, decoding, glue, raw):
    text = glue.join(["the soup was awful"] * MAX_WORDS)
    result = pipe(text, target_style="positive", decoding=decoding, raw=raw)
    assert "awful" not in result["generated_text"]
    assert result["generated_text"].count("soup") == MAX_WORDS


@pytest.mark.parametrize(
    "text",
    ["", " \n", "?!", "The soup was.", "The soup was great."],
)
def test_text_with_nothing_to_move_comes_back_unchanged(pipe, text):
    result = pipe(text, target_style="positive")
    assert (result["generated_text"], result["status"], result["edits"]) == (text, "unchanged", [])


@pytest.mark.parametrize(
    ("text", "reason"), [("Суп был ужасен.", "language"), ("x" * 10**5, "length")], ids=range(2)
)
def test_text_that_cannot_be_read_comes_back_failed(pipe, text, reason):
    result = pipe(text, target_style="positive")
    assert (result["generated_text"], result["status"]) == (text, "failed")
    assert [finding["reason"] for finding in result["findings"]] == [reason]
