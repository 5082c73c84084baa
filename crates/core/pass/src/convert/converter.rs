//! What values and types have become, part-way through a conversion.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;

use super::Conversion;

/// How often the result of a type mapping is mapped again, which also bounds a cycle of them.
const MAX_TYPE_CHAIN_LENGTH: usize = 16;

/// Tells a rule of a [`Conversion`] what values and types have become.
pub struct Converter<'a> {
    conversion: &'a Conversion<'a>,
    /// The op whose rule is running.
    pub(super) op: Op,
    /// `None` for a type that stays.
    types: RefCell<FxHashMap<Type, Option<Types>>>,
    /// For a value that has changed type, a cast from its parts. Being an op, the cast keeps up
    /// with the parts if they are replaced in turn.
    holders: FxHashMap<Value, UnrealizedCast>,
    /// Replaced ops stay to the end, so that rules see the original operands.
    replaced: Vec<Op>,
    pub(super) casts: Vec<UnrealizedCast>,
    /// The revisions that casts of operands account for.
    pub(super) cast_revisions: u64,
}

impl<'a> Converter<'a> {
    pub(super) fn new(conversion: &'a Conversion<'a>, root: Op) -> Converter<'a> {
        Converter {
            conversion,
            op: root,
            types: RefCell::default(),
            holders: FxHashMap::default(),
            replaced: Vec::new(),
            casts: Vec::new(),
            cast_revisions: 0,
        }
    }

    /// What a type becomes, if it changes.
    pub(super) fn mapped(&self, ty: Type) -> Option<Types> {
        self.mapped_within(ty, MAX_TYPE_CHAIN_LENGTH)
    }

    fn mapped_within(&self, ty: Type, steps: usize) -> Option<Types> {
        if self.conversion.types.is_empty() {
            return None;
        }
        if let Some(known) = self.types.borrow().get(&ty) {
            return known.clone();
        }
        let each = |types: &[Type], steps| -> Types {
            types
                .iter()
                .flat_map(|&it| self.mapped_within(it, steps).unwrap_or(smallvec![it]))
                .collect()
        };
        let new = match self.conversion.types.iter().find_map(|map| map(ty)) {
            Some(new) if new[..] == [ty] => new,
            Some(new) => {
                assert!(steps > 0, "the type mappings lead from '{ty}' on and on");
                each(&new, steps - 1)
            }
            None if let Some((inputs, results)) = ty.signature() => {
                smallvec![Type::function(&each(inputs, steps), &each(results, steps))]
            }
            None if (ty.is_memref() || ty.is_tensor())
                && let [element] = each(&[ty.element()], steps)[..] =>
            {
                smallvec![ty.with_element(element)]
            }
            None => smallvec![ty],
        };
        let new = Some(new).filter(|new| new[..] != [ty]);
        self.types.borrow_mut().insert(ty, new.clone());
        new
    }

    /// What some types become, in one list.
    pub fn types(&self, types: &[Type]) -> Types {
        types.iter().flat_map(|&ty| self.mapped(ty).unwrap_or(smallvec![ty])).collect()
    }

    /// What a type becomes. Panics unless that is one type.
    #[track_caller]
    pub fn ty(&self, ty: Type) -> Type {
        match self.types(&[ty])[..] {
            [new] => new,
            ref parts => panic!("'{ty}' becomes {} types, not one", parts.len()),
        }
    }

    /// What some values have become, in one list. They must be available at the cursor.
    pub fn values(&mut self, ir: &mut Ir, values: &[Value]) -> Values {
        let mut all = Values::new();
        for &value in values {
            match (self.mapped(ir.ty(value)), self.holders.get(&value)) {
                (None, _) => all.push(value),
                (Some(_), Some(holder)) => all.extend(holder.inputs(ir)),
                (Some(types), None) if types.is_empty() => {}
                (Some(types), None) => {
                    let revision = ir.revision();
                    all.extend(self.cast(ir, &[value], &types).outputs(ir));
                    self.cast_revisions += ir.revision() - revision;
                }
            }
        }
        all
    }

    /// What a value has become. Panics unless that is one value.
    #[track_caller]
    pub fn value(&mut self, ir: &mut Ir, value: Value) -> Value {
        self.ty(ir.ty(value));
        self.values(ir, &[value])[0]
    }

    /// What the operands of the op at hand have become. Panics unless those are `N` values.
    #[track_caller]
    pub fn operands<const N: usize>(&mut self, ir: &mut Ir) -> [Value; N] {
        let old: Values = ir.operands(self.op).collect();
        match self.values(ir, &old)[..].try_into() {
            Ok(new) => new,
            Err(_) => panic!("the operands of '{}' do not become {N} values", ir.name(self.op)),
        }
    }

    /// Moves the ops of a block to the cursor, where they will be converted in their turn. `args`
    /// are what its arguments become. Returns what the operands of its terminator become.
    #[track_caller]
    pub fn inline(&mut self, ir: &mut Ir, block: Block, args: &[Value]) -> Values {
        let types = ir.types_of(ir.args(block));
        let args = self.join(ir, &types, args);
        let yielded = ir.inline_body(block, ir.cursor(), &args);
        self.values(ir, &yielded)
    }

    fn cast(&mut self, ir: &mut Ir, values: &[Value], types: &[Type]) -> UnrealizedCast {
        self.casts.push(UnrealizedCast::build(ir, values, types));
        self.casts[self.casts.len() - 1]
    }

    /// A value of each of the original `types`, made at the cursor from their converted `parts`.
    #[track_caller]
    pub(super) fn join(&mut self, ir: &mut Ir, types: &[Type], mut parts: &[Value]) -> Values {
        let given = ir.types_of(parts);
        let wanted = self.types(types);
        let list = |types: &[Type]| Vec::from_iter(types.iter().map(Type::to_string)).join(", ");
        assert!(
            given == wanted,
            "expected values of ({}), but got ({})",
            list(&wanted),
            list(&given)
        );
        let mut whole = |&ty: &Type| {
            let new = self.mapped(ty);
            let own = parts.split_off(..new.as_ref().map_or(1, Types::len)).unwrap_or_default();
            if new.is_none() {
                return own[0];
            }
            let holder = self.cast(ir, own, &[ty]);
            self.holders.insert(ir.result(holder, 0), holder);
            ir.result(holder, 0)
        };
        types.iter().map(&mut whole).collect()
    }

    /// Replaces an op by values of its own result types, or of what those become.
    pub(super) fn replace(&mut self, ir: &mut Ir, op: Op, new: &[Value]) {
        let types = ir.result_types(op);
        if ir.types_of(new) == types {
            ir.replace_op(op, new);
            return;
        }
        ir.focus(op);
        for (old, whole) in ir.results(op).zip(self.join(ir, &types, new)) {
            match self.holders.get(&whole) {
                Some(&holder) => _ = self.holders.insert(old, holder),
                None => ir.replace_all_uses(old, whole),
            }
        }
        let inner = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        ir.erase_blocks(&Vec::from_iter(inner));
        self.replaced.push(op);
    }

    /// Erases the replaced ops, and the casts that lead nowhere or back to where they came from.
    pub(super) fn finish(mut self, ir: &mut Ir) {
        self.replaced.retain(|&op| ir.contains(op));
        self.casts.retain(|&cast| ir.contains(cast));
        for &op in &self.replaced {
            for old in ir.results(op) {
                if let Some(&holder) = self.holders.get(&old) {
                    ir.replace_all_uses(old, ir.result(holder, 0));
                }
            }
        }
        self.replaced.iter().for_each(|&op| _ = ir.erase_op(op));
        for &cast in &self.casts {
            if let [whole] = cast.inputs(ir)[..]
                && let Some(holder) = self.holders.get(&whole).filter(|&&it| it != cast)
                && ir.types_of(&holder.inputs(ir)) == ir.result_types(cast)
            {
                let pairs = cast.outputs(ir).into_iter().zip(holder.inputs(ir));
                pairs.for_each(|(old, new)| ir.replace_all_uses(old, new));
            }
        }
        let own = self.casts.clone();
        while let Some(cast) = self.casts.pop() {
            if ir.contains(cast) && ir.is_dead(cast) {
                self.casts
                    .extend(ir.operands(cast).filter_map(|it| ir.defined_by::<UnrealizedCast>(it)));
                ir.erase_op(cast);
            }
        }
        for cast in own {
            if self.conversion.casts.is_empty() || !ir.contains(cast) {
                continue;
            }
            ir.focus(cast);
            let values = cast.inputs(ir);
            let types = ir.result_types(cast);
            if let Some(new) =
                self.conversion.casts.iter().find_map(|build| build(ir, &values, &types))
            {
                ir.replace_op(cast, new);
            }
        }
    }
}
