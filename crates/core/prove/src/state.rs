//! The symbolic side of one run: what its buffers hold, when it is defined, and the cases that it is in.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_interp::{Algebra, Case, Cause, Data, Datum, Parallel, Place, Stop, Symbol};
use xopt_ir::Computation;
use xopt_ir::prelude::*;
use xopt_smt::{Solver, Term};

use crate::inputs::{Name, Origin, Variables, element_from, lane_of, lanes_of};
use crate::numbers::{Lanes, Number, Numbers, Sort};
use crate::paths::Paths;

/// How deep cases may nest. Recursion on a symbol would go on for ever.
const MAX_CASE_DEPTH: usize = 24;

/// What all runs of both versions share.
pub(crate) struct Session {
    pub(crate) numbers: Numbers,
    pub(crate) variables: Variables,
    pub(crate) solver: RefCell<Solver>,
    pub(crate) paths: RefCell<Paths>,
    /// The work at which runs stop.
    pub(crate) deadline: Cell<u64>,
    /// Whether the cases of an op are merged, rather than each given a path.
    pub(crate) merges: Cell<bool>,
    pub(crate) has_merged: Cell<bool>,
    /// The buffers that may overlap others.
    pub(crate) shared: IndexSet<Origin, FxBuildHasher>,
    /// What any run has done to those.
    pub(crate) accesses: RefCell<IndexMap<Origin, Access, FxBuildHasher>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
    Free,
}

/// Something that a run does to the world: what kind of thing, and the numbers that go with it.
pub(crate) struct Effect {
    pub(crate) label: Label,
    pub(crate) numbers: Vec<Number>,
}

/// All of an effect or a value that is known on a path.
#[derive(PartialEq)]
pub(crate) enum Label {
    Output(Vec<u8>),
    Call(String),
    Store(Origin, usize),
    /// A value that is poison as a whole, such as a view of a buffer that was freed.
    Poison,
    Shape(Vec<i64>),
    /// The buffer that a memref is a view of, and where in that.
    View(Option<Origin>, Vec<i64>),
}

#[derive(Default)]
struct Buffer {
    /// Where the lanes that were not written come from. Without one they are poison.
    origin: Option<Origin>,
    /// By their first bytes. They do not overlap.
    lanes: BTreeMap<usize, Number>,
    /// The size of the lanes of an input, once one is touched.
    sort: Option<Sort>,
}

/// For each lane that a parallel loop has touched: in which iteration, if in only one, and whether it wrote.
#[derive(Default)]
struct ParallelLoop {
    iteration: u64,
    touched: FxHashMap<(i64, usize), (Option<u64>, bool)>,
}

pub(crate) struct State {
    pub(crate) session: Rc<Session>,
    /// Whether shared buffers are unknown at each read, and each write to one is an effect.
    keeps_order: bool,
    /// For each case that the run is in, its condition and those of the cases around it.
    guards: RefCell<Vec<Term>>,
    /// The run is defined if all these hold.
    pub(crate) requirements: RefCell<IndexSet<Term, FxBuildHasher>>,
    pub(crate) effects: RefCell<Vec<Effect>>,
    buffers: RefCell<IndexMap<i64, Buffer, FxBuildHasher>>,
    loops: RefCell<Vec<ParallelLoop>>,
    pub(crate) has_race: Cell<bool>,
    /// Whether anything was refused. An op might take that for an answer, and go on.
    pub(crate) has_refused: Cell<bool>,
}

fn lane_bytes(sort: Sort) -> usize {
    sort.width().div_ceil(8) as usize
}

impl State {
    pub(crate) fn new(session: Rc<Session>, keeps_order: bool) -> State {
        State {
            session,
            keeps_order,
            guards: RefCell::default(),
            requirements: RefCell::default(),
            effects: RefCell::default(),
            buffers: RefCell::default(),
            loops: RefCell::default(),
            has_race: Cell::default(),
            has_refused: Cell::default(),
        }
    }

    /// Makes the contents of a buffer unknown.
    pub(crate) fn adopt(&self, buffer: i64, origin: Origin) {
        self.buffers
            .borrow_mut()
            .insert(buffer, Buffer { origin: Some(origin), ..Buffer::default() });
    }

    pub(crate) fn origin(&self, buffer: i64) -> Option<Origin> {
        self.buffers.borrow().get(&buffer)?.origin
    }

    /// The lanes that were written to an input, by their first bytes.
    pub(crate) fn written(&self, buffer: i64) -> BTreeMap<usize, Number> {
        std::mem::take(&mut self.buffers.borrow_mut()[&buffer].lanes)
    }

