//! The functions and methods of MLIR's core and of LLVM's library that predicates use.

use xopt_ir::{
    Attr, AttrKind, DYNAMIC, Dense, Float, FloatFormat, Int, Scalar, Sign, Type, TypeKind,
};

use super::Value::{self, Bool, List};

/// Wider integers, and longer lists, are not made.
const MAX_SIZE: usize = 1 << 12;

pub(crate) struct Builtin {
    /// That of a method begins with a dot.
    pub(crate) name: &'static str,
    /// With the receiver, and without the context.
    arguments: usize,
    /// It gives nothing where C++ would fail, or would run a dialect's own code.
    pub(super) call: fn(&[Value]) -> Option<Value>,
}

impl Builtin {
    pub(super) fn find(name: &str, arguments: usize) -> Option<&'static Builtin> {
        BUILTINS.iter().find(|it| it.arguments == arguments && it.name == name)
    }
}

macro_rules! builtins {
    ($($($name:literal)|+ : $arguments:tt => $result:expr,)*) => {
        &[$($(builtins!(@one $name $arguments $result),)+)*]
    };
    (@one $name:literal ($($argument:ident),*) $result:expr) => {
        Builtin {
            name: $name,
            arguments: <[&str]>::len(&[$(stringify!($argument)),*]),
            call: |arguments| {
                let [$($argument),*] = arguments else { return None };
                Some($result)
            },
        }
    };
}

