// Stands in for MLIR's own files, so that the tests need no LLVM: the classes and fields that xopt reads.

#ifndef ODS
#define ODS

def ins;
def outs;
def region;

class Dialect {
  string name;
  string cppNamespace = "::" # name;
  string summary = "";
}

class Kind;
foreach how = ["And", "Or", "Not", "Concat", "SubstLeaves"] in def PredCombiner # how : Kind;
class Pred;
class CPred<string text> : Pred { string predExpr = "(" # text # ")"; }
class Combined<string how, list<Pred> parts> : Pred {
  Kind kind = !cast<Kind>("PredCombiner" # how);
  list<Pred> children = parts;
}
class And<list<Pred> parts> : Combined<"And", parts>;
class Or<list<Pred> parts> : Combined<"Or", parts>;
class Neg<Pred part> : Combined<"Not", [part]>;
class SubstLeaves<string old, string new, Pred part> : Combined<"SubstLeaves", [part]> {
  string pattern = old;
  string replacement = new;
}
class Concat<string before, Pred part, string after> : Combined<"Concat", [part]> {
  string prefix = before;
  string suffix = after;
}
class Isa<string cpp> : CPred<"::llvm::isa<" # cpp # ">($_self)">;

class Constraint<Pred test, string words> {
  Pred predicate = test;
  string summary = words;
}
class TypeConstraint<Pred test, string words> : Constraint<test, words> { string builderCall; }
class Variadic<TypeConstraint item> : TypeConstraint<item.predicate, ""> { TypeConstraint baseType = item; }
class Optional<TypeConstraint item> : TypeConstraint<item.predicate, ""> { TypeConstraint baseType = item; }
class I<int width> : TypeConstraint<CPred<"$_self.isSignlessInteger(" # width # ")">, "i" # width> {
  let builderCall = "$_builder.getIntegerType(" # width # ")";
}
def AnyType : TypeConstraint<CPred<"true">, "any type">;
def I16 : I<16>;
def I32 : I<32>;
class TensorOf<TypeConstraint item> : TypeConstraint<
  And<[Isa<"::mlir::TensorType">,
       Concat<"[](::mlir::Type it) { return ", SubstLeaves<"$_self", "it", item.predicate>,
              "; }(::llvm::cast<::mlir::ShapedType>($_self).getElementType())">]>,
  "tensor of " # item.summary>;

class Attr<Pred test, string words, string storage> : Constraint<test, words> {
  string storageType = storage;
  string constBuilderCall;
  string defaultValue;
  TypeConstraint valueType;
  bit isOptional = false;
  Attr baseAttr;
}
class Wrapped<Attr base, Pred test = base.predicate> : Attr<test, base.summary, base.storageType> {
  let constBuilderCall = base.constBuilderCall;
  let valueType = base.valueType;
  let baseAttr = base;
}
class DefaultValuedAttr<Attr base, string value> : Wrapped<base> { let defaultValue = value; }
class IntAttr<I type> : Attr<
    And<[Isa<"::mlir::IntegerAttr">,
         SubstLeaves<"$_self", "::llvm::cast<::mlir::IntegerAttr>($_self).getType()", type.predicate>]>,
    type.summary # " attribute", "::mlir::IntegerAttr"> {
  let valueType = type;
  let constBuilderCall = "$_builder.getIntegerAttr(" # type.builderCall # ", $0)";
}
def I32Attr : IntAttr<I32>;
def SymbolNameAttr : Attr<Isa<"::mlir::StringAttr">, "string attribute", "::mlir::StringAttr">;
def FlatSymbolRefAttr : Attr<Isa<"::mlir::FlatSymbolRefAttr">, "symbol", "::mlir::FlatSymbolRefAttr">;

class Case<string word, int number> {
  string symbol = !toupper(word);
  string str = word;
  int value = number;
}
class EnumInfo<Dialect d, string name, list<Case> cases> {
  string className = name;
  string cppType = d.cppNamespace # "::" # name;
  list<Case> enumerants = cases;
  int bitwidth = 32;
}
class EnumAttrInfo<Dialect d, string name, list<Case> cases>
    : EnumInfo<d, name, cases>, Attr<Isa<cppType # "Attr">, name, cppType # "Attr"> {
  bit genSpecializedAttr = true;
  let constBuilderCall = storageType # "::get($_builder.getContext(), $0)";
}

class Parameter<string cpp, string value> {
  string cppType = cpp;
  string defaultValue = value;
}
class AttrOrTypeDef<Dialect d, string cpp, string word> {
  Dialect dialect = d;
  string cppClassName = cpp;
  string cppType = d.cppNamespace # "::" # cpp;
  string mnemonic = word;
  dag parameters = (ins);
  string assemblyFormat;
  bit hasCustomAssemblyFormat = false;
}
class TypeDef<Dialect d, string cpp, string word>
  : AttrOrTypeDef<d, cpp, word>, TypeConstraint<Isa<cppType>, word>;
class AttrDef<Dialect d, string cpp, string word>
  : AttrOrTypeDef<d, cpp, word>, Attr<Isa<cppType>, word, cppType>;

class Trait;
class TraitList<list<Trait> all> : Trait { list<Trait> traits = all; }
class Native<string name> : Trait {
  string trait = name;
  string cppNamespace = "::mlir::OpTrait";
}
class PredTrait<string words, Pred test> : Trait, Constraint<test, words>;
class AllTypesMatch<list<string> names> : PredTrait<"the types match", ?> { list<string> values = names; }
class TypesMatchWith<string words, string from, string to, string how> : PredTrait<words,
    CPred<"std::equal_to<>()(" # !subst("$_self", "$" # from # ".getType()", how) # ", $" # to # ".getType())">> {
  string lhs = from;
  string rhs = to;
  string transformer = how;
}

class OnMemory { string baseEffectName = "::mlir::MemoryEffects::Effect"; }
class Effect<string name> : OnMemory { string effect = "::mlir::MemoryEffects::" # name; }
class SideEffectsTraitBase<list<Effect> all> : Trait, OnMemory { list<Effect> effects = all; }
def NoMemoryEffect : SideEffectsTraitBase<[]>;
def Pure : TraitList<[NoMemoryEffect, Native<"AlwaysSpeculatableImplTrait">]>;
class Arg<Constraint base, list<Effect> all> {
  Constraint constraint = base;
  list<Effect> decorators = all;
}

class Op<Dialect d, string name, list<Trait> all = []> {
  Dialect opDialect = d;
  string opName = name;
  string cppNamespace = d.cppNamespace;
  list<Trait> traits = all;
  string summary = "";
  dag arguments = (ins);
  dag results = (outs);
  dag regions = (region);
  string assemblyFormat;
  bit hasCustomAssemblyFormat = false;
  bit hasVerifier = false;
  bit hasFolder = false;
}

#endif
