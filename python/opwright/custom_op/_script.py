"""Running a Python file for its declarations, and leaving no trace of it in the interpreter."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from opwright._core import Diagnostic, Report
from opwright._registry import SCOPE, Scope
from opwright.custom_op._neighbours import Neighbours
from opwright.custom_op._rule import describe, last_line_in


@dataclass
class Script:
    path: Path
    shown: str
    """The path as the user gave it."""
    source: bytes
    keys: list[tuple[str, object]] = field(default_factory=list)
    """Of the lowerings and hooks that it registered."""
    has_failed: bool = False

    def run(self, scope: Scope) -> Report:
        """Declares its ops in `scope`. Those before a failure stay declared."""
        registry, faults = scope.registry, []
        declared, extras = len(scope.declarations.descriptors()), registry._extras()
        token = SCOPE.set(scope)
        try:
            self._execute(scope)
        except (Exception, SystemExit) as error:
            faults.append(self._diagnose(error))
        finally:
            SCOPE.reset(token)
        self.keys = [key for key, new in registry._extras().items() if extras.get(key) is not new]
        self.has_failed = bool(faults)
        registry._scripts += (self,)
        op_count = max(len(scope.declarations.descriptors()) - declared, 0)
        return Report(faults, op_count=op_count, file_count=1)

    def _execute(self, scope: Scope) -> None:
        """Runs it under the name that an import would give it, unless that name is taken."""
        code = compile(self.source, self.path, "exec", dont_inherit=True)
        root, parts = self.path.parent, [self.path.stem]
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            root, parts = root.parent, [root.name, *parts]
        name = ".".join(parts).removesuffix(".__init__")
        neighbours = Neighbours(root, scope)
        invalidate_caches()
        with neighbours.importable():
            if len(parts) > 1:
                import_module(".".join(parts[:-1]))
            elif name in sys.modules or name in sys.stdlib_module_names:
                name += "_"
            spec = spec_from_file_location(name, self.path.with_suffix(".py"))
            assert spec is not None, "a .py file has a loader"
            replaced = sys.modules.get(name)
            sys.modules[name] = module_from_spec(spec)
            vars(sys.modules[name])["__builtins__"] = neighbours.builtins()
            try:
                exec(code, vars(sys.modules[name]))
            finally:
                sys.modules.pop(name, None)
                sys.modules.update({name: replaced} if replaced else {})

    def _diagnose(self, error: BaseException) -> Diagnostic:
        line, column = last_line_in(str(self.path), error), None
        if line is None and isinstance(error, SyntaxError):
            line, column = error.lineno, error.offset
        lines = self.source.decode("utf-8-sig", "replace").split("\n")
        text = lines[line - 1].rstrip() if line and line <= len(lines) else ""
        indent = len(text) - len(text.lstrip())
        return Diagnostic(
            "invalid-prototype",
            "error",
            describe(error),
            file=self.shown,
            line=line or None,
            column=(column or indent + 1) if line else None,
            source_line=text,
            length=1 if column else len(text) - indent,
        )
