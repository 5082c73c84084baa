//! `affine.for`, and the `affine.yield` that ends the regions of this dialect.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, Loop, LoopBounds, RegionFlow, Speculation, trip_count};

use crate::simplify::{Inputs, MinMax, flatten, simplified_min_max};
use crate::validity::verify_inputs;
use crate::value_map::{is_total, parse_inputs_of, print_applied};
use crate::{If, Parallel, ValueMap};

/// Counts by a positive step from the greatest result of one map to below the least of another:
/// `%s = affine.for %i = 0 to min #map()[%n] step 2 iter_args(%t = %zero) -> (f32) { ... }`.
///
/// ```
/// use xopt_affine::For;
/// use xopt_ir::prelude::*;
///
/// let mut ir = Ir::new();
/// let outer = For::build(&mut ir, 0, 10, 3, &[], |_, _, _| smallvec![]);
/// assert_eq!(outer.trip_count(&ir), Some(4));
/// outer.set_constant_upper_bound(&mut ir, -1);
/// assert_eq!(outer.trip_count(&ir), Some(0));
/// ```
#[op(
    name = "affine.for",
    traits(AllocationScope, RecursiveEffects, RecursivelySpeculatable),
    terminator = Yield,
    parse = parse_for,
    print = print_for,
    verify = verify_for,
    custom_build
)]
pub struct For {
    #[name = "lowerBoundMap"]
    lower_bound_map: AffineMap,
    #[name = "lowerBoundOperands"]
    lower_bound_operands: Operands<Index>,
    #[name = "upperBoundMap"]
    upper_bound_map: AffineMap,
    #[name = "upperBoundOperands"]
    upper_bound_operands: Operands<Index>,
    step: IndexAttr,
    /// The first values of those that the loop carries.
    inits: Operands<AnyType>,
    results: Outputs<AnyType>,
    #[name = "region"]
    body: Body,
}

impl For {
    /// Builds a loop at the cursor. A bound is a constant, a symbol or a [`ValueMap`]. `body` gets
    /// the induction variable and the carried values, and gives the next ones. Panics unless `step > 0`.
    #[track_caller]
    pub fn build(
        ir: &mut Ir,
        lower: impl Into<ValueMap>,
        upper: impl Into<ValueMap>,
        step: i64,
        inits: &[Value],
        body: impl FnOnce(&mut Ir, Value, &[Value]) -> Values,
    ) -> For {
        assert!(step > 0, "the step of 'affine.for' must be positive, but is {step}");
        let ValueMap { map: lower, operands: from } = lower.into();
        let ValueMap { map: upper, operands: to } = upper.into();
        let mut types = ir.types_of(inits);
        let op = For::build_bare(ir, lower, &from, upper, &to, step, inits, &types);
        types.insert(0, Type::INDEX);
        fill_region(ir, ir.region(op, 0), &types, |ir, args| body(ir, args[0], &args[1..]));
        op
    }

    /// The loop that a value is the induction variable of.
    pub fn of_induction_var(ir: &Ir, value: Value) -> Option<For> {
        let Definition::Argument(block, 0) = ir.definition(value) else { return None };
        ir.cast(ir.block_owner(block))
    }

    /// Its induction variable.
    pub fn induction_var(self, ir: &Ir) -> Value {
        ir.args(self.body(ir))[0]
    }

    /// The carried values, as the body sees them.
    pub fn iter_args(self, ir: &Ir) -> &[Value] {
        &ir.args(self.body(ir))[1..]
    }

    /// What the body passes on to the next iteration.
    pub fn yielded(self, ir: &Ir) -> Values {
        ir.last_op(self.body(ir)).map(|end| ir.operands(end).collect()).unwrap_or_default()
    }

    /// The induction variable starts at the greatest result of this.
    pub fn lower_bound(self, ir: &Ir) -> ValueMap {
        ValueMap { map: self.lower_bound_map(ir), operands: self.lower_bound_operands(ir) }
    }

