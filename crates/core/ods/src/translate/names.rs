//! Rust's names for what TableGen has named.

use rustc_hash::FxHashSet;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
    self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// What the macros add to a struct, beside its accessors.
const METHODS: &str = "at build clone into name new of try_build verify";

/// What Rust's prelude, xopt's and the fields of a definition use.
const TYPES: &str = "AffineExpr AffineKind AffineMap AffineOp AnyAttr AnyFloat AnyFunction AnyInt AnyMemRef \
    AnyType AnyVector Argument ArithFlags Attr AttrKind Bare Block Bodies Body BoolLike Box Clone Conversion \
    Converter Copy Default Defaulted Definition Dense Diagnostic DictionaryArray Dimension Dimensions Effect \
    EffectKind Effects Enum Err Execute Flag Flags Float FloatFormat FloatLike Fold Folded Folder From \
    FunctionType I1 I32 I32Array I64 I64Array Ident Index IndexAttr Int IntLike IntOrIndex IntegerSet Into Ir \
    Loc Machine Mapping MemoryEffects None Ok Op OpKind OpName OpState Operand Operands Operator Option Output \
    Outputs Parser PassCx Pattern Pipeline Point Printer Property Quotient Region Regions Result Rewritten \
    Rounding Scalar Self Show Sign Some Stop String Successor Successors SymbolName SymbolRef Trait Type \
    TypeConstraint TypeKind TypedAttr Types Undefined Update Use Value ValueName Values Vec";

/// The names that are taken in one scope.
pub(super) struct Names {
    taken: FxHashSet<String>,
    /// What goes before a name that is taken, and what goes after it.
    prefix: String,
    suffix: &'static str,
}

fn camel_case(name: &str) -> String {
    let capital = |word: &str| {
        let is_shouted = !word.contains(|it: char| it.is_ascii_lowercase());
        let rest = if is_shouted { word[1..].to_ascii_lowercase() } else { word[1..].into() };
        word[..1].to_ascii_uppercase() + &rest
    };
    name.split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(capital)
        .collect()
}

impl Names {
    fn new(words: &[&str], prefix: &str, suffix: &'static str) -> Names {
        let taken = words.iter().flat_map(|it| it.split_whitespace()).map(String::from).collect();
        Names { taken, prefix: camel_case(prefix), suffix }
    }

    pub(super) fn of_items(dialect: &str) -> Names {
        Names::new(&[TYPES], dialect, "")
    }

    pub(super) fn of_fields() -> Names {
        Names::new(&[KEYWORDS, METHODS], "", "_")
    }

    pub(super) fn of_cases() -> Names {
        Names::new(&["Self Value"], "", "Case")
    }

    /// Takes a name in `CamelCase`.
    pub(super) fn item(&mut self, name: &str) -> String {
        self.take(camel_case(name), "N")
    }

    /// Takes a name in `snake_case`.
    pub(super) fn field(&mut self, name: &str) -> String {
        let mut snake = String::new();
        let mut follows_lower = false;
        for letter in name.chars() {
            if letter.is_ascii_uppercase() && follows_lower {
                snake.push('_');
            }
            follows_lower = letter.is_ascii_lowercase() || letter.is_ascii_digit();
            snake.push(if letter.is_ascii_alphanumeric() {
                letter.to_ascii_lowercase()
            } else {
                '_'
            });
        }
        self.take(snake, "n")
    }

    /// `letter` goes before a name that begins with none.
    fn take(&mut self, mut name: String, letter: &str) -> String {
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            name.insert_str(0, letter);
        }
        let marked = format!("{}{name}{}", self.prefix, self.suffix);
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let mut candidates = [name.clone(), marked].into_iter().chain(numbered);
        candidates.find(|it| self.taken.insert(it.clone())).expect("numbers do not run out")
    }
}
