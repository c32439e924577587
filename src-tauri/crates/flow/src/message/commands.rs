//! The cheaper and the more deliberate ways to work, which a `/command` chooses.

use convene_protocol::{
    AppError, Handle, MAX_RACERS, Plan, Result, Role, RoundtableSettings, Slash, Task,
};

use super::{mention::leading, slash};
use crate::{Event, Member, event::Course, roundtable::Table, rules::Rules, stage::Stage};

const TITLE_CHARS: usize = 80;

const RUN_TESTS: &str = "Run the project's tests. Report what passes, what fails, and why.";

/// A command that is sure to be carried out.
pub(crate) enum Command {
    /// The text may be empty, where the conversation has a goal already.
    Run(String),
    Plan(String),
    Task {
        text: String,
        task: Task,
    },
    Review(Handle, String),
    Research(Vec<Handle>, String),
    Roundtable(Table),
    Compact(Vec<Handle>),
}

impl Rules<'_> {
    /// `None` for a message that is no command.
    pub fn understand_command(
        &self,
        text: &str,
        table: Option<&RoundtableSettings>,
    ) -> Result<Option<Command>> {
        let (mut named, text) = leading(text, &self.setup.members);
        let (slash, text) = match (slash::read(text), &self.setup.team) {
            (Ok(Some(found @ (Slash::Compact, _))), _) | (Ok(Some(found)), Some(_)) => found,
            (Err(error), Some(_)) if named.is_empty() => return Err(error),
            // With one agent the rest mean nothing, so they are words like any other.
            _ => return Ok(None),
        };
        let (after, text) = leading(text, &self.setup.members);
        named.extend(after);
        let command = slash::name(slash);
        if slash != Slash::Research && !self.is_at_rest() {
            return Err(AppError::CommandNotNow { command }.into());
        }
        let needs_text = match slash {
            Slash::Run | Slash::Plan | Slash::Implement | Slash::Race => {
                self.conversation.goal.is_empty()
            }
            Slash::Research | Slash::Roundtable => true,
            Slash::Review | Slash::Test | Slash::Compact => false,
        };
        if needs_text && text.is_empty() {
            return Err(AppError::CommandNeedsText { command }.into());
        }
        let reader = |roles: &[Role]| {
            let fitting = self.fitting(&named, roles, |_| true);
            fitting.unwrap_or_else(|| self.setup.controller.clone())
        };
        let text = text.to_owned();
        Ok(Some(match slash {
            Slash::Run => Command::Run(text),
            Slash::Plan => Command::Plan(text),
            Slash::Implement | Slash::Test => Command::Task {
                task: self.one_task(slash, &text, &named)?,
                text,
            },
            Slash::Race => Command::Task {
                task: self.raced_task(&text, named)?,
                text,
            },
            Slash::Review => {
                let reviewer = reader(&[Role::Reviewer, Role::Oracle, Role::Architect]);
                Command::Review(reviewer, text)
            }
            Slash::Research if named.is_empty() => Command::Research(
                vec![reader(&[Role::Researcher, Role::Librarian, Role::Explorer])],
                text,
            ),
            Slash::Research => Command::Research(named, text),
            Slash::Roundtable => Command::Roundtable(self.lay_table(
                text,
                &named,
                table.unwrap_or(&self.setup.settings.roundtable),
            )?),
            Slash::Compact => {
                // An outside agent keeps its own history.
                let is_named = |it: &Member| named.is_empty() || named.contains(&it.handle);
                Command::Compact(self.setup.handles_of(|it| !it.outside && is_named(it)))
            }
        }))
    }

    /// The member that the user names, or else one in the first of these roles that the team has.
    fn fitting(
        &self,
        named: &[Handle],
        roles: &[Role],
        able: impl Fn(&Member) -> bool,
    ) -> Option<Handle> {
        let in_role = |role: &Role| self.setup.find(|it| able(it) && it.role == *role);
        let found = match named.first() {
            Some(handle) => self.setup.member(handle).filter(|it| able(it)),
            None => roles.iter().find_map(in_role),
        };
        found.map(|member| member.handle.clone())
    }

    fn one_task(&self, slash: Slash, text: &str, named: &[Handle]) -> Result<Task> {
        let (roles, unsaid) = match slash {
            Slash::Test => ([Role::Tester, Role::Implementer], RUN_TESTS),
            _ => ([Role::Implementer, Role::Fixer], &*self.conversation.goal),
        };
        let writes = slash != Slash::Test || !text.is_empty();
        let text = if text.is_empty() { unsaid } else { text };
        let able = |member: &Member| {
            self.setup.may_own_tasks(&member.handle) && (member.can_write() || !writes)
        };
        let others = self.setup.handles_of(|it| named.is_empty() && able(it));
        let anyone = others
            .into_iter()
            .min_by_key(|it| *it == self.setup.controller);
        let agent = self.fitting(named, &roles, able).or(anyone);
        let title = text.lines().take(1).flat_map(str::chars);
        let checks = self.setup.settings.checks.clone();
        Ok(Task {
            id: "T-1".into(),
            title: title.take(TITLE_CHARS).collect(),
            agent: agent.ok_or(AppError::NobodyWrites)?,
            brief: match slash {
                Slash::Test if writes => format!("Write and run tests: {text}"),
                _ => text.to_owned(),
            },
            writes: Vec::from_iter(writes.then(|| "**".to_owned())),
            // A failing check goes back to the agent, which is of no use where it may not mend it.
            checks: if writes { checks } else { Vec::new() },
            ..Task::default()
        })
    }

    fn raced_task(&self, text: &str, mut race: Vec<Handle>) -> Result<Task> {
        // One name is a race against whoever would have had the task.
        let most = match race.len() {
            0 => MAX_RACERS as usize,
            named => named.max(2),
        };
        let mut others =
            Vec::from_iter(self.setup.writers().into_iter().map(|it| it.handle.clone()));
        others.retain(|it| !race.contains(it) && *it != self.setup.controller);
        race.extend(others.into_iter().take(most - race.len()));
        if race.len() < 2 {
            return Err(AppError::NobodyToRace.into());
        }
        let task = Task {
            agent: race[0].clone(),
            race,
            ..self.one_task(Slash::Race, text, &[])?
        };
        crate::plan::validate_task(&task, &self.setup)?;
        Ok(task)
    }

    pub fn obey(&mut self, command: Command, thread: Option<u64>) {
        let advisers = self.setup.advisers();
        match command {
            Command::Run(text) => {
                self.set_course(Course::Whole);
                self.extend_goal(&text);
                self.enter(Stage::Opinions { due: advisers });
            }
            Command::Plan(text) => {
                self.set_course(Course::PlanOnly);
                self.extend_goal(&text);
                self.enter(Stage::Proposals { due: advisers });
            }
            Command::Task { text, task } => {
                self.set_course(Course::SingleTask);
                if !text.is_empty() || self.conversation.goal.is_empty() {
                    // The others hear of it as something done, not as something to answer.
                    let text = task.brief.clone();
                    self.emit(Event::GoalExtended { text });
                }
                self.draft_plan(Plan {
                    setup: self.standing_setup(std::slice::from_ref(&task)),
                    tasks: vec![task],
                    off_limits: self.conversation.off_limits.clone(),
                    ..Plan::default()
                });
                self.enter(Stage::Approve);
            }
            Command::Review(agent, request) => {
                self.enter(Stage::Inspect {
                    agent,
                    subject: None,
                    request,
                });
            }
            Command::Research(agents, text) => {
                self.tell_members(&agents, &format!("Research this: {text}"), thread, true)
            }
            Command::Roundtable(table) => self.open_table(table),
            Command::Compact(due) => self.enter(Stage::Compact { due }),
        }
    }
}
