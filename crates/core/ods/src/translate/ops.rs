//! Ops.

use xopt_format::{Arity, FieldRef, Format, Slot, TypeRules};
use xopt_ir::define::Blocks;
use xopt_ir::{Dialects, EffectKind, Trait};

use super::constraints::{Translated, parameter};
use super::names::Names;
use super::predicates::{Term, Writer};
use super::samples::Sampler;
use super::{Translator, doc_comment, field_text, macro_call, struct_text};
use crate::classes::op_class;
use crate::gap::{Missing, one_line};
use crate::import::{ImportedOp, Member, cpp_name, fields_of, short_forms, typed_field};

/// An op that is being written. Its lists have an entry for each of its members.
struct Draft<'a, 'r> {
    op: &'a ImportedOp<'r>,
    idents: Vec<String>,
    markers: Vec<Vec<String>>,
    arguments: Vec<String>,
    /// What the macro will know of its types.
    rules: TypeRules,
    /// Functions and implementations that follow its struct.
    items: String,
}

impl Draft<'_, '_> {
    fn index(&self, field: FieldRef) -> usize {
        let index = self.op.members.iter().position(|it| it.typed() == Some(field));
        index.expect("a field is one of the members")
    }
}

impl<'r> Translator<'_, 'r> {
    /// Gives the text of their test.
    pub(super) fn write_ops(&mut self, loaded: &Dialects) -> String {
        let ops = Vec::from_iter(self.importer.ops.iter().filter(|op| self.is_own(op.def.name)));
        for op in &ops {
            let name =
                self.items.item(&format!("{}_Op", op_class(op.record).trim_end_matches("Op")));
            self.ops.insert(op.def.name, name);
        }
        let kinds = self.importer.kinds.iter().filter(|it| self.kinds.contains_key(&it.1));
        let mut sampler = Sampler::new(loaded, kinds.map(|(class, kind)| (class.is_type, *kind)));
        for op in ops {
            let has_format = self.write_op(op);
            sampler.add(op.def, has_format);
        }
        sampler.finish()
    }

    /// Tells whether it has its custom form.
    fn write_op(&mut self, op: &ImportedOp<'r>) -> bool {
        let mut names = Names::of_fields();
        let ident = |member: &Member<'_>| match (member.name, member.slot) {
            ("", Slot::Types(_)) => names.field("result"),
            ("", _) => names.field("operand"),
            (name, _) => names.field(name),
        };
        let mut draft = Draft {
            op,
            idents: op.members.iter().map(ident).collect(),
            markers: op.members.iter().map(summary_of).collect(),
            arguments: vec![format!("name = {:?}", op.def.name)],
            rules: TypeRules::default(),
            items: String::new(),
        };
        self.add_traits(&mut draft);
        self.add_checks(&mut draft);
        self.add_effects(&mut draft);
        let format = op.def.format.and_then(|text| Format::compile(text, &fields_of(op.def)).ok());
        let mut has_format = format.is_some() && op.def.print.is_none();
        let mut fields = String::new();
        for (index, member) in op.members.iter().enumerate() {
            let Translated(ty, is_exact) = self.field_type(&mut draft, index);
            let slot = if let Slot::Operands(group) = member.slot {
                Slot::Types(FieldRef::Operand(group))
            } else {
                member.slot
            };
            has_format &= is_exact
                || format.as_ref().is_some_and(|it| !short_forms(&it.steps).contains(&slot));
            let markers = std::mem::take(&mut draft.markers[index]);
            fields += &field_text(&draft.idents[index], member.name, markers, &ty);
        }
        has_format &=
            format.is_some_and(|it| it.infer(&fields_of(op.def), &draft.rules).1.is_empty());

        let mut text = doc_comment(op.record, "///");
        let written = one_line(op.record.string("assemblyFormat"));
        if has_format {
            draft.arguments.push(format!("format = {written:?}"));
        } else if !written.is_empty() {
            text += &format!("// TODO: format = {written:?}\n");
            if op.def.format.is_some() {
                self.leaves_out(op.def.name, op.record, Missing::Parser, &written);
            }
        }
        text += &macro_call("op", &draft.arguments);
        self.text.ops += &(text + &struct_text(&self.ops[op.def.name], &fields) + &draft.items);
        has_format
    }

    fn field_type(&mut self, draft: &mut Draft<'_, 'r>, index: usize) -> Translated<String> {
        let op = draft.op;
        let member = &op.members[index];
        let with_arity = |one: &str, many: &str, argument: &str| match member.arity {
            Arity::One => format!("{one}{argument}"),
            Arity::Optional => format!("Option<{one}{argument}>"),
            Arity::Many => format!("{many}{argument}"),
        };
        let (field, role, constraint) = match member.slot {
            Slot::Operands(group) => {
                (FieldRef::Operand(group), "Operand", op.def.operands[group].constraint)
            }
            Slot::Types(field @ FieldRef::Result(group)) => {
                (field, "Output", op.def.results[group].constraint)
            }
            Slot::Prop(slot) => {
                let Translated(form, is_exact) = self.attribute_form(op, member);
                let (markers, ty) = form.field(&op.def.props[slot]);
                draft.markers[index].extend(markers);
                return Translated(ty, is_exact);
            }
            Slot::Regions(group) => {
                let blocks = op.def.regions[group].constraint;
                if blocks != Blocks::One
                    && member.constraint.name() != "AnyRegion"
                    && member.arity == Arity::One
                {
                    self.leaves_out(
                        op.def.name,
                        op.record,
                        Missing::Predicate,
                        member.constraint.string("summary"),
                    );
                }
                let ty = match (blocks, member.arity) {
                    (Blocks::One, _) => with_arity("Body", "Bodies", ""),
                    (Blocks::OneIfWritten, Arity::One) => "Option<Body>".into(),
                    _ => with_arity("Region", "Regions", ""),
                };
                return Translated(ty, true);
            }
            _ => return Translated(with_arity("Successor", "Successors", ""), true),
        };
        draft.rules.fixed.extend(constraint.only.map(|_| field));
        let Translated(name, is_exact) = self.type_constraint(op, member);
        Translated(with_arity(role, &format!("{role}s"), &format!("<{name}>")), is_exact)
    }

    fn add_traits(&mut self, draft: &mut Draft<'_, 'r>) {
        let ImportedOp { def, record, traits, .. } = draft.op;
        let stricter = [Trait::SameOperandsAndResultType, Trait::SameOperandsAndResultShape];
        let mut held = def.op_name().traits();
        held.extend(
            stricter
                .into_iter()
                .filter(|&it| traits.has(&format!("{it:?}")) && !def.op_name().has_trait(it)),
        );
        if !held.is_empty() {
            let names = Vec::from_iter(held.iter().map(|it| format!("{it:?}")));
            draft.arguments.push(format!("traits({})", names.join(", ")));
        }
        if held.contains(&Trait::SameOperandsAndResultType) {
            draft.rules.same.push(fields_of(def).values().collect());
        }
        if held.contains(&Trait::SameTypeOperands) {
            draft.rules.same.push((0..def.operands.len()).map(FieldRef::Operand).collect());
        }
        for set in def.same_types {
            let idents =
                Vec::from_iter(set.iter().map(|&field| &*draft.idents[draft.index(field)]));
            draft.arguments.push(format!("same_type({})", idents.join(", ")));
            draft.rules.same.push(set.to_vec());
        }
        for (ops, open, close) in
            [(def.parents, "parents(", ")"), (def.terminator.as_slice(), "terminator = ", "")]
        {
            match ops.iter().map(|op| self.ops.get(op).cloned()).collect::<Option<Vec<_>>>() {
                Some(structs) if structs.is_empty() => {}
                Some(structs) => {
                    draft.arguments.push(format!("{open}{}{close}", structs.join(", ")))
                }
                None => self.leaves_out(
                    def.name,
                    *record,
                    Missing::Trait,
                    &format!("{open}{}{close}", ops.join(", ")),
                ),
            }
        }
        let varying = def.operands.iter().filter(|it| it.arity != Arity::One).count();
        match (def.segmented, varying) {
            (false, 2..) => draft.arguments.push("equal_operand_groups".into()),
            (true, ..2) => draft.arguments.push("operand_segments".into()),
            _ => {}
        }
        if def.result_segmented {
            draft.arguments.push("result_segments".into());
        }
    }

    /// Writes each of its predicates as a rule for a type, or else as a line of its verifier.
    fn add_checks(&mut self, draft: &mut Draft<'_, 'r>) {
        let op = draft.op;
        let names = Vec::from_iter(op.members.iter().map(|it| (it.name, it.slot)));
        let scope = self.importer.scope(op.record.string("cppNamespace"));
        let prefix = Names::of_fields().field(op_class(op.record).trim_end_matches("Op"));
        let prefix = prefix.trim_end_matches('_');
        let mut lines = String::new();
        for &(record, _) in &op.traits.checks {
            let summary = one_line(record.string("summary"));
            if !record.is_a("PredTrait") {
                let (name, _) = cpp_name(record);
                if !["SameOperandsAndResultType", "SameOperandsAndResultShape"].contains(&name) {
                    self.leaves_out(op.def.name, op.record, Missing::Trait, name);
                }
                continue;
            }
            if let [Some(source), Some(target)] =
                ["lhs", "rhs"].map(|it| typed_field(&op.members, record.string(it)))
                && draft.rules.derived.iter().all(|rule| rule.0 != target)
                && let Some(ty) = Writer::about(Term::Type("ty".into()))
                    .type_term(&scope.parse(record.string("transformer")))
            {
                let index = draft.index(target);
                let mut rule = draft.idents[draft.index(source)].clone();
                if ty != "ty" {
                    let function =
                        format!("{prefix}_{}_type", draft.idents[index].trim_end_matches('_'));
                    let parameter = parameter("ty", &ty);
                    draft.items +=
                        &format!("fn {function}({parameter}: Type) -> Type {{\n    {ty}\n}}\n\n");
                    rule = format!("{function}({rule})");
                }
                draft.markers[index].push(format!("#[ty({rule}, {summary:?})]"));
                draft.rules.derived.push((target, source));
                continue;
            }
            let singles =
                op.members.iter().zip(&draft.idents).filter(|it| it.0.arity == Arity::One);
            let values =
                singles.filter(|it| matches!(it.0.slot, Slot::Operands(_) | Slot::Types(_)));
            let mut writer = Writer::about(Term::Other);
            writer.helpers = std::mem::take(&mut self.text.helpers);
            writer.fields = values
                .map(|(it, ident)| (it.slot, Term::Ssa(format!("ir.ty(op.{ident}(ir))"))))
                .collect();
            let test = writer.predicate(&scope.with_fields(&names).predicate(record), 8);
            self.text.helpers = writer.helpers;
            if writer.is_weaker {
                self.leaves_out(op.def.name, op.record, Missing::Predicate, &summary);
            }
            let message =
                format!("failed to verify that {}", summary.replace('{', "{{").replace('}', "}}"));
            lines +=
                &format!("    let holds = {test};\n    ensure!(ir, op, holds, {message:?});\n");
        }
        if !lines.is_empty() {
            let name = &self.ops[op.def.name];
            draft.arguments.push(format!("verify = {name}::verify"));
            let body: String = lines.lines().map(|line| format!("    {line}\n")).collect();
            draft.items += &format!(
                "impl {name} {{\n    fn verify(op: Self, ir: &Ir) -> Result {{\n{body}        Ok(())\n    }}\n}}\n\n"
            );
        }
    }

    fn add_effects(&self, draft: &mut Draft<'_, 'r>) {
        let op = draft.op;
        for &(kind, field) in op.def.effects {
            let marker = match kind {
                EffectKind::Read => "#[reads]",
                EffectKind::Allocate => "#[allocates]",
                EffectKind::Free => "#[frees]",
                _ => "#[writes]",
            };
            let index = draft.index(field);
            if !draft.markers[index].iter().any(|it| it == marker) {
                draft.markers[index].push(marker.into());
            }
        }
        let effects = &op.traits.effects;
        if !effects.is_in_cpp && !effects.anywhere.is_empty() {
            let list = effects
                .anywhere
                .iter()
                .map(|kind| format!("Effect::anywhere(EffectKind::{kind:?})"));
            draft.items += &format!(
                "#[interface]\nimpl MemoryEffects for {} {{\n    fn effects(&self, _: &Ir) -> Effects {{\n        \
                 Effects::from_iter([{}])\n    }}\n}}\n\n",
                self.ops[op.def.name],
                Vec::from_iter(list).join(", ")
            );
        }
    }
}

/// The doc comment that an `Arg` or a `Res` gives its field.
fn summary_of(member: &Member<'_>) -> Vec<String> {
    let summary = one_line(member.written.string("summary"));
    if member.written.is_a("OpVariable") && !summary.is_empty() {
        vec![format!("/// {summary}")]
    } else {
        Vec::new()
    }
}
