//! Loads, stores and prefetches at affine subscripts.

use xopt_ir::prelude::*;
use xopt_ir::{Dense, ValueName, ValueNames};
use xopt_memref::{Access, GetGlobal, Locality, PrefetchHint, fold_cast, parse_memref_type};

use crate::ValueMap;
use crate::validity::{Role, may_be, verify_inputs};

constraint! {
    RankedVector = "vector of any type values", |ty| ty.is_vector() && ty.rank() != Some(0);
}

/// Reads an element: `%x = affine.load %a[%i + 1, symbol(%n)] : memref<?x?xf32>`.
#[op(name = "affine.load", parse = parse_load, print = print_access, verify = verify_load, custom_build)]
pub struct Load {
    #[reads]
    memref: Operand<AnyMemRef>,
    map: AffineMap,
    /// The operands of the map.
    indices: Operands<Index>,
    result: Output<AnyType>,
}

impl Load {
    /// Builds one at the cursor.
    pub fn build(ir: &mut Ir, memref: Value, map: AffineMap, indices: &[Value]) -> Load {
        Load::build_bare(ir, memref, map, indices, ir.ty(memref).element())
    }
}

/// Writes an element: `affine.store %x, %a[%i + 1] : memref<?xf32>`.
#[op(name = "affine.store", parse = parse_store, print = print_access, verify = verify_store)]
pub struct Store {
    value: Operand<AnyType>,
    #[writes]
    memref: Operand<AnyMemRef>,
    map: AffineMap,
    /// The operands of the map.
    indices: Operands<Index>,
}

/// Reads neighbouring elements: `%v = affine.vector_load %a[%i] : memref<?xf32>, vector<4xf32>`.
#[op(name = "affine.vector_load", parse = parse_vector_load, print = print_vector, verify = verify_vector)]
pub struct VectorLoad {
    #[reads]
    memref: Operand<AnyMemRef>,
    map: AffineMap,
    /// The operands of the map.
    indices: Operands<Index>,
    result: Output<RankedVector>,
}

/// Writes neighbouring elements: `affine.vector_store %v, %a[%i] : memref<?xf32>, vector<4xf32>`.
#[op(name = "affine.vector_store", parse = parse_vector_store, print = print_vector, verify = verify_vector)]
pub struct VectorStore {
    value: Operand<RankedVector>,
    #[writes]
    memref: Operand<AnyMemRef>,
    map: AffineMap,
    /// The operands of the map.
    indices: Operands<Index>,
}

/// Asks for an element to be cached:
/// `affine.prefetch %a[%i + 8], read, locality<3>, data : memref<?xf32>`.
#[op(name = "affine.prefetch", parse = parse_prefetch, print = print_prefetch, verify = verify_prefetch)]
pub struct Prefetch {
    // It writes nothing, but would be dropped as dead if it only read.
    #[writes]
    memref: Operand<AnyMemRef>,
    map: AffineMap,
    /// The operands of the map.
    indices: Operands<Index>,
    #[name = "isWrite"]
    is_write: bool,
    #[name = "localityHint"]
    locality_hint: Locality,
    #[name = "isDataCache"]
    is_data_cache: bool,
}

macro_rules! subscripted {
    ($($op:ident => $pattern:ident),*) => {$(
        impl $op {
            /// Its subscripts.
            pub fn value_map(self, ir: &Ir) -> ValueMap {
                ValueMap { map: self.map(ir), operands: self.indices(ir) }
            }
        }

        #[pattern(canonicalize)]
        fn $pattern(op: $op, ir: &mut Ir) -> Option<Rewritten> {
            let new = crate::simplified(&op.value_map(ir), ir, op)?;
            op.set_map(ir, new.map).set_indices(ir, &new.operands);
            Some(Rewritten)
        }
    )*};
}

subscripted! {
    Load => simplify_load,
    Store => simplify_store,
    VectorLoad => simplify_vector_load,
    VectorStore => simplify_vector_store,
    Prefetch => simplify_prefetch
}

