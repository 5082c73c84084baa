//! One function: its values, blocks, branches and calls.

use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;
use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_ir::{Call, Callee, DominatorTree};
use xopt_native::ops::pointer;

use crate::module::{Appendix, linkage, unsupported};
use crate::spell::{self, list};

pub(crate) struct Writer<'a, 'm> {
    pub(crate) ir: &'a Ir,
    pub(crate) appendix: &'a mut Appendix<'m>,
    /// What each value is written as: a register or a constant.
    names: FxHashMap<Value, String>,
    count: usize,
    numbers: FxHashMap<Block, usize>,
    /// The text of each block, and for each of its arguments what comes in from where.
    blocks: Vec<(String, Vec<Vec<String>>)>,
    current: usize,
    /// The label that the next instruction is under.
    label: String,
}

pub(crate) fn write(ir: &Ir, func: Func, appendix: &mut Appendix<'_>) -> Result<String> {
    check_types(ir, func)?;
    let (inputs, results) = func.signature(ir);
    let name = spell::global(func.sym_name(ir));
    let head =
        format!("{}{} {name}", result_extension(ir, func.into(), results), spell::results(results));
    let parameter = |(index, &ty): (usize, &Type)| {
        let is_alone = ty == pointer() && ir.arg_attr(func, index, "llvm.noalias").is_some();
        spell::ty(ty)
            + if is_alone { " noalias" } else { extension(ir, func.into(), "arg_attrs", index, ty) }
    };
    let parameters = inputs.iter().enumerate().map(parameter);
    let Some(body) = ir.function_body(func) else {
        return Ok(format!("declare {head}({})\n", list(parameters)));
    };

    // A value is defined before it is used in this order, and unreachable blocks are left out.
    let order = Vec::from_iter(DominatorTree::new(ir, body).blocks());
    let mut w = Writer {
        ir,
        appendix,
        names: FxHashMap::default(),
        count: 0,
        numbers: order.iter().copied().zip(0..).collect(),
        blocks: order
            .iter()
            .map(|&it| (String::new(), vec![Vec::new(); ir.args(it).len()]))
            .collect(),
        current: 0,
        label: String::new(),
    };
    for (number, &block) in order.iter().enumerate() {
        for &arg in ir.args(block) {
            let register = w.fresh("%v");
            w.bind(arg, register);
        }
        (w.current, w.label) = (number, format!("b{number}"));
        ir.ops(block).try_for_each(|op| w.op(op))?;
    }

    let parameters =
        parameters.zip(ir.args(order[0])).map(|(ty, &arg)| format!("{ty} {}", w.name(arg)));
    // Without `nobuiltin`, a function named like one of the C library would be taken for that.
    let inlining = if func.no_inline(ir) { " noinline" } else { "" };
    let library = if w.appendix.hides_library { " \"no-builtins\"" } else { "" };
    let mut text = format!(
        "define {}{head}({}) nobuiltin{inlining}{library} {{\n",
        linkage(ir, func),
        list(parameters)
    );
    for (number, (&block, (code, incoming))) in order.iter().zip(&w.blocks).enumerate() {
        _ = writeln!(text, "b{number}:");
        for (&arg, sources) in ir.args(block).iter().zip(incoming).filter(|_| number > 0) {
            _ = writeln!(text, "  {} = phi {} {}", w.name(arg), w.ty(arg), sources.join(", "));
        }
        text += code;
    }
    Ok(text + "}\n")
}

/// How an argument or a result of a function or a call is widened, after a space.
fn extension(ir: &Ir, op: Op, list: &str, index: usize, ty: Type) -> &'static str {
    let attrs = ir.attr(op, list).and_then(|it| it.as_array()?.get(index).copied());
    let has = |name: &str| ty.is_int() && attrs.is_some_and(|it| it.get(name).is_some());
    if has("llvm.signext") {
        " signext"
    } else if has("llvm.zeroext") {
        " zeroext"
    } else {
        ""
    }
}

