"""Reading API definitions into the tables of tensor methods, functions and aliases."""

from __future__ import annotations

from collections.abc import Callable

from opwright.codegen.op_yaml.fallbacks import Fallbacks
from opwright.codegen.op_yaml.faults import Faults, listed, quoted
from opwright.codegen.op_yaml.limits import MAX_OVERLOADS
from opwright.codegen.op_yaml.model import DEVICES, Entry, Op, Tree, all_ops
from opwright.codegen.op_yaml.nodes import Node, Section
from opwright.codegen.op_yaml.rules import API_KEYWORD_ONLY, API_UNKNOWN_NAME, YAML_INVALID_VALUE

_REQUIRED_KEYS = ("op_yaml", "py_method", "interface")
_KEYS = ("alias", *_REQUIRED_KEYS, "kwonlyargs", "varargs", *DEVICES)
_INTERFACES = (("tensor",), ("function",), ("tensor", "function"), ("function", "tensor"))


class ApiLoader:
    """Fills the API tables of a tree that has its ops."""

    def __init__(
        self,
        tree: Tree,
        fallbacks: Fallbacks | None,
        is_lost: Callable[[str], bool],
        faults: Faults,
    ) -> None:
        """`is_lost` says whether an op of that name may stand in a file that was refused."""
        self._tree = tree
        self._ops = all_ops(tree)
        self._fallbacks = fallbacks
        self._is_lost = is_lost
        self._faults = faults
        self.lost_names: set[str] = set()
        """The names with an entry too broken for any table."""

    def add(self, name: str, node: Node) -> None:
        items = node.value if isinstance(node.value, list) else [node]
        if len(items) > MAX_OVERLOADS:
            message = f"{quoted(name)} has more than the limit of {MAX_OVERLOADS} overloads"
            self._faults.add(YAML_INVALID_VALUE, node.key_place, message)
        for item in items[:MAX_OVERLOADS]:
            entry = Section(item, f"the API entry {quoted(name)}", self._faults)
            is_alias = "alias" in entry.nodes
            entry.expect_keys(_KEYS, () if is_alias else _REQUIRED_KEYS)
            if not (self._add_alias if is_alias else self._add_overload)(name, entry):
                self.lost_names.add(name)

    def _add_alias(self, name: str, entry: Section) -> bool:
        if target := entry.name("alias"):
            self._tree.aliases.setdefault(target, []).append(name)
        return bool(target)

    def _add_overload(self, name: str, entry: Section) -> bool:
        op = self._op(entry)
        py_method = self._py_method(entry)
        kwonlyargs = entry.names("kwonlyargs")
        if kwonlyargs:
            self._check_keyword_only(entry, kwonlyargs, op, py_method)
        varargs = entry.names("varargs")
        if len(varargs) > 1:
            entry.refuse("varargs", "one name")
        interfaces = _interfaces(entry)
        if op is None:
            return False
        overload = Entry(
            op=op,
            py_method=py_method,
            kwonlyargs=kwonlyargs,
            varargs=varargs[0] if len(varargs) == 1 else None,
            devices={device: _device(entry, device) for device in DEVICES},
            place=entry.place,
            places={key: node.place for key, node in entry.nodes.items()},
        )
        for interface in interfaces:
            table = self._tree.tensor_methods if interface == "tensor" else self._tree.functions
            table.setdefault(name, []).append(overload)
        return bool(interfaces)

    def _op(self, entry: Section) -> Op | None:
        file = entry.name("op_yaml")
        if not file:
            return None
        if "deprecated" in file:
            name = file.replace("/", "_").replace("_method.yaml", "")
        else:
            name = file.replace("_op.yaml", "")
        if not name:
            entry.refuse("op_yaml", "an op's name before `_op.yaml`")
            return None
        if name not in self._ops and not self._is_lost(name):
            help = self._faults.suggest(name, self._ops)
            help = help or "an op is named by its top-level key, not by its file"
            message = f"`op_yaml` selects the unknown op {quoted(name)}"
            self._faults.add(API_UNKNOWN_NAME, entry.place_of("op_yaml"), message, help)
        return self._ops.get(name)

    def _py_method(self, entry: Section) -> str:
        name = entry.name("py_method")
        if name and self._fallbacks is not None and name not in self._fallbacks:
            message = f"`py_method` names {quoted(name)}, which the methods file does not define"
            help = self._faults.suggest(name, self._fallbacks)
            self._faults.add(API_UNKNOWN_NAME, entry.place_of("py_method"), message, help)
        return name

    def _check_keyword_only(
        self, entry: Section, names: tuple[str, ...], op: Op | None, py_method: str
    ) -> None:
        place = entry.place_of("kwonlyargs")
        if op and "args" not in op.unreadable:
            last = tuple(argument.name for argument in op.args[-len(names) :])
            if last != names:
                has = f"ends with {listed(last)}" if last else "has no arguments"
                message = f"`kwonlyargs` is {listed(names)}, but the op {quoted(op.name)} {has}"
                help = "keyword-only arguments are the op's last ones, in the op's order"
                self._faults.add(API_KEYWORD_ONLY, place, message, help)
                return
        expected = (self._fallbacks or {}).get(py_method)
        if expected is not None and expected != names:
            takes = listed(expected) if expected else "nothing"
            message = (
                f"`kwonlyargs` is {listed(names)}, "
                f"but the fallback {quoted(py_method)} takes {takes} by keyword only"
            )
            self._faults.add(API_KEYWORD_ONLY, place, message)


def _interfaces(entry: Section) -> tuple[str, ...]:
    node = entry.nodes.get("interface")
    if node is None:
        return ()
    interfaces = entry.names("interface") if isinstance(node.value, str) else ()
    if interfaces in _INTERFACES:
        return interfaces
    entry.refuse("interface", "`tensor`, `function` or `tensor, function`")
    return ()


def _device(entry: Section, device: str) -> str:
    """Any value loads. The generator is the one to refuse it."""
    node = entry.nodes.get(device)
    return node.as_text() if node else "aclnn"
