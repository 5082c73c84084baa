//! Enums and flags. Their cases are named as in LLVM IR.

#![allow(missing_docs)]

use xopt_ir::prelude::*;

/// A promise that an integer op does not wrap. If it does, its result is poison.
#[attribute(width = 32, flags = ", ", arithmetic)]
pub enum Overflow {
    Nsw = 1,
    Nuw = 2,
}

/// [`Overflow`] as an attribute of its own.
#[attribute(name = "llvm.overflow", flags = ", ")]
pub enum OverflowAttr {
    Nsw = 1,
    Nuw = 2,
}

/// What may be assumed about a float op, or changed in it.
#[attribute(name = "llvm.fastmath", flags = ", ", arithmetic)]
pub enum FastMath {
    Nnan = 1,
    Ninf = 2,
    Nsz = 4,
    Arcp = 8,
    Contract = 16,
    Afn = 32,
    Reassoc = 64,
    Fast = 127,
}

/// A promise about the address that a `getelementptr` computes. `Inbounds` includes `Nusw`.
#[attribute(width = 32, flags = "|")]
pub enum GepFlag {
    Nusw = 2,
    Inbounds = 3,
    Nuw = 4,
}

/// How the linker matches a symbol with others of its name.
#[attribute(name = "llvm.linkage")]
pub enum Linkage {
    External,
    AvailableExternally,
    Linkonce,
    LinkonceOdr,
    Weak,
    WeakOdr,
    Appending,
    Internal,
    Private,
    ExternWeak,
    Common,
}

/// Whether other shared objects see a symbol.
#[attribute(width = 64)]
pub enum Visibility {
    #[name = ""]
    Default,
    Hidden,
    Protected,
}

/// Where the address of a symbol does not matter, only what it holds.
#[attribute(width = 64)]
pub enum UnnamedAddr {
    #[name = ""]
    None,
    #[name = "local_unnamed_addr"]
    Local,
    #[name = "unnamed_addr"]
    Global,
}

/// Which of several sections of one name the linker keeps.
#[attribute(width = 64)]
pub enum ComdatKind {
    Any,
    Exactmatch,
    Largest,
    Nodeduplicate,
    Samesize,
}

/// Whether a call may, must or must not reuse the frame of its caller.
#[attribute(name = "llvm.tailcallkind")]
pub enum TailCallKind {
    None,
    Tail,
    Musttail,
    Notail,
}

/// How an access is ordered with those of other threads.
#[attribute(width = 64)]
pub enum AtomicOrdering {
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire = 4,
    Release,
    AcqRel,
    SeqCst,
}

/// What an `atomicrmw` does.
#[attribute(width = 64)]
pub enum AtomicBinOp {
    Xchg,
    Add,
    Sub,
    #[name = "_and"]
    And,
    Nand,
    #[name = "_or"]
    Or,
    #[name = "_xor"]
    Xor,
    Max,
    Min,
    Umax,
    Umin,
    Fadd,
    Fsub,
    Fmax,
    Fmin,
    UincWrap,
    UdecWrap,
    UsubCond,
    UsubSat,
    Fmaximum,
    Fminimum,
}

/// The syntax of inline assembly.
#[attribute(width = 64)]
pub enum AsmDialect {
    Att,
    Intel,
}

/// Which functions keep a frame pointer.
#[attribute(name = "llvm.framePointerKind")]
pub enum FramePointerKind {
    None,
    #[name = "non-leaf"]
    NonLeaf,
    All,
    Reserved,
    #[name = "non-leaf-no-reserve"]
    NonLeafNoReserve,
}

/// Which unwind tables a function has.
#[attribute(name = "llvm.uwtableKind")]
pub enum UwTableKind {
    None,
    Sync,
    Async,
}

/// What a function may do to some memory.
#[attribute(width = 64)]
pub enum ModRef {
    None,
    Read,
    Write,
    Readwrite,
}

/// How the linker merges two module flags of one key.
#[attribute(width = 64)]
pub enum FlagBehavior {
    Error = 1,
    Warning,
    Require,
    Override,
    Append,
    AppendUnique,
    Max,
    Min,
}

