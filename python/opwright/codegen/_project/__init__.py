"""A whole operator project, laid out as in ops-nn."""

from __future__ import annotations

from collections.abc import Iterable

from opwright._core.target import Target
from opwright._errors import InvalidValueError
from opwright._registry import Prototype, Registry, resolve
from opwright.codegen._dtypes import real_dtypes
from opwright.codegen._escape import cpp_name
from opwright.codegen._forms import Folder, Ops, as_list, declarable
from opwright.codegen._opdef import OP_DEF_ATTR_TYPES
from opwright.codegen._project.folder import Project
from opwright.codegen._project.parts import OpParts, Request
from opwright.codegen._templates import Templates

__all__ = ["Project", "project"]


def project(
    ops: Ops,
    *,
    target: Target | str | Iterable[Target | str] = (),
    dtypes: str | int | Iterable[str | int] = (),
    registry: Registry | None = None,
    templates: Folder | None = None,
) -> Project:
    """A folder for each op, with its host code, its tests, and starting points for its kernel.

    `target` and `dtypes` are as for `opdef`. Shape rules are run on many inputs.
    """
    registry = resolve(registry)
    prototypes = declarable(ops, registry)
    for prototype in prototypes:
        if obstacle := _obstacle(prototype, registry):
            raise InvalidValueError(f"{prototype.op_type}: no project is written, since {obstacle}")
    request = Request(
        as_list(target), real_dtypes(dtypes), registry, templates, Templates(templates)
    )
    return Project(OpParts(prototype, request).folder() for prototype in prototypes)


def _obstacle(prototype: Prototype, registry: Registry) -> str | None:
    """What would make the files of the project disagree."""
    ports = prototype.inputs + prototype.outputs
    names = [*(port.name for port in ports), *(attr.name for attr in prototype.attrs)]
    if cpp_name(prototype.op_type) != prototype.op_type:
        return "C++ cannot use the op type as a name"
    if odd := [name for name in names if not (name.isascii() and name.isidentifier())]:
        return f"a header cannot use `{odd[0]}` as a name"
    for attr in prototype.attrs:
        if attr.type.replace("data_type", "int") not in OP_DEF_ATTR_TYPES:
            return f"an OpDef has no {attr.type} attrs, as `{attr.name}` is"
    if prototype.subgraphs:
        return "an OpDef has no subgraphs"
    if not ports:
        return "it has no input and no output"
    if registry.get(prototype.op_type) != prototype:
        return "the registry does not hold it: pass the one that does"
    return None
