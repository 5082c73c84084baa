//! Bit-blasting: the circuit of a term on integers. Words are lists of bits, the lowest first.

use rustc_hash::FxHashMap;
use xopt_num::Sign;

use crate::circuit::{Bit, Builder, Circuit};
use crate::terms::Node;
use crate::{Kind, Term, Terms};

type Word = Vec<Bit>;

/// The circuit of a condition, and the variable and bit that each input is. `None` if it needs over
/// `max_gates`.
pub(crate) fn blast(
    t: &Terms,
    root: Term,
    max_gates: usize,
) -> Option<(Circuit, Vec<(Term, u32)>)> {
    let mut builder = Builder::new();
    let mut words = FxHashMap::<Term, Word>::default();
    let mut inputs = Vec::new();
    for term in t.cone(&[root], |_| false) {
        let node = t.node(term);
        let is_quadratic = matches!(node.kind, Kind::Mul | Kind::Div | Kind::Rem);
        if builder.len() + (node.width as usize).pow(1 + u32::from(is_quadratic)) > max_gates {
            t.charge(builder.len() as u64 / 4);
            return None;
        }
        let word = if let Kind::Variable(_) = node.kind {
            inputs.extend((0..node.width).map(|bit| (term, bit)));
            (inputs.len() - node.width as usize..inputs.len())
                .map(|name| builder.input(name))
                .collect()
        } else {
            builder.word(&node, &Vec::from_iter(node.args.iter().map(|arg| &words[arg][..])))
        };
        words.insert(term, word);
    }
    t.charge((builder.len() + words.len()) as u64 / 4);
    let (circuit, names) = builder.finish(words[&root][0]);
    Some((circuit, names.into_iter().map(|name| inputs[name]).collect()))
}

fn inverted(x: &[Bit]) -> Word {
    x.iter().map(|&bit| !bit).collect()
}

