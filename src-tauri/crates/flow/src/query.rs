//! What a search finds: messages that hold each of its words, as any part of a word, in any case and width.
//!
//! Nothing is split into words but the query, so scripts without spaces need no dictionary.

use convene_protocol::{CheckResult, Finding, Fragment, MessageBody, text::one_line};

/// Characters of an excerpt, and of those before its first match.
const EXCERPT: usize = 180;
const LEAD: usize = 40;
const MAX_TERMS: usize = 32;

/// The terms of a search, none of them empty. Words in double quotes are one.
pub struct Query(Vec<Vec<char>>);

impl Query {
    /// `None` if there is nothing to look for.
    pub fn new(typed: &str) -> Option<Self> {
        let parts = typed
            .split(['"', '“', '”'])
            .zip([false, true].into_iter().cycle());
        let terms = parts.flat_map(|(part, quoted)| match quoted {
            true => vec![one_line(part)],
            false => part.split_whitespace().map(str::to_owned).collect(),
        });
        let terms = terms.filter(|term| !term.is_empty()).take(MAX_TERMS);
        let terms: Vec<_> = terms.map(|term| term.chars().map(fold).collect()).collect();
        (!terms.is_empty()).then_some(Self(terms))
    }

    /// Whether a message that is stored as this JSON can match, which is far quicker to tell.
    pub fn may_match(&self, json: &str) -> bool {
        let folded = match json.is_ascii() {
            true => json.to_ascii_lowercase(),
            false => json.chars().map(fold).collect(),
        };
        // JSON stores these in another form.
        let is_escaped = |c: &char| c.is_whitespace() || c.is_control() || matches!(c, '"' | '\\');
        let mut stretches = self.0.iter().flat_map(|term| term.split(is_escaped));
        stretches.all(|stretch| folded.contains(&String::from_iter(stretch)))
    }

    /// `None` if the message does not match.
    pub fn excerpt(&self, body: &MessageBody) -> Option<Vec<Fragment>> {
        let text: Vec<_> = one_line(&texts(body).join(" ")).chars().collect();
        let folded: Vec<_> = text.iter().copied().map(fold).collect();
        let mut matched = vec![false; text.len()];
        for term in &self.0 {
            let windows = folded.windows(term.len()).enumerate();
            let mut starts = windows.filter(|(_, it)| it == term).peekable();
            starts.peek()?;
            starts.for_each(|(at, _)| matched[at..at + term.len()].fill(true));
        }
        let start = matched.iter().position(|it| *it)?.saturating_sub(LEAD);
        let end = text.len().min(start + EXCERPT);
        let cut = |is_cut: bool| is_cut.then_some(('…', false));
        let shown = (start..end).map(|at| (text[at], matched[at]));
        let (before, after) = (cut(start > 0), cut(end < text.len()));
        let shown = Vec::from_iter(before.into_iter().chain(shown).chain(after));
        let fragment = |chars: &[(char, bool)]| Fragment {
            text: chars.iter().map(|(c, _)| c).collect(),
            matched: chars.iter().any(|(_, matched)| *matched),
        };
        Some(shown.chunk_by(|a, b| a.1 == b.1).map(fragment).collect())
    }
}

/// One character for one, so that places in the folded text are places in the text.
fn fold(c: char) -> char {
    match c {
        // Input methods type these full-width forms of ASCII.
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0)
            .unwrap_or(c)
            .to_ascii_lowercase(),
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

/// What people and agents have written in a message. The app's own words are not among it.
fn texts(body: &MessageBody) -> Vec<&str> {
    let mut texts: Vec<&String> = Vec::new();
    match body {
        MessageBody::User {
            text, attachments, ..
        } => {
            texts.push(text);
            texts.extend(attachments.iter().map(|it| &it.name));
        }
        MessageBody::Reply { text, .. }
        | MessageBody::View { text, .. }
        | MessageBody::Aside { text, .. } => texts.push(text),
        MessageBody::Findings { findings, .. } => texts.extend(findings.iter().flat_map(found)),
        MessageBody::Proposal { text, proposal, .. } => {
            texts.push(text);
            texts.extend(proposal.steps.iter().chain(&proposal.risks));
        }
        MessageBody::Plan { draft, .. } => {
            let plan = &draft.plan;
            texts.extend(plan.tasks.iter().flat_map(|it| [&it.title, &it.brief]));
            texts.extend(plan.dissent.iter().chain(&plan.setup).chain(&plan.criteria));
        }
        MessageBody::Report { checked, .. } => {
            let (report, evidence) = (&checked.report, &checked.evidence);
            texts.push(&checked.title);
            texts.extend(report.lines());
            texts.extend(evidence.files.iter().map(|file| &file.path));
            texts.extend(evidence.checks.iter().flat_map(printed));
            texts.extend(evidence.findings().flat_map(found));
        }
        MessageBody::Recovery { recovery, .. } => texts.push(&recovery.brief),
        MessageBody::Answers { inquiry, answers } => {
            texts.extend(inquiry.questions.iter().map(|it| &it.text).chain(answers));
        }
        MessageBody::Checks { results, .. } => texts.extend(results.iter().flat_map(printed)),
        MessageBody::Notes { notes } => texts.extend(notes),
        MessageBody::LineUp { .. }
        | MessageBody::Race { .. }
        | MessageBody::Failure { .. }
        | MessageBody::Warning { .. }
        | MessageBody::Notice { .. } => {}
    }
    texts.into_iter().map(String::as_str).collect()
}

fn found(finding: &Finding) -> impl Iterator<Item = &String> {
    finding.file.iter().chain([&finding.text])
}

fn printed(check: &CheckResult) -> [&String; 2] {
    [&check.command, &check.output]
}
