//! What a kind of cut is, and the edits that all cuts share: finding a stand-in for a value, and erasing.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Call, Function};

/// An op, and whichever of its operands, blocks or attributes a cut counts.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) op: Op,
    pub(crate) index: usize,
}

/// The places of each op, inner ops first, given how many it has.
pub(crate) fn places(ir: &Ir, count: impl Fn(Op) -> usize) -> Vec<Place> {
    let of_op = |op| (0..count(op)).map(move |index| Place { op, index });
    ir.walk_post(ir.root()).flat_map(of_op).collect()
}

/// What is tried first in place of a value that is lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Filler {
    Zero,
    One,
    /// An argument or a result that is in scope.
    Earlier,
    /// A new argument of the function.
    Argument,
}

pub(crate) struct Cut {
    pub(crate) places: fn(&Ir) -> Vec<Place>,
    /// Runs on the chosen places from last to first. It gives up, with `None`, wherever it likes.
    pub(crate) apply: fn(&mut Editor<'_>, Place) -> Option<()>,
    pub(crate) filler: Filler,
    /// Whether the ops that it leaves dead go too. Constants always do.
    pub(crate) sweeps: bool,
}

impl Cut {
    pub(crate) const fn new(
        places: fn(&Ir) -> Vec<Place>,
        apply: fn(&mut Editor<'_>, Place) -> Option<()>,
    ) -> Cut {
        Cut { places, apply, filler: Filler::Zero, sweeps: false }
    }

    pub(crate) const fn sweeping(self) -> Cut {
        Cut { sweeps: true, ..self }
    }

    pub(crate) const fn filled_with(self, filler: Filler) -> Cut {
        Cut { filler, ..self }
    }
}

pub(crate) struct Editor<'a> {
    pub(crate) ir: &'a mut Ir,
    filler: Filler,
    /// The ops that had users at the start, and the new constants.
    were_used: Vec<Op>,
    constants: FxHashMap<(Block, Type), Option<Op>>,
    symbol_users: Option<FxHashMap<Op, Vec<Op>>>,
}

pub(crate) fn has_users(ir: &Ir, op: Op) -> bool {
    ir.results(op).any(|it| ir.is_used(it))
}

pub(crate) fn blocks_of(ir: &Ir, op: Op) -> Vec<Block> {
    ir.regions(op).iter().flat_map(|&it| ir.blocks(it)).collect()
}

/// The signature of a function that holds it as a plain function type, which can therefore be changed.
pub(crate) fn plain_signature(ir: &Ir, op: Op) -> Option<(&'static [Type], &'static [Type])> {
    let (inputs, results) = ir.interface::<dyn Function>(op)?.function_type(ir).signature()?;
    let is_plain = ir.attr(op, "function_type")? == Type::function(inputs, results).into();
    is_plain.then_some((inputs, results))
}

pub(crate) fn calls_of(ir: &Ir, function: Op) -> Vec<Op> {
    let calls = ir.walk(ir.root()).filter(|&it| ir.name(it).implements::<dyn Call>());
    calls.filter(|&it| ir.called_function(it) == Some(function)).collect()
}

/// A number in each lane of a type, if it has lanes.
pub(crate) fn number(ty: Type, value: i64) -> Option<Attr> {
    let element = ty.element();
    let lane: Scalar = match element.float_format() {
        Some(format) => Float::from_f64(format, value as f64).into(),
        None => Int::new(element.int_width()?, value).into(),
    };
    let has_lanes = !ty.is_shaped() || !ty.is_memref() && ty.has_static_shape();
    has_lanes.then(|| Attr::splat(ty, lane))
}

impl<'a> Editor<'a> {
    pub(crate) fn new(ir: &'a mut Ir, filler: Filler) -> Editor<'a> {
        let were_used = ir.walk_post(ir.root()).filter(|&op| has_users(ir, op)).collect();
        Editor { ir, filler, were_used, constants: FxHashMap::default(), symbol_users: None }
    }

    /// The ops that referred to a symbol when this cut first asked, so one walk serves all symbols.
    pub(crate) fn take_symbol_users(&mut self, symbol: Op) -> Vec<Op> {
        let ir = &*self.ir;
        let users = self.symbol_users.get_or_insert_with(|| {
            let mut users = FxHashMap::<Op, Vec<Op>>::default();
            for op in ir.walk(ir.root()) {
                ir.referenced_symbols(op, |it| users.entry(it).or_default().push(op));
            }
            users
        });
        users.remove(&symbol).unwrap_or_default()
    }

    /// Erases what the cut has left dead.
    pub(crate) fn finish(self, sweeps: bool) {
        let Editor { ir, were_used, .. } = self;
        loop {
            let revision = ir.revision();
            for &op in were_used.iter().rev() {
                if ir.contains(op)
                    && (sweeps || ir.has_trait(op, Trait::ConstantLike))
                    && ir.is_dead(op)
                {
                    ir.erase_op(op);
                }
            }
            if ir.revision() == revision {
                return;
            }
        }
    }

    /// A value of a type that an op could use.
    pub(crate) fn stand_in(&mut self, ty: Type, user: Op) -> Option<Value> {
        match self.filler {
            Filler::Earlier => self.earlier(ty, user),
            Filler::Argument => self.new_argument(ty, user),
            _ => self
                .constant(ty, user)
                .or_else(|| self.earlier(ty, user))
                .or_else(|| self.new_argument(ty, user)),
        }
    }

    /// Has the users of a value take a stand-in that is available at `at`.
    pub(crate) fn replace(&mut self, value: Value, at: Op) -> Option<()> {
        if self.ir.is_used(value) {
            let new = self.stand_in(self.ir.ty(value), at).filter(|&it| it != value)?;
            self.ir.replace_all_uses(value, new);
        }
        Some(())
    }

    pub(crate) fn erase(&mut self, op: Op) -> Option<()> {
        for result in self.ir.results(op) {
            self.replace(result, op)?;
        }
        self.ir.erase_op(op);
        Some(())
    }

    /// The entry of the outermost region around an op whose values it can use.
    fn outermost_entry(&self, op: Op) -> Option<Block> {
        let ir = &*self.ir;
        let mut region = ir.parent_region(op)?;
        while !ir.has_trait(ir.region_owner(region), Trait::Isolated)
            && let Some(outer) = ir.parent_region(ir.region_owner(region))
            && !ir.has_trait(ir.region_owner(outer), Trait::SymbolTable)
        {
            region = outer;
        }
        ir.entry_block(region)
    }

    fn constant(&mut self, ty: Type, user: Op) -> Option<Value> {
        let entry = self.outermost_entry(user)?;
        let known = self.constants.get(&(entry, ty)).copied();
        let op = match known {
            Some(op) if op.is_none_or(|it| self.ir.contains(it)) => op,
            _ => self.find_constant(ty, entry, user),
        };
        self.constants.insert((entry, ty), op);
        op.map(|op| self.ir.result(op, 0))
    }

    /// Puts a constant at the start of a block: one that it has, or else a new one.
    fn find_constant(&mut self, ty: Type, entry: Block, user: Op) -> Option<Op> {
        let ir = &mut *self.ir;
        let value = number(ty.repr(), i64::from(self.filler == Filler::One))?;
        let first = ir.first_op(entry)?;
        let is_it = |&op: &Op| {
            ir.results(op)
                .next()
                .is_some_and(|it| ir.ty(it) == ty && ir.constant(it) == Some(value))
        };
        let existing = ir.ops(entry).filter(|&op| ir.operands(op).len() == 0).find(is_it);
        if let Some(op) = existing {
            if op != first {
                ir.move_op(op, Point::Before(first));
            }
            return Some(op);
        }
        // A dialect that is in use is sure to be known to the test.
        let mut names = Vec::from_iter(
            [user].into_iter().chain(ir.walk(ir.block_owner(entry))).map(|it| ir.name(it)),
        );
        names
            .extend(ir.dialects().ops().into_iter().filter(|it| it.has_trait(Trait::ConstantLike)));
        names.dedup_by_key(|it| it.dialect_name());
        ir.set_cursor(Point::Before(first));
        let built = names.into_iter().find_map(|name| ir.materialize(name, value, ty))?;
        self.were_used.extend(ir.defining_op(built));
        ir.defining_op(built)
    }

    /// The first value of a type in the blocks around an op and the entries of their regions, outermost first.
    fn earlier(&self, ty: Type, user: Op) -> Option<Value> {
        let ir = &*self.ir;
        let mut found = None;
        let mut op = user;
        while let Some(own) = ir.parent_block(op) {
            for block in [own, ir.entry_block(ir.block_region(own))?] {
                let results =
                    ir.ops(block).take_while(|&it| it != op).flat_map(|it| ir.results(it));
                found = ir
                    .args(block)
                    .iter()
                    .copied()
                    .chain(results)
                    .find(|&it| ir.ty(it) == ty)
                    .or(found);
            }
            op = ir.block_owner(own);
            if ir.has_trait(op, Trait::Isolated) {
                break;
            }
        }
        found
    }

    /// Adds an argument to the function around an op, unless something calls that.
    fn new_argument(&mut self, ty: Type, user: Op) -> Option<Value> {
        let entry = self.outermost_entry(user)?;
        let ir = &mut *self.ir;
        let function = ir.block_owner(entry);
        let (inputs, results) = plain_signature(ir, function)?;
        if !calls_of(ir, function).is_empty() {
            return None;
        }
        ir.set_attr(function, "function_type", Type::function(&[inputs, &[ty]].concat(), results));
        ir.remove_attr(function, "arg_attrs");
        Some(ir.add_arg(entry, ty, Loc::UNKNOWN))
    }
}
