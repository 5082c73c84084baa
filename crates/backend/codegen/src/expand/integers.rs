//! Functions of integers.

use xopt_arith::Builder;
use xopt_arith::IntPredicate::{Eq, Ne, Sgt, Slt, Ugt, Ult};
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;

use Sign::{Signed, Unsigned};

pub(super) fn intrinsic(ir: &mut Ir, name: &str, x: &[Value], ty: Type) -> Option<Value> {
    let first = ir.ty(*x.first()?);
    if name == "ptrmask" && !ty.is_vector() {
        let address = llvm::PtrToInt::build(ir, x[0], ir.ty(x[1])).result(ir);
        let masked = Builder::new(ir).and(address, x[1]);
        return Some(llvm::IntToPtr::build(ir, masked, ty).result(ir));
    }
    let width = first.lane().int_width()?;
    let sign = if name.starts_with('s') { Signed } else { Unsigned };
    let b = Builder::new(ir);
    Some(match name {
        "bswap" => reversed(&b, x[0], width, 8),
        "bitreverse" => reversed(&b, x[0], width, 1),
        "fshl" | "fshr" if width == 1 => x[usize::from(name == "fshr")],
        "fshl" | "fshr" => {
            let count = b.rem(x[2], i64::from(width), Unsigned);
            // The other shift is made in two steps, since one by the whole width is poison.
            let rest = b.sub(i64::from(width - 1), count);
            if name == "fshl" {
                b.or(b.shl(x[0], count), b.shr(b.shr(x[1], 1, Unsigned), rest, Unsigned))
            } else {
                b.or(b.shl(b.shl(x[0], 1), rest), b.shr(x[1], count, Unsigned))
            }
        }
        "scmp" | "ucmp" => {
            let [less, more] = if sign == Signed { [Slt, Sgt] } else { [Ult, Ugt] };
            let [less, more] =
                [less, more].map(|it| b.cast(b.cmp(it, x[0], x[1]), ty.lane(), Unsigned));
            b.sub(more, less)
        }
        _ if let Some(stem) = name.strip_suffix(".with.overflow") => {
            let fields = checked(&b, &stem[1..], sign, x)?;
            super::structure(ir, ty, &fields)
        }
        _ if let Some(stem) = name.strip_suffix(".sat") => {
            let [wrapped, overflows] = checked(&b, &stem[1..], sign, x)?;
            let limit = match (sign, stem) {
                (Signed, _) => {
                    let greatest = b.shr(b.value(-1, ty), 1, Unsigned);
                    b.xor(b.shr(x[0], i64::from(width - 1), Signed), greatest)
                }
                (Unsigned, "usub") => b.value(0, ty),
                (Unsigned, _) => b.value(-1, ty),
            };
            b.select(overflows, limit, wrapped)
        }
        _ => return None,
    })
}

/// The wrapped result, and whether that is not the true one.
fn checked(b: &Builder, operation: &str, sign: Sign, x: &[Value]) -> Option<[Value; 2]> {
    let [p, q] = [x[0], x[1]];
    let wrapped = match operation {
        "add" => b.add(p, q),
        "sub" => b.sub(p, q),
        "mul" => b.mul(p, q),
        "shl" => b.shl(p, q),
        _ => return None,
    };
    let overflows = match (operation, sign) {
        ("add", Unsigned) => b.cmp(Ult, wrapped, p),
        ("sub", Unsigned) => b.cmp(Ult, p, q),
        ("add", Signed) => b.cmp(Slt, b.and(b.xor(wrapped, p), b.xor(wrapped, q)), 0),
        ("sub", Signed) => b.cmp(Slt, b.and(b.xor(wrapped, p), b.xor(p, q)), 0),
        ("shl", _) => b.cmp(Ne, b.shr(wrapped, q, sign), p),
        _ => {
            let wide =
                |value| b.cast(value, Type::int(2 * b.ty(p).lane().width().unwrap_or(0)), sign);
            b.xor(b.cmp(Eq, b.mul(wide(p), wide(q)), wide(wrapped)), 1)
        }
    };
    Some([wrapped, overflows])
}

/// The same groups of bits, last first.
fn reversed(b: &Builder, x: Value, width: u32, group: u32) -> Value {
    let moved = |at: u32| {
        let bits = b.and(b.shr(x, i64::from(at), Unsigned), (1i64 << group) - 1);
        b.shl(bits, i64::from(width.saturating_sub(group + at)))
    };
    (0..width).step_by(group as usize).map(moved).reduce(|all, part| b.or(all, part)).unwrap_or(x)
}

/// A quotient or a remainder by a power of two, as shifts.
pub(super) fn division_by_power(ir: &mut Ir, op: Op) -> Option<Values> {
    let operator = ir.operator(op)?;
    let (Operator::Div(sign, Quotient::Truncated) | Operator::Rem(sign)) = operator else {
        return None;
    };
    let divisor = ir.const_int(ir.operand(op, 1))?;
    if divisor.count_ones() != 1 || divisor.is_negative() || divisor.is_one() {
        return None;
    }
    let x = ir.operand(op, 0);
    let width = i64::from(divisor.width());
    let count = i64::from(divisor.trailing_zeros());
    let b = Builder::new(ir);
    // A negative dividend is raised by just under the divisor, so that the quotient rounds toward zero.
    let raised = if sign == Signed {
        b.add(x, b.shr(b.shr(x, width - 1, Signed), width - count, Unsigned))
    } else {
        x
    };
    let quotient = b.shr(raised, count, sign);
    Some(smallvec![if operator == Operator::Rem(sign) {
        b.sub(x, b.shl(quotient, count))
    } else {
        quotient
    }])
}