    /// The induction variable stays below the least result of this.
    pub fn upper_bound(self, ir: &Ir) -> ValueMap {
        ValueMap { map: self.upper_bound_map(ir), operands: self.upper_bound_operands(ir) }
    }

    /// Replaces the map and the operands of the lower bound.
    pub fn set_lower_bound(self, ir: &mut Ir, bound: &ValueMap) -> For {
        self.set_lower_bound_map(ir, bound.map).set_lower_bound_operands(ir, &bound.operands)
    }

    /// Replaces the map and the operands of the upper bound.
    pub fn set_upper_bound(self, ir: &mut Ir, bound: &ValueMap) -> For {
        self.set_upper_bound_map(ir, bound.map).set_upper_bound_operands(ir, &bound.operands)
    }

    /// The lower bound, if its map is one constant.
    pub fn constant_lower_bound(self, ir: &Ir) -> Option<i64> {
        self.lower_bound_map(ir).as_constant()
    }

    /// The upper bound, if its map is one constant.
    pub fn constant_upper_bound(self, ir: &Ir) -> Option<i64> {
        self.upper_bound_map(ir).as_constant()
    }

    /// Makes the lower bound a constant, with no operands.
    pub fn set_constant_lower_bound(self, ir: &mut Ir, value: i64) -> For {
        self.set_lower_bound(ir, &value.into())
    }

    /// Makes the upper bound a constant, with no operands.
    pub fn set_constant_upper_bound(self, ir: &mut Ir, value: i64) -> For {
        self.set_upper_bound(ir, &value.into())
    }

    /// Whether both bounds have the same dimensions and the same symbols, in the same order.
    pub fn bounds_share_operands(self, ir: &Ir) -> bool {
        let (lower, upper) = (self.lower_bound(ir), self.upper_bound(ir));
        lower.map.dims() == upper.map.dims() && lower.operands == upper.operands
    }

    /// How often the body runs, if the bounds are constants or a constant apart.
    pub fn trip_count(self, ir: &Ir) -> Option<u64> {
        let bounds = self.loop_bounds(ir);
        bounds.constant_trip_count(&|value| ir.constant(value)).or_else(|| {
            let mut inputs = Inputs::new(ir, self.into());
            let [start] = inputs.import(&bounds.lower)[..] else { return None };
            let ends = inputs.import(&bounds.upper);
            let span = ends.iter().map(|&end| flatten(end - start)?.as_constant()).min()??;
            let [zero, span, step] = [0, span, self.step(ir)].map(|it| Int::new(64, it));
            trip_count(&zero, &span, &step, Sign::Signed)
        })
    }

    fn loop_bounds(self, ir: &Ir) -> LoopBounds {
        let iv = self.induction_var(ir);
        LoopBounds::new(iv, self.lower_bound(ir), self.upper_bound(ir), self.step(ir))
    }
}

/// Gives a region its block, whose ops `body` builds, and yields what that returns.
pub(crate) fn fill_region(
    ir: &mut Ir,
    region: Region,
    args: &[Type],
    body: impl FnOnce(&mut Ir, &[Value]) -> Values,
) {
    ir.build_block(region, args, |ir, args| {
        let yielded = body(ir, args);
        Yield::build(ir, &yielded);
    });
}

/// Reads a bound, and gives its map. A map of several results comes after the word `prefix`.
fn parse_bound(p: &mut Parser, op: &mut OpState, side: &str, prefix: &str) -> Result<AffineMap> {
    let has_prefix = p.eat(prefix);
    let loc = p.loc();
    if p.at_value() {
        let names = p.values()?;
        if names.len() > 1 {
            return Err(p.error_at(loc, "expected only one loop bound operand"));
        }
        p.operands(op, &names, Type::INDEX)?;
        return Ok(AffineMap::new(0, 1, &[AffineExpr::symbol(0)]));
    }
    let attr = p.attr_of(Type::INDEX)?;
    if let Some(constant) = attr.as_i64() {
        op.operands(&[]);
        return Ok(AffineMap::constant(constant));
    }
    let Some(map) = AffineMap::from_attr(attr) else {
        return Err(p.error_at(loc, "expected valid affine map representation for loop bounds"));
    };
    parse_inputs_of(p, op, map, "affine map")?;
    if map.results().len() > 1 && !has_prefix {
        let text = format!(
            "{side} loop bound affine map with multiple results requires '{prefix}' prefix"
        );
        return Err(p.error_at(loc, text));
    }
    Ok(map)
}

