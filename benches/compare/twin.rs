//! A kernel in C: the same loops, and the same operations in the same order.
//!
//! Arrays keep their dimensions and subscripts stay affine, so that Polly sees what it would in
//! hand-written C. Integers are signed, so a kernel must not overflow.

use std::collections::HashMap;

use xopt::affine::{self, ValueMap};
use xopt::memref::Access;
use xopt::prelude::{AffineExpr, AffineKind, AffineOp, Block, Ir, Op, Type, Value, Values};

use crate::kernel::Kernel;
use crate::system::Result;

const MACROS: &str = "#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define FLOORDIV(a, b) ((a) >= 0 ? (a) / (b) : -((-(a) + (b) - 1) / (b)))
#define CEILDIV(a, b) (-FLOORDIV(-(a), b))
#define MOD(a, b) ((a) - (b) * FLOORDIV(a, b))
";

/// An op as an expression. `$0` and so on are its operands, and `$f` is `f` if it gives an `f32`.
fn template(ir: &Ir, op: Op) -> Option<&'static str> {
    let predicate = ir.attr(op, "predicate").and_then(|it| usize::try_from(it.as_i64()?).ok());
    Some(match ir.name(op).as_str() {
        "arith.addf" | "arith.addi" => "$0 + $1",
        "arith.subf" | "arith.subi" => "$0 - $1",
        "arith.mulf" | "arith.muli" => "$0 * $1",
        "arith.divf" | "arith.divsi" => "$0 / $1",
        "arith.remsi" => "$0 % $1",
        "arith.negf" => "-$0",
        "arith.andi" => "$0 & $1",
        "arith.ori" => "$0 | $1",
        "arith.xori" => "$0 ^ $1",
        "arith.minsi" => "MIN($0, $1)",
        "arith.maxsi" => "MAX($0, $1)",
        "arith.select" => "$0 ? $1 : $2",
        // C's `true` is 1, but the sign of an `i1` makes it -1.
        "arith.extsi" | "arith.sitofp" if ir.ty(ir.operand(op, 0)) == Type::I1 => "-$0",
        "arith.index_cast" | "arith.extsi" | "arith.trunci" | "arith.extf" | "arith.truncf"
        | "arith.sitofp" | "arith.fptosi" => "$0",
        "arith.cmpi" => ["$0 == $1", "$0 != $1", "$0 < $1", "$0 <= $1", "$0 > $1", "$0 >= $1"]
            .get(predicate?)?,
        "arith.cmpf" => match predicate? {
            ordered @ 1..=5 => {
                ["$0 == $1", "$0 > $1", "$0 >= $1", "$0 < $1", "$0 <= $1"][ordered - 1]
            }
            unordered @ 9..=13 => {
                ["!($0 <= $1)", "!($0 < $1)", "!($0 >= $1)", "!($0 > $1)", "$0 != $1"]
                    [unordered - 9]
            }
            _ => return None,
        },
        "math.absf" => "__builtin_fabs$f($0)",
        "math.sqrt" => "__builtin_sqrt$f($0)",
        "math.exp" => "__builtin_exp$f($0)",
        "math.powf" => "__builtin_pow$f($0, $1)",
        _ => return None,
    })
}

/// The C type of a scalar, or of the elements of an array.
pub(crate) fn element(ty: Type) -> Result<&'static str> {
    let is_plain =
        !ty.is_shaped() || ty.is_memref() && ty.has_static_shape() && ty.layout().is_none();
    Ok(match &*ty.element().to_string() {
        "f64" if is_plain => "double",
        "f32" if is_plain => "float",
        "i1" if is_plain => "_Bool",
        "i8" if is_plain => "signed char",
        "i16" if is_plain => "short",
        "i32" if is_plain => "int",
        "i64" | "index" if is_plain => "long",
        _ => return Err(format!("there is no C type for '{ty}'").into()),
    })
}

