//! Making and ending buffers.

use rustc_hash::FxHashSet;
use xopt_arith::{Builder, IntPredicate, index_value};
use xopt_ir::Loop;
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, Linkage, ptr};
use xopt_memref::{self as memref, Alloc, Alloca, AllocaScope};
use xopt_pass::prelude::*;

use crate::build::{add, mul, position};
use crate::layout::{byte_size, is_unranked, storage_bytes};
use crate::services::Service;
use crate::view::View;
use crate::words::word;
use crate::{Bounds, access};

/// What `malloc` gives on 64-bit targets.
const MIN_ALIGNMENT: i64 = 16;

/// A stack buffer up to this size may be made even where the program would not have reached it.
const SMALL_BYTES: usize = 4096;

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    conversion
        .rule_for(&[Alloc::name(), Alloca::name()], move |op, ir, cx| {
            let [sizes, symbols] = [0, 1].map(|it| ir.operand_slice(op, ir.operand_group(op, it)));
            let shape = Shape::new(ir, ir.result(op, 0), &sizes, symbols)?;
            // The two ops have the same fields.
            let wanted = Alloc::from_op_unchecked(op).alignment(ir);
            Ok(shape.allocate(ir, op, wanted, bounds).parts(ir, cx, shape.ty))
        })
        .rule(move |op: memref::Realloc, ir, cx| realloc(op, ir, cx, bounds))
        .rule(move |op: memref::Dealloc, ir, cx| {
            let address = View::of_any(ir, cx, op.memref(ir), bounds).allocated;
            Ok(Service::Free.call(ir, &[unpadded(ir, address)]))
        })
        .rule(|op: AllocaScope, ir, cx| {
            if ir.result_types(op).into_iter().any(is_unranked) {
                return Err("an unranked memref cannot leave it".into());
            }
            let mark = Service::StackSave.value(ir, &[]);
            let results = cx.inline(ir, op.body(ir), &[]);
            Service::StackRestore.call(ir, &[mark]);
            Ok(results)
        })
        .rule(global)
        .rule(|op: memref::GetGlobal, ir, cx| {
            let ty = ir.ty(op.result(ir));
            let address = llvm::AddressOf::build(ir, op.symbol(ir), ptr()).result(ir);
            let pointers = [Service::GlobalHandle.value(ir, &[address]), address];
            Ok(View::whole(ir, ty, pointers).parts(ir, cx, ty))
        })
}

/// Whether an op makes a buffer that its own block frees. Such a one is aligned by hand: `aligned_alloc` leaves
/// slivers that keep the C library from using its memory again.
fn is_temporary(ir: &Ir, op: Op) -> bool {
    let frees_it =
        |user: Op| ir.is::<memref::Dealloc>(user) && ir.parent_block(user) == ir.parent_block(op);
    ir.is::<Alloc>(op) && ir.users(ir.result(op, 0)).any(frees_it)
}

/// The start of an allocation, if an address is its aligned part. Else that address.
pub(crate) fn unpadded(ir: &Ir, address: Value) -> Value {
    let base = ir.defined_by::<llvm::Gep>(address).map(|gep| gep.base(ir));
    base.filter(|&it| Service::Start.giving(ir, it).is_some()).unwrap_or(address)
}

/// That of a buffer: what it asks for, and no less than its elements need.
fn alignment(wanted: Option<i64>, buffer: Type) -> i64 {
    let natural = buffer.element().row_layout().map_or(1, |(_, bytes)| bytes as i64);
    let bytes = wanted.unwrap_or(1).max(natural).max(MIN_ALIGNMENT);
    (bytes.min(1 << 62) as u64).next_power_of_two() as i64
}

/// The layout of a buffer that is yet to be made.
struct Shape {
    ty: Type,
    offset: Mixed,
    sizes: Vec<Mixed>,
    strides: Vec<Mixed>,
}

