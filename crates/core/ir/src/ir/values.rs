//! Values: their types, their definitions and their uses.

use super::storage::Origin;
use super::uses::NO_SLOT;
use super::{Block, Ir, Op, Region, Types, UnitId, Value, Values, assert_same_unit};
use crate::{Loc, OpKind, Type};

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// This result of an op.
    Result(Op, usize),
    /// This argument of a block.
    Argument(Block, usize),
}

/// A place where a value is an operand, or a block a successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The op that has it.
    pub op: Op,
    /// Its number among that op's operands, or successors.
    pub index: usize,
}

/// A value, or an op that stands for its only result.
pub trait IntoValue {
    /// The value.
    #[track_caller]
    fn into_value(self, ir: &Ir) -> Value;
}

impl IntoValue for Value {
    #[inline]
    fn into_value(self, _: &Ir) -> Value {
        self
    }
}

impl IntoValue for Op {
    fn into_value(self, ir: &Ir) -> Value {
        assert!(
            ir.results(self).len() == 1,
            "'{}' does not have exactly one result",
            ir.name(self)
        );
        ir.result(self, 0)
    }
}

impl<T: OpKind> IntoValue for T {
    fn into_value(self, ir: &Ir) -> Value {
        self.into().into_value(ir)
    }
}

/// A value, a list of values, or an op that stands for all its results.
pub trait IntoValues {
    /// The values.
    #[track_caller]
    fn into_values(self, ir: &Ir) -> Values;
}

macro_rules! into_values {
    ($([$($generics:tt)*] $source:ty => |$this:ident, $ir:pat_param| $values:expr;)*) => {$(
        impl<$($generics)*> IntoValues for $source {
            #[inline]
            fn into_values(self, $ir: &Ir) -> Values {
                let $this = self;
                $values
            }
        }
    )*};
}

into_values! {
    [] () => |_none, _| Values::new();
    [] Value => |value, _| smallvec::smallvec![value];
    [] Op => |op, ir| ir.results(op).collect();
    [T: OpKind] T => |op, ir| ir.results(op.into()).collect();
    [] Values => |values, _| values;
    [] &Values => |values, _| values.clone();
    [] Vec<Value> => |values, _| values.into();
    [] &[Value] => |values, _| values.into();
    [const N: usize] [Value; N] => |values, _| values[..].into();
}

impl Ir {
    /// The type of a value.
    #[inline]
    #[track_caller]
    pub fn ty(&self, value: Value) -> Type {
        self.value_data(value).ty
    }

    /// The types of some values.
    #[track_caller]
    pub fn types_of(&self, values: &[Value]) -> Types {
        super::short_list(values.iter().map(|&value| self.ty(value)))
    }

    /// Changes the type of a value.
    #[track_caller]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.value_data(value);
        self.revision += 1;
        self.touch_definition(value);
        self.unit_mut(value.unit).values[value.index as usize].ty = ty;
    }

    /// Where a value comes from.
    #[inline]
    #[track_caller]
    pub fn definition(&self, value: Value) -> Definition {
        let unit = value.unit;
        match self.value_data(value).origin {
            Origin::Result(key) => {
                let op = Op { unit, key };
                Definition::Result(op, (value.index - self.data(op).first_result) as usize)
            }
            Origin::Argument(key, index) => {
                Definition::Argument(Block { unit, key }, index as usize)
            }
            Origin::Forward | Origin::Erased => panic!("this value has not been defined yet"),
        }
    }

    /// The op that a value is a result of.
    #[inline]
    #[track_caller]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        let Origin::Result(key) = self.value_data(value).origin else { return None };
        Some(Op { unit: value.unit, key })
    }

    /// The op that a value is a result of, if it is of this kind.
    #[inline]
    #[track_caller]
    pub fn defined_by<T: OpKind>(&self, value: Value) -> Option<T> {
        self.cast(self.defining_op(value)?)
    }

    /// The block that a value is defined in. Only a result of the outermost op has none.
    #[inline]
    #[track_caller]
    pub fn value_block(&self, value: Value) -> Option<Block> {
        match self.definition(value) {
            Definition::Result(op, _) => self.parent_block(op),
            Definition::Argument(block, _) => Some(block),
        }
    }

    /// The region that a value is defined in.
    #[track_caller]
    pub fn value_region(&self, value: Value) -> Option<Region> {
        self.value_block(value).map(|block| self.block_region(block))
    }

    /// Whether a value is defined in one of an op's regions, at any depth.
    #[track_caller]
    pub fn is_defined_inside(&self, value: Value, op: impl Into<Op>) -> bool {
        self.value_block(value).is_some_and(|block| self.encloses(op, self.block_owner(block)))
    }

    /// The location of a value's op, or that of a block argument.
    #[track_caller]
    pub fn value_loc(&self, value: Value) -> Loc {
        match self.definition(value) {
            Definition::Result(op, _) => self.loc(op),
            Definition::Argument(block, index) => self.block_data(block).arg_locs[index],
        }
    }

    /// Sets the location of a value's op, or that of a block argument.
    #[track_caller]
    pub fn set_value_loc(&mut self, value: Value, loc: Loc) {
        match self.definition(value) {
            Definition::Result(op, _) => self.set_loc(op, loc),
            Definition::Argument(block, index) => {
                self.revision += 1;
                self.unit_mut(block.unit).blocks[block.key].arg_locs[index] = loc;
            }
        }
    }

    /// The uses of a value, the newest first.
    #[inline]
    #[track_caller]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone {
        let unit = self.unit(value.unit);
        unit.operands.list(self.value_data(value).first_use).map(move |(index, slot)| Use {
            op: Op { unit: value.unit, key: slot.owner },
            index: (index - unit.ops[slot.owner].operands.start) as usize,
        })
    }

    /// The op of each use of a value.
    #[inline]
    #[track_caller]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> + Clone {
        let slots = self.unit(value.unit).operands.list(self.value_data(value).first_use);
        slots.map(move |(_, slot)| Op { unit: value.unit, key: slot.owner })
    }

    /// Whether a value has any use.
    #[inline]
    #[track_caller]
    pub fn is_used(&self, value: Value) -> bool {
        self.value_data(value).first_use != NO_SLOT
    }

    /// Whether a value has exactly one use.
    #[inline]
    #[track_caller]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.users(value).take(2).count() == 1
    }

    /// Makes every use of `old` a use of `new`.
    #[track_caller]
    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        self.value_data(old);
        self.check_operands(old.unit, &[new]);
        if old == new || !self.is_used(old) {
            return;
        }
        self.touch_definition(old);
        loop {
            let unit = self.unit_mut(old.unit);
            let index = unit.values[old.index as usize].first_use;
            let Some(key) = unit.operands.slots.get(index as usize).map(|slot| slot.owner) else {
                break;
            };
            unit.operands.set(index, new.index, &mut unit.values);
            self.touch(Op { unit: old.unit, key });
        }
    }

    /// Makes the uses of `old` that `chosen` picks uses of `new`.
    #[track_caller]
    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        mut chosen: impl FnMut(&Ir, Use) -> bool,
    ) {
        assert_same_unit(old.unit, new.unit, "an operand");
        let uses: Vec<Use> = self.uses(old).filter(|&it| old != new && chosen(self, it)).collect();
        uses.into_iter().for_each(|it| self.set_operand(it.op, it.index, new));
    }

    /// A stand-in for a value that is used before its definition has been read.
    pub(crate) fn forward_value(&mut self, unit: UnitId, ty: Type) -> Value {
        self.unit_mut(unit).new_value(ty, Origin::Forward)
    }
}
