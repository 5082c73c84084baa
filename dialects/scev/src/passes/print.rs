//! `--scev-print`

use std::fmt::Write as _;

use xopt_ir::Severity;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::{Expr, LoopId, ScalarEvolution};

/// Reports the expression, range and exit value of each integer, and the trip count of each loop.
#[pass(name = "scev-print")]
fn scev_print(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let has_code = |&op: &Op| {
        ir.has_trait(op, Trait::Isolated)
            && ir.regions(op).iter().any(|&it| ir.entry_block(it).is_some() && !ir.is_graph(it))
    };
    for function in ir.walk(root).filter(has_code).collect::<Vec<_>>() {
        for (loc, line) in report(ir, function) {
            ir.emit(Diagnostic::new(Severity::Remark, loc, line));
        }
    }
    Ok(())
}

fn report(ir: &Ir, function: Op) -> Vec<(Loc, String)> {
    let mut scev = ScalarEvolution::new(ir, function);
    let name_of = ir.value_names(function);
    let loops = scev.loops(ir);
    let loop_name = |id: LoopId| format!("%loop{}", loops.partition_point(|&it| it < id));
    let show =
        |scev: &ScalarEvolution, expr: Expr| scev.exprs().to_text(expr, &name_of, &loop_name);
    let title = ir
        .symbol_name(function)
        .map_or_else(|| ir.name(function).to_string(), |it| format!("@{it}"));

    let mut lines = vec![(ir.loc(function), format!("Classifying expressions for: {title}"))];
    let mut values: Vec<_> =
        scev.known.values.iter().map(|(&value, &known)| (value, known)).collect();
    values.sort_unstable_by_key(|it| it.1.position);
    for (value, known) in values {
        let (evolution, Some(range)) = (scev.evolution(ir, value), scev.range(ir, value)) else {
            continue;
        };
        if scev.exprs().as_constant(evolution).is_some() && ir.constant(value).is_some() {
            continue;
        }
        let mut out = format!("{} --> {}", name_of(value), show(&scev, evolution));
        for (letter, sign) in [('U', Sign::Unsigned), ('S', Sign::Signed)] {
            let [min, max] = [range.min(sign), range.max(sign)].map(|it| it.to_bigint(sign));
            _ = if (&max - &min + 1u8).bits() > range.width().into() {
                write!(out, " {letter}: full-set")
            } else {
                write!(out, " {letter}: [{min},{})", max + 1)
            };
        }
        if let Some(id) = known.context.within {
            let last = scev.evolution_from(ir, value, scev.outer_loop(id)).computed();
            _ = write!(out, " Exits: {}", last.map_or("<<Unknown>>".into(), |it| show(&scev, it)));
        }
        lines.push((ir.value_loc(value), out));
    }

    lines.push((ir.loc(function), format!("Determining loop execution counts for: {title}")));
    for &id in &loops {
        let name = loop_name(id);
        let trips = scev.trip_count(ir, id);
        let exits = scev.exit_counts(ir, id);
        let info = scev.known.info(id);
        let loc = ir.loc(scev.loop_op(id).or(ir.first_op(info.header)).unwrap_or(info.entry));
        let mut say = |what: &str, count: Expr| {
            let text = match scev.exprs().as_constant(count) {
                _ if count.computed().is_none() => format!("Unpredictable {what}."),
                Some(count) => format!("{what} is {}", count.to_bigint(Sign::Unsigned)),
                None => format!("{what} is {}", show(&scev, count)),
            };
            lines.push((loc, format!("Loop {name}: {text}")));
        };
        let noun = if info.is_counted { "trip count" } else { "backedge-taken count" };
        say(noun, trips.exact);
        if exits.len() > 1 {
            for (number, (_, exit)) in exits.iter().enumerate() {
                say(&format!("count for exit {number}"), exit.exact);
            }
        }
        say(&format!("constant max {noun}"), trips.max.map(|it| scev.exprs().constant(it)).into());
        say(&format!("symbolic max {noun}"), trips.symbolic_max);
    }
    lines
}
