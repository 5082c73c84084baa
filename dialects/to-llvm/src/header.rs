//! `--emit=c-header`: what C needs to call the code that `--emit=llvm` makes of a module.

use std::collections::BTreeMap;
use std::fmt::Write;

use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_ir::{Emitter, Visibility};
use xopt_llvm_dialect as llvm;

use crate::descriptor::positions;
use crate::func::{C_INTERFACE, C_PREFIX};

xopt_ir::register!(Emitter::new("c-header", |ir| c_header(&ir)));

const KEYWORDS: &str = "auto bool break case char const continue default do double else enum extern float for goto if \
    inline int long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while";

/// Declares the public functions of a module in C, the C interfaces that it has or calls, and their
/// descriptors. A function that C cannot call gets a comment that says why.
pub fn c_header(ir: &Ir) -> Result<String> {
    let root = ir.root();
    ensure!(ir, root, ir.is::<xopt_ir::Module>(root), "must be in a module to be declared in C");
    let mut header =
        Header { ir, index: format!("int{}_t", ir.index_width(root)), structs: BTreeMap::new() };
    let mut functions = String::new();
    for op in ir.blocks(ir.region(root, 0)).flat_map(|block| ir.ops(block)) {
        let Some(name) = ir.symbol_name(op) else { continue };
        let declared = match header.function(op, &name.to_string()) {
            Ok(None) => continue,
            Ok(Some(declaration)) => declaration,
            Err(why) => format!("// {name:?} is left out: {why}.").replace(char::is_control, " "),
        };
        _ = writeln!(functions, "{declared}");
    }
    let structs = String::from_iter(header.structs.into_values());
    Ok(format!(
        "#pragma once\n\n#include <stdbool.h>\n#include <stdint.h>\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{structs}{functions}\n#ifdef __cplusplus\n}}\n#endif\n"
    ))
}

struct Header<'a> {
    ir: &'a Ir,
    index: String,
    /// The definition of each struct. Descriptors come before the results that hold them.
    structs: BTreeMap<(bool, String), String>,
}

fn no_type(ty: Type) -> String {
    format!("C has no type that is passed as '{ty}' is")
}

