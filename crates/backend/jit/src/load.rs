//! Puts compiled functions and globals in memory, and fills in the addresses of their symbols.

use std::io::{self, Write};
use std::path::PathBuf;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;
use xopt_codegen::{Compiled, Image, Relocation};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{Global, Linkage};
use xopt_native::{refusal, system_name};

use crate::heap::{BufferKind, Handle, Heap};

/// What compiled code calls the runtime by.
pub(crate) const SERVE: &str = "xopt.serve";

/// The user's, and then the system's.
pub(crate) struct Libraries {
    own: Vec<Library>,
    system: Vec<Library>,
}

#[allow(unsafe_code)]
impl Libraries {
    /// # Safety
    ///
    /// It runs the initializers of these libraries.
    pub(crate) unsafe fn open(paths: &[PathBuf]) -> Result<Libraries> {
        let open = |path: &PathBuf| {
            // A bare name would be looked for everywhere but here.
            let here = if path.exists() { PathBuf::from(".").join(path) } else { path.clone() };
            // SAFETY: the caller answers for it.
            unsafe { Library::open(Some(here), RTLD_NOW | RTLD_GLOBAL) }.map_err(|fault| {
                let why = std::error::Error::source(&fault)
                    .map_or(fault.to_string(), ToString::to_string);
                Diagnostic::error(
                    Loc::UNKNOWN,
                    format_args!("cannot load '{}': {why}", path.display()),
                )
            })
        };
        let own = paths.iter().map(open).collect::<Result<_>>()?;
        // SAFETY: this is part of the C library, where that does not have its functions itself.
        let math = unsafe { Library::new("libm.so.6") };
        Ok(Libraries { own, system: [Library::this()].into_iter().chain(math).collect() })
    }

    fn find(&self, symbol: Ident) -> Option<usize> {
        let own = if system_name(symbol).is_some() { &[][..] } else { &self.own };
        let name = system_name(symbol).unwrap_or(symbol);
        // SAFETY: only the address is taken.
        let address = |library: &Library| {
            Some(
                unsafe { library.get::<*mut ()>(name.as_bytes()) }
                    .ok()?
                    .into_raw()
                    .expose_provenance(),
            )
        };
        own.iter().chain(&self.system).find_map(address)
    }
}

/// The globals that a module defines, in buffers of the heap.
pub(crate) struct Globals(FxHashMap<Ident, (Handle, usize)>, Vec<(Handle, Vec<Relocation>)>);

impl Globals {
    pub(crate) fn create(ir: &Ir, heap: &mut Heap) -> Result<Globals> {
        let mut globals = Globals(FxHashMap::default(), Vec::new());
        for global in ir.walk(ir.root()).skip_isolated().of_kind::<Global>() {
            let Some(image) = Image::of(ir, global)? else { continue };
            let kind = if global.constant(ir) { BufferKind::Constant } else { BufferKind::Global };
            let (handle, buffer) =
                heap.allocate(image.size, image.alignment as i64, kind).map_err(|text| {
                    Diagnostic::error(ir.loc(global), format_args!("this global {text}"))
                })?;
            buffer.write(0, &image.bytes);
            globals.0.insert(global.sym_name(ir), (handle, buffer.address()));
            globals.1.push((handle, image.addresses));
        }
        Ok(globals)
    }

    pub(crate) fn handle(&self, name: Ident) -> Option<Handle> {
        Some(self.0.get(&name)?.0)
    }
}

pub(crate) struct Code {
    pages: Mmap,
    /// In the order of their offsets.
    functions: Vec<(usize, Compiled)>,
    offsets: FxHashMap<Ident, usize>,
    /// Whether the program itself names a symbol of a library.
    pub(crate) calls_outside: bool,
    _libraries: Libraries,
}

