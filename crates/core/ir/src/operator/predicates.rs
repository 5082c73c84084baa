//! What comparisons ask.

use std::cmp::Ordering;

use crate::prelude::*;

/// What a comparison of integers asks.
#[attribute(
    width = 64,
    summary = "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9"
)]
pub enum IntPredicate {
    /// Equal.
    Eq,
    /// Not equal.
    Ne,
    /// Signed less than.
    Slt,
    /// Signed less than or equal.
    Sle,
    /// Signed greater than.
    Sgt,
    /// Signed greater than or equal.
    Sge,
    /// Unsigned less than.
    Ult,
    /// Unsigned less than or equal.
    Ule,
    /// Unsigned greater than.
    Ugt,
    /// Unsigned greater than or equal.
    Uge,
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The predicate that asks the same with the operands swapped.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// How it reads its operands. Equality reads them as unsigned.
    pub fn sign(self) -> Sign {
        use IntPredicate::*;
        if matches!(self, Slt | Sle | Sgt | Sge) { Sign::Signed } else { Sign::Unsigned }
    }

    /// Whether it holds for operands that are in this order.
    pub fn accepts(self, order: Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Slt | Ult => order.is_lt(),
            Sle | Ule => order.is_le(),
            Sgt | Ugt => order.is_gt(),
            Sge | Uge => order.is_ge(),
        }
    }

    /// Whether it holds for two integers.
    pub fn holds(self, lhs: &Int, rhs: &Int) -> bool {
        self.accepts(lhs.compare(rhs, self.sign()))
    }
}

/// What a comparison of floats asks. If an operand is NaN, the ordered ones fail and the unordered ones hold.
#[attribute(
    width = 64,
    summary = "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
)]
pub enum FloatPredicate {
    /// Never.
    False,
    /// Ordered and equal.
    Oeq,
    /// Ordered and greater.
    Ogt,
    /// Ordered, and greater or equal.
    Oge,
    /// Ordered and less.
    Olt,
    /// Ordered, and less or equal.
    Ole,
    /// Ordered and not equal.
    One,
    /// Ordered: neither is NaN.
    Ord,
    /// Unordered or equal.
    Ueq,
    /// Unordered or greater.
    Ugt,
    /// Unordered, greater or equal.
    Uge,
    /// Unordered or less.
    Ult,
    /// Unordered, less or equal.
    Ule,
    /// Unordered or not equal.
    Une,
    /// Unordered: either is NaN.
    Uno,
    /// Always.
    True,
}

impl FloatPredicate {
    /// Whether it holds for operands that are in this order, or in none.
    pub fn accepts(self, order: Option<Ordering>) -> bool {
        use FloatPredicate::*;
        let Some(order) = order else { return self as u8 >= Ueq as u8 };
        match self {
            False | Uno => false,
            Oeq | Ueq => order.is_eq(),
            Ogt | Ugt => order.is_gt(),
            Oge | Uge => order.is_ge(),
            Olt | Ult => order.is_lt(),
            Ole | Ule => order.is_le(),
            One | Une => order.is_ne(),
            Ord | True => true,
        }
    }

    /// Whether it holds for two floats.
    pub fn holds(self, lhs: Float, rhs: Float) -> bool {
        self.accepts(lhs.compare(rhs))
    }
}
