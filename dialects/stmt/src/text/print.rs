//! Writes functions and statements, and chooses which values get a `let`.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_func::Func;
use xopt_ir::prelude::*;

use super::lexer::is_name_byte;
use super::{LOOPS, let_name, syntax};
use crate::scoped_map::ScopedMap;
use crate::vocabulary::{ADDRESS, STRING, UNDEF, describe};
use crate::*;
use xopt_facts::TermKind;

/// Operators inside one another in one expression. Deeper ones get a `let`.
const MAX_DEPTH: usize = 48;
const MAX_INDENT: usize = 80;

/// Writes a module as Halide's text. An op that Halide does not have is an error.
pub fn emit(ir: Ir) -> Result<String> {
    let mut printer = Printer { ir: &ir, out: String::new(), indent: 0, scope: Scope::default() };
    if let Some(header) = ir.attr(ir.root(), HEADER).and_then(Attr::as_string) {
        _ = writeln!(printer.out, "{header}");
    }
    for op in ir.regions(ir.root()).iter().flat_map(|&it| ir.blocks(it)).flat_map(|it| ir.ops(it)) {
        printer.function(ir.cast(op).ok_or_else(|| foreign(&ir, op))?)?;
    }
    Ok(printer.out)
}

pub(super) fn foreign(ir: &Ir, op: Op) -> Diagnostic {
    ir.error(op, "cannot be written in Halide's text")
}

/// Whether an operator is a literal, which is written at each use.
fn is_atom(kind: TermKind) -> bool {
    kind.number().is_some() || matches!(kind, TermKind::Apply(STRING | ADDRESS | UNDEF, _))
}

/// The names of one function.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) names: ScopedMap<Value, String>,
    /// Arguments, whose types are stated wherever they are used.
    pub(super) arguments: FxHashSet<Value>,
    /// What each name in scope stands for.
    owners: ScopedMap<String, Value>,
    fresh: usize,
}

impl Scope {
    fn bind(&mut self, value: Value, name: &str) {
        self.owners.insert(name.into(), value);
        self.names.insert(value, name.into());
    }

    /// The name that is wished for, unless that would hide another.
    fn unused_name(&mut self, wish: Option<Ident>) -> String {
        let is_name = |name: &String| {
            let is_first = |it: char| it.is_alphabetic() || it == '_';
            name.bytes().all(is_name_byte) && name.starts_with(is_first)
        };
        let wish = wish.map(|it| it.to_string()).filter(is_name);
        let mut name = wish.clone().unwrap_or_default();
        while name.is_empty() || self.owners.contains_key(&name) {
            name =
                wish.as_ref().map_or("t".into(), |it| format!("{it}$")) + &self.fresh.to_string();
            self.fresh += 1;
        }
        name
    }

    fn declare(&mut self, value: Value, wish: Option<Ident>) -> String {
        let name = self.unused_name(wish);
        self.bind(value, &name);
        name
    }

    pub(super) fn mark(&self) -> [usize; 2] {
        [self.names.scope(), self.owners.scope()]
    }

    pub(super) fn leave(&mut self, [names, owners]: [usize; 2]) {
        self.names.leave(names);
        self.owners.leave(owners);
    }
}

pub(super) struct Printer<'a> {
    pub(super) ir: &'a Ir,
    pub(super) out: String,
    indent: usize,
    pub(super) scope: Scope,
}

