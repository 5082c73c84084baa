//! `memref`.

mod access;
mod allocation;
mod globals;
mod unranked;
mod views;

use xopt_pass::Conversion;

pub(crate) use access::set_hints;
pub(crate) use allocation::Allocator;

pub(crate) fn rules(conversion: Conversion, allocator: Allocator) -> Conversion {
    let conversion = allocation::rules(conversion, allocator);
    unranked::rules(views::rules(globals::rules(access::rules(conversion))))
}
