"""What GE's error codes mean, and which of our rules find the same faults."""

GE_CODES = {
    "E10023": "The op list's path does not exist. See `unreadable-file`.",
    "E10024": "The op list cannot be opened. See `unreadable-file`.",
    "E10025": (
        "The op list is not JSON, is empty, or is a folder. The usual causes are a comment, a "
        "trailing comma, and an encoding other than UTF-8. See `invalid-json`."
    ),
    "E10026": (
        "An entry has no `op`. atc also says this of an entry that is no object, of an op outside "
        "an array, and of an array wrapped in an object. See `missing-op` and `not-an-op-list`."
    ),
    "E10027": (
        "A tensor's `type`, `format` or `origin_format` is not accepted. The usual causes are "
        "`fp16` or `half` for float16, a `DT_` or `FORMAT_` prefix, and a placeholder that has "
        "only one of UNDEFINED and RESERVED. See `unsupported-dtype` and `unsupported-format`."
    ),
    "E10029": "An attr's name is empty. See `empty-attr-name`.",
    "E10030": (
        "An attr's type is not accepted. atc blames the attr's value, but it is the `type` that "
        "is wrong. See `unsupported-attr-type`."
    ),
    "E10032": (
        "A required key is missing, or a value has the wrong JSON type. atc does not say which "
        "entry or key. See `missing-key` and `wrong-json-type`."
    ),
    "E13006": (
        "An attr type or a constant's dtype is not supported. For an attr, E10030 follows. For a "
        "constant, atc carries on and builds it with no bytes. Some releases say E19999 instead. "
        "See `unsupported-attr-type` and `empty-constant`."
    ),
    "E13014": (
        "A shape and its ranges do not go together, or the op has too few inputs or outputs. See "
        "`shape-range` and `too-few-tensors`."
    ),
    "E18888": (
        "An internal error. When it comes from an op list, an output's name is repeated, and atc "
        "carries on without the later output. See `repeated-name`."
    ),
    "E19999": "An internal error. Some releases give it in place of E13006.",
    "EZ3002": (
        "An engine has a kernel for the op type, but refuses this op: most often for a dtype that "
        "it does not list, or for a dynamic shape. atc prints it once for each engine that it "
        "tried, and then EZ3003. `opwright check --soc NAME --toolkit PATH` finds it beforehand, "
        "and shows the nearest combination that is listed."
    ),
    "EZ3003": (
        "No engine of the chip takes the op. After EZ3002, read that one for the cause. On its "
        "own, no kernel table lists the op type: the chip or the CANN release lacks it, or it is a "
        "custom op whose package is not installed or is built for other chips. "
        "`opwright targets NAME --op TYPE` shows what the tables have."
    ),
    "EL0004": (
        "The device has too little memory for what is asked of it. `opwright check --soc NAME` "
        "finds a tensor that is too large on its own. It does not add up a model's tensors and "
        "workspaces, and cannot know what else runs on the device."
    ),
}
