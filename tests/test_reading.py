"""What is read, copied and protected. No model is needed."""

import io
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import restyle
from restyle.corpora import blocks
from restyle.corpora.documents import Document
from restyle.corpora.text_files import TextReader
from restyle.modeling_rewriter.views_rewriter import Reader
from restyle.text.alignment import align
from restyle.text.checks import keeps_protected
from restyle.text.edits import apply_edits
from restyle.text.languages import is_foreign
from restyle.text.line_breaks import keeping_line_breaks
from restyle.text.sentences import as_sentence, read_sentences

EMAILS = [
    json.loads(line)["text"]
    for line in (Path(__file__).parent / "cases/emails.jsonl").read_text("utf-8").splitlines()
]


def read(text):
    return [sentence.text for sentence in read_sentences(text)]


def fragments(text):
    return [sentence.text for sentence in read_sentences(text) if sentence.fragment]


def protected(text):
    return [
        (sentence.text[span.start : span.end], span.kind)
        for sentence in read_sentences(text)
        for span in sentence.protected
    ]


@pytest.mark.parametrize(
    "text",
    [
        "We will never\nshare your password.",
        "Under no circumstances should you\r\nopen the valve.",
        "It is not safe to\n  drink the water.",
        "i left the keys with the\nneighbour",
        "We have passed your complaint on to\nMartin",
        "Please ask Dr.\nLee about it.",
        "please dont\ndelete the files",
        "Our billing system\ncharged you twice.",
        "I checked with the warehouse and they say that the tall bookcase in white\n"
        "is out of stock till June.",
        "The parcel that you ordered last week has now been handed over to Royal\n"
        "Mail, and should reach you by Friday.",
        'The dialog says "could not reach\nany server" and closes.',
    ],
)
def test_a_wrapped_sentence_is_read_whole(text):
    assert read(text) == [text]
    assert read(f"- {text}".replace("\n", "\n  ")) == [text.replace("\n", "\n  ")]


@pytest.mark.parametrize(
    "text",
    [
        "hey\nu there\ncall me",
        "running late\nstart without me",
        "cant make it today\ni have a dentist appt",
        "just got home lol\nwhat about you?",
        "The build is green\nThe deploy starts at noon",
        "ann: did you push the\nbob: not yet",
        "It broke.\nagain",
        "the soup was cold\nthe staff were rude\nwe left early",
    ],
)
def test_complete_lines_stay_apart(text):
    assert read(text) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "rewrite", "expected"),
    [
        ("we wont\nask u", "We will not ask you.", "We will not\nask you."),
        ("pls do not\r\n  go", "Please don't go", "Please don't\r\n  go"),
        ("I do\nnot know it", "I don't know it", "I\ndon't know it"),
        ("it is damn\nslow", "it is slow", "it is\nslow"),
        ("it is\ndamn slow", "it is slow", "it is\nslow"),
        ("so r\nyou gonna\ngo", "So are you going to go?", "So are\nyou going to\ngo?"),
        ("thank\nyou", "thanks", "thanks"),
    ],
)
def test_line_breaks_stay_near_their_words(text, rewrite, expected):
    assert apply_edits(text, keeping_line_breaks(text, align(text, rewrite))) == expected


@pytest.mark.parametrize(
    "ending",
    [
        "Tom",
        "Priya Nair",
        "— Tom",
        "Thanks,\nHope",
        "thx\nOluwaseun",
        "Cheers, Wiremu",
        "Thanks for your patience,\nKwame\nsupport engineer",
        "Best wishes,\n\nZbigniew Kowalczyk\nHead of Customer Care | Acme Ltd.\nTel: 020 7946 0958",
        "Siobhan\nTier 2 Support",
        "The Billing Team",
        "-- \nann\nlife is too short for bad coffee",
        "Sent from my phone",
        "Regards,\nTom\n\nThis e-mail is confidential. If you got it\nby mistake, delete it.",
        "> this damn thing\n> is broken",
        "On Mon, 3 Mar 2025 at 10:00, Ann <ann@example.com>\nwrote:\n\n> wheres my stuff",
        "On 3/3/2025, Ann wrote:\nwheres my stuff\n\nits late",
        "---------- Forwarded message ---------\nFrom: Ann\n\nwheres my stuff",
        "From: Ann\nSent: Monday\nSubject: late\n\nwheres my stuff",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_signatures_and_other_peoples_mail_are_copied(ending, gap):
    assert read(f"its fixed now.{gap}{ending}") == ["its fixed now."]


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("> is it broken?\nyeah its broken", ["yeah its broken"]),
        ("Ann wrote:\n> broken?\n\nyeah", ["yeah"]),
        ("Thanks,\nTom\n\nPS its late", ["PS its late"]),
        ("From: Ann\nSubject: late\n\nwheres my stuff", ["wheres my stuff"]),
        ("Tom\nthe soup was cold", ["the soup was cold"]),
    ],
)
def test_the_authors_prose_goes_on_after_them(text, prose):
    assert read(text) == prose


