//! Reassociates addresses, so that each loop adds only its own part.
//!
//! An offset is a polynomial in values that are no sums or products. Arithmetic on addresses wraps, so its
//! terms may be regrouped at will. They are added from the outermost loop inwards, each group outside the loops
//! that it does not vary in, and the constant comes last, where an instruction has room for it:
//!
//! ```text
//! for i { for j { a + 8 * (100 * (i + 1) + j) } }   becomes   for i { p = a + 800 * i; for j { p + 8 * j + 800 } }
//! ```

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Loop, Mixed};
use xopt_llvm_dialect::{self as llvm, Gep};

use crate::polynomials::{MAX_TERMS, Monomial, Polynomial, Polynomials, add_multiple};
use crate::words::{to_word, word};

/// Something that is built once for all who need it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Word(Value),
    Times(Value, i64),
    Product(Value, Value),
    Sum(Value, Value),
    /// A pointer, and a count of so many bytes.
    Moved(Value, Value, i64),
}

#[derive(Default)]
struct Regrouper {
    polynomials: Polynomials,
    /// The root and the offset of each pointer that was regrouped.
    pointers: FxHashMap<Value, (Value, Polynomial)>,
    built: FxHashMap<(Block, Node), Value>,
    /// The loops around the address at hand, outermost first, and then its own op.
    nest: Vec<Op>,
}

pub(crate) fn regroup(ir: &mut Ir) {
    let function = ir.root();
    let mut regrouper = Regrouper::default();
    for op in Vec::from_iter(ir.walk(function)) {
        if let Some(gep) = ir.cast::<Gep>(op) {
            regrouper.address(ir, gep);
        } else {
            regrouper.polynomials.learn(ir, op);
        }
    }
    for op in Vec::from_iter(ir.walk(function).skip(1)).into_iter().rev() {
        if ir.regions(op).is_empty() && ir.is_pure(op) && ir.is_dead(op) {
            ir.erase_op(op);
        }
    }
}

impl Regrouper {
    /// How many loops of the nest a value may vary in.
    fn depth(&self, ir: &Ir, value: Value) -> usize {
        let loops = &self.nest[..self.nest.len() - 1];
        loops.partition_point(|&outer| ir.is_defined_inside(value, outer))
    }

    fn address(&mut self, ir: &mut Ir, gep: Gep) {
        let Some(own) = self.polynomials.offset(ir, gep) else { return };
        let base = gep.base(ir);
        let known = self.pointers.get(&base).filter(|it| it.1.len() <= MAX_TERMS);
        let (root, mut offset) = known.cloned().unwrap_or((base, Polynomial::new()));
        add_multiple(&mut offset, (&[], 1), &own);
        let is_loop =
            |&op: &Op| ir.name(op).implements::<dyn Loop>() || ir.is::<xopt_scf::While>(op);
        self.nest = ir.ancestors(gep).filter(is_loop).collect();
        self.nest.reverse();
        self.nest.push(gep.into());
        ir.set_cursor_loc(ir.loc(gep));
        let address = self.rebuild(ir, root, &offset);
        if address != root {
            self.pointers.insert(address, (root, offset));
        }
        ir.replace_op(gep, address);
    }

    fn rebuild(&mut self, ir: &mut Ir, root: Value, offset: &Polynomial) -> Value {
        let mut groups = vec![Vec::new(); self.nest.len()];
        for (atoms, &coefficient) in offset.iter().filter(|it| !it.0.is_empty()) {
            let mut factors =
                Values::from_iter(atoms.iter().map(|&atom| self.polynomials.atom(atom)));
            factors.sort_by_key(|&factor| self.depth(ir, factor));
            groups[self.depth(ir, factors[factors.len() - 1])].push((factors, coefficient));
        }
        let mut address = root;
        for group in groups {
            // What an instruction can scale an index by.
            let scale = [8, 4, 2, 1]
                .into_iter()
                .find(|by| group.iter().all(|it| it.1 % by == 0))
                .unwrap_or(1);
            let mut total = None;
            for (factors, coefficient) in group {
                let term = self.term(ir, &factors, coefficient / scale);
                total = Some(total.map_or(term, |total| self.node(ir, Node::Sum(total, term))));
            }
            if let Some(total) = total {
                address = self.node(ir, Node::Moved(address, total, scale));
            }
        }
        let Some(&constant) = offset.get(&Monomial::new()) else { return address };
        ir.at(Point::Before(self.nest[self.nest.len() - 1]), |ir| {
            let bytes = Mixed::Value(word(ir, constant));
            Gep::build(ir, address, Type::I8, &[bytes]).result(ir)
        })
    }

    fn term(&mut self, ir: &mut Ir, factors: &[Value], coefficient: i64) -> Value {
        let mut product = self.node(ir, Node::Word(factors[0]));
        if coefficient != 1 {
            product = self.node(ir, Node::Times(product, coefficient));
        }
        for &factor in &factors[1..] {
            let factor = self.node(ir, Node::Word(factor));
            product = self.node(ir, Node::Product(product, factor));
        }
        product
    }

    /// Builds a node just outside the loops that it does not vary in, unless it is there already.
    fn node(&mut self, ir: &mut Ir, node: Node) -> Value {
        let (Node::Word(a @ b)
        | Node::Times(a @ b, _)
        | Node::Product(a, b)
        | Node::Sum(a, b)
        | Node::Moved(a, b, _)) = node;
        if node == Node::Word(a) && ir.ty(a) == Type::I64 {
            return a;
        }
        let place = self.nest[self.depth(ir, a).max(self.depth(ir, b))];
        let mut around =
            std::iter::once(place).chain(ir.ancestors(place)).filter_map(|op| ir.parent_block(op));
        if let Some(&known) = around.find_map(|block| self.built.get(&(block, node))) {
            return known;
        }
        drop(around);
        let value = ir.at(Point::Before(place), |ir| match node {
            Node::Word(_) => to_word(ir, a),
            Node::Times(_, factor) => {
                let factor = word(ir, factor);
                llvm::Mul::build(ir, a, factor).result(ir)
            }
            Node::Product(..) => llvm::Mul::build(ir, a, b).result(ir),
            Node::Sum(..) => llvm::Add::build(ir, a, b).result(ir),
            Node::Moved(.., scale) => {
                Gep::build(ir, a, llvm::array(scale as usize, Type::I8), &[Mixed::Value(b)])
                    .result(ir)
            }
        });
        self.built.insert((ir.point_block(Point::Before(place)), node), value);
        value
    }
}
