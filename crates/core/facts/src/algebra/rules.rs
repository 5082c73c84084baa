//! Identities that no general step finds. All hold in every integer type.

use std::iter::Peekable;
use std::str::SplitAsciiWhitespace;
use std::sync::LazyLock;

use xopt_ir::Type;

use crate::TermKind::*;
use crate::term::Args;
use crate::{Class, Facts, Term, TermKind, bools_like};

/// `x`, `y` and `z` are numbers, and `p`, `q` and `r` are conditions. Operands of a commutative
/// operator match in either order, and no operator binds tighter than another. Each rule also holds
/// with `min` and `max`, and `&&` and `||`, exchanged.
const SELF_DUAL: &str = "
    min(x, max(x, y))                => x
    min(max(x, y), max(x, z))        => max(x, min(y, z))
    min(min(x, y), min(x, z))        => min(x, min(y, z))
    min(min(x, y), max(x, z))        => min(x, y)
    min(x, y) + max(x, y)            => x + y
    min(x, y) * max(x, y)            => x * y
    p && (p || q)                    => p
    p && (p && q)                    => p && q
    (p || q) && (p || r)             => p || (q && r)
    (p && q) && (p && r)             => p && (q && r)
    !p && !q                         => !(p || q)
    p && (!p || q)                   => p && q
    (x < y) && (x < z)               => x < min(y, z)
    (y < x) && (z < x)               => max(y, z) < x
    (x <= y) && (x <= z)             => x <= min(y, z)
    (y <= x) && (z <= x)             => max(y, z) <= x
    select(p, min(x, y), min(x, z))  => min(x, select(p, y, z))";

/// The same, for rules that have no dual.
const OTHERS: &str = "
    !!p                              => p
    p && !p                          => 0
    p || !p                          => 1
    (x <= y) && (y <= x)             => x == y
    (x < y) || (y < x)               => x != y
    (x < y) || (x == y)              => x <= y
    (x <= y) && (x != y)             => x < y
    select(x == y, x, y)             => y
    select(x != y, x, y)             => x
    select(x < y, x, y)              => min(x, y)
    select(x < y, y, x)              => max(x, y)
    select(x <= y, x, y)             => min(x, y)
    select(x <= y, y, x)             => max(x, y)
    x < min(x, y)                    => 0
    max(x, y) < x                    => 0
    min(x, y) <= x                   => 1
    x <= max(x, y)                   => 1
    min(x, y) < x                    => y < x
    x < max(x, y)                    => x < y
    x <= min(x, y)                   => x <= y
    max(x, y) <= x                   => y <= x
    (x * y) + (x * z)                => x * (y + z)
    (x * y) - (x * z)                => x * (y - z)
    (x - y) + y                      => x
    (x + y) - y                      => x
    (x % y) % y                      => x % y
    x % x                            => 0";

/// Rules that only choose among values, and so hold for floats too.
const SELECTIONS: &str = "
    select(!p, x, y)                 => select(p, y, x)
    select(p, select(p, x, y), z)    => select(p, x, z)
    select(p, x, select(p, y, z))    => select(p, x, z)
    select(p, x + y, x + z)          => x + select(p, y, z)
    select(p, x * y, x * z)          => x * select(p, y, z)
    select(p, x - y, x - z)          => x - select(p, y, z)
    select(p, y - x, z - x)          => select(p, y, z) - x
    select(p, y / x, z / x)          => select(p, y, z) / x
    select(p, y % x, z % x)          => select(p, y, z) % x";

const VARIABLES: [&str; 6] = ["x", "y", "z", "p", "q", "r"];

enum Pattern {
    Variable(usize),
    Constant(i128),
    Operator(TermKind, Vec<Pattern>),
}

type Bindings = [Option<Term>; VARIABLES.len()];

type Words<'a> = Peekable<SplitAsciiWhitespace<'a>>;

impl Pattern {
    fn parse(words: &mut Words) -> Pattern {
        let left = Pattern::operand(words);
        let Some(kind) = words.peek().and_then(|word| TermKind::of_infix(word)) else {
            return left;
        };
        words.next();
        Pattern::Operator(kind, vec![left, Pattern::operand(words)])
    }

    fn operand(words: &mut Words) -> Pattern {
        let word = words.next().expect("a rule is complete");
        let kind = match word {
            "0" | "1" => return Pattern::Constant((word == "1").into()),
            "!" => return Pattern::Operator(Not, vec![Pattern::operand(words)]),
            "(" => return Pattern::arguments(words).remove(0),
            "min(" => Min,
            "max(" => Max,
            "select(" => Select,
            _ => {
                let index = VARIABLES.iter().position(|&it| it == word);
                return Pattern::Variable(index.expect("any other word is a variable"));
            }
        };
        Pattern::Operator(kind, Pattern::arguments(words))
    }

    /// Reads up to a closing parenthesis.
    fn arguments(words: &mut Words) -> Vec<Pattern> {
        let mut parts = vec![Pattern::parse(words)];
        while words.next() == Some(",") {
            parts.push(Pattern::parse(words));
        }
        parts
    }
}

