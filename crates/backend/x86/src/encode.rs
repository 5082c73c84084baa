//! The bytes of one instruction.

use crate::table::{Encoding, Form};

pub(crate) const RAX: u8 = 0;
pub(crate) const RCX: u8 = 1;
pub(crate) const RDX: u8 = 2;
pub(crate) const RSP: u8 = 4;
pub(crate) const RBP: u8 = 5;

/// What an address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base<R> {
    Register(R),
    /// The function's own part of the stack.
    Frame,
    /// The arguments that it passes on the stack.
    Outgoing,
    /// Those that it was passed.
    Incoming,
    /// Its constants. They follow the code, and are reached from the instruction pointer.
    Pool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address<R> {
    pub(crate) base: Base<R>,
    /// A register, and 1, 2, 4 or 8 to multiply it by.
    pub(crate) index: Option<(R, u8)>,
    pub(crate) displacement: i32,
}

impl<R> Address<R> {
    pub(crate) fn new(base: Base<R>, displacement: i32) -> Address<R> {
        Address { base, index: None, displacement }
    }
}

/// The operand that may be in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rm<R> {
    Register(R),
    Memory(Address<R>),
    /// One number of so many bytes, for every lane.
    Broadcast(Address<R>, u8),
}

/// An instruction whose registers are of type `R`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<R> {
    pub(crate) form: &'static Form,
    /// The bytes of its widest vector, or else of its integers.
    pub(crate) size: u8,
    pub(crate) reg: Option<R>,
    pub(crate) vvvv: Option<R>,
    pub(crate) rm: Rm<R>,
    pub(crate) immediate: i32,
    /// The mask register under EVEX, and the fourth register under VEX.
    pub(crate) mask: Option<R>,
    /// Whether lanes that the mask leaves out become zero.
    pub(crate) zeroes: bool,
}

impl<R: Copy> Instruction<R> {
    pub(crate) fn new(form: &'static Form, size: u8, reg: Option<R>, rm: Rm<R>) -> Instruction<R> {
        Instruction { form, size, reg, vvvv: None, rm, immediate: 0, mask: None, zeroes: false }
    }

    /// The same with other registers, which are asked for in a fixed order.
    pub(crate) fn map<S>(&self, mut change: impl FnMut(R) -> S) -> Instruction<S> {
        let [reg, vvvv, mask] = [self.reg, self.vvvv, self.mask].map(|it| it.map(&mut change));
        let mut address = |it: Address<R>| Address {
            base: match it.base {
                Base::Register(base) => Base::Register(change(base)),
                Base::Frame => Base::Frame,
                Base::Outgoing => Base::Outgoing,
                Base::Incoming => Base::Incoming,
                Base::Pool => Base::Pool,
            },
            index: it.index.map(|(index, scale)| (change(index), scale)),
            displacement: it.displacement,
        };
        let rm = match self.rm {
            Rm::Memory(it) => Rm::Memory(address(it)),
            Rm::Broadcast(it, bytes) => Rm::Broadcast(address(it), bytes),
            Rm::Register(it) => Rm::Register(change(it)),
        };
        let Instruction { form, size, immediate, zeroes, .. } = *self;
        Instruction { form, size, reg, vvvv, rm, immediate, mask, zeroes }
    }
}

