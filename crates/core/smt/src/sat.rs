//! Gives a circuit to the SAT solver, by Tseitin's encoding.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};

use crate::circuit::{Bit, Circuit, Gate};

/// What a search for inputs that set a circuit's output came to.
pub(crate) enum Search {
    Found(Vec<bool>),
    Exhausted,
    GaveUp,
}

/// Counts work by conflicts. Each costs more in a larger circuit, and as learnt clauses pile up.
struct Meter {
    per_conflict: u64,
    conflicts: u64,
    spent: u64,
    limit: u64,
}

impl Callbacks for Meter {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if let ClauseKind::Learnt = kind {
            self.conflicts += 1;
            self.spent += self.per_conflict + self.conflicts.isqrt() / 8;
        }
    }

    fn stop(&self) -> bool {
        self.spent > self.limit
    }
}

/// The outcome, and the work that it took.
pub(crate) fn search(circuit: &Circuit, limit: u64) -> (Search, u64) {
    let size = circuit.gates.len() as u64;
    let meter = Meter { per_conflict: 10 + size / 128, conflicts: 0, spent: size, limit };
    let mut solver = batsat::Solver::new(SolverOpts::default(), meter);
    let variables = Vec::from_iter(circuit.gates.iter().map(|_| solver.new_var_default()));
    let literal = |bit: Bit| Lit::new(variables[bit.gate()], !bit.is_inverted());
    let mut literals = Vec::new();
    let mut add = |clauses: &[&[Bit]]| {
        for clause in clauses {
            literals.clear();
            literals.extend(clause.iter().copied().map(literal));
            solver.add_clause_reuse(&mut literals);
        }
    };
    for (index, gate) in circuit.gates.iter().enumerate() {
        let out = Bit::of_gate(index);
        match *gate {
            Gate::False => add(&[&[!out]]),
            Gate::Input(_) => {}
            Gate::And([a, b]) => add(&[&[!out, a], &[!out, b], &[out, !a, !b]]),
            Gate::Xor([a, b]) => {
                add(&[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]])
            }
            Gate::Mux([c, yes, no]) => {
                add(&[&[!c, !yes, out], &[!c, yes, !out], &[c, !no, out], &[c, no, !out]]);
                add(&[&[!yes, !no, out], &[yes, no, !out]]);
            }
        }
    }
    add(&[&[circuit.output]]);
    let outcome = match solver.solve_limited(&[]) {
        answer if answer == lbool::FALSE => Search::Exhausted,
        answer if answer == lbool::TRUE => {
            let inputs =
                circuit.gates.iter().zip(&variables).filter(|it| matches!(it.0, Gate::Input(_)));
            Search::Found(inputs.map(|it| solver.value_var(*it.1) == lbool::TRUE).collect())
        }
        _ => Search::GaveUp,
    };
    (outcome, solver.cb().spent)
}