@pytest.mark.parametrize("text", ["thx", "Thanks", "Awful", "Idiot", "Great Food", "hey u", "ok"])
def test_a_word_of_chat_is_prose(text):
    assert (read(text), fragments(text)) == ([text], [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Setup\n\nUsage\n=====\n\nrun it", ["Setup", "Usage"]),
        ("| name | qty |\n|---|---|\n| bolt | few |", ["name", "qty", "bolt", "few"]),
        ("- milk\n2. brown eggs\n- We ran out of bread.", ["milk", "brown eggs"]),
        ("<h2>Setup</h2><p>run it</p>", ["Setup"]),
        ("Dear Ms. Tanaka,\nits here", ["Dear Ms. Tanaka,"]),
        ("hi team\nits here", ["hi team"]),
        ("Oluwaseun", ["Oluwaseun"]),
        ("Is it here?\n---", []),
    ],
)
def test_fragments(text, expected):
    assert fragments(text) == expected


def test_blocks_nest_as_in_commonmark():
    text = (
        'It was bad.\n\n```\n> ```\necho "bad"\n```\n\n>     echo "bad"\n\n'
        "- [bad food]: https://example.com\n\nSee [bad food].\n\n    It is prose.\n\n    x = bad\n"
    )
    assert read(text) == ["It was bad.", "See [bad food].", "It is prose."]
    assert protected(text) == [("[bad food]", "atom")]


SPANS = {
    "identifier": "--dry-run -y -rf --level=3 x7k9q2 1Z999AA10123456784 SUP-4471b Tr0ub4dor&3 "
    "3f2b8c1e-9d4a-4f6b-a1c7-e5d2b9f0a3c4 reload() std::vector debug=true",
    "term": "onClick HttpClient iPhone macOS DKK HOA PRs HTML NASA B+ A- C++ python3 Ctrl+C",
    "unit": "20ms 5pm 3x 15W",
    "atom": "s3://bucket/key git+ssh://host/repo urn:isbn:0451450523 spotify:track:abc",
}


@pytest.mark.parametrize(
    ("span", "kind"),
    [
        *((span, kind) for kind, spans in SPANS.items() for span in spans.split()),
        ("3 weeks", "unit"),
        ("5 mg", "unit"),
        ('"Stop. It\'s bad"', "quotation"),
        ("“so bad”", "quotation"),
        ("'it's so bad'", "quotation"),
        ("{n, plural,\n  one {{name} is bad.}\n  other {# are bad.}\n}", "atom"),
    ],
)
def test_protected_spans(span, kind):
    assert protected(f"we got {span} again") == [(span, kind)]


@pytest.mark.parametrize(
    "text",
    [
        "c u b4 2day or 2moro, gr8, some1 is l8 4ever",
        "this sh1t is for a n00b, you 1diot, you asshole1",
        "WTF, RTFM and STFU you POS",
        "LOL, OMG, send it ASAP, just FYI",
        "it was NOT good, so BLAND and RUDE and SOOO slow, FuCkInG awful",
        "PLS CAL ME WEN U GET BAK",
        "get 'em before the boys' game, 'cause it's the '90s",
        'a 5" nail and a 7" bolt',
        'he said "never mind',
        "it was fine -but slow, a 5-star place",
        '"The soup was awful."',
    ],
)
def test_what_only_looks_protected_is_editable(text):
    assert (read(text), protected(text)) == ([text], [])


@pytest.mark.parametrize(
    ("text", "rewrite", "is_kept"),
    [
        ("the usb on my iphone is ok", "The USB on my iPhone is OK.", True),
        ("my USB and ur usb", "My USB and your USB.", True),
        ("its 2 hrs, til 5pm", "It is 2 hours, until 5 p.m.", True),
        ("wait 20 ms", "Wait 20 minutes.", False),
        ("wait 20", "Wait 20 minutes.", False),
        ("got a B+ lol", "I got a B.", False),
        ("the HOA called", "The person called.", False),
        ('it says "cant go"', 'It says "cannot go".', False),
    ],
)
def test_keeps_protected(text, rewrite, is_kept):
    assert keeps_protected(as_sentence(text), rewrite) == is_kept


def test_a_rewriter_reads_terms_and_units_but_edits_no_term():
    tokenizer = Tokenizer.from_file(str(Path(restyle.pretrained_path("general"), "tokenizer.json")))
    reader = Reader(SimpleNamespace(backend_tokenizer=tokenizer))
    (sentence,) = read_sentences('the USB said "no" to --force for\n3 weeks \ud83d')
    view = reader.view(sentence, as_typed=False)
    assert view.text == "the USB said X to X for 3 weeks X"
    for old, new, is_allowed in [("USB", "stick", False), ("weeks", "hours", True)]:
        edits = align(view.text, view.text.replace(old, new))
        assert (view.restore(edits, match_case=True) is not None) == is_allowed


