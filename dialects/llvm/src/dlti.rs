//! The `dlti` dialect: attributes that describe a data layout and a target.

use rustc_hash::FxHashSet;
use xopt_ir::LayoutSpec;
use xopt_ir::prelude::*;

use crate::properties::U64;
use crate::types::{StructType, is_pointer};

dialect!(name = "dlti");

/// A key, which is a type or a string, and its value: `#dlti.dl_entry<index, 32>`.
#[attribute(name = "dlti.dl_entry", verify = verify_key)]
pub struct Entry {
    key: AnyAttr,
    value: AnyAttr,
}

fn verify_key(entry: Entry) -> Result<(), String> {
    match entry.key().kind() {
        AttrKind::Type(_) | AttrKind::String { .. } => Ok(()),
        _ => Err("expected a type or a quoted string".into()),
    }
}

/// The alignment of pointers to functions.
#[attribute(
    name = "dlti.function_pointer_alignment",
    format = "`<` $alignment `,` `function_dependent` `=` $function_dependent `>`"
)]
pub struct FunctionPointerAlignment {
    alignment: U64,
    function_dependent: bool,
}

macro_rules! tables {
    ($($(#[$doc:meta])* $attr:ident = $name:literal, $admits:expr, $fault:literal;)*) => {$(
        $(#[$doc])*
        #[attribute(
            name = $name,
            format = "`<` custom<Entries>($entries) `>`",
            verify = |it: $attr| verify_table(&it.entries(), $admits, $fault)
        )]
        pub struct $attr {
            entries: Vec<Entry>,
        }
    )*};
}

tables! {
    /// A data layout: `#dlti.dl_spec<index = 32, "dlti.endianness" = "little">`.
    Spec = "dlti.dl_spec", |_| true, "";
    /// Any keys and values.
    Map = "dlti.map", |_| true, "";
    /// The properties of one device.
    DeviceSpec = "dlti.target_device_spec", |it| it.key().as_string().is_some(), "type as DLTI key is not allowed here";
    /// The devices of a system, by name.
    SystemSpec = "dlti.target_system_spec",
        |it| it.key().as_string().is_some() && DeviceSpec::of(it.value()).is_some(),
        "expected the name of a device and a #dlti.target_device_spec";
}

fn verify_table(entries: &[Entry], admits: fn(Entry) -> bool, fault: &str) -> Result<(), String> {
    let mut keys = FxHashSet::default();
    for &entry in entries {
        verify_key(entry)?;
        if !admits(entry) {
            return Err(fault.into());
        }
        if entry.key() == Attr::string("") {
            return Err("empty string as DLTI key is not allowed".into());
        }
        if !keys.insert(entry.key()) {
            return Err(format!("repeated DLTI key: {}", entry.key()));
        }
    }
    Ok(())
}

/// `key = value` or `#dlti.dl_entry<key, value>`, with commas.
struct Entries;

impl Entries {
    fn parse(p: &mut Parser) -> Result<Vec<Entry>> {
        if p.at(">") {
            return Ok(Vec::new());
        }
        let entries = p.separated(|p| {
            let key = p.attr()?;
            if let Some(entry) = Entry::of(key) {
                return Ok(entry);
            }
            p.expect("=")?;
            Ok(Entry::new(key, p.attr()?))
        })?;
        Ok(entries.into_vec())
    }

    fn print(p: &mut Printer, entries: Vec<Entry>) {
        p.separated(entries, |p, it| _ = p.attr(it.key()).text(" = ").attr(it.value()));
    }
}

impl Entry {
    /// The sizes and alignments that a type is given, in bits.
    pub fn numbers(self) -> Option<Vec<u64>> {
        let dense = self.value().as_dense().filter(|it| it.ty().element() == Type::I64)?;
        let count = dense.ty().element_count().filter(|&count| count <= 4)?;
        (0..count).map(|at| dense.get(at)?.into_int()?.to_u64()).collect()
    }

    fn verify_in_layout(self) -> Result<(), String> {
        let Some(ty) = Type::from_attr(self.key()) else {
            let is_order = ["little", "big"].map(Attr::string).contains(&self.value());
            if self.key() == Attr::string("dlti.endianness") && !is_order {
                return Err("'dlti.endianness' data layout entry is expected to be either 'big' or 'little'".into());
            }
            return Ok(());
        };
        if ty == Type::INDEX {
            let fault = || "expected integer attribute in the data layout entry for 'index'".into();
            return self.value().as_int().map(drop).ok_or_else(fault);
        }
        let (counts, abi) = match StructType::of(ty) {
            Some(it) if it.fields().len() > 0 => {
                return Err(format!("unexpected layout attribute for struct '{ty}'"));
            }
            None if is_pointer(ty) => (3..=4, 1),
            None if !ty.is_int() && !ty.is_float() => return Ok(()),
            _ => (1..=2, 0),
        };
        let Some(numbers) = self.numbers().filter(|it| counts.contains(&it.len())) else {
            return Err(format!(
                "expected layout attribute for '{ty}' to be a dense i64 elements attribute with {} or {} elements",
                counts.start(),
                counts.end()
            ));
        };
        if numbers.get(abi + 1).is_some_and(|&preferred| preferred < numbers[abi]) {
            return Err(
                "preferred alignment is expected to be at least as large as ABI alignment".into()
            );
        }
        Ok(())
    }
}

#[interface]
impl LayoutSpec for Spec {
    fn index_width(&self) -> Option<u32> {
        let entry = self.entries().into_iter().find(|it| it.key() == Type::INDEX.into())?;
        u32::try_from(entry.value().as_i64()?).ok().filter(|&width| width > 0)
    }

    fn verify(&self) -> Result<(), String> {
        self.entries().into_iter().try_for_each(Entry::verify_in_layout)
    }
}
