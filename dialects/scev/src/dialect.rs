//! `#scev.expr` and `scev.apply`: closed forms in the IR.

use rustc_hash::FxHashMap;
use xopt_arith::IntPredicate::*;
use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::Speculation;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::analysis::width_of;
use crate::expand::{cast, emit, type_of};
use crate::expr::{BitOp, Expr, Exprs, Extreme, Kind, List, MAX_DEPTH};
use Sign::{Signed, Unsigned};

/// How many nodes a formula may have, as a tree.
const MAX_NODES: usize = 4096;

/// The largest `k` of a binomial coefficient.
const MAX_CHOICE: u32 = 32;

/// The functions whose names are all there is to them.
const FUNCTIONS: [(&str, Kind); 21] = [
    ("add", Kind::Add),
    ("mul", Kind::Mul),
    ("udiv", Kind::Div(Unsigned)),
    ("urem", Kind::Rem(Unsigned)),
    ("floordiv", Kind::Div(Signed)),
    ("mod", Kind::Rem(Signed)),
    ("smin", Kind::Extreme(Extreme::Min(Signed))),
    ("umin", Kind::Extreme(Extreme::Min(Unsigned))),
    ("smax", Kind::Extreme(Extreme::Max(Signed))),
    ("umax", Kind::Extreme(Extreme::Max(Unsigned))),
    ("and", Kind::Bits(BitOp::And)),
    ("or", Kind::Bits(BitOp::Or)),
    ("xor", Kind::Bits(BitOp::Xor)),
    ("shl", Kind::Bits(BitOp::Shl)),
    ("lshr", Kind::Bits(BitOp::Shr(Unsigned))),
    ("ashr", Kind::Bits(BitOp::Shr(Signed))),
    ("select", Kind::Select),
    ("series", Kind::Series),
    ("trunc", Kind::Truncate),
    ("zext", Kind::Extend(Unsigned)),
    ("sext", Kind::Extend(Signed)),
];

/// The syntax of a term. It is stored as a constant, a name, or an array of a name, perhaps a type,
/// and arguments.
pub enum Term {}

fn parse_term(p: &mut Parser, depth: u32) -> Result<Attr> {
    if depth >= MAX_DEPTH {
        return Err(p.error("expression is nested too deeply"));
    } else if p.at_integer() || p.at("true") || p.at("false") {
        return p.attr();
    }
    let mut parts = vec![Attr::string(p.keyword()?)];
    if p.eat("<") {
        parts.push(<Type as Property>::to_attr(p.ty()?));
        p.expect(">")?;
    } else if !p.at("(") {
        return Ok(parts[0]);
    }
    parts.extend(p.list("(", ")", |p| parse_term(p, depth + 1))?);
    Ok(Attr::array(&parts))
}

/// The name, the type and the arguments of a call.
fn as_call(term: Attr) -> Option<(String, Option<Type>, &'static [Attr])> {
    let (name, rest) = term.as_array()?.split_first()?;
    let ty = rest.first().and_then(|&it| <Type as Property>::from_attr(it));
    Some((name.as_string()?.to_string(), ty, &rest[ty.iter().len()..]))
}

impl Property for Term {
    type Value<'a> = Attr;
    const SUMMARY: &'static str = "scalar evolution term";

    fn from_attr(attr: Attr) -> Option<Attr> {
        Some(attr)
    }

    fn to_attr(value: Attr) -> Attr {
        value
    }

    fn parse(p: &mut Parser<'_>) -> Result<Attr> {
        parse_term(p, 0)
    }

    fn print(term: Attr, p: &mut Printer<'_>) {
        if let Some((name, ty, arguments)) = as_call(term) {
            p.text(&name);
            ty.into_iter().for_each(|ty| _ = p.text("<").ty(ty).text(">"));
            p.text("(").separated(arguments, |p, &it| Term::print(it, p)).text(")");
        } else if let Some(name) = term.as_string() {
            p.display(name);
        } else {
            p.attr(term);
        }
    }
}

/// An expression of the operands `s0`, `s1`, ...: `#scev.expr<add(s0, mul(3 : i32, s1))>`.
#[attribute(name = "scev.expr")]
pub struct Formula {
    term: Term,
}

