//! Which tensors share memory, and which reads of it are still to come.
//!
//! A *place* is a piece of memory. Each buffer is a root, and views are its children, so `t[0:4][1:2]` is a
//! grandchild of the place of `t`. A *mixed* root is any one of several places, as after an `scf.if`. Roots
//! that a mixed one joins are in one set, which lists the pending reads of them all.
//!
//! Invariant: places in different sets never overlap.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_shapes::Slice;

/// Past this many views of views, or reads that a write has to be told apart from, all may overlap.
const MAX_DEPTH: u32 = 32;
const MAX_HARMLESS_READS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place(usize);

/// What is known of a whole buffer.
#[derive(Clone, Copy)]
pub(super) struct Root {
    /// The time of the op that gives it.
    pub(super) born: u32,
    pub(super) is_writable: bool,
    /// Whether it was allocated for its tensors, so that a loop may hand it on.
    pub(super) is_owned: bool,
}

struct Node {
    parent: Option<Place>,
    /// The part of its parent, if that is known.
    slice: Option<Slice>,
    depth: u32,
    top: Place,
    root: Root,
    is_mixed: bool,
    /// Its parent in the union-find of sets.
    leader: Place,
    set: Set,
}

#[derive(Default)]
pub(super) struct Set {
    reads: Vec<Read>,
    pub(super) is_written: bool,
    pub(super) escapes: bool,
}

pub(super) struct Read {
    pub(super) place: Place,
    /// A part of the place that is replaced, and so not read.
    pub(super) except: Option<Slice>,
    /// The time until which the elements must stay.
    pub(super) until: u32,
    pub(super) user: Op,
    /// The user, or the loop around it that repeats it.
    pub(super) scope: Op,
}

#[derive(Default)]
pub(super) struct Places {
    nodes: Vec<Node>,
    slices: FxHashMap<(Place, Slice, Option<Type>), Place>,
}

impl Places {
    pub(super) fn add(&mut self, root: Root) -> Place {
        let top = Place(self.nodes.len());
        let set = Set::default();
        self.nodes.push(Node {
            parent: None,
            slice: None,
            depth: 0,
            top,
            root,
            is_mixed: false,
            leader: top,
            set,
        });
        top
    }

    fn child(&mut self, parent: Place, slice: Option<Slice>) -> Place {
        let Node { top, root, depth, .. } = self.nodes[parent.0];
        let (parent, slice, depth) =
            if depth < MAX_DEPTH { (parent, slice, depth + 1) } else { (top, None, 1) };
        let place = self.add(root);
        let node = &mut self.nodes[place.0];
        (node.parent, node.slice, node.depth, node.top) = (Some(parent), slice, depth, top);
        place
    }

    /// Some or all of a place, in another shape. It may also be a copy.
    pub(super) fn view(&mut self, of: Place) -> Place {
        let node = &self.nodes[of.0];
        self.child(node.parent.filter(|_| node.slice.is_none()).unwrap_or(of), None)
    }

    /// A slice of a place, seen as a tensor of type `ty`.
    pub(super) fn slice(&mut self, of: Place, slice: Slice, ty: Option<Type>) -> Place {
        let key = (of, slice, ty);
        if let Some(&known) = self.slices.get(&key) {
            return known;
        }
        let place = self.child(of, Some(key.1.clone()));
        self.slices.insert(key, place);
        place
    }

    /// Any one of several places. There must be one at least.
    pub(super) fn any_of(&mut self, places: &[Place]) -> Place {
        if places.iter().all(|&it| it == places[0]) {
            return places[0];
        }
        let roots = || places.iter().map(|&it| self.root(it));
        let mixed = self.add(Root {
            born: roots().map(|it| it.born).min().unwrap_or(0),
            is_writable: roots().all(|it| it.is_writable),
            is_owned: roots().all(|it| it.is_owned),
        });
        self.nodes[mixed.0].is_mixed = true;
        for &place in places {
            self.join(mixed, place);
        }
        mixed
    }

    fn join(&mut self, a: Place, b: Place) {
        let mut pair = [self.leader(a), self.leader(b)];
        if pair[0] == pair[1] {
            return;
        }
        pair.sort_by_key(|it| self.nodes[it.0].set.reads.len());
        let [small, large] = pair;
        let moved = std::mem::take(&mut self.nodes[small.0].set);
        self.nodes[small.0].leader = large;
        let set = &mut self.nodes[large.0].set;
        set.reads.extend(moved.reads);
        set.is_written |= moved.is_written;
        set.escapes |= moved.escapes;
    }

    /// What stands for the set of a place.
    pub(super) fn leader(&mut self, place: Place) -> Place {
        let mut at = self.nodes[place.0].top;
        while self.nodes[at.0].leader != at {
            let above = self.nodes[self.nodes[at.0].leader.0].leader;
            self.nodes[at.0].leader = above;
            at = above;
        }
        at
    }

    pub(super) fn set(&mut self, place: Place) -> &mut Set {
        let leader = self.leader(place);
        &mut self.nodes[leader.0].set
    }

    /// A view is not owned.
    pub(super) fn root(&self, place: Place) -> Root {
        let node = &self.nodes[place.0];
        Root { is_owned: node.root.is_owned && node.parent.is_none(), ..node.root }
    }

    pub(super) fn add_read(&mut self, read: Read) {
        self.set(read.place).reads.push(read);
    }

    /// Whether `place` is just this slice of `whole`.
    pub(super) fn is_slice(&self, place: Place, whole: Place, slice: &Slice) -> bool {
        let node = &self.nodes[place.0];
        node.parent == Some(whole) && node.slice.as_ref() == Some(slice)
    }

    pub(super) fn may_overlap(&mut self, a: Place, b: Place) -> bool {
        self.leader(a) == self.leader(b) && self.overlap_in_set(a, b)
    }

    fn overlap_in_set(&self, a: Place, b: Place) -> bool {
        let (mut a, mut b) = (&self.nodes[a.0], &self.nodes[b.0]);
        if a.top != b.top {
            return self.nodes[a.top.0].is_mixed || self.nodes[b.top.0].is_mixed;
        }
        while a.parent != b.parent {
            let deeper = if a.depth > b.depth { &mut a } else { &mut b };
            *deeper = &self.nodes[deeper.parent.unwrap_or(deeper.top).0];
        }
        !a.slice
            .as_ref()
            .zip(b.slice.as_ref())
            .is_some_and(|(a, b)| a.sizes.len() == b.sizes.len() && a.is_apart_from(b))
    }

    /// The user of a read after the time `now` that a write to `target` would spoil, unless its scope `is_excluded`.
    pub(super) fn later_reader(
        &mut self,
        target: Place,
        now: u32,
        is_excluded: impl Fn(Op) -> bool,
    ) -> Option<Op> {
        let mut reads = std::mem::take(&mut self.set(target).reads);
        let is_spoilt = |read: &Read| {
            let mut around = std::iter::successors(Some(target), |it| self.nodes[it.0].parent);
            let is_replaced = read
                .except
                .as_ref()
                .is_some_and(|slice| around.any(|it| self.is_slice(it, read.place, slice)));
            !is_replaced && self.overlap_in_set(target, read.place) && !is_excluded(read.scope)
        };
        let mut index = 0;
        while let Some(read) = reads.get(index) {
            if read.until <= now {
                reads.swap_remove(index);
            } else if index == MAX_HARMLESS_READS || is_spoilt(read) {
                break;
            } else {
                index += 1;
            }
        }
        let reader = reads.get(index).map(|read| read.user);
        self.set(target).reads = reads;
        reader
    }
}
