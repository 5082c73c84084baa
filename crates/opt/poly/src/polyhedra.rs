//! Conjunctions without divisions, seen as lists of walls: forms that are at least 0.

use xopt_presburger::{Budget, Conjunction, Linear};

use crate::Attempt;

pub(crate) fn walls(piece: &Conjunction) -> Vec<Linear> {
    let both_ways = piece.equalities().iter().flat_map(|form| [form.clone(), -form.clone()]);
    both_ways.chain(piece.inequalities().iter().cloned()).collect()
}

pub(crate) fn from_walls<'a>(
    vars: usize,
    walls: impl IntoIterator<Item = &'a Linear>,
) -> Conjunction {
    let mut piece = Conjunction::universe(vars);
    walls.into_iter().for_each(|wall| piece.add_inequality(wall.clone()));
    piece
}

/// The walls of a polyhedron's rational shadow on the variables that `keeps` picks.
pub(crate) fn project(
    piece: &Conjunction,
    keeps: impl Fn(usize) -> bool,
    budget: &Budget,
) -> Attempt<Vec<Linear>> {
    let (mut order, dropped): (Vec<usize>, Vec<usize>) =
        (0..piece.vars()).partition(|&var| keeps(var));
    let kept = order.len();
    let mut places = vec![0; piece.vars()];
    order.extend(dropped);
    order.iter().enumerate().for_each(|(place, &var)| places[var] = place);
    let shadow = piece.embed(piece.vars(), |var| places[var]).shadow(kept..piece.vars(), budget)?;
    Ok(walls(&shadow).iter().map(|wall| wall.rename(|place| order[place])).collect())
}

/// The walls that do not follow from the others and from `context`.
pub(crate) fn needed(
    vars: usize,
    mut walls: Vec<Linear>,
    context: &[Linear],
    budget: &Budget,
) -> Attempt<Vec<Linear>> {
    walls.retain(|wall| !context.contains(wall));
    // Of walls that imply one another, the simplest stays.
    walls.sort_by_key(|wall| wall.terms().count());
    for index in (0..walls.len()).rev() {
        let wall = walls.remove(index);
        if !from_walls(vars, walls.iter().chain(context)).implies(&wall, budget)? {
            walls.insert(index, wall);
        }
    }
    Ok(walls)
}

/// The points on the other side of a wall.
pub(crate) fn beyond(wall: &Linear) -> Linear {
    -wall.clone() - 1
}
