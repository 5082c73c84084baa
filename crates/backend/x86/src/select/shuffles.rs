//! Shuffles. A few shapes have an instruction of their own; the rest take a table of indices.

use regalloc2::VReg;
use xopt_ir::prelude::{Type, Value};
use xopt_llvm_dialect::{InsertElement, ShuffleVector};

use super::steps::{Input, named};
use super::{Covered, Selector, is_mask, lane_bytes, letter, vector_size};
use crate::Level;
use crate::encode::Address;

/// For each lane of a register, the source and the lane of that which it takes, unless it does not matter.
#[derive(Clone)]
struct Picks {
    lanes: Vec<Option<(usize, usize)>>,
    /// The bytes in a lane.
    lane: usize,
}

impl Picks {
    fn size(&self) -> u8 {
        (self.lanes.len() * self.lane) as u8
    }

    /// Whether each lane that matters is as `wanted` has it.
    fn is(&self, wanted: impl Fn(usize) -> (usize, usize)) -> bool {
        self.lanes.iter().enumerate().all(|(at, lane)| lane.is_none_or(|it| it == wanted(at)))
    }

    /// The same in lanes twice as wide, if pairs stay together.
    fn widened(&self) -> Option<Picks> {
        let merge = |pair: &[Option<(usize, usize)>]| match *pair {
            [None, None] => Some(None),
            [Some((source, low)), high]
                if low % 2 == 0 && high.is_none_or(|it| it == (source, low + 1)) =>
            {
                Some(Some((source, low / 2)))
            }
            [None, Some((source, high))] if high % 2 == 1 => Some(Some((source, high / 2))),
            _ => None,
        };
        Some(Picks {
            lanes: self.lanes.chunks(2).map(merge).collect::<Option<_>>()?,
            lane: 2 * self.lane,
        })
    }

    /// The same in narrower lanes.
    fn narrowed(&self, lane: usize) -> Picks {
        let parts = self.lane / lane;
        let split = |pick: Option<(usize, usize)>| {
            (0..parts).map(move |part| pick.map(|(source, at)| (source, at * parts + part)))
        };
        Picks { lanes: self.lanes.iter().copied().flat_map(split).collect(), lane }
    }

    /// A vector of a number for each lane.
    fn table(&self, number: impl Fn(usize, usize) -> usize) -> Vec<u8> {
        let bytes = |pick: &Option<(usize, usize)>| {
            pick.map_or(0, |it| number(it.0, it.1)).to_le_bytes().into_iter().take(self.lane)
        };
        self.lanes.iter().flat_map(bytes).collect()
    }
}

