//! `#scev.expr` and `scev.apply`: closed forms in the IR.

use rustc_hash::FxHashMap;
use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::IntPredicate::*;
use xopt_ir::Speculation;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::emit::{cast, emit, type_of, word_for};
use crate::expr::{BitOp, Expr, ExprKind, Exprs, List, MAX_DEPTH, MinMax, width_of};
use Sign::{Signed, Unsigned};

/// How many nodes a formula may have, as a tree.
const MAX_NODES: usize = 4096;

/// The largest `k` of a binomial coefficient.
const MAX_CHOICE: u32 = 32;

/// The functions whose names are all there is to them.
const FUNCTIONS: [(&str, ExprKind); 21] = [
    ("add", ExprKind::Add),
    ("mul", ExprKind::Mul),
    ("udiv", ExprKind::Div(Unsigned)),
    ("urem", ExprKind::Rem(Unsigned)),
    ("floordiv", ExprKind::Div(Signed)),
    ("mod", ExprKind::Rem(Signed)),
    ("smin", ExprKind::MinMax(MinMax::Min(Signed))),
    ("umin", ExprKind::MinMax(MinMax::Min(Unsigned))),
    ("smax", ExprKind::MinMax(MinMax::Max(Signed))),
    ("umax", ExprKind::MinMax(MinMax::Max(Unsigned))),
    ("and", ExprKind::Bits(BitOp::And)),
    ("or", ExprKind::Bits(BitOp::Or)),
    ("xor", ExprKind::Bits(BitOp::Xor)),
    ("shl", ExprKind::Bits(BitOp::Shl)),
    ("lshr", ExprKind::Bits(BitOp::Shr(Unsigned))),
    ("ashr", ExprKind::Bits(BitOp::Shr(Signed))),
    ("select", ExprKind::Select),
    ("series", ExprKind::Series),
    ("trunc", ExprKind::Truncate),
    ("zext", ExprKind::Extend(Unsigned)),
    ("sext", ExprKind::Extend(Signed)),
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
            if let Some(ty) = ty {
                p.text("<").ty(ty).text(">");
            }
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
    exprs: &'a Exprs,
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
            let value = term.ty().and_then(width_of).and(term.as_int());
            self.exprs.constant(value.ok_or("has a constant that is no signless integer or index")?)
        };
        expr.computed().ok_or_else(|| "has an expression that is too large".into())
    }

    fn call(&self, name: &str, ty: Option<Type>, operands: &[Expr]) -> Result<Expr, String> {
        let exprs = self.exprs;
        let widths: Vec<u32> = operands.iter().map(|&it| exprs.width(it)).collect();
        let are_alike = |from: usize| {
            widths.len() > from && widths[from..].iter().all(|&it| it == widths[from])
        };
        let check = |holds: bool, wanted: &str| {
            if holds { Ok(()) } else { Err(format!("expects '{name}' to have {wanted}")) }
        };
        let target = ty.and_then(width_of);
        let needs_type = matches!(name, "trunc" | "zext" | "sext" | "choose");
        check(ty.is_some() == needs_type, if needs_type { "a type" } else { "no type" })?;
        check(ty.is_some() == target.is_some(), "a signless integer or index type")?;
        let count = widths.len();
        if name == "rec" {
            let wanted = "an iteration number, then a few operands of one width";
            check(are_alike(1) && count <= MAX_CHOICE as usize, wanted)?;
            return Ok(match &operands[2..] {
                [] => operands[1],
                steps => {
                    exprs.add(&[operands[1], exprs.sum_of_differences(steps, operands[0], &[])])
                }
            });
        } else if name == "choose" {
            let k =
                operands.get(1).and_then(|&it| exprs.as_constant(it)?.to_u64()).unwrap_or(u64::MAX);
            check(count == 2 && k <= MAX_CHOICE.into(), "an operand and a constant of at most 32")?;
            return Ok(exprs.choose(operands[0], k as u32, target.unwrap_or(1)));
        }
        let predicates = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]
            .map(|it| (it.keyword(), ExprKind::Compare(it)));
        let kind = FUNCTIONS.into_iter().chain(predicates).find(|it| it.0 == name);
        let kind = kind.ok_or_else(|| format!("has an unknown function '{name}'"))?.1;
        let (holds, wanted) = match kind {
            ExprKind::Truncate => (count == 1 && Some(widths[0]) > target, "one wider operand"),
            ExprKind::Extend(_) => (count == 1 && Some(widths[0]) < target, "one narrower operand"),
            ExprKind::Add | ExprKind::Mul | ExprKind::MinMax(_) => {
                (are_alike(0), "operands of one width")
            }
            ExprKind::Select => {
                let wanted = "a condition, then two operands of one width";
                (count == 3 && widths[0] == 1 && are_alike(1), wanted)
            }
            ExprKind::Series => (count == 2, "two operands"),
            _ => (count == 2 && are_alike(0), "two operands of one width"),
        };
        check(holds, wanted)?;
        if matches!(kind, ExprKind::Div(Signed) | ExprKind::Rem(Signed)) {
            check(exprs.positive(operands[1], Signed).is_some(), "a positive constant divisor")?;
        }
        Ok(exprs.build(&kind, operands, target.unwrap_or(1)))
    }
}

