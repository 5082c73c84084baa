//! Rules that any crate adds to a conversion that has a name.

use super::Conversion;

/// What [`conversion`](macro@crate::conversion) registers.
#[allow(missing_docs)]
pub struct AttachedRules {
    pub conversion: &'static str,
    /// The module and line that it is written at, which order it among others.
    pub origin: (&'static str, u32),
    pub consumes: &'static [&'static str],
    pub produces: &'static [&'static str],
    pub add: for<'a> fn(Conversion<'a>) -> Conversion<'a>,
}

inventory::collect!(AttachedRules);

impl AttachedRules {
    /// Those of one conversion, in an order that does not depend on the linker.
    pub fn of(conversion: &str) -> Vec<&'static AttachedRules> {
        let all = inventory::iter::<AttachedRules>.into_iter();
        let mut found = Vec::from_iter(all.filter(|rules| rules.conversion == conversion));
        found.sort_by_key(|rules| rules.origin);
        found
    }
}
