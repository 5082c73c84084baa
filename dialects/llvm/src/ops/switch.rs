//! Branches with any number of successors, whose operands are one group with a list of sizes.

use std::ops::Range;

use xopt_ir::Branch;
use xopt_ir::prelude::*;

use super::branch::verify_weights;
use super::bundles::{segment, verify_segments};
use crate::constraints::{Integer, Pointer};

/// Goes to the block of the case that equals an integer, or else to the default:
/// `llvm.switch %x : i32, ^other [42: ^answer(%y : f32)]`.
#[op(name = "llvm.switch", traits(Pure, Terminator), parse = parse, print = print, verify = verify, custom_build)]
pub struct Switch {
    value: Operand<Integer>,
    default_dest: Successor,
    default_operands: Operands<AnyType>,
    case_dests: Successors,
    case_operands: Operands<AnyType>,
    case_values: Option<AnyAttr>,
    case_operand_segments: I32Array,
    branch_weights: Option<I32Array>,
}

/// The blocks, all operands, and how many go to each block.
fn flatten(edges: impl IntoIterator<Item = (Block, Values)>) -> (Vec<Block>, Values, Vec<i64>) {
    let mut flat = (Vec::new(), Values::new(), Vec::new());
    for (dest, operands) in edges {
        flat.0.push(dest);
        flat.2.push(operands.len() as i64);
        flat.1.extend(operands);
    }
    flat
}

fn case_attr(ir: &Ir, ty: Type, values: Vec<Int>) -> Option<Attr> {
    let count = values.len() as i64;
    (count > 0).then(|| {
        ir.dense_attr(Dense::new(Type::vector(&[count], ty), values.into_iter().map(Scalar::from)))
    })
}

impl Switch {
    /// Builds one at the cursor. Each case is a value, where it goes, and what it passes there.
    pub fn build(
        ir: &mut Ir,
        value: Value,
        default: Block,
        default_operands: &[Value],
        cases: &[(Int, Block, Values)],
    ) -> Switch {
        let (dests, operands, sizes) = flatten(cases.iter().map(|it| (it.1, it.2.clone())));
        let values = case_attr(ir, ir.ty(value), cases.iter().map(|it| it.0.clone()).collect());
        Switch::build_bare(ir, value, default, default_operands, &dests, &operands, &sizes)
            .set_case_values(ir, values)
    }

    /// The value of each case. Case `n` is successor `n + 1`.
    pub fn values(self, ir: &Ir) -> impl Iterator<Item = Int> + use<> {
        let dense = self.case_values(ir).and_then(Attr::as_dense);
        (0..ir.successors(self).len() - 1).filter_map(move |at| dense.as_ref()?.get(at)?.into_int())
    }

