//! What the ops do when they run. `scf.execute_region` runs through `RegionFlow`.

use xopt_interp::{Combine, Datum, Execute, Machine, Stop};
use xopt_ir::prelude::*;

use crate::{For, Forall, If, IndexSwitch, Parallel, While};

/// Runs one of an op's regions, unless it is empty, for the op's results.
fn run_choice(op: Op, ir: &Ir, m: &mut Machine, region: usize) -> Result<(), Stop> {
    let Some(block) = ir.entry_block(ir.region(op, region)) else { return Ok(()) };
    let results = m.run(block, [])?;
    m.set_results(op, results)
}

#[interface]
impl Execute for If {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let region = usize::from(m.int(self.condition(ir))?.is_zero());
        run_choice((*self).into(), ir, m, region)
    }
}

#[interface]
impl Execute for IndexSwitch {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let cases = self.cases(ir).iter().map(|&case| Int::new(64, case));
        let region = self.region_for(ir, m.int_among(self.arg(ir), cases)?.to_i64().unwrap_or(0));
        run_choice((*self).into(), ir, m, region)
    }
}

#[interface]
impl Execute for For {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let upper = m.int(self.upper_bound(ir))?;
        let sign = self.sign(ir);
        let body = self.body(ir);
        let is_inside = |iv: &Int| iv.compare(&upper, sign).is_lt();
        let mut next = Some(m.int(self.lower_bound(ir))?).filter(is_inside);
        let mut carried = m.get_all(&self.inits(ir));
        if next.is_none() {
            return m.set_results(*self, carried);
        }
        let step = m.int(self.step(ir))?;
        if step.is_zero() || sign == Sign::Signed && step.is_negative() {
            return Err(Stop::undefined("the step is not positive"));
        }
        while let Some(iv) = next {
            next = iv.checked_add(&step, sign).filter(is_inside);
            carried = m.run(body, std::iter::once(Datum::from(iv)).chain(carried.drain(..)))?;
        }
        m.set_results(*self, carried)
    }
}

#[interface]
impl Execute for While {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let before = self.before(ir);
        let after = self.after(ir);
        let mut carried = m.get_all(&self.inits(ir));
        loop {
            let mut passed = m.run(before, carried)?;
            if m.decide(&passed.remove(0))?.is_zero() {
                return m.set_results(*self, passed);
            }
            carried = m.run(after, passed)?;
        }
    }
}

#[interface]
impl Execute for Parallel {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lower = m.indices(&self.lower_bounds(ir))?;
        let upper = m.indices(&self.upper_bounds(ir))?;
        let steps = m.indices(&self.steps(ir))?;
        let mut totals = m.get_all(&self.inits(ir));
        let body = self.body(ir);
        let reductions = self.reduce_op(ir).reductions(ir);
        m.parallel_loop([&lower, &upper, &steps], |m, ivs| {
            let parts = m.run(body, ivs)?;
            for ((total, part), &reduction) in totals.iter_mut().zip(parts).zip(&reductions) {
                *total = m.run(reduction, [total.clone(), part])?.remove(0);
            }
            Ok(())
        })?;
        m.set_results(*self, totals)
    }
}

#[interface]
impl Execute for Forall {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lower =
            m.mixed_indices(self.static_lower_bounds(ir), &self.dynamic_lower_bounds(ir))?;
        let upper =
            m.mixed_indices(self.static_upper_bounds(ir), &self.dynamic_upper_bounds(ir))?;
        let steps = m.mixed_indices(self.static_steps(ir), &self.dynamic_steps(ir))?;
        let outputs = m.get_all(&self.outputs(ir));
        let results = self.outputs(ir).into_iter().map(|output| m.take_tensor(*self, output));
        let mut results = results.collect::<Result<Vec<_>, _>>()?;
        let shared = self.shared_args(ir);
        let writer = |op| {
            let combine = ir.interface::<dyn Combine>(op)?;
            let result = shared.iter().position(|&arg| arg == combine.destination(ir))?;
            Some((combine, result))
        };
        let writers: Option<Vec<_>> = self.combining_ops(ir).into_iter().map(writer).collect();
        let writers = writers.ok_or_else(|| Stop::unsupported("it combines in an unknown way"))?;
        m.parallel_loop([&lower, &upper, &steps], |m, ivs| {
            m.run(self.body(ir), ivs.into_iter().chain(outputs.clone()))?;
            writers
                .iter()
                .try_for_each(|(writer, result)| writer.combine(ir, m, &mut results[*result]))
        })?;
        m.set_results(*self, results.into_iter().map(Datum::from))
    }
}