impl Shape {
    /// The symbols fill in a strided layout. Whatever is left open is packed.
    fn new(ir: &mut Ir, buffer: Value, sizes: &[Value], symbols: Values) -> Result<Shape, String> {
        let ty = ir.ty(buffer);
        let layout = ty.strides().ok_or("its layout is not strided")?;
        if !symbols.is_empty()
            && matches!(ty.layout().map(Attr::kind), Some(AttrKind::AffineMap(_)))
        {
            return Err("its layout is a map with symbols".into());
        }
        if layout.strides.iter().chain([&layout.offset]).any(|&it| it < 0 && it != DYNAMIC) {
            return Err("its layout runs backwards".into());
        }
        let sizes = Mixed::join(ty.dims(), sizes).to_vec();
        let mut symbols = symbols.into_iter().map(Mixed::Value);
        let mut given =
            |fixed: i64| if fixed == DYNAMIC { symbols.next() } else { Some(Constant(fixed)) };
        let offset = given(layout.offset).unwrap_or(Constant(0));
        let open = Vec::from_iter(layout.strides.iter().map(|&stride| given(stride)));
        let mut strides = vec![Constant(1); sizes.len()];
        for dim in (0..sizes.len()).rev() {
            let packed = || Some(mul(ir, *strides.get(dim + 1)?, sizes[dim + 1]));
            strides[dim] = open[dim].or_else(packed).unwrap_or(Constant(1));
        }
        Ok(Shape { ty, offset, sizes, strides })
    }

    /// Makes the buffer that `op` asks for.
    fn allocate(&self, ir: &mut Ir, op: Op, wanted: Option<i64>, bounds: Bounds) -> View {
        let (bytes, alignment) = (self.bytes(ir, bounds), alignment(wanted, self.ty));
        let service = if ir.is::<Alloca>(op) { Service::StackAllocate } else { Service::Allocate };
        let is_padded =
            bounds == Bounds::Trusted && alignment > MIN_ALIGNMENT && is_temporary(ir, op);
        let args = if is_padded {
            [Builder::new(ir).add(bytes, alignment), word(ir, MIN_ALIGNMENT)]
        } else {
            [bytes, word(ir, alignment)]
        };
        let allocated = service.value(ir, &args);
        let mut base = Service::Start.value(ir, &[allocated]);
        if is_padded {
            let address = llvm::PtrToInt::build(ir, base, Type::I64).result(ir);
            let b = Builder::new(ir);
            let padding = b.and(b.sub(0, address), alignment - 1);
            base = llvm::Gep::build(ir, base, Type::I8, &[Mixed::Value(padding)]).result(ir);
        }
        View {
            element: self.ty.element(),
            allocated,
            base,
            is_safe: false,
            is_in_bounds: false,
            offset: self.offset,
            sizes: self.sizes.clone(),
            strides: self.strides.clone(),
        }
    }

    fn bytes(&self, ir: &mut Ir, bounds: Bounds) -> Value {
        let factors =
            if self.ty.layout().is_none() { self.sizes.clone() } else { vec![self.span(ir)] };
        let element = Constant(byte_size(self.ty.element()) as i64);
        let product = |bytes, factor| match (bytes, factor) {
            (Constant(a), Constant(b)) => Constant(a.saturating_mul(b)),
            _ if bounds == Bounds::Trusted => mul(ir, bytes, factor),
            _ => Mixed::Value(saturating_product(ir, bytes, factor)),
        };
        let total = factors.into_iter().fold(element, product);
        index_value(ir, total)
    }

    /// How many positions there are up to the last element.
    fn span(&self, ir: &mut Ir) -> Mixed {
        let last = Vec::from_iter(self.sizes.iter().map(|&size| add(ir, size, Constant(-1))));
        let last = position(ir, self.offset, &last, &self.strides);
        match add(ir, last, Constant(1)) {
            Constant(span) => Constant(span.max(0)),
            span => Builder::new(ir).max(span, 0, Sign::Signed).into(),
        }
    }
}

/// A size that wrapped around would make a buffer too small for the subscripts that are allowed.
fn saturating_product(ir: &mut Ir, x: Mixed, y: Mixed) -> Value {
    let [x, y] = [x, y].map(|it| index_value(ir, it));
    let b = Builder::new(ir);
    let most = b.div(b.index(-1), b.max(x, 1, Sign::Unsigned), Sign::Unsigned);
    b.select(b.cmp(IntPredicate::Ule, y, most), b.mul(x, y), -1)
}

fn realloc(
    op: memref::Realloc,
    ir: &mut Ir,
    cx: &mut Converter,
    bounds: Bounds,
) -> Result<Values, String> {
    let shape =
        Shape::new(ir, op.result(ir), op.dynamic_result_size(ir).as_slice(), Values::new())?;
    let mut old = View::of(ir, cx, op.source(ir));
    let new = shape.allocate(ir, op.into(), op.alignment(ir), bounds);
    old.sizes[0] = Builder::new(ir).min(old.sizes[0], new.sizes[0], Sign::Signed).into();
    access::copy(ir, cx, [&old, &new], bounds);
    Service::Free.call(ir, &[old.allocated]);
    Ok(new.parts(ir, cx, shape.ty))
}

