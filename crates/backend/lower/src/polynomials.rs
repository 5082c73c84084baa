//! Words and addresses as polynomials, modulo 2^64, in values that are no sums or products.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, DataLayout, Gep};

/// A value whose polynomial would be larger stands for itself.
pub(crate) const MAX_TERMS: usize = 12;
const MAX_DEGREE: usize = 3;

/// The numbers of some atoms, in order.
pub(crate) type Monomial = SmallVec<[usize; MAX_DEGREE]>;
pub(crate) type Polynomial = BTreeMap<Monomial, i64>;

pub(crate) fn add_multiple(sum: &mut Polynomial, by: (&[usize], i64), other: &Polynomial) {
    for (atoms, coefficient) in other {
        let mut product = Monomial::from_iter(atoms.iter().chain(by.0).copied());
        product.sort_unstable();
        let total = sum.entry(product).or_default();
        *total = total.wrapping_add(coefficient.wrapping_mul(by.1));
    }
    sum.retain(|_, total| *total != 0);
}

#[derive(Default)]
pub(crate) struct Polynomials {
    atoms: IndexSet<Value, FxBuildHasher>,
    known: FxHashMap<Value, Polynomial>,
}

impl Polynomials {
    pub(crate) fn atom(&self, number: usize) -> Value {
        self.atoms[number]
    }

    /// Notes what an op on words gives. Those that make its operands must have been seen.
    pub(crate) fn learn(&mut self, ir: &Ir, op: Op) {
        if let Some(polynomial) = self.polynomial_of(ir, op) {
            self.known.insert(ir.result(op, 0), polynomial);
        }
    }

    /// Likewise for an address, whose root is an atom.
    pub(crate) fn learn_address(&mut self, ir: &Ir, op: Op) {
        if let Some(gep) = ir.cast::<Gep>(op)
            && let Some(mut address) = self.offset(ir, gep)
        {
            add_multiple(&mut address, (&[], 1), &self.of(ir, gep.base(ir)));
            self.known.extend((address.len() <= MAX_TERMS).then_some((gep.result(ir), address)));
        }
    }

    /// The bytes that an op adds to its base.
    pub(crate) fn offset(&mut self, ir: &Ir, gep: Gep) -> Option<Polynomial> {
        let (constant, terms) = gep.offset(ir, &DataLayout::at(ir, gep))?;
        if ir.ty(gep.result(ir)) != llvm::ptr() || terms.iter().any(|it| ir.ty(it.0) != Type::I64) {
            return None;
        }
        let mut offset = Polynomial::new();
        add_multiple(&mut offset, (&[], constant), &[(Monomial::new(), 1)].into());
        for (value, size) in terms {
            add_multiple(&mut offset, (&[], size), &self.of(ir, value));
        }
        Some(offset)
    }

    pub(crate) fn of(&mut self, ir: &Ir, value: Value) -> Polynomial {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        match ir.const_i64(value) {
            Some(0) => Polynomial::new(),
            Some(number) => [(Monomial::new(), number)].into(),
            None => [(smallvec![self.atoms.insert_full(value).0], 1)].into(),
        }
    }

    fn polynomial_of(&mut self, ir: &Ir, op: Op) -> Option<Polynomial> {
        let operator = ir.operator(op)?;
        if !ir.operands(op).chain(ir.results(op)).all(|it| ir.ty(it).int_width() == Some(64)) {
            return None;
        }
        let mut operand = |index| self.of(ir, ir.operand(op, index));
        let mut result = Polynomial::new();
        match operator {
            Operator::Resize(_) => result = operand(0),
            Operator::Add | Operator::Sub => {
                result = operand(0);
                add_multiple(
                    &mut result,
                    (&[], if operator == Operator::Add { 1 } else { -1 }),
                    &operand(1),
                );
            }
            Operator::Mul => {
                let second = operand(1);
                for (atoms, &coefficient) in &operand(0) {
                    add_multiple(&mut result, (atoms, coefficient), &second);
                }
            }
            Operator::Shl => {
                let count = ir.const_i64(ir.operand(op, 1)).filter(|it| (0..64).contains(it))?;
                add_multiple(&mut result, (&[], 1 << count), &operand(0));
            }
            _ => return None,
        }
        let is_small = result.len() <= MAX_TERMS && result.keys().all(|it| it.len() <= MAX_DEGREE);
        is_small.then_some(result)
    }
}
