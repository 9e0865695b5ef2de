"""The judge of a style that has none of its own. data/general_judge.py writes this file."""

PLAIN = {
    "edit": {"bias": 4.0, "surprise": -1.5, "surprise after": -1.0, "words lost": -0.5},
    "whole": {"bias": 4.0, "surprise": -1.0, "unmatched": -1.0},
    "complete": {"bias": 0.5, "check after": -1.5},
}
POLAR = {
    "edit": {"bias": 4.0, "surprise": -0.7, "surprise after": -1.0},
    "whole": {"bias": 4.0, "surprise": -1.0, "repetitions": -1.0},
    "complete": {"bias": 0.5, "check after": -1.5},
}