fn resized(x: &[Bit], width: usize, fill: Bit) -> Word {
    x.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

fn fill(x: &[Bit], sign: Sign) -> Bit {
    if sign == Sign::Signed { x[x.len() - 1] } else { Bit::FALSE }
}

impl Builder {
    fn word(&mut self, node: &Node, args: &[&[Bit]]) -> Word {
        let width = node.width as usize;
        match (&node.kind, args) {
            (Kind::Constant(value), _) => {
                let is_set =
                    |bit| value.shr(bit, Sign::Unsigned).resize(1, Sign::Unsigned).is_one();
                (0..node.width).map(|bit| Bit::FALSE.inverted_if(is_set(bit))).collect()
            }
            (Kind::Add, [a, b]) => self.sum(a, b, Bit::FALSE).0,
            (Kind::Sub, [a, b]) => self.sum(a, &inverted(b), Bit::TRUE).0,
            (Kind::Mul, [a, b]) => self.product(a, b),
            (Kind::Div, [a, b]) => self.divide(a, b).0,
            (Kind::Rem, [a, b]) => self.divide(a, b).1,
            (Kind::And, [a, b]) => self.bitwise(a, b, Builder::and),
            (Kind::Or, [a, b]) => self.bitwise(a, b, Builder::or),
            (Kind::Xor, [a, b]) => self.bitwise(a, b, Builder::xor),
            (Kind::Shl, [a, count]) => {
                let reversed = Word::from_iter(a.iter().rev().copied());
                self.shift_right(reversed, count, Bit::FALSE).into_iter().rev().collect()
            }
            (&Kind::Shr(sign), [a, count]) => self.shift_right(a.to_vec(), count, fill(a, sign)),
            (&Kind::Min(sign) | &Kind::Max(sign), [a, b]) => {
                let takes_first = self.less(a, b, sign).inverted_if(node.kind == Kind::Max(sign));
                self.choose(takes_first, a, b)
            }
            (Kind::Eq, [a, b]) => {
                let differences = self.bitwise(a, b, Builder::xor);
                vec![!self.any(&differences)]
            }
            (&Kind::Less(sign), [a, b]) => vec![self.less(a, b, sign)],
            (Kind::Ite, [condition, yes, no]) => self.choose(condition[0], yes, no),
            (&Kind::Extract(low), [x]) => x[low as usize..][..width].to_vec(),
            (&Kind::Extend(sign), [x]) => resized(x, width, fill(x, sign)),
            (Kind::Concat, [high, low]) => [*low, *high].concat(),
            _ => unreachable!("floats and functions are replaced before a term is blasted"),
        }
    }

    fn bitwise(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Self, Bit, Bit) -> Bit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn choose(&mut self, condition: Bit, yes: &[Bit], no: &[Bit]) -> Word {
        self.bitwise(yes, no, |builder, yes, no| builder.mux(condition, yes, no))
    }

    fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(Bit::FALSE, |any, &bit| self.or(any, bit))
    }

    /// A ripple-carry adder, and its carry out.
    fn sum(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Word, Bit) {
        let mut sum = Word::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            // Constants sort first, and the gates that take the first input then fold away.
            let mut bits = [a, b, carry];
            bits.sort_unstable();
            let differ = self.xor(bits[0], bits[1]);
            sum.push(self.xor(differ, bits[2]));
            carry = self.mux(differ, bits[2], bits[0]);
        }
        (sum, carry)
    }

    fn less(&mut self, a: &[Bit], b: &[Bit], sign: Sign) -> Bit {
        let is_below = !self.sum(a, &inverted(b), Bit::TRUE).1;
        let signs_differ = self.xor(fill(a, sign), fill(b, sign));
        self.xor(is_below, signs_differ)
    }

    /// Shift and add. A run of ones in a constant `b` costs one difference and one sum.
    fn product(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        let is_constant = b.iter().all(|bit| bit.gate() == 0);
        let mut total = vec![Bit::FALSE; a.len()];
        let mut owes = false;
        for (shift, &bit) in b.iter().enumerate() {
            let bit = bit.inverted_if(owes);
            if bit == Bit::FALSE {
                continue;
            }
            owes = is_constant && b.get(shift + 1) == Some(&Bit::TRUE);
            let row = Word::from_iter(
                a[..a.len() - shift].iter().map(|&it| self.and(it, bit).inverted_if(owes)),
            );
            let upper = self.sum(&total[shift..], &row, Bit::FALSE.inverted_if(owes)).0;
            total[shift..].copy_from_slice(&upper);
        }
        total
    }

    /// Restoring division: the quotient and the remainder.
    fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Word, Word) {
        // The remainder is less than the divisor, so it needs no more bits.
        let used = b.iter().rposition(|&bit| bit != Bit::FALSE).map_or(0, |top| top + 1);
        let negated = inverted(&resized(b, used + 1, Bit::FALSE));
        let mut quotient = vec![Bit::FALSE; a.len()];
        let mut rest = Word::new();
        for (index, &bit) in a.iter().enumerate().rev() {
            rest.insert(0, bit);
            let (difference, fits) =
                self.sum(&resized(&rest, used + 1, Bit::FALSE), &negated, Bit::TRUE);
            quotient[index] = fits;
            rest = self.choose(fits, &difference[..used], &rest);
        }
        let has_divisor = self.any(b);
        (quotient, self.choose(has_divisor, &resized(&rest, a.len(), Bit::FALSE), a))
    }

    /// A barrel shifter.
    fn shift_right(&mut self, mut x: Word, count: &[Bit], fill: Bit) -> Word {
        let width = x.len();
        let stages = width.next_power_of_two().ilog2() as usize;
        for (stage, &bit) in count[..stages].iter().enumerate() {
            x = self.choose(bit, &resized(&x[1 << stage..], width, fill), &x);
        }
        let is_far = self.any(&count[stages..]);
        self.choose(is_far, &vec![fill; width], &x)
    }
}
