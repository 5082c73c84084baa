//! The processors that code can be made for.

/// A processor, by the instructions that it has. Each level of x86-64 has all of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cpu {
    /// This machine's.
    #[default]
    Host,
    /// `x86-64-v2`: up to SSE4.2.
    X86V2,
    /// `x86-64-v3`: AVX2 and fused multiply-add.
    X86V3,
    /// `x86-64-v4`: AVX-512.
    X86V4,
}

impl Cpu {
    /// Each one.
    pub const ALL: [Cpu; 4] = [Cpu::Host, Cpu::X86V2, Cpu::X86V3, Cpu::X86V4];

    /// What `--target-cpu` calls it.
    pub fn name(self) -> &'static str {
        ["native", "x86-64-v2", "x86-64-v3", "x86-64-v4"][self as usize]
    }

    /// The highest level of x86-64 that it reaches. A host that reaches none stays [`Cpu::Host`].
    pub fn level(self) -> Cpu {
        #[cfg(target_arch = "x86_64")]
        if self == Cpu::Host {
            macro_rules! has {
                ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            let steps = [
                has!("ssse3" "sse4.1" "sse4.2" "popcnt" "cmpxchg16b"),
                has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "f16c" "movbe"),
                has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
            ];
            return Cpu::ALL[steps.into_iter().take_while(|&it| it).count()];
        }
        self
    }

    /// Whether this machine can run its code.
    pub fn runs_here(self) -> bool {
        self <= Cpu::Host.level()
    }

    /// The bits in its widest vector register.
    pub fn vector_bits(self) -> usize {
        [128, 128, 256, 512][self.level() as usize]
    }
}
