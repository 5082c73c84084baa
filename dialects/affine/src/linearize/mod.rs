//! Converting between an index and its digits in a mixed radix.

mod rewrite;

use xopt_ir::define::{NativeForm, NativeProperty};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Speculation};

/// The radix of each digit. Only the first may be left out, and it affects no result.
pub(crate) type Basis = Vec<Option<Mixed>>;

fn padded(constants: &[i64], values: &[Value], digits: usize) -> Basis {
    let padding = (constants.len() < digits).then_some(None);
    padding.into_iter().chain(Mixed::join(constants, values).into_iter().map(Some)).collect()
}

fn unpadded(basis: &[Option<Mixed>]) -> (Vec<i64>, Values) {
    Mixed::split(&Vec::from_iter(basis.iter().flatten().copied()))
}

/// Splits an index into digits: `%r:2 = affine.delinearize_index %k into (4, %n) : index, index`.
#[op(
    name = "affine.delinearize_index",
    traits(NoMemoryEffect),
    format = "$linear_index `into` custom<DynamicIndexList>($dynamic_basis, $static_basis, Paren)
        attr-dict `:` type($multi_index)",
    verify = verify_delinearize
)]
pub struct DelinearizeIndex {
    linear_index: Operand<Index>,
    dynamic_basis: Operands<Index>,
    static_basis: I64Array,
    multi_index: Outputs<Index>,
}

impl DelinearizeIndex {
    /// The radix of each result. That of the first is `None` if it is not given.
    pub fn basis(self, ir: &Ir) -> Vec<Option<Mixed>> {
        padded(self.static_basis(ir), &self.dynamic_basis(ir), ir.results(self).len())
    }
}

fn verify_basis(op: Op, ir: &Ir, constants: &[i64], values: usize) -> Result {
    ensure!(
        ir,
        op,
        Mixed::count_dynamic(constants) == values,
        "mismatch between dynamic and static basis (kDynamic marker but no corresponding dynamic basis entry) -- this can only happen due to an incorrect fold/rewrite"
    );
    Ok(())
}

fn verify_delinearize(op: DelinearizeIndex, ir: &Ir) -> Result {
    let constants = op.static_basis(ir);
    let digits = ir.results(op).len();
    ensure!(
        ir,
        op,
        digits == constants.len() || digits == constants.len() + 1,
        "should return an index for each basis element and up to one extra index"
    );
    verify_basis(op.into(), ir, constants, op.dynamic_basis(ir).len())?;
    let are_positive = constants.iter().all(|&it| it > 0 || it == DYNAMIC);
    ensure!(ir, op, are_positive, "no basis element may be statically non-positive");
    Ok(())
}

#[interface]
impl Speculation for DelinearizeIndex {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        self.basis(ir).iter().skip(1).all(|radix| matches!(radix, Some(Mixed::Constant(_))))
    }
}

/// Whether each digit is promised to be within its radix, as a `bool`.
#[derive(Debug)]
pub enum Disjoint {}

impl Property for Disjoint {
    type Value<'a> = bool;
    const SUMMARY: &'static str = "unit attribute";

    fn from_attr(attr: Attr) -> Option<bool> {
        if attr == Attr::UNIT { Some(true) } else { bool::from_attr(attr) }
    }

    fn to_attr(is_disjoint: bool) -> Attr {
        if is_disjoint { Attr::UNIT } else { false.into() }
    }
}

/// Joins digits into an index: `%k = affine.linearize_index disjoint [%i, %j] by (4, %n) : index`.
#[op(
    name = "affine.linearize_index",
    traits(Pure),
    format = "(custom<DisjointKeyword>($disjoint)^)? ` ` `[` $multi_index `]` `by`
        custom<DynamicIndexList>($dynamic_basis, $static_basis, Paren)
        attr-dict `:` type($linear_index)",
    verify = verify_linearize
)]
pub struct LinearizeIndex {
    multi_index: Operands<Index>,
    dynamic_basis: Operands<Index>,
    static_basis: I64Array,
    #[default(false)]
    disjoint: Defaulted<Disjoint>,
    linear_index: Output<Index>,
}

impl LinearizeIndex {
    /// The radix of each digit. That of the first is `None` if it is not given.
    pub fn basis(self, ir: &Ir) -> Vec<Option<Mixed>> {
        padded(self.static_basis(ir), &self.dynamic_basis(ir), self.multi_index(ir).len())
    }
}

/// It is no `Flag`, since the generic form writes its absence as `false`.
struct DisjointKeyword;

impl DisjointKeyword {
    fn parse(p: &mut Parser) -> Result<bool> {
        Ok(p.eat("disjoint"))
    }

    fn print(p: &mut Printer, _: bool) {
        p.text("disjoint");
    }
}

fn verify_linearize(op: LinearizeIndex, ir: &Ir) -> Result {
    let constants = op.static_basis(ir);
    let digits = op.multi_index(ir).len();
    ensure!(
        ir,
        op,
        digits == constants.len() || digits == constants.len() + 1,
        "should be passed a basis element for each index except possibly the first"
    );
    verify_basis(op.into(), ir, constants, op.dynamic_basis(ir).len())
}

xopt_ir::register!(NativeProperty { dialect: "affine", name: "disjoint", form: NativeForm::Flag });
