//! What types an operand or a result may have: the `C` in `Operand<C>`.

use crate::{Kind, Type, TypeKind};

/// A set of types. [`constraint!`](crate::constraint) defines one, and every
/// [`typedef`](crate::typedef) is one.
pub trait TypeConstraint {
    /// Completes "operand #0 must be ...".
    const SUMMARY: &'static str;

    /// The type, if just one is admitted. A format need not spell it.
    const ONLY: Option<&'static (dyn Fn() -> Type + Sync)> = None;
    /// The kind of all that it admits, if a format writes them without its name.
    const STRIPPED: Option<&'static (dyn Fn() -> Kind + Sync)> = None;

    /// Whether a type is in the set.
    fn admits(ty: Type) -> bool;
}

/// A [`TypeConstraint`] as a value.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Constraint {
    pub summary: &'static str,
    pub only: Option<&'static (dyn Fn() -> Type + Sync)>,
    pub stripped: Option<&'static (dyn Fn() -> Kind + Sync)>,
    pub admits: &'static (dyn Fn(Type) -> bool + Sync),
}

opaque_debug!(Constraint);

impl Constraint {
    /// The types that pass a test. `summary` completes "operand #0 must be ...".
    pub fn new(summary: &'static str, admits: impl Fn(Type) -> bool + Sync + 'static) -> Self {
        Constraint { summary, only: None, stripped: None, admits: super::keep(admits) }
    }

    /// The types that `C` admits.
    pub const fn of<C: TypeConstraint + 'static>() -> Constraint {
        Constraint { summary: C::SUMMARY, only: C::ONLY, stripped: C::STRIPPED, admits: &C::admits }
    }
}

/// Defines type constraints, each from the words for it and a test.
///
/// ```
/// xopt_ir::constraint! {
///     Matrix = "2D memref", |ty| ty.is_memref() && ty.rank() == Some(2);
/// }
/// ```
#[macro_export]
macro_rules! constraint {
    ($($visibility:vis $name:ident = $summary:literal, |$ty:pat_param| $admits:expr;)*) => {$(
        #[doc = concat!("Admits: ", $summary, ".")]
        $visibility enum $name {}

        impl $crate::constraints::TypeConstraint for $name {
            const SUMMARY: &'static str = $summary;

            fn admits($ty: $crate::Type) -> bool {
                $admits
            }
        }
    )*};
}

macro_rules! single_types {
    ($($name:ident = $summary:literal, $only:expr;)*) => {$(
        #[doc = concat!("Admits: ", $summary, ".")]
        pub enum $name {}

        impl TypeConstraint for $name {
            const SUMMARY: &'static str = $summary;
            const ONLY: Option<&'static (dyn Fn() -> Type + Sync)> = Some(&|| $only);

            fn admits(ty: Type) -> bool {
                ty == $only
            }
        }
    )*};
}

single_types! {
    Index = "index", Type::INDEX;
    I1 = "1-bit signless integer", Type::I1;
    I32 = "32-bit signless integer", Type::I32;
    I64 = "64-bit signless integer", Type::I64;
}

constraint! {
    pub AnyType = "any type", |_| true;
    pub AnyInt = "integer", |ty| ty.is_int();
    pub AnyFloat = "floating-point", |ty| ty.is_float();
    pub IntOrIndex = "signless integer or index", |ty| ty.is_signless() || ty == Type::INDEX;
    pub BoolLike = "bool-like", |ty| ty.lane() == Type::I1;
    pub IntLike = "signless-integer-like", |ty| IntOrIndex::admits(ty.lane());
    pub FloatLike = "floating-point-like", |ty| ty.lane().is_float();
    pub AnyVector = "vector of any type values", |ty| ty.is_vector();
    pub AnyMemRef = "memref of any type values", |ty| ty.is_memref() && ty.rank().is_some();
    pub AnyFunction = "function type", |ty| matches!(ty.kind(), TypeKind::Function { .. });
}