    /// Does some work for the interpreter, within the budget.
    pub(crate) fn serve<T>(&self, work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
        let t = &self.session.numbers.terms;
        t.charge(1);
        let is_late = t.work() > self.session.deadline.get();
        let result =
            if is_late { Err(Stop::new(Cause::Steps, "is past the budget")) } else { work() };
        if result.as_ref().is_err_and(|stop| stop.cause() != Cause::Undefined) {
            self.has_refused.set(true);
        }
        result
    }

    /// For what cannot be made conditional.
    fn outside_cases(&self) -> Result<(), Stop> {
        if self.guards.borrow().is_empty() {
            Ok(())
        } else {
            Err(Stop::unsupported("it happens in some cases only"))
        }
    }

    pub(crate) fn record(&self, label: Label, numbers: Vec<Number>) -> Result<(), Stop> {
        self.outside_cases()?;
        let mut effects = self.effects.borrow_mut();
        match (effects.last_mut(), label) {
            (Some(Effect { label: Label::Output(so_far), .. }), Label::Output(more)) => {
                so_far.extend(more)
            }
            (_, label) => effects.push(Effect { label, numbers }),
        }
        Ok(())
    }

    fn guard(&self) -> Term {
        self.guards
            .borrow()
            .last()
            .copied()
            .unwrap_or_else(|| self.session.numbers.terms.bool(true))
    }

    fn undefined_if(&self, condition: Term) {
        let t = &self.session.numbers.terms;
        if condition != t.bool(false) {
            self.requirements.borrow_mut().insert(t.not(t.and(self.guard(), condition)));
        }
    }

    fn results(&self, lanes: Lanes) -> Data {
        self.undefined_if(lanes.is_undefined);
        lanes.results.into_iter().map(|it| self.session.numbers.datum(it)).collect()
    }

    /// Notes an access, and gives the origin of the buffer if the order of accesses is kept for it.
    fn touch(&self, buffer: i64, byte: usize, access: Access) -> Option<Origin> {
        for each in self.loops.borrow_mut().iter_mut().filter(|_| access != Access::Free) {
            let (only, is_written) =
                each.touched.entry((buffer, byte)).or_insert((Some(each.iteration), false));
            only.take_if(|it| *it != each.iteration);
            *is_written |= access == Access::Write;
            self.has_race.set(self.has_race.get() || only.is_none() && *is_written);
        }
        let origin = self.origin(buffer).filter(|it| self.session.shared.contains(it))?;
        let mut accesses = self.session.accesses.borrow_mut();
        let most = accesses.entry(origin).or_insert(access);
        *most = access.max(*most);
        self.keeps_order.then_some(origin)
    }

    fn start(&self, place: Place) -> Result<usize, Stop> {
        place.start.ok_or_else(|| match self.origin(place.buffer) {
            // The caller's buffer may well go on.
            Some(Origin::Argument(_)) => {
                Stop::unsupported("an access beyond an argument's own elements")
            }
            _ => Stop::undefined("it is out of bounds"),
        })
    }

    /// What a lane holds. It fails if the same bytes were used for lanes of another kind.
    fn read(&self, buffer: i64, byte: usize, sort: Sort) -> Result<Number, Stop> {
        let Session { numbers, variables, .. } = &*self.session;
        let mut buffers = self.buffers.borrow_mut();
        let buffer = buffers.entry(buffer).or_default();
        let punned = || Err(Stop::unsupported("memory that is used as two types"));
        match buffer.lanes.range(..byte + lane_bytes(sort)).next_back() {
            Some((&start, number)) if start == byte && number.sort == sort => return Ok(*number),
            Some((&start, number)) if start + lane_bytes(number.sort) > byte => return punned(),
            _ => {}
        }
        let Some(origin) = buffer.origin else { return numbers.number(&Datum::POISON, sort) };
        if *buffer.sort.get_or_insert(sort) != sort
            || !byte.is_multiple_of(lane_bytes(sort).next_power_of_two())
        {
            return punned();
        }
        Ok(variables.get(numbers, Name { origin, byte, sort, epoch: None }))
    }

    fn load_lane(&self, buffer: i64, byte: usize, sort: Sort) -> Result<Number, Stop> {
        let Some(origin) = self.touch(buffer, byte, Access::Read) else {
            return self.read(buffer, byte, sort);
        };
        let epoch = Some(self.effects.borrow().len());
        Ok(self.session.variables.get(&self.session.numbers, Name { origin, byte, sort, epoch }))
    }

