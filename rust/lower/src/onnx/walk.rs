//! One node: which lowering it gets, and what stands in for it if that refuses.

use opwright_onnx::{NEWEST_OPSET, Node, OpId, Opset, Schema};
use smallvec::SmallVec;

use super::ops::{self, Lowering};
use super::scope::Scope;
use super::validate::validate;
use super::{Call, expected};
use crate::{Lowered, Refusal, SourceNode, Values, unsupported};

/// The lowerings take no version of an op that this opset has replaced.
const OLDEST_OPSET: i64 = 7;

/// A GE op that merely shares its name with an op of these domains is another op.
const VENDORS: [&str; 2] = ["ai.onnx.", "com.microsoft"];

/// What holds for all the nodes of one op at one opset.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    opset: i64,
    schema: Option<&'static Schema>,
    way: Way,
    /// Whether the first input, and an output, may be a sequence.
    takes_sequence: bool,
    gives_sequence: bool,
}

#[derive(Clone, Copy)]
enum Way {
    User,
    BuiltIn(Lowering),
    /// One of the model's own, by position.
    Function(usize),
    Definition(&'static Schema),
    Custom,
    TooOld,
    Nothing,
}

impl<'b> Scope<'_, 'b> {
    #[inline]
    pub fn lower_node(&self, node: &Node) -> Lowered<()> {
        let (b, model, plan) = (self.pass.b, self.pass.model, self.plan(node.op));
        let (mut inputs, mut unproduced) = (SmallVec::<[_; 6]>::new(), None);
        for &name in &node.inputs {
            let value = match plan.takes_sequence && inputs.is_empty() {
                true => self.lookup_any(name)?,
                false => self.lookup(name)?,
            };
            if value.is_none() && !self.is_left_out(name) {
                unproduced.get_or_insert(name);
            }
            inputs.push(value);
        }
        let op = &model[node.op];
        let output_count =
            node.outputs.iter().rposition(|it| it.is_present()).map_or(0, |at| at + 1);
        let version = plan.schema.map_or_else(|| self.version_of(&op.domain), |it| it.version);
        let (inputs, schema) = (&inputs[..], plan.schema);
        let call = &Call { b, op, version, inputs, output_count, node, schema, scope: self };
        let lower = || match unproduced {
            Some(name) => Err(self.unproduced(name)),
            None => self.lower_call(call, plan),
        };
        let outputs = if self.pass.is_definition {
            lower()?
        } else {
            let name = model.name_of(node);
            let (domain, op_type, prefix) = (op.canonical_domain(), &op.op_type, self.frame.prefix);
            let source = SourceNode { domain, op_type, prefix, name, inputs, output_count };
            b.node(source, lower, || expected::outputs(call))?
        };
        for (&name, value) in node.outputs.iter().zip(outputs) {
            match plan.gives_sequence {
                true => self.define_any(name, value),
                false => self.define(name, value),
            }
        }
        Ok(())
    }

    #[inline]
    fn lower_call(&self, call: &Call<'_, 'b>, plan: Plan) -> Lowered<Values<'b>> {
        if let Some(schema) = plan.schema {
            // A later opset may have changed what the op takes.
            validate(call, schema).map_err(|refusal| match plan.opset > NEWEST_OPSET {
                true => Refusal::unsupported(refusal.to_string()),
                false => refusal,
            })?;
        }
        let extensions = self.pass.extensions;
        let outputs = match plan.way {
            Way::BuiltIn(lowering) => return lowering(call),
            Way::Definition(schema) => return self.lower_definition(call, schema),
            Way::TooOld => {
                unsupported!("its version {} is older than opset {OLDEST_OPSET}", call.version)
            }
            Way::Nothing => return Err(Refusal::unsupported_op()),
            Way::Function(index) => self.lower_function(call, &self.pass.model.functions[index])?,
            Way::User => extensions.lower(call)?,
            Way::Custom => lower_custom(call)?,
        };
        // What standard ops give is inferred, since declarations are often out of date.
        if plan.schema.is_none() {
            for (&output, declared) in outputs.iter().zip(call.declared()) {
                declared.inspect(|declared| call.b.declare(output, declared));
            }
        }
        Ok(outputs)
    }

    #[cold]
    fn version_of(&self, domain: &str) -> i64 {
        let imports = [self.frame.opsets, &self.pass.model.opsets];
        imports.into_iter().find_map(|opsets| Opset::version_in(opsets, domain)).unwrap_or(0)
    }

    #[inline]
    fn plan(&self, id: OpId) -> Plan {
        let known = &self.pass.plans[id.index()];
        known.get().filter(|plan| plan.opset == self.frame.opset).unwrap_or_else(|| {
            let plan = self.make_plan(id);
            known.set(Some(plan));
            plan
        })
    }

    #[cold]
    fn make_plan(&self, id: OpId) -> Plan {
        let (pass, opset) = (self.pass, self.frame.opset);
        let (op, function) = (&pass.model[id], pass.functions.find(id));
        let (name, domain) = (op.to_string(), op.canonical_domain());
        // Optimizers write ops such as LayerNormalization into models of an opset before theirs.
        let early = || Schema::versions(&name).next().filter(|_| function.is_none());
        let schema = Schema::find(&name, opset).or_else(early).filter(|_| domain.is_empty());
        let is_replaced = |schema: &Schema| {
            opset < OLDEST_OPSET
                && Schema::find(&name, OLDEST_OPSET).is_some_and(|it| it.version > schema.version)
        };
        let is_vendors = VENDORS.iter().any(|vendor| domain.starts_with(vendor));
        // Among CANN's many rare ops, a namesake such as Crop is likely to be another op.
        let has_prototype =
            || pass.b.registry().get(&op.op_type).is_some_and(|it| !it.origin.is_catalogue());
        let way = match (schema, function, ops::find(&name)) {
            _ if pass.extensions.lowers(&name) => Way::User,
            (Some(schema), ..) if is_replaced(schema) => Way::TooOld,
            (None, Some(index), _) | (_, Some(index), None) => Way::Function(index),
            (.., Some(lowering)) => Way::BuiltIn(lowering),
            (Some(schema), ..) if schema.has_function => Way::Definition(schema),
            (None, ..) if !is_vendors && has_prototype() => Way::Custom,
            _ => Way::Nothing,
        };
        let gives_sequence = matches!(way, Way::BuiltIn(_)) && ops::is_about_sequences(&name);
        let takes_sequence =
            gives_sequence && !matches!(&*name, "SequenceConstruct" | "SplitToSequence");
        Plan { opset, schema, way, takes_sequence, gives_sequence }
    }
}

/// Lowers a node that is not standard to the GE op of its own type, which has a prototype.
#[cold]
fn lower_custom<'b>(call: &Call<'_, 'b>) -> Lowered<Values<'b>> {
    let attrs = call.plain_attrs()?;
    let is_lost = |name: &&str| !attrs.iter().any(|attr| attr.name == *name);
    if let Some(name) = call.attrs().map(|(name, _)| name).find(is_lost) {
        unsupported!("GE has no type for attr {name}");
    }
    Ok(call.b.custom(call.op_type(), call.inputs, attrs, call.output_count))
}