impl Header<'_> {
    fn function(&mut self, op: Op, name: &str) -> Result<Option<String>, String> {
        let ir = self.ir;
        let is_defined = ir.function_body(op).is_some();
        let is_public = is_defined && ir.visibility(op) == Visibility::Public;
        let has_c_interface = ir.is::<Func>(op) && ir.attr(op, C_INTERFACE).is_some();
        let signature = if let Some(func) = ir.cast::<Func>(op)
            && (is_public || has_c_interface)
        {
            func.function_type(ir)
        } else if let Some(func) = ir.cast::<llvm::Func>(op)
            && is_defined
            && func.linkage(ir) == llvm::Linkage::External
        {
            if func.function_type(ir).variadic() || func.convention(ir) != llvm::CConv::C {
                return Err("it is variadic, or has a calling convention of its own".into());
            }
            func.function_type(ir).to_builtin()
        } else {
            return Ok(None);
        };
        let (inputs, results) = signature.signature().unwrap_or_default();
        let name = if has_c_interface { format!("{C_PREFIX}{name}") } else { name.into() };
        let is_word = name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        if !is_word
            || !name.starts_with(|it: char| !it.is_ascii_digit())
            || KEYWORDS.split(' ').any(|it| it == name)
        {
            return Err("its name is not one in C".into());
        }
        if name == "main" {
            return Err("C declares it".into());
        }
        let mut params = Vec::new();
        let is_struct = |ty: Type| ty.is_memref() || matches!(ty.kind(), TypeKind::Complex(_));
        let returned = match *results {
            [] => "void ".into(),
            [only] if only == Type::I1 && !is_zero_extended(ir, op) => {
                return Err("it needs 'llvm.zeroext' to return a bool".into());
            }
            [only] if !is_struct(only) => self.scalar(only)?,
            _ if has_c_interface => {
                params.push(format!("{}*result", self.results(&name, results)?));
                "void ".into()
            }
            [only] if is_one_pointer(only) => self.pointer(only),
            _ => return Err(format!("it needs '{C_INTERFACE}' to return a struct")),
        };
        for (position, &ty) in inputs.iter().enumerate() {
            if ir.arg_attr(op, position, "llvm.byval").is_some() {
                return Err("it takes a struct by value".into());
            }
            params.extend(self.parameters(ty, &format!("arg{position}"), has_c_interface)?);
        }
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let remark = if is_defined { "" } else { " // The module calls this." };
        Ok(Some(format!("{returned}{name}({params});{remark}")))
    }

    /// The type of a number or a pointer, ready for a name to follow.
    fn scalar(&self, ty: Type) -> Result<String, String> {
        Ok(match *ty.kind() {
            TypeKind::Index => format!("{} ", self.index),
            TypeKind::Int { width: 1, .. } => "bool ".into(),
            TypeKind::Int { width: width @ (8 | 16 | 32 | 64), sign: Some(Sign::Unsigned) } => {
                format!("uint{width}_t ")
            }
            TypeKind::Int { width: width @ (8 | 16 | 32 | 64), .. } => format!("int{width}_t "),
            _ if ty.float_format() == Some(FloatFormat::F16) => "_Float16 ".into(),
            _ if ty == Type::F32 => "float ".into(),
            _ if ty == Type::F64 => "double ".into(),
            _ if ty == llvm::ptr() => "void *".into(),
            _ => return Err(no_type(ty)),
        })
    }

    fn pointer(&self, memref: Type) -> String {
        self.scalar(memref.element()).unwrap_or_else(|_| "void ".into()) + "*"
    }

    fn parameters(
        &mut self,
        ty: Type,
        name: &str,
        has_c_interface: bool,
    ) -> Result<Vec<String>, String> {
        if !ty.is_memref() {
            return Ok(vec![self.scalar(ty)? + name]);
        }
        if has_c_interface {
            return Ok(vec![format!("{}*{name}", self.descriptor(ty))]);
        }
        let pointer = self.pointer(ty);
        if is_one_pointer(ty) {
            return Ok(vec![pointer + name]);
        }
        let index = &self.index;
        if ty.rank().is_none() {
            return Ok(vec![format!("{index} {name}_rank"), format!("void *{name}_descriptor")]);
        }
        let parameter = |position: Vec<i64>| {
            let field = ["allocated", "aligned", "offset", "size", "stride"][position[0] as usize];
            match position[..] {
                [0 | 1] => format!("{pointer}{name}_{field}"),
                [_, dim] => format!("{index} {name}_{field}{dim}"),
                _ => format!("{index} {name}_{field}"),
            }
        };
        Ok(positions(ty).into_iter().map(parameter).collect())
    }

    /// The guard lets the headers of several modules meet.
    fn define(&mut self, is_results: bool, name: String, fields: &[String]) -> String {
        let fields = String::from_iter(fields.iter().map(|field| format!("  {field};\n")));
        let text = format!(
            "#ifndef XOPT_{name}\n#define XOPT_{name}\ntypedef struct {{\n{fields}}} {name};\n#endif\n\n"
        );
        self.structs.insert((is_results, name.clone()), text);
        name + " "
    }

    fn descriptor(&mut self, ty: Type) -> String {
        let index = &self.index;
        let Some(rank) = ty.rank() else {
            return self.define(
                false,
                "memref_unranked".into(),
                &[format!("{index} rank"), "void *descriptor".into()],
            );
        };
        let pointer = self.pointer(ty);
        let mut fields = vec![
            format!("{pointer}allocated"),
            format!("{pointer}aligned"),
            format!("{index} offset"),
        ];
        if rank > 0 {
            fields.extend(["sizes", "strides"].map(|list| format!("{index} {list}[{rank}]")));
        }
        let has_name = self.scalar(ty.element()).is_ok() && ty.element() != llvm::ptr();
        let element = if has_name { ty.element().to_string() } else { "void".into() };
        self.define(false, format!("memref_{rank}d_{element}"), &fields)
    }

    /// The type that a C interface stores its results in.
    fn results(&mut self, function: &str, types: &[Type]) -> Result<String, String> {
        let mut fields = Vec::new();
        for (position, &ty) in types.iter().enumerate() {
            let field = match *ty.kind() {
                TypeKind::MemRef { .. } => self.descriptor(ty),
                TypeKind::Complex(part) => {
                    format!("struct {{ {}real, imaginary; }} ", self.scalar(part)?)
                }
                _ => self.scalar(ty)?,
            };
            if types.len() == 1 && ty.is_memref() {
                return Ok(field);
            }
            fields.push(format!("{field}result{position}"));
        }
        Ok(self.define(true, format!("{}_results", function.trim_start_matches(C_PREFIX)), &fields))
    }
}

/// Whether `--emit=llvm` passes a type as the address of its first element.
fn is_one_pointer(ty: Type) -> bool {
    ty.is_memref() && ty.has_static_shape() && ty.layout().is_none()
}

fn is_zero_extended(ir: &Ir, function: Op) -> bool {
    let attrs = ir.attr(function, "res_attrs").and_then(Attr::as_array).unwrap_or_default();
    attrs.iter().any(|it| it.get("llvm.zeroext").is_some())
}
