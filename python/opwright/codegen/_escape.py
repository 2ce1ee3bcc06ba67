"""Users' names and text, spelled so that C++ and Python read them as names and text."""

from __future__ import annotations

import json
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable

CPP_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
        char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval
        constexpr constinit continue decltype default delete do double dynamic_cast else enum
        explicit export extern false float for friend goto if inline int long mutable namespace new
        noexcept not not_eq nullptr operator or or_eq private protected public register
        reinterpret_cast requires return short signed sizeof static static_assert static_cast struct
        switch template this thread_local throw true try typedef typeid typename typeof union
        unsigned using virtual void volatile wchar_t while xor xor_eq""",
    )
)
_CPP_MACROS = frozenset({"EOF", "NULL", "assert", "errno", "linux", "offsetof", "unix"})
_NEEDS_NO_ESCAPE = re.compile(r"[ !#->@-\[\]-~]*")
_SHORT_ESCAPES = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def cpp_word(name: str) -> str:
    """One token for a macro to quote or paste, which may be a keyword."""
    if name.isascii() and name.isidentifier():
        return name
    # By number, so that names in another script stay apart, and keep their spelling as ports move.
    name = re.sub(r"[^\0-\x7f]", lambda match: f"u{ord(match[0]):04x}", name)
    return re.sub(r"^(?=\d|\Z)|\W", "_", name)


def cpp_name(name: str) -> str:
    """An identifier. Punctuation becomes `_`, and a keyword gains one."""
    name = cpp_word(name)
    return f"{name}_" if name in CPP_KEYWORDS or name in _CPP_MACROS else name


def python_name(name: str) -> str:
    """An identifier. Other characters become `_`, and a keyword gains one."""
    # Python itself reads identifiers in this normal form.
    normal = unicodedata.normalize("NFKC", name)
    name = "".join(char if f"_{char}".isidentifier() else "_" for char in normal)
    if not name.isidentifier():
        name = f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) or name == "__debug__" else name


def distinct_names(
    names: Iterable[str], spell: Callable[[str], str], reserved: Iterable[str] = ()
) -> list[str]:
    """Spells each name, so that no two meet and none is reserved.

    A name that is fine as it stands is never the one to give way.
    """
    names = list(names)
    taken = set(reserved)
    spelled = [spell(name) for name in names]
    for index in sorted(range(len(names)), key=lambda index: spelled[index] != names[index]):
        name = spelled[index]
        if name in taken:
            name += "_"
        while name in taken:
            name += str(index)
        taken.add(name)
        spelled[index] = name
    return spelled


def cpp_string(text: str) -> str:
    """A string literal that holds the text as UTF-8."""
    if _NEEDS_NO_ESCAPE.fullmatch(text):
        return f'"{text}"'

    def escape(char: str) -> str:
        if char in _SHORT_ESCAPES or char.isprintable() or char > "\uffff":
            return _SHORT_ESCAPES.get(char, char)
        if not char.isascii() and unicodedata.category(char) != "Cs":
            return f"\\u{ord(char):04x}"
        # Unlike a hexadecimal escape, an octal one cannot swallow the next character.
        return "".join(f"\\{byte:03o}" for byte in char.encode(errors="surrogatepass"))

    # Two question marks in a row may start a trigraph.
    return '"' + re.sub(r"(?<=\?)\?", r"\?", "".join(map(escape, text))) + '"'


def python_string(text: str) -> str:
    """A string literal in double quotes."""
    if _NEEDS_NO_ESCAPE.fullmatch(text):
        return f'"{text}"'
    return '"' + "".join(_SHORT_ESCAPES.get(char) or _visible(char) for char in text) + '"'


def python_docstring(text: str) -> str:
    """A literal in triple quotes, which keeps the text's line breaks."""
    escaped = "".join(
        char if char == "\n" else _visible(char) for char in text.replace("\\", r"\\")
    )
    return '"""' + re.sub(r'"(?="|\Z)', r"\"", escaped) + '"""'


def json_value(value: object) -> str:
    """JSON on one line."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def comment(text: str) -> str:
    """One line, safe after `//` or `#`, between `/*` and `*/`."""
    line = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?\?)(?=/)", " ", "".join(map(_visible, text)))
    # A final backslash would draw the next line into the comment.
    return re.sub(r"\\ *$", r"\\.", line)


def snake_case(name: str) -> str:
    """`MatMulV2` gives `mat_mul_v2`, `LSTMCell` gives `lstm_cell` and `Conv2D` gives `conv2d`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])", "_", name).lower()


def _visible(char: str) -> str:
    return char if char.isprintable() else ascii(char)[1:-1]
