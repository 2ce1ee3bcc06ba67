//! One file of a project, read.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use opwright_ir::Name;
use opwright_registry::{Origin, Tier};
use opwright_report::{Diagnostic, Notes, Span};

use super::layout;
use crate::description::{Description, Medium, Part};
use crate::msopgen::outline_msopgen;
use crate::op_info::{self, Setting};
use crate::reading::{Faults, Sheet};
use crate::{
    Outline, Reading, Role, Source, Subject, binary_config, may_register, outline_header,
    read_source,
};

type PrototypeReader = fn(&[u8], &str, Tier) -> (Reading, Vec<Outline>);

pub struct Document {
    /// What diagnostics call it.
    pub(super) name: String,
    /// Its project's, or else its own.
    pub(super) folder: PathBuf,
    /// Whether it lies in none of the parts that projects have.
    pub(super) is_loose: bool,
    pub(super) bytes: Vec<u8>,
    line_ends: OnceLock<Vec<usize>>,
    pub(super) descriptions: Vec<Description>,
    /// Without its OpDefs, faults and notes, which are in the other fields.
    pub(super) source: Source,
    /// Those that need no other file.
    pub diagnostics: Vec<Diagnostic>,
    pub(super) notes: Notes,
}

impl Document {
    /// `bytes` is what the file at `path` holds. A header may register things as a source does.
    pub fn read(bytes: Vec<u8>, path: &Path, medium: Medium) -> Self {
        let (name, whole) = (path.to_string_lossy().into_owned(), layout::whole(path));
        let project = layout::project_of(&whole);
        let (folder, is_loose) = (project.or(whole.parent()).unwrap_or(&whole), project.is_none());
        let (line_ends, descriptions, source, diagnostics, notes) = Default::default();
        let folder = folder.to_owned();
        let mut document = Self {
            name,
            folder,
            is_loose,
            bytes,
            line_ends,
            descriptions,
            source,
            diagnostics,
            notes,
        };
        match medium {
            Medium::Header => {
                document.read_prototypes(medium, outline_header);
                document.forget_named_sets();
                if may_register(&document.bytes) {
                    document.read_source(path);
                }
            }
            Medium::Msopgen => document.read_prototypes(medium, outline_msopgen),
            Medium::Source => document.read_source(path),
            Medium::OpInfo => {
                let is_json = !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ini"));
                let (engine, family) = (layout::engine_of(&whole), layout::family_of(&whole));
                let setting = Setting { is_json, engine, family };
                document.read_kernels(|bytes, faults| op_info::read(bytes, &setting, faults));
            }
            Medium::BinaryConfig => {
                let family = layout::family_of(&whole);
                document.read_kernels(|bytes, faults| binary_config::read(bytes, family, faults));
            }
        }
        document
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = (&'static str, &Name)> {
        let described = self.descriptions.iter().map(|it| {
            let role = match it.medium {
                Medium::Header => "header",
                Medium::Msopgen => "msopgen",
                Medium::Source => "opdef",
                Medium::OpInfo => "op info",
                Medium::BinaryConfig => "binary config",
            };
            (role, &it.op_type.value)
        });
        let Source { plugins, registrations, unread, .. } = &self.source;
        let unread = unread.iter().filter_map(|it| {
            let role = if it.subject == Subject::OpDef { "opdef" } else { "onnx plugin" };
            Some((role, it.op_type.as_ref()?))
        });
        let registered = registrations.iter().flat_map(|it| {
            let roles: &[_] = match it.role {
                Role::InferShape => &["InferShape"],
                Role::InferDataType => &["InferDataType"],
                Role::InferShapeAndDataType => &["InferShape", "InferDataType"],
                Role::Tiling => &["tiling"],
            };
            roles.iter().map(|&role| (role, &it.op_type.value))
        });
        let plugins = plugins.iter().map(|it| ("onnx plugin", &it.op_type.value));
        described.chain(unread).chain(registered).chain(plugins)
    }

    /// As in `add.h:12`.
    pub(super) fn place_of(&self, span: Span) -> String {
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', &self.bytes).collect());
        format!("{}:{}", self.name, 1 + ends.partition_point(|&end| (end as u64) < span.start))
    }

    fn read_prototypes(&mut self, medium: Medium, read: PrototypeReader) {
        let (Reading { definitions, diagnostics }, outlines) =
            read(&self.bytes, &self.name, Tier::User);
        let described = definitions.into_iter().zip(&outlines);
        self.descriptions = described
            .map(|(it, outline)| Description::of_definition(medium, it, outline))
            .collect();
        self.diagnostics = diagnostics;
    }

    /// What a set such as `TensorType::BasicType()` holds depends on the release of CANN.
    fn forget_named_sets(&mut self) {
        let lists = self.descriptions.iter_mut().flat_map(|described| &mut described.lists);
        for Part { dtypes, .. } in lists.flat_map(|list| &mut list.parts) {
            let Some(Span { start, end }) = dtypes.first().map(|dtype| dtype.span) else {
                continue;
            };
            if self.bytes[start as usize..end as usize].windows(2).any(|pair| pair == b"()") {
                dtypes.clear();
            }
        }
    }

    fn read_source(&mut self, path: &Path) {
        let mut source = read_source(&self.bytes, &self.name, path.parent());
        for op_def in std::mem::take(&mut source.op_defs) {
            let origin = Origin { tier: Tier::User, place: self.place_of(op_def.outline.op_type) };
            self.descriptions.push(Description::of_op_def(&op_def, op_def.definition(origin)));
        }
        // The header's reader has told of what is wrong with the text as a whole.
        source.diagnostics.retain(|fault| !self.diagnostics.contains(fault));
        self.diagnostics.append(&mut source.diagnostics);
        self.notes = std::mem::take(&mut source.notes);
        self.source = source;
    }

    fn read_kernels(&mut self, read: impl FnOnce(&[u8], &mut Faults) -> Vec<Description>) {
        let fill = |bytes: &[u8], sheet: &mut Sheet| {
            self.descriptions = read(bytes, &mut sheet.faults);
        };
        self.diagnostics = Sheet::read(&self.bytes, &self.name, Tier::User, fill).diagnostics;
    }
}
