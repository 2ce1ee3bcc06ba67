//! Following a script without running it. Where it is not known which way it goes, each way is
//! followed, and a variable on which they disagree is unknown afterwards.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::{replace, take};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use opwright_report::Span;

use super::condition::decide;
use super::syntax::{Block, Simple, Statement};
use super::value::{Certainty, Value, fits};
use super::words::{Assigned, Assignment, DECLARATIONS, Template};
use crate::limits::{MAX_LOOP_ITEMS, MAX_SCRIPT_COMMANDS, MAX_SCRIPT_NESTING, MAX_SCRIPT_WORK};

/// One run of atc.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub program: Span,
    pub words: Vec<Value>,
    pub folder: Option<PathBuf>,
}

/// The variables whose values tell one run of a command from its others.
pub type Bindings = Vec<(String, String)>;

/// Where the script goes on. Each leaves more behind than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Flow {
    #[default]
    Next,
    Continue,
    Break,
    Return,
    Exit,
}

#[derive(Clone, Default)]
pub struct State {
    /// A scalar is an array of one.
    pub variables: BTreeMap<Rc<str>, Rc<[Value]>>,
    /// `None` stands for those of the script itself.
    pub arguments: Option<Rc<[Value]>>,
    pub folder: Option<PathBuf>,
    pub earlier_folders: Vec<Option<PathBuf>>,
    pub flow: Flow,
}

impl State {
    pub fn forget(&mut self, name: &str) {
        self.variables.insert(name.into(), [Value::computed()].into());
    }

    fn merge(&mut self, other: Self) {
        if other.flow == Flow::Exit {
            return;
        } else if self.flow == Flow::Exit {
            return *self = other;
        }
        let names = self.variables.keys().chain(other.variables.keys());
        let differing = names.filter(|&name| self.variables.get(name) != other.variables.get(name));
        Vec::from_iter(differing.cloned()).iter().for_each(|name| self.forget(name));
        if self.arguments != other.arguments {
            self.arguments = Some([Value::computed()].into());
        }
        if self.folder != other.folder {
            self.folder = None;
        }
        self.flow = self.flow.min(other.flow);
    }
}

#[derive(Default)]
pub struct Walk<'a> {
    pub text: &'a str,
    /// A page has no path of its own that its commands could use.
    pub script: Option<&'a Path>,
    pub given: &'a [(String, String)],
    /// The given names that were needed.
    pub used: BTreeSet<String>,
    pub state: State,
    pub calls: Vec<(Call, Bindings)>,
    pub seen: HashSet<Call>,
    pub bindings: Bindings,
    /// What the commands so far have printed, for `$(…)`.
    pub printed: Vec<Value>,
    /// The `atc` of each stored command that has been run.
    pub programs: HashSet<Span>,
    /// Whether this pass only finds out what a loop changes.
    pub is_trial: bool,
    functions: BTreeMap<String, Rc<Block>>,
    called: BTreeSet<String>,
    /// Each function that is running, with what its local variables hide.
    frames: Vec<(String, Vec<Hidden>)>,
    depth: usize,
    work: usize,
}

/// A variable's name, and its value outside the function.
type Hidden = (String, Option<Rc<[Value]>>);

/// Whether a statement succeeds, if that is known.
type Status = Option<bool>;

