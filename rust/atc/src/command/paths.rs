//! The flags that name files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf, absolute};

use opwright_report::{Diagnostic, Gap, grouped, quoted};

use super::{Command, DOUBTFUL_FLAG, FLAG_PATH, Origin, Task};
use crate::flags::{FLAGS, Flag, Form};
use crate::limits::MAX_SIDE_FILE_BYTES;
use crate::side_files;

/// Linux's `PATH_MAX`.
const LONGEST_PATH: usize = 4095;
const ALLOWED: &str = "use only ASCII letters, digits, `.`, `/`, `_`, `-` and Chinese characters";

pub(crate) fn forbidden_in(path: &str) -> Option<char> {
    path.chars()
        .find(|&c| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '/' | '_' | '-' | '一'..='龥'))
}

fn forbidden(flag: &str, path: &str, subject: &str) -> Option<Diagnostic> {
    let found = match forbidden_in(path)? {
        ' ' => "a space".into(),
        other => quoted(&other.to_string()),
    };
    let message = format!("atc refuses {found} in {subject} of --{flag}: {}", quoted(path));
    Some(FLAG_PATH.raise(message).ge_code("E10001").help(ALLOWED))
}

impl Command {
    pub(super) fn check_paths(&mut self) {
        for flag in &FLAGS {
            match flag.form {
                _ if !self.uses(flag.name) => {}
                Form::Output if self.is_atc() => self.check_output(flag.name),
                Form::Input | Form::LateInput(_) => {
                    self.find_input(flag);
                    self.read_side_file(flag.name);
                }
                _ => {}
            }
        }
    }

    fn uses(&self, flag: &str) -> bool {
        match (flag, self.task) {
            ("raw_ge_options", _) | (_, Task::Help | Task::Unknown) => false,
            // Without atc, it is one of Opwright's own inputs.
            ("model", _) if self.origin == Origin::Flags => false,
            ("om" | "json", task) => task == Task::Inspect,
            ("singleop", task) => task == Task::SingleOp,
            ("output", task) => matches!(task, Task::Compile | Task::SingleOp),
            ("weight", task) => task != Task::SingleOp,
            ("op_precision_mode" | "modify_mixlist" | "customize_dtypes", Task::SingleOp) => true,
            _ => self.has_model(),
        }
    }

    fn check_output(&mut self, flag: &str) {
        let Some(path) = self.values.get(flag).and_then(|value| value.known()) else { return };
        let is_model = flag == "output" && self.task == Task::Compile;
        let fault = |cause: String| FLAG_PATH.raise(format!("--{flag} {cause}"));
        let is_here = self.origin == Origin::Typed;
        let file_above = || Path::new(path).ancestors().skip(1).find(|above| above.is_file());
        let fault = if path.is_empty() && flag == "check_report" {
            fault("is empty".into()).ge_code("E10004")
        } else if path.len() + if is_model { ".om".len() } else { 0 } > LONGEST_PATH {
            fault(format!("is longer than {} bytes", grouped(LONGEST_PATH as u64)))
                .ge_code("E10001")
        } else if let Some(fault) = forbidden(flag, path, "the path") {
            fault
        } else if is_model && path.ends_with('/') {
            (fault("names a folder, but atc needs a file's name".into()).ge_code("E10022"))
                .help(format!("{} writes net.om there", quoted(&format!("{path}net"))))
        } else if let Some(file) = is_here.then(file_above).flatten() {
            let file = quoted(&file.to_string_lossy());
            fault(format!("needs the folder {file}, but that is a file")).ge_code("E10001")
        } else if is_model && path.ends_with(".om") && self.lacks("mode") {
            let message = format!("atc adds `.om`, so it writes {}", quoted(&format!("{path}.om")));
            DOUBTFUL_FLAG.raise(message).help("leave `.om` out of --output")
        } else {
            return;
        };
        self.reject(flag, fault);
    }

