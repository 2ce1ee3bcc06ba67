//! Strict JSON, read in two ways.
//!
//! [`Cursor`] pulls tokens and builds nothing. It reads only plain, well-formed text, and gives up
//! on anything else without saying why. [`Node`] is a tree in which every value knows its bytes, and
//! whose parser names the cause of each fault. A reader goes through the first, and turns to the
//! second for the rare piece that needs it.
//!
//! ```
//! use opwright_json::{Cursor, Value, parse_document};
//!
//! let mut sum = 0;
//! let mut cursor = Cursor::new(b"[2, 3]");
//! cursor.ints(|value| sum += value);
//! assert_eq!(sum, 5);
//!
//! let mut faults = Vec::new();
//! let tree = parse_document(br#"{"shape": [2, 3,]}"#, &mut faults).unwrap();
//! assert!(matches!(tree.get("shape").unwrap().value, Value::Array(_)));
//! assert_eq!(faults[0].message, "JSON allows no comma before `]`");
//! ```

mod cursor;
mod number;
mod parser;
mod phrase;
mod spacing;
mod syntax;
mod tree;
mod vector;
mod words;

pub use cursor::Cursor;
pub use number::Number;
pub use parser::{Parser, parse_document};
pub use phrase::Phrase;
pub use spacing::Spacing;
pub use syntax::{Cause, INVALID_JSON, LIMIT_EXCEEDED, RULES, SyntaxError};
pub use tree::{Member, Node, Value};
#[cfg(target_arch = "x86_64")]
pub use vector::Avx2;
pub use vector::{Baseline, Vector};
