//! The traits and interfaces of an op. Only those of MLIR's core have a meaning here.

use rustc_hash::FxHashSet;
use xopt_format::{Arity, FieldRef};
use xopt_ir::define::{Formula, keep};
use xopt_ir::{Ir, Op, Trait, Type, ensure};
use xopt_tablegen::Record;

use super::effects::{Declared, is_on_memory};
use super::members::{Member, typed_field};
use super::{Importer, Subject, kept, shapes};
use crate::classes::Meaning;
use crate::cpp::{Scope, Value};
use crate::gap::Missing;
use crate::hooks::Verify;

/// Those that are one of the core's own.
const SAME_IN_CORE: [(&str, Trait); 14] = [
    ("AffineScope", Trait::AffineScope),
    ("AlwaysSpeculatableImplTrait", Trait::Speculatable),
    ("AutomaticAllocationScope", Trait::AllocationScope),
    ("HasOnlyGraphRegion", Trait::GraphRegions),
    ("HasRecursiveMemoryEffects", Trait::RecursiveEffects),
    ("IsIsolatedFromAbove", Trait::Isolated),
    ("IsTerminator", Trait::Terminator),
    ("NoRegionArguments", Trait::NoRegionArguments),
    ("NoTerminator", Trait::NoTerminator),
    ("RecursivelySpeculatableImplTrait", Trait::RecursivelySpeculatable),
    ("SameTypeOperands", Trait::SameTypeOperands),
    ("SymbolOpInterface", Trait::Symbol),
    ("SymbolTable", Trait::SymbolTable),
    ("IsCommutative", Trait::Commutative),
];

/// With all of these, an op works lane by lane.
const ELEMENTWISE: [&str; 4] = ["Elementwise", "Scalarizable", "Vectorizable", "Tensorizable"];

/// Those that are asked for by name, or that only help C++ to be generated.
const STRUCTURAL: [&str; 8] = [
    "AttrSizedOperandSegments",
    "AttrSizedResultSegments",
    "SingleBlock",
    "SameVariadicOperandSize",
    "SameVariadicResultSize",
    "FirstAttrDerivedResultType",
    "InferTypeOpAdaptor",
    "InferShapedTypeOpAdaptor",
];

#[derive(Default)]
pub(crate) struct Traits<'r> {
    /// Each [`Trait`], as a bit.
    pub(super) bits: u32,
    /// The C++ names of those of MLIR's core.
    names: Vec<&'r str>,
    pub(super) parents: Vec<&'static str>,
    pub(super) terminator: Option<&'static str>,
    pub(super) same_types: Vec<&'static [FieldRef]>,
    pub(super) formulas: Vec<Formula>,
    /// Each check, with the trait that it comes from.
    pub(crate) checks: Vec<(Record<'r>, Verify)>,
    pub(crate) effects: Declared,
}

impl Traits<'_> {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    /// The trait that gives an implicit terminator, if its class is not known.
    pub(super) fn unknown_terminator(&self) -> Option<&str> {
        if self.terminator.is_some() {
            return None;
        }
        self.names.iter().copied().find(|it| it.starts_with("SingleBlockImplicitTerminator"))
    }
}

