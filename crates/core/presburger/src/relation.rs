//! Sets of pairs.

use crate::{Budget, Conjunction, Fraction, Linear, Result, Set, Unknown};

/// A relation from input tuples to output tuples: a [`Set`] whose dimensions are the inputs and then
/// the outputs. Ask that set, [`Relation::pairs`], whether it is empty or equal to another.
#[derive(Clone)]
pub struct Relation {
    inputs: usize,
    pairs: Set,
}

impl Relation {
    /// Takes the first `inputs` dimensions of `pairs` as the input.
    #[track_caller]
    pub fn new(inputs: usize, pairs: Set) -> Relation {
        assert!(inputs <= pairs.dims(), "the inputs must be among the dimensions");
        Relation { inputs, pairs }
    }

    /// From each of `inputs` to each of `outputs`.
    pub fn product(inputs: &Set, outputs: &Set, budget: &Budget) -> Result<Relation> {
        let dims = inputs.dims() + outputs.dims();
        let second = outputs.embed(dims, |dim| inputs.dims() + dim);
        Ok(Relation::new(
            inputs.dims(),
            inputs.embed(dims, |dim| dim).intersection(&second, budget)?,
        ))
    }

    /// The function whose outputs are these expressions over the parameters and inputs.
    pub fn function(params: usize, inputs: usize, outputs: &[Linear]) -> Relation {
        let mut graph = Conjunction::universe(params + inputs + outputs.len());
        for (var, output) in (params + inputs..).zip(outputs) {
            graph.add_equality(Linear::var(var) - output);
        }
        Relation::new(inputs, Set::new(params, inputs + outputs.len(), [graph]))
    }

    /// From each tuple to those that are lexicographically greater.
    pub fn lex_less(params: usize, dims: usize) -> Relation {
        let rise = |dim| Linear::var(params + dims + dim) - Linear::var(params + dim);
        let first_differs_at = |dim| {
            let mut disjunct = Conjunction::universe(params + 2 * dims);
            (0..dim).for_each(|outer| disjunct.add_equality(rise(outer)));
            disjunct.add_inequality(rise(dim) - 1);
            disjunct
        };
        Relation::new(dims, Set::new(params, 2 * dims, (0..dims).map(first_differs_at)))
    }

    /// How many parameters there are.
    pub fn params(&self) -> usize {
        self.pairs.params()
    }

    /// How long an input is.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How long an output is.
    pub fn outputs(&self) -> usize {
        self.pairs.dims() - self.inputs
    }

    /// Each input followed by one of its outputs.
    pub fn pairs(&self) -> &Set {
        &self.pairs
    }

    /// As [`Relation::pairs`].
    pub fn into_pairs(self) -> Set {
        self.pairs
    }

    /// The pairs that are in either.
    #[track_caller]
    pub fn union(&self, other: &Relation) -> Relation {
        self.with_pairs(self.pairs.union(self.matching(other)))
    }

    /// The pairs that are in both.
    #[track_caller]
    pub fn intersection(&self, other: &Relation, budget: &Budget) -> Result<Relation> {
        Ok(self.with_pairs(self.pairs.intersection(self.matching(other), budget)?))
    }

    /// The pairs that are not in `other`.
    #[track_caller]
    pub fn subtract(&self, other: &Relation, budget: &Budget) -> Result<Relation> {
        Ok(self.with_pairs(self.pairs.subtract(self.matching(other), budget)?))
    }

    /// See [`Set::coalesce`].
    pub fn coalesce(&self, budget: &Budget) -> Result<Relation> {
        Ok(self.with_pairs(self.pairs.coalesce(budget)?))
    }

    /// From outputs to inputs.
    pub fn inverse(&self) -> Relation {
        let inputs = self.inputs;
        let outputs = self.outputs();
        let swapped = |dim| if dim < inputs { dim + outputs } else { dim - inputs };
        Relation::new(outputs, self.pairs.embed(inputs + outputs, swapped))
    }

    /// The inputs that have an output.
    pub fn domain(&self, budget: &Budget) -> Result<Set> {
        self.pairs.project_out(self.inputs..self.pairs.dims(), budget)
    }

    /// The outputs that have an input.
    pub fn range(&self, budget: &Budget) -> Result<Set> {
        self.pairs.project_out(0..self.inputs, budget)
    }