#[interface(ops(Load, Store, VectorLoad, VectorStore))]
impl Access for _ {
    fn buffer(&self, ir: &Ir) -> Value {
        self.memref(ir)
    }

    fn subscripts(&self, ir: &Ir) -> (AffineMap, Values) {
        (self.map(ir), self.indices(ir))
    }

    fn stored(&self, ir: &Ir) -> Option<Value> {
        (ir.results(*self).len() == 0).then(|| ir.operand(*self, 0))
    }
}

/// `%a[%i + 1]`, before the type of `%a` is known.
pub(crate) struct ParsedAccess {
    memref: ValueName,
    indices: ValueNames,
}

impl ParsedAccess {
    /// Reads one, and stores its map in the attribute `map_name`.
    pub(crate) fn parse(p: &mut Parser, op: &mut OpState, map_name: &str) -> Result<ParsedAccess> {
        let memref = p.value()?;
        let (map, indices) = p.affine_subscripts("[", "]")?;
        op.attr(map_name, map);
        Ok(ParsedAccess { memref, indices })
    }

    pub(crate) fn resolve(&self, p: &mut Parser, op: &mut OpState, ty: Type) -> Result {
        p.operands(op, &[self.memref], ty)?;
        p.operands(op, &self.indices, Type::INDEX)
    }

    pub(crate) fn print(p: &mut Printer, memref: Value, subscripts: &ValueMap) {
        p.value(memref).text("[").affine_subscripts(subscripts.map, &subscripts.operands).text("]");
    }
}

/// Reads `{attributes} : memref<...>`.
fn parse_tail(p: &mut Parser, op: &mut OpState) -> Result<Type> {
    p.attr_dict(op)?;
    p.expect(":")?;
    parse_memref_type(p)
}

fn parse_load(p: &mut Parser, op: &mut OpState) -> Result {
    let access = ParsedAccess::parse(p, op, "map")?;
    let ty = parse_tail(p, op)?;
    access.resolve(p, op.results(&[ty.element()]), ty)
}

fn parse_vector_load(p: &mut Parser, op: &mut OpState) -> Result {
    let access = ParsedAccess::parse(p, op, "map")?;
    let ty = parse_tail(p, op)?;
    p.expect(",")?;
    op.results(&[p.ty()?]);
    access.resolve(p, op, ty)
}

fn parse_write(
    p: &mut Parser,
    op: &mut OpState,
    value_type: fn(&mut Parser, Type) -> Result<Type>,
) -> Result {
    let value = p.value()?;
    p.expect(",")?;
    let access = ParsedAccess::parse(p, op, "map")?;
    let ty = parse_tail(p, op)?;
    let value_type = value_type(p, ty)?;
    p.operands(op, &[value], value_type)?;
    access.resolve(p, op, ty)
}

fn parse_store(p: &mut Parser, op: &mut OpState) -> Result {
    parse_write(p, op, |_, memref| Ok(memref.element()))
}

fn parse_vector_store(p: &mut Parser, op: &mut OpState) -> Result {
    parse_write(p, op, |p, _| p.expect(",").and_then(|()| p.ty()))
}

fn parse_prefetch(p: &mut Parser, op: &mut OpState) -> Result {
    let access = ParsedAccess::parse(p, op, "map")?;
    PrefetchHint::parse(p, op)?;
    let ty = parse_tail(p, op)?;
    access.resolve(p, op, ty)
}

/// What a load or a store reads or writes, and its memref and subscripts.
pub(crate) fn parts(ir: &Ir, op: Op) -> (Value, Value, ValueMap) {
    let access = ir.interface::<dyn Access>(op).expect("it is a load or a store");
    let (map, operands) = access.subscripts(ir);
    let value = access.stored(ir).unwrap_or_else(|| ir.result(op, 0));
    (value, access.buffer(ir), ValueMap { map, operands })
}

fn print_access(op: Op, ir: &Ir, p: &mut Printer) {
    let (value, memref, subscripts) = parts(ir, op);
    if ir.results(op).len() == 0 {
        p.text(" ").value(value).text(",");
    }
    ParsedAccess::print(p.text(" "), memref, &subscripts);
    p.attr_dict(op, &["map"]).text(" : ").ty(ir.ty(memref));
}

