//! A proof in sentences, which the window and the command line both show.

use convene_protocol::{
    BlindTest, CheckResult, Conclusion, CriterionState, CrossResult, Doubt, Finding, HunkProof,
    HunkState, Proof, ProofVerdict, Reach, Resource, ReviewSubject, TestChange, TestSummary, WonBy,
    count, text::one_line,
};

use crate::{Words, plain::code};

impl Words {
    /// Why a command was ended.
    pub fn overrun(&self, resource: Resource, most: u32) -> String {
        self.format(
            &format!("proof.over_{}", <&str>::from(resource)),
            &[("most", &most)],
        )
    }

    /// What the sandbox kept a failed command from.
    pub fn unreached(&self, result: &CheckResult) -> Option<String> {
        let items = Vec::from_iter(result.unreached.iter().map(Reach::as_str));
        (!items.is_empty()).then(|| self.format("proof.unreached", &[("items", &items.join(", "))]))
    }

    pub fn verdict(&self, verdict: ProofVerdict) -> String {
        self.text(&format!("proof.verdict_{}", code(verdict)))
    }

    /// The one line that says what a proof shows.
    pub fn headline(&self, proof: &Proof) -> String {
        let counted = |key: &str, count: usize| self.format(key, &[("count", &count)]);
        let disputed = proof.disputed_tests().map(|it| it.tests.len().max(1));
        match (proof.conclusion, disputed.sum()) {
            (Conclusion::CheckFailed, _) if proof.failing_tests.is_empty() => {
                self.text("proof.check_fails")
            }
            (Conclusion::CheckFailed, _) => counted("proof.tests_fail", proof.failing_tests.len()),
            _ if proof.misses_criteria() => self.text("proof.criteria_missed"),
            (_, count @ 1..) => counted("proof.tests_changed", count),
            (Conclusion::Unchecked, _) => self.text("proof.unchecked"),
            (Conclusion::Unproven { .. }, _) => self.text("proof.unproven"),
            (Conclusion::Proven, _) => {
                let proven = match (proof.proving_tests.len(), proof.proving_checks.len()) {
                    (0, 0) => return self.text("proof.checks_pass"),
                    (0, checks) => counted("proof.proven_by_checks", checks),
                    (tests, _) => counted("proof.proven_by_tests", tests),
                };
                match proof.others_passing {
                    0 => proven,
                    count => self.format(
                        "proof.others_pass",
                        &[("proven", &proven), ("count", &count)],
                    ),
                }
            }
        }
    }

    /// What came of a finding's command, if it has one.
    pub fn reproduction(&self, finding: &Finding) -> Option<String> {
        finding.command.as_ref()?;
        Some(match finding.reproduced {
            Some(true) => self.text("proof.reproduced"),
            Some(false) => self.text("proof.not_reproduced"),
            None => self.text("proof.not_tried"),
        })
    }

    pub fn review_subject(&self, subject: &ReviewSubject) -> String {
        match subject {
            ReviewSubject::Uncommitted => self.text("proof.read_uncommitted"),
            ReviewSubject::Result => self.text("proof.read_result"),
            ReviewSubject::Branch { head: None, base } => {
                self.format("proof.read_folder", &[("base", base)])
            }
            ReviewSubject::Branch {
                head: Some(head),
                base,
            } => self.format("proof.read_branch", &[("head", head), ("base", base)]),
            ReviewSubject::Pull { number } => self.format("proof.read_pull", &[("number", number)]),
            ReviewSubject::Files => self.text("proof.read_files"),
        }
    }

    pub fn criterion(&self, state: CriterionState) -> String {
        self.text(&format!("proof.criterion_{}", code(state)))
    }

    /// What came of it, with the reason if it is set aside.
    pub fn blind_test(&self, test: &BlindTest) -> String {
        let why = test.why.as_deref().unwrap_or_default();
        self.format(
            &format!("proof.blind_{}", code(test.state)),
            &[("why", &why)],
        )
    }

    pub fn cross_result(&self, cell: &CrossResult) -> String {
        let counts = [
            ("passed", cell.passed),
            ("failed", count(cell.failed.len())),
            ("unfit", cell.unfit),
        ];
        let part =
            |(name, count)| self.format(&format!("proof.cross_{name}"), &[("count", &count)]);
        match Vec::from_iter(counts.into_iter().filter(|it| it.1 > 0).map(part)) {
            parts if parts.is_empty() => self.text("proof.cross_none"),
            parts => parts.join(" · "),
        }
    }

    /// `name` is the winner's.
    pub fn race_outcome(&self, winner: Option<(&str, WonBy)>) -> String {
        match winner {
            Some((name, by)) => {
                self.format(&format!("proof.won_by_{}", code(by)), &[("name", &name)])
            }
            None => self.text("proof.no_winner"),
        }
    }

    pub fn race_cost(&self, racers: usize) -> String {
        self.format(
            "proof.race_cost",
            &[
                ("count", &racers),
                ("runs", &(racers * racers.saturating_sub(1))),
            ],
        )
    }

    pub fn doubt(&self, doubt: Doubt) -> String {
        self.text(&format!("proof.doubt_{}", code(doubt)))
    }

    pub fn test_change(&self, how: TestChange) -> String {
        self.text(&format!("proof.change_{}", code(how)))
    }

    /// What is known of the tests that a check ran, if anything.
    pub fn test_counts(&self, result: &CheckResult) -> Option<String> {
        Some(match &result.tests {
            TestSummary::Unknown => return None,
            TestSummary::Unreadable => self.text("proof.report_unreadable"),
            TestSummary::TooLarge => self.text("proof.report_too_large"),
            tests if tests.ran_nothing() => self.text("proof.no_test_ran"),
            TestSummary::Counted {
                passed,
                failed,
                load_failed,
                ..
            } => {
                let key = match (load_failed, failed.len()) {
                    (true, _) => "proof.counts_not_loaded",
                    (false, 0) => "proof.counts_passed",
                    (false, _) => "proof.counts",
                };
                self.format(key, &[("passed", passed), ("failed", &failed.len())])
            }
        })
    }

    pub fn hunk_state(&self, hunk: &HunkProof) -> String {
        match &hunk.state {
            HunkState::Noticed => self.text("proof.hunk_noticed"),
            HunkState::Unnoticed {
                original, mutated, ..
            } => {
                let [original, mutated] = [original, mutated].map(|it| one_line(it));
                let key = match mutated.is_empty() {
                    true => "proof.hunk_unnoticed_removed",
                    false => "proof.hunk_unnoticed",
                };
                self.format(key, &[("original", &original), ("mutated", &mutated)])
            }
            HunkState::NotTried { why } => self.text(&format!("proof.not_tried_{}", code(*why))),
        }
    }
}
