//! Changes the types of ops that have no rule, through their interfaces.

use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Function, RegionFlow, UnrealizedCast};

use super::Converter;

/// Leaves an op with none of the types that are to go, or says why it cannot.
pub(super) fn retype(ir: &mut Ir, op: Op, cx: &mut Converter<'_>) -> Result<(), String> {
    // An isolated op is changed from inside, where it is the root.
    let owns_regions = op == ir.root() || !ir.has_trait(op, Trait::Isolated);
    let regions = if owns_regions { ir.regions(op).to_vec() } else { Vec::new() };
    let blocks = Vec::from_iter(regions.iter().flat_map(|&region| ir.blocks(region)));
    let (entries, others): (Vec<Block>, Vec<Block>) =
        blocks.iter().partition(|&&it| ir.is_entry(it));
    for block in others.into_iter().chain(ir.successors(op).collect::<Vec<_>>()) {
        // Every branch to a block comes by here, so only the first may look at all the others.
        if has_old_args(ir, cx, block)
            && ir.block_uses(block).all(|it| ir.name(it.op).implements::<dyn Branch>())
        {
            retype_args(ir, block, cx);
        }
    }
    if owns_regions && let Some(function) = ir.interface::<dyn Function>(op) {
        return retype_function(ir, op, function.function_type(ir), &entries, cx);
    }
    let args = entries.iter().flat_map(|&block| ir.args(block)).copied();
    let edge_values = (op != ir.root()).then(|| ir.operands(op).chain(ir.results(op)));
    let types = edge_values.into_iter().flatten().chain(args).map(|value| ir.ty(value));
    let Some(illegal) = { types }.find(|&ty| cx.mapped(ty).is_some()) else { return Ok(()) };
    if op != ir.root() {
        ir.focus(op);
        if let Some(branch) = ir.interface::<dyn Branch>(op) {
            if retype_branch(ir, op, &*branch, cx) {
                return Ok(());
            }
        } else if ir.has_trait(op, Trait::TypeAgnostic) {
            if copy_per_part(ir, op, cx) {
                return Ok(());
            }
        } else if owns_regions && only_forwards(ir, op, cx) {
            entries.iter().for_each(|&block| retype_args(ir, block, cx));
            expand(ir, op, cx);
            return Ok(());
        }
    }
    Err(format!("there is no rule for it, and it cannot simply take what '{illegal}' becomes"))
}

fn changes(ir: &Ir, cx: &Converter<'_>, value: Value) -> bool {
    cx.mapped(ir.ty(value)).is_some()
}

fn has_old_args(ir: &Ir, cx: &Converter<'_>, block: Block) -> bool {
    ir.args(block).iter().any(|&arg| changes(ir, cx, arg))
}

fn retype_args(ir: &mut Ir, block: Block, cx: &mut Converter<'_>) {
    if !has_old_args(ir, cx, block) {
        return;
    }
    let old = Values::from_slice(ir.args(block));
    let mut parts = Values::new();
    for &arg in &old {
        let types = cx.types(&[ir.ty(arg)]);
        parts.extend(types.into_iter().map(|ty| ir.add_arg(block, ty, ir.value_loc(arg))));
    }
    ir.set_cursor(Point::Start(block));
    ir.set_cursor_loc(ir.value_loc(old[0]));
    let whole = cx.join(ir, &ir.types_of(&old), &parts);
    old.iter().zip(whole).for_each(|(&old, new)| ir.replace_all_uses(old, new));
    ir.erase_args(block, |index| index < old.len());
}

/// Gives each part of an argument or result the attributes of the whole.
fn spread_attrs(ir: &mut Ir, op: Op, [inputs, results]: [&[Type]; 2], cx: &Converter<'_>) {
    for (name, types) in [("arg_attrs", inputs), ("res_attrs", results)] {
        let Some(old) = ir.attr(op, name).and_then(Attr::as_array) else { continue };
        let copies = |(&attrs, &ty)| std::iter::repeat_n(attrs, cx.types(&[ty]).len());
        ir.set_attr(op, name, Attr::array(&Vec::from_iter(old.iter().zip(types).flat_map(copies))));
    }
}

fn retype_function(
    ir: &mut Ir,
    op: Op,
    ty: Type,
    entries: &[Block],
    cx: &mut Converter<'_>,
) -> Result<(), String> {
    let (Some((inputs, results)), Some(_)) = (ty.signature(), cx.mapped(ty)) else {
        return Ok(());
    };
    if ir.attr(op, "function_type") != Some(ty.into()) {
        return Err("its type is not held in an attribute named `function_type`".into());
    }
    ir.set_attr(op, "function_type", Type::function(&cx.types(inputs), &cx.types(results)));
    spread_attrs(ir, op, [inputs, results], cx);
    entries.iter().take(1).for_each(|&entry| retype_args(ir, entry, cx));
    Ok(())
}

