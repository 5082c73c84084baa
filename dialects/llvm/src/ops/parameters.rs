//! The attributes of arguments and results, such as `llvm.noundef`.

use xopt_ir::prelude::*;

use crate::attrs::ConstantRange;
use crate::types::{is_compatible, is_pointer};

#[derive(Clone, Copy)]
enum Holds {
    Nothing,
    Type,
    Integer,
    Range,
}

#[derive(Clone, Copy, PartialEq)]
enum On {
    Any,
    Pointer,
    Integer,
}

/// What an attribute holds, what it may be on, and whether a result may have it.
fn rule(name: &[u8]) -> Option<(Holds, On, bool)> {
    Some(match name.strip_prefix(b"llvm.")? {
        b"noalias" | b"nonnull" => (Holds::Nothing, On::Pointer, true),
        b"readonly" | b"readnone" | b"writeonly" | b"nest" | b"nocapture" | b"nofree"
        | b"allocptr" => (Holds::Nothing, On::Pointer, false),
        b"sret" | b"byval" | b"byref" | b"inalloca" | b"preallocated" => {
            (Holds::Type, On::Pointer, false)
        }
        b"elementtype" => (Holds::Type, On::Pointer, true),
        b"signext" | b"zeroext" => (Holds::Nothing, On::Integer, true),
        b"allocalign" => (Holds::Nothing, On::Integer, false),
        b"align" | b"dereferenceable" | b"dereferenceable_or_null" => {
            (Holds::Integer, On::Pointer, true)
        }
        b"alignstack" => (Holds::Integer, On::Any, false),
        b"noundef" | b"inreg" => (Holds::Nothing, On::Any, true),
        b"returned" => (Holds::Nothing, On::Any, false),
        b"range" => (Holds::Range, On::Any, true),
        _ => return None,
    })
}

/// Checks the dictionaries of a function's arguments or results.
pub(super) fn verify(all: &[Attr], types: &[Type], are_results: bool) -> Result<(), String> {
    for (attrs, &ty) in all.iter().zip(types) {
        for &(name, value) in attrs.as_dictionary().unwrap_or_default() {
            let Some((holds, on, suits_results)) = rule(name.as_bytes()) else { continue };
            let (is_right, wanted) = match holds {
                Holds::Nothing => (value == Attr::UNIT, "a unit"),
                Holds::Type => (Type::from_attr(value).is_some(), "a type"),
                Holds::Integer => (value.as_int().is_some(), "an integer"),
                Holds::Range => (ConstantRange::of(value).is_some(), "a range"),
            };
            if are_results && !suits_results {
                return Err(format!("\"{name}\" is not a valid result attribute"));
            } else if !is_right {
                return Err(format!("\"{name}\" should be {wanted} attribute"));
            } else if on == On::Pointer && !is_pointer(ty) && is_compatible(ty) {
                return Err(format!("\"{name}\" attribute attached to non-pointer LLVM type"));
            } else if on == On::Integer && !ty.is_int() && is_compatible(ty) {
                return Err(format!("\"{name}\" attribute attached to non-integer LLVM type"));
            }
        }
    }
    Ok(())
}
