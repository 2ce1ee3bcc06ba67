"""`opwright show`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from opwright._cli import graphs, options, writing
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._core import Report, files
from opwright._errors import InvalidValueError
from opwright._graph import Graph, check_graph
from opwright._output_kinds import DOT_VIEW, JSON_VIEW, PAGE_VIEW, TEXT_VIEW
from opwright._registry import Registry
from opwright._writing import Guard

_KINDS = {
    "summary": TEXT_VIEW,
    "json": JSON_VIEW,
    "listing": TEXT_VIEW,
    "dot": DOT_VIEW,
    "html": PAGE_VIEW,
}
_FORMATS_BY_SUFFIX = {".html": "html", ".htm": "html", ".dot": "dot", ".gv": "dot", ".json": "json"}
_MOST_PARTS = 1000
_GRAPHVIZ_SUFFIXES = (".svg", ".png", ".jpg", ".jpeg", ".pdf")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="FILE", help=graphs.KINDS)
    parser.add_argument(
        "--format",
        choices=_KINDS,
        help="json is the summary as data (default: by the output's extension, or else summary)",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write to a file, such as net.html")
    parser.add_argument(
        "--private", action="store_true", help="also list the attrs that start with _"
    )
    parser.add_argument(
        "--fold",
        action="append",
        default=[],
        metavar="PREFIX",
        help="draw the nodes whose names start with PREFIX as one (repeatable)",
    )
    parser.add_argument(
        "--fold-depth",
        type=int,
        metavar="N",
        help="fold all nodes by the first N parts of their names, which / divides",
    )
    writing.add_force_flag(parser)
    options.add_registry_flags(parser)
    options.add_target_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    path = graphs.given_path(args)
    form = args.format or _format_of(args.output)
    is_summary = form in ("summary", "json")
    _check_folding(args, is_summary)
    registry = options.registry_from(args)
    guard = writing.guard_from(args, registry)
    if graphs.is_model(path):
        graph, report, shapes = _drawn(path, args, registry, guard)
        # A summary has no nodes on which to mark the faults.
        options.print_remarks(report if is_summary else Report([], notes=report.notes))
    else:
        (graph,) = graphs.open_graphs([path], args, registry, read_weights=False, guard=guard)
        report, shapes = Report([]), None
        with users_code():
            if not is_summary:
                report = check_graph(graph, options.settings_from(args, registry))
            # A dump is shown as it was recorded, since that is what it is opened for.
            if graph.stage == "source":
                graph.infer(check=False)
    text = files.show(
        graph,
        report,
        form=form,
        shapes=shapes,
        private=args.private,
        fold=args.fold,
        fold_depth=args.fold_depth,
    )
    writing.emit(text, args.output, _KINDS[form], guard, is_data=_KINDS[form] is not TEXT_VIEW)
    return 0


def _drawn(
    path: str, args: Namespace, registry: Registry, guard: Guard
) -> tuple[Graph, Report, list[tuple[str, int, str]]]:
    """A model, even one that has faults, and the shapes that have names in them."""
    from opwright.lowering.driver import opened

    with users_code(), opened(path, registry) as model:
        guard.protect([path, *model.weight_files])
        flags = options.flags_from(args)
        return model.draw(flags, options.settings_from(args, registry))


def _check_folding(args: Namespace, is_summary: bool) -> None:
    if args.fold_depth is not None and not 1 <= args.fold_depth <= _MOST_PARTS:
        raise InvalidValueError(
            f"expected a --fold-depth from 1 to {_MOST_PARTS}, found {args.fold_depth}"
        )
    if is_summary and (args.fold or args.fold_depth):
        raise InvalidValueError("a summary has no nodes to fold: add --format listing, dot or html")


def _format_of(output: str | None) -> str:
    suffix = Path(output or "").suffix.lower()
    if suffix in _GRAPHVIZ_SUFFIXES:
        raise InvalidValueError(
            f"{output}: pictures are written as .html or .dot; "
            f"for {suffix}, pipe `--format dot` into Graphviz's `dot -T{suffix[1:]}`"
        )
    return _FORMATS_BY_SUFFIX.get(suffix, "summary")
