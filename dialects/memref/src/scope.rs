//! `memref.alloca_scope`.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, Function, RegionFlow};

use crate::Alloca;

/// Runs its body, then frees the stack buffers made there: `memref.alloca_scope { ... }`.
#[op(
    name = "memref.alloca_scope",
    traits(AllocationScope, RecursiveEffects, NoRegionArguments),
    terminator = AllocaScopeReturn,
    parse = parse_scope,
    print = print_scope
)]
pub struct AllocaScope {
    results: Outputs<AnyType>,
    #[name = "bodyRegion"]
    body: Body,
}

fn parse_scope(p: &mut Parser, op: &mut OpState) -> Result {
    op.results(&p.arrow_types()?);
    p.region(op, &[])?;
    p.attr_dict(op)
}

fn print_scope(op: AllocaScope, ir: &Ir, p: &mut Printer) {
    let types = ir.result_types(op);
    p.text(" ");
    if !types.is_empty() {
        p.text(" -> (").types(&types).text(")");
    }
    p.text(" ").region(ir.region(op, 0), Show::Body).attr_dict(op, &[]);
}

#[interface]
impl RegionFlow for AllocaScope {
    fn edges(&self, ir: &Ir, from: Op, _: &dyn Fn(Value) -> Option<Attr>) -> SmallVec<[Edge; 2]> {
        Edge::of_choice(ir, *self, from, ir.regions(*self))
    }
}

/// Ends an [`AllocaScope`] with its results: `memref.alloca_scope.return %x : f32`.
#[op(
    name = "memref.alloca_scope.return",
    traits(Pure, ReturnLike),
    parents(AllocaScope),
    format = "attr-dict ($results^ `:` type($results))?"
)]
pub struct AllocaScopeReturn {
    results: Operands<AnyType>,
}

/// The op around `op`, if control leaves it right after `op`.
fn parent_that_ends_with(ir: &Ir, op: Op) -> Option<Op> {
    let block = ir.only_block(ir.parent_region(op)?)?;
    (ir.next_op(op) == Some(ir.terminator(block)?)).then(|| ir.block_owner(block))
}

/// Loops are allocation scopes too, but their lowering does not release the stack in each iteration.
fn releases_stack(ir: &Ir, op: Op) -> bool {
    ir.is::<AllocaScope>(op) || ir.name(op).implements::<dyn Function>()
}

fn may_grow_stack(ir: &Ir, scope: AllocaScope) -> bool {
    let mut walk = ir.walk(scope);
    walk.next();
    while let Some(op) = walk.next() {
        if ir.is::<Alloca>(op) || !ir.name(op).is_registered() {
            return true;
        }
        if releases_stack(ir, op) {
            walk.skip_contents();
        }
    }
    false
}

/// A scope is not needed if it has nothing to free, or if the scope around it ends with it.
#[pattern(canonicalize)]
fn needless_scope(op: AllocaScope, ir: &mut Ir) -> Option<Rewritten> {
    let ends_parent = parent_that_ends_with(ir, op.into()).is_some_and(|it| releases_stack(ir, it));
    if !ends_parent && may_grow_stack(ir, op) {
        return None;
    }
    ir.unwrap_body(op.body(ir), &[])
}

/// Buffers of a fixed size move out to a scope that ends when this one last does.
#[pattern(canonicalize)]
fn hoist_stack_buffers(op: AllocaScope, ir: &mut Ir) -> Option<Rewritten> {
    let mut outermost = Op::from(op);
    loop {
        let parent = parent_that_ends_with(ir, outermost)?;
        if releases_stack(ir, parent) {
            break;
        }
        // The iterations of a parallel loop must not share a buffer.
        let is_sequential = ir.name(parent).implements::<dyn RegionFlow>()
            && !ir.has_trait(parent, Trait::AllocationScope);
        if !is_sequential {
            return None;
        }
        outermost = parent;
    }
    let is_fixed = |&it: &Op| ir.is::<Alloca>(it) && ir.operands(it).len() == 0;
    let buffers: Vec<Op> = ir.ops(op.body(ir)).filter(is_fixed).collect();
    buffers.iter().for_each(|&buffer| ir.move_op(buffer, Point::Before(outermost)));
    (!buffers.is_empty()).then_some(Rewritten)
}
