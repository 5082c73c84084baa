//! What needs a symbol or stack memory, and so comes before the conversion itself.

use rustc_hash::FxHashMap;
use xopt_facts::TermKind;
use xopt_func::{Call, Func};
use xopt_ir::prelude::*;
use {xopt_arith as arith, xopt_memref as memref};

use super::{DESCRIPTOR_BYTES, expand::expand, numbers, to_index};
use crate::vocabulary::{ADDRESS, INTRINSIC, REINTERPRET, STRING, build, describe, nameless};
use crate::*;
use xopt_ir::Mixed;

/// The alignment of stack memory, which suits any scalar.
const ALIGNMENT: i64 = 16;

/// Builds a symbol, given its name.
type Definer = dyn Fn(&mut Ir, Ident) -> Op;

struct Runtime {
    root: Op,
    functions: FxHashMap<(String, Type), Ident>,
    strings: FxHashMap<Ident, Ident>,
    /// The last number that was put after a name to make it unique.
    suffix: usize,
}

pub(super) fn prepare(ir: &mut Ir, root: Op) {
    let mut runtime =
        Runtime { root, functions: FxHashMap::default(), strings: FxHashMap::default(), suffix: 0 };
    let ops = Vec::from_iter(ir.walk(root).filter(|&it| ir.name(it).dialect_name() == "stmt"));
    // Users come first, as some look at the ops that their operands come from.
    for op in ops.into_iter().rev() {
        ir.focus(op);
        if let Some(value) = runtime.replacement(ir, op) {
            ir.replace_op(op, value);
        } else if let Some(store) = ir.cast::<Store>(op) {
            match ir.defined_by::<Undef>(store.value(ir)) {
                Some(_) => _ = ir.erase_op(op),
                None => runtime.give_buffer(ir, op, 1, store.value(ir)),
            }
        } else if let Some(load) = ir.cast::<Load>(op) {
            runtime.give_buffer(ir, op, 0, load.result(ir));
        } else if ir.is::<Atomic>(op) {
            serialize_loops(ir, op);
        }
    }
}

/// Keeps the loops around an op on one thread.
fn serialize_loops(ir: &mut Ir, op: Op) {
    for outer in Vec::from_iter(ir.ancestors(op).filter_map(|it| ir.cast::<For>(it))) {
        outer.set_schedule(ir, Schedule::Serial);
    }
}

/// Where each member of a C struct starts, and then its size.
fn layout(types: &[Type]) -> Vec<i64> {
    let size = |ty: &Type| i64::from(ty.lane().width().unwrap_or(64).div_ceil(8));
    let mut offsets = Vec::new();
    let mut end = 0;
    for size in types.iter().map(size) {
        let start = (end + size - 1) / size * size;
        offsets.push(start);
        end = start + size;
    }
    offsets.push(end);
    offsets
}