/// An op's traits, with lists opened and with the interfaces that others derive from.
fn flattened(op: Record<'_>) -> Vec<Record<'_>> {
    let mut pending = Vec::from_iter(op.records_in("traits"));
    pending.reverse();
    let mut seen = FxHashSet::default();
    let mut all = Vec::new();
    while let Some(next) = pending.pop() {
        if !seen.insert(next.id()) {
            continue;
        }
        let is_list = next.is_a("TraitList");
        let start = pending.len();
        pending.extend(next.records_in(if is_list { "traits" } else { "baseInterfaces" }));
        pending[start..].reverse();
        if !is_list {
            all.push(next);
        }
    }
    all
}

/// The C++ name of a native trait or an interface, and whether it is of MLIR's core.
pub(crate) fn cpp_name(record: Record<'_>) -> (&str, bool) {
    let name = record.value("cppInterfaceName").as_str().unwrap_or_else(|| record.string("trait"));
    let namespace = record.string("cppNamespace").trim_start_matches("::");
    if record.is_a("GenInternalTrait") {
        return (name.rsplit("::").next().unwrap_or(name), true);
    }
    (name, ["mlir", "mlir::OpTrait"].contains(&namespace))
}

impl<'r> Importer<'r> {
    pub(super) fn traits(&self, members: &[Member<'r>], subject: &mut Subject<'r>) -> Traits<'r> {
        let scope = self.scope(subject.namespace);
        let mut traits = Traits::default();
        let mut natives = Vec::new();
        for record in flattened(subject.record) {
            if record.is_a("PredTrait") {
                add_predicate(record, scope, members, &mut traits, subject);
            } else if record.is_a("SideEffectsTraitBase") && is_on_memory(record) {
                traits.effects.add_list(record);
            } else {
                let (name, is_core) = cpp_name(record);
                if is_core {
                    traits.names.push(name);
                }
                natives.push(record);
            }
        }
        let mut may_speculate = true;
        for record in natives {
            let (name, is_core) = cpp_name(record);
            may_speculate &=
                name != "ConditionallySpeculatable" || !record.is_a("DeclareInterfaceMethods");
            if !(is_core && self.add_native(name, record, &mut traits, subject)) {
                subject.lacks(Missing::Trait, name, subject.record.place());
            }
        }
        // The op's own C++ then decides, whatever else it declares.
        if !may_speculate {
            traits.bits &= !(Trait::Speculatable as u32 | Trait::RecursivelySpeculatable as u32);
        }
        traits
    }

    /// Tells whether all of the trait is understood.
    fn add_native(
        &self,
        name: &str,
        record: Record<'r>,
        traits: &mut Traits<'r>,
        subject: &mut Subject<'r>,
    ) -> bool {
        if let Some(&(_, same)) = SAME_IN_CORE.iter().find(|it| it.0 == name) {
            traits.bits |= same as u32;
        } else if let Some(check) = shapes::check(name) {
            traits.checks.push((record, check));
        } else if let Some(ops) = self.listed_ops(name, "HasParent", subject) {
            traits.parents = ops;
        } else if let Some(ops) = self.listed_ops(name, "SingleBlockImplicitTerminator", subject) {
            traits.terminator = ops.first().copied();
        } else if ELEMENTWISE.contains(&name) && ELEMENTWISE.iter().all(|it| traits.has(it)) {
            traits.bits |= Trait::Elementwise as u32;
        } else {
            match name {
                "ReturnLike" if traits.has("IsTerminator") => {
                    traits.bits |= Trait::ReturnLike as u32
                }
                "MemoryEffectOpInterface" => traits.effects.is_in_cpp = true,
                "InferTypeOpInterface" => {
                    subject.lacks(Missing::Inference, "inferReturnTypes", subject.record.place());
                }
                "ConditionallySpeculatable" => {
                    let is_implemented =
                        traits.names.iter().any(|it| it.ends_with("SpeculatableImplTrait"));
                    return is_implemented && !record.is_a("DeclareInterfaceMethods");
                }
                // Any of its regions may be a graph.
                "RegionKindInterface" => {
                    traits.bits |= Trait::GraphRegions as u32;
                    return traits.has("HasOnlyGraphRegion");
                }
                _ => return STRUCTURAL.contains(&name),
            }
        }
        true
    }

    /// The ops in `Template<A, B>::Impl`, if all are known.
    fn listed_ops(
        &self,
        name: &str,
        template: &str,
        subject: &Subject<'_>,
    ) -> Option<Vec<&'static str>> {
        let list = name.strip_prefix(template)?.strip_prefix('<')?.strip_suffix(">::Impl")?;
        let op = |path| match self.classes.find(path, subject.namespace)? {
            Meaning::Op(name) => Some(name),
            _ => None,
        };
        list.split(',').map(op).collect()
    }
}

fn add_predicate<'r>(
    record: Record<'r>,
    scope: Scope<'_, 'r>,
    members: &[Member<'r>],
    traits: &mut Traits<'r>,
    subject: &mut Subject<'r>,
) {
    let field = |name| typed_field(members, name);
    let is_list =
        |field| members.iter().any(|it| it.typed() == Some(field) && it.arity == Arity::Many);
    if record.is_a("AllTypesMatch")
        && let Some(same) = record.strings("values").map(field).collect::<Option<Vec<_>>>()
    {
        // Lists are compared item by item, so their types may differ from one another.
        if !same.iter().all(|&it| is_list(it)) {
            return traits.same_types.push(same.leak());
        }
        for &source in &same {
            let derive = &|types: &[Type]| Value::types(types).to_attr();
            traits.formulas.extend(same.iter().map(|&target| Formula { target, source, derive }));
        }
    }
    if record.is_a("TypesMatchWith")
        && let Some(source) = field(record.string("lhs"))
        && let Some(target) = field(record.string("rhs"))
    {
        let transformer = scope.parse(record.string("transformer"));
        let takes_list = is_list(source);
        if transformer.unknowns().is_empty() {
            let derive = keep(move |types: &[Type]| {
                let this =
                    if takes_list { Value::types(types) } else { Value::Type(*types.first()?) };
                transformer.evaluate(this)?.to_attr()
            });
            traits.formulas.push(Formula { target, source, derive });
        }
    }
    let names = Vec::from_iter(members.iter().map(|it| (it.name, it.slot)));
    let predicate = scope.with_fields(&names).predicate(record);
    for cpp in predicate.unknowns() {
        subject.lacks(Missing::Predicate, cpp, subject.record.place());
    }
    let summary = kept(record.string("summary"));
    let check = move |op: Op, ir: &Ir| {
        ensure!(ir, op, predicate.allows_op(op, ir), "failed to verify that {summary}");
        Ok(())
    };
    traits.checks.push((record, keep(check)));
}
