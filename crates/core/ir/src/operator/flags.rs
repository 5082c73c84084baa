//! Wrap, exact and fast-math flags, whichever attributes a dialect holds them in.

use xopt_num::{Float, Sign};

use crate::define::Presence;
use crate::{Attr, Ir, Op, OpName};

bitflags::bitflags! {
    /// What an op promises of its numbers, and what it lets a rewrite do to them.
    ///
    /// An op has these through a field whose enum is declared `arithmetic`, and through a `Flag` that
    /// is marked `#[arithmetic]` and named as one of them. A broken promise gives poison.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ArithFlags: u16 {
        /// No signed wrap: read as signed, the result is exact.
        const NSW = 1;
        /// No unsigned wrap.
        const NUW = 1 << 1;
        /// No remainder, and no set bit shifted out.
        const EXACT = 1 << 2;
        /// No operand or result is NaN.
        const NNAN = 1 << 3;
        /// No operand or result is infinite.
        const NINF = 1 << 4;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 5;
        /// A division may multiply by the reciprocal.
        const ARCP = 1 << 6;
        /// It may be fused with a neighbour, and round once.
        const CONTRACT = 1 << 7;
        /// It may be approximated.
        const AFN = 1 << 8;
        /// It may be regrouped with its neighbours.
        const REASSOC = 1 << 9;
    }
}

impl ArithFlags {
    /// `NSW` and `NUW`.
    pub const WRAP: ArithFlags = Self::NSW.union(Self::NUW);

    /// The flags that let a float op give another number, rather than make a promise.
    pub const INEXACT: ArithFlags =
        Self::NSZ.union(Self::ARCP).union(Self::CONTRACT).union(Self::AFN).union(Self::REASSOC);

    /// All flags of float ops.
    pub const FAST_MATH: ArithFlags = Self::INEXACT.union(Self::NNAN).union(Self::NINF);

    /// `NSW` or `NUW`.
    pub fn no_wrap(sign: Sign) -> ArithFlags {
        if sign == Sign::Signed { Self::NSW } else { Self::NUW }
    }

    /// The flag that LLVM writes with this keyword, or none.
    pub const fn of_keyword(keyword: &str) -> ArithFlags {
        let mut flags = <ArithFlags as bitflags::Flags>::FLAGS;
        while let [flag, rest @ ..] = flags {
            if flag.name().eq_ignore_ascii_case(keyword) {
                return *flag.value();
            }
            flags = rest;
        }
        ArithFlags::empty()
    }

    /// Whether a float keeps the promises of `NNAN` and `NINF`.
    #[inline]
    pub fn admits(self, value: Float) -> bool {
        !(self.contains(Self::NNAN) && value.is_nan()
            || self.contains(Self::NINF) && value.is_infinite())
    }
}

impl OpName {
    /// The flags that such ops can hold.
    pub fn arith_flags(self) -> ArithFlags {
        self.def().props.iter().map(|prop| prop.arith_flags).collect()
    }
}

impl Ir {
    /// The flags of an op, in any dialect.
    #[inline]
    #[track_caller]
    pub fn arith_flags(&self, op: impl Into<Op>) -> ArithFlags {
        let op = op.into();
        let mut flags = ArithFlags::empty();
        for (slot, prop) in self.name(op).def().props.iter().enumerate() {
            if !prop.arith_flags.is_empty()
                && let Some(attr) = self.prop(op, slot)
            {
                flags |= match prop.property.cases {
                    Some(def) => def.arith_flags(def.number(attr).unwrap_or(0)),
                    None => prop.arith_flags,
                };
            }
        }
        flags
    }

    /// Gives an op those of `flags` that it can hold, and no others.
    #[track_caller]
    pub fn set_arith_flags(&mut self, op: impl Into<Op>, flags: ArithFlags) {
        let op = op.into();
        let changed = self.arith_flags(op) ^ flags;
        for (slot, prop) in self.name(op).def().props.iter().enumerate() {
            if !prop.arith_flags.intersects(changed) {
                continue;
            }
            let Some(def) = prop.property.cases else {
                self.set_prop(op, slot, flags.contains(prop.arith_flags).then_some(Attr::UNIT));
                continue;
            };
            let mut number = self.prop(op, slot).and_then(|attr| def.number(attr)).unwrap_or(0);
            for (keyword, bits) in def.cases {
                if changed.intersects(ArithFlags::of_keyword(keyword)) {
                    number ^= bits;
                }
            }
            let may_omit =
                number == 0 && prop.presence == Presence::Optional && prop.default.is_none();
            self.set_prop(op, slot, (!may_omit).then(|| def.attr(number)));
        }
    }
}
