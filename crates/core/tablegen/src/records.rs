//! The result of an evaluation.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::source::{Place, Position, Sources};
use crate::symbol::{Symbol, Symbols};
use crate::value::{RecordId, Value};

/// All records that a file and its includes define.
pub struct Records {
    pub(crate) all: Vec<RecordData>,
    pub(crate) by_name: FxHashMap<Arc<str>, RecordId>,
    pub(crate) classes: Vec<Symbol>,
    pub(crate) symbols: Symbols,
    pub(crate) sources: Sources,
}

pub(crate) struct RecordData {
    pub(crate) name: Arc<str>,
    pub(crate) is_anonymous: bool,
    /// Each comes after those that it derives from.
    pub(crate) classes: Vec<Symbol>,
    pub(crate) fields: Vec<FieldData>,
    pub(crate) at: Position,
}

pub(crate) struct FieldData {
    pub(crate) name: Symbol,
    pub(crate) value: Value,
    /// Whether it was declared with `field`.
    pub(crate) has_keyword: bool,
    pub(crate) at: Position,
}

impl Records {
    /// Each record, in the order in which they were begun.
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.all.len() as u32).map(|index| Record { records: self, id: RecordId(index) })
    }

    /// The record of this name.
    pub fn get(&self, name: &str) -> Option<Record<'_>> {
        self.by_name.get(name).map(|&id| Record { records: self, id })
    }

    /// Each record that has a class among its ancestors.
    pub fn derived_from(&self, class: &str) -> impl Iterator<Item = Record<'_>> + use<'_> {
        let class = self.symbols.find(class);
        self.iter().filter(move |it| class.is_some_and(|class| it.data().classes.contains(&class)))
    }

    /// The record that a value is, if it is one.
    pub fn record(&self, value: &Value) -> Option<Record<'_>> {
        if let Value::Record(id) = *value { Some(Record { records: self, id }) } else { None }
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// One record. A field that it lacks, or that has another type, reads as one that is not set.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    records: &'a Records,
    id: RecordId,
}

impl<'a> Record<'a> {
    pub(crate) fn data(self) -> &'a RecordData {
        &self.records.all[self.id.0 as usize]
    }

    fn field(self, name: &str) -> Option<&'a FieldData> {
        let name = self.records.symbols.find(name)?;
        self.data().fields.iter().find(|field| field.name == name)
    }

    /// What tells it from the others of its file.
    pub fn id(self) -> RecordId {
        self.id
    }

    /// It and the others of its file.
    pub fn records(self) -> &'a Records {
        self.records
    }

    /// Its name, which is made up if it is anonymous.
    pub fn name(self) -> &'a str {
        &self.data().name
    }

    /// Whether it was written without a name.
    pub fn is_anonymous(self) -> bool {
        self.data().is_anonymous
    }

    /// Where it is defined, or first instantiated.
    pub fn place(self) -> Place {
        self.records.sources.place(self.data().at)
    }

    /// Where a field was last set. For one that it lacks, that is its own place.
    pub fn place_of(self, field: &str) -> Place {
        self.records.sources.place(self.field(field).map_or(self.data().at, |it| it.at))
    }

    /// Its ancestors. Each comes after those that it derives from.
    pub fn classes(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.data().classes.iter().map(move |&class| &*self.records.symbols[class])
    }

    /// Whether a class is among its ancestors.
    pub fn is_a(self, class: &str) -> bool {
        self.records.symbols.find(class).is_some_and(|it| self.data().classes.contains(&it))
    }

    /// The value of a field.
    pub fn value(self, field: &str) -> &'a Value {
        self.field(field).map_or(&Value::Unset, |field| &field.value)
    }

    /// A field's text, which is empty if it is not set.
    pub fn string(self, field: &str) -> &'a str {
        self.value(field).as_str().unwrap_or_default()
    }

    /// A field's number.
    pub fn int(self, field: &str) -> Option<i64> {
        self.value(field).as_int()
    }

    /// Whether a field is set, and not to 0.
    pub fn flag(self, field: &str) -> bool {
        self.int(field).is_some_and(|it| it != 0)
    }

    /// The record in a field.
    pub fn record(self, field: &str) -> Option<Record<'a>> {
        self.records.record(self.value(field))
    }

    /// The items of a field's list.
    pub fn list(self, field: &str) -> &'a [Value] {
        self.value(field).as_list().unwrap_or_default()
    }

    /// The records in a field's list.
    pub fn records_in(self, field: &str) -> impl Iterator<Item = Record<'a>> + use<'a> {
        self.list(field).iter().filter_map(move |item| self.records.record(item))
    }

    /// The texts in a field's list.
    pub fn strings(self, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.list(field).iter().filter_map(Value::as_str)
    }

    /// The arguments of a field's dag, each with its name, which may be empty.
    pub fn arguments(self, field: &str) -> impl Iterator<Item = (&'a Value, &'a str)> + use<'a> {
        let all = self.value(field).as_dag().into_iter().flat_map(|dag| &dag.arguments);
        all.map(|(value, name)| (value, name.as_deref().unwrap_or_default()))
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
