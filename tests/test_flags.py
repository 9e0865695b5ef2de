"""No command drops a value that it was given."""

import pytest

from restyle.__main__ import build_parser


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("transfer --to positive", "--input"),
        ("transfer --to positive", "--column"),
        ("train --output out", "--data"),
        ("evaluate", "--test"),
        ("data yelp out", "--mirror"),
        ("demo", "--model"),
    ],
)
def test_a_flag_that_takes_one_value_refuses_a_second(command, flag, capsys):
    parser = build_parser()
    assert getattr(parser.parse_args([*command.split(), flag, "a"]), flag[2:]) is not None
    with pytest.raises(SystemExit):
        parser.parse_args([*command.split(), flag, "a", flag, "b"])
    assert f"{flag}: was given twice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("transfer --to positive", "protect allow"),
        ("train --output out", "pairs plain pair-columns target-styles report-to terms"),
        ("evaluate --test test", "model outputs references"),
    ],
)
def test_a_flag_that_takes_several_keeps_them_all(command, flags):
    for flag in flags.split():
        args = build_parser().parse_args([*command.split(), f"--{flag}=a", f"--{flag}=b"])
        assert getattr(args, flag.replace("-", "_")) == ["a", "b"]
