//! What the translation of one function shares with the rest.

use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::Shape;
use crate::runtime::Request;

pub(crate) struct Linker<'a> {
    pub(crate) ir: &'a Ir,
    pub(crate) module: JITModule,
    pub(crate) functions: FxHashMap<Ident, FuncId>,
    /// The handle and the address of each.
    pub(crate) globals: FxHashMap<Ident, [usize; 2]>,
    pub(crate) utilities: FxHashMap<Ident, xopt_interp::Utility>,
    pub(crate) sites: Vec<(Op, Request)>,
}

impl Linker<'_> {
    /// That of a function of this type, which takes the context first.
    pub(crate) fn signature(&self, function: Type) -> Signature {
        let (inputs, results) = function.signature().unwrap_or_default();
        let parts = |types: &'static [Type]| {
            types.iter().flat_map(|&ty| Shape::of(ty).parts()).map(AbiParam::new)
        };
        let mut signature = self.words(1);
        signature.params.extend(parts(inputs));
        signature.returns.extend(parts(results));
        signature
    }

    /// That of a function that takes some words and returns nothing.
    pub(crate) fn words(&self, count: usize) -> Signature {
        Signature { params: vec![AbiParam::new(types::I64); count], ..self.module.make_signature() }
    }
}
