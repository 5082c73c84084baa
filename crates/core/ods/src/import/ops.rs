//! Ops: their fields, their verifiers, and the hooks that a crate has supplied.

use xopt_format::{Arity, Slot};
use xopt_ir::define::{Blocks, Constraint, Field, Hook, OpDef, PropField, keep};
use xopt_ir::{Ir, Op, Trait, ensure};
use xopt_tablegen::Record;

use super::effects::is_on_memory;
use super::members::{Member, members};
use super::traits::Traits;
use super::{Importer, Subject, documentation, kept, origin};
use crate::classes::op_name;
use crate::cpp::Value;
use crate::gap::Missing;
use crate::hooks::{Code, Verify};

/// The fields that promise C++, and what that is.
const PROMISES: [(&str, Missing); 5] = [
    ("hasVerifier", Missing::Verifier),
    ("hasRegionVerifier", Missing::Verifier),
    ("hasFolder", Missing::Fold),
    ("hasCanonicalizer", Missing::Pattern),
    ("hasCanonicalizeMethod", Missing::Pattern),
];

pub(crate) struct ImportedOp<'r> {
    pub(crate) record: Record<'r>,
    pub(crate) members: Vec<Member<'r>>,
    pub(crate) traits: Traits<'r>,
    pub(crate) def: &'static OpDef,
}

impl<'r> Importer<'r> {
    pub(super) fn define_op(&mut self, record: Record<'r>) {
        let namespace = record.string("cppNamespace");
        let mut subject = Subject { name: op_name(record), record, namespace, gaps: Vec::new() };
        let members = members(record);
        let mut traits = self.traits(&members, &mut subject);
        for member in &members {
            for effect in member.written.records_in("decorators").filter(|&it| is_on_memory(it)) {
                traits.effects.add(effect, member.typed());
            }
        }
        for (field, missing) in PROMISES.into_iter().filter(|it| record.flag(it.0)) {
            subject.lacks_in(field, missing, field);
        }

        let mut def = OpDef::new(kept(&subject.name), origin(record));
        def.doc = documentation(record).leak();
        def.traits = traits.bits;
        def.parents = traits.parents.clone().leak();
        def.terminator = traits.terminator;
        def.same_types = traits.same_types.clone().leak();
        def.formulas = traits.formulas.clone().leak();
        let mut checks = self.add_fields(&members, &traits, &mut def, &mut subject);
        checks.extend(traits.checks.iter().map(|it| it.1));
        if !can_commute(&members) && def.traits & Trait::Commutative as u32 != 0 {
            def.traits &= !(Trait::Commutative as u32);
            subject.lacks(Missing::Trait, "IsCommutative", record.place());
        }
        self.add_hooks(&traits, &mut checks, &mut def, &mut subject);
        if !checks.is_empty() {
            def.verify =
                Some(keep(move |op, ir: &Ir| checks.iter().try_for_each(|check| check(op, ir))));
        }
        if def.parse.is_none() {
            self.add_syntax(&members, &traits, &mut def, &mut subject);
        }
        self.gaps.append(&mut subject.gaps);
        self.ops.push(ImportedOp { record, members, traits, def: keep(def) });
    }

