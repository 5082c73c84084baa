//! Work on whole modules: symbols and their users, linking, and moves between functions.

use xopt::func::{self, Func};
use xopt::ir::{ParseOptions, Source};
use xopt::prelude::*;

use crate::{assert_says, xopt};

fn read(name: &str, text: &str) -> Ir {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let ir = Ir::parse(&Source::new(name, text), &options).unwrap();
    ir.verify().unwrap();
    ir
}

fn symbol(ir: &Ir, name: &str) -> Op {
    ir.walk(ir.root()).find(|&op| ir.symbol_name(op) == Some(name.into())).unwrap()
}

fn find(ir: &Ir, name: &str) -> Op {
    ir.walk(ir.root()).find(|&op| ir.name(op).as_str() == name).unwrap()
}

#[track_caller]
fn run(ir: &Ir, function: &str, argument: i64) -> i64 {
    ir.verify().unwrap();
    let args = [Attr::from_i64(Type::I64, argument)];
    let results = xopt::interp::run(ir, function, &args, Default::default(), &mut Vec::new());
    results.unwrap()[0].to_i64().unwrap()
}

const REFERENCES: &str = r#"func.func private @f()
func.func @user() {
  call @f() : () -> ()
  "t.deep"() {list = [{key = @f}]} : () -> ()
  %0 = "t.typed"() : () -> tensor<1xf32, @f>
  "t.path"() {to = @inner::@f} : () -> ()
  return
}
module @inner {
  func.func private @f()
  "t.shadowed"() {to = @f} : () -> ()
}"#;

#[test]
fn users_are_found_in_attributes_and_types_and_by_scope() {
    let ir = read("a", REFERENCES);
    let users = |op| Vec::from_iter(ir.symbol_users(op).iter().map(|&it| ir.name(it).as_str()));
    let inner = symbol(&ir, "inner");
    assert_eq!(users(symbol(&ir, "f")), ["func.call", "t.deep", "t.typed"]);
    assert_eq!(users(ir.symbol_in(inner, "f".into()).unwrap()), ["t.path", "t.shadowed"]);
    assert_eq!(users(inner), ["t.path"]);
    assert!(users(symbol(&ir, "user")).is_empty());
}

#[test]
fn renaming_changes_only_the_references_to_that_symbol() {
    let mut ir = read("a", REFERENCES);
    ir.rename_symbol(symbol(&ir, "f"), "g".into()).unwrap();
    ir.rename_symbol(symbol(&ir, "inner"), "nested".into()).unwrap();
    ir.verify().unwrap();
    let renamed = REFERENCES.replacen("@f", "@g", 4).replace("@inner", "@nested");
    assert_eq!(ir.to_string(), read("b", &renamed).to_string());
}

#[test]
fn renaming_declines_a_taken_name_and_a_reference_that_it_cannot_follow() {
    let refusal = |more: &str, name: &str| {
        let mut ir = read("a", &format!("{REFERENCES}\n{more}"));
        let before = ir.to_string();
        let error = ir.rename_symbol(symbol(&ir, "f"), name.into()).unwrap_err();
        assert_eq!(ir.to_string(), before);
        error.to_string()
    };
    assert_says(&refusal("", "user"), &["cannot be renamed to 'user'", "a:2:1: note"]);
    let opaque = r#""t.op"() {to = #t.ref<@f>} : () -> ()"#;
    assert_says(&refusal(opaque, "g"), &["a:13:1: note: this may refer to it"]);
}

const MAIN: &str = "func.func private @scale(i64) -> i64
func.func private @helper(%x: i64) -> i64 {
  %one = arith.constant 1 : i64
  %0 = arith.addi %x, %one : i64
  return %0 : i64
}
memref.global @factor : memref<i64>
func.func @main(%x: i64) -> i64 {
  %0 = call @helper(%x) : (i64) -> i64
  %1 = call @scale(%0) : (i64) -> i64
  return %1 : i64
}";

const LIBRARY: &str = "memref.global @factor : memref<i64> = dense<10>
func.func private @helper() -> i64 {
  %0 = memref.get_global @factor : memref<i64>
  %1 = memref.load %0[] : memref<i64>
  return %1 : i64
}
func.func @scale(%x: i64) -> i64 {
  %0 = call @helper() : () -> i64
  %1 = arith.muli %x, %0 : i64
  return %1 : i64
}";

#[test]
fn linking_keeps_private_names_apart_and_joins_declarations_to_definitions() {
    for [first, second] in [[MAIN, LIBRARY], [LIBRARY, MAIN]] {
        let mut ir = read("a", first);
        ir.link(read("b", second)).unwrap();
        assert_eq!(run(&ir, "main", 4), 50);
        assert_eq!(ir.to_string().matches("func.func").count(), 4, "{ir}");
    }
}

#[test]
fn a_private_definition_makes_way_for_a_public_name_and_meets_no_declaration() {
    let mut ir = read("a", MAIN);
    let other = "func.func @helper(%x: i64) -> i64 { return %x : i64 }
        func.func private @scale(%x: i64) -> i64 { return %x : i64 }";
    ir.link(read("b", other)).unwrap();
    assert!(ir.is_declaration(symbol(&ir, "scale")));
    ir.link(read("c", LIBRARY)).unwrap();
    assert_eq!([run(&ir, "main", 4), run(&ir, "helper", 4)], [50, 4]);
}

