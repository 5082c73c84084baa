//! Constants.

use xopt_ir::ConstantValue;
use xopt_ir::prelude::*;

use super::linking::{AddressOf, BlockAddress, DsoLocalEquivalent};
use crate::attrs::{BlockAddressAttr, DsoLocalAttr, PoisonAttr, UndefAttr, ZeroAttr};
use crate::constraints::Compatible;
use crate::types::{
    ArrayType, StructType, TargetType, TokenType, array, is_compatible, is_pointer, member,
};

/// A number, a string, or a vector, array or struct of them: `%c = llvm.mlir.constant(42 : i32) : i32`.
#[op(
    name = "llvm.mlir.constant",
    traits(Pure, ConstantLike),
    format = "`(` $value `)` attr-dict `:` type($result)",
    verify = |op: Constant, ir: &Ir| check(op.value(ir), ir.ty(op.result(ir))).map_err(|why| ir.error(op, why))
)]
pub struct Constant {
    /// An integer may have another type than the result, such as `index`.
    value: AnyAttr,
    result: Output<Compatible>,
}

/// Builds the constant `value` in an integer type, or in a vector of one.
#[track_caller]
pub fn constant(ir: &mut Ir, ty: Type, value: i64) -> Value {
    Constant::build(ir, Attr::from_i64(ty, value), ty).result(ir)
}

macro_rules! plain_constants {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $attr:ident $(, $verify:ident)?;)*) => {$(
        $(#[$doc])*
        #[op(name = $name, traits(Pure, ConstantLike), format = "attr-dict `:` type($result)" $(, verify = $verify)?)]
        pub struct $op {
            result: Output<Compatible>,
        }

        #[interface]
        impl ConstantValue for $op {
            fn value(&self, _: &Ir) -> Option<Attr> {
                Some($attr::new().into())
            }
        }
    )*};
}

plain_constants! {
    /// Any bits, which may differ at each use.
    Undef = "llvm.mlir.undef", UndefAttr;
    /// A value that must not be observed.
    Poison = "llvm.mlir.poison", PoisonAttr;
    /// All bits clear: zero, or the null pointer.
    Zero = "llvm.mlir.zero", ZeroAttr, verify_zero;
}

fn verify_zero(op: Zero, ir: &Ir) -> Result {
    let has_zero = TargetType::of(ir.ty(op.result(ir))).is_none_or(|it| {
        it.name().as_bytes().starts_with(b"spirv.") || it.name() == "aarch64.svcount"
    });
    ensure!(ir, op, has_zero, "target extension type does not support zero-initializer");
    Ok(())
}

/// The empty token.
#[op(name = "llvm.mlir.none", traits(Pure), format = "attr-dict `:` type($result)")]
pub struct NoneToken {
    result: Output<TokenType>,
}

#[interface]
impl ConstantValue for Constant {
    fn value(&self, ir: &Ir) -> Option<Attr> {
        let attr = Constant::value(*self, ir);
        let ty = ir.ty(self.result(ir));
        match attr.kind() {
            AttrKind::Int { .. } | AttrKind::Float(_) => {
                Some(Attr::splat(ty, number_as(attr, ty)?))
            }
            _ if ty.is_vector() && attr.as_dense().is_some_and(|it| it.ty() == ty) => Some(attr),
            // Lanes of another type must not be computed with.
            _ if ty.is_vector() && attr.ty()?.element() == ty.element() => {
                Some(Attr::splat(ty, attr.as_splat()?))
            }
            _ if ty.is_vector() => None,
            _ => Some(attr),
        }
    }
}

/// What an integer or float attribute means as a constant of a type, which may be another than its own.
pub fn number_as(attr: Attr, ty: Type) -> Option<Scalar> {
    let is_signed = |own: Type| {
        own != Type::I1 && !matches!(own.kind(), TypeKind::Int { sign: Some(Sign::Unsigned), .. })
    };
    let sign = if is_signed(attr.ty()?) { Sign::Signed } else { Sign::Unsigned };
    scalar_as(attr.as_splat()?, sign, ty)
}

/// An integer in another width, a float in another format, or the bits of a float as an integer.
pub fn scalar_as(number: Scalar, sign: Sign, ty: Type) -> Option<Scalar> {
    Some(match (number, ty.int_width()) {
        (Scalar::Float(float), None) if Some(float.format()) == ty.float_format() => float.into(),
        (Scalar::Int(int), Some(width)) => int.resize(width, sign).into(),
        (Scalar::Float(float), Some(width)) => {
            Int::from_i128(width, float.to_bits() as i128).into()
        }
        (Scalar::Float(float), None) => {
            float.convert(ty.float_format()?, Rounding::NearestEven).into()
        }
        _ => return None,
    })
}

/// A member of a constant that is a struct, an array or a vector of type `ty`.
pub fn constant_member(ir: &Ir, whole: Attr, ty: Type, index: usize) -> Option<Attr> {
    if UndefAttr::of(whole).is_some()
        || PoisonAttr::of(whole).is_some()
        || ZeroAttr::of(whole).is_some()
    {
        return Some(whole);
    }
    if let Some(items) = whole.as_array() {
        return items.get(index).copied();
    }
    let inner = if ty.is_vector() { ty.element() } else { member(ty, index as i64)? };
    let (element, count) = flattened(inner);
    if let Some(text) = whole.as_string() {
        return (inner == Type::I8)
            .then_some(Attr::from_i64(inner, (*text.as_bytes().get(index)? as i8).into()));
    }
    let dense = ir.elements(whole)?;
    let at = |position: usize| {
        scalar_as(dense.splat().or_else(|| dense.get(position))?, Sign::Signed, element)
    };
    if inner == element {
        return Some(Attr::splat(inner, at(index)?));
    }
    let held = if inner.is_vector() {
        inner
    } else {
        Type::tensor(&[i64::try_from(count).ok()?], element)
    };
    let positions = if dense.is_splat() { 0..1 } else { index * count..(index + 1) * count };
    let numbers: Vec<Scalar> = positions.map(at).collect::<Option<_>>()?;
    Some(if dense.is_splat() {
        Attr::splat(held, numbers[0].clone())
    } else {
        ir.dense_attr(Dense::new(held, numbers))
    })
}

