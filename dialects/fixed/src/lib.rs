//! Fixed-point numbers: a whole dialect in one file. Sums and products wrap around.
//!
//! ```
//! use xopt::prelude::*;
//! use xopt_fixed as _;
//!
//! let ir: Ir = "func.func @square(%x: !fixed.q<16, 8>) -> !fixed.q<16, 8> {
//!     %square = fixed.mul %x, %x <down> : !fixed.q<16, 8>
//!     return %square : !fixed.q<16, 8>
//! }".parse()?;
//! // In 256ths, 1.5 squared is 2.25.
//! let args = [Attr::from_i64(Type::I16, 384)];
//! let results = xopt::interp::run(&ir, "square", &args, Default::default(), &mut Vec::new())?;
//! assert_eq!(results[0].to_i64(), Some(576));
//! # Ok::<(), Diagnostic>(())
//! ```

use xopt::prelude::*;
use xopt::{affine, arith};

dialect!(name = "fixed");

/// A signed number of `width` bits, `fraction` of them after the point: `!fixed.q<16, 8>`.
#[typedef(name = "fixed.q", verify = verify_q, repr = |q: Q| Type::int(q.width()))]
pub struct Q {
    width: u32,
    fraction: u32,
}

fn verify_q(q: Q) -> Result<(), String> {
    let fits = q.fraction() < q.width() && q.width() <= 32;
    if fits { Ok(()) } else { Err("expected fraction < width <= 32".into()) }
}

/// How bits after the point are dropped.
#[attribute(name = "fixed.round")]
pub enum Round {
    /// Towards minus infinity.
    Down,
    /// To the nearest number, and up from a tie.
    Nearest,
}

impl Round {
    /// What to add before `dropped` bits are shifted out.
    fn bias(self, dropped: u32) -> i64 {
        if self == Round::Nearest { 1 << dropped >> 1 } else { 0 }
    }

    fn apply(self, wide: i64, dropped: u32, to: Q) -> Int {
        Int::new(to.width(), (wide + self.bias(dropped)) >> dropped)
    }

    /// Builds what [`Round::apply`] makes of a product.
    fn build(self, ir: &mut Ir, factors: [Value; 2], dropped: u32, to: Q) -> Value {
        let b = arith::Builder::new(ir);
        let [x, y] = factors.map(|it| b.cast(it, Type::I64, Sign::Signed));
        let shifted = b.shr(b.add(b.mul(x, y), self.bias(dropped)), dropped as i64, Sign::Signed);
        b.cast(shifted, Type::int(to.width()), Sign::Signed)
    }
}

/// A number, by its bits: `%x = fixed.constant 384 : i16 as !fixed.q<16, 8>` is 1.5.
#[op(
    name = "fixed.constant",
    traits(Pure, ConstantLike),
    format = "attr-dict $bits `as` type($result)"
)]
pub struct Constant {
    #[ty(Type::repr(result))]
    bits: TypedAttr,
    result: Output<Q>,
}

/// `%sum = fixed.add %x, %y : !fixed.q<16, 8>`
#[op(
    name = "fixed.add",
    traits(Pure, Commutative, SameOperandsAndResultType),
    format = "$lhs `,` $rhs attr-dict `:` type($result)",
    computes = Operator::Add
)]
pub struct Add {
    lhs: Operand<Q>,
    rhs: Operand<Q>,
    result: Output<Q>,
}

/// `%product = fixed.mul %x, %y <nearest> : !fixed.q<16, 8>`
#[op(
    name = "fixed.mul",
    traits(Pure, Commutative, SameOperandsAndResultType),
    format = "$lhs `,` $rhs $round attr-dict `:` type($result)",
    eval = |op: Mul, ir: &Ir, x: &Int, y: &Int| {
        let to = Q::at(ir, op.result(ir));
        Some(op.round(ir).apply(x.to_i64()? * y.to_i64()?, to.fraction(), to))
    }
)]
pub struct Mul {
    lhs: Operand<Q>,
    rhs: Operand<Q>,
    round: Round,
    result: Output<Q>,
}

