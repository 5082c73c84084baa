//! The ops that run one of their regions once: `scf.if`, `scf.index_switch`, `scf.execute_region`.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_ir::{Conditional, Edge, Guard, Guarded, RegionFlow};

use crate::{Yield, fill, yielded};

/// Runs one of two regions. With no results, the second may be empty.
///
/// ```mlir
/// %r = scf.if %c -> (f32) { scf.yield %x : f32 } else { scf.yield %y : f32 }
/// ```
#[op(
    name = "scf.if",
    traits(RecursiveEffects, RecursivelySpeculatable, NoRegionArguments),
    terminator = Yield,
    parse = parse_if,
    print = print_if,
    verify = verify_if,
    custom_build
)]
pub struct If {
    condition: Operand<I1>,
    results: Outputs<AnyType>,
    #[name = "thenRegion"]
    then_block: Body,
    #[name = "elseRegion"]
    else_block: Option<Body>,
}

impl If {
    /// Builds one at the cursor, with no `else` yet. `then` gives the values of these types.
    pub fn build(
        ir: &mut Ir,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Ir) -> Values,
    ) -> If {
        let op = If::build_bare(ir, condition, results);
        fill(ir, ir.region(op, 0), &[], |ir, _| then(ir));
        op
    }

    /// Builds its `else` region.
    pub fn otherwise(self, ir: &mut Ir, body: impl FnOnce(&mut Ir) -> Values) -> If {
        fill(ir, ir.region(self, 1), &[], |ir, _| body(ir));
        self
    }
}

fn parse_if(p: &mut Parser, op: &mut OpState) -> Result {
    let condition = p.value()?;
    p.operands(op, &[condition], Type::I1)?;
    op.results(&p.arrow_types()?);
    p.region(op, &[])?;
    if p.eat("else") {
        p.region(op, &[])?;
    }
    p.attr_dict(op)
}

fn print_if(op: If, ir: &Ir, p: &mut Printer) {
    p.text(" ").value(op.condition(ir));
    if ir.results(op).len() > 0 {
        p.text(" -> (").types(&ir.result_types(op)).text(")");
    }
    p.text(" ").region(ir.region(op, 0), Show::Body);
    if op.else_block(ir).is_some() {
        p.text(" else ").region(ir.region(op, 1), Show::Body);
    }
    p.attr_dict(op, &[]);
}

fn verify_if(op: If, ir: &Ir) -> Result {
    let is_complete = ir.results(op).len() == 0 || op.else_block(ir).is_some();
    ensure!(ir, op, is_complete, "must have an else block if defining values");
    Ok(())
}

#[interface]
impl RegionFlow for If {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        let taken =
            constant(self.condition(ir)).and_then(Attr::as_int).map(|it| usize::from(it.is_zero()));
        let regions = ir.regions(*self);
        Edge::of_choice(ir, *self, from, taken.map_or(regions, |index| &regions[index..=index]))
    }
}

#[interface]
impl Conditional for If {
    fn guards(&self, ir: &Ir) -> SmallVec<[Guard; 2]> {
        let [yes, no] = [0, 1].map(|it| Guarded::Region(ir.region(*self, it)));
        Guard::either(self.condition(ir), yes, no)
    }
}

/// Runs the region of the case that equals an index, or else the default.
///
/// ```mlir
/// scf.index_switch %i case 2 { scf.yield } default { }
/// ```
#[op(
    name = "scf.index_switch",
    traits(RecursiveEffects),
    terminator = Yield,
    format = "$arg attr-dict (`->` type($results)^)? custom<Cases>($cases, $caseRegions)
        `\n` `` `default` $defaultRegion",
    verify = verify_switch
)]
pub struct IndexSwitch {
    arg: Operand<Index>,
    cases: I64Array,
    results: Outputs<AnyType>,
    #[name = "defaultRegion"]
    default_block: Body,
    #[name = "caseRegions"]
    case_blocks: Bodies,
}

impl IndexSwitch {
    /// The number of the region that runs for a value. The default is the first.
    pub(crate) fn region_for(self, ir: &Ir, value: i64) -> usize {
        self.cases(ir).iter().position(|&case| case == value).map_or(0, |case| case + 1)
    }
}

