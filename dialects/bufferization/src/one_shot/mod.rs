//! `one-shot-bufferize`. Each function is [analysed](analysis) and then [rewritten](rewrite), after those that it calls.

mod analysis;
mod order;
mod places;
mod rewrite;
mod roles;
mod signature;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Call, Function, Visibility};
use xopt_pass::prelude::*;
use xopt_pass::strongly_connected_components;

use self::analysis::{Analysis, Conflict, Move, Plan};
use self::rewrite::Rewriter;
use self::roles::{Casting, Role, Summary};
use self::signature::{Layout, assumed_summary, convert_returns, convert_signature, signature};
use crate::buffers::Buffers;
use crate::interface::Bufferize;

/// Replaces tensors by buffers, in place wherever that is safe.
#[pass(name = "one-shot-bufferize", title = "OneShotBufferizePass")]
#[allow(clippy::too_many_arguments)]
fn one_shot_bufferize(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether functions take and give buffers too. They may then overwrite their arguments.
    bufferize_function_boundaries: bool,
    /// The layout of those: infer-layout-map, identity-layout-map or fully-dynamic-layout-map.
    function_boundary_type_conversion: Layout,
    /// Whether public and declared functions leave their arguments as they were.
    read_only_arguments: bool,
    /// Whether an op that cannot be bufferized keeps its tensors, and is no error.
    allow_unknown_ops: bool,
    /// The layout of the buffers of such tensors.
    #[default(Layout::Any)]
    unknown_type_conversion: Layout,
    /// Converts only the ops of these dialects.
    dialect_filter: Vec<String>,
    /// Whether every write goes to a copy.
    copy_before_write: bool,
    /// The functions in which every write does.
    no_analysis_func_filter: Vec<String>,
    /// The alignment of new buffers, in bytes, or 0 for none.
    #[default(64)]
    buffer_alignment: u32,
    /// Whether the encoding of a tensor is the memory space of its buffer.
    use_encoding_for_memory_space: bool,
    /// Has no effect: a loop may always give a new buffer.
    allow_return_allocs_from_loops: bool,
    /// Has no effect: ops are taken from first to last.
    analysis_heuristic: String,
) -> Result {
    _ = (allow_return_allocs_from_loops, analysis_heuristic);
    ensure!(
        ir,
        root,
        buffer_alignment.count_ones() <= 1,
        "cannot have buffers aligned to {buffer_alignment} bytes"
    );
    let mut buffers = Buffers::default();
    buffers.alignment = Some(buffer_alignment.into()).filter(|&it| it > 0);
    buffers.encoding_is_space = use_encoding_for_memory_space;
    let scopes =
        Vec::from_iter(ir.walk(root).filter(|&op| op == root || ir.has_trait(op, Trait::Isolated)));
    let has_functions = dialect_filter.is_empty() || dialect_filter.iter().any(|it| it == "func");
    let mut run = Run {
        converted: if bufferize_function_boundaries && has_functions {
            convertible_functions(ir, root)
        } else {
            FxHashSet::default()
        },
        summaries: FxHashMap::default(),
        buffers,
        boundary_layout: function_boundary_type_conversion,
        unknown_layout: unknown_type_conversion,
        read_only_arguments,
        allows_unknown_ops: allow_unknown_ops || !dialect_filter.is_empty(),
        dialects: dialect_filter,
    };
    for group in callees_first(ir, &scopes) {
        let is_recursive = group.len() > 1 || callees(ir, group[0]).any(|it| it == group[0]);
        let declared = Vec::from_iter(group.iter().map(|&scope| run.declare(ir, scope)));
        for (scope, declared) in group.into_iter().zip(declared) {
            let is_listed = ir
                .symbol_name(scope)
                .is_some_and(|name| no_analysis_func_filter.contains(&name.to_string()));
            run.convert(ir, cx, scope, &declared, is_recursive, copy_before_write || is_listed)?;
        }
    }
    Ok(())
}

fn callees(ir: &Ir, scope: Op) -> impl Iterator<Item = Op> {
    ir.walk(scope).skip_isolated().filter_map(|op| ir.called_function(op))
}

