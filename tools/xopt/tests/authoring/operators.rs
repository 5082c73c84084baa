//! What an op gets by declaring what it computes, and nothing else.

use xopt::prelude::*;

use crate::{assert_says, xopt};

dialect!(name = "alu", constant = xopt::arith::materialize);

/// A promise, under LLVM's keyword but with a number of its own.
#[attribute(name = "alu.wrap", flags = ",", arithmetic)]
enum Wrap {
    Nsw = 4,
}

macro_rules! binary_ops {
    ($($op:ident = $name:literal, $operator:expr;)*) => {$(
        #[op(
            name = $name,
            traits(SameOperandsAndResultType),
            format = "($wrap^)? $lhs `,` $rhs attr-dict `:` type($result)",
            computes = $operator
        )]
        struct $op {
            lhs: Operand<AnyType>,
            rhs: Operand<AnyType>,
            wrap: Defaulted<Flags<Wrap>>,
            result: Output<AnyType>,
        }
    )*};
}

binary_ops! {
    Plus = "alu.plus", Operator::Add;
    Modulo = "alu.modulo", Operator::Rem(Sign::Unsigned);
}

#[track_caller]
fn output(flags: &[&str], input: &str) -> String {
    let (status, out, err) = xopt(flags, input);
    assert_eq!(status, 0, "{err}");
    out + &err
}

#[test]
fn it_folds_and_runs() {
    let text = "func.func @f(%x: i8) -> (i8, i8, i8) {
      %c = arith.constant 100 : i8
      %0 = alu.plus %c, %c : i8
      %1 = alu.plus %x, %c : i8
      %2 = alu.plus <nsw> %x, %c : i8
      return %0, %1, %2 : i8, i8, i8
    }";
    assert_says(&output(&["--canonicalize"], text), &["arith.constant -56"]);
    assert_eq!(output(&["--run=f", "--arg=27"], text), "-56\n127\n127\n");
    assert_eq!(output(&["--run=f", "--arg=28"], text), "-56\n-128\npoison\n");
}

#[test]
fn it_has_ranges() {
    let text = "func.func @f(%x: i32) -> (i1, i1) {
      %c9 = arith.constant 9 : i32
      %c10 = arith.constant 10 : i32
      %digit = alu.modulo %x, %c10 : i32
      %0 = arith.cmpi ult, %digit, %c10 : i32
      %1 = arith.cmpi ult, %digit, %c9 : i32
      return %0, %1 : i1, i1
    }";
    assert_says(&output(&["--int-range-optimizations"], text), &["return %true, %1"]);
}

const LOOP: &str = "func.func @f(%n: index, %x: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %c0) -> index {
    %step = alu.modulo %x, DIVISOR : index
    %next = alu.plus %s, %step : index
    scf.yield %next : index
  }
  return %sum : index
}";

#[test]
fn it_is_speculated_only_where_it_is_defined() {
    let is_hoisted = |divisor| {
        let text = output(&["--loop-invariant-code-motion"], &LOOP.replace("DIVISOR", divisor));
        text.find("alu.modulo") < text.find("scf.for")
    };
    assert!(is_hoisted("%c3"));
    assert!(!is_hoisted("%n"));
}

#[test]
fn scalar_evolution_reads_it() {
    let flags = ["--scev-simplify", "--canonicalize", "--check-passes"];
    let text = output(&flags, &LOOP.replace("DIVISOR", "%c3"));
    assert!(!text.contains("scf.for"), "{text}");
}

#[test]
fn its_types_must_suit_the_operator() {
    let (_, _, err) = xopt(&[], "func.func @f(%x: f32) { %0 = alu.plus %x, %x : f32 return }");
    assert_says(&err, &["'alu.plus' op has operands or results that do not suit Add"]);
}

#[test]
fn its_flags_are_read_and_set_whatever_holds_them() {
    let mut ir = Ir::new();
    let one = xopt::arith::constant(&mut ir, Type::I8, 1);
    let plus = Plus::build(&mut ir, one, one);
    ir.set_arith_flags(plus, ArithFlags::all());
    assert_eq!((plus.wrap(&ir), ir.arith_flags(plus)), (Wrap::Nsw.into(), ArithFlags::NSW));
    ir.set_arith_flags(plus, ArithFlags::NUW);
    assert!(plus.wrap(&ir).is_empty());
}
