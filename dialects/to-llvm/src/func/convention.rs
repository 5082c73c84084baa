//! How values cross a call.
//!
//! A memref is passed as the scalars of its descriptor, and returned as the descriptor. Several
//! results are one struct. The ranked descriptor behind an unranked result must outlive the callee's
//! stack, so the callee copies it to the heap, and the caller moves it to its own stack.

use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;

use crate::builder::{Builder, Callee};
use crate::descriptor::{MemRef, View, copy_bytes, positions, stack_bytes};
use crate::types::{is_fully_static, pointer_into};

#[derive(Clone, Copy)]
pub(super) struct Convention {
    /// Whether each memref is one pointer instead.
    pub(super) has_bare_pointers: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Heap {
    malloc: Callee,
    free: Callee,
}

fn is_unranked(ty: Type) -> bool {
    ty.is_memref() && ty.rank().is_none()
}

impl Heap {
    /// The heap, if results of these types need it.
    pub(super) fn for_results(b: &Builder, types: &[Type]) -> Result<Option<Heap>, String> {
        if !types.iter().any(|&ty| is_unranked(ty)) {
            return Ok(None);
        }
        let malloc = b.callee("malloc", &[b.index], Some(llvm::ptr()))?;
        Ok(Some(Heap { malloc, free: b.callee("free", &[llvm::ptr()], None)? }))
    }
}

/// An unranked memref like `memref`, whose ranked descriptor is a copy in memory from `allocate`.
fn relocated(
    b: &mut Builder,
    memref: MemRef,
    allocate: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let rank = memref.rank(b);
    let bytes = memref.ranked_bytes(b, rank);
    let copy = allocate(b, bytes);
    let original = b.extract(memref.descriptor, &[1]);
    copy_bytes(b, copy, original, bytes);
    b.insert(memref.descriptor, &[1], copy)
}

impl Convention {
    pub(super) const DESCRIPTORS: Convention = Convention { has_bare_pointers: false };

    fn is_bare(self, ty: Type) -> bool {
        self.has_bare_pointers && ty.is_memref()
    }

    /// What a value is returned as.
    fn whole_type(self, b: &Builder, ty: Type) -> Type {
        match pointer_into(ty) {
            Some(pointer) if self.is_bare(ty) => pointer,
            _ => b.lowered_type(ty),
        }
    }

    /// What a value is passed as.
    fn parameter_types(self, b: &Builder, ty: Type) -> Types {
        let whole = self.whole_type(b, ty);
        if !ty.is_memref() || self.has_bare_pointers {
            return smallvec![whole];
        }
        let member = |position: &Vec<i64>| {
            position.iter().try_fold(whole, |ty, &index| llvm::member(ty, index))
        };
        positions(ty).iter().filter_map(member).collect()
    }

    pub(super) fn function_type(
        self,
        b: &Builder,
        inputs: &[Type],
        results: &[Type],
        is_variadic: bool,
    ) -> Result<llvm::FuncType, String> {
        for &ty in inputs.iter().chain(results) {
            b.check_type(ty)?;
            if self.is_bare(ty) && !is_fully_static(ty) {
                return Err(format!("a bare pointer cannot stand for '{ty}'"));
            }
        }
        let params = inputs.iter().flat_map(|&ty| self.parameter_types(b, ty)).collect();
        let returned = match Types::from_iter(results.iter().map(|&ty| self.whole_type(b, ty)))[..]
        {
            [] => llvm::void(),
            [only] => only,
            ref several => llvm::structure(several),
        };
        Ok(llvm::FuncType::new(returned, params, is_variadic))
    }

    /// The arguments that stand for lowered values, whose types were `types`.
    pub(super) fn spread(self, b: &mut Builder, types: &[Type], values: &[Value]) -> Values {
        let mut arguments = Values::new();
        for (&ty, &value) in types.iter().zip(values) {
            if self.is_bare(ty) {
                arguments.push(MemRef { ty, descriptor: value }.aligned(b));
            } else if ty.is_memref() {
                arguments.extend(positions(ty).iter().map(|position| b.extract(value, position)));
            } else {
                arguments.push(value);
            }
        }
        arguments
    }