/// How a lone result is widened, before a space.
fn result_extension(ir: &Ir, op: Op, results: &[Type]) -> String {
    match *results {
        [only] => format!("{} ", extension(ir, op, "res_attrs", 0, only)).trim_start().into(),
        _ => String::new(),
    }
}

fn check_types(ir: &Ir, func: Func) -> Result {
    let mut known = rustc_hash::FxHashSet::default();
    for op in ir.walk(func) {
        let (inputs, results) =
            if op == func.into() { func.signature(ir) } else { Default::default() };
        let types = ir.results(op).map(|it| ir.ty(it)).chain(inputs.iter().chain(results).copied());
        if let Some(ty) = { types }.find(|&ty| known.insert(ty) && spell::try_type(ty).is_none()) {
            return Err(unsupported(ir, op, format_args!("LLVM has no type '{ty}'")));
        }
    }
    Ok(())
}

impl Writer<'_, '_> {
    pub(crate) fn fresh(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}{}", self.count - 1)
    }

    pub(crate) fn bind(&mut self, value: Value, name: String) {
        self.names.insert(value, name);
    }

    pub(crate) fn name(&self, value: Value) -> &str {
        &self.names[&value]
    }

    pub(crate) fn ty(&self, value: Value) -> String {
        spell::ty(self.ir.ty(value))
    }

    /// A value after its type.
    pub(crate) fn typed(&self, value: Value) -> String {
        format!("{} {}", self.ty(value), self.name(value))
    }

    pub(crate) fn line(&mut self, instruction: impl Display) {
        _ = writeln!(self.blocks[self.current].0, "  {instruction}");
    }

    /// Writes an instruction, and returns the register that has its result.
    pub(crate) fn compute(&mut self, instruction: impl Display) -> String {
        let register = self.fresh("%v");
        self.line(format_args!("{register} = {instruction}"));
        register
    }

    pub(crate) fn start_block(&mut self, label: String) {
        _ = writeln!(self.blocks[self.current].0, "{label}:");
        self.label = label;
    }

    /// Calls a function of LLVM or of a system library. Each argument is a type and a value.
    pub(crate) fn call(
        &mut self,
        op: Op,
        flags: &str,
        result: &str,
        name: &str,
        args: &[(String, String)],
    ) -> Result<String> {
        let callee =
            self.appendix.import(op, result, name, &list(args.iter().map(|arg| arg.0.clone())))?;
        let args = list(args.iter().map(|(ty, value)| format!("{ty} {value}")));
        let call = format!("call{flags} {result} {callee}({args})");
        if result == "void" {
            self.line(call);
            return Ok(String::new());
        }
        Ok(self.compute(call))
    }

    pub(crate) fn arg(&self, value: Value) -> (String, String) {
        (self.ty(value), self.name(value).into())
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let result = match ir.name(op).as_str() {
            _ if ir.has_trait(op, Trait::ConstantLike) => {
                let result = ir.result(op, 0);
                let text =
                    ir.constant(result).and_then(|value| spell::constant(value, ir.ty(result)));
                text.ok_or_else(|| unsupported(ir, op, "it is not dense numbers"))?
            }
            "func.call" | "func.call_indirect" => return self.user_call(op),
            "cf.assert" => return self.assertion(OpKind::from_op_unchecked(op)),
            _ if ir.has_trait(op, Trait::Terminator) => return self.terminator(op),
            _ => match ir.name(op).dialect_name() {
                "arith" | "math" => self.arithmetic(op)?,
                "vector" => self.vector(op)?,
                _ => self.memory(op)?,
            },
        };
        ir.results(op).for_each(|value| self.bind(value, result.clone()));
        Ok(())
    }

    fn user_call(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let call =
            ir.interface::<dyn Call>(op).ok_or_else(|| unsupported(ir, op, "it is no call"))?;
        let callee = match call.callee(ir) {
            Callee::Symbol(name) => spell::constant(name, pointer()).unwrap_or_default(),
            Callee::Value(value) => self.name(value).into(),
        };
        // LLVM widens as the call says, so it has to repeat what its callee does.
        let sources = Vec::from_iter(ir.called_function(op).into_iter().chain([op]));
        let arg = |(index, value): (usize, Value)| {
            let mut all =
                sources.iter().map(|&it| extension(ir, it, "arg_attrs", index, ir.ty(value)));
            format!(
                "{}{} {}",
                self.ty(value),
                all.find(|it| !it.is_empty()).unwrap_or(""),
                self.name(value)
            )
        };
        let args = list(ir.operand_slice(op, call.arguments(ir)).into_iter().enumerate().map(arg));
        let returned = spell::results(&ir.result_types(op));
        let call = format!("call {returned} {callee}({args})");
        if ir.results(op).len() == 0 {
            self.line(call);
            return Ok(());
        }
        let all = self.compute(call);
        for (index, result) in ir.results(op).enumerate() {
            let register = match ir.results(op).len() {
                1 => all.clone(),
                _ => self.compute(format_args!("extractvalue {returned} {all}, {index}")),
            };
            self.bind(result, register);
        }
        Ok(())
    }

    fn terminator(&mut self, op: Op) -> Result {
        let ir = self.ir;
        // A phi tells its inputs apart by block, so each edge with arguments gets a block of its own.
        let ways = xopt_native::edges(ir, op);
        let mut edges = Vec::new();
        let mut target = |w: &mut Self, index: usize| {
            let block = ways[index].0;
            if ir.args(block).is_empty() {
                return format!("label %b{}", w.numbers[&block]);
            }
            edges.push((w.fresh("e"), index));
            format!("label %{}", edges[edges.len() - 1].0)
        };
        let text = match ir.name(op).as_str() {
            "cf.br" => {
                self.jump(&ways[0]);
                return Ok(());
            }
            "cf.cond_br" => {
                let (yes, no) = (target(self, 0), target(self, 1));
                format!("br {}, {yes}, {no}", self.typed(ir.operand(op, 0)))
            }
            "cf.switch" => {
                let flag = ir.operand(op, 0);
                let mut seen = rustc_hash::FxHashSet::default();
                let mut text = format!("switch {}, {} [", self.typed(flag), target(self, 0));
                for (index, case) in
                    xopt_cf::Switch::from_op_unchecked(op).cases(ir).into_iter().enumerate()
                {
                    // Of equal cases the first counts.
                    if !seen.insert(case.value.clone()) {
                        continue;
                    }
                    _ = write!(
                        text,
                        " {} {}, {}",
                        self.ty(flag),
                        case.value,
                        target(self, index + 1)
                    );
                }
                text + " ]"
            }
            "func.return" => format!("ret {}", self.packed(op)),
            "ub.unreachable" => "unreachable".into(),
            _ => return Err(unsupported(ir, op, "no lowering has replaced it")),
        };
        self.line(text);
        for (label, index) in edges {
            self.start_block(label);
            self.jump(&ways[index]);
        }
        Ok(())
    }

    fn jump(&mut self, (block, passed): &(Block, Values)) {
        let number = self.numbers[block];
        for (index, &value) in passed.iter().enumerate() {
            let source = format!("[ {}, %{} ]", self.name(value), self.label);
            self.blocks[number].1[index].push(source);
        }
        self.line(format_args!("br label %b{number}"));
    }

    /// The operands of a return, as one typed value.
    fn packed(&mut self, op: Op) -> String {
        let ir = self.ir;
        let ty = spell::results(&self.ir.operand_types(op));
        match ir.operands(op).len() {
            0 => ty,
            1 => self.typed(ir.operand(op, 0)),
            _ => ir.operands(op).enumerate().fold(format!("{ty} poison"), |all, (index, value)| {
                format!(
                    "{ty} {}",
                    self.compute(format!("insertvalue {all}, {}, {index}", self.typed(value)))
                )
            }),
        }
    }
}
