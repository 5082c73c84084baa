//! `vector.print`.

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects};

use crate::types::Printable;

/// What a [`Print`] writes after its value.
#[attribute(
    name = "vector.punctuation",
    summary = "Punctuation for separating vectors or vector elements"
)]
#[non_exhaustive]
pub enum Punctuation {
    /// Nothing.
    NoPunctuation,
    /// A line break.
    Newline,
    /// `, `
    Comma,
    /// `( `
    Open,
    /// ` )`
    Close,
}

/// Writes a value, a string or punctuation to standard output: `vector.print %x : f32`.
#[op(name = "vector.print", parse = parse, print = print, verify = verify)]
pub struct Print {
    source: Option<Operand<Printable>>,
    #[default(Punctuation::Newline)]
    punctuation: Defaulted<Punctuation>,
    #[name = "stringLiteral"]
    string: Option<Ident>,
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    if p.at_value() && !p.at_results() {
        let (source, ty) = (p.value()?, p.colon_type()?);
        p.operands(op, &[source], ty)?;
    }
    let mut seen: SmallVec<[&str; 2]> = SmallVec::new();
    while let Some(clause) = ["str", "punctuation"].into_iter().find(|word| p.at(word)) {
        if seen.contains(&clause) {
            return Err(p.error(format_args!("`{clause}` clause can appear at most once")));
        }
        seen.push(clause);
        p.expect(clause)?;
        match clause {
            "str" => op.attr("stringLiteral", p.attr()?),
            _ => op.attr("punctuation", Punctuation::parse(p)?),
        };
    }
    p.attr_dict(op)
}

fn print(op: Print, ir: &Ir, p: &mut Printer) {
    if let Some(source) = op.source(ir) {
        p.text(" ").value(source).text(" : ").ty(ir.ty(source));
    }
    if let Some(string) = ir.attr(op, "stringLiteral") {
        p.text(" str ").attr(string);
    }
    // With nothing after its name, it would take the next op's result for its operand.
    let is_bare = op.source(ir).is_none() && op.string(ir).is_none();
    let runs_on = is_bare && ir.next_op(op).is_some_and(|next| ir.results(next).len() > 0);
    if op.punctuation(ir) != Punctuation::Newline || runs_on {
        p.text(" punctuation ").property::<Punctuation>(op.punctuation(ir));
    }
    p.attr_dict(op, &["stringLiteral", "punctuation"]);
}

fn verify(op: Print, ir: &Ir) -> Result {
    let is_plain = op.source(ir).is_none() && op.punctuation(ir) == Punctuation::Newline;
    ensure!(
        ir,
        op,
        op.string(ir).is_none() || is_plain,
        "failed to verify that `source` or `punctuation` are not set when printing strings"
    );
    Ok(())
}

#[interface]
impl MemoryEffects for Print {
    fn effects(&self, _: &Ir) -> Effects {
        smallvec![Effect::anywhere(EffectKind::Write)]
    }
}
