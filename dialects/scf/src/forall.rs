//! `scf.forall`.

use xopt_ir::prelude::*;
use xopt_ir::{Loop, LoopBounds, Mixed, MixedList};

use crate::end_of;

constraint! {
    RankedTensor = "ranked tensor of any type values", |ty| ty.is_tensor() && ty.rank().is_some();
}

/// The names of the constant parts of the lower bounds, the upper bounds and the steps.
pub(crate) const STATIC_BOUNDS: [&str; 3] = ["staticLowerBound", "staticUpperBound", "staticStep"];

/// A nest of loops whose iterations are threads, which may write slices of shared tensors.
///
/// ```mlir
/// scf.forall (%i, %j) in (4, %n) { ... }
/// ```
#[op(
    name = "scf.forall",
    traits(RecursiveEffects, AllocationScope),
    terminator = InParallel,
    parse = parse,
    print = print,
    verify = verify
)]
pub struct Forall {
    dynamic_lower_bounds: Operands<Index>,
    dynamic_upper_bounds: Operands<Index>,
    dynamic_steps: Operands<Index>,
    #[name = "staticLowerBound"]
    static_lower_bounds: I64Array,
    #[name = "staticUpperBound"]
    static_upper_bounds: I64Array,
    #[name = "staticStep"]
    static_steps: I64Array,
    outputs: Operands<RankedTensor>,
    mapping: Option<AnyAttr>,
    results: Outputs<AnyType>,
    #[name = "region"]
    body: Body,
}

