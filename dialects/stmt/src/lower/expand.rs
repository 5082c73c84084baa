//! Operators that are written with simpler ones of the dialect, while the types still have their signs.

use xopt_facts::TermKind::*;
use xopt_facts::{Class, Number, TermKind, bools_like, with_lanes};
use xopt_ir::prelude::*;
use {xopt_arith as arith, xopt_vector as vector};

use crate::intrinsics;
use crate::vocabulary::{INTRINSIC, build, materialize};

/// 0, 1, 2 and so on, each for `run` lanes.
fn steps(ty: Type, run: usize) -> Attr {
    let step = |lane| Number::Int((lane / run) as i128).to_scalar(ty);
    Dense::new(ty, (0..ty.lane_count()).map(step)).into()
}

/// The first index of what a lowered `ramp(first, 1, n)` holds.
pub(super) fn row_start(ir: &Ir, index: Value) -> Option<Value> {
    let sum = ir.defined_by::<arith::AddI>(index)?;
    let first = ir.defined_by::<vector::Broadcast>(sum.lhs(ir))?.source(ir);
    (ir.constant(sum.rhs(ir))? == steps(ir.ty(index), 1) && !ir.ty(first).is_vector())
        .then_some(first)
}

fn binary(ir: &mut Ir, kind: TermKind, a: Value, b: Value) -> Value {
    build(ir, kind, if kind.is_comparison() { bools_like(ir.ty(a)) } else { ir.ty(a) }, &[a, b])
}

fn pick(ir: &mut Ir, source: Value, count: usize, lane: impl Fn(usize) -> usize) -> Value {
    let indices = Vec::from_iter((0..count).map(|it| lane(it) as i64));
    crate::Shuffle::build(ir, &[source], &indices, with_lanes(ir.ty(source), count)).result(ir)
}

fn repeat(ir: &mut Ir, part: Value, ty: Type) -> Value {
    match ir.ty(part).lane_count() {
        1 if ty.is_vector() => build(ir, Broadcast, ty, &[part]),
        count => pick(ir, part, ty.lane_count(), |lane| lane % count),
    }
}

/// What an operator comes to, if it is one of these.
pub(super) fn expand(ir: &mut Ir, kind: TermKind, ty: Type, args: &[Value]) -> Option<Value> {
    Some(match (kind, args) {
        (Likely { .. }, &[value]) => value,
        (Ramp, _) if ir.ty(args[0]) == ty => args[0],
        (Broadcast, &[part]) if ir.ty(part).is_vector() || !ty.is_vector() => repeat(ir, part, ty),
        (Ramp, &[base, stride]) => {
            let mut offsets = materialize(ir, steps(ty, ir.ty(base).lane_count()), ty)?;
            if ir.const_i64(stride) != Some(1) {
                let strides = repeat(ir, stride, ty);
                offsets = binary(ir, Mul, offsets, strides);
            }
            let bases = repeat(ir, base, ty);
            binary(ir, Add, bases, offsets)
        }
        (Reduce(&by), &[whole]) => {
            let run = ir.ty(whole).lane_count() / ty.lane_count();
            let part = |at| pick(ir, whole, ty.lane_count(), |lane| lane * run + at);
            Vec::from_iter((0..run).map(part)).into_iter().reduce(|a, b| binary(ir, by, a, b))?
        }
        (Apply(INTRINSIC, name), _)
            if args.iter().all(|&it| ir.ty(it).lane_count() == ty.lane_count()) =>
        {
            intrinsic(ir, &name.to_string(), ty, args)?
        }
        _ => return None,
    })
}

fn intrinsic(ir: &mut Ir, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
    let types = ir.types_of(args);
    let are_numbers = types.iter().chain([&ty]).all(|&it| Class::of(it) != Class::Other);
    let is_int = Class::of(ty).is_int();
    let is_narrow = is_int && types[..] == [ty; 2] && ty.lane().width() <= Some(32);
    let cast = |ir: &mut Ir, value| build(ir, Cast, ty, &[value]);
    let constant = |ir: &mut Ir, ty, value| build(ir, Number::Int(value).fit(ty).kind(), ty, &[]);
    let wide = with_lanes(Type::I64, ty.lane_count());
    let widening = |ir: &mut Ir, a, b| {
        let [a, b] = [a, b].map(|it| build(ir, Cast, wide, &[it]));
        binary(ir, if name.ends_with("add") { Add } else { Sub }, a, b)
    };
    Some(match (name, args) {
        _ if !are_numbers => return None,
        ("size_of_halide_buffer_t", []) => constant(ir, ty, super::DESCRIPTOR_BYTES.into()),
        ("promise_clamped" | "unsafe_promise_clamped", &[x, _, _]) | ("concat_bits", &[x]) => {
            cast(ir, x)
        }
        ("if_then_else", [_, _, _]) if types[..] == [bools_like(ty), ty, ty] => {
            build(ir, Select, ty, args)
        }
        (_, &[a, b]) if is_int && let Some(kind) = intrinsics::operator(name) => {
            let [a, b] = [a, b].map(|it| cast(ir, it));
            binary(ir, kind, a, b)
        }
        ("abs", &[x]) => {
            let zero = constant(ir, types[0], 0);
            return intrinsic(ir, "absd", ty, &[x, zero]);
        }
        ("absd", &[a, b]) if types[0] == types[1] => {
            let [high, low] = [Max, Min].map(|kind| binary(ir, kind, a, b));
            let [high, low] = [high, low].map(|it| cast(ir, it));
            binary(ir, Sub, high, low)
        }
        ("lerp", &[a, b, weight]) if Class::of(ty) == Class::Real && types[..] == [ty; 3] => {
            let one = constant(ir, ty, 1);
            let rest = binary(ir, Sub, one, weight);
            let a = binary(ir, Mul, a, rest);
            let b = binary(ir, Mul, b, weight);
            binary(ir, Add, a, b)
        }
        ("saturating_add" | "saturating_sub", &[a, b]) if is_narrow => {
            let exact = widening(ir, a, b);
            return intrinsic(ir, "saturating_cast", ty, &[exact]);
        }
        ("halving_add" | "halving_sub" | "rounding_halving_add", &[a, b]) if is_narrow => {
            let mut exact = widening(ir, a, b);
            let [one, two] = [1, 2].map(|it| constant(ir, wide, it));
            if name.starts_with("rounding") {
                exact = binary(ir, Add, exact, one);
            }
            let half = binary(ir, Div, exact, two);
            cast(ir, half)
        }
        ("saturating_cast", &[x]) if is_int && Class::of(types[0]).is_int() => {
            let from = Class::limits(types[0]);
            let to = Class::limits(ty);
            let [min, max] =
                [from.0.max(to.0), from.1.min(to.1)].map(|it| constant(ir, types[0], it));
            let capped = binary(ir, Min, x, max);
            let clamped = binary(ir, Max, capped, min);
            cast(ir, clamped)
        }
        _ => return None,
    })
}
