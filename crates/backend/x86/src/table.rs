//! The instructions that are used, read from `instructions.txt`, which explains its columns.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Legacy,
    Vex,
    Evex,
}

/// One instruction in one encoding.
#[derive(Debug)]
pub(crate) struct Form {
    pub(crate) name: String,
    pub(crate) places: String,
    pub(crate) classes: String,
    /// What stands in ModRM's `reg` field, if no operand does.
    pub(crate) digit: u8,
    pub(crate) encoding: Encoding,
    /// As VEX numbers them: none, `66`, `F3`, `F2`.
    pub(crate) prefix: u8,
    /// Likewise: none, `0F`, `0F38`, `0F3A`.
    pub(crate) map: u8,
    pub(crate) w: char,
    pub(crate) opcode: u8,
    /// A count of bytes, or, if negative, what the vector's are divided by.
    memory: i8,
    pub(crate) immediate_bytes: usize,
}

impl Form {
    /// How many bytes of memory it touches, for vectors of `size` bytes.
    pub(crate) fn memory_bytes(&self, size: u8) -> u8 {
        if self.memory < 0 { size / self.memory.unsigned_abs() } else { self.memory as u8 }
    }
}

/// The row once for each choice between some brackets. All lists in such brackets go in step.
fn expand(row: &str, open: char, close: char) -> Vec<String> {
    let mut parts = row.split([open, close]);
    let head = parts.next().unwrap_or_default();
    let rest = Vec::from_iter(parts);
    let count = rest.first().map_or(1, |choices| choices.split(',').count());
    let chosen = |index| {
        let pick = |pair: &[&str]| {
            [pair[0].split(',').nth(index).expect("lists are of one length"), pair[1]].concat()
        };
        head.to_owned() + &String::from_iter(rest.chunks(2).map(pick))
    };
    (0..count).map(chosen).collect()
}

fn forms_of(row: &str) -> Vec<Form> {
    let columns = Vec::from_iter(row.split_whitespace());
    let &[name, places, classes, encodings, prefix, map, w, opcode, memory, immediate] =
        &columns[..]
    else {
        panic!("the row '{row}' does not have ten columns");
    };
    let (places, digit) = places.split_once('/').unwrap_or((places, "0"));
    let position = |all: [&str; 4], word| {
        all.iter().position(|&it| it == word).expect("it is one of them") as u8
    };
    let form = |letter| Form {
        name: name.into(),
        places: places.into(),
        classes: classes.into(),
        digit: digit.parse().expect("it is a digit"),
        encoding: match letter {
            'L' => Encoding::Legacy,
            'V' => Encoding::Vex,
            _ => Encoding::Evex,
        },
        prefix: position(["-", "66", "F3", "F2"], prefix),
        map: position(["-", "0F", "0F38", "0F3A"], map),
        w: w.parse().expect("it is one letter"),
        opcode: u8::from_str_radix(opcode, 16).expect("it is a byte"),
        memory: memory.replace('/', "-").parse().unwrap_or(0),
        immediate_bytes: immediate.parse().expect("it is a count"),
    };
    encodings.chars().map(form).collect()
}

pub(crate) static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let rows = include_str!("instructions.txt")
        .lines()
        .filter(|row| !row.is_empty() && !row.starts_with('#'));
    let rows = rows.flat_map(|row| expand(row, '[', ']')).flat_map(|row| expand(&row, '{', '}'));
    rows.flat_map(|row| forms_of(&row)).collect()
});

/// For each name, its form under AVX2 and under AVX-512.
static BY_NAME: LazyLock<FxHashMap<&str, [Option<&Form>; 2]>> = LazyLock::new(|| {
    let mut found = FxHashMap::<&str, [Option<&Form>; 2]>::default();
    for form in &*FORMS {
        let [narrow, wide] = found.entry(&form.name).or_default();
        if form.encoding != Encoding::Evex {
            *narrow = Some(form);
        }
        // VEX reaches only half of the vector registers.
        if form.encoding == Encoding::Evex || !form.classes.contains('x') {
            *wide = Some(form);
        }
    }
    found
});

impl Level {
    /// The instruction whose name has these parts, if this level has it.
    pub(crate) fn find(self, name: &[&str]) -> Option<&'static Form> {
        let forms =
            if let [whole] = name { BY_NAME.get(whole) } else { BY_NAME.get(&*name.concat()) };
        forms?[self as usize]
    }
}
