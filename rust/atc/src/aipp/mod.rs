//! AIPP configs: the file of `--insert_op_conf`, which puts image preprocessing before an input.
//!
//! A config meets three judges in atc, and each has a file here: protobuf's parser (`read`), GE
//! (`validate`) and the kernel (`kernel`). `fit` holds the config against the model, `silent`
//! finds what atc takes and ignores, and `feed` says what the compiled model must be given.
//!
//! ```
//! use opwright_atc::aipp::{Context, Input, check};
//! use opwright_ir::{DataType, Format, TensorDesc};
//!
//! let config = b"aipp_op { aipp_mode: static input_format: RGB888_U8 src_image_size_w: 608 }";
//! let desc = TensorDesc::new(&[1, 3, 640, 640], DataType::FLOAT, Format::NCHW);
//! let inputs = [Input { name: "images", gears: vec![desc] }];
//! let report = check(config, "aipp.cfg", &Context { inputs: Some(&inputs), ..Context::default() });
//! assert_eq!(report.diagnostics[0].rule, "aipp-size-mismatch");
//! ```

mod block;
mod feed;
mod fit;
mod kernel;
mod read;
mod schema;
mod silent;
mod validate;
mod values;

use opwright_ir::TensorDesc;
use opwright_report::{Content, Gap, Report, Rule, locate};
use opwright_target::Soc;

use self::block::{Block, Mode};
pub use self::read::{Opening, opening_of};

/// What a config is judged against. The default knows nothing, as for a file on its own.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    pub chips: &'a [&'a Soc],
    /// The model's inputs in its own order, without initializers.
    pub inputs: Option<&'a [Input<'a>]>,
    /// The names in `--input_fp16_nodes`.
    pub fp16_inputs: &'a [&'a str],
    /// Whether the model is certainly not Caffe's, the only kind whose inputs a block can name.
    pub is_not_caffe: bool,
    /// Whether `--dynamic_image_size` is given.
    pub has_image_gears: bool,
    /// Whether `--enable_small_channel` is on.
    pub has_small_channel: bool,
    /// Whether to leave out the note on what the compiled model must be fed.
    pub omits_feed: bool,
}

/// An input of the model as it is after AIPP, which is what `--input_shape` describes.
pub struct Input<'a> {
    pub name: &'a str,
    /// Its desc at each gear, in the format of `--input_format`. With no gears there is one desc.
    pub gears: Vec<TensorDesc>,
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [read::RULES, validate::RULES, fit::RULES, kernel::RULES, silent::RULES]
        .into_iter()
        .flatten()
        .copied()
}

/// Every fault of the config `text`, in the order of its lines. Each block counts as an op.
pub fn check(text: &[u8], file: &str, context: &Context) -> Report {
    const NO_MODEL: Gap = Gap::new(
        "not judged: the sizes and channels of",
        "AIPP block",
        "the model's inputs are not known",
    );
    let mut report = Report { file_count: 1, ..Report::default() };
    let config = read::read(text, &mut report.diagnostics);
    validate::check_together(&config.blocks, &mut report.diagnostics);
    silent::check_together(&config, context, &mut report.diagnostics);
    for block in &config.blocks {
        check_block(block, context, &mut report);
    }
    report.op_count = config.blocks.len() as u64;
    report.notes = report.notes.in_file(file);
    if context.inputs.is_none() {
        report.notes.count(NO_MODEL, [(file, report.op_count)]);
    }
    report.diagnostics.sort_by_key(|found| found.labels.first().map(|label| label.span.start));
    locate(&mut report.diagnostics, file, &Content::Memory(text)).expect("reading from memory");
    report
}

/// Each stage keeps away from what an earlier one refused, so that one cause is told once.
fn check_block(block: &Block, context: &Context, report: &mut Report) {
    let Report { diagnostics: found, notes, .. } = report;
    let before = found.len();
    let has_sizes = validate::check(block, context, found);
    let input = validate::input_of(block, context, found);
    if block.is_set("related_input_name") && !context.is_not_caffe {
        notes.remark("not judged: `related_input_name`, which atc finds only in a Caffe model");
    }
    let images = input.map_or_else(Vec::new, |input| fit::images_of(block, input, found, notes));
    let fits = has_sizes && fit::check(block, &images, found);
    silent::check(block, images.first(), found);
    if block.mode() == Some(Mode::Static) {
        kernel::check(block, &images, fits, context.chips, found, notes);
    }
    let is_sound = block.is_whole() && !found[before..].iter().any(|found| found.is_error());
    if is_sound && !context.omits_feed {
        let largest = images.iter().max_by_key(|image| image.least_pixels());
        feed::describe(block, largest, images.len() > 1)
            .into_iter()
            .for_each(|it| notes.remark(it));
    }
}