/// Returns whether that took care of all its operands.
fn retype_branch(ir: &mut Ir, op: Op, branch: &dyn Branch, cx: &mut Converter<'_>) -> bool {
    let mut lists = Vec::new();
    for (index, block) in ir.successors(op).enumerate().collect::<Vec<_>>() {
        if !has_old_args(ir, cx, block) {
            let old = ir.operand_slice(op, branch.forwarded(ir, index));
            lists.push((index, cx.values(ir, &old)));
        }
    }
    branch.set_forwarded(ir, &lists);
    !ir.operands(op).any(|operand| changes(ir, cx, operand))
}

/// Whether the values of an op whose types change are only passed on, to or from a function or a
/// region.
fn only_forwards(ir: &Ir, op: Op, cx: &Converter<'_>) -> bool {
    let is_exit = ir.has_trait(op, Trait::Terminator) && ir.successors(op).len() == 0;
    let owner = if is_exit { ir.parent_op(op).unwrap_or(op) } else { op };
    if ir.is::<UnrealizedCast>(op) || is_exit && ir.name(owner).implements::<dyn Function>() {
        return true;
    }
    if let Some(call) = ir.interface::<dyn Call>(op) {
        let is_passed = |(index, value)| {
            call.arguments(ir).contains(&index)
                || !changes(ir, cx, value)
                || ir.ty(value).signature().is_some()
        };
        return ir.operands(op).enumerate().all(is_passed);
    }
    let Some(flow) = ir.interface::<dyn RegionFlow>(owner) else { return false };
    let forwards_from = |from: Op| {
        let edges = flow.edges(ir, from, &|_| None);
        let is_passed = |(index, value)| {
            !changes(ir, cx, value) || edges.iter().any(|edge| edge.operands.contains(&index))
        };
        let makes_none = |edge: &xopt_ir::Edge| {
            let args =
                edge.to.and_then(|region| ir.entry_block(region)).map_or(&[][..], |it| ir.args(it));
            !args.iter().take(edge.first_input).any(|&arg| changes(ir, cx, arg))
        };
        ir.operands(from).enumerate().all(is_passed) && edges.iter().all(makes_none)
    };
    forwards_from(op) && (is_exit || ir.region_exits(op).all(forwards_from))
}

/// Puts the parts of each operand and result in its place.
fn expand(ir: &mut Ir, op: Op, cx: &mut Converter<'_>) {
    ir.focus(op);
    let old: Values = ir.operands(op).collect();
    let results = ir.result_types(op);
    let lists: Vec<Values> = old.iter().map(|&value| cx.values(ir, &[value])).collect();
    let parts = Values::from_iter(lists.iter().flatten().copied());
    let new_results = cx.types(&results);
    if ir.is::<UnrealizedCast>(op) && (ir.types_of(&parts) == new_results || new_results.is_empty())
    {
        return cx.replace(ir, op, &parts[..new_results.len()]);
    }
    if let Some(call) = ir.interface::<dyn Call>(op) {
        spread_attrs(ir, op, [&ir.types_of(&old[call.arguments(ir)]), &results], cx);
    }
    if new_results == results {
        return ir.expand_operands(op, &lists);
    }
    let twin = ir.rebuild(op, &new_results);
    ir.expand_operands(twin, &lists);
    cx.replace(ir, op, &twin.into_values(ir));
}

/// Retypes a [`Trait::TypeAgnostic`] op. If a value has several parts, the op runs on each.
fn copy_per_part(ir: &mut Ir, op: Op, cx: &mut Converter<'_>) -> bool {
    let operands: Values = ir.operands(op).collect();
    let results = ir.result_types(op);
    let changing = || {
        ir.operand_types(op)
            .into_iter()
            .chain(results.clone())
            .filter(|&ty| cx.mapped(ty).is_some())
    };
    let is_pure_on_one_type = ir.is_pure(op) && changing().all(|ty| results[..] == [ty]);
    if changing().all(|ty| cx.types(&[ty]).len() == 1) {
        // An op that reaches into a buffer can only do so while that is still a memref.
        let leaves_memory = |ty: Type| ty.is_memref() && !cx.ty(ty).is_memref();
        if changing().any(leaves_memory) && !is_pure_on_one_type {
            return false;
        }
        expand(ir, op, cx);
        return true;
    }
    let ([whole], true) = (&results[..], is_pure_on_one_type) else { return false };
    let whole = *whole;
    let lists: Vec<Values> = operands.iter().map(|&value| cx.values(ir, &[value])).collect();
    let mut parts = Values::new();
    for (part, ty) in cx.types(&[whole]).into_iter().enumerate() {
        let pick =
            |(&old, list): (&Value, &Values)| list[if ir.ty(old) == whole { part } else { 0 }];
        let chosen: Values = operands.iter().zip(&lists).map(pick).collect();
        let copy = ir.rebuild(op, &[ty]);
        ir.set_operands(copy, &chosen);
        parts.push(ir.result(copy, 0));
    }
    cx.replace(ir, op, &parts);
    true
}
