//! The names that the manual of the last release shows, as links. `cargo doc` fails if one is gone.
//!
//! The tests beside this run that manual's code and example dialect, unchanged.
//!
//! [ir::Attr] [ir::Attr::poison] [ir::Attr::new] [ir::Attr::int] [ir::Attr::from_i64]
//! [ir::Attr::index] [ir::Attr::symbol] [ir::Attr::kind] [ir::Attr::ty] [ir::Attr::walk]
//! [ir::Block] [ir::Branch] [ir::Call] [ir::Diagnostic] [ir::Diagnostic::new]
//! [ir::Diagnostic::error] [ir::Diagnostic::and] [ir::Dominance] [ir::Dominance::new] [ir::Fold]
//! [ir::Folder] [ir::Folder::constant] [ir::Function] [ir::Ident] [ir::Ident::new] [ir::Int]
//! [ir::Int::new] [ir::Int::width] [ir::Int::to_i64] [ir::Int::is_zero] [ir::Int::is_negative]
//! [ir::Int::count_ones] [ir::Int::trailing_zeros] [ir::Int::compare] [ir::Int::min] [ir::Int::max]
//! [ir::Int::wrapping_add] [ir::Int::checked_sub] [ir::Int::and] [ir::Int::or] [ir::Int::xor]
//! [ir::Int::not] [ir::Int::shl] [ir::Ir] [ir::Ir::parse] [ir::Ir::write] [ir::Ir::is_speculatable]
//! [ir::Ir::is_pure] [ir::Ir::is_dead] [ir::Ir::ty] [ir::Ir::types_of] [ir::Ir::defined_by]
//! [ir::Ir::contains] [ir::Ir::name] [ir::Ir::cast] [ir::Ir::is] [ir::Ir::loc] [ir::Ir::results]
//! [ir::Ir::result] [ir::Ir::regions] [ir::Ir::region] [ir::Ir::attr] [ir::Ir::constant]
//! [ir::Ir::cursor] [ir::Ir::focus] [ir::Ir::at] [ir::Ir::build] [ir::Ir::last_op] [ir::Ir::ops]
//! [ir::Ir::args] [ir::Ir::new] [ir::Ir::root] [ir::Ir::error] [ir::Ir::emit] [ir::Ir::operands]
//! [ir::Ir::operand_types] [ir::Ir::replace_op] [ir::Ir::walk] [ir::Ir::verify] [ir::Loop]
//! [ir::Loop::trip_count] [ir::Op] [ir::Region] [ir::RegionFlow] [ir::Result] [ir::Rewritten]
//! [ir::Sign] [ir::Type] [ir::Type::new] [ir::Type::int] [ir::Type::function] [ir::Type::kind]
//! [ir::Type::is_float] [ir::Type::width] [ir::Type::repr] [ir::Type::vector] [ir::Type::tensor]
//! [ir::Type::memref] [ir::Type::element] [ir::Type::shape] [ir::TypeKind] [ir::Value]
//! [ir::attribute] [ir::fold] [ir::interface] [ir::op] [ir::pattern] [ir::trip_count] [ir::typedef]
//!
//! [pass::Analysis] [pass::Analysis::compute] [pass::Base] [pass::Base::of] [pass::Base::may_alias]
//! [pass::Conversion] [pass::Conversion::of] [pass::Conversion::map_type]
//! [pass::Conversion::split_type] [pass::Conversion::rule] [pass::Conversion::rename]
//! [pass::Conversion::full] [pass::Conversion::partial] [pass::Converter] [pass::Converter::types]
//! [pass::Converter::ty] [pass::Converter::value] [pass::Converter::operands]
//! [pass::Converter::inline] [pass::Dataflow] [pass::Dataflow::solve] [pass::Dataflow::fact]
//! [pass::Domain] [pass::Domain::unknown] [pass::Domain::constant] [pass::InferRanges]
//! [pass::IntRange] [pass::IntRange::full] [pass::IntRange::constant] [pass::IntRange::new]
//! [pass::IntRange::width] [pass::IntRange::min] [pass::IntRange::max] [pass::IntRange::contains]
//! [pass::IntRanges] [pass::MemoryUse] [pass::MemoryUse::of] [pass::MemoryUse::commutes_with]
//! [pass::PassCx] [pass::PassCx::analysis] [pass::PassCx::run] [pass::PassCx::count]
//! [pass::PassCx::remark] [pass::Pipeline] [pass::Pipeline::new] [pass::Pipeline::add]
//! [pass::Pipeline::is_empty] [pass::Pipeline::run] [pass::Provenance] [pass::Rewrite]
//! [pass::Rewrite::new] [pass::Rewrite::run] [pass::lower_to] [pass::pass]
//!
//! [interp::Checker] [interp::Checker::new] [interp::Checker::compare] [interp::Execute]
//! [interp::Execute::execute] [interp::Global] [interp::Machine] [interp::Machine::run]
//! [interp::Machine::get_all] [interp::Machine::int] [interp::Machine::index]
//! [interp::Machine::memref] [interp::Machine::set] [interp::Machine::set_results]
//! [interp::Machine::memory] [interp::Machine::print] [interp::Stop] [interp::Stop::poison]
//! [interp::run]
//!
//! [driver::main] [driver::run]
//!
//! [jit::Jit] [jit::Jit::new] [jit::Jit::call]
//!
//! [llvm::emit]
//!
//! [loops::Declined] [loops::Declined::new] [loops::Direction] [loops::Direction::of] [loops::Nest]
//! [loops::Nest::new] [loops::Nest::references] [loops::Nest::domain] [loops::Nest::budget]
//! [loops::Nest::dependences] [loops::Nest::distances] [loops::Reference]
//! [loops::Reference::buffer] [loops::footprint] [loops::trip_count_range]
//!
//! [presburger::Budget] [presburger::Budget::new] [presburger::Conjunction]
//! [presburger::Conjunction::remove_redundant] [presburger::Conjunction::gist]
//! [presburger::Conjunction::divisions] [presburger::Conjunction::project_out]
//! [presburger::Conjunction::is_empty] [presburger::Conjunction::sample]
//! [presburger::Conjunction::contains] [presburger::Conjunction::range]
//! [presburger::Conjunction::lexmin] [presburger::Conjunction::simplify]
//! [presburger::Conjunction::shadow] [presburger::Conjunction::nonnegative_forms]
//! [presburger::Relation] [presburger::Relation::new] [presburger::Relation::function]
//! [presburger::Relation::pairs] [presburger::Relation::coalesce] [presburger::Relation::inverse]
//! [presburger::Relation::domain] [presburger::Relation::range] [presburger::Relation::apply]
//! [presburger::Relation::then] [presburger::Relation::deltas] [presburger::Relation::lexmin]
//! [presburger::Relation::lexmax] [presburger::Set] [presburger::Set::new]
//! [presburger::Set::project_out] [presburger::Set::is_empty] [presburger::Set::sample]
//! [presburger::Set::contains] [presburger::Set::range] [presburger::Set::lexmin]
//! [presburger::Set::lexmax] [presburger::Set::disjoint] [presburger::Set::remove_redundant]
//! [presburger::Set::gist] [presburger::Set::simple_hull] [presburger::Set::coalesce]
//! [presburger::Unknown]
//!
//! [facts::Facts] [facts::Facts::assume] [facts::Facts::new] [facts::Facts::kind]
//! [facts::Facts::ty] [facts::Facts::args] [facts::Facts::leaf] [facts::Facts::int]
//! [facts::Facts::bounds] [facts::Facts::apply]
//!
//! [affine::For] [affine::For::build] [affine::For::iter_args] [affine::For::trip_count]
//! [affine::simplify]
//!
//! [arith::AddI] [arith::Constant] [arith::DivSI] [arith::DivUI] [arith::ExtSI] [arith::MulI]
//! [arith::NegF] [arith::ShLI] [arith::ShRSI] [arith::TruncI] [arith::constant] [arith::index]
//!
//! [func::Call] [func::Constant] [func::Func] [func::Func::define]
//!
//! [memref::Access] [memref::Access::buffer] [memref::Cast] [memref::Global]
//!
//! [scev::CountedLoop] [scev::LoopId] [scev::ScalarEvolution]
//! [scev::ScalarEvolution::is_recomputable] [scev::ScalarEvolution::expand]
//! [scev::ScalarEvolution::exprs_mut] [scev::ScalarEvolution::loops]
//! [scev::ScalarEvolution::unknown] [scev::ScalarEvolution::evolution]
//! [scev::ScalarEvolution::evolution_from] [scev::ScalarEvolution::trip_count]
//! [scev::ScalarEvolution::exit_counts] [scev::ScalarEvolution::range]
//! [scev::ScalarEvolution::decide] [scev::ScalarEvolution::is_invariant]
//! [scev::ScalarEvolution::stride] [scev::ScalarEvolution::new] [scev::ScalarEvolution::keep]
//!
//! [scf::For] [scf::For::build] [scf::For::iter_args] [scf::For::trip_count] [scf::For::sign]
//!
//! [stmt::emit] [stmt::read]

#[cfg(doc)]
use xopt::*;
