//! Cuts of arguments, results and operands, on both sides of the calls, branches and regions that pass them.

use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, RegionFlow};

use crate::cut::{Editor, Place, blocks_of, calls_of, places, plain_signature};

fn without<T: Copy>(items: &[T], index: usize) -> Vec<T> {
    [&items[..index], &items[index + 1..]].concat()
}

/// Removes some operands, each from the field that it is in.
fn remove_operands(ir: &mut Ir, op: Op, is_removed: impl Fn(usize) -> bool) {
    let kept = |(index, value)| if is_removed(index) { Values::new() } else { smallvec![value] };
    ir.expand_operands(op, &Vec::from_iter(ir.operands(op).enumerate().map(kept)));
}

/// Rebuilds an op without some results, which must be unused.
fn remove_results(ir: &mut Ir, op: Op, is_removed: impl Fn(Value) -> bool) {
    let kept = Values::from_iter(ir.results(op).filter(|&it| !is_removed(it)));
    let new = ir.rebuild(op, &ir.types_of(&kept));
    for (old, new) in kept.into_iter().zip(ir.results(new)) {
        ir.replace_all_uses(old, new);
    }
    ir.erase_op(op);
}

/// Removes an entry of `arg_attrs` or `res_attrs`.
fn remove_entry(ir: &mut Ir, op: Op, name: &str, index: usize) {
    if let Some(all) = ir.attr(op, name).and_then(Attr::as_array) {
        ir.set_attr(op, name, Attr::array(&without(all, index)));
    }
}

pub(crate) fn function_arguments(ir: &Ir) -> Vec<Place> {
    places(ir, |op| plain_signature(ir, op).map_or(0, |it| it.0.len()))
}

pub(crate) fn drop_function_argument(
    editor: &mut Editor<'_>,
    Place { op, index }: Place,
) -> Option<()> {
    if let Some(&entry) = blocks_of(editor.ir, op).first() {
        editor.replace(editor.ir.args(entry)[index], editor.ir.first_op(entry)?)?;
        editor.ir.erase_args(entry, |it| it == index);
    }
    let ir = &mut *editor.ir;
    for call in calls_of(ir, op) {
        let first = ir.interface::<dyn Call>(call)?.arguments(ir).start;
        remove_operands(ir, call, |it| it == first + index);
        remove_entry(ir, call, "arg_attrs", index);
    }
    let (inputs, results) = plain_signature(ir, op)?;
    remove_entry(ir, op, "arg_attrs", index);
    ir.set_attr(op, "function_type", Type::function(&without(inputs, index), results));
    Some(())
}

pub(crate) fn function_results(ir: &Ir) -> Vec<Place> {
    places(ir, |op| plain_signature(ir, op).map_or(0, |it| it.1.len()))
}

pub(crate) fn drop_function_result(
    editor: &mut Editor<'_>,
    Place { op, index }: Place,
) -> Option<()> {
    let calls = calls_of(editor.ir, op);
    for &call in &calls {
        editor.replace(editor.ir.result(call, index), call)?;
    }
    let ir = &mut *editor.ir;
    for call in calls {
        let result = ir.result(call, index);
        remove_entry(ir, call, "res_attrs", index);
        remove_results(ir, call, |it| it == result);
    }
    for exit in Vec::from_iter(ir.region_exits(op)) {
        remove_operands(ir, exit, |it| it == index);
    }
    let (inputs, results) = plain_signature(ir, op)?;
    remove_entry(ir, op, "res_attrs", index);
    ir.set_attr(op, "function_type", Type::function(inputs, &without(results, index)));
    Some(())
}

/// The arguments of blocks that are branched to, each by the block's last op.
pub(crate) fn block_arguments(ir: &Ir) -> Vec<Place> {
    let ended =
        |op| ir.parent_block(op).filter(|&it| !ir.is_entry(it) && ir.last_op(it) == Some(op));
    places(ir, |op| ended(op).map_or(0, |it| ir.args(it).len()))
}