impl Formula {
    /// Its expression, with `inputs` for `s0`, `s1`, ... An error says what is wrong with it.
    pub fn instantiate(self, exprs: &Exprs, inputs: &[Expr]) -> Result<Expr, String> {
        Reader { exprs, inputs, nodes: 0 }.term(self.term())
    }

    /// The formula of an expression, and the unknowns or parameters that are its operands. `None`
    /// if the expression is too large or has a recurrence: put an iteration number in first.
    pub fn of_expr(exprs: &Exprs, expr: Expr) -> Option<(Formula, Vec<Expr>)> {
        if exprs.size(expr) as usize > MAX_NODES / 2 {
            return None;
        }
        let mut terms = FxHashMap::<Expr, Attr>::default();
        let mut inputs = Vec::new();
        for node in exprs.post_order(expr) {
            let kind = exprs.kind(node);
            let ty = Type::int(exprs.width(node));
            let call = |name: &str, last: Option<Attr>| {
                let mut parts = vec![Attr::string(name)];
                if matches!(kind, ExprKind::Truncate | ExprKind::Extend(_) | ExprKind::Choose(_)) {
                    parts.push(<Type as Property>::to_attr(ty));
                }
                parts.extend(exprs.operands(node).iter().map(|it| terms[it]).chain(last));
                Attr::array(&parts)
            };
            let term = match kind {
                ExprKind::Constant(value) => Attr::int(ty, value),
                ExprKind::IndexWidth => Attr::string("sizeof"),
                ExprKind::Unknown(_) | ExprKind::Parameter(_) => {
                    inputs.push(node);
                    Attr::string(format!("s{}", inputs.len() - 1))
                }
                ExprKind::Compare(predicate) => call(predicate.keyword(), None),
                &ExprKind::Choose(k) => call("choose", Some(Attr::from_i64(Type::I32, k.into()))),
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
    let suits = width_of(ty) == Some(width);
    ensure!(ir, op, suits, "has an expression of {width} bits, but a result of type '{ty}'");
    Ok(())
}

impl Apply {
    /// Its expression, with a parameter for each operand that `constant` does not know.
    fn try_expression(
        self,
        ir: &Ir,
        constant: impl Fn(Value) -> Option<Int>,
    ) -> Result<(Exprs, Expr), String> {
        let exprs = Exprs::new();
        let input = |(number, value)| match constant(value) {
            Some(value) => exprs.constant(value),
            None => exprs.parameter(number, width_of(ir.ty(value)).unwrap_or(1)),
        };
        let inputs: Vec<Expr> = (0..).zip(self.inputs(ir)).map(input).collect();
        let expr = self.formula(ir).instantiate(&exprs, &inputs)?;
        Ok((exprs, expr))
    }

    /// Its expression, with a parameter for each operand.
    fn expression(self, ir: &Ir) -> (Exprs, Expr) {
        self.try_expression(ir, |_| None).expect("a verified `scev.apply` has an expression")
    }

    /// Builds, at the cursor, `arith` ops that compute its result.
    pub fn expand(self, ir: &mut Ir) -> Value {
        let (exprs, expr) = self.expression(ir);
        let inputs = self.inputs(ir);
        let word = word_for(ir.ty(self.result(ir)), || ir.types_of(&inputs).contains(&Type::INDEX));
        Expansion { exprs, inputs, word, built: FxHashMap::default() }.value(ir, expr)
    }
}

struct Expansion {
    exprs: Exprs,
    inputs: Values,
    word: Type,
    built: FxHashMap<Expr, Value>,
}

impl Expansion {
    fn value(&mut self, ir: &mut Ir, node: Expr) -> Value {
        let value = if let Some(&value) = self.built.get(&node) {
            value
        } else if let Some(number) = self.exprs.as_parameter(node) {
            cast(ir, self.inputs[number], type_of(self.exprs.width(node), self.word), Signed)
        } else {
            let operands = self.exprs.emitted_operands(node);
            let values = Values::from_iter(operands.iter().map(|&it| self.value(ir, it)));
            emit(ir, &self.exprs, node, &values, self.word)
        };
        self.built.insert(node, value);
        value
    }
}

#[fold]
fn fold_apply(op: Apply, f: &Folder) -> Option<Fold> {
    let (exprs, expr) = op.try_expression(f, |it| f.const_int(it)).ok()?;
    let ty = f.ty(op.result(f));
    if let Some(value) = exprs.as_constant(expr) {
        return Some(Attr::int(ty, value).into());
    }
    let input = op.inputs(f)[exprs.as_parameter(expr)?];
    (f.ty(input) == ty && input != op.result(f)).then(|| input.into())
}

/// Operands that are constant, repeated or not used go, and the formula takes its folded form.
#[pattern(canonicalize)]
fn drop_operands(op: Apply, ir: &mut Ir) -> Option<Rewritten> {
    let values = op.inputs(ir);
    let exprs = Exprs::new();
    let mut first_uses = FxHashMap::default();
    let input = |(number, &value): (u32, &Value)| {
        let number = *first_uses.entry(value).or_insert(number);
        Some(match ir.const_int(value) {
            Some(value) => exprs.constant(value),
            None => exprs.parameter(number, width_of(ir.ty(value))?),
        })
    };
    let inputs: Vec<Expr> = (0..).zip(&values).map(input).collect::<Option<_>>()?;
    let expr = op.formula(ir).instantiate(&exprs, &inputs).ok()?;
    let (formula, used) = Formula::of_expr(&exprs, expr).filter(|it| it.1.len() < values.len())?;
    let used = used.iter().filter_map(|&it| Some(values[exprs.as_parameter(it)?]));
    op.set_formula(ir, formula).set_inputs(ir, &Values::from_iter(used));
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
        let (exprs, expr) = self.expression(ir);
        let inputs = self.inputs(ir);
        m.charge(exprs.count() as u64)?;
        let input = |it| m.int(inputs[exprs.as_parameter(it)?]).ok();
        let value = exprs.evaluate(expr, input).map_err(|Undefined(why)| Stop::undefined(why))?;
        m.set(self.result(ir), value.map_or(Datum::POISON, Datum::from))
    }
}

/// Replaces each scev.apply by ops of arith.
#[pass(name = "scev-expand", consumes("scev"), produces("arith"))]
fn scev_expand(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&["scev"]).rule(|op: Apply, ir, _| Ok(op.expand(ir))).full(ir)
}