impl Selector<'_> {
    /// The number that a shuffle puts in every lane, if it is one that was just inserted.
    pub(super) fn splat_source(&self, op: ShuffleVector) -> Option<Value> {
        let ir = self.ir;
        let insert = ir.defined_by::<InsertElement>(op.v1(ir))?;
        let position = ir.const_i64(insert.position(ir))?;
        op.mask(ir).iter().all(|&lane| lane == position || lane < 0).then(|| insert.value(ir))
    }

    pub(super) fn shuffle_op(&mut self, op: ShuffleVector) -> Covered {
        let ir = self.ir;
        let ty = ir.ty(op.result(ir));
        let mask = op.mask(ir);
        let count = ir.ty(op.v1(ir)).lane_count();
        let lane =
            if is_mask(ty) { self.working_lane(count.max(mask.len())) } else { lane_bytes(ty) };
        let result = match self.splat_source(op) {
            Some(number) => {
                let source = match self.foldable_load(number) {
                    Some(pointer) => self.address(pointer)?.into(),
                    None => self.in_first_lane(number)?.into(),
                };
                self.compute(
                    named(&["vpbroadcast", letter(lane)], vector_size(mask.len() * lane)),
                    &[source],
                )?
            }
            None => self.shuffle_values([op.v1(ir), op.v2(ir)], mask, lane)?,
        };
        if is_mask(ty) { self.lanes_to_mask(result, mask.len(), lane) } else { Ok(result) }
    }

    fn shuffle_values(&mut self, values: [Value; 2], mask: &[i64], lane: usize) -> Covered {
        let ty = self.ir.ty(values[0]);
        let count = ty.lane_count();
        let mut used = Vec::new();
        let mut lanes = vec![None; usize::from(vector_size(count.max(mask.len()) * lane)) / lane];
        for (at, pick) in mask
            .iter()
            .enumerate()
            .filter_map(|(at, &pick)| Some((at, usize::try_from(pick).ok()?)))
        {
            let value = values[pick / count];
            if !used.contains(&value) {
                used.push(value);
            }
            lanes[at] = Some((usize::from(used[0] != value), pick % count));
        }
        let mut sources = Vec::new();
        for value in used {
            let register = self.register(value)?;
            sources.push(if is_mask(ty) {
                self.mask_to_lanes(register, count, lane)?
            } else {
                register
            });
        }
        let mut picks = Picks { lanes, lane };
        self.function.vector_bytes = self.function.vector_bytes.max(picks.size());
        while let Some(wider) = picks.widened() {
            picks = wider;
        }
        match sources[..] {
            [] => self.zero(),
            [only] if picks.is(|at| (0, at)) => Ok(only),
            _ if picks.lane >= 16
                && let Some(result) = self.by_parts(&sources, &picks)? =>
            {
                Ok(result)
            }
            _ => self.by_lanes(&sources, &picks.narrowed(picks.lane.min(8))),
        }
    }

    /// One that moves parts of 16 or 32 bytes whole.
    fn by_parts(&mut self, sources: &[VReg], picks: &Picks) -> Covered<Option<VReg>> {
        let size = picks.size();
        let result = match picks.lanes[..] {
            [Some((_, number)), ref rest @ ..] if rest.iter().all(Option::is_none) => {
                self.part(sources[0], size, picks.lane, number)?
            }
            [None | Some((0, 0)), Some((source, 0))] => {
                self.with_part(sources[0], size, picks.lane, 1, sources[source].into())?
            }
            _ if self.level == Level::Avx2 => {
                let control = picks
                    .lanes
                    .iter()
                    .rev()
                    .fold(0, |all, it| all << 4 | it.map_or(0, |(source, at)| 2 * source + at));
                self.compute(
                    named(&["vperm2f128"], size).with(control as i32),
                    &[sources[0].into(), sources[sources.len() - 1].into()],
                )?
            }
            _ => {
                // The low half of the result comes from one source, and the high half from one.
                let parts = picks.narrowed(16).lanes;
                let halves = parts.chunks(parts.len() / 2).map(|half| {
                    let source = half.iter().flatten().next().map_or(0, |it| it.0);
                    half.iter()
                        .flatten()
                        .all(|it| it.0 == source)
                        .then(|| Input::from(sources[source]))
                });
                let Some(inputs) = halves.collect::<Option<Vec<_>>>() else { return Ok(None) };
                let control = parts
                    .iter()
                    .rev()
                    .fold(0, |all, it| all * parts.len() + it.map_or(0, |it| it.1));
                self.compute(named(&["vshuff64x2"], size).with(control as i32), &inputs)?
            }
        };
        Ok(Some(result))
    }

    fn by_lanes(&mut self, sources: &[VReg], picks: &Picks) -> Covered {
        let size = picks.size();
        let count = picks.lanes.len();
        let int = letter(picks.lane);
        if picks.is(|_| (0, 0)) {
            return self.compute(named(&["vpbroadcast", int], size), &[sources[0].into()]);
        }
        let last = sources.len() - 1;
        let per_chunk = 16 / picks.lane;
        for order in [[0, last], [last, 0]] {
            let inputs = order.map(|it| Input::from(sources[it]));
            for (half, name) in [(0, "vpunpckl"), (per_chunk / 2, "vpunpckh")] {
                if picks.is(|at| (order[at % 2], at - at % per_chunk + half + at % per_chunk / 2)) {
                    return self.compute(
                        named(
                            &[name, ["bw", "wd", "dq", "qdq"][picks.lane.ilog2() as usize]],
                            size,
                        ),
                        &inputs,
                    );
                }
            }
            let shift = (1..count)
                .find(|shift| picks.is(|at| (order[(at + shift) / count], (at + shift) % count)));
            if let Some(shift) = shift.filter(|_| self.level == Level::Avx512 && picks.lane >= 4) {
                return self.compute(
                    named(&["valign", int], size).with(shift as i32),
                    &[inputs[1], inputs[0]],
                );
            }
        }
        match (self.level, sources) {
            (Level::Avx512, &[only]) if picks.lane >= 2 && size > 16 => {
                let table = self.constant_vector(&picks.table(|_, at| at))?;
                self.compute(named(&["vperm", int], size), &[table.into(), only.into()])
            }
            (Level::Avx512, &[a, b]) if picks.lane >= 2 => {
                let table = self.constant_vector(&picks.table(|source, at| source * count + at))?;
                self.update(named(&["vpermi2", int], size), table, &[a.into(), b.into()])
            }
            _ if size == 16 => self.by_bytes(sources, &picks.narrowed(1)),
            (Level::Avx2, _) if picks.lane >= 4 => self.by_words(sources, &picks.narrowed(4)),
            _ => self.through_memory(sources, picks),
        }
    }

    /// Within 16 bytes. An index with its top bit set gives zero.
    fn by_bytes(&mut self, sources: &[VReg], picks: &Picks) -> Covered {
        let mut parts = Vec::new();
        for (own, &source) in sources.iter().enumerate() {
            let table =
                self.pooled(&picks.table(|source, at| if source == own { at } else { 0x80 }));
            parts.push(self.compute(named(&["vpshufb"], 16), &[source.into(), table.into()])?);
        }
        if let [a, b] = parts[..] {
            self.compute(named(&["vorps"], 16), &[a.into(), b.into()])
        } else {
            Ok(parts[0])
        }
    }

    /// Eight lanes of four bytes.
    fn by_words(&mut self, sources: &[VReg], picks: &Picks) -> Covered {
        let mut parts = Vec::new();
        for (own, &source) in sources.iter().enumerate() {
            let stays = picks
                .lanes
                .iter()
                .enumerate()
                .all(|(at, it)| it.is_none_or(|it| it.0 != own || it.1 == at));
            parts.push(if stays {
                source
            } else {
                let table = self.constant_vector(&picks.table(|_, at| at))?;
                self.compute(named(&["vpermd"], 32), &[table.into(), source.into()])?
            });
        }
        let [a, b] = parts[..] else { return Ok(parts[0]) };
        let control =
            picks.lanes.iter().rev().fold(0, |all, it| all << 1 | it.map_or(0, |it| it.0 as i32));
        self.compute(named(&["vpblendd"], 32).with(control), &[a.into(), b.into()])
    }

    fn through_memory(&mut self, sources: &[VReg], picks: &Picks) -> Covered {
        let size = usize::from(picks.size());
        let whole = Type::vector(&[size as i64], Type::I8);
        let lane = Type::int(8 * picks.lane as u32);
        let start = self.reserve(3 * size, 16)?;
        let place = |vector: usize, at: usize| Address {
            displacement: start.displacement + (vector * size + at * picks.lane) as i32,
            ..start
        };
        for (number, &source) in sources.iter().enumerate() {
            self.store(whole, source, place(number, 0))?;
        }
        for (to, (source, from)) in
            picks.lanes.iter().enumerate().filter_map(|(to, it)| Some((to, (*it)?)))
        {
            let number = self.load(lane, place(source, from))?;
            self.store(lane, number, place(2, to))?;
        }
        self.load(whole, place(2, 0))
    }
}
