//! `vector`.

mod lanes;
mod memory;
mod print;

use xopt_pass::Conversion;

use crate::builder::rule;

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    /// Whether a reduction may add or multiply floats in any order.
    pub(crate) reassociates: bool,
    /// Whether an access is aligned as its vector is, and not just as an element.
    pub(crate) uses_vector_alignment: bool,
}

pub(crate) fn rules(conversion: Conversion, options: Options) -> Conversion {
    let conversion = lanes::rules(conversion, options.reassociates);
    memory::rules(conversion, options.uses_vector_alignment).rule(rule(print::print))
}
