"""Checking a target style's name, which the commands also do before any model is loaded."""

from collections.abc import Sequence

from .errors import InputError


def check_target(style: object, styles: Sequence[str], targets: Sequence[str]) -> str:
    choices = ", ".join(map(repr, targets))
    if style is None:
        raise InputError(f"No target style was given. Set target_style to one of {choices}.")
    if not isinstance(style, str) or style not in styles:
        raise InputError(f"Unknown style {style!r}. This model rewrites towards {choices}.")
    if style not in targets:
        raise InputError(f"This model doesn't rewrite towards {style!r}, only {choices}.")
    return style
