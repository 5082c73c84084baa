//! Affine maps and integer sets.

use super::{AffineExpr, AffineKind};
use crate::intern::{Extent, Interned, intern, keep};

/// A function from dimensions and symbols to a list of integers. Interned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AffineMap(Interned<(usize, usize, &'static [AffineExpr])>);

impl AffineMap {
    /// `(d0, ...)[s0, ...] -> (results)`
    pub fn new(dims: usize, symbols: usize, results: &[AffineExpr]) -> AffineMap {
        let key = (dims, symbols, results);
        let make = || {
            let inputs = Extent::of_bytes(4 * (dims + symbols));
            let size = results.iter().fold(inputs, |sum, expr| sum.with(expr.extent())).size;
            ((dims, symbols, keep(results)), Extent { size, ..Extent::LEAF })
        };
        AffineMap(intern!((usize, usize, &'static [AffineExpr]), &key, |known| *known == key, make))
    }

    /// `() -> (value)`
    pub fn constant(value: i64) -> AffineMap {
        AffineMap::new(0, 0, &[value.into()])
    }

    /// `(d0, ...) -> (d0, ...)`
    pub fn identity(rank: usize) -> AffineMap {
        AffineMap::new(rank, 0, &Vec::from_iter((0..rank).map(AffineExpr::dim)))
    }

    /// The number of dimensions.
    pub fn dims(self) -> usize {
        self.0.get().0
    }

    /// The number of symbols.
    pub fn symbols(self) -> usize {
        self.0.get().1
    }

    /// The number of operands that the map takes: dimensions, then symbols.
    pub fn inputs(self) -> usize {
        self.dims() + self.symbols()
    }

    /// Which of the operands an expression is, if it is just a dimension or a symbol.
    pub fn input_position(self, expr: AffineExpr) -> Option<usize> {
        match expr.kind() {
            AffineKind::Dim(dim) => Some(dim as usize),
            AffineKind::Symbol(symbol) => Some(self.dims() + symbol as usize),
            _ => None,
        }
    }

    /// The result expressions.
    pub fn results(self) -> &'static [AffineExpr] {
        self.0.get().2
    }

    /// A map with these inputs and other results.
    pub fn with_results(self, results: impl IntoIterator<Item = AffineExpr>) -> AffineMap {
        AffineMap::new(
            self.dims(),
            self.symbols(),
            &smallvec::SmallVec::<[_; 4]>::from_iter(results),
        )
    }

    /// The value of a map whose only result is a constant.
    pub fn as_constant(self) -> Option<i64> {
        if let [only] = self.results() { only.as_constant() } else { None }
    }

    /// Whether the results are the dimensions, in order.
    pub fn is_identity(self) -> bool {
        let in_place = |(expr, index): (&AffineExpr, u32)| expr.kind() == AffineKind::Dim(index);
        self.dims() == self.results().len() && self.results().iter().zip(0..).all(in_place)
    }

    /// The dimension that each result is, if the results are the dimensions in some order.
    pub fn as_permutation(self) -> Option<Vec<usize>> {
        let mut seen = vec![false; self.dims()];
        let source = |expr: &AffineExpr| match expr.kind() {
            AffineKind::Dim(dim) if !std::mem::replace(seen.get_mut(dim as usize)?, true) => {
                Some(dim as usize)
            }
            _ => None,
        };
        let order: Option<Vec<usize>> = self.results().iter().map(source).collect();
        order.filter(|order| order.len() == self.inputs())
    }

    /// Each result at a point, given as dimensions and then symbols, if all have a value there.
    pub fn evaluate(self, inputs: &[i64]) -> Option<Vec<i64>> {
        let (dims, symbols) = inputs.split_at_checked(self.dims())?;
        self.results().iter().map(|expr| expr.evaluate(dims, symbols)).collect()
    }

    pub(crate) fn extent(self) -> Extent {
        self.0.extent()
    }
}

/// The points at which each of some affine expressions is zero, or at least zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntegerSet(Interned<(AffineMap, &'static [bool])>);

impl IntegerSet {
    /// Each result of `expressions` is `== 0` where its flag is set, and `>= 0` elsewhere.
    #[track_caller]
    pub fn new(expressions: AffineMap, equalities: &[bool]) -> IntegerSet {
        assert_eq!(expressions.results().len(), equalities.len(), "one flag per constraint");
        let key = (expressions, equalities);
        let make = || ((expressions, keep(equalities)), Extent::LEAF);
        IntegerSet(intern!((AffineMap, &'static [bool]), &key, |known| *known == key, make))
    }

    /// The left sides of the constraints, as the results of a map.
    pub fn expressions(self) -> AffineMap {
        self.0.get().0
    }

    /// For each constraint, whether it is an equality.
    pub fn equalities(self) -> &'static [bool] {
        self.0.get().1
    }

    /// Each left side, and whether it must equal zero.
    pub fn constraints(self) -> impl ExactSizeIterator<Item = (AffineExpr, bool)> {
        self.expressions().results().iter().copied().zip(self.equalities().iter().copied())
    }
}