/// `%y = fixed.cast %x <down> : !fixed.q<16, 8> to !fixed.q<8, 2>`
#[op(
    name = "fixed.cast",
    traits(Pure),
    format = "$input $round attr-dict `:` type($input) `to` type($result)",
    eval = |op: Cast, ir: &Ir, x: &Int| {
        let (from, to) = (Q::at(ir, op.input(ir)), Q::at(ir, op.result(ir)));
        Some(op.round(ir).apply(x.to_i64()? << to.fraction(), from.fraction(), to))
    }
)]
pub struct Cast {
    input: Operand<Q>,
    round: Round,
    result: Output<Q>,
}

/// Sends a number through its body `count` times, as in Newton's method.
#[op(
    name = "fixed.iterate",
    traits(RecursiveEffects, SameOperandsAndResultType),
    format = "$count `from` $start attr-dict `:` type($result) $body",
    verify = verify_iterate
)]
pub struct Iterate {
    count: u32,
    start: Operand<Q>,
    result: Output<Q>,
    body: Body,
}

/// Ends the body of an [`Iterate`] with the next number.
#[op(name = "fixed.next", traits(Pure, ReturnLike), format = "$value attr-dict `:` type($value)")]
pub struct Next {
    value: Operand<Q>,
}

fn verify_iterate(op: Iterate, ir: &Ir) -> Result {
    let ty = ir.ty(op.result(ir));
    let next = ir.last_op(op.body(ir)).and_then(|it| ir.cast::<Next>(it));
    let gives = next.is_some_and(|next| ir.ty(next.value(ir)) == ty);
    let fits = gives && ir.types_of(ir.args(op.body(ir)))[..] == [ty];
    ensure!(ir, op, fits, "needs a body that takes a '{ty}' and ends in 'fixed.next' of one");
    Ok(())
}

#[interface]
impl xopt::ir::Loop for Iterate {}

#[interface]
impl Execute for Iterate {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let start = m.get_all(&[self.start(ir)]);
        let last = (0..self.count(ir)).try_fold(start, |x, _| m.run(self.body(ir), x))?;
        m.set_results(*self, last)
    }
}

/// Twice a number is its sum with itself.
#[pattern(canonicalize)]
fn double_by_adding(op: Mul, ir: &mut Ir) -> Option<Rewritten> {
    let x = op.lhs(ir);
    let factor = ir.const_i64(op.rhs(ir))?;
    let sum = (factor == 2 << Q::at(ir, x).fraction()).then(|| Add::build(ir, x, x))?;
    Some(ir.replace_op(op, sum))
}

/// A cast that loses no bits need not come before another.
#[pattern(canonicalize)]
fn skip_exact_cast(op: Cast, ir: &mut Ir) -> Option<Rewritten> {
    let source = ir.defined_by::<Cast>(op.input(ir))?.input(ir);
    let [from, via] = [source, op.input(ir)].map(|it| Q::at(ir, it));
    let is_exact = via.width() >= from.width() + via.fraction().checked_sub(from.fraction())?;
    is_exact.then(|| op.set_input(ir, source)).map(|_| Rewritten)
}

/// Replaces fixed-point numbers by integers.
#[pass(name = "convert-fixed-to-arith", consumes("fixed"), produces("affine", "arith"))]
fn convert_to_arith(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&["fixed"])
        .map_type(|ty| Q::of(ty).map(|_| ty.repr()))
        .rule(|op: Constant, ir, _| Ok(arith::Constant::build(ir, op.bits(ir))))
        .rename::<Add, arith::AddI>()
        .rule(|op: Mul, ir, cx| {
            let factors = cx.operands(ir);
            let to = Q::at(ir, op.result(ir));
            Ok(op.round(ir).build(ir, factors, to.fraction(), to))
        })
        .rule(|op: Cast, ir, cx| {
            let (from, to) = (Q::at(ir, op.input(ir)), Q::at(ir, op.result(ir)));
            let [x] = cx.operands(ir);
            let scale = arith::constant(ir, Type::I64, 1 << to.fraction());
            Ok(op.round(ir).build(ir, [x, scale], from.fraction(), to))
        })
        .rule(|op: Iterate, ir, cx| {
            let start = cx.operands::<1>(ir);
            let body = |ir: &mut Ir, _, x: &[Value]| cx.inline(ir, op.body(ir), x);
            Ok(affine::For::build(ir, 0, i64::from(op.count(ir)), 1, &start, body))
        })
        .full(ir)
}
