//! The checker, on passes that are wrong on purpose.

use xopt::arith::{AddF, AddI, DivSI, ShRSI};
use xopt::prelude::*;

use crate::{assert_says, xopt};

/// Wrong for negative odd numbers.
#[pattern]
fn halve_by_shifting(op: DivSI, ir: &mut Ir) -> Option<Rewritten> {
    ir.const_i64(op.rhs(ir)).filter(|&divisor| divisor == 2)?;
    let one = xopt::arith::constant(ir, ir.ty(op.result(ir)), 1);
    let shift = ShRSI::build(ir, op.lhs(ir), one);
    Some(ir.replace_op(op, shift))
}

/// Wrong for -0.
#[pattern]
fn drop_added_zero(op: AddF, ir: &mut Ir) -> Option<Rewritten> {
    ir.const_float(op.rhs(ir)).filter(|float| float.is_zero())?;
    Some(ir.replace_op(op, op.lhs(ir)))
}

/// Applies wrong patterns among right folds.
#[pass(name = "wrong-patterns", per_scope)]
fn wrong_patterns(op: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[halve_by_shifting, drop_added_zero]).run(ir, op).map(drop)
}

/// Promises that no sum wraps.
#[pass(name = "wrong-flags")]
fn wrong_flags(op: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for sum in Vec::from_iter(ir.walk(op).of_kind::<AddI>()) {
        sum.set_overflow(ir, xopt::arith::Overflow::Nsw.into());
    }
    Ok(())
}

const PROGRAM: &str = "func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %same = arith.addi %x, %zero : i32
  %half = arith.divsi %same, %two : i32
  %still = arith.ori %half, %zero : i32
  %sum = arith.addi %still, %x : i32
  return %sum : i32
}";

/// The report on a pass that must be found wrong, and must be found so again by the reproducer.
#[track_caller]
fn report(pass: &str, input: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("reproducer.mlir");
    let flag = format!("--mlir-pass-pipeline-crash-reproducer={}", path.display());
    let (status, out, report) = xopt(&["--check-passes", "--cse", pass, "--cse", &flag], input);
    assert_eq!((status, &*out), (2, ""), "{report}");

    let reproducer = std::fs::read_to_string(&path).unwrap();
    let command = reproducer.lines().next().unwrap().replace('\'', "");
    let args: Vec<&str> =
        command.split(' ').skip_while(|word| *word != "%s").skip(1).chain([&*flag]).collect();
    assert_eq!(xopt(&args, &reproducer).0, 2, "{reproducer}");
    report
}

#[test]
fn names_the_pass_and_the_pattern() {
    assert_says(
        &report("--wrong-patterns", PROGRAM),
        &[
            "the pass 'wrong-patterns' changes what @f does",
            "argument 0 is -",
            "<stdin>:5:11: note: it first differs once authoring::wrong_rewrites::halve_by_shifting rewrites this 'arith.divsi'",
        ],
    );
}

#[test]
fn tries_negative_zero() {
    let input = "func.func @f(%x: f32) -> f32 {
      %zero = arith.constant 0.0 : f32
      %sum = arith.addf %x, %zero : f32
      return %sum : f32
    }";
    assert_says(
        &report("--wrong-patterns", input),
        &["before: 0.0", "after: -0.0", "drop_added_zero"],
    );

    let allowed = input.replace("%zero : f32", "%zero fastmath<nsz> : f32");
    assert_eq!(xopt(&["--check-passes", "--wrong-patterns"], &allowed).0, 0);
}

#[test]
fn finds_new_poison() {
    assert_says(
        &report("--wrong-flags", PROGRAM),
        &["after: poison", "no single fold or pattern is to blame"],
    );
}

#[test]
fn a_right_pass_gives_the_usual_output_and_a_count() {
    let (status, out, err) = xopt(&["--check-passes", "--canonicalize"], PROGRAM);
    assert_eq!((status, out), (0, xopt(&["--canonicalize"], PROGRAM).1));
    assert_eq!(err, "functions: 1 checked, 0 skipped, 0 unchanged\n");
}

/// Holds `before` with one piece of text replaced to `before` itself.
fn against(before: &str, from: &str, to: &str) -> (u8, String) {
    assert!(before.contains(from));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, before.replace(from, to)).unwrap();
    let (status, _, err) = xopt(&[&format!("--check-against={}", file.path().display())], before);
    (status, err)
}

#[track_caller]
fn assert_against(before: &str, (from, to): (&str, &str), status: u8, phrase: &str) {
    let (actual, report) = against(before, from, to);
    assert_eq!(actual, status, "{report}");
    assert_says(&report, &[phrase]);
}

#[test]
fn overlaps_buffers_unless_they_are_noalias() {
    let before = "func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %y: i32) -> i32 {
      affine.store %x, %a[1] : memref<4xi32>
      affine.store %y, %b[0] : memref<4xi32>
      %again = affine.load %a[1] : memref<4xi32>
      return %again : i32
    }";
    let forward = ("return %again", "return %x");
    assert_against(before, forward, 2, "argument 1, which starts 4 bytes into argument 0");
    assert_against(
        &before.replace("%b: memref<4xi32>", "%b: memref<4xi32> {llvm.noalias}"),
        forward,
        0,
        "1 checked",
    );
    assert_against(before, ("%b[0]", "%b[3]"), 2, "the memory of argument 1 at [0]");
}

