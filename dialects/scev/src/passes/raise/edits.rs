//! Replaces ops by affine ones, outer ones first.

use rustc_hash::FxHashMap;
use xopt_affine as affine;
use xopt_ir::ValueMap;
use xopt_ir::prelude::*;
use {xopt_memref as memref, xopt_scf as scf};

use crate::emit::cast;
use crate::passes::Replaced;
use crate::{LoopId, ScalarEvolution};

/// A map of the induction variables of some loops, which may not be affine yet, and of symbols.
pub(super) struct Map {
    pub(super) map: AffineMap,
    pub(super) dims: Vec<LoopId>,
    pub(super) symbols: Values,
}

pub(super) struct Bounds {
    pub(super) id: LoopId,
    pub(super) lower: Map,
    pub(super) upper: Map,
    pub(super) step: i64,
}

/// A value that a loop need no longer carry, and what it is in the last test.
pub(super) struct Recomputed {
    pub(super) map: Map,
    pub(super) last: Value,
}

/// Where in an iteration an `scf.while` makes its test.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TestOrder {
    First,
    Last,
}

pub(super) struct RaisedWhile {
    pub(super) bounds: Bounds,
    pub(super) args: Vec<Option<Recomputed>>,
    pub(super) test: TestOrder,
}

pub(super) enum Edit {
    Access(Value, Map),
    If { sides: Map, equalities: Vec<bool>, truth: bool },
    For(Bounds),
    While(RaisedWhile),
}

struct Editor<'a> {
    scev: &'a ScalarEvolution,
    ivs: FxHashMap<LoopId, Value>,
    replaced: Replaced,
}

pub(super) fn apply(ir: &mut Ir, scev: &ScalarEvolution, edits: Vec<(Op, Edit)>) {
    let mut editor = Editor { scev, ivs: FxHashMap::default(), replaced: Replaced::default() };
    for (op, edit) in edits {
        ir.focus(op);
        let (new, results) = editor.build(ir, op, &edit).expect("an edit suits its op");
        ir.copy_discardable_attrs(op, new);
        editor.replaced.replace_op(ir, op, &results);
    }
}

