//! Scalar evolution: how integers change from one iteration to the next.
