//! `/review`: one member looks at the user's uncommitted changes, or at what they name.

use convene_protocol::{AppError, Finding, Handle, MessageBody, text::fenced};

use crate::{
    Run,
    brief::{Brief, bullets},
    conversation::Note,
    event::{Inspected, Stage},
    rules::Rules,
    task::outcome::finding,
};

const INSPECT: &str = "Review this for the user. Your copy of the project holds it. Keep critical and major for what \
would hurt a user. With nothing to say, give an empty list.";

impl Rules<'_> {
    pub fn inspect_patch(&mut self, patch: String) {
        let Stage::Inspect { agent, .. } = self.stage.clone() else {
            return;
        };
        if patch.is_empty() {
            self.show_failure(None, None, &AppError::NothingToReview.into());
            self.rest();
        } else {
            self.enter(Stage::Inspect {
                agent,
                subject: Some(Inspected::Patch(patch)),
            });
        }
    }

    /// Everyone is told, since "fix those" is the likeliest next message.
    pub fn inspected(&mut self, agent: &Handle, findings: Vec<Finding>) {
        let text = in_words(&findings);
        self.post(
            self.setup.others(agent),
            Note::Member {
                handle: agent.clone(),
                text: text.clone(),
            },
        );
        if !findings.is_empty() {
            self.keep_on_board(Some(agent), "review", text);
        }
        self.show(MessageBody::Findings {
            speaker: self.setup.speaker(agent),
            findings,
        });
        self.rest();
    }
}

pub(crate) fn inspection(brief: &mut Brief, run: &Run) {
    match &run.stage {
        Stage::Inspect {
            subject: Some(Inspected::Patch(patch)),
            ..
        } => {
            brief.section(
                "The uncommitted changes in the user's folder",
                &fenced(patch),
            );
        }
        Stage::Inspect {
            subject: Some(Inspected::Request(text)),
            ..
        } => brief.section("The user wants reviewed", text),
        _ => {}
    }
    brief.section("Now", INSPECT);
}

fn in_words(findings: &[Finding]) -> String {
    match findings {
        [] => "My review found nothing.".to_owned(),
        _ => format!(
            "My review found:\n{}",
            bullets(findings.iter().map(finding))
        ),
    }
}
