//! The buffers that functions take and give.

use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::OptionValue;

use super::roles::{Returned, Summary};
use crate::buffers::{Buffers, any_layout, common_type, memref_type};
use crate::interface::Access;

/// Which layout the buffer of a tensor gets where nothing else decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Layout {
    /// That of what is returned, for a result, and else any.
    #[default]
    Inferred,
    Identity,
    Any,
}

const LAYOUTS: [(Layout, &str); 3] = [
    (Layout::Inferred, "infer-layout-map"),
    (Layout::Identity, "identity-layout-map"),
    (Layout::Any, "fully-dynamic-layout-map"),
];

impl OptionValue for Layout {
    fn from_text(text: &str) -> Result<Layout, String> {
        let known = LAYOUTS.iter().find(|it| it.1 == text).map(|it| it.0);
        known.ok_or_else(|| format!("expected one of {}", LAYOUTS.map(|it| it.1).join(", ")))
    }

    fn to_text(&self) -> String {
        LAYOUTS[*self as usize].1.into()
    }
}

impl Layout {
    /// Any type but a tensor's stays.
    pub(super) fn type_for(self, ty: Type, buffers: &Buffers) -> Type {
        match self {
            _ if !ty.is_tensor() => ty,
            Layout::Identity => memref_type(ty, None, buffers.space_for(ty)),
            Layout::Inferred | Layout::Any => any_layout(ty, buffers.space_for(ty)),
        }
    }
}

pub(super) fn signature(ir: &Ir, function: Op) -> (&'static [Type], &'static [Type]) {
    ir.interface::<dyn Function>(function)
        .and_then(|it| it.function_type(ir).signature())
        .unwrap_or_default()
}

/// What holds of a function whose body is not known, or not yet.
pub(super) fn assumed_summary(ir: &Ir, function: Op, may_write: bool) -> Summary {
    let (inputs, outputs) = signature(ir, function);
    let tensors =
        |types: &[Type]| Vec::from_iter((0..types.len()).filter(|&it| types[it].is_tensor()));
    let access = |index| {
        let stated = ir.arg_attr(function, index, "bufferization.access").and_then(Attr::as_string);
        match stated.as_ref().map(|it| it.as_bytes()) {
            Some(b"read") => Access::READ,
            Some(b"write") => Access::OVERWRITE,
            _ => Access { writes: may_write, ..Access::READ },
        }
    };
    let returned = |index| Returned {
        argument: None,
        arguments: tensors(inputs),
        results: tensors(&outputs[..index]),
        is_read_only: true,
    };
    Summary {
        arguments: (0..inputs.len()).map(access).collect(),
        results: (0..outputs.len()).map(returned).collect(),
    }
}

/// Gives a function buffers for its tensors. Its results get the layout that any buffer has, or the identity.
pub(super) fn convert_signature(ir: &mut Ir, function: Op, layout: Layout, buffers: &Buffers) {
    let (inputs, outputs) = signature(ir, function);
    let input = |(index, &ty): (usize, &Type)| match ir.arg_attr(
        function,
        index,
        "bufferization.buffer_layout",
    ) {
        Some(stated) if ty.is_tensor() && ty.rank().is_some() => {
            memref_type(ty, Some(stated), buffers.space_for(ty))
        }
        _ => layout.type_for(ty, buffers),
    };
    let inputs = Types::from_iter(inputs.iter().enumerate().map(input));
    let outputs = Types::from_iter(outputs.iter().map(|&ty| layout.type_for(ty, buffers)));
    ir.set_attr(function, "function_type", Type::function(&inputs, &outputs));
    drop_own_attributes(ir, function);
}

/// The attributes of this dialect mean nothing on a buffer.
fn drop_own_attributes(ir: &mut Ir, function: Op) {
    let Some(all) = ir.attr(function, "arg_attrs").and_then(Attr::as_array) else { return };
    let is_other = |entry: &&(Ident, Attr)| {
        !matches!(entry.0.as_bytes(), b"bufferization.buffer_layout" | b"bufferization.writable")
    };
    let others = |attrs: &Attr| {
        Attr::dictionary(attrs.as_dictionary().unwrap_or_default().iter().filter(is_other).copied())
    };
    let all = Vec::from_iter(all.iter().map(others));
    if all.iter().all(|it| it.as_dictionary().is_none_or(<[_]>::is_empty)) {
        ir.remove_attr(function, "arg_attrs");
    } else {
        ir.set_attr(function, "arg_attrs", Attr::array(&all));
    }
}

/// Makes the returns of a function suit its signature. If it `infers`, they decide that first.
pub(super) fn convert_returns(
    ir: &mut Ir,
    function: Op,
    was_tensor: &[bool],
    infers: bool,
    buffers: &mut Buffers,
) -> Result<(), String> {
    let (inputs, outputs) = signature(ir, function);
    let mut outputs = Types::from_slice(outputs);
    let exits = Vec::from_iter(
        ir.region_exits(function).filter(|&it| ir.operands(it).len() == outputs.len()),
    );
    for (index, ty) in outputs.iter_mut().enumerate().filter(|it| was_tensor[it.0]) {
        if infers && !exits.is_empty() {
            *ty = common_type(
                ir,
                &Values::from_iter(exits.iter().map(|&exit| ir.operand(exit, index))),
            )?;
        }
        for &exit in &exits {
            ir.focus(exit);
            let converted = buffers.convert(ir, ir.operand(exit, index), *ty)?;
            ir.set_operand(exit, index, converted);
        }
    }
    ir.set_attr(function, "function_type", Type::function(inputs, &outputs));
    Ok(())
}
