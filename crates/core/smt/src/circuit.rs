//! Boolean circuits with structural hashing, and their simulation on many inputs at once.
//!
//! Invariant: a gate's inputs come before it, and gate 0 is the constant false.

use std::ops::Not;

use fastrand::Rng;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The output of a gate, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bit(u32);

impl Bit {
    pub(crate) const FALSE: Bit = Bit(0);
    pub(crate) const TRUE: Bit = Bit(1);

    pub(crate) fn of_gate(gate: usize) -> Bit {
        Bit(2 * gate as u32)
    }

    pub(crate) fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub(crate) fn is_inverted(self) -> bool {
        self.0 % 2 == 1
    }

    pub(crate) fn inverted_if(self, condition: bool) -> Bit {
        Bit(self.0 ^ u32::from(condition))
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    False,
    Input(usize),
    And([Bit; 2]),
    Xor([Bit; 2]),
    /// If, then, else.
    Mux([Bit; 3]),
}

impl Gate {
    pub(crate) fn inputs(&self) -> &[Bit] {
        match self {
            Gate::False | Gate::Input(_) => &[],
            Gate::And(bits) | Gate::Xor(bits) => bits,
            Gate::Mux(bits) => bits,
        }
    }

    fn map(self, new: impl Fn(Bit) -> Bit) -> Gate {
        match self {
            Gate::False | Gate::Input(_) => self,
            Gate::And(bits) => Gate::And(bits.map(new)),
            Gate::Xor(bits) => Gate::Xor(bits.map(new)),
            Gate::Mux(bits) => Gate::Mux(bits.map(new)),
        }
    }
}

/// A circuit that is being built.
pub(crate) struct Builder {
    gates: IndexSet<Gate, FxBuildHasher>,
}

/// The gates that one output depends on. Its inputs are numbered from zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Circuit {
    pub(crate) gates: Vec<Gate>,
    pub(crate) inputs: usize,
    pub(crate) output: Bit,
}

impl Builder {
    pub(crate) fn new() -> Builder {
        Builder { gates: IndexSet::from_iter([Gate::False]) }
    }

    pub(crate) fn len(&self) -> usize {
        self.gates.len()
    }

    fn add(&mut self, gate: Gate) -> Bit {
        Bit::of_gate(self.gates.insert_full(gate).0)
    }

    pub(crate) fn input(&mut self, name: usize) -> Bit {
        self.add(Gate::Input(name))
    }

    pub(crate) fn and(&mut self, a: Bit, b: Bit) -> Bit {
        let (a, b) = (a.min(b), a.max(b));
        if a == Bit::FALSE || a == !b {
            Bit::FALSE
        } else if a == Bit::TRUE || a == b {
            b
        } else {
            self.add(Gate::And([a, b]))
        }
    }

