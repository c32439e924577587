//! A proof as plain text: its verdict, and the evidence beneath it.

use std::collections::BTreeMap;

use convene_protocol::{
    Acceptance, BlindState, ChangedTest, CheckResult, Conclusion, HunkProof, HunkState,
    KnownFailure, Proof, ProofVerdict,
};

use super::{Plain, block, code, say};

/// A longer list of names ends with a count of the rest.
const LISTED_NAMES: usize = 20;

impl Plain {
    /// The headline, unless known failures are all that keep `verdict` from being the proof's own.
    pub fn summary(self, verdict: ProofVerdict, proof: &Proof) -> String {
        match proof.unexcused_failures().count() {
            count @ 1.. if verdict != proof.verdict() => say!(self, "still_fail", count = count),
            _ => self.0.headline(proof),
        }
    }

    pub fn verdict(self, verdict: ProofVerdict, proof: &Proof) -> String {
        let summary = self.summary(verdict, proof);
        say!(self, format!("verdict_{}", code(verdict)), text = summary)
    }

    /// The verdict, with all that it rests on.
    pub fn judgement(self, verdict: ProofVerdict, proof: &Proof, checks: &[CheckResult]) -> String {
        let checks = checks.iter().map(|result| self.check(result));
        let items = self.evidence(proof).into_iter().chain(checks);
        block(self.verdict(verdict, proof), items)
    }

    pub(super) fn evidence(self, proof: &Proof) -> Vec<String> {
        let mut items = Vec::new();
        if let Conclusion::Unproven { doubt } = proof.conclusion {
            items.push(self.0.doubt(doubt));
        }
        let proving = [proof.proving_tests.as_slice(), &proof.proving_checks].concat();
        items.extend(self.names(say!(self, "proving"), proving));
        items.extend(self.names(say!(self, "failing"), proof.failing_tests.clone()));
        items.extend(proof.changed_tests.iter().map(|it| self.changed_test(it)));
        items.extend(self.known_failures(&proof.known_failures));
        items.extend(self.names(say!(self, "flaky"), proof.flaky.clone()));
        items.extend(self.hunks(&proof.hunks));
        items.extend(proof.acceptance.iter().map(|it| self.acceptance(it)));
        items
    }

    fn acceptance(
        self,
        Acceptance {
            criteria,
            tests,
            checks,
            ..
        }: &Acceptance,
    ) -> String {
        let criteria = criteria
            .iter()
            .map(|it| format!("{}: {}", self.0.criterion(it.state), it.text));
        let others = tests.iter().filter(|it| it.state != BlindState::Proves);
        let lines =
            criteria.chain(others.map(|it| format!("{}: {}", it.name, self.0.blind_test(it))));
        let has_failed = tests.iter().any(|it| it.state == BlindState::Fails);
        let failed = checks
            .iter()
            .filter(|it| has_failed && !it.passed())
            .map(|it| self.check(it));
        block(
            self.0.text("proof.criteria"),
            lines.map(|it| super::continued(&it)).chain(failed),
        )
    }

    /// None is left out, since excusing them covers all.
    pub fn known_failures(self, failures: &[KnownFailure]) -> Option<String> {
        let names = failures.iter().map(|failure| match failure.excused {
            true => say!(self, "excused", test = failure.test),
            false => failure.test.clone(),
        });
        (!failures.is_empty()).then(|| block(say!(self, "known_failures"), names))
    }

    /// A test before and after, with each line marked so that none can pass for a line of the other text.
    pub fn changed_test(self, test: &ChangedTest) -> String {
        let key = match test.allowed {
            true => "test_change_allowed",
            false => "test_change",
        };
        let how = self.0.test_change(test.how);
        let text = |key: &str, sign: char, text: &str| {
            let lines = text.lines().map(|line| format!("{sign} {line}"));
            (!text.trim().is_empty()).then(|| block(say!(self, key), lines))
        };
        let texts = [
            text("old_text", '-', &test.old),
            text("new_text", '+', &test.new),
        ];
        block(
            say!(self, key, how = how, path = test.path),
            (test.tests.iter().cloned()).chain(texts.into_iter().flatten()),
        )
    }

    /// The hunks that no test notices, then those that were not tried, by the reason.
    fn hunks(self, hunks: &[HunkProof]) -> Vec<String> {
        let (mut items, mut not_tried) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for hunk in hunks {
            let (path, state) = (&hunk.path, self.0.hunk_state(hunk));
            match (&hunk.state, hunk.first_line) {
                (HunkState::Noticed, _) => {}
                (HunkState::Unnoticed { line, .. }, _) => {
                    items.push(format!("{path}:{line}: {state}"));
                }
                (HunkState::NotTried { .. }, 0) => {
                    not_tried.entry(state).or_default().push(path.clone());
                }
                (HunkState::NotTried { .. }, line) => {
                    let place = format!("{path}:{line}");
                    not_tried.entry(state).or_default().push(place);
                }
            }
        }
        let not_tried = not_tried.into_iter();
        items.extend(not_tried.filter_map(|(why, places)| self.names(why, places)));
        items
    }

    fn names(self, heading: String, mut names: Vec<String>) -> Option<String> {
        if let count @ 2.. = names.len().saturating_sub(LISTED_NAMES) {
            names.truncate(LISTED_NAMES);
            names.push(say!(self, "and_more", count = count));
        }
        (!names.is_empty()).then(|| block(heading, names))
    }
}
