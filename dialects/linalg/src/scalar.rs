//! The arithmetic in the bodies of named ops, which depends on the types of their elements.

use xopt_ir::prelude::*;

/// How an element is read when it is converted to another type.
#[attribute(name = "linalg.type_fn")]
pub enum TypeFn {
    /// As signed.
    CastSigned,
    /// As unsigned.
    CastUnsigned,
}

/// A function of one, two or three elements.
#[attribute(name = "linalg.elementwise_kind")]
#[allow(missing_docs)]
pub enum ElementwiseKind {
    Exp,
    Log,
    Abs,
    Ceil,
    Floor,
    Negf,
    Reciprocal,
    Round,
    Sqrt,
    Rsqrt,
    Square,
    Tanh,
    Erf,
    Add,
    Sub,
    Mul,
    Div,
    DivUnsigned,
    MaxSigned,
    MinSigned,
    MaxUnsigned,
    MinUnsigned,
    Powf,
    Select,
}

/// Builds an op of a dialect that need not be linked.
fn build(ir: &mut Ir, name: &str, operands: &[Value], ty: Type) -> Result<Value, String> {
    let name =
        ir.dialects().op(name).ok_or_else(|| format!("needs '{name}', which is not linked"))?;
    let op = ir.build(OpState::new(name).operands(operands).results(&[ty]));
    Ok(ir.result(op, 0))
}

fn complex_part(ty: Type) -> Option<Type> {
    if let TypeKind::Complex(part) = *ty.kind() { Some(part) } else { None }
}

impl ElementwiseKind {
    /// How many elements it takes.
    pub fn arity(self) -> usize {
        match self {
            ElementwiseKind::Select => 3,
            _ if self as usize >= ElementwiseKind::Add as usize => 2,
            _ => 1,
        }
    }

    /// Its op on floats, on integers, on bits and on complex numbers, where it has one.
    fn ops(self) -> [&'static str; 4] {
        use ElementwiseKind::*;
        let float = |name| [name, "", "", ""];
        match self {
            Exp => float("math.exp"),
            Log => float("math.log"),
            Abs => float("math.absf"),
            Ceil => float("math.ceil"),
            Floor => float("math.floor"),
            Negf => float("arith.negf"),
            Reciprocal => float("arith.divf"),
            Round => float("math.round"),
            Sqrt => float("math.sqrt"),
            Rsqrt => float("math.rsqrt"),
            Square => float("arith.mulf"),
            Tanh => float("math.tanh"),
            Erf => float("math.erf"),
            Powf => float("math.powf"),
            Add => ["arith.addf", "arith.addi", "arith.ori", "complex.add"],
            Sub => ["arith.subf", "arith.subi", "", "complex.sub"],
            Mul => ["arith.mulf", "arith.muli", "arith.andi", "complex.mul"],
            Div => ["arith.divf", "arith.divsi", "", "complex.div"],
            DivUnsigned => ["", "arith.divui", "", ""],
            MaxSigned => ["arith.maximumf", "arith.maxsi", "arith.maxsi", ""],
            MinSigned => ["arith.minimumf", "arith.minsi", "arith.minsi", ""],
            MaxUnsigned => ["", "arith.maxui", "", ""],
            MinUnsigned => ["", "arith.minui", "", ""],
            Select => ["arith.select"; 4],
        }
    }

    /// Builds it at the cursor.
    pub(crate) fn apply(self, ir: &mut Ir, operands: &[Value]) -> Result<Value, String> {
        let types = ir.types_of(operands);
        let ty = types[types.len() - 1];
        let class = |ty: Type| {
            [
                ty.is_float(),
                ty.is_int() && ty != Type::I1,
                ty == Type::I1,
                complex_part(ty).is_some(),
            ]
            .iter()
            .position(|&it| it)
        };
        let keyword = self.keyword();
        let name = match (self.arity(), class(ty)) {
            (3, _) => self.ops()[0],
            (1, Some(0)) => self.ops()[0],
            (1, _) => return Err("unsupported non numeric type".into()),
            (_, Some(index))
                if class(types[0]) == Some(index) || types[0].is_int() && ty.is_int() =>
            {
                self.ops()[index]
            }
            _ => {
                let first = types[0];
                return Err(format!(
                    "Cannot build binary Linalg operation: expects allComplex, allFloatingPoint, or allInteger, got '{first}' and '{ty}'"
                ));
            }
        };
        match (self, keyword.strip_suffix("_unsigned")) {
            (_, Some(stem)) if name.is_empty() => {
                Err(format!("unsupported operation: unsigned {stem} not on uint"))
            }
            _ if name.is_empty() && ty == Type::I1 => {
                Err(format!("unsupported operation: {keyword} with bools"))
            }
            _ if name.is_empty() => Err(format!("unsupported operation: {keyword} of '{ty}'")),
            (ElementwiseKind::Square, _) => build(ir, name, &[operands[0]; 2], ty),
            (ElementwiseKind::Reciprocal, _) => {
                let one = xopt_arith::Builder::new(ir).value(1.0, ty);
                build(ir, name, &[one, operands[0]], ty)
            }
            _ => build(ir, name, operands, ty),
        }
    }
}

impl TypeFn {
    /// Converts a number at the cursor. Where no op does that, it stays as it is.
    pub(crate) fn apply(self, ir: &mut Ir, value: Value, to: Type) -> Result<Value, String> {
        let from = ir.ty(value);
        let pick = |signed, unsigned| if self == TypeFn::CastSigned { signed } else { unsigned };
        if let Some(part) = complex_part(to).filter(|_| from != to) {
            let parts = match complex_part(from) {
                Some(old) => [
                    build(ir, "complex.re", &[value], old)?,
                    build(ir, "complex.im", &[value], old)?,
                ],
                None => [value; 2],
            };
            let real = self.apply(ir, parts[0], part)?;
            let imaginary = match complex_part(from) {
                Some(_) => self.apply(ir, parts[1], part)?,
                None => xopt_arith::Builder::new(ir).value(0, part),
            };
            return build(ir, "complex.create", &[real, imaginary], to);
        }
        let widens = to.width() > from.width();
        let name = match (from.is_float(), to.is_float()) {
            _ if from == to || from.width().is_none() || to.width().is_none() => return Ok(value),
            (false, true) if from.is_int() => pick("arith.sitofp", "arith.uitofp"),
            (true, false) if to.is_int() => pick("arith.fptosi", "arith.fptoui"),
            (false, false) if from == Type::INDEX || to == Type::INDEX => "arith.index_cast",
            (false, true) | (true, false) => return Ok(value),
            _ if from.width() == to.width() => return Ok(value),
            (true, true) => {
                if widens {
                    "arith.extf"
                } else {
                    "arith.truncf"
                }
            }
            (false, false) => {
                if widens {
                    pick("arith.extsi", "arith.extui")
                } else {
                    "arith.trunci"
                }
            }
        };
        build(ir, name, &[value], to)
    }
}