struct Reader<'a> {
    exprs: &'a mut Exprs,
    inputs: &'a [Expr],
    nodes: usize,
}

impl Reader<'_> {
    fn term(&mut self, term: Attr) -> Result<Expr, String> {
        self.nodes += 1;
        let expr = if self.nodes > MAX_NODES {
            Expr::COULD_NOT_COMPUTE
        } else if let Some((name, ty, arguments)) = as_call(term) {
            let operands: List =
                arguments.iter().map(|&it| self.term(it)).collect::<Result<_, _>>()?;
            self.call(&name, ty, &operands)?
        } else if let Some(name) = term.as_string().map(|it| it.to_string()) {
            match name.strip_prefix('s').and_then(|it| self.inputs.get(it.parse::<usize>().ok()?)) {
                Some(&input) => input,
                None if name == "sizeof" => self.exprs.index_width(),
                None => return Err(format!("has no operand '{name}'")),
            }
        } else {
            let value = term.as_int().filter(|_| term.ty().and_then(width_of).is_some());
            self.exprs.constant(value.ok_or("has a constant that is no signless integer or index")?)
        };
        expr.computed().ok_or_else(|| "has an expression that is too large".into())
    }

    fn call(&mut self, name: &str, ty: Option<Type>, operands: &[Expr]) -> Result<Expr, String> {
        let exprs = &mut *self.exprs;
        let widths: Vec<u32> = operands.iter().map(|&it| exprs.width(it)).collect();
        let are_alike = |from: usize| {
            widths.len() > from && widths[from..].iter().all(|&it| it == widths[from])
        };
        let check = |holds: bool, wanted: &str| {
            holds.then_some(()).ok_or_else(|| format!("expects '{name}' to have {wanted}"))
        };
        let target = ty.and_then(width_of);
        check(
            ty.is_some() == matches!(name, "trunc" | "zext" | "sext" | "choose"),
            if ty.is_some() { "no type" } else { "a type" },
        )?;
        check(ty.is_some() == target.is_some(), "a signless integer or index type")?;
        if name == "rec" {
            check(
                are_alike(1) && widths.len() <= MAX_CHOICE as usize,
                "an iteration number, then a few operands of one width",
            )?;
            let gains = match &operands[2..] {
                [] => return Ok(operands[1]),
                steps => exprs.sum_of_differences(steps, operands[0], &[]),
            };
            return Ok(exprs.add(&[operands[1], gains]));
        } else if name == "choose" {
            let k = operands
                .get(1)
                .and_then(|&it| exprs.as_constant(it)?.to_u64())
                .filter(|&k| k <= MAX_CHOICE.into());
            check(widths.len() == 2 && k.is_some(), "an operand and a constant of at most 32")?;
            return Ok(exprs.choose(operands[0], k.unwrap_or(0) as u32, target.unwrap_or(1)));
        }
        let predicates = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]
            .map(|it| (it.keyword(), Kind::Compare(it)));
        let kind = FUNCTIONS.into_iter().chain(predicates).find(|it| it.0 == name);
        let kind = kind.ok_or_else(|| format!("has an unknown function '{name}'"))?.1;
        match kind {
            Kind::Truncate => {
                check(widths.len() == 1 && Some(widths[0]) > target, "one wider operand")
            }
            Kind::Extend(_) => {
                check(widths.len() == 1 && Some(widths[0]) < target, "one narrower operand")
            }
            Kind::Add | Kind::Mul | Kind::Extreme(_) => {
                check(are_alike(0), "operands of one width")
            }
            Kind::Select => check(
                widths.len() == 3 && widths[0] == 1 && are_alike(1),
                "a condition, then two operands of one width",
            ),
            Kind::Series => check(widths.len() == 2, "two operands"),
            _ => check(widths.len() == 2 && are_alike(0), "two operands of one width"),
        }?;
        if matches!(kind, Kind::Div(Signed) | Kind::Rem(Signed)) {
            check(exprs.positive(operands[1], Signed).is_some(), "a positive constant divisor")?;
        }
        Ok(exprs.build(&kind, operands, target.unwrap_or(1)))
    }
}

