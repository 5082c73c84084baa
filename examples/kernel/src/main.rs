//! Calls the kernel that `build.rs` has compiled.

// SAFETY: a memref of static shape is one pointer, and these have its sizes.
unsafe extern "C" {
    safe fn multiply(a: &[[f32; 64]; 64], x: &[f32; 64], y: &mut [f32; 64]);
}

fn main() {
    let a = std::array::from_fn(|row| [row as f32; 64]);
    let mut y = [0.0; 64];
    multiply(&a, &[0.5; 64], &mut y);
    println!("{:?}", &y[..3]);
}
