//! What an `Ir` owns: its ops, its sources and its large constants.

use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, Source};

fn large(seed: i64) -> Dense {
    let lanes = (0..1000).map(|lane| Int::new(64, seed + lane).into());
    Dense::new(Type::tensor(&[1000], Type::I64), lanes)
}

#[test]
fn a_clone_takes_the_same_handles_and_changes_alone() {
    let ir: Ir = "module @a { module @b {} }".parse().unwrap();
    let inner = ir.walk(ir.root()).last().unwrap();
    let (text, mut copy) = (ir.to_string(), ir.clone());
    assert_eq!(copy.to_string(), text);
    copy.erase_op(inner);
    assert_eq!(ir.to_string(), text);
    drop(ir);
    assert_eq!(copy.to_string(), "module @a {\n}\n");
    assert_eq!(copy.loc(copy.root()).position().map(|it| it.1), Some(1));
}

#[test]
fn a_location_lasts_as_long_as_its_source_has_an_owner() {
    let source = Source::new("owned.mlir", "\n  module {}");
    let ir = Ir::parse(&source, &ParseOptions::default()).unwrap();
    let (loc, error) = (ir.loc(ir.root()), ir.error(ir.root(), "is here"));
    drop((source, ir));
    assert!(error.to_string().starts_with("owned.mlir:2:3: error"));
    drop(error);
    assert_eq!(loc.position(), None);
}

#[test]
fn a_large_constant_lasts_as_long_as_an_ir_has_it() {
    let (first, mut second) = (Ir::new(), Ir::new());
    let attr = first.dense_attr(large(1));
    assert_eq!(attr, second.dense_attr(large(1)));
    let (shared, dropped) = (first.dense_attr(large(2)), first.dense_attr(large(3)));
    second.set_attr(second.root(), "x.all", Attr::array(&[shared]));
    let permanent = Attr::from(large(4));
    drop(first);
    assert_eq!([attr, shared].map(Attr::as_dense), [Some(large(1)), Some(large(2))]);
    assert!(std::panic::catch_unwind(|| dropped.as_dense()).is_err());
    drop(second);
    assert_eq!(permanent.as_dense(), Some(large(4)));
    assert_eq!(permanent.to_string().parse::<Attr>().unwrap(), permanent);
}
