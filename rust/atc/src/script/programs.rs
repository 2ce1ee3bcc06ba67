//! What the programs that a script starts do to its variables and its folder, and which are atc.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, absolute};

use opwright_report::Span;

use super::condition::decide;
use super::expand::sequence;
use super::value::{Certainty, Value};
use super::walk::{Call, Flow, Walk};
use super::words::is_atc;
use crate::command::{forbidden_in, on_one_drive};

/// They start the rest of their words as a command, in the same folder.
const WRAPPERS: [&str; 11] = [
    "command", "env", "exec", "nice", "nohup", "numactl", "stdbuf", "sudo", "taskset", "time",
    "timeout",
];

/// With `..` taken out as the shell's `cd` does it, without looking at the disk.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

/// The script may be run from a copy elsewhere, so the names of folders here must cause no fault.
fn whole_path(path: Option<&Path>) -> Value {
    let whole = path.and_then(|path| absolute(Path::new(".").join(path)).ok());
    let whole = whole.and_then(|whole| as_in_a_shell(&tidy(&whole)));
    whole.filter(|whole| forbidden_in(whole).is_none()).map_or_else(Value::computed, Value::known)
}

/// On Windows, that is without the drive, which must be the working folder's.
fn as_in_a_shell(whole: &Path) -> Option<String> {
    let below_root = whole.strip_prefix(absolute("/").ok()?).ok()?;
    Some(format!("/{}", below_root.to_str()?.replace(MAIN_SEPARATOR, "/")))
}

