//! Whole proofs of changes like those that published packages make.

use convene_proof::{Memory, Prover, Question};
use convene_protocol::{Proof, ProofVerdict};

use crate::support::{Files, Fixture, with_runners};

async fn prove(fixture: &Fixture, files: Files<'_>, check: &str) -> Proof {
    let prover = Prover {
        lab: fixture.lab.clone(),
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
