import argparse
import re
import shlex

import pytest

from opwright._cli import commands
from opwright._cli.pages import PAGES


def parsers_under(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from parsers_under(inner)


PARSERS = [it for name in commands.COMMANDS for it in parsers_under(commands.parser_of(name))]
NAMES = ["opwright", *(parser.prog for parser in PARSERS)]


@pytest.mark.parametrize("name", NAMES)
def test_a_page_opens_with_examples_that_parse(cli, name):
    page = cli(*name.split()[1:], "--help")
    usage, examples, *_ = page.out.split("\n\n")
    assert (page.status, usage.startswith(f"usage: {name} ")) == (0, True)
    assert usage.count("\n") < 2
    assert examples.startswith("examples:\n  # ")
    assert max(map(len, examples.splitlines())) <= 80

    calls = re.findall(
        r"^ +[^# ]*(?: \"\$\()?(opwright [^|)\n]*)", examples.replace("\\\n", ""), re.M
    )
    assert len(calls) == examples.count("  # ")
    assert calls[0].startswith(name)
    for call in calls:
        _, command, *arguments = shlex.split(call)
        assert commands.parse(command, arguments)


def test_every_example_has_its_page():
    assert {*PAGES} == {*NAMES}


def test_every_flag_says_what_it_does():
    actions = [(parser.prog, action) for parser in PARSERS for action in parser._actions]
    silent = [(name, it.dest) for name, it in actions if it.help is None and it.option_strings]
    assert silent == []


def test_help_is_a_command_too(cli):
    assert cli("help", "gen", "proto") == cli("gen", "proto", "--help")
    assert cli("help") == cli() == cli("-h")
