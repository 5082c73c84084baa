use xopt_ir::prelude::*;

macro_rules! ops {
    ($($name:ident: $format:literal;)*) => {$(
        #[op(name = "t.op", format = $format)]
        struct $name {
            input: Operand<I32>,
            more: Option<Operand<I32>>,
            result: Output<I32>,
        }
    )*};
}

ops! {
    NoDictionary: "$input $more";
    Missing: "$input attr-dict";
    Twice: "$input $more operands attr-dict";
    BareKeyword: "$input to $more attr-dict";
    TwoWords: "$input `up to` $more attr-dict";
    Unclosed: "$input `, $more attr-dict";
    ResultAsValue: "$input $more $result attr-dict";
    NoAnchor: "$input (`,` $more)? attr-dict";
    RequiredAnchor: "(`of` $input^)? $more attr-dict";
    RequiredInClause: "oilist(`a` $input | `b` $more) attr-dict";
    EarlyReference: "custom<Pair>(ref($more), $input) $more attr-dict";
    ForTypes: "struct(params) attr-dict";
}

#[op(name = "t.a", format = "$input attr-dict")]
struct UnknownType {
    input: Operand<AnyType>,
}

#[typedef(name = "t.c", format = "`<` $width attr-dict `>`")]
struct ForOps {
    width: u32,
}

fn main() {}
