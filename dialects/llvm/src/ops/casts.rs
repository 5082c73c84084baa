//! Casts.

use xopt_ir::prelude::*;

use crate::Overflow;
use crate::attrs::Dereferenceable;
use crate::constraints::*;
use crate::types::{PointerType, is_pointer};
use Sign::{Signed, Unsigned};

macro_rules! casts {
    ($format:literal $attribute:tt $($(#[$doc:meta])* $op:ident = $name:literal, $from:ident -> $to:ident, $args:tt;)*) => {
        $(casts!(@one $(#[$doc])* $op $name $from $to $format $attribute $args);)*
    };
    (@one $(#[$doc:meta])* $op:ident $name:literal $from:ident $to:ident $format:literal
     { $($attribute:tt)* } [$($args:tt)*]) => {
        $(#[$doc])*
        #[op(name = $name, traits(Pure), format = $format, $($args)*)]
        pub struct $op {
            arg: Operand<$from>,
            $($attribute)*
            result: Output<$to>,
        }
    };
}

casts! {
    "$arg attr-dict `:` type($arg) `to` type($result)" {}

    /// Widens an integer, and keeps its sign: `%w = llvm.sext %x : i8 to i32`.
    SExt = "llvm.sext", Ints -> Ints, [verify = verify_extension, computes = Operator::Resize(Signed)];
    /// Widens a float.
    FPExt = "llvm.fpext", Floats -> Floats, [computes = |op, ir| by_lane(op.into(), ir, Operator::Convert(None))];
    /// Narrows a float.
    FPTrunc = "llvm.fptrunc", Floats -> Floats, [computes = |op, ir| by_lane(op.into(), ir, Operator::Convert(None))];
    /// The integer part of a float, as a signed integer.
    FPToSI = "llvm.fptosi", Floats -> Ints, [computes = |op, ir| by_lane(op.into(), ir, Operator::FloatToInt(Signed))];
    /// The integer part of a float, as an unsigned integer.
    FPToUI = "llvm.fptoui", Floats -> Ints, [computes = |op, ir| by_lane(op.into(), ir, Operator::FloatToInt(Unsigned))];
    /// The float nearest to a signed integer.
    SIToFP = "llvm.sitofp", Ints -> Floats, [computes = |op, ir| by_lane(op.into(), ir, Operator::IntToFloat(Signed))];
    /// The same bits in another type.
    Bitcast = "llvm.bitcast", NonAggregate -> NonAggregate, [verify = verify_bitcast, computes = |op, ir| same_bits(op.into(), ir)];
    /// The address that a pointer holds.
    PtrToInt = "llvm.ptrtoint", Pointers -> Ints, [];
    /// A pointer in another address space.
    AddrSpaceCast = "llvm.addrspacecast", Pointers -> Pointers, [];
}

casts! {
    "(`nneg` $nonNeg^)? $arg attr-dict `:` type($arg) `to` type($result)" {
        /// Whether a negative operand makes the result poison.
        #[name = "nonNeg"]
        non_negative: Flag,
    }

    /// Widens an integer with zeros.
    ZExt = "llvm.zext", Ints -> Ints, [verify = verify_extension, computes = Operator::Resize(Unsigned)];
    /// The float nearest to an unsigned integer.
    UIToFP = "llvm.uitofp", Ints -> Floats, [computes = |op, ir| by_lane(op.into(), ir, Operator::IntToFloat(Unsigned))];
}

casts! {
    "$arg (`overflow` `<` $overflowFlags^ `>`)? attr-dict `:` type($arg) `to` type($result)" {
        #[name = "overflowFlags"]
        overflow: Defaulted<Flags<Overflow>>,
    }

    /// The low bits of an integer.
    Trunc = "llvm.trunc", Ints -> Ints, [computes = |op, ir| by_lane(op.into(), ir, Operator::Resize(Unsigned))];
}

casts! {
    "$arg (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($arg) `to` type($result)" {
        dereferenceable: Option<Dereferenceable>,
    }

    /// A pointer to an address.
    IntToPtr = "llvm.inttoptr", Ints -> Pointers, [];
}

fn ends(op: Op, ir: &Ir) -> (Type, Type) {
    (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)))
}

fn has_one_shape(from: Type, to: Type) -> bool {
    from.shape() == to.shape() && from.is_scalable() == to.is_scalable()
}

/// MLIR lets a cast change the number of lanes, which has no meaning.
fn by_lane(op: Op, ir: &Ir, operator: Operator) -> Option<Operator> {
    let (from, to) = ends(op, ir);
    (has_one_shape(from, to) && operator.admits(&[from], &[to])).then_some(operator)
}

fn same_bits(op: Op, ir: &Ir) -> Option<Operator> {
    let (from, to) = ends(op, ir);
    let width = from.lane().width()?;
    if to.lane().width() == Some(width) { by_lane(op, ir, Operator::Bitcast) } else { None }
}

fn verify_extension(op: Op, ir: &Ir) -> Result {
    let (from, to) = ends(op, ir);
    ensure!(ir, op, has_one_shape(from, to), "input and output are of incompatible shape");
    let widens = from.lane().width() < to.lane().width();
    ensure!(
        ir,
        op,
        widens,
        "integer width of the output type is smaller or equal to the integer width of the input type"
    );
    Ok(())
}

fn verify_bitcast(op: Op, ir: &Ir) -> Result {
    let (from, to) = ends(op, ir);
    ensure!(
        ir,
        op,
        is_pointer(from.lane()) == is_pointer(to.lane()),
        "can only cast pointers from and to pointers"
    );
    if PointerType::of(from.lane()).is_some() {
        ensure!(
            ir,
            op,
            from.is_vector() == to.is_vector(),
            "cannot cast between a pointer and a vector of pointers"
        );
        ensure!(
            ir,
            op,
            from.lane() == to.lane(),
            "cannot cast pointers of different address spaces, use 'llvm.addrspacecast' instead"
        );
    }
    Ok(())
}
