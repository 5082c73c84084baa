//! A dialect that joins `convert-to-llvm` with a type and an op of its own.

use xopt::llvm;
use xopt::prelude::*;
use xopt::to_llvm::rule;

use crate::{assert_says, xopt};

dialect!(name = "span");

/// Two indices.
#[typedef(name = "span.range")]
struct Range {}

#[op(name = "span.length", traits(Pure), format = "$range attr-dict")]
struct Length {
    range: Operand<Range>,
    result: Output<Index>,
}

#[conversion(name = "convert-to-llvm", consumes("span"))]
fn rules(conversion: Conversion) -> Conversion {
    conversion.map_type(|ty| Range::of(ty).map(|_| llvm::structure(&[Type::I64; 2]))).rule(rule(
        |op: Length, b| {
            let range = b.lowered(op.range(b));
            let [begin, end] = [0, 1].map(|field| b.extract(range, &[field]));
            Ok(b.binary::<llvm::Sub>(end, begin))
        },
    ))
}

const PROGRAM: &str =
    "func.func @length(%all: memref<?x!span.range>, %i: index) -> (index, !span.range) {
    %range = memref.load %all[%i] : memref<?x!span.range>
    cf.br ^next(%range : !span.range)
^next(%same: !span.range):
    %length = span.length %same
    return %length, %same : index, !span.range
}";

#[test]
fn its_types_go_through_buffers_branches_and_returns() {
    for flag in ["--convert-to-llvm", "--lower-to=llvm"] {
        let (status, out, err) = xopt(&[flag], PROGRAM);
        assert_eq!((status, &*err), (0, ""));
        let load = "!llvm.ptr -> !llvm.struct<(i64, i64)>";
        assert_says(&out, &["-> !llvm.struct<(i64, struct<(i64, i64)>)>", load, "llvm.sub"]);
        assert!(!out.contains("span") && !out.contains("unrealized"), "{out}");
    }
}

#[test]
fn a_filter_chooses_it_or_leaves_it() {
    let (_, out, _) = xopt(&["--convert-to-llvm=filter-dialects=span"], PROGRAM);
    assert_says(&out, &["func.func @length", "memref.load", "llvm.sub"]);
    let (_, out, _) = xopt(&["--convert-to-llvm=filter-dialects=func,cf"], PROGRAM);
    assert_says(&out, &["func.func @length", "cf.br", "span.length"]);
}
