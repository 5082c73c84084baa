//! Bounds the constants that folding computes, since each is kept as long as the IR.

use std::cell::Cell;

use xopt_ir::{Attr, Fold, Folded, limits};

#[derive(Default)]
pub(crate) struct FoldBudget {
    spent: Cell<usize>,
}

fn bytes(constant: Attr) -> usize {
    constant.as_dense().filter(|dense| !dense.is_splat()).map_or(0, |dense| dense.bytes().len())
}

impl FoldBudget {
    /// Runs a fold, unless the budget is spent and an operand is a constant of many elements.
    #[inline]
    pub(crate) fn fold<T>(
        &self,
        mut constants: impl Iterator<Item = Attr>,
        fold: impl FnOnce() -> Option<(Fold, T)>,
    ) -> Option<(Fold, T)> {
        if self.spent.get() > limits::FOLDED_BYTES && constants.any(|constant| bytes(constant) > 0)
        {
            return None;
        }
        let answer = fold()?;
        if let Fold::Replace(results) = &answer.0 {
            let size =
                |result: &Folded| if let Folded::Constant(it) = result { bytes(*it) } else { 0 };
            self.spent.update(|spent| spent + results.iter().map(size).sum::<usize>());
        }
        Some(answer)
    }
}
