//! The ops, and the attribute `#complex.number`.

use xopt_arith::FastMath;
use xopt_ir::prelude::*;

/// The type of each half of a complex number.
pub fn part_type(ty: Type) -> Option<Type> {
    if let TypeKind::Complex(part) = *ty.kind() { Some(part) } else { None }
}

constraint! {
    Complex = "complex type with floating-point elements", |ty| part_type(ty).is_some_and(Type::is_float);
    AnyComplex = "complex-type", |ty| part_type(ty).is_some();
    Signless = "signless integer", |ty| ty.is_signless();
}

/// A constant: `#complex.number<:f32 1.0, 2.0>`.
#[attribute(
    name = "complex.number",
    format = "`<` custom<Parts>($real, $imaginary, $ty) `>` `` custom<Suffix>(ref($ty))"
)]
pub struct Number {
    real: AnyAttr,
    imaginary: AnyAttr,
    ty: Type,
}

struct Parts;

impl Parts {
    fn parse(p: &mut Parser) -> Result<(Attr, Attr, Type)> {
        let loc = p.loc();
        let part = Some(p.colon_type()?).filter(|ty| ty.is_float()).ok_or_else(|| {
            p.error_at(loc, "element type of the complex attribute must be float like type")
        })?;
        let real = p.attr_of(part)?;
        p.expect(",")?;
        Ok((real, p.attr_of(part)?, Type::new(TypeKind::Complex(part))))
    }

    fn print(p: &mut Printer, real: Attr, imaginary: Attr, ty: Type) {
        p.text(":")
            .ty(part_type(ty).unwrap_or(ty))
            .text(" ")
            .attr_without_type(real)
            .text(", ")
            .attr_without_type(imaginary);
    }
}

/// The type again, which the text may leave out.
struct Suffix;

impl Suffix {
    fn parse(p: &mut Parser, ty: Type) -> Result {
        let loc = p.loc();
        if p.at(":") && p.colon_type()? != ty {
            return Err(p.error_at(loc, format_args!("expected the type '{ty}'")));
        }
        Ok(())
    }

    fn print(p: &mut Printer, ty: Type) {
        p.text(" : ").ty(ty);
    }
}

/// `%z = complex.constant [1.0, 2.0] : complex<f64>`
#[op(
    name = "complex.constant",
    traits(Pure, ConstantLike),
    format = "$value attr-dict `:` type($complex)",
    verify = verify_constant,
    result_name = |_: Constant, _, _| Some("cst".into())
)]
pub struct Constant {
    value: AnyAttr,
    #[name = "complex"]
    result: Output<AnyComplex>,
}

fn verify_constant(op: Constant, ir: &Ir) -> Result {
    let part = part_type(ir.ty(op.result(ir)));
    let Some([real, imaginary]) = op.value(ir).as_array() else {
        return Err(ir.error(
            op,
            "requires 'value' to be a complex constant, represented as array of two values",
        ));
    };
    let is_number = |attr: &Attr| matches!(attr.kind(), AttrKind::Float(_) | AttrKind::Int { .. });
    ensure!(
        ir,
        op,
        is_number(real) && is_number(imaginary),
        "requires attribute's elements to be float or integer attributes"
    );
    ensure!(
        ir,
        op,
        real.ty() == part && imaginary.ty() == part,
        "requires attribute's element types to match the element type of the op's return type"
    );
    Ok(())
}

/// `%z = complex.create %re, %im : complex<f32>`
#[op(
    name = "complex.create",
    traits(Pure),
    format = "$real `,` $imaginary attr-dict `:` type($complex)"
)]
pub struct Create {
    #[ty(part_type(result), "complex element type matches real operand type")]
    real: Operand<AnyFloat>,
    #[ty(part_type(result), "complex element type matches imaginary operand type")]
    imaginary: Operand<AnyFloat>,
    #[name = "complex"]
    result: Output<Complex>,
}

impl Create {
    /// One of the type that goes with its parts.
    pub fn of_parts(ir: &mut Ir, real: Value, imaginary: Value) -> Create {
        Create::build(ir, real, imaginary, Type::new(TypeKind::Complex(ir.ty(real))))
    }
}

