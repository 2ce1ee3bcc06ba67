//! The parts of a prototype, to and from the named tuples of `opwright._prototype_parts`.

use opwright_ir::{AttrType, AttrValue, DataType, DataTypeSet, Name};
use opwright_registry::{
    AttrSpec, Port, PortKind, PortTypes, Prototype, Subgraph, Symbol, SymbolKind,
};
use opwright_report::quoted;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::attr::{attr_from_py, attr_to_py};
use crate::enums::{dtype_from_py, dtype_to_py};
use crate::errors::invalid_value;

type Object<'py> = Bound<'py, PyAny>;
pub type PortFields<'py> = (String, String, Option<Vec<Object<'py>>>, Option<String>);
pub type AttrFields<'py> = (String, String, bool, Object<'py>);
pub type SymbolFields<'py> = (String, String, Vec<Object<'py>>, Vec<String>);

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    let (sets, attr_types) = (PyDict::new(module.py()), PyDict::new(module.py()));
    for (name, set) in DataTypeSet::NAMED {
        sets.set_item(name, Vec::from_iter(set.iter().map(|dtype| dtype.0)))?;
    }
    for attr_type in AttrType::ALL {
        attr_types.set_item(attr_type.name(), attr_type.header_name())?;
    }
    module.add("DTYPE_SETS", sets)?;
    module.add("HEADER_ATTR_TYPES", attr_types)
}

pub fn tuple_of<'py, T>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T>,
    convert: impl Fn(Python<'py>, T) -> PyResult<Object<'py>>,
) -> PyResult<Object<'py>> {
    let items = items.into_iter().map(|item| convert(py, item)).collect::<PyResult<Vec<_>>>()?;
    Ok(PyTuple::new(py, items)?.into_any())
}

pub fn make<'py>(
    py: Python<'py>,
    class: &str,
    fields: impl PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    py.import("opwright._prototype_parts")?.getattr(class)?.call1(fields)
}

pub fn port_to_py<'py>(py: Python<'py>, port: &Port, owner: &Prototype) -> PyResult<Object<'py>> {
    let dtypes = owner.dtypes_of(port).map(|set| tuple_of(py, set.iter(), dtype_to_py));
    let symbol = if let PortTypes::Symbol(name) = &port.types { Some(name.as_str()) } else { None };
    make(py, "Port", (port.name.as_str(), port.kind.name(), dtypes.transpose()?, symbol))
}

pub fn port_from_py((name, kind, dtypes, symbol): PortFields) -> PyResult<Port> {
    let types = match (symbol, dtypes) {
        (Some(symbol), _) => PortTypes::Symbol(symbol.into()),
        (None, Some(dtypes)) => PortTypes::Listed(dtypes_from_py(&dtypes)?),
        (None, None) => PortTypes::Any,
    };
    let kind = PortKind::from_name(&kind).ok_or_else(|| unknown("kind of port", &kind))?;
    Ok(Port { name: name.into(), kind, types })
}

pub fn attr_spec_to_py<'py>(py: Python<'py>, attr: &AttrSpec) -> PyResult<Object<'py>> {
    // The default of a tensor attr is no tensor at all.
    let default = attr.default.as_ref().filter(|value| !matches!(value, AttrValue::Tensor(_)));
    let default = default.map(|value| attr_to_py(py, value)).transpose()?;
    make(py, "Attr", (attr.name.as_str(), attr.attr_type.name(), attr.is_required, default))
}

pub fn attr_spec_from_py((name, type_name, required, default): AttrFields) -> PyResult<AttrSpec> {
    let attr_type =
        AttrType::from_name(&type_name).ok_or_else(|| unknown("attr type", &type_name))?;
    let default = match attr_type {
        _ if required => None,
        AttrType::Tensor if default.is_none() => Some(AttrValue::Tensor(Box::default())),
        _ if default.is_none() => None,
        _ => Some(attr_from_py(&name, &default, Some(attr_type))?),
    };
    if let Some(found) = default.as_ref().filter(|value| value.attr_type() != attr_type) {
        let name = quoted(&name);
        return Err(invalid_value(format!("expected {attr_type} for attr {name}, found {found}")));
    }
    Ok(AttrSpec { name: name.into(), attr_type, is_required: required, default })
}

pub fn subgraph_to_py<'py>(py: Python<'py>, slot: &Subgraph) -> PyResult<Object<'py>> {
    make(py, "Subgraph", (slot.name.as_str(), slot.dynamic))
}

pub fn symbol_to_py<'py>(py: Python<'py>, symbol: &Symbol) -> PyResult<Object<'py>> {
    let (kind, dtypes, operands): (_, Vec<DataType>, &[Name]) = match &symbol.kind {
        SymbolKind::One(set) => ("one", set.iter().collect(), &[]),
        SymbolKind::List(set) => ("list", set.iter().collect(), &[]),
        SymbolKind::Ordered(dtypes) => ("ordered", dtypes.clone(), &[]),
        SymbolKind::Promote(operands) => ("promote", Vec::new(), operands),
    };
    let operands = PyTuple::new(py, operands.iter().map(Name::as_str))?;
    make(py, "Symbol", (symbol.name.as_str(), kind, tuple_of(py, dtypes, dtype_to_py)?, operands))
}

pub fn symbol_from_py((name, kind, dtypes, operands): SymbolFields) -> PyResult<Symbol> {
    let kind = match kind.as_str() {
        "one" => SymbolKind::One(dtypes_from_py(&dtypes)?),
        "list" => SymbolKind::List(dtypes_from_py(&dtypes)?),
        "ordered" => SymbolKind::Ordered(dtypes_from_py(&dtypes)?),
        "promote" => SymbolKind::Promote(operands.into_iter().map(Name::from).collect()),
        other => return Err(unknown("kind of symbol", other)),
    };
    Ok(Symbol { name: name.into(), kind })
}

pub fn dtypes_from_py<T: FromIterator<DataType>>(dtypes: &[Object]) -> PyResult<T> {
    dtypes.iter().map(dtype_from_py).collect()
}

pub fn unknown(noun: &str, name: &str) -> PyErr {
    invalid_value(format!("unknown {noun} {}", quoted(name)))
}