impl Formula {
    /// Its expression, with `inputs` for `s0`, `s1`, ... An error says what is wrong with it.
    pub fn instantiate(self, exprs: &mut Exprs, inputs: &[Expr]) -> Result<Expr, String> {
        Reader { exprs, inputs, nodes: 0 }.term(self.term())
    }

    /// The formula of an expression, and the unknowns or parameters that are its operands. `None`
    /// if the expression is too large or has a recurrence: put an iteration number in first.
    pub fn of_expr(exprs: &Exprs, expr: Expr) -> Option<(Formula, Vec<Expr>)> {
        (exprs.size(expr) as usize <= MAX_NODES / 2).then_some(())?;
        let mut terms = FxHashMap::<Expr, Attr>::default();
        let mut inputs = Vec::new();
        for node in exprs.post_order(expr) {
            let kind = exprs.kind(node);
            let ty = Type::int(exprs.width(node));
            let call = |name: &str, last: Option<Attr>| {
                let is_typed = matches!(kind, Kind::Truncate | Kind::Extend(_) | Kind::Choose(_));
                let head = [Attr::string(name)]
                    .into_iter()
                    .chain(is_typed.then(|| <Type as Property>::to_attr(ty)));
                Attr::array(&Vec::from_iter(
                    head.chain(exprs.operands(node).iter().map(|it| terms[it])).chain(last),
                ))
            };
            let term = match kind {
                Kind::Constant(value) => Attr::int(ty, value),
                Kind::IndexWidth => Attr::string("sizeof"),
                Kind::Unknown(_) | Kind::Parameter(_) => {
                    inputs.push(node);
                    Attr::string(format!("s{}", inputs.len() - 1))
                }
                Kind::Compare(predicate) => call(predicate.keyword(), None),
                &Kind::Choose(k) => call("choose", Some(Attr::from_i64(Type::I32, k.into()))),
                _ => call(FUNCTIONS.iter().find(|it| it.1 == *kind)?.0, None),
            };
            terms.insert(node, term);
        }
        Some((Formula::new(terms[&expr]), inputs))
    }
}

constraint! {
    Modelled = "signless integer of 1 to 1024 bits or index", |ty| width_of(ty).is_some();
}

/// The value of a [`Formula`]: `%s = scev.apply <choose<i32>(s0, 2 : i32)>(%n) : (i32) -> i32`.
///
/// It is undefined if the formula, once folded, divides by zero or by poison anywhere.
#[op(
    name = "scev.apply",
    traits(NoMemoryEffect),
    format = "$formula `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)",
    verify = verify
)]
pub struct Apply {
    formula: Formula,
    inputs: Operands<Modelled>,
    result: Output<Modelled>,
}

fn verify(op: Apply, ir: &Ir) -> Result {
    let (exprs, expr) = op.try_expression(ir, |_| None).map_err(|fault| ir.error(op, fault))?;
    let width = exprs.width(expr);
    let ty = ir.ty(op.result(ir));
    ensure!(
        ir,
        op,
        width_of(ty) == Some(width),
        "has an expression of {width} bits, but a result of type '{ty}'"
    );
    Ok(())
}

impl Apply {
    fn try_expression(
        self,
        ir: &Ir,
        constant: impl Fn(Value) -> Option<Int>,
    ) -> Result<(Exprs, Expr), String> {
        let mut exprs = Exprs::new();
        let input = |(number, value)| match constant(value) {
            Some(value) => exprs.constant(value),
            None => exprs.parameter(number, width_of(ir.ty(value)).unwrap_or(1)),
        };
        let inputs: Vec<Expr> = (0..).zip(self.inputs(ir)).map(input).collect();
        let expr = self.formula(ir).instantiate(&mut exprs, &inputs)?;
        Ok((exprs, expr))
    }

    /// Its expression, with a parameter for each operand.
    fn expression(self, ir: &Ir) -> (Exprs, Expr) {
        self.try_expression(ir, |_| None).expect("a verified `scev.apply` has an expression")
    }

