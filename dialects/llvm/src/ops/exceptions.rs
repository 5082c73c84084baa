//! Where exceptions land, and how they go on.

use xopt_ir::prelude::*;

use crate::constraints::Compatible;
use crate::types::ArrayType;

/// Begins the block that an `llvm.invoke` unwinds to: `%e = llvm.landingpad cleanup (catch %t : !llvm.ptr) : i32`.
#[op(name = "llvm.landingpad", parse = parse, print = print, verify = verify)]
pub struct LandingPad {
    cleanup: Flag,
    /// An array is a filter, and anything else is caught.
    clauses: Operands<Compatible>,
    result: Output<Compatible>,
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    if p.eat("cleanup") {
        op.attr("cleanup", Attr::UNIT);
    }
    let mut clauses = Values::new();
    while p.eat("(") {
        if !p.eat("filter") {
            p.expect("catch")?;
        }
        let name = p.value()?;
        let ty = p.colon_type()?;
        clauses.push(p.resolve(name, ty)?);
        p.expect(")")?;
    }
    p.attr_dict(op)?;
    op.operands(&clauses).results(&[p.colon_type()?]);
    Ok(())
}

fn print(op: LandingPad, ir: &Ir, p: &mut Printer) {
    p.text(if op.cleanup(ir) { " cleanup " } else { " " });
    for clause in op.clauses(ir) {
        let ty = ir.ty(clause);
        p.text(if ArrayType::of(ty).is_some() { "(filter " } else { "(catch " });
        p.value(clause).text(" : ").ty(ty).text(") ");
    }
    p.attr_dict(op, &["cleanup"]).text(": ").ty(ir.ty(op.result(ir)));
}

fn verify(op: LandingPad, ir: &Ir) -> Result {
    let has_personality = ir.enclosing_function(op).is_none_or(|it| {
        ir.name(it).dialect_name() != "llvm" || ir.attr(it, "personality").is_some()
    });
    ensure!(ir, op, has_personality, "needs to be in a function with a personality");
    ensure!(
        ir,
        op,
        op.cleanup(ir) || ir.operands(op).len() > 0,
        "expects at least one clause or cleanup attribute"
    );
    for (index, clause) in ir.operands(op).enumerate() {
        let is_known = ArrayType::of(ir.ty(clause)).is_some()
            || ir.constant(clause).is_some()
            || ir.defined_by::<super::casts::Bitcast>(clause).is_some();
        ensure!(
            ir,
            op,
            is_known,
            "clause #{index} is not a known constant - null, addressof, bitcast"
        );
    }
    Ok(())
}

/// Goes on unwinding.
#[op(name = "llvm.resume", traits(Terminator), format = "$value attr-dict `:` type($value)")]
pub struct Resume {
    value: Operand<Compatible>,
}
