//! The conversion framework, on a dialect whose one type becomes two values.

use xopt::arith;
use xopt::prelude::*;

use crate::{assert_says, xopt};

dialect!(name = "pair");

#[typedef(name = "pair.t")]
struct Pair {}

#[op(name = "pair.make", traits(Pure), format = "$first `,` $second attr-dict `:` type($result)")]
struct Make {
    first: Operand<I32>,
    second: Operand<I32>,
    result: Output<Pair>,
}

#[op(name = "pair.get", traits(Pure), format = "$pair `[` $index `]` attr-dict `:` type($pair)")]
struct Get {
    pair: Operand<Pair>,
    index: u32,
    result: Output<I32>,
}

/// Lowers to other ops of this dialect.
#[op(
    name = "pair.swap",
    traits(Pure, SameOperandsAndResultType),
    format = "$pair attr-dict `:` type($pair)"
)]
struct Swap {
    pair: Operand<Pair>,
    result: Output<Pair>,
}

#[op(name = "pair.spin", format = "attr-dict")]
struct Spin {}

fn get_part(op: Get, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let parts: [Value; 2] = cx.operands(ir);
    parts.get(op.index(ir) as usize).copied().ok_or("a pair has two parts".into())
}

/// Needs the original operand, which has been converted by now.
fn get_past_the_end(op: Get, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    ir.defined_by::<Make>(op.pair(ir)).ok_or("its pair is not made here")?;
    Ok(arith::constant(ir, Type::I32, -1))
}

/// Splits pairs.
#[pass(name = "split-pairs", consumes("pair"), produces("arith"))]
fn split_pairs(
    _: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /** Whether ops may stay. */
    partial: bool,
) -> Result {
    let conversion = Conversion::of(&["pair"])
        .split_type(|ty| Pair::of(ty).map(|_| smallvec![Type::I32; 2]))
        .rule(|_: Make, ir, cx| Ok(cx.operands::<2>(ir)))
        .rule(get_part)
        .rule(get_past_the_end)
        .rule(|op: Swap, ir, _| {
            let [first, second] = [0, 1].map(|index| Get::build(ir, op.pair(ir), index));
            Ok(Make::build(ir, second, first, Pair::new().into()))
        })
        .rule(|_: Spin, ir, _| Ok(Spin::build(ir)));
    if partial { conversion.partial(ir, cx) } else { conversion.full(ir) }
}

const STRUCTURE: &str = "
func.func private @swap(%p: !pair.t {t.mark}, %c: i1) -> !pair.t {
  cf.br ^first
^last(%q: !pair.t):
  %chosen = arith.select %c, %swapped, %q : !pair.t
  return %chosen : !pair.t
^first:
  %swapped = pair.swap %p : !pair.t
  cf.cond_br %c, ^last(%p : !pair.t), ^last(%swapped : !pair.t)
}
func.func @main(%a: i32, %b: i32) -> (i32, i32) {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = pair.make %a, %b : !pair.t
  %callee = func.constant @swap : (!pair.t, i1) -> !pair.t
  %thrice = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %start) -> !pair.t {
    %next = func.call_indirect %callee(%p, %true) : (!pair.t, i1) -> !pair.t
    scf.yield %next : !pair.t
  }
  %ordered = scf.while (%p = %thrice) : (!pair.t) -> !pair.t {
    %first = pair.get %p[0] : !pair.t
    %is_a = arith.cmpi eq, %first, %a : i32
    scf.condition(%is_a) %p : !pair.t
  } do {
  ^bb0(%p: !pair.t):
    %next = func.call @swap(%p, %true) : (!pair.t, i1) -> !pair.t
    scf.yield %next : !pair.t
  }
  %first = pair.get %ordered[0] : !pair.t
  %past = pair.get %start[2] : !pair.t
  return %first, %past : i32, i32
}";

const STUCK: &str = "func.func @f(%p: !pair.t) -> i32 {
  %third = pair.get %p[2] : !pair.t
  \"other.use\"(%p) : (!pair.t) -> ()
  return %third : i32
}";

#[test]
fn structure_converts_without_rules() {
    let (status, out, report) = xopt(&["--split-pairs", "--verify-each-rewrite"], STRUCTURE);
    assert_eq!(status, 0, "{report}");
    assert!(!out.contains("pair") && !out.contains("unrealized"), "{out}");
    assert_says(
        &out,
        &["@swap(%arg0: i32 {t.mark}, %arg1: i32 {t.mark}, %arg2: i1) -> (i32, i32)"],
    );
    assert_eq!(xopt(&["--run=main", "--engine=interp", "--arg=5", "--arg=7"], &out).1, "7\n-1\n");
}

#[test]
fn a_lowering_leads_to_native_code() {
    assert_says(
        &xopt(&["--emit=llvm"], STRUCTURE).1,
        &["define internal { i32, i32 } @swap(i32 %v0, i32 %v1, i1 %v2)"],
    );
}

#[test]
fn a_full_conversion_says_why_each_rule_declined() {
    let (status, _, report) = xopt(&["--split-pairs", "--allow-unregistered-dialect"], STUCK);
    assert_eq!(status, 1);
    let phrases = [
        "<stdin>:2:12: error: 'pair.get' op is not converted",
        "conversion::get_part declined: a pair has two parts",
        "conversion::get_past_the_end declined: its pair is not made here",
        "<stdin>:3:3: error: 'other.use' op is not converted",
        "what '!pair.t' becomes",
    ];
    assert_says(&report, &phrases);
}

#[test]
fn a_partial_conversion_leaves_one_cast() {
    let (status, out, remarks) =
        xopt(&["--split-pairs=partial", "--remarks", "--allow-unregistered-dialect"], STUCK);
    assert_eq!((status, out.matches("unrealized_conversion_cast").count()), (0, 1), "{out}");
    assert_says(&out, &["unrealized_conversion_cast %arg0, %arg1 : i32, i32 to !pair.t"]);
    assert_says(&remarks, &["remark: 'pair.get' op is not converted"]);
}

#[test]
fn casts_from_an_earlier_conversion_cancel() {
    let text = "func.func @f(%a: i32, %b: i32) -> i32 {
      %p = builtin.unrealized_conversion_cast %a, %b : i32, i32 to !pair.t
      %second = pair.get %p[1] : !pair.t
      return %second : i32
    }";
    assert_says(&xopt(&["--split-pairs"], text).1, &["{\n    return %arg1 : i32"]);
}

#[test]
fn a_rule_that_never_ends_is_named() {
    let phrases = [
        "'pair.spin' op is converted without end",
        "split_pairs at tools/xopt/tests/authoring/conversion.rs:",
    ];
    assert_says(&xopt(&["--split-pairs"], "pair.spin").2, &phrases);
}

#[test]
fn an_op_that_its_lowering_leaves_is_explained() {
    let text = "func.func @f(%c: i1) { affine.for %i = 0 to 2 { scf.if %c {} } return }";
    let phrases = [
        "the region around it must keep to one block",
        "'scf.if' op has no route",
        "'convert-scf-to-cf' leaves it",
    ];
    assert_says(&xopt(&["--lower-to=affine,cf,func"], text).2, &phrases);
}
