//! JUnit XML and TAP, from any runner.

use std::time::Duration;

use convene_proof::report::{MAX_REPORT_BYTES, MAX_TESTS};
use convene_protocol::{Exit, TestSummary};
use convene_workspace::CommandKind;

use crate::support::*;

const JUNIT: &str = "\u{feff}<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r
<testsuite name=\"app.CalcTest\">\r
  <testcase name=\"adds(int)[1]\" classname=\"app.CalcTest\"><system-out><![CDATA[<failure/>]]></system-out></testcase>\r
  <testcase name=\"加&amp;减\" classname=\"app.CalcTest\"><failure message=\"no\">trace</failure></testcase>\r
  <testcase name=\"waits\" classname=\"app.CalcTest\"><skipped/></testcase>\r
</testsuite>\r\n";
const JUNIT_RESULTS: [&str; 3] = [
    "+app.CalcTest.adds(int)[1]",
    "~app.CalcTest.waits",
    "-app.CalcTest.加&减",
];

#[tokio::test]
async fn junit_counts_only_if_this_check_wrote_it() {
    let fixture = Fixture::new(&[("old.xml", JUNIT), ("pom.xml", "<project/>")]).await;
    let commands = [
        "mkdir -p target/surefire-reports; cp old.xml target/surefire-reports/TEST-a.xml; cp old.xml target",
        "cp pom.xml other.xml",
        "iconv -f UTF-8 -t UTF-16LE old.xml > wide.xml",
    ];
    let trials = fixture.run_all(&fixture.base, &commands).await;
    assert_tests(&trials[0], &JUNIT_RESULTS);
    assert_eq!(
        source_of(&trials[0], &JUNIT_RESULTS[0][1..]),
        ("adds", None)
    );
    assert_eq!(
        (&trials[1].report, &trials[1].result.tests),
        (&None, &TestSummary::Unknown)
    );
    assert_tests(&trials[2], &JUNIT_RESULTS);
}

#[tokio::test]
async fn tap_among_other_output() {
    let fixture = Fixture::new(&[]).await;
    let cases: [(&str, &[&str]); 5] = [
        (
            r"building\r\nTAP version 14\r\n    not ok 1 - part\n    1..1\nok 1 - adds\nnot ok 2 - a \\# b\n  ---\n  ok: no\n  ...\nnot ok 3 later # TODO\nok\n1..4\n",
            &["-a # b", "+adds", "~later", "+test 4"],
        ),
        (r"1..1\nok 1 a\n1..1\nnot ok 1 a\n", &["+a", "-a #2"]),
        (r"1..3\nok 1 a\n", &["+a", "!"]),
        (r"1..1\nBail out! no database\n", &["!"]),
        (r"1..0 # SKIP\n", &[]),
    ];
    for (text, expected) in cases {
        assert_tests(&fixture.run(&format!("printf '{text}'")).await, expected);
    }
    assert_tests(
        &fixture.run(r"printf '1..1\nok 1 a\n' > out.tap").await,
        &["+a"],
    );
    assert_eq!(fixture.run("echo ok; echo not ok yet").await.report, None);
    // Far more than is kept of the output.
    let long = fixture
        .run("echo 1..9000; seq -f 'ok - test %g' 9000")
        .await;
    assert!(matches!(
        long.result.tests,
        TestSummary::Counted {
            passed: 9000,
            load_failed: false,
            ..
        }
    ));
}

#[tokio::test]
async fn a_report_that_is_broken_or_enormous_leaves_the_exit_status() {
    let fixture = Fixture::new(&[("old.xml", JUNIT)]).await;
    let large = format!(
        "cp old.xml out.xml; dd of=out.xml bs=1 count=0 seek={} 2>&1",
        MAX_REPORT_BYTES + 1
    );
    let many = format!("echo TAP version 13; yes ok | head -{}", MAX_TESTS + 1);
    for (command, expected) in [
        ("head -4 old.xml > out.xml", TestSummary::Unreadable),
        (": > junit.xml", TestSummary::Unreadable),
        (&large, TestSummary::TooLarge),
        (&many, TestSummary::TooLarge),
    ] {
        let trial = fixture.run(command).await;
        assert!(trial.result.passed(), "{command}");
        assert_eq!(
            (trial.report, trial.result.tests),
            (None, expected),
            "{command}"
        );
    }
}

#[tokio::test]
async fn a_check_that_runs_out_of_time_has_built() {
    let hangs = "require('node:test')('hangs', () => { for (;;); });";
    let fixture = Fixture::new(&[("a.cjs", hangs)]).await;
    let (commands, limit) = (["node a.cjs".to_owned()], Duration::from_secs(1));
    let trials = fixture
        .executor
        .run(&fixture.base, &commands, CommandKind::Check, limit)
        .await;
    let trial = trials.unwrap().remove(0);
    assert_eq!(trial.result.exit, Exit::TimedOut);
    assert!(!trial.failed_to_build("a.cjs"));
}
