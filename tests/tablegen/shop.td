include "ods.td"

def Shop : Dialect {
  let name = "shop";
  let summary = "Goods and their prices.";
}

def Shop_Price : TypeDef<Shop, "PriceType", "price"> {
  let parameters = (ins "::mlir::Type":$amount, Parameter<"unsigned", "2">:$digits);
  let assemblyFormat = "`<` $amount (`,` $digits^)? `>`";
}
def Shop_Box : TypeDef<Shop, "BoxType", "box"> { let hasCustomAssemblyFormat = true; }
def Shop_Maker : TypeDef<Shop, "MakerType", "maker"> {
  let parameters = (ins "::llvm::ArrayRef<::mlir::Type>":$parts, "::mlir::Type":$product);
  let assemblyFormat = "`<` `(` $parts `)` ` ` $product `>`";
}
def Shop_Rounding : EnumAttrInfo<Shop, "Rounding", [Case<"up", 0>, Case<"down", 1>, Case<"half-even", 2>]>;
def Shop_Days : EnumInfo<Shop, "Days", [Case<"sat", 1>, Case<"sun", 2>]> { string separator = "|"; }
def Shop_Offer : AttrDef<Shop, "OfferAttr", "offer"> {
  let parameters = (ins "int":$percent, Parameter<"Days", "Days::SAT">:$days);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Positive : Wrapped<I32Attr, And<[I32Attr.predicate, CPred<"cast<IntegerAttr>($_self).getInt() > 0">]>> {
  let summary = "a positive count";
}
def Fragile : TypeConstraint<And<[Isa<"::mlir::IntegerType">, CPred<"::shop::isFragile($_self)">]>, "fragile">;
def Sturdy : TypeConstraint<Neg<CPred<"::shop::isFragile($_self)">>, "sturdy">;

def Shop_DiscountOp : Op<Shop, "discount", [Pure, AllTypesMatch<["price", "result"]>]> {
  let summary = "Lowers a price.";
  let arguments = (ins Shop_Price:$price, Shop_Offer:$offer,
                       DefaultValuedAttr<Shop_Rounding, "::shop::Rounding::DOWN">:$rounding);
  let results = (outs Shop_Price:$result);
  let assemblyFormat = "$price `by` $offer (`round` $rounding^)? attr-dict `:` type($price)";
  let hasFolder = true;
}
def Shop_AmountOp : Op<Shop, "amount", [NoMemoryEffect, TypesMatchWith<"it gives the price's amount", "price", "result",
                                                            "::llvm::cast<PriceType>($_self).getAmount()">]> {
  let arguments = (ins Shop_Price:$price);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$price attr-dict `:` type(operands)";
}
def Shop_MakeOp : Op<Shop, "make", [TypesMatchWith<"it has the parts", "maker", "parts",
                                                   "::llvm::cast<MakerType>($_self).getParts()">]> {
  let arguments = (ins Shop_Maker:$maker, Variadic<AnyType>:$parts);
  let results = (outs I16:$count);
  let assemblyFormat = "$maker `(` $parts `)` attr-dict `:` qualified(type($maker))";
}
def Shop_CountOp : Op<Shop, "count"> {
  let arguments = (ins Arg<TensorOf<I16>, [Effect<"Read">]>:$stock, Positive:$step);
  let results = (outs I32:$result);
  let assemblyFormat = "$stock `step` $step attr-dict `:` type($stock)";
}
def Shop_RingOp : Op<Shop, "ring", [SideEffectsTraitBase<[Effect<"Write">]>]> {
  let assemblyFormat = "attr-dict";
}

def Shop_CloseOp : Op<Shop, "close", [Native<"IsTerminator">, Native<"HasParent<AisleOp>::Impl">]>;
def Shop_AisleOp : Op<Shop, "aisle", [Native<"SymbolOpInterface">,
                                      Native<"SingleBlockImplicitTerminator<CloseOp>::Impl">]> {
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region Constraint<CPred<"::llvm::hasNItemsOrMore($_self, 1)">, "a block">:$body);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $body";
}
def Shop_VisitOp : Op<Shop, "visit"> {
  let arguments = (ins FlatSymbolRefAttr:$aisle);
  let assemblyFormat = "$aisle attr-dict";
}

// These need C++.
def Shop_WrapOp : Op<Shop, "wrap", [Pure, Native<"MemoryEffectOpInterface">]> {
  let arguments = (ins Fragile:$item, Sturdy:$paper);
  let results = (outs Shop_Box:$box);
  let assemblyFormat = "custom<Layers>($item, $paper) attr-dict `:` type(operands) `->` type($box)";
  let hasVerifier = true;
}
def Shop_OpenOp : Op<Shop, "open", [Pure, Native<"InferTypeOpInterface">]> {
  let arguments = (ins Shop_Box:$box);
  let results = (outs AnyType:$item);
  let assemblyFormat = "$box attr-dict `:` type($box)";
}
def Shop_HaggleOp : Op<Shop, "haggle"> { let hasCustomAssemblyFormat = true; }
def Shop_DropOp : Op<Shop, "drop"> {
  let arguments = (ins Shop_Box:$box);
  let assemblyFormat = "$box attr-dict `:` type($box)";
}
