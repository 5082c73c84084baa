//! The machine that code is tuned for. It only affects speed.

use std::sync::LazyLock;

pub(crate) const CACHE_LINE_BYTES: usize = 64;
/// Larger caches count as this, so that tile sizes stay small constants.
const MAX_CACHE_BYTES: usize = 1 << 26;

static HOST_L1_BYTES: LazyLock<usize> = LazyLock::new(|| host_cache_bytes(0).unwrap_or(32 << 10));
static HOST_L2_BYTES: LazyLock<usize> = LazyLock::new(|| host_cache_bytes(2).unwrap_or(512 << 10));

#[derive(Clone, Copy)]
pub(crate) struct TargetMachine {
    pub(crate) is_parallel: bool,
    pub(crate) vector_bytes: usize,
    pub(crate) l1_bytes: usize,
    pub(crate) l2_bytes: usize,
}

/// As Linux lists it.
fn host_cache_bytes(index: usize) -> Option<usize> {
    let path = format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size");
    let size = std::fs::read_to_string(path).ok()?;
    Some(size.trim().strip_suffix('K')?.parse::<usize>().ok()? << 10)
}

impl TargetMachine {
    /// A zero stands for what this machine has. `None` if no machine has such vectors.
    pub(crate) fn new(is_parallel: bool, bits: usize, l1: usize, l2: usize) -> Option<Self> {
        let bits = if bits == 0 { xopt_ir::Cpu::Host.vector_bits() } else { bits };
        let l1_bytes = if l1 == 0 { *HOST_L1_BYTES } else { l1 }.min(MAX_CACHE_BYTES);
        let l2_bytes = if l2 == 0 { *HOST_L2_BYTES } else { l2 }.min(MAX_CACHE_BYTES);
        let is_valid = bits.is_power_of_two() && (64..=1024).contains(&bits);
        is_valid.then_some(Self { is_parallel, vector_bytes: bits / 8, l1_bytes, l2_bytes })
    }

    /// Whether a masked access costs about what a plain one does, as it does with AVX-512.
    pub(crate) fn has_cheap_masks(&self) -> bool {
        self.vector_bytes > 32
    }

    pub(crate) fn vector_registers(&self) -> usize {
        if self.vector_bytes > 32 { 32 } else { 16 }
    }
}
