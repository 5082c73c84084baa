//! `--convert-math-to-libm`

use xopt_func::{Call, Func};
use xopt_ir::points;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_vector::{Extract, FromElements};

/// Replaces ops of `math` by calls of the C library, lane by lane.
#[pass(name = "convert-math-to-libm", title = "ConvertMathToLibmPass",
    consumes("math.acosh", "math.asinh", "math.atanh", "math.cbrt", "math.erf", "math.erfc"),
    produces("arith", "func", "vector"),
    preference = -2
)]
fn convert_math_to_libm(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let is_in_library = |op: &OpName| op.dialect_name() == "math" && c_name(*op).is_some();
    let ops = Vec::from_iter(ir.dialects().ops().into_iter().filter(is_in_library));
    let names = Vec::from_iter(ops.iter().map(|op| op.as_str()));
    Conversion::of(&names).rule_for(&ops, call).partial(ir, cx)
}

/// The function on `double` that an op stands for.
fn c_name(op: OpName) -> Option<&'static str> {
    Some(match op.operator()? {
        Operator::Math(function) => function.name(),
        Operator::FAbs => "fabs",
        Operator::Fma => "fma",
        Operator::Sqrt => "sqrt",
        Operator::Round(Rounding::Up) => "ceil",
        Operator::Round(Rounding::Down) => "floor",
        Operator::Round(Rounding::TowardZero) => "trunc",
        Operator::Round(Rounding::NearestAway) => "round",
        Operator::Round(Rounding::NearestEven) => "roundeven",
        _ => return None,
    })
}

/// The name and the float of the variant of a function that serves the lanes of a type.
pub(crate) fn variant(name: &str, ty: Type) -> Result<(String, Type), String> {
    if ty.is_scalable() || ty.is_tensor() {
        return Err(format!("the lanes of '{ty}' cannot be listed"));
    }
    match ty.lane() {
        lane if lane == Type::F64 => Ok((name.into(), lane)),
        // A product and a sum in `float` would be rounded twice.
        lane if lane == Type::F32 || lane.width() == Some(16) && name != "fma" => {
            Ok((format!("{name}f"), Type::F32))
        }
        lane => Err(format!("the C library has no '{name}' for '{lane}'")),
    }
}

fn call(op: Op, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let ty = ir.ty(ir.result(op, 0));
    let (name, real) = variant(c_name(ir.name(op)).ok_or("the C library lacks it")?, ty)?;
    let name = Ident::new(name);
    let operands = Values::from_iter(ir.operands(op));
    let signature = Type::function(&vec![real; operands.len()], &[real]);
    let symbol = ir.declare_symbol(op, name, |ir| {
        let func = Func::build(ir, name, signature).set_sym_visibility(ir, Some("private".into()));
        ir.set_attr(func, "llvm.readnone", Attr::UNIT);
        func
    });
    let func = symbol.and_then(|it| ir.cast::<Func>(it));
    if !func.is_some_and(|it| it.function_type(ir) == signature && ir.function_body(it).is_none()) {
        return Err(format!("@{name} cannot be declared as '{signature}'"));
    }
    let convert = |ir: &mut Ir, x: Value, to: Type| {
        if ir.ty(x) == to {
            x
        } else {
            xopt_arith::Builder::new(ir).apply(Operator::Convert(None), &[x], to)
        }
    };
    let of_numbers = |ir: &mut Ir, numbers: &[Value]| {
        let arguments = Values::from_iter(numbers.iter().map(|&it| convert(ir, it, real)));
        let result = Call::build(ir, name, &arguments, &[real]).into_value(ir);
        convert(ir, result, ty.lane())
    };
    if !ty.is_vector() {
        return Ok(of_numbers(ir, &operands));
    }
    let mut lanes = Vec::new();
    for position in points(ty.dims()) {
        let lane = |&vector: &Value| {
            let mut state = OpState::new(Extract::name());
            state.operands(&[vector]).operands(&[]).results(&[ty.lane()]);
            ir.build(state.attr("static_position", Attr::dense_array(Type::I64, &position)))
                .into_value(ir)
        };
        let numbers = Values::from_iter(operands.iter().map(lane));
        lanes.push(of_numbers(ir, &numbers));
    }
    Ok(FromElements::build(ir, &lanes, ty).result(ir))
}
