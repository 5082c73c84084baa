//! The attributes of functions, calls and parameters.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::attrs::{ConstantRange, MemoryEffectsAttr};
use xopt_llvm_dialect::{CConv, Func, UwTableKind};

use crate::text::Text;

/// The attributes of functions that LLVM has a keyword for. Any other name is a string.
const KEYWORDS: &str = "alwaysinline builtin cold convergent coro_elide_safe coro_only_destroy_when_complete \
    disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable inlinehint jumptable minsize mustprogress \
    naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat \
    noinline nomerge nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync \
    nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine returns_twice safestack \
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability \
    sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile speculatable \
    speculative_load_hardening ssp sspreq sspstrong strictfp uwtable willreturn";

/// The unit attributes of a function or a call, and how LLVM writes each.
const FLAGS: &[(&str, &str)] = &[
    ("convergent", "convergent"),
    ("no_inline", "noinline"),
    ("always_inline", "alwaysinline"),
    ("inline_hint", "inlinehint"),
    ("no_unwind", "nounwind"),
    ("will_return", "willreturn"),
    ("optimize_none", "optnone"),
    ("arm_streaming", "\"aarch64_pstate_sm_enabled\""),
    ("arm_locally_streaming", "\"aarch64_pstate_sm_body\""),
    ("arm_streaming_compatible", "\"aarch64_pstate_sm_compatible\""),
    ("arm_new_za", "\"aarch64_new_za\""),
    ("arm_in_za", "\"aarch64_in_za\""),
    ("arm_out_za", "\"aarch64_out_za\""),
    ("arm_inout_za", "\"aarch64_inout_za\""),
    ("arm_preserves_za", "\"aarch64_preserves_za\""),
];

/// Those that LLVM has as a string, with dashes in the name.
const SETTINGS: &str = "target_cpu tune_cpu reciprocal_estimates prefer_vector_width denormal_fp_math denormal_fp_math_f32 \
    fp_contract instrument_function_entry instrument_function_exit no_infs_fp_math no_nans_fp_math no_signed_zeros_fp_math";

/// The attributes of parameters that are the same word in LLVM, after `llvm.`.
const PARAMETERS: &str = "allocalign allocptr inreg nest noalias nofree nonnull noundef readnone readonly returned signext \
    writeonly zeroext byref byval elementtype inalloca preallocated sret alignstack dereferenceable dereferenceable_or_null";

fn is_among(words: &str, word: &[u8]) -> bool {
    words.split(' ').any(|it| it.as_bytes() == word)
}

impl Text {
    /// Each with a space before it.
    pub(crate) fn parameter_attributes(&mut self, all: Option<&[Attr]>, index: usize) -> &mut Text {
        let entries = all.and_then(|all| all.get(index)?.as_dictionary()).unwrap_or_default();
        for &(name, value) in entries {
            let Some(word) = name.as_bytes().strip_prefix(b"llvm.") else { continue };
            match word {
                b"noundef" => self.text(" noundef"),
                b"nocapture" => self.text(" captures(none)"),
                b"align" => self.text(" align ").number(value.as_i64().unwrap_or(1)),
                b"range" if let Some(range) = ConstantRange::of(value) => {
                    let bounds =
                        [range.lower(), range.upper()].into_iter().filter_map(Attr::as_int);
                    self.text(" range(").ty(range.lower().ty().unwrap_or(Type::I64)).text(" ");
                    self.separated(bounds, |text, it| _ = text.display(it)).text(")")
                }
                _ if !is_among(PARAMETERS, word) => continue,
                _ => {
                    self.text(" ").text(&String::from_utf8_lossy(word));
                    match (Type::from_attr(value), value.as_i64()) {
                        (Some(ty), _) => self.text("(").ty(ty).text(")"),
                        (_, Some(number)) => self.text("(").number(number).text(")"),
                        _ => self,
                    }
                }
            };
        }
        self
    }

    pub(crate) fn convention(&mut self, convention: CConv) -> &mut Text {
        if convention == CConv::C { self } else { self.text(" cc ").number(convention.value()) }
    }