/// The innermost type of nested arrays and vectors, and how many of it there are.
pub fn flattened(mut ty: Type) -> (Type, usize) {
    let mut count = 1usize;
    while let Some(array) = ArrayType::of(ty) {
        count = count.saturating_mul(array.length() as usize);
        ty = array.element();
    }
    if ty.is_vector() {
        return (ty.element(), count.saturating_mul(ty.dims().iter().product::<i64>() as usize));
    }
    (ty, count)
}

fn check_float(own: Type, ty: Type) -> Result<(), String> {
    if ty.is_float() && ty != own {
        return Err("attribute and type have different float semantics".into());
    }
    if ty.is_int() && ty.width() != own.width() {
        return Err(format!("expected integer type of width {}", own.width().unwrap_or(0)));
    }
    Ok(())
}

fn check_elements(value: Attr, own: Type, ty: Type) -> Result<(), String> {
    let (element, count) = flattened(ty);
    if ty.is_scalable() {
        if value.as_splat().is_none() {
            return Err("scalable vector type requires a splat attribute".into());
        }
    } else if !ty.is_vector() && ArrayType::of(ty).is_none() {
        return Err("expected vector or array type".into());
    } else if let Some(given) = own.element_count().filter(|&given| given != count) {
        return Err(format!(
            "type and attribute have a different number of elements: {count} vs. {given}"
        ));
    }
    if own.element().is_float() {
        return check_float(own.element(), element);
    }
    if own.element().is_int() && !element.is_int() {
        return Err("expected integer element type for integer elements attribute".into());
    }
    Ok(())
}

fn check_fields(value: Attr, ty: StructType) -> Result<(), String> {
    let items = value.as_array().ok_or("expected array attribute for struct type")?;
    if items.len() != ty.fields().len() {
        return Err(format!("expected array attribute of size {}", ty.fields().len()));
    }
    for (index, (item, field)) in items.iter().zip(ty.fields()).enumerate() {
        if !field.is_int() && !field.is_float() {
            return Err(
                "expected struct element types to be floating point type or integer type".into()
            );
        }
        if item.as_splat().is_none() || item.ty() != Some(field) {
            return Err(format!("struct element at index {index} is of wrong type"));
        }
    }
    Ok(())
}

fn check_structs(items: &[Attr], ty: Type) -> Result<(), String> {
    let array = ArrayType::of(ty).ok_or("expected array or struct type for array attribute")?;
    let fields = StructType::of(array.element())
        .ok_or("for array with an array attribute must have a struct element type")?;
    if items.len() as i64 != array.length() {
        return Err(format!(
            "array attribute size does not match array type size: {} vs. {}",
            items.len(),
            array.length()
        ));
    }
    let is_whole = |item: Attr| ZeroAttr::of(item).is_some() || UndefAttr::of(item).is_some();
    match items.iter().position(|&it| {
        !is_whole(it) && it.as_array().map(<[Attr]>::len) != Some(fields.fields().len())
    }) {
        Some(index) => Err(format!(
            "nested attribute for struct element at index {index} must be an array with an item for each field"
        )),
        None => Ok(()),
    }
}

/// Why an attribute cannot be a constant of a type.
fn check(value: Attr, ty: Type) -> Result<(), String> {
    if let Some(text) = value.as_string() {
        let length = text.as_bytes().len();
        let fault =
            || format!("expected array type of {length} i8 elements for the string constant");
        return if ty == array(length, Type::I8) { Ok(()) } else { Err(fault()) };
    }
    if let Some(fields) = StructType::of(ty) {
        return check_fields(value, fields);
    }
    match (value.kind(), value.ty()) {
        _ if TargetType::of(ty).is_some() => Err("does not support target extension type.".into()),
        (AttrKind::Int { .. }, _) if ty.is_int() => Ok(()),
        (AttrKind::Int { .. }, _) => Err("expected integer type".into()),
        (AttrKind::Float(_), Some(own)) => check_float(own, flattened(ty).0),
        (AttrKind::Array(items), _) => check_structs(items, ty),
        (_, Some(own)) if own.is_shaped() => check_elements(value, own, ty),
        _ => Err("only supports integer, float, string or elements attributes".into()),
    }
}

/// Builds the op that gives a constant, if there is one.
pub fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    if !is_compatible(ty) {
        return None;
    }
    let op: Op = if UndefAttr::of(value).is_some() {
        Undef::build(ir, ty).into()
    } else if PoisonAttr::of(value).is_some() || value.is_poison() {
        Poison::build(ir, ty).into()
    } else if ZeroAttr::of(value).is_some() {
        Zero::build(ir, ty).into()
    } else if !is_pointer(ty) {
        check(value, ty).ok()?;
        Constant::build(ir, value, ty).into()
    } else if let Some(block) = BlockAddressAttr::of(value) {
        BlockAddress::build(ir, block, ty).into()
    } else if let Some(function) = DsoLocalAttr::of(value) {
        DsoLocalEquivalent::build(ir, function.sym(), ty).into()
    } else {
        AddressOf::build(ir, SymbolRef::from_attr(value)?, ty).into()
    };
    Some(ir.result(op, 0))
}
