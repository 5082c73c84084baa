//! Operators that are spelt by simpler ones of the dialect, while the types still have their signs.

use xopt_facts::{Class, Kind, Number, with_lanes};
use xopt_ir::prelude::*;
use {xopt_arith as arith, xopt_vector as vector};

use crate::vocabulary::{INTRINSIC, build, materialize};
use crate::{Shuffle, bools_like, intrinsics};

/// 0, 1, 2 and so on, each for `run` lanes.
fn steps(ty: Type, run: usize) -> Attr {
    Dense::new(ty, (0..ty.lane_count()).map(|lane| Number::Int((lane / run) as i128).to_scalar(ty)))
        .into()
}

/// The first index of what a lowered `ramp(first, 1, n)` holds.
pub(super) fn row_start(ir: &Ir, index: Value) -> Option<Value> {
    let sum = ir.defined_by::<arith::AddI>(index)?;
    let first = ir.defined_by::<vector::Broadcast>(sum.lhs(ir))?.source(ir);
    (ir.constant(sum.rhs(ir))? == steps(ir.ty(index), 1) && !ir.ty(first).is_vector())
        .then_some(first)
}

fn binary(ir: &mut Ir, kind: Kind, a: Value, b: Value) -> Value {
    build(ir, kind, if kind.is_comparison() { bools_like(ir.ty(a)) } else { ir.ty(a) }, &[a, b])
}

fn pick(ir: &mut Ir, source: Value, count: usize, lane: impl Fn(usize) -> usize) -> Value {
    let indices = Vec::from_iter((0..count).map(|it| lane(it) as i64));
    Shuffle::build(ir, &[source], &indices, with_lanes(ir.ty(source), count)).result(ir)
}

fn repeat(ir: &mut Ir, part: Value, ty: Type) -> Value {
    match ir.ty(part).lane_count() {
        1 if ty.is_vector() => build(ir, Kind::Broadcast, ty, &[part]),
        count => pick(ir, part, ty.lane_count(), |lane| lane % count),
    }
}

/// What an operator comes to, if it is one of these.
pub(super) fn expand(ir: &mut Ir, kind: Kind, ty: Type, args: &[Value]) -> Option<Value> {
    Some(match (kind, args) {
        (Kind::Likely { .. }, &[value]) => value,
        (Kind::Ramp, _) if ir.ty(args[0]) == ty => args[0],
        (Kind::Broadcast, &[part]) if ir.ty(part).is_vector() || !ty.is_vector() => {
            repeat(ir, part, ty)
        }
        (Kind::Ramp, &[base, stride]) => {
            let mut offsets = materialize(ir, steps(ty, ir.ty(base).lane_count()), ty)?;
            if ir.const_i64(stride) != Some(1) {
                let strides = repeat(ir, stride, ty);
                offsets = binary(ir, Kind::Mul, offsets, strides);
            }
            let bases = repeat(ir, base, ty);
            binary(ir, Kind::Add, bases, offsets)
        }
        (Kind::Reduce(&by), &[whole]) => {
            let run = ir.ty(whole).lane_count() / ty.lane_count();
            let parts = Vec::from_iter(
                (0..run).map(|at| pick(ir, whole, ty.lane_count(), |lane| lane * run + at)),
            );
            parts.into_iter().reduce(|a, b| binary(ir, by, a, b))?
        }
        (Kind::Apply(INTRINSIC, name), _)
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
    let cast = |ir: &mut Ir, value| build(ir, Kind::Cast, ty, &[value]);
    let constant = |ir: &mut Ir, ty, value| build(ir, Number::Int(value).fit(ty).kind(), ty, &[]);
    Some(match (name, args) {
        _ if !are_numbers => return None,
        ("size_of_halide_buffer_t", []) => constant(ir, ty, super::DESCRIPTOR_BYTES.into()),
        ("promise_clamped" | "unsafe_promise_clamped", &[x, _, _]) | ("concat_bits", &[x]) => {
            cast(ir, x)
        }
        ("if_then_else", [_, _, _]) if types[..] == [bools_like(ty), ty, ty] => {
            build(ir, Kind::Select, ty, args)
        }
        (_, &[a, b])
            if Class::of(ty).is_int()
                && let Some(kind) = intrinsics::operator(name) =>
        {
            let (a, b) = (cast(ir, a), cast(ir, b));
            binary(ir, kind, a, b)
        }
        ("abs", &[x]) => {
            let zero = constant(ir, types[0], 0);
            return intrinsic(ir, "absd", ty, &[x, zero]);
        }
        ("absd", &[a, b]) if types[0] == types[1] => {
            let [high, low] = [Kind::Max, Kind::Min].map(|kind| binary(ir, kind, a, b));
            let (high, low) = (cast(ir, high), cast(ir, low));
            binary(ir, Kind::Sub, high, low)
        }
        ("lerp", &[a, b, weight]) if Class::of(ty) == Class::Real && types[..] == [ty; 3] => {
            let one = constant(ir, ty, 1);
            let rest = binary(ir, Kind::Sub, one, weight);
            let a = binary(ir, Kind::Mul, a, rest);
            let b = binary(ir, Kind::Mul, b, weight);
            binary(ir, Kind::Add, a, b)
        }
        (
            "saturating_add"
            | "saturating_sub"
            | "halving_add"
            | "halving_sub"
            | "rounding_halving_add",
            &[a, b],
        ) if Class::of(ty).is_int() && types[..] == [ty; 2] && ty.lane().width()? <= 32 => {
            let wide = with_lanes(Type::I64, ty.lane_count());
            let [a, b] = [a, b].map(|it| build(ir, Kind::Cast, wide, &[it]));
            let mut exact =
                binary(ir, if name.ends_with("add") { Kind::Add } else { Kind::Sub }, a, b);
            if name.starts_with("saturating") {
                return intrinsic(ir, "saturating_cast", ty, &[exact]);
            }
            let [one, two] = [1, 2].map(|it| constant(ir, wide, it));
            if name.starts_with("rounding") {
                exact = binary(ir, Kind::Add, exact, one);
            }
            let half = binary(ir, Kind::Div, exact, two);
            cast(ir, half)
        }
        ("saturating_cast", &[x]) if Class::of(ty).is_int() && Class::of(types[0]).is_int() => {
            let from = Class::limits(types[0]);
            let to = Class::limits(ty);
            let [least, greatest] =
                [from.0.max(to.0), from.1.min(to.1)].map(|it| constant(ir, types[0], it));
            let capped = binary(ir, Kind::Min, x, greatest);
            let clamped = binary(ir, Kind::Max, capped, least);
            cast(ir, clamped)
        }
        _ => return None,
    })
}
