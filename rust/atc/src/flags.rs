//! The flags of atc, as its open sources define them from CANN 8.5 to 9.2.

use crate::Release::{self, V8_1, V9_0, V9_1, V9_2};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flag {
    pub name: &'static str,
    pub form: Form,
    pub since: Release,
    /// Whether the first of several counts, and not the last.
    pub first_wins: bool,
    /// Whether `--mode=7` refuses it.
    pub not_in_om2: bool,
    /// The chip families for which atc's manual offers it, without `Ascend`. Empty for all.
    pub chips: &'static str,
    /// Its names in the file of `--raw_ge_options`.
    pub options: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    /// Any text, or one that the reader of that flag judges.
    Text,
    /// Bare, or with a word for true or false after `=`.
    Switch,
    Choice(Choice),
    /// A file that atc's front end looks for.
    Input,
    /// A file that only the compiler opens, with the code if it cannot.
    LateInput(Option<&'static str>),
    Output,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    /// `2@9.0` is a value that came with that release.
    values: &'static str,
    pub code: &'static str,
    pub checked: Checked,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Checked {
    /// As each word is read, so in every mode and for every repeat.
    AtOnce,
    /// When a model is compiled.
    Later,
    /// The same, and an empty value counts as none.
    LaterIfSet,
}

impl Choice {
    /// Each value with the first release that has it.
    pub fn values(self) -> impl Iterator<Item = (&'static str, Release)> + Clone {
        self.values.split(' ').map(|value| match value.split_once('@') {
            Some((value, since)) => (value, since.parse().expect("a known release")),
            None => (value, V8_1),
        })
    }
}

const fn flag(name: &'static str, form: Form) -> Flag {
    Flag { name, form, since: V8_1, first_wins: false, not_in_om2: false, chips: "", options: "" }
}

const fn text(name: &'static str) -> Flag {
    flag(name, Form::Text)
}

const fn input(name: &'static str) -> Flag {
    flag(name, Form::Input)
}

const fn one_of(name: &'static str, values: &'static str, code: &'static str) -> Flag {
    flag(name, Form::Choice(Choice { values, code, checked: Checked::AtOnce }))
}

const fn later(name: &'static str, values: &'static str, code: &'static str) -> Flag {
    flag(name, Form::Choice(Choice { values, code, checked: Checked::Later }))
}

const fn if_set(name: &'static str, values: &'static str, code: &'static str) -> Flag {
    flag(name, Form::Choice(Choice { values, code, checked: Checked::LaterIfSet }))
}

impl Flag {
    const fn since(self, since: Release) -> Self {
        Self { since, ..self }
    }

    const fn first_wins(self) -> Self {
        Self { first_wins: true, ..self }
    }

    const fn no_om2(self) -> Self {
        Self { not_in_om2: true, ..self }
    }

    const fn on(self, chips: &'static str) -> Self {
        Self { chips, ..self }
    }

    const fn raw(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        FLAGS.iter().find(|flag| flag.name == name)
    }
}

/// The name of every flag in any release.
pub fn flag_names() -> impl Iterator<Item = &'static str> + Clone {
    FLAGS.iter().map(|flag| flag.name)
}

/// For the name of a chip or a family. The Ascend 950 was called the 910_95 at first.
pub(crate) fn is_950(name: &str) -> bool {
    name.starts_with("Ascend950") || name.starts_with("Ascend910_95")
}

const BIT: &str = "0 1";
const BOOL: &str = "true false";
const LARGE_CHIPS: &str = "950 910_93 910B 310P 910";
const BEFORE_950: &str = "910_93 910B 310B 310P 910";
const OLDER_CHIPS: &str = "310B 310P 910";
const PRECISION_MODES: &str = "force_fp16 force_fp32 cube_fp16in_fp32out allow_mix_precision \
    allow_fp32_to_fp16 must_keep_origin_dtype allow_mix_precision_fp16 allow_mix_precision_bf16 \
    allow_fp32_to_bf16";
const PRECISION_MODES_V2: &str =
    "fp16 origin cube_fp16in_fp32out mixed_float16 mixed_bfloat16 cube_hif8 mixed_hif8";
const IMPLEMENTATIONS: &str =
    "high_precision high_performance high_precision_for_all high_performance_for_all";

/// What `--output_type` takes, alone or for a node.
pub(crate) const OUTPUT_TYPES: Choice = Choice {
    values: "FP32 FP16 UINT8 INT8 HIF8 HIF4@9.1 FP8E5M2 FP8E4M3FN",
    code: "E10001",
    checked: Checked::LaterIfSet,
};

#[rustfmt::skip]
pub(crate) static FLAGS: [Flag; 90] = [
    // What atc is to do.
    flag("help", Form::Switch),
    one_of("mode", "0 1 3 5 6 7@9.1 30", "E10001"),
    input("raw_ge_options").since(V9_2),
    flag("raw_ge_options_ignore_unsupported", Form::Switch).since(V9_2),

    // The input.
    input("model"),
    input("weight").on(OLDER_CHIPS),
    input("om").no_om2(),
    flag("singleop", Form::LateInput(Some("E10023"))).no_om2(),
    one_of("framework", "0 1 3 5", "E10007").raw("ge.frameworkType"),
    text("input_format").raw("input_format"),
    text("input_shape").raw("input_shape ge.inputShape"),
    text("input_shape_range").no_om2().raw("input_shape_range"),
    text("input_hint_shape").no_om2().raw("ge.inputHintShape"),
    text("dynamic_batch_size").raw("ge.dynamicBatchSize"),
    text("dynamic_image_size").raw("ge.dynamicImageSize"),
    text("dynamic_dims").raw("ge.dynamicDims"),
    text("input_fp16_nodes").raw("ge.INPUT_NODES_SET_FP16"),
    text("is_input_adjust_hw_layout").raw("is_input_adjust_hw_layout"),
    input("insert_op_conf").raw("ge.insertOpFile"),
    input("op_name_map").no_om2().on(OLDER_CHIPS).raw("op_name_map"),
    text("enable_scope_fusion_passes").raw("enable_scope_fusion_passes"),

    // The output.
    flag("output", Form::Output),
    flag("json", Form::Output).no_om2(),
    flag("check_report", Form::Output).no_om2().raw("check_report"),
    text("out_nodes").raw("ge.outputNodeName"),
    text("output_type").raw("ge.outputDatatype"),
    text("is_output_adjust_hw_layout").raw("is_output_adjust_hw_layout"),
    one_of("external_weight", "0 1 2@9.0", "E10006").raw("ge.externalWeight"),
    if_set("save_original_model", BOOL, "E10005").no_om2().raw("ge.saveOriginalModel"),
    if_set("enable_attr_compression", BOOL, "E10005").since(V9_0).no_om2().raw("ge.enableAttrCompression"),
    text("build_config").since(V9_2).raw("ge.buildConfig"),

    // The device and its host.
    text("soc_version").raw("ge.socVersion"),
    one_of("core_type", "AiCore VectorCore", "E10001").on("310P").raw("ge.engineType"),
    text("aicore_num").raw("ge.aicoreNum"),
    one_of("virtual_type", BIT, "E10001").no_om2().raw("ge.virtual_type"),
    if_set("host_env_os", "linux minios", "E10001").raw("ge.host_env_os"),
    if_set("host_env_cpu", "x86_64 aarch64 arm64 arm", "E10001").raw("ge.host_env_cpu"),
    text("device_id").raw("ge.exec.tuneDeviceIds"),
    text("target").raw("target"),
    text("cluster_config").no_om2().raw("ge.cluster_config"),
    text("hccl_sub_comm_config").since(V9_1).no_om2().raw("ge.hccl_sub_comm_config"),

    // Precision.
    one_of("precision_mode", PRECISION_MODES, "E10001").raw("ge.exec.precision_mode"),
    one_of("precision_mode_v2", PRECISION_MODES_V2, "E10001").raw("ge.exec.precision_mode_v2"),
    input("keep_dtype").raw("keep_dtype"),
    input("op_precision_mode").raw("ge.exec.op_precision_mode"),
    flag("modify_mixlist", Form::LateInput(Some("E21001"))).raw("ge.exec.modify_mixlist"),
    flag("customize_dtypes", Form::LateInput(Some("E20101"))).raw("ge.customizeDtypes"),
    one_of("op_select_implmode", IMPLEMENTATIONS, "E10001").raw("ge.opSelectImplmode"),
    text("optypelist_for_implmode").raw("ge.optypelistForImplmode"),
    if_set("allow_hf32", BOOL, "E10005").on("950 910_93 910B").raw("ge.exec.allow_hf32"),
    later("is_weight_clip", BIT, "E10006").raw("ge.is_weight_clip"),
    one_of("deterministic", BIT, "E10006").on(LARGE_CHIPS).raw("ge.deterministic"),
    one_of("deterministic_level", "0 1 2 3@9.2", "E10001").since(V9_0).on(LARGE_CHIPS).raw("ge.deterministicLevel"),

    // Compression.
    input("cal_conf").raw("ge.calibrationConfFile"),
    flag("compression_optimize_conf", Form::LateInput(None)).on(BEFORE_950).raw("ge.compressionOptimizeConf"),
    if_set("enable_compress_weight", BOOL, "E10005").no_om2().raw("ge.enableCompressWeight"),
    input("compress_weight_conf").no_om2().raw("compress_weight_conf"),
    one_of("sparsity", BIT, "E10006").on("910_93 910B 310B").raw("ge.enableSparseMatrixWeight"),

    // Optimisation.
    later("oo_level", "O1 O3", "E10001").raw("ge.oo.level"),
    if_set("oo_constant_folding", BOOL, "E10001").first_wins().raw("ge.oo.constantFolding"),
    if_set("oo_dead_code_elimination", BOOL, "E10001").first_wins().raw("ge.oo.deadCodeElimination"),
    if_set("topo_sorting_mode", "0 1 2 3", "E10001").first_wins().raw("ge.topoSortingMode"),
    text("optimization_switch").since(V9_2).raw("ge.optimizationSwitch"),
    flag("fusion_switch_file", Form::LateInput(Some("E21001"))).raw("ge.fusionSwitchFile"),
    one_of("buffer_optimize", "l1_optimize l2_optimize off_optimize", "E10001").raw("ge.bufferOptimize"),
    text("enable_small_channel").raw("ge.enableSmallChannel"),
    one_of("disable_reuse_memory", BIT, "E10006").raw("ge.exec.disableReuseMemory"),
    one_of("atomic_clean_policy", BIT, "E10006").raw("ge.exec.atomicCleanPolicy"),
    one_of("jit_compile", "0 1 2", "E10001").since(V9_2).raw("ge.jit_compile"),
    one_of("shape_generalized_build_mode", "shape_generalized shape_precise", "E10001").raw("ge.shape_generalized_build_mode"),
    text("static_model_ops_lower_limit").since(V9_2).no_om2().raw("ge.exec.static_model_ops_lower_limit"),
    text("auto_tune_mode").raw("ge.autoTuneMode"),
    text("mdl_bank_path").on(BEFORE_950).raw("ge.mdl_bank_path"),
    text("op_bank_path").on(BEFORE_950).raw("ge.op_bank_path"),

    // Streams.
    if_set("enable_single_stream", BOOL, "E10005").on(LARGE_CHIPS).raw("ge.enableSingleStream"),
    text("multi_stream_parallel_mode").since(V9_2).first_wins().on(LARGE_CHIPS).raw("ge.autoMultistreamParallelMode"),
    if_set("ac_parallel_enable", BIT, "E10006").no_om2().on(LARGE_CHIPS).raw("ac_parallel_enable"),
    if_set("tiling_schedule_optimize", BIT, "E10006").no_om2().on("950 910_93 910B 310P").raw("ge.tiling_schedule_optimize"),
    text("h2d_overlapped_with_compute").since(V9_2).no_om2(),

    // Debugging.
    one_of("log", "debug info warning error null", "E10010").raw("log"),
    one_of("dump_mode", BIT, "E10006").no_om2().raw("dump_mode"),
    one_of("display_model_info", BIT, "E10006").no_om2().raw("ge.display_model_info"),
    one_of("status_check", BIT, "E10006").no_om2().on(OLDER_CHIPS).raw("ge.status_check"),
    if_set("quant_dumpable", BIT, "E10006").no_om2().raw("ge.quant_dumpable"),
    later("export_compile_stat", "0 1 2", "E10001").first_wins().raw("ge.exportCompileStat"),
    one_of("op_debug_level", "0 1 2 3 4", "E10001").raw("ge.opDebugLevel"),
    flag("op_debug_config", Form::LateInput(None)).raw("op_debug_config"),
    text("debug_dir").raw("ge.debugDir"),
    one_of("op_compiler_cache_mode", "enable disable force", "E10001").raw("ge.op_compiler_cache_mode"),
    text("op_compiler_cache_dir").raw("ge.op_compiler_cache_dir"),
];
