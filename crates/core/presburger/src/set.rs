//! Unions of conjunctions.

use std::ops::Range;

use crate::{Budget, Conjunction, Integer, Interval, Linear, Relation, Result};

/// A set of integer tuples that depends on parameters: a union of [`Conjunction`]s, whose
/// coordinates are the parameters and then the dimensions.
///
/// Parameters are known by position. An operation on two sets panics unless they have as many
/// parameters and as many dimensions.
#[derive(Clone)]
pub struct Set {
    params: usize,
    dims: usize,
    disjuncts: Vec<Conjunction>,
}

impl Set {
    /// The union of `disjuncts`, each of which must have `params + dims` coordinates.
    #[track_caller]
    pub fn new(
        params: usize,
        dims: usize,
        disjuncts: impl IntoIterator<Item = Conjunction>,
    ) -> Set {
        let disjuncts: Vec<Conjunction> = disjuncts.into_iter().collect();
        let fit = disjuncts.iter().all(|it| it.vars == params + dims);
        assert!(fit, "a disjunct needs a coordinate for each parameter and dimension");
        Set { params, dims, disjuncts }
    }

    /// All tuples.
    pub fn universe(params: usize, dims: usize) -> Set {
        Set::new(params, dims, [Conjunction::universe(params + dims)])
    }

    /// No tuple.
    pub fn empty(params: usize, dims: usize) -> Set {
        Set::new(params, dims, [])
    }

    /// How many parameters there are.
    pub fn params(&self) -> usize {
        self.params
    }

    /// How long a tuple is.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// What it is the union of. They may overlap, or be empty.
    pub fn disjuncts(&self) -> &[Conjunction] {
        &self.disjuncts
    }

    /// The tuples that are in either.
    #[track_caller]
    pub fn union(&self, other: &Set) -> Set {
        self.expect_same_space(other);
        self.with_disjuncts([&self.disjuncts[..], &other.disjuncts].concat())
    }

    /// The tuples that are in both.
    #[track_caller]
    pub fn intersection(&self, other: &Set, budget: &Budget) -> Result<Set> {
        self.expect_same_space(other);
        Set::simplified(self.params, self.dims, self.intersections(other), budget)
    }

    /// The tuples that are not in `other`. No disjunct of the result is empty.
    #[track_caller]
    pub fn subtract(&self, other: &Set, budget: &Budget) -> Result<Set> {
        self.expect_same_space(other);
        let removed = other.without_hidden(budget)?;
        self.flat_map(|disjunct| disjunct.outside(&removed.disjuncts, budget))
    }

    /// The tuples that are not in this set.
    pub fn complement(&self, budget: &Budget) -> Result<Set> {
        Set::universe(self.params, self.dims).subtract(self, budget)
    }

    /// The tuples with some dimensions left out.
    #[track_caller]
    pub fn project_out(&self, dims: Range<usize>, budget: &Budget) -> Result<Set> {
        assert!(dims.end <= self.dims, "only dimensions that exist can be projected out");
        let vars = self.params + dims.start..self.params + dims.end;
        let disjuncts = self.disjuncts.iter().map(|disjunct| disjunct.project_out(vars.clone()));
        Set::simplified(self.params, self.dims - dims.len(), disjuncts, budget)
    }

    /// The same constraints on tuples of `dims` dimensions, among which dimension `i` is now
    /// `place(i)`. The others are free.
    pub fn embed(&self, dims: usize, place: impl Fn(usize) -> usize) -> Set {
        let params = self.params;
        let place = |var| if var < params { var } else { params + place(var - params) };
        Set::new(
            params,
            dims,
            self.disjuncts.iter().map(|disjunct| disjunct.embed(params + dims, place)),
        )
    }

    /// Whether there is no tuple, whatever the parameters are.
    pub fn is_empty(&self, budget: &Budget) -> Result<bool> {
        Ok(self.sample(budget)?.is_none())
    }

    /// Some parameters, followed by a tuple that is in the set for them.
    pub fn sample(&self, budget: &Budget) -> Result<Option<Vec<Integer>>> {
        self.disjuncts.iter().find_map(|disjunct| disjunct.sample(budget).transpose()).transpose()
    }

    /// Whether the set has a tuple, which `point` lists after the parameters.
    pub fn contains(&self, point: &[Integer], budget: &Budget) -> Result<bool> {
        let mut answers = self.disjuncts.iter().map(|disjunct| disjunct.contains(point, budget));
        answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
    }

    /// Whether each tuple is also in `other`.
    #[track_caller]
    pub fn is_subset(&self, other: &Set, budget: &Budget) -> Result<bool> {
        Ok(self.subtract(other, budget)?.disjuncts.is_empty())
    }

    /// Whether both have the same tuples.
    #[track_caller]
    pub fn is_equal(&self, other: &Set, budget: &Budget) -> Result<bool> {
        Ok(self.is_subset(other, budget)? && other.is_subset(self, budget)?)
    }

    /// The extremes of an expression over the parameters and dimensions, or `None` if the set is empty.
    #[track_caller]
    pub fn range(&self, expr: &Linear, budget: &Budget) -> Result<Option<Interval>> {
        let fits = expr.width() <= self.params + self.dims;
        assert!(fits, "the expression may only use parameters and dimensions");
        let ranges = self.disjuncts.iter().map(|it| it.range(expr, budget));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        Ok(ranges.into_iter().flatten().reduce(Interval::union))
    }