const BAD_STEP: &str = "expected step to be representable as a positive signed integer";

fn parse_for(p: &mut Parser, op: &mut OpState) -> Result {
    let mut args: SmallVec<[Argument; 2]> = smallvec![p.argument_of(Type::INDEX)?];
    p.expect("=")?;
    let lower = parse_bound(p, op, "lower", "max")?;
    p.expect("to")?;
    let upper = parse_bound(p, op, "upper", "min")?;
    let loc = p.loc();
    let step = if p.eat("step") { p.property::<IndexAttr>()? } else { 1 };
    if step <= 0 {
        return Err(p.error_at(loc, BAD_STEP));
    }
    op.attr("lowerBoundMap", lower).attr("upperBoundMap", upper).attr("step", Attr::index(step));
    if p.eat("iter_args") {
        let ((names, inits), types) = (p.assignments()?, p.arrow_types()?);
        if names.len() != types.len() {
            return Err(
                p.error_at(loc, "mismatch between the number of loop-carried values and results")
            );
        }
        p.typed_operands(op.results(&types), &inits, &types)?;
        args.extend(names.into_iter().zip(types).map(|(name, ty)| Argument::new(name, ty)));
    } else {
        op.operands(&[]);
    }
    p.region(op, &args)?;
    p.attr_dict(op)
}

fn print_bound(bound: &ValueMap, prefix: &str, p: &mut Printer) {
    match (bound.map.results(), &bound.operands[..]) {
        ([only], []) if let Some(constant) = only.as_constant() => _ = p.integer(constant),
        ([only], &[symbol]) if only.kind() == AffineKind::Symbol(0) => _ = p.value(symbol),
        ([_], _) => print_applied(bound.map, bound, p),
        _ => print_applied(bound.map, bound, p.text(prefix)),
    }
}

fn print_for(op: For, ir: &Ir, p: &mut Printer) {
    print_bound(
        &op.lower_bound(ir),
        "max ",
        p.text(" ").argument_without_type(op.induction_var(ir)).text(" = "),
    );
    print_bound(&op.upper_bound(ir), "min ", p.text(" to "));
    if op.step(ir) != 1 {
        p.text(" step ").integer(op.step(ir));
    }
    if !op.iter_args(ir).is_empty() {
        p.text(" iter_args").assignments(op.iter_args(ir), &op.inits(ir));
        p.text(" -> (").types(&ir.result_types(op)).text(")");
    }
    p.text(" ").region(ir.region(op, 0), Show::Body);
    p.attr_dict(op, &["lowerBoundMap", "upperBoundMap", "step"]);
}

fn verify_for(op: For, ir: &Ir) -> Result {
    let args = ir.types_of(ir.args(op.body(ir)));
    let results = ir.result_types(op);
    ensure!(
        ir,
        op,
        args.first() == Some(&Type::INDEX),
        "expected body to have a single index argument for the induction variable"
    );
    ensure!(ir, op, op.step(ir) > 0, "{BAD_STEP}");
    for (side, bound) in [("lower", op.lower_bound(ir)), ("upper", op.upper_bound(ir))] {
        let agrees = bound.map.inputs() == bound.operands.len();
        ensure!(ir, op, agrees, "expected an operand for each input of the {side} bound map");
        verify_inputs(ir, op, &bound)?;
        let is_empty = bound.map.results().is_empty();
        ensure!(ir, op, !is_empty, "expected {side} bound map to have at least one result");
    }
    let inits = ir.types_of(&op.inits(ir));
    let carried = args.len() - 1;
    ensure!(
        ir,
        op,
        inits.len() == carried,
        "different number of inits and region iter_args: {} != {carried}",
        inits.len()
    );
    for (noun, types) in [("loop-carried values", &inits[..]), ("basic block args", &args[1..])] {
        let agree = types.len() == results.len();
        ensure!(ir, op, agree, "mismatch between the number of {noun} and results");
        ensure!(ir, op, *types == *results, "mismatch between the types of {noun} and results");
    }
    Ok(())
}