/// Functions that call one another are in one group.
fn callees_first(ir: &Ir, scopes: &[Op]) -> Vec<Vec<Op>> {
    let numbers = FxHashMap::from_iter(scopes.iter().copied().zip(0..));
    let edges = |index: usize| {
        Vec::from_iter(callees(ir, scopes[index]).filter_map(|it| numbers.get(&it).copied()))
    };
    let groups = strongly_connected_components(scopes.len(), edges);
    groups.into_iter().map(|group| group.into_iter().map(|index| scopes[index]).collect()).collect()
}

/// Those whose signature can change, since each op that takes its type is a call.
fn convertible_functions(ir: &Ir, root: Op) -> FxHashSet<Op> {
    let is_function = |&op: &Op| op != root && ir.name(op).implements::<dyn Function>();
    let mut functions = FxHashSet::from_iter(ir.walk(root).filter(is_function));
    let takes_address = |&op: &Op| {
        !ir.name(op).implements::<dyn Call>()
            && ir.result_types(op).iter().any(|ty| ty.signature().is_some())
    };
    for user in ir.walk(root).filter(takes_address) {
        ir.referenced_symbols(user, |symbol| _ = functions.remove(&symbol));
    }
    functions
}

struct Run {
    /// The functions whose signatures are converted.
    converted: FxHashSet<Op>,
    summaries: FxHashMap<Op, Summary>,
    buffers: Buffers,
    boundary_layout: Layout,
    unknown_layout: Layout,
    read_only_arguments: bool,
    allows_unknown_ops: bool,
    dialects: Vec<String>,
}

/// What the signature of a function said before it was converted.
#[derive(Default)]
struct Declared {
    is_writable: Vec<bool>,
    returns_tensor: Vec<bool>,
}

impl Run {
    /// Converts the signature of a scope, if it is to be, so that calls of it can be.
    fn declare(&mut self, ir: &mut Ir, scope: Op) -> Declared {
        if !self.converted.contains(&scope) {
            return Declared::default();
        }
        let is_outward =
            ir.visibility(scope) == Visibility::Public || ir.function_body(scope).is_none();
        let may_write = !(self.read_only_arguments && is_outward);
        let (inputs, outputs) = signature(ir, scope);
        let stated =
            |index| ir.arg_attr(scope, index, "bufferization.writable").and_then(bool::from_attr);
        let is_writable =
            (0..inputs.len()).map(|index| stated(index).unwrap_or(may_write)).collect();
        let mut summary = assumed_summary(ir, scope, may_write);
        for (index, access) in summary.arguments.iter_mut().enumerate() {
            access.writes |= stated(index) == Some(true);
        }
        self.summaries.insert(scope, summary);
        convert_signature(ir, scope, self.boundary_layout, &self.buffers);
        Declared { is_writable, returns_tensor: outputs.iter().map(|ty| ty.is_tensor()).collect() }
    }

    fn convert(
        &mut self,
        ir: &mut Ir,
        cx: &mut PassCx,
        scope: Op,
        declared: &Declared,
        is_recursive: bool,
        copies_always: bool,
    ) -> Result {
        let regions =
            Vec::from_iter(ir.walk(scope).skip_isolated().flat_map(|op| ir.regions(op)).copied());
        for region in regions {
            if ir.contains_region(region) {
                ir.erase_unreachable_blocks(region);
            }
        }
        let Some(entry) = ir.regions(scope).first().and_then(|&region| ir.entry_block(region))
        else {
            return Ok(());
        };
        self.prepare(ir, scope);
        let converts_signature = self.converted.contains(&scope);
        let casting =
            Casting { summaries: &self.summaries, dialects: &self.dialects, converts_signature };
        let is_writable = |index| declared.is_writable.get(index) == Some(&true);
        let (plan, summary) =
            Analysis::new(ir, scope, &casting, copies_always).run(scope, is_writable)?;
        self.check_known(ir, scope, &plan)?;
        report(ir, cx, &plan);

        let mut rewriter = Rewriter::new(ir, &plan, &mut self.buffers, self.unknown_layout);
        if converts_signature {
            Values::from_slice(ir.args(entry))
                .into_iter()
                .zip(signature(ir, scope).0)
                .for_each(|(arg, &ty)| ir.set_type(arg, ty));
        }
        ir.regions(scope)
            .to_vec()
            .into_iter()
            .try_for_each(|region| rewriter.convert_region(ir, region))?;
        if converts_signature {
            let infers = self.boundary_layout == Layout::Inferred && !is_recursive;
            let converted =
                convert_returns(ir, scope, &declared.returns_tensor, infers, &mut self.buffers);
            converted
                .map_err(|why| ir.error(scope, format_args!("cannot be bufferized: it {why}")))?;
            if !is_recursive && summary.results.len() == declared.returns_tensor.len() {
                self.summaries.insert(scope, summary);
            }
        }
        for alloc in std::mem::take(&mut self.buffers.allocations) {
            if ir.is_used(alloc.memref(ir)) {
                cx.count("num-buffer-alloc", 1);
            } else {
                ir.erase_op(alloc);
            }
        }
        Ok(())
    }

