"""The tensor methods and functions of a tree, with the overloads that they choose from."""

from __future__ import annotations

from typing import Literal, NamedTuple

from opwright._rules import Rule
from opwright.codegen._escape import cpp_name, distinct_names
from opwright.codegen.op_yaml.cpp_functions import Function, cpp_functions
from opwright.codegen.op_yaml.faults import Faults, quoted
from opwright.codegen.op_yaml.model import Entry, Tree, api_class_names
from opwright.codegen.op_yaml.rules import API_INCOMPLETE
from opwright.codegen.op_yaml.signatures import Parameter, parameters_of, spell_parameters


class Overload(NamedTuple):
    entry: Entry
    class_name: str
    parameters: list[Parameter]
    boosted_devices: list[str]
    function: Function | None
    """The C++ function to call on those devices, if the op has one."""

    @property
    def signature(self) -> str:
        """The text between the parentheses."""
        return spell_parameters(self.parameters)

    @property
    def varargs_position(self) -> int | None:
        names = [argument.name for argument in self.entry.op.args]
        return names.index(self.entry.varargs) if self.entry.varargs else None


class Callee(NamedTuple):
    """A tensor method or a function."""

    name: str
    is_method: bool
    symbol: str
    """Its name in C++."""
    overloads: list[Overload]

    @property
    def title(self) -> str:
        return f"Tensor.{self.name}" if self.is_method else self.name

    @property
    def candidates(self) -> list[Overload]:
        """The overloads as a graph compiler tries them: a method's deprecated ones first."""
        if not self.is_method:
            return self.overloads
        return sorted(self.overloads, key=lambda each: not each.class_name.startswith("Deprecated"))


class ApiLayer:
    """Building one makes the checks that MindSpore leaves to its generators."""

    def __init__(self, tree: Tree, faults: Faults, incomplete: Literal["error", "warning"]) -> None:
        self.tree = tree
        self._faults = faults
        self._incomplete = Rule(API_INCOMPLETE.name, incomplete, API_INCOMPLETE.doc)
        self.class_names = api_class_names(tree)
        self.cpp_functions = cpp_functions(tree, faults)
        self._functions_by_op = {function.op.name: function for function in self.cpp_functions}
        self.methods = self._callees(tree.tensor_methods, is_method=True)
        self.functions = self._callees(tree.functions, is_method=False)

    def _callees(self, table: dict[str, list[Entry]], is_method: bool) -> list[Callee]:
        prefix = "TensorMethod_" if is_method else "Function_"
        symbols = distinct_names((prefix + name for name in table), cpp_name)
        return [
            Callee(name, is_method, symbol, [self._overload(entry, is_method) for entry in entries])
            for (name, entries), symbol in zip(table.items(), symbols, strict=True)
        ]

    def _overload(self, entry: Entry, is_method: bool) -> Overload:
        self._check_devices(entry)
        self._check_varargs(entry)
        class_name = self.class_names[entry.op.name]
        parameters = parameters_of(entry, class_name, is_method, self._faults)
        boosted = [device for device, path in entry.devices.items() if path == "pyboost"]
        function = self._functions_by_op.get(entry.op.name) if boosted else None
        return Overload(entry, class_name, parameters, boosted, function)

    def _check_devices(self, entry: Entry) -> None:
        unset = []
        for device, path in entry.devices.items():
            if device not in entry.places:
                unset.append(device)
            elif path not in ("pyboost", "py_method"):
                message = f"expected `pyboost` or `py_method` for `{device}`, found {quoted(path)}"
                self._faults.add(self._incomplete, entry.places[device], message)
        if unset:
            message = f"the API entry does not say how to run on {', '.join(unset)}"
            help = "set each device to `pyboost` or `py_method`"
            self._faults.add(self._incomplete, entry.place, message, help)

    def _check_varargs(self, entry: Entry) -> None:
        names = [argument.name for argument in entry.op.args]
        if entry.varargs and entry.varargs not in names and "args" not in entry.op.unreadable:
            message = (
                f"`varargs` names {quoted(entry.varargs)}, "
                f"which is no argument of the op {quoted(entry.op.name)}"
            )
            help = self._faults.suggest(entry.varargs, names)
            self._faults.add(self._incomplete, entry.places["varargs"], message, help)
