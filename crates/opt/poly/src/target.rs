//! The machine that code is tuned for. It only affects speed.

use std::sync::LazyLock;

pub(crate) struct Target {
    pub(crate) is_parallel: bool,
    pub(crate) vector_bytes: usize,
    pub(crate) l1_bytes: usize,
    pub(crate) l2_bytes: usize,
}

fn host_vector_bits() -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        return if is_x86_feature_detected!("avx512f") { 512 } else { 256 };
    }
    128
}

/// As Linux lists it.
fn host_cache_bytes(index: usize) -> Option<usize> {
    let size =
        std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size"))
            .ok()?;
    Some(size.trim().strip_suffix('K')?.parse::<usize>().ok()? << 10)
}

impl Target {
    /// A zero stands for what this machine has. The error completes a sentence about a function.
    pub(crate) fn new(
        is_parallel: bool,
        vector_bits: usize,
        l1_bytes: usize,
        l2_bytes: usize,
    ) -> Result<Target, &'static str> {
        static HOST: LazyLock<[usize; 3]> = LazyLock::new(|| {
            [
                host_vector_bits(),
                host_cache_bytes(0).unwrap_or(32 << 10),
                host_cache_bytes(2).unwrap_or(512 << 10),
            ]
        });
        let given = [vector_bits, l1_bytes, l2_bytes];
        let [vector_bits, l1_bytes, l2_bytes] =
            [0, 1, 2].map(|it| if given[it] == 0 { HOST[it] } else { given[it] });
        if !vector_bits.is_power_of_two() || !(64..=1024).contains(&vector_bits) {
            return Err("cannot be tuned: vector-bits must be a power of two from 64 to 1024");
        }
        let [l1_bytes, l2_bytes] = [l1_bytes, l2_bytes].map(|bytes| bytes.min(1 << 26));
        Ok(Target { is_parallel, vector_bytes: vector_bits / 8, l1_bytes, l2_bytes })
    }

    pub(crate) fn vector_registers(&self) -> usize {
        if self.vector_bytes > 32 { 32 } else { 16 }
    }
}
