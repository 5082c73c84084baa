//! What a format needs to know of a definition.

/// How many items a field has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Arity {
    One,
    Optional,
    Many,
}

/// Whether an op must have one of its attributes, or a type one of its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It must.
    Required,
    /// It may be absent. If it equals its default, the custom form leaves it out.
    Optional,
    /// Absence means the default.
    Implied,
}

/// A field that has a type, by its number among those of its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FieldRef {
    Operand(usize),
    Result(usize),
    Prop(usize),
}

/// Something that the text gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Slot {
    Operands(usize),
    Prop(usize),
    Types(FieldRef),
    Regions(usize),
    Successors(usize),
}

/// An attribute of an op, or a parameter of a type or an attribute.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Prop<'a> {
    pub name: &'a str,
    pub presence: Presence,
    /// Whether it is a unit attribute.
    pub is_flag: bool,
}

/// The fields of a definition. A type or an attribute has only `props`.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Fields<'a> {
    pub is_op: bool,
    pub operands: Vec<(&'a str, Arity)>,
    pub results: Vec<(&'a str, Arity)>,
    pub regions: Vec<(&'a str, Arity)>,
    pub successors: Vec<(&'a str, Arity)>,
    pub props: Vec<Prop<'a>>,
}

impl<'a> Fields<'a> {
    /// What `$name` can stand for. For a result, that is its type.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Slot> + use<> {
        let operands = (0..self.operands.len()).map(Slot::Operands);
        operands
            .chain((0..self.props.len()).map(Slot::Prop))
            .chain((0..self.results.len()).map(|group| Slot::Types(FieldRef::Result(group))))
            .chain((0..self.regions.len()).map(Slot::Regions))
            .chain((0..self.successors.len()).map(Slot::Successors))
    }

    /// The operand fields, then the result fields.
    pub fn values(&self) -> impl Iterator<Item = FieldRef> + use<> {
        let operands = (0..self.operands.len()).map(FieldRef::Operand);
        operands.chain((0..self.results.len()).map(FieldRef::Result))
    }

    /// The name of a slot's field, and how many items that has.
    pub fn field(&self, slot: Slot) -> (&'a str, Arity) {
        match slot {
            Slot::Operands(group) | Slot::Types(FieldRef::Operand(group)) => self.operands[group],
            Slot::Types(FieldRef::Result(group)) => self.results[group],
            Slot::Regions(group) => self.regions[group],
            Slot::Successors(group) => self.successors[group],
            Slot::Prop(slot) | Slot::Types(FieldRef::Prop(slot)) => {
                let Prop { name, presence, .. } = self.props[slot];
                (name, if presence == Presence::Required { Arity::One } else { Arity::Optional })
            }
        }
    }

    /// A slot as a format writes it.
    pub(crate) fn spelling(&self, slot: Slot) -> String {
        let (name, _) = self.field(slot);
        if let Slot::Types(_) = slot { format!("type(${name})") } else { format!("${name}") }
    }
}
