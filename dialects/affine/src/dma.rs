//! Transfers that run in the background. They declare no effects, so nothing moves across them.

use xopt_ir::prelude::*;
use xopt_memref::fold_cast;

use crate::ValueMap;
use crate::access::ParsedAccess;
use crate::validity::{Role, may_be};

/// Starts a transfer of `%n` elements, perhaps with a stride and a count per stride:
/// `affine.dma_start %a[%i], %b[0], %tag[0], %n : memref<?xf32>, memref<?xf32, 1>, memref<1xi32>`.
#[op(name = "affine.dma_start", parse = parse_start, print = print_transfer, verify = verify_transfer)]
pub struct DmaStart {
    /// The source, target and tag, each followed by the operands of its map; then the counts.
    operands: Operands<AnyType>,
}

/// Waits for the transfer with a tag: `affine.dma_wait %tag[0], %n : memref<1xi32>`.
#[op(name = "affine.dma_wait", parse = parse_wait, print = print_transfer, verify = verify_transfer)]
pub struct DmaWait {
    /// The tag, the operands of its map, and the number of elements.
    operands: Operands<AnyType>,
}

const START_MAPS: &[&str] = &["src_map", "dst_map", "tag_map"];
const WAIT_MAPS: &[&str] = &["tag_map"];

impl DmaStart {
    /// Builds one at the cursor. Each memref comes with its subscripts. `counts` is the number of elements,
    /// and then perhaps the stride and the count per stride.
    pub fn between(
        ir: &mut Ir,
        source: (Value, &[Value]),
        target: (Value, &[Value]),
        tag: (Value, &[Value]),
        counts: &[Value],
    ) -> DmaStart {
        let op = DmaStart::build(ir, &[]);
        fill(ir, op.into(), START_MAPS, &[source, target, tag], counts);
        op
    }
}

impl DmaWait {
    /// Builds one at the cursor, for the tag at some subscripts.
    pub fn on(ir: &mut Ir, tag: (Value, &[Value]), count: Value) -> DmaWait {
        let op = DmaWait::build(ir, &[]);
        fill(ir, op.into(), WAIT_MAPS, &[tag], &[count]);
        op
    }
}

fn fill(ir: &mut Ir, op: Op, maps: &[&str], places: &[(Value, &[Value])], counts: &[Value]) {
    let mut operands = Vec::new();
    for (name, &(memref, subscripts)) in maps.iter().zip(places) {
        ir.set_attr(op, name, Attr::from(AffineMap::identity(subscripts.len())));
        operands.push(memref);
        operands.extend(subscripts);
    }
    operands.extend(counts);
    ir.set_operands(op, &operands);
}

/// The operands of either op, taken apart.
pub(crate) struct Transfer {
    /// Each memref, with its subscripts.
    pub(crate) accesses: Vec<(Value, ValueMap)>,
    /// The number of elements, then perhaps the stride and the count per stride.
    pub(crate) counts: Values,
}

impl Transfer {
    pub(crate) fn of(ir: &Ir, op: Op) -> Result<Transfer> {
        let mut operands = ir.operands(op);
        let mut accesses = Vec::new();
        let is_start = ir.is::<DmaStart>(op);
        for name in if is_start { START_MAPS } else { WAIT_MAPS } {
            let Some(map) = ir.attr(op, name).and_then(AffineMap::from_attr) else {
                return Err(ir.error(op, format_args!("requires attribute '{name}'")));
            };
            let Some(memref) = operands.next() else { break };
            let operands = operands.by_ref().take(map.inputs()).collect();
            accesses.push((memref, ValueMap { map, operands }));
        }
        let counts: Values = operands.collect();
        let has_counts = counts.len() == 1 || is_start && counts.len() == 3;
        ensure!(ir, op, has_counts, "incorrect number of operands");
        Ok(Transfer { accesses, counts })
    }
}

fn parse_transfer(p: &mut Parser, op: &mut OpState, maps: &[&str]) -> Result {
    let mut accesses = Vec::new();
    for name in maps {
        accesses.push(ParsedAccess::parse(p, op, name)?);
        p.expect(",")?;
    }
    let loc = p.loc();
    let mut counts = vec![p.value()?];
    if p.eat(",") {
        counts.extend(p.values()?);
    }
    if counts.len() != 1 && counts.len() != 3 {
        return Err(p.error_at(loc, "expected two stride related operands"));
    }
    let types = p.colon_types()?;
    if types.len() != maps.len() {
        let wanted = if maps.len() == 1 { "one type" } else { "three types" };
        return Err(p.error_at(loc, format_args!("expected {wanted}")));
    }
    accesses.iter().zip(types).try_for_each(|(access, ty)| access.resolve(p, op, ty))?;
    p.operands(op, &counts, Type::INDEX)
}

fn parse_start(p: &mut Parser, op: &mut OpState) -> Result {
    parse_transfer(p, op, START_MAPS)
}

fn parse_wait(p: &mut Parser, op: &mut OpState) -> Result {
    parse_transfer(p, op, WAIT_MAPS)
}

fn print_transfer(op: Op, ir: &Ir, p: &mut Printer) {
    let Ok(Transfer { accesses, counts }) = Transfer::of(ir, op) else { return };
    p.text(" ").separated(&accesses, |p, (memref, subscripts)| {
        ParsedAccess::print(p, *memref, subscripts)
    });
    p.text(", ").values(&counts).text(" : ").separated(&accesses, |p, it| _ = p.ty(ir.ty(it.0)));
    p.no_attr_dict(op, if ir.is::<DmaStart>(op) { START_MAPS } else { WAIT_MAPS });
}

fn verify_transfer(op: Op, ir: &Ir) -> Result {
    let Transfer { accesses, counts } = Transfer::of(ir, op)?;
    // For each memref, its name and what begins a message about one of its indices.
    let (mnemonic, roles): (_, &[_]) = if ir.is::<DmaStart>(op) {
        ("dma_start", &[("source", "src "), ("destination", "dst "), ("tag", "tag ")])
    } else {
        ("dma_wait", &[("tag", "")])
    };
    for ((memref, subscripts), (role, prefix)) in accesses.iter().zip(roles) {
        let ty = ir.ty(*memref);
        let is_ranked = ty.is_memref() && ty.rank().is_some();
        ensure!(ir, op, is_ranked, "expected DMA {role} to be of memref type");
        let fits = ty.rank() == Some(subscripts.map.results().len());
        ensure!(ir, op, fits, "expected as many {prefix}subscripts as the memref has dimensions");
        for &index in &subscripts.operands {
            let is_index = ir.ty(index) == Type::INDEX;
            ensure!(ir, op, is_index, "{prefix}index to {mnemonic} must have 'index' type");
            let is_valid = may_be(ir, index, op, Role::Dim);
            ensure!(
                ir,
                op,
                is_valid,
                "{prefix}index must be a valid dimension or symbol identifier"
            );
        }
    }
    let are_indices = counts.iter().all(|&count| ir.ty(count) == Type::INDEX);
    ensure!(ir, op, are_indices, "expected num elements and strides to be of index type");
    Ok(())
}

#[fold(ops(DmaStart, DmaWait))]
fn transfer_through_cast(op: Op, f: &Folder) -> Option<Fold> {
    (0..f.operands(op).len()).find_map(|operand| fold_cast(f, op, operand))
}
