//! `cf.switch`.

use std::cell::RefCell;
use std::ops::Range;

use xopt_ir::Branch;
use xopt_ir::prelude::*;

/// Goes to the block of the first case that equals an integer, or else to the default.
///
/// ```mlir
/// cf.switch %flag : i32, [default: ^other, 42: ^answer(%x : f32)]
/// ```
#[op(name = "cf.switch", traits(Pure, Terminator), parse = parse, print = print, verify = verify, custom_build)]
pub struct Switch {
    flag: Operand<AnyInt>,
    default_dest: Successor,
    default_operands: Operands<AnyType>,
    case_dests: Successors,
    case_operands: Operands<AnyType>,
    case_values: Option<AnyAttr>,
    case_operand_segments: I32Array,
}

/// One arm of a [`Switch`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The value that selects it.
    pub value: Int,
    /// Where it goes.
    pub dest: Block,
    /// What it passes there.
    pub operands: Values,
}

/// The parts of a list of cases as the op holds them.
struct Flat {
    dests: Vec<Block>,
    operands: Values,
    sizes: Vec<i64>,
    values: Option<Dense>,
}

fn flatten(ty: Type, cases: &[Case]) -> Flat {
    let values = cases.iter().map(|case| case.value.clone().into());
    let count = cases.len() as i64;
    Flat {
        dests: cases.iter().map(|case| case.dest).collect(),
        operands: cases.iter().flat_map(|case| case.operands.iter().copied()).collect(),
        sizes: cases.iter().map(|case| case.operands.len() as i64).collect(),
        values: (count > 0).then(|| Dense::new(Type::vector(&[count], ty), values)),
    }
}

impl Switch {
    /// Builds one at the cursor.
    pub fn build(
        ir: &mut Ir,
        flag: Value,
        default: Block,
        default_operands: &[Value],
        cases: &[Case],
    ) -> Switch {
        let Flat { dests, operands, sizes, values } = flatten(ir.ty(flag), cases);
        let values = values.map(|dense| ir.dense_attr(dense));
        Switch::build_bare(ir, flag, default, default_operands, &dests, &operands, &sizes)
            .set_case_values(ir, values)
    }

    pub(crate) fn case_value(self, ir: &Ir, index: usize) -> Option<Int> {
        self.case_values(ir)?.as_dense()?.get(index)?.into_int()
    }

    /// The successor that it takes for a value of the flag.
    pub(crate) fn successor_for(self, ir: &Ir, flag: &Int) -> usize {
        let is_taken = |&it: &usize| self.case_value(ir, it - 1).as_ref() == Some(flag);
        (1..ir.successors(self).len()).find(is_taken).unwrap_or(0)
    }

