//! `.eh_frame`, by which debuggers, profilers and exceptions get from a function to its caller on x86-64.

use cranelift_codegen::isa::unwind::UnwindInst;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{Encoding, Format, LittleEndian, Register, X86_64};

use CallFrameInstruction::{Cfa, CfaOffset, CfaRegister, Offset};

/// DWARF's number for a general register.
fn register(encoding: u8) -> Register {
    Register(
        [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(encoding)).copied().unwrap_or(encoding.into()),
    )
}

/// That of a function that sets up a frame pointer, and then pushes these registers.
pub(crate) fn pushed_frame(saved: &[(u8, u32)]) -> Vec<(u32, CallFrameInstruction)> {
    let mut steps =
        vec![(1, CfaOffset(16)), (1, Offset(X86_64::RBP, -16)), (4, CfaRegister(X86_64::RBP))];
    steps.extend(
        (0..)
            .zip(saved)
            .map(|(index, &(number, end))| (end, Offset(register(number), -24 - 8 * index))),
    );
    steps
}

/// That of a function of Cranelift's, which begins in the same way.
pub(crate) fn cranelift_frame(steps: &[(u32, UnwindInst)]) -> Vec<(u32, CallFrameInstruction)> {
    let mut frame = pushed_frame(&[]);
    let mut saves = 0;
    for (end, step) in steps {
        match *step {
            UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
                saves = -16 - offset_downward_to_clobbers as i32
            }
            UnwindInst::SaveReg { clobber_offset, reg } => {
                frame.push((*end, Offset(register(reg.hw_enc()), saves + clobber_offset as i32)));
            }
            _ => {}
        }
    }
    frame
}

struct Section {
    bytes: EndianVec<LittleEndian>,
    starts: Vec<(usize, usize)>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        if let RelocationTarget::Symbol(function) = relocation.target {
            self.starts.push((relocation.offset, function));
        }
    }
}

/// Offsets in the section, each with the number of a function.
type Starts = Vec<(usize, usize)>;

/// The section for functions of these lengths and frames, and each place in it that needs the distance to one of them.
pub(crate) fn section<'a>(
    functions: impl Iterator<Item = (usize, &'a [(u32, CallFrameInstruction)])>,
) -> gimli::write::Result<(Vec<u8>, Starts)> {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    common.add_instruction(Cfa(X86_64::RSP, 8));
    common.add_instruction(Offset(X86_64::RA, -8));
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for (symbol, (length, frame)) in functions.enumerate() {
        let mut entry =
            FrameDescriptionEntry::new(Address::Symbol { symbol, addend: 0 }, length as u32);
        for (end, step) in frame {
            entry.add_instruction(*end, step.clone());
        }
        table.add_fde(common, entry);
    }
    let mut section = EhFrame(Section { bytes: EndianVec::new(LittleEndian), starts: Vec::new() });
    table.write_eh_frame(&mut section)?;
    Ok((section.0.bytes.into_vec(), section.0.starts))
}
