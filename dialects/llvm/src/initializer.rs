//! What the initializer of a global computes, as far as that is known before addresses are.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use crate::attrs::{PoisonAttr, UndefAttr, ZeroAttr};

/// A constant. Its type is known from where it is.
#[derive(Clone, Debug)]
pub enum Initializer {
    /// As an op gives it.
    Attr(Attr),
    /// Of a struct, an array or a vector.
    Members(Vec<Initializer>),
    /// An op that LLVM has as a constant expression, on these operands.
    Expression(Op, Vec<Initializer>),
}

/// The attribute of a constant op, as it is written.
pub fn written_constant(ir: &Ir, value: Value) -> Option<Attr> {
    let op = ir.defining_op(value)?;
    match ir.cast::<crate::Constant>(op) {
        Some(constant) => Some(constant.value(ir)),
        None if ir.is::<crate::NoneToken>(op) => Some(ZeroAttr::new().into()),
        None => ir.constant(value),
    }
}

impl Initializer {
    /// LLVM has no short way to write a constant that repeats, unless it is zero.
    pub const MAX_MEMBERS: usize = 1 << 26;

    /// The type of a member of an aggregate or a vector.
    pub fn member_type(ty: Type, index: usize) -> Option<Type> {
        if ty.is_vector() { Some(ty.element()) } else { crate::member(ty, index as i64) }
    }

    /// How many members it has, if they can be listed.
    pub fn member_count(ty: Type) -> Option<usize> {
        let count = if ty.is_vector() && !ty.is_scalable() {
            ty.element_count()
        } else {
            crate::member_count(ty)
        };
        count.filter(|&count| count <= Initializer::MAX_MEMBERS)
    }

    /// Whether an attribute stands for a value whose bits are all zero, or may be.
    pub fn is_blank(attr: Attr) -> bool {
        ZeroAttr::of(attr).is_some()
            || UndefAttr::of(attr).is_some()
            || PoisonAttr::of(attr).is_some()
            || attr.is_poison()
    }

    /// That of a global, unless it is only declared or may hold anything.
    pub fn of_global(ir: &Ir, global: crate::Global) -> Result<Option<Initializer>> {
        match global.initializer(ir) {
            Some(block) => Ok(Some(Initializer::of_block(ir, block)?.0)),
            None => Ok(global.value(ir).map(Initializer::Attr)),
        }
    }

    /// The members of an aggregate or a vector.
    fn members(&mut self, ir: &Ir, ty: Type) -> Option<&mut Vec<Initializer>> {
        if let Initializer::Attr(attr) = *self {
            let count = Initializer::member_count(ty)?;
            let member = |index| match Initializer::is_blank(attr) {
                true => Some(Initializer::Attr(attr)),
                false => crate::constant_member(ir, attr, ty, index).map(Initializer::Attr),
            };
            *self = Initializer::Members((0..count).map(member).collect::<Option<_>>()?);
        }
        if let Initializer::Members(members) = self { Some(members) } else { None }
    }

    fn at(&mut self, ir: &Ir, mut ty: Type, position: &[i64]) -> Option<&mut Initializer> {
        position.iter().try_fold(self, |whole, &index| {
            let member = whole.members(ir, ty)?.get_mut(index as usize)?;
            ty = Initializer::member_type(ty, index as usize)?;
            Some(member)
        })
    }

    fn number(&self, ty: Type) -> Option<Scalar> {
        let Initializer::Attr(attr) = *self else { return None };
        if ty.is_vector() { None } else { crate::number_as(attr, ty) }
    }

    fn of_op(ir: &Ir, op: Op, mut operands: Vec<Initializer>) -> Option<Initializer> {
        let types = ir.operand_types(op);
        if let Some(attr) = written_constant(ir, ir.results(op).next()?) {
            return Some(Initializer::Attr(attr));
        }
        if let Some(extract) = ir.cast::<crate::ExtractValue>(op) {
            return operands[0].at(ir, types[0], extract.position(ir)).cloned();
        }
        let position = match ir.cast::<crate::InsertValue>(op) {
            Some(insert) => Some(insert.position(ir).to_vec()),
            None if ir.is::<crate::InsertElement>(op) => {
                Some(vec![operands.pop()?.number(types[2])?.into_int()?.to_i64()?])
            }
            None => None,
        };
        if let Some(position) = position {
            let member = operands.pop()?;
            *operands[0].at(ir, types[0], &position)? = member;
            return operands.pop();
        }
        let numbers: Option<Vec<Scalar>> =
            operands.iter().zip(&types).map(|(it, &ty)| it.number(ty)).collect();
        if let Some(results) = numbers.and_then(|numbers| ir.evaluate(op, &numbers)) {
            return Some(Initializer::Attr(match results.ok()?.remove(0) {
                Scalar::Poison => PoisonAttr::new().into(),
                number => Attr::splat(ir.ty(ir.result(op, 0)), number),
            }));
        }
        const EXPRESSIONS: &[&str] = &[
            "getelementptr",
            "ptrtoint",
            "inttoptr",
            "bitcast",
            "addrspacecast",
            "trunc",
            "add",
            "sub",
            "xor",
        ];
        EXPRESSIONS
            .contains(&ir.name(op).as_str().strip_prefix("llvm.")?)
            .then_some(Initializer::Expression(op, operands))
    }

    /// What the block of an initializer returns.
    pub fn of_block(ir: &Ir, block: Block) -> Result<(Initializer, Type)> {
        let mut known = FxHashMap::<Value, Initializer>::default();
        for op in ir.ops(block) {
            let fault = || ir.error(op, "cannot be compiled: it is no constant expression");
            // A table is built by a long chain of insertions, none of which must copy it.
            let mut operand =
                |it| if ir.has_one_use(it) { known.remove(&it) } else { known.get(&it).cloned() };
            let mut operands =
                ir.operands(op).map(&mut operand).collect::<Option<Vec<_>>>().ok_or_else(fault)?;
            if ir.is::<crate::Return>(op) {
                return Ok((operands.remove(0), ir.ty(ir.operand(op, 0))));
            }
            let constant = Initializer::of_op(ir, op, operands).ok_or_else(fault)?;
            known.insert(ir.result(op, 0), constant);
        }
        Err(ir.error(ir.block_owner(block), "returns no value"))
    }
}