struct Rule {
    from: Pattern,
    to: Pattern,
    /// The operators right below the top of `from`, as [`tally`] counts them.
    needs: u64,
    suits_floats: bool,
}

/// A slot for each operator that rules have, and one for all others.
const SLOTS: usize = 16;

#[inline]
fn slot(kind: TermKind) -> usize {
    match kind {
        Add => 1,
        Sub => 2,
        Mul => 3,
        Div => 4,
        Mod => 5,
        Min => 6,
        Max => 7,
        Eq => 8,
        Ne => 9,
        Lt => 10,
        Le => 11,
        And => 12,
        Or => 13,
        Not => 14,
        Select => 15,
        _ => 0,
    }
}

/// A bit for each operator that occurs, and another if it occurs twice.
fn tally(kinds: impl Iterator<Item = TermKind>) -> u64 {
    kinds.map(|it| 1 << slot(it)).fold(0, |all, bit| all | bit | (all & bit) << SLOTS)
}

/// The rules, by the slot of the operator that they start from.
static RULES: LazyLock<[Vec<Rule>; SLOTS]> = LazyLock::new(|| {
    let mut rules = [const { Vec::new() }; SLOTS];
    let exchanged = |text: &str, a, b| text.replace(a, "~").replace(b, a).replace('~', b);
    let duals = exchanged(&exchanged(SELF_DUAL, "min", "max"), "&&", "||");
    for table in [SELF_DUAL, &duals, SELECTIONS, OTHERS] {
        let spaced = table.replace('(', "( ").replace(')', " )").replace(',', " ,");
        let spaced = spaced.replace('!', "! ").replace("! =", "!=");
        for line in spaced.lines().skip(1) {
            let (from, to) = line.split_once("=>").expect("a rule has two sides");
            let [from, to] = [from, to]
                .map(|side| Pattern::parse(&mut side.split_ascii_whitespace().peekable()));
            let Pattern::Operator(kind, ref parts) = from else {
                panic!("a rule starts from an operator")
            };
            let needs = tally(parts.iter().filter_map(|part| match *part {
                Pattern::Operator(kind, _) => Some(kind),
                _ => None,
            }));
            rules[slot(kind)].push(Rule { from, to, needs, suits_floats: table == SELECTIONS });
        }
    }
    rules
});

impl Facts {
    pub(super) fn apply_rules(&mut self, best: &mut Term) {
        let term = *best;
        let ty = self.ty(*best);
        let has = tally(self.args(term).iter().map(|&it| self.kind(it)));
        for rule in RULES[slot(self.kind(term))].iter().filter(|it| it.needs & !has == 0) {
            let mut found = None;
            self.matches(&rule.from, term, Bindings::default(), &mut |it| {
                found.replace(it).is_none()
            });
            let is_float = |&it: &Term| self.node(it).class == Class::Real;
            if let Some(bindings) = found
                && (rule.suits_floats || !bindings.iter().flatten().any(is_float))
            {
                self.consider(best, |facts| Some(facts.instantiate(&rule.to, &bindings, ty)));
            }
        }
    }

    /// Offers each way in which a pattern matches to `accept`, until that takes one.
    fn matches(
        &self,
        pattern: &Pattern,
        term: Term,
        mut bindings: Bindings,
        accept: &mut dyn FnMut(Bindings) -> bool,
    ) -> bool {
        match *pattern {
            Pattern::Variable(it) => *bindings[it].get_or_insert(term) == term && accept(bindings),
            Pattern::Operator(kind, ref parts) if slot(kind) == slot(self.kind(term)) => {
                let args = self.args(term);
                self.all_match(parts, args, bindings, accept)
                    || kind.is_commutative()
                        && self.all_match(parts, &[args[1], args[0]], bindings, accept)
            }
            _ => false,
        }
    }

    fn all_match(
        &self,
        patterns: &[Pattern],
        terms: &[Term],
        bindings: Bindings,
        accept: &mut dyn FnMut(Bindings) -> bool,
    ) -> bool {
        let [first, rest @ ..] = patterns else { return accept(bindings) };
        self.matches(first, terms[0], bindings, &mut |it| {
            self.all_match(rest, &terms[1..], it, accept)
        })
    }

