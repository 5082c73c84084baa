//! Walks over nested ops. They follow parent links, so depth costs no stack.

use super::{Block, Ir, Op, OpData};
use crate::{OpKind, Trait};

/// An iterator over an op and all that is in it. To stop early, leave the loop.
///
/// It borrows the IR: to change ops on the way, collect them first.
#[derive(Clone)]
pub struct Walk<'a> {
    ir: &'a Ir,
    root: Op,
    post_order: bool,
    enter_isolated: bool,
    skip: bool,
    position: Position,
}

#[derive(Clone, Copy)]
enum Position {
    Start,
    At(Op),
    Done,
}

impl Ir {
    /// Visits an op and all that is in it, each op before its contents.
    pub fn walk(&self, root: impl Into<Op>) -> Walk<'_> {
        let root = root.into();
        let position = Position::Start;
        Walk { ir: self, root, post_order: false, enter_isolated: true, skip: false, position }
    }

    /// Visits an op and all that is in it, each op after its contents.
    pub fn walk_post(&self, root: impl Into<Op>) -> Walk<'_> {
        Walk { post_order: true, ..self.walk(root) }
    }

    /// The first op in `block` or a later block of `parent`, else in its regions from `region` on.
    fn first_op_from(&self, parent: Op, mut block: Option<Block>, region: usize) -> Option<Op> {
        let mut regions = self.regions(parent)[region..].iter();
        loop {
            block = match block {
                Some(block) if let Some(op) = self.first_op(block) => return Some(op),
                Some(block) => self.next_block(block),
                None => self.entry_block(*regions.next()?),
            };
        }
    }

    /// The op after this one among all those directly in its parent.
    #[inline]
    fn next_sibling(&self, op: Op) -> Option<Op> {
        self.next_op(op).or_else(|| {
            let block = self.parent_block(op)?;
            let next = self.next_block(block).and_then(|next| self.first_op(next));
            next.or_else(|| {
                let (region, parent) = (self.block_region(block), self.block_owner(block));
                let index = self.region_index(region);
                self.first_op_from(parent, self.next_block(block), index + 1)
            })
        })
    }
}

impl<'a> Walk<'a> {
    /// Visits isolated ops inside the root, but not their contents.
    pub fn skip_isolated(self) -> Walk<'a> {
        Walk { enter_isolated: false, ..self }
    }

    /// In a walk that visits ops before their contents: leaves out those of the op just returned.
    pub fn skip_contents(&mut self) {
        self.skip = true;
    }

    #[inline]
    fn first_child(&self, op: Op) -> Option<Op> {
        let data = self.ir.data(op);
        let closed =
            !self.enter_isolated && op != self.root && data.name.has_trait(Trait::Isolated);
        if data.regions().is_empty() || closed { None } else { self.ir.first_op_from(op, None, 0) }
    }

    #[inline]
    fn innermost_first(&self, mut op: Op) -> Op {
        while let Some(child) = self.first_child(op) {
            op = child;
        }
        op
    }

    #[inline]
    fn after_contents(&self, mut op: Op) -> Option<Op> {
        while op != self.root {
            match self.ir.next_sibling(op) {
                Some(next) => return Some(next),
                None => op = self.ir.parent_op(op)?,
            }
        }
        None
    }

    /// Keeps only the ops of one kind.
    pub fn of_kind<T: OpKind>(self) -> impl Iterator<Item = T> + use<'a, T> {
        let ir = self.ir;
        self.filter_map(move |op| ir.cast(op))
    }
}

impl Iterator for Walk<'_> {
    type Item = Op;

    #[inline]
    fn next(&mut self) -> Option<Op> {
        // Most ops have no contents, and are followed by another.
        if let Position::At(op) = self.position
            && !self.post_order
            && let OpData { control: None, next: Some(key), .. } = *self.ir.data(op)
            && op != self.root
        {
            (self.position, self.skip) = (Position::At(Op { key, ..op }), false);
            return Some(Op { key, ..op });
        }
        self.step()
    }
}

impl Walk<'_> {
    fn step(&mut self) -> Option<Op> {
        let skip = std::mem::take(&mut self.skip);
        let next = match (self.position, self.post_order) {
            (Position::Done, _) => None,
            (Position::Start, false) => Some(self.root),
            (Position::Start, true) => Some(self.innermost_first(self.root)),
            (Position::At(op), false) if skip => self.after_contents(op),
            (Position::At(op), false) => self.first_child(op).or_else(|| self.after_contents(op)),
            (Position::At(op), true) if op == self.root => None,
            (Position::At(op), true) => match self.ir.next_sibling(op) {
                Some(next) => Some(self.innermost_first(next)),
                None => self.ir.parent_op(op),
            },
        };
        self.position = next.map_or(Position::Done, Position::At);
        next
    }
}
