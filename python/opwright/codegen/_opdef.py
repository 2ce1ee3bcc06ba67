"""The AscendC OpDef class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from opwright._core.registry import CONFIG_FLAGS, HEADER_ATTR_TYPES
from opwright._core.target import Target
from opwright._prototype_parts import Attr, Kernel, KernelPort, Port, by_content
from opwright._registry import Prototype, Registry, resolve
from opwright.codegen._chips import DEFAULT_SETTINGS, core_kernels, families_of
from opwright.codegen._columns import ListedPort
from opwright.codegen._cpp_literals import cpp_literal
from opwright.codegen._dtypes import real_dtypes
from opwright.codegen._escape import cpp_name, cpp_string, cpp_word
from opwright.codegen._files import Files
from opwright.codegen._forms import Folder, Ops, declarable, render
from opwright.codegen._notes import left_out, spelled_names, unwritten

OP_DEF_ATTR_TYPES = (
    "int",
    "float",
    "bool",
    "string",
    "list_int",
    "list_float",
    "list_bool",
    "list_list_int",
)


def opdef(
    ops: Ops,
    *,
    target: Target | str | Iterable[Target | str] = (),
    dtypes: str | int | Iterable[str | int] = (),
    registry: Registry | None = None,
    templates: Folder | None = None,
    file_name: str | None = None,
) -> Files:
    """An OpDef class for each op, `<op>_def.cpp`, or all in `file_name`.

    `target` names the chips, or families such as `ascend910b`, to build for. The default is those
    that the op declares. `dtypes` are for the ports that list none. An AI CPU kernel needs a class
    of its own, in `<op>_aicpu_def.cpp`.
    """
    registry, open_dtypes = resolve(registry), real_dtypes(dtypes)
    notes: list[str] = []
    families = families_of(target, registry, notes)
    on_core: list[DefinedOp] = []
    on_cpu: list[DefinedOp] = []
    for prototype in declarable(ops, registry):
        cpu = [kernel for kernel in prototype.kernels if kernel.engine == "AI CPU"][:1]
        if families or not cpu or any(kernel.engine == "AI Core" for kernel in prototype.kernels):
            own: list[str] = []
            kernels = core_kernels(prototype, families, registry, open_dtypes, own)
            if cpu and file_name is not None:
                own.append("the AI CPU kernel is left out: it needs a file of its own, in a folder")
                cpu = []
            on_core.append(DefinedOp(prototype, kernels, own))
        on_cpu += (DefinedOp(prototype, [kernel], []) for kernel in cpu)
    if not all(view.configs for view in on_core):
        notes.append("no AddConfig is written, so no kernel is built: name the chips with --soc")

    def written(suffix: str, views: Sequence[DefinedOp]) -> Files:
        shared = {"families": families}
        return render("opdef.cpp.j2", suffix, views, templates, file_name, lambda _: {**shared})

    if file_name is None:
        parts = [written("_def.cpp", on_core), written("_aicpu_def.cpp", on_cpu)]
    else:
        parts = [written("", on_core + on_cpu)]
    return Files(
        [pair for files in parts for pair in files.items()],
        dict.fromkeys([*notes, *(note for files in parts for note in files.notes)]),
        [path for files in parts for path in files._inputs],
    )


def _class_name(op_type: str) -> str:
    """The class cannot be called like its base, or like a method that its constructor calls."""
    name = cpp_name(op_type)
    taken = ("OpDef", "OpAICoreConfig", "Input", "Output", "Attr", "AICore", "AICPU")
    return f"{name}_" if name in taken else name


class DefinedAttr(NamedTuple):
    name: str
    type: str
    default: str | None


class Config(NamedTuple):
    """What `AddConfig` is given for some families. With no name, it is given no config."""

    families: list[str]
    name: str | None
    inputs: list[ListedPort]
    outputs: list[ListedPort]
    calls: list[str]


class DefinedOp:
    """One class: for the AI Core kernels of an op, or for its AI CPU kernel."""

    def __init__(self, prototype: Prototype, kernels: Sequence[Kernel], notes: list[str]) -> None:
        self.prototype = prototype
        self.notes = [*dict.fromkeys(notes), *unwritten(prototype)]
        [self.name] = spelled_names("op type", [prototype.op_type], _class_name, self.notes)
        self.is_on_cpu = kernels[0].engine == "AI CPU"
        self.cpu_calls = _calls(kernels[0], {}) if self.is_on_cpu else []
        groups = {} if self.is_on_cpu else by_content(it for it in kernels if it.family)
        base = _base_ports(kernels) if groups else kernels[0].ports
        self.inputs, self.outputs = self._listed(base)
        self.configs = [self._config(kernel, names, base) for kernel, names in groups.items()]
        self.attrs = [*filter(None, map(self._attr, prototype.attrs))]
        slots = [slot.name for slot in prototype.subgraphs]
        self.notes += left_out("subgraph", slots, "an OpDef has none")

    def _listed(self, specs: Sequence[KernelPort]) -> tuple[list[ListedPort], list[ListedPort]]:
        count = len(self.prototype.inputs)
        ports = [*map(_listed_port, self.prototype.inputs + self.prototype.outputs, specs)]
        return ports[:count], ports[count:]

    def _config(self, kernel: Kernel, families: list[str], base: Sequence[KernelPort]) -> Config:
        overrides = ([], []) if kernel.ports == base else self._listed(kernel.ports)
        is_bare = kernel.ports == base and kernel.settings == DEFAULT_SETTINGS
        name = None if is_bare else f"config_{cpp_word(families[0])}"
        methods = {key: method for method, key, _ in CONFIG_FLAGS}
        return Config(families, name, *overrides, _calls(kernel, methods))

    def _attr(self, attr: Attr) -> DefinedAttr | None:
        attr_type = attr.type.replace("data_type", "int")
        if attr_type not in OP_DEF_ATTR_TYPES:
            self.notes += left_out("attr", [attr.name], f"an OpDef has no {attr.type} attrs")
            return None
        if attr_type != attr.type:
            self.notes.append(
                f"the attr `{attr.name}` holds dtypes by number: an OpDef has no Type"
            )
        default = None if attr.required else cpp_literal(attr.default, "ge::")
        return DefinedAttr(attr.name, HEADER_ATTR_TYPES[attr_type], default)


def _base_ports(kernels: Sequence[Kernel]) -> tuple[KernelPort, ...]:
    """The ports that most chips have. A config can replace all of a port but its `ValueDepend`."""
    uses = Counter(kernel.ports for kernel in kernels)
    commonest = max(uses, key=lambda ports: (uses[ports], sum(len(it.dtypes) for it in ports)))

    def is_safe(at: int, mark: str) -> bool:
        return "ValueDepend" not in mark or all(mark in it.ports[at].marks for it in kernels)

    return tuple(
        port._replace(kind=None, marks=tuple(mark for mark in port.marks if is_safe(at, mark)))
        for at, port in enumerate(commonest)
    )


def _listed_port(port: Port, spec: KernelPort) -> ListedPort:
    dtypes, fixed, dynamic = (
        [f"ge::{item.name}" for item in row]
        for row in (spec.dtypes, spec.formats, spec.unknown_shape_formats)
    )
    return ListedPort(port.name, spec.kind or port.kind, dtypes, fixed, dynamic, spec.marks)


def _calls(kernel: Kernel, methods: dict[str, str]) -> list[str]:
    """`methods` are those that set a flag, by its key. They come first."""
    flags = {key: it for key, it in kernel.settings if key in methods and it in ("true", "false")}
    return [f"{methods[key]}({value})" for key, value in flags.items()] + [
        f"ExtendCfgInfo({cpp_string(key)}, {cpp_string(value)})"
        for key, value in kernel.settings
        if key not in flags
    ]