    fn instantiate(&mut self, pattern: &Pattern, bindings: &Bindings, ty: Type) -> Term {
        match *pattern {
            Pattern::Variable(it) => bindings[it].expect("both sides have the variable"),
            Pattern::Constant(value) => self.int(ty, value),
            Pattern::Operator(kind, ref parts) => {
                let args: Args =
                    parts.iter().map(|it| self.instantiate(it, bindings, ty)).collect();
                let last = self.ty(args[args.len() - 1]);
                self.apply(kind, if kind.is_comparison() { bools_like(last) } else { last }, &args)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use xopt_ir::{Sign, TypeKind};
    use xopt_smt::{Answer, Solver, Term as Bits, Terms};

    use super::*;
    use crate::Number;

    /// Evaluates as the interpreter does: by `evaluate`.
    fn evaluate(pattern: &Pattern, values: &[i128], ty: Type) -> Number {
        let (kind, parts) = match pattern {
            Pattern::Variable(index) => return Number::Int(values[*index]).fit(ty),
            Pattern::Constant(value) => return Number::Int(*value),
            Pattern::Operator(kind, parts) => (kind, parts),
        };
        match Vec::from_iter(parts.iter().map(|it| evaluate(it, values, ty)))[..] {
            [condition] => Number::Int(1 - condition.to_int()),
            [condition, yes, no] => [no, yes][condition.to_int() as usize],
            [a, b] => kind.evaluate(ty, a, b).expect("it is binary").fit(ty),
            _ => unreachable!(),
        }
    }

    /// The same on terms. Division is Euclidean, and gives zero for a divisor of zero.
    fn term(t: &Terms, pattern: &Pattern, variables: &[Bits], sign: Sign) -> Bits {
        let zero = t.like(variables[0], 0);
        let (kind, parts) = match pattern {
            Pattern::Variable(index) => return variables[*index],
            Pattern::Constant(value) => return t.like(zero, *value as i64),
            Pattern::Operator(kind, parts) => (kind, parts),
        };
        let args = Vec::from_iter(parts.iter().map(|it| term(t, it, variables, sign)));
        let [a, b] = [args[0], args[args.len() - 1]];
        let number = |condition| t.resize(condition, t.width(zero), Sign::Unsigned);
        let quotient = || {
            let flips = t.ite(t.less(a, zero, sign), t.not(zero), zero);
            let is_negative = t.less(b, zero, sign);
            t.negate_if(
                is_negative,
                t.xor(t.div(t.xor(a, flips), t.negate_if(is_negative, b)), flips),
            )
        };
        match kind {
            Not => number(t.is_zero(a)),
            Select => t.ite(t.is_zero(a), b, args[1]),
            Eq => number(t.eq(a, b)),
            Ne => number(t.ne(a, b)),
            Lt => number(t.less(a, b, sign)),
            Le => number(t.not(t.less(b, a, sign))),
            Min | And => t.min(a, b, sign),
            Max | Or => t.max(a, b, sign),
            Add => t.add(a, b),
            Sub => t.sub(a, b),
            Mul => t.mul(a, b),
            Div => t.ite(t.is_zero(b), zero, quotient()),
            Mod => t.ite(t.is_zero(b), zero, t.sub(a, t.mul(quotient(), b))),
            _ => unreachable!("no rule has {kind:?}"),
        }
    }

    #[test]
    fn rules_are_proved() {
        let mut rng = fastrand::Rng::with_seed(1);
        let rules = Vec::from_iter(RULES.iter().flatten());
        // Rules with wide products or quotients of unknowns are too hard.
        let widths = [(4, 0), (8, 1), (32, 4)].into_iter();
        for ((width, too_hard), sign) in
            widths.flat_map(|it| [(it, Sign::Signed), (it, Sign::Unsigned)])
        {
            let t = Terms::default();
            let ty = Type::new(TypeKind::Int { width, sign: Some(sign) });
            let variables = [width, width, width, 1, 1, 1]
                .map(|it| t.resize(t.variable(it), width, Sign::Unsigned));
            let mut open = Vec::new();
            for (index, rule) in rules.iter().enumerate() {
                let [from, to] = [&rule.from, &rule.to].map(|it| term(&t, it, &variables, sign));
                match Solver::default().check(&t, t.ne(from, to), &[], 100_000) {
                    Answer::Unsat => {}
                    Answer::Unknown => open.push(index),
                    Answer::Sat(model) => panic!("rule {index} is wrong in {ty}: {model:?}"),
                }
                // The terms mean what `evaluate` does.
                for _ in 0..20 {
                    let values = [9, 9, 9, 0, 0, 0].map(|reach| rng.i128(-reach..=reach + 1));
                    let known =
                        term(&t, &rule.from, &values.map(|it| t.int(width, it as i64)), sign);
                    assert_eq!(
                        known,
                        t.int(width, evaluate(&rule.from, &values, ty).to_int() as i64)
                    );
                }
            }
            assert!(open.len() <= too_hard, "the rules {open:?} are not proved in {ty}");
        }
    }

    #[test]
    fn both_sides_of_every_rule_agree() {
        let mut rng = fastrand::Rng::with_seed(1);
        let unsigned = Type::new(TypeKind::Int { width: 8, sign: Some(Sign::Unsigned) });
        for (slot, rules) in RULES.iter().enumerate() {
            for (index, rule) in rules.iter().enumerate() {
                for round in 0..600 {
                    let ty = [Type::I8, unsigned, Type::I32][round % 3];
                    let reach = [2, 200][round % 2];
                    let draw = |at| if at < 3 { rng.i128(-reach..=reach) } else { rng.i128(0..2) };
                    let values = Vec::from_iter((0..VARIABLES.len()).map(draw));
                    let [from, to] = [&rule.from, &rule.to].map(|it| evaluate(it, &values, ty));
                    assert_eq!(from, to, "rule {index} at {slot} on {values:?} in {ty}");
                }
            }
        }
    }
}
