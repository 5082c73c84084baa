//! `llvm.getelementptr`.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};

use crate::constraints::{Ints, Pointers};
use crate::types::{ArrayType, StructType, member};
use crate::{DataLayout, GepFlag};

/// Stands for an operand among the constant indices.
const OPERAND: i64 = i32::MIN as i64;

/// MLIR keeps a constant index in 29 bits.
pub(crate) fn fits_index(index: i64) -> bool {
    (-(1 << 28)..1 << 28).contains(&index)
}

/// The address of a member: `%q = llvm.getelementptr %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i32, f32)>`.
///
/// The first index counts whole elements from the base, and each further one goes into a member.
#[op(
    name = "llvm.getelementptr",
    traits(Pure),
    format = "($noWrapFlags^)? $base `[` custom<Indices>($dynamic_indices, $rawConstantIndices) `]` attr-dict
              `:` functional-type(operands, results) `,` $elem_type",
    verify = verify,
    custom_build
)]
pub struct Gep {
    base: Operand<Pointers>,
    dynamic_indices: Operands<Ints>,
    #[name = "rawConstantIndices"]
    raw_indices: I32Array,
    elem_type: Type,
    #[name = "noWrapFlags"]
    flags: Defaulted<Flags<GepFlag>>,
    result: Output<Pointers>,
}

/// Values, each with its factor.
pub type Terms = SmallVec<[(Value, i64); 2]>;

/// The operands and the attribute that hold some indices.
pub(crate) fn split_indices(indices: &[Mixed]) -> (Values, Vec<i64>) {
    let (raw, values) = Mixed::split(indices);
    (values, raw.into_iter().map(|it| if it == DYNAMIC { OPERAND } else { it }).collect())
}

impl Gep {
    /// Builds one at the cursor, on a single pointer. A value among the indices may be of any integer type.
    pub fn build(ir: &mut Ir, base: impl IntoValue, elem_type: Type, indices: &[Mixed]) -> Gep {
        let base = base.into_value(ir);
        let held = |&index: &Mixed| match index {
            Mixed::Constant(wide) if !fits_index(wide) => {
                Mixed::Value(super::constants::constant(ir, Type::I64, wide))
            }
            _ => index,
        };
        let (values, raw) = split_indices(&MixedList::from_iter(indices.iter().map(held)));
        Gep::build_bare(ir, base, &values, &raw, elem_type, ir.ty(base))
    }

    /// Its indices, in order.
    pub fn indices(self, ir: &Ir) -> MixedList {
        let mut values = ir.operands(self).skip(1);
        let index = |&raw: &i64| {
            if raw == OPERAND {
                values.next().map(Mixed::Value)
            } else {
                Some(Mixed::Constant(raw))
            }
        };
        self.raw_indices(ir).iter().filter_map(index).collect()
    }

    /// Its distance from the base in bytes: a constant, and each operand with its factor. The sum wraps.
    pub fn offset(self, ir: &Ir, layout: &DataLayout) -> Option<(i64, Terms)> {
        let mut constant = 0i64;
        let mut terms = SmallVec::new();
        let mut ty = self.elem_type(ir);
        for (position, index) in self.indices(ir).into_iter().enumerate() {
            if let (1.., Some(_), Mixed::Constant(field)) = (position, StructType::of(ty), index) {
                constant = constant.wrapping_add(layout.offset_of(ty, field)?);
                ty = member(ty, field)?;
                continue;
            }
            if position > 0 {
                ty = element_of(ty)?;
            }
            match index {
                Mixed::Constant(0) => {}
                Mixed::Constant(count) => {
                    constant = constant.wrapping_add(count.wrapping_mul(layout.size_of(ty)? as i64))
                }
                Mixed::Value(value) => terms.push((value, layout.size_of(ty)? as i64)),
            }
        }
        Some((constant, terms))
    }
}

fn element_of(ty: Type) -> Option<Type> {
    if ty.is_vector() { Some(ty.element()) } else { ArrayType::of(ty).map(ArrayType::element) }
}

struct Indices;

impl Indices {
    fn parse(p: &mut Parser) -> Result<(ValueNames, Vec<i64>)> {
        let mut names = ValueNames::new();
        if p.at("]") {
            return Ok((names, Vec::new()));
        }
        let raw = p.separated(|p| {
            if p.at_value() {
                names.push(p.value()?);
                return Ok(OPERAND);
            }
            let loc = p.loc();
            let index = p.integer()?;
            if (OPERAND + 1..-OPERAND).contains(&index) {
                Ok(index)
            } else {
                Err(p.error_at(loc, "integer value too large"))
            }
        })?;
        Ok((names, raw.into_vec()))
    }

    fn print(p: &mut Printer, values: &[Value], raw: &[i64]) {
        let constants = SmallVec::<[i64; 4]>::from_iter(
            raw.iter().map(|&it| if it == OPERAND { DYNAMIC } else { it }),
        );
        p.index_list(values, &constants);
    }
}

fn verify(op: Gep, ir: &Ir) -> Result {
    let raw = op.raw_indices(ir);
    let is_counted = raw.iter().filter(|&&it| it == OPERAND).count() + 1 == ir.operands(op).len();
    ensure!(
        ir,
        op,
        is_counted,
        "expected as many dynamic indices as specified in 'rawConstantIndices'"
    );
    let bits = Flags::to_attr(op.flags(ir)).as_i64().unwrap_or_default();
    ensure!(ir, op, bits & 3 != 1, "'inbounds_flag' cannot be used directly.");
    let mut ty = op.elem_type(ir);
    for (position, &index) in raw.iter().enumerate().skip(1) {
        ty = if StructType::of(ty).is_some() {
            ensure!(
                ir,
                op,
                index != OPERAND,
                "expected index {position} indexing a struct to be constant"
            );
            member(ty, index).ok_or_else(|| {
                ir.error(op, format_args!("index {position} indexing a struct is out of bounds"))
            })?
        } else {
            element_of(ty).ok_or_else(|| {
                ir.error(op, format_args!("type '{ty}' cannot be indexed (index #{position})"))
            })?
        };
    }
    Ok(())
}
