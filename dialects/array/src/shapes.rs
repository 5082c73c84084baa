//! Shape inference: one sweep forwards, in which each op gives its result a type.

use xopt::func::Func;
use xopt::prelude::*;

use crate::ops::{Any, Array, Cast, Flip, Get, Member, Pack, Record, ShowArray, Sum, Zip};

/// An op that can tell the type of its result, once its operands have theirs.
pub trait InferShape {
    /// That type, if it has a result, or what is wrong with the program.
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String>;
}

fn shape_of(ir: &Ir, value: Value) -> Result<&'static [i64], String> {
    let ty = ir.ty(value);
    if !Array::admits(ty) {
        return Err(format!("expected an array, but this is a '{ty}'"));
    }
    Ok(ty.dims())
}

fn array(shape: &[i64]) -> Option<Type> {
    Some(Type::tensor(shape, Type::F64))
}

#[interface]
impl InferShape for Zip {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        let lhs = shape_of(ir, self.lhs(ir))?;
        let rhs = shape_of(ir, self.rhs(ir))?;
        if !lhs.ends_with(rhs) && !rhs.ends_with(lhs) {
            return Err(format!("the shapes {lhs:?} and {rhs:?} do not match"));
        }
        Ok(array(if lhs.len() > rhs.len() { lhs } else { rhs }))
    }
}

#[interface]
impl InferShape for Sum {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        let shape = shape_of(ir, self.input(ir))?;
        Ok(array(shape.get(1..).ok_or("a single number has no axis to sum along")?))
    }
}

#[interface]
impl InferShape for Flip {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        Ok(array(&Vec::from_iter(shape_of(ir, self.input(ir))?.iter().rev().copied())))
    }
}

#[interface]
impl InferShape for Cast {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        Ok(Some(ir.ty(self.input(ir))))
    }
}

#[interface]
impl InferShape for Pack {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        let members = self.names(ir).into_iter().zip(ir.operand_types(*self));
        Ok(Some(Record::new(members.map(|(name, ty)| Member::new(name, ty)).collect()).into()))
    }
}

#[interface]
impl InferShape for Get {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        let name = self.member(ir);
        let record = Record::of(ir.ty(self.input(ir))).ok_or("only a record has members")?;
        let member = record.members().into_iter().find(|it| it.name() == name);
        Ok(Some(member.ok_or_else(|| format!("this record has no '{name}'"))?.holds()))
    }
}

#[interface]
impl InferShape for ShowArray {
    fn infer(&self, ir: &Ir) -> Result<Option<Type>, String> {
        shape_of(ir, self.input(ir)).map(|_| None)
    }
}

/// Gives each value its shape, as far as the function's arguments and calls allow.
#[pass(name = "array-infer-shapes")]
fn infer_shapes(function: Func, ir: &mut Ir, _: &mut PassCx) -> Result {
    let any = Type::from(Any::new());
    for op in Vec::from_iter(ir.walk(function)) {
        let Some(rule) = ir.interface::<dyn InferShape>(op) else { continue };
        if ir.operand_types(op).contains(&any) {
            continue;
        }
        if let Some(ty) = rule.infer(ir).map_err(|text| Diagnostic::error(ir.loc(op), text))? {
            let result = ir.result(op, 0);
            ensure!(ir, op, [any, ty].contains(&ir.ty(result)), "gives a '{ty}'");
            ir.set_type(result, ty);
        }
    }
    Ok(())
}
