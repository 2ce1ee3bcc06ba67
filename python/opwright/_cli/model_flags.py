"""atc's flags for a model, which several commands take."""

from __future__ import annotations

from opwright._core.atc import flag_names
from opwright.lowering.flags import SHAPE_FLAGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, _ActionsContainer
    from collections.abc import Iterable


def add_model_flags(parser: ArgumentParser) -> None:
    """Adds `--model` and the flags for its shapes. Call it last, to keep the parser's own."""
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="set a named dim on every input of a model, as in batch=4 or length=1~512",
    )
    group = parser.add_argument_group("atc's flags for a model (its other flags are accepted too)")
    if "--model" not in parser._option_string_actions:
        group.add_argument("--model", action="once", metavar="FILE", help="an ONNX or MindIR model")
    _add_atc_flags(group, SHAPE_FLAGS)
    parser.set_defaults(is_pasted=False)


def add_other_atc_flags(parser: ArgumentParser) -> None:
    """Adding these takes longer than a small check, so it waits until one may have been given."""
    _add_atc_flags(parser, flag_names())


def _add_atc_flags(group: _ActionsContainer, names: Iterable[str]) -> None:
    for name in names:
        if f"--{name}" not in group._option_string_actions:
            group.add_argument(
                f"--{name}",
                action="for_atc",
                dest="atc_flags",
                default=[],
                metavar="TEXT",
                help=SHAPE_FLAGS.get(name),
            )
