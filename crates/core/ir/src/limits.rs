//! Bounds on input, far above what real programs need. Past one, the parser reports an error and
//! a rewrite declines.

/// Bytes in one source file.
pub const SOURCE_BYTES: usize = u32::MAX as usize;

/// Levels of regions, types, attributes, locations or affine operators inside one another.
pub const NESTING: u32 = 4096;

/// Bits in an integer type, as in MLIR.
pub const TYPE_WIDTH: u32 = (1 << 24) - 1;

/// Bits in an integer constant.
pub const CONSTANT_WIDTH: u32 = 1 << 16;

/// Characters in a number.
pub const LITERAL_LENGTH: usize = 20_000;

/// Operators and operands in an affine expression.
pub const AFFINE_SIZE: u32 = 1 << 16;

/// Elements in a constant, other than a splat, that folding computes.
pub const FOLDED_ELEMENTS: usize = 1 << 16;

/// Bytes in all the constants, other than splats, that one run of folding computes.
pub const FOLDED_BYTES: usize = 1 << 24;

/// How many bytes aliases and wide constants may stand for, in a file of `source_bytes`.
#[doc(hidden)]
pub const fn expansion(source_bytes: usize) -> u64 {
    (1 << 27) + 256 * source_bytes as u64
}