    fn store_lane(&self, buffer: i64, byte: usize, number: Number) -> Result<(), Stop> {
        if let Some(origin) = self.touch(buffer, byte, Access::Write) {
            return self.record(Label::Store(origin, byte), vec![number]);
        }
        let old = self.read(buffer, byte, number.sort)?;
        let is_conditional = !self.guards.borrow().is_empty();
        let new = if is_conditional {
            self.session.numbers.choose(self.guard(), number, old)
        } else {
            number
        };
        self.buffers.borrow_mut()[&buffer].lanes.insert(byte, new);
        Ok(())
    }
}

impl Algebra for State {
    fn compute(
        &self,
        computation: Computation,
        operands: &[Datum],
        to: Type,
    ) -> Result<Data, Stop> {
        self.serve(|| Ok(self.results(self.session.numbers.compute(computation, operands, to)?)))
    }

    fn evaluate(&self, ir: &Ir, op: Op, operands: &[Datum]) -> Result<Data, Stop> {
        self.serve(|| Ok(self.results(self.session.numbers.evaluate(ir, op, operands)?)))
    }

    fn decide(&self, symbol: Symbol) -> Result<Scalar, Stop> {
        self.serve(|| {
            let Session { numbers, paths, solver, .. } = &*self.session;
            let number = numbers.symbol(symbol);
            self.outside_cases()?;
            if let Sort::Float(_) = number.sort {
                return Err(Stop::unsupported("control that depends on a float"));
            }
            paths.borrow_mut().decide(&numbers.terms, &mut solver.borrow_mut(), number)
        })
    }

    fn merges(&self) -> bool {
        self.session.merges.get()
    }

    fn suppose(&self, symbol: Symbol, case: &Case) -> Result<Option<Datum>, Stop> {
        self.serve(|| {
            let numbers = &self.session.numbers;
            let t = &numbers.terms;
            self.session.has_merged.set(true);
            if self.guards.borrow().len() >= MAX_CASE_DEPTH {
                return Err(Stop::unsupported("cases that nest too deeply"));
            }
            let number = numbers.symbol(symbol);
            let [value, poison] =
                [number.value, number.poison].map(|it| self.session.paths.borrow().restrict(t, it));
            let condition = match case {
                Case::Is(Scalar::Int(int)) => {
                    t.and(t.not(poison), t.eq(value, t.constant(int.clone())))
                }
                Case::Is(_) => poison,
                &Case::Outside(size) => {
                    t.not(t.or(poison, t.less(value, t.like(value, size), Sign::Unsigned)))
                }
            };
            let guard = t.and(self.guard(), condition);
            if guard == t.bool(false) {
                return Ok(None);
            }
            self.guards.borrow_mut().push(guard);
            Ok(Some(numbers.datum(numbers.exact(Sort::Int(1), condition))))
        })
    }

    fn conclude(&self, is_undefined: bool) {
        self.undefined_if(self.session.numbers.terms.bool(is_undefined));
        self.guards.borrow_mut().pop();
    }

    fn load(&self, place: Place) -> Result<Datum, Stop> {
        self.serve(|| {
            let start = self.start(place)?;
            element_from(place.element, |sort, byte| {
                Ok(self.session.numbers.datum(self.load_lane(place.buffer, start + byte, sort)?))
            })
        })
    }

    fn store(&self, place: Place, datum: &Datum) -> Result<(), Stop> {
        self.serve(|| {
            let start = self.start(place)?;
            for (index, (sort, byte)) in lanes_of(place.element)?.into_iter().enumerate() {
                let number =
                    self.session.numbers.number(&lane_of(place.element, datum, index)?, sort)?;
                self.store_lane(place.buffer, start + byte, number)?;
            }
            Ok(())
        })
    }

    fn free(&self, buffer: i64) -> Result<(), Stop> {
        self.serve(|| {
            if self.touch(buffer, 0, Access::Free).is_some() {
                return Err(Stop::unsupported("freeing a buffer that others may overlap"));
            }
            self.outside_cases()
        })
    }

    fn parallel(&self, progress: Parallel) {
        let mut loops = self.loops.borrow_mut();
        match progress {
            Parallel::Begin => loops.push(ParallelLoop::default()),
            Parallel::Iteration => loops.last_mut().expect("a loop has begun").iteration += 1,
            Parallel::End => _ = loops.pop(),
        }
    }
}
