//! `affine.parallel`.

use rustc_hash::FxHashMap;
use xopt_arith::AtomicRmwKind;
use xopt_ir::prelude::*;
use xopt_ir::{AffineInputs, Loop, LoopBounds};

use crate::for_loop::fill_region;
use crate::validity::verify_inputs;
use crate::{ValueMap, Yield};

macro_rules! array_properties {
    ($($(#[$doc:meta])* $name:ident: $item:ty = $summary:literal;)*) => {$(
        $(#[$doc])*
        pub enum $name {}

        impl Property for $name {
            type Value<'a> = Vec<$item>;
            const SUMMARY: &'static str = $summary;

            fn from_attr(attr: Attr) -> Option<Vec<$item>> {
                attr.as_array()?.iter().map(|&item| <$item>::from_attr(item)).collect()
            }

            fn to_attr(items: Vec<$item>) -> Attr {
                Attr::array(&Vec::from_iter(items.into_iter().map(<$item>::to_attr)))
            }
        }
    )*};
}

array_properties! {
    /// How each result is combined, as a `Vec<AtomicRmwKind>`.
    Reductions: AtomicRmwKind = "Reduction ops";
    /// The step of each induction variable, as a `Vec<i64>`.
    Steps: i64 = "64-bit integer array attribute";
}

/// How many results of a bounds map belong to each induction variable, as a [`Dense`] of `i32`.
#[derive(Debug)]
pub enum Groups {}

impl Property for Groups {
    type Value<'a> = Dense;
    const SUMMARY: &'static str = "32-bit signless integer elements attribute";

    fn from_attr(attr: Attr) -> Option<Dense> {
        attr.as_dense().filter(|dense| dense.ty().element() == Type::I32)
    }

    fn to_attr(groups: Dense) -> Attr {
        groups.into()
    }
}

fn group_count(groups: &Dense) -> usize {
    groups.ty().element_count().unwrap_or(usize::MAX)
}

fn group_sizes(groups: Dense) -> impl Iterator<Item = i64> {
    (0..group_count(&groups)).filter_map(move |index| groups.get(index)?.into_int()?.to_i64())
}

/// Runs its body, in any order, for each point of a box, and combines what it yields:
/// `%s = affine.parallel (%i, %j) = (0, 0) to (8, min(%n, 4)) reduce ("addf") -> (f32) { ... }`.
#[op(
    name = "affine.parallel",
    traits(AllocationScope, RecursiveEffects, RecursivelySpeculatable),
    terminator = Yield,
    parse = parse_parallel,
    print = print_parallel,
    verify = verify_parallel,
    custom_build
)]
pub struct Parallel {
    reductions: Reductions,
    #[name = "lowerBoundsMap"]
    lower_bounds_map: AffineMap,
    #[name = "lowerBoundsGroups"]
    lower_bounds_groups: Groups,
    #[name = "upperBoundsMap"]
    upper_bounds_map: AffineMap,
    #[name = "upperBoundsGroups"]
    upper_bounds_groups: Groups,
    steps: Steps,
    /// The operands of the lower bounds, then those of the upper bounds.
    map_operands: Operands<Index>,
    results: Outputs<AnyType>,
    #[name = "region"]
    body: Body,
}

/// One map for the bounds of all induction variables, with each operand once, and the size of each group.
fn join(bounds: &[ValueMap]) -> (ValueMap, Dense) {
    let mut lists = [Values::new(), Values::new()];
    let mut known = FxHashMap::default();
    let mut results = Vec::new();
    for bound in bounds {
        let input = |(index, &value): (usize, &Value)| {
            let kind = usize::from(index >= bound.map.dims());
            *known.entry((value, kind)).or_insert_with(|| {
                lists[kind].push(value);
                [AffineExpr::dim, AffineExpr::symbol][kind](lists[kind].len() - 1)
            })
        };
        let inputs: Vec<AffineExpr> = bound.operands.iter().enumerate().map(input).collect();
        let (dims, symbols) = inputs.split_at(bound.map.dims());
        results.extend(bound.map.results().iter().map(|expr| expr.substitute(dims, symbols)));
    }
    let sizes = bounds.iter().map(|bound| Int::new(32, bound.map.results().len() as i64).into());
    let map = AffineMap::new(lists[0].len(), lists[1].len(), &results);
    let groups = Dense::new(Type::tensor(&[bounds.len() as i64], Type::I32), sizes);
    (ValueMap::new(map, &lists.concat()), groups)
}

fn split(bounds: &ValueMap, groups: Dense) -> Vec<ValueMap> {
    let mut results = bounds.map.results().iter().copied();
    let group = |size| bounds.map.with_results(results.by_ref().take(size as usize));
    group_sizes(groups).map(group).map(|map| ValueMap::new(map, &bounds.operands)).collect()
}

