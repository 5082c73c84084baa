//! Misuse of the API panics with the rule that was broken, at the caller's line.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use xopt_ir::prelude::*;

use crate::{find, parse};

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

#[track_caller]
fn assert_panics(words: &str, misuse: impl FnOnce(&mut Ir, Op, Op, Op)) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            LAST_PANIC.set(info.to_string());
            usual(info);
        }));
    });
    let text =
        r#"%0 = "t.def"() : () -> i32 "t.use"(%0) : (i32) -> () module { "t.inner"() : () -> () }"#;
    let mut ir = parse(text).unwrap();
    let [def, user, inner] = ["t.def", "t.use", "t.inner"].map(|name| find(&ir, name));
    catch_unwind(AssertUnwindSafe(|| misuse(&mut ir, def, user, inner))).unwrap_err();
    let message = LAST_PANIC.take();
    assert!(message.contains(words) && message.contains(file!()), "{message}");
}

#[test]
fn erasing_a_used_op() {
    assert_panics("cannot erase 't.def': 't.use' still uses", |ir, def, _, _| _ = ir.erase_op(def));
}

#[test]
fn touching_an_erased_op() {
    assert_panics("this 't.use' op was erased", |ir, _, user, _| {
        ir.erase_op(user);
        ir.build(&mut OpState::new(OpName::new("t.same_slot")));
        ir.operand(user, 0);
    });
}

#[test]
fn crossing_an_isolation_boundary() {
    assert_panics("an operand cannot cross", |ir, def, _, inner| {
        ir.insert_operand(inner, 0, ir.result(def, 0))
    });
    assert_panics("an operand cannot cross", |ir, _, user, inner| {
        ir.move_op(user, Point::After(inner))
    });
    assert_panics("cannot erase 't.def': 't.use' still uses", |ir, def, _, inner| {
        ir.move_op(def, Point::After(inner))
    });
}

#[test]
fn using_a_handle_of_another_ir() {
    assert_panics("out of reach", |_, def, _, _| _ = Ir::new().name(def));
}

#[test]
#[should_panic = "may change only the op that it runs on"]
fn writing_outside_the_function_of_a_pass() {
    let mut ir = parse(r#""t.outside"() : () -> () module {}"#).unwrap();
    let (outside, scopes) = (find(&ir, "t.outside"), ir.isolated_children(ir.root()));
    ir.for_each_isolated(&scopes, |ir, _| ir.set_attr(outside, "t.note", true));
}
