//! Nodes and edges, the builder, and inference over a graph.
//!
//! A [`Graph`] owns a root [`Body`] and every subgraph below it. Nodes of all bodies share one
//! arena, and ids are never reused, so a stale id is always recognised.
//!
//! ```
//! use opwright_graph::{BodyId, Graph, Input, Node, Output};
//!
//! let mut graph = Graph::new("net");
//! let x = graph.add(BodyId::ROOT, Node::new("x", "Data", [], [Output::new("y")]));
//! let relu = Node::new("relu", "Relu", [Input::new("x")], [Output::new("y")]);
//! let relu = graph.add(BodyId::ROOT, relu);
//! graph.link(x.output(0), relu, 0)?;
//! assert_eq!(graph[relu].inputs()[0].source(), Some(x.output(0)));
//! # Ok::<(), opwright_graph::GraphError>(())
//! ```

mod assemble;
mod body;
mod build;
mod check;
mod copy;
mod edges;
mod edit;
mod editor;
mod error;
mod fact;
mod feed;
mod graph;
mod hooks;
mod id;
mod literal;
mod names;
mod node;
mod order;
mod plain;
mod ports;
mod results;
mod roster;
mod slot;
mod store;
mod subgraph_slots;

pub use body::{Body, MAX_SUBGRAPH_DEPTH, OUTPUT_NAME};
pub use build::Draft;
pub use check::{
    Inference, check, declared_as, infer, infer_node, is_mistake, rules, settle, subgraph_note,
    verify,
};
pub use copy::Graft;
pub use edges::Use;
pub use editor::{AttrOwner, Editor, Item, List, Listing};
pub use error::{ErrorKind, GraphError, Result};
pub use fact::{Content, Fact, Resource};
pub use feed::Feed;
pub use graph::{Graph, Stage};
pub use hooks::{Hook, Hooks};
pub use id::{BodyId, NodeId, ValueId};
pub use literal::Typing;
pub use node::{Node, SubgraphSlot};
pub use order::Order;
pub use plain::PlainType;
pub use ports::{PortKey, Side, add_defaults, advice_on_name, member_name};
pub use slot::{Extras, Input, Output, Slot};
pub use store::{Assembly, Operator, Selection, Store};