#[rustfmt::skip]
static BUILTINS: &[Builtin] = builtins! {
    // Types.
    ".isInteger": (ty, width) => Bool(ty.ty()?.is_int() && ty.ty()?.width() == Some(width_of(width)?)),
    ".isSignlessInteger": (ty, width) => Bool(ty.ty()? == integer(width, None)?),
    ".isSignedInteger": (ty, width) => Bool(ty.ty()? == integer(width, Some(Sign::Signed))?),
    ".isUnsignedInteger": (ty, width) => Bool(ty.ty()? == integer(width, Some(Sign::Unsigned))?),
    ".getWidth" | ".getIntOrFloatBitWidth": (ty) => bit_width(ty.ty()?)?,
    ".getElementTypeBitWidth": (ty) => bit_width(shaped(ty)?.element())?,
    ".getElementType": (it) => Value::Type(element(it)?),
    "getElementTypeOrSelf": (it) => Value::Type(element_or_self(it)?),
    ".hasRank": (ty) => Bool(shaped(ty)?.rank().is_some()),
    ".getRank": (ty) => count(shape(ty)?.len()),
    ".getShape": (ty) => Value::ints(shape(ty)?),
    ".getDimSize": (ty, dim) => Value::Int(*shape(ty)?.get(dim.size()?)?),
    ".isDynamicDim": (ty, dim) => Bool(*shape(ty)?.get(dim.size()?)? == DYNAMIC),
    ".hasStaticShape": (ty) => Bool(shaped(ty)?.has_static_shape()),
    ".getNumElements": (it) => count(shaped(it).or_else(|| it.attr()?.ty())?.element_count()?),
    ".isScalable": (ty) => Bool(shaped(ty)?.is_scalable()),
    ".getScalableDims": (ty) => List(shaped(ty)?.scalable_dims().iter().map(|&it| Bool(it)).collect()),
    ".isStrided": (ty) => Bool(is_strided(shaped(ty)?)?),
    ".getMemorySpace": (ty) => shaped(ty)?.memory_space().map_or(Value::Null, Value::Attr),
    ".getMemorySpaceAsInt": (ty) => Value::Int(shaped(ty)?.memory_space().map_or(Some(0), Attr::as_i64)?),
    ".getInputs": (ty) => Value::types(ty.ty()?.signature()?.0),
    ".getNumInputs": (ty) => count(ty.ty()?.signature()?.0.len()),
    ".getResults": (it) => results(it)?,
    ".getNumResults": (it) => count(results(it)?.items()?.len()),
    ".clone": (ty, element) => Value::Type(shaped(ty)?.with_element(element.ty()?)),
    ".cloneWith": (ty, shape, element) => Value::Type(reshaped(shaped(ty)?, shape)?.with_element(element.ty()?)),
    ".setElementType": (ty, element) => Value::Type(shaped(ty)?.with_element(element.ty()?)),
    ".setDim": (ty, dim, size) => Value::Type(with_size(shaped(ty)?, dim.size()?, size.int()?)?),
    ".scaleElementBitwidth": (ty, factor) => Value::Type(widened(shaped(ty)?, factor.int()?)?),
    "ShapedType::isDynamic": (size) => Bool(size.int()? == DYNAMIC),
    "ShapedType::isStatic": (size) => Bool(size.int()? != DYNAMIC),
    "VectorType" | "VectorType::Builder": (ty) => Value::Type(shaped(ty)?),
    "VectorType::get": (shape, element) => Value::Type(Type::vector(&sizes(shape)?, element.ty()?)),
    "RankedTensorType::get": (shape, element) => Value::Type(Type::tensor(&sizes(shape)?, element.ty()?)),
    "MemRefType::get": (shape, element) => Value::Type(Type::memref(&sizes(shape)?, element.ty()?)),
    "ComplexType::get": (part) => Value::Type(Type::new(TypeKind::Complex(part.ty()?))),
    "IntegerType::get" | "Builder::getIntegerType": (width) => Value::Type(integer(width, None)?),
    "Builder::getIntegerType": (width, is_signed) => {
        Value::Type(integer(width, Some(if is_signed.truth()? { Sign::Signed } else { Sign::Unsigned }))?)
    },
    "IndexType::get" | "Builder::getIndexType": () => Value::Type(Type::INDEX),
    "NoneType::get" | "Builder::getNoneType": () => Value::Type(Type::NONE),
    "Builder::getI1Type": () => Value::Type(Type::I1),
    "Builder::getI8Type": () => Value::Type(Type::I8),
    "Builder::getI16Type": () => Value::Type(Type::I16),
    "Builder::getI32Type": () => Value::Type(Type::I32),
    "Builder::getI64Type": () => Value::Type(Type::I64),
    "Builder::getBF16Type": () => Value::Type(Type::float(FloatFormat::BF16)),
    "Builder::getF16Type": () => Value::Type(Type::float(FloatFormat::F16)),
    "Builder::getTF32Type": () => Value::Type(Type::float(FloatFormat::TF32)),
    "Builder::getF32Type": () => Value::Type(Type::F32),
    "Builder::getF64Type": () => Value::Type(Type::F64),
    "Builder::getF80Type": () => Value::Type(Type::float(FloatFormat::F80)),
    "Builder::getF128Type": () => Value::Type(Type::float(FloatFormat::F128)),

    // Ops and their values.
    ".getType" | ".getTypes": (it) => type_of(it)?,
    ".getNumOperands": (op) => count(operands(op)?.len()),
    ".getOperand": (op, index) => Value::Ssa(*operands(op)?.get(index.size()?)?),
    ".getOperandTypes": (op) => Value::types(operands(op)?),
    ".getResult": (it, index) => results(it)?.items()?.get(index.size()?)?.clone(),
    ".getResultTypes": (op) => type_of(&results(op)?)?,

    // Attributes.
    ".getValue": (attr) => value_of(attr.attr()?)?,
    ".getInt" | ".getSInt": (attr) => Value::Int(attr.attr()?.as_i64()?),
    ".getUInt": (attr) => Value::Int(Value::Bits(attr.attr()?.as_int()?).int()?),
    "IntegerAttr::get" | "Builder::getIntegerAttr": (ty, number) => Value::Attr(number_attr(ty.ty()?, number)?),
    "FloatAttr::get" | "Builder::getFloatAttr": (ty, number) => Value::Attr(number_attr(ty.ty()?, number)?),
    "Builder::getI32IntegerAttr": (number) => Value::Attr(number_attr(Type::I32, number)?),
    "Builder::getI64IntegerAttr": (number) => Value::Attr(number_attr(Type::I64, number)?),
    "Builder::getIndexAttr": (number) => Value::Attr(number_attr(Type::INDEX, number)?),
    "Builder::getF32FloatAttr": (number) => Value::Attr(number_attr(Type::F32, number)?),
    "Builder::getF64FloatAttr": (number) => Value::Attr(number_attr(Type::F64, number)?),
    "BoolAttr::get" | "Builder::getBoolAttr": (holds) => Value::Attr(holds.truth()?.into()),
    "UnitAttr::get" | "Builder::getUnitAttr": () => Value::Attr(Attr::UNIT),
    "StringAttr::get" | "Builder::getStringAttr": (text) => Value::Attr(Attr::string(text.to_attr()?.as_string()?)),
    "TypeAttr::get": (ty) => Value::Attr(ty.ty()?.into()),
    "ArrayAttr::get" | "Builder::getArrayAttr" | "Builder::getStrArrayAttr" | "Builder::getTypeArrayAttr"
        | "Builder::getAffineMapArrayAttr" | "Builder::getBoolArrayAttr": (items) => {
        Value::Attr(Attr::array(&items.list_of(Value::to_attr)?))
    },
    "DictionaryAttr::get": () => Value::Attr(Attr::dictionary([])),
    "Builder::getI32ArrayAttr": (items) => array(Type::I32, items)?,
    "Builder::getI64ArrayAttr": (items) => array(Type::I64, items)?,
    "Builder::getF32ArrayAttr": (items) => array(Type::F32, items)?,
    "Builder::getF64ArrayAttr": (items) => array(Type::F64, items)?,
    "Builder::getDictionaryAttr": (entries) => Value::Attr(Attr::dictionary(entries.list_of(|_| None)?)),
    "Builder::getDenseBoolArrayAttr": (items) => dense_array(Type::I1, items)?,
    "Builder::getDenseI8ArrayAttr": (items) => dense_array(Type::I8, items)?,
    "Builder::getDenseI16ArrayAttr": (items) => dense_array(Type::I16, items)?,
    "DenseI32ArrayAttr::get" | "Builder::getDenseI32ArrayAttr": (items) => dense_array(Type::I32, items)?,
    "DenseI64ArrayAttr::get" | "Builder::getDenseI64ArrayAttr": (items) => dense_array(Type::I64, items)?,
    "DenseElementsAttr::get" | "DenseIntElementsAttr::get": (ty, items) => dense(shaped(ty)?, items)?,

    // `APInt`.
    "APInt": (width, number) => Value::Bits(Int::new(width_of(width)?, number.int()?)),
    ".eq": (a, b) => Bool(a.equals(b)?),
    ".isZero": (it) => Bool(bits(it)?.is_zero()),
    ".isNegative": (it) => Bool(bits(it)?.is_negative()),
    ".isNonNegative": (it) => Bool(!bits(it)?.is_negative()),
    ".isStrictlyPositive": (it) => Bool(!bits(it)?.is_negative() && !bits(it)?.is_zero()),
    ".isPowerOf2": (it) => Bool(bits(it)?.count_ones() == 1),
    ".getSExtValue": (it) => Value::Int(bits(it)?.to_i64()?),
    ".getZExtValue": (it) => Value::Int(Value::Bits(bits(it)?.clone()).int()?),

    // Ranges.
    "ArrayRef" | ".asArrayRef": (items) => List(items.items()?),
    "SmallVector": (len, item) => List(vec![item.clone(); len.size().filter(|&it| it <= MAX_SIZE)?]),
    ".size": (it) => count(len(it)?),
    ".empty": (it) => Bool(len(it)? == 0),
    ".front": (items) => items.items()?.first()?.clone(),
    ".back": (items) => items.items()?.pop()?,
    ".drop_front": (items) => List(items.items()?.split_first()?.1.to_vec()),
    ".drop_back": (items) => List(items.items()?.split_last()?.1.to_vec()),
    "hasNItems": (items, wanted) => Bool(len(items)? == wanted.size()?),
    "hasNItemsOrLess": (items, most) => Bool(len(items)? <= most.size()?),
    "hasNItemsOrMore": (items, least) => Bool(len(items)? >= least.size()?),
    "hasSingleElement": (items) => Bool(len(items)? == 1),
    "is_contained": (items, item) => Bool(items.list_of(|it| it.equals(item))?.contains(&true)),
    "is_sorted": (items) => Bool(items.list_of(Value::int)?.is_sorted()),
    "equal" | "equal_to": (a, b) => Bool(a.equals(b)?),
};

