//! After an error the parser goes on, and reports only errors that stand by themselves.

use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, Severity, Source};

use crate::parse;

/// The lines that have errors.
fn lines(error: &Diagnostic) -> Vec<u32> {
    let errors = error.messages().iter().filter(|it| it.severity == Severity::Error);
    errors.map(|it| it.loc.position().unwrap().1).collect()
}

/// Exactly the lines that are marked have an error, and the first is that of a parser that stops.
#[track_caller]
fn check(text: &str) {
    let marked = (1..).zip(text.lines()).filter(|it| it.1.ends_with("// wrong")).map(|it| it.0);
    let source = Source::new("test", text);
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let all = Ir::parse(&source, &options).unwrap_err();
    assert_eq!(lines(&all), Vec::from_iter(marked), "{all}");
    options.max_errors = 1;
    let first = Ir::parse(&source, &options).unwrap_err();
    assert_eq!(lines(&first).len(), 1, "{first}");
    assert!(all.to_string().starts_with(&first.to_string()), "{all}");
}

#[test]
fn later_ops_and_later_modules_are_read() {
    check(
        r#"module {
  %a = "t.def"() : () -> i3x // wrong
  "t.fine"() : () -> ()
  "t.use"( : () -> () // wrong
}
module {
  nothing.known 1, 2 // wrong
}"#,
    );
}

#[test]
fn what_a_skipped_op_defines_fits_any_use() {
    check(
        r#""t.early"(%b#1) : (f32) -> ()
%a, %b:2 = "t.def"() {x = } : () -> (i32, i32, f32) // wrong
"t.use"(%a, %b#1) : (i32, f32) -> ()
"t.use"(%a) : (i64) -> ()
"t.use"(%never) : (i64) -> () // wrong"#,
    );
}

#[test]
fn a_skipped_alias_is_not_missed() {
    check(
        r#"#map = affine_map<(d0) -> (d1)> // wrong
!pair = tuple<i32 i32> // wrong
%0 = "t.def"() {map = #map} : () -> i32
"t.def"(%0) : (i32) -> !pair
"t.def"() : () -> !other // wrong"#,
    );
}

#[test]
fn an_op_with_a_wrong_head_is_skipped_with_its_regions() {
    check(
        r#"%0 = nothing.known(%x: i32) { // wrong
  "t.use"(%x) : (i32) -> ()
  "t.loop"() ({
  ^bb0(%i: index):
    "t.use"(%i) : (index) -> ()
  }) : () -> ()
}
"t.use"(%0) : (i32) -> i // wrong"#,
    );
}

#[test]
fn blocks_are_still_found() {
    check(
        r#""t.graph"() ({
  "t.br"(1)[^next] : () -> () // wrong
^next(%x: i32):
  "t.br"(%x)[^last] : (i64) -> () // wrong
^last:
  "t.end"() : () -> ()
}) : () -> ()"#,
    );
}

#[test]
fn a_wrong_block_header_hides_no_later_op() {
    check(
        r#""t.graph"() ({
  "t.br"()[^last] : () -> ()
^next(%x: 7): // wrong
  "t.use"(%x) : (i32) -> ()
^last:
  "t.end"() : () -> ()
}) : () -> ()
"t.use"() : () // wrong"#,
    );
}

#[test]
fn an_open_bracket_or_string_costs_one_error() {
    check("module {\n  \"t.a\"() {x = [1, 2} : () -> () // wrong\n  \"t.b\"() : () -> ()\n}");
    check("module {\n  \"t.a\"() {x = 1 : () -> () // wrong\n  \"t.b\"() : () -> ()\n}");
    check("module {\n  \"t.a() : () -> () // wrong\n  \"t.b\"() : () -> ()\n}");
}

#[test]
fn a_missing_name_or_a_stray_token_makes_no_use_wrong() {
    let user = "\n  \"t.use\"(%a) : (i8) -> ()\n}\n\"t.b\"() : 1 // wrong";
    check(&format!("module {{ // wrong\n  = \"t.a\"() : () -> i8{user}"));
    check(&format!("module {{\n  %a = \"t.a\"() : () -> i1 i8 // wrong{user}"));
}

#[test]
fn a_missing_brace_costs_one_error() {
    check(
        r#"module {
  module // wrong
    %a = "t.a"() : () -> i8
  }
  "t.b"() : 1 // wrong
}"#,
    );
}

#[test]
fn there_are_at_most_twenty_errors() {
    let text = "\"t.op\"() : () -> 1\n".repeat(50);
    let source = Source::new("test", text);
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    assert_eq!(lines(&Ir::parse(&source, &options).unwrap_err()), Vec::from_iter(1..=20));
}

#[test]
fn a_missing_dialect_is_reported_once() {
    let error = "\"t.a\"() : () -> ()\n\"t.b\"() : () -> ()".parse::<Ir>().unwrap_err();
    assert_eq!(error.messages().len(), 1, "{error}");
}

#[test]
fn any_damage_to_one_line_ends_in_few_errors() {
    let text = r#"#one = 1 : i32
module @outer {
  %0:2 = "t.def"() {a = #one, b = [1, "two"]} : () -> (i32, tuple<f32>)
  "t.graph"(%0#0) ({
  ^bb0(%x: i32):
    %1 = builtin.unrealized_conversion_cast %x : i32 to i64
    "t.br"(%1)[^bb1] : (i64) -> ()
  ^bb1(%y: i64):
    "t.end"(%y, %0#1) : (i64, tuple<f32>) -> ()
  }) : (i32) -> ()
  "t.use"(%0#0) : (i32) -> ()
}
"t.last"() : () -> ()"#;
    parse(text).unwrap();
    let mut noisy = Vec::new();
    for at in 0..text.len() {
        let damaged = [&text[..at], &text[at + 1..]].concat();
        if let Err(error) = parse(&damaged)
            && error.messages().iter().filter(|it| it.severity == Severity::Error).count() > 2
        {
            noisy.push(format!("without byte {at}: {error}"));
        }
    }
    assert!(noisy.is_empty(), "{}", noisy.join("\n"));
}