impl Walk<'_> {
    pub fn path_of_script(&self) -> Value {
        whole_path(self.script)
    }

    pub fn working_folder(&self) -> Value {
        whole_path(self.state.folder.as_deref())
    }

    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let start =
            if path.starts_with('/') { Path::new("") } else { self.state.folder.as_ref()? };
        Some(tidy(&start.join(path)))
    }

    /// Whether the command succeeds, if that is known.
    pub fn run(&mut self, program: &str, fields: &[Value]) -> Option<bool> {
        let arguments = fields.get(1..)?;
        let texts = Vec::from_iter(arguments.iter().map(Value::text));
        let texts = Vec::from_iter(texts.iter().map(Option::as_deref));
        let names = texts.iter().flatten().filter(|name| !name.starts_with('-'));
        match program {
            "true" | ":" | "false" => return Some(program != "false"),
            "test" => return decide(arguments),
            "exit" => self.state.flow = Flow::Exit,
            "return" => self.state.flow = Flow::Return,
            "break" => self.state.flow = Flow::Break,
            "continue" => self.state.flow = Flow::Continue,
            "cd" | "pushd" | "popd" => self.change_folder(program, &texts),
            "shift" | "set" if program == "shift" || texts.contains(&Some("--")) => {
                let rest =
                    self.state.arguments.as_ref().filter(|it| texts.is_empty() && it.len() > 1);
                let rest = rest.map_or_else(|| vec![Value::computed()], |it| it[1..].to_vec());
                self.state.arguments = Some(rest.into());
            }
            "unset" => names.for_each(|&name| drop(self.state.variables.remove(name))),
            "read" | "getopts" | "let" | "mapfile" | "readarray" | "printf"
                if program != "printf" || texts.first() == Some(&Some("-v")) =>
            {
                let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
                let names = names.flat_map(|word| word.split(|c| !is_in_name(c)).next());
                names.for_each(|name| self.state.forget(name));
            }
            "source" | "." => self.forget_blanks(),
            "eval" => self.evaluate(arguments),
            "sh" | "bash" if texts.first() == Some(&Some("-c")) => {
                self.evaluate(arguments.get(1..2)?)
            }
            _ => {
                let printed = self.printed_by(program, &texts).unwrap_or_else(Value::computed);
                self.printed.truncate(1);
                self.printed.push(printed);
                self.look_for_atc(fields, self.state.folder.clone());
            }
        }
        None
    }

    fn change_folder(&mut self, program: &str, arguments: &[Option<&str>]) {
        let target = match (program, arguments) {
            ("popd", _) | (_, [Some("-")]) => self.state.earlier_folders.pop().flatten(),
            (_, [.., last]) => {
                self.state.earlier_folders.push(self.state.folder.clone());
                last.and_then(|path| self.resolve(path))
            }
            _ => None,
        };
        // A page tells its reader to go to the folder that the page itself is in.
        let is_there = |folder: &PathBuf| {
            let folder = Path::new(".").join(folder);
            let here = Path::new(".").join(self.state.folder.as_deref().unwrap_or(Path::new("")));
            on_one_drive(&folder, &here) && folder.is_dir()
        };
        if self.script.is_some() || target.as_ref().is_some_and(is_there) {
            self.spend(target.as_ref().map_or(0, |folder| folder.as_os_str().len()));
            self.state.folder = target;
        }
    }

    /// A variable that is left empty is there for the other file to fill in.
    fn forget_blanks(&mut self) {
        self.spend(self.state.variables.len() * size_of::<Value>());
        let is_blank = |value: &Value| value.0.iter().all(|it| it.is_known() && it.text.is_empty());
        for list in self.state.variables.values_mut().filter(|list| list.iter().all(is_blank)) {
            *list = [Value::computed()].into();
        }
    }

    fn printed_by(&self, program: &str, arguments: &[Option<&str>]) -> Option<Value> {
        let arguments: Vec<&str> = arguments.iter().copied().collect::<Option<_>>()?;
        let name = |path: &str| Some(Path::new(path).file_name()?.to_str()?.to_owned());
        Some(match (program, &arguments[..]) {
            ("pwd", _) => self.working_folder(),
            ("dirname", [path] | ["--", path]) => {
                let parent = Path::new(path).parent()?.to_str()?;
                Value::known(if parent.is_empty() { "." } else { parent })
            }
            ("basename", [path]) => Value::known(name(path)?),
            ("basename", [path, suffix]) if !path.starts_with('-') => {
                let name = name(path)?;
                Value::known(name.strip_suffix(suffix).unwrap_or(&name))
            }
            ("realpath", [path]) | ("readlink", ["-f", path]) => {
                whole_path(self.resolve(path).as_deref())
            }
            ("which", ["atc"]) | ("command", ["-v", "atc"]) => Value::known("atc"),
            ("seq", [last]) => Value::known(sequence("1", "1", last)?.join(" ")),
            ("seq", [first, last]) => Value::known(sequence(first, "1", last)?.join(" ")),
            ("seq", [first, step, last]) => Value::known(sequence(first, step, last)?.join(" ")),
            _ => return None,
        })
    }

    fn evaluate(&mut self, words: &[Value]) {
        let pieces = Vec::from_iter(words.iter().map(|word| word.0.clone()));
        let text = Value(pieces.join(&Value::known(" ").0[0]));
        self.spend(text.spelling().len() * size_of::<Value>());
        let commands = text.to_commands();
        let mut folder = self.state.folder.clone();
        for command in &commands {
            if command.first().is_some_and(|program| program.spelling() == "cd") {
                folder = None;
            }
            self.look_for_atc(command, folder.clone());
        }
        // It may assign to any variable.
        if commands.iter().flat_map(|it| it.first()).any(|it| !is_atc(&it.spelling())) {
            self.forget_blanks();
        }
    }

    /// A command that is only kept in a variable is run by another script, which may add to it.
    pub fn check_stored_commands(&mut self) {
        let lists = Vec::from_iter(self.state.variables.values().cloned());
        for value in lists.iter().filter_map(|list| list.first()) {
            let spelling = value.spelling();
            if !spelling.split_once(" --").is_some_and(|(program, _)| is_atc(program.trim())) {
                continue;
            }
            let mut command = value.to_commands().swap_remove(0);
            let is_run = |program: &Value| program.0.iter().any(|it| self.has_run(it.span));
            if !command.first().is_none_or(is_run) {
                command.push(Value::new("…", value.span(), Certainty::Computed));
                self.look_for_atc(&command, None);
            }
        }
    }

    fn has_run(&self, piece: Span) -> bool {
        self.programs.iter().any(|program| program.start == piece.start)
    }

    fn look_for_atc(&mut self, fields: &[Value], folder: Option<PathBuf>) {
        let words = Vec::from_iter(fields.iter().map(Value::spelling));
        let is_telling = |word: &String| {
            ["--model", "--framework", "--singleop", "--soc_"].iter().any(|it| word.starts_with(it))
        };
        let is_named_atc = |at: usize| {
            let variable = words[at].trim_matches(['$', '{', '}']).to_lowercase();
            fields[at].text().is_none() && matches!(&*variable, "atc" | "atc_bin" | "atc_path")
        };
        let Some(at) = (0..words.len()).find(|&at| is_atc(&words[at]) || is_named_atc(at)) else {
            return;
        };
        let is_printed = words[0].contains("echo") || words[0].contains("print");
        let is_here = at == 0 || WRAPPERS.contains(&&*words[0]);
        let is_plain = is_here && is_atc(&words[at]);
        if self.is_trial || is_printed || !(is_plain || words[at..].iter().any(is_telling)) {
            return;
        }
        // Another program, such as `docker` or `ssh`, has folders of its own.
        let folder = folder.filter(|_| is_here);
        let call = Call { program: fields[at].span(), words: fields[at + 1..].to_vec(), folder };
        self.programs.insert(call.program);
        if self.seen.insert(call.clone()) {
            let given = self.given.iter().filter(|(name, _)| self.used.contains(name));
            self.calls.push((call, given.chain(&self.bindings).cloned().collect()));
        }
    }
}