    /// Calls and returns keep their tensors unless function boundaries are converted.
    fn prepare(&self, ir: &mut Ir, scope: Op) {
        let is_allowed = |name: OpName| {
            self.dialects.is_empty() || self.dialects.iter().any(|it| it == name.dialect_name())
        };
        let has_model =
            |&op: &Op| ir.name(op).implements::<dyn Bufferize>() && is_allowed(ir.name(op));
        for op in Vec::from_iter(ir.walk_post(scope).skip_isolated().filter(has_model)) {
            if ir.contains(op)
                && let Some(model) = ir.interface::<dyn Bufferize>(op)
            {
                ir.focus(op);
                model.prepare(ir);
            }
        }
    }

    fn check_known(&self, ir: &Ir, scope: Op, plan: &Plan) -> Result {
        let is_unknown = |op: &Op| {
            let is_boundary =
                ir.name(*op).implements::<dyn Call>() || ir.has_trait(*op, Trait::Terminator);
            matches!(plan.roles.get(op), Some(Role::Kept))
                && !is_boundary
                && !ir.is::<xopt_ir::UnrealizedCast>(*op)
        };
        let Some(op) =
            ir.walk(scope).skip_isolated().find(is_unknown).filter(|_| !self.allows_unknown_ops)
        else {
            return Ok(());
        };
        let hint = if ir.has_trait(op, Trait::Elementwise) {
            "convert-elementwise-to-linalg makes an op of it that can be"
        } else {
            "it does not implement `Bufferize`; with allow-unknown-ops it keeps its tensors"
        };
        Err(Diagnostic::error(ir.loc(op), "op was not bufferized").note(ir.loc(op), hint))
    }
}

fn report(ir: &mut Ir, cx: &mut PassCx, plan: &Plan) {
    cx.count("num-tensor-in-place", plan.writes_in_place);
    cx.count("num-tensor-out-of-place", plan.conflicts.len());
    for &(op, operand, conflict) in plan.conflicts.iter().filter(|_| cx.wants_remarks()) {
        let what = match plan.moves[&(op, operand)] {
            Move::Copy => "is copied",
            Move::Allocate => "gets a new buffer",
            Move::Reuse(..) => "gets a buffer that is free again",
        };
        let why = match conflict {
            Conflict::ReadBy(reader) => {
                let line = ir
                    .loc(reader)
                    .position()
                    .map_or(String::new(), |it| format!(" in line {}", it.1));
                format!("the '{}'{line} still needs its elements", ir.name(reader))
            }
            Conflict::OwnOperand(other) => format!("it may overlap operand #{other}"),
            Conflict::ReadOnly => "its buffer must not be written".into(),
            Conflict::Shared => "other runs of this op may be using its buffer".into(),
            Conflict::NotOwned => {
                "the next iteration needs a buffer that nothing else refers to".into()
            }
            Conflict::Asked => "every write is to go to a copy".into(),
        };
        cx.remark(ir, ir.loc(op), format_args!("operand #{operand} {what}: {why}"));
    }
}
