//! The passes. Each converts some dialects and leaves the rest, with a cast wherever the two meet.

use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_pass::prelude::*;
use xopt_pass::{AttachedRules, Pass, Pipeline};

use crate::builder::rule;
use crate::memref::Allocator;
use crate::{arithmetic, control, func, math, memref, types, vector};

const EVERYTHING: &str = "convert-to-llvm";
/// The pass that leads from the rest of `vector`, if that is linked, to the ops that have rules here.
const SIMPLER_VECTORS: &str = "lower-vector-ops";
const DIALECTS: [&str; 9] =
    ["arith", "cf", "complex", "func", "index", "math", "memref", "ub", "vector"];

#[derive(Default)]
struct Lowering<'a> {
    dialects: &'a [&'a str],
    attached: Vec<&'static AttachedRules>,
    /// Zero stands for that of the data layout.
    index_bitwidth: u32,
    has_bare_pointers: bool,
    approximates_log1p: bool,
    allocator: Allocator,
    vectors: vector::Options,
}

impl<'a> Lowering<'a> {
    fn of(dialects: &'a [&'a str], index_bitwidth: u32) -> Lowering<'a> {
        Lowering { dialects, index_bitwidth, ..Lowering::default() }
    }

    fn run(&self, ir: &mut Ir, cx: &PassCx) -> Result {
        self.run_with(ir, |conversion, ir| conversion.partial(ir, cx))
    }

    fn run_with(&self, ir: &mut Ir, apply: impl Fn(Conversion, &mut Ir) -> Result) -> Result {
        let root = ir.root();
        let own_width = ir.index_width(root);
        let width = if self.index_bitwidth == 0 { own_width } else { self.index_bitwidth };
        ensure!(
            ir,
            root,
            (8..=64).contains(&width),
            "cannot be lowered with an 'index' of {width} bits: it takes 8 to 64"
        );
        if self.dialects.contains(&"cf") {
            // Each splits its block, which from the last to the first moves no op twice.
            apply(Conversion::of(&[]).rule(rule(control::assert)).backwards(), ir)?;
        }
        let mut illegal = self.dialects.to_vec();
        illegal.extend(self.attached.iter().flat_map(|rules| rules.consumes));
        let mut conversion = Conversion::of(&illegal);
        for rules in &self.attached {
            conversion = (rules.add)(conversion);
        }
        for dialect in self.dialects {
            conversion = self.add_rules(conversion, dialect, ir);
        }
        // Other ops keep their types, and so does a module within that has an `index` of its own.
        let has_llvm = illegal.iter().any(|it| it.starts_with("llvm"));
        let stays = |ir: &Ir, op: Op| {
            let name = ir.name(op);
            if !has_llvm && name.as_str().starts_with("llvm.") {
                return true;
            }
            let is_chosen = illegal.contains(&name.dialect_name())
                || illegal.contains(&name.as_str())
                || name == UnrealizedCast::name();
            !is_chosen
                || op == ir.root()
                || self.index_bitwidth == 0 && ir.index_width(op) != own_width
        };
        let index = Type::int(width);
        apply(
            conversion
                .map_type(move |ty| Some(types::lowered(ty, index).unwrap_or(ty)))
                .legal_if(stays),
            ir,
        )?;
        in_each_scope(ir, erase_unread_aggregates);
        Ok(())
    }

    fn add_rules<'c>(&self, conversion: Conversion<'c>, dialect: &str, ir: &Ir) -> Conversion<'c> {
        match dialect {
            "arith" => arithmetic::arith_rules(conversion, ir),
            "cf" => control::cf_rules(conversion),
            #[cfg(feature = "complex")]
            "complex" => crate::complex::rules(conversion),
            "func" => func::rules(conversion, self.has_bare_pointers),
            "index" => arithmetic::index_rules(conversion, ir),
            "math" => math::rules(conversion, ir, self.approximates_log1p),
            "memref" => memref::rules(conversion, self.allocator),
            "ub" => control::ub_rules(conversion),
            "vector" => vector::rules(conversion, self.vectors),
            _ => conversion,
        }
    }
}

