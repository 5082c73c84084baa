//! Ops, blocks and regions.
//!
//! An operand is a number. Each region takes the next numbers for the values that it defines, and gives them
//! back at its end. They start from zero again in the regions of an op that the file calls isolated. Those are
//! a section of their own, so functions can be read in parallel.

use rustc_hash::FxHashMap;
use xopt_ir::define::NativeForm;
use xopt_ir::prelude::*;
use xopt_ir::{Module, limits};

use super::entries::Entries;
use super::{File, Name, TEXT_ADVICE};
use crate::format::{has, section, since};
use crate::input::Input;
use crate::properties::Form;
use crate::use_order::Positions;

/// Deeper functions are read in place, so that waiting for threads does not pile up on the stack.
const MAX_PARALLEL_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
enum Slot {
    Awaited,
    /// It has been used, and this stands for it until it is defined.
    Forward(Value),
    Defined(Value),
}

/// The place that each use of a value is to have, where that is not its own number.
type Order = FxHashMap<u64, u64>;

/// Reads what is directly in one isolated op.
struct Reader<'f, 'a> {
    entries: Entries<'f, 'a>,
    slots: Vec<Slot>,
    /// The slot of value number zero.
    base: usize,
    /// The slot of the next value to be defined. Those of the current region end with `slots`.
    next: usize,
    /// How many slots are awaited, each of which needs a byte of the file.
    awaited: usize,
    depth: u32,
    orders: Vec<(Value, Order, Input<'a>)>,
    postponed: Vec<(Op, Input<'a>, u32)>,
}

impl<'a> File<'a> {
    pub(super) fn read_top_level(
        &self,
        ir: &mut Ir,
        module: Module,
        mut input: Input<'a>,
    ) -> Result {
        let body = module.body(ir);
        self.read_inside(ir, module.into(), 0, &mut |reader| reader.block(&mut input, body, &[]))?;
        input.finish("the ops")
    }

    fn read_inside(
        &self,
        ir: &mut Ir,
        owner: Op,
        depth: u32,
        read: &mut dyn FnMut(&mut Reader<'_, 'a>) -> Result,
    ) -> Result {
        let entries = Entries { file: self, ir, depth: 0, last_file: None };
        let mut reader = Reader {
            entries,
            slots: Vec::new(),
            base: 0,
            next: 0,
            awaited: 0,
            depth,
            orders: Vec::new(),
            postponed: Vec::new(),
        };
        read(&mut reader)?;
        let Reader { orders, postponed, .. } = reader;
        if let Some(block) = orders.first().and_then(|it| ir.value_block(it.0)) {
            let positions = Positions::new(ir, ir.regions(owner));
            let stand_in = ir.placeholder(block);
            for (value, order, at) in orders {
                if !positions.arrange(ir, value, &order, stand_in) {
                    return Err(at.error("an order does not fit the uses of its value"));
                }
            }
        }
        if postponed.is_empty() {
            return Ok(());
        }
        let read_body = |ir: &mut Ir, index: usize| {
            let (op, mut input, depth) = postponed[index];
            self.read_inside(ir, op, depth, &mut |reader| reader.regions(&mut input, op))?;
            input.finish("the regions of an op")
        };
        ir.for_each_isolated(&Vec::from_iter(postponed.iter().map(|it| it.0)), read_body)
            .into_iter()
            .collect()
    }
}

impl<'a> Reader<'_, 'a> {
    fn version(&self) -> u64 {
        self.entries.file.version
    }

    fn regions(&mut self, input: &mut Input<'a>, op: Op) -> Result {
        if self.depth > limits::NESTING {
            return Err(input
                .error(format_args!("regions nest past the limit of {} levels", limits::NESTING)));
        }
        self.depth += 1;
        for index in 0..self.entries.ir.regions(op).len() {
            self.region(input, self.entries.ir.region(op, index))?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn region(&mut self, input: &mut Input<'a>, region: Region) -> Result {
        let block_count = input.count()?;
        if block_count == 0 {
            return Ok(());
        }
        // Blocks count as awaited too, or else each level of nesting could claim the same bytes.
        let value_count = input.count()?;
        self.awaited += value_count + block_count;
        input.backed(self.awaited as u64)?;
        let start = self.slots.len();
        if start == 0 && self.entries.ir.region_owner(region) == self.entries.ir.root() {
            self.entries.ir.reserve(value_count + value_count / 8 + 2);
        }
        let outer_next = std::mem::replace(&mut self.next, start);
        self.slots.resize(start + value_count, Slot::Awaited);
        let blocks = SmallVec::<[Block; 2]>::from_iter(
            (0..block_count).map(|_| self.entries.ir.append_block(region, &[])),
        );
        for &block in &blocks {
            self.awaited -= 1;
            self.block(input, block, &blocks)?;
        }
        if self.next < self.slots.len() {
            return Err(input.error("a region defines fewer values than it says"));
        }
        self.slots.truncate(start);
        self.next = outer_next;
        Ok(())
    }

    fn block(&mut self, input: &mut Input<'a>, block: Block, all: &[Block]) -> Result {
        let (op_count, has_args) = input.flagged()?;
        if has_args {
            for _ in 0..input.count()? {
                let (ty, has_loc) = if self.version() >= since::ELIDED_LOCATIONS {
                    input.flagged()?
                } else {
                    (input.number()?, true)
                };
                let ty = self.entries.type_at(input, ty)?;
                let loc = if has_loc { self.entries.loc(input)? } else { Loc::UNKNOWN };
                let arg = self.entries.ir.add_arg(block, ty, loc);
                self.define(input, arg)?;
            }
            if self.version() >= since::USE_ORDERS && input.byte()? != 0 {
                self.read_orders(input, &Values::from_slice(self.entries.ir.args(block)))?;
            }
        }
        (0..input.backed(op_count)?).try_for_each(|_| self.op(input, block, all))
    }

    fn define(&mut self, at: &Input<'a>, value: Value) -> Result {
        let slot = self
            .slots
            .get_mut(self.next)
            .ok_or_else(|| at.error("a region defines more values than it says"))?;
        if let Slot::Forward(stand_in) = std::mem::replace(slot, Slot::Defined(value)) {
            self.entries.ir.replace_all_uses(stand_in, value);
            self.orders.push((value, Order::default(), *at));
        }
        self.next += 1;
        self.awaited -= 1;
        Ok(())
    }

    fn operand(&mut self, input: &mut Input<'a>, block: Block) -> Result<Value> {
        let number = input.number()?;
        match *input.find(&self.slots[self.base..], number, "value")? {
            Slot::Defined(value) | Slot::Forward(value) => Ok(value),
            Slot::Awaited => {
                let stand_in = self.entries.ir.placeholder(block);
                self.slots[self.base + number as usize] = Slot::Forward(stand_in);
                Ok(stand_in)
            }
        }
    }

    fn read_orders(&mut self, input: &mut Input<'a>, values: &[Value]) -> Result {
        let is_alone = values.len() == 1;
        for _ in 0..if is_alone { 1 } else { input.count()? } {
            let value = if is_alone { values[0] } else { *input.item(values, "value")? };
            let (count, is_paired) = input.flagged()?;
            let mut order = Order::default();
            for index in 0..input.backed(count)? as u64 >> u8::from(is_paired) {
                let place = input.number()?;
                order.insert(if is_paired { input.number()? } else { index }, place);
            }
            self.orders.push((value, order, *input));
        }
        Ok(())
    }

    fn op(&mut self, input: &mut Input<'a>, block: Block, blocks: &[Block]) -> Result {
        let name = input.item(&self.entries.file.names, "op name")?;
        let parts = input.byte()?;
        let mut state = OpState::new(name.name);
        state.set_loc(self.entries.loc(input)?);
        if parts & has::ATTRS != 0 {
            for &(key, value) in self.entries.attr_as(input, "a dictionary", Attr::as_dictionary)? {
                state.stored_attr(key, value);
            }
        }
        if parts & has::PROPERTIES != 0 {
            let own = *input.item(&self.entries.file.properties, "set of properties")?;
            self.properties(own, name, &mut state)?;
        }
        let count =
            |input: &mut Input<'a>, part: u8| if parts & part == 0 { Ok(0) } else { input.count() };
        let mut types = Types::new();
        for _ in 0..count(input, has::RESULTS)? {
            types.push(self.entries.ty(input)?);
        }
        let mut operands = Values::new();
        for _ in 0..count(input, has::OPERANDS)? {
            operands.push(self.operand(input, block)?);
        }
        for _ in 0..count(input, has::SUCCESSORS)? {
            state.successors(&[*input.item(blocks, "block")?]);
        }
        // The orders come before the last that is needed to make the op, and so its results.
        let mut orders = None;
        if parts & has::USE_ORDERS != 0 && self.version() >= since::USE_ORDERS {
            orders = Some(*input);
            let (stand_in, known) = (self.entries.ir.placeholder(block), self.orders.len());
            self.read_orders(input, &vec![stand_in; types.len()])?;
            self.orders.truncate(known);
        }
        let (region_count, is_isolated) =
            if parts & has::REGIONS == 0 { (0, false) } else { input.flagged()? };
        input.backed(
            region_count.saturating_add(self.awaited as u64).saturating_sub(types.len() as u64),
        )?;
        state.empty_regions(region_count as usize);
        let op = self.entries.ir.build_verbatim(block, &mut state, &operands, &types);
        for result in self.entries.ir.results(op) {
            self.define(input, result)?;
        }
        if let Some(mut orders) = orders {
            self.read_orders(&mut orders, &Values::from_iter(self.entries.ir.results(op)))?;
        }
        if region_count == 0 {
            return Ok(());
        }
        self.awaited += region_count as usize;
        self.body(input, op, is_isolated)
    }

    fn body(&mut self, input: &mut Input<'a>, op: Op, is_isolated: bool) -> Result {
        self.awaited -= self.entries.ir.regions(op).len();
        let mut section = (is_isolated && self.version() >= since::NESTED_SECTIONS)
            .then(|| input.expect_section(section::IR))
            .transpose()?;
        if let Some(section) = section
            && self.entries.ir.has_trait(op, Trait::Isolated)
            && self.depth < MAX_PARALLEL_DEPTH
        {
            self.postponed.push((op, section, self.depth));
            return Ok(());
        }
        let inner = section.as_mut().unwrap_or(input);
        if self.entries.ir.has_trait(op, Trait::Isolated) {
            if !is_isolated {
                return Err(inner.error(format_args!(
                    "'{}' is not stored as isolated",
                    self.entries.ir.name(op)
                )));
            }
            let awaited = if self.version() >= since::NESTED_SECTIONS { 0 } else { self.awaited };
            self.entries.file.read_inside(self.entries.ir, op, self.depth, &mut |reader| {
                reader.awaited = awaited;
                reader.regions(inner, op)
            })?;
        } else if is_isolated {
            let outer = (self.base, self.awaited);
            self.base = self.slots.len();
            if self.version() >= since::NESTED_SECTIONS {
                self.awaited = 0;
            }
            self.regions(inner, op)?;
            (self.base, self.awaited) = outer;
        } else {
            self.regions(inner, op)?;
        }
        section.map_or(Ok(()), |it| it.finish("the regions of an op"))
    }

    fn properties(&mut self, mut input: Input<'a>, name: &Name, state: &mut OpState) -> Result {
        let op = name.name;
        match (name.was_registered, op.is_registered()) {
            (false, false) => state.prop(0, self.entries.attr(&mut input)?),
            (false, true) => {
                for &(key, value) in
                    self.entries.attr_as(&mut input, "a dictionary", Attr::as_dictionary)?
                {
                    state.stored_attr(key, value);
                }
            }
            (true, false) => {
                return Err(input.error(format_args!("the properties of '{op}' can be read only with its definition, which xopt lacks; {TEXT_ADVICE}")));
            }
            (true, true) => {
                for &(slot, form) in &name.layout {
                    if let Some(value) = self.property(&mut input, form)? {
                        state.prop(slot, value);
                    }
                }
            }
        }
        if input.rest().is_empty() {
            return Ok(());
        }
        Err(input.error(format_args!(
            "'{op}' was written with another definition, which has more properties; {TEXT_ADVICE}"
        )))
    }

    fn property(&mut self, input: &mut Input<'a>, form: Form) -> Result<Option<Attr>> {
        Ok(match form {
            Form::Required => Some(self.entries.attr(input)?),
            Form::Optional => self.entries.optional_attr(input)?,
            Form::Native(NativeForm::Flag) => (input.byte()? != 0).then_some(Attr::UNIT),
            Form::Native(NativeForm::I32) => Some(Attr::from_i64(Type::I32, input.small()?.into())),
            Form::Segments(groups) => Some(Attr::dense_array(Type::I32, &segments(input, groups)?)),
        })
    }
}

/// The sizes of groups: all of them, or else those that are not zero, each with its index in its low bits.
fn segments(input: &mut Input<'_>, groups: usize) -> Result<SmallVec<[i64; 8]>> {
    let mut sizes = smallvec![0; groups];
    let (count, is_sparse) = input.flagged()?;
    let index_bits = if is_sparse && count > 0 { input.small()?.min(31) } else { 0 };
    for position in 0..input.backed(count)? {
        let both = input.number()?;
        let index = if is_sparse { (both & ((1 << index_bits) - 1)) as usize } else { position };
        match (sizes.get_mut(index), i32::try_from(both >> index_bits)) {
            (Some(slot), Ok(size)) => *slot = size.into(),
            _ => return Err(input.error("the sizes of an op's groups do not fit it")),
        }
    }
    Ok(sizes)
}
