//! Parallel loops, as functions that threads can call.

use std::cell::LazyCell;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use xopt_arith::{AddI, Builder, IntPredicate, MulI, index};
use xopt_func::{Call, Func};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, ptr};
use xopt_pass::prelude::*;
use xopt_scf::{Forall, Parallel};

use crate::Bounds;
use crate::build::{field, load, stack_buffer, store};
use crate::calls::{CallTarget, define, fresh_name, reaching};
use crate::checks::freed_allocation;
use crate::layout::byte_size;
use crate::services::{Service, system_name};
use crate::words::word;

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

/// Spreads the first dimension of each outermost parallel loop over threads, unless the loop prints.
/// Checked code also keeps a loop in order if one iteration could end a buffer that another uses.
pub(crate) fn outline_parallel_loops(ir: &mut Ir, bounds: Bounds) {
    let is_ordered = |op: Op, within: Option<Op>| {
        let is_own = |made: Op| within.is_none_or(|outer| ir.encloses(outer, made));
        let service = Service::of(ir, op);
        let shares_buffer = service == Some(Service::Free)
            && !freed_allocation(ir, op).is_some_and(is_own)
            || loads_pointer(ir, op);
        service == Some(Service::Print) || bounds == Bounds::Checked && shares_buffer
    };
    let mut walk = ir.walk(ir.root());
    let mut loops = Vec::new();
    let ordered = LazyCell::new(|| reaching(ir, |op| is_ordered(op, None)));
    while let Some(op) = walk.next() {
        if let Some(each) = ir.cast::<Parallel>(op) {
            walk.skip_contents();
            let keeps_order = ir.walk(op).any(|inner| {
                is_ordered(inner, Some(op))
                    || CallTarget::of(ir, inner).is_some_and(|it| ordered.contains(&it))
            });
            if let Some(function) = ir.enclosing::<Func>(op)
                && !keeps_order
                && !ir
                    .walk(op)
                    .flat_map(|it| ir.operands(it))
                    .any(|it| llvm::is_aggregate(ir.ty(it)) && !ir.is_defined_inside(it, op))
            {
                loops.push((function, each));
            }
        }
    }
    drop(ordered);
    for (number, (function, each)) in loops.into_iter().enumerate() {
        outline(ir, function, each, number);
    }
}

fn loads_pointer(ir: &Ir, op: Op) -> bool {
    ir.is::<llvm::Load>(op) && ir.ty(ir.result(op, 0)) == ptr()
}

/// Whether it is a constant, or a vector such as a mask that is made from nothing.
fn is_fixed(ir: &Ir, value: Value) -> bool {
    let needs_nothing =
        |op: Op| ir.operands(op).len() == 0 && ir.regions(op).is_empty() && ir.is_pure(op);
    ir.constant(value).is_some()
        || ir.ty(value).is_vector() && ir.defining_op(value).is_some_and(needs_nothing)
}

fn outline(ir: &mut Ir, function: Func, each: Parallel, number: usize) {
    let operands = ir.walk(each).flat_map(|op| ir.operands(op));
    let outside: IndexSet<Value, FxBuildHasher> =
        operands.filter(|&it| !ir.is_defined_inside(it, each)).collect();
    let (constants, mut captured): (Vec<Value>, Vec<Value>) =
        outside.iter().partition(|&&it| is_fixed(ir, it));
    let constants = Vec::from_iter(constants.into_iter().filter_map(|it| ir.defining_op(it)));
    // Only Cranelift's narrow code takes vectors as arguments, so the loop reads those from the environment itself.
    captured.sort_by_key(|&it| ir.ty(it).is_vector());
    let scalars = captured.partition_point(|&it| !ir.ty(it).is_vector());
    let types = ir.types_of(&captured);
    let mut size = 0;
    let mut offsets = Vec::new();
    for &ty in &types {
        offsets.push(size as i64);
        size += byte_size(ty).next_multiple_of(8);
    }
    let unpack = |ir: &mut Ir, environment: Value, places: Range<usize>| {
        Values::from_iter(places.map(|at| {
            let address = field(ir, environment, offsets[at]);
            load(ir, address, types[at])
        }))
    };
    let task_types = [ptr(), Type::INDEX, Type::INDEX];
    ir.focus(each);

    let name = fresh_name(ir, function, &format!("loop{number}"));
    let part =
        define(ir, function, name, &[&types[..scalars], &task_types].concat(), |ir, args| {
            let (given, rest) = args.split_at(scalars);
            let values = given.iter().copied().chain(unpack(ir, rest[0], scalars..types.len()));
            let mut mapping: Mapping = captured.iter().copied().zip(values).collect();
            for constant in constants {
                ir.clone_op(constant, &mut mapping);
            }
            let copy = Parallel::from_op_unchecked(ir.clone_op(each, &mut mapping));
            restrict(ir, copy, rest[1], rest[2]);
            Values::new()
        });
    let noalias = (Ident::new("llvm.noalias"), Attr::UNIT);
    let are_alone = unaliased(ir, function, each, &captured[..scalars]).chain([false; 3]);
    let attrs =
        Vec::from_iter(are_alone.map(|is_alone| Attr::dictionary(is_alone.then_some(noalias))));
    part.set_arg_attrs(ir, Some(&attrs));

    let name = fresh_name(ir, function, &format!("task{number}"));
    let task = define(ir, function, name, &task_types, |ir, args| {
        let values = unpack(ir, args[0], 0..scalars);
        Call::build(ir, part.sym_name(ir), &[&values, args].concat(), &[]).into_values(ir)
    });

    let entry = ir.entry_block(function.body(ir)).expect("the loop is in the body");
    let environment = ir.at(Point::Start(entry), |ir| stack_buffer(ir, size, 8));
    for (&value, &offset) in captured.iter().zip(&offsets) {
        let address = field(ir, environment, offset);
        store(ir, value, address);
    }
    let count = trip_count(ir, each);
    let task = xopt_func::Constant::build(ir, task.sym_name(ir), task.function_type(ir)).result(ir);
    let task = crate::build::to_storage(ir, task);
    Service::Parallel.call(ir, &[task, environment, count]);
    ir.erase_op(each);
}

