"""`opwright convert`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opwright._cli import graphs, options, writing
from opwright._cli.model_flags import add_model_flags
from opwright._core import files
from opwright._errors import InvalidValueError
from opwright._graph_files import write_graph
from opwright._output_kinds import OP_LIST
from opwright._writing import Output

_OUTPUT_SUFFIXES = (".air", ".txt", ".pbtxt", ".json")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="FILE", help=graphs.KINDS)
    parser.add_argument(
        "destination",
        nargs="?",
        metavar="OUTPUT",
        help="an .air file, a .txt file for text, or a .json file for the list of distinct ops",
    )
    parser.add_argument("-o", "--output", metavar="OUTPUT", help="another way to give OUTPUT")
    writing.add_force_flag(parser)
    options.add_registry_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    path, output = graphs.given_path(args), _output(args)
    is_op_list = Path(output).suffix.lower() == ".json"
    registry = options.registry_from(args)
    guard = writing.guard_from(args, registry, path if args.destination else None)
    (graph,) = graphs.open_graphs([path], args, registry, read_weights=not is_op_list, guard=guard)
    if unapplied := options.read_flags(args).unapplied():
        print(f"note: not checked: {', '.join(f'--{it}' for it in unapplied)}", file=sys.stderr)
    if not is_op_list:
        write_graph(graph, output, guard)
        return 0

    # Early dumps have no shapes yet. A dump's faulty ops are only left out.
    graph.infer(check=graph.stage == "source")
    text, notes = files.op_list(graph, registry)
    guard.write([Output(output, OP_LIST, text.encode())])
    print(*notes, sep="\n", file=sys.stderr)
    return 0


def _output(args: Namespace) -> str:
    outputs: list[str] = [path for path in (args.destination, args.output) if path is not None]
    if len(outputs) != 1:
        raise InvalidValueError("expected one output, as in `opwright convert net.onnx net.air`")
    if Path(outputs[0]).suffix.lower() not in _OUTPUT_SUFFIXES:
        if args.model and args.output:
            # atc's --output is a name without the suffix.
            return f"{args.output}.air"
        advice = "; atc builds an .om from the .air file" if outputs[0].endswith(".om") else ""
        raise InvalidValueError(f"{outputs[0]}: the output must end in .air, .txt or .json{advice}")
    return outputs[0]
