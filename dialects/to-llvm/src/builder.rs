//! What a rule builds with.

use std::ops::{Deref, DerefMut};

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_pass::Converter;

/// How many `llvm.insertvalue` ops are looked through to find a member.
const MAX_INSERTIONS: usize = 32;

/// Makes a rule for [`Conversion::rule`](xopt_pass::Conversion::rule) of a function that takes a
/// [`Builder`]. The rule declines an op unless each of its types, and the element of each memref,
/// becomes one type of LLVM.
pub fn rule<O: Into<Op> + Copy, R>(
    build: impl Fn(O, &mut Builder<'_, '_>) -> Result<R, String> + Copy + Sync,
) -> impl Fn(O, &mut Ir, &mut Converter<'_>) -> Result<R, String> + Copy + Sync {
    move |op, ir, cx| {
        let index = cx.ty(Type::INDEX);
        let mut b = Builder { ir, cx, op: op.into(), index };
        for value in b.operands(b.op).chain(b.results(b.op)) {
            b.check_type(b.ty(value))?;
        }
        build(op, &mut b)
    }
}

/// The [`Ir`], with its cursor before the op to replace, and shorthands for ops of `llvm`.
pub struct Builder<'a, 'c> {
    pub(crate) ir: &'a mut Ir,
    pub(crate) cx: &'a mut Converter<'c>,
    pub(crate) op: Op,
    pub(crate) index: Type,
}

impl std::fmt::Debug for Builder<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder").field("op", &self.op).finish_non_exhaustive()
    }
}

impl Deref for Builder<'_, '_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}

/// A function of a library, which is declared when it is first called.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    name: Ident,
    ty: llvm::FuncType,
}

impl Builder<'_, '_> {
    /// Declines a type that does not become one type of LLVM.
    pub fn check_type(&self, ty: Type) -> Result<(), String> {
        if !matches!(self.cx.types(&[ty])[..], [new] if llvm::is_compatible(new)) {
            return Err(format!("'{ty}' has no counterpart in LLVM"));
        }
        if ty.is_memref() { self.check_type(ty.element()) } else { Ok(()) }
    }

    /// What a type becomes.
    pub fn lowered_type(&self, ty: Type) -> Type {
        self.cx.ty(ty)
    }

    /// What the op's first result becomes.
    pub fn result_type(&self) -> Type {
        self.lowered_type(self.ty(self.result(self.op, 0)))
    }

    /// What a value has become.
    pub fn lowered(&mut self, value: Value) -> Value {
        self.cx.value(self.ir, value)
    }

    /// What the op's operands have become.
    pub fn lowered_operands(&mut self) -> Values {
        let old = Values::from_iter(self.operands(self.op));
        self.cx.values(self.ir, &old)
    }

    /// What some indices have become.
    pub fn lowered_indices(&mut self, indices: &[Value]) -> Vec<Mixed> {
        self.cx.values(self.ir, indices).into_iter().map(Mixed::Value).collect()
    }

    /// As [`Builder::lowered_indices`], where some are constants.
    pub fn lowered_mixed(&mut self, list: &[Mixed]) -> Vec<Mixed> {
        let each = |&item: &Mixed| match item {
            Mixed::Value(value) => Mixed::Value(self.lowered(value)),
            constant => constant,
        };
        list.iter().map(each).collect()
    }

    /// Builds an op with one result and these attributes. Each operand is a field of its own.
    pub fn emit_with(
        &mut self,
        name: OpName,
        operands: &[Value],
        ty: Type,
        attrs: &[(&str, Attr)],
    ) -> Value {
        let mut state = OpState::new(name);
        for &operand in operands {
            state.operands(&[operand]);
        }
        for &(name, value) in attrs {
            state.attr(name, value);
        }
        let op = self.build(state.results(&[ty]));
        self.result(op, 0)
    }

    /// Builds an op with one result and no attributes.
    pub fn emit<O: OpKind>(&mut self, operands: &[Value], ty: Type) -> Value {
        self.emit_with(O::name(), operands, ty, &[])
    }