    /// Its cases, in order. Case `n` is successor `n + 1`.
    pub fn cases(self, ir: &Ir) -> Vec<Case> {
        let mut operands = self.case_operands(ir).into_iter();
        let case = |(index, (dest, &size)): (usize, (Block, &i64))| {
            let operands = operands.by_ref().take(size as usize).collect();
            Some(Case { value: self.case_value(ir, index)?, dest, operands })
        };
        let arms = self.case_dests(ir).into_iter().zip(self.case_operand_segments(ir));
        arms.enumerate().filter_map(case).collect()
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let flag = p.value()?;
    let ty_loc = p.loc();
    let ty = p.colon_type()?;
    let Some(width) =
        ty.int_width().filter(|&width| ty.is_int() && width <= xopt_ir::limits::CONSTANT_WIDTH)
    else {
        return Err(p.error_at(
            ty_loc,
            format_args!(
                "invalid kind of type specified: expected builtin.integer, but found '{ty}'"
            ),
        ));
    };
    [",", "[", "default", ":"].into_iter().try_for_each(|token| p.expect(token))?;
    let (default, default_operands) = p.successor_with_operands()?;
    let mut cases = Vec::new();
    while p.eat(",") {
        let loc = p.loc();
        let written = p.attr_of(Type::int(width.max(64) + 2))?.as_int();
        let written =
            written.filter(|it| it.width() > 1).ok_or_else(|| p.error("expected integer value"))?;
        let value = written.resize(width, Sign::Signed);
        let fits = |sign| value.resize(written.width(), sign) == written;
        if !fits(Sign::Signed) && !fits(Sign::Unsigned) {
            return Err(p.error_at(loc, format_args!("the case {written} does not fit '{ty}'")));
        }
        p.expect(":")?;
        let (dest, operands) = p.successor_with_operands()?;
        cases.push(Case { value, dest, operands });
    }
    p.expect("]")?;
    p.attr_dict(op)?;
    p.operands(op, &[flag], ty)?;
    let Flat { dests, operands, sizes, values } = flatten(ty, &cases);
    op.operands(&default_operands).operands(&operands).successors(&[default]).successors(&dests);
    op.attr("case_operand_segments", I32Array::to_attr(&sizes));
    if let Some(values) = values {
        op.attr("case_values", values);
    }
    Ok(())
}

fn print(op: Switch, ir: &Ir, p: &mut Printer) {
    let (flag, cases) = (op.flag(ir), op.cases(ir));
    p.text(" ").value(flag).text(" : ").ty(ir.ty(flag)).text(", [").newline();
    p.text("  default: ").successor_with_operands(op.default_dest(ir), &op.default_operands(ir));
    for case in &cases {
        // MLIR writes a case as unsigned, and reads it as an `i64`.
        let unsigned = case.value.to_u64().and_then(|it| i64::try_from(it).ok());
        let Some(value) = unsigned.or(case.value.to_i64()) else {
            p.use_generic_form(op);
            return;
        };
        p.text(",")
            .newline()
            .text("  ")
            .integer(value)
            .text(": ")
            .successor_with_operands(case.dest, &case.operands);
    }
    if !cases.is_empty() {
        p.newline();
    }
    p.text("]").attr_dict(op, &["case_values", "case_operand_segments"]);
}

fn verify(op: Switch, ir: &Ir) -> Result {
    let sizes = op.case_operand_segments(ir);
    let dests = op.case_dests(ir).len();
    let flag = ir.ty(op.flag(ir));
    let total = sizes.iter().sum::<i64>();
    let count = op.case_operands(ir).len();
    let is_counted = sizes.iter().all(|&size| size >= 0);
    ensure!(ir, op, is_counted, "'case_operand_segments' attribute cannot have negative elements");
    ensure!(
        ir,
        op,
        total == count as i64,
        "operand count ({count}) does not match with the total size ({total}) specified in attribute 'case_operand_segments'"
    );
    let mut values = 0;
    if let Some(attr) = op.case_values(ir) {
        let ty = attr.as_dense().map(|dense| dense.ty()).filter(|ty| ty.element().is_int());
        let text =
            "attribute 'case_values' failed to satisfy constraint: integer elements attribute";
        let ty = ty.ok_or_else(|| ir.error(op, text))?;
        ensure!(
            ir,
            op,
            ty.element() == flag,
            "'flag' type ('{flag}') should match case value type ('{}')",
            ty.element()
        );
        values = ty.element_count().unwrap_or(usize::MAX);
    }
    ensure!(
        ir,
        op,
        values == dests,
        "number of case values ({values}) should match number of case destinations ({dests})"
    );
    let has_sizes = sizes.len() == dests;
    ensure!(ir, op, has_sizes, "needs one entry in 'case_operand_segments' for each case");
    Ok(())
}

/// The sum of the first `count` sizes. Each successor of a large switch is asked about, so
/// the running sums of the last large list are kept.
fn sum_before(sizes: &'static [i64], count: usize) -> usize {
    thread_local! {
        static LAST: RefCell<(&'static [i64], Vec<i64>)> = const { RefCell::new((&[], Vec::new())) };
    }
    if count < 64 {
        return sizes[..count].iter().sum::<i64>() as usize;
    }
    LAST.with_borrow_mut(|(list, sums)| {
        if !std::ptr::eq(*list, sizes) {
            let running =
                sizes.iter().scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
            (*list, *sums) = (sizes, running.collect());
        }
        sums[count] as usize
    })
}

#[interface]
impl Branch for Switch {
    fn forwarded(&self, ir: &Ir, successor: usize) -> Range<usize> {
        let Some(case) = successor.checked_sub(1) else { return ir.operand_group(*self, 1) };
        let all = ir.operand_group(*self, 2);
        let sizes = self.case_operand_segments(ir);
        let start = all.start + sum_before(sizes, case);
        start..start + sizes[case] as usize
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        let mut cases = self.cases(ir);
        for (successor, values) in changes {
            match successor.checked_sub(1) {
                Some(case) => cases[case].operands = values.clone(),
                None => _ = self.set_default_operands(ir, values),
            }
        }
        let Flat { operands, sizes, .. } = flatten(ir.ty(self.flag(ir)), &cases);
        self.set_case_operands(ir, &operands).set_case_operand_segments(ir, &sizes);
    }

    fn taken(&self, ir: &Ir, constant: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        Some(self.successor_for(ir, &constant(self.flag(ir))?.as_int()?))
    }
}