/// With `variable_sizes`, arrays are declared as `A[rows][n]`. Only from that form does Polly
/// recover their separate subscripts.
pub(crate) fn write(kernel: &Kernel, variable_sizes: bool) -> Result<String> {
    let ir = &kernel.ir;
    let mut twin = Twin { ir, names: HashMap::new(), text: String::new() };
    let (mut sizes, mut globals, mut parameters) = (HashMap::new(), String::new(), Vec::new());
    for (value, given) in &kernel.arguments {
        let (ty, name) = (ir.ty(*value), twin.name(*value));
        let mut declared = format!("{} {name}", element(ty)?);
        if let Some(shape) = ty.shape() {
            declared += &format!("[restrict {}]", shape.first().unwrap_or(&1));
            for &size in shape.iter().skip(1) {
                let variable = sizes.entry(size).or_insert_with(|| {
                    globals += &format!("long size{size} = {size};\n");
                    format!("size{size}")
                });
                declared +=
                    &if variable_sizes { format!("[{variable}]") } else { format!("[{size}]") };
            }
        } else if let Some(size) = given.parse::<i64>().ok().filter(|_| !ty.is_float()) {
            sizes.insert(size, name);
        }
        parameters.push(declared);
    }
    twin.text = format!("{MACROS}{globals}void {}({})", kernel.symbol(), parameters.join(", "));
    let entry = ir.function_body(kernel.function).and_then(|body| ir.entry_block(body));
    twin.block(entry.ok_or("the function has no body")?, &[], &[])?;
    Ok(twin.text)
}

struct Twin<'a> {
    ir: &'a Ir,
    names: HashMap<Value, usize>,
    text: String,
}

