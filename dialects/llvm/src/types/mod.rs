//! The types. Integers, floats and vectors of one dimension are the builtin ones.

mod syntax;

use syntax::{Length, Nested, Signature, StructBody, TargetParams};
use xopt_ir::prelude::*;

/// An address: `!llvm.ptr`, or `!llvm.ptr<1>` in another address space.
#[typedef(name = "llvm.ptr", format = "(`<` $address_space^ `>`)?")]
pub struct PointerType {
    address_space: Defaulted<u32>,
}

/// Elements in a row: `!llvm.array<4 x i32>`.
#[typedef(
    name = "llvm.array",
    format = "`<` custom<Length>($length) `` custom<Nested>($element) `>`",
    verify = |ty: ArrayType| check_member(ty.element(), "array element"),
    stripped
)]
pub struct ArrayType {
    length: i64,
    element: Type,
}

/// Fields in a row: `!llvm.struct<(i32, ptr)>`, `!llvm.struct<"name", packed (i8)>` or `!llvm.struct<"name", opaque>`.
#[typedef(
    name = "llvm.struct",
    format = "`<` custom<StructBody>($name, $body, $packed, $opaque) `>`",
    verify = |ty: StructType| ty.fields().try_for_each(|it| check_member(it, "LLVM structure element")),
    recursive,
    stripped
)]
pub struct StructType {
    name: Option<Ident>,
    body: Option<Vec<Type>>,
    /// Whether it has no padding, and an alignment of one.
    packed: Flag,
    opaque: Flag,
}

/// The type of a function: `!llvm.func<i32 (ptr, ...)>`.
#[typedef(
    name = "llvm.func",
    format = "`<` custom<Signature>($returned, $params, $variadic) `>`",
    verify = verify_function,
    stripped
)]
pub struct FuncType {
    /// What it returns, which may be [`void`].
    returned: Type,
    params: Vec<Type>,
    variadic: Flag,
}

/// A type that only some target knows: `!llvm.target<"spirv.Image", i32, 0>`.
#[typedef(
    name = "llvm.target",
    format = "`<` $name `` custom<TargetParams>($types, $integers) `>`",
    stripped
)]
pub struct TargetType {
    name: Ident,
    types: Vec<Type>,
    integers: Vec<u32>,
}