impl Walk<'_> {
    pub fn spend(&mut self, bytes: usize) {
        self.work = self.work.saturating_add(bytes);
    }

    pub fn is_spent(&self) -> bool {
        self.work > MAX_SCRIPT_WORK || self.calls.len() > MAX_SCRIPT_COMMANDS
    }

    /// Follows the blocks from `folder`, and then what they define but do not run.
    pub fn follow(&mut self, blocks: &[Block], folder: &Path) {
        self.state = State { folder: Some(folder.into()), ..State::default() };
        self.called.clear();
        for block in blocks {
            self.block(block);
            self.state.flow = Flow::Next;
        }
        for name in Vec::from_iter(self.functions.keys().cloned()) {
            if !self.called.contains(&name) {
                self.apart(|it| it.call_function(&name, vec![Value::computed()]));
            }
        }
        self.functions.clear();
        self.check_stored_commands();
    }

    fn block(&mut self, block: &[Statement]) -> Status {
        let mut status = Some(true);
        self.depth += 1;
        self.spend(if self.depth > MAX_SCRIPT_NESTING { usize::MAX } else { size_of::<State>() });
        for statement in block {
            if self.state.flow != Flow::Next || self.is_spent() {
                break;
            }
            self.spend(size_of::<Statement>());
            status = self.statement(statement);
        }
        self.depth -= 1;
        status
    }

    /// The state that `run` leads to. Ours stays as it is.
    fn apart<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (State, T) {
        self.spend((self.state.variables.len() + self.state.earlier_folders.len()) * 32);
        let before = self.state.clone();
        let result = run(self);
        (replace(&mut self.state, before), result)
    }

    fn statement(&mut self, statement: &Statement) -> Status {
        match statement {
            Statement::Simple(simple) => return self.simple(simple),
            Statement::Test(words) => {
                return decide(&Vec::from_iter(words.iter().map(|word| self.scalar(word))));
            }
            Statement::Not(block) => return self.block(block).map(|status| !status),
            Statement::And(left, right) => return self.either(left, right, true),
            Statement::Or(left, right) => return self.either(left, right, false),
            Statement::Forget(names) => names.iter().for_each(|name| self.state.forget(name)),
            Statement::If(arms) => self.choose(arms, |it, condition| it.block(condition)),
            Statement::Case(subject, arms) => {
                let subject = self.scalar(subject).certain_text();
                self.choose(arms, |it, patterns| it.matches(subject.as_deref(), patterns));
            }
            Statement::For(name, words, body) => self.each(name, words.as_deref(), body),
            Statement::Repeat(body) => self.repeat(body),
            Statement::Subshell(block) => drop(self.apart(|it| it.block(block))),
            Statement::Function(name, body) => {
                drop(self.functions.insert(name.clone(), body.clone()))
            }
        }
        None
    }

    /// `right` runs if the status of `left` is `needed`.
    fn either(&mut self, left: &Block, right: &Block, needed: bool) -> Status {
        match self.block(left) {
            Some(status) if status == needed => self.block(right),
            Some(status) => Some(status),
            None => {
                let (after, status) = self.apart(|it| it.block(right));
                // In `mkdir out && cd out`, the author counts on success.
                let is_chain =
                    needed && matches!(left[..], [Statement::Simple(_) | Statement::And(..)]);
                let folder = after.folder.clone().filter(|_| is_chain && after.flow == Flow::Next);
                self.state.merge(after);
                self.state.folder = folder.or(self.state.folder.take());
                status.filter(|&status| status != needed)
            }
        }
    }

    fn choose<T>(&mut self, arms: &[(T, Block)], mut holds: impl FnMut(&mut Self, &T) -> Status) {
        let mut others: Option<State> = None;
        for (condition, body) in arms {
            match holds(self, condition) {
                Some(false) => {}
                Some(true) => {
                    self.block(body);
                    break;
                }
                None => {
                    let (mut after, _) = self.apart(|it| it.block(body));
                    others.into_iter().for_each(|other| after.merge(other));
                    others = Some(after);
                }
            }
        }
        others.into_iter().for_each(|other| self.state.merge(other));
    }

    fn matches(&mut self, subject: Option<&str>, patterns: &[Template]) -> Status {
        let mut status = Some(false);
        for pattern in patterns {
            let pattern = self.scalar(pattern).certain_text();
            match subject.zip(pattern.as_deref()).and_then(|(text, pattern)| fits(text, pattern)) {
                _ if pattern.as_deref() == Some("*") => return Some(true),
                Some(true) => return Some(true),
                Some(false) => {}
                None => status = None,
            }
        }
        status
    }

    fn each(&mut self, name: &str, words: Option<&[Template]>, body: &Block) {
        let items = match words {
            Some(words) => self.items(words),
            None => self.variable("@").to_vec(),
        };
        if items.len() > MAX_LOOP_ITEMS {
            self.state.forget(name);
            return self.repeat(body);
        }
        for item in items {
            let text = item.text();
            self.state.variables.insert(name.into(), [item].into());
            match text {
                Some(text) => {
                    self.bindings.push((name.into(), text));
                    self.block(body);
                    self.bindings.pop();
                }
                None => self.repeat(body),
            }
            let flow = self.leave_loop();
            if flow > Flow::Continue {
                break;
            }
        }
    }

    fn leave_loop(&mut self) -> Flow {
        let flow = self.state.flow;
        if flow <= Flow::Break {
            self.state.flow = Flow::Next;
        }
        flow
    }

    fn repeat(&mut self, body: &Block) {
        let was_trial = replace(&mut self.is_trial, true);
        let (after, _) = self.apart(|it| it.block(body));
        self.state.merge(after);
        self.is_trial = was_trial;
        if !was_trial {
            let (after, _) = self.apart(|it| it.block(body));
            self.state.merge(after);
        }
    }

    pub fn output_of(&mut self, block: &Block) -> Value {
        let outer = take(&mut self.printed);
        self.apart(|it| it.block(block));
        let printed = <[Value; 1]>::try_from(replace(&mut self.printed, outer));
        printed.map_or_else(|_| Value::computed(), |[only]| only)
    }

    fn simple(&mut self, Simple { assignments, words }: &Simple) -> Status {
        let fields = self.fields(words);
        let program = fields.first().and_then(Value::text).unwrap_or_default();
        if words.is_empty() || DECLARATIONS.contains(&&*program) {
            let options = fields.iter().map(Value::spelling).filter(|it| it.starts_with('-'));
            let options = String::from_iter(options);
            for assignment in assignments {
                if let Some((_, hidden)) = self.frames.last_mut().filter(|_| program == "local") {
                    let name = &assignment.name;
                    hidden.push((name.clone(), self.state.variables.get(&**name).cloned()));
                }
                self.assign(assignment);
                // These change what is assigned, or what an index means.
                if options.contains(['A', 'i', 'l', 'n', 'u']) {
                    self.state.forget(&assignment.name);
                }
            }
            None
        } else if self.functions.contains_key(&program) {
            self.call_function(&program, fields[1..].to_vec());
            None
        } else {
            self.run(&program, &fields)
        }
    }

    fn assign(&mut self, Assignment { name, appends, value }: &Assignment) {
        let mut list = if *appends { self.variable(name).to_vec() } else { Vec::new() };
        match value {
            Assigned::Element => list = vec![Value::computed()],
            Assigned::Array(words) => list.extend(self.items(words)),
            Assigned::Scalar(word) => {
                let value = self.scalar(word);
                match list.first_mut() {
                    Some(first) => first.0.extend(value.0),
                    None => list.push(value),
                }
            }
        }
        self.spend(list.iter().map(Value::size).sum());
        self.state.variables.insert(name.as_str().into(), list.into());
    }

    fn call_function(&mut self, name: &str, arguments: Vec<Value>) {
        let is_running = self.frames.iter().any(|(running, _)| running == name);
        let Some(body) = self.functions.get(name).filter(|_| !is_running).cloned() else { return };
        if !self.is_trial {
            self.called.insert(name.into());
        }
        // An argument that is not known may be several, and then moves the others.
        let is_spread =
            |it: &Value| it.certainty() > Certainty::Default && it.spelling().contains('@');
        let arguments =
            if arguments.iter().any(is_spread) { vec![Value::computed()] } else { arguments };
        let outer = self.state.arguments.replace(arguments.into());
        self.frames.push((name.into(), Vec::new()));
        self.block(&body);
        let (_, hidden) = self.frames.pop().unwrap_or_default();
        for (name, value) in hidden.into_iter().rev() {
            match value {
                Some(value) => self.state.variables.insert(name.into(), value),
                None => self.state.variables.remove(&*name),
            };
        }
        self.state.arguments = outer;
        if self.state.flow != Flow::Exit {
            self.state.flow = Flow::Next;
        }
    }
}
