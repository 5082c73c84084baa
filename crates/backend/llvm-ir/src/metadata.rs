//! The metadata nodes for aliasing and for loops.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::attrs::{
    AliasScope, AliasScopeDomain, LoopAnnotation, TbaaRoot, TbaaTag, TbaaType,
};

use crate::syntax;
use crate::text::Text;

/// How a parameter of a loop hint becomes a node.
#[derive(Clone, Copy)]
enum Hint {
    /// Its name alone, if it is true.
    Mark,
    /// Its name and `.disable` or `.enable`.
    Switch,
    Bool,
    Negated,
    Count,
    /// Other nodes.
    Nodes,
}

/// An attribute after `llvm.loop_`, one of its parameters, and LLVM's name for that after `llvm.`.
const HINTS: &[(&str, &str, &str, Hint)] = &[
    ("annotation", "disableNonforced", "loop.disable_nonforced", Hint::Mark),
    ("annotation", "mustProgress", "loop.mustprogress", Hint::Mark),
    ("annotation", "isVectorized", "loop.isvectorized", Hint::Count),
    ("annotation", "parallelAccesses", "loop.parallel_accesses", Hint::Nodes),
    ("vectorize", "disable", "loop.vectorize.enable", Hint::Negated),
    ("vectorize", "predicateEnable", "loop.vectorize.predicate.enable", Hint::Bool),
    ("vectorize", "scalableEnable", "loop.vectorize.scalable.enable", Hint::Bool),
    ("vectorize", "width", "loop.vectorize.width", Hint::Count),
    ("vectorize", "followupVectorized", "loop.vectorize.followup_vectorized", Hint::Nodes),
    ("vectorize", "followupEpilogue", "loop.vectorize.followup_epilogue", Hint::Nodes),
    ("vectorize", "followupAll", "loop.vectorize.followup_all", Hint::Nodes),
    ("interleave", "count", "loop.interleave.count", Hint::Count),
    ("unroll", "disable", "loop.unroll", Hint::Switch),
    ("unroll", "count", "loop.unroll.count", Hint::Count),
    ("unroll", "runtimeDisable", "loop.unroll.runtime.disable", Hint::Mark),
    ("unroll", "full", "loop.unroll.full", Hint::Mark),
    ("unroll", "followupUnrolled", "loop.unroll.followup_unrolled", Hint::Nodes),
    ("unroll", "followupRemainder", "loop.unroll.followup_remainder", Hint::Nodes),
    ("unroll", "followupAll", "loop.unroll.followup_all", Hint::Nodes),
    ("unroll_and_jam", "disable", "loop.unroll_and_jam", Hint::Switch),
    ("unroll_and_jam", "count", "loop.unroll_and_jam.count", Hint::Count),
    ("unroll_and_jam", "followupOuter", "loop.unroll_and_jam.followup_outer", Hint::Nodes),
    ("unroll_and_jam", "followupInner", "loop.unroll_and_jam.followup_inner", Hint::Nodes),
    (
        "unroll_and_jam",
        "followupRemainderOuter",
        "loop.unroll_and_jam.followup_remainder_outer",
        Hint::Nodes,
    ),
    (
        "unroll_and_jam",
        "followupRemainderInner",
        "loop.unroll_and_jam.followup_remainder_inner",
        Hint::Nodes,
    ),
    ("unroll_and_jam", "followupAll", "loop.unroll_and_jam.followup_all", Hint::Nodes),
    ("licm", "versioningDisable", "loop.licm_versioning.disable", Hint::Mark),
    ("licm", "disable", "licm.disable", Hint::Mark),
    ("distribute", "disable", "loop.distribute.enable", Hint::Negated),
    ("distribute", "followupCoincident", "loop.distribute.followup_coincident", Hint::Nodes),
    ("distribute", "followupSequential", "loop.distribute.followup_sequential", Hint::Nodes),
    ("distribute", "followupFallback", "loop.distribute.followup_fallback", Hint::Nodes),
    ("distribute", "followupAll", "loop.distribute.followup_all", Hint::Nodes),
    ("pipeline", "disable", "loop.pipeline.disable", Hint::Bool),
    ("pipeline", "initiationinterval", "loop.pipeline.initiationinterval", Hint::Count),
    ("peeled", "count", "loop.peeled.count", Hint::Count),
    ("unswitch", "partialDisable", "loop.unswitch.partial.disable", Hint::Mark),
];

pub(crate) struct Metadata {
    first: usize,
    numbers: FxHashMap<Attr, usize>,
    definitions: String,
}

