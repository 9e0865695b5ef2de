"""Install each top-level source folder as `restyle.<folder>`; the metadata is in pyproject.toml.

`pipelines` and `scripts` are other people's import names, so they can't be installed as they are.
"""

from pathlib import Path

from setuptools import setup

FOLDERS = [
    "core",
    "corpora",
    "metrics",
    "modeling_backinfer",
    "modeling_rewriter",
    "modeling_rlm",
    "pipelines",
    "pretrained",
    "publishing",
    "scripts",
    "serving",
    "text",
    "training",
    "word_level",
]

packages = {"restyle": "src/restyle"}
for folder in FOLDERS:
    for marker in sorted(Path(folder).rglob("__init__.py")):
        packages[".".join(["restyle", *marker.parent.parts])] = marker.parent.as_posix()

setup(
    packages=list(packages),
    py_modules=["restyle_command"],
    package_dir={"": "src"} | packages,
    package_data={
        "": ["py.typed", "*.html", "*.css", "*.js", "*.json", "*.jinja", "*.txt"],
        "restyle.pretrained": ["*/*"],
    },
)
