//! Holds an op to its definition: counts, attribute forms, type constraints and traits.

use std::ops::Range;

use smallvec::SmallVec;

use crate::define::{Arity, Blocks, Constraint, Field, FieldRef, OpDef, Presence, group_range};
use crate::{Ir, Op, Result, Trait, Type, TypeKind, ensure};

pub(super) fn verify(ir: &Ir, op: Op) -> Result {
    let data = ir.data(op);
    if !data.name.is_registered() {
        return Ok(());
    }
    let subject = Subject::new(ir, op);
    let operands = subject.operands;
    subject.counts(subject.def.results)?;
    placement(ir, op)?;
    subject.inputs()?;
    subject.segments(
        "result",
        subject.def.result_segments_slot(),
        subject.def.results,
        subject.types.len() - operands,
    )?;
    subject.constraints(
        "result",
        subject.def.results,
        FieldRef::Result,
        operands..subject.types.len(),
    )?;
    if data.control.is_some() {
        regions(ir, op)?;
    }
    subject.type_relations()?;
    subject.shapes()?;
    let (inputs, outputs) = subject.types.split_at(operands);
    match ir.operator(op) {
        Some(operator) if !operator.admits(inputs, outputs) => {
            Err(ir.error(op, format_args!("has operands or results that do not suit {operator:?}")))
        }
        _ => Ok(()),
    }
}

/// Checks the attributes and operands of an op that has no results yet.
pub(crate) fn verify_inputs(ir: &Ir, op: Op) -> Result {
    let subject = Subject::new(ir, op);
    subject.counts(&[])?;
    subject.inputs()
}

pub(super) fn placement(ir: &Ir, op: Op) -> Result {
    let parents = ir.name(op).def().parents;
    let is_listed = |parent| parents.contains(&ir.name(parent).as_str());
    if !parents.is_empty() && !ir.parent_op(op).is_some_and(is_listed) {
        let choice = if parents.len() > 1 { "to be one of " } else { "" };
        return Err(
            ir.error(op, format_args!("expects parent op {choice}'{}'", parents.join(", ")))
        );
    }
    let is_misplaced = ir.has_trait(op, Trait::Terminator)
        && (ir.next_op(op).is_some() || ir.parent_block(op).is_none());
    ensure!(ir, op, !is_misplaced, "must be the last operation in the parent block");
    Ok(())
}

pub(super) fn regions(ir: &Ir, op: Op) -> Result {
    let def = ir.name(op).def();
    let regions = ir.regions(op);
    for (group, field) in def.regions.iter().enumerate() {
        for index in group_range(def.regions, group, regions.len()) {
            let (entry, only) = (ir.entry_block(regions[index]), ir.only_block(regions[index]));
            let one_at_most = field.constraint != Blocks::Any || def.terminator.is_some();
            ensure!(
                ir,
                op,
                !one_at_most || entry == only,
                "expects region #{index} to have 0 or 1 blocks"
            );
            ensure!(
                ir,
                op,
                field.constraint != Blocks::One || only.is_some(),
                "region #{index} ('{}') failed to verify constraint: region with 1 blocks",
                field.name
            );
            let Some(entry) = entry else { continue };
            if ir.has_trait(op, Trait::NoRegionArguments) && !ir.args(entry).is_empty() {
                let which = if regions.len() > 1 { format!(" #{index}") } else { String::new() };
                return Err(ir.error(op, format_args!("region{which} should have no arguments")));
            }
            let Some(wanted) = def.terminator else { continue };
            let Some(last) = ir.last_op(entry) else {
                return Err(ir.error(op, "expects a non-empty block"));
            };
            if ir.name(last).as_str() != wanted {
                let text =
                    format!("expects regions to end with '{wanted}', found '{}'", ir.name(last));
                let hint = format!(
                    "in custom textual format, the absence of terminator implies '{wanted}'"
                );
                return Err(ir.error(op, text).note(ir.loc(op), hint));
            }
        }
    }
    Ok(())
}

struct Subject<'a> {
    ir: &'a Ir,
    op: Op,
    def: &'static OpDef,
    /// Of the operands, then of the results.
    types: SmallVec<[Type; 8]>,
    operands: usize,
}

/// The least count that the fields allow, and whether it is the only one, if `count` is wrong.
#[inline]
fn wrong_count<T>(fields: &[Field<T>], count: usize) -> Option<(usize, bool)> {
    let least = fields.iter().filter(|field| field.arity == Arity::One).count();
    let exact = least == fields.len();
    (count < least || exact && count > least).then_some((least, exact))
}

