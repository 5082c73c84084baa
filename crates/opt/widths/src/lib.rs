//! Passes that do the same arithmetic in other types: wide integers in halves, integers of small
//! ranges in narrow types, and small floats in larger ones.

mod floats;
mod narrow;
mod wide;
