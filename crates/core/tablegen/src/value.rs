//! What fields hold.

use std::sync::Arc;

/// One of the [`Records`](crate::Records), which give it meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(pub(crate) u32);

/// The value of a field. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `?`
    Unset,
    /// An `int` or a `bit`.
    Int(i64),
    /// The least significant comes first. Each is an `Int`, `Unset` or a `FieldBit`.
    Bits(Arc<[Value]>),
    /// A bit, which is not set, of a field of the same record.
    FieldBit(Arc<str>, u32),
    /// A `string` or `code`.
    String(Arc<str>),
    /// A `list`.
    List(Arc<[Value]>),
    /// A `dag`.
    Dag(Arc<Dag>),
    /// A record.
    Record(RecordId),
}

/// `(operator:$name argument:$name, ...)`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Dag {
    pub operator: Value,
    pub name: Option<Arc<str>>,
    pub arguments: Vec<(Value, Option<Arc<str>>)>,
}

impl Value {
    /// The number in an `int`, a `bit`, or `bits` that are all set.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Value::Int(number) => Some(*number),
            Value::Bits(bits) => {
                bits.iter().rev().try_fold(0, |high: i64, bit| Some(high << 1 | bit.as_int()?))
            }
            _ => None,
        }
    }

    /// The text of a `string` or of `code`.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    /// The items of a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) = self { Some(items) } else { None }
    }

    /// The parts of a dag.
    pub fn as_dag(&self) -> Option<&Dag> {
        if let Value::Dag(dag) = self { Some(dag) } else { None }
    }

    /// As TableGen writes it.
    pub(crate) fn spelling(&self, name_of: &dyn Fn(RecordId) -> Arc<str>) -> String {
        let spell = |value: &Value| value.spelling(name_of);
        let named = |value: &Value, colon: &str, name: &Option<Arc<str>>| match name {
            Some(name) => format!("{}{colon}{name}", spell(value)),
            None => spell(value),
        };
        match self {
            Value::Unset => "?".into(),
            Value::Int(number) => number.to_string(),
            Value::Bits(bits) => {
                format!("{{ {} }}", Vec::from_iter(bits.iter().rev().map(spell)).join(", "))
            }
            Value::FieldBit(field, index) => format!("{field}{{{index}}}"),
            Value::String(text) => format!("\"{text}\""),
            Value::List(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(spell)).join(", "))
            }
            Value::Dag(dag) => {
                let arguments = dag.arguments.iter().map(|(value, name)| named(value, ":$", name));
                let arguments = Vec::from_iter(arguments).join(", ");
                let space = if arguments.is_empty() { "" } else { " " };
                format!("({}{space}{arguments})", named(&dag.operator, ":$", &dag.name))
            }
            Value::Record(id) => name_of(*id).to_string(),
        }
    }
}

impl From<bool> for Value {
    fn from(bit: bool) -> Value {
        Value::Int(bit.into())
    }
}
