import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    leftovers = shutil.ignore_patterns(".*", "build", "dist", "runs", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_file_under_one_name(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    folders = [marker.parent for marker in ROOT.glob("*/__init__.py")]
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    expected = {file.relative_to(ROOT).as_posix() for file in files if file.suffix != ".pyc"}
    expected |= {"__init__.py", "__main__.py", "api.py", "py.typed"}
    assert names == {"restyle_command.py", *(f"restyle/{name}" for name in expected)}


@pytest.fixture(scope="module")
def site(wheel):
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target"]
    subprocess.run([*install, wheel.parent / "site", wheel], check=True, capture_output=True)
    return wheel.parent / "site"


def test_the_installed_wheel_prints_what_the_readme_shows(site, tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example, shown = re.search(r"```python\n(.*?)```\s+```\n(.*?)```", readme, re.DOTALL).groups()
    where = "import restyle, sys; print(restyle.text.words.__file__, restyle.pretrained_path())\n"
    env = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", where + example], cwd=tmp_path, env=env)
    location, printed = output.decode().split("\n", 1)
    assert location.count(str(site)) == 2
    assert printed == shown


def imported_packages(*folders):
    sources = [file.read_text("utf-8") for name in folders for file in (ROOT / name).rglob("*.py")]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    names = [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    names += [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def test_inference_imports_only_torch_transformers_and_what_they_install():
    models = [folder.name for folder in ROOT.glob("modeling_*")]
    allowed = {"torch", "transformers", "numpy", "safetensors", "tokenizers"}
    allowed |= {"markdown_it", "regex"}
    assert imported_packages("core", "word_level", "pipelines", *models) <= allowed
    assert imported_packages("text") == {"markdown_it", "regex"}


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["demo"], *extras["serve"]]
    declared = {"restyle", *(canonicalize_name(Requirement(line).name) for line in wanted)}
    owners = packages_distributions()
    for name in imported_packages("src", *(path.parent for path in ROOT.glob("*/__init__.py"))):
        assert declared & set(map(canonicalize_name, owners[name])), name


def run_installed(site, *flags):
    env = os.environ | {"PYTHONPATH": str(site), "PYTHONPROFILEIMPORTTIME": "1"}
    command = shutil.which("restyle", path=site / "bin")
    return subprocess.run([command, *flags], env=env, capture_output=True)


@pytest.mark.parametrize("flags", [["--help"], ["train", "--help"], ["transfer", "--to"]])
def test_help_and_usage_errors_load_no_torch(site, flags):
    done = run_installed(site, *flags)
    assert b"usage: restyle" in done.stdout + done.stderr
    assert b" argparse\n" in done.stderr
    assert not re.search(rb" (torch|transformers)\n", done.stderr)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["transfer", "Hi.", "--to", "pirate"], b"Unknown style 'pirate'"),
        (["transfer", "Hi.", "--to", "civil", "--model", "genral"], b"There is no model genral"),
        (["transfer", "--input", "none.csv", "--to", "civil"], b"none.csv doesn't exist"),
        (["train", "--data", "none.xlsx", "--output", "model"], b"none.xlsx doesn't exist"),
        (["serve", "--to", "rude"], b"doesn't rewrite towards 'rude'"),
    ],
)
def test_a_wrong_argument_is_refused_before_torch_loads(site, flags, cause):
    done = run_installed(site, *flags)
    assert done.returncode == 2 and cause in done.stderr
    assert not re.search(rb" (torch|transformers)\n", done.stderr)


def test_the_installed_command_loads_a_model(site, tiny_model_dir):
    text = "the food was awful ."
    done = run_installed(site, "transfer", text, "--to", "positive", "--model", tiny_model_dir)
    assert done.returncode == 0 and done.stdout.startswith(b"the food was")
    assert b"awful" not in done.stdout