    /// The successor that it takes for a value.
    pub fn successor_for(self, ir: &Ir, value: &Int) -> usize {
        self.values(ir).position(|case| case == *value).map_or(0, |case| case + 1)
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let value = p.value()?;
    let loc = p.loc();
    let ty = p.colon_type()?;
    let Some(width) =
        ty.int_width().filter(|&it| ty.is_signless() && it <= xopt_ir::limits::CONSTANT_WIDTH)
    else {
        return Err(
            p.error_at(loc, format_args!("'value' must be signless integer, but got '{ty}'"))
        );
    };
    p.expect(",")?;
    let (default, default_operands) = p.successor_with_operands()?;
    let mut values = Vec::new();
    let edges = p.list("[", "]", |p| {
        values.push(Int::new(64, p.integer()?).resize(width, Sign::Signed));
        p.expect(":")?;
        p.successor_with_operands()
    })?;
    p.attr_dict(op)?;
    p.operands(op, &[value], ty)?;
    let (dests, operands, sizes) = flatten(edges);
    op.operands(&default_operands).operands(&operands).successors(&[default]).successors(&dests);
    op.attr("case_operand_segments", I32Array::to_attr(&sizes));
    if let Some(values) = case_attr(p.ir(), ty, values) {
        op.attr("case_values", values);
    }
    Ok(())
}

fn print_edge(op: Op, ir: &Ir, successor: usize, p: &mut Printer) {
    p.successor_with_operands(
        ir.successor(op, successor),
        &ir.successor_operands(op, successor).unwrap_or_default(),
    );
}

fn print(op: Switch, ir: &Ir, p: &mut Printer) {
    p.text(" ").value(op.value(ir)).text(" : ").ty(ir.ty(op.value(ir))).text(", ");
    print_edge(op.into(), ir, 0, p);
    p.text(" [");
    for (case, value) in op.values(ir).enumerate() {
        let Some(value) = value.to_i64() else {
            p.use_generic_form(op);
            return;
        };
        p.text(if case > 0 { "," } else { "" }).newline().text("  ").integer(value).text(": ");
        print_edge(op.into(), ir, case + 1, p);
    }
    p.newline().text("]").attr_dict(op, &["case_values", "case_operand_segments"]);
}

fn verify(op: Switch, ir: &Ir) -> Result {
    let cases = ir.successors(op).len() - 1;
    let sizes = op.case_operand_segments(ir);
    verify_segments(op.into(), ir, 2, sizes)?;
    let ty = op.case_values(ir).and_then(Attr::as_dense).map(|it| it.ty());
    let is_counted = sizes.len() == cases && ty.map_or(Some(0), Type::element_count) == Some(cases);
    ensure!(
        ir,
        op,
        is_counted,
        "expects number of case values to match number of case destinations"
    );
    let is_typed = ty.is_none_or(|ty| ty.element() == ir.ty(op.value(ir)));
    ensure!(ir, op, is_typed, "expects case value type to match condition value type");
    verify_weights(op.into(), ir)
}

/// Changes some of the lists in the last group of operands, where successor `first` has the first. Returns the new sizes.
fn set_segments(
    ir: &mut Ir,
    op: Op,
    group: usize,
    first: usize,
    sizes: &[i64],
    changes: &[(usize, Values)],
) -> Vec<i64> {
    let mut old = ir.operand_slice(op, ir.operand_group(op, group)).into_iter();
    let mut lists: Vec<Values> =
        sizes.iter().map(|&size| old.by_ref().take(size as usize).collect()).collect();
    for (successor, values) in changes.iter().filter(|it| it.0 >= first) {
        lists[successor - first] = values.clone();
    }
    ir.set_operand_group(op, group, &Values::from_iter(lists.iter().flatten().copied()));
    lists.iter().map(|list| list.len() as i64).collect()
}

#[interface]
impl Branch for Switch {
    fn forwarded(&self, ir: &Ir, successor: usize) -> Range<usize> {
        match successor.checked_sub(1) {
            Some(case) => segment(ir.operand_group(*self, 2), self.case_operand_segments(ir), case),
            None => ir.operand_group(*self, 1),
        }
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        if let Some((_, values)) = changes.iter().find(|it| it.0 == 0) {
            self.set_default_operands(ir, values);
        }
        let sizes = set_segments(ir, (*self).into(), 2, 1, self.case_operand_segments(ir), changes);
        self.set_case_operand_segments(ir, &sizes);
    }

    fn taken(&self, ir: &Ir, constant: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        Some(self.successor_for(ir, &constant(self.value(ir))?.as_int()?))
    }
}

/// Goes to the block, among those listed, that has an address: `llvm.indirectbr %p : !llvm.ptr, [^a, ^b]`.
#[op(name = "llvm.indirectbr", traits(Pure, Terminator), parse = parse_indirect, print = print_indirect, verify = verify_indirect)]
pub struct IndirectBr {
    address: Operand<Pointer>,
    dests: Successors,
    dest_operands: Operands<AnyType>,
    #[name = "indbr_operand_segments"]
    segments: I32Array,
}

fn parse_indirect(p: &mut Parser, op: &mut OpState) -> Result {
    let address = p.value()?;
    let ty = p.colon_type()?;
    p.expect(",")?;
    let (dests, operands, sizes) = flatten(p.list("[", "]", |p| p.successor_with_operands())?);
    p.attr_dict(op)?;
    p.operands(op, &[address], ty)?;
    op.operands(&operands)
        .successors(&dests)
        .attr("indbr_operand_segments", I32Array::to_attr(&sizes));
    Ok(())
}

fn print_indirect(op: IndirectBr, ir: &Ir, p: &mut Printer) {
    let count = ir.successors(op).len();
    p.text(" ").value(op.address(ir)).text(" : ").ty(ir.ty(op.address(ir))).text(", [");
    for successor in 0..count {
        print_edge(
            op.into(),
            ir,
            successor,
            p.text(if successor > 0 { "," } else { "" }).newline(),
        );
    }
    if count > 0 {
        p.newline();
    }
    p.text("]").attr_dict(op, &["indbr_operand_segments"]);
}

fn verify_indirect(op: IndirectBr, ir: &Ir) -> Result {
    let is_counted = op.segments(ir).len() == ir.successors(op).len();
    ensure!(ir, op, is_counted, "needs one entry in 'indbr_operand_segments' for each successor");
    verify_segments(op.into(), ir, 1, op.segments(ir))
}

#[interface]
impl Branch for IndirectBr {
    fn forwarded(&self, ir: &Ir, successor: usize) -> Range<usize> {
        segment(ir.operand_group(*self, 1), self.segments(ir), successor)
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        let sizes = set_segments(ir, (*self).into(), 1, 0, self.segments(ir), changes);
        self.set_segments(ir, &sizes);
    }

    fn taken(&self, _: &Ir, _: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        None
    }
}
