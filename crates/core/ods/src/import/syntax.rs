//! Decides whether an op's custom form works without C++. If not, reading it is an error that says
//! what is missing, and the op is printed in generic form.

use xopt_format::{
    Argument, Arity, Element, FieldRef, Fields, Format, Prop, Slot, Step, TypeRules,
};
use xopt_ir::define::{Directive, Field, Formula, OpDef, OpReader, keep};
use xopt_ir::properties::Flag;
use xopt_ir::{Attr, Ir, Op, OpState, Parser, Printer, Property, Trait};

use super::members::Member;
use super::traits::Traits;
use super::{Importer, Subject, kept};
use crate::gap::{Missing, one_line};
use crate::hooks::Code;

/// What stops the custom form.
type Obstacles = Vec<(Missing, String)>;

impl<'r> Importer<'r> {
    pub(super) fn add_syntax(
        &self,
        members: &[Member<'r>],
        traits: &Traits<'r>,
        def: &mut OpDef,
        subject: &mut Subject<'r>,
    ) {
        let text = kept(&one_line(subject.record.string("assemblyFormat")));
        let (field, obstacles) = if !text.is_empty() {
            ("assemblyFormat", self.add_format(text, members, traits, def, subject).err())
        } else if subject.record.flag("hasCustomAssemblyFormat") {
            (
                "hasCustomAssemblyFormat",
                Some(vec![(Missing::Parser, "hasCustomAssemblyFormat".into())]),
            )
        } else {
            return;
        };
        let Some(obstacles) = obstacles else { return };
        let mut reasons = Vec::new();
        for (missing, cpp) in obstacles {
            subject
                .gaps
                .retain(|gap| (gap.missing, missing) != (Missing::Inference, Missing::Inference));
            subject.lacks_in(field, missing, &cpp);
            reasons.push(format!("the {missing} `{cpp}`"));
        }
        let message = format!(
            "has a custom form that needs C++: {} at {}; write it in generic form, or supply that in Rust",
            reasons.join(" and "),
            subject.record.place_of(field)
        );
        def.parse = Some(keep(move |p: &mut Parser<'_>, op: &mut OpState| {
            Err(p.error_at(op.loc(), &message))
        }));
    }

    fn add_format(
        &self,
        text: &'static str,
        members: &[Member<'r>],
        traits: &Traits<'r>,
        def: &mut OpDef,
        subject: &Subject<'r>,
    ) -> Result<(), Obstacles> {
        let parser = |cpp: String| vec![(Missing::Parser, cpp)];
        let fields = fields_of(def);
        let format = Format::compile(text, &fields)
            .map_err(|error| parser(format!("{text}: {}", error.text)))?;
        let directives = self.directives(text, &format)?;
        for member in members {
            let whole = member.written.record("constraint").unwrap_or(member.written);
            let is_written = format.bound.contains(&member.slot) || !format.has_prop_dict;
            if whole.is_a("VariadicOfVariadic") || whole.is_a("Property") && is_written {
                return Err(parser(format!("${}", member.name)));
            }
        }
        if let Some(name) = traits.unknown_terminator() {
            return Err(parser(name.into()));
        }
        add_type_rules(&format, &fields, traits, def).map_err(|field| {
            let name = fields.field(Slot::Types(field)).0;
            vec![(Missing::Inference, format!("type(${name})"))]
        })?;
        def.format = Some(text);
        def.directives = directives.leak();
        let is_text = |slot| {
            let member = members.iter().find(|it| it.slot == slot && it.constraint.is_a("Attr"));
            member.is_some_and(|it| self.is_text(it.constraint, subject.namespace))
        };
        if short_forms(&format.steps).into_iter().any(is_text) {
            def.print = Some(&|op, _, p| _ = p.use_generic_form(op));
        }
        Ok(())
    }

    fn directives(
        &self,
        text: &str,
        format: &Format<'static>,
    ) -> Result<Vec<Directive>, Obstacles> {
        let mut directives = Vec::new();
        let mut obstacles = Vec::new();
        for custom in &format.customs {
            let Some(&Code::Directive(parse, print)) = self.hooks.named(custom.name).first() else {
                obstacles.push((Missing::Directive, text[custom.span.clone()].into()));
                continue;
            };
            let arguments: &[Argument<'_>] = custom.arguments.clone().leak();
            directives.push(Directive {
                parse: keep(move |reader: &mut OpReader<'_, '_>| parse(reader, arguments)),
                print: keep(move |op: Op, ir: &Ir, p: &mut Printer<'_>| {
                    print(op, ir, p, arguments)
                }),
            });
        }
        if obstacles.is_empty() { Ok(directives) } else { Err(obstacles) }
    }
}

pub(crate) fn fields_of(def: &OpDef) -> Fields<'static> {
    fn listed<T>(fields: &[Field<T>]) -> Vec<(&'static str, Arity)> {
        fields.iter().map(|field| (field.name, field.arity)).collect()
    }
    let props = def.props.iter().map(|it| Prop {
        name: it.name,
        presence: it.presence,
        is_flag: it.property.summary == Flag::SUMMARY,
    });
    Fields {
        is_op: true,
        operands: listed(def.operands),
        results: listed(def.results),
        regions: listed(def.regions),
        successors: listed(def.successors),
        props: props.collect(),
    }
}

