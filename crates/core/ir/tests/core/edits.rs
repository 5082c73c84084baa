//! Applies random edits both to the IR and to a naive model of it, and compares them.

use std::collections::HashMap;

use fastrand::Rng;
use xopt_ir::prelude::*;

#[derive(Default)]
struct Model {
    blocks: Vec<(Block, Vec<Op>)>,
    operands: HashMap<Op, Vec<Value>>,
    successors: HashMap<Op, Vec<Block>>,
    values: Vec<Value>,
}

struct World {
    ir: Ir,
    region: Region,
    model: Model,
    rng: Rng,
}

impl World {
    fn new(seed: u64) -> World {
        let mut ir = Ir::new();
        let holder = ir.build(OpState::new(OpName::new("t.holder")).empty_regions(1));
        let region = ir.region(holder, 0);
        let block = ir.append_block(region, &[Type::I32]);
        let model = Model {
            blocks: vec![(block, vec![])],
            values: ir.args(block).to_vec(),
            ..Model::default()
        };
        World { ir, region, model, rng: Rng::with_seed(seed) }
    }

    fn value(&mut self) -> Value {
        self.model.values[self.rng.usize(..self.model.values.len())]
    }

    fn values(&mut self) -> Vec<Value> {
        let most = if self.rng.u8(..8) == 0 { 20 } else { 4 };
        (0..self.rng.usize(..most)).map(|_| self.value()).collect()
    }

    fn block(&mut self) -> usize {
        self.rng.usize(..self.model.blocks.len())
    }

    /// A block's number, a place in it, and one of the ways to name that place.
    fn point(&mut self) -> (usize, usize, Point) {
        let number = self.block();
        let (block, ops) = &self.model.blocks[number];
        let at = self.rng.usize(..=ops.len());
        let point = match self.rng.bool() {
            true => ops.get(at).map_or(Point::End(*block), |&op| Point::Before(op)),
            false => at.checked_sub(1).map_or(Point::Start(*block), |prev| Point::After(ops[prev])),
        };
        (number, at, point)
    }

    fn create(&mut self) {
        let ((block, at, point), operands, target) = (self.point(), self.values(), self.block());
        let successors = vec![self.model.blocks[target].0; self.rng.usize(..3)];
        let mut state = OpState::new(OpName::new("t.op"));
        state
            .operands(&operands)
            .successors(&successors)
            .results(&vec![Type::I32; self.rng.usize(..3)]);
        let op = self.ir.at(point, |ir| ir.build(&mut state));
        self.model.blocks[block].1.insert(at, op);
        self.model.operands.insert(op, operands);
        self.model.successors.insert(op, successors);
        self.model.values.extend(self.ir.results(op));
    }

    fn edit(&mut self) {
        let (home, (value, values)) = (self.block(), (self.value(), self.values()));
        let len = self.model.blocks[home].1.len();
        if len == 0 || self.rng.u8(..4) == 0 {
            return self.create();
        }
        let (place, (block, at, point), target) =
            (self.rng.usize(..len), self.point(), self.block());
        let World { ir, model, rng, .. } = self;
        let op = model.blocks[home].1[place];
        let operands = model.operands.get_mut(&op).unwrap();
        let index = rng.usize(..=operands.len());
        match rng.u8(..10) {
            0 if index < operands.len() => {
                ir.set_operand(op, index, value);
                operands[index] = value;
            }
            1 => {
                ir.insert_operand(op, index, value);
                operands.insert(index, value);
            }
            2 if index < operands.len() => {
                ir.erase_operand(op, index);
                operands.remove(index);
            }
            3 => {
                ir.set_operands(op, &values);
                *operands = values;
            }
            4 => {
                let old = values.first().copied().unwrap_or(value);
                ir.replace_all_uses(old, value);
                for op in model.blocks.iter().flat_map(|block| &block.1) {
                    model
                        .operands
                        .get_mut(op)
                        .unwrap()
                        .iter_mut()
                        .filter(|it| **it == old)
                        .for_each(|it| *it = value);
                }
            }
            5 if !ir.results(op).any(|result| ir.is_used(result)) => {
                model.values.retain(|&value| ir.defining_op(value) != Some(op));
                ir.erase_op(op);
                model.blocks[home].1.remove(place);
                assert!(!ir.contains(op));
            }
            6 => {
                ir.move_op(op, point);
                model.blocks[home].1.remove(place);
                model.blocks[block].1.insert(at - usize::from(block == home && place < at), op);
            }
            7 if block != home => {
                let moved: Vec<Op> =
                    model.blocks[home].1.drain(place..=rng.usize(place..len)).collect();
                ir.splice_ops(op, *moved.last().unwrap(), point);
                model.blocks[block].1.splice(at..at, moved);
            }
            8 if model.blocks.len() < 6 => {
                let tail = (ir.split_block(point), model.blocks[block].1.split_off(at));
                model.values.push(ir.add_arg(tail.0, Type::I32, Loc::UNKNOWN));
                model.blocks.insert(block + 1, tail);
            }
            9 if !model.successors[&op].is_empty() => {
                ir.set_successor(op, 0, model.blocks[target].0);
                model.successors.get_mut(&op).unwrap()[0] = model.blocks[target].0;
            }
            _ => {}
        }
    }