/// The bytes of a string as Halide escapes it, and a zero.
fn unescape(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut rest = text;
    let hex = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    loop {
        let (byte, length) = match *rest {
            [] => break,
            [b'\\', b'x', a, b, ..] if let Some(byte) = hex(&[a, b]) => (byte, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes.push(0);
    bytes
}

/// The type in which a value is kept in a struct.
fn stored(ty: Type) -> Type {
    match ty {
        _ if ty == Type::I1 => Type::I8,
        _ if is_pointer(ty) => Type::I64,
        _ => ty,
    }
}

fn recast(ir: &mut Ir, value: Value, ty: Type) -> Value {
    let kind = if is_pointer(ty) == is_pointer(ir.ty(value)) {
        TermKind::Cast
    } else {
        nameless(REINTERPRET)
    };
    if ir.ty(value) == ty { value } else { build(ir, kind, ty, &[value]) }
}

impl Runtime {
    /// Builds a symbol with a name like `wish`.
    fn define(&mut self, ir: &mut Ir, wish: &str, build: &Definer) -> Option<Ident> {
        if !ir.has_trait(self.root, Trait::SymbolTable) {
            return None;
        }
        let block = ir.entry_block(ir.region(self.root, 0))?;
        let mut name = Ident::new(wish);
        while ir.symbol_in(self.root, name).is_some() {
            self.suffix += 1;
            name = Ident::new(format!("{wish}#{}", self.suffix));
        }
        let symbol = ir.at(Point::End(block), |ir| build(ir, name));
        ir.set_attr(symbol, "sym_visibility", Attr::string("private"));
        Some(name)
    }

    fn call(&mut self, ir: &mut Ir, name: &str, args: &[Value], ty: Type) -> Option<Value> {
        let pointer = Handle::new("void *".into()).into();
        let by_address =
            |&it: &Value| if ir.ty(it).is_memref() { recast(ir, it, pointer) } else { it };
        let args = Values::from_iter(args.iter().map(by_address));
        let key = (name.to_string(), Type::function(&ir.types_of(&args), &[ty]));
        let callee = match self.functions.get(&key) {
            Some(&callee) => callee,
            None => self.define(ir, name, &move |ir, name| Func::build(ir, name, key.1).into())?,
        };
        self.functions.insert(key, callee);
        let call = Call::build(ir, callee, &args, &[ty]);
        Some(ir.result(call, 0))
    }

    /// A memref of the memory at an address, which no op makes.
    fn view(&mut self, ir: &mut Ir, address: Value, element: Type) -> Option<Value> {
        let element = if is_pointer(element) { element } else { element.lane() };
        let name = if is_pointer(element) { "i64".into() } else { element.to_string() };
        let address = recast(ir, address, Type::I64);
        self.call(ir, &format!("stmt_view_{name}"), &[address], Type::memref(&[DYNAMIC], element))
    }

    /// Makes an access through a handle one through a memref.
    fn give_buffer(&mut self, ir: &mut Ir, op: Op, operand: usize, value: Value) {
        let buffer = ir.operand(op, operand);
        let start = ir.value_block(buffer).map(Point::Start);
        let point = ir.defining_op(buffer).map(Point::After).or(start);
        if !ir.ty(buffer).is_memref()
            && let Some(point) = point
            && let Some(view) = ir.at(point, |ir| self.view(ir, buffer, ir.ty(value)))
        {
            ir.set_operand(op, operand, view);
        }
    }

    /// Stack memory. What has a constant size is taken once, so no loop around it is parallel.
    fn stack(&mut self, ir: &mut Ir, op: Op, size: Mixed) -> Option<Value> {
        let entry = ir.entry_block(ir.enclosing::<Func>(op)?.body(ir))?;
        serialize_loops(ir, op);
        let bytes = |size| Type::memref(&[size], Type::I8);
        let alloca = match size {
            Mixed::Constant(size) => ir.at(Point::Start(entry), |ir| {
                memref::Alloca::build(ir, &[], &[], bytes(size.max(1)))
            }),
            Mixed::Value(size) => {
                let size = to_index(ir, size, Sign::Signed);
                memref::Alloca::build(ir, &[size], &[], bytes(DYNAMIC))
            }
        };
        Some(alloca.set_alignment(ir, Some(ALIGNMENT)).into_value(ir))
    }

    fn make_struct(&mut self, ir: &mut Ir, op: Op, members: &[Value]) -> Option<Value> {
        let offsets = layout(&ir.types_of(members));
        let bytes = self.stack(ir, op, Mixed::Constant(offsets[members.len()]))?;
        for (&member, &offset) in members.iter().zip(&offsets) {
            let value = recast(ir, member, stored(ir.ty(member)));
            let ty = super::signless(ir.ty(value)).unwrap_or(ir.ty(value));
            let value = recast(ir, value, ty);
            let shift = arith::constant(ir, Type::INDEX, offset);
            let slot =
                memref::View::build(ir, bytes, shift, &[], Type::memref(&[], ty)).into_value(ir);
            memref::Store::build(ir, value, slot, &[]);
        }
        Some(bytes)
    }

    /// `load_typed_struct_member(pointer, prototype, index)`
    fn member(&mut self, ir: &mut Ir, args: &[Value], ty: Type) -> Option<Value> {
        let &[pointer, prototype, index] = args else { return None };
        let prototype =
            ir.defined_by::<Intrinsic>(prototype).filter(|it| it.callee(ir) == "make_struct")?;
        let index = usize::try_from(ir.const_i64(index)?).ok()?;
        let offset = *layout(&ir.operand_types(prototype)).get(index)?;
        let size = layout(&[ty])[1];
        if !is_pointer(ir.ty(pointer)) || ty.is_vector() || offset % size != 0 {
            return None;
        }
        let buffer = self.view(ir, pointer, stored(ty))?;
        let at = arith::constant(ir, Type::I64, offset / size);
        let value = Load::build(ir, buffer, at, None, stored(ty)).result(ir);
        Some(recast(ir, value, ty))
    }

    fn string(&mut self, ir: &mut Ir, text: Ident) -> Option<Value> {
        let bytes = unescape(text.as_bytes());
        let shape = [bytes.len() as i64];
        let known = self.strings.get(&text).copied();
        let ty = Type::memref(&shape, Type::I8);
        let contents = Attr::from(Dense::from_bytes(Type::tensor(&shape, Type::I8), bytes)?);
        let global = move |ir: &mut Ir, name| {
            let global = memref::Global::build(ir, name, ty).set_constant(ir, true);
            global.set_initial_value(ir, Some(contents)).into()
        };
        let wish = format!("stmt_string_{}", self.strings.len());
        let name = known.or_else(|| self.define(ir, &wish, &global))?;
        self.strings.insert(text, name);
        Some(memref::GetGlobal::build(ir, name, ty).into_value(ir))
    }

    fn replacement(&mut self, ir: &mut Ir, op: Op) -> Option<Value> {
        let ty = ir.ty(ir.results(op).next()?);
        let args = Values::from_iter(ir.operands(op));
        let is_handle = Handle::of(ty).is_some();
        let memory = match describe(ir, op) {
            Some(kind) if let Some(value) = expand(ir, kind, ty, &args) => return Some(value),
            Some(TermKind::Apply(STRING, text)) if is_handle => self.string(ir, text)?,
            Some(TermKind::Apply(ADDRESS, name)) => {
                return self.call(ir, &format!("stmt_address_{name}"), &[], ty);
            }
            Some(TermKind::Apply(INTRINSIC, name)) => match &*name.to_string() {
                "make_struct" if is_handle && args.iter().all(|&it| !ir.ty(it).is_vector()) => {
                    self.make_struct(ir, op, &args)?
                }
                name if numbers::is_native(name, &ir.types_of(&args), ty) => return None,
                name => return self.call(ir, name, &args, ty),
            },
            None if let Some(query) = ir.cast::<Query>(op) => {
                let name = query.callee(ir).to_string();
                if name == "load_typed_struct_member"
                    && let Some(member) = self.member(ir, &args, ty)
                {
                    return Some(member);
                }
                return self.call(ir, &name, &args, ty);
            }
            None if ir.is::<Alloca>(op) && is_handle => {
                let is_descriptor = |it: Intrinsic| it.callee(ir) == "size_of_halide_buffer_t";
                let is_fixed = ir.defined_by(args[0]).is_some_and(is_descriptor);
                let size = if is_fixed { Some(DESCRIPTOR_BYTES) } else { ir.const_i64(args[0]) };
                self.stack(ir, op, size.map_or(Mixed::Value(args[0]), Mixed::Constant))?
            }
            _ => return None,
        };
        Some(recast(ir, memory, ty))
    }
}