    /// Gives the checks that the fields cannot hold.
    fn add_fields(
        &mut self,
        members: &[Member<'r>],
        traits: &Traits<'r>,
        def: &mut OpDef,
        subject: &mut Subject<'r>,
    ) -> Vec<Verify> {
        let mut operands = Vec::new();
        let mut results = Vec::new();
        let mut props = Vec::new();
        let mut regions = Vec::new();
        let mut successors = Vec::new();
        let mut checks = Vec::new();
        for member in members {
            let record = member.constraint;
            match member.slot {
                Slot::Operands(_) => operands.push(self.value_field(member, "arguments", subject)),
                Slot::Types(_) => results.push(self.value_field(member, "results", subject)),
                Slot::Prop(_) => props.push(self.attribute(record, member.name, subject)),
                Slot::Successors(_) => {
                    subject.lacks_parts_of(
                        "successors",
                        &self.scope(subject.namespace).predicate(record),
                    );
                    successors.push(member.field(()));
                }
                Slot::Regions(_) if record.int("blocks") == Some(1) => {
                    regions.push(member.field(Blocks::One));
                }
                Slot::Regions(group) => {
                    checks.push(self.region_check(member, group, subject));
                    let is_single = traits.has("SingleBlock");
                    regions.push(member.field(if is_single {
                        Blocks::OneIfWritten
                    } else {
                        Blocks::Any
                    }));
                }
            }
        }
        def.result_segmented = traits.has("AttrSizedResultSegments");
        def.segmented = traits.has("AttrSizedOperandSegments");
        if def.result_segmented {
            props.push(PropField::RESULT_SEGMENT_SIZES);
        }
        if def.segmented {
            props.push(PropField::SEGMENT_SIZES);
        }
        def.operands = operands.leak();
        def.results = results.leak();
        def.props = props.leak();
        def.regions = regions.leak();
        def.successors = successors.leak();
        checks
    }

    fn value_field(
        &mut self,
        member: &Member<'r>,
        list: &str,
        subject: &mut Subject<'r>,
    ) -> Field<Constraint> {
        let mut constraint = self.constraint(member.constraint, list, subject);
        // MLIR writes the types of a group in full.
        if member.arity != Arity::One {
            constraint.stripped = None;
        }
        member.field(constraint)
    }

    fn region_check(&self, member: &Member<'r>, group: usize, subject: &mut Subject<'r>) -> Verify {
        let predicate = self.scope(subject.namespace).predicate(member.constraint);
        subject.lacks_parts_of("regions", &predicate);
        let name = kept(member.name);
        let summary = kept(member.constraint.string("summary"));
        // Only the last field can have several.
        let count = if member.arity == Arity::Many { usize::MAX } else { 1 };
        keep(move |op: Op, ir: &Ir| {
            for (index, &region) in ir.regions(op).iter().enumerate().skip(group).take(count) {
                let holds =
                    predicate.allows(Value::List(ir.blocks(region).map(|_| Value::Null).collect()));
                ensure!(
                    ir,
                    op,
                    holds,
                    "region #{index} ('{name}') failed to verify constraint: {summary}"
                );
            }
            Ok(())
        })
    }

    /// Adds its effects and what a crate has supplied, which is then no longer missing.
    fn add_hooks(
        &self,
        traits: &Traits<'r>,
        checks: &mut Vec<Verify>,
        def: &mut OpDef,
        subject: &mut Subject<'r>,
    ) {
        let mut hooks = Vec::new();
        let mut effects = None;
        for code in self.hooks.named(def.name) {
            let supplied = match code {
                Code::Parser(parse, print) => {
                    def.parse = Some(parse);
                    def.print = Some(print);
                    Missing::Parser
                }
                Code::Verifier(verify) => {
                    checks.push(verify);
                    Missing::Verifier
                }
                Code::Inference(infer) => {
                    def.infer = Some(infer);
                    Missing::Inference
                }
                Code::Effects(list) => {
                    effects = Some(list);
                    Missing::Effects
                }
                Code::Rewrite(hook) => {
                    hooks.push(hook);
                    if let Hook::Canonicalize(_) = hook { Missing::Pattern } else { Missing::Fold }
                }
                Code::Directive(..) | Code::Function(_) => continue,
            };
            subject.gaps.retain(|gap| gap.missing != supplied);
        }
        hooks.extend(traits.effects.apply(effects, def, subject));
        def.hooks = hooks.leak();
    }
}

/// The core may put a commutative op's operands in any order, so they must all be alike.
fn can_commute(members: &[Member<'_>]) -> bool {
    let operands = Vec::from_iter(members.iter().filter(|it| matches!(it.slot, Slot::Operands(_))));
    match operands[..] {
        [_] => true,
        [a, b] => [a.arity, b.arity] == [Arity::One; 2] && a.constraint.id() == b.constraint.id(),
        _ => false,
    }
}
