//! Adding a symbol from anywhere, even from a function that is worked on apart.
//!
//! Such a function cannot change its module. What it adds is *staged*: built in a region of its own, where
//! lookups find it. When the functions rejoin, the staged symbols move to their table in the order of the
//! functions, so the result does not depend on the threads.

use rustc_hash::{FxHashMap, FxHashSet};

use super::storage::Unit;
use super::{Block, Ir, Op, Point};
use crate::builtin::Part;
use crate::{Attr, AttrKind, Ident};

#[derive(Clone, Default)]
pub(super) struct Staging {
    /// Each table that is out of reach, and the block that stands in for its body.
    blocks: Vec<(Op, Block)>,
    /// Each staged symbol in order, and the stem of its name if any new name will do.
    symbols: Vec<(Op, Option<Ident>)>,
    /// The next suffix to try for each stem.
    suffixes: FxHashMap<Ident, usize>,
    /// Each symbol that has been built, staged or not.
    added: Vec<Op>,
}

impl Ir {
    /// The symbol that `@name` means in `user`. If there is none, `build` makes it at the cursor, which is
    /// then at the start of the table. All who ask for one name get one symbol, so they must build the same.
    ///
    /// A pattern or a rule may call this while functions are rewritten in parallel. What it builds is not
    /// itself rewritten by that run. It gives nothing if `user` is in no known table.
    #[track_caller]
    pub fn declare_symbol<T: Into<Op>>(
        &mut self,
        user: impl Into<Op>,
        name: Ident,
        build: impl FnOnce(&mut Ir) -> T,
    ) -> Option<Op> {
        let table = self.symbol_table_of(user)?;
        self.symbol_in(table, name)
            .or_else(|| self.build_symbol(table, None, |ir| build(ir).into()))
    }

    /// As [`Ir::declare_symbol`], for a symbol that is always new. `build` is given a free name that begins
    /// with `stem`. If another function takes that one too, the symbol and its uses are renamed later.
    #[track_caller]
    pub fn add_symbol<T: Into<Op>>(
        &mut self,
        user: impl Into<Op>,
        stem: Ident,
        build: impl FnOnce(&mut Ir, Ident) -> T,
    ) -> Option<Op> {
        let table = self.symbol_table_of(user)?;
        let name = self.fresh_name(stem, |ir, name| ir.symbol_in(table, name).is_some());
        self.build_symbol(table, Some(stem), |ir| build(ir, name).into())
    }

    /// The symbols that those two have built here, or in functions that have rejoined. Some may be erased.
    #[doc(hidden)]
    pub fn added_symbols(&self) -> &[Op] {
        &self.staging.added
    }

    /// `stem`, or `stem_N` for a number that makes it free.
    pub(super) fn fresh_name(
        &mut self,
        stem: Ident,
        is_taken: impl Fn(&Ir, Ident) -> bool,
    ) -> Ident {
        let mut name = stem;
        while is_taken(self, name) {
            let next = self.staging.suffixes.entry(stem).or_default();
            name = Ident::new([stem.as_bytes(), format!("_{next}").as_bytes()].concat());
            *next += 1;
        }
        name
    }

    #[track_caller]
    fn build_symbol(
        &mut self,
        table: Op,
        stem: Option<Ident>,
        build: impl FnOnce(&mut Ir) -> Op,
    ) -> Option<Op> {
        let body = self.entry_block(self.region(table, 0))?;
        let is_in_reach = body.unit == self.home.id || self.nested.get(body.unit).is_some();
        let block = if is_in_reach { body } else { self.stand_in(table) };
        let touched = self.touched.take();
        let symbol = self.at(Point::Start(block), build);
        self.touched = touched;
        self.staging.added.push(symbol);
        if !is_in_reach {
            self.staging.symbols.push((symbol, stem));
        }
        Some(symbol)
    }

