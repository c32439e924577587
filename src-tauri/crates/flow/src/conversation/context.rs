//! The shared context: the goal, the decisions and what is off limits.

use convene_protocol::{
    ContextEdit, Handle, Notice, Phase, Result, TeamContext, ToolState, ToolUse,
};

use super::Note;
use crate::{
    Driver, Event, Run, Turn, event::Course, links, reply::Notes, rules::Rules, scope::Scope,
    task::TaskRun,
};

/// Files in a reading list.
const MAX_READ: usize = 20;

impl Run {
    pub fn context(&self, driver: Driver) -> TeamContext {
        let roles = self.setup.members.iter();
        let (outcome, _) = self.standing(driver);
        TeamContext {
            goal: self.goal().to_owned(),
            plan: self.plan_lines(),
            roles: roles
                .map(|member| format!("{}: {}", member.handle, member.role_name()))
                .collect(),
            status: outcome
                .map_or_else(|| <&str>::from(self.phase()), <&str>::from)
                .to_owned(),
            decisions: self.conversation.decisions.clone(),
            open_questions: self.conversation.open_questions.clone(),
            artifacts: self.conversation.artifacts.clone(),
            updated_at: self.history.updated_at,
        }
    }

    pub(crate) fn goal(&self) -> &str {
        match &self.conversation.earlier_goal {
            Some(earlier) if self.keeps_earlier_goal() => earlier,
            _ => &self.conversation.goal,
        }
    }

    /// The plan as a history tells it, with only what the app has accepted: a claim that did not hold is no fact.
    pub(crate) fn plan_lines(&self) -> Vec<String> {
        if self.keeps_earlier_goal() {
            return self.conversation.earlier_plan.clone();
        }
        let line = |task: &TaskRun| {
            let head = task.heading();
            match task.latest_report().filter(|_| task.state().succeeded()) {
                Some(checked) => format!("{head} ✓ {}", checked.report.result.join("; "))
                    .trim_end()
                    .to_owned(),
                None => head,
            }
        };
        self.tasks.iter().map(line).collect()
    }

    /// A follow-up may be a mere question, so the earlier goal and plan stand until it is planned.
    pub(crate) fn keeps_earlier_goal(&self) -> bool {
        self.conversation.earlier_goal.is_some()
            && (self.phase() == Phase::Discuss || self.course == Course::Revision)
    }

    /// The links of a text that no built-in agent has opened in this conversation.
    pub fn unopened_links(&self, text: &str) -> Vec<String> {
        crate::links::unopened(text, &self.conversation.opened)
    }
}

impl Rules<'_> {
    pub fn extend_goal(&mut self, text: &str) {
        if !text.is_empty() {
            let text = text.to_owned();
            self.emit(Event::GoalExtended { text: text.clone() });
            self.post(self.setup.handles(), Note::User { text });
        }
    }

    pub fn edit_context(&mut self, mut edit: ContextEdit) -> Result<()> {
        self.setup.anchor(&mut edit.off_limits);
        Scope::any_case(&edit.off_limits)?;
        self.emit(Event::ContextEdited { edit });
        self.notice(Notice::ContextEdited);
        Ok(())
    }

    /// Adds to the shared context, and returns the patterns that are newly off limits. The user
    /// relies on those, so one that cannot be read is shown, and costs none of the others.
    pub fn note(&mut self, turn: &Turn, mut notes: Notes) -> Vec<String> {
        self.setup.anchor(&mut notes.off_limits);
        notes
            .off_limits
            .retain(|pattern| match Scope::new(std::slice::from_ref(pattern)) {
                Ok(_) => !self.conversation.off_limits.contains(pattern),
                Err(error) => {
                    self.show_failure(Some(&turn.agent), None, &error.into());
                    false
                }
            });
        let added = notes.off_limits.clone();
        if notes != Notes::default() {
            self.emit(Event::ContextNoted { notes });
        }
        if !added.is_empty() {
            self.warn_of_off_limits_changes();
        }
        added
    }

    /// What an outside agent says it has opened is only its word.
    pub fn note_pages(&mut self, agent: &Handle, tools: &[ToolUse]) {
        let built_in = self.setup.is(agent, |member| !member.outside);
        let pages = Vec::from_iter(subjects(tools, "fetch_url").map(links::page));
        if built_in && !pages.is_empty() {
            self.emit(Event::PagesOpened { pages });
        }
    }

    pub fn note_reading_list(&mut self, turn: &Turn, tools: &[ToolUse]) {
        let mut paths = Vec::from_iter(subjects(tools, "read_file").map(str::to_owned));
        paths.retain(|path| !self.conversation.read.contains(path));
        paths.truncate(MAX_READ.saturating_sub(self.conversation.read.len()));
        if turn.purpose.takes_inbox() && self.tasks.is_empty() && !paths.is_empty() {
            self.emit(Event::FilesRead { paths });
        }
    }

    pub fn draw_boundaries(&mut self, turn: &Turn, off_limits: Vec<String>) {
        let notes = Notes {
            off_limits,
            ..Notes::default()
        };
        let patterns = self.note(turn, notes);
        if !patterns.is_empty() {
            self.notice(Notice::OffLimitsAdded { patterns });
        }
    }
}

/// What the calls of this tool that succeeded were about.
fn subjects<'a>(calls: &'a [ToolUse], tool: &str) -> impl Iterator<Item = &'a str> {
    let counts = move |it: &&ToolUse| it.tool == tool && it.state == ToolState::Done;
    calls.iter().filter(counts).map(|it| it.subject.as_str())
}
