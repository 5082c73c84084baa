//! Takes each op to its rules.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;

use super::{Conversion, Converter, Rule, Scope, covers, structure};
use crate::manager::{Culprit, Settings, catch_panic};

/// How many rules may follow one another, each on an op that the last one built.
const MAX_CHAIN_LENGTH: usize = 64;

/// An op that should have gone.
pub(super) struct Leftover {
    pub(super) op: OpName,
    pub(super) loc: Loc,
    pub(super) reasons: Vec<String>,
}

pub(super) fn convert(conversion: &Conversion<'_>, ir: &mut Ir) -> Result<Vec<Leftover>> {
    convert_scopes(conversion, ir, conversion.scope)
}

fn convert_scopes(conversion: &Conversion<'_>, ir: &mut Ir, scope: Scope) -> Result<Vec<Leftover>> {
    let was_tracking = ir.track_changes(true);
    let mut driver = Driver {
        conversion,
        cx: Converter::new(conversion, ir.root()),
        settings: Settings::of(ir),
        known: FxHashSet::default(),
        stuck: FxHashSet::default(),
        is_illegal: FxHashMap::default(),
        left: Vec::new(),
    };
    let outcome = driver.run(ir, scope);
    driver.cx.finish(ir);
    ir.track_changes(was_tracking);
    outcome?;
    let inner = match scope {
        Scope::Root => ir.isolated_children(ir.root()),
        Scope::Within(op) => ir.isolated_children(op),
        Scope::Only(_) => Vec::new(),
    };
    if inner.is_empty() {
        return Ok(driver.left);
    }
    let each = |ir: &mut Ir, _| catch_panic(ir, |ir| convert_scopes(conversion, ir, Scope::Root));
    for left in ir.for_each_isolated(&inner, each) {
        driver.left.extend(left.unwrap_or_else(|panic| panic.resume())?);
    }
    Ok(driver.left)
}

struct Driver<'a> {
    conversion: &'a Conversion<'a>,
    cx: Converter<'a>,
    settings: Settings,
    /// The ops that have been queued, and those that must not be.
    known: FxHashSet<Op>,
    stuck: FxHashSet<Op>,
    /// Spares comparing the names again.
    is_illegal: FxHashMap<OpName, bool>,
    left: Vec<Leftover>,
}

impl<'a> Driver<'a> {
    fn run(&mut self, ir: &mut Ir, scope: Scope) -> Result {
        let root = match scope {
            Scope::Root => ir.root(),
            Scope::Within(op) => op,
            Scope::Only(op) => return self.visit(ir, op).map(drop),
        };
        let is_backwards = self.conversion.is_backwards;
        let walk = if is_backwards { ir.walk_post(root) } else { ir.walk(root) };
        let mut pending: Vec<(Op, usize)> = walk
            .skip_isolated()
            .filter(|&op| op != root || op == ir.root())
            .map(|op| (op, 0))
            .collect();
        if !is_backwards {
            pending.reverse();
        }
        self.known.extend(pending.iter().map(|it| it.0));
        let mut chain: Vec<&Rule<'_>> = Vec::new();
        while let Some((op, depth)) = pending.pop() {
            if !ir.contains(op) {
                continue;
            }
            let name = ir.name(op);
            let loc = ir.loc(op);
            let casts = self.cx.casts.len();
            let rule = self.visit(ir, op)?;
            self.known.extend(self.cx.casts[casts..].iter().map(|&cast| Op::from(cast)));
            let mut built: SmallVec<[Op; 8]> = ir.take_touched().collect();
            // The op that defines an operand is touched too, and may lie outside.
            let is_inside = |it: Op| {
                root == ir.root() || it != root && ir.contains(it) && ir.encloses(root, it)
            };
            built.retain(|it| is_inside(*it) && self.known.insert(*it));
            let Some(rule) = rule else { continue };
            chain.truncate(depth);
            chain.push(rule);
            if depth == MAX_CHAIN_LENGTH {
                let mut labels = Vec::from_iter(chain[depth / 2..].iter().map(|it| it.label()));
                labels.sort();
                labels.dedup();
                let text =
                    format!("'{name}' op is converted without end, by {}", labels.join(" and "));
                return Err(Diagnostic::error(loc, text));
            }
            self.settings.keep_going()?;
            if self.settings.verify_each_rewrite {
                let mut alive = built.iter().filter(|&&it| ir.contains(it));
                let blame = |fault: Diagnostic| {
                    fault.note(loc, format_args!("{} built it, for this '{name}'", rule.label()))
                };
                alive.try_for_each(|&it| self.verify_built(ir, it)).map_err(blame)?;
            }
            pending.extend(built.into_iter().rev().map(|it| (it, depth + 1)));
        }
        Ok(())
    }

