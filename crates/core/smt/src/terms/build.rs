//! A method for each operation, and for those that are made of a few others.

use xopt_num::{Int, Sign};

use super::{Term, Terms};
use crate::Kind;

macro_rules! binary {
    ($($name:ident => $kind:ident $(($sign:ident))?),*) => {$(
        #[doc = concat!("A [`Kind::", stringify!($kind), "`].")]
        pub fn $name(&self, a: Term, b: Term $(, $sign: Sign)?) -> Term {
            debug_assert_eq!(self.width(a), self.width(b));
            self.make(Kind::$kind $(($sign))?, self.width(a), &[a, b])
        }
    )*};
}

impl Terms {
    binary!(add => Add, sub => Sub, mul => Mul, div => Div, rem => Rem, and => And, or => Or, xor => Xor);
    binary!(shl => Shl, shr => Shr(sign), min => Min(sign), max => Max(sign));

    /// A small number.
    pub fn int(&self, width: u32, value: i64) -> Term {
        self.constant(Int::new(width, value))
    }

    /// A small number, as wide as a term.
    pub fn like(&self, term: Term, value: i64) -> Term {
        self.int(self.width(term), value)
    }

    /// A condition that is constant.
    pub fn bool(&self, value: bool) -> Term {
        self.constant(value.into())
    }

    /// Each bit flipped.
    pub fn not(&self, x: Term) -> Term {
        self.xor(x, self.like(x, -1))
    }

    /// Whether all of some conditions hold.
    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(self.bool(true), |all, it| self.and(all, it))
    }

    /// Whether any of some conditions holds.
    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(self.bool(false), |any, it| self.or(any, it))
    }

    /// Whether two terms are equal.
    pub fn eq(&self, a: Term, b: Term) -> Term {
        debug_assert_eq!(self.width(a), self.width(b));
        self.make(Kind::Eq, 1, &[a, b])
    }

    /// Whether two terms differ.
    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    /// Whether `a < b`.
    pub fn less(&self, a: Term, b: Term, sign: Sign) -> Term {
        debug_assert_eq!(self.width(a), self.width(b));
        self.make(Kind::Less(sign), 1, &[a, b])
    }

    /// Whether no bit is set.
    pub fn is_zero(&self, x: Term) -> Term {
        self.eq(x, self.like(x, 0))
    }

    /// The top bit.
    pub fn is_negative(&self, x: Term) -> Term {
        self.extract(x, self.width(x) - 1, 1)
    }

    /// `yes` if a condition holds, and otherwise `no`.
    pub fn ite(&self, condition: Term, yes: Term, no: Term) -> Term {
        debug_assert_eq!((self.width(condition), self.width(yes)), (1, self.width(no)));
        self.make(Kind::Ite, self.width(yes), &[condition, yes, no])
    }

    /// `width` bits, from `low` up.
    pub fn extract(&self, x: Term, low: u32, width: u32) -> Term {
        debug_assert!(width > 0 && low + width <= self.width(x));
        self.make(Kind::Extract(low), width, &[x])
    }

    /// The bits of `high` above those of `low`.
    pub fn concat(&self, high: Term, low: Term) -> Term {
        self.make(Kind::Concat, self.width(high) + self.width(low), &[high, low])
    }

    /// Truncated or extended.
    pub fn resize(&self, x: Term, width: u32, sign: Sign) -> Term {
        let kind = if width > self.width(x) { Kind::Extend(sign) } else { Kind::Extract(0) };
        self.make(kind, width, &[x])
    }

    /// `-x` if a condition holds, and otherwise `x`.
    pub fn negate_if(&self, condition: Term, x: Term) -> Term {
        self.ite(condition, self.sub(self.like(x, 0), x), x)
    }

    /// The absolute value, to be read as unsigned.
    pub fn abs(&self, x: Term) -> Term {
        self.negate_if(self.is_negative(x), x)
    }

    /// The number of set bits, as wide as `x`.
    pub fn count_ones(&self, x: Term) -> Term {
        let width = self.width(x);
        if width == 1 {
            return x;
        }
        let halves = [self.extract(x, 0, width / 2), self.extract(x, width / 2, width - width / 2)];
        let [low, high] = halves
            .map(|half| self.resize(self.count_ones(half), width.ilog2() + 1, Sign::Unsigned));
        self.resize(self.add(low, high), width, Sign::Unsigned)
    }

    /// The number of clear bits above the highest set one, as wide as `x`.
    pub fn leading_zeros(&self, x: Term) -> Term {
        self.zeros_before(x, 0..self.width(x))
    }

    /// The number of clear bits below the lowest set one, as wide as `x`.
    pub fn trailing_zeros(&self, x: Term) -> Term {
        self.zeros_before(x, (0..self.width(x)).rev())
    }

    /// How many of `bits` come after the last that is set.
    fn zeros_before(&self, x: Term, bits: impl Iterator<Item = u32>) -> Term {
        let width = self.width(x);
        let number = |count: u32| self.int(width.ilog2() + 1, count.into());
        let mut count = number(width);
        for (bit, after) in bits.zip((0..width).rev()) {
            count = self.ite(self.extract(x, bit, 1), number(after), count);
        }
        self.resize(count, width, Sign::Unsigned)
    }
}
