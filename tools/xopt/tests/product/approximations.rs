//! The error of `approximate-math`, against the standard library, with and without fused multiply-add.

#![cfg(feature = "jit")]
#![allow(unsafe_code)]

use xopt::ir::Cpu;
use xopt::prelude::*;

const COUNT: usize = 1 << 16;
const EDGES: [f64; 10] =
    [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-40, 1e-310, 88.7];

/// By its series, whose terms are all positive.
fn erf(x: f64) -> f64 {
    if x.abs() > 6.0 {
        return x.signum();
    }
    let terms = (1..200).scan(x, |term, n| {
        Some(std::mem::replace(term, *term * 2.0 * x * x / f64::from(2 * n + 1)))
    });
    (terms.sum::<f64>() * (-x * x).exp() * std::f64::consts::FRAC_2_SQRT_PI).copysign(x)
}

macro_rules! holds {
    ($float:ident, $bits:ident, $op:expr, $exact:expr, $ulps:expr) => {{
        let ty = format!("memref<{COUNT}x{}>", stringify!($float));
        let text = format!(
            "func.func @f(%all: {ty}) {{ affine.for %i = 0 to {COUNT} {{
              %x = affine.load %all[%i] : {ty}
              %y = math.{} %x fastmath<afn> : {}
              affine.store %y, %all[%i] : {ty}
            }} return }}",
            $op,
            stringify!($float)
        );
        let mut rng = fastrand::Rng::with_seed(1);
        let mut inputs = Vec::from_iter((0..COUNT).map(|index| match index % 4 {
            0 => $float::from_bits(rng.$bits(..)),
            kind => ((rng.f64() - 0.5) * [4.0, 30.0, 1500.0][kind - 1]) as $float,
        }));
        inputs.iter_mut().zip(EDGES).for_each(|(input, edge)| *input = edge as $float);
        for cpu in Cpu::ALL.into_iter().filter(|cpu| cpu.runs_here()) {
            let mut ir: Ir = text.parse().unwrap();
            "O3".parse::<Pipeline>().unwrap().run(&mut ir).unwrap();
            assert!(!ir.to_string().contains(&format!("math.{}", $op)));
            let mut environment = xopt::interp::Environment::default();
            environment.cpu = cpu;
            let mut outputs = inputs.clone();
            // SAFETY: it names no library, and the function touches only its argument.
            unsafe {
                xopt::jit::Jit::with_environment(ir, &environment).unwrap().call(
                    "f",
                    [outputs.as_mut_slice().into()],
                    &mut Vec::new(),
                )
            }
            .unwrap();
            for (&x, found) in inputs.iter().zip(outputs) {
                let exact = $exact(f64::from(x)) as $float;
                let is_close = if exact.is_nan() {
                    found.is_nan()
                } else {
                    found.to_bits().abs_diff(exact.to_bits()) <= $ulps
                };
                assert!(is_close, "{}({x:e}) on {}: {found:e} for {exact:e}", $op, cpu.name());
            }
        }
    }};
}

#[test]
fn functions_are_within_their_stated_errors() {
    holds!(f32, u32, "exp", f64::exp, 1);
    holds!(f32, u32, "log", f64::ln, 1);
    holds!(f32, u32, "tanh", f64::tanh, 3);
    holds!(f32, u32, "erf", erf, 3);
    holds!(f64, u64, "exp", f64::exp, 1);
    holds!(f64, u64, "log", f64::ln, 1);
    holds!(f64, u64, "tanh", f64::tanh, 4);
}