    /// What a function and a call may both have.
    pub(crate) fn common_attributes(&mut self, ir: &Ir, op: Op) {
        for (name, value) in ir.named_attrs(op) {
            if let Some(effects) = MemoryEffectsAttr::of(value) {
                self.memory_effects(effects);
            } else if value == Attr::UNIT
                && let Some((_, word)) = FLAGS.iter().find(|it| name == it.0)
            {
                self.text(" ").text(word);
            }
        }
    }

    fn memory_effects(&mut self, effects: MemoryEffectsAttr) {
        self.text(" memory(").text(effects.other().keyword());
        let kinds = [
            ("argmem", effects.arguments()),
            ("inaccessiblemem", effects.inaccessible()),
            ("errnomem", effects.errno()),
            ("target_mem0", effects.target0()),
            ("target_mem1", effects.target1()),
        ];
        for (kind, access) in kinds.into_iter().filter(|it| it.1 != effects.other()) {
            self.text(", ").text(kind).text(": ").text(access.keyword());
        }
        self.text(")");
    }

    fn setting(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        self.text(" ").string(name).text("=").string(value);
    }

    /// Attributes that are given by name, or as a name and a value.
    pub(crate) fn passthrough(&mut self, all: Option<Attr>) {
        for &entry in all.and_then(Attr::as_array).unwrap_or_default() {
            if let Some(name) = entry.as_string() {
                self.text(" ");
                if is_among(KEYWORDS, name.as_bytes()) {
                    self.display(name)
                } else {
                    self.string(name)
                };
                continue;
            }
            let Some(&[name, value]) = Vec::<Ident>::from_attr(entry).as_deref() else {
                return self.fail("expected 'passthrough' to hold strings and pairs of strings");
            };
            match (name.as_bytes(), value.to_string().parse::<u64>()) {
                (b"alignstack", Ok(bytes)) => _ = self.text(" alignstack(").number(bytes).text(")"),
                // The numbers of one or two parameters, in the halves of a word.
                (b"allocsize", Ok(both)) => {
                    let count = Some(both as u32).filter(|&it| it != u32::MAX);
                    let numbers = std::iter::once((both >> 32) as u32).chain(count);
                    self.text(" allocsize(")
                        .separated(numbers, |text, it| _ = text.number(it))
                        .text(")");
                }
                (b"allockind", Ok(bits)) => {
                    let kinds = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];
                    let set = Vec::from_iter(
                        (0..kinds.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| kinds[bit]),
                    );
                    self.text(" allockind(").string(set.join(",")).text(")");
                }
                (b"uwtable", Ok(kind)) => {
                    _ = self.text(if kind == 1 { " uwtable(sync)" } else { " uwtable" })
                }
                _ => self.setting(name, value),
            }
        }
    }

    pub(crate) fn function_attributes(&mut self, ir: &Ir, func: Func) {
        self.common_attributes(ir, func.into());
        self.passthrough(func.passthrough(ir));
        for (name, value) in ir.named_attrs(func).filter(|it| is_among(SETTINGS, it.0.as_bytes())) {
            let value = value.as_string().unwrap_or_else(|| Ident::new(value.to_string()));
            self.setting(name.to_string().replace('_', "-"), value);
        }
        if let Some(all) = func.target_features(ir) {
            self.setting(
                "target-features",
                Vec::from_iter(all.features().iter().map(|it| it.as_bytes())).join(&b','),
            );
        }
        if let Some(kind) = func.frame_pointer(ir) {
            self.setting("frame-pointer", kind.keyword());
        }
        if let Some(kind) = func.uwtable_kind(ir).filter(|&it| it != UwTableKind::None) {
            self.text(" uwtable(").text(kind.keyword()).text(")");
        }
        if let Some(range) = func.vscale_range(ir) {
            let bounds = [range.min(), range.max()].into_iter().filter_map(Attr::as_i64);
            self.text(" vscale_range(").separated(bounds, |text, it| _ = text.number(it)).text(")");
        }
    }
}
