//! Contractions, reductions and scans.

use xopt_arith::AtomicRmwKind;
use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::points;
use xopt_ir::prelude::*;
use xopt_vector::CombiningKind;

use crate::build::arithmetic;
use crate::combination::Combination;
use crate::shapes::vector_of;
use crate::{Contract, MultiReduction, OuterProduct, Scan};

#[interface(ops(Contract, MultiReduction, OuterProduct))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        combine(ir, m, (*self).into(), None)
    }
}

/// Runs an op that is a [`Combination`], at the points where a mask is set if there is one.
pub(crate) fn combine(ir: &Ir, m: &mut Machine, op: Op, mask: Option<&Datum>) -> Result<(), Stop> {
    let form = Combination::of(ir, op);
    let element = ir.ty(form.result.value).element();
    let kind = arithmetic(form.kind, element).map_err(Stop::unsupported)?;
    let times = arithmetic(CombiningKind::Mul, element).map_err(Stop::unsupported)?;
    let promotion = form.promotion(ir).map_err(Stop::unsupported)?;
    let mask = mask.filter(|_| form.heeds_mask());
    m.charge(vector_of(&form.space, element).lane_count() as u64)?;
    let start = |m: &Machine, lane| form.acc.map(|acc| m.get(acc).element(lane)).transpose();
    let lanes = 0..m.charge_lanes(ir.ty(form.result.value))?;
    let mut totals = lanes.map(|lane| start(m, lane)).collect::<Result<Vec<_>, Stop>>()?;
    let factor = |index: usize, point: &[i64]| -> Result<Datum, Stop> {
        let factor = &form.factors[index];
        let lane = m.get(factor.value).element(form.lane(factor, point))?;
        let Some(operator) = promotion else { return Ok(lane) };
        m.compute(operator, &[lane], element)
    };
    for (number, point) in points(&form.sizes()).enumerate() {
        let total = &mut totals[form.lane(&form.result, &point)];
        match mask.map(|mask| mask.lane(number)).transpose()? {
            Some(Scalar::Int(bit)) if bit.is_zero() => continue,
            Some(Scalar::Poison) => *total = Some(Datum::POISON),
            _ => {}
        }
        let first = factor(0, &point)?;
        let second = (form.factors.len() > 1).then(|| factor(1, &point)).transpose()?;
        let product = match (total.as_ref(), second) {
            (Some(sum), Some(second)) if form.is_fused && element.is_float() => {
                *total = Some(m.compute(Operator::Fma, &[first, second, sum.clone()], element)?);
                continue;
            }
            (_, Some(second)) => apply(m, times, [first, second], element)?,
            (_, None) => first,
        };
        *total = Some(match total.take() {
            Some(total) => apply(m, kind, [total, product], element)?,
            None => product,
        });
    }
    let identity = Datum::from(identity(kind, element));
    m.set_elements(form.result.value, |_, lane| Ok(totals[lane].take().unwrap_or(identity.clone())))
}

fn apply(m: &Machine, kind: AtomicRmwKind, lanes: [Datum; 2], ty: Type) -> Result<Datum, Stop> {
    kind.operator().map_or(Ok(lanes[1].clone()), |operator| m.compute(operator, &lanes, ty))
}

/// The result of a reduction of no lanes.
fn identity(kind: AtomicRmwKind, element: Type) -> Scalar {
    let signless = element.int_width().map_or(element, Type::int);
    kind.identity(signless).and_then(Attr::as_splat).unwrap_or(Scalar::Poison)
}

#[interface]
impl Execute for Scan {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let ty = ir.ty(self.source(ir));
        let kind = arithmetic(self.kind(ir), ty).map_err(Stop::unsupported)?;
        if ir.ty(self.initial_value(ir)).element() != ty.element() {
            return Err(Stop::unsupported("an initial value of other elements"));
        }
        let count = m.charge_lanes(ty)?;
        let dim = self.reduction_dim(ir) as usize;
        let length = ty.dims()[dim] as usize;
        let stride = ty.dims()[dim + 1..].iter().product::<i64>() as usize;
        let source = m.get(self.source(ir));
        let is_inclusive = self.inclusive(ir);
        let mut totals: Vec<Scalar> = Vec::with_capacity(count);
        for lane in 0..count {
            totals.push(if !(lane / stride).is_multiple_of(length) {
                let next = source.lane(if is_inclusive { lane } else { lane - stride })?;
                kind.apply(&totals[lane - stride], &next)
            } else if is_inclusive {
                source.lane(lane)?
            } else {
                m.get(self.initial_value(ir))
                    .lane(lane / stride / length * stride + lane % stride)?
            });
        }
        m.set_lanes(self.accumulated_value(ir), |_, lane| {
            Ok(totals[(lane / stride * length + length - 1) * stride + lane % stride].clone())
        })?;
        m.set(self.dest(ir), Datum::Lanes(totals.into()))
    }
}