    /// For each value of the parameters, the lexicographically least tuple.
    pub fn lexmin(&self, budget: &Budget) -> Result<Set> {
        Ok(Relation::new(0, self.clone()).lexmin(budget)?.into_pairs())
    }

    /// For each value of the parameters, the lexicographically greatest tuple.
    pub fn lexmax(&self, budget: &Budget) -> Result<Set> {
        Ok(Relation::new(0, self.clone()).lexmax(budget)?.into_pairs())
    }

    /// The same set with divisions in the place of hidden variables.
    pub fn without_hidden(&self, budget: &Budget) -> Result<Set> {
        self.flat_map(|disjunct| disjunct.without_hidden(budget))
    }

    /// The same set in disjuncts that do not overlap, are not empty and have no hidden variables.
    pub fn disjoint(&self, budget: &Budget) -> Result<Set> {
        let disjuncts = self.without_hidden(budget)?.disjuncts;
        let mut parts = Vec::new();
        for (index, disjunct) in disjuncts.iter().enumerate() {
            parts.extend(disjunct.outside(&disjuncts[..index], budget)?);
        }
        Ok(self.with_disjuncts(parts))
    }

    /// The same set without empty disjuncts and [redundant](Conjunction::remove_redundant) constraints.
    pub fn remove_redundant(&self, budget: &Budget) -> Result<Set> {
        self.flat_map(|disjunct| {
            if disjunct.is_empty(budget)? {
                Ok(None)
            } else {
                disjunct.clone().remove_redundant(budget)
            }
        })
    }

    /// A simpler set that has the same tuples within `context`.
    #[track_caller]
    pub fn gist(&self, context: &Set, budget: &Budget) -> Result<Set> {
        self.expect_same_space(context);
        let around = context.simple_hull(budget)?;
        self.flat_map(|disjunct| {
            let within =
                self.with_disjuncts(vec![disjunct.clone()]).intersection(context, budget)?;
            if within.is_empty(budget)? {
                Ok(None)
            } else {
                disjunct.gist(&around, budget).map(Some)
            }
        })
    }

    /// A conjunction around the set, made of the disjuncts' constraints that hold in all of them.
    pub fn simple_hull(&self, budget: &Budget) -> Result<Conjunction> {
        let vars = self.params + self.dims;
        let mut hull = match &self.disjuncts[..] {
            [] => return Ok(Conjunction::empty(vars)),
            [only] => return Ok(only.clone()),
            _ => Conjunction::universe(vars),
        };
        let constraints = self.disjuncts.iter().flat_map(|disjunct| disjunct.system.half_spaces());
        for inequality in constraints.filter(|inequality| inequality.width() <= vars) {
            let mut answers =
                self.disjuncts.iter().map(|disjunct| disjunct.implies(&inequality, budget));
            if answers.find(|answer| *answer != Ok(true)).unwrap_or(Ok(true))? {
                hull.add_inequality(inequality);
            }
        }
        Ok(hull.simplify(budget)?.unwrap_or_else(|| Conjunction::empty(vars)))
    }

    /// The same set in fewer disjuncts, without hidden variables. Two disjuncts become one if some of
    /// their constraints describe just their union.
    pub fn coalesce(&self, budget: &Budget) -> Result<Set> {
        let mut done: Vec<Conjunction> = Vec::new();
        for mut disjunct in self.without_hidden(budget)?.remove_redundant(budget)?.disjuncts {
            let mut index = 0;
            while index < done.len() {
                if let Some(merged) = done[index].merge(&disjunct, budget)? {
                    done.remove(index);
                    (disjunct, index) = (merged, 0);
                } else {
                    index += 1;
                }
            }
            done.push(disjunct);
        }
        Ok(self.with_disjuncts(done))
    }

    /// Each disjunct with each of the other's.
    pub(crate) fn intersections(&self, other: &Set) -> impl Iterator<Item = Conjunction> {
        self.disjuncts.iter().flat_map(|a| other.disjuncts.iter().map(|b| a.intersection(b)))
    }

    pub(crate) fn simplified(
        params: usize,
        dims: usize,
        disjuncts: impl Iterator<Item = Conjunction>,
        budget: &Budget,
    ) -> Result<Set> {
        let disjuncts = disjuncts.filter_map(|disjunct| disjunct.simplify(budget).transpose());
        Ok(Set { params, dims, disjuncts: disjuncts.collect::<Result<_>>()? })
    }

    pub(crate) fn flat_map<I: IntoIterator<Item = Conjunction>>(
        &self,
        parts: impl Fn(&Conjunction) -> Result<I>,
    ) -> Result<Set> {
        let mut disjuncts = Vec::new();
        for disjunct in &self.disjuncts {
            disjuncts.extend(parts(disjunct)?);
        }
        Ok(self.with_disjuncts(disjuncts))
    }

    pub(crate) fn with_disjuncts(&self, disjuncts: Vec<Conjunction>) -> Set {
        Set { params: self.params, dims: self.dims, disjuncts }
    }

    #[track_caller]
    fn expect_same_space(&self, other: &Set) {
        let mine = (self.params, self.dims);
        let theirs = (other.params, other.dims);
        assert_eq!(mine, theirs, "both sets must have as many parameters and dimensions");
    }
}
