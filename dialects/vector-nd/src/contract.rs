//! Products of vectors.

use xopt_ir::prelude::*;
use xopt_vector::CombiningKind;
use xopt_vector::support::{VectorWithDims, verify_same_element};

use crate::shapes::{Extent, Extents, extents, has_repeats, result_dims, vector_of};

/// What a dimension of a [`Contract`] does.
#[attribute(name = "vector.iterator_type", summary = "Iterator type")]
pub enum IteratorType {
    /// It is a dimension of the result.
    Parallel,
    /// It is summed over.
    Reduction,
}

/// Combines `acc` with the products of `lhs` and `rhs`, which are first converted to its element
/// type. Each lane takes its products in row-major order, and each step is rounded.
///
/// ```mlir
/// %c = vector.contract {indexing_maps = [#ik, #kj, #ij],
///                       iterator_types = ["parallel", "parallel", "reduction"]}
///     %a, %b, %acc : vector<2x4xf32>, vector<4x3xf32> into vector<2x3xf32>
/// ```
#[op(
    name = "vector.contract",
    traits(Pure),
    parse = parse_contract,
    print = print_contract,
    verify = verify_contract
)]
pub struct Contract {
    lhs: Operand<VectorWithDims>,
    rhs: Operand<VectorWithDims>,
    acc: Operand<AnyType>,
    /// From the iterators to the subscripts of each operand.
    indexing_maps: Vec<AffineMap>,
    iterator_types: Vec<IteratorType>,
    #[default(CombiningKind::Add)]
    kind: Defaulted<CombiningKind>,
    result: Output<AnyType>,
}

fn parse_contract(p: &mut Parser, op: &mut OpState) -> Result {
    let loc = p.loc();
    let traits = p.attr()?;
    let Some(iterators) = traits.get("iterator_types").and_then(Attr::as_array) else {
        return Err(p.error_at(loc, "expected \"iterator_types\" array attribute"));
    };
    let iterator = |attr: &Attr| {
        let cases = [IteratorType::Parallel, IteratorType::Reduction];
        let case = cases.into_iter().find(|case| *attr == Attr::string(case.keyword()));
        let case = case.or_else(|| IteratorType::from_attr(*attr));
        case.ok_or_else(|| p.error_at(loc, format_args!("unexpected iterator_type ({attr})")))
    };
    let iterators = iterators.iter().map(iterator).collect::<Result<Vec<_>>>()?;
    for &(name, value) in traits.as_dictionary().unwrap_or_default() {
        op.attr(name.as_bytes(), value);
    }
    op.attr("iterator_types", Vec::<IteratorType>::to_attr(iterators));
    let lhs = p.value()?;
    p.expect(",")?;
    let rhs = p.value()?;
    p.expect(",")?;
    let acc = p.value()?;
    p.attr_dict(op)?;
    // MLIR passes over any types after those of the factors.
    let [lhs_type, rhs_type, ..] = p.colon_types()?[..] else {
        return Err(p.error("expected the types of two factors"));
    };
    p.expect("into")?;
    let ty = p.ty()?;
    p.typed_operands(op.results(&[ty]), &[lhs, rhs, acc], &[lhs_type, rhs_type, ty])
}

fn print_contract(op: Contract, ir: &Ir, p: &mut Printer) {
    let names = ["indexing_maps", "iterator_types", "kind"];
    let words = op.iterator_types(ir).into_iter().map(|case| Attr::string(case.keyword()));
    let values = [
        Vec::<AffineMap>::to_attr(op.indexing_maps(ir)),
        Attr::array(&Vec::from_iter(words)),
        CombiningKind::to_attr(op.kind(ir)),
    ];
    let factors = [op.lhs(ir), op.rhs(ir)];
    p.text(" ").attr(Attr::dictionary(names.map(Ident::new).into_iter().zip(values)));
    p.text(" ").values(&factors).text(", ").value(op.acc(ir)).attr_dict(op, &names);
    p.text(" : ").types_of(&factors).text(" into ").ty(ir.ty(op.result(ir)));
}

