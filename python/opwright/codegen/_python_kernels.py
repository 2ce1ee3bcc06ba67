"""An op's kernels, as the arguments of `AiCore` and `AiCpu`."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from opwright._core.registry import CONFIG_FLAGS
from opwright._descs import DTYPE_NAMES, format_name
from opwright._enums import Format
from opwright._prototype_parts import Kernel, KernelPort, by_content
from opwright.codegen._escape import python_string, snake_case
from opwright.codegen._layout import Bracketed
from opwright.custom_op import Mark

_MOST_TEXT = 72
"""Characters of one string of words, which then fits a line at the depth of a kernel's dict."""


def shared_marks(kernels: Sequence[Kernel], position: int) -> list[str]:
    """Those that a port has in every kernel, which belong in its annotation."""
    marks = [kernel.ports[position].marks for kernel in kernels]
    return [_mark(call) for call in next(iter(marks), ()) if all(call in it for it in marks)]


class KernelCalls:
    """`name_constant` puts a dict that several kernels have before the function, and names it."""

    def __init__(
        self,
        kernels: Sequence[Kernel],
        inputs: Sequence[str],
        outputs: Sequence[str],
        name_constant: Callable[[str, Bracketed], str],
    ) -> None:
        self._kernels, self._inputs, self._outputs = kernels, inputs, outputs
        # Marks alone make a kernel like this, which needs no call.
        said = [it for it in kernels if it.family or it.settings or any(p.dtypes for p in it.ports)]
        groups = by_content(kernels if said or len(kernels) > 1 else [])
        dicts = {kernel: [*self._dicts(kernel)] for kernel in groups}
        uses = Counter(pair for pairs in dicts.values() for pair in pairs)
        shared = {
            (keyword, value): name_constant(keyword, value)
            for (keyword, value), count in uses.items()
            if count > 1 and len(value.flat()) > _MOST_TEXT // 2
        }
        self.calls: list[Bracketed] = []
        for kernel, families in groups.items():
            arguments: list[str | Bracketed] = [*map(python_string, families)]
            for keyword, value in dicts[kernel]:
                name = shared.get((keyword, value))
                arguments.append(f"{keyword}={name}" if name else value.after(f"{keyword}="))
            callee = "AiCore(" if kernel.engine == "AI Core" else "AiCpu("
            self.calls.append(Bracketed(callee, (*arguments, *_settings(kernel)), ")"))
        self.uses = {call.opening[:-1] for call in self.calls}
        self.uses.update("Mark" for kernel in kernels for port in kernel.ports if port.marks)

    def _dicts(self, kernel: Kernel) -> Iterator[tuple[str, Bracketed]]:
        ports = kernel.ports
        # One value serves all combinations, as long as some list still says how many there are.
        varies = any(len(set(row)) > 1 for port in ports for row in port[:3])
        is_short = varies and kernel.engine == "AI Core"

        def words(row: Sequence[str]) -> str | Bracketed:
            return _words(row[:1] if is_short and len(set(row)) == 1 else row)

        def formats(row: Sequence[Format], default: Sequence[Format]) -> str | Bracketed | None:
            names = [format_name(item) for item in row]
            return None if [*row] == [*default] else words(names)

        def marks(at: int, port: KernelPort) -> str | None:
            shared = shared_marks(self._kernels, at)
            own = [mark for mark in map(_mark, port.marks) if mark not in shared]
            return f"[{', '.join(own)}]" if own[1:] else next(iter(own), None)

        values: dict[str, Sequence[str | Bracketed | None]] = {
            "dtypes": [words([DTYPE_NAMES[it] for it in port.dtypes]) for port in ports],
            "formats": [formats(p.formats, [Format.FORMAT_ND] * len(p.formats)) for p in ports],
            "unknown_shape_formats": [formats(p.unknown_shape_formats, p.formats) for p in ports],
            "marks": [marks(at, port) for at, port in enumerate(ports)],
            "kinds": [port.kind and python_string(port.kind) for port in ports],
        }
        for keyword, row in values.items():
            if items := [*self._items(row)]:
                yield keyword, Bracketed("{", tuple(items), "}")

    def _items(self, values: Sequence[str | Bracketed | None]) -> Iterator[str | Bracketed]:
        """Ports with one value share a key. Its arrow tells an input from an output of its name."""
        count = len(self._inputs)
        sides = [*zip(self._inputs, values, strict=False)]
        sides_after = [*zip(self._outputs, values[count:], strict=True)]
        for value in dict.fromkeys(filter(None, values)):
            before = [name for name, own in sides if own == value]
            after = [name for name, own in sides_after if own == value]
            names = dict.fromkeys(before + after)
            if all(own == value for name, own in sides + sides_after if name in names):
                key = ", ".join(names)
            else:
                key = f"{', '.join(before)} -> {', '.join(after)}".strip()
            head = f"{python_string(key)}: "
            yield head + value if isinstance(value, str) else value.after(head)


def _words(words: Sequence[str]) -> str | Bracketed:
    """One string, cut into pieces that Python joins again."""
    if not words:
        return "None"
    *first, last = textwrap.wrap(" ".join(words), _MOST_TEXT, break_long_words=False)
    return Bracketed("(", (*(f'"{line} "' for line in first), f'"{last}"'), ")", joins=True)


def _mark(call: str) -> str:
    return f"Mark.{Mark(call).name}"


def _settings(kernel: Kernel) -> Iterator[str | Bracketed]:
    settings = dict(kernel.settings)
    # An msopgen file has no flags, and its kernels get the defaults.
    if kernel.engine == "AI Core" and (settings or kernel.family is not None):
        for method, key, default in CONFIG_FLAGS:
            if settings.get(key) in ("true", "false", None):
                value = settings.pop(key, "none")
                if value != default:
                    yield f"{snake_case(method.removesuffix('Flag'))}={value.title()}"
    if settings:
        pairs = (f"{python_string(key)}: {python_string(it)}" for key, it in settings.items())
        yield Bracketed("settings={", tuple(pairs), "}")
