//! Whether two integers lie a whole number of steps apart, for a step that is a power of two.
//!
//! Each is taken apart into a sum, modulo the step, which wrapping does not disturb: `(n & -8) + i + 16` comes to `i` modulo 8.

use xopt_ir::prelude::*;

/// How many ops deep a value is taken apart.
const MAX_DEPTH: usize = 5;

struct Sum {
    step: i64,
    constant: i64,
    terms: SmallVec<[(Value, i64); 4]>,
}

impl Sum {
    fn add(&mut self, ir: &Ir, value: Value, factor: i64, depth: usize) {
        if factor % self.step == 0 {
            return;
        }
        if let Some(constant) = ir.const_i64(value) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let binary = ir.defining_op(value).filter(|&op| depth > 0 && ir.operands(op).len() == 2);
        let parts =
            binary.and_then(|op| Some((ir.operator(op)?, ir.operand(op, 0), ir.operand(op, 1))));
        match parts {
            Some((operator @ (Operator::Add | Operator::Sub), a, b)) => {
                self.add(ir, a, factor, depth - 1);
                self.add(
                    ir,
                    b,
                    if operator == Operator::Add { factor } else { factor.wrapping_neg() },
                    depth - 1,
                );
            }
            Some((Operator::Mul, a, b)) if let Some(constant) = ir.const_i64(b) => {
                self.add(ir, a, factor.wrapping_mul(constant), depth - 1);
            }
            Some((Operator::And, _, b))
                if ir.const_i64(b).is_some_and(|mask| mask % self.step == 0) => {}
            _ => match self.terms.iter_mut().find(|it| it.0 == value) {
                Some(term) => term.1 = term.1.wrapping_add(factor),
                None => self.terms.push((value, factor)),
            },
        }
    }
}

pub(crate) fn are_whole_steps_apart(ir: &Ir, lower: Value, upper: Value, step: i64) -> bool {
    if step <= 0 || step.count_ones() != 1 {
        return false;
    }
    // The upper bound is mostly built on the lower one, and both must come apart into the same terms.
    (0..=MAX_DEPTH).any(|lower_depth| {
        (lower_depth..=(lower_depth + 2).min(MAX_DEPTH)).any(|upper_depth| {
            let mut sum = Sum { step, constant: 0, terms: SmallVec::new() };
            sum.add(ir, upper, 1, upper_depth);
            sum.add(ir, lower, -1, lower_depth);
            sum.constant % step == 0 && sum.terms.iter().all(|it| it.1 % step == 0)
        })
    })
}
