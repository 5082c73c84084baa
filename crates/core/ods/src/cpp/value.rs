//! What C++ expressions compute.

use xopt_ir::define::PropertyDef;
use xopt_ir::{Attr, AttrKind, Float, Ident, Int, Sign, Type};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    /// Any integer, or the value of an enum.
    Int(i64),
    /// An `APInt`.
    Bits(Int),
    Float(f64),
    Text(Ident),
    Type(Type),
    Attr(Attr),
    /// An SSA value, of which only the type matters.
    Ssa(Type),
    List(Vec<Value>),
    /// An op, of which only the types of its operands and its results matter.
    Op(Vec<Type>, Vec<Type>),
}

impl Value {
    pub(crate) fn types(types: &[Type]) -> Value {
        Value::List(types.iter().map(|&ty| Value::Type(ty)).collect())
    }

    pub(crate) fn ints(numbers: &[i64]) -> Value {
        Value::List(numbers.iter().map(|&number| Value::Int(number)).collect())
    }

    /// What an accessor gives for an attribute: the number, type or text in it, if that is all.
    pub(crate) fn inside(attr: Attr) -> Value {
        match *attr.kind() {
            _ if attr == Attr::ABSENT => Value::Null,
            AttrKind::Int { ty, .. } if ty == Type::I1 => Value::Bool(attr.as_i64() != Some(0)),
            AttrKind::Int { .. } => attr.as_i64().map_or(Value::Attr(attr), Value::Int),
            AttrKind::Type(ty) => Value::Type(ty),
            AttrKind::Array(items) => {
                Value::List(items.iter().map(|&it| Value::inside(it)).collect())
            }
            _ => Value::Attr(attr),
        }
    }

    pub(crate) fn truth(&self) -> Option<bool> {
        match self {
            Value::Null => Some(false),
            Value::Bool(holds) => Some(*holds),
            Value::Int(number) => Some(*number != 0),
            // A getter may give the attribute, or the `bool` in it.
            Value::Attr(attr) if attr.as_int().is_some() => None,
            Value::Type(_) | Value::Attr(_) | Value::Ssa(_) => Some(true),
            _ => None,
        }
    }

    pub(crate) fn int(&self) -> Option<i64> {
        match self {
            Value::Bool(holds) => Some((*holds).into()),
            Value::Int(number) => Some(*number),
            Value::Bits(bits) => bits.to_i128(Sign::Unsigned)?.try_into().ok(),
            // An enum that a dialect's attribute wraps.
            Value::Attr(attr) if let AttrKind::Dialect { params: [only], .. } = attr.kind() => {
                only.as_i64()
            }
            // It is not known whether C++ reads a negative one as signed.
            Value::Attr(attr) => attr.as_i64().filter(|&number| number >= 0),
            _ => None,
        }
    }

    pub(crate) fn size(&self) -> Option<usize> {
        self.int()?.try_into().ok()
    }

    pub(crate) fn ty(&self) -> Option<Type> {
        if let Value::Type(ty) = *self { Some(ty) } else { None }
    }

    pub(crate) fn attr(&self) -> Option<Attr> {
        if let Value::Attr(attr) = *self { Some(attr) } else { None }
    }

    /// The items of anything that can be iterated.
    pub(crate) fn items(&self) -> Option<Vec<Value>> {
        match self {
            Value::List(items) => Some(items.clone()),
            Value::Attr(attr) => match *attr.kind() {
                AttrKind::Array(items) => Some(items.iter().map(|&it| Value::Attr(it)).collect()),
                AttrKind::DenseArray { element, words } if element.int_width()? <= 64 => {
                    Value::ints(words).items()
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn list_of<T>(&self, each: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
        self.items()?.iter().map(each).collect()
    }

    pub(crate) fn equals(&self, other: &Value) -> Option<bool> {
        match (self, other) {
            (Value::List(a), Value::List(b)) if a.len() != b.len() => Some(false),
            (Value::List(a), Value::List(b)) => {
                a.iter().zip(b).try_fold(true, |all, (a, b)| Some(a.equals(b)? && all))
            }
            (Value::Text(text), Value::Attr(attr)) | (Value::Attr(attr), Value::Text(text)) => {
                Some(attr.as_string()? == *text)
            }
            (Value::Type(_), Value::Type(_))
            | (Value::Attr(_), Value::Attr(_))
            | (Value::Text(_), Value::Text(_))
            | (Value::Null, Value::Null | Value::Type(_) | Value::Attr(_))
            | (Value::Type(_) | Value::Attr(_), Value::Null) => Some(self == other),
            _ => Some(self.int()? == other.int()?),
        }
    }

    /// The attribute that stands for it.
    pub(crate) fn to_attr(&self) -> Option<Attr> {
        match self {
            Value::Null => Some(Attr::ABSENT),
            Value::Bool(holds) => Some((*holds).into()),
            Value::Int(number) => Some(Attr::from_i64(Type::I64, *number)),
            Value::Bits(bits) => Some(Attr::int(Type::int(bits.width()), bits)),
            Value::Float(number) => Some(Float::from(*number).into()),
            Value::Text(text) => Some(Attr::string(text)),
            Value::Type(ty) => Some((*ty).into()),
            Value::Attr(attr) => Some(*attr),
            Value::List(_) => Some(Attr::array(&self.list_of(Value::to_attr)?)),
            Value::Ssa(_) | Value::Op(..) => None,
        }
    }

    /// The attribute that holds it as a parameter, after C++'s implicit conversions.
    pub(crate) fn to_parameter(&self, property: &PropertyDef) -> Option<Attr> {
        let number = match self {
            Value::Null => return Some(Attr::ABSENT),
            Value::List(items) if let Some(item) = property.item => {
                let items: Option<Vec<_>> = items.iter().map(|it| it.to_parameter(item)).collect();
                return Some(Attr::array(&items?));
            }
            // `{}` is a zero.
            Value::List(items) if items.is_empty() => 0,
            Value::Int(_) | Value::Bool(_) => self.int()?,
            _ => return self.to_attr().filter(|&attr| (property.admits)(attr)),
        };
        let candidates = [
            Attr::from_i64(Type::I64, number),
            Attr::from_i64(Type::I32, number),
            Attr::from(number != 0),
            Float::from(number as f64).into(),
        ];
        candidates.into_iter().find(|&attr| (property.admits)(attr))
    }
}