def test_only_a_flip_may_change_a_unit():
    sentence = as_sentence("It took 3 weeks.")
    assert not keeps_protected(sentence, "It took 3 hours.")
    assert keeps_protected(sentence, "It took 3 hours.", may_change_units=True)
    assert not keeps_protected(sentence, "It took 2 hours.", may_change_units=True)


@pytest.mark.parametrize(
    "sentences",
    [
        ["ask the acct. dept. about it pls"],
        ["send the qty. and the amt. by noon", "thx"],
        ["the mgr. says its fine, e.g. The Times, approx. 5 of them, see No. 4"],
        ["We met J. Smith on Jan. 5 at the mktg. event."],
        ["Ask the dept.", "They know."],
        ["We live in the U.S.", "It is big."],
        ["i said no.", "he left.", "thank u.", "see you"],
        ['She said "It was bad."', "Then she left."],
        ['"Why?" she asked.'],
    ],
)
def test_where_sentences_end(sentences):
    text = "".join(one + (" " if one.endswith((".", '"')) else "\n") for one in sentences)
    assert read(text) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "Die Kinder sind im Bad.",
        "on se voit demain au bureau, ok?",
        "Kunt u mij het rapport sturen?",
        "Filmen är slut nu.",
        "La pizza era fredda.",
        "No me gusta nada.",
        "kal meeting hai, time pe aana",
        "Суп был ужасен.",
        "汤很难喝。",
    ],
)
def test_other_languages_are_unreadable(text):
    assert is_foreign(text)
    assert [sentence.unreadable for sentence in read_sentences(text)] == ["language"]


@pytest.mark.parametrize(
    "text",
    [
        "ok lor c u tmr",
        "Coq au vin superb",
        "Pico de gallo fresh, carne asada dry.",
        "Des Moines office closed",
        "The 寿司 was awful",
        "die hard fan",
        "¯\\_(ツ)_/¯",
        "",
    ],
)
def test_terse_english_is_english(text):
    assert not is_foreign(text)


def test_a_short_sentence_goes_with_its_neighbours():
    found = read_sentences("Das Essen war nicht gut. Kellner langsam. We will not be back.")
    assert [sentence.unreadable for sentence in found] == ["language", "language", None]


def test_only_what_a_model_would_read_counts_towards_the_length():
    (dots,) = read_sentences("awful" + "." * 20_000)
    (hashes,) = read_sentences("see " + "3f2b8c1e-9d4a-4f6b-a1c7-e5d2b9f0a3c4 " * 20)
    assert (dots.unreadable, hashes.unreadable) == ("length", None)


def described(text):
    return [
        one._replace(start=0, protected=[span[:3] for span in one.protected])
        for one in read_sentences(text)
    ]


def described_in_pieces(text, unit):
    lines = TextReader(io.BufferedReader(io.BytesIO(text.encode())), "a", limit=10**6)
    pieces = Document(lines, "a", unit, 10**6).texts()
    return [sentence for piece in pieces for sentence in described(piece.text)]


LINES = [
    *("", "", "", "It’s bad.", "we will never", "ask for it.", "the soup was so cold", "thx"),
    *(
        "Das ist nicht gut.",
        "Thanks,",
        "Tom",
        "Acme Support",
        "Hi Ann,",
        "--",
        "Ann wrote:",
        "He says:",
    ),
    *('"so bad"', "> bad", "From: Ann", "Subject: bad", "-----Original Message-----", "# bad"),
    *(
        "- bad",
        "2. bad",
        "  bad",
        "    bad",
        "    It is bad.",
        "\tbad(x)",
        "a | b",
        "--|--",
        "====",
    ),
    *("```", "- ~~~", "`bad", "<pre>", "</pre>", "<!-- bad", "--> bad", "{n, plural,", "one {a}}"),
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=12), st.sampled_from(["text", "markdown"]))
def test_a_document_is_read_as_the_same_string_is(lines, unit):
    text = "\n".join(lines)
    assert described_in_pieces(text, unit) == described(text)


@pytest.mark.parametrize("unit", ["text", "markdown"])
def test_a_document_is_read_alike_across_windows(unit, monkeypatch):
    monkeypatch.setattr(blocks, "_WINDOW", 700)
    monkeypatch.setattr(blocks, "_LOOK_AHEAD", 300)
    text = "\n\n".join(sorted(EMAILS, key=lambda email: "Original Message" in email))
    assert described_in_pieces(text, unit) == described(text)


@pytest.mark.parametrize("email", EMAILS)
def test_an_email_is_read_from_its_greeting_to_its_last_sentence(email):
    greeting, body, *_ = email.split("\n\n")
    first, *rest = read_sentences(email)
    assert (first.text, first.fragment) == (greeting, True)
    assert " ".join(sentence.text for sentence in rest) == body
    assert all(sentence.text.endswith((".", "!", "?")) for sentence in rest)