    /// The inside of an op with regions is still to be converted, so it may not yet suit the op.
    fn verify_built(&self, ir: &Ir, op: Op) -> Result {
        let refers_out = ir.attr_values(op).any(|it| matches!(it.kind(), AttrKind::Symbol(_)));
        if ir.regions(op).is_empty() && !refers_out { ir.verify_op(op) } else { Ok(()) }
    }

    /// Converts an op, and returns the rule if it was by one.
    fn visit(&mut self, ir: &mut Ir, op: Op) -> Result<Option<&'a Rule<'a>>> {
        if self.conversion.legal.iter().any(|is_legal| is_legal(ir, op)) {
            return Ok(None);
        }
        let name = ir.name(op);
        let loc = ir.loc(op);
        let mut reasons = Vec::new();
        let rules = if op == ir.root() { None } else { self.conversion.rules.get(&name) };
        for rule in rules.into_iter().flatten() {
            match (Culprit { by: rule.name, op: name, loc }).during(|| self.apply(ir, op, rule))? {
                None => return Ok(Some(rule)),
                Some(reason) => reasons.push((rule, reason)),
            }
        }
        let parent_is_stuck =
            !self.stuck.is_empty() && ir.parent_op(op).is_some_and(|it| self.stuck.contains(&it));
        if parent_is_stuck && ir.has_trait(op, Trait::Terminator) && ir.successors(op).len() == 0 {
            return Ok(None);
        }
        let is_illegal =
            self.is_illegal.entry(name).or_insert_with(|| covers(&self.conversion.illegal, name));
        let obstacle = if op != ir.root() && *is_illegal {
            Some("there is no rule for it".into())
        } else if self.conversion.types.is_empty() {
            None
        } else {
            structure::retype(ir, op, &mut self.cx).err()
        };
        if let Some(obstacle) = obstacle {
            let declined =
                |(rule, why): &(&Rule<'_>, _)| format!("{} declined: {why}", rule.label());
            let reasons = if reasons.is_empty() {
                vec![obstacle]
            } else {
                reasons.iter().map(declined).collect()
            };
            self.stuck.insert(op);
            self.left.push(Leftover { op: name, loc, reasons });
        }
        Ok(None)
    }

    /// Returns the reason if the rule declines.
    fn apply(&mut self, ir: &mut Ir, op: Op, rule: &Rule<'_>) -> Result<Option<String>> {
        let own_revision = |ir: &Ir, cx: &Converter<'_>| ir.revision() - cx.cast_revisions;
        let revision = own_revision(ir, &self.cx);
        ir.focus(op);
        self.cx.op = op;
        match (rule.build)(op, ir, &mut self.cx) {
            Ok(new) => {
                // In a graph region, an op may stand for nothing but its own result.
                let is_circular = new.iter().any(|&it| ir.defining_op(it) == Some(op));
                ensure!(ir, op, !is_circular, "depends on its own result");
                self.cx.replace(ir, op, &new);
                Ok(None)
            }
            Err(reason) => {
                let is_clean = own_revision(ir, &self.cx) == revision;
                assert!(is_clean, "{} changed the IR and then declined: {reason}", rule.label());
                Ok(Some(reason))
            }
        }
    }
}