    fn stand_in(&mut self, table: Op) -> Block {
        if let Some(&(_, block)) = self.staging.blocks.iter().find(|it| it.0 == table) {
            return block;
        }
        let unit = Box::new(Unit::new());
        let id = unit.id;
        self.nested.insert(unit);
        let region = self.detached_region(id);
        self.unit_mut(id).regions[region.key].parent = Some(table);
        let block = self.append_block(region, &[]);
        self.staging.blocks.push((table, block));
        block
    }

    /// The symbol of this name that is on its way to a table.
    #[inline]
    pub(super) fn staged_symbol(&self, table: Op, name: Ident) -> Option<Op> {
        let own = self.staging.blocks.iter().find(|it| it.0 == table);
        own.and_then(|&(_, block)| self.symbol_in_region(self.block_region(block), name))
            .or_else(|| self.outer.as_ref()?.0.staged_symbol(table, name))
    }

    /// Moves what some ops staged, each while it was worked on apart, to where it belongs.
    pub(super) fn adopt_staged(&mut self, mut parts: Vec<(Op, Staging)>) {
        parts.retain(|part| !part.1.blocks.is_empty());
        let mut taken = FxHashSet::default();
        for (_, staging) in &mut parts {
            staging.symbols.retain(|&(symbol, _)| self.contains(symbol));
            let declared = staging.symbols.iter().filter(|it| it.1.is_none());
            taken.extend(declared.filter_map(|&(symbol, _)| self.symbol_name(symbol)));
        }
        for (root, staging) in parts {
            self.settle_names(root, &staging, &mut taken);
            for &(symbol, stem) in &staging.symbols {
                let table = self.block_owner(self.parent_block(symbol).expect("it is staged"));
                if self.symbol_name(symbol).is_none_or(|name| self.symbol_in(table, name).is_none())
                {
                    self.build_symbol(table, stem, |ir| {
                        ir.clone_op(symbol, &mut Default::default())
                    });
                }
            }
            for (_, block) in staging.blocks {
                self.drop_units(block.unit);
            }
        }
    }

    /// Renames the new symbols of one part whose names are taken, now that all parts are known.
    fn settle_names(&mut self, root: Op, staging: &Staging, taken: &mut FxHashSet<Ident>) {
        let mut names = FxHashMap::default();
        for &(symbol, stem) in &staging.symbols {
            let Some((stem, old)) = stem.zip(self.symbol_name(symbol)) else { continue };
            let table = self.block_owner(self.parent_block(symbol).expect("it is staged"));
            let is_taken =
                |ir: &Ir, name| taken.contains(&name) || ir.symbol_in(table, name).is_some();
            let name = if is_taken(self, old) { self.fresh_name(stem, is_taken) } else { old };
            taken.insert(name);
            if name != old {
                names.insert(old, name);
            }
        }
        if !names.is_empty() {
            let symbols = staging.symbols.iter().map(|it| it.0);
            self.rename_staged(root, &Vec::from_iter(symbols), &names);
        }
    }

    /// In one part these names can mean only its own symbols, unless an inner table hides them.
    fn rename_staged(&mut self, root: Op, symbols: &[Op], names: &FxHashMap<Ident, Ident>) {
        let table = self.symbol_table_of(root);
        let scopes = [&[root], symbols].concat();
        self.replace_parts(
            &scopes,
            |extent| extent.has_symbol,
            |ir, user, part| {
                let Part::Attr(attr) = part else { return None };
                let AttrKind::Symbol([first, rest @ ..]) = *attr.kind() else { return None };
                let name = *names.get(first)?;
                if ir.symbol_table_of(user) != table {
                    return None;
                }
                Some(Part::Attr(Attr::new(AttrKind::Symbol(&[&[name], rest].concat()))))
            },
        );
        for &symbol in symbols {
            if let Some(&name) = self.symbol_name(symbol).and_then(|old| names.get(&old)) {
                self.set_attr(symbol, "sym_name", Attr::string(name));
            }
        }
    }
}