#[test]
fn a_clash_has_both_places_and_changes_nothing() {
    let clash = |other: &str| {
        let mut ir = read("a", MAIN);
        let before = ir.to_string();
        let error = ir.link(read("b", other)).unwrap_err();
        assert_eq!(ir.to_string(), before);
        error.to_string()
    };
    let twice = clash("\nfunc.func @main() { return }");
    assert_says(&twice, &["b:2:1: error: 'main' is defined twice", "a:8:1: note"]);
    assert_says(&clash("func.func @scale() { return }"), &["'scale' has two types", "a:1:1: note"]);
    assert_says(
        &clash("func.func @factor() { return }"),
        &["is both a 'func.func' and a 'memref.global'"],
    );
}

#[test]
fn linked_modules_keep_their_own_resources_and_large_constants() {
    let module = |name: &str, byte: u8| {
        let large =
            Vec::from_iter((0..200).map(|it| (it + i64::from(byte)).to_string())).join(", ");
        let text = format!(
            "func.func @{name}(%x: i64) -> i64 {{
              %0 = arith.constant dense_resource<blob> : vector<1xi64>
              %1 = vector.extract %0[0] : i64 from vector<1xi64>
              %2 = arith.constant dense<[{large}]> : vector<200xi64>
              %3 = vector.extract %2[100] : i64 from vector<200xi64>
              %4 = arith.addi %1, %3 : i64
              return %4 : i64
            }}
            {{-# dialect_resources: {{ builtin: {{ blob: \"0x080000000{byte}00000000000000\" }} }} #-}}"
        );
        read(name, &text)
    };
    let mut ir = module("a", 1);
    ir.link(module("b", 2)).unwrap();
    assert_eq!([run(&ir, "a", 0), run(&ir, "b", 0)], [102, 104]);
}

#[test]
fn the_command_links_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("library.mlir");
    let flag = format!("--link={}", path.display());
    assert_says(&xopt(&[&flag], MAIN).2, &["library.mlir"]);
    std::fs::write(&path, LIBRARY).unwrap();
    assert_eq!(xopt(&[&flag, "--inline", "--run=main", "--arg=4"], MAIN).1, "50\n");
    let (status, _, err) = xopt(&[&flag, &flag], MAIN);
    assert_eq!(status, 1);
    assert_says(&err, &["library.mlir:7:1: error: 'scale' is defined twice"]);
}

const BRANCHES: &str = "func.func @from(%x: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %is_negative = arith.cmpi slt, %x, %zero : i64
  cf.cond_br %is_negative, ^negate, ^end(%x : i64)
^negate:
  %negated = arith.subi %zero, %x : i64
  cf.br ^end(%negated : i64)
^end(%result: i64):
  return %result : i64
}
func.func private @to(i64) -> i64";

#[test]
fn a_body_moves_into_another_function() {
    let mut ir = read("a", BRANCHES);
    let [from, to] = ["from", "to"].map(|name| symbol(&ir, name));
    ir.move_blocks(ir.region(from, 0), ir.region(to, 0), None);
    assert!(ir.function_body(from).is_none());
    ir.erase_op(from);
    assert_eq!([run(&ir, "to", -3), run(&ir, "to", 5)], [3, 5]);
}

#[test]
fn a_block_is_inlined_into_another_function() {
    let mut ir = read("a", MAIN);
    let helper = ir.cast::<Func>(symbol(&ir, "helper")).unwrap();
    let block = ir.entry_block(helper.body(&ir)).unwrap();
    let ty = helper.function_type(&ir);
    let copy = Func::build(&mut ir, "copy".into(), ty);
    let entry = ir.append_block(copy.body(&ir), &[Type::I64]);
    ir.inline_block(block, Point::End(entry), &[ir.args(entry)[0]]);
    assert_eq!(run(&ir, "copy", 4), 5);
}

const LOOP: &str = "func.func @sum(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %0 = scf.for %i = %zero to %n step %one iter_args(%total = %zero) -> i64 : i64 {
    %1 = scf.execute_region -> i64 {
      %is_first = arith.cmpi eq, %i, %zero : i64
      cf.cond_br %is_first, ^first, ^later
    ^first:
      scf.yield %n : i64
    ^later:
      %more = arith.addi %total, %i : i64
      scf.yield %more : i64
    }
    scf.yield %1 : i64
  }
  return %0 : i64
}";

#[test]
fn regions_are_outlined_with_their_arguments_and_captures() {
    let mut ir = read("a", LOOP);
    assert_eq!(run(&ir, "sum", 5), 15);
    for owner in ["scf.execute_region", "scf.for"].map(|name| find(&ir, name)) {
        let region = ir.region(owner, 0);
        func::outline(&mut ir, region, "part").unwrap();
        assert_eq!(run(&ir, "sum", 5), 15);
    }
    let phrases = ["func.func private @part(", "func.func private @part_0(", "func.call @part_0("];
    assert_says(&ir.to_string(), &phrases);
}

#[test]
fn a_region_with_no_known_exit_is_not_outlined() {
    let mut ir =
        read("a", r#"func.func @f() { "t.op"() ({ "t.end"() : () -> () }) : () -> () return }"#);
    let before = ir.to_string();
    let region = ir.region(find(&ir, "t.op"), 0);
    assert!(func::outline(&mut ir, region, "part").is_none());
    assert_eq!(ir.to_string(), before);
}
