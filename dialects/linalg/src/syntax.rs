//! `ins(...) outs(...)`, and the constraints of operands.

use xopt_ir::prelude::*;

use crate::structured::{element_of, is_array};

constraint! {
    pub(crate) AnyShaped = "shaped of any type values", |ty| ty.is_shaped();
    pub(crate) Array = "memref of any type values or ranked tensor of any type values", |ty| is_array(ty) && ty.rank().is_some();
}

/// The operands of an op, as the text gives them.
#[derive(Default)]
pub(crate) struct Operands {
    names: [ValueNames; 2],
    pub(crate) types: [Types; 2],
}

impl Operands {
    /// Either list may be left out.
    pub(crate) fn parse(p: &mut Parser) -> Result<Operands> {
        let mut operands = Operands::default();
        for (index, keyword) in ["ins", "outs"].into_iter().enumerate() {
            if p.eat(keyword) {
                p.expect("(")?;
                operands.names[index] = p.values()?;
                operands.types[index] = p.colon_types()?;
                p.expect(")")?;
            }
        }
        Ok(operands)
    }

    pub(crate) fn add_to(&self, p: &mut Parser, op: &mut OpState) -> Result {
        self.names
            .iter()
            .zip(&self.types)
            .try_for_each(|(names, types)| p.typed_operands(op, names, types))
    }

    /// The types of the arguments of the body.
    pub(crate) fn elements(&self) -> Types {
        self.types.iter().flatten().map(|&ty| element_of(ty)).collect()
    }

    /// The types of the results, where the text leaves them out.
    pub(crate) fn results(&self) -> Types {
        self.types[1].iter().copied().filter(|ty| ty.is_tensor()).collect()
    }
}

pub(crate) fn print_operands(p: &mut Printer, inputs: &[Value], inits: &[Value]) {
    for (keyword, values) in [(" ins(", inputs), (" outs(", inits)] {
        if !values.is_empty() {
            p.text(keyword).values(values).text(" : ").types_of(values).text(")");
        }
    }
}

pub(crate) fn parse_results(p: &mut Parser, op: &mut OpState) -> Result {
    if p.at("->") {
        op.results(&p.arrow_types()?);
    }
    Ok(())
}

pub(crate) fn print_results(p: &mut Printer, op: impl Into<Op>) {
    let types = p.ir().result_types(op);
    if !types.is_empty() {
        p.arrow_types(&types);
    }
}

/// Reads `name = [0, 1]` into the attribute of that name.
pub(crate) fn parse_list(p: &mut Parser, op: &mut OpState, name: &str) -> Result {
    p.expect(name)?;
    p.expect("=")?;
    op.attr(name, I64Array::parse(p)?);
    Ok(())
}

pub(crate) fn print_list(p: &mut Printer, op: Op, name: &str, list: &[i64]) {
    p.text(" ").text(name).text(" = ").property::<I64Array>(list).text(" ").attr_dict(op, &[name]);
}

/// The types of the results of an op with these inits.
pub(crate) fn result_types(ir: &Ir, inits: &[Value]) -> Types {
    ir.types_of(inits).into_iter().filter(|ty| ty.is_tensor()).collect()
}