    /// Builds, at the cursor, `arith` ops that compute its result.
    pub fn expand(self, ir: &mut Ir) -> Value {
        let ((mut exprs, expr), inputs) = (self.expression(ir), self.inputs(ir));
        let ty = ir.ty(self.result(ir));
        let is_indexed =
            ty == Type::INDEX || ty != Type::I64 && ir.types_of(&inputs).contains(&Type::INDEX);
        let word = if is_indexed { Type::INDEX } else { Type::I64 };
        expand_node(ir, &mut exprs, expr, (&inputs, word), &mut FxHashMap::default())
    }
}

fn expand_node(
    ir: &mut Ir,
    exprs: &mut Exprs,
    node: Expr,
    (inputs, word): (&[Value], Type),
    built: &mut FxHashMap<Expr, Value>,
) -> Value {
    let value = match *exprs.kind(node) {
        _ if let Some(&value) = built.get(&node) => value,
        Kind::Parameter(number) => {
            cast(ir, inputs[number as usize], type_of(exprs.width(node), word), Signed)
        }
        _ => {
            let operands = exprs.emitted_operands(node);
            let values: Values = operands
                .iter()
                .map(|&it| expand_node(ir, exprs, it, (inputs, word), built))
                .collect();
            emit(ir, exprs, node, &values, word)
        }
    };
    built.insert(node, value);
    value
}

#[fold]
fn fold_apply(op: Apply, f: &Folder) -> Option<Fold> {
    let (exprs, expr) = op.try_expression(f, |it| f.const_int(it)).ok()?;
    let ty = f.ty(op.result(f));
    let inputs = op.inputs(f);
    match *exprs.kind(expr) {
        Kind::Constant(ref value) => Some(Attr::int(ty, value).into()),
        Kind::Parameter(number) => Some(inputs[number as usize])
            .filter(|&it| f.ty(it) == ty && it != op.result(f))
            .map(Fold::from),
        _ => None,
    }
}

/// Operands that are constant, repeated or not used go, and the formula takes its folded form.
#[pattern(canonicalize)]
fn drop_operands(op: Apply, ir: &mut Ir) -> Option<Rewritten> {
    let values = op.inputs(ir);
    let mut exprs = Exprs::new();
    let mut parameters = FxHashMap::default();
    let input = |(number, &value): (u32, &Value)| match ir.const_int(value) {
        Some(value) => Some(exprs.constant(value)),
        None => Some(
            exprs.parameter(*parameters.entry(value).or_insert(number), width_of(ir.ty(value))?),
        ),
    };
    let inputs: Vec<Expr> = (0..).zip(&values).map(input).collect::<Option<_>>()?;
    let expr = op.formula(ir).instantiate(&mut exprs, &inputs).ok()?;
    let (formula, used) = Formula::of_expr(&exprs, expr).filter(|it| it.1.len() < values.len())?;
    let value = |&it| {
        if let Kind::Parameter(number) = *exprs.kind(it) {
            Some(values[number as usize])
        } else {
            None
        }
    };
    op.set_formula(ir, formula).set_inputs(ir, &used.iter().filter_map(value).collect::<Values>());
    Some(Rewritten)
}

#[interface]
impl Speculation for Apply {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        self.try_expression(ir, |_| None).is_ok_and(|(exprs, expr)| !exprs.may_trap(expr))
    }
}

#[interface]
impl Execute for Apply {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let ((exprs, expr), inputs) = (self.expression(ir), self.inputs(ir));
        m.charge(exprs.count() as u64)?;
        let input = |it| match *exprs.kind(it) {
            Kind::Parameter(number) => m.int(inputs[number as usize]).ok(),
            _ => None,
        };
        let value = exprs.evaluate(expr, input).map_err(|Undefined(why)| Stop::undefined(why))?;
        m.set(self.result(ir), value.map_or(Datum::POISON, Datum::from))
    }
}

/// Replaces each scev.apply by ops of arith.
#[pass(name = "scev-expand", consumes("scev"), produces("arith"))]
fn scev_expand(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&["scev"]).rule(|op: Apply, ir, _| Ok(op.expand(ir))).full(ir)
}