    /// Notes the file for [`Command::file`] if it can be read, even if atc would refuse its name.
    pub(super) fn find_input(&mut self, flag: &'static Flag) {
        const ABSENT: Gap = Gap::new("not read:", "file", "");
        let Some(given) = self.get(flag.name).map(str::to_owned) else { return };
        let has_rule = self.is_atc() && matches!(flag.form, Form::Input);
        let name = Path::new(&given).file_name().unwrap_or_default().to_string_lossy();
        let fault = match self.locate(&given) {
            Ok((path, resolved)) => {
                // atc runs only on Linux, and a script may run from any folder.
                let is_final = self.origin == Origin::Typed && cfg!(target_os = "linux");
                self.files.insert(flag.name, path);
                match is_final {
                    true => forbidden(flag.name, &resolved.to_string_lossy(), "the full path"),
                    false => forbidden(flag.name, &name, "the file name"),
                }
            }
            Err(Unread::Skipped(reason)) => {
                self.report.notes.count(ABSENT.because(reason), [(&given, 1)]);
                forbidden(flag.name, &name, "the file name")
            }
            Err(Unread::Failed(cause)) => {
                let cause = match cause.kind() {
                    // Windows has words of its own, in the machine's language.
                    io::ErrorKind::NotFound => "No such file or directory".into(),
                    _ => cause.to_string(),
                };
                let cause = cause.split(" (os error").next().unwrap_or_default();
                let message = format!("--{} names {}: {cause}", flag.name, quoted(&given));
                let mut fault = match flag.form {
                    Form::LateInput(None) => DOUBTFUL_FLAG.raise(message),
                    _ if !self.is_atc() => DOUBTFUL_FLAG.raise(message),
                    Form::LateInput(Some(code)) => FLAG_PATH.raise(message).ge_code(code),
                    _ => FLAG_PATH.raise(message).ge_code("E10001"),
                };
                if given.starts_with('~') {
                    fault = fault.help("the shell leaves `~` as it is after `=`: write `$HOME`");
                }
                return self.reject(flag.name, fault);
            }
        };
        if let Some(fault) = fault.filter(|_| has_rule) {
            self.reject(flag.name, fault);
        }
    }

    /// The path to open, and the same with its links resolved.
    fn locate(&self, given: &str) -> Result<(PathBuf, PathBuf), Unread> {
        const OUTSIDE: Unread = Unread::Skipped("outside the folder that is checked");
        let (Origin::Script { folder, within } | Origin::Entry { folder, within }) = &self.origin
        else {
            return Ok((given.into(), readable(Path::new(given))?));
        };
        let folder = folder.as_ref().ok_or(Unread::Skipped("the script's folder is not known"))?;
        let path = PathBuf::from_iter(folder.join(given).components());
        let within = Path::new(".").join(within);
        if !on_one_drive(&Path::new(".").join(&path), &within) {
            return Err(OUTSIDE);
        }
        // A script may build a whole path, but reports name files from the working folder.
        let here = std::env::current_dir().unwrap_or_default();
        let path = if path.has_root() { absolute(&path).unwrap_or(path) } else { path };
        let path = path.strip_prefix(here).unwrap_or(&path).to_owned();
        let resolved = readable(&path).map_err(|_| Unread::Skipped("absent"))?;
        match within.canonicalize() {
            Ok(within) if resolved.starts_with(&within) => Ok((path, resolved)),
            _ => Err(OUTSIDE),
        }
    }

    /// One byte too many lets the reader see that a file is past the limit.
    pub(super) fn content(&mut self, flag: &str) -> Option<(String, Vec<u8>)> {
        let path = self.file(flag)?;
        let (name, mut bytes) = (path.to_string_lossy().into_owned(), Vec::new());
        let limit = MAX_SIDE_FILE_BYTES as u64 + 1;
        if let Err(cause) = File::open(path).and_then(|it| it.take(limit).read_to_end(&mut bytes)) {
            self.reject(
                flag,
                FLAG_PATH.raise(format!("--{flag} names {}: {cause}", quoted(&name))),
            );
            return None;
        }
        Some((name, bytes))
    }

    fn read_side_file(&mut self, flag: &'static str) {
        let Some(reader) = side_files::reader(flag) else { return };
        if let Some((name, bytes)) = self.content(flag) {
            let (mentions, faults) = side_files::read(flag, reader, &name, &bytes);
            self.mentions.push(mentions);
            self.report.diagnostics.extend(faults);
        }
    }
}

enum Unread {
    Failed(io::Error),
    /// It is no fault of the command.
    Skipped(&'static str),
}

/// By spelling alone: asked about `//server/file`, Windows would log in there as the user.
pub(crate) fn on_one_drive(path: &Path, other: &Path) -> bool {
    let drive =
        |path| Some(absolute(path).ok()?.components().next()?.as_os_str().to_ascii_uppercase());
    drive(path) == drive(other)
}

fn readable(path: &Path) -> Result<PathBuf, Unread> {
    let kind = path.metadata().map_err(Unread::Failed)?;
    if kind.is_dir() {
        return Err(Unread::Failed(io::ErrorKind::IsADirectory.into()));
    }
    // Opening a pipe could wait for ever.
    if !kind.is_file() {
        return Err(Unread::Skipped("no regular file"));
    }
    File::open(path).and_then(|_| path.canonicalize()).map_err(Unread::Failed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_has_other_drives() {
        assert!(on_one_drive(Path::new("/models"), Path::new(".")));
        assert!(on_one_drive(Path::new("c:/a"), Path::new("C:/b")));
        assert_eq!(on_one_drive(Path::new("//server/share/a"), Path::new(".")), !cfg!(windows));
    }
}
