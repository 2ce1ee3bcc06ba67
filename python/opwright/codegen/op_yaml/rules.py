"""The rules under which a tree of op and API YAML is diagnosed."""

from opwright._rules import Rule

YAML_FILE = Rule(
    "yaml-file",
    "error",
    """A file or folder of an op YAML tree does not hold what it should.

For example, `op_def/yaml` is no folder, or a file is empty, malformed, not UTF-8, or past a limit
of size or nesting. The file given to `--methods` must be valid Python.
""",
)
YAML_DUPLICATE_NAME = Rule(
    "yaml-duplicate-name",
    "error",
    """Two files of one folder define the same top-level name.

An op is named by its top-level key, not by its file. An op in `op_def/yaml/infer` may replace one
in `op_def/yaml`.
""",
)
YAML_REPEATED_KEY = Rule(
    "yaml-repeated-key",
    "warning",
    """A key stands twice in one YAML map, so its first value is lost.

Often an argument was copied and not renamed.
""",
)
YAML_UNKNOWN_KEY = Rule(
    "yaml-unknown-key",
    "error",
    """An op, an API entry or one of their parts has a key that MindSpore does not know.

For example, `deprecated: true` is no key of an op: a deprecated op goes in `op_def/deprecated`.
""",
)
YAML_MISSING_KEY = Rule(
    "yaml-missing-key",
    "error",
    """A required key is missing.

An op needs `args` and `returns`, and each of those a `dtype`. An API entry needs `op_yaml`,
`py_method` and `interface`, unless it is an `alias`. A doc needs a `description`.
""",
)
YAML_INVALID_VALUE = Rule(
    "yaml-invalid-value",
    "error",
    """A key has a value of the wrong kind, or not one of those allowed.

For example, `enable: "True"` is a string and not a boolean, and `type_cast` is one comma-separated
string and not a YAML list.
""",
)
YAML_EXPRESSION = Rule(
    "yaml-expression",
    "warning",
    """A default or a label is not a constant Python expression, so it is generated as a string.

A string needs two layers of quotes: `default: "'mean'"`, not `default: mean`. Literals, arithmetic
on them, `float('inf')` and `mstype.NAME` are constant, but not what has no value, such as `1/0`.
Nothing else is copied into generated code.
""",
)
YAML_CPP_FUNCTION = Rule(
    "yaml-cpp-function",
    "error",
    """An op has a `dispatch`, but cannot be written as a C++ function.

An argument or a return has a dtype with no C++ type, a `list[...]` argument is optional, the op
returns nothing, or the op's name or its class's is no identifier.
""",
)
API_UNKNOWN_NAME = Rule(
    "api-unknown-name",
    "error",
    """An API entry names an unknown op or Python fallback, or a doc names no function.

`op_yaml` opens no file: `add_ext_op.yaml` means the op `add_ext`, and `deprecated/add_method.yaml`
the op `add` of `op_def/deprecated`. Fallbacks are checked only against a `--methods` file.
""",
)
API_KEYWORD_ONLY = Rule(
    "api-keyword-only",
    "error",
    """`kwonlyargs` disagrees with the op or with the Python fallback.

It must list the op's last arguments in their order, and the fallback must have the same
keyword-only parameters.
""",
)
API_SIGNATURE = Rule(
    "api-signature",
    "error",
    """An op cannot be called through the API entry that names it.

The op of a tensor method needs exactly one argument named `input`, `x` or `input_x`, which receives
the tensor. Every other argument needs types, or an `arg_handler`, that a call can be matched
against.
""",
)
API_INCOMPLETE = Rule(
    "api-incomplete",
    "warning",
    """An API entry loads, but `opwright gen api` will refuse it.

`Ascend`, `GPU` and `CPU` must each be `pyboost` or `py_method`, and `varargs` must name an argument
of the op. MindSpore's loader accepts such an entry too, and its generators then fail. For
`opwright gen api` this is an error.
""",
)

RULES = (
    YAML_FILE,
    YAML_DUPLICATE_NAME,
    YAML_REPEATED_KEY,
    YAML_UNKNOWN_KEY,
    YAML_MISSING_KEY,
    YAML_INVALID_VALUE,
    YAML_EXPRESSION,
    YAML_CPP_FUNCTION,
    API_UNKNOWN_NAME,
    API_KEYWORD_ONLY,
    API_SIGNATURE,
    API_INCOMPLETE,
)
