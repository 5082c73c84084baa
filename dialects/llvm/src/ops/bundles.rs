//! Lists of lists of operands, and the operand bundles of calls: `["tag"(%a, %b : i32, f32), "other"()]`.

use std::ops::Range;

use xopt_ir::prelude::*;

/// One of the lists that a group of operands is divided into.
pub(crate) fn segment(group: Range<usize>, sizes: &[i64], index: usize) -> Range<usize> {
    if group.is_empty() {
        return group;
    }
    let start = group.start + sizes[..index].iter().sum::<i64>() as usize;
    start..start + sizes[index] as usize
}

pub(crate) fn verify_segments(op: Op, ir: &Ir, group: usize, sizes: &[i64]) -> Result {
    let count = ir.operand_group(op, group).len();
    let total: i64 = sizes.iter().sum();
    ensure!(
        ir,
        op,
        sizes.iter().all(|&size| size >= 0),
        "a list of operands cannot have a negative size"
    );
    ensure!(
        ir,
        op,
        total == count as i64,
        "operand count ({count}) does not match with the total size ({total}) of its lists"
    );
    Ok(())
}

fn sizes(op: Op, ir: &Ir) -> &'static [i64] {
    ir.attr(op, "op_bundle_sizes").and_then(I32Array::from_attr).unwrap_or_default()
}

fn tags(op: Op, ir: &Ir) -> Vec<Ident> {
    ir.attr(op, "op_bundle_tags").and_then(Vec::<Ident>::from_attr).unwrap_or_default()
}

/// The tag and the operands of each bundle of a call, or of an assumption. They are its last operands.
pub fn operand_bundles(ir: &Ir, op: impl Into<Op>) -> Vec<(Ident, Values)> {
    let op = op.into();
    let sizes = sizes(op, ir);
    let end = ir.operands(op).len();
    let group = end - sizes.iter().sum::<i64>() as usize..end;
    let operands = |index| ir.operand_slice(op, segment(group.clone(), sizes, index));
    tags(op, ir).into_iter().enumerate().map(|(index, tag)| (tag, operands(index))).collect()
}

/// Reads the bundles, if there are any, and sets their attributes. Gives all their operands.
pub(crate) fn parse(p: &mut Parser, op: &mut OpState) -> Result<Values> {
    let mut operands = Values::new();
    let mut sizes = Vec::new();
    if p.at("[") {
        let tags = p.list("[", "]", |p| {
            let tag = p.string()?;
            p.expect("(")?;
            let names = p.values()?;
            let loc = p.loc();
            let types = if names.is_empty() { Types::new() } else { p.colon_types()? };
            if types.len() != names.len() {
                return Err(p.error_at(
                    loc,
                    format_args!("expected {} types for the operand bundle", names.len()),
                ));
            }
            for (&name, ty) in names.iter().zip(types) {
                operands.push(p.resolve(name, ty)?);
            }
            sizes.push(names.len() as i64);
            p.expect(")").map(|()| Attr::string(tag))
        })?;
        if !tags.is_empty() {
            op.attr("op_bundle_tags", Attr::array(&tags));
        }
    }
    op.attr("op_bundle_sizes", I32Array::to_attr(&sizes));
    Ok(operands)
}

pub(crate) fn print(op: Op, ir: &Ir, p: &mut Printer) {
    let all = operand_bundles(ir, op);
    if all.is_empty() {
        return;
    }
    p.text(" [").separated(all, |p, (tag, operands)| {
        p.string(tag).text("(");
        if !operands.is_empty() {
            p.values(&operands).text(" : ").types_of(&operands);
        }
        p.text(")");
    });
    p.text("]");
}

pub(crate) fn verify(op: Op, ir: &Ir, group: usize) -> Result {
    let sizes = sizes(op, ir);
    let count = tags(op, ir).len();
    ensure!(
        ir,
        op,
        count == sizes.len(),
        "expected {} operand bundle tags, but actually got {count}",
        sizes.len()
    );
    verify_segments(op, ir, group, sizes)
}