fn print_vector(op: Op, ir: &Ir, p: &mut Printer) {
    print_access(op, ir, p);
    p.text(", ").ty(ir.ty(parts(ir, op).0));
}

fn print_prefetch(op: Prefetch, ir: &Ir, p: &mut Printer) {
    ParsedAccess::print(p.text(" "), op.memref(ir), &op.value_map(ir));
    PrefetchHint::print(p, op.is_write(ir), op.locality_hint(ir), op.is_data_cache(ir));
    let [is_write, locality, is_data] = PrefetchHint::ATTRS;
    p.attr_dict(op, &["map", is_write, locality, is_data]).text(" : ").ty(ir.ty(op.memref(ir)));
}

fn verify_subscripts(op: Op, ir: &Ir, memref: Value, subscripts: &ValueMap) -> Result {
    let in_rank = Some(subscripts.map.results().len()) == ir.ty(memref).rank();
    ensure!(ir, op, in_rank, "affine map num results must equal memref rank");
    let has_inputs = subscripts.map.inputs() == subscripts.operands.len();
    ensure!(ir, op, has_inputs, "expects as many subscripts as affine map inputs");
    verify_inputs(ir, op, subscripts)
}

fn verify_load(op: Load, ir: &Ir) -> Result {
    let agrees = ir.ty(op.result(ir)) == ir.ty(op.memref(ir)).element();
    ensure!(ir, op, agrees, "result type must match element type of memref");
    verify_subscripts(op.into(), ir, op.memref(ir), &op.value_map(ir))
}

fn verify_store(op: Store, ir: &Ir) -> Result {
    let agrees = ir.ty(op.value(ir)) == ir.ty(op.memref(ir)).element();
    ensure!(ir, op, agrees, "value to store must have the same type as memref element type");
    verify_subscripts(op.into(), ir, op.memref(ir), &op.value_map(ir))
}

fn verify_vector(op: Op, ir: &Ir) -> Result {
    let (vector, memref, subscripts) = parts(ir, op);
    verify_subscripts(op, ir, memref, &subscripts)?;
    let agrees = ir.ty(vector).element() == ir.ty(memref).element();
    ensure!(ir, op, agrees, "requires memref and vector types of the same elemental type");
    Ok(())
}

fn verify_prefetch(op: Prefetch, ir: &Ir) -> Result {
    let ValueMap { map, operands } = op.value_map(ir);
    let in_rank = Some(map.results().len()) == ir.ty(op.memref(ir)).rank();
    ensure!(ir, op, in_rank, "affine.prefetch affine map num results must equal memref rank");
    ensure!(ir, op, map.inputs() == operands.len(), "too few operands");
    let are_valid = operands.iter().all(|&it| may_be(ir, it, op.into(), Role::Dim));
    ensure!(ir, op, are_valid, "index must be a valid dimension or symbol identifier");
    Ok(())
}

#[fold(ops(Load, Store, Prefetch))]
fn access_through_cast(op: Op, f: &Folder) -> Option<Fold> {
    fold_cast(f, op, usize::from(f.is::<Store>(op)))
}

#[fold]
fn load_of_constant(op: Load, f: &Folder) -> Option<Fold> {
    let global = f.defined_by::<GetGlobal>(op.memref(f))?.global(f)?;
    let ty =
        Some(global.memref_type(f)).filter(|ty| global.constant(f) && ty.layout().is_none())?;
    let elements: Dense = global.initial_value(f)?.as_dense()?;
    let element = elements.splat().or_else(|| {
        let indices = op.value_map(f).evaluate(|value| f.const_i64(value))?;
        let position = indices.iter().zip(ty.shape()?).try_fold(0, |outer, (&index, &size)| {
            (0..size).contains(&index).then(|| outer * size + index)
        });
        elements.get(position? as usize)
    })?;
    (!ty.element().is_shaped()).then(|| Attr::splat(ty.element(), element).into())
}
