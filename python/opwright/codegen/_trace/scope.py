"""What the names of a function stand for, at one point of the walk."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, TypeAlias

from opwright.codegen._escape import cpp_name
from opwright.codegen._trace import values
from opwright.codegen._trace.program import (
    Assign,
    Block,
    Call,
    Const,
    Expr,
    ListOf,
    Maybe,
    Return,
    Statement,
    Type,
    Untraceable,
    Var,
    assigned_in,
    unify,
    walk,
)
from opwright.codegen._trace.values import Known, Value


@dataclass(frozen=True)
class Lost:
    """What a name holds where the paths that lead there disagree."""

    reason: str


Bindings: TypeAlias = dict[str, Value | Lost]
MAYBE_UNSET = Lost("may have no value")


class Variables:
    """Those of a whole program.

    A list in Python may have two names, but in C++ each has its own copy. The two agree as long as
    no such list is changed.
    """

    def __init__(self) -> None:
        self._taken = {
            "node",
            "member",
            "context",
            "ge",
            "gert",
            "std",
            "opwright",
            "major",
            "minor",
        }
        self._shared: set[Var] = set()
        self._changed: set[Var] = set()

    def new(self, hint: str, of: Type) -> Var:
        # Capitals are left to macros and to `shape_rule.h`.
        stem = cpp_name(hint.strip("_").lower() or "unused")
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return Var(name, of)

    def note_sharing(self, holder: Var, value: Expr) -> None:
        """After `holder = value`."""
        if sources := {*_lists_behind(value)} - {holder}:
            self._shared |= {holder, *sources}
        self._require_unshared()

    def note_change(self, variable: Var) -> None:
        self._changed.add(variable)
        self._require_unshared()

    def note_storing(self, value: Expr) -> None:
        """After `value` was put into a list."""
        self._shared.update(_lists_behind(value))
        self._require_unshared()

    def _require_unshared(self) -> None:
        if self._shared & self._changed:
            raise Untraceable("changes a list that has two names: copy it with list()")


def _lists_behind(value: Expr) -> Iterator[Var]:
    """The variables whose list `value` may be, or be a part of."""
    if not isinstance(value.type, ListOf | Maybe) or getattr(value.type, "kind", "") == "tuple":
        return
    match value:
        case Var():
            yield value
        case Call("at" | "choose" | "some" | "get", args):
            yield from chain.from_iterable(map(_lists_behind, args))
        case Block(body):
            results = (v for node in walk(body) if isinstance(node, Return) for v in node.values)
            yield from {*chain.from_iterable(map(_lists_behind, results))} - assigned_in(body)


def stored_names(nodes: Iterable[ast.AST]) -> Counter[str]:
    found = (inner for node in nodes for inner in ast.walk(node))
    return Counter(
        node.id for node in found if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )


class Scope:
    """One call of a function, or one comprehension. `outer` holds the names that it does not."""

    def __init__(
        self, node: ast.AST, file: str, outer: Scope | Mapping[str, Any], variables: Variables
    ) -> None:
        self.file = file
        self.bindings: Bindings = {}
        self.stores = stored_names([node])
        self._outer = outer
        self._variables = variables
        self._own: dict[str, list[Var]] = {}
        self._optional = stored_names(
            target
            for inner in ast.walk(node)
            if isinstance(inner, ast.Assign | ast.AnnAssign)
            and isinstance(inner.value, ast.Constant)
            and inner.value.value is None
            for target in (inner.targets if isinstance(inner, ast.Assign) else [inner.target])
        )

    def __getitem__(self, name: str) -> Value:
        if name in self.bindings:
            if isinstance(found := self.bindings[name], Lost):
                raise Untraceable(f"reads `{name}`, which {found.reason} here")
            return found
        if isinstance(self._outer, Scope):
            return self._outer[name]
        if name not in self._outer:
            raise Untraceable(f"reads `{name}`, which has no value")
        return values.lift(self._outer[name])

    def adopt(self, name: str, variable: Var) -> None:
        """Makes a variable that has its value already one of this scope's."""
        self.bindings[name] = variable
        self._own.setdefault(name, []).append(variable)

    def assign(self, name: str, value: Value) -> list[Statement]:
        is_final = self.stores[name] <= 1 and name not in self._own
        if isinstance(value, Known) or (is_final and isinstance(value, Const)):
            self.bindings[name] = value
            return []
        found = values.expression(value)
        found = values.named_dtype(found) or found
        if name in self._optional or found == values.NOTHING:
            found = values.optional(found)
        # A name that takes another type goes on as another variable.
        fitting = (old for old in self._own.get(name, ()) if unify(old.type, found.type))
        variable = next(fitting, None) or self._variables.new(name, found.type)
        self.adopt(name, variable := replace(variable, type=found.type))
        self._variables.note_sharing(variable, found)
        return [Assign(variable, found)]

    def changed_list(self, node: ast.expr) -> tuple[Var, ListOf]:
        """The variable that a statement changes in place."""
        found = self[node.id] if isinstance(node, ast.Name) else None
        if not isinstance(found, Var) or found not in chain.from_iterable(self._own.values()):
            raise Untraceable(f"changes `{ast.unparse(node)}`, which is not its own variable")
        if not isinstance(found.type, ListOf) or found.type.kind != "list":
            raise Untraceable(f"changes {values.described(found)} in place")
        self._variables.note_change(found)
        return found, found.type

    def merge(self, left: Bindings, right: Bindings) -> None:
        """Goes on where two paths meet."""
        self.bindings = {
            name: _joined(left.get(name, MAYBE_UNSET), right.get(name, MAYBE_UNSET))
            for name in left | right
        }


def _joined(left: Value | Lost, right: Value | Lost) -> Value | Lost:
    match left, right:
        case (Lost() as lost, _) | (_, Lost() as lost):
            return lost
        case Var(), Var() if left == right:
            return replace(left, type=unify(left.type, right.type))
    return left if left is right else Lost("has different types on different paths")
