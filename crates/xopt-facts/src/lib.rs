//! Bounds, alignment and the facts in scope, and an algebra that simplifies with them.

mod kind;

pub use kind::{Class, Kind, Number, lanes, with_lanes};
