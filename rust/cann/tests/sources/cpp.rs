//! The C++ that is understood, and the C++ that must not be guessed at.

use crate::{at, op_def, read};

/// Each case leaves a list of integers in `v`: what stands before the class, the constructor's
/// statements, and the list.
const VALUES: &[(&str, &str, &str)] = &[
    ("", "vector<int> v(3, 7);", "[7, 7, 7]"),
    ("", "vector<int> v{3, 7};", "[3, 7]"),
    ("", "vector<int> v(2); v.insert(v.begin() + 1, {4, 5}); v.resize(5, 9);", "[0, 4, 5, 0, 9]"),
    (
        "",
        "vector<int> a = {1}; auto v = a; auto& b = a; b.push_back(2); v.push_back(a.size());",
        "[1, 2]",
    ),
    (
        "",
        "vector<int> v; for (int i = 9; i > 0; i -= 2) { if (i == 7) continue; if (i < 3) break; v.push_back(i); }",
        "[9, 5, 3]",
    ),
    (
        "",
        "vector<int> v; int i = 0; do { v.push_back(i++); } while (i < 2); while (--i >= 0) v.push_back(i);",
        "[0, 1, 1, 0]",
    ),
    ("", "vector<int> v = {1, 2}; for (auto x : v) x = 0; for (auto& x : v) x *= 3;", "[3, 6]"),
    (
        "",
        "vector<int64_t> v = {7 / 2, -7 % 4, 1 << 4 | 1, 2 + 3 * 4, (int)2.9, 1 < 2 ? 5 : 6, 16 >> 2};",
        "[3, -3, 17, 14, 2, 5, 4]",
    ),
    ("", "float f = 0; f = 1; vector<int> v = {static_cast<int>(f / 2 * 4)};", "[2]"),
    (
        "",
        "int a = 1, b = 2; auto f = [a, &b] { return a + b; }; a = 10; b = 20; vector<int> v = {f()};",
        "[21]",
    ),
    (
        "",
        "int a = 1; auto f = [=]() mutable { return ++a; }; f(); vector<int> v = {f(), a};",
        "[3, 1]",
    ),
    ("", "std::array<int, 3> a{{1, 2}}; vector<int> v(a.begin(), a.end());", "[1, 2, 0]"),
    ("", "int a[2][2] = {{1, 2}, {3, 4}}; vector<int> v = {a[1][0]};", "[3]"),
    (
        "",
        "vector<int> v; std::map<int, int> m = {{2, 5}, {1, 6}, {2, 7}}; for (auto [k, x] : m) v.push_back(k * x);",
        "[6, 10]",
    ),
    (
        "",
        "vector<int64_t> v = {ge::DT_INT8, ge::FORMAT_ND, std::numeric_limits<int32_t>::max()};",
        "[2, 2, 2147483647]",
    ),
    (
        "void Add(vector<int> a, vector<int>& b, vector<int>* c, int n = 3) { a.clear(); b.push_back(n); c->push_back(4); }",
        "vector<int> v = {1}; Add(v, v, &v);",
        "[1, 3, 4]",
    ),
    (
        "int F(int) { return 1; } int F(int, int) { return 2; } int G(int n);  int G(int n) { return n ? n * G(n - 1) : 1; }",
        "vector<int> v = {F(0), F(0, 0), G(4)};",
        "[1, 2, 24]",
    ),
    (
        "int First(int n) { static const int kept = n; return kept; }",
        "vector<int> v = {First(1), First(2)};",
        "[1, 1]",
    ),
    (
        "int F(int n) { int r = 0; switch (n) { case 1: r += 1; case 2: r += 2; break; default: r = 9; } return r; }",
        "vector<int> v = {F(1), F(2), F(3)};",
        "[3, 2, 9]",
    ),
    (
        "const int k = 1; namespace a { const int k = 2; } namespace ops { const int k = 3; }",
        "vector<int> v = {k, a::k};",
        "[3, 2]",
    ),
    (
        "enum Mode { A, B = 4, C }; enum class Side : int { L, R };",
        "vector<int> v = {A, C, static_cast<int>(Side::R)};",
        "[0, 5, 1]",
    ),
    (
        "struct P { int a; int b = 8; }; using Ps = vector<P>;",
        "Ps ps = {{1, 2}, {3}}; vector<int> v = {ps[0].b, ps.back().b};",
        "[2, 8]",
    ),
    ("vector<int> v = {1}; bool done = [] { v.push_back(2); return true; }();", "", "[1, 2]"),
    (
        "#define TWICE(...) __VA_ARGS__, __VA_ARGS__\n#define ALL(items...) {items}\n#define JOIN(a, b) a##b",
        "vector<int> JOIN(, v) = ALL(TWICE(1, 2), JOIN(3, 4));",
        "[1, 2, 1, 2, 34]",
    ),
    (
        "#define N 1\n#ifdef N\n#undef N\n#define N 2\n#else\n#define N 3\n#endif\n#if 0\n#define N 4\n#endif",
        "vector<int> v = {N};",
        "[2]",
    ),
    (
        "#ifdef DEBUG\nvoid Log() { std::cout << R\"(\")\" << '}'; }\n#endif\nMACRO(a)\nconst int k = 5;",
        "vector<int> v = {k};",
        "[5]",
    ),
];