#[interface]
impl Loop for For {
    fn bounds(&self, ir: &Ir) -> SmallVec<[LoopBounds; 1]> {
        smallvec![self.loop_bounds(ir)]
    }

    fn trip_count(&self, ir: &Ir) -> Option<u64> {
        For::trip_count(*self, ir)
    }
}

#[interface]
impl RegionFlow for For {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        // What `constant` knows is about the operands of `from`, so it is no help at a yield.
        let known = |value| if from == Op::from(*self) { constant(value) } else { None };
        Edge::of_loop(ir, *self, from, self.loop_bounds(ir).constant_trip_count(&known))
    }
}

#[interface(ops(For, Parallel))]
impl Speculation for _ {
    /// With a longer step, the induction variable of the lowered loop could wrap past an unknown bound.
    fn is_speculatable(&self, ir: &Ir) -> bool {
        let is_safe = |it: &LoopBounds| is_total(it.lower.map) && is_total(it.upper.map);
        self.bounds(ir).iter().all(|bounds| bounds.step == 1.into() && is_safe(bounds))
    }
}

#[pattern(canonicalize)]
fn simplify_bounds(op: For, ir: &mut Ir) -> Option<Rewritten> {
    let lower = simplified_min_max(&op.lower_bound(ir), ir, op.into(), MinMax::Max);
    let upper = simplified_min_max(&op.upper_bound(ir), ir, op.into(), MinMax::Min);
    let lower = lower.map(|bound| op.set_lower_bound(ir, &bound));
    upper.map(|bound| op.set_upper_bound(ir, &bound)).or(lower).map(|_| Rewritten)
}

/// A loop that never runs, or only passes values on, is not needed.
#[pattern(canonicalize)]
fn idle_loop(op: For, ir: &mut Ir) -> Option<Rewritten> {
    let body = op.body(ir);
    let results = if op.loop_bounds(ir).constant_trip_count(&|_| None) == Some(0) {
        op.inits(ir)
    } else if ir.first_op(body) == ir.last_op(body) {
        let inits = op.inits(ir);
        let trip_count = op.trip_count(ir);
        let last = |(index, value): (usize, Value)| match ir.definition(value) {
            Definition::Argument(block, arg) if block == body => {
                (arg == index + 1 || arg > 0 && trip_count == Some(1)).then(|| inits[arg - 1])
            }
            _ if ir.defining_op(value) == Some(op.into()) => None,
            _ if trip_count == Some(0) => Some(inits[index]),
            _ => (value == inits[index] || trip_count.is_some()).then_some(value),
        };
        op.yielded(ir).into_iter().enumerate().map(last).collect::<Option<_>>()?
    } else {
        return None;
    };
    Some(ir.replace_op(op, results))
}

/// Ends a region of a [`For`], an [`If`] or a [`Parallel`]: `affine.yield %x : f32`.
#[op(
    name = "affine.yield",
    traits(Pure, ReturnLike),
    format = "attr-dict ($operands^ `:` type($operands))?",
    verify = verify_yield
)]
pub struct Yield {
    operands: Operands<AnyType>,
}

fn verify_yield(op: Yield, ir: &Ir) -> Result {
    let is_affine = |&it: &Op| ir.is::<For>(it) || ir.is::<If>(it) || ir.is::<Parallel>(it);
    let Some(parent) = ir.parent_op(op).filter(is_affine) else {
        return Err(ir.error(op, "only terminates affine.if/for/parallel regions"));
    };
    let given = ir.operand_types(op);
    let wanted = ir.result_types(parent);
    ensure!(
        ir,
        op,
        given.len() == wanted.len(),
        "parent of yield must have same number of results as the yield operands"
    );
    ensure!(ir, op, given == wanted, "types mismatch between yield op and its parent");
    Ok(())
}
