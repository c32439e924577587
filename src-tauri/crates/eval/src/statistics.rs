//! How much a few cases can show.

use convene_protocol::EvalShare;

/// The standard normal distribution has 95% of its weight within this of its mean.
const Z: f64 = 1.959_964;

/// A share with Wilson's interval, which holds for small samples and for shares of 0 and 1.
pub fn share(count: u32, of: u32) -> EvalShare {
    let (k, n) = (f64::from(count), f64::from(of));
    let middle = (k + Z * Z / 2.0) / (n + Z * Z);
    let reach = Z * (k * (n - k) / n + Z * Z / 4.0).sqrt() / (n + Z * Z);
    EvalShare {
        count,
        of,
        low: if count == 0 { 0.0 } else { middle - reach },
        high: if count == of { 1.0 } else { middle + reach },
    }
}

/// The exact, two-sided sign test on the cases that only one of two has solved.
pub fn sign_test(wins: u32, losses: u32) -> f64 {
    let n = f64::from(wins + losses);
    let (mut term, mut tail) = (0.5_f64.powf(n), 0.0);
    for k in (0..=wins.min(losses)).map(f64::from) {
        tail += term;
        term *= (n - k) / (k + 1.0);
    }
    (2.0 * tail).min(1.0)
}
