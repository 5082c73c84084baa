//! Lists such as `[%i, 4]`, whose items are constants or values.

use crate::prelude::*;

/// An index that an op holds as a constant or takes as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    /// A constant, which is never [`DYNAMIC`].
    Constant(i64),
    /// A value of type `index`.
    Value(Value),
}

/// A list of [`Mixed`] indices.
pub type MixedList = SmallVec<[Mixed; 4]>;

impl Mixed {
    /// Each of `constants`, with the next of `values` in place of each [`DYNAMIC`].
    pub fn join(constants: &[i64], values: &[Value]) -> MixedList {
        let mut values = values.iter().copied();
        let item = |&constant: &i64| match constant {
            DYNAMIC => values.next().map(Mixed::Value),
            _ => Some(Mixed::Constant(constant)),
        };
        constants.iter().filter_map(item).collect()
    }

    /// The inverse of [`Mixed::join`].
    pub fn split(list: &[Mixed]) -> (Vec<i64>, Values) {
        let value = |item: &Mixed| if let Mixed::Value(value) = *item { Some(value) } else { None };
        (list.iter().map(|it| it.or_dynamic()).collect(), list.iter().filter_map(value).collect())
    }

    /// The constant, or [`DYNAMIC`] for a value.
    pub fn or_dynamic(self) -> i64 {
        if let Mixed::Constant(constant) = self { constant } else { DYNAMIC }
    }

    /// The same index, as a constant if its value is one that is at least `min`.
    pub fn resolved(self, ir: &Ir, min: i64) -> Mixed {
        let Mixed::Value(value) = self else { return self };
        let constant = ir.const_i64(value).filter(|&it| it >= min && it != DYNAMIC);
        constant.map_or(self, Mixed::Constant)
    }

    /// Applies [`Mixed::resolved`] to a list.
    pub fn resolve_all(ir: &Ir, list: &[Mixed], min: i64) -> MixedList {
        list.iter().map(|item| item.resolved(ir, min)).collect()
    }

    /// How many values go with a list of constants.
    pub fn count_dynamic(constants: &[i64]) -> usize {
        constants.iter().filter(|&&it| it == DYNAMIC).count()
    }
}

impl From<i64> for Mixed {
    fn from(constant: i64) -> Mixed {
        Mixed::Constant(constant)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Mixed {
        Mixed::Value(value)
    }
}

impl From<Mixed> for Folded {
    fn from(index: Mixed) -> Folded {
        match index {
            Mixed::Constant(constant) => Attr::index(constant).into(),
            Mixed::Value(value) => value.into(),
        }
    }
}
