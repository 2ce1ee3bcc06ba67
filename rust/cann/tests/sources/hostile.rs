//! No source makes the reader panic or stall.

use opwright_cann::limits::{MAX_FAULTS, MAX_SOURCE_BYTES};
use opwright_cann::read_source;

use crate::{op_def, op_defs, read, registrations};

#[test]
fn every_mutant_gives_sound_results() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut samples = Vec::from_iter(op_defs::samples().into_iter().map(|(_, text)| text));
    samples.push(registrations::PLUGINS.into());
    for sample in &samples {
        let code = sample.split("/* Read as").next().unwrap();
        let pieces = Vec::from_iter(code.split_inclusive(|c: char| !c.is_alphanumeric()));
        for _ in 0..300 {
            let mut mutant = pieces.clone();
            for _ in 0..random.usize(1..3) {
                let (at, from) = (random.usize(..mutant.len()), random.usize(..pieces.len()));
                let filling = pieces[from..].iter().copied().take(random.usize(..3));
                mutant.splice(at..at + random.usize(..2), filling);
            }
            let source = read(mutant.concat());
            assert!(source.diagnostics.iter().all(|fault| fault.place().is_some()));
            for op in &source.op_defs {
                assert!(op.kernels.iter().all(|kernel| kernel.fits(&op.prototype)));
            }
        }
    }
}

/// At this length, a quadratic reader would take minutes, and a recursive one overflow its stack.
#[test]
fn long_runs_of_anything() {
    let pieces = [
        "(",
        "{",
        "[",
        "-",
        "1+",
        "a::",
        "a.b()",
        "x=",
        "if(1)",
        "[]{",
        "vector<",
        "R\"(",
        "M(",
        "#if A\n",
        "namespace a{",
        "class A{",
        "IMPL_OP(",
        "int f(){}",
        "template<",
    ];
    for piece in pieces {
        let run = piece.repeat(50_000);
        for (before, body) in [(&*run, ""), ("#define M(a) a", &run)] {
            assert!(read(op_def(before, body)).diagnostics.len() <= MAX_FAULTS + 1);
        }
    }
}

#[test]
fn work_past_a_limit_is_not_judged() {
    let doubling = (1..30).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect::<String>();
    let all_ports = r#"for (int i = 0; i < 40; i++)
        Input(std::to_string(i).c_str()).DataTypeList({ge::DT_FLOAT, ge::DT_INT8});"#;
    for (before, body, reason) in [
        ("", "while (true) {}", "steps"),
        ("", "std::vector<int> v(1000000000);", "steps"),
        ("", r#"std::string s = "a"; while (true) s += s;"#, "steps"),
        ("", all_ports, "steps"),
        (&doubling, "M29", "steps"),
        ("void F() { F(); }", "F();", "nested too deeply"),
        ("struct S { S inner; };", "S s{};", "nested too deeply"),
        ("using A = B; using B = A;", "A a;", "nested too deeply"),
        ("", "for (int i = 0; i < 2000; i++) Input(std::to_string(i).c_str());", "1,024 ports"),
        (&" ".repeat(MAX_SOURCE_BYTES), "", "longer than 8 MiB"),
    ] {
        let source = read(op_def(before, body));
        assert!(source.unread[0].reason.contains(reason), "{body}: {:?}", source.unread);
    }
}

#[test]
fn only_a_relative_path_leads_to_a_header() {
    let folder = op_defs::samples()[0].0.parent().unwrap().to_owned();
    let whole = folder.join("common/lists.h").display().to_string().replace('\\', "/");
    for (path, count) in [("common/lists.h", 1), (&whole, 0), ("common", 0)] {
        let text = op_def(&format!("#include \"{path}\""), "UseAiCpu(*this);");
        assert_eq!(read_source(text.as_bytes(), "f", Some(&folder)).op_defs.len(), count);
    }
}
