//! Limits on files of prototypes. Each lies well above real use.

/// Bytes in one header or msopgen file.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Ports, attrs, subgraphs and symbols of one prototype, taken together.
pub const MAX_DECLARATIONS: usize = 1024;

/// Ways in which the kernels of one binary config name their ports and attrs.
pub const MAX_KERNEL_FORMS: usize = 4096;

/// Operands of a promotion, or dtypes in an ordered list.
pub const MAX_SYMBOL_ITEMS: usize = 1024;

/// Tokens, list items and characters that the names of macros and constants stand for, over all
/// their uses in one header.
pub const MAX_SUBSTITUTED: usize = 1 << 22;

/// Namespaces in which a constant's name is looked for, and definitions of one name in a C++ source.
pub const MAX_SEARCHED_SCOPES: usize = 64;

/// Brackets and signs around one number in a default, and macros within one another.
pub const MAX_EXPRESSION_DEPTH: usize = 32;

/// Faults reported for one file. Its ops are still read.
pub const MAX_FAULTS: usize = 1000;

/// Bytes in one C++ source, with the headers that it includes.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;

/// Bytes in a name of a C++ source, be it a variable's or a port's.
pub const MAX_NAME_BYTES: usize = 1024;

/// Headers that one C++ source includes, itself or through others.
pub const MAX_INCLUDES: usize = 256;

/// Statements, expressions and calls within one another, in a C++ source.
pub const MAX_SOURCE_DEPTH: usize = 128;

/// Steps in reading one C++ source: tokens that macros give, operations, and items of lists.
pub const MAX_STEPS: usize = 1 << 21;
