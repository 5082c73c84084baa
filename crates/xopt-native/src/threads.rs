//! Parallel loops, as functions that threads can call.

use std::cell::LazyCell;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_arith::{AddI, CmpI, DivUI, IntPredicate, MulI, Select, SubI, index};
use xopt_func::{Call, Func};
use xopt_ir::prelude::*;
use xopt_ir::{Callee, Definition};
use xopt_memref::Mixed;
use xopt_pass::prelude::*;
use xopt_scf::{Forall, Parallel};

use crate::build::{load, offset, store};
use crate::layout::byte_size;
use crate::ops::{self, Allocate, StackAllocate, StackRestore, StackSave, pointer};

pub(crate) fn add_rules(conversion: Conversion<'_>) -> Conversion<'_> {
    conversion
        .rule(|op: Forall, ir, _| {
            Ok(op.lower_to_parallel(ir).ok_or("it combines tensors, or has no dimension")?)
        })
        // The order of a reduction shows in its result, which must not depend on the threads.
        .rule(|op: Parallel, ir, _| match ir.results(op).len() {
            0 => Err("it can run on threads".into()),
            _ => Ok(op.lower_to_loops(ir)),
        })
}

/// What an op hands control to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Output,
    Function(Ident),
    /// Any function that is used as a value.
    Indirect,
}

impl Target {
    fn of(ir: &Ir, op: Op) -> Option<Target> {
        if ir.is::<ops::Print>(op) {
            return Some(Target::Output);
        }
        match ir.interface::<dyn xopt_ir::Call>(op)?.callee(ir) {
            Callee::Symbol(name) => SymbolRef::from_attr(name).map(Target::Function),
            Callee::Value(_) => Some(Target::Indirect),
        }
    }
}

/// The targets that may print, themselves or through calls.
fn printers(ir: &Ir) -> FxHashSet<Target> {
    let mut callers = FxHashMap::<Target, Vec<Target>>::default();
    for function in ir.walk(ir.root()).of_kind::<Func>() {
        for op in ir.walk(function) {
            if let Some(target) = Target::of(ir, op) {
                callers.entry(target).or_default().push(Target::Function(function.sym_name(ir)));
            } else if ir.is::<xopt_func::Constant>(op)
                && let Some(name) = ir.constant(ir.result(op, 0)).and_then(SymbolRef::from_attr)
            {
                callers.entry(Target::Function(name)).or_default().push(Target::Indirect);
            }
        }
    }
    let (mut found, mut open) = (FxHashSet::default(), vec![Target::Output]);
    while let Some(target) = open.pop() {
        found.insert(target);
        open.extend(callers.remove(&target).unwrap_or_default());
    }
    found
}

/// Spreads the first dimension of each outermost parallel loop over threads, unless the loop prints.
pub(crate) fn outline_parallel_loops(ir: &mut Ir) {
    let (mut walk, mut loops, printers) =
        (ir.walk(ir.root()), Vec::new(), LazyCell::new(|| printers(ir)));
    while let Some(op) = walk.next() {
        if let Some(each) = ir.cast::<Parallel>(op) {
            walk.skip_contents();
            let prints =
                ir.walk(op).filter_map(|it| Target::of(ir, it)).any(|it| printers.contains(&it));
            loops.extend(
                ir.enclosing::<Func>(op).filter(|_| !prints).map(|function| (function, each)),
            );
        }
    }
    drop(printers);
    for (number, (function, each)) in loops.into_iter().enumerate() {
        outline(ir, function, each, number);
    }
}

/// Adds a private function beside `origin`, with a name that starts as `origin`'s does.
fn define(
    ir: &mut Ir,
    origin: Func,
    suffix: &str,
    inputs: &[Type],
    body: impl FnOnce(&mut Ir, &[Value]),
) -> Func {
    let mut name = format!("{}.{suffix}", origin.sym_name(ir));
    while ir.lookup_symbol(origin, Ident::new(&name)).is_some() {
        name.push('_');
    }
    let function = ir.at(Point::after(origin), |ir| {
        Func::define(ir, &name, inputs, |ir, args| {
            body(ir, args);
            Values::new()
        })
    });
    function.set_sym_visibility(ir, Some(Ident::new("private")))
}

