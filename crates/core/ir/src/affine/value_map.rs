//! A map together with the values that it is applied to.

use std::sync::LazyLock;

use crate::Mixed;
use crate::prelude::*;

/// A map and its operands: a loop bound, the subscripts of an access, or a condition's sides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueMap {
    /// The function.
    pub map: AffineMap,
    /// A value for each dimension, then for each symbol.
    pub operands: Values,
}

impl ValueMap {
    /// `map(operands)`. Panics unless there is one operand for each input.
    #[track_caller]
    pub fn new(map: AffineMap, operands: &[Value]) -> ValueMap {
        assert_eq!(map.inputs(), operands.len(), "{map} takes one operand for each input");
        ValueMap { map, operands: operands.into() }
    }

    /// Each result, if `constant` knows every operand that it depends on.
    pub fn evaluate(&self, constant: impl Fn(Value) -> Option<i64>) -> Option<SmallVec<[i64; 4]>> {
        self.map.results().iter().map(|&expr| self.evaluate_one(expr, &constant)).collect()
    }

    /// An expression of these operands, if `constant` knows each that it depends on.
    pub fn evaluate_one(
        &self,
        expr: AffineExpr,
        constant: &impl Fn(Value) -> Option<i64>,
    ) -> Option<i64> {
        match expr.kind() {
            AffineKind::Constant(value) => Some(value),
            AffineKind::Binary(op, lhs, rhs) => {
                op.apply(self.evaluate_one(lhs, constant)?, self.evaluate_one(rhs, constant)?)
            }
            _ => constant(self.operand_of(expr)?),
        }
    }

    /// The value of an expression that is just a dimension or a symbol.
    pub fn operand_of(&self, expr: AffineExpr) -> Option<Value> {
        self.operands.get(self.map.input_position(expr)?).copied()
    }

    /// The operand that is the only result, if there is one.
    pub fn as_value(&self) -> Option<Value> {
        if let &[only] = self.map.results() { self.operand_of(only) } else { None }
    }
}

/// A constant.
impl From<i64> for ValueMap {
    fn from(value: i64) -> ValueMap {
        ValueMap::new(AffineMap::constant(value), &[])
    }
}

/// A symbol.
impl From<Value> for ValueMap {
    fn from(value: Value) -> ValueMap {
        static SYMBOL: LazyLock<AffineMap> =
            LazyLock::new(|| AffineMap::new(0, 1, &[AffineExpr::symbol(0)]));
        ValueMap::new(*SYMBOL, &[value])
    }
}

impl From<Mixed> for ValueMap {
    fn from(index: Mixed) -> ValueMap {
        match index {
            Mixed::Constant(constant) => constant.into(),
            Mixed::Value(value) => value.into(),
        }
    }
}
