//! Bringing a result up to date with a folder that has changed under it.

use convene_protocol::{Plan, ResultState, Task};

use crate::{
    Event, Run, add_new,
    event::{Course, Stage},
    rules::Rules,
};

const RESOLVE: &str = "The project has changed since this result was made, and the two have been merged. Where both changed the same lines, \
the files hold conflict markers. Resolve them so that both changes keep their purpose, and make the checks pass. Change nothing else.";
const CONFIRM: &str = "The project has changed since this result was made, and the two have merged without conflict. Say whether they still work together.";

impl Run {
    pub fn can_update(&self) -> bool {
        self.result_state() == ResultState::Ready && self.setup.team.is_some()
    }

    /// The task that does it, with no file or command that the user has not approved.
    pub fn update_task(&self, title: String) -> Option<Task> {
        let mut checks = self.conversation().checks;
        add_new(&mut checks, self.setup.settings.checks.clone());
        let authors = self.tasks.iter().filter(|it| !it.spec.writes.is_empty());
        let mut candidates = authors
            .map(|it| it.spec.agent.clone())
            .chain(self.setup.handles());
        let is_able = |agent: &_| {
            self.setup.may_own_tasks(agent)
                && self.setup.member(agent).is_some_and(|it| it.can_write())
        };
        self.can_update().then_some(Task {
            id: "T-1".into(),
            title,
            agent: candidates.find(is_able)?,
            brief: RESOLVE.to_owned(),
            writes: self.unapplied().map(|change| change.path.clone()).collect(),
            after: Vec::new(),
            checks,
            changes_tests: Vec::new(),
            boost: None,
        })
    }
}

impl Rules<'_> {
    pub fn plan_update(&mut self, task: Task) {
        self.emit(Event::CourseSet {
            course: Course::Update,
        });
        if self.conversation.goal.is_empty() {
            let text = self
                .conversation
                .earlier_goal
                .clone()
                .unwrap_or_else(|| task.title.clone());
            self.emit(Event::GoalExtended { text });
        }
        let plan = Plan {
            tasks: vec![task],
            off_limits: self.conversation.off_limits.clone(),
            dissent: Vec::new(),
            setup: self.conversation.setup.clone(),
        };
        self.emit(Event::Drafted { plan });
        self.enter(Stage::Approve);
    }

    /// Once the snapshot has shown what conflicts.
    pub fn begin_update(&mut self) {
        let Some(mut plan) = self.current_draft().map(|draft| draft.plan) else {
            return;
        };
        for task in &mut plan.tasks {
            match self.result.conflicted.as_slice() {
                [] => (task.brief, task.writes) = (CONFIRM.to_owned(), Vec::new()),
                paths => task.brief += &format!("\n\nIn conflict: {}", paths.join(", ")),
            }
        }
        self.draft_plan(plan);
        self.begin_execution();
    }
}