fn count(count: usize) -> Value {
    Value::Int(count as i64)
}

fn width_of(width: &Value) -> Option<u32> {
    width.size().filter(|&width| width <= MAX_SIZE).map(|width| width as u32)
}

fn integer(width: &Value, sign: Option<Sign>) -> Option<Type> {
    Some(Type::new(TypeKind::Int { width: width_of(width)?, sign }))
}

fn bit_width(ty: Type) -> Option<Value> {
    if ty == Type::INDEX { None } else { Some(Value::Int(ty.width()?.into())) }
}

fn shaped(ty: &Value) -> Option<Type> {
    ty.ty().filter(|ty| ty.is_shaped())
}

fn shape(ty: &Value) -> Option<&'static [i64]> {
    ty.ty()?.shape()
}

fn sizes(shape: &Value) -> Option<Vec<i64>> {
    let sizes = shape.int().map(|size| vec![size]).or_else(|| shape.list_of(Value::int))?;
    sizes.iter().all(|&size| size >= 0 || size == DYNAMIC).then_some(sizes)
}

fn element(it: &Value) -> Option<Type> {
    let ty = it.ty().or_else(|| it.attr()?.ty())?;
    match *ty.kind() {
        TypeKind::Complex(part) => Some(part),
        _ => ty.is_shaped().then(|| ty.element()),
    }
}

fn element_or_self(it: &Value) -> Option<Type> {
    let ty = it.ty().or_else(|| type_of(it)?.ty())?;
    // A dialect's own type may be shaped, in a way that only its C++ knows.
    let is_builtin = !matches!(ty.kind(), TypeKind::Dialect { .. } | TypeKind::Opaque { .. });
    is_builtin.then(|| ty.element())
}

