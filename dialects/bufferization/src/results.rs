//! Passes that take buffers out of the results of functions.

use rustc_hash::FxHashMap;
use xopt_func::{Call, Func, Return};
use xopt_ir::prelude::*;
use xopt_ir::{Module, Visibility};
use xopt_memref::{Alloc, Cast, CopyOp, GetGlobal};
use xopt_pass::prelude::*;

use crate::buffers::{cast_to, has_layout_of, memref_type};
use crate::flow::BufferFlow;

/// Each defined function that is only ever called, with its calls.
fn called_functions(ir: &Ir, root: Op, includes_public: bool) -> Vec<(Func, Vec<Call>)> {
    let mut users = FxHashMap::<Op, Vec<Op>>::default();
    for user in ir.walk(root) {
        ir.referenced_symbols(user, |symbol| users.entry(symbol).or_default().push(user));
    }
    let with_calls = |function: Func| {
        let is_open = includes_public || ir.visibility(function) != Visibility::Public;
        let as_call = |&user: &Op| {
            ir.cast::<Call>(user).filter(|&it| ir.called_function(it) == Some(function.into()))
        };
        let calls = users
            .get(&function.into())
            .into_iter()
            .flatten()
            .map(as_call)
            .collect::<Option<_>>()?;
        (is_open && ir.function_body(function).is_some()).then_some((function, calls))
    };
    ir.walk(root).of_kind().filter_map(with_calls).collect()
}

fn returns(ir: &Ir, function: Func) -> Vec<Return> {
    ir.region_exits(function).filter_map(|it| ir.cast(it)).collect()
}

fn kept<T: Copy, U>(items: &[T], gone: &[Option<U>]) -> Vec<T> {
    items.iter().zip(gone).filter(|it| it.1.is_none()).map(|it| *it.0).collect()
}

/// Removes results from a function and its returns.
fn drop_results<U>(ir: &mut Ir, function: Func, inputs: &[Type], gone: &[Option<U>]) {
    for exit in returns(ir, function) {
        ir.set_operands(exit, &kept(&Values::from_iter(ir.operands(exit)), gone));
    }
    let attrs = function.res_attrs(ir).map(|attrs| kept(attrs, gone));
    let attrs = attrs
        .filter(|all| all.iter().any(|it| it.as_dictionary().is_some_and(|it| !it.is_empty())));
    function
        .set_res_attrs(ir, attrs.as_deref())
        .set_function_type(ir, Type::function(inputs, &kept(function.signature(ir).1, gone)));
}

/// Replaces a call by one with these operands, and with a value for each result that has gone.
fn replace_call(ir: &mut Ir, call: Call, operands: &[Value], gone: &[Option<Value>]) -> Call {
    let new = ir.rebuild(call, &kept(&ir.result_types(call), gone));
    ir.set_operands(new, operands);
    let mut rest = ir.results(new);
    ir.replace_op(call, Values::from_iter(gone.iter().filter_map(|it| it.or_else(|| rest.next()))));
    Call::from_op_unchecked(new)
}

/// Removes each result of a private function that is one of its arguments.
#[pass(name = "drop-equivalent-buffer-results")]
fn drop_equivalent_results(root: Module, ir: &mut Ir, _: &mut PassCx) -> Result {
    for (function, calls) in called_functions(ir, root.into(), false) {
        let args = ir.entry_block(function.body(ir)).map_or(&[][..], |entry| ir.args(entry));
        let (inputs, outputs) = function.signature(ir);
        let exits = returns(ir, function);
        let argument = |index: usize| {
            let uncast = |exit| {
                std::iter::successors(Some(ir.operand(exit, index)), |&it| {
                    Some(ir.defined_by::<Cast>(it)?.source(ir))
                })
                .last()
            };
            let first = uncast(*exits.first()?)
                .filter(|&first| exits.iter().all(|&it| uncast(it) == Some(first)))?;
            let fits = |&it: &usize| {
                inputs[it] == outputs[index] || Cast::can_convert(inputs[it], outputs[index])
            };
            args.iter()
                .position(|&arg| arg == first)
                .filter(fits)
                .filter(|_| outputs[index].is_memref())
        };
        let gone = Vec::from_iter((0..outputs.len()).map(argument));
        if gone.iter().all(Option::is_none) {
            continue;
        }
        drop_results(ir, function, inputs, &gone);
        for call in calls {
            ir.focus(call);
            let operands = Values::from_iter(ir.operands(call));
            let values = Vec::from_iter(
                gone.iter()
                    .zip(outputs)
                    .map(|(it, &ty)| it.map(|it| cast_to(ir, operands[it], ty))),
            );
            replace_call(ir, call, &operands, &values);
        }
    }
    Ok(())
}