impl Instruction<u8> {
    /// Appends it. `frame` is how far [`Base::Frame`] lies above the stack pointer. If it reads the pool, this
    /// gives the place of four bytes to which the distance of that from the start of the code must be added.
    pub(crate) fn encode(&self, frame: i32, out: &mut Vec<u8>) -> Option<usize> {
        let form = self.form;
        let reg = self.reg.unwrap_or(form.digit);
        let (address, unit) = match self.rm {
            Rm::Register(rm) => {
                self.prefixes(reg, rm >> 4, rm >> 3, out);
                out.extend([form.opcode, 0xC0 | (reg & 7) << 3 | rm & 7]);
                self.trailer(out);
                return None;
            }
            Rm::Memory(address) => (address, form.memory_bytes(self.size)),
            Rm::Broadcast(address, bytes) => (address, bytes),
        };
        let (base, displacement) = match address.base {
            Base::Register(base) => (base, address.displacement),
            Base::Frame => (RSP, address.displacement + frame),
            Base::Outgoing => (RSP, address.displacement),
            Base::Incoming => (RBP, address.displacement + 16),
            Base::Pool => {
                self.prefixes(reg, 0, 0, out);
                out.extend([form.opcode, (reg & 7) << 3 | 5]);
                let place = out.len();
                out.extend(
                    (address.displacement - (place + 4 + form.immediate_bytes) as i32)
                        .to_le_bytes(),
                );
                self.trailer(out);
                return Some(place);
            }
        };
        let (index, scale) = address.index.unwrap_or((RSP, 1));
        self.prefixes(reg, index >> 3, base >> 3, out);
        // EVEX counts a short displacement in units of what is accessed.
        let unit = if form.encoding == Encoding::Evex { i32::from(unit) } else { 1 };
        let short = i8::try_from(displacement / unit).ok().filter(|_| displacement % unit == 0);
        let mode = match short {
            Some(0) if base & 7 != RBP => 0x00,
            Some(_) => 0x40,
            None => 0x80,
        };
        out.push(form.opcode);
        if address.index.is_some() || base & 7 == RSP {
            out.extend([
                mode | (reg & 7) << 3 | 4,
                (scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7,
            ]);
        } else {
            out.push(mode | (reg & 7) << 3 | base & 7);
        }
        match short {
            Some(byte) if mode == 0x40 => out.push(byte as u8),
            Some(_) => {}
            None => out.extend(displacement.to_le_bytes()),
        }
        self.trailer(out);
        None
    }

    /// All that comes before the opcode. `x` and `b` extend the index and the base.
    fn prefixes(&self, reg: u8, x: u8, b: u8, out: &mut Vec<u8>) {
        let form = self.form;
        let w = u8::from(match form.w {
            's' => self.size == 8,
            'e' => form.encoding == Encoding::Evex,
            other => other == '1',
        });
        let rxb = (reg >> 3 & 1) << 2 | (x & 1) << 1 | b & 1;
        let vvvv = self.vvvv.unwrap_or(0);
        let length = self.size / 32;
        let middle = w << 7 | (!vvvv & 15) << 3 | form.prefix;
        match form.encoding {
            Encoding::Legacy => {
                out.extend([&[][..], &[0x66], &[0xF3], &[0xF2]][usize::from(form.prefix)]);
                if w | rxb != 0 || form.w == 'b' {
                    out.push(0x40 | w << 3 | rxb);
                }
                out.extend(&[0x0F][..usize::from(form.map)]);
            }
            Encoding::Vex if w == 0 && rxb & 3 == 0 && form.map == 1 => {
                out.extend([0xC5, !rxb << 5 & 0x80 | middle | length << 2]);
            }
            Encoding::Vex => out.extend([0xC4, !rxb << 5 | form.map, middle | length << 2]),
            Encoding::Evex => {
                let broadcasts = u8::from(matches!(self.rm, Rm::Broadcast(..)));
                let last = u8::from(self.zeroes) << 7
                    | length << 5
                    | broadcasts << 4
                    | (!vvvv >> 4 & 1) << 3;
                out.extend([
                    0x62,
                    !rxb << 5 | !reg & 16 | form.map,
                    middle | 4,
                    last | self.mask.unwrap_or(0),
                ]);
            }
        }
    }

    fn trailer(&self, out: &mut Vec<u8>) {
        let immediate = match self.mask {
            Some(register) if self.form.encoding == Encoding::Vex => i32::from(register) << 4,
            _ => self.immediate,
        };
        out.extend(&immediate.to_le_bytes()[..self.form.immediate_bytes]);
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use iced_x86::{Decoder, DecoderOptions, OpKind, Register};

    use super::*;
    use crate::table::FORMS;

    fn register(rng: &mut Rng, form: &Form, class: u8) -> u8 {
        match class {
            b'k' => rng.u8(..8),
            b'x' if form.encoding == Encoding::Evex => rng.u8(..32),
            _ => rng.u8(..16),
        }
    }

    fn address(rng: &mut Rng) -> Address<u8> {
        let index = (rng.u8(..16), 1 << rng.u8(..4));
        let displacement =
            rng.choice([0, 1, -8, 64, 127, 128, -8192, 8128, 8192, 123_456]).unwrap();
        let index = (index.0 != RSP && rng.bool()).then_some(index);
        Address { base: Base::Register(rng.u8(..16)), index, displacement }
    }

    fn is_of_class(found: Register, class: u8) -> bool {
        match class {
            b'g' => found.is_gpr(),
            b'k' => found.is_k(),
            _ => found.is_vector_register(),
        }
    }

    /// Encodes a form with random operands, and gives whether that is an instruction at this size.
    fn check(form: &'static Form, size: u8, rng: &mut Rng) -> bool {
        let mut inst = Instruction::new(form, size, None, Rm::Register(0));
        let mut wanted = Vec::new();
        let has_memory = form.memory_bytes(size) > 0 || form.encoding == Encoding::Legacy;
        for (place, class) in form.places.bytes().zip(form.classes.bytes()) {
            let number = register(rng, form, class);
            match place {
                b'r' => inst.reg = Some(number),
                b'v' => inst.vvvv = Some(number),
                _ if class == b'a' || has_memory && rng.bool() => {
                    inst.rm = Rm::Memory(address(rng))
                }
                _ => inst.rm = Rm::Register(number),
            }
            wanted.push((if place == b'm' { inst.rm } else { Rm::Register(number) }, class));
        }
        inst.immediate = 0x13;
        let mut bytes = Vec::new();
        inst.encode(0, &mut bytes);
        let found = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        if found.is_invalid() {
            return false;
        }
        let context = format!("{inst:?} is {found:?}");
        let mnemonic = format!("{:?}", found.mnemonic()).to_lowercase();
        assert_eq!(
            (form.name.split('.').next().unwrap(), bytes.len()),
            (&*mnemonic, found.len()),
            "{context}"
        );
        for (position, (operand, class)) in (0..).zip(wanted) {
            if let Rm::Register(number) = operand {
                let register = found.op_register(position);
                assert_eq!(register.full_register().number(), number.into(), "{context}");
                assert!(is_of_class(register, class), "{context}");
                assert!(
                    form.w != 's' || form.name == "call" || register.size() == size.into(),
                    "{context}"
                );
            } else if let Rm::Memory(Address { base: Base::Register(base), index, displacement }) =
                operand
            {
                assert_eq!(found.op_kind(position), OpKind::Memory, "{context}");
                let found_index = (found.memory_index() != Register::None).then(|| {
                    (found.memory_index().number() as u8, found.memory_index_scale() as u8)
                });
                let found = (
                    found.memory_base().number() as u8,
                    found_index,
                    found.memory_displacement64() as i32,
                );
                assert_eq!(found, (base, index, displacement), "{context}");
            }
        }
        if matches!(inst.rm, Rm::Memory(_)) && form.memory_bytes(size) > 0 {
            assert_eq!(found.memory_size().size(), form.memory_bytes(size).into(), "{context}");
        }
        true
    }

    #[test]
    fn every_row_decodes_to_itself() {
        let rng = &mut Rng::with_seed(1);
        for form in &*FORMS {
            let sizes: &[u8] = match form.encoding {
                _ if form.classes.bytes().all(|it| b"ga".contains(&it)) => &[4, 8],
                Encoding::Evex => &[16, 32, 64],
                _ => &[16, 32],
            };
            let is_valid = |&&size: &&u8| (0..24).filter(|_| check(form, size, rng)).count() == 24;
            assert!(sizes.iter().filter(is_valid).count() > 0, "{form:?} is no instruction");
        }
    }

    #[test]
    fn masks_and_broadcasts_decode() {
        let form = crate::Level::Avx512.find(&["vaddpd"]).unwrap();
        let rm = Rm::Broadcast(Address::new(Base::Frame, 8), 8);
        let inst = Instruction {
            vvvv: Some(17),
            mask: Some(5),
            zeroes: true,
            ..Instruction::new(form, 64, Some(30), rm)
        };
        let mut bytes = Vec::new();
        inst.encode(32, &mut bytes);
        let found = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        assert!(found.is_broadcast() && found.zeroing_masking());
        assert_eq!((found.op_mask(), found.memory_displacement64()), (Register::K5, 40));
    }
}