    /// Builds an op whose result has the type of its operands.
    pub fn binary<O: OpKind>(&mut self, lhs: Value, rhs: Value) -> Value {
        self.emit::<O>(&[lhs, rhs], self.ty(lhs))
    }

    /// `llvm.select`
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit::<llvm::Select>(&[condition, yes, no], self.ty(yes))
    }

    /// An integer, or a vector that has it in each lane.
    pub fn integer(&mut self, ty: Type, value: i64) -> Value {
        llvm::constant(self, ty, value)
    }

    /// A float, or a vector that has it in each lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let format = ty.lane().float_format().expect("the lanes are floats");
        llvm::Constant::build(self, Attr::splat(ty, Float::from_f64(format, value)), ty)
            .result(self)
    }

    /// An index as a value.
    pub fn index_value(&mut self, index: Mixed) -> Value {
        match index {
            Mixed::Value(value) => value,
            Mixed::Constant(number) => {
                llvm::Constant::build(self.ir, Attr::index(number), self.index).result(self)
            }
        }
    }

    /// The sum of two indices.
    pub fn sum(&mut self, a: Mixed, b: Mixed) -> Mixed {
        match (a, b) {
            (Mixed::Constant(a), Mixed::Constant(b)) => Mixed::Constant(a.wrapping_add(b)),
            (Mixed::Constant(0), other) | (other, Mixed::Constant(0)) => other,
            _ => self.of_indices::<llvm::Add>(a, b),
        }
    }

    /// The product of two indices.
    pub fn product(&mut self, a: Mixed, b: Mixed) -> Mixed {
        match (a, b) {
            (Mixed::Constant(a), Mixed::Constant(b)) => Mixed::Constant(a.wrapping_mul(b)),
            (Mixed::Constant(0), _) | (_, Mixed::Constant(0)) => Mixed::Constant(0),
            (Mixed::Constant(1), other) | (other, Mixed::Constant(1)) => other,
            _ => self.of_indices::<llvm::Mul>(a, b),
        }
    }

    /// The product of any number of indices.
    pub fn product_of(&mut self, factors: &[Mixed]) -> Mixed {
        factors.iter().fold(Mixed::Constant(1), |all, &factor| self.product(all, factor))
    }

    fn of_indices<O: OpKind>(&mut self, a: Mixed, b: Mixed) -> Mixed {
        let a = self.index_value(a);
        let b = self.index_value(b);
        Mixed::Value(self.binary::<O>(a, b))
    }

    /// A member of a struct or an array. One that has just been inserted is not extracted again.
    pub fn extract(&mut self, aggregate: Value, position: &[i64]) -> Value {
        if position.is_empty() {
            return aggregate;
        }
        let mut source = aggregate;
        for _ in 0..MAX_INSERTIONS {
            let Some(insert) = self.defined_by::<llvm::InsertValue>(source) else { break };
            let place = insert.position(self);
            if *place == *position {
                return insert.value(self);
            }
            if place.starts_with(position) || position.starts_with(place) {
                break;
            }
            source = insert.container(self);
        }
        llvm::ExtractValue::build(self, aggregate, position).result(self)
    }

    /// A struct or an array with another member at a position.
    pub fn insert(&mut self, aggregate: Value, position: &[i64], member: Value) -> Value {
        if position.is_empty() {
            return member;
        }
        let position = [("position", Attr::dense_array(Type::I64, position))];
        self.emit_with(
            llvm::InsertValue::name(),
            &[aggregate, member],
            self.ty(aggregate),
            &position,
        )
    }

    /// A struct of these fields.
    pub fn structure(&mut self, fields: &[Value]) -> Value {
        let mut whole = self.emit::<llvm::Poison>(&[], llvm::structure(&self.types_of(fields)));
        for (position, &field) in (0..).zip(fields) {
            whole = self.insert(whole, &[position], field);
        }
        whole
    }

    /// `llvm.getelementptr`
    pub fn gep(&mut self, base: Value, element: Type, indices: &[Mixed]) -> Value {
        // The op holds a constant in 29 bits.
        let fitted = |&index: &Mixed| match index {
            Mixed::Constant(number) if number.unsigned_abs() >= 1 << 28 => {
                Mixed::Value(self.index_value(index))
            }
            _ => index,
        };
        let indices = Vec::from_iter(indices.iter().map(fitted));
        llvm::Gep::build(self, base, element, &indices).result(self)
    }

    /// What a `llvm.getelementptr` with these indices adds to an address, in bytes, on any target.
    pub fn byte_offset(&mut self, element: Type, indices: &[Mixed]) -> Value {
        let null = self.emit::<llvm::Zero>(&[], llvm::ptr());
        let end = self.gep(null, element, indices);
        self.emit::<llvm::PtrToInt>(&[end], self.index)
    }

    /// A pointer in the address space of `ty`.
    pub fn in_space(&mut self, pointer: Value, ty: Type) -> Value {
        if self.ty(pointer) == ty {
            pointer
        } else {
            self.emit::<llvm::AddrSpaceCast>(&[pointer], ty)
        }
    }

    /// `llvm.load`
    pub fn load(&mut self, address: Value, ty: Type) -> Value {
        self.emit::<llvm::Load>(&[address], ty)
    }

    /// Room for one value on the stack.
    pub fn slot(&mut self, ty: Type) -> Value {
        let one = self.index_value(Mixed::Constant(1));
        llvm::Alloca::build(self, one, ty).result(self)
    }

    /// The address of a copy of a value on the stack.
    pub fn spill(&mut self, value: Value) -> Value {
        let slot = self.slot(self.ty(value));
        llvm::Store::build(self, value, slot);
        slot
    }

    /// The address of a new global that holds some text and a zero. The op must be in a symbol table.
    pub fn string(&mut self, stem: &str, text: &[u8]) -> Value {
        let bytes = [text, b"\0"].concat();
        let global = self
            .ir
            .add_symbol(self.op, stem.into(), |ir, name| llvm::Global::string(ir, name, &bytes));
        let name = global.and_then(|it| self.symbol_name(it)).expect("the op is in a symbol table");
        llvm::AddressOf::build(self, name, llvm::ptr()).result(self)
    }

    /// A function to [call](Builder::call), unless its name means something else. This changes
    /// nothing, so a rule can still decline.
    pub fn callee(
        &self,
        name: &str,
        params: &[Type],
        result: Option<Type>,
    ) -> Result<Callee, String> {
        let ty = llvm::FuncType::new(result.unwrap_or_else(llvm::void), params.to_vec(), false);
        let name = Ident::new(name);
        let table = self.symbol_table_of(self.op).ok_or("it is not in a module")?;
        let is_it = |symbol: Op| {
            self.cast::<llvm::Func>(symbol).is_some_and(|it| it.function_type(self) == ty)
        };
        if !self.symbol_in(table, name).is_none_or(is_it) {
            return Err(format!(
                "it calls @{name}, which is not an 'llvm.func' of type '{}'",
                Type::from(ty)
            ));
        }
        Ok(Callee { name, ty })
    }

    /// Calls a function of a library.
    pub fn call(&mut self, Callee { name, ty }: Callee, arguments: &[Value]) -> Op {
        self.ir.declare_symbol(self.op, name, |ir| llvm::Func::build(ir, name, ty));
        llvm::Call::named(self, name, ty, arguments).into()
    }

    /// Declines an op whose region can have only one block.
    pub(crate) fn check_may_branch(&self) -> Result<(), String> {
        if self.parent_region(self.op).is_some_and(|it| self.allows_several_blocks(it)) {
            return Ok(());
        }
        Err("it needs a branch, in a region of one block: run convert-scf-to-cf first".into())
    }

    /// Splits the block before the op, and puts one with these arguments between the halves. Returns
    /// that and the second half. The cursor is at the end of the first.
    pub(crate) fn open_loop(&mut self, args: &[Type]) -> [Block; 2] {
        let head = self.point_block(Point::Before(self.op));
        let tail = self.ir.split_block(Point::Before(self.op));
        self.set_cursor(Point::End(head));
        [self.insert_block_after(head, args), tail]
    }
}
