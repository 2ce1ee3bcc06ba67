"""The kernels of an op's own definition, as `opwright ops` shows them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from opwright._core.registry import CONFIG_FLAGS, Prototype
from opwright._descs import DTYPE_NAMES, format_name
from opwright._prototype_parts import Kernel, KernelPort, by_content

_DEFAULTS = {(key, value) for _, key, value in CONFIG_FLAGS}


def kernel_sections(prototype: Prototype) -> Iterator[tuple[str, list[list[str]]]]:
    """Titles with their tables. Families that have the same kernel are named together."""
    names = [port.name for port in prototype.inputs + prototype.outputs]
    for kernel, families in by_content(prototype.kernels).items():
        whose = f" of the {kernel.engine} kernel" if kernel.engine != "AI Core" else ""
        whose += f" for {', '.join(families)}" if families else ""
        cells = [_cells(port) for port in kernel.ports]
        if all(port.formats for port in kernel.ports) and len({*map(len, cells)}) == 1:
            yield f"combinations{whose}", [names, *map(list, zip(*cells, strict=True))]
        else:
            lists = (", ".join(dict.fromkeys(row)) or "not known" for row in cells)
            yield f"dtypes{whose}", [*map(list, zip(names, lists, strict=True))]
        yield f"settings{whose}", [*_settings(kernel, names)]


def kernel_data(kernel: Kernel) -> dict[str, object]:
    """As JSON can hold it."""

    def port_data(port: KernelPort) -> dict[str, object]:
        return {
            **port._asdict(),
            "dtypes": [DTYPE_NAMES[dtype] for dtype in port.dtypes],
            "formats": [*map(format_name, port.formats)],
            "unknown_shape_formats": [*map(format_name, port.unknown_shape_formats)],
        }

    return {
        **kernel._asdict(),
        "inputs": [*map(port_data, kernel.inputs)],
        "outputs": [*map(port_data, kernel.outputs)],
        "settings": dict(kernel.settings),
    }


def _cells(port: KernelPort) -> list[str]:
    dtypes = [DTYPE_NAMES[dtype] for dtype in port.dtypes]
    if len(port.formats) != len(dtypes):
        return dtypes
    return [
        f"{dtype} {format_name(fixed)}"
        + (f" (dynamic: {format_name(dynamic)})" if dynamic != fixed else "")
        for dtype, fixed, dynamic in zip(
            dtypes, port.formats, port.unknown_shape_formats, strict=True
        )
    ]


def _settings(kernel: Kernel, names: Sequence[str]) -> Iterator[list[str]]:
    """A flag is shown only where it is not the default."""
    marked: dict[str, list[str]] = {}
    for name, port in zip(names, kernel.ports, strict=True):
        for mark in [*port.marks, *([f"ParamType({port.kind.upper()})"] if port.kind else [])]:
            marked.setdefault(mark, []).append(name)
    yield from ([mark, ", ".join(ports)] for mark, ports in marked.items())
    yield from ([*pair] for pair in kernel.settings if pair not in _DEFAULTS)
