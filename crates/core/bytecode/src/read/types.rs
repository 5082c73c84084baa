//! The builtin dialect's encoding of types.

use xopt_ir::prelude::*;

use super::entries::Entries;
use crate::format::{FLOATS, SIGNS, ty};
use crate::input::Input;

impl<'a> Entries<'_, 'a> {
    pub(super) fn decode_type(&mut self, input: &mut Input<'a>) -> Result<Type> {
        let start = *input;
        let code = input.number()?;
        let has_attr =
            matches!(code, ty::MEMREF_IN_SPACE | ty::UNRANKED_MEMREF_IN_SPACE | ty::ENCODED_TENSOR);
        let attr = has_attr.then(|| self.attr(input)).transpose()?;
        let decoded = match code {
            ty::INT => {
                let both = input.small()?;
                Type::new(TypeKind::Int {
                    width: both >> 2,
                    sign: *input.find(&SIGNS, (both & 3).into(), "signedness")?,
                })
            }
            ty::INDEX => Type::INDEX,
            ty::NONE => Type::NONE,
            ty::COMPLEX => Type::new(TypeKind::Complex(self.ty(input)?)),
            ty::TUPLE => return Ok(Type::new(TypeKind::Tuple(&input.list(|it| self.ty(it))?))),
            ty::FUNCTION => {
                let inputs = input.list(|it| self.ty(it))?;
                return Ok(Type::new(TypeKind::Function {
                    inputs: &inputs,
                    results: &input.list(|it| self.ty(it))?,
                }));
            }
            ty::TENSOR | ty::ENCODED_TENSOR => {
                let shape = input.list(Input::signed)?;
                Type::new(TypeKind::Tensor {
                    shape: Some(&shape),
                    element: self.ty(input)?,
                    encoding: attr,
                })
            }
            ty::UNRANKED_TENSOR => Type::new(TypeKind::Tensor {
                shape: None,
                element: self.ty(input)?,
                encoding: None,
            }),
            ty::MEMREF | ty::MEMREF_IN_SPACE => {
                let shape = input.list(Input::signed)?;
                let element = self.ty(input)?;
                let is_layout = |it: Attr| {
                    matches!(
                        it.kind(),
                        AttrKind::AffineMap(_) | AttrKind::Strided { .. } | AttrKind::Opaque { .. }
                    )
                    .then_some(it)
                };
                let layout = Some(self.attr_as(input, "a layout", is_layout)?);
                Type::new(TypeKind::MemRef { shape: Some(&shape), element, layout, space: attr })
            }
            ty::UNRANKED_MEMREF | ty::UNRANKED_MEMREF_IN_SPACE => Type::new(TypeKind::MemRef {
                shape: None,
                element: self.ty(input)?,
                layout: None,
                space: attr,
            }),
            ty::VECTOR | ty::SCALABLE_VECTOR => {
                let flags = (code == ty::SCALABLE_VECTOR)
                    .then(|| input.list(|it| Ok(it.byte()? != 0)))
                    .transpose()?;
                let shape = input.list(Input::signed)?;
                let scalable = flags.unwrap_or_else(|| vec![false; shape.len()]);
                if scalable.len() != shape.len() {
                    return Err(start.error("a vector needs one flag for each dimension"));
                }
                Type::new(TypeKind::Vector {
                    shape: &shape,
                    scalable: &scalable,
                    element: self.ty(input)?,
                })
            }
            _ => match FLOATS.iter().find(|it| it.0 == code) {
                Some(&(_, format)) => Type::float(format),
                None => return Err(start.error(format_args!("{code} is no kind of builtin type"))),
            },
        };
        self.validate(&start, decoded.into()).map(|()| decoded)
    }
}