    fn compare(&self) {
        let World { ir, model, .. } = self;
        let all: Vec<Op> = model.blocks.iter().flat_map(|block| block.1.clone()).collect();
        let holder = ir.region_owner(self.region);
        assert!(ir.walk(holder).skip(1).eq(all.iter().copied()));
        assert!(ir.walk_post(holder).eq(all.iter().copied().chain([holder])));
        assert!(ir.blocks(self.region).eq(model.blocks.iter().map(|block| block.0)));
        let sorted = |uses: &mut dyn Iterator<Item = Use>| {
            let mut uses: Vec<_> = uses.map(|it| (it.op.slot(), it.index)).collect();
            uses.sort();
            uses
        };
        fn uses_of<T: PartialEq>(all: &[Op], lists: &HashMap<Op, Vec<T>>, wanted: T) -> Vec<Use> {
            let slots = all
                .iter()
                .flat_map(|&op| (0..lists[&op].len()).map(move |index| Use { op, index }));
            slots.filter(|it| lists[&it.op][it.index] == wanted).collect()
        }
        for (block, ops) in &model.blocks {
            assert!(ops.is_sorted_by(|&a, &b| ir.is_before(a, b)
                && !ir.is_before(b, a)
                && ir.prev_op(b) == Some(a)));
            assert!(ops.iter().all(|&op| ir.parent_block(op) == Some(*block)));
            assert_eq!(ir.last_op(*block), ops.last().copied());
            assert_eq!(
                sorted(&mut ir.block_uses(*block)),
                sorted(&mut uses_of(&all, &model.successors, *block).into_iter())
            );
        }
        for op in &all {
            assert!(ir.operands(*op).eq(model.operands[op].iter().copied()));
            assert!(ir.successors(*op).eq(model.successors[op].iter().copied()));
        }
        for &value in &model.values {
            assert_eq!(
                sorted(&mut ir.uses(value)),
                sorted(&mut uses_of(&all, &model.operands, value).into_iter())
            );
        }
    }
}

#[test]
fn random_edits_agree_with_a_naive_model() {
    for seed in 0..40 {
        let mut world = World::new(seed);
        for step in 0..200 {
            world.edit();
            if step % 10 == 9 {
                world.compare();
            }
        }
    }
}

#[test]
fn order_survives_crowding_at_one_place() {
    for point in [Point::Before, Point::After] {
        let mut ir = Ir::new();
        let build = |ir: &mut Ir| ir.build(&mut OpState::new(OpName::new("t.op")));
        let [_, pivot, _] = [(); 3].map(|()| build(&mut ir));
        (0..5000).for_each(|_| _ = ir.at(point(pivot), build));
        let ops: Vec<Op> = ir.walk(ir.root()).skip(1).collect();
        assert!(ops.is_sorted_by(|&a, &b| ir.is_before(a, b)));
    }
}

#[test]
fn a_walk_can_skip_contents() {
    let ir = crate::parse(r#""t.a"() ({ "t.b"() : () -> () }, {}, { "t.c"() ({ "t.d"() : () -> () }) : () -> () }) : () -> ()"#).unwrap();
    let (mut walk, mut seen) = (ir.walk(crate::find(&ir, "t.a")), Vec::new());
    while let Some(op) = walk.next() {
        seen.push(ir.name(op).as_str());
        if seen.ends_with(&["t.c"]) {
            walk.skip_contents();
        }
    }
    assert_eq!(seen, ["t.a", "t.b", "t.c"]);
}

#[test]
fn attributes_and_symbols_follow_their_changes() {
    let mut ir = crate::parse("module { module @old {} }").unwrap();
    let (root, inner) = (ir.root(), ir.symbol_in(ir.root(), "old".into()).unwrap());
    ir.for_each_isolated(&[inner], |ir, _| ir.set_attr(inner, "sym_name", Attr::string("new")));
    assert_eq!(
        (ir.symbol_in(root, "old".into()), ir.symbol_in(root, "new".into())),
        (None, Some(inner))
    );
    ir.set_attr(inner, "t.note", true);
    assert_eq!(ir.remove_attr(inner, "t.note"), Some(true.into()));
    assert_eq!(ir.attr(inner, "t.note"), None);
    ir.erase_op(inner);
    assert_eq!(ir.symbol_in(root, "new".into()), None);
}
