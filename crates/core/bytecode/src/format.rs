//! The numbers that the format fixes.

use xopt_ir::{FloatFormat, Sign};

pub(crate) const MAGIC: &[u8] = b"ML\xEFR";
pub(crate) const PADDING: u8 = 0xCB;

/// The version of MLIR 22's bytecode.
pub const VERSION: u64 = 6;

/// The version that brought each feature.
pub(crate) mod since {
    pub(crate) const DIALECT_VERSIONS: u64 = 1;
    pub(crate) const NESTED_SECTIONS: u64 = 2;
    pub(crate) const USE_ORDERS: u64 = 3;
    pub(crate) const ELIDED_LOCATIONS: u64 = 4;
    pub(crate) const PROPERTIES: u64 = 5;
    pub(crate) const SPARSE_SEGMENTS: u64 = 6;
}

macro_rules! codes {
    ($($(#[$doc:meta])* $module:ident: $ty:ty { $($name:ident = $code:expr),* })*) => {$(
        $(#[$doc])*
        pub(crate) mod $module {
            $(pub(crate) const $name: $ty = $code;)*
        }
    )*};
}

codes! {
    section: u8 {
        STRINGS = 0, DIALECTS = 1, ENTRIES = 2, ENTRY_SIZES = 3, IR = 4, RESOURCES = 5, RESOURCE_SIZES = 6,
        DIALECT_VERSION = 7, PROPERTIES = 8, COUNT = 9, IS_ALIGNED = 0x80
    }
    /// The parts that an op has.
    has: u8 { ATTRS = 1, RESULTS = 2, OPERANDS = 4, SUCCESSORS = 8, REGIONS = 16, USE_ORDERS = 32, PROPERTIES = 64 }
    resource: u8 { BLOB = 0, BOOL = 1, STRING = 2 }
    /// The builtin attributes that are not stored as text.
    attr: u64 {
        ARRAY = 0, DICTIONARY = 1, STRING = 2, TYPED_STRING = 3, FLAT_SYMBOL = 4, SYMBOL = 5, TYPE = 6, UNIT = 7,
        INT = 8, FLOAT = 9, CALL_SITE = 10, FILE = 11, FUSED = 12, FUSED_WITH_METADATA = 13, NAME = 14, UNKNOWN = 15,
        DENSE_RESOURCE = 16, DENSE_ARRAY = 17, DENSE = 18, DENSE_STRINGS = 19, SPARSE = 20, DISTINCT = 21, FILE_RANGE = 22
    }
    /// The builtin types that are not, apart from the floats.
    ty: u64 {
        INT = 0, INDEX = 1, FUNCTION = 2, COMPLEX = 9, MEMREF = 10, MEMREF_IN_SPACE = 11, NONE = 12, TENSOR = 13,
        ENCODED_TENSOR = 14, TUPLE = 15, UNRANKED_MEMREF = 16, UNRANKED_MEMREF_IN_SPACE = 17, UNRANKED_TENSOR = 18,
        VECTOR = 19, SCALABLE_VECTOR = 20
    }
}

pub(crate) const FLOATS: [(u64, FloatFormat); 6] = [
    (3, FloatFormat::BF16),
    (4, FloatFormat::F16),
    (5, FloatFormat::F32),
    (6, FloatFormat::F64),
    (7, FloatFormat::F80),
    (8, FloatFormat::F128),
];

/// By the low two bits of an integer type's number.
pub(crate) const SIGNS: [Option<Sign>; 3] = [None, Some(Sign::Signed), Some(Sign::Unsigned)];

pub(crate) const BUILTIN: &str = "builtin";