impl Printer<'_> {
    pub(super) fn text(&mut self, text: impl std::fmt::Display) -> &mut Self {
        _ = write!(self.out, "{text}");
        self
    }

    fn line(&mut self) -> &mut Self {
        self.out.extend(std::iter::repeat_n(' ', self.indent.min(MAX_INDENT)));
        self
    }

    fn function(&mut self, func: Func) -> Result {
        let ir = self.ir;
        let Some(entry) = ir.entry_block(func.body(ir)) else { return Ok(()) };
        if ir.only_block(func.body(ir)).is_none() || !func.signature(ir).1.is_empty() {
            return Err(foreign(ir, func.into()));
        }
        self.scope =
            Scope { arguments: ir.args(entry).iter().copied().collect(), ..Scope::default() };
        let wishes = ir.attr(func, NAMES).and_then(Attr::as_array).unwrap_or_default();
        let mut names = Vec::new();
        for (index, &arg) in ir.args(entry).iter().enumerate() {
            names.push(match wishes.get(index).and_then(|it| it.as_string()) {
                Some(wish) if !ir.is_used(arg) => wish.to_string(),
                wish => self.scope.declare(arg, wish),
            });
        }
        let free = ir.attr(func, FREE).and_then(Attr::as_i64).unwrap_or(0);
        names.truncate(names.len().saturating_sub(free as usize));
        let linkage = ir.attr(func, LINKAGE).and_then(Attr::as_string).unwrap_or("external".into());
        if linkage == "" {
            return self.statements(entry);
        }
        self.text(format_args!("{linkage} func {} ({}) {{\n", func.sym_name(ir), names.join(", ")));
        self.statements(entry)?;
        self.text("}\n");
        Ok(())
    }

    /// The ops of a block that are written by themselves. The others go where they are used: those
    /// with one use, and with no write on the way if they read.
    pub(super) fn roots(&self, block: Block) -> Vec<Op> {
        let ir = self.ir;
        let mut roots = Vec::new();
        // For each op, how many writes follow the statement that it is in, and how deep it is there.
        let mut places = FxHashMap::<Op, (usize, usize)>::default();
        let mut writes = 0;
        for op in std::iter::successors(ir.last_op(block), |&it| ir.prev_op(it)) {
            let kind = describe(ir, op);
            if kind.is_some_and(is_atom) {
                continue;
            }
            let reads = ir.is::<Load>(op) || ir.is::<Read>(op) || ir.is::<Query>(op);
            let is_expression = kind.is_some() || reads || ir.is::<Alloca>(op);
            writes += usize::from(!is_expression);
            let can_inline = is_expression && let_name(ir.loc(op)).is_none();
            let result = ir.results(op).next().filter(|&it| can_inline && ir.has_one_use(it));
            let user = result.and_then(|it| ir.users(it).next());
            let user = user.filter(|&user| buffer_of(ir, user) != result);
            // What only computes may also go into a body that runs once. No read can follow it there.
            let owner = |it| ir.parent_op(it).filter(|&it| kind.is_some() && !ir.is::<For>(it));
            let inside = |it| places.contains_key(&owner(it)?).then_some((usize::MAX, 0));
            match user.and_then(|it| places.get(&it).copied().or_else(|| inside(it))) {
                Some((then, depth)) if depth < MAX_DEPTH && (!reads || then == writes) => {
                    places.insert(op, (then, depth + 1));
                }
                _ => {
                    places.insert(op, (writes, 0));
                    if !ir.has_trait(op, Trait::Terminator) {
                        roots.push(op);
                    }
                }
            }
        }
        roots.reverse();
        roots
    }

    fn statements(&mut self, block: Block) -> Result {
        let roots = self.roots(block);
        let mark = self.scope.mark();
        if roots.is_empty() {
            self.line().text("0\n");
        }
        for op in roots {
            self.line().statement(op)?;
            self.text("\n");
        }
        self.scope.leave(mark);
        Ok(())
    }

    fn braces(&mut self, block: Block) -> Result {
        self.text(" {\n").indent += 1;
        self.statements(block)?;
        self.indent -= 1;
        self.line().text("}");
        Ok(())
    }

    /// Writes `let NAME = VALUE`.
    pub(super) fn binding(&mut self, op: Op) -> Result {
        let name = self.scope.unused_name(let_name(self.ir.loc(op)));
        self.text(format_args!("let {name} = ")).operator(op)?;
        self.scope.bind(self.ir.result(op, 0), &name);
        Ok(())
    }

    /// Writes a `let` whose name must stay. Another value of that name gets a new one first.
    fn fixed_binding(&mut self, op: Let) -> Result {
        let name = op.label(self.ir).to_string();
        let value = op.value(self.ir);
        if let Some(&hidden) = self.scope.owners.get(&name)
            && self.scope.names.get(&hidden) == Some(&name)
        {
            if hidden == value {
                self.out.truncate(self.out.trim_end().len());
                return Ok(());
            }
            let alias = self.scope.unused_name(None);
            self.text(format_args!("let {alias} = ")).value(hidden)?.text("\n").line();
            self.scope.bind(hidden, &alias);
        }
        self.text(format_args!("let {name} = ")).value(value)?;
        self.scope.owners.insert(name, value);
        Ok(())
    }

    fn bounds(&mut self, bounds: &[Value]) -> Result<&mut Self> {
        self.text("(");
        for (dim, pair) in bounds.chunks(2).enumerate() {
            self.text(if dim == 0 { "[" } else { ", [" }).values(pair)?.text("]");
        }
        Ok(self.text(")"))
    }

    fn is_true(&self, condition: Value) -> bool {
        self.ir.const_int(condition).is_some_and(|it| it.is_one())
    }

    fn placement(&mut self, place: Option<Ident>, condition: Value) -> Result {
        if let Some(place) = place {
            self.text(format_args!(" in {place}"));
        }
        if !self.is_true(condition) {
            self.text(" if ").operand(condition)?;
        }
        Ok(())
    }

    fn predicate(&mut self, mask: Option<Value>) -> Result<&mut Self> {
        if let Some(mask) = mask.filter(|&it| !self.is_true(it)) {
            self.text("predicate (").value(mask)?.text(")\n").line().text(" ");
        }
        Ok(self)
    }

    fn conditional(&mut self, op: If) -> Result {
        let ir = self.ir;
        self.text("if (").value(op.condition(ir))?.text(")").braces(op.then(ir))?;
        let Some(otherwise) = op.otherwise(ir) else { return Ok(()) };
        if let [only] = self.roots(otherwise)[..]
            && let Some(inner) = ir.cast::<If>(only).filter(|it| it.result(ir).is_none())
        {
            return self.text(" else ").conditional(inner);
        }
        self.text(" else").braces(otherwise)
    }

    fn allocate(&mut self, op: Allocate) -> Result {
        let ir = self.ir;
        let buffer = op.result(self.ir);
        let name = self.scope.declare(buffer, Some(op.label(ir)));
        let element = ir.ty(buffer).element();
        self.text(format_args!("allocate {name}[{} * ", syntax(element))).operand(op.count(ir))?;
        self.text("]").placement(op.placement(ir), op.condition(ir))?;
        if let Some(new) = op.custom_new(ir) {
            self.text("\n").line().text(" custom_new { ").value(new)?.text(" }");
        }
        if let Some(delete) = op.custom_delete(ir) {
            self.text("\n").line().text(format_args!(" custom_delete {{ {delete}({name}); }}"));
        }
        Ok(())
    }

    fn statement(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let label = || ir.attr(op, "label").and_then(Attr::as_string).unwrap_or("".into());
        let outside = self.scope.mark();
        if let Some(it) = ir.cast::<Allocate>(op) {
            return self.allocate(it);
        } else if let Some(result) = ir.results(op).next() {
            let is_named = ir.is_used(result) || let_name(ir.loc(op)).is_some();
            return if is_named { self.binding(op) } else { self.operator(op) };
        } else if let Some(it) = ir.cast::<Store>(op) {
            self.predicate(it.mask(ir))?.access(op, it.buffer(ir), it.index(ir))?;
            self.text(" = ").value(it.value(ir))?;
        } else if let Some(it) = ir.cast::<Provide>(op) {
            let items = it.items(ir);
            let (indices, values) = items.split_at(it.rank(ir) as usize);
            let [open, close] = if values.len() > 1 { ["{", "}"] } else { ["", ""] };
            self.predicate(Some(it.mask(ir)))?.name(op, it.array(ir))?.text("(").values(indices)?;
            self.text(") = ").text(open).values(values)?.text(close);
        } else if let Some(it) = ir.cast::<Assert>(op) {
            self.text("assert(").value(it.condition(ir))?.text(", ").lazy(it.message(ir))?;
            self.text(")");
            return Ok(());
        } else if let Some(it) = ir.cast::<If>(op) {
            return self.conditional(it);
        } else if let Some(it) = ir.cast::<For>(op) {
            let device = it.device(ir).map_or(String::new(), |it| format!("<{it}>"));
            let name = self.scope.declare(ir.args(it.body(ir))[0], Some(label()));
            self.text(format_args!("{}{device} ({name}, ", LOOPS[it.schedule(ir) as usize].0));
            self.values(&[it.min(ir), it.extent(ir)])?.text(")");
        } else if let Some(it) = ir.cast::<Realize>(op) {
            let name = self.scope.declare(ir.args(it.body(ir))[0], Some(label()));
            self.text(format_args!("realize {name}")).bounds(&it.bounds(ir))?;
            self.placement(it.placement(ir), it.condition(ir))?;
        } else if let Some(it) = ir.cast::<Prefetch>(op) {
            self.text(format_args!("prefetch {}, {}, {}, ", label(), it.at(ir), it.from(ir)));
            self.bounds(&it.bounds(ir))?;
        } else if let Some(it) = ir.cast::<Let>(op) {
            return self.fixed_binding(it);
        } else if let Some(it) = ir.cast::<Free>(op) {
            self.text("free ").name(op, it.buffer(ir))?;
        } else if let Some(it) = ir.cast::<Acquire>(op) {
            self.text("acquire (").values(&[it.semaphore(ir), it.count(ir)])?.text(")");
        } else if let Some(it) = ir.cast::<Atomic>(op) {
            let mutex = it.mutex(ir).map_or(String::new(), |it| format!(", {it}"));
            self.text(format_args!("atomic ({}{mutex})", label()));
        } else if ir.is::<Fork>(op) {
            self.text("fork");
        } else if ir.is::<HoistedStorage>(op) {
            self.text(format_args!("hoisted_storage ({})", label()));
        } else if ir.is::<Produce>(op) || ir.is::<Consume>(op) {
            self.text(if ir.is::<Produce>(op) { "produce " } else { "consume " }).text(label());
        } else {
            return Err(foreign(ir, op));
        }
        for body in ir.regions(op).iter().filter_map(|&it| ir.entry_block(it)) {
            self.braces(body)?;
        }
        self.scope.leave(outside);
        Ok(())
    }
}

/// The operand that an op can only refer to by a name.
fn buffer_of(ir: &Ir, op: Op) -> Option<Value> {
    let is_first =
        ir.is::<Load>(op) || ir.is::<Read>(op) || ir.is::<Provide>(op) || ir.is::<Free>(op);
    if is_first { Some(ir.operand(op, 0)) } else { ir.cast::<Store>(op).map(|it| it.buffer(ir)) }
}
