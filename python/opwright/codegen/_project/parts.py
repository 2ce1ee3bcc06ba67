"""The files in the folder of one op."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright._core.target import Target
from opwright._enums import DataType
from opwright._origins import origin_files
from opwright._prototype_parts import Port
from opwright._registry import Prototype, Registry
from opwright.codegen._chips import core_kernels, families_of
from opwright.codegen._columns import declared_columns
from opwright.codegen._dtypes import in_words
from opwright.codegen._escape import cpp_name, distinct_names
from opwright.codegen._forms import Folder
from opwright.codegen._msopgen import known_dtypes, msopgen
from opwright.codegen._opdef import opdef
from opwright.codegen._project.cases import dtype_cases, shape_cases
from opwright.codegen._project.folder import OpFolder, Part
from opwright.codegen._project.inference import Gap, Inference
from opwright.codegen._project.op_list import op_list
from opwright.codegen._project.plugin import Plugin
from opwright.codegen._proto import proto
from opwright.codegen._templates import Templates

_RESERVED = ("context", "workspace", "tiling", "data", "ge", "gert")


class Request(NamedTuple):
    targets: list[Target | str]
    open_dtypes: list[DataType]
    registry: Registry
    overrides: Folder | None
    templates: Templates


class NamedPort(NamedTuple):
    name: str
    kind: str
    variable: str


class ProjectOp(NamedTuple):
    """One op as the project's templates see it."""

    prototype: Prototype
    name: str
    stem: str
    inputs: list[NamedPort]
    outputs: list[NamedPort]
    valued: list[int]
    """The inputs whose values InferShape gets."""


