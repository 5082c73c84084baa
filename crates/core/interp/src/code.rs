//! Functions, prepared once for running: values become frame slots, and ops become actions.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Callee, Computation, RegionFlow, Scalars, UnrealizedCast};

use crate::datum::MAX_LANES;
use crate::{Datum, Execute};

/// An [`Ir`], and those of its functions that have been called.
pub struct Program<'a> {
    ir: &'a Ir,
    functions: RefCell<FxHashMap<Op, Rc<Code>>>,
}

#[derive(Default)]
pub(crate) struct Code {
    pub(crate) slots: FxHashMap<Value, usize>,
    pub(crate) block_numbers: FxHashMap<Block, usize>,
    pub(crate) blocks: Vec<BlockCode>,
    /// For a tensor, the op after which nothing needs it, if that uses it once and is in its block.
    pub(crate) last_users: FxHashMap<Value, Op>,
    /// What the lanes of its vectors may take in one call.
    pub(crate) lane_bytes: u64,
}

pub(crate) struct BlockCode {
    pub(crate) args: Vec<usize>,
    /// Whether stack buffers end with each run that starts here.
    pub(crate) releases_stack: bool,
    pub(crate) instructions: Vec<Instruction>,
}

pub(crate) struct Instruction {
    pub(crate) op: Op,
    pub(crate) action: Action,
    pub(crate) operands: Box<[usize]>,
    pub(crate) results: Box<[usize]>,
    /// The slots of the tensors whose [last user](Code::last_users) it is.
    pub(crate) last_needs: Box<[usize]>,
    /// The number of each successor, and the operands that it gets.
    pub(crate) successors: Box<[(usize, Range<usize>)]>,
}

pub(crate) enum Action {
    Constant(Datum),
    Evaluate(Lane),
    /// Evaluates an approximate op.
    Estimate(Lane),
    Select(Lane),
    PickNumber(Lane),
    Execute(Box<dyn Execute>),
    Call(Callee, Range<usize>),
    Branch(Box<dyn Branch>),
    Flow(Box<dyn RegionFlow>),
    /// The results are the operands.
    Forward,
    /// A symbol, or a terminator whose operands are all there is to it.
    Nothing,
    Unknown,
}

/// How to find one lane of an op's results.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    /// With the type of a lane of its result.
    Compute(Computation, Type),
    /// By [`Ir::evaluate`].
    Ask,
}

impl Lane {
    #[inline(always)]
    pub(crate) fn evaluate(
        self,
        ir: &Ir,
        op: Op,
        operands: &[Scalar],
    ) -> Result<Scalars, Undefined> {
        match self {
            Lane::Compute(computation, ty) => computation.evaluate(operands, ty),
            Lane::Ask => ir.evaluate(op, operands).expect("the op can be evaluated"),
        }
    }
}

impl<'a> Program<'a> {
    /// Prepares to run `ir`, which must verify.
    pub fn new(ir: &'a Ir) -> Program<'a> {
        Program { ir, functions: RefCell::default() }
    }

    /// What it runs.
    #[inline]
    pub fn ir(&self) -> &'a Ir {
        self.ir
    }

    pub(crate) fn code(&self, function: Op) -> Rc<Code> {
        let mut functions = self.functions.borrow_mut();
        functions.entry(function).or_insert_with(|| Rc::new(Code::new(self.ir, function))).clone()
    }
}

impl Code {
    fn new(ir: &Ir, function: Op) -> Code {
        let regions = ir.walk(function).flat_map(|op| ir.regions(op));
        let blocks: Vec<Block> = regions.flat_map(|&region| ir.blocks(region)).collect();
        let block_numbers = blocks.iter().copied().zip(0..).collect();
        let mut code = Code { block_numbers, ..Code::default() };
        for block in blocks {
            let args = ir.args(block).iter().map(|&arg| code.slot(arg)).collect();
            let defined =
                ir.args(block).iter().copied().chain(ir.ops(block).flat_map(|op| ir.results(op)));
            for value in defined.filter(|&value| ir.ty(value).is_tensor()) {
                code.last_users.extend(last_user(ir, block, value).map(|op| (value, op)));
            }
            let instructions = ir.ops(block).map(|op| code.instruction(ir, op)).collect();
            let owner = ir.block_owner(block);
            let releases_stack =
                ir.is_entry(block) && owner != function && ir.releases_stack(owner);
            code.blocks.push(BlockCode { args, releases_stack, instructions });
            // Arguments share the lanes of what was passed, and a splat has none.
            let is_splat = |value| ir.constant(value).is_some_and(|it| it.as_splat().is_some());
            for result in ir.ops(block).flat_map(|op| ir.results(op)).filter(|&it| !is_splat(it)) {
                let lanes = ir.ty(result).lane_count();
                if (2..=MAX_LANES).contains(&lanes) && ir.ty(result).is_vector() {
                    code.lane_bytes += (lanes * size_of::<Scalar>()) as u64;
                }
            }
        }
        code
    }