struct Cases;

impl Cases {
    fn parse(p: &mut Parser, op: &mut OpState) -> Result<Vec<i64>> {
        let mut cases = Vec::new();
        while p.eat("case") {
            cases.push(p.integer()?);
            p.region(op, &[])?;
        }
        Ok(cases)
    }

    fn print(p: &mut Printer, cases: &[i64], regions: &[Region]) {
        for (&case, &region) in cases.iter().zip(regions) {
            p.newline()
                .text("case ")
                .integer(case)
                .text(" ")
                .region(region, Show::BodyAndTerminator);
        }
    }
}

fn verify_switch(op: IndexSwitch, ir: &Ir) -> Result {
    let cases = op.cases(ir);
    let blocks = op.case_blocks(ir);
    let results = ir.result_types(op);
    let agree = cases.len() == blocks.len();
    ensure!(ir, op, agree, "has {} case regions but {} case values", blocks.len(), cases.len());
    let mut seen = FxHashSet::default();
    for case in cases {
        ensure!(ir, op, seen.insert(case), "has duplicate case value: {case}");
    }
    for (index, block) in [op.default_block(ir)].into_iter().chain(blocks).enumerate() {
        let name = || {
            if index == 0 { "default region".into() } else { format!("case region #{}", index - 1) }
        };
        let given = ir.types_of(&yielded(ir, block));
        let end = ir.loc(crate::end_of(ir, block));
        if given.len() != results.len() {
            let [wanted, given] = [results.len(), given.len()];
            let text = format!(
                "expected each region to return {wanted} values, but {} returns {given}",
                name()
            );
            return Err(ir.error(op, text).note(end, "see yield operation here"));
        }
        if let Some(at) = given.iter().zip(&results).position(|(a, b)| a != b) {
            let text = format!("expected result #{at} of each region to be '{}'", results[at]);
            let note = format!("{} returns '{}' here", name(), given[at]);
            return Err(ir.error(op, text).note(end, note));
        }
    }
    Ok(())
}

#[interface]
impl RegionFlow for IndexSwitch {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        let regions = ir.regions(*self);
        // Finding the case takes time for each, and there is a terminator for each too.
        let known = if from == (*self).into() { constant(self.arg(ir)) } else { None };
        let taken = known.and_then(Attr::as_i64).map(|value| self.region_for(ir, value));
        Edge::of_choice(ir, *self, from, taken.map_or(regions, |index| &regions[index..=index]))
    }
}

/// Runs a region of any number of blocks once: `%r = scf.execute_region -> i32 { ... }`.
#[op(
    name = "scf.execute_region",
    traits(RecursiveEffects),
    parse = parse_execute,
    print = print_execute,
    verify = verify_execute
)]
pub struct ExecuteRegion {
    no_inline: Flag,
    results: Outputs<AnyType>,
    region: Region,
}

fn parse_execute(p: &mut Parser, op: &mut OpState) -> Result {
    op.results(&p.arrow_types()?);
    if p.eat("no_inline") {
        op.attr("no_inline", Attr::UNIT);
    }
    p.region(op, &[])?;
    p.attr_dict(op)
}

fn print_execute(op: ExecuteRegion, ir: &Ir, p: &mut Printer) {
    p.arrow_types(&ir.result_types(op)).text(if op.no_inline(ir) { " no_inline " } else { " " });
    p.region(op.region(ir), Show::Body).attr_dict(op, &["no_inline"]);
}

fn verify_execute(op: ExecuteRegion, ir: &Ir) -> Result {
    let entry = ir.entry_block(op.region(ir));
    let entry = entry.ok_or_else(|| ir.error(op, "region needs to have at least one block"))?;
    ensure!(ir, op, ir.args(entry).is_empty(), "region cannot have any arguments");
    Ok(())
}

#[interface]
impl RegionFlow for ExecuteRegion {
    fn edges(&self, ir: &Ir, from: Op, _: &dyn Fn(Value) -> Option<Attr>) -> SmallVec<[Edge; 2]> {
        if from != (*self).into() && !ir.has_trait(from, Trait::ReturnLike) {
            return SmallVec::new();
        }
        Edge::of_choice(ir, *self, from, ir.regions(*self))
    }
}