def stem_of(op_type: str) -> str:
    """The name under which CANN's build looks for the kernel: `Conv2D` gives `conv2_d`."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", op_type).lower()


class OpParts:
    def __init__(self, prototype: Prototype, request: Request) -> None:
        self._request = request
        self._notes: list[str] = []
        registry = request.registry
        families = families_of(request.targets, registry, [])
        self._kernels = core_kernels(prototype, families, registry, request.open_dtypes, [])
        self._declared = prototype
        # All files list the same combinations as the OpDef.
        self._prototype = prototype._with(self._kernels)
        self._rows = [[cell.dtype for cell in it] for it in declared_columns(self._prototype)]
        marked = {
            at
            for kernel in self._kernels
            for at, port in enumerate(kernel.inputs)
            if any("ValueDepend" in mark for mark in port.marks)
        }
        rows_are_given = bool(declared_columns(prototype))
        self._inference = Inference(prototype, registry, self._rows, rows_are_given, marked)
        ports: Sequence[Port] = prototype.inputs + prototype.outputs
        variables = distinct_names((port.name for port in ports), cpp_name, _RESERVED)
        named = [
            NamedPort(port.name, port.kind, it) for port, it in zip(ports, variables, strict=True)
        ]
        count = len(prototype.inputs)
        self._op = ProjectOp(
            prototype,
            prototype.op_type,
            stem_of(prototype.op_type),
            named[:count],
            named[count:],
            sorted(self._inference.valued),
        )

    def folder(self) -> OpFolder:
        parts = [
            *self._interface(),
            *self._functions(),
            *self._plugin(),
            *self._tests(),
            *self._starts(),
        ]
        sources = [*origin_files([self._prototype])]
        return OpFolder(self._op.name, self._op.stem, parts, sources, self._notes)

    def _part(self, name: str, template: str, context: Mapping[str, Any], **fields: Any) -> Part:
        """A `*` in the name stands for the op's."""
        text = self._request.templates.render(template, op=self._op, **context)
        notes = [f"{self._op.name}: {note}" for note in fields.pop("notes", ())]
        return Part(name.replace("*", self._op.stem), text, notes=notes, **fields)

    def _interface(self) -> Iterator[Part]:
        request, stem = self._request, self._op.stem
        common: dict[str, Any] = {"registry": request.registry, "templates": request.overrides}
        plain = _with_int_attrs(self._prototype)
        [text] = proto(plain, **common).values()
        yield Part(f"op_graph/{stem}_proto.h", text, "header")
        defined = opdef(
            self._declared, target=request.targets, dtypes=request.open_dtypes, **common
        )
        for name, text in defined.items():
            is_on_cpu = name.endswith("_aicpu_def.cpp")
            place = f"op_kernel_aicpu/{stem}_aicpu" if is_on_cpu else f"op_host/{stem}"
            yield Part(f"{place}_def.cpp", text, "opdef", notes=defined.notes)
        if lacked := sorted({dtype for row in self._rows for dtype in row} - known_dtypes()):
            reason = f"it has no word for {in_words(lacked)}"
            self._notes.append(f"{self._op.name}: no file is written for msopgen: {reason}")
        else:
            [text] = msopgen(plain, **common).values()
            yield Part(f"{stem}.json", text, "msopgen")

    def _functions(self) -> Iterator[Part]:
        inference = self._inference
        functions = (
            ("InferShape", "op_host", "infershape", inference.shapes, inference.notes),
            ("InferDataType", "op_graph", "graph_infer", inference.dtypes, ()),
        )
        for role, folder, kind, code, notes in functions:
            name = f"{folder}/*_{kind}.cpp"
            if isinstance(code, Gap):
                place = f" ({code.place})" if code.place else ""
                note = f"{role} is left for you to write: {code.reason}{place}"
                template, context = f"{kind}_start.cpp.j2", {"reason": code.reason}
                yield self._part(
                    name, template, context, role=role, is_start=True, notes=[note, *notes]
                )
            else:
                yield self._part(name, f"{kind}.cpp.j2", {"rule": code}, role=role, notes=notes)
        if written := tuple(role for role, _, _, code, _ in functions if not isinstance(code, Gap)):
            yield self._part("op_host/shape_rule.h", "shape_rule.h.j2", {}, serves=written)

    def _plugin(self) -> Iterator[Part]:
        plugin, role = Plugin(self._prototype), "onnx plugin"
        yield self._part(
            "framework/*_onnx_plugin.cpp",
            "onnx_plugin.cpp.j2",
            {"plugin": plugin},
            role=role,
            is_start=bool(plugin.gaps),
            notes=[f"the ONNX plugin is left for you to finish: {gap}" for gap in plugin.gaps],
        )
        if plugin.copies:
            yield self._part("framework/onnx_attrs.h", "onnx_attrs.h.j2", {}, serves=(role,))

    def _tests(self) -> Iterator[Part]:
        prototype, inference, request = self._prototype, self._inference, self._request
        if cases := [*shape_cases(prototype, inference)]:
            name = "tests/ut/op_host/test_*_infershape.cpp"
            yield self._part(name, "test_infershape.cpp.j2", {"cases": cases})
        if cases := [*dtype_cases(prototype, inference)]:
            # The build takes only tests whose names end like this.
            name = "tests/ut/op_host/test_*_dtype_infershape.cpp"
            yield self._part(name, "test_dtype.cpp.j2", {"cases": cases}, serves=("InferDataType",))
        if entries := op_list(
            prototype, request.registry, self._rows, inference, request.overrides
        ):
            yield Part(f"tests/{self._op.stem}_list.json", entries.text, is_start=entries.is_guess)
        elif prototype.outputs:
            self._notes.append(f"{self._op.name}: no valid op list was found: try `gen oplist`")

    def _starts(self) -> Iterator[Part]:
        def start(name: str, template: str, function: str = "", **fields: Any) -> Part:
            return self._part(name, template, {"function": function}, is_start=True, **fields)

        yield start("CMakeLists.txt", "CMakeLists.txt.j2", role="build")
        yield start("tests/CMakeLists.txt", "tests_CMakeLists.txt.j2", role="test build")
        engines = {kernel.engine for kernel in self._declared.kernels}
        if engines == {"AI CPU"} and not self._request.targets:
            return
        yield start("op_host/*_tiling.cpp", "tiling.cpp.j2", role="tiling")
        yield start("op_kernel/*_tiling_data.h", "tiling_data.h.j2", serves=("tiling", "kernel"))
        stem = self._op.stem
        entries = {
            settings.get("opFile.value", stem): settings.get("opInterface.value", stem)
            for settings in (dict(kernel.settings) for kernel in self._kernels)
        }
        for file, function in entries.items():
            yield start(f"op_kernel/{file}.cpp", "kernel.cpp.j2", cpp_name(function), role="kernel")


def _with_int_attrs(prototype: Prototype) -> Prototype:
    """An OpDef holds a dtype attr as an int, and the files of a project must agree."""
    attrs = [
        attr._replace(
            type=attr.type.replace("data_type", "int"),
            default=None if attr.required else np.array(attr.default, int).tolist(),
        )
        if "data_type" in attr.type
        else attr
        for attr in prototype.attrs
    ]
    op_type, symbols = prototype.op_type, prototype.symbols
    plain = Prototype(op_type, prototype.inputs, prototype.outputs, attrs, symbols=symbols)
    return plain._with(prototype.kernels)