/// Where a profile came from.
#[attribute(width = 64)]
pub enum ProfileFormat {
    #[name = "SampleProfile"]
    SampleProfile,
    #[name = "InstrProf"]
    InstrProf,
    #[name = "CSInstrProf"]
    CsInstrProf,
}

/// How a constrained float op rounds.
#[attribute(width = 64)]
pub enum RoundingMode {
    Towardzero,
    Tonearest,
    Upward,
    Downward,
    Tonearestaway,
    Dynamic = 7,
}

/// Whether the float exceptions of a constrained op matter.
#[attribute(width = 64)]
pub enum ExceptionBehavior {
    Ignore,
    Maytrap,
    Strict,
}

/// How much debug information a compile unit has.
#[attribute(width = 64)]
pub enum EmissionKind {
    #[name = "None"]
    None,
    #[name = "Full"]
    Full,
    #[name = "LineTablesOnly"]
    LineTablesOnly,
    #[name = "DebugDirectivesOnly"]
    DebugDirectivesOnly,
}

/// Which index of names a compile unit has.
#[attribute(width = 64)]
pub enum NameTableKind {
    #[name = "Default"]
    Default,
    #[name = "GNU"]
    Gnu,
    #[name = "None"]
    None,
    #[name = "Apple"]
    Apple,
}

macro_rules! conventions {
    ($($case:ident $name:literal $number:literal,)*) => {
        /// A calling convention, with LLVM's number.
        #[attribute(name = "llvm.cconv")]
        pub enum CConv { $(#[name = $name] $case = $number,)* }
    };
}

conventions! {
    C "ccc" 0, Fast "fastcc" 8, Cold "coldcc" 9, Cc10 "cc_10" 10, Cc11 "cc_11" 11,
    Anyreg "anyregcc" 13, PreserveMost "preserve_mostcc" 14, PreserveAll "preserve_allcc" 15,
    Swift "swiftcc" 16, CxxFastTls "cxx_fast_tlscc" 17, Tail "tailcc" 18,
    CfguardCheck "cfguard_checkcc" 19, Swifttail "swifttailcc" 20, X86Stdcall "x86_stdcallcc" 64,
    X86Fastcall "x86_fastcallcc" 65, ArmApcs "arm_apcscc" 66, ArmAapcs "arm_aapcscc" 67,
    ArmAapcsVfp "arm_aapcs_vfpcc" 68, Msp430Intr "msp430_intrcc" 69,
    X86Thiscall "x86_thiscallcc" 70, PtxKernel "ptx_kernelcc" 71, PtxDevice "ptx_devicecc" 72,
    SpirFunc "spir_funccc" 75, SpirKernel "spir_kernelcc" 76, IntelOclBi "intel_ocl_bicc" 77,
    X8664Sysv "x86_64_sysvcc" 78, Win64 "win64cc" 79, X86Vectorcall "x86_vectorcallcc" 80,
    Hhvm "hhvmcc" 81, HhvmC "hhvm_ccc" 82, X86Intr "x86_intrcc" 83, AvrIntr "avr_intrcc" 84,
    AvrBuiltin "avr_builtincc" 86, AmdgpuVs "amdgpu_vscc" 87, AmdgpuGs "amdgpu_gscc" 88,
    AmdgpuCs "amdgpu_cscc" 90, AmdgpuKernel "amdgpu_kernelcc" 91, X86Regcall "x86_regcallcc" 92,
    AmdgpuHs "amdgpu_hscc" 93, Msp430Builtin "msp430_builtincc" 94, AmdgpuLs "amdgpu_lscc" 95,
    AmdgpuEs "amdgpu_escc" 96, Aarch64Vectorcall "aarch64_vectorcallcc" 97,
    Aarch64SveVectorcall "aarch64_sve_vectorcallcc" 98,
    WasmEmscriptenInvoke "wasm_emscripten_invokecc" 99, AmdgpuGfx "amdgpu_gfxcc" 100,
    M68kIntr "m68k_intrcc" 101,
}