macro_rules! unary_ops {
    ($($result:ty, $rule:meta { $($(#[$doc:meta])* $op:ident = $name:literal;)* })*) => {$($(
        $(#[$doc])*
        #[op(name = $name, traits(Pure), format = "$complex (`fastmath` `` $fastmath^)? attr-dict `:` type($complex)")]
        pub struct $op {
            complex: Operand<Complex>,
            fastmath: Defaulted<Flags<FastMath>>,
            #[$rule]
            result: Output<$result>,
        }
    )*)*};
}

unary_ops! {
    AnyFloat, ty(part_type(complex), "complex element type matches result type") {
        /// The real part.
        Re = "complex.re";
        /// The imaginary part.
        Im = "complex.im";
        /// The distance from zero.
        Abs = "complex.abs";
        /// The angle from the positive real axis.
        Angle = "complex.angle";
    }
    Complex, ty(complex) {
        /// `-z`
        Neg = "complex.neg";
        /// The mirror image in the real axis.
        Conj = "complex.conj";
        /// `z / |z|`, or zero.
        Signum = "complex.sign";
        /// `e^z`
        Exp = "complex.exp";
        /// `e^z - 1`
        Expm1 = "complex.expm1";
        /// The principal logarithm.
        Log = "complex.log";
        /// That of `1 + z`.
        Log1p = "complex.log1p";
        /// The principal square root.
        Sqrt = "complex.sqrt";
        /// Its reciprocal.
        Rsqrt = "complex.rsqrt";
        /// The sine.
        Sin = "complex.sin";
        /// The cosine.
        Cos = "complex.cos";
        /// The tangent.
        Tan = "complex.tan";
        /// The hyperbolic tangent.
        Tanh = "complex.tanh";
    }
}

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType),
            format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
        )]
        pub struct $op {
            lhs: Operand<Complex>,
            rhs: Operand<Complex>,
            fastmath: Defaulted<Flags<FastMath>>,
            result: Output<Complex>,
        }
    )*};
}

binary_ops! {
    /// The sum.
    Add = "complex.add";
    /// The difference.
    Sub = "complex.sub";
    /// The product.
    Mul = "complex.mul";
    /// The quotient, by Smith's method.
    Div = "complex.div";
    /// The principal power.
    Pow = "complex.pow";
    /// `-i log((rhs + i lhs) / sqrt(rhs² + lhs²))`
    Atan2 = "complex.atan2";
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $op:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[op(name = $name, traits(Pure), same_type(lhs, rhs), format = "$lhs `,` $rhs attr-dict `:` type($lhs)")]
        pub struct $op {
            lhs: Operand<Complex>,
            rhs: Operand<Complex>,
            result: Output<I1>,
        }
    )*};
}

comparisons! {
    /// Whether both parts are equal.
    Equal = "complex.eq";
    /// Whether either part differs, or is NaN.
    NotEqual = "complex.neq";
}

/// A [`Pow`] with an integer exponent: `%p = complex.powi %z, %n : complex<f32>, i32`.
#[op(
    name = "complex.powi",
    traits(Pure),
    same_type(lhs, result),
    format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)"
)]
pub struct PowI {
    lhs: Operand<Complex>,
    rhs: Operand<Signless>,
    fastmath: Option<Flags<FastMath>>,
    result: Output<Complex>,
}

/// Between a complex number and a number with its bits, of which the real part has the low half.
#[op(
    name = "complex.bitcast",
    traits(Pure),
    format = "$operand attr-dict `:` type($operand) `to` type($result)",
    verify = verify_bitcast
)]
pub struct Bitcast {
    operand: Operand<AnyType>,
    result: Output<AnyType>,
}

fn verify_bitcast(op: Bitcast, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.operand(ir)), ir.ty(op.result(ir)));
    if from == to {
        return Ok(());
    }
    let bits = |ty: Type| {
        part_type(ty)
            .map_or(ty.width().filter(|_| ty != Type::INDEX), |part| Some(2 * part.width()?))
    };
    ensure!(ir, op, bits(from).is_some(), "operand must be int/float/complex");
    ensure!(ir, op, bits(to).is_some(), "result must be int/float/complex");
    ensure!(
        ir,
        op,
        part_type(from).is_some() != part_type(to).is_some(),
        "requires that either input or output has a complex type"
    );
    ensure!(ir, op, bits(from) == bits(to), "casting bitwidths do not match");
    Ok(())
}