impl Subject<'_> {
    fn new(ir: &Ir, op: Op) -> Subject<'_> {
        let mut types = SmallVec::new();
        ir.operands(op).for_each(|operand| types.push(ir.ty(operand)));
        let operands = types.len();
        ir.results(op).for_each(|result| types.push(ir.ty(result)));
        Subject { ir, op, def: ir.name(op).def(), types, operands }
    }

    fn inputs(&self) -> Result {
        self.props()?;
        self.segments("operand", self.def.segments_slot(), self.def.operands, self.operands)?;
        self.constraints("operand", self.def.operands, FieldRef::Operand, 0..self.operands)
    }

    #[inline]
    fn has(&self, wanted: Trait) -> bool {
        self.def.op_name().has_trait(wanted)
    }

    fn counts(&self, result_fields: &[Field<Constraint>]) -> Result {
        let (ir, op, def) = (self.ir, self.op, self.def);
        let data = ir.data(op);
        let results = self.types.len() - self.operands;
        let successors = data.successors().len as usize;
        let fault =
            |wrong: Option<(usize, bool)>, noun: &'static str| wrong.map(|wrong| (wrong, noun));
        let wrong = fault(wrong_count(def.regions, data.regions().len()), "region")
            .or_else(|| fault(wrong_count(result_fields, results), "result"))
            .or_else(|| fault(wrong_count(def.successors, successors), "successor"))
            .or_else(|| fault(wrong_count(def.operands, self.operands), "operand"));
        let Some((wrong, noun)) = wrong else { return Ok(()) };
        let found = self.operands;
        let text = match (wrong, noun) {
            ((1, true), "successor") => format!("requires 1 successor but found {successors}"),
            ((n, true), "successor") => format!("requires {n} successors but found {successors}"),
            ((n, false), "successor") => {
                format!("requires at least {n} successors but found {successors}")
            }
            ((0, _), _) => format!("requires zero {noun}s"),
            ((1, true), "operand") => "requires a single operand".into(),
            ((1, true), _) => format!("requires one {noun}"),
            ((n, true), "operand") => format!("expected {n} operands, but found {found}"),
            ((n, false), "operand") => format!("expected {n} or more operands, but found {found}"),
            ((n, true), _) => format!("expected {n} {noun}s"),
            ((n, false), _) => format!("expected {n} or more {noun}s"),
        };
        Err(ir.error(op, text))
    }

    fn props(&self) -> Result {
        let (ir, op) = (self.ir, self.op);
        for (slot, prop) in self.def.props.iter().enumerate() {
            let name = prop.name;
            let summary = prop.property.summary;
            match ir.stored_prop(op, slot) {
                Some(attr) => {
                    ensure!(
                        ir,
                        op,
                        (prop.property.admits)(attr),
                        "attribute '{name}' failed to satisfy constraint: {summary}"
                    );
                }
                None => ensure!(
                    ir,
                    op,
                    prop.presence != Presence::Required,
                    "requires attribute '{name}'"
                ),
            }
        }
        Ok(())
    }

    fn segments(
        &self,
        noun: &str,
        slot: Option<usize>,
        fields: &[Field<Constraint>],
        count: usize,
    ) -> Result {
        let Subject { ir, op, def, .. } = *self;
        let Some(slot) = slot else { return Ok(()) };
        let name = def.props[slot].name;
        let wanted = fields.len();
        let Some(sizes) = ir.prop(op, slot).and_then(crate::Attr::as_segment_sizes) else {
            return Err(ir.error(op, format_args!(
                "{noun} count ({count}) does not match with the total size (0) specified in attribute '{name}'"
            )));
        };
        ensure!(
            ir,
            op,
            sizes.len() == wanted,
            "'{name}' attribute for specifying {noun} segments must have {wanted} elements, but got {}",
            sizes.len()
        );
        ensure!(
            ir,
            op,
            sizes.iter().all(|&size| size >= 0),
            "'{name}' attribute cannot have negative elements"
        );
        let total: i64 = sizes.iter().sum();
        ensure!(
            ir,
            op,
            total == count as i64,
            "{noun} count ({count}) does not match with the total size ({total}) specified in attribute '{name}'"
        );
        Ok(())
    }

    /// Where the types of an operand or result field are in `self.types`.
    #[inline]
    fn range(&self, field: FieldRef) -> Range<usize> {
        match field {
            FieldRef::Operand(group) if self.def.segmented => self.ir.operand_group(self.op, group),
            FieldRef::Operand(group) => group_range(self.def.operands, group, self.operands),
            FieldRef::Result(group) => {
                let range = self.ir.result_range(self.op, group);
                range.start + self.operands..range.end + self.operands
            }
            FieldRef::Prop(_) => 0..0,
        }
    }

    fn types_of(&self, field: FieldRef) -> impl Iterator<Item = Type> {
        let of_attr =
            if let FieldRef::Prop(slot) = field { self.ir.prop(self.op, slot) } else { None };
        self.types[self.range(field)].iter().copied().chain(of_attr.and_then(|attr| attr.ty()))
    }

    #[inline]
    fn constraints(
        &self,
        noun: &str,
        fields: &[Field<Constraint>],
        at: fn(usize) -> FieldRef,
        all: Range<usize>,
    ) -> Result {
        let ir = self.ir;
        let op = self.op;
        let base = all.start;
        let mut end = base;
        for (group, field) in fields.iter().enumerate() {
            let range = self.range(at(group));
            let start = range.start - base;
            let len = range.len();
            let (wanted, fits) = match field.arity {
                Arity::One => ("1", len == 1),
                Arity::Optional => ("0 or 1", len <= 1),
                Arity::Many => ("", true),
            };
            ensure!(
                ir,
                op,
                fits,
                "{noun} group starting at #{start} requires {wanted} element, but found {len}"
            );
            end = range.end;
            for (index, &ty) in (start..).zip(&self.types[range]) {
                ensure!(
                    ir,
                    op,
                    (field.constraint.admits)(ty),
                    "{noun} #{index} must be {}{}, but got '{ty}'",
                    if field.arity == Arity::Many { "variadic of " } else { "" },
                    field.constraint.summary
                );
            }
        }
        ensure!(ir, op, end == all.end, "has {noun} groups of unequal size");
        Ok(())
    }

    fn type_relations(&self) -> Result {
        let (ir, op, def) = (self.ir, self.op, self.def);
        for group in def.same_types {
            let mut types = group.iter().flat_map(|&field| self.types_of(field));
            let first = types.next();
            if types.any(|ty| Some(ty) != first) {
                let names: Vec<&str> = group.iter().map(|&field| def.field_name(field)).collect();
                let names = names.join(", ");
                return Err(ir.error(
                    op,
                    format_args!("failed to verify that all of {{{names}}} have same type"),
                ));
            }
        }
        for rule in def.derived {
            let Some(source) = self.types_of(rule.source).next() else { continue };
            let wanted = (rule.derive)(source);
            let holds = self.types_of(rule.target).all(|ty| Some(ty) == wanted);
            ensure!(ir, op, holds, "failed to verify that {}", rule.rule);
        }
        let all_equal = |types: &[Type]| types.iter().all(|ty| *ty == types[0]);
        if self.has(Trait::SameTypeOperands) {
            ensure!(
                ir,
                op,
                all_equal(&self.types[..self.operands]),
                "requires all operands to have the same type"
            );
        }
        if self.has(Trait::SameOperandsAndResultType) {
            ensure!(
                ir,
                op,
                all_equal(&self.types),
                "requires the same type for all operands and results"
            );
        }
        Ok(())
    }

    fn shapes(&self) -> Result {
        let (ir, op) = (self.ir, self.op);
        let Some(&first) = self.types.iter().find(|ty| ty.is_shaped()) else { return Ok(()) };
        let same_shape =
            |ty: &Type| ty.has_compatible_shape(first) && ty.is_scalable() == first.is_scalable();
        if self.has(Trait::SameOperandsAndResultShape) {
            ensure!(
                ir,
                op,
                self.types.iter().all(same_shape),
                "requires the same shape for all operands and results"
            );
        }
        let has_lanes =
            |ty: &&Type| matches!(ty.kind(), TypeKind::Vector { .. } | TypeKind::Tensor { .. });
        let (true, Some(&first)) =
            (self.has(Trait::Elementwise), self.types.iter().find(has_lanes))
        else {
            return Ok(());
        };
        let (operands, results) = self.types.split_at(self.operands);
        let any_lanes = |types: &[Type]| types.iter().any(|ty| has_lanes(&ty));
        ensure!(
            ir,
            op,
            any_lanes(operands),
            "if a result is non-scalar, then at least one operand must be non-scalar"
        );
        ensure!(
            ir,
            op,
            any_lanes(results),
            "if an operand is non-scalar, then there must be at least one non-scalar result"
        );
        ensure!(
            ir,
            op,
            results.iter().all(|ty| has_lanes(&ty)),
            "if an operand is non-scalar, then all results must be non-scalar"
        );
        let alike = |ty: &Type| {
            ty.is_vector() == first.is_vector()
                && ty.rank().is_some() == first.rank().is_some()
                && ty.has_compatible_shape(first)
                && ty.scalable_dims() == first.scalable_dims()
        };
        let holds = self.types.iter().filter(has_lanes).all(alike);
        ensure!(
            ir,
            op,
            holds,
            "all non-scalar operands/results must have the same shape and base type"
        );
        Ok(())
    }
}
