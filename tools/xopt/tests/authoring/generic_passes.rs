//! What the generic passes do for an outside dialect, and say to its author.

use std::ops::Range;

use xopt::ir::{Call, Callee};
use xopt::prelude::*;

use crate::{assert_says, xopt};

dialect!(name = "loose");

/// A call that widens and narrows integers by itself.
#[op(
    name = "loose.call",
    format = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)"
)]
struct LooseCall {
    callee: SymbolRef,
    inputs: Operands<AnyType>,
    results: Outputs<AnyType>,
}

#[interface]
impl Call for LooseCall {
    fn callee(&self, ir: &Ir) -> Callee {
        Callee::Symbol(Attr::symbol(LooseCall::callee(*self, ir)))
    }

    fn arguments(&self, ir: &Ir) -> Range<usize> {
        0..self.inputs(ir).len()
    }

    fn build_cast(&self, ir: &mut Ir, value: Value, to: Type) -> Option<Value> {
        let are_integers = ir.ty(value).is_int() && to.is_int();
        are_integers.then(|| xopt::arith::Builder::new(ir).cast(value, to, Sign::Signed))
    }
}

const CALLEES: &str = "func.func private @square(%x: i64) -> i64 {
  %0 = arith.muli %x, %x : i64
  return %0 : i64
}
func.func private @choose(%c: i1, %x: i64) -> i64 {
  cf.cond_br %c, ^same, ^double
^same:
  return %x : i64
^double:
  %0 = arith.addi %x, %x : i64
  return %0 : i64
}";

#[test]
fn the_inliner_asks_for_casts() {
    let text = format!(
        "{CALLEES} func.func @f(%c: i1, %x: i8) -> i32 {{
          %0 = loose.call @square(%x) : (i8) -> i16
          %1 = loose.call @choose(%c, %0) : (i1, i16) -> i32
          return %1 : i32
        }}"
    );
    assert!(!xopt(&["--inline"], &text).1.contains("loose.call"));
    for (condition, result) in [("--arg=1", "10000\n"), ("--arg=0", "20000\n")] {
        assert_eq!(xopt(&["--inline", "--run=f", condition, "--arg=-100"], &text).1, result);
    }
}

#[test]
fn a_call_with_no_cast_stays_as_it_was() {
    let text = format!(
        "{CALLEES} func.func @f(%c: i1, %x: i8) -> (f32, f32) {{
          %0 = loose.call @square(%x) : (i8) -> f32
          %1 = loose.call @choose(%c, %x) : (i1, i8) -> f32
          return %0, %1 : f32, f32
        }}"
    );
    let (_, out, err) = xopt(&["--inline=default-pipeline=strip-debuginfo", "--remarks"], &text);
    assert_eq!(out, xopt(&[], &text).1);
    assert_eq!(err.matches("the dialect has no cast for it").count(), 2, "{err}");
}

/// Its dialect has no way to build what it folds to.
#[op(name = "loose.answer", traits(Pure), format = "attr-dict")]
struct Answer {
    result: Output<I32>,
}

#[fold]
fn known_answer(_: Answer, _: &Folder) -> Option<Fold> {
    Some(Attr::from_i64(Type::I32, 42).into())
}

#[test]
fn a_fold_whose_constant_cannot_be_made_is_reported_once() {
    let function =
        |name| format!("func.func @{name}() -> i32 {{ %0 = loose.answer return %0 : i32 }}\n");
    let (status, out, err) =
        xopt(&["--canonicalize", "--canonicalize"], &["f", "g"].map(function).concat());
    assert_eq!((status, out.matches("loose.answer").count()), (0, 2));
    assert_eq!(err.matches("warning:").count(), 1, "{err}");
    assert_says(
        &err,
        &["<stdin>:1:30: warning: 'loose.answer' folds to a constant", "constant = ..."],
    );
}

#[op(
    name = "loose.graph",
    traits(Isolated, GraphRegions, NoTerminator),
    format = "$body attr-dict"
)]
struct Graph {
    body: Body,
}

#[test]
fn dead_cycles_in_a_graph_are_removed_and_live_ones_stay() {
    let graph = "%a = arith.muli %b, %b : i32
        %b = arith.muli %a, %a : i32
        %c = arith.addi %d, %d : i32
        %d = arith.shli %c, %c : i32
        vector.print %d : i32";
    for text in [format!("loose.graph {{ {graph} }}"), graph.into()] {
        let out = xopt(&["--canonicalize"], &text).1;
        assert_says(&out, &["arith.addi", "arith.shli"]);
        assert!(!out.contains("arith.muli"), "{out}");
    }
}
