"""A corpus as a folder of text files, which are named for their styles."""

import re
from pathlib import Path

from ..text.errors import InputError
from .text_files import read_lines

_FILE_NAME = re.compile(r"(train|dev)\.(.+)\.txt", re.IGNORECASE)
_LAYOUT = "a train.<style>.txt, a <style>.txt or a folder of .txt files for each style"
_NOT_STYLES = ("readme", "license", "licence")


def read_folder(folder: Path, encoding: str | None) -> dict[str, list[tuple[str, str]]]:
    """Each split's texts with their styles, in the styles' sorted order, without blank lines."""
    splits = {split: {s: [path] for s, path in own.items()} for split, own in _split_files(folder)}
    splits["train"] = splits["train"] or _style_files(folder)
    _check_styles(folder, splits)
    rows: dict[str, list[tuple[str, str]]] = {}
    for split, files in splits.items():
        for style, paths in sorted(files.items()):
            lines = [line for path in paths for line in read_lines(path, encoding) if line.strip()]
            if not lines:
                raise InputError(
                    f"{paths[0]} is empty; put a text on each line, or remove the file"
                )
            rows.setdefault(split, []).extend((line, style) for line in lines)
    return rows


def _split_files(folder: Path) -> list[tuple[str, dict[str, Path]]]:
    splits: dict[str, dict[str, Path]] = {"train": {}, "dev": {}}
    for path in sorted(folder.iterdir()):
        if match := _FILE_NAME.fullmatch(path.name):
            first = splits[match[1].lower()].setdefault(match[2], path)
            if first != path:
                raise InputError(f"{first} and {path} hold the same split and style; merge them")
    return list(splits.items())


def _style_files(folder: Path) -> dict[str, list[Path]]:
    """`<style>.txt`, and the text files in and below `<style>/`."""
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
        is_other = _FILE_NAME.fullmatch(parts[0]) or path.stem.lower() in _NOT_STYLES
        if path.suffix.lower() == ".txt" and path.is_file() and not (hidden or is_other):
            files.setdefault(parts[0] if parts[1:] else path.stem, []).append(path)
    return files


def _check_styles(folder: Path, splits: dict[str, dict[str, list[Path]]]) -> None:
    styles = list(splits["train"])
    if not styles:
        raise InputError(f"{folder} has no training files; it needs {_LAYOUT}")
    if len(styles) == 1:
        raise InputError(f"{folder} has only the style {styles[0]!r}; add a file for a second one")
    for style, (path,) in splits["dev"].items():
        if style not in styles:
            raise InputError(
                f"{path} has no train.{style}.txt; add one, or rename it for one of the styles "
                f"{', '.join(styles)}"
            )