macro_rules! plain_types {
    ($($(#[$doc:meta])* $ty:ident = $name:literal;)*) => {
        $($(#[$doc])* #[typedef(name = $name)] pub struct $ty {})*

        /// Each type with no parameters, by its name.
        const PLAIN: &[(&str, fn() -> Type)] = &[$(($name, || $ty::new().into())),*];
    };
}

plain_types! {
    /// What a function with no result returns.
    VoidType = "llvm.void";
    /// A value whose origin must stay in sight.
    TokenType = "llvm.token";
    /// A block.
    LabelType = "llvm.label";
    /// Metadata as an operand.
    MetadataType = "llvm.metadata";
    /// A tile register of x86.
    X86AmxType = "llvm.x86_amx";
    /// PowerPC's pair of doubles.
    PpcFp128Type = "llvm.ppc_fp128";
}

/// `!llvm.ptr`
pub fn ptr() -> Type {
    static POINTER: std::sync::LazyLock<Type> =
        std::sync::LazyLock::new(|| PointerType::new(0).into());
    *POINTER
}

/// `!llvm.void`
pub fn void() -> Type {
    VoidType::new().into()
}

/// `!llvm.array<length x element>`
pub fn array(length: usize, element: Type) -> Type {
    ArrayType::new(length as i64, element).into()
}

/// A struct with no name.
pub fn structure(fields: &[Type]) -> Type {
    StructType::new(None, Some(fields.to_vec()), false, false).into()
}

/// The name after `llvm.` and the parameters as they are stored, in which a struct that holds itself has
/// only its name. So a walk through these ends.
fn parts(ty: Type) -> Option<(&'static str, &'static [Attr])> {
    let TypeKind::Dialect { kind, params } = *ty.kind() else { return None };
    Some((kind.name().strip_prefix("llvm.")?, params))
}

impl StructType {
    fn stored_body(self) -> Option<&'static [Attr]> {
        parts(self.into())?.1[1].present()?.as_array()
    }

    /// As [`StructType::name`], in constant time.
    pub fn stored_name(self) -> Option<Ident> {
        parts(self.into())?.1[0].as_string()
    }

    /// Whether its fields are known.
    pub fn has_body(self) -> bool {
        self.stored_body().is_some()
    }

    /// The types of its fields.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Type> + Clone {
        let stored = self.stored_body().unwrap_or_default();
        stored.iter().map(|&field| Type::from_attr(field).expect("a field is a type"))
    }

    /// As [`StructType::packed`], in constant time.
    pub fn is_packed(self) -> bool {
        parts(self.into()).is_some_and(|(_, params)| params[2].present().is_some())
    }
}

impl FuncType {
    /// What it returns, unless that is `void`.
    pub fn result(self) -> Option<Type> {
        Some(self.returned()).filter(|&ty| VoidType::of(ty).is_none())
    }

    /// The builtin type of its fixed parameters and its result.
    pub fn to_builtin(self) -> Type {
        Type::function(&self.params(), self.result().as_slice())
    }
}

fn check_member(ty: Type, what: &str) -> Result<(), String> {
    match parts(ty) {
        Some(("void" | "label" | "metadata" | "func" | "token", _)) => {
            Err(format!("invalid {what} type: '{ty}'"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn verify_function(ty: FuncType) -> Result<(), String> {
    if let Some(("func" | "metadata" | "label", _)) = parts(ty.returned()) {
        return Err(format!("invalid function result type: '{}'", ty.returned()));
    }
    match ty.params().into_iter().find(|&it| matches!(parts(it), Some(("void" | "func", _)))) {
        Some(param) => Err(format!("invalid function argument type: '{param}'")),
        None => Ok(()),
    }
}

/// Whether it is a pointer, in any address space.
pub fn is_pointer(ty: Type) -> bool {
    PointerType::of(ty).is_some()
}

/// Whether it is a struct or an array.
pub fn is_aggregate(ty: Type) -> bool {
    matches!(parts(ty), Some(("struct" | "array", _)))
}

/// Whether it is a float that LLVM has.
pub fn is_float(ty: Type) -> bool {
    match ty.float_format() {
        Some(format) => matches!(format.name(), "bf16" | "f16" | "f32" | "f64" | "f80" | "f128"),
        None => PpcFp128Type::of(ty).is_some(),
    }
}

/// Whether it is a vector that LLVM has.
pub fn is_vector(ty: Type) -> bool {
    let is_lane = |ty: Type| ty.is_signless() || is_float(ty) || is_pointer(ty);
    ty.is_vector() && ty.rank() == Some(1) && is_lane(ty.element())
}

/// Whether LLVM has this type, with all that is in it.
pub fn is_compatible(ty: Type) -> bool {
    let holds = |attr: &Attr| match attr.kind() {
        AttrKind::Type(inner) => is_compatible(*inner),
        _ => true,
    };
    match parts(ty) {
        Some((_, params)) => params.iter().all(|param| match param.as_array() {
            Some(items) => items.iter().all(holds),
            None => holds(param),
        }),
        // The `ptr` dialect's pointers are LLVM's too.
        None if let TypeKind::Opaque { dialect, body } = *ty.kind() => {
            dialect == "ptr" && body.as_bytes().starts_with(b"ptr<")
        }
        None => ty.is_signless() || is_float(ty) || is_vector(ty),
    }
}

/// Whether a value of this type can be in memory.
pub fn is_loadable(ty: Type) -> bool {
    match parts(ty) {
        Some(("void" | "func" | "label" | "metadata" | "token", _)) => false,
        Some(("struct", _)) => StructType::of(ty).is_some_and(StructType::has_body),
        Some(_) => true,
        None => is_compatible(ty),
    }
}

/// How many fields or elements a struct or an array has.
pub fn member_count(ty: Type) -> Option<usize> {
    match StructType::of(ty) {
        Some(fields) => Some(fields.fields().len()),
        None => Some(ArrayType::of(ty)?.length() as usize),
    }
}

/// The type of a field of a struct or an element of an array, if it has one there.
pub fn member(ty: Type, index: i64) -> Option<Type> {
    match StructType::of(ty) {
        Some(fields) => Type::from_attr(*fields.stored_body()?.get(usize::try_from(index).ok()?)?),
        None => {
            ArrayType::of(ty).filter(|it| (0..it.length()).contains(&index)).map(ArrayType::element)
        }
    }
}