impl Parallel {
    /// Builds one at the cursor, with a lower bound, an upper bound and a step for each induction variable.
    /// `body` gets the induction variables, and gives a value for each reduction.
    pub fn build(
        ir: &mut Ir,
        lower: &[ValueMap],
        upper: &[ValueMap],
        steps: &[i64],
        reductions: &[(AtomicRmwKind, Type)],
        body: impl FnOnce(&mut Ir, &[Value]) -> Values,
    ) -> Parallel {
        let ((lower, starts), (upper, ends)) = (join(lower), join(upper));
        let (kinds, types): (Vec<_>, Vec<_>) = reductions.iter().copied().unzip();
        let operands = [lower.operands, upper.operands].concat();
        let [lower, upper] = [lower.map, upper.map];
        let op = Parallel::build_bare(
            ir,
            kinds,
            lower,
            starts,
            upper,
            ends,
            steps.into(),
            &operands,
            &types,
        );
        fill_region(ir, ir.region(op, 0), &vec![Type::INDEX; steps.len()], body);
        op
    }

    /// For each induction variable, the map whose greatest result it starts at.
    pub fn lower_bounds(self, ir: &Ir) -> Vec<ValueMap> {
        split(&self.joined_bounds(ir)[0], self.lower_bounds_groups(ir))
    }

    /// For each induction variable, the map whose least result it stays below.
    pub fn upper_bounds(self, ir: &Ir) -> Vec<ValueMap> {
        split(&self.joined_bounds(ir)[1], self.upper_bounds_groups(ir))
    }

    /// Replaces the bounds of all induction variables.
    pub fn set_bounds(self, ir: &mut Ir, lower: &[ValueMap], upper: &[ValueMap]) -> Parallel {
        let ((lower, starts), (upper, ends)) = (join(lower), join(upper));
        self.set_lower_bounds_map(ir, lower.map).set_lower_bounds_groups(ir, starts);
        self.set_upper_bounds_map(ir, upper.map).set_upper_bounds_groups(ir, ends);
        self.set_map_operands(ir, &[lower.operands, upper.operands].concat())
    }

    pub(crate) fn joined_bounds(self, ir: &Ir) -> [ValueMap; 2] {
        let (operands, lower) = (self.map_operands(ir), self.lower_bounds_map(ir));
        let (first, rest) = operands.split_at(lower.inputs());
        [ValueMap::new(lower, first), ValueMap::new(self.upper_bounds_map(ir), rest)]
    }
}

/// Reads `(%i + 1, max(%j, 0))`, where `extreme` is the word before a group of several.
fn parse_bounds(p: &mut Parser, extreme: &str) -> Result<(ValueMap, Dense)> {
    let bounds = p.list("(", ")", |p| {
        let (map, names) = if p.eat(extreme) {
            p.affine_subscripts("(", ")")?
        } else {
            let mut inputs = AffineInputs::default();
            let only = p.affine_expr(&mut inputs)?;
            inputs.into_map(&[only])
        };
        let operands = names.into_iter().map(|name| p.resolve(name, Type::INDEX));
        Ok(ValueMap { map, operands: operands.collect::<Result<_>>()? })
    })?;
    Ok(join(&bounds))
}

fn parse_reduction(p: &mut Parser) -> Result<AtomicRmwKind> {
    let loc = p.loc();
    let word = p.string()?;
    let mut kinds = (0..).map_while(|number| AtomicRmwKind::from_attr(i64::to_attr(number)));
    let kind = kinds.find(|kind| word == kind.keyword());
    kind.ok_or_else(|| p.error_at(loc, format_args!("invalid reduction value: \"{word}\"")))
}

fn parse_parallel(p: &mut Parser, op: &mut OpState) -> Result {
    let ivs = p.list("(", ")", |p| p.argument_of(Type::INDEX))?;
    p.expect("=")?;
    let (lower, starts) = parse_bounds(p, "max")?;
    p.expect("to")?;
    let (upper, ends) = parse_bounds(p, "min")?;
    op.attr("lowerBoundsMap", lower.map).attr("lowerBoundsGroups", starts);
    op.attr("upperBoundsMap", upper.map).attr("upperBoundsGroups", ends);
    op.operands(&[lower.operands, upper.operands].concat());
    let steps = if p.eat("step") {
        let loc = p.loc();
        let (map, _) = p.affine_subscripts("(", ")")?;
        let steps: Option<Vec<i64>> = map.results().iter().map(|it| it.as_constant()).collect();
        steps.ok_or_else(|| p.error_at(loc, "steps must be constant integers"))?
    } else {
        vec![1; ivs.len()]
    };
    let kinds = if p.eat("reduce") { p.list("(", ")", parse_reduction)?.to_vec() } else { vec![] };
    op.attr("steps", Steps::to_attr(steps)).attr("reductions", Reductions::to_attr(kinds));
    op.results(&p.arrow_types()?);
    p.region(op, &ivs)?;
    p.attr_dict(op)
}

fn print_bounds(bounds: &[ValueMap], extreme: &str, p: &mut Printer) {
    p.separated(bounds, |p, bound| {
        let (open, close) = if bound.map.results().len() == 1 { ("", "") } else { (extreme, ")") };
        p.text(open).affine_subscripts(bound.map, &bound.operands).text(close);
    });
}

