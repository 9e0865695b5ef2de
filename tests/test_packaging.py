import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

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
    expected |= {"__init__.py", "__main__.py", "py.typed"}
    assert names == {f"restyle/{name}" for name in expected}


def test_the_installed_wheel_prints_what_the_readme_shows(wheel, tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target"]
    subprocess.run([*install, tmp_path / "site", wheel], check=True, capture_output=True)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example, shown = re.search(r"```python\n(.*?)```\s+```\n(.*?)```", readme, re.DOTALL).groups()
    where = "import restyle, sys; print(restyle.text.words.__file__, restyle.pretrained_path())\n"
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", where + example], cwd=tmp_path, env=env)
    location, printed = output.decode().split("\n", 1)
    assert location.count(str(tmp_path / "site")) == 2
    assert printed == shown


def test_inference_imports_only_torch_transformers_and_what_they_install():
    allowed = {"torch", "transformers", "numpy", "regex", "safetensors", "tokenizers"}
    allowed |= sys.stdlib_module_names
    for folder in ("core", "modeling_backinfer", "modeling_rlm", "pipelines"):
        for file in (ROOT / folder).glob("*.py"):
            source = file.read_text(encoding="utf-8")
            assert set(re.findall(r"^\s*from (\w+)\S* import", source, re.M)) <= allowed
            assert set(re.findall(r"^\s*import (\w+)", source, re.M)) <= allowed
            inner = set(re.findall(r"^\s*from \.\.(\w+)", source, re.M))
            below = ["modeling_backinfer", "modeling_rlm", "pretrained"] * (folder == "pipelines")
            assert inner <= {"core", *below}, file
