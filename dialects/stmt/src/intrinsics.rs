//! Halide's functions that have no effects.

use xopt_facts::{Class, Number, TermKind};
use xopt_ir::prelude::*;

/// The name without a suffix such as `_f32`.
pub(crate) fn stem(name: &str) -> &str {
    ["_f16", "_f32", "_f64"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name)
}

/// Whether a call of this name only computes.
pub(crate) fn is_pure(name: &str) -> bool {
    const NAMES: &str = "abs absd lerp mux round popcount if_then_else promise_clamped \
        unsafe_promise_clamped div_round_to_zero mod_round_to_zero mul_shift_right sorted_avg \
        concat_bits extract_bits stringify make_struct get_user_context size_of_halide_buffer_t \
        bitwise_and bitwise_or bitwise_xor bitwise_not shift_left shift_right count_leading_zeros \
        count_trailing_zeros widen_right_add widen_right_sub widen_right_mul widening_add \
        widening_sub widening_mul widening_shift_left widening_shift_right saturating_add \
        saturating_sub saturating_cast rounding_shift_left rounding_shift_right \
        rounding_halving_add rounding_mul_shift_right halving_add halving_sub";
    stem(name) != name || name.starts_with("strict_") || NAMES.split(' ').any(|it| it == name)
}

/// Whether a call of this name only reads a descriptor or a closure.
pub(crate) fn is_query(name: &str) -> bool {
    name.starts_with("_halide_buffer_get_")
        || matches!(name, "_halide_buffer_is_bounds_query" | "load_typed_struct_member")
}

fn shift_left(value: i128, count: i128) -> i128 {
    if count >= 0 { value << count.min(64) } else { value >> (-count).min(64) }
}

/// The operator that a widening or strict function applies, in the type of its result.
pub(crate) fn operator(name: &str) -> Option<TermKind> {
    let families = ["widening_", "widen_right_", "strict_"];
    Some(match families.iter().find_map(|it| name.strip_prefix(it))? {
        "add" => TermKind::Add,
        "sub" => TermKind::Sub,
        "mul" => TermKind::Mul,
        "div" => TermKind::Div,
        "min" => TermKind::Min,
        "max" => TermKind::Max,
        _ => return None,
    })
}

/// Whether each lane of a call's result can come from that lane of an operand.
pub(crate) fn is_lanewise(operand: Type, result: Type) -> bool {
    !operand.is_vector() || operand.lane_count() == result.lane_count()
}

/// One lane of a call with a result of type `ty`, if its meaning is known.
pub(crate) fn evaluate(name: &str, ty: Type, args: &[Number]) -> Option<Number> {
    use Number::{Int, Real};
    let (min, max) = Class::limits(ty);
    let width = ty.lane().width()?;
    let bits = |value: i128| (value & (max - min)) as u64;
    let result = match (stem(name), args) {
        (_, &[a, b]) if let Some(kind) = operator(name) => kind.evaluate(ty, a, b)?,
        ("promise_clamped" | "unsafe_promise_clamped", &[x, _, _]) | ("concat_bits", &[x]) => x,
        ("if_then_else", &[condition, a, b]) => [a, b][usize::from(condition == Int(0))],
        ("abs", &[Int(x)]) => Int(x.abs()),
        ("absd", &[Int(a), Int(b)]) => Int((a - b).abs()),
        ("bitwise_not", &[Int(x)]) => Int(!x),
        ("bitwise_and", &[Int(a), Int(b)]) => Int(a & b),
        ("bitwise_or", &[Int(a), Int(b)]) => Int(a | b),
        ("bitwise_xor", &[Int(a), Int(b)]) => Int(a ^ b),
        ("shift_left" | "widening_shift_left", &[Int(x), Int(by)]) => Int(shift_left(x, by)),
        ("shift_right" | "widening_shift_right", &[Int(x), Int(by)]) => Int(shift_left(x, -by)),
        ("popcount", &[Int(x)]) => Int(bits(x).count_ones().into()),
        ("count_leading_zeros", &[Int(x)]) => Int((bits(x).leading_zeros() + width - 64).into()),
        ("count_trailing_zeros", &[Int(x)]) => Int(bits(x).trailing_zeros().min(width).into()),
        ("div_round_to_zero", &[Int(a), Int(b)]) => Int(a.checked_div(b)?),
        ("mod_round_to_zero", &[Int(a), Int(b)]) => Int(a.checked_rem(b)?),
        ("halving_add" | "sorted_avg", &[Int(a), Int(b)]) => Int((a + b) >> 1),
        ("halving_sub", &[Int(a), Int(b)]) => Int((a - b) >> 1),
        ("rounding_halving_add", &[Int(a), Int(b)]) => Int((a + b + 1) >> 1),
        ("saturating_add", &[Int(a), Int(b)]) => Int((a + b).clamp(min, max)),
        ("saturating_sub", &[Int(a), Int(b)]) => Int((a - b).clamp(min, max)),
        ("saturating_cast", &[x]) if Class::of(ty).is_int() => Int(x.to_int().clamp(min, max)),
        ("abs", &[Real(x)]) => Real(x.abs()),
        ("absd", &[Real(a), Real(b)]) => Real((a - b).abs()),
        ("lerp", &[a @ Real(_), b, weight]) => {
            let rest = TermKind::Sub.evaluate(ty, Real(1.0), weight)?;
            let a = TermKind::Mul.evaluate(ty, a, rest)?;
            let b = TermKind::Mul.evaluate(ty, b, weight)?;
            TermKind::Add.evaluate(ty, a, b)?
        }
        ("round", &[Real(x)]) => Real(x.round_ties_even()),
        ("floor", &[Real(x)]) => Real(x.floor()),
        ("ceil", &[Real(x)]) => Real(x.ceil()),
        ("trunc", &[Real(x)]) => Real(x.trunc()),
        ("sqrt", &[Real(x)]) => Real(x.sqrt()),
        ("exp", &[Real(x)]) if width <= 32 => Real((x as f32).exp().into()),
        ("log", &[Real(x)]) if width <= 32 => Real((x as f32).ln().into()),
        ("pow", &[Real(a), Real(b)]) if width <= 32 => Real((a as f32).powf(b as f32).into()),
        ("exp", &[Real(x)]) => Real(x.exp()),
        ("log", &[Real(x)]) => Real(x.ln()),
        ("pow", &[Real(a), Real(b)]) => Real(a.powf(b)),
        ("is_nan", &[Real(x)]) => Int(x.is_nan().into()),
        ("is_inf", &[Real(x)]) => Int(x.is_infinite().into()),
        ("is_finite", &[Real(x)]) => Int(x.is_finite().into()),
        _ => return None,
    };
    Some(result.fit(ty))
}