/// Has the caller allocate each result of a fixed size, and pass it as a further argument.
#[pass(name = "buffer-results-to-out-params")]
fn results_to_parameters(
    root: Module,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether each new argument is marked `bufferize.result`.
    add_result_attr: bool,
    /// Whether a returned allocation is replaced by the new argument, so that nothing is copied.
    hoist_static_allocs: bool,
    /// Whether public functions are changed too.
    modify_public_functions: bool,
) -> Result {
    let flow = BufferFlow::new(ir, root.into(), |_| false);
    // Nothing else may refer to a buffer that the caller gets a copy of.
    let is_private = |ir: &Ir, memref| {
        let base = flow.base(memref);
        let constant = ir
            .defined_by::<GetGlobal>(base)
            .and_then(|it| it.global(ir))
            .is_some_and(|it| it.constant(ir));
        constant || ir.defined_by::<Alloc>(base).is_some() && !flow.is_lost(base)
    };
    let mut planned = Vec::new();
    for (function, calls) in called_functions(ir, root.into(), modify_public_functions) {
        let exits = returns(ir, function);
        let movable = |(index, &ty): (usize, &Type)| {
            let is_alone = |&exit: &Return| {
                let memref = ir.operand(exit, index);
                is_private(ir, memref)
                    && ir.operands(exit).filter(|&it| flow.class(it) == flow.class(memref)).count()
                        == 1
            };
            let packed = memref_type(ty, None, ty.memory_space());
            (ty.is_memref()
                && ty.has_static_shape()
                && has_layout_of(packed, ty)
                && exits.iter().all(is_alone))
            .then_some(packed)
        };
        let outputs = function.signature(ir).1;
        let gone = Vec::from_iter(outputs.iter().enumerate().map(movable));
        for index in (0..gone.len()).filter(|&it| gone[it].is_none() && outputs[it].is_memref()) {
            cx.remark(ir, ir.loc(function), format_args!("result #{index} stays: its size is not fixed, or others may refer to its buffer"));
        }
        if gone.iter().any(Option::is_some) {
            planned.push((function, calls, gone));
        }
    }
    for (function, calls, gone) in planned {
        let (inputs, outputs) = function.signature(ir);
        move_results(ir, function, &gone, hoist_static_allocs, add_result_attr);
        let added = outputs.iter().zip(&gone).filter(|it| it.1.is_some()).map(|it| *it.0);
        drop_results(ir, function, &Types::from_iter(inputs.iter().copied().chain(added)), &gone);
        for call in calls {
            ir.focus(call);
            let allocate = |(packed, &ty): (&Option<Type>, &Type)| {
                let buffer = Alloc::build(ir, &[], &[], (*packed)?).memref(ir);
                Some(cast_to(ir, buffer, ty))
            };
            let values = Vec::from_iter(gone.iter().zip(outputs).map(allocate));
            let operands =
                Values::from_iter(ir.operands(call).chain(values.iter().flatten().copied()));
            replace_call(ir, call, &operands, &values);
        }
    }
    Ok(())
}

/// Adds an argument for each result that is to go, and fills it before each return.
fn move_results(ir: &mut Ir, function: Func, gone: &[Option<Type>], hoists: bool, marks: bool) {
    let Some(entry) = ir.entry_block(function.body(ir)) else { return };
    let (inputs, outputs) = function.signature(ir);
    let mut attrs = function
        .arg_attrs(ir)
        .map_or_else(|| vec![Attr::dictionary([]); inputs.len()], <[Attr]>::to_vec);
    for index in (0..gone.len()).filter(|&it| gone[it].is_some()) {
        let arg = ir.add_arg(entry, outputs[index], ir.loc(function));
        let own =
            function.res_attrs(ir).and_then(|all| all[index].as_dictionary()).unwrap_or_default();
        attrs.push(Attr::dictionary(
            own.iter()
                .copied()
                .chain(marks.then_some((Ident::new("bufferize.result"), Attr::UNIT))),
        ));
        let exits = returns(ir, function);
        for &exit in &exits {
            let memref = ir.operand(exit, index);
            match ir
                .defined_by::<Alloc>(memref)
                .filter(|&it| hoists && exits.len() == 1 && ir.parent_block(it) == Some(entry))
            {
                Some(alloc) => _ = ir.replace_op(alloc, arg),
                None => {
                    ir.focus(exit);
                    CopyOp::build(ir, memref, arg);
                }
            }
        }
    }
    let has_any = attrs.iter().any(|it| it.as_dictionary().is_some_and(|it| !it.is_empty()));
    function.set_arg_attrs(ir, has_any.then_some(&attrs));
}
