//! Makes a function of a region.

use xopt_ir::prelude::*;

use crate::{Call, Func, Return};

/// Moves a region into a new private function, whose name begins with `stem`, and leaves a call of it.
///
/// The function takes the region's arguments and then its captures. Stack buffers that are made in it end
/// with the call. It declines unless the ops that leave the region are terminators that are all alike.
pub fn outline(ir: &mut Ir, region: Region, stem: &str) -> Option<Call> {
    let owner = ir.region_owner(region);
    let blocks = Vec::from_iter(ir.blocks(region));
    let exits = exits_of(ir, region)?;
    let kind = |op: Op| (ir.fingerprint(op), ir.operand_types(op));
    let first = *exits.first()?;
    let is_plain = |&op: &Op| ir.regions(op).is_empty() && ir.results(op).len() == 0;
    if ir.is_graph(region) || !exits.iter().all(|op| is_plain(op) && kind(*op) == kind(first)) {
        return None;
    }
    let own_types = ir.types_of(ir.args(blocks[0]));
    let inputs = [&own_types[..], &ir.types_of(&ir.captures(&blocks))].concat();
    let results = ir.operand_types(first);
    let ty = Type::function(&inputs, &results);
    let function = ir.add_symbol(owner, stem.into(), |ir, name| {
        ir.set_cursor_loc(ir.loc(owner));
        Func::build(ir, name, ty).make_private(ir)
    })?;
    let function = ir.cast::<Func>(function)?;

    let entry = ir.append_block(region, &own_types);
    let end = ir.at(Point::End(entry), |ir| ir.clone_op(first, &mut Mapping::new()));
    ir.drop_all_references(end);
    for exit in exits {
        ir.at(Point::Before(exit), |ir| {
            ir.focus(exit);
            Return::build(ir, &Values::from_iter(ir.operands(exit)));
        });
        ir.erase_op(exit);
    }
    let captures = ir.outline(&blocks, function.body(ir));
    let arguments = [ir.args(entry), &captures].concat();
    let call = ir.at(Point::Before(end), |ir| {
        ir.set_cursor_loc(ir.loc(owner));
        Call::build(ir, function.sym_name(ir), &arguments, &results)
    });
    ir.set_operands(end, &Values::from_iter(ir.results(call)));
    Some(call)
}

/// The terminators that have no successor, if each block has a known one.
fn exits_of(ir: &Ir, region: Region) -> Option<Vec<Op>> {
    let end = |block| ir.last_op(block).filter(|&op| ir.has_trait(op, Trait::Terminator));
    let mut ends: Vec<Op> = ir.blocks(region).map(end).collect::<Option<_>>()?;
    ends.retain(|&op| ir.successors(op).len() == 0);
    Some(ends)
}
