"""Input past these limits is refused. Below them, time and memory are linear in its size."""

MAX_FILE_BYTES = 16 << 20

MAX_DEPTH = 64
"""Maps and lists within each other, those behind aliases included."""

MAX_ALIAS_GROWTH = 32
"""How many times its own length a file may grow to when its aliases are written out."""

SMALL_EXPANSION = 1 << 20
"""The characters to which aliases may grow any file, however short."""

MAX_ARGUMENTS = 1024
"""Of an op. Every overload that uses the op repeats them."""

MAX_OVERLOADS = 256
"""Of a name. Every alias of the name repeats them."""

MAX_EXPRESSION_LENGTH = 4096
"""The characters of a default or a label."""

MAX_VALUE_SIZE = 4096
"""The bits or items of a power, a shift or a repetition in a default or a label."""

MAX_NUMBER_LENGTH = 1024
"""Python converts longer integers in quadratic time, or refuses to."""

MAX_SUGGESTIONS = 100
"""The faults of one run for which the nearest name is looked up, since each look-up reads all."""