#[test]
fn runs_parallel_loops_in_reverse() {
    let before = "func.func @f(%a: memref<5xi32>) {
      affine.for %i = 0 to 4 {
        %x = affine.load %a[%i] : memref<5xi32>
        affine.store %x, %a[%i + 1] : memref<5xi32>
      }
      return
    }";
    let (plain, parallel) = ("for %i = 0 to 4", "parallel (%i) = (0) to (4)");
    assert_against(before, (plain, parallel), 2, "when parallel loops run in reverse");
    assert_against(
        &before.replace(plain, parallel),
        ("%i + 1", "%i"),
        3,
        "the order of a parallel loop",
    );
}

#[test]
fn watches_output_calls_globals_and_assertions() {
    let before = r#"func.func private @outside(i32)
    memref.global @g : memref<i32> = dense<7>
    func.func @f(%x: i32, %y: i32, %ok: i1) {
      vector.print %x : i32
      func.call @outside(%x) : (i32) -> ()
      %g = memref.get_global @g : memref<i32>
      memref.store %x, %g[] : memref<i32>
      cf.assert %ok, "bad"
      return
    }"#;
    assert_against(before, ("print %x", "print %y"), 2, "line 1 of the output");
    assert_against(before, ("@outside(%x)", "@outside(%y)"), 2, "operand 0 of @outside");
    assert_against(before, ("memref.store", "//"), 2, "the memory of @g");
    assert_against(before, ("cf.assert", "//"), 2, "how the run ends");
    assert_against(before, ("cf.assert", "cf.nonsense"), 1, "error:");
}

#[test]
fn allows_anything_for_what_was_undefined() {
    let before = "func.func @f(%x: i32) -> i32 {
      %one = arith.constant 1 : i32
      %q = arith.divui %x, %x : i32
      return %q : i32
    }";
    let (divide, constant) = ("arith.divui %x, %x", "arith.constant 1");
    assert_against(before, (divide, constant), 0, "1 checked");
    assert_against(before, (divide, "ub.poison"), 2, "after: poison");
    assert_against(
        &before.replace(divide, "ub.poison"),
        ("return %q", "return %x"),
        0,
        "1 checked",
    );
    assert_against(
        &before.replace(divide, "arith.constant 01"),
        ("arith.constant 01", divide),
        2,
        "division by zero",
    );
    let never = before.replace("constant 1", "constant 0").replace("%x, %x", "%x, %one");
    assert_against(
        &never,
        ("return %q", "return %x"),
        3,
        "1 skipped, such as @f: it was undefined on every input",
    );
}

#[test]
fn stays_quick_on_a_view_far_larger_than_its_buffer() {
    let before = "func.func @f(%m: memref<4xi8>, %n: index) -> memref<?x?xi8, strided<[0, 1]>> {
      %view = memref.reinterpret_cast %m to offset: [0], sizes: [%n, %n], strides: [0, 1]
        : memref<4xi8> to memref<?x?xi8, strided<[0, 1]>>
      return %view : memref<?x?xi8, strided<[0, 1]>>
    }";
    assert_against(before, ("return", "%unused = ub.poison : i1\nreturn"), 0, "1 checked");
}

#[test]
fn another_tool_may_subtract_the_bounds_of_an_empty_loop() {
    let before = "func.func @f(%a: memref<8xi32>, %n: index, %x: i32) {
      affine.for %i = 2 to %n { affine.store %x, %a[%i] : memref<8xi32> }
      return
    }";
    let from = "2 to %n { affine.store %x, %a[%i]";
    let shifted = "0 to affine_map<()[n] -> (n - 2)>()[%n] { affine.store %x, %a[%i + 2]";
    assert_against(before, (from, shifted), 0, "1 checked");
    assert_against(
        before,
        (from, &shifted.replace("n - 2", "n - 3")),
        2,
        "the memory of argument 0",
    );
}

#[test]
fn a_changed_signature_is_a_difference() {
    let before = "func.func @f(%x: i32) -> i32 { return %x : i32 }";
    assert_against(before, ("-> i32 { return %x : i32", "{ return"), 2, "its type changed");
}

#[test]
fn only_what_can_be_seen_of_a_constant_counts() {
    let before = "memref.global \"private\" constant @k : memref<i32> = dense<1>
    func.func @f(%x: i32) -> i32 {
      %table = memref.get_global @k : memref<i32>
      %k = memref.load %table[] : memref<i32>
      %y = arith.shli %x, %k : i32
      return %y : i32
    }";
    let doubled = before.replace("shli", "muli").replace("dense<1>", "dense<2>");
    assert_against(before, (before, &doubled), 0, "1 checked");
    assert_against(before, ("dense<1>", "dense<2>"), 2, "does something else");
}

#[test]
fn the_last_bit_of_a_math_function_is_open() {
    let before = "func.func @f() -> f64 {
      %one = arith.constant 1.0 : f64
      %e = math.exp %one : f64
      return %e : f64
    }";
    for (value, status) in [("2.7182818284590455", 0), ("2.718281828459045", 0), ("2.71828", 2)] {
        let folded = format!("arith.constant {value}");
        assert_against(before, ("math.exp %one", &folded), status, "1 checked");
    }
}

#[test]
fn a_few_inputs_that_agree_do_not_make_a_check() {
    let before = "func.func @f(%x: f32) -> f32 {
      %y = arith.addf %x, %x fastmath<contract> : f32
      return %y : f32
    }";
    assert_against(before, ("addf", "subf"), 3, "the check is incomplete");
}

#[test]
fn outside_code_relies_on_conventions() {
    let before = "func.func @f(%x: i8 {llvm.signext}) { return }";
    assert_against(before, ("signext", "zeroext"), 2, "its calling convention changed");
}