fn print_parallel(op: Parallel, ir: &Ir, p: &mut Printer) {
    let (steps, kinds) = (op.steps(ir), op.reductions(ir));
    print_bounds(
        &op.lower_bounds(ir),
        "max(",
        p.text(" (").values(ir.args(op.body(ir))).text(") = ("),
    );
    print_bounds(&op.upper_bounds(ir), "min(", p.text(") to ("));
    p.text(")");
    if steps.iter().any(|&step| step != 1) {
        p.text(" step (").separated(steps, |p, step| _ = p.integer(step)).text(")");
    }
    if !kinds.is_empty() {
        p.text(" reduce (").separated(kinds, |p, kind| _ = p.string(kind.keyword()));
        p.text(") -> (").types(&ir.result_types(op)).text(")");
    }
    p.text(" ").region(ir.region(op, 0), Show::Body).attr_dict(
        op,
        &[
            "reductions",
            "lowerBoundsMap",
            "lowerBoundsGroups",
            "upperBoundsMap",
            "upperBoundsGroups",
            "steps",
        ],
    );
}

/// MLIR asks for integers with a sign where the reduction has one, and knows only these kinds.
fn can_reduce(kind: AtomicRmwKind, ty: Type) -> bool {
    use AtomicRmwKind::*;
    let sign = if let TypeKind::Int { sign, .. } = ty.kind() { *sign } else { None };
    match kind {
        Assign => true,
        Addf | Mulf | Maximumf | Minimumf => ty.is_float(),
        Addi | Muli | Andi | Ori => ty.is_int(),
        Maxs | Mins => sign == Some(Sign::Signed),
        Maxu | Minu => sign == Some(Sign::Unsigned),
        _ => false,
    }
}

fn verify_parallel(op: Parallel, ir: &Ir) -> Result {
    let ivs = ir.args(op.body(ir));
    let steps = op.steps(ir);
    let sides = [
        ("lower", op.lower_bounds_map(ir), op.lower_bounds_groups(ir)),
        ("upper", op.upper_bounds_map(ir), op.upper_bounds_groups(ir)),
    ];
    let args = ivs.len();
    let lower = group_count(&sides[0].2);
    let upper = group_count(&sides[1].2);
    ensure!(
        ir,
        op,
        [lower, upper, steps.len()] == [args; 3],
        "the number of region arguments ({args}) and the number of map groups for lower ({lower}) and upper bound ({upper}), and the number of steps ({}) must all match",
        steps.len()
    );
    let are_indices = ivs.iter().all(|&it| ir.ty(it) == Type::INDEX);
    ensure!(ir, op, are_indices, "expected region arguments to be of index type");
    ensure!(ir, op, steps.iter().all(|&step| step > 0), "expected steps to be positive");
    for (side, map, groups) in sides.clone() {
        let are_filled = group_sizes(groups.clone()).all(|size| size > 0);
        ensure!(ir, op, are_filled, "expected {side} bound map to have at least one result");
        let wanted: i64 = group_sizes(groups).sum();
        let agrees = wanted == map.results().len() as i64;
        ensure!(ir, op, agrees, "expected {side} bounds map to have {wanted} results");
    }
    let kinds = op.reductions(ir);
    let types = ir.result_types(op);
    ensure!(ir, op, kinds.len() == types.len(), "a reduction must be specified for each output");
    let all_suit = kinds.into_iter().zip(types).all(|(kind, ty)| can_reduce(kind, ty));
    ensure!(ir, op, all_suit, "result type cannot match reduction attribute");
    let agrees = ir.operands(op).len() == sides[0].1.inputs() + sides[1].1.inputs();
    ensure!(ir, op, agrees, "expected an operand for each input of the bounds maps");
    op.joined_bounds(ir).iter().try_for_each(|bounds| verify_inputs(ir, op, bounds))
}

#[interface]
impl Loop for Parallel {
    fn bounds(&self, ir: &Ir) -> SmallVec<[LoopBounds; 1]> {
        let ends = self.lower_bounds(ir).into_iter().zip(self.upper_bounds(ir));
        let dims = ir.args(self.body(ir)).iter().zip(ends).zip(self.steps(ir));
        dims.map(|((&iv, (lower, upper)), step)| LoopBounds::new(iv, lower, upper, step)).collect()
    }

    fn is_parallel(&self, _: &Ir) -> bool {
        true
    }
}

#[pattern(canonicalize)]
fn simplify_box(op: Parallel, ir: &mut Ir) -> Option<Rewritten> {
    let old = op.joined_bounds(ir);
    let new = old.clone().map(|bounds| crate::simplified(&bounds, ir, op).unwrap_or(bounds));
    let [lower, upper] = Some(new).filter(|new| *new != old)?;
    op.set_lower_bounds_map(ir, lower.map).set_upper_bounds_map(ir, upper.map);
    op.set_map_operands(ir, &[lower.operands, upper.operands].concat());
    Some(Rewritten)
}
