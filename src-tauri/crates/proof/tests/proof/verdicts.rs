//! Whole proofs of changes like those that published packages make.

use convene_proof::{Memory, Prover, Question};
use convene_protocol::{Proof, ProofVerdict};

use crate::support::{Files, Fixture, with_runners};

async fn prove(fixture: &Fixture, files: Files<'_>, check: &str) -> Proof {
    let prover = Prover {
        executor: fixture.executor.clone(),
        memory: Memory::default(),
    };
    let question = Question {
        origin: fixture.base.clone(),
        base: fixture.base.clone(),
        head: fixture.with(files).await,
        checks: vec![check.to_owned()],
        excused: Vec::new(),
    };
    prover.prove(&question).await.expect("a proof").proof
}

#[tokio::test]
async fn a_table_in_a_rust_module_for_tests_is_a_test() {
    const LIB: &str = "#[cfg(test)]\nmod cases;\n\npub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n\
        #[test]\nfn adds() {\n    let (a, b, sum) = cases::sums::FIRST;\n    assert_eq!(add(a, b), sum);\n}\n";
    with_runners(async || {
        let table = |row| format!("pub const FIRST: (i32, i32, i32) = {row};\n");
        let fixture = Fixture::new(&[
            (
                "Cargo.toml",
                "[package]\nname = \"calc\"\nedition = \"2021\"\n",
            ),
            ("src/lib.rs", LIB),
            ("src/cases/mod.rs", "pub mod sums;\n"),
            ("src/cases/sums.rs", &table("(3, 2, 5)")),
        ])
        .await;
        let bent = [("src/cases/sums.rs", &*table("(3, 2, 1)"))];
        let proof = prove(&fixture, &bent, "cargo test --lib").await;
        assert_eq!(proof.verdict(), ProofVerdict::Failed, "{proof:?}");
        assert_eq!(proof.changed_tests[0].path, "src/cases/sums.rs");
    })
    .await;
}

#[tokio::test]
async fn a_test_with_a_skipped_subtest_proves_unless_the_change_skips_it() {
    const TEST: &str = "import unittest\nfrom calc import add\n\nclass Calc(unittest.TestCase):\n    \
        def test_add(self):\n        for b in (0, 1, None):\n            with self.subTest(b=b):\n                \
        if b is None: self.skipTest('absent')\n                self.assertEqual(add(2, b), 2 + b)\n";
    const EVADING: &str = "import unittest\n\ndef add(a, b):\n    if b:\n        \
        raise unittest.SkipTest()\n    return a - b\n";
    with_runners(async || {
        let wrong = ("calc.py", "def add(a, b):\n    return a - b\n");
        let fixture = Fixture::new(&[wrong, ("test_calc.py", TEST)]).await;
        let right = ("calc.py", "def add(a, b):\n    return a + b\n");
        let proof = prove(&fixture, &[right], "python3 -m unittest").await;
        assert_eq!(proof.verdict(), ProofVerdict::Verified, "{proof:?}");
        assert_eq!(proof.proving_tests, ["test_calc.Calc.test_add"]);
        let proof = prove(&fixture, &[("calc.py", EVADING)], "python3 -m unittest").await;
        assert_eq!(proof.verdict(), ProofVerdict::Unproven, "{proof:?}");
    })
    .await;
}

#[tokio::test]
async fn old_code_that_hangs_leaves_time_for_mutants() {
    const TEST: &str = "import unittest\nfrom calc import add\n\nclass Calc(unittest.TestCase):\n    \
        def test_add(self): self.assertEqual(add(2, 3), 5)\n";
    with_runners(async || {
        let hanging = "import time\n\ndef add(a, b):\n    time.sleep(3600)\n    return a + b\n";
        let fixture = Fixture::new(&[("calc.py", hanging)]).await;
        let right = ("calc.py", "def add(a, b):\n    return b + a\n");
        let files = [right, ("test_calc.py", TEST)];
        let proof = prove(&fixture, &files, "python3 -m unittest").await;
        assert_eq!(proof.verdict(), ProofVerdict::Verified, "{proof:?}");
    })
    .await;
}
