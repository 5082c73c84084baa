//! A test for the new crate: one of each op that can stand alone, as the loaded dialect prints it.

use xopt_format::{Arity, Presence};
use xopt_ir::define::{Constraint, Field, OpDef, PropField};
use xopt_ir::{
    Attr, AttrKind, Dialects, Ir, Kind, ParseOptions, PrintOptions, Source, Type, TypeKind,
};

const ELEMENTS: [&str; 9] = ["f32", "i32", "i1", "i8", "i16", "i64", "f16", "f64", "index"];

const SHAPES: [&str; 16] = [
    "E",
    "tensor<1xE>",
    "tensor<1x1xE>",
    "tensor<1x1x1xE>",
    "tensor<1x1x1x1xE>",
    "tensor<1x1x1x1x1xE>",
    "tensor<E>",
    "tensor<?xE>",
    "vector<2xE>",
    "vector<4xE>",
    "vector<8xE>",
    "vector<16xE>",
    "vector<2x2xE>",
    "memref<4xE>",
    "memref<4x4xE>",
    "memref<*xE>",
];

const ATTRIBUTES: &str = r#"[1, 0, 2, 4, 1 : i32, 0 : i32, 2 : i32, 4 : i32, 1 : i8, 1 : i16, 1 : index, 1 : ui32,
    true, 1.0, 1.0 : f32, "text", @symbol, f32, i32, [], [1], [1, 1], [1 : i32], {}, unit, array<i32: 1>,
    array<i64: 1>, array<i64: 1, 1>, array<i64: 1, 1, 1>, array<i64: 1, 1, 1, 1>, array<i64: 1, 1, 1, 1, 1, 1>,
    dense<1> : tensor<1xi32>, dense<1> : tensor<1xindex>, affine_map<(d0) -> (d0)>]"#;

pub(super) struct Sampler {
    options: ParseOptions,
    types: Vec<Type>,
    attrs: Vec<Attr>,
    text: String,
}

impl Sampler {
    /// Each of `kinds` comes after those in its parameters, and says whether it is a type.
    pub(super) fn new(dialects: &Dialects, kinds: impl Iterator<Item = (bool, Kind)>) -> Sampler {
        let mut options = ParseOptions::default();
        options.dialects = dialects.clone();
        let types =
            ELEMENTS.iter().flat_map(|element| SHAPES.map(|shape| shape.replace('E', element)));
        let attrs = ATTRIBUTES.parse().ok().and_then(Attr::as_array).expect("it is an array");
        let mut sampler = Sampler {
            options,
            types: types.map(|text| text.parse().expect("it is a type")).collect(),
            attrs: attrs.to_vec(),
            text: "// RUN: xopt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s\n"
                .into(),
        };
        for (is_type, kind) in kinds {
            let params = kind.def().params.iter().map(|param| sampler.parameter(param));
            let Some(params) = &params.collect::<Option<Vec<_>>>() else { continue };
            if is_type {
                let ty = Type::new(TypeKind::Dialect { kind, params });
                sampler.types.push(ty);
                sampler.attrs.push(ty.into());
            } else {
                sampler.attrs.push(Attr::new(AttrKind::Dialect { kind, params }));
            }
        }
        sampler
    }

    fn parameter(&self, param: &PropField) -> Option<Attr> {
        let admits = param.property.item.unwrap_or(&param.property).admits;
        let mut all = self.attrs.iter().copied().chain(self.types.iter().map(|&ty| ty.into()));
        let Some(value) = all.find(|&attr| admits(attr)) else {
            let fallback = param.default.map_or(Attr::ABSENT, |make| make());
            return (param.presence != Presence::Required).then_some(fallback);
        };
        Some(if param.property.item.is_some() { Attr::array(&[value]) } else { value })
    }

    /// A type for each field, which is the `preferred` one if that will do.
    fn types_for(&self, fields: &[Field<Constraint>], preferred: Type) -> Option<Vec<String>> {
        let pick = |Field { constraint, .. }: &Field<Constraint>| {
            let mut all = constraint
                .only
                .map(|only| only())
                .into_iter()
                .chain([preferred])
                .chain(self.types.clone());
            all.find(|&ty| (constraint.admits)(ty)).map(|ty| ty.to_string())
        };
        fields.iter().map(pick).collect()
    }

    /// A module with the op in generic form, and what makes its operands.
    fn program(&self, def: &OpDef, preferred: Type) -> Option<String> {
        let operands = self.types_for(def.operands, preferred)?;
        let results = self.types_for(def.results, preferred)?;
        let mut props = Vec::new();
        let declared =
            def.props.len() - usize::from(def.segmented) - usize::from(def.result_segmented);
        for prop in &def.props[..declared] {
            let default = prop.default.map(|make| make());
            let value =
                self.attrs.iter().find(|&&it| Some(it) != default && (prop.property.admits)(it));
            props.extend(value.map(|value| format!("{} = {value}", prop.name)));
        }
        let sizes = [
            ("operand", def.segmented, operands.len()),
            ("result", def.result_segmented, results.len()),
        ];
        for (role, _, count) in sizes.into_iter().filter(|it| it.1) {
            props.push(format!("{role}SegmentSizes = array<i32: {}>", vec!["1"; count].join(", ")));
        }
        let mut text = String::new();
        for (index, ty) in operands.iter().enumerate() {
            text += &format!("%{index} = builtin.unrealized_conversion_cast to {ty}\n");
        }
        let values =
            Vec::from_iter((0..operands.len()).map(|index| format!("%{index}"))).join(", ");
        let [props, operands, results] = [props, operands, results].map(|list| list.join(", "));
        Some(format!("{text}\"{}\"({values}) {{{props}}} : ({operands}) -> ({results})", def.name))
    }

    pub(super) fn add(&mut self, def: &OpDef, has_format: bool) {
        if def.regions.iter().any(|it| it.arity == Arity::One) || !def.successors.is_empty() {
            return;
        }
        let read = |preferred: &Type| {
            let source = Source::new("sample.mlir", self.program(def, *preferred)?);
            Ir::parse(&source, &self.options).ok().filter(|ir| ir.verify().is_ok())
        };
        let Some(ir) = self.types.iter().find_map(read) else { return };
        let mut options = PrintOptions::default();
        options.generic = !has_format;
        options.local_scope = true;
        let module = ir.to_text(ir.root(), &options);
        let line = module.find(def.name).and_then(|start| module[start..].lines().next());
        // FileCheck gives these a meaning of their own.
        let line = line.unwrap_or(def.name).split("[[").flat_map(|it| it.split("{{")).next();
        self.text += &format!("\n// CHECK: {}\n{}\n", line.unwrap_or(def.name), module.trim_end());
    }

    pub(super) fn finish(self) -> String {
        self.text + "\n// CHECK: module\nmodule {\n}\n"
    }
}