/// As `convert-to-llvm`, where nothing is folded, and an op that is left is an error.
pub fn convert(ir: &mut Ir) -> Result {
    Lowering::of(&DIALECTS, 0).run_with(ir, |conversion, ir| conversion.full(ir))
}

/// Gives `work` the ops of the root and then, in parallel, those of each isolated op in it.
fn in_each_scope(ir: &mut Ir, work: fn(&mut Ir, Vec<Op>)) {
    let root = ir.root();
    work(ir, ir.walk(root).skip_isolated().filter(|&op| op != root).collect());
    ir.for_each_isolated(&ir.isolated_children(root), |ir, _| in_each_scope(ir, work));
}

/// Folds each op once, first to last.
fn fold(ir: &mut Ir, ops: Vec<Op>) {
    for op in ops {
        if ir.contains(op) && !ir.name(op).as_str().starts_with("llvm.") {
            ir.focus(op);
            ir.fold_now(op);
        }
    }
}

/// Rules take a field from where it was inserted, so most descriptors are built and never read.
fn erase_unread_aggregates(ir: &mut Ir, mut pending: Vec<Op>) {
    let parts = [
        llvm::InsertValue::name(),
        llvm::ExtractValue::name(),
        llvm::Poison::name(),
        llvm::Constant::name(),
    ];
    pending.retain(|&op| ir.is::<llvm::InsertValue>(op));
    while let Some(op) = pending.pop() {
        if ir.contains(op) && parts.contains(&ir.name(op)) && ir.is_dead(op) {
            pending.extend(ir.operands(op).filter_map(|it| ir.defining_op(it)));
            ir.erase_op(op);
        }
    }
}

/// Converts every dialect that has rules for it to the llvm dialect.
#[pass(
    name = "convert-to-llvm",
    title = "ConvertToLLVMPass",
    consumes("arith", "cf", "complex", "func", "index", "math", "memref", "ub", "vector"),
    produces("llvm"),
    preference = -1
)]
fn everything(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Convert only these dialects.
    filter_dialects: Vec<String>,
    /// Has no effect: no rule is ever undone.
    #[default(true)]
    _allow_pattern_rollback: bool,
) -> Result {
    let mut dialects = DIALECTS.to_vec();
    let mut attached = AttachedRules::of(EVERYTHING);
    if filter_dialects.is_empty() {
        // A fold may give a constant of any dialect, so it is safe only when all are converted.
        in_each_scope(ir, fold);
    } else {
        let serves = |rules: &AttachedRules, dialect: &str| {
            rules.consumes.iter().any(|it| it.split('.').next() == Some(dialect))
        };
        for name in &filter_dialects {
            let is_known = DIALECTS.contains(&name.as_str())
                || attached.iter().any(|rules| serves(rules, name));
            ensure!(
                ir,
                root,
                is_known,
                "cannot be converted: the dialect '{name}' has no rules for {EVERYTHING}"
            );
        }
        dialects.retain(|dialect| filter_dialects.iter().any(|it| it == dialect));
        attached.retain(|rules| filter_dialects.iter().any(|it| serves(rules, it)));
    }
    Lowering { attached, ..Lowering::of(&dialects, 0) }.run(ir, cx)
}