fn string(text: Ident) -> String {
    format!("!{}", syntax::string(text.as_bytes()))
}

impl Metadata {
    /// One that numbers its nodes from `first`.
    pub(crate) fn new(first: usize) -> Metadata {
        Metadata { first, numbers: FxHashMap::default(), definitions: String::new() }
    }

    pub(crate) fn into_text(self) -> String {
        self.definitions
    }

    /// Appends a part, with the number of each node that it refers to.
    pub(crate) fn fill(&mut self, part: &Text, out: &mut String) {
        let mut written = 0;
        for &(offset, attr) in &part.nodes {
            out.push_str(&part.out[written..offset]);
            out.push_str(itoa::Buffer::new().format(self.number(attr)));
            written = offset;
        }
        out.push_str(&part.out[written..]);
    }

    fn node(&mut self, attr: impl Into<Attr>) -> String {
        format!("!{}", self.number(attr.into()))
    }

    fn number(&mut self, attr: Attr) -> usize {
        if let Some(&known) = self.numbers.get(&attr) {
            return known;
        }
        let number = self.first + self.numbers.len();
        self.numbers.insert(attr, number);
        let itself = format!("!{number}");
        let items = self.items(attr, &itself);
        // A node that holds itself, or nothing, is there for its identity.
        let distinct = if items.first().is_none_or(|it| *it == itself) { "distinct " } else { "" };
        _ = writeln!(self.definitions, "{itself} = {distinct}!{{{}}}", items.join(", "));
        number
    }

    fn items(&mut self, attr: Attr, itself: &str) -> Vec<String> {
        let identity = |id: Option<Ident>| id.map_or_else(|| itself.into(), string);
        let mut items = Vec::new();
        if let Some(list) = attr.as_array() {
            items.extend(list.iter().map(|&item| self.node(item)));
        } else if let Some(tag) = TbaaTag::of(attr) {
            items.extend([
                self.node(tag.base_type()),
                self.node(tag.access_type()),
                format!("i64 {}", tag.offset()),
            ]);
            items.extend(tag.constant().then(|| "i64 1".into()));
        } else if let Some(ty) = TbaaType::of(attr) {
            items.push(string(ty.id()));
            items.extend(
                ty.members()
                    .into_iter()
                    .map(|it| format!("{}, i64 {}", self.node(it.node()), it.offset())),
            );
        } else if let Some(root) = TbaaRoot::of(attr) {
            items.push(identity(root.id()));
        } else if let Some(scope) = AliasScope::of(attr) {
            items.extend([identity(scope.id().as_string()), self.node(scope.domain())]);
            items.extend(scope.description().map(string));
        } else if let Some(domain) = AliasScopeDomain::of(attr) {
            items.push(identity(domain.id().as_string()));
            items.extend(domain.description().map(string));
        } else if LoopAnnotation::of(attr).is_some() {
            items.push(itself.into());
            self.hints(attr, &mut items);
        }
        items
    }

    fn hints(&mut self, attr: Attr, items: &mut Vec<String>) {
        let AttrKind::Dialect { kind, params } = *attr.kind() else { return };
        let Some(family) = kind.name().strip_prefix("llvm.loop_") else { return };
        for (param, value) in kind.def().params.iter().zip(params) {
            let Some(value) = value.present().filter(|it| it.as_array() != Some(&[])) else {
                continue;
            };
            let Some(&(.., name, hint)) =
                HINTS.iter().find(|it| (it.0, it.1) == (family, param.name))
            else {
                self.hints(value, items);
                continue;
            };
            let holds = value == Attr::from(true);
            let name = format!("llvm.{name}");
            items.push(match hint {
                Hint::Mark if !holds => continue,
                Hint::Mark => format!("!{{!\"{name}\"}}"),
                Hint::Switch => {
                    format!("!{{!\"{name}.{}\"}}", if holds { "disable" } else { "enable" })
                }
                Hint::Bool => format!("!{{!\"{name}\", i1 {holds}}}"),
                Hint::Negated => format!("!{{!\"{name}\", i1 {}}}", !holds),
                Hint::Count => format!(
                    "!{{!\"{name}\", i32 {}}}",
                    if holds { 1 } else { value.as_i64().unwrap_or(0) as i32 }
                ),
                Hint::Nodes => {
                    let nodes = value.as_array().unwrap_or(std::slice::from_ref(&value));
                    format!(
                        "!{{!\"{name}\", {}}}",
                        syntax::list(nodes.iter().map(|&it| self.node(it)))
                    )
                }
            });
        }
    }
}