#[test]
fn values() {
    for (before, body, expected) in VALUES {
        let body =
            format!("{body} Attr(\"a\").AttrType(OPTIONAL).ListInt({{v.begin(), v.end()}});");
        let source = read(op_def(&format!("using namespace std;\n{before}"), &body));
        let [op] = &source.op_defs[..] else { panic!("{body}: {:?}", source.unread) };
        assert_eq!(op.prototype.to_string(), format!("X(; a={expected})"), "{body}");
    }
}

/// What stands before the class, the constructor's statements, the text that is blamed, and why.
const NOT_JUDGED: &[(&str, &str, &str, &str)] = &[
    ("", "AddCommonInputs(*this);", "AddCommonInputs", "not defined"),
    ("", "COMMON_INPUTS;", "COMMON_INPUTS", "not defined"),
    ("", "auto unused = Setup();", "Setup", "not defined"),
    ("", r#"Input("x").DataType(kTypes);"#, "kTypes", "not defined"),
    ("", r#"Input("x").DataType({ge::DT_FLAOT});"#, "ge::DT_FLAOT", "not defined"),
    ("", r#"Input("x").DataType({ge::FORMAT_ND});"#, "ge::FORMAT_ND", "the right enum"),
    ("", r#"Input("x").Sparse();"#, "Sparse", "not understood"),
    ("", r#"auto x = Input("x"); x.ParamType(OPTIONAL);"#, "Input", "makes a copy"),
    ("", r#"if (kHasBias) Input("bias");"#, "kHasBias", "not defined"),
    ("", "#ifdef BIAS\nInput(\"bias\");\n#endif", "#ifdef BIAS", "depends on the build"),
    (
        "#ifdef A\n#define NAME \"a\"\n#else\n#define NAME \"b\"\n#endif",
        "Input(NAME);",
        "NAME",
        "depends on the build",
    ),
    (
        "#ifdef A\nconst auto kName = \"a\";\n#else\nconst auto kName = \"b\";\n#endif",
        "Input(kName);",
        "kName",
        "several definitions",
    ),
    (
        "void Add(OpDef&, int) {} void Add(OpDef&, float) {}",
        "Add(*this, 1);",
        "Add",
        "several definitions",
    ),
    ("namespace other { const auto kName = \"a\"; }", "Input(kName);", "kName", "not defined"),
    (
        "struct T { static const std::string kName; };",
        "Input(T::kName.c_str());",
        "T::kName",
        "not defined",
    ),
    (
        "std::string port = \"a\"; bool done = Rename(port);",
        "Input(port.c_str());",
        "Rename",
        "not defined",
    ),
    ("", "std::vector<int> v = {2, 1}; std::sort(v.begin(), v.end());", "std::sort", "not defined"),
    ("", "std::vector<int> v; Attr(\"a\").Int(v[0]);", "v[0]", "no such item"),
    ("", "throw 1;", "1", "not understood"),
    (
        "REGISTER_OP_AICORE_CONFIG(X, ascend950, Make);",
        "",
        "REGISTER_OP_AICORE_CONFIG",
        "from outside",
    ),
];

#[test]
fn what_is_not_understood_is_not_judged() {
    for (before, body, blamed, reason) in NOT_JUDGED {
        let text = op_def(before, body);
        let source = read(&text);
        let [unread] = &source.unread[..] else { panic!("{body}: {source:?}") };
        assert_eq!((unread.op_type.as_deref(), at(&text, unread.span)), (Some("X"), *blamed));
        assert!(unread.reason.contains(reason), "{body}: {}", unread.reason);
        assert!(source.op_defs.is_empty() && source.diagnostics.is_empty(), "{body}");
        assert!(source.notes.to_strings()[0].starts_with("not judged: 1 OpDef"));
    }
}

#[test]
fn a_class_that_cannot_be_run_is_not_judged() {
    for (text, reason) in [
        ("class X : public OpDef { X(const char* n) : OpDef(n) {} };", "no `OP_ADD`"),
        ("OP_ADD(X);", "not defined"),
        ("class X : public Base { X(const char* n) : Base(n) {} }; OP_ADD(X);", "not defined"),
        ("class X : public Base { X(const char* n) {} }; OP_ADD(X);", "its base"),
        ("class X : public OpDef { X(const char* n); }; OP_ADD(X);", "a constructor"),
        (
            "class X : public OpDef { int a = Init(); X(const char* n) : OpDef(n) {} }; OP_ADD(X);",
            "`Init`",
        ),
        ("FOREACH_OPDEF(A2, UNARY, Abs, ge::DT_FLOAT)", "not defined"),
    ] {
        let source = read(text);
        assert!(opwright_cann::may_register(text.as_bytes()) && source.op_defs.is_empty());
        assert!(source.unread[0].reason.contains(reason), "{text}: {:?}", source.unread);
    }
}
