//! The classes that `isa<>` asks about, and the tests that types have as methods.

use xopt_ir::{Attr, AttrKind, FloatFormat, Kind, Sign, Type, TypeKind};

use super::Value;
use crate::classes::Classes;
use crate::enums::Enum;
use crate::hooks::Function;

/// A test, with its name in C++ and its text in Rust, where the subject is `it`.
pub(crate) struct Test<T> {
    pub(crate) cpp: &'static str,
    pub(crate) rust: &'static str,
    pub(crate) holds: fn(T) -> bool,
}

macro_rules! tests {
    ($it:ident: $($cpp:literal => $holds:expr,)*) => {
        &[$(Test { cpp: $cpp, rust: stringify!($holds), holds: |$it| $holds }),*]
    };
}

static TYPE_CLASSES: &[Test<Type>] = tests! { it:
    "BaseMemRefType" => it.is_memref(),
    "ComplexType" => matches!(it.kind(), TypeKind::Complex(_)),
    "FixedVectorType" => it.is_vector() && !it.is_scalable(),
    "FloatType" => it.is_float(),
    "FunctionType" => it.signature().is_some(),
    "IndexType" => it == Type::INDEX,
    "IntegerType" => it.is_int(),
    "MemRefType" => it.is_memref() && it.rank().is_some(),
    "NoneType" => it == Type::NONE,
    "RankedTensorType" => it.is_tensor() && it.rank().is_some(),
    "ScalableVectorType" => it.is_scalable(),
    "ShapedType" => it.is_shaped(),
    "TensorType" => it.is_tensor(),
    "TupleType" => matches!(it.kind(), TypeKind::Tuple(_)),
    "UnrankedMemRefType" => it.is_memref() && it.rank().is_none(),
    "UnrankedTensorType" => it.is_tensor() && it.rank().is_none(),
    "VectorType" => it.is_vector(),
};

pub(super) static TYPE_METHODS: &[Test<Type>] = tests! { it:
    "isBF16" => it == Type::float(FloatFormat::BF16),
    "isF128" => it == Type::float(FloatFormat::F128),
    "isF16" => it == Type::float(FloatFormat::F16),
    "isF32" => it == Type::F32,
    "isF64" => it == Type::F64,
    "isF80" => it == Type::float(FloatFormat::F80),
    "isFloat" => it.is_float(),
    "isIndex" => it == Type::INDEX,
    "isIntOrFloat" => it.is_int() || it.is_float(),
    "isIntOrIndex" => it.int_width().is_some(),
    "isIntOrIndexOrFloat" => it.width().is_some(),
    "isInteger" => it.is_int(),
    "isSignedInteger" => matches!(it.kind(), TypeKind::Int { sign: Some(Sign::Signed), .. }),
    "isSignless" => it.is_signless(),
    "isSignlessIntOrFloat" => it.is_signless() || it.is_float(),
    "isSignlessIntOrIndex" => it.is_signless() || it == Type::INDEX,
    "isSignlessIntOrIndexOrFloat" => it.is_signless() || it == Type::INDEX || it.is_float(),
    "isSignlessInteger" => it.is_signless(),
    "isTF32" => it == Type::float(FloatFormat::TF32),
    "isUnsignedInteger" => matches!(it.kind(), TypeKind::Int { sign: Some(Sign::Unsigned), .. }),
};

static ATTR_CLASSES: &[Test<Attr>] = tests! { it:
    "AffineMapAttr" => matches!(it.kind(), AttrKind::AffineMap(_)),
    "ArrayAttr" => it.as_array().is_some(),
    "BoolAttr" => matches!(it.kind(), AttrKind::Int { ty, .. } if *ty == Type::I1),
    "DenseArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { .. }),
    "DenseBoolArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::I1),
    "DenseElementsAttr" => matches!(it.kind(), AttrKind::Dense { .. } | AttrKind::DenseStrings { .. }),
    "DenseF32ArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::F32),
    "DenseF64ArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::F64),
    "DenseFPElementsAttr" => matches!(it.kind(), AttrKind::Dense { ty, .. } if ty.element().is_float()),
    "DenseI16ArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::I16),
    "DenseI32ArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::I32),
    "DenseI64ArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::I64),
    "DenseI8ArrayAttr" => matches!(it.kind(), AttrKind::DenseArray { element, .. } if *element == Type::I8),
    "DenseIntElementsAttr" => matches!(it.kind(), AttrKind::Dense { ty, .. } if ty.element().int_width().is_some()),
    "DenseIntOrFPElementsAttr" => matches!(it.kind(), AttrKind::Dense { .. }),
    "DenseResourceElementsAttr" => matches!(it.kind(), AttrKind::DenseResource { .. }),
    "DenseStringElementsAttr" => matches!(it.kind(), AttrKind::DenseStrings { .. }),
    "DictionaryAttr" => it.as_dictionary().is_some(),
    "DistinctAttr" => matches!(it.kind(), AttrKind::Distinct { .. }),
    "ElementsAttr" => it.ty().is_some_and(Type::is_shaped),
    "FlatSymbolRefAttr" => matches!(it.kind(), AttrKind::Symbol([_])),
    "FloatAttr" => matches!(it.kind(), AttrKind::Float(_)),
    "IntegerAttr" => matches!(it.kind(), AttrKind::Int { .. }),
    "IntegerSetAttr" => matches!(it.kind(), AttrKind::IntegerSet(_)),
    "LocationAttr" => matches!(it.kind(), AttrKind::Loc(_)),
    "SparseElementsAttr" => matches!(it.kind(), AttrKind::Sparse { .. }),
    "StridedLayoutAttr" => matches!(it.kind(), AttrKind::Strided { .. }),
    "StringAttr" => it.as_string().is_some(),
    "SymbolRefAttr" => matches!(it.kind(), AttrKind::Symbol(_)),
    "TypeAttr" => matches!(it.kind(), AttrKind::Type(_)),
    "TypedAttr" => it.ty().is_some(),
    "UnitAttr" => it == Attr::UNIT,
};

