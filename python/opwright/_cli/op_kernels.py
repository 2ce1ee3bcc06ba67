"""The table of chips and dtypes that `opwright ops` shows for one op."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from opwright._core.target import known_socs, list_kernels, open_target
from opwright._registry import Prototype, Registry


class KernelRow(NamedTuple):
    family: str
    kernel: str
    """Its engine, or why the family has none."""
    dtypes: str = ""
    """Those of its first tensor. `opwright targets SOC --op TYPE` has the other tensors."""


def kernel_rows(registry: Registry, op_type: str) -> list[KernelRow]:
    """The kernels of each family of chips. A family with no tables is left out."""
    rows: list[KernelRow] = []
    for family, chip in {soc.family: soc.name for soc in known_socs(registry)}.items():
        for line in list_kernels(open_target(registry, chip), registry, op_type):
            if not line.startswith(" "):
                rows.append(KernelRow(family, line))
            elif not rows[-1].dtypes and line.lstrip().startswith(("input", "output", "dtypes")):
                rows[-1] = rows[-1]._replace(dtypes=line.rpartition(": ")[2])
    return [row for row in rows if row.kernel != "no table loaded"]


def kernel_table(registry: Registry, prototype: Prototype) -> Iterator[list[str]]:
    """Families that have the same kernel are named together.

    Of an op that declares kernels, which are shown in full, this has only those of the tables.
    """
    families: dict[tuple[str, str], list[str]] = {}
    for family, kernel, dtypes in kernel_rows(registry, prototype.op_type):
        if not prototype.kernels or (dtypes and not kernel.endswith("of its definition")):
            families.setdefault((kernel, dtypes), []).append(family.removeprefix("Ascend"))
    for (kernel, dtypes), names in sorted(families.items()):
        yield [f"{kernel}: {dtypes}" if dtypes else kernel]
        yield [f"  on {', '.join(names)}"]
