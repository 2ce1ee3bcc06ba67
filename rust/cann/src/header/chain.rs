//! One definition: `REG_OP(Name)`, its clauses, and `.OP_END_FACTORY_REG(Name)`.

use foldhash::HashMap;
use opwright_ir::{AttrType, DataTypeSet, Name};
use opwright_json::LIMIT_EXCEEDED;
use opwright_registry::{
    AttrSpec, Port, PortKind, PortTypes, Prototype, Subgraph, Symbol, SymbolKind,
};
use opwright_report::{Diagnostic, Span, counted, did_you_mean, quoted};
use smallvec::SmallVec;

use super::constants::Constants;
use super::dtypes::Macros;
use super::{CLOSER, OPENER};
use crate::lexer::{Kind, Token, span_of};
use crate::limits::{MAX_DECLARATIONS, MAX_SYMBOL_ITEMS};
use crate::reading::{
    DOUBTFUL_PROTOTYPE, Faults, INVALID_PROTOTYPE, repeated, too_many_declarations,
    unreadable_default,
};
use crate::{AttrOutline, Outline, PortOutline};

type Parsed<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy)]
enum Clause {
    Input(PortKind),
    Output(PortKind),
    Attr,
    Symbol,
    Subgraph { dynamic: bool },
    End,
}

/// Each clause with its number of arguments.
const CLAUSES: [(&str, Clause, usize); 11] = [
    ("INPUT", Clause::Input(PortKind::Required), 2),
    ("OPTIONAL_INPUT", Clause::Input(PortKind::Optional), 2),
    ("DYNAMIC_INPUT", Clause::Input(PortKind::Dynamic), 2),
    ("OUTPUT", Clause::Output(PortKind::Required), 2),
    ("DYNAMIC_OUTPUT", Clause::Output(PortKind::Dynamic), 2),
    ("ATTR", Clause::Attr, 3),
    ("REQUIRED_ATTR", Clause::Attr, 2),
    ("DATATYPE", Clause::Symbol, 2),
    ("GRAPH", Clause::Subgraph { dynamic: false }, 1),
    ("DYNAMIC_GRAPH", Clause::Subgraph { dynamic: true }, 1),
    (CLOSER, Clause::End, 1),
];

/// The prototype in `tokens`, which start with `REG_OP`. `None` if a fault leaves it unusable.
pub(super) fn read(
    tokens: &[Token],
    macros: &Macros,
    constants: &Constants,
    faults: &mut Faults,
) -> Option<(Prototype, Outline)> {
    let (prototype, outline, declared, symbol_uses, is_broken) = Default::default();
    let mut chain = Chain {
        tokens,
        at: 1,
        macros,
        constants,
        faults,
        prototype,
        outline,
        declared,
        symbol_uses,
        is_broken,
    };
    let mut goes_on = chain.past_faults(Chain::opener);
    for _ in 0..=MAX_DECLARATIONS {
        goes_on = goes_on && chain.past_faults(Chain::clause);
        if !goes_on {
            break;
        }
    }
    if goes_on {
        chain.refuse(too_many_declarations(&chain.prototype.op_type, chain.outline.op_type));
    }
    (!chain.is_broken).then(|| {
        chain.check_symbol_uses();
        (chain.prototype, chain.outline)
    })
}

struct Chain<'c, 'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    macros: &'c Macros<'c>,
    constants: &'c Constants<'c>,
    faults: &'c mut Faults,
    prototype: Prototype,
    outline: Outline,
    /// Where each name was first declared, by the kind of thing that it names.
    declared: HashMap<(&'static str, &'a str), Span>,
    symbol_uses: Vec<(Name, PortKind, Span)>,
    is_broken: bool,
}

/// The arguments of a clause, none of which is empty.
struct Call<'a> {
    name: (&'a str, Span),
    others: SmallVec<[&'a [Token<'a>]; 3]>,
}

