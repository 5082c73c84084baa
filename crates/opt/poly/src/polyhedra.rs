//! Conjunctions without divisions, seen as lists of inequalities: expressions that are at least 0.

use std::ops::Range;

use xopt_ir::Block;
use xopt_loops::{Attempt, Nest};
use xopt_presburger::{Budget, Conjunction, Linear, Set};

pub(crate) fn inequalities(of: &Conjunction) -> Vec<Linear> {
    let both_ways = of.equalities().iter().flat_map(|expr| [expr.clone(), -expr]);
    both_ways.chain(of.inequalities().iter().cloned()).collect()
}

pub(crate) fn polyhedron<'a>(vars: usize, of: impl IntoIterator<Item = &'a Linear>) -> Conjunction {
    let mut all = Conjunction::universe(vars);
    of.into_iter().for_each(|inequality| all.add_inequality(inequality.clone()));
    all
}

/// The real shadow on the variables that `keeps` picks, which keep their numbers.
pub(crate) fn project(
    of: &Conjunction,
    keeps: impl Fn(usize) -> bool,
    budget: &Budget,
) -> Attempt<Vec<Linear>> {
    let (kept, dropped): (Vec<usize>, Vec<usize>) = (0..of.vars()).partition(|&var| keeps(var));
    let mut places = vec![0; of.vars()];
    kept.iter().chain(&dropped).enumerate().for_each(|(place, &var)| places[var] = place);
    let shadow = of.embed(of.vars(), |var| places[var]).shadow(kept.len()..of.vars(), budget)?;
    Ok(inequalities(&shadow).iter().map(|it| it.rename(|place| kept[place])).collect())
}

/// The real shadow without some variables, if it has no more points than the exact projection.
pub(crate) fn exact_shadow(
    of: &Conjunction,
    dropped: Range<usize>,
    budget: &Budget,
) -> Attempt<Option<Conjunction>> {
    let shadow = of.shadow(dropped.clone(), budget)?;
    let exact = of.project_out(dropped);
    let is_plain = exact.divisions().is_empty() && exact.hidden() == 0;
    let [loose, exact] = [shadow.clone(), exact].map(|it| Set::new(0, it.vars(), [it]));
    Ok((is_plain || loose.is_subset(&exact, budget)?).then_some(shadow))
}

/// The inequalities that do not follow from the others and from `context`.
pub(crate) fn gist(
    vars: usize,
    mut all: Vec<Linear>,
    context: &[Linear],
    budget: &Budget,
) -> Attempt<Vec<Linear>> {
    all.retain(|it| !context.contains(it));
    // Of those that imply one another, the simplest stays.
    all.sort_by_key(|it| it.terms().count());
    for index in (0..all.len()).rev() {
        let inequality = all.remove(index);
        if !polyhedron(vars, all.iter().chain(context)).implies(&inequality, budget)? {
            all.insert(index, inequality);
        }
    }
    Ok(all)
}

pub(crate) fn exact_domain(nest: &Nest, block: Block) -> Attempt<&Set> {
    Ok(nest.domain(block).ok_or("a bound or a condition is not affine")?)
}

/// The points at which a block runs, in disjoint polyhedra.
pub(crate) fn disjuncts_of(
    nest: &Nest,
    block: Block,
    budget: &Budget,
) -> Attempt<Vec<Conjunction>> {
    let disjoint = exact_domain(nest, block)?.disjoint(budget)?;
    let plain = |it| Ok(exact_shadow(it, 0..0, budget)?.ok_or("a loop skips iterations")?);
    disjoint.disjuncts().iter().map(plain).collect()
}