fn trip_count(ir: &mut Ir, each: Parallel) -> Value {
    let lower = each.lower_bounds(ir)[0];
    let upper = each.upper_bounds(ir)[0];
    let step = each.steps(ir)[0];
    let b = Builder::new(ir);
    let runs = b.cmp(IntPredicate::Slt, lower, upper);
    let span = b.sub(upper, lower);
    let step = b.select(runs, step, 1);
    b.select(runs, b.add(b.div(b.sub(span, 1), step, Sign::Unsigned), 1), 0)
}

/// Makes a loop run only the iterations from `start` to `end` of its first dimension.
fn restrict(ir: &mut Ir, each: Parallel, start: Value, end: Value) {
    let mut lower = each.lower_bounds(ir);
    let mut upper = each.upper_bounds(ir);
    let mut steps = each.steps(ir);
    let body = each.body(ir);
    let number = ir.args(each.body(ir))[0];
    share_stack_buffers(ir, each);
    ir.at(Point::Start(body), |ir| {
        let distance = MulI::build(ir, number, steps[0]);
        let iv = AddI::build(ir, lower[0], distance).result(ir);
        ir.replace_uses_if(number, iv, |_, it| it.op != distance.into());
        if ir.walk(each).any(|op| Service::of(ir, op) == Some(Service::StackAllocate)) {
            let mark = Service::StackSave.value(ir, &[]);
            ir.at(Point::before(each.reduce_op(ir)), |ir| Service::StackRestore.call(ir, &[mark]));
        }
    });
    lower[0] = start;
    upper[0] = end;
    steps[0] = ir.at(Point::before(each), |ir| index(ir, 1));
    each.set_lower_bounds(ir, &lower).set_upper_bounds(ir, &upper).set_steps(ir, &steps);
}

/// The iterations on one thread run in turn, so those of their buffers that have a fixed size can be the same.
fn share_stack_buffers(ir: &mut Ir, each: Parallel) {
    for op in Vec::from_iter(ir.ops(each.body(ir))) {
        let sizes = Option::<Vec<_>>::from_iter(ir.operands(op).map(|it| ir.const_i64(it)));
        if let (Some(Service::StackAllocate), Some(sizes)) = (Service::of(ir, op), sizes) {
            ir.move_op(op, Point::before(each));
            for (index, size) in sizes.into_iter().enumerate() {
                let size = ir.at(Point::Before(op), |ir| word(ir, size));
                ir.set_operand(op, index, size);
            }
        }
    }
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
        let made = Service::Start
            .giving(ir, crate::allocation::unpadded(ir, value))
            .and_then(|it| ir.defining_op(ir.operand(it, 0)));
        matches!(
            made.and_then(|op| Service::of(ir, op)),
            Some(Service::Allocate | Service::StackAllocate)
        )
    };
    let is_root =
        |&value: &Value| ir.ty(value) != ptr() || argument(value).is_some() || is_fresh(value);
    let finds_pointers = |op: Op| match (Service::of(ir, op), CallTarget::of(ir, op)) {
        (Some(Service::Free), _) => {
            !freed_allocation(ir, op).is_some_and(|made| ir.encloses(each, made))
        }
        (Some(_), _) => false,
        (None, Some(CallTarget::Function(name))) => system_name(name).is_none(),
        (None, target) => target.is_some() || loads_pointer(ir, op),
    };
    let is_plain = captured.iter().all(is_root) && !ir.walk(each).any(finds_pointers);
    captured.iter().map(move |&value| {
        let is_promised = argument(value)
            .is_some_and(|index| ir.arg_attr(function, index, "llvm.noalias").is_some());
        is_plain && (is_promised || is_fresh(value))
    })
}