impl<'a> Chain<'_, 'a> {
    /// Says whether there is more to read. After a fault, that is the next clause.
    fn past_faults(&mut self, read: fn(&mut Self) -> Parsed<bool>) -> bool {
        read(self).unwrap_or_else(|fault| {
            self.refuse(*fault);
            let next = (self.at..self.tokens.len()).find(|&at| self.starts_clause(at));
            next.inspect(|&next| self.at = next).is_some()
        })
    }

    fn refuse(&mut self, fault: Diagnostic) {
        self.is_broken = true;
        self.faults.add(|| fault);
    }

    fn starts_clause(&self, at: usize) -> bool {
        matches!(&self.tokens[at..], [dot, word, open, ..]
            if dot.is(b'.') && open.is(b'(') && word.bytes[0].is_ascii_uppercase())
    }

    fn opener(&mut self) -> Parsed<bool> {
        let (op_type, span) = self.call(OPENER, 1)?.name;
        (self.prototype.op_type, self.outline.op_type) = (op_type.into(), span);
        Ok(true)
    }

    /// Reads one clause, and says whether more follow.
    fn clause(&mut self) -> Parsed<bool> {
        self.expect(
            Kind::Mark(b'.'),
            "a clause that starts with a dot, up to `.OP_END_FACTORY_REG`",
        )?;
        let keyword = self.expect(Kind::Word, "the name of a clause")?;
        let word = keyword.word().unwrap_or_default();
        let Some(&(_, clause, arity)) = CLAUSES.iter().find(|(known, ..)| *known == word) else {
            let fault = self.invalid(format!("unknown clause {}", quoted(word)), keyword.span());
            let advice = did_you_mean(word, CLAUSES.map(|(known, ..)| known));
            return Err(fault.maybe_help(advice).into());
        };
        let call = self.call(word, arity)?;
        let (name, span) = call.name;
        let port_outline = || {
            let dtypes = span_of(call.others[0]).unwrap_or(span);
            PortOutline { name: span, kind: keyword.span(), dtypes }
        };
        let noun = match clause {
            Clause::Input(kind) => {
                let port = self.port(&call, kind);
                self.prototype.inputs.push(port);
                self.outline.inputs.push(port_outline());
                "input"
            }
            Clause::Output(kind) => {
                let port = self.port(&call, kind);
                self.prototype.outputs.push(port);
                self.outline.outputs.push(port_outline());
                "output"
            }
            Clause::Attr => self.attr(&call, keyword.span()).map(|()| "attr")?,
            Clause::Symbol => self.symbol(&call).map(|()| "symbol")?,
            Clause::Subgraph { dynamic } => {
                self.prototype.subgraphs.push(Subgraph { name: name.into(), dynamic });
                "subgraph"
            }
            Clause::End => {
                if name != self.prototype.op_type && !self.prototype.op_type.is_empty() {
                    let (expected, found) = (quoted(&self.prototype.op_type), quoted(name));
                    let message = format!("the definition of {expected} is closed as {found}");
                    self.faults.add(|| DOUBTFUL_PROTOTYPE.raise(message).at(span, ""));
                }
                return Ok(false);
            }
        };
        let first = *self.declared.entry((noun, name)).or_insert(span);
        if first != span {
            self.faults.add(|| repeated(noun, name, [first, span], "its name finds the first"));
        }
        Ok(true)
    }

    fn port(&mut self, call: &Call, kind: PortKind) -> Port {
        let symbol = if let [only] = call.others[0] { only.string() } else { None };
        let types = match symbol {
            Some(symbol) => {
                self.symbol_uses.push((symbol.as_str().into(), kind, call.others[0][0].span()));
                PortTypes::Symbol(symbol.into())
            }
            None => match self.macros.union(call.others[0], self.faults) {
                DataTypeSet::EMPTY => PortTypes::Any,
                set => PortTypes::Listed(set),
            },
        };
        Port { name: call.name.0.into(), kind, types }
    }

    fn attr(&mut self, call: &Call, kind: Span) -> Parsed<()> {
        let (name, written) = (call.name.0, call.others[0]);
        let word = if let [only] = written { only.word().unwrap_or_default() } else { "" };
        let known = || AttrType::ALL.iter().map(|attr_type| attr_type.header_name());
        let attr_type = match word {
            "AscendString" => Some(AttrType::String),
            "ListAscendString" => Some(AttrType::ListString),
            _ => AttrType::ALL.iter().copied().find(|attr_type| attr_type.header_name() == word),
        };
        let Some(attr_type) = attr_type else {
            let message = format!("unknown type of the attr {}", quoted(name));
            let all = || format!("the types are {}", known().collect::<Vec<_>>().join(", "));
            let fault = self.invalid(message, span_of(written).unwrap_or_default());
            return Err(fault.help(did_you_mean(word, known()).unwrap_or_else(all)).into());
        };
        let written = call.others.get(1);
        let default = written.and_then(|tokens| self.constants.value(attr_type, tokens));
        if let (Some(tokens), None) = (written, &default) {
            let fault = || unreadable_default(name, word, span_of(tokens).unwrap_or_default());
            self.faults.add(|| fault().help("a constant counts if this header defines it earlier"));
        }
        let is_required = written.is_none();
        self.prototype.attrs.push(AttrSpec { name: name.into(), attr_type, is_required, default });
        let name = call.name.1;
        let span = |at: usize| call.others.get(at).and_then(|part| span_of(part)).unwrap_or(name);
        self.outline.attrs.push(AttrOutline { name, kind, attr_type: span(0), default: span(1) });
        Ok(())
    }

    fn symbol(&mut self, call: &Call) -> Parsed<()> {
        let ((name, span), tokens) = (call.name, call.others[0]);
        let kind = match tokens.iter().filter_map(Token::word).find(|&word| word != "ge") {
            Some("Promote") => {
                let names: Vec<Name> =
                    tokens.iter().flat_map(Token::string).map(Name::from).collect();
                let own = Name::from(name);
                if names.len() < 2 || names.contains(&own) {
                    let message =
                        format!("{} must promote two or more other symbols", quoted(name));
                    return Err(self.invalid(message, span).into());
                }
                let uses = names.iter().map(|name| (name.clone(), PortKind::Dynamic, span));
                self.symbol_uses.extend(uses);
                SymbolKind::Promote(names)
            }
            Some("OrderedTensorTypeList") => SymbolKind::Ordered(
                self.macros.sets(tokens, self.faults).flat_map(DataTypeSet::iter).collect(),
            ),
            Some("ListTensorType") => SymbolKind::List(self.macros.union(tokens, self.faults)),
            _ => SymbolKind::One(self.macros.union(tokens, self.faults)),
        };
        if matches!(&kind, SymbolKind::Promote(names) if names.len() > MAX_SYMBOL_ITEMS)
            || matches!(&kind, SymbolKind::Ordered(dtypes) if dtypes.len() > MAX_SYMBOL_ITEMS)
        {
            let message = format!("a dtype symbol may list at most {MAX_SYMBOL_ITEMS} items");
            return Err(LIMIT_EXCEEDED.raise(message).at(span, "").into());
        }
        self.prototype.symbols.push(Symbol { name: name.into(), kind });
        Ok(())
    }

    /// Waits for the end, as `DATATYPE` may follow the ports that name its symbol.
    fn check_symbol_uses(&mut self) {
        let symbols = self.prototype.symbols.iter().rev();
        let kinds: HashMap<_, _> = symbols.map(|symbol| (&symbol.name, &symbol.kind)).collect();
        for (name, kind, span) in &self.symbol_uses {
            let fault = match kinds.get(name) {
                None => "is not declared by any `DATATYPE`",
                Some(SymbolKind::List(_)) if *kind != PortKind::Dynamic => {
                    "is a list, which only a dynamic port may name"
                }
                Some(_) => continue,
            };
            let message = || format!("the dtype symbol {} {fault}", quoted(name));
            self.faults.add(|| DOUBTFUL_PROTOTYPE.raise(message()).at(*span, ""));
        }
    }

    /// Reads a list in parentheses, split at the commas that stand in no further brackets.
    fn call(&mut self, keyword: &str, arity: usize) -> Parsed<Call<'a>> {
        let open = self.expect(Kind::Mark(b'('), "`(`")?;
        let mut arguments = SmallVec::<[&[Token]; 3]>::new();
        let (mut start, mut depth) = (self.at, 0_usize);
        let close = loop {
            let Some(&token) = self.tokens.get(self.at).filter(|_| !self.starts_clause(self.at))
            else {
                let message = format!("the `(` after {keyword} is never closed");
                return Err(self.invalid(message, open.span()).into());
            };
            self.at += 1;
            match token.kind {
                Kind::Mark(b'(' | b'{') => depth += 1,
                Kind::Mark(b')' | b'}') if depth > 0 => depth -= 1,
                Kind::Mark(b',' | b')') if depth == 0 => {
                    arguments.push(&self.tokens[start..self.at - 1]);
                    start = self.at;
                    if token.is(b')') {
                        break token;
                    }
                }
                _ => {}
            }
        };

        let whole = Span { end: close.span().end, ..open.span() };
        let found = arguments.iter().filter(|argument| !argument.is_empty()).count();
        if found != arity || arguments.len() != arity {
            let lacks_default = keyword == "ATTR" && found == 2 && arguments.len() == 2;
            let found = if found == arity { arguments.len() } else { found };
            let message = format!("{keyword} takes {}, found {found}", counted(arity, "argument"));
            let fault = self.invalid(message, whole);
            if !lacks_default {
                return Err(fault.into());
            }
            self.refuse(fault.help("give it a default, or write REQUIRED_ATTR"));
        }
        if let [token] = arguments.remove(0)
            && let Some(name) = token.word()
        {
            return Ok(Call { name: (name, token.span()), others: arguments });
        }
        let message = format!("expected a bare name as the first argument of {keyword}");
        Err(self.invalid(message, whole).into())
    }

    fn expect(&mut self, kind: Kind, expected: &str) -> Parsed<Token<'a>> {
        let (message, span) = match self.tokens.get(self.at) {
            Some(&token) if token.kind == kind => {
                self.at += 1;
                return Ok(token);
            }
            Some(token) => {
                let found = quoted(&String::from_utf8_lossy(token.bytes));
                (format!("expected {expected}, found {found}"), token.span())
            }
            None => (format!("expected {expected}"), self.tokens[self.at - 1].span()),
        };
        Err(self.invalid(message, span).into())
    }

    fn invalid(&self, message: String, span: Span) -> Diagnostic {
        let message = match self.prototype.op_type.as_str() {
            "" => message,
            op_type => format!("cannot read {}: {message}", quoted(op_type)),
        };
        INVALID_PROTOTYPE.raise(message).at(span, "")
    }
}
