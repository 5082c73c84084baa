//! Debug information, as DWARF has it.

use xopt_ir::prelude::*;

use crate::properties::*;
use crate::{EmissionKind, NameTableKind};

records! {
    /// One source file, as it was compiled.
    DiCompileUnit = "llvm.di_compile_unit" as "di_compile_unit" {
        id: DistinctAttr,
        #[name = "sourceLanguage"] source_language: DwarfLanguage,
        file: DiFile,
        producer: Option<Ident>,
        #[name = "isOptimized"] is_optimized: bool,
        #[name = "emissionKind"] emission_kind: EmissionKind,
        #[default(NameTableKind::Default)] #[name = "nameTableKind"] name_table_kind: Defaulted<NameTableKind>,
        #[name = "splitDebugFilename"] split_debug_filename: Option<Ident>,
    }
    /// A function. Inside itself, one with only its `recId` stands for it.
    DiSubprogram = "llvm.di_subprogram" as "di_subprogram" {
        #[name = "recId"] rec_id: Option<DistinctAttr>,
        #[name = "isRecSelf"] is_rec_self: Defaulted<bool>,
        id: Option<DistinctAttr>,
        #[name = "compileUnit"] compile_unit: Option<DiCompileUnit>,
        scope: Option<DiNode>,
        name: Option<Ident>,
        #[name = "linkageName"] linkage_name: Option<Ident>,
        file: Option<DiFile>,
        line: Defaulted<u32>,
        #[name = "scopeLine"] scope_line: Defaulted<u32>,
        #[name = "subprogramFlags"] subprogram_flags: Defaulted<DiFlags<true>>,
        #[name = "type"] described_type: Option<DiSubroutineType>,
        #[name = "retainedNodes"] retained_nodes: Vec<DiNode>,
        annotations: Vec<DiNode>,
    }
    /// A block of statements.
    DiLexicalBlock = "llvm.di_lexical_block" as "di_lexical_block" {
        scope: DiNode,
        file: Option<DiFile>,
        line: Defaulted<u32>,
        column: Defaulted<u32>,
    }
    /// A part of a scope that is in another file.
    DiLexicalBlockFile = "llvm.di_lexical_block_file" as "di_lexical_block_file" {
        scope: DiNode,
        file: Option<DiFile>,
        discriminator: u32,
    }
    /// A namespace.
    DiNamespace = "llvm.di_namespace" as "di_namespace" {
        name: Option<Ident>,
        scope: Option<DiNode>,
        #[name = "exportSymbols"] export_symbols: bool,
    }
    /// A module of the source language.
    DiModule = "llvm.di_module" as "di_module" {
        file: Option<DiFile>,
        scope: Option<DiNode>,
        name: Option<Ident>,
        #[name = "configMacros"] config_macros: Option<Ident>,
        #[name = "includePath"] include_path: Option<Ident>,
        apinotes: Option<Ident>,
        line: Defaulted<u32>,
        #[name = "isDecl"] is_decl: Defaulted<bool>,
    }
    /// Fortran's common block.
    DiCommonBlock = "llvm.di_common_block" as "di_common_block" {
        scope: DiNode,
        decl: Option<DiGlobalVariable>,
        name: Ident,
        file: Option<DiFile>,
        line: Defaulted<u32>,
    }
    /// A name that is brought into a scope.
    DiImportedEntity = "llvm.di_imported_entity" as "di_imported_entity" {
        tag: Option<DwarfTag>,
        scope: DiNode,
        entity: DiNode,
        file: Option<DiFile>,
        line: Defaulted<u32>,
        name: Option<Ident>,
        elements: Vec<DiNode>,
    }
    /// A number or a character.
    DiBasicType = "llvm.di_basic_type" as "di_basic_type" {
        tag: Option<DwarfTag>,
        name: Option<Ident>,
        #[name = "sizeInBits"] size_in_bits: Defaulted<U64>,
        encoding: Option<DwarfEncoding>,
    }
    /// A pointer, a member, a typedef or a qualified type.
    DiDerivedType = "llvm.di_derived_type" as "di_derived_type" {
        tag: Option<DwarfTag>,
        name: Option<Ident>,
        #[name = "baseType"] base_type: Option<DiNode>,
        #[name = "sizeInBits"] size_in_bits: Defaulted<U64>,
        #[name = "alignInBits"] align_in_bits: Defaulted<u32>,
        #[name = "offsetInBits"] offset_in_bits: Defaulted<U64>,
        #[name = "dwarfAddressSpace"] dwarf_address_space: Option<u32>,
        #[name = "extraData"] extra_data: Option<DiNode>,
    }
    /// A struct, a union, an enum or an array. Inside itself, one with only its `recId` stands for it.
    DiCompositeType = "llvm.di_composite_type" as "di_composite_type" {
        #[name = "recId"] rec_id: Option<DistinctAttr>,
        #[name = "isRecSelf"] is_rec_self: Defaulted<bool>,
        tag: Option<DwarfTag>,
        name: Option<Ident>,
        file: Option<DiFile>,
        line: Defaulted<u32>,
        scope: Option<DiNode>,
        #[name = "baseType"] base_type: Option<DiNode>,
        flags: Defaulted<DiFlags<false>>,
        #[name = "sizeInBits"] size_in_bits: Defaulted<U64>,
        #[name = "alignInBits"] align_in_bits: Defaulted<U64>,
        #[name = "dataLocation"] data_location: Option<DiExpression>,
        rank: Option<DiExpression>,
        allocated: Option<DiExpression>,
        associated: Option<DiExpression>,
        elements: Vec<DiNode>,
    }
    /// Fortran's string.
    DiStringType = "llvm.di_string_type" as "di_string_type" {
        tag: Option<DwarfTag>,
        name: Ident,
        #[name = "sizeInBits"] size_in_bits: Defaulted<U64>,
        #[name = "alignInBits"] align_in_bits: Defaulted<u32>,
        #[name = "stringLength"] string_length: Option<DiNode>,
        #[name = "stringLengthExp"] string_length_exp: Option<DiExpression>,
        #[name = "stringLocationExp"] string_location_exp: Option<DiExpression>,
        encoding: Option<DwarfEncoding>,
    }
    /// The result and the parameters of a function.
    DiSubroutineType = "llvm.di_subroutine_type" as "di_subroutine_type" {
        #[name = "callingConvention"] calling_convention: Option<DwarfConvention>,
        types: Vec<DiNode>,
    }
    /// One dimension of an array.
    DiSubrange = "llvm.di_subrange" {
        count: Option<AnyAttr>,
        #[name = "lowerBound"] lower_bound: Option<AnyAttr>,
        #[name = "upperBound"] upper_bound: Option<AnyAttr>,
        stride: Option<AnyAttr>,
    }
    /// The dimensions of an array of unknown rank.
    DiGenericSubrange = "llvm.di_generic_subrange" {
        count: Option<AnyAttr>,
        #[name = "lowerBound"] lower_bound: AnyAttr,
        #[name = "upperBound"] upper_bound: Option<AnyAttr>,
        stride: AnyAttr,
    }
    /// A local variable or a parameter.
    DiLocalVariable = "llvm.di_local_variable" as "di_local_variable" {
        scope: DiNode,
        name: Option<Ident>,
        file: Option<DiFile>,
        line: Defaulted<u32>,
        arg: Defaulted<u32>,
        #[name = "alignInBits"] align_in_bits: Defaulted<u32>,
        #[name = "type"] described_type: Option<DiNode>,
        flags: Defaulted<DiFlags<false>>,
    }
    /// A global variable.
    DiGlobalVariable = "llvm.di_global_variable" as "di_global_variable" {
        scope: Option<DiNode>,
        name: Option<Ident>,
        #[name = "linkageName"] linkage_name: Option<Ident>,
        file: DiFile,
        line: u32,
        #[name = "type"] described_type: DiNode,
        #[name = "isLocalToUnit"] is_local_to_unit: Defaulted<bool>,
        #[name = "isDefined"] is_defined: Defaulted<bool>,
        #[name = "alignInBits"] align_in_bits: Defaulted<u32>,
    }
    /// A global variable, and how to find it in a global.
    DiGlobalVariableExpression = "llvm.di_global_variable_expression" as "di_global_variable_expression" {
        var: DiGlobalVariable,
        expr: Option<DiExpression>,
    }
    /// A label.
    DiLabel = "llvm.di_label" as "di_label" {
        scope: DiNode,
        name: Option<Ident>,
        file: Option<DiFile>,
        line: Defaulted<u32>,
    }
    /// A name and a value that the source attaches.
    DiAnnotation = "llvm.di_annotation" { name: Ident, value: Ident }
}