impl Contract {
    /// For each operand, the iterator of each of its dimensions.
    pub(crate) fn iterators(self, ir: &Ir) -> Vec<Vec<usize>> {
        let of_map = |map| result_dims(map).into_iter().flatten().collect();
        self.indexing_maps(ir).into_iter().map(of_map).collect()
    }

    /// The extent of each iterator, from the last factor that has it.
    pub(crate) fn space(self, ir: &Ir) -> Extents {
        let mut space = smallvec![Extent::UNIT; self.iterator_types(ir).len()];
        for (operand, iterators) in self.iterators(ir)[..2].iter().enumerate() {
            for (&iterator, extent) in
                iterators.iter().zip(extents(ir.ty(ir.operand(self, operand))))
            {
                space[iterator] = extent;
            }
        }
        space
    }
}

fn verify_contract(op: Contract, ir: &Ir) -> Result {
    let element = ir.ty(op.lhs(ir)).element();
    ensure!(
        ir,
        op,
        element == ir.ty(op.rhs(ir)).element(),
        "failed to verify that lhs and rhs have same element type"
    );
    verify_same_element(op, ir, op.acc(ir), "third operand acc")?;
    let is_signless = !element.is_int() || element.is_signless();
    ensure!(ir, op, is_signless, "only supports signless integer types");
    verify_maps(op, ir)?;
    verify_shapes(op, ir)?;
    let suits = op.kind(ir).operator(ir.ty(op.result(ir)).lane()).is_some();
    ensure!(ir, op, suits, "unsupported contraction type");
    Ok(())
}

fn verify_maps(op: Contract, ir: &Ir) -> Result {
    let maps = op.indexing_maps(ir);
    let count = op.iterator_types(ir).len();
    ensure!(ir, op, maps.len() == 3, "expected an indexing map for each vector operand");
    for (index, (map, operand)) in maps.into_iter().zip(ir.operands(op)).enumerate() {
        let rank = extents(ir.ty(operand)).len();
        let iterators = result_dims(map);
        let fault = if map.symbols() > 0 {
            "have no symbols".into()
        } else if map.dims() != count {
            format!("have {count} number of inputs")
        } else if iterators.len() != rank {
            format!("have {rank} number of outputs")
        } else if iterators.contains(&None) || has_repeats(&iterators) {
            "be a projected permutation of its inputs".into()
        } else {
            continue;
        };
        return Err(ir.error(op, format_args!("expected indexing map {index} to {fault}")));
    }
    Ok(())
}

fn verify_shapes(op: Contract, ir: &Ir) -> Result {
    let iterators = op.iterators(ir);
    let kinds = op.iterator_types(ir);
    let space = op.space(ir);
    let is_shared = |it: &usize| iterators[0].contains(it) && iterators[1].contains(it);
    let is_contracting = |it: &usize| is_shared(it) && kinds[*it] == IteratorType::Reduction;
    let contracts = iterators[0].iter().any(is_contracting);
    ensure!(ir, op, contracts, "expected at least one contracting dimension pair");
    for (iterator, &size) in iterators[0].iter().zip(ir.ty(op.lhs(ir)).dims()) {
        let role = if is_contracting(iterator) { "contracting" } else { "batch" };
        ensure!(ir, op, space[*iterator].size == size, "invalid {role} dimension map");
    }
    let ty = ir.ty(op.result(ir));
    let is_scalar = iterators[..2].iter().flatten().all(is_contracting);
    let agrees = ty.is_vector() != is_scalar && ir.ty(op.acc(ir)) == ty;
    ensure!(ir, op, agrees, "invalid accumulator/result vector shape");
    ensure!(
        ir,
        op,
        (0..kinds.len()).all(|it| iterators[0].contains(&it) || iterators[1].contains(&it)),
        "expected all dimensions to be either a LHS or a RHS dimension"
    );
    let expected = Vec::from_iter(iterators[2].iter().map(|&it| space[it].size));
    ensure!(
        ir,
        op,
        is_scalar || expected == ty.dims(),
        "invalid accumulator/result vector shape, expected: '{}'",
        Type::vector(&expected, ty.element())
    );
    Ok(())
}

