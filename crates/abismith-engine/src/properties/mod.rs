//! Properties that hold for any input. The seed is fixed, so every run tries the same cases.

mod names;
mod platforms;
mod symbols;
mod trees;

use proptest::test_runner::{Config, RngSeed};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override these.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
