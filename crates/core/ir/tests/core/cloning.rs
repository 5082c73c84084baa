use xopt_ir::prelude::*;

use crate::{find, parse};

const TANGLE: &str = r#"
    %outer = "t.outer"() : () -> i32
    "t.tangle"() ({
      "t.jump"(%outer)[^def] : (i32) -> ()
    ^use(%arg: i32):
      "t.use"(%late, %arg) : (i32, i32) -> ()
    ^def(%in: i32):
      %late = "t.late"(%in) : (i32) -> i32
      "t.back"(%late)[^use] : (i32) -> ()
    }) : () -> ()
    module @other { %there = "t.there"() : () -> i32 }"#;

#[test]
fn a_copy_refers_to_itself_and_keeps_unmapped_values() {
    let mut ir = parse(TANGLE).unwrap();
    let (tangle, mut mapping) = (find(&ir, "t.tangle"), Mapping::new());
    let copy = ir.clone_op(tangle, &mut mapping);
    for (old, new) in ir.walk(tangle).zip(ir.walk(copy)) {
        assert!(ir.operands(old).map(|it| mapping.value(it)).eq(ir.operands(new)));
        assert!(ir.successors(old).map(|it| mapping.block(it)).eq(ir.successors(new)));
        assert!(ir.results(old).all(|it| ir.defining_op(mapping.value(it)) == Some(new)));
    }
    assert_eq!(ir.users(ir.result(find(&ir, "t.outer"), 0)).count(), 2);
    ir.erase_op(tangle);
    ir.verify().unwrap();
}

#[test]
fn a_copy_can_go_into_another_isolated_op() {
    let mut ir = parse(TANGLE).unwrap();
    let [outer, there, tangle] = ["t.outer", "t.there", "t.tangle"].map(|name| find(&ir, name));
    ir.set_cursor(Point::After(there));
    ir.clone_op(tangle, &mut Mapping::from_iter([(ir.result(outer, 0), ir.result(there, 0))]));
    ir.verify().unwrap();
    assert!(ir.has_one_use(ir.result(there, 0)));
}

#[test]
fn a_mapped_entry_argument_is_left_out_of_a_region_copy() {
    let mut ir = parse(r#"%v = "t.v"() : () -> i32 "t.a"() ({ ^bb0(%x: i32, %y: i8): "t.u"(%x) : (i32) -> () }, {}) : () -> ()"#).unwrap();
    let (holder, value) = (find(&ir, "t.a"), ir.result(find(&ir, "t.v"), 0));
    let entry = ir.entry_block(ir.region(holder, 0)).unwrap();
    let mut mapping = Mapping::from_iter([(ir.args(entry)[0], value)]);
    ir.clone_region(ir.region(holder, 0), ir.region(holder, 1), &mut mapping);
    let copy = mapping.block(entry);
    assert_eq!(*ir.types_of(ir.args(copy)), [Type::I8]);
    assert_eq!(ir.operand(ir.first_op(copy).unwrap(), 0), value);
}
