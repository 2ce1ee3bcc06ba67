//! AIPP configs: telling one from other files, and checking one alone or under a command.

use std::io;
use std::path::Path;

use opwright_atc::ModelFlags;
use opwright_atc::aipp::{self, Context, Input, Opening, opening_of};
use opwright_atc::limits::MAX_AIPP_BYTES;
use opwright_atc::shapes::{DeclaredInput, resolve};
use opwright_check::Checker;
use opwright_graph::{BodyId, Graph};
use opwright_ir::{Dim, Format, TensorDesc};
use opwright_report::{Diagnostic, Notes, Report, printable};

use crate::Kind;
use crate::dialect::starts_like_json;
use crate::file::{as_if_ascii, contains, extension, read_head};
use crate::identify::stand_in;

/// atc takes a config under any name. These are the ones in use.
const EXTENSIONS: [&str; 5] = ["cfg", "config", "conf", "aipp", "aippconfig"];

fn has_aipp_in_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("aipp"))
}

/// A config that is broken at its very start is known by its name.
pub(crate) fn is_config(path: &Path) -> io::Result<bool> {
    let text = read_text(path)?;
    let is_named_so = EXTENSIONS.contains(&&*extension(path))
        && (has_aipp_in_name(path) || contains(&text, "aipp_mode"));
    Ok(opening_of(&text).is_some() || is_named_so && !starts_like_json(&text))
}

/// Whether a search opens the file. A data set has thousands of `.txt` files.
pub(crate) fn may_be_config(path: &Path) -> bool {
    let extension = extension(path);
    EXTENSIONS.contains(&&*extension)
        || ["txt", "prototxt"].contains(&&*extension) && has_aipp_in_name(path)
}

pub(crate) fn found(path: &Path) -> io::Result<Option<Kind>> {
    let text = read_text(path)?;
    let has = |opening| text.split(|&byte| byte == b'\n').any(|it| opening_of(it) == Some(opening));
    let fields_alone = Kind::PassedOver("AIPP fields with no `aipp_op` block around them");
    Ok(match opening_of(&text) {
        _ if has(Opening::Block) => Some(Kind::FoundAipp),
        Some(_) => Some(fields_alone),
        None if !has_aipp_in_name(path) => None,
        None if has(Opening::Fragment) => Some(fields_alone),
        None => stand_in(path)?,
    })
}

/// A config that is made from a template may start with pages of comments.
fn read_text(path: &Path) -> io::Result<Vec<u8>> {
    Ok(as_if_ascii(&read_head(path, MAX_AIPP_BYTES)?))
}

/// The config of `--insert_op_conf`, if there is one.
///
/// `inputs` gives the model's inputs, or `None` if they are not known. It is told the format that
/// `--input_format` puts on all of them, if that flag is given.
pub(crate) fn check_named<'a>(
    flags: &ModelFlags,
    inputs: impl FnOnce(Option<Format>) -> Option<Vec<Input<'a>>>,
    checker: &Checker,
) -> Report {
    let Some(path) = flags.command.as_ref().and_then(|it| it.file("insert_op_conf")) else {
        return Report::default();
    };
    // A flag that is at fault, or comes from an unknown variable, may change every size.
    let are_known = ["input_shape", "input_shape_range", "input_format"]
        .into_iter()
        .all(|flag| flags.knows(flag));
    let inputs = are_known.then(|| inputs(Format::from_name(&flags.input_format))).flatten();
    let context = Context {
        inputs: inputs.as_deref(),
        fp16_inputs: &Vec::from_iter(flags.get("input_fp16_nodes").split(';')),
        is_not_caffe: inputs.is_some() || !["", "0"].contains(&&*flags.framework),
        has_image_gears: !flags.dynamic_image_size.is_empty(),
        has_small_channel: flags.get("enable_small_channel") == "1",
        ..Context::default()
    };
    check_file(path, context, checker).unwrap_or_else(|cause| {
        let path = path.to_string_lossy();
        Notes::from_iter([format!("not read: {} ({cause})", printable(&path))]).into()
    })
}

/// A graph's inputs with the shapes that the flags give them. `None` if those flags are at fault.
pub(crate) fn inputs_of<'a>(
    graph: &'a Graph,
    flags: &ModelFlags,
    format: Option<Format>,
) -> Option<Vec<Input<'a>>> {
    let nodes = graph.inputs(BodyId::ROOT).into_iter().map(|id| &graph[id]);
    let own = nodes.map(|node| Some((node.name(), node.outputs().first()?.desc())));
    let own = own.collect::<Option<Vec<_>>>()?;
    let declared = own.iter().map(|&(name, desc)| DeclaredInput {
        name,
        dims: desc.dims().map(|dims| dims.iter().map(|dim| dim.size()).collect()),
    });
    let mut faults = Vec::new();
    let shapes = resolve(&Vec::from_iter(declared), None, flags, &mut faults);
    let inputs = own.iter().enumerate().map(|(position, &(name, desc))| {
        // ND is what a graph says when it says nothing, and atc's default is NCHW.
        let stated = Some(desc.origin_format).filter(|&format| format != Format::ND);
        let format = format.or(stated).unwrap_or(Format::NCHW);
        let with = |given: &[Option<Vec<Dim>>]| {
            TensorDesc::from_dims(
                given[position].as_deref().or(desc.dims().as_deref()),
                desc.dtype,
                format,
            )
        };
        let gears = match shapes.gears.is_empty() {
            true => vec![with(&shapes.given)],
            false => shapes.gears.iter().map(|gear| with(&gear.given)).collect(),
        };
        Input { name, gears }
    });
    (!faults.iter().any(Diagnostic::is_error)).then(|| inputs.collect())
}

/// The chips of `context` are replaced by the checker's.
pub(crate) fn check_file(path: &Path, context: Context, checker: &Checker) -> io::Result<Report> {
    // One byte too many lets the reader see that a file is past the limit.
    let text = read_head(path, MAX_AIPP_BYTES + 1)?;
    let chips = Vec::from_iter(checker.chips());
    Ok(aipp::check(&text, &path.to_string_lossy(), &Context { chips: &chips, ..context }))
}