impl Editor<'_> {
    fn value_map(&self, map: &Map) -> ValueMap {
        let iv = |id| self.ivs.get(id).copied().or(self.scev.known.info(*id).iv);
        let symbols = map.symbols.iter().map(|&it| self.replaced.current(it));
        let operands = Values::from_iter(map.dims.iter().filter_map(iv).chain(symbols));
        ValueMap { map: map.map, operands }
    }

    /// Moves the ops of a block to the cursor, and gives the operands of its terminator.
    fn adopt(&mut self, ir: &mut Ir, block: Option<Block>, args: &[Value]) -> Values {
        let Some(block) = block else { return Values::new() };
        for (old, &new) in ir.args(block).to_vec().into_iter().zip(args) {
            self.replaced.replace(ir, old, new);
        }
        ir.inline_body(block, ir.cursor(), args)
    }

    fn counted(
        &mut self,
        ir: &mut Ir,
        bounds: &Bounds,
        inits: &[Value],
        body: impl FnOnce(&mut Self, &mut Ir, Value, &[Value]) -> Values,
    ) -> affine::For {
        let lower = self.value_map(&bounds.lower);
        let upper = self.value_map(&bounds.upper);
        affine::For::build(ir, lower, upper, bounds.step, inits, |ir, iv, carried| {
            self.ivs.insert(bounds.id, iv);
            body(self, ir, iv, carried)
        })
    }

    /// The new op, and the values for the results of the old one.
    fn build(&mut self, ir: &mut Ir, op: Op, edit: &Edit) -> Option<(Op, Values)> {
        let new: Op = match edit {
            Edit::Access(buffer, map) => {
                let buffer = self.replaced.current(*buffer);
                let ValueMap { map, operands } = self.value_map(map);
                match ir.cast::<memref::Store>(op) {
                    Some(store) => {
                        affine::Store::build(ir, store.value(ir), buffer, map, &operands).into()
                    }
                    None => affine::Load::build(ir, buffer, map, &operands).into(),
                }
            }
            Edit::If { sides, equalities, truth } => {
                let old = ir.cast::<scf::If>(op)?;
                let ValueMap { map, operands } = self.value_map(sides);
                let mut arms = [Some(old.then_block(ir)), old.else_block(ir)];
                arms.rotate_left(usize::from(!truth));
                let set = IntegerSet::new(map, equalities);
                let types = ir.result_types(op);
                let new = affine::If::build(ir, set, &operands, &types, |ir| {
                    self.adopt(ir, arms[0], &[])
                });
                arms[1].map_or(new, |_| new.otherwise(ir, |ir| self.adopt(ir, arms[1], &[]))).into()
            }
            Edit::For(bounds) => {
                let old = ir.cast::<scf::For>(op)?;
                let inits = old.inits(ir);
                let body = old.body(ir);
                let ty = ir.ty(old.step(ir));
                let new = self.counted(ir, bounds, &inits, |this, ir, iv, carried| {
                    let iv = cast(ir, iv, ty, Sign::Signed);
                    this.adopt(ir, Some(body), &[&[iv], carried].concat())
                });
                new.into()
            }
            Edit::While(raised) => return Some(self.build_while(ir, ir.cast(op)?, raised)),
        };
        Some((new, ir.results(new).collect()))
    }

    fn build_while(&mut self, ir: &mut Ir, old: scf::While, raised: &RaisedWhile) -> (Op, Values) {
        let RaisedWhile { bounds, args, .. } = raised;
        let tests_first = raised.test == TestOrder::First;
        let [before, after] = [old.before(ir), old.after(ir)];
        let test = old.condition_op(ir);
        let still_carried = |all: Values| -> Values {
            all.into_iter().zip(args).filter(|it| it.1.is_none()).map(|it| it.0).collect()
        };
        // A loop that tests last also carries out what its last iteration gives.
        let is_carried_out = |&it: &usize| !tests_first && ir.is_used(ir.result(old, it));
        let carried_out: Vec<usize> = (0..ir.results(old).len()).filter(is_carried_out).collect();
        let mut inits = still_carried(old.inits(ir));
        let types = ir.types_of(&old.inits(ir));
        let kept = inits.len();
        let result_types = ir.result_types(old);
        let mut results: Values =
            result_types.iter().map(|&ty| xopt_ub::Poison::build(ir, ty).result(ir)).collect();
        inits.extend(carried_out.iter().map(|&it| results[it]));

        let new = self.counted(ir, bounds, &inits, |this, ir, _, carried| {
            let mut carried = carried.iter().copied();
            let current = |(arg, &ty): (&Option<Recomputed>, &Type)| {
                let Some(Recomputed { map, .. }) = arg else { return carried.next() };
                let ValueMap { map, operands } = this.value_map(map);
                let index = if map.is_identity() && map.symbols() == 0 {
                    operands[0]
                } else {
                    affine::Apply::build(ir, map, &operands).result(ir)
                };
                Some(cast(ir, index, ty, Sign::Signed))
            };
            let current: Values = args.iter().zip(&types).filter_map(current).collect();
            let passed: Values = if tests_first {
                let mut copies = Mapping::new();
                for (&old, new) in ir.args(before).iter().zip(current) {
                    copies.map_value(old, new);
                }
                for op in ir.ops(before).filter(|&op| op != test.into()).collect::<Vec<_>>() {
                    ir.clone_op(op, &mut copies);
                }
                test.args(ir).iter().map(|&it| copies.value(it)).collect()
            } else {
                this.adopt(ir, Some(before), &current)[1..].into()
            };
            let mut next = still_carried(this.adopt(ir, Some(after), &passed));
            next.extend(carried_out.iter().map(|&it| passed[it]));
            next
        });

        let mut outputs = ir.results(new);
        if tests_first {
            let last = |arg: &Option<Recomputed>| {
                arg.as_ref().map(|it| self.replaced.current(it.last)).or_else(|| outputs.next())
            };
            let last: Values = args.iter().filter_map(last).collect();
            results = self.adopt(ir, Some(before), &last)[1..].into();
        } else {
            for (&at, output) in carried_out.iter().zip(outputs.skip(kept)) {
                results[at] = output;
            }
        }
        (new.into(), results)
    }
}