fn static_bytes(ty: Type) -> Option<usize> {
    if ty.layout().is_some() {
        return None;
    }
    ty.element_count()?.checked_mul(byte_size(ty.element()))
}

/// An array of bytes, or of integers as wide as the one number that is repeated in it.
fn global(op: memref::Global, ir: &mut Ir, _: &mut Converter) -> Result<llvm::Global, String> {
    let ty = op.memref_type(ir);
    let bytes = static_bytes(ty)
        .filter(|&it| i64::try_from(it).is_ok())
        .ok_or("it has a layout, or is too large")?;
    let mut array = llvm::array(bytes, Type::I8);
    let mut value = None;
    if let Some(initial) = op.initial_value(ir) {
        let mut contents = encode(ir, initial, ty).ok_or("its value is not dense numbers")?;
        let mut unit = 1;
        if contents.iter().all(|&byte| byte == 0) {
            contents = vec![0].into();
        } else if contents.len() < bytes {
            unit = contents.len();
        }
        let integer = Type::int(8 * unit as u32);
        array = llvm::array(bytes / unit, integer);
        let dense = Dense::from_bytes(Type::tensor(&[(bytes / unit) as i64], integer), contents);
        value = Some(ir.dense_attr(dense.expect("the type has as many bytes")));
    }
    let is_own = value.is_some() && ir.visibility(op) == xopt_ir::Visibility::Private;
    let linkage = if is_own { Linkage::Internal } else { Linkage::External };
    let alignment = alignment(op.alignment(ir), ty);
    let is_constant = op.constant(ir);
    let new = llvm::Global::build(ir, op.sym_name(ir), array, linkage);
    Ok(new.set_constant(ir, is_constant).set_value(ir, value).set_alignment(ir, Some(alignment)))
}

/// The bytes of a global's value, or of one element if all are the same.
fn encode(ir: &Ir, initial: Attr, ty: Type) -> Option<xopt_ir::Bytes> {
    if initial == Attr::UNIT {
        return Some(vec![0].into());
    }
    let element = ty.element();
    let width = element.width()?;
    let dense = ir.elements(initial)?;
    if width as usize == 8 * byte_size(element) {
        return Some(dense.bytes().clone());
    }
    let count = if dense.is_splat() { 1 } else { ty.element_count()? };
    let numbers = (0..count).map(|index| Some(storage_bytes(element, &dense.get(index)?)));
    Some(numbers.collect::<Option<Vec<_>>>()?.concat().into())
}

/// Moves stack buffers to the start of their function, where back ends can keep them in registers.
/// Only one that is never live twice at once can go. A loop releases the others in each iteration.
pub(crate) fn scope_stack_buffers(ir: &mut Ir) {
    let mut scoped = FxHashSet::default();
    for alloca in ir.walk(ir.root()).of_kind::<Alloca>().collect::<Vec<_>>() {
        let Some(function) = ir.enclosing_function(alloca) else { continue };
        let scope = ir.ancestors(alloca).find(|&op| ir.releases_stack(op)).unwrap_or(function);
        let is_outermost = ir.parent_op(alloca) == Some(function);
        let fits = static_bytes(ir.ty(alloca.memref(ir)))
            .is_some_and(|it| is_outermost || it <= SMALL_BYTES);
        let in_scope =
            [alloca.into()].into_iter().chain(ir.ancestors(alloca).take_while(|&op| op != scope));
        let runs_once = { in_scope }.all(|op: Op| {
            !ir.name(op).implements::<dyn Loop>()
                && ir.parent_block(op).is_some_and(|it| ir.is_entry(it))
        });
        let may_escape = ir.results(scope).any(|result| ir.ty(result).is_memref());
        let is_parallel = |op| ir.interface::<dyn Loop>(op).is_some_and(|it| it.is_parallel(ir));
        let is_threaded = ir.ancestors(alloca).any(is_parallel);
        let entry = ir.function_body(function).and_then(|body| ir.entry_block(body));
        if let Some(entry) = entry
            && fits
            && runs_once
            && !is_threaded
            && !may_escape
        {
            ir.move_op(alloca, Point::Start(entry));
        } else if ir.name(scope).implements::<dyn Loop>()
            && scoped.insert(scope)
            && let Some(body) = ir.only_block(ir.region(scope, 0))
            && let Some(end) = ir.terminator(body)
        {
            ir.set_cursor_loc(ir.loc(scope));
            let mark = ir.at(Point::Start(body), |ir| Service::StackSave.value(ir, &[]));
            ir.at(Point::Before(end), |ir| Service::StackRestore.call(ir, &[mark]));
        }
    }
}
