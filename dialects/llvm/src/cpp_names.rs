//! What the TableGen files of other dialects call this one's ops, types and tests.

use xopt_ir::define::{CppMeaning, CppName};
use xopt_ir::prelude::*;

use crate::types;

macro_rules! names {
    ($($name:literal => $sort:ident($meaning:expr),)*) => {$(
        xopt_ir::register!(CppName(concat!("::mlir::LLVM::", $name), CppMeaning::$sort($meaning)));
    )*};
}

names! {
    "LLVMFuncOp" => Op("llvm.func"),
    "LLVMArrayType" => Type("llvm.array"),
    "LLVMFunctionType" => Type("llvm.func"),
    "LLVMMetadataType" => Type("llvm.metadata"),
    "LLVMPointerType" => Type("llvm.ptr"),
    "LLVMStructType" => Type("llvm.struct"),
    "LLVMTargetExtType" => Type("llvm.target"),
    "LLVMTokenType" => Type("llvm.token"),
    "LLVMVoidType" => Type("llvm.void"),
    "LLVMStructType::getLiteral" => Function(literal_struct),
    "isCompatibleFloatingPointType" => Function(|it| test(it, types::is_float)),
    "isCompatibleOuterType" => Function(|it| test(it, is_compatible_outside)),
    "isCompatibleType" => Function(|it| test(it, types::is_compatible)),
    "isCompatibleVectorType" => Function(|it| test(it, types::is_vector)),
    "isLoadableType" => Function(|it| test(it, types::is_loadable)),
    "isScalableVectorType" => Function(|it| test(it, Type::is_scalable)),
}

fn test(arguments: &[Attr], holds: fn(Type) -> bool) -> Option<Attr> {
    let &[ty] = arguments else { return None };
    Some(holds(Type::from_attr(ty)?).into())
}

/// Whether LLVM has this type, whatever is in it.
fn is_compatible_outside(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Dialect { kind, .. } => kind.name().starts_with("llvm."),
        TypeKind::Vector { shape, .. } => shape.len() == 1,
        _ => types::is_compatible(ty),
    }
}

fn literal_struct(arguments: &[Attr]) -> Option<Attr> {
    let &[fields] = arguments else { return None };
    Some(types::structure(&Vec::<Type>::from_attr(fields)?).into())
}