macro_rules! plain_passes {
    ($($(#[$doc:meta])* $function:ident = $name:literal, $title:literal, $dialect:literal;)*) => {$(
        $(#[$doc])*
        #[pass(name = $name, title = $title)]
        fn $function(
            _: Op,
            ir: &mut Ir,
            cx: &mut PassCx,
            /// The bits in an `index`, or 0 for those of the data layout.
            index_bitwidth: u32,
        ) -> Result {
            Lowering::of(&[$dialect], index_bitwidth).run(ir, cx)
        }
    )*};
}

plain_passes! {
    /// Converts `arith` to the llvm dialect.
    arith_to_llvm = "convert-arith-to-llvm", "ArithToLLVMConversionPass", "arith";
    /// Converts `cf` to the llvm dialect.
    cf_to_llvm = "convert-cf-to-llvm", "ConvertControlFlowToLLVMPass", "cf";
    /// Converts `index` to the llvm dialect.
    index_to_llvm = "convert-index-to-llvm", "ConvertIndexToLLVMPass", "index";
    /// Converts `ub` to the llvm dialect.
    ub_to_llvm = "convert-ub-to-llvm", "UBToLLVMConversionPass", "ub";
}

/// Converts functions, calls and returns to the llvm dialect.
#[pass(name = "convert-func-to-llvm", title = "ConvertFuncToLLVMPass")]
fn func_to_llvm(
    _: xopt_ir::Module,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Pass each memref as one pointer. Its type must state its sizes, strides and offset.
    use_bare_ptr_memref_call_conv: bool,
    /// The bits in an `index`, or 0 for those of the data layout.
    index_bitwidth: u32,
) -> Result {
    Lowering {
        has_bare_pointers: use_bare_ptr_memref_call_conv,
        ..Lowering::of(&["func"], index_bitwidth)
    }
    .run(ir, cx)
}

/// Converts `math` to the llvm dialect.
#[pass(name = "convert-math-to-llvm", title = "ConvertMathToLLVMPass")]
fn math_to_llvm(
    _: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Compute `math.log1p` as `log(1 + x)`, and not by the C library.
    approximate_log1p: bool,
) -> Result {
    Lowering { approximates_log1p: approximate_log1p, ..Lowering::of(&["math"], 0) }.run(ir, cx)
}

/// Converts the algebraic ops of `complex` to the llvm dialect.
#[pass(name = "convert-complex-to-llvm", title = "ConvertComplexToLLVMPass")]
fn complex_to_llvm(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// `improved`, `basic` or `none`. Division avoids needless overflow under each.
    #[default("basic".into())]
    complex_range: String,
) -> Result {
    let is_known = ["improved", "basic", "none"].contains(&complex_range.as_str());
    ensure!(
        ir,
        root,
        is_known,
        "cannot be converted: complex-range is 'improved', 'basic' or 'none'"
    );
    Lowering::of(&["complex"], 0).run(ir, cx)
}

/// Converts `memref` to the llvm dialect.
#[pass(name = "finalize-memref-to-llvm", title = "FinalizeMemRefToLLVMConversionPass")]
fn memref_to_llvm(
    _: xopt_ir::Module,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Allocate with `aligned_alloc` in place of `malloc`.
    use_aligned_alloc: bool,
    /// The bits in an `index`, or 0 for those of the data layout.
    index_bitwidth: u32,
    /// Call `_mlir_memref_to_llvm_alloc` and its kin in place of the C library.
    use_generic_functions: bool,
) -> Result {
    let allocator = Allocator { is_aligned: use_aligned_alloc, is_generic: use_generic_functions };
    Lowering { allocator, ..Lowering::of(&["memref"], index_bitwidth) }.run(ir, cx)
}

/// Converts `vector` to the llvm dialect.
#[pass(name = "convert-vector-to-llvm", title = "ConvertVectorToLLVMPass")]
fn vector_to_llvm(
    _: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Let a reduction add or multiply floats in any order.
    reassociate_fp_reductions: bool,
    /// Has no effect: the bounds of masks are compared at the width of `index`.
    #[default(true)]
    _force_32bit_vector_indices: bool,
    /// Take each load and store to be aligned as its vector is.
    use_vector_alignment: bool,
) -> Result {
    if Pass::find(SIMPLER_VECTORS).is_some() {
        cx.run(Pipeline::new().add(SIMPLER_VECTORS, "")?, ir)?;
    }
    let vectors = vector::Options {
        reassociates: reassociate_fp_reductions,
        uses_vector_alignment: use_vector_alignment,
    };
    Lowering { vectors, ..Lowering::of(&["vector"], 0) }.run(ir, cx)
}
