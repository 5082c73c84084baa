//! Transfers that run in the background. They declare no effects, so nothing moves across them.

use xopt_ir::prelude::*;

use crate::fold_cast;

/// Starts a transfer of `%n` elements, perhaps with a stride and a count per stride:
/// `memref.dma_start %a[%i], %b[%j], %n, %tag[%k] : memref<?xf32>, memref<?xf32, 1>, memref<1xi32>`.
#[op(name = "memref.dma_start", parse = parse_start, print = print_start, verify = verify_start)]
pub struct DmaStart {
    /// All that the custom form shows, in that order.
    operands: Operands<AnyType>,
}

fn parse_start(p: &mut Parser, op: &mut OpState) -> Result {
    let source = (p.value()?, p.value_list("[", "]")?);
    p.expect(",")?;
    let mut target = (p.value()?, p.value_list("[", "]")?);
    p.expect(",")?;
    target.1.push(p.value()?);
    p.expect(",")?;
    let mut tag = (p.value()?, p.value_list("[", "]")?);
    if p.eat(",") {
        let stride = p.values()?;
        if stride.len() != 2 {
            return Err(p.error("expected two stride related operands"));
        }
        tag.1.extend(stride);
    }
    p.attr_dict(op)?;
    let loc = p.loc();
    let types = p.colon_types()?;
    if types.len() != 3 {
        return Err(p.error_at(loc, "fewer/more types expected"));
    }
    for ((memref, indices), ty) in [source, target, tag].into_iter().zip(types) {
        p.operands(op, &[memref], ty)?;
        p.operands(op, &indices, Type::INDEX)?;
    }
    Ok(())
}

fn print_start(op: DmaStart, ir: &Ir, p: &mut Printer) {
    let operands = op.operands(ir);
    let mut memrefs = Values::new();
    let mut rest = &operands[..];
    p.text(" ");
    while let [first, others @ ..] = rest {
        p.value(*first);
        rest = others;
        if let Some(rank) = ir.ty(*first).rank() {
            let (indices, others) = rest.split_at(rank);
            p.text("[").values(indices).text("]");
            memrefs.push(*first);
            rest = others;
        }
        p.text(if rest.is_empty() { "" } else { ", " });
    }
    p.attr_dict(op, &[]).text(" : ").types_of(&memrefs);
}

fn verify_start(op: DmaStart, ir: &Ir) -> Result {
    let types = ir.operand_types(op);
    let are_indices = |types: &[Type]| types.iter().all(|&ty| ty == Type::INDEX);
    let (mut min, mut next) = (4, 0);
    ensure!(ir, op, types.len() >= min, "expected at least 4 operands");
    for role in ["source", "destination", "tag"] {
        if role == "tag" {
            let is_index = types[next] == Type::INDEX;
            ensure!(ir, op, is_index, "expected num elements to be of index type");
            next += 1;
        }
        ensure!(ir, op, AnyMemRef::admits(types[next]), "expected {role} to be of memref type");
        let rank = types[next].dims().len();
        min += rank;
        ensure!(ir, op, types.len() >= min, "expected at least {min} operands");
        let indices = &types[next + 1..][..rank];
        ensure!(ir, op, are_indices(indices), "expected {role} indices to be of index type");
        next += 1 + rank;
    }
    let stride = &types[next..];
    ensure!(ir, op, matches!(stride.len(), 0 | 2), "incorrect number of operands");
    let is_strided = are_indices(stride);
    ensure!(ir, op, is_strided, "expected stride and num elements per stride to be of type index");
    Ok(())
}

/// Waits for the transfer with a tag: `memref.dma_wait %tag[%k], %n : memref<1xi32>`.
#[op(
    name = "memref.dma_wait",
    format = "$tag `[` $tag_indices `]` `,` $num_elements attr-dict `:` type($tag)",
    verify = verify_wait
)]
pub struct DmaWait {
    tag: Operand<AnyMemRef>,
    tag_indices: Operands<Index>,
    num_elements: Operand<Index>,
}

fn verify_wait(op: DmaWait, ir: &Ir) -> Result {
    let wanted = ir.ty(op.tag(ir)).dims().len();
    let given = op.tag_indices(ir).len();
    ensure!(
        ir,
        op,
        given == wanted,
        "expected tagIndices to have the same number of elements as the tagMemRef rank, expected {wanted}, but got {given}"
    );
    Ok(())
}

#[fold(ops(DmaStart, DmaWait))]
fn transfer_through_cast(op: Op, f: &Folder) -> Option<Fold> {
    (0..f.operands(op).len()).find_map(|operand| fold_cast(f, op, operand))
}
