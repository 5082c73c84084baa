//! Cuts of whole ops: erasing them, or putting an operand, a region or a callee in their place.

use xopt_ir::Loop;
use xopt_ir::prelude::*;

use crate::cut::{Editor, Place, blocks_of, calls_of, has_users, places};

fn ops_where(ir: &Ir, is_chosen: impl Fn(Op) -> bool) -> Vec<Place> {
    // An unknown op that ends a block may be no terminator, which the verifier will tell.
    let is_erasable = |op| {
        op != ir.root() && !ir.has_trait(op, Trait::Terminator) && ir.successors(op).len() == 0
    };
    places(ir, |op| usize::from(is_erasable(op) && is_chosen(op)))
}

pub(crate) fn symbols(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| ir.symbol_name(op).is_some())
}

/// Ops whose results nothing uses. All others are there for the sake of these.
pub(crate) fn sinks(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| ir.symbol_name(op).is_none() && !has_users(ir, op))
}

/// A constant that is used would only give way to another.
pub(crate) fn all(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| {
        ir.symbol_name(op).is_none()
            && !(ir.has_trait(op, Trait::ConstantLike) && has_users(ir, op))
    })
}

pub(crate) fn used(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| has_users(ir, op))
}

pub(crate) fn computed(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| has_users(ir, op) && !ir.has_trait(op, Trait::ConstantLike))
}

/// The used ops of the functions that nothing calls, which can therefore take more arguments.
pub(crate) fn used_outside_callees(ir: &Ir) -> Vec<Place> {
    let callees = rustc_hash::FxHashSet::from_iter(
        ir.walk(ir.root()).filter_map(|it| ir.called_function(it)),
    );
    ops_where(ir, |op| {
        has_users(ir, op) && ir.enclosing_function(op).is_some_and(|it| !callees.contains(&it))
    })
}

pub(crate) fn erase(editor: &mut Editor<'_>, place: Place) -> Option<()> {
    editor.erase(place.op)
}

/// Erases a symbol, and the ops outside it that refer to it.
pub(crate) fn erase_symbol(editor: &mut Editor<'_>, Place { op, .. }: Place) -> Option<()> {
    for user in editor.take_symbol_users(op).into_iter().rev() {
        if editor.ir.contains(user)
            && !editor.ir.encloses(op, user)
            && !editor.ir.encloses(user, op)
        {
            editor.erase(user)?;
        }
    }
    editor.erase(op)
}

fn operands_like(ir: &Ir, op: Op, result: Value) -> impl DoubleEndedIterator<Item = Value> {
    ir.operands(op).filter(move |&it| ir.ty(it) == ir.ty(result) && it != result)
}

pub(crate) fn with_operand_as_result(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| {
        has_users(ir, op) && ir.results(op).any(|it| operands_like(ir, op, it).next().is_some())
    })
}

pub(crate) fn forward_first(editor: &mut Editor<'_>, Place { op, .. }: Place) -> Option<()> {
    forward(editor, op, |operands| operands.first())
}

pub(crate) fn forward_last(editor: &mut Editor<'_>, Place { op, .. }: Place) -> Option<()> {
    forward(editor, op, |operands| operands.last())
}

fn forward(editor: &mut Editor<'_>, op: Op, choose: fn(&[Value]) -> Option<&Value>) -> Option<()> {
    for result in editor.ir.results(op) {
        if let Some(&operand) = choose(&Vec::from_iter(operands_like(editor.ir, op, result))) {
            editor.ir.replace_all_uses(result, operand);
        }
    }
    editor.erase(op)
}

/// Each region of each op, functions aside.
pub(crate) fn bodies(ir: &Ir) -> Vec<Place> {
    let can_unwrap = |op| {
        op != ir.root()
            && (!ir.has_trait(op, Trait::Isolated) || ir.has_trait(op, Trait::SymbolTable))
    };
    places(ir, |op| if can_unwrap(op) { ir.regions(op).len() } else { 0 })
}

/// Replaces an op by one of its regions. For a loop, that is its first iteration.
pub(crate) fn unwrap(editor: &mut Editor<'_>, Place { op, index }: Place) -> Option<()> {
    let ir = &mut *editor.ir;
    let block = ir.only_block(ir.region(op, index))?;
    if ir.has_trait(op, Trait::Isolated) {
        ir.transfer_ops(&Vec::from_iter(ir.ops(block)), Point::Before(op), &mut Mapping::new());
        return editor.erase(op);
    }
    let mut first_values = Vec::new();
    if let Some(it) = ir.interface::<dyn Loop>(op) {
        first_values
            .extend(it.carried_values(ir).into_iter().flatten().map(|it| (it.arg, it.init)));
        first_values
            .extend(it.bounds(ir).iter().filter_map(|it| Some((it.iv, it.lower.as_value()?))));
    }
    let mut args = Vec::new();
    for arg in editor.ir.args(block).to_vec() {
        let known = first_values.iter().find(|it| it.0 == arg).map(|it| it.1);
        args.push(known.or_else(|| editor.stand_in(editor.ir.ty(arg), op))?);
    }
    // An unknown op at the end may be what the test looks for.
    if editor.ir.last_op(block).is_some_and(|it| !editor.ir.has_trait(it, Trait::Terminator)) {
        editor.ir.inline_block(block, Point::Before(op), &args);
        return editor.erase(op);
    }
    let yielded = editor.ir.inline_body(block, Point::Before(op), &args);
    replace_results(editor, op, &yielded)
}

/// Erases an op, whose results become the last of some values where their types agree.
fn replace_results(editor: &mut Editor<'_>, op: Op, values: &[Value]) -> Option<()> {
    for (result, &value) in editor.ir.results(op).rev().zip(values.iter().rev()) {
        if editor.ir.ty(result) == editor.ir.ty(value) {
            editor.ir.replace_all_uses(result, value);
        }
    }
    editor.erase(op)
}

/// The calls of functions that have one block and one call.
pub(crate) fn only_calls(ir: &Ir) -> Vec<Place> {
    ops_where(ir, |op| {
        ir.called_function(op)
            .is_some_and(|it| blocks_of(ir, it).len() == 1 && calls_of(ir, it).len() == 1)
    })
}

pub(crate) fn inline(editor: &mut Editor<'_>, Place { op, .. }: Place) -> Option<()> {
    let ir = &mut *editor.ir;
    let callee = ir.called_function(op).filter(|&it| !ir.encloses(it, op))?;
    let body = ir.only_block(ir.function_body(callee)?)?;
    let end = ir.terminator(body)?;
    let arguments = ir.operand_slice(op, ir.interface::<dyn xopt_ir::Call>(op)?.arguments(ir));
    let mut mapping = Mapping::new();
    mapping.map_values(ir.args(body), &arguments);
    ir.focus(op);
    for inner in Vec::from_iter(ir.ops(body).filter(|&it| it != end)) {
        ir.clone_op(inner, &mut mapping);
    }
    let returned = Vec::from_iter(ir.operands(end).map(|it| mapping.value(it)));
    replace_results(editor, op, &returned)?;
    editor.erase(callee)
}
