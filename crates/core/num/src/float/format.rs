//! The bit layout of each float format.

/// What a format does with the encodings that IEEE 754 reserves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Specials {
    /// The top exponent holds infinities and NaNs.
    Ieee,
    /// No infinity; NaN has every exponent and fraction bit set.
    NanIsAllOnes,
    /// No infinity; NaN takes the place of negative zero.
    NanIsNegativeZero,
    /// Every encoding is a finite number.
    None,
}

pub(super) struct Layout {
    name: &'static str,
    width: u32,
    pub(super) exponent_bits: u32,
    /// Significant bits, the leading one included.
    pub(super) precision: u32,
    pub(super) bias: i64,
    pub(super) specials: Specials,
}

macro_rules! formats {
    ($($variant:ident $name:literal: $width:literal, $exponent:literal, $precision:literal,
       $bias:literal, $specials:ident;)*) => {
        /// One of MLIR's floating-point formats.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatFormat {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl FloatFormat {
            /// Every format, in the order of their discriminants.
            pub const ALL: &[FloatFormat] = &[$(FloatFormat::$variant),*];

            pub(super) const fn layout(self) -> &'static Layout {
                match self {
                    $(FloatFormat::$variant => &Layout {
                        name: $name,
                        width: $width,
                        exponent_bits: $exponent,
                        precision: $precision,
                        bias: $bias,
                        specials: Specials::$specials,
                    },)*
                }
            }
        }
    };
}

// width, exponent bits, precision, bias, specials
formats! {
    F32 "f32": 32, 8, 24, 127, Ieee;
    F64 "f64": 64, 11, 53, 1023, Ieee;
    F16 "f16": 16, 5, 11, 15, Ieee;
    BF16 "bf16": 16, 8, 8, 127, Ieee;
    TF32 "tf32": 19, 8, 11, 127, Ieee;
    F80 "f80": 80, 15, 64, 16383, Ieee;
    F128 "f128": 128, 15, 113, 16383, Ieee;
    F8E5M2 "f8E5M2": 8, 5, 3, 15, Ieee;
    F8E4M3 "f8E4M3": 8, 4, 4, 7, Ieee;
    F8E3M4 "f8E3M4": 8, 3, 5, 3, Ieee;
    F8E4M3FN "f8E4M3FN": 8, 4, 4, 7, NanIsAllOnes;
    F8E5M2FNUZ "f8E5M2FNUZ": 8, 5, 3, 16, NanIsNegativeZero;
    F8E4M3FNUZ "f8E4M3FNUZ": 8, 4, 4, 8, NanIsNegativeZero;
    F8E4M3B11FNUZ "f8E4M3B11FNUZ": 8, 4, 4, 11, NanIsNegativeZero;
    F8E8M0FNU "f8E8M0FNU": 8, 8, 1, 127, NanIsAllOnes;
    F6E2M3FN "f6E2M3FN": 6, 2, 4, 1, None;
    F6E3M2FN "f6E3M2FN": 6, 3, 3, 3, None;
    F4E2M1FN "f4E2M1FN": 4, 2, 2, 1, None;
}

impl FloatFormat {
    /// The name of the MLIR type.
    pub const fn name(self) -> &'static str {
        self.layout().name
    }

    /// The number of bits in a value.
    pub const fn width(self) -> u32 {
        self.layout().width
    }

    /// The number of significant bits, the leading one included.
    pub const fn precision(self) -> u32 {
        self.layout().precision
    }

    /// Whether the format has both infinities, NaNs and both zeros.
    pub fn is_ieee_like(self) -> bool {
        self.layout().specials == Specials::Ieee
    }

    /// Whether every value of `other` is also one of this format.
    pub fn contains(self, other: FloatFormat) -> bool {
        self == other
            || self.is_ieee_like()
                && self.precision() >= other.precision()
                && self.max_exponent() >= other.max_exponent()
                && self.least_bit_exponent() <= other.least_bit_exponent()
    }

    /// The scale-only format has no sign, zero or subnormals.
    pub(super) fn is_scale(self) -> bool {
        self == FloatFormat::F8E8M0FNU
    }

    /// The bits below the exponent. Only `f80` stores its leading one.
    pub(super) fn stored_bits(self) -> u32 {
        self.precision() - u32::from(self != FloatFormat::F80)
    }

    pub(super) fn top_exponent_field(self) -> u128 {
        (1 << self.layout().exponent_bits) - 1
    }

    /// The weight of the lowest bit of the smallest value.
    pub(super) fn least_bit_exponent(self) -> i64 {
        let least_normal = i64::from(!self.is_scale()) - self.layout().bias;
        least_normal - i64::from(self.precision() - 1)
    }

    fn max_exponent(self) -> i64 {
        let reserved = self.is_ieee_like() || self.is_scale();
        self.top_exponent_field() as i64 - i64::from(reserved) - self.layout().bias
    }
}
