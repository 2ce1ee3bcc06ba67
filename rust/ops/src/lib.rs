//! The built-in ops. Each family is a file with a table of ops, and their shape rules.
//!
//! `catalogue/prototypes.txt` is generated, and has the prototype of every op of CANN. To give one
//! of them a rule, name it in its family's `OPS`. The common ops have their prototypes there too,
//! in the notation of [`Prototype::parse`]:
//!
//! ```text
//! rule("Acos Tan", same_as_input),
//! op("Relu(x: RealNumberType|qint8) -> y: x", same_as_input),
//! ```
//!
//! ```
//! let mul = opwright_ops::registry().get("Mul").unwrap();
//! assert_eq!(mul.prototype.inputs[1].name, "x2");
//! ```

use std::sync::LazyLock;

use opwright_registry::{
    Catalogue, Definition, NativeRule, Origin, Prototype, Registry, ShapeRule,
};

mod arguments;
mod axes;
mod broadcast;
mod checks;
mod elementwise;
mod layout;
mod linalg;
mod nn;
mod operands;
mod patterns;
mod reals;
mod shapes;
mod sizes;
#[cfg(test)]
mod testing;
mod values;

const FAMILIES: &[&[&[BuiltIn]]] =
    &[elementwise::FAMILIES, layout::FAMILIES, nn::FAMILIES, patterns::FAMILIES, &[linalg::OPS]];

/// The registry of built-in ops.
pub fn registry() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
        let mut registry = Registry::default();
        for row in rows() {
            let Some(signature) = row.signature() else { continue };
            let prototype = Prototype::parse(&format!("_{signature}")).expect("a valid built-in");
            for op_type in row.op_types() {
                let prototype = Prototype { op_type: op_type.into(), ..prototype.clone() };
                registry.insert(Definition::new(prototype, row.rule(), Origin::built_in()));
            }
        }
        registry.backed_by(&CATALOGUE)
    });
    &REGISTRY
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue = Catalogue::new(include_str!("../catalogue/prototypes.txt"));
    for row in rows().filter(|row| !row.has_signature) {
        row.op_types().for_each(|op_type| catalogue.attach(op_type, row.rule()));
    }
    catalogue
});

fn rows() -> impl Iterator<Item = &'static BuiltIn> {
    FAMILIES.iter().copied().flatten().copied().flatten()
}

/// A row of a family's table. Op types that share a signature may share a row: `Sin Cos(...)`.
struct BuiltIn {
    notation: &'static str,
    has_signature: bool,
    rule: Result<NativeRule, &'static str>,
}

impl BuiltIn {
    fn op_types(&self) -> impl Iterator<Item = &'static str> {
        self.notation.split('(').take(1).flat_map(str::split_whitespace)
    }

    fn signature(&self) -> Option<&'static str> {
        self.has_signature.then(|| self.notation.trim_start_matches(|letter| letter != '('))
    }

    fn rule(&self) -> ShapeRule {
        self.rule.map_or_else(ShapeRule::Unknown, ShapeRule::Native)
    }
}

/// A common op. It is decoded at start-up, and is the quickest to look up.
const fn op(notation: &'static str, rule: NativeRule) -> BuiltIn {
    BuiltIn { notation, has_signature: true, rule: Ok(rule) }
}

/// A common op whose outputs cannot be inferred. `opwright ops` shows the reason.
const fn op_without_rule(notation: &'static str, reason: &'static str) -> BuiltIn {
    BuiltIn { notation, has_signature: true, rule: Err(reason) }
}

/// The rule of some ops of the catalogue, with spaces between their names.
const fn rule(op_types: &'static str, rule: NativeRule) -> BuiltIn {
    BuiltIn { notation: op_types, has_signature: false, rule: Ok(rule) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_op_has_two_rows() {
        let mut op_types = Vec::from_iter(rows().flat_map(BuiltIn::op_types));
        op_types.sort_unstable();
        let repeated = op_types.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        assert_eq!(Vec::from_iter(repeated), [""; 0]);
    }

    #[test]
    fn a_toolkit_outranks_the_catalogue_and_keeps_a_rule_that_fits() {
        let has_rule = |notation| {
            let mut registry = registry().clone();
            let origin = Origin { tier: opwright_registry::Tier::Toolkit, place: "ops.h".into() };
            let prototype = Prototype::parse(notation).unwrap();
            registry.insert(Definition::new(prototype, ShapeRule::default(), origin.clone()));
            assert_eq!(registry.op_types().count(), super::registry().op_types().count());
            let found = registry.get("Tan").unwrap();
            assert_eq!(found.origin, origin);
            matches!(found.rule, ShapeRule::Native(_))
        };
        assert!(has_rule("Tan(x: f16; fast: bool = true) -> y: x"));
        assert!(!has_rule("Tan(x, scale: f16) -> y: x"));
    }
}