    fn slot(&mut self, value: Value) -> usize {
        let next = self.slots.len();
        *self.slots.entry(value).or_insert(next)
    }

    fn instruction(&mut self, ir: &Ir, op: Op) -> Instruction {
        let is_last_need = |value: &Value| self.last_users.get(value) == Some(&op);
        let last_needs = Values::from_iter(ir.operands(op).filter(is_last_need));
        let last_needs = last_needs.into_iter().map(|value| self.slot(value)).collect();
        let branch = ir.interface::<dyn Branch>(op);
        let successor = |(index, block)| {
            (self.block_numbers[&block], branch.as_ref().map_or(0..0, |it| it.forwarded(ir, index)))
        };
        Instruction {
            op,
            last_needs,
            action: Action::of(ir, op),
            successors: ir.successors(op).enumerate().map(successor).collect(),
            operands: ir.operands(op).map(|value| self.slot(value)).collect(),
            results: ir.results(op).map(|value| self.slot(value)).collect(),
        }
    }
}

fn last_user(ir: &Ir, block: Block, value: Value) -> Option<Op> {
    let region = ir.block_region(block);
    let in_block =
        |user| ir.ancestor_in(region, user).filter(|&op| ir.parent_block(op) == Some(block));
    let users: SmallVec<[Op; 4]> = ir.users(value).map(in_block).collect::<Option<_>>()?;
    let last = users.iter().copied().reduce(|a, b| if ir.is_before(a, b) { b } else { a })?;
    let is_only_use = users.iter().filter(|&&op| op == last).count() == 1;
    // The ops in a terminator run after its block is left.
    let runs_later = ir.next_op(last).is_none() && !ir.regions(last).is_empty();
    (is_only_use && !runs_later && !ir.is_graph(region) && ir.operands(last).any(|it| it == value))
        .then_some(last)
}

impl Action {
    fn computing(ir: &Ir, op: Op) -> Option<Action> {
        let how = if ir.name(op).def().eval.is_some() {
            Lane::Ask
        } else {
            let computation = ir.computation(op)?;
            let ty = ir.ty(ir.result(op, 0)).repr().element();
            if ir.depends_on_index_width(op) { Lane::Ask } else { Lane::Compute(computation, ty) }
        };
        Some(match ir.operator(op) {
            _ if ir.is_approximate(op) => Action::Estimate(how),
            Some(Operator::Select) => Action::Select(how),
            Some(Operator::MinNum | Operator::MaxNum) => Action::PickNumber(how),
            _ => Action::Evaluate(how),
        })
    }

    fn of(ir: &Ir, op: Op) -> Action {
        let only_exits = ir.has_trait(op, Trait::Terminator) && ir.successors(op).len() == 0;
        if let Some(execute) = ir.interface::<dyn Execute>(op) {
            Action::Execute(execute)
        } else if let Some(value) = ir.results(op).next().and_then(|it| ir.constant(it)) {
            Action::Constant(Datum::of_constant(ir, value))
        } else if let Some(action) = Action::computing(ir, op) {
            action
        } else if let Some(call) = ir.interface::<dyn Call>(op) {
            Action::Call(call.callee(ir), call.arguments(ir))
        } else if let Some(branch) = ir.interface::<dyn Branch>(op) {
            Action::Branch(branch)
        } else if let Some(flow) = ir.interface::<dyn RegionFlow>(op) {
            Action::Flow(flow)
        } else if ir.is::<UnrealizedCast>(op)
            && ir
                .operand_types(op)
                .iter()
                .map(|ty| ty.repr())
                .eq(ir.result_types(op).iter().map(|ty| ty.repr()))
        {
            Action::Forward
        } else if only_exits || ir.has_trait(op, Trait::Symbol) && ir.results(op).len() == 0 {
            Action::Nothing
        } else {
            Action::Unknown
        }
    }
}