    pub(crate) fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub(crate) fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let [first, second] = [a.min(b), a.max(b)].map(|it| Bit::of_gate(it.gate()));
        let plain = if first == second {
            Bit::FALSE
        } else if first == Bit::FALSE {
            second
        } else {
            self.add(Gate::Xor([first, second]))
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub(crate) fn mux(&mut self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if condition.is_inverted() {
            self.mux(!condition, no, yes)
        } else if condition == Bit::FALSE || yes == no {
            no
        } else if yes == !no {
            self.xor(condition, no)
        } else if yes == Bit::TRUE || yes == condition {
            self.or(condition, no)
        } else if yes == Bit::FALSE || yes == !condition {
            self.and(!condition, no)
        } else if no == Bit::TRUE || no == !condition {
            self.or(!condition, yes)
        } else if no == Bit::FALSE || no == condition {
            self.and(condition, yes)
        } else {
            let flips = yes.is_inverted();
            self.add(Gate::Mux([condition, yes.inverted_if(flips), no.inverted_if(flips)]))
                .inverted_if(flips)
        }
    }

    /// The circuit of one output, and the name that each of its inputs was made with.
    pub(crate) fn finish(&self, output: Bit) -> (Circuit, Vec<usize>) {
        let mut is_live = vec![false; self.len()];
        is_live[0] = true;
        is_live[output.gate()] = true;
        for (index, gate) in self.gates.iter().enumerate().rev() {
            if is_live[index] {
                gate.inputs().iter().for_each(|input| is_live[input.gate()] = true);
            }
        }
        let mut numbers = vec![0; self.len()];
        let renumber = |numbers: &[usize], bit: Bit| {
            Bit::of_gate(numbers[bit.gate()]).inverted_if(bit.is_inverted())
        };
        let mut gates = Vec::new();
        let mut names = Vec::new();
        for (index, &gate) in self.gates.iter().enumerate().filter(|it| is_live[it.0]) {
            numbers[index] = gates.len();
            if let Gate::Input(name) = gate {
                gates.push(Gate::Input(names.len()));
                names.push(name);
            } else {
                gates.push(gate.map(|bit| renumber(&numbers, bit)));
            }
        }
        (Circuit { gates, inputs: names.len(), output: renumber(&numbers, output) }, names)
    }
}

/// The value of a bit under each of `2^BATCH_BITS` inputs.
pub(crate) type Batch = [u64; 8];

pub(crate) const BATCH_BITS: usize = 9;

/// An input's values in a batch of the enumeration of all inputs.
pub(crate) fn counting(input: usize, batch: u64) -> Batch {
    std::array::from_fn(|word| match input {
        0..6 => !(u64::MAX / ((1 << (1 << input)) + 1)),
        _ => ((batch << 3 | word as u64) >> (input - 6) & 1).wrapping_neg(),
    })
}

/// Random values. Some words have few bits set and some have most, which reaches long carries.
pub(crate) fn random(rng: &mut Rng) -> Batch {
    std::array::from_fn(|word| match word {
        0 => rng.u64(..) & rng.u64(..) & rng.u64(..),
        1 => rng.u64(..) | rng.u64(..) | rng.u64(..),
        _ => rng.u64(..),
    })
}

impl Circuit {
    /// Tries batches of inputs, and gives the first input that sets the output.
    pub(crate) fn simulate(
        &self,
        batches: u64,
        mut input: impl FnMut(usize, u64) -> Batch,
    ) -> Option<Vec<bool>> {
        let mut values = vec![Batch::default(); self.gates.len()];
        let read = |values: &[Batch], bit: Bit| {
            let flip = u64::from(bit.is_inverted()).wrapping_neg();
            values[bit.gate()].map(|word| word ^ flip)
        };
        for batch in 0..batches {
            for (index, gate) in self.gates.iter().enumerate() {
                let read = |bit| read(&values, bit);
                values[index] = match *gate {
                    Gate::False => Batch::default(),
                    Gate::Input(number) => input(number, batch),
                    Gate::And([a, b]) => zip(read(a), read(b), |a, b| a & b),
                    Gate::Xor([a, b]) => zip(read(a), read(b), |a, b| a ^ b),
                    Gate::Mux([condition, yes, no]) => {
                        let change = zip(read(yes), read(no), |a, b| a ^ b);
                        zip(zip(read(condition), change, |a, b| a & b), read(no), |a, b| a ^ b)
                    }
                };
            }
            let output = read(&values, self.output);
            if let Some(word) = output.iter().position(|&word| word != 0) {
                let inputs =
                    self.gates.iter().zip(&values).filter(|it| matches!(it.0, Gate::Input(_)));
                return Some(
                    inputs.map(|it| it.1[word] >> output[word].trailing_zeros() & 1 == 1).collect(),
                );
            }
        }
        None
    }
}

#[inline]
fn zip(a: Batch, b: Batch, combine: impl Fn(u64, u64) -> u64) -> Batch {
    std::array::from_fn(|word| combine(a[word], b[word]))
}
