//! The core of xopt: ops, blocks and values; types and attributes; the macros that define them;
//! the fold registry, the verifier and MLIR's text format. It names no dialect but `builtin`.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! dialect!(name = "demo");
//!
//! /// Twice its operand.
//! #[op(
//!     name = "demo.double",
//!     traits(Pure, SameOperandsAndResultType),
//!     format = "$input attr-dict `:` type($result)",
//!     eval = |x: &Int| x.wrapping_add(x)
//! )]
//! pub struct Double {
//!     input: Operand<IntLike>,
//!     result: Output<IntLike>,
//! }
//!
//! let ir: Ir = "%0 = demo.double %0 : i8".parse()?;
//! let double: Double = ir.walk(ir.root()).of_kind().next().unwrap();
//! assert_eq!(ir.ty(double.input(&ir)), Type::I8);
//! # Ok::<(), Diagnostic>(())
//! ```

/// Implements `Debug` for types that hold closures.
macro_rules! opaque_debug {
    ($($ty:ident),*) => {$(
        impl std::fmt::Debug for $ty {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($ty)).finish_non_exhaustive()
            }
        }
    )*};
}

mod affine;
mod builtin;
mod cpu;
pub mod define;
mod diagnostics;
mod dominance;
mod fold;
mod interfaces;
mod intern;
mod ir;
mod languages;
pub mod limits;
mod operator;
mod pattern;
mod semantics;
mod text;
mod threads;
mod verify;

pub use affine::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet, ValueMap};
pub use builtin::{
    Attr, AttrKind, DYNAMIC, Dense, Indices, Mixed, MixedList, Module, NamedAttr, Strides, Type,
    TypeKind, UnrealizedCast, points,
};
pub use bytes::Bytes;
pub use cpu::Cpu;
pub use define::{AsOp, Dialect, Dialects, Enum, Flags, Kind, OpKind, OpName, Property, Trait};
pub use diagnostics::{Diagnostic, Loc, LocKind, Message, Result, Severity, Source, did_you_mean};
pub use dominance::{Dominance, DominatorTree};
pub use fold::{Fold, FoldHook, Folded, Folder, Update};
pub use interfaces::{
    Branch, Call, Callee, CarriedValue, Conditional, ConstantValue, Edge, Effect, EffectKind,
    Effects, Function, Guard, Guarded, Jump, Linkage, Loop, LoopBounds, MemoryEffects, RegionFlow,
    Repair, Speculation, trip_count,
};
pub use intern::Ident;
pub use ir::{
    Block, Definition, Fingerprint, IntoValue, IntoValues, Ir, LayoutSpec, Mapping, Op, OpState,
    Point, Region, Resource, Rewritten, Types, Use, Value, Values, Visibility, Walk,
};
pub use languages::{Emitter, Reader};
pub use operator::{ArithFlags, Computation, FloatPredicate, IntPredicate, Operator};
pub use pattern::Pattern;
pub use semantics::{Scalar, Scalars, Undefined};
pub use text::{
    AffineInputs, Argument, ParseOptions, Parser, PrintOptions, Printer, Show, ValueName,
    ValueNames,
};
pub use threads::Workers;
pub use xopt_macros::{attribute, fold, interface, op, pattern, typedef};
#[doc(hidden)]
pub use xopt_num::BigInt;
pub use xopt_num::{Float, FloatFormat, Int, MathFunction, Quotient, Rounding, Sign};

/// What types an operand or a result may have: the `C` in `Operand<C>`.
pub mod constraints {
    pub use crate::define::constraints::{
        AnyFloat, AnyFunction, AnyInt, AnyMemRef, AnyType, AnyVector, BoolLike, FloatLike, I1, I32,
        I64, Index, IntLike, IntOrIndex, TypeConstraint,
    };
}

/// The attribute forms that are not plain Rust types: the `T` in an op's field `name: T`.
pub mod properties {
    pub use crate::define::property::{
        AnyAttr, DictionaryArray, Dimension, Dimensions, Flag, FunctionType, I32Array, I64Array,
        IndexAttr, SymbolName, SymbolRef, TypedAttr,
    };
}

/// All that a dialect usually needs. The macros rely on it being imported.
pub mod prelude {
    #[doc(hidden)]
    pub use crate::__private as __xopt;
    pub use crate::constraints::*;
    pub use crate::properties::*;
    pub use crate::{
        AffineExpr, AffineKind, AffineMap, AffineOp, Argument, ArithFlags, Attr, AttrKind, Block,
        DYNAMIC, Definition, Dense, Diagnostic, Enum, Flags, Float, FloatFormat, Fold, Folded,
        Folder, Ident, Int, IntegerSet, IntoValue, IntoValues, Ir, Loc, Mapping, Op, OpKind,
        OpName, OpState, Operator, Parser, Point, Printer, Property, Quotient, Region, Result,
        Rewritten, Rounding, Scalar, Show, Sign, Trait, Type, TypeKind, Types, Undefined, Update,
        Use, Value, ValueName, ValueNames, Values, attribute, constraint, dialect, ensure, fold,
        interface, op, pattern, typedef,
    };
    pub use smallvec::{SmallVec, smallvec};
}

#[doc(hidden)]
pub mod __private {
    pub use inventory::submit;

    pub use crate::constraints::TypeConstraint;
    pub use crate::define::*;
    pub use crate::semantics::LaneFn;
    pub use crate::{
        ArithFlags, Attr, AttrKind, Block, EffectKind, IntoValue, Ir, Op, OpState, Operator,
        Parser, Pattern, Printer, Region, Result, Type, TypeKind, Types, Value, ValueName, Values,
    };
}