fn reshaped(ty: Type, shape: &Value) -> Option<Type> {
    if *shape == Value::Null {
        return Some(ty);
    }
    let sizes = sizes(shape)?;
    let mut kind: TypeKind<'_> = *ty.kind();
    match &mut kind {
        TypeKind::Vector { shape, .. } if shape.len() == sizes.len() => *shape = &sizes,
        TypeKind::Tensor { shape, .. } => *shape = Some(&sizes),
        _ => return None,
    }
    Some(Type::new(kind))
}

fn with_size(ty: Type, dim: usize, size: i64) -> Option<Type> {
    let mut sizes = ty.shape()?.to_vec();
    *sizes.get_mut(dim)? = size;
    reshaped(ty, &Value::ints(&sizes))
}

fn widened(ty: Type, factor: i64) -> Option<Type> {
    let element = match (*ty.element().kind(), factor) {
        (TypeKind::Int { width, sign }, _) => {
            integer(&Value::Int(factor.checked_mul(width.into())?), sign)?
        }
        (TypeKind::Float(FloatFormat::F16 | FloatFormat::BF16), 2) => Type::F32,
        (TypeKind::Float(FloatFormat::F16 | FloatFormat::BF16), 4)
        | (TypeKind::Float(FloatFormat::F32), 2) => Type::F64,
        _ => return None,
    };
    Some(ty.with_element(element))
}

fn type_of(it: &Value) -> Option<Value> {
    match it {
        Value::Ssa(ty) => Some(Value::Type(*ty)),
        Value::Attr(attr) => attr.ty().map(Value::Type),
        Value::Type(ty) if let TypeKind::Tuple(types) = ty.kind() => Some(Value::types(types)),
        List(_) => it.list_of(type_of).map(List),
        _ => None,
    }
}

fn operands(op: &Value) -> Option<&[Type]> {
    if let Value::Op(operands, _) = op { Some(operands) } else { None }
}

/// Of an op, or of a function type.
fn results(it: &Value) -> Option<Value> {
    match it {
        Value::Op(_, results) => Some(List(results.iter().map(|&ty| Value::Ssa(ty)).collect())),
        _ => Some(Value::types(it.ty()?.signature()?.1)),
    }
}

fn value_of(attr: Attr) -> Option<Value> {
    match *attr.kind() {
        AttrKind::Int { .. } => attr.as_int().map(Value::Bits),
        AttrKind::String { text, .. } => Some(Value::Text(text)),
        AttrKind::Type(ty) => Some(Value::Type(ty)),
        AttrKind::Array(_) => Value::Attr(attr).items().map(List),
        _ => None,
    }
}

fn bits(it: &Value) -> Option<&Int> {
    if let Value::Bits(bits) = it { Some(bits) } else { None }
}

fn len(it: &Value) -> Option<usize> {
    match it {
        Value::Text(text) => Some(text.as_bytes().len()),
        Value::Attr(attr) if let Some(text) = attr.as_string() => Some(text.as_bytes().len()),
        Value::Attr(attr) if let Some(entries) = attr.as_dictionary() => Some(entries.len()),
        _ => Some(it.items()?.len()),
    }
}

fn scalar(ty: Type, number: &Value) -> Option<Scalar> {
    let Some(format) = ty.float_format() else {
        // `{}` is a zero.
        let number = if *number == List(Vec::new()) { 0 } else { number.int()? };
        return Some(Int::new(ty.int_width()?, number).into());
    };
    let number = if let Value::Float(number) = *number { number } else { number.int()? as f64 };
    Some(Float::from_f64(format, number).into())
}

fn number_attr(ty: Type, number: &Value) -> Option<Attr> {
    Some(Attr::splat(ty, scalar(ty, number)?))
}

fn array(ty: Type, items: &Value) -> Option<Value> {
    Some(Value::Attr(Attr::array(&items.list_of(|item| number_attr(ty, item))?)))
}

fn dense_array(ty: Type, items: &Value) -> Option<Value> {
    let words = items.list_of(|item| number_attr(ty, item)?.as_i64())?;
    Some(Value::Attr(Attr::dense_array(ty, &words)))
}

fn dense(ty: Type, items: &Value) -> Option<Value> {
    let elements = items.list_of(|item| scalar(ty.element(), item))?;
    let fits = !ty.is_memref() && ty.element_count()? == elements.len();
    fits.then(|| Value::Attr(Dense::new(ty, elements).into()))
}

/// MLIR simplifies a layout before it gives up on it, so only "yes" is certain.
fn is_strided(ty: Type) -> Option<bool> {
    ty.strides().map(|_| true)
}
