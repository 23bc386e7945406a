//! Tests of the places and the pragmas that a unit gives, which no command shows directly.

use lang_c::ast::Expression;
use lang_c::visit::{self, Visit};

use super::*;

fn read_source(text: &str) -> (Vec<Unit>, Sources) {
    let mut sources = Sources::default();
    let mut errors = Vec::new();
    let options = Options::default();
    let units = read("p.c", text, None, &options, &mut sources, &mut errors);
    (units.unwrap_or_else(|| panic!("{errors:?}")), sources)
}

/// Returns the source text of each expression, outermost first.
fn expressions(text: &str) -> Vec<String> {
    struct Spans(Vec<lang_c::span::Span>);
    impl<'ast> Visit<'ast> for Spans {
        fn visit_expression(&mut self, it: &'ast Expression, span: &'ast lang_c::span::Span) {
            self.0.push(*span);
            visit::visit_expression(self, it, span);
        }
    }
    let (units, sources) = read_source(text);
    let mut spans = Spans(Vec::new());
    spans.visit_translation_unit(&units[0].syntax);
    let snippet = |&span| sources.snippet(units[0].span(span)).to_owned();
    let mut snippets: Vec<String> = spans.0.iter().map(snippet).collect();
    snippets.dedup();
    snippets
}

/// Returns the pragmas of the loop that follows `lines`.
fn pragmas(lines: &str) -> Vec<PragmaKind> {
    let (units, _) = read_source(&format!("void f(void) {{\n{lines}\nfor (;;) {{}}\n}}"));
    let pragmas = units[0].pragmas_before(units[0].text().find("for").unwrap());
    pragmas.iter().map(|pragma| pragma.kind.clone()).collect()
}

fn directive(words: &str) -> Directive {
    match pragmas(&format!("#pragma omp {words}")).as_slice() {
        [PragmaKind::OpenMp(directive)] => directive.clone(),
        other => panic!("{words}: {other:?}"),
    }
}

#[test]
fn columns_survive_comments_tabs_and_joined_lines() {
    assert_eq!(
        expressions("int x =\ta /* ö */  +   \\\n  b[1];"),
        ["a /* ö */  +   \\\n  b[1]", "a", "b[1]", "b", "1"]
    );
}

#[test]
fn what_a_macro_makes_points_at_its_use() {
    let macros = "#define N 100\n#define SUM(a, b) (a + b)\n";
    assert_eq!(
        expressions(&format!("{macros}int x = SUM(p,\n q) + r[N] + p;")),
        [
            "SUM(p,\n q) + r[N] + p",
            "SUM(p,\n q) + r[N]",
            "SUM(p,\n q)",
            "r[N]",
            "r",
            "N",
            "p"
        ]
    );
}

#[test]
fn a_line_directive_does_not_move_a_place() {
    assert_eq!(
        expressions("#line 1 \"p.y\"\nint x = 5;\n# 90\nint y = __LINE__;"),
        ["5", "__LINE__"]
    );
}

#[test]
fn stored_sources_give_the_same_text_and_name_no_temporary_file() {
    let (units, sources) = read_source("#include <stdio.h>\n#include <limits.h>\nint x = INT_MAX;");
    let names: Vec<&str> = sources.names().collect();
    assert_eq!(
        names,
        [
            "p.c",
            "<stddef.h>",
            "<stdio.h>",
            "<preprocessed p.c>",
            "<library.c>"
        ]
    );
    let stored = read_stored(&sources).unwrap();
    assert_eq!(stored[0].text(), units[0].text());
    assert!(stored[0].text().ends_with("int x = 2147483647;"));
    assert!(stored[1].is_library && !stored[0].is_library);
}

#[test]
fn a_pragma_sees_the_macros_that_are_defined_where_it_stands() {
    let lines = "#define N 2\n#pragma unroll N\n#undef N\n#define N (3 * 4)\n\
        #define HINT(words) _Pragma(#words)\nHINT(GCC unroll N)\n#pragma GCC unroll 0";
    assert_eq!(pragmas(lines), [2, 12, 1].map(PragmaKind::Unroll));
}