/// The classes above that are interfaces, which a dialect's types and attributes may have too.
const INTERFACES: [&str; 5] =
    ["ElementsAttr", "FloatType", "LocationAttr", "ShapedType", "TypedAttr"];

pub(crate) enum Class {
    /// `Type` or `Attribute`.
    Everything,
    /// Some builtin types and, for an interface, the names of the others that have it.
    Type(&'static Test<Type>, Option<Vec<&'static str>>),
    Float(FloatFormat),
    Attr(&'static Test<Attr>),
    /// It has no `kind` if it is kept as text.
    Dialect {
        is_type: bool,
        name: &'static str,
        kind: Option<Kind>,
    },
    Enum(&'static Enum),
    Supplied(Function),
}

/// The format of `Float32Type`, `BFloat16Type` and their like.
pub(super) fn float_class(name: &str) -> Option<FloatFormat> {
    let spelling = match name.strip_suffix("Type")? {
        "BFloat16" => "bf16".into(),
        "FloatTF32" => "tf32".into(),
        other => format!("f{}", other.strip_prefix("Float")?),
    };
    FloatFormat::ALL.iter().copied().find(|format| format.name() == spelling)
}

pub(crate) fn builtin_class(name: &str, classes: &Classes<'_>) -> Option<Class> {
    if let Some(test) = TYPE_CLASSES.iter().find(|it| it.cpp == name) {
        return Some(Class::Type(
            test,
            INTERFACES.contains(&name).then(|| classes.implementers(name)),
        ));
    }
    if let "Type" | "Attribute" = name {
        return Some(Class::Everything);
    }
    let attr = ATTR_CLASSES.iter().find(|it| it.cpp == name).map(Class::Attr);
    attr.or_else(|| float_class(name).map(Class::Float))
}

/// The dialect and the mnemonic of what is not builtin, and whether it is only text.
fn dialect_name(value: &Value) -> Option<(String, bool)> {
    let (dialect, body) = match value {
        Value::Type(ty) => match *ty.kind() {
            TypeKind::Dialect { kind, .. } => return Some((kind.name().into(), false)),
            TypeKind::Opaque { dialect, body } => (dialect, body),
            _ => return None,
        },
        _ => match *value.attr()?.kind() {
            AttrKind::Dialect { kind, .. } => return Some((kind.name().into(), false)),
            AttrKind::Opaque { dialect, body, .. } => (dialect, body),
            _ => return None,
        },
    };
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    let word = body.as_bytes().trim_ascii_start().iter().take_while(is_word);
    Some((format!("{dialect}.{}", String::from_iter(word.map(|&byte| char::from(byte)))), true))
}

impl Class {
    /// Whether a value is of this class, if that can be told.
    pub(crate) fn contains(&self, value: &Value) -> Option<bool> {
        match self {
            _ if *value == Value::Null => Some(false),
            Class::Everything => Some(true),
            Class::Type(test, others) => match others.as_ref().zip(dialect_name(value)) {
                Some((others, (name, _))) if others.contains(&&*name) => Some(true),
                Some((_, (_, true))) => None,
                _ => value.ty().map(test.holds),
            },
            Class::Float(format) => Some(value.ty()? == Type::float(*format)),
            Class::Attr(test)
                if INTERFACES.contains(&test.cpp) && dialect_name(value).is_some() =>
            {
                None
            }
            Class::Attr(test) => value.attr().map(test.holds),
            Class::Dialect { is_type, name, .. } => {
                let is_comparable =
                    if *is_type { value.ty().is_some() } else { value.attr().is_some() };
                is_comparable.then(|| dialect_name(value).is_some_and(|it| it.0 == *name))
            }
            Class::Enum(cases) => {
                let attr = value.attr()?;
                let has_width = attr.ty() == Some(Type::int(cases.width));
                Some(has_width && attr.as_i64().is_some_and(|number| cases.has(number)))
            }
            Class::Supplied(function) => Value::inside(function(&[value.to_attr()?])?).truth(),
        }
    }
}
