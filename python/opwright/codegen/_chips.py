"""The AI Core kernels that generated files describe: one for each family of chips."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress

from opwright._core.registry import CONFIG_FLAGS
from opwright._core.target import Target, known_socs, open_target
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._prototype_parts import Kernel, KernelPort
from opwright._registry import Prototype, Registry
from opwright.codegen._columns import columns_of, declared_kernels, lists_every_port
from opwright.codegen._dtypes import in_words
from opwright.codegen._forms import as_list

DEFAULT_SETTINGS = tuple(sorted((key, value) for _, key, value in CONFIG_FLAGS))
"""Those of a chip that `AddConfig` names without a config."""


def families_of(
    target: Target | str | Iterable[Target | str], registry: Registry, notes: list[str]
) -> list[str]:
    """In lower case and in order, each once."""
    return sorted({_family(chip, registry, notes) for chip in as_list(target)})


def core_kernels(
    prototype: Prototype,
    families: Sequence[str],
    registry: Registry,
    open_dtypes: Sequence[DataType],
    notes: list[str],
) -> list[Kernel]:
    """A kernel for each of `families`, or else those that the op declares, or else one for no chip.

    Each has the dtypes of every port, and none that its chips lack.
    """
    declared = {it.family: it for it in declared_kernels(prototype) if it.engine == "AI Core"}
    if not declared:
        blank = [(KernelPort(),) * len(side) for side in (prototype.inputs, prototype.outputs)]
        declared[None] = Kernel("AI Core", None, blank[0], blank[1])
    completed: dict[str | None, Kernel] = {}
    lacked = {soc.family.lower(): soc.lacked_dtypes for soc in known_socs(registry)}

    kernels = []
    wanted: Sequence[str | None] = families or [name for name in declared if name]
    for family in wanted or [None]:
        source = next(name for name in (family, None, *declared) if name in declared)
        if source not in (family, None):
            notes.append(f"no kernel is declared for {family}, so it gets that of {source}")
        if source not in completed:
            completed[source] = _completed(
                declared[source], prototype, registry, open_dtypes, notes
            )
        kernel = completed[source]._replace(family=family)
        kernels += _without(lacked.get(family or "", []), kernel, notes)
    if not kernels:
        raise InvalidValueError(f"{prototype.op_type}: {notes[-1]}")
    if None in declared and not families and kernels[0].family:
        notes.append("the kernel for every chip is left out: name its chips with --soc")
    return kernels


def _family(chip: Target | str, registry: Registry, notes: list[str]) -> str:
    if isinstance(chip, str):
        if chip in (soc.family.lower() for soc in known_socs(registry)):
            return chip
        chip = open_target(registry, chip)
    if not isinstance(chip, Target):
        raise InvalidTypeError(f"expected a chip's name or a Target, found {type(chip).__name__}")
    if chip.soc is None:
        raise InvalidValueError(f"an OpDef is for Ascend chips, not for {chip.name}")
    notes += filter(None, [chip.soc.name_trap])
    return chip.soc.family.lower()


def _completed(
    kernel: Kernel,
    prototype: Prototype,
    registry: Registry,
    open_dtypes: Sequence[DataType],
    notes: list[str],
) -> Kernel:
    if kernel.family is None and not kernel.settings:
        kernel = kernel._replace(settings=DEFAULT_SETTINGS)
    if lists_every_port(kernel):
        return kernel
    if kernel.family:
        notes.append(f"the combinations for {kernel.family} are not known, so they are made up")
    columns = columns_of(prototype._with([]), registry, notes, open_dtypes)
    ports = []
    for port, row in zip(kernel.ports, zip(*columns, strict=True), strict=True):
        dtypes, formats = zip(*row, strict=True)
        ports.append(port._replace(dtypes=dtypes, formats=formats, unknown_shape_formats=formats))
    return with_ports(kernel, ports)


def _without(lacked: Sequence[int], kernel: Kernel, notes: list[str]) -> list[Kernel]:
    """The kernel, unless each of its combinations has a dtype of `lacked`."""
    found = sorted({dtype for port in kernel.ports for dtype in port.dtypes if dtype in lacked})
    if not found:
        return [kernel]
    columns = zip(*(port.dtypes for port in kernel.ports), strict=True)
    kept = [set(found).isdisjoint(column) for column in columns]
    cause = f"{kernel.family} lacks {in_words(found)}"
    if not any(kept):
        notes.append(f"{cause}, so none of the combinations can be built for it")
        return []
    notes.append(f"{cause}, so it gets {sum(kept)} of the {len(kept)} combinations")
    ports = [
        port._replace(
            dtypes=tuple(compress(port.dtypes, kept)),
            formats=tuple(compress(port.formats, kept)),
            unknown_shape_formats=tuple(compress(port.unknown_shape_formats, kept)),
        )
        for port in kernel.ports
    ]
    return [with_ports(kernel, ports)]


def with_ports(kernel: Kernel, ports: Sequence[KernelPort]) -> Kernel:
    count = len(kernel.inputs)
    return kernel._replace(inputs=tuple(ports[:count]), outputs=tuple(ports[count:]))