/// Each lane of `lhs` times each of `rhs`, or times a scalar, combined with `acc` if there is one.
/// A sum of floats is rounded once.
///
/// ```mlir
/// %c = vector.outerproduct %a, %b, %acc : vector<2xf32>, vector<3xf32>
/// ```
#[op(
    name = "vector.outerproduct",
    traits(Pure),
    parse = parse_outer,
    print = print_outer,
    verify = verify_outer
)]
pub struct OuterProduct {
    lhs: Operand<VectorWithDims>,
    rhs: Operand<AnyType>,
    acc: Option<Operand<VectorWithDims>>,
    #[default(CombiningKind::Add)]
    kind: Defaulted<CombiningKind>,
    result: Output<VectorWithDims>,
}

fn parse_outer(p: &mut Parser, op: &mut OpState) -> Result {
    let loc = p.loc();
    let operands = p.values()?;
    p.attr_dict(op)?;
    let lhs = p.colon_type()?;
    p.expect(",")?;
    let rhs = p.ty()?;
    if !(2..=3).contains(&operands.len()) {
        return Err(p.error_at(loc, "expected at least 2 operands, and at most 3"));
    }
    if !lhs.is_vector() {
        return Err(p.error_at(loc, "expected vector type for operand #1"));
    }
    let shape = Extents::from_iter([lhs, rhs].iter().flat_map(|&it| extents(it).first().copied()));
    let ty = vector_of(&shape, lhs.element());
    p.typed_operands(op.results(&[ty]), &operands, &[lhs, rhs, ty][..operands.len()])
}

fn print_outer(op: OuterProduct, ir: &Ir, p: &mut Printer) {
    let factors = [op.lhs(ir), op.rhs(ir)];
    p.text(" ").values(&factors);
    if let Some(acc) = op.acc(ir) {
        // The dictionary has the kind even if that is the default.
        let kind = (Ident::new("kind"), CombiningKind::to_attr(op.kind(ir)));
        let others = ir.discardable_attrs(op);
        p.text(", ").value(acc).text(" ").attr(Attr::dictionary([others, &[kind]].concat()));
        let names = Vec::from_iter(others.iter().map(|it| it.0.to_string()));
        p.attr_dict(op, &Vec::from_iter(names.iter().map(String::as_str).chain(["kind"])));
    } else {
        p.attr_dict(op, &["kind"]);
    }
    p.text(" : ").types_of(&factors);
}

fn verify_outer(op: OuterProduct, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.lhs(ir), "lhs operand")?;
    verify_same_element(op, ir, op.rhs(ir), "rhs operand")?;
    let lhs = ir.ty(op.lhs(ir));
    let rhs = ir.ty(op.rhs(ir));
    let ty = ir.ty(op.result(ir));
    let factors = if rhs.is_shaped() { &[lhs, rhs][..] } else { &[lhs] };
    for (number, factor) in (1..).zip(factors) {
        let is_row = extents(*factor).len() == 1;
        ensure!(ir, op, is_row, "expected 1-d vector for operand #{number}");
    }
    ensure!(ir, op, ty.dims().len() == factors.len(), "expected {}-d vector result", factors.len());
    for ((number, &factor), &size) in (1..).zip(factors).zip(ty.dims()) {
        ensure!(
            ir,
            op,
            factor.dims() == [size],
            "expected #{number} operand dim to match result dim #{number}"
        );
    }
    ensure!(
        ir,
        op,
        !rhs.is_vector() || !lhs.is_scalable() || rhs.is_scalable(),
        "expected either both or only #2 operand dim to be scalable"
    );
    let agrees = op.acc(ir).is_none_or(|acc| ir.ty(acc) == ty);
    ensure!(ir, op, agrees, "expected operand #3 of same type as result type");
    ensure!(ir, op, op.kind(ir).operator(ty.element()).is_some(), "unsupported outerproduct type");
    Ok(())
}
