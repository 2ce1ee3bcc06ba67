//! The rules under which models are diagnosed, beside those over one op.

use opwright_report::rules;

rules! {
    /// A model uses an op type that Opwright cannot lower to GE ops.
    ///
    /// Only `convert` and `ow.lower` fail on this. `check` names the type in a note, and goes on
    /// with the nodes after it: atc has its own ONNX parser, which may know the op. Add a row or a
    /// function for it in a file given to `--ops`, or declare a prototype of the same name, which
    /// makes it a custom op.
    ///
    /// ```onnx
    /// net (float[3, 3] x) => (float y) { y = Det(x) }
    /// ```
    Error UNSUPPORTED_OP = "unsupported-op";

    /// An op can be lowered, but not with these attrs, dtypes or inputs.
    ///
    /// Only `convert` and `ow.lower` fail on this; `check` gives a note. The message has the reason.
    /// Often an input that must be constant is computed when the model runs, or a dim that must be
    /// static is not: `--input_shape` fixes dims.
    ///
    /// ```onnx
    /// net (float[3] x, int64[1] axes) => (y) { y = Unsqueeze(x, axes) }
    /// ```
    Error UNSUPPORTED_FORM = "unsupported-form";

    /// A model cannot be read, or is not complete.
    ///
    /// For example, the file is cut short, it is a Git LFS pointer, or its nodes form a cycle.
    ///
    /// ```onnx
    /// net (float[3] x) => (float[3] y) { y = Add(x, z) z = Relu(y) }
    /// ```
    Error INVALID_MODEL = "invalid-model";

    /// A node breaks the rules of the model's own framework.
    ///
    /// For example, it lacks a required attr, or it reads a tensor that nothing produces.
    ///
    /// ```onnx
    /// net (float[3] a, float[3] b) => (float[6] y) { y = Concat(a, b) }
    /// ```
    Error INVALID_NODE = "invalid-node";

    /// A lowering that you wrote raised an exception. The fault is in that file, not in the model.
    ///
    /// For example, `call.attrs["alpha"]` raises `KeyError` for a node that has no such attr. To
    /// refuse a node on purpose, raise `RefusalError`.
    Error LOWERING_FAILED = "lowering-failed";
}
