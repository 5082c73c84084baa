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
    pieces: Vec<Conjunction>,
}

impl Set {
    /// The union of `pieces`, each of which must have `params + dims` coordinates.
    #[track_caller]
    pub fn new(params: usize, dims: usize, pieces: impl IntoIterator<Item = Conjunction>) -> Set {
        let pieces: Vec<Conjunction> = pieces.into_iter().collect();
        let fits = |piece: &Conjunction| piece.vars == params + dims;
        assert!(
            pieces.iter().all(fits),
            "a piece needs a coordinate for each parameter and dimension"
        );
        Set { params, dims, pieces }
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
    pub fn pieces(&self) -> &[Conjunction] {
        &self.pieces
    }

    /// The tuples that are in either.
    #[track_caller]
    pub fn union(&self, other: &Set) -> Set {
        self.expect_same_space(other);
        self.with_pieces([&self.pieces[..], &other.pieces].concat())
    }

    /// The tuples that are in both.
    #[track_caller]
    pub fn intersection(&self, other: &Set, budget: &Budget) -> Result<Set> {
        self.expect_same_space(other);
        let pairs = self.pieces.iter().flat_map(|a| other.pieces.iter().map(|b| a.intersection(b)));
        Set::simplified(self.params, self.dims, pairs, budget)
    }

    /// The tuples that are not in `other`. No piece of the result is empty.
    #[track_caller]
    pub fn subtract(&self, other: &Set, budget: &Budget) -> Result<Set> {
        self.expect_same_space(other);
        let removed = other.without_hidden(budget)?;
        self.flat_map(|piece| piece.outside(&removed.pieces, budget))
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
        let pieces = self.pieces.iter().map(|piece| piece.project_out(vars.clone()));
        Set::simplified(self.params, self.dims - dims.len(), pieces, budget)
    }

    /// The same constraints on tuples of `dims` dimensions, among which dimension `i` is now
    /// `place(i)`. The others are free.
    pub fn embed(&self, dims: usize, place: impl Fn(usize) -> usize) -> Set {
        let params = self.params;
        let place = |var| if var < params { var } else { params + place(var - params) };
        Set::new(params, dims, self.pieces.iter().map(|piece| piece.embed(params + dims, place)))
    }

    /// Whether there is no tuple, whatever the parameters are.
    pub fn is_empty(&self, budget: &Budget) -> Result<bool> {
        Ok(self.sample(budget)?.is_none())
    }

    /// Some parameters, followed by a tuple that is in the set for them.
    pub fn sample(&self, budget: &Budget) -> Result<Option<Vec<Integer>>> {
        self.pieces.iter().find_map(|piece| piece.sample(budget).transpose()).transpose()
    }

    /// Whether the set has a tuple, which `point` lists after the parameters.
    pub fn contains(&self, point: &[Integer], budget: &Budget) -> Result<bool> {
        let mut answers = self.pieces.iter().map(|piece| piece.contains(point, budget));
        answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
    }

    /// Whether each tuple is also in `other`.
    #[track_caller]
    pub fn is_subset(&self, other: &Set, budget: &Budget) -> Result<bool> {
        Ok(self.subtract(other, budget)?.pieces.is_empty())
    }

    /// Whether both have the same tuples.
    #[track_caller]
    pub fn is_equal(&self, other: &Set, budget: &Budget) -> Result<bool> {
        Ok(self.is_subset(other, budget)? && other.is_subset(self, budget)?)
    }

    /// The extremes of a form over the parameters and dimensions, or `None` if the set is empty.
    #[track_caller]
    pub fn range(&self, form: &Linear, budget: &Budget) -> Result<Option<Interval>> {
        assert!(
            form.width() <= self.params + self.dims,
            "the form may only use parameters and dimensions"
        );
        let ranges: Vec<_> =
            self.pieces.iter().map(|piece| piece.range(form, budget)).collect::<Result<_>>()?;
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
        self.flat_map(|piece| piece.without_hidden(budget))
    }

    /// The same set in pieces that do not overlap, are not empty and have no hidden variables.
    pub fn disjoint(&self, budget: &Budget) -> Result<Set> {
        let pieces = self.without_hidden(budget)?.pieces;
        let mut parts = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            parts.extend(piece.outside(&pieces[..index], budget)?);
        }
        Ok(self.with_pieces(parts))
    }