impl Forall {
    /// The values and the constants of the lower bounds, the upper bounds and the steps.
    fn lists(self, ir: &Ir) -> [(Values, &'static [i64]); 3] {
        [
            (self.dynamic_lower_bounds(ir), self.static_lower_bounds(ir)),
            (self.dynamic_upper_bounds(ir), self.static_upper_bounds(ir)),
            (self.dynamic_steps(ir), self.static_steps(ir)),
        ]
    }

    /// The lower bounds, the upper bounds and the steps.
    pub fn mixed_bounds(self, ir: &Ir) -> [MixedList; 3] {
        self.lists(ir).map(|(values, constants)| Mixed::join(constants, &values))
    }

    /// The arguments of its body that stand for its outputs.
    pub fn shared_args(self, ir: &Ir) -> &[Value] {
        &ir.args(self.body(ir))[self.static_steps(ir).len()..]
    }

    /// The ops in its terminator.
    pub fn combining_ops(self, ir: &Ir) -> Vec<Op> {
        let end = ir.cast::<InParallel>(end_of(ir, self.body(ir)));
        end.into_iter().flat_map(|end| ir.ops(end.body(ir))).collect()
    }

    /// Whether its terminator writes nothing.
    pub(crate) fn combines_nothing(self, ir: &Ir) -> bool {
        ir.walk(end_of(ir, self.body(ir))).nth(1).is_none()
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let ivs = p.list("(", ")", Parser::new_value)?;
    let constant = |value| (Default::default(), vec![value; ivs.len()]);
    let list = |p: &mut Parser, token| p.expect(token).and_then(|()| p.index_list("(", ")"));
    let lists = if p.at("in") {
        [constant(0), list(p, "in")?, constant(1)]
    } else {
        [list(p, "=")?, list(p, "to")?, list(p, "step")?]
    };
    for (name, (values, constants)) in STATIC_BOUNDS.into_iter().zip(lists) {
        p.operands(op.attr(name, I64Array::to_attr(&constants)), &values, Type::INDEX)?;
    }
    let loc = p.loc();
    let ((names, outputs), types) = if p.eat("shared_outs") {
        (p.assignments()?, p.arrow_types()?)
    } else {
        Default::default()
    };
    if outputs.len() != types.len() {
        return Err(p.error_at(loc, "mismatch between out operands and types"));
    }
    p.typed_operands(op.results(&types), &outputs, &types)?;
    let ivs = ivs.into_iter().map(|name| Argument::new(name, Type::INDEX));
    let shared = names.into_iter().zip(types).map(|(name, ty)| Argument::new(name, ty));
    p.region(op, &Vec::from_iter(ivs.chain(shared)))?;
    p.attr_dict(op)
}

fn print(op: Forall, ir: &Ir, p: &mut Printer) {
    let ([lower, upper, steps], outputs) = (op.lists(ir), op.outputs(ir));
    let (ivs, shared) = ir.args(op.body(ir)).split_at(steps.1.len());
    p.text(" (").values(ivs);
    let is_all = |(values, constants): &(Values, &[i64]), wanted: i64| {
        Mixed::join(constants, values).iter().all(|it| it.resolved(ir, 0) == wanted.into())
    };
    if is_all(&lower, 0) && is_all(&steps, 1) {
        p.text(") in (").index_list(&upper.0, upper.1);
    } else {
        p.text(") = (").index_list(&lower.0, lower.1).text(") to (").index_list(&upper.0, upper.1);
        p.text(") step (").index_list(&steps.0, steps.1);
    }
    p.text(") ");
    if !outputs.is_empty() {
        p.text("shared_outs")
            .assignments(shared, &outputs)
            .text(" -> (")
            .types_of(&outputs)
            .text(") ");
    }
    let show = if outputs.is_empty() { Show::Body } else { Show::BodyAndTerminator };
    p.region(ir.region(op, 0), show).attr_dict(op, &STATIC_BOUNDS);
}

fn verify(op: Forall, ir: &Ir) -> Result {
    let rank = op.static_lower_bounds(ir).len();
    let outputs = ir.types_of(&op.outputs(ir));
    let results = ir.result_types(op);
    let args = ir.types_of(ir.args(op.body(ir)));
    ensure!(
        ir,
        op,
        results.len() == outputs.len(),
        "produces {} results, but has only {} outputs",
        results.len(),
        outputs.len()
    );
    ensure!(ir, op, args.len() == rank + outputs.len(), "region expects {rank} arguments");
    for (index, &ty) in args[..rank].iter().enumerate() {
        ensure!(ir, op, ty == Type::INDEX, "expects {index}-th block argument to be an index");
    }
    for (index, ty) in outputs.iter().enumerate() {
        ensure!(
            ir,
            op,
            *ty == args[rank + index],
            "type mismatch between {index}-th output and corresponding block argument"
        );
        let agree = *ty == results[index];
        ensure!(ir, op, agree, "type mismatch between {index}-th output and corresponding result");
    }
    if let Some(mapping) = op.mapping(ir) {
        let is_foreign =
            |item: &Attr| matches!(item.kind(), AttrKind::Dialect { .. } | AttrKind::Opaque { .. });
        let items = mapping.as_array().filter(|items| items.iter().all(is_foreign));
        ensure!(
            ir,
            op,
            items.is_some(),
            "attribute 'mapping' failed to satisfy constraint: Device Mapping array attribute"
        );
        // One more may be a mask, which only its own dialect could tell.
        let fits = items.is_some_and(|items| {
            items.is_empty() || items.len() == rank || items.len() == rank + 1
        });
        ensure!(ir, op, fits, "mapping attribute size must match op rank");
    }
    for (what, (values, constants)) in
        ["lower bound", "upper bound", "step"].into_iter().zip(op.lists(ir))
    {
        let is_complete = constants.len() == rank;
        ensure!(ir, op, is_complete, "expected {rank} {what} values, got {}", constants.len());
        let dynamic = Mixed::count_dynamic(constants);
        ensure!(ir, op, dynamic == values.len(), "expected {dynamic} dynamic {what} values");
    }
    Ok(())
}

#[interface]
impl Loop for Forall {
    fn bounds(&self, ir: &Ir) -> SmallVec<[LoopBounds; 1]> {
        let [lower, upper, steps] = self.mixed_bounds(ir);
        let ivs = ir.args(self.body(ir))[..steps.len()].iter().enumerate();
        ivs.map(|(dim, &iv)| LoopBounds::new(iv, lower[dim], upper[dim], steps[dim])).collect()
    }

    fn is_parallel(&self, _: &Ir) -> bool {
        true
    }
}

/// Ends a [`Forall`] body, with the ops that write its slices into the shared tensors.
#[op(
    name = "scf.forall.in_parallel",
    traits(Terminator, RecursiveEffects, NoTerminator, NoRegionArguments, GraphRegions),
    parents(Forall),
    format = "$region attr-dict"
)]
pub struct InParallel {
    #[name = "region"]
    body: Body,
}
