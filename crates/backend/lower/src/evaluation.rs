//! Ops on numbers that machine code lacks. In checked code, each lane of one goes to its `eval`.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::build::{gather, split, to_storage};
use crate::services::Service;

pub(crate) fn add_rules<'a>(conversion: Conversion<'a>, ir: &Ir) -> Conversion<'a> {
    let ops = Vec::from_iter(ir.dialects().ops().into_iter().filter(|op| op.can_evaluate()));
    conversion.rule_for(&ops, evaluate)
}

fn has_instruction(ir: &Ir, op: Op) -> bool {
    use Operator::*;
    let lanes = || ir.operands(op).chain(ir.results(op)).map(|it| ir.ty(it).lane());
    match ir.operator(op) {
        Some(Select | Bitcast) => true,
        Some(Convert(Some(rounding))) if rounding != Rounding::NearestEven => false,
        _ if lanes().any(|lane| lane.is_float() && lane != Type::F32 && lane != Type::F64) => false,
        Some(Div(..) | Rem(_) | MulExtended(_) | IntToFloat(_) | FloatToInt(_)) => {
            lanes().all(|lane| lane.width() <= Some(64))
        }
        _ => true,
    }
}

fn evaluate(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    if has_instruction(ir, op)
        || ir.is_approximate(op) && ir.ty(ir.result(op, 0)).lane().width() > Some(64)
    {
        return Err("it is not evaluated".into());
    }
    let lanes_of = |types: Types| Types::from_iter(types.into_iter().map(Type::lane));
    let signature = Type::function(&lanes_of(ir.operand_types(op)), &lanes_of(ir.result_types(op)));
    let attrs = Attr::dictionary(ir.named_attrs(op));
    let operands = cx.values(ir, &Values::from_iter(ir.operands(op)));
    let operands = Vec::from_iter(operands.into_iter().map(|it| split(ir, it)));
    let mut results = Values::new();
    for (index, ty) in (0..).zip(cx.types(&ir.result_types(op))) {
        let detail = Attr::array(&[
            Attr::string(ir.name(op).as_str()),
            attrs,
            signature.into(),
            Attr::index(index),
        ]);
        let mut lanes = Values::new();
        for lane in 0..ty.lane_count() {
            let args =
                Values::from_iter(operands.iter().map(|it| to_storage(ir, it[lane % it.len()])));
            let bits = Service::Evaluate.call_with(ir, &args, detail).into_value(ir);
            let b = Builder::new(ir);
            lanes.push(match ty.lane().float_format() {
                Some(format) => {
                    b.bitcast(b.cast(bits, Type::int(format.width()), Sign::Unsigned), ty.lane())
                }
                None => b.cast(bits, ty.lane(), Sign::Unsigned),
            });
        }
        results.push(if ty.is_vector() { gather(ir, &lanes) } else { lanes[0] });
    }
    Ok(results)
}

/// One result of an op on single numbers, as a [`Service::Evaluate`] asks for it.
#[derive(Debug)]
pub struct Evaluation {
    /// Holds the op alone.
    ir: Ir,
    op: Op,
    result: usize,
}

impl Evaluation {
    /// The one that the detail of a call in `module` describes.
    pub fn new(module: &Ir, detail: Attr) -> Option<Evaluation> {
        let &[name, attrs, signature, result] = detail.as_array()? else { return None };
        let (inputs, results) = Type::from_attr(signature)?.signature()?;
        let mut ir = Ir::with_dialects(module.dialects().clone());
        let mut state = OpState::new(module.dialects().op(name.as_string()?)?);
        for &ty in inputs {
            state.operands(&[crate::build::poison(&mut ir, ty)]);
        }
        for &(name, value) in attrs.as_dictionary()? {
            state.attr(name, value);
        }
        let op = ir.build(state.results(results));
        Some(Evaluation { ir, op, result: result.as_i64()? as usize })
    }

    /// The types of the operands.
    pub fn inputs(&self) -> Types {
        self.ir.operand_types(self.op)
    }

    /// The result, or a whole message on why there is none.
    pub fn evaluate(&self, operands: &[Scalar]) -> Result<Scalar, String> {
        let name = self.ir.name(self.op);
        match self.ir.evaluate(self.op, operands) {
            Some(Ok(mut results)) => Ok(results.swap_remove(self.result)),
            Some(Err(Undefined(why))) => Err(format!("'{name}' op has undefined behavior: {why}")),
            None => Err(format!("'{name}' op has no `eval`")),
        }
    }
}