    /// The same set without empty pieces and [redundant](Conjunction::remove_redundant) constraints.
    pub fn remove_redundant(&self, budget: &Budget) -> Result<Set> {
        self.flat_map(|piece| {
            if piece.is_empty(budget)? { Ok(None) } else { piece.clone().remove_redundant(budget) }
        })
    }

    /// A simpler set that has the same tuples within `context`.
    #[track_caller]
    pub fn gist(&self, context: &Set, budget: &Budget) -> Result<Set> {
        self.expect_same_space(context);
        let around = context.simple_hull(budget)?;
        self.flat_map(|piece| {
            let is_apart = self
                .with_pieces(vec![piece.clone()])
                .intersection(context, budget)?
                .is_empty(budget)?;
            (!is_apart).then(|| piece.gist(&around, budget)).transpose()
        })
    }

    /// A conjunction around the set, made of the pieces' constraints that hold in all of them.
    pub fn simple_hull(&self, budget: &Budget) -> Result<Conjunction> {
        let vars = self.params + self.dims;
        if let [only] = &self.pieces[..] {
            return Ok(only.clone());
        }
        let mut hull = if self.pieces.is_empty() {
            Conjunction::empty(vars)
        } else {
            Conjunction::universe(vars)
        };
        let walls = self.pieces.iter().flat_map(|piece| piece.system.half_spaces());
        for wall in walls.filter(|wall| wall.width() <= vars) {
            let mut answers = self.pieces.iter().map(|piece| piece.implies(&wall, budget));
            if answers.find(|answer| *answer != Ok(true)).unwrap_or(Ok(true))? {
                hull.add_inequality(wall);
            }
        }
        Ok(hull.simplify(budget)?.unwrap_or_else(|| Conjunction::empty(vars)))
    }

    /// The same set in fewer pieces, without hidden variables. Two pieces become one if some of
    /// their constraints describe just their union.
    pub fn coalesce(&self, budget: &Budget) -> Result<Set> {
        let mut done: Vec<Conjunction> = Vec::new();
        for mut piece in self.without_hidden(budget)?.remove_redundant(budget)?.pieces {
            let mut index = 0;
            while index < done.len() {
                if let Some(merged) = done[index].merge(&piece, budget)? {
                    done.remove(index);
                    (piece, index) = (merged, 0);
                } else {
                    index += 1;
                }
            }
            done.push(piece);
        }
        Ok(self.with_pieces(done))
    }

    pub(crate) fn simplified(
        params: usize,
        dims: usize,
        pieces: impl Iterator<Item = Conjunction>,
        budget: &Budget,
    ) -> Result<Set> {
        let pieces = pieces.filter_map(|piece| piece.simplify(budget).transpose());
        Ok(Set { params, dims, pieces: pieces.collect::<Result<_>>()? })
    }

    pub(crate) fn flat_map<I: IntoIterator<Item = Conjunction>>(
        &self,
        parts: impl Fn(&Conjunction) -> Result<I>,
    ) -> Result<Set> {
        let mut pieces = Vec::new();
        for piece in &self.pieces {
            pieces.extend(parts(piece)?);
        }
        Ok(self.with_pieces(pieces))
    }

    fn with_pieces(&self, pieces: Vec<Conjunction>) -> Set {
        Set { params: self.params, dims: self.dims, pieces }
    }

    #[track_caller]
    fn expect_same_space(&self, other: &Set) {
        let mine = (self.params, self.dims);
        let theirs = (other.params, other.dims);
        assert_eq!(mine, theirs, "both sets must have as many parameters and dimensions");
    }
}
