"""`restyle check`, as a user calls it."""

import codecs
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from restyle.__main__ import main
from restyle.pipelines.style_transfer import TextStyleTransferPipeline
from restyle.scripts import check_output
from restyle.scripts.check_findings import Finding

BAD, FINE = "the food was awful .", "the food was great ."
SCISSORS = "------------------------ >8 ------------------------"
OFF, ON = "<!-- restyle: off -->", "<!-- restyle: on -->"


def write(name, content=BAD):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


@pytest.fixture
def good(pipe):
    result = pipe(BAD, target_style="positive")
    assert result["status"] == "rewritten"
    return result["generated_text"]


@pytest.fixture
def check(tiny_model_dir, tmp_path, monkeypatch, capsysbinary):
    """Run the command in an empty folder; give its stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def run(flags="", *more, stdin=b"", status=1, to="positive", model=tiny_model_dir):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsysbinary.readouterr()
        settings = ["--to", to] * bool(to) + ["--model", str(model)] * bool(model)
        code = main(["check", *settings, *flags.split(), *more])
        out, err = (stream.decode() for stream in capsysbinary.readouterr())
        assert code == status, out + err
        return out, err

    return run


@pytest.fixture
def found(check):
    """The values of one field, over all findings."""

    def run(field, flags="", *more, **options):
        out, _ = check(f"--output-format json {flags}", *more, **options)
        return [finding[field] for finding in json.loads(out)]

    return run


def test_a_finding_has_its_place_and_suggestion_and_counts_until_fixed(check, good):
    text = f"---\ntitle: {BAD}\n---\n\n```\n{BAD}\n```\n\n- {BAD}\n"
    path = write("a.md", text)
    assert check("a.md") == (
        f"a.md:9:3: Not positive [fixable]. Suggestion: {good}\n",
        "Checked 1 file: 1 finding (1 fixable with --fix).\n",
    )
    assert path.read_text() == text
    assert check("a.md --fix", status=0) == ("", "Checked 1 file: 1 fixed, 0 findings left.\n")
    assert path.read_text() == text.replace(f"- {BAD}", f"- {good}")
    assert check("a.md --output-format json", status=0)[0] == "[]\n"


def test_json_counts_columns_in_characters_and_ends_lines_as_editors_do(check, pipe, good):
    write("a.txt", "42\r\n\x0c\r\rGreat 😀 food! The food was awful.\n")
    (expected,) = pipe("The food was awful.", target_style="positive")["findings"]
    assert json.loads(check("a.txt --output-format json")[0]) == [
        {"path": "a.txt", "line": 4, "column": 15, "end_line": 4, "end_column": 34}
        | {"target_style": "positive", "text": "The food was awful.", "fixable": True}
        | {name: expected[name] for name in ("reason", "suggestion", "confidence")}
    ]


def test_what_is_left_after_a_fix_points_into_the_fixed_file(check, found, pipe):
    sentences = ["The food was awful.", "The soup is really terrible!"]
    results = pipe(sentences, target_style="positive")
    confidences = [result["findings"][0]["confidence"] for result in results]
    (low, doubtful), (high, sure) = sorted(zip(confidences, sentences, strict=True))
    assert low < high
    path = write("a.txt", f"{sure} {doubtful}")
    out, err = check(f"a.txt --fix --min-confidence {high}")
    assert "1 fixed, 1 finding left" in err
    assert out.startswith(f"a.txt:1:{path.read_text().index(doubtful) + 1}: ")
    assert found("fixable", f"a.txt --min-confidence {high}") == [False]


def test_a_rewrite_below_min_confidence_is_suggested_and_not_applied(check, pipe):
    assert pipe(BAD, target_style="positive")["findings"][0]["confidence"] < 1
    path = write("a.txt")
    out, _ = check("a.txt --fix --min-confidence 1")
    assert "[style]. Suggestion: " in out
    assert path.read_text() == BAD


def test_several_styles(found):
    write("a.txt", FINE)
    assert found("target_style", "a.txt --to negative") == ["negative"]


@pytest.mark.parametrize(
    ("mark", "codec", "end"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
        (b"", "cp1252", "\r"),
    ],
)
def test_fix_keeps_encoding_line_ends_mode_and_links(check, good, mark, codec, end):
    text = f"`café`{end}{end}{BAD}  {end}\n{BAD}"
    path = write("a.md", mark + text.encode(codec))
    path.chmod(0o640)
    Path("link.md").symlink_to(path)
    check("link.md --fix", status=0)
    assert path.read_bytes() == mark + text.replace(BAD, good).encode(codec)
    assert path.stat().st_mode & 0o777 == 0o640
    assert Path("link.md").is_symlink()
    assert sorted(os.listdir()) == ["a.md", "link.md"]  # noqa: PTH208


def test_fix_leaves_a_clean_a_read_only_and_a_meanwhile_edited_file(check, monkeypatch):
    before = write("clean.txt", FINE).stat()
    write("locked.txt").chmod(0o444)
    out, err = check("--fix", status=2)
    assert "locked.txt is read-only" in err
    assert out.startswith("locked.txt:1:1: ")
    assert Path("locked.txt").read_text() == BAD
    assert os.path.samestat(before, Path("clean.txt").stat())

    path, call = write("a.txt"), TextStyleTransferPipeline.__call__

    def edit_meanwhile(self, texts, **options):
        if texts:
            path.write_text("newer")
        return call(self, texts, **options)

    monkeypatch.setattr(TextStyleTransferPipeline, "__call__", edit_meanwhile)
    assert "a.txt changed while it was checked" in check("a.txt --fix", status=2)[1]
    assert path.read_text() == "newer"


def test_stdin(check, found, good):
    assert found("path", "-", stdin=BAD.encode()) == ["-"]
    assert check("- --fix", stdin=f"{BAD}\r\n".encode(), status=0)[0] == f"{good}\r\n"
    out, err = check("- --fix --min-confidence 1 --output-format json", stdin=BAD.encode())
    assert (out, err[:12]) == (BAD, '[{"path": "-')
    front = f"---\ntitle: {BAD}\n---\n{BAD}".encode()
    assert check("--stdin-filename a.md", stdin=front)[0].startswith("a.md:4:1: ")
    assert "stdin is checked alone" in check("- a.md", status=2)[1]


@pytest.mark.usefixtures("check")
def test_piped_text_without_a_path_is_not_taken_for_the_folder(monkeypatch, capsysbinary):
    with write("a.txt").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert main(["check", "--to", "positive", "--fix"]) == 2
    assert b"- for what is piped in" in capsysbinary.readouterr().err


def test_unreadable_files_do_not_stop_the_rest(check):
    write("binary.txt", b"\x89PNG\0\0\0\0")
    write("code.py")
    write("z.txt")
    out, err = check("binary.txt code.py z.txt", "gone\x1b[2J.md", status=2)
    assert out.startswith("z.txt:1:1: ")
    for cause in ("binary.txt is not a text", "add --format", r"gone\x1b[2J.md: No such", "3 err"):
        assert cause in err
    check("code.py --format text")


def test_a_crash_is_not_taken_for_findings(check, monkeypatch):
    write("a.txt")
    monkeypatch.setattr(TextStyleTransferPipeline, "__call__", lambda *_, **__: 1 / 0)
    assert "ZeroDivisionError" in check(status=2)[1]


def test_folders_follow_gits_ignore_rules(found, monkeypatch):
    git("init")
    names = "a.md build/b.md docs/c.MD docs/d.txt docs/keep.txt private.md tracked.md gone.md"
    for name in [*names.split(), "code.py", "LICENSE.txt", "requirements-dev.txt"]:
        write(name)
    write(".gitignore", "build/\ntracked.md\n")
    write("docs/.gitignore", "*.txt\n!keep.txt\n")
    write(".git/info/exclude", "private.md\n")
    git("add", "-f", "tracked.md", "gone.md")
    Path("gone.md").unlink()
    Path("link.md").symlink_to("private.md")
    assert found("path") == ["a.md", "docs/c.MD", "docs/keep.txt", "tracked.md"]
    assert found("path", "build private.md ./build/b.md") == ["build/b.md", "private.md"]
    monkeypatch.setenv("GIT_DIR", ".git")  # As in a hook.
    assert found("path", "docs") == ["docs/c.MD", "docs/keep.txt"]


def test_a_folder_outside_git(check, found):
    assert "found no text or Markdown file" in check(status=0)[1]
    tooling = [".cache/a.md", "node_modules/a.md", "env/a.md", "env/pyvenv.cfg"]
    for name in [*tooling, "r/a.md", "r/b.md", "x/a.md"]:
        write(name)
    git("init", "r")
    write("r/.gitignore", "b.md")
    assert found("path") == ["r/a.md", "x/a.md"]


def test_defaults_come_from_the_nearest_table(found, tiny_model_dir, monkeypatch):
    Path("model").symlink_to(tiny_model_dir)
    table = '[tool.restyle]\nstyles = ["positive"]\nmodel = "model"\nallow = ["awful"]\n'
    write("pyproject.toml", codecs.BOM_UTF8 + table.encode())
    write("docs/pyproject.toml", "[tool.other]")
    write("own/pyproject.toml", '[tool.restyle]\nstyles = ["negative"]\nmodel = "../model"')
    for name in ("docs/a.txt", "own/a.txt"):
        write(name, f"{BAD}\n\nthe soup was terrible .\n\n{FINE}")
    bare = {"to": None, "model": None}
    assert found("line", **bare) == [3, 5]
    assert found("line", "own --to positive", **bare) == [1, 3]
    monkeypatch.chdir("docs")
    assert found("line", **bare) == [3]
    assert found("line", "--allow terrible", status=0, **bare) == []


def test_excluded_paths_are_checked_only_when_named(check, found):
    write("pyproject.toml", '[tool.restyle]\nexclude = ["/vendor/", "NEWS.md"]')
    for name in ("vendor/x/a.md", "docs/vendor/a.md", "docs/NEWS.md"):
        write(name)
    assert found("path", "vendor docs/NEWS.md") == ["vendor/x/a.md", "docs/NEWS.md"]
    write("vendor/x/pyproject.toml", "not toml")
    assert found("path") == ["docs/vendor/a.md"]
    assert found("path", "vendor/x/a.md docs/NEWS.md --force-exclude", status=0) == []
    piped = "--stdin-filename NEWS.md --force-exclude --fix"
    assert check(piped, stdin=BAD.encode(), status=0)[0] == BAD


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "add --to STYLE"),
        ('style = "civil"', "has no key 'style', only styles"),
        ('styles = "civil"', "must be a list of strings, but is 'civil'"),
        ("min-confidence = true", "must be from 0 to 1"),
        ("styles = [civil]", "pyproject.toml can't be used: Invalid value (at line 2"),
        ('styles = ["polite"]', "Unknown style 'polite'"),
    ],
)
def test_wrong_settings_stop_the_run_before_any_fix(check, table, cause):
    write("a/pyproject.toml", '[tool.restyle]\nstyles = ["positive"]')
    write("b/pyproject.toml", f"[tool.restyle]\n{table}")
    first, _ = write("a/a.txt"), write("b/b.txt")
    assert cause in check("--fix", to=None, status=2)[1]
    assert first.read_text() == BAD


@pytest.mark.parametrize(
    ("name", "off", "on"), [("a.md", OFF, ON), ("a.txt", "# restyle: off", "# restyle: on")]
)
def test_a_comment_switches_a_passage_off(check, found, good, name, off, on):
    text = "{0}\n{off}\n{1}\n\n{1}\n{on}\n{0}\n\n{off}\n{1}\n"
    path = write(name, text.format(BAD, BAD, off=off, on=on))
    assert found("line") == [1, 7]
    check("--fix", status=0)
    assert path.read_text() == text.format(good, BAD, off=off, on=on)


def test_a_comment_in_code_switches_nothing_and_a_mistyped_one_is_an_error(check, found):
    write("a.md", f"```\n{OFF}\n```\n\n`{OFF}`\n\n# restyle: off\n\n{BAD}")
    assert 9 in found("line")
    write("a.md", f"{OFF}\n\n<!-- restyle on -->\n\n{BAD}")
    assert "a.md, line 3 has a comment that isn't understood" in check(status=2)[1]


@pytest.mark.parametrize("marker", ["#", ";"])
def test_a_commit_message_is_read_without_comments_and_diff(check, found, good, marker):
    git("init")
    git("config", "core.commentChar", marker)
    rest = f"\n{marker} {BAD}\n{marker}{BAD}\n{marker} {SCISSORS}\n{BAD}\n".encode() + b"\xff\0\0"
    path = write("message", f"{marker} {BAD}\n{BAD}".encode() + rest)
    assert found("line", "message --format commit-message") == [2]
    check("message --format commit-message --fix", status=0)
    assert path.read_bytes() == f"{marker} {BAD}\n{good}".encode() + rest


def test_annotations_name_the_file_from_the_workspace(check, good, monkeypatch):
    write("docs/a,b.md")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path.cwd()))
    monkeypatch.chdir("docs")
    assert check("--output-format github")[0] == (
        "::error title=restyle (positive),file=docs/a%2Cb.md,line=1,endLine=1,col=1,endColumn=21"
        f"::a,b.md:1:1: Not positive [fixable]. Suggestion: {good}\n"
    )


def test_a_users_text_stays_text_in_every_format(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    text = "100%0A \x1b[2J\x9b\u202e\r\n::notice::a ##[notice]b"
    finding = Finding("::a\n\x1b.md", 1, 1, 2, 5, "civil", text, "meaning", text, 0.1, False)
    line = (
        r"\x3a:a\n\x1b.md:1:1: Not civil; the rewrite may change the meaning [meaning]. "
        r"Suggestion: 100%0A \x1b[2J\x9b\u202e ::notice::a ##\x5bnotice]b"
    )
    assert check_output.as_text(finding) == line
    assert check_output.as_annotation(finding) == (
        r"::error title=restyle (civil),file=%3A%3Aa%0A\x1b.md,line=1,endLine=2::"
        + line.replace("%", "%25")
    )
    printed = check_output.as_json([finding]).decode()
    assert printed.removesuffix("\n").isprintable()
    assert "##[" not in printed
    assert json.loads(printed) == [finding._asdict()]


def test_both_hooks_with_the_real_pre_commit(tiny_model_dir, good, tmp_path, monkeypatch):
    root, hooks = Path(__file__).parent.parent, tmp_path / "hooks"
    heavy = [".*", "build", "dist", "runs", "*.egg-info", "benchmarks", "tests", "*.safetensors"]
    shutil.copytree(root, hooks, ignore=shutil.ignore_patterns("__pycache__", *heavy))
    shutil.copy(root / ".pre-commit-hooks.yaml", hooks)
    # pre-commit installs the package, which borrows its dependencies from this environment.
    borrowed = [path for path in sys.path if path.endswith("-packages")]
    editor = write(tmp_path / "editor", f'(echo "{BAD}"; cat "$1") > "$1.new"; mv "$1.new" "$1"')
    for name, value in {
        "PYTHONPATH": os.pathsep.join(borrowed),
        "PIP_NO_DEPS": "1",
        "PIP_NO_INDEX": "1",
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the other way round.
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
        "PRE_COMMIT_HOME": str(tmp_path / "cache"),
        "GIT_CONFIG_GLOBAL": str(write(tmp_path / "config", "[user]\nname=A\nemail=a@a.example")),
        "GIT_EDITOR": f"sh {editor}",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(hooks)
    for words in ("init", "add .", "commit -m hooks", "tag v1"):
        git(*words.split())

    git("init", str(tmp_path / "project"))
    monkeypatch.chdir(tmp_path / "project")
    used = [{"id": "restyle", "args": ["--fix"]}, {"id": "restyle-commit-msg"}]
    config = {"repos": [{"repo": str(hooks), "rev": "v1", "hooks": used}]}
    write(".pre-commit-config.yaml", json.dumps(config))
    table = f"styles = ['positive']\nmodel = '{tiny_model_dir}'\nexclude = ['old.md']"
    write("pyproject.toml", f"[tool.restyle]\n{table}")
    for name in ("a.md", "old.md", "code.py"):
        write(name)
    git("add", ".")
    install = ["install", "-t", "pre-commit", "-t", "commit-msg"]
    subprocess.run([sys.executable, "-m", "pre_commit", *install], check=True, capture_output=True)

    def refused_commit():
        done = subprocess.run(["git", "commit", "--verbose"], capture_output=True, text=True)
        assert done.returncode == 1
        return done.stdout + done.stderr

    assert "Checked 1 file: 1 fixed, 0 findings left." in refused_commit()
    assert (Path("a.md").read_text(), Path("old.md").read_text()) == (good, BAD)
    git("rm", "-f", "a.md")
    printed = refused_commit()
    assert ".git/COMMIT_EDITMSG:1:1: Not positive" in printed
    assert "Checked 1 file: 1 finding (" in printed