/// Gives a definition the least that its format needs to know every type, or fails with one that
/// cannot be known.
fn add_type_rules(
    format: &Format<'_>,
    fields: &Fields<'_>,
    traits: &Traits<'_>,
    def: &mut OpDef,
) -> Result<(), FieldRef> {
    let constraint = |field| match field {
        FieldRef::Operand(group) => def.operands[group].constraint,
        FieldRef::Result(group) | FieldRef::Prop(group) => def.results[group].constraint,
    };
    let mut rules = TypeRules {
        fixed: fields.values().filter(|&field| constraint(field).only.is_some()).collect(),
        same: def.same_types.iter().map(|set| set.to_vec()).collect(),
        formulas: def.formulas.iter().map(|rule| (rule.target, rule.source)).collect(),
        infers_results: def.infer.is_some(),
        ..TypeRules::default()
    };
    if traits.has("SameTypeOperands") {
        rules.same.push((0..def.operands.len()).map(FieldRef::Operand).collect());
    }
    let unknown = |rules: &TypeRules| format.infer(fields, rules).1.first().copied();
    // MLIR's trait allows shapes to differ, which such a format could not write.
    if unknown(&rules).is_some() && traits.has("SameOperandsAndResultType") {
        def.traits |= Trait::SameOperandsAndResultType as u32;
        rules.same.push(fields.values().collect());
    }
    if unknown(&rules).is_some() {
        // The first type of a group can stand for the others.
        let mut formulas = def.formulas.to_vec();
        let is_single = |field| fields.field(Slot::Types(field)).1 == Arity::One;
        for set in &rules.same {
            for &source in set.iter().filter(|&&it| !is_single(it)) {
                for &target in
                    set.iter().filter(|&&it| is_single(it) || matches!(it, FieldRef::Operand(_)))
                {
                    formulas.push(Formula {
                        target,
                        source,
                        derive: &|types| types.first().copied().map(Attr::from),
                    });
                    rules.formulas.push((target, source));
                }
            }
        }
        def.formulas = formulas.leak();
    }
    unknown(&rules).map_or(Ok(()), Err)
}

/// The attributes and types that some steps write without `qualified`.
pub(crate) fn short_forms(steps: &[Step<'_>]) -> Vec<Slot> {
    let of_step = |step: &Step<'_>| match &step.element {
        Element::Prop { slot, is_qualified: false, .. } => vec![Slot::Prop(*slot)],
        Element::Types { field, is_qualified: false } => vec![Slot::Types(*field)],
        Element::Optional { then, otherwise, .. } => {
            [short_forms(&then.steps), short_forms(&otherwise.steps)].concat()
        }
        Element::Clauses(clauses) => clauses.iter().flat_map(|it| short_forms(&it.steps)).collect(),
        _ => Vec::new(),
    };
    steps.iter().flat_map(of_step).collect()
}