#[test]
fn clauses_are_read_after_their_macros_are_expanded() {
    let lines = "#define DEPTH 2\n#define SUMS s, t\n#define max(a, b) a\n\
        #pragma omp target teams distribute parallel for simd collapse(DEPTH) \\\n\
        map(to: a[0:n]), private(i, j) firstprivate(k) reduction(+: SUMS) reduction(max: m)";
    let sum = ReductionOperator::Sum;
    let reductions = [(sum, "s"), (sum, "t"), (ReductionOperator::Max, "m")];
    let expected = Directive {
        constructs: vec![
            Construct::Target,
            Construct::Team,
            Construct::Loop,
            Construct::Simd,
        ],
        collapse: Some(2),
        private: vec!["i".into(), "j".into()],
        firstprivate: vec!["k".into()],
        reductions: reductions.map(|(it, name)| (it, name.into())).into(),
        ..Directive::default()
    };
    assert_eq!(pragmas(lines), [PragmaKind::OpenMp(expected)]);
}

#[test]
fn a_clause_that_is_not_known_to_be_harmless_is_named() {
    for (clause, name) in [
        ("lastprivate(i) linear(k)", "lastprivate"),
        ("ordered", "ordered"),
        ("reduction(mine: a)", "reduction"),
    ] {
        let other = directive(&format!("for {clause}")).other_clause;
        assert_eq!(other.as_deref(), Some(name));
    }
    assert_eq!(directive("critical (name)").other_clause, None);
    assert_eq!(directive("ordered").constructs, [Construct::Critical]);
    assert_eq!(directive("single nowait"), Directive::default());
}

#[test]
fn a_pragma_is_dropped_only_if_it_cannot_change_a_result() {
    for harmless in ["omp barrier", "omp target update to(a)", "scop", "unroll"] {
        assert_eq!(pragmas(&format!("#pragma {harmless}")), []);
    }
    for harmful in [
        "omp metadirective",
        "omp for private(i",
        "omp parallel default(firstprivate)",
        "scalar_storage_order big-endian",
    ] {
        let found = pragmas(&format!("#pragma {harmful}"));
        assert!(
            matches!(found[..], [PragmaKind::Unsupported(_)]),
            "{harmful}"
        );
    }
}

#[test]
fn packing_is_pushed_and_popped() {
    let (units, _) = read_source(
        "int A;\n#pragma pack(push, 1)\nint B;\n#pragma pack(pop)\nint C;\n\
        #pragma pack(2)\nint D;\n#pragma pack()\nint E;",
    );
    let is_packed = |name| {
        units[0]
            .packing_at(units[0].text().find(name).unwrap())
            .is_some()
    };
    assert_eq!(
        ["A", "B", "C", "D", "E"].map(is_packed),
        [false, true, false, true, false]
    );
}

#[test]
fn what_the_parser_lacks_is_rewritten() {
    for (written, parsed) in [
        (
            ";main(n) register n; { static k; }",
            "int main(n) register int n; { static int k; }",
        ),
        ("void f() { a: int x; b: }", "void f() { a:; int x; b:; }"),
        ("int *p = (int[1]){};", "int *p = (int[1]){0};"),
        (
            "struct __attribute__((packed)) s { _Alignas(8) int a; };",
            "struct s { __attribute__((aligned(8))) int a; } __attribute__((packed));",
        ),
        (
            "int n = __alignof__(n);",
            "int n = __alignof__(__typeof(n));",
        ),
        (
            "void f() { __attribute__((fallthrough)); }",
            "void f() {; }",
        ),
        (r#"char *s = "\e\%\u00e9\\e";"#, r#"char *s = "\033%é\\e";"#),
        (
            "typedef int n; int f(n n) { return (n) - 1; } int k = (n) - 1;",
            "typedef int n; int f(n n) { return ((n)) - 1; } int k = (n) - 1;",
        ),
    ] {
        assert_eq!(read_source(written).0[0].text(), parsed);
    }
}

#[test]
fn what_only_looks_like_that_is_left_alone() {
    for written in [
        "typedef int T; T (*f)(void); static T x; struct s { int a : 1; } const y;",
        "int a[] = {1}; enum { A } e; void f(void) {} int (g)(void) {}",
        "typedef int T; void f(int c) { int T = c ? 1 : T * 2; if (T) {} g(); }",
    ] {
        assert_eq!(read_source(written).0[0].text(), written);
    }
}
