//! Seeded comparisons with independent arithmetic.

use fastrand::Rng;
use rustc_apfloat::{Float as ApFloat, FloatConvert, Round, ieee};
use xopt_num::{BigInt, Float, FloatFormat, Int, Quotient, Rounding, Sign};

fn random_int(rng: &mut Rng, width: u32) -> Int {
    match rng.u8(..6) {
        0 => Int::new(width, rng.i64(-2..3)),
        1 => Int::min_value(width, Sign::Signed),
        2 => Int::max_value(width, Sign::Signed),
        _ => Int::from_le_bytes(width, &[(); 32].map(|()| rng.u8(..))),
    }
}

#[test]
fn integers_agree_with_unbounded_arithmetic() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let width = [1, 2, 7, 8, 32, 63, 64, 65, 128, 129, 200][rng.usize(..11)];
        let sign = if rng.bool() { Sign::Signed } else { Sign::Unsigned };
        let (a, b) = (random_int(&mut rng, width), random_int(&mut rng, width));
        let (x, y) = (a.to_bigint(sign), b.to_bigint(sign));
        let span = BigInt::from(1) << width;
        let low = if sign == Sign::Signed { -&span / 2 } else { BigInt::from(0) };
        let wrap = |exact: BigInt| ((exact - &low) % &span + &span) % &span + &low;
        let fit = |exact: BigInt| Some(exact.clone()).filter(|_| wrap(exact.clone()) == exact);
        let read = |int: Int| int.to_bigint(sign);

        assert_eq!(read(a.wrapping_add(&b)), wrap(&x + &y));
        assert_eq!(read(a.wrapping_sub(&b)), wrap(&x - &y));
        assert_eq!(read(a.wrapping_mul(&b)), wrap(&x * &y));
        assert_eq!(read(a.xor(&b)), &x ^ &y);
        assert_eq!(a.checked_add(&b, sign).map(read), fit(&x + &y));
        assert_eq!(a.checked_sub(&b, sign).map(read), fit(&x - &y));
        assert_eq!(a.checked_mul(&b, sign).map(read), fit(&x * &y));
        assert_eq!(a.compare(&b, sign), x.cmp(&y));
        let count = rng.u32(..width + 2);
        assert_eq!(read(a.shl(count)), wrap(&x << count));
        assert_eq!(read(a.shr(count, sign)), &x >> count);
        assert_eq!(read(a.resize(width + 70, sign)), x);
        let mut bytes = Vec::new();
        a.append_le_bytes(&mut bytes);
        assert_eq!(Int::from_le_bytes(width, &bytes), a);

        let divide = |rounding| a.checked_div(&b, sign, rounding).map(read);
        if b.is_zero() {
            assert_eq!((divide(Quotient::Floor), a.checked_rem(&b, sign)), (None, None));
            continue;
        }
        let (quotient, remainder) = (&x / &y, &x % &y);
        let direction = (&remainder * &y).cmp(&BigInt::from(0));
        assert_eq!(divide(Quotient::Truncated), fit(quotient.clone()));
        assert_eq!(divide(Quotient::Floor), fit(&quotient - i32::from(direction.is_lt())));
        assert_eq!(divide(Quotient::Ceiling), fit(&quotient + i32::from(direction.is_gt())));
        assert_eq!(a.checked_rem(&b, sign).map(read), Some(remainder));
    }
}