    /// The outputs of the inputs in `set`.
    #[track_caller]
    pub fn apply(&self, set: &Set, budget: &Budget) -> Result<Set> {
        Ok(Relation::new(0, set.clone()).then(self, budget)?.pairs)
    }

    /// The composition: this relation, and then `next`.
    #[track_caller]
    pub fn then(&self, next: &Relation, budget: &Budget) -> Result<Relation> {
        let mine = (self.params(), self.outputs());
        let theirs = (next.params(), next.inputs);
        assert_eq!(mine, theirs, "the parameters must match, and the outputs the next inputs");
        let dims = self.pairs.dims() + next.outputs();
        let first = self.pairs.embed(dims, |dim| dim);
        let second = next.pairs.embed(dims, |dim| self.inputs + dim);
        let middle = self.params() + self.inputs..self.params() + self.pairs.dims();
        let joined = first.intersections(&second).map(|it| it.project_out(middle.clone()));
        let pairs = Set::simplified(self.params(), self.inputs + next.outputs(), joined, budget)?;
        Ok(self.with_pairs(pairs))
    }

    /// Each output less its input.
    #[track_caller]
    pub fn deltas(&self, budget: &Budget) -> Result<Set> {
        assert_eq!(self.inputs, self.outputs(), "only tuples of one length can be subtracted");
        let params = self.params();
        let dims = self.inputs;
        let rise = |dim| Linear::var(params + dims + dim) - Linear::var(params + dim);
        Relation::function(params, 2 * dims, &Vec::from_iter((0..dims).map(rise)))
            .apply(&self.pairs, budget)
    }

    /// From each input to its lexicographically least output.
    pub fn lexmin(&self, budget: &Budget) -> Result<Relation> {
        let minima = self.with_pairs(self.pairs.flat_map(|it| self.lexmin_outputs(it, budget))?);
        if self.pairs.disjuncts().len() < 2 {
            return Ok(minima);
        }
        let greater = minima.then(&Relation::lex_less(self.params(), self.outputs()), budget)?;
        minima.subtract(&greater, budget)
    }

    /// From each input to its lexicographically greatest output.
    pub fn lexmax(&self, budget: &Budget) -> Result<Relation> {
        let maxima = self.mirrored().lexmin(budget)?.mirrored();
        Ok(self.with_pairs(maxima.pairs.flat_map(|it| it.clone().simplify(budget))?))
    }

    fn lexmin_outputs(&self, disjunct: &Conjunction, budget: &Budget) -> Result<Vec<Conjunction>> {
        let known = self.params() + self.inputs;
        let vars = disjunct.vars;
        let disjunct = match disjunct.clone().simplify(budget)? {
            Some(disjunct) if !disjunct.is_empty(budget)? => disjunct,
            _ => return Ok(Vec::new()),
        };
        let mut graphs = Vec::new();
        // The outputs become the first of the hidden variables.
        for leaf in disjunct.project_out(known..vars).lexmin_hidden(budget)? {
            let mut graph = leaf.context.embed(vars, |var| var);
            for (output, value) in (known..vars).zip(leaf.values) {
                let Fraction { numerator, denominator } = value.ok_or(Unknown::Unbounded)?;
                let numerator =
                    numerator.rename(|var| if var < known { var } else { var - known + vars });
                graph.add_equality(Linear::var(output) * denominator - numerator);
            }
            graphs.extend(graph.simplify(budget)?);
        }
        Ok(graphs)
    }

    /// With each output negated.
    fn mirrored(&self) -> Relation {
        let first = self.params() + self.inputs;
        let mirror = |disjunct: &Conjunction| {
            let mut disjunct = disjunct.clone();
            let numerators = disjunct.divisions.iter_mut().map(|it| &mut it.numerator);
            for expr in numerators.chain(disjunct.system.rows_mut()) {
                (first..disjunct.vars).for_each(|var| expr.set(var, -expr.coefficient(var)));
            }
            disjunct
        };
        let disjuncts = self.pairs.disjuncts().iter().map(mirror).collect();
        self.with_pairs(self.pairs.with_disjuncts(disjuncts))
    }

    fn with_pairs(&self, pairs: Set) -> Relation {
        Relation { inputs: self.inputs, pairs }
    }

    #[track_caller]
    fn matching<'a>(&self, other: &'a Relation) -> &'a Set {
        assert_eq!(self.inputs, other.inputs, "both relations must have as many inputs");
        &other.pairs
    }
}
