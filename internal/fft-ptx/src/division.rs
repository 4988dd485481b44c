//! Division by a constant. The driver's compiler takes a general division's twenty instructions for it, even by two.

/// The instructions that divide an integer of `bits` bits, whose top one is clear. They leave the `;` of the last to the caller.
///
/// ```
/// assert_eq!(fft_ptx::quotient("%q", "%x", 8, 32), "shr.u32 %q, %x, 3");
/// assert_eq!(fft_ptx::quotient("%q", "%x", 3, 32), "mul.hi.u32 %q, %x, 2863311531;\nshr.u32 %q, %q, 1");
/// ```
pub fn quotient(result: &str, dividend: &str, divisor: u64, bits: u32) -> String {
    let shift = divisor.ilog2();
    if divisor.is_power_of_two() {
        return format!("shr.u{bits} {result}, {dividend}, {shift}");
    }
    let reciprocal = reciprocal(divisor, bits);
    format!("mul.hi.u{bits} {result}, {dividend}, {reciprocal};\nshr.u{bits} {result}, {result}, {shift}")
}

/// The same for the remainder. The result must be another register than the dividend.
pub fn remainder(result: &str, dividend: &str, divisor: u64, bits: u32) -> String {
    if divisor.is_power_of_two() {
        return format!("and.b{bits} {result}, {dividend}, {}", divisor - 1);
    }
    let quotient = quotient(result, dividend, divisor, bits);
    format!("{quotient};\nmad.lo.s{bits} {result}, {result}, -{divisor}, {dividend}")
}

/// 2^(bits + shift) / divisor, rounded up. That adds under 1, so a dividend below 2^(bits − 1) gains under 2^−(shift + 1), which
/// is under 1 / divisor and carries into no further quotient.
fn reciprocal(divisor: u64, bits: u32) -> u128 {
    (1_u128 << (bits + divisor.ilog2())).div_ceil(divisor.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_with_the_reciprocal_is_exact_around_the_first_and_the_last_multiples() {
        for bits in [32, 64] {
            let greatest = u64::MAX >> (65 - bits);
            let large = [641, 65_535, 65_537, 6_700_417, greatest / 2 + 2, greatest];
            for divisor in (3..300).filter(|divisor: &u64| !divisor.is_power_of_two()).chain(large) {
                let reciprocal = reciprocal(divisor, bits);
                assert!(reciprocal >> bits == 0);
                let last = greatest / divisor * divisor;
                for dividend in [0, divisor - 1, divisor, last - 1, last, greatest] {
                    let found = (u128::from(dividend) * reciprocal) >> (bits + divisor.ilog2());
                    assert_eq!(found, (dividend / divisor).into(), "{dividend} / {divisor}");
                }
            }
        }
    }
}