fn agrees_with_apfloat<F: ApFloat>(format: FloatFormat)
where
    ieee::Double: FloatConvert<F>,
{
    let mut rng = Rng::with_seed(2);
    let same = |ours: Float, theirs: F, what: &str| match theirs.is_nan() {
        true => assert!(ours.is_nan(), "{what}: {ours:?}"),
        false => assert_eq!(ours, Float::from_bits(format, theirs.to_bits()), "{what}"),
    };
    for _ in 0..1500 {
        let [a, b, c] = [(); 3].map(|()| match rng.u8(..8) {
            0 => Float::from_f64(format, [0.0, -0.0, 1.0, f64::INFINITY][rng.usize(..4)]),
            1..4 => Float::from_f64(format, rng.f64() * 20.0 - 10.0),
            _ => Float::from_bits(format, rng.u128(..)),
        });
        let [x, y, z] = [a, b, c].map(|float| F::from_bits(float.to_bits()));
        same(a.plus(b), (x + y).value, "sum");
        same(a.minus(b), (x - y).value, "difference");
        same(a.times(b), (x * y).value, "product");
        same(a.divided_by(b), (x / y).value, "quotient");
        same(a.mul_add(b, c), x.mul_add(y, z).value, "fused multiply-add");
        assert_eq!(a.compare(b), x.partial_cmp(&y));
        let wide = (rng.f64() - 0.5) * 2f64.powi(rng.i32(-30..30));
        for (ours, theirs) in [
            (Rounding::NearestEven, Round::NearestTiesToEven),
            (Rounding::NearestAway, Round::NearestTiesToAway),
            (Rounding::TowardZero, Round::TowardZero),
            (Rounding::Up, Round::TowardPositive),
            (Rounding::Down, Round::TowardNegative),
        ] {
            // Rounding toward a finite value, the reference can overflow into this format's NaN.
            if !format.is_ieee_like() && wide.abs() > Float::largest(format).to_f64() {
                continue;
            }
            let double = ieee::Double::from_bits(wide.to_bits().into());
            let converted: F = double.convert_r(theirs, &mut false).value;
            same(Float::from(wide).convert(format, ours), converted, "conversion");
        }
    }
}

#[test]
fn floats_agree_with_llvms_software_arithmetic() {
    agrees_with_apfloat::<ieee::Half>(FloatFormat::F16);
    agrees_with_apfloat::<ieee::BFloat>(FloatFormat::BF16);
    agrees_with_apfloat::<ieee::Single>(FloatFormat::F32);
    agrees_with_apfloat::<ieee::Quad>(FloatFormat::F128);
    agrees_with_apfloat::<ieee::X87DoubleExtended>(FloatFormat::F80);
    agrees_with_apfloat::<ieee::Float8E5M2>(FloatFormat::F8E5M2);
    agrees_with_apfloat::<ieee::Float8E4M3FN>(FloatFormat::F8E4M3FN);
}

#[test]
fn every_narrow_float_survives_f64_and_agrees_with_it() {
    for &format in FloatFormat::ALL.iter().filter(|format| format.width() <= 8) {
        let three = Float::from_f64(format, 3.0);
        for x in (0..1 << format.width()).map(|bits| Float::from_bits(format, bits)) {
            let wide = x.to_f64();
            if x.is_finite() {
                assert_eq!(Float::from_f64(format, wide), x);
                assert_eq!(
                    x.round_to_integer(Rounding::Down),
                    Float::from_f64(format, wide.floor())
                );
                assert_eq!(x.remainder(three), Float::from_f64(format, wide % three.to_f64()));
            }
            if wide >= 0.0 {
                assert_eq!(x.sqrt(), Float::from_f64(format, wide.sqrt()));
            }
        }
    }
}

#[test]
fn printed_floats_read_back() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..5000 {
        let format = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64][rng.usize(..3)];
        let float = match rng.bool() {
            true => Float::from_bits(format, rng.u128(..)),
            false => Float::from_f64(format, f64::from(rng.i32(-9999..9999)) / 100.0),
        };
        let text = float.to_string();
        let read = match text.strip_prefix("0x") {
            Some(hex) => Float::from_bits(format, u128::from_str_radix(hex, 16).unwrap()),
            None => Float::from_f64(format, text.parse().unwrap()),
        };
        assert_eq!(read, float, "{text}");
    }
}

#[test]
fn floats_print_as_in_mlir() {
    for (value, text) in [
        (Float::from(2.5f32), "2.500000e+00"),
        (Float::from(1.0e-7), "9.9999999999999995E-8"),
        (Float::from(1234567.5), "1234567.5"),
        (Float::from(1234567.0f32), "0x4996B438"),
        (Float::from(0.001234567891), "0.0012345678909999999"),
        (Float::from_f64(FloatFormat::F80, 0.1), "0.100000000000000005551"),
        (Float::from_f64(FloatFormat::F4E2M1FN, 100.0), "6.000000e+00"),
        (Float::from_f64(FloatFormat::F8E8M0FNU, 3.0), "4.000000e+00"),
    ] {
        assert_eq!(value.to_string(), text);
    }
}
