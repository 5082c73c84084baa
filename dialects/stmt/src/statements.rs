//! Ops that control what runs.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, Loop, RegionFlow};

use crate::{Data, Pointer};

/// Ends a body, with the value of an [`If`] or the error of an [`Assert`].
#[op(
    name = "stmt.yield",
    traits(Pure, ReturnLike),
    format = "attr-dict ($values^ `:` type($values))?",
    verify = verify_yield
)]
pub struct Yield {
    values: Operands<Data>,
}

fn verify_yield(op: Yield, ir: &Ir) -> Result {
    let owner = ir.parent_op(op).filter(|&it| ir.name(it).dialect_name() == "stmt");
    let Some(owner) = owner else { return Err(ir.error(op, "must end the body of a stmt op")) };
    let types = ir.operand_types(op);
    let suits =
        if ir.is::<Assert>(owner) { types.len() == 1 } else { types == ir.result_types(owner) };
    ensure!(ir, op, suits, "does not give what '{}' takes", ir.name(owner).as_str());
    Ok(())
}

/// Unless the condition holds, runs its body and leaves the pipeline with the error that it gives.
#[op(
    name = "stmt.assert",
    traits(NoRegionArguments),
    terminator = Yield,
    format = "$condition attr-dict-with-keyword `else` $message"
)]
pub struct Assert {
    condition: Operand<I1>,
    message: Body,
}

/// Runs one of two bodies. With a result it is Halide's `if_then_else`.
#[op(
    name = "stmt.if",
    traits(RecursiveEffects, NoRegionArguments),
    terminator = Yield,
    format = "$condition (`->` type($result)^)? attr-dict-with-keyword $then (`else` $otherwise^)?",
    verify = |op: If, ir: &Ir| {
        let is_complete = op.result(ir).is_none() || op.otherwise(ir).is_some();
        ensure!(ir, op, is_complete, "needs an 'else' to give a result");
        Ok(())
    }
)]
pub struct If {
    condition: Operand<I1>,
    result: Option<Output<Data>>,
    then: Body,
    otherwise: Option<Body>,
}

#[interface]
impl RegionFlow for If {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        let regions = ir.regions(*self);
        let known = if from == Op::from(*self) { constant(self.condition(ir)) } else { None };
        let taken = known.and_then(Attr::as_int).map(|it| usize::from(it.is_zero()));
        Edge::of_choice(ir, *self, from, taken.map_or(regions, |at| &regions[at..=at]))
    }
}

/// How the iterations of a [`For`] are meant to run.
#[attribute(width = 32, summary = "a kind of loop")]
#[non_exhaustive]
pub enum Schedule {
    /// One after another.
    Serial,
    /// On many threads.
    Parallel,
    /// As the lanes of a vector.
    Vectorized,
    /// As copies of the body.
    Unrolled,
    /// By an outside stage.
    Extern,
    /// As the blocks of a GPU.
    GpuBlock,
    /// As the threads of a GPU.
    GpuThread,
    /// As the lanes of a GPU's warp.
    GpuLane,
}

/// Runs its body for `extent` values from `min` on. The induction variable is the body's argument.
#[op(
    name = "stmt.for",
    traits(RecursiveEffects, AllocationScope),
    terminator = Yield,
    format = "$schedule $label `from` $min `count` $extent attr-dict-with-keyword $body",
    verify = |op: For, ir: &Ir| {
        let has_iv = ir.types_of(ir.args(op.body(ir)))[..] == [Type::I32];
        ensure!(ir, op, has_iv, "needs one 'i32' as its body's argument");
        Ok(())
    }
)]
pub struct For {
    min: Operand<I32>,
    extent: Operand<I32>,
    schedule: Schedule,
    label: Ident,
    device: Option<Ident>,
    body: Body,
}

/// It has no `bounds`: its end is a sum of two `i32`s, which is neither an operand nor an `index`.
#[interface]
impl Loop for For {
    fn induction_vars(&self, ir: &Ir) -> Values {
        ir.args(self.body(ir)).into()
    }

    fn trip_count(&self, ir: &Ir) -> Option<u64> {
        ir.const_i64(self.extent(ir)).map(|extent| extent.max(0) as u64)
    }
}

macro_rules! markers {
    ($($(#[$doc:meta])* $op:ident = $name:literal { $($field:tt)* })*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(RecursiveEffects, NoRegionArguments),
            terminator = Yield,
            format = "$label attr-dict-with-keyword $body"
        )]
        pub struct $op {
            label: Ident,
            $($field)*
            body: Body,
        }
    )*};
}

markers! {
    /// Runs its body, which writes the named array.
    Produce = "stmt.produce" {}
    /// Runs its body, which reads the named array.
    Consume = "stmt.consume" {}
    /// Runs its body, and marks where the named array will be allocated.
    HoistedStorage = "stmt.hoisted_storage" {}
    /// Runs its body, whose update of the named array is indivisible.
    Atomic = "stmt.atomic" { mutex: Option<Ident>, }
}

/// Runs its bodies concurrently, and waits for all.
#[op(
    name = "stmt.fork",
    traits(RecursiveEffects, NoRegionArguments),
    terminator = Yield,
    format = "attr-dict-with-keyword $arms"
)]
pub struct Fork {
    arms: Bodies,
}

/// Waits until `count` can be taken from a semaphore, then runs its body.
#[op(
    name = "stmt.acquire",
    traits(NoRegionArguments),
    terminator = Yield,
    format = "$semaphore `,` $count `:` type($semaphore) attr-dict-with-keyword $body"
)]
pub struct Acquire {
    semaphore: Operand<Pointer>,
    count: Operand<I32>,
    body: Body,
}

/// Is never reached. It stands for a value of any type.
#[op(name = "stmt.unreachable", format = "attr-dict `:` type($result)")]
pub struct Unreachable {
    result: Output<Data>,
}

/// A `let` that is found by its name: flattening an access to `f` uses `f`, `f.min.N` and
/// `f.stride.N`. It does nothing when it runs.
#[op(name = "stmt.let", format = "$label `=` $value attr-dict `:` type($value)")]
pub struct Let {
    label: Ident,
    value: Operand<Data>,
}