/// A source file: `#llvm.di_file<"a.c" in "/src">`.
#[attribute(name = "llvm.di_file", format = "`<` $name `in` $directory `>`", alias = |_| Some("di_file"))]
pub struct DiFile {
    name: Ident,
    directory: Ident,
}

/// `void`, in a [`DiSubroutineType`].
#[attribute(name = "llvm.di_null_type", alias = |_| Some("di_null_type"))]
pub struct DiNullType {}

/// A program for DWARF's stack machine: `#llvm.di_expression<[DW_OP_plus_uconst(8), DW_OP_deref]>`.
#[attribute(name = "llvm.di_expression", format = "`<` (`[` $operations^ `]`)? `>`")]
pub struct DiExpression {
    operations: Vec<DiOperation>,
}

/// One step of a [`DiExpression`].
#[attribute(
    name = "llvm.di_expression_elem",
    format = "`` $opcode `` custom<Arguments>($arguments)"
)]
pub struct DiOperation {
    opcode: DwarfOperation,
    /// Each is an integer, or the name of an encoding.
    arguments: Vec<AnyAttr>,
}

struct Arguments;

impl Arguments {
    fn parse(p: &mut Parser) -> Result<Vec<Attr>> {
        if !p.at("(") {
            return Ok(Vec::new());
        }
        let argument =
            |p: &mut Parser| if p.at_integer() { U64::parse(p) } else { DwarfEncoding::parse(p) };
        Ok(p.list("(", ")", argument)?.into_vec())
    }

    fn print(p: &mut Printer, arguments: Vec<Attr>) {
        let argument = |p: &mut Printer, it: Attr| match it.as_string() {
            Some(_) => DwarfEncoding::print(it, p),
            None => U64::print(it, p),
        };
        if !arguments.is_empty() {
            p.text("(").separated(arguments, argument).text(")");
        }
    }
}