    /// The reverse of [`Convention::spread`].
    pub(super) fn gather(self, b: &mut Builder, types: &[Type], mut arguments: &[Value]) -> Values {
        let mut values = Values::new();
        for &ty in types {
            let own;
            (own, arguments) = arguments.split_at(self.parameter_types(b, ty).len());
            values.push(if self.is_bare(ty) {
                View::at(own[0], ty).pack(b, ty)
            } else if ty.is_memref() {
                MemRef::of_scalars(b, ty, own).descriptor
            } else {
                own[0]
            });
        }
        values
    }

    /// What a function returns for lowered values, whose types were `types`.
    pub(super) fn pack_results(
        self,
        b: &mut Builder,
        types: &[Type],
        values: &[Value],
        heap: Option<Heap>,
    ) -> Option<Value> {
        let mut results = Values::new();
        for (&ty, &value) in types.iter().zip(values) {
            let memref = MemRef { ty, descriptor: value };
            results.push(match heap {
                // The caller has to be able to free it.
                _ if self.is_bare(ty) => memref.allocated(b),
                Some(heap) if is_unranked(ty) => {
                    relocated(b, memref, |b, bytes| b.call(heap.malloc, &[bytes]).into_value(b))
                }
                _ => value,
            });
        }
        if results.len() > 1 { Some(b.structure(&results)) } else { results.pop() }
    }

    /// The reverse of [`Convention::pack_results`].
    pub(super) fn unpack_results(
        self,
        b: &mut Builder,
        types: &[Type],
        returned: Option<Value>,
        heap: Option<Heap>,
    ) -> Values {
        let mut results = Values::new();
        let Some(returned) = returned else { return results };
        for (position, &ty) in (0..).zip(types) {
            let value = if types.len() > 1 { b.extract(returned, &[position]) } else { returned };
            results.push(match heap {
                _ if self.is_bare(ty) => View::at(value, ty).pack(b, ty),
                Some(heap) if is_unranked(ty) => {
                    let moved = relocated(b, MemRef { ty, descriptor: value }, stack_bytes);
                    let original = b.extract(value, &[1]);
                    b.call(heap.free, &[original]);
                    moved
                }
                _ => value,
            });
        }
        results
    }

    /// Attributes stay with an argument or a result that is still one of its own.
    pub(super) fn copy_parameter_attrs(
        self,
        b: &mut Builder,
        from: Op,
        to: Op,
        inputs: &[Type],
        results: &[Type],
    ) {
        let mut arguments = Vec::new();
        for (&ty, attrs) in inputs.iter().zip(parameter_attrs(b, from, "arg_attrs")) {
            match self.parameter_types(b, ty).len() {
                1 => arguments.push(attrs),
                count => arguments.extend(vec![Attr::dictionary([]); count]),
            }
        }
        set_parameter_attrs(b, to, "arg_attrs", &arguments);
        if results.len() == 1 {
            let attrs = parameter_attrs(b, from, "res_attrs");
            set_parameter_attrs(b, to, "res_attrs", &attrs);
        }
    }
}

/// One dictionary for each argument or result, or none at all. The types in `llvm.byval` and its kin are lowered.
pub(super) fn parameter_attrs(b: &Builder, op: Op, list: &str) -> Vec<Attr> {
    let entry = |&(name, value): &(Ident, Attr)| match Type::from_attr(value) {
        Some(ty) if name.as_bytes().starts_with(b"llvm.") && b.check_type(ty).is_ok() => {
            (name, b.lowered_type(ty).into())
        }
        _ => (name, value),
    };
    let all = b.attr(op, list).and_then(Attr::as_array).unwrap_or_default();
    all.iter()
        .map(|it| Attr::dictionary(it.as_dictionary().unwrap_or_default().iter().map(entry)))
        .collect()
}

pub(super) fn set_parameter_attrs(ir: &mut Ir, op: Op, list: &str, attrs: &[Attr]) {
    if attrs.iter().any(|&it| it != Attr::dictionary([])) {
        ir.set_attr(op, list, Attr::array(attrs));
    }
}
