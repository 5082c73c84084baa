//! Dependence analysis and transformations of affine loops.
