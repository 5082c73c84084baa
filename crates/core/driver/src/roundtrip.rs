//! `--verify-roundtrip`: each form of the text reads back as the IR that it was printed from.

use std::collections::HashMap;

use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, PrintOptions, Source};

pub(crate) fn check(ir: &Ir, parse: &ParseOptions) -> Result {
    for (form, generic) in [("generic", true), ("custom", false)] {
        let mut options = PrintOptions::default();
        options.generic = generic;
        let fault = |op: Op, what: &str| {
            ir.error(op, format_args!("{what} after a round trip through the {form} form"))
        };
        let text = ir.to_text(ir.root(), &options);
        let again = Ir::parse(&Source::new("<round trip>", text.as_bytes()), parse);
        let again = again.map_err(|cause| fault(ir.root(), "does not parse").and(cause))?;
        if let Some(op) = first_difference([ir, &again], generic) {
            return Err(fault(op, "differs"));
        }
        // This covers what is not in the ops, such as resources.
        if again.to_text(again.root(), &options) != text {
            return Err(fault(ir.root(), "prints differently"));
        }
    }
    Ok(())
}

/// The blocks and values of a program, numbered in the order of its text.
struct Numbering<'a> {
    ir: &'a Ir,
    blocks: HashMap<Block, usize>,
    values: HashMap<Value, usize>,
}

/// All that an op is, apart from its location and the ops in it.
#[derive(PartialEq)]
struct Outline {
    name: OpName,
    operands: Vec<usize>,
    successors: Vec<usize>,
    /// The number of arguments and of ops in each block of each region.
    regions: Vec<Vec<(usize, usize)>>,
}

impl<'a> Numbering<'a> {
    fn new(ir: &'a Ir) -> Numbering<'a> {
        let (mut blocks, mut values) = (Vec::new(), Vec::new());
        for op in ir.walk(ir.root()) {
            values.extend(ir.results(op));
            for block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
                blocks.push(block);
                values.extend(ir.args(block));
            }
        }
        Numbering {
            ir,
            blocks: blocks.into_iter().zip(0..).collect(),
            values: values.into_iter().zip(0..).collect(),
        }
    }

    fn outline(&self, op: Op) -> Outline {
        let ir = self.ir;
        let counts = |block| (ir.args(block).len(), ir.ops(block).count());
        Outline {
            name: ir.name(op),
            operands: ir.operands(op).map(|value| self.values[&value]).collect(),
            successors: ir.successors(op).map(|block| self.blocks[&block]).collect(),
            regions: ir.regions(op).iter().map(|&it| ir.blocks(it).map(counts).collect()).collect(),
        }
    }
}

/// An op's attributes, and the types of the values that it defines.
fn constants(ir: &Ir, op: Op) -> Vec<(Ident, Attr)> {
    let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
    let values = ir.results(op).chain(blocks.flat_map(|block| ir.args(block)).copied());
    let types = values.map(|value| (Ident::new(""), ir.ty(value).into()));
    ir.named_attrs(op).chain(types).collect()
}

fn is_map(attr: Attr) -> bool {
    matches!(attr.kind(), AttrKind::AffineMap(_))
}

/// A distinct attribute equals none from another file, so its text has to do.
fn is_same(a: Attr, b: Attr) -> bool {
    let mut has_distinct = false;
    a.walk(|part| has_distinct |= matches!(part.kind(), AttrKind::Distinct { .. }));
    a == b || has_distinct && a.to_string() == b.to_string()
}

fn first_difference([old, new]: [&Ir; 2], generic: bool) -> Option<Op> {
    let numberings = [old, new].map(Numbering::new);
    let is_kept = |&(a, b): &(Op, Op)| {
        let mut before = numberings[0].outline(a);
        let mut after = numberings[1].outline(b);
        let mut had = constants(old, a);
        let mut has = constants(new, b);
        // Subscripts such as `%i + 1` come back with their inputs renumbered, and are held to
        // their text instead.
        if !generic && had.iter().any(|entry| is_map(entry.1)) && old.name(a).is_registered() {
            after.operands.clear();
            before.operands.clear();
            for entry in had.iter_mut().chain(&mut has).filter(|entry| is_map(entry.1)) {
                entry.1 = Attr::UNIT;
            }
        }
        before == after
            && had.len() == has.len()
            && had.iter().zip(&has).all(|(a, b)| a.0 == b.0 && is_same(a.1, b.1))
    };
    let mut pairs = old.walk(old.root()).zip(new.walk(new.root()));
    pairs.find(|pair| !is_kept(pair)).map(|pair| pair.0)
}