impl Twin<'_> {
    fn name(&mut self, value: Value) -> String {
        let next = self.names.len();
        format!("v{}", self.names.entry(value).or_insert(next))
    }

    fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    fn define(&mut self, value: Value, expression: &str) -> Result {
        let (ty, name) = (element(self.ir.ty(value))?, self.name(value));
        self.line(&format!("{ty} {name} = {expression};"));
        Ok(())
    }

    fn copy(&mut self, new: &[Value], old: &[Value]) -> Result {
        new.iter().zip(old).try_for_each(|(&new, &old)| {
            let old = self.name(old);
            self.define(new, &old)
        })
    }

    fn expression(&mut self, inputs: &ValueMap, expr: AffineExpr) -> String {
        let AffineKind::Binary(op, lhs, rhs) = expr.kind() else {
            return inputs
                .operand_of(expr)
                .map_or_else(|| format!("({expr}L)"), |it| self.name(it));
        };
        let (lhs, rhs) = (self.expression(inputs, lhs), self.expression(inputs, rhs));
        match op {
            AffineOp::Add => format!("({lhs} + {rhs})"),
            AffineOp::Mul => format!("({lhs} * {rhs})"),
            AffineOp::FloorDiv => format!("FLOORDIV({lhs}, {rhs})"),
            AffineOp::CeilDiv => format!("CEILDIV({lhs}, {rhs})"),
            AffineOp::Mod => format!("MOD({lhs}, {rhs})"),
        }
    }

    fn results(&mut self, inputs: &ValueMap) -> Vec<String> {
        inputs.map.results().iter().map(|&expr| self.expression(inputs, expr)).collect()
    }

    fn extreme(&mut self, pick: &str, inputs: &ValueMap) -> String {
        self.results(inputs)
            .into_iter()
            .reduce(|a, b| format!("{pick}({a}, {b})"))
            .unwrap_or_default()
    }

    /// `carried` starts as `results`, and these get what the block yields.
    fn block(&mut self, block: Block, carried: &[Value], results: &[Value]) -> Result {
        let ir = self.ir;
        self.line("{");
        self.copy(carried, results)?;
        for op in ir.ops(block) {
            if ir.next_op(op).is_some() {
                self.op(op)?;
                continue;
            }
            for (&result, value) in results.iter().zip(ir.operands(op)) {
                let assignment = format!("{} = {};", self.name(result), self.name(value));
                self.line(&assignment);
            }
        }
        self.line("}");
        Ok(())
    }

    fn choice(&mut self, op: Op, condition: &str) -> Result {
        let (ir, results) = (self.ir, Values::from_iter(self.ir.results(op)));
        results.iter().try_for_each(|&result| self.define(result, "0"))?;
        let blocks = ir.regions(op).iter().filter_map(|&region| ir.entry_block(region));
        for (block, head) in blocks.zip([&format!("if ({condition})"), "else"]) {
            self.line(head);
            self.block(block, &[], &results)?;
        }
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        if let Some(each) = ir.cast::<affine::For>(op) {
            let (results, i) =
                (Values::from_iter(ir.results(op)), self.name(each.induction_var(ir)));
            self.copy(&results, &each.inits(ir))?;
            let lower = self.extreme("MAX", &each.lower_bound(ir));
            let (upper, step) = (self.extreme("MIN", &each.upper_bound(ir)), each.step(ir));
            self.line(&format!("for (long {i} = {lower}; {i} < {upper}; {i} += {step})"));
            self.block(each.body(ir), each.iter_args(ir), &results)
        } else if let Some(choice) = ir.cast::<affine::If>(op) {
            let sides = self.results(&choice.value_map(ir));
            let tests = sides.iter().zip(choice.condition(ir).equalities());
            let tests = tests.map(|(side, &is_equal)| {
                format!(" && {side} {}= 0", if is_equal { '=' } else { '>' })
            });
            self.choice(op, &format!("1{}", String::from_iter(tests)))
        } else if let Some(choice) = ir.cast::<xopt::scf::If>(op) {
            let condition = self.name(choice.condition(ir));
            self.choice(op, &condition)
        } else if let Some(apply) = ir.cast::<affine::Apply>(op) {
            let value = self.results(&apply.value_map(ir)).concat();
            self.define(apply.result(ir), &value)
        } else if let Some(access) = ir.interface::<dyn Access>(op) {
            self.access(op, &*access)
        } else if ir.is::<xopt::memref::Alloca>(op) {
            let (ty, name) = (ir.ty(ir.result(op, 0)), self.name(ir.result(op, 0)));
            let shape = ty.shape().filter(|it| !it.is_empty()).unwrap_or(&[1]);
            let sizes = String::from_iter(shape.iter().map(|size| format!("[{size}]")));
            self.line(&format!("{} {name}{sizes};", element(ty)?));
            Ok(())
        } else {
            let value = self.computation(op);
            let fault = || ir.error(op, "has no translation to C");
            self.define(ir.results(op).next().ok_or_else(fault)?, &value.ok_or_else(fault)?)
        }
    }

    fn access(&mut self, op: Op, access: &dyn Access) -> Result {
        let (map, operands) = access.subscripts(self.ir);
        let subscripts = self.results(&ValueMap::new(map, &operands)).join("][");
        let subscripts = if subscripts.is_empty() { "0" } else { &subscripts };
        let place = format!("{}[{subscripts}]", self.name(access.buffer(self.ir)));
        let Some(stored) = access.stored(self.ir) else {
            return self.define(self.ir.result(op, 0), &place);
        };
        let stored = self.name(stored);
        self.line(&format!("{place} = {stored};"));
        Ok(())
    }

    fn computation(&mut self, op: Op) -> Option<String> {
        let (ir, result) = (self.ir, self.ir.results(op).next()?);
        if let Some(float) = ir.const_float(result) {
            let bits = float.to_f64().to_bits();
            return Some(format!(
                "(union {{ unsigned long bits; double value; }}){{{bits}UL}}.value"
            ));
        }
        if let Some(integer) = ir.const_i64(result) {
            return Some(format!("{integer}L"));
        }
        let text =
            template(ir, op)?.replace("$f", if ir.ty(result) == Type::F32 { "f" } else { "" });
        let operands = ir.operands(op).enumerate();
        Some(operands.fold(text, |text, (at, it)| text.replace(&format!("${at}"), &self.name(it))))
    }
}
