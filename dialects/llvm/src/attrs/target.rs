//! What a module says about its target and how it was built.

use xopt_ir::prelude::*;

use crate::properties::U64;
use crate::{FlagBehavior, ProfileFormat};

/// Features of the processor, each turned on or off: `#llvm.target_features<["+sse2", "-avx"]>`.
#[attribute(name = "llvm.target_features", format = "`<` `[` $features `]` `>`", verify = verify_features)]
pub struct TargetFeatures {
    features: Vec<Ident>,
}

fn verify_features(attr: TargetFeatures) -> Result<(), String> {
    for feature in attr.features() {
        match feature.as_bytes() {
            [] => return Err("target features can not be null or empty".into()),
            text if text.contains(&b',') => {
                return Err("target features can not contain ','".into());
            }
            [b'+' | b'-', ..] => {}
            _ => return Err("target features must start with '+' or '-'".into()),
        }
    }
    Ok(())
}

/// The libraries that a module needs.
#[attribute(name = "llvm.dependent_libraries")]
pub struct DependentLibraries {
    libs: Vec<Ident>,
}

/// One entry of `llvm.module_flags`.
#[attribute(name = "llvm.mlir.module_flag", verify = verify_flag)]
pub struct ModuleFlag {
    behavior: FlagBehavior,
    key: Ident,
    value: AnyAttr,
}

fn verify_flag(flag: ModuleFlag) -> Result<(), String> {
    let value = flag.value();
    let (holds, wanted) = match flag.key().as_bytes() {
        b"CG Profile" => (
            Vec::<CallGraphEdge>::from_attr(value).is_some(),
            "an array of '#llvm.cgprofile_entry'",
        ),
        b"ProfileSummary" => (ProfileSummary::of(value).is_some(), "a '#llvm.profile_summary'"),
        _ => (value.as_int().is_some() || value.as_string().is_some(), "an integer or a string"),
    };
    if holds { Ok(()) } else { Err(format!("the key '{}' expects {wanted}", flag.key())) }
}

records! {
    /// A triple, a processor and its features.
    Target = "llvm.target" { triple: Ident, chip: Ident, features: Option<TargetFeatures> }
    /// How often one function called another.
    CallGraphEdge = "llvm.cgprofile_entry" {
        #[name = "from"] caller: Option<SymbolRef>,
        #[name = "to"] callee: Option<SymbolRef>,
        count: U64,
    }
    /// The totals of a profile.
    ProfileSummary = "llvm.profile_summary" {
        format: ProfileFormat,
        total_count: U64,
        max_count: U64,
        max_internal_count: U64,
        max_function_count: U64,
        num_counts: U64,
        num_functions: U64,
        is_partial_profile: Option<U64>,
        partial_profile_ratio: Option<AnyAttr>,
        detailed_summary: Vec<ProfileCutoff>,
    }
    /// The counts that make up some share of a profile.
    ProfileCutoff = "llvm.profile_summary_detailed" { cut_off: u32, min_count: U64, num_counts: u32 }
}
