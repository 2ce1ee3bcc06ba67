"""`opwright gen`: code from prototypes, and from op YAML."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import cast

import opwright.codegen as codegen
from opwright._cli.commands import FAULTY_INPUT
from opwright._cli.gen_flags import FROM_YAML
from opwright._cli.gen_flags import configure as configure
from opwright._cli.loading import users_code
from opwright._cli.options import listed, load_registry, print_remarks
from opwright._cli.output import print_text
from opwright._cli.writing import STANDARD_OUTPUT, guard_from
from opwright._core import Report, printable
from opwright._errors import DiagnosedError, InvalidValueError
from opwright._paths import shown_path
from opwright._registry import Prototype, Registry
from opwright._writing import Guard
from opwright.codegen import Files
from opwright.codegen._templates import built_in_templates

_SEPARATORS = (os.sep, "/")
_UNNAMED_FILE = "output"
_UNWRITTEN = {
    "new": ("stale:", " (missing)"),
    "stale": ("stale:", ""),
    "yours": ("kept", " (yours)"),
    "edited": (
        "kept",
        " (generated, then edited: remove its checksum line to make it yours, or pass --force)",
    ),
}


def run(args: Namespace) -> int:
    if args.kind == "templates":
        _report("wrote", codegen.copy_templates(args.output), "kept", len(built_in_templates()))
        return 0
    if args.check and args.output in STANDARD_OUTPUT:
        raise InvalidValueError("--check needs -o, to know which files to compare")
    folder, file_name = _destination(args)
    guard = Guard(force=args.force)
    if args.kind in FROM_YAML:
        files = _from_yaml(args)
    elif args.kind == "schema":
        files = codegen.schema(templates=args.templates, file_name=file_name)
    else:
        ops, registry = _chosen_ops(args)
        guard = guard_from(args, registry)
        with users_code():
            files = _from_prototypes(args, ops, registry, file_name)
    if args.kind == "project":
        return _update_project(args, cast("codegen.Project", files), guard)
    if not _print_notes(args, files.notes):
        return FAULTY_INPUT
    if folder is None:
        print_text("".join(files.values()), is_data=True)
        return 0
    paths = files.stale(folder) if args.check else files._write(folder, guard)
    _report("stale:" if args.check else "wrote", paths, "up to date", len(files))
    return FAULTY_INPUT if args.check and paths else 0


def _print_notes(args: Namespace, notes: Sequence[str]) -> bool:
    """Whether to go on."""
    for note in notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    if args.strict and notes:
        print("error: --strict allows no notes, so nothing is written", file=sys.stderr)
    return not (args.strict and notes)


def _update_project(args: Namespace, project: codegen.Project, guard: Guard) -> int:
    steps = project._steps(args.output)
    if not _print_notes(args, project._notes_on(steps)):
        return FAULTY_INPUT
    written = [] if args.check else project._take(steps, guard)
    for path, state, is_start, *_ in steps:
        if state == "current":
            continue
        verb, remark = ("wrote", "") if path in written else _UNWRITTEN[state]
        if is_start and path in written:
            remark = " (a starting point)"
        print(printable(f"{verb} {shown_path(path)}{remark}"))
    _report("", [], "up to date", sum(step.state == "current" for step in steps))
    is_stale = any(step.state not in ("current", "yours") for step in steps)
    return FAULTY_INPUT if args.check and is_stale else 0


def _destination(args: Namespace) -> tuple[Path | None, str | None]:
    """The folder, unless it is standard output, and the name if all goes into one file."""
    if args.output == "":
        raise InvalidValueError("expected a path for -o, found an empty string")
    if args.kind in (*FROM_YAML, "project"):
        if args.output in STANDARD_OUTPUT:
            raise InvalidValueError(f"`gen {args.kind}` writes several files: name a folder for -o")
        return Path(args.output), None
    if args.output in STANDARD_OUTPUT:
        return None, _UNNAMED_FILE
    path = Path(args.output)
    if path.is_dir() or args.output.endswith(_SEPARATORS) or not (path.suffix or path.exists()):
        return path, None
    if path.is_symlink():
        path = Path(os.path.realpath(path))
    return path.parent, path.name


def _from_yaml(args: Namespace) -> Files:
    # Spares the collector's last walks over all modules, a tenth of this command's time.
    atexit.register(gc.freeze)
    named = {"extension": args.extension} if getattr(args, "extension", None) is not None else {}
    generate: Callable[..., Files] = getattr(codegen, args.kind)
    return generate(args.root, methods=args.methods, templates=args.templates, **named)


def _from_prototypes(
    args: Namespace, ops: list[Prototype], registry: Registry, file_name: str | None
) -> Files:
    named: dict[str, object] = {} if args.kind == "project" else {"file_name": file_name}
    if "dtype" in args:
        named["dtypes"] = [word for flag in args.dtype for word in flag.split(",")]
    if "soc" in args:
        named["target"] = listed(args, "soc")
    if args.kind == "oplist":
        named |= {"shapes": args.shape, "formats": args.input_format}
        named |= {"attrs": _pairs(args.attr), "constants": _pairs(args.const)}
    generate: Callable[..., Files] = getattr(codegen, args.kind)
    return generate(ops, registry=registry, templates=args.templates, **named)


def _chosen_ops(args: Namespace) -> tuple[list[Prototype], Registry]:
    """Paths are loaded like those of --ops. With no op type named, all of the user's ops count."""
    if paths := [source for source in args.sources if _is_path(source)]:
        args.ops = [*(args.ops or []), *paths]
    registry, report = load_registry(args)
    _accept(report)
    for source in args.sources:
        if source not in paths and source not in registry and os.path.isdir(source):
            paths.append(source)
            with users_code():
                _accept(registry.load(source))

    if names := [source for source in args.sources if source not in paths]:
        return [prototype for name in names for prototype in _matching(name, registry)], registry
    if own := [prototype for prototype in registry.values() if prototype.tier == "user"]:
        return own, registry
    raise InvalidValueError("expected an op type, or a file that declares ops")


def _accept(report: Report) -> None:
    if not report.ok:
        raise DiagnosedError(report.diagnostics)
    print_remarks(report)


def _is_path(source: str) -> bool:
    # A project's folder often has the name of its op, which starts with a capital.
    looks_like_one = any(mark in source for mark in (*_SEPARATORS, "."))
    return looks_like_one or (os.path.isdir(source) and not source[0].isupper())


def _matching(pattern: str, registry: Registry) -> list[Prototype]:
    found = [registry[name] for name in registry if fnmatchcase(name, pattern)]
    return found or [registry[pattern]]


def _pairs(flags: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, equals, value in (flag.partition("=") for flag in flags):
        if not equals or name in pairs:
            raise InvalidValueError(f"expected one NAME=VALUE for `{name}`")
        pairs[name] = value
    return pairs


def _report(verb: str, paths: Sequence[Path], rest: str, total: int) -> None:
    for path in paths:
        print(printable(f"{verb} {shown_path(path)}"))
    if others := total - len(paths):
        print(f"{others} {'file' if others == 1 else 'files'} {rest}")
