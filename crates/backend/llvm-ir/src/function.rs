//! One function: its values, blocks, branches and calls.

use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;
use xopt_cf::{Assert, Br, CondBr, Switch};
use xopt_func::{Func, Return};
use xopt_ir::prelude::*;
use xopt_ir::{Call, Callee, DominatorTree};
use xopt_native::ops::pointer;

use crate::appendix::{Appendix, unsupported};
use crate::syntax::{self, linkage, list};

/// An argument of a function of LLVM or of a system library.
pub(crate) struct CallArg {
    ty: String,
    pub(crate) value: String,
}

impl CallArg {
    pub(crate) fn new(ty: &str, value: impl ToString) -> CallArg {
        CallArg { ty: ty.into(), value: value.to_string() }
    }
}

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
    let is_unknown = |ty| syntax::try_type(ty).is_none();
    if let Some((op, ty)) = xopt_native::find_type(ir, func.into(), is_unknown) {
        return Err(unsupported(ir, op, format_args!("LLVM has no type '{ty}'")));
    }
    let (inputs, results) = func.signature(ir);
    let name = syntax::global(func.sym_name(ir));
    let head = format!(
        "{}{} {name}",
        result_extension(ir, func.into(), results),
        syntax::results(results)
    );
    let parameter = |(index, &ty): (usize, &Type)| {
        let is_alone = ty == pointer() && ir.arg_attr(func, index, "llvm.noalias").is_some();
        syntax::ty(ty)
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
        // The arguments of the first block are the function's.
        let phis = if number == 0 { &[] } else { ir.args(block) };
        for (&arg, sources) in phis.iter().zip(incoming) {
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
        syntax::ty(self.ir.ty(value))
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

    /// Calls a function of LLVM or of a system library.
    pub(crate) fn call(
        &mut self,
        op: Op,
        flags: &str,
        result: &str,
        name: &str,
        args: &[CallArg],
    ) -> Result<String> {
        let inputs = list(args.iter().map(|arg| arg.ty.clone()));
        let callee = self.appendix.import(op, result, name, &inputs)?;
        let args = list(args.iter().map(|CallArg { ty, value }| format!("{ty} {value}")));
        let call = format!("call{flags} {result} {callee}({args})");
        if result == "void" {
            self.line(call);
            return Ok(String::new());
        }
        Ok(self.compute(call))
    }

    /// The operands of an op.
    pub(crate) fn args(&self, op: Op) -> Vec<CallArg> {
        self.ir.operands(op).map(|it| CallArg::new(&self.ty(it), self.name(it))).collect()
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let result = if ir.has_trait(op, Trait::ConstantLike) {
            let result = ir.result(op, 0);
            let text = ir.constant(result).and_then(|value| syntax::constant(value, ir.ty(result)));
            text.ok_or_else(|| unsupported(ir, op, "it is not dense numbers"))?
        } else if ir.name(op).can_evaluate() {
            self.arithmetic(op)?
        } else if ir.has_trait(op, Trait::Terminator) {
            return self.terminator(op);
        } else if let Some(call) = ir.interface::<dyn Call>(op) {
            self.user_call(op, &*call);
            return Ok(());
        } else if let Some(assert) = ir.cast::<Assert>(op) {
            return self.assertion(assert);
        } else if let Some(result) = self.vector(op) {
            result
        } else {
            self.memory(op)?
        };
        ir.results(op).for_each(|value| self.bind(value, result.clone()));
        Ok(())
    }

    fn user_call(&mut self, op: Op, call: &dyn Call) {
        let ir = self.ir;
        let callee = match call.callee(ir) {
            Callee::Symbol(name) => syntax::constant(name, pointer()).unwrap_or_default(),
            Callee::Value(value) => self.name(value).into(),
        };
        // LLVM widens as the call says, so it has to repeat what its callee does.
        let sources = Vec::from_iter(ir.called_function(op).into_iter().chain([op]));
        let arg = |(index, value): (usize, Value)| {
            let mut all =
                sources.iter().map(|&it| extension(ir, it, "arg_attrs", index, ir.ty(value)));
            let extension = all.find(|it| !it.is_empty()).unwrap_or("");
            format!("{}{extension} {}", self.ty(value), self.name(value))
        };
        let args = list(ir.operand_slice(op, call.arguments(ir)).into_iter().enumerate().map(arg));
        let returned = syntax::results(&ir.result_types(op));
        let call = format!("call {returned} {callee}({args})");
        if ir.results(op).len() == 0 {
            return self.line(call);
        }
        let all = self.compute(call);
        for (index, result) in ir.results(op).enumerate() {
            let register = match ir.results(op).len() {
                1 => all.clone(),
                _ => self.compute(format_args!("extractvalue {returned} {all}, {index}")),
            };
            self.bind(result, register);
        }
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
        let text = if ir.is::<Br>(op) {
            self.jump(&ways[0]);
            return Ok(());
        } else if let Some(branch) = ir.cast::<CondBr>(op) {
            let [yes, no] = [0, 1].map(|index| target(self, index));
            format!("br {}, {yes}, {no}", self.typed(branch.condition(ir)))
        } else if let Some(switch) = ir.cast::<Switch>(op) {
            let ty = self.ty(switch.flag(ir));
            let mut seen = rustc_hash::FxHashSet::default();
            let mut text = format!("switch {}, {} [", self.typed(switch.flag(ir)), target(self, 0));
            for (successor, case) in (1..).zip(switch.cases(ir)) {
                // Of equal cases the first counts.
                if seen.insert(case.value.clone()) {
                    _ = write!(text, " {ty} {}, {}", case.value, target(self, successor));
                }
            }
            text + " ]"
        } else if ir.is::<Return>(op) {
            format!("ret {}", self.packed(op))
        } else if ir.is::<xopt_ub::Unreachable>(op) {
            "unreachable".into()
        } else {
            return Err(unsupported(ir, op, "no lowering has replaced it"));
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
        let ty = syntax::results(&self.ir.operand_types(op));
        match ir.operands(op).len() {
            0 => ty,
            1 => self.typed(ir.operand(op, 0)),
            _ => ir.operands(op).enumerate().fold(format!("{ty} poison"), |all, (index, value)| {
                let inserted = format!("insertvalue {all}, {}, {index}", self.typed(value));
                format!("{ty} {}", self.compute(inserted))
            }),
        }
    }
}