impl Code {
    pub(crate) fn load(
        ir: &Ir,
        compiled: Vec<Compiled>,
        globals: &Globals,
        libraries: Libraries,
        heap: &mut Heap,
    ) -> Result<Code> {
        let mut end = 0;
        let mut functions = Vec::new();
        for function in compiled {
            let start = end;
            end = (start + function.bytes.len()).next_multiple_of(Compiled::ALIGNMENT);
            functions.push((start, function));
        }
        let offsets: FxHashMap<Ident, usize> =
            functions.iter().map(|(start, it)| (it.name, *start)).collect();
        let no_memory = |fault: io::Error| refusal(ir, ir.root(), fault);
        let mut pages = MmapMut::map_anon(end).map_err(no_memory)?;
        let base = pages.as_ptr().expose_provenance();
        let mut calls_outside = false;
        let mut found = FxHashMap::from_iter([(
            Ident::new(SERVE),
            (crate::machine_code::serve as *const ()).expose_provenance(),
        )]);
        let mut address = |relocation: &Relocation| -> Result<[u8; 8]> {
            let name = relocation.symbol;
            let own = offsets
                .get(&name)
                .map(|offset| base + offset)
                .or(globals.0.get(&name).map(|it| it.1));
            let address = match own.or(found.get(&name).copied()) {
                Some(address) => address,
                None => {
                    calls_outside |= system_name(name).is_none();
                    *found
                        .entry(name)
                        .or_insert(libraries.find(name).map_or_else(|| missing(ir, name), Ok)?)
                }
            };
            Ok(address.wrapping_add(relocation.addend as usize).to_le_bytes())
        };
        for (start, function) in &mut functions {
            let place = &mut pages[*start..][..function.bytes.len()];
            place.copy_from_slice(&function.bytes);
            for relocation in &function.relocations {
                place[relocation.offset as usize..][..8].copy_from_slice(&address(relocation)?);
            }
        }
        for (handle, relocations) in &globals.1 {
            for relocation in relocations {
                heap.write_global(*handle, relocation.offset as usize, &address(relocation)?);
            }
        }
        Ok(Code {
            pages: pages.make_exec().map_err(no_memory)?,
            functions,
            offsets,
            calls_outside,
            _libraries: libraries,
        })
    }

    fn start(&self) -> usize {
        self.pages.as_ptr().expose_provenance()
    }

    pub(crate) fn address(&self, function: Ident) -> Option<usize> {
        Some(self.start() + self.offsets.get(&function)?)
    }

    /// The function that has an address, and how far into it that is.
    pub(crate) fn function_at(&self, address: usize) -> Option<(&Compiled, usize)> {
        let offset = address.checked_sub(self.start()).filter(|&it| it < self.pages.len())?;
        let (start, function) =
            &self.functions[self.functions.partition_point(|it| it.0 <= offset) - 1];
        Some((function, offset - start))
    }

    pub(crate) fn op_at(&self, address: usize) -> Option<Op> {
        let (function, offset) = self.function_at(address)?;
        function.op_at(offset)
    }

    /// The place and the form are those that `perf` expects.
    pub(crate) fn write_perf_map(&self) -> io::Result<()> {
        use std::os::unix::fs::OpenOptionsExt;
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let file = std::fs::File::options()
            .create(true)
            .append(true)
            .custom_flags(libc::O_NOFOLLOW)
            .open(path)?;
        let mut out = io::BufWriter::new(file);
        for (start, function) in &self.functions {
            writeln!(
                out,
                "{:x} {:x} {}",
                self.start() + start,
                function.bytes.len(),
                function.name.to_string().escape_debug()
            )?;
        }
        out.flush()
    }
}

/// A weak symbol that is missing is null.
fn missing(ir: &Ir, name: Ident) -> Result<usize> {
    let declared = ir.symbol_in(ir.root(), name);
    if declared.and_then(|op| ir.attr(op, "linkage")).and_then(Linkage::from_attr)
        == Some(Linkage::ExternWeak)
    {
        return Ok(0);
    }
    let name = system_name(name).unwrap_or(name);
    let text = format_args!(
        "'{name}' is only declared, and is neither in the C library nor in one of --shared-libs"
    );
    Err(Diagnostic::error(declared.map_or(Loc::UNKNOWN, |op| ir.loc(op)), text))
}