pub(crate) fn drop_block_argument(
    editor: &mut Editor<'_>,
    Place { op, index }: Place,
) -> Option<()> {
    let block = editor.ir.parent_block(op)?;
    let top = editor.ir.last_op(editor.ir.entry_block(editor.ir.block_region(block))?)?;
    editor.replace(editor.ir.args(block)[index], top)?;
    let ir = &mut *editor.ir;
    for edge in Vec::from_iter(ir.block_uses(block)) {
        let passed = without(&ir.successor_operands(edge.op, edge.index)?, index);
        ir.interface::<dyn Branch>(edge.op)?.set_forwarded(ir, &[(edge.index, passed.into())]);
    }
    ir.erase_args(block, |it| it == index);
    Some(())
}

/// Each operand that an op or the end of one of its regions passes on, with a value that receives it.
fn flows(ir: &Ir, op: Op) -> Vec<(Use, Value)> {
    let Some(flow) = ir.interface::<dyn RegionFlow>(op) else { return Vec::new() };
    let mut all = Vec::new();
    for from in [op].into_iter().chain(ir.region_exits(op)) {
        for edge in flow.edges(ir, from, &|_| None) {
            all.extend(
                edge.operands.clone().map(|index| Use { op: from, index }).zip(edge.inputs(ir, op)),
            );
        }
    }
    all
}

/// The receivers of an op's flows, in groups that share operands, such as a loop's argument and its result.
fn flow_groups(ir: &Ir, op: Op) -> Vec<(Vec<Use>, Vec<Value>)> {
    let mut groups = Vec::<(Vec<Use>, Vec<Value>)>::new();
    for (operand, receiver) in flows(ir, op) {
        let mut joined = (vec![operand], vec![receiver]);
        for (operands, receivers) in
            groups.extract_if(.., |it| it.0.contains(&operand) || it.1.contains(&receiver))
        {
            joined.0.extend(operands);
            joined.1.extend(receivers);
        }
        groups.push(joined);
    }
    groups
}

pub(crate) fn carried_values(ir: &Ir) -> Vec<Place> {
    places(ir, |op| flow_groups(ir, op).len())
}

/// Removes a value that an op passes through its regions. It keeps its first value, if it has one.
pub(crate) fn drop_carried_value(
    editor: &mut Editor<'_>,
    Place { op, index }: Place,
) -> Option<()> {
    let (operands, receivers) = flow_groups(editor.ir, op).into_iter().nth(index)?;
    let first = operands.iter().find(|it| it.op == op).map(|it| editor.ir.operand(op, it.index));
    for &receiver in &receivers {
        match first.filter(|&it| editor.ir.ty(it) == editor.ir.ty(receiver)) {
            Some(first) => editor.ir.replace_all_uses(receiver, first),
            None => editor.replace(receiver, op)?,
        }
    }
    let ir = &mut *editor.ir;
    for from in Vec::from_iter([op].into_iter().chain(ir.region_exits(op))) {
        remove_operands(ir, from, |index| operands.contains(&Use { op: from, index }));
    }
    for block in blocks_of(ir, op) {
        let args = ir.args(block).to_vec();
        ir.erase_args(block, |it| receivers.contains(&args[it]));
    }
    remove_results(ir, op, |it| receivers.contains(&it));
    Some(())
}

/// The operands of ops that may take any number, where no interface tells what those are for.
pub(crate) fn spare_operands(ir: &Ir) -> Vec<Place> {
    let has_spares = |op| {
        ir.operands(op).len() > ir.name(op).def().operands.len() || !ir.name(op).is_registered()
    };
    places(ir, |op| if has_spares(op) { ir.operands(op).len() } else { 0 })
}

pub(crate) fn drop_operand(editor: &mut Editor<'_>, Place { op, index }: Place) -> Option<()> {
    remove_operands(editor.ir, op, |it| it == index);
    Some(())
}

pub(crate) fn spare_results(ir: &Ir) -> Vec<Place> {
    let has_spares = |op| ir.results(op).len() > ir.name(op).def().results.len();
    let mut all = places(ir, |op| if has_spares(op) { ir.results(op).len() } else { 0 });
    all.retain(|it| !ir.is_used(ir.result(it.op, it.index)));
    all
}

pub(crate) fn drop_result(editor: &mut Editor<'_>, Place { op, index }: Place) -> Option<()> {
    let result = editor.ir.result(op, index);
    remove_results(editor.ir, op, |it| it == result);
    Some(())
}