fn outline(ir: &mut Ir, function: Func, each: Parallel, number: usize) {
    let operands = ir.walk(each).flat_map(|op| ir.operands(op));
    let outside: IndexSet<Value, FxBuildHasher> =
        operands.filter(|&it| !ir.is_defined_inside(it, each)).collect();
    let (constants, captured): (Vec<Value>, Vec<Value>) =
        outside.iter().partition(|&&it| ir.constant(it).is_some());
    let (types, range) = (ir.types_of(&captured), [Type::INDEX; 2]);

    ir.focus(each);
    let part = define(
        ir,
        function,
        &format!("loop{number}"),
        &[&types[..], &range].concat(),
        |ir, args| {
            let mut mapping: Mapping = captured.iter().copied().zip(args.iter().copied()).collect();
            for constant in
                constants.iter().filter_map(|&it| ir.defining_op(it)).collect::<Vec<_>>()
            {
                ir.clone_op(constant, &mut mapping);
            }
            let copy = Parallel::from_op_unchecked(ir.clone_op(each, &mut mapping));
            restrict(ir, copy, args[types.len()], args[types.len() + 1]);
        },
    );
    let attrs = Vec::from_iter(unaliased(ir, function, each, &captured).chain([false; 2]).map(
        |is_alone| Attr::dictionary(is_alone.then_some((Ident::new("llvm.noalias"), Attr::UNIT))),
    ));
    part.set_arg_attrs(ir, Some(&attrs));

    let mut size = 0;
    let places = Vec::from_iter(types.iter().map(|&ty| {
        let place = size;
        size += byte_size(ty).next_multiple_of(8) as i64;
        Mixed::Constant(place)
    }));
    let task = define(
        ir,
        function,
        &format!("task{number}"),
        &[pointer(), Type::INDEX, Type::INDEX],
        |ir, args| {
            let unpack = |(&place, &ty)| {
                let address = offset(ir, args[0], place, 1, true);
                load(ir, address, ty)
            };
            let values: Values =
                places.iter().zip(&types).map(unpack).chain(args[1..].iter().copied()).collect();
            Call::build(ir, part.sym_name(ir), &values, &[]);
        },
    );

    let entry = ir.entry_block(function.body(ir)).expect("the loop is in the body");
    let environment = ir.at(Point::Start(entry), |ir| {
        let bytes = index(ir, size);
        StackAllocate::build(ir, bytes, 8, pointer()).result(ir)
    });
    for (&value, &place) in captured.iter().zip(&places) {
        let address = offset(ir, environment, place, 1, true);
        store(ir, value, address);
    }
    let count = trip_count(ir, each);
    ops::Parallel::build(ir, task.sym_name(ir), environment, count);
    ir.erase_op(each);
}

fn trip_count(ir: &mut Ir, each: Parallel) -> Value {
    let (lower, upper, step) =
        (each.lower_bounds(ir)[0], each.upper_bounds(ir)[0], each.steps(ir)[0]);
    let (zero, one) = (index(ir, 0), index(ir, 1));
    let runs = CmpI::build(ir, IntPredicate::Slt, lower, upper);
    let (span, step) = (SubI::build(ir, upper, lower), Select::build(ir, runs, step, one));
    let last = SubI::build(ir, span, one);
    let further = DivUI::build(ir, last, step);
    let count = AddI::build(ir, further, one);
    Select::build(ir, runs, count, zero).result(ir)
}

/// Makes a loop run only the iterations from `start` to `end` of its first dimension.
fn restrict(ir: &mut Ir, each: Parallel, start: Value, end: Value) {
    let (mut lower, mut upper, mut steps) =
        (each.lower_bounds(ir), each.upper_bounds(ir), each.steps(ir));
    let (body, number) = (each.body(ir), ir.args(each.body(ir))[0]);
    ir.at(Point::Start(body), |ir| {
        let distance = MulI::build(ir, number, steps[0]);
        let counter = AddI::build(ir, lower[0], distance).result(ir);
        ir.replace_uses_if(number, counter, |_, it| it.op != distance.into());
        if ir.walk(each).of_kind::<StackAllocate>().next().is_some() {
            let mark = StackSave::build(ir, pointer());
            ir.at(Point::before(each.reduce_op(ir)), |ir| StackRestore::build(ir, mark));
        }
    });
    (lower[0], upper[0], steps[0]) = (start, end, ir.at(Point::before(each), |ir| index(ir, 1)));
    each.set_lower_bounds(ir, &lower).set_upper_bounds(ir, &upper).set_steps(ir, &steps);
}

/// For each captured value, whether it is the loop's only way to the buffer that it points to.
fn unaliased(
    ir: &Ir,
    function: Func,
    each: Parallel,
    captured: &[Value],
) -> impl Iterator<Item = bool> {
    let argument = move |value: Value| match ir.definition(value) {
        Definition::Argument(block, index)
            if ir.is_entry(block) && ir.block_owner(block) == function.into() =>
        {
            Some(index)
        }
        _ => None,
    };
    let is_fresh = |value: Value| {
        ir.defining_op(value).is_some_and(|op| ir.is::<Allocate>(op) || ir.is::<StackAllocate>(op))
    };
    let is_root = |&value: &Value| {
        ir.ty(value) != pointer()
            || argument(value).is_some()
            || is_fresh(value)
            || ir.defined_by::<ops::AddressOf>(value).is_some()
    };
    let finds_pointers = |op: Op| {
        ir.name(op).implements::<dyn xopt_ir::Call>()
            || ir.is::<ops::Load>(op) && ir.ty(ir.result(op, 0)) == pointer()
    };
    let is_plain = captured.iter().all(is_root) && !ir.walk(each).any(finds_pointers);
    captured.iter().map(move |&value| {
        let is_promised = argument(value)
            .is_some_and(|index| ir.arg_attr(function, index, "llvm.noalias").is_some());
        is_plain && (is_promised || is_fresh(value))
    })
}
