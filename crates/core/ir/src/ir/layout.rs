//! The width of `index`, which a module's data layout may set.
//!
//! An `index` is always held in 64 bits. Where it is narrower, it is held sign-extended, an op's
//! `eval` runs at its true width, and no other rewrite touches an op that has one.

use super::{Ir, Op};
use crate::{Attr, Dense, Scalar, Scalars, Sign, Type, Undefined};

const FULL_WIDTH: u32 = 64;

/// An attribute that describes a data layout, as `dlti.dl_spec` on a module.
pub trait LayoutSpec {
    /// The bits in an `index`, if it says.
    fn index_width(&self) -> Option<u32>;

    /// Checks the entries, which need make sense only where they are a module's layout.
    fn verify(&self) -> Result<(), String>;
}

fn narrowed(lane: &Scalar, width: u32) -> Scalar {
    match lane {
        Scalar::Int(int) => int.resize(width, Sign::Signed).into(),
        other => other.clone(),
    }
}

impl Ir {
    pub(crate) fn layout_spec(&self, op: Op) -> Option<Box<dyn LayoutSpec>> {
        self.discardable_attrs(op).iter().find(|entry| entry.0 == "dlti.dl_spec")?.1.interface()
    }

    /// Reads the layout of an op whose attributes have been set.
    pub(crate) fn note_layout(&mut self, op: Op) {
        if let Some(width) = self.layout_spec(op).and_then(|spec| spec.index_width()) {
            self.has_index_layout |= width != FULL_WIDTH;
        }
    }

    /// The bits in an `index` at an op, or in it.
    #[inline]
    pub fn index_width(&self, op: impl Into<Op>) -> u32 {
        if !self.has_index_layout {
            return FULL_WIDTH;
        }
        let op = op.into();
        let mut outward = std::iter::once(op).chain(self.ancestors(op));
        outward.find_map(|it| self.layout_spec(it)?.index_width()).unwrap_or(FULL_WIDTH)
    }

    /// Whether an op takes or gives an `index`, and that has other than 64 bits. A rewrite that
    /// reasons about its numbers has to leave it alone.
    #[inline]
    pub fn depends_on_index_width(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        self.has_index_layout
            && self.operands(op).chain(self.results(op)).any(|it| self.ty(it).lane() == Type::INDEX)
            && self.index_width(op) != FULL_WIDTH
    }

    /// The constant that an op gives, with each `index` in it cut to its true width.
    #[cold]
    pub(super) fn narrowed(&self, op: Op, constant: Attr) -> Attr {
        let (Some(ty), true) = (constant.ty(), self.depends_on_index_width(op)) else {
            return constant;
        };
        let held = |lane: Scalar| narrowed(&narrowed(&lane, self.index_width(op)), FULL_WIDTH);
        match (constant.as_splat(), constant.as_dense()) {
            (Some(lane), _) => Attr::splat(ty, held(lane)),
            (None, Some(all)) => {
                let lanes = (0..ty.lane_count()).filter_map(|at| all.get(at));
                self.dense_attr(Dense::new(ty, lanes.map(held)))
            }
            (None, None) => constant,
        }
    }

    /// Runs an op's `eval` with each `index` at its true width.
    #[cold]
    pub(crate) fn evaluate_narrow(
        &self,
        op: Op,
        operands: &[Scalar],
        eval: impl FnOnce(&[Scalar]) -> Option<Result<Scalars, Undefined>>,
    ) -> Option<Result<Scalars, Undefined>> {
        let width = self.index_width(op);
        let is_index = |value| self.ty(value).lane() == Type::INDEX;
        let operand = |(value, lane): (_, &Scalar)| {
            if is_index(value) { narrowed(lane, width) } else { lane.clone() }
        };
        let mut results = eval(&Vec::from_iter(self.operands(op).zip(operands).map(operand)))?;
        for (_, lane) in
            self.results(op).zip(results.iter_mut().flatten()).filter(|it| is_index(it.0))
        {
            *lane = narrowed(&narrowed(lane, width), FULL_WIDTH);
        }
        Some(results)
    }
}
