"""Markdown syntax on which the pipeline and the file readers have to agree."""

import regex

# A line that opens or closes a block of code: its run of marks, and what follows them.
FENCE = regex.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*+(`{3,}+(?!.*`)|~{3,}+)(.*)")
