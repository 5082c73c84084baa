//! `vector.mask`, which switches off some lanes of the op in it.

use xopt_interp::{Datum, Machine, Stop};
use xopt_ir::prelude::*;
use xopt_vector::support::BoolLanes;

/// An op that may stand in a [`Mask`].
///
/// Its rewrites must leave it alone there, or rewrite the mask as well.
pub trait Maskable {
    /// The type of its mask.
    fn mask_type(&self, ir: &Ir) -> Type;

    /// Whether a value may be given for the lanes that are masked off.
    fn takes_passthru(&self) -> bool {
        false
    }

    /// Runs it under a mask, and sets its results.
    fn execute_masked(&self, ir: &Ir, m: &mut Machine, mask: &Masking) -> Result<(), Stop>;
}

/// What the operands of a [`Mask`] hold while it runs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Masking {
    /// Which lanes are on.
    pub lanes: Datum,
    /// What the result has in the others.
    pub passthru: Option<Datum>,
}

/// Runs one op in the lanes where `mask` is set. With no op, it gives what it yields.
///
/// ```mlir
/// %sum = vector.mask %m { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
/// ```
#[op(
    name = "vector.mask",
    traits(RecursiveEffects, NoRegionArguments, Predicates),
    terminator = Yield,
    parse = parse,
    print = print,
    verify = verify,
    custom_build
)]
pub struct Mask {
    mask: Operand<BoolLanes>,
    /// What the result has in the lanes that are masked off.
    passthru: Option<Operand<AnyType>>,
    results: Outputs<AnyType>,
    #[name = "maskRegion"]
    body: Body,
}

impl Mask {
    /// Builds one at the cursor, and moves `op`, whose results nothing uses yet, into it.
    pub fn build(ir: &mut Ir, mask: Value, op: impl Into<Op>) -> Mask {
        let op = op.into();
        let outer = Mask::build_bare(ir, mask, None, &ir.result_types(op));
        let body = ir.append_block(ir.region(outer, 0), &[]);
        ir.move_op(op, Point::End(body));
        ir.at(Point::End(body), |ir| Yield::build(ir, &Values::from_iter(ir.results(op))));
        outer
    }

    /// The op in it.
    pub fn masked_op(self, ir: &Ir) -> Option<Op> {
        ir.first_op(self.body(ir)).filter(|&op| !ir.is::<Yield>(op))
    }

    /// What its region gives.
    pub fn yielded(self, ir: &Ir) -> Values {
        ir.last_op(self.body(ir)).into_iter().flat_map(|end| ir.operands(end)).collect()
    }

    /// For one with no op, the two values that its mask chooses between, if they have its shape.
    pub(crate) fn choices(self, ir: &Ir) -> Option<[Value; 2]> {
        let passthru = self.passthru(ir)?;
        let [value] = self.yielded(ir)[..] else { return None };
        let ty = ir.ty(value);
        let fits = ty == ir.ty(passthru) && ty.with_element(Type::I1) == ir.ty(self.mask(ir));
        fits.then_some([value, passthru])
    }
}

/// Ends the region of a [`Mask`].
#[op(
    name = "vector.yield",
    traits(Pure, ReturnLike),
    format = "attr-dict ($operands^ `:` type($operands))?"
)]
pub struct Yield {
    #[name = "operands"]
    values: Operands<AnyType>,
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let loc = p.loc();
    let mask = p.value()?;
    let passthru = if p.eat(",") { Some(p.value()?) } else { None };
    p.forwarding_region(op)?;
    p.attr_dict(op)?;
    let mask_type = p.colon_type()?;
    let results = p.arrow_types()?;
    p.operands(op.results(&results), &[mask], mask_type)?;
    match (passthru, results.first()) {
        (Some(passthru), Some(&ty)) => p.operands(op, &[passthru], ty),
        (Some(_), None) => Err(p.error_at(loc, "expects a result if passthru operand is provided")),
        (None, _) => Ok(()),
    }
}

fn print(op: Mask, ir: &Ir, p: &mut Printer) {
    p.text(" ").values(&Values::from_iter(ir.operands(op))).text(" { ");
    if let Some(first) = ir.first_op(op.body(ir)) {
        p.inline_op(first);
        if ir.next_op(first).is_some_and(|end| !ir.discardable_attrs(end).is_empty()) {
            p.use_generic_form(op);
        }
    }
    p.text(" }").attr_dict(op, &[]).text(" : ").ty(ir.ty(op.mask(ir)));
    let results = ir.result_types(op);
    if !results.is_empty() {
        p.text(" -> ").types(&results);
    }
}

fn verify(op: Mask, ir: &Ir) -> Result {
    ensure!(ir, op, ir.ops(op.body(ir)).count() <= 2, "expects only one operation to mask");
    let yielded = op.yielded(ir);
    let results = ir.result_types(op);
    ensure!(
        ir,
        op,
        yielded.len() == results.len(),
        "expects number of results to match mask region yielded values"
    );
    ensure!(
        ir,
        op,
        ir.types_of(&yielded) == results,
        "expects result type to match maskable operation result type"
    );
    let Some(inner) = op.masked_op(ir) else { return Ok(()) };
    let Some(maskable) = ir.interface::<dyn Maskable>(inner) else {
        return Err(ir.error(op, "expects a MaskableOpInterface within the mask region"));
    };
    ensure!(
        ir,
        op,
        ir.results(inner).eq(yielded),
        "expects all the results from the MaskableOpInterface to match all the values returned by the terminator"
    );
    // Only the shapes of a valid op say what its mask is.
    ir.verify_op(inner)?;
    let expected = maskable.mask_type(ir);
    let fits = ir.ty(op.mask(ir)) == expected;
    ensure!(ir, op, fits, "expects a '{expected}' mask for the maskable operation");
    if let Some(passthru) = op.passthru(ir) {
        ensure!(
            ir,
            op,
            maskable.takes_passthru(),
            "doesn't expect a passthru argument for this maskable operation"
        );
        let agrees = results[..] == [ir.ty(passthru)];
        ensure!(ir, op, agrees, "expects passthru type to match result type");
    }
    Ok(())
}
