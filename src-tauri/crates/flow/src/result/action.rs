//! Runs that the app plans itself: bringing a result up to date, answering a pull request, and proving the user's revision.

use convene_protocol::{AppError, CommitId, Plan, Result, ResultState, Task};

use crate::{
    Conversation, Event, Member, ResultAction, Run, Span, add_new,
    event::Course,
    rules::Rules,
    shipment::{Shipment, material::CAUTION},
    stage::Stage,
};

const RESOLVE: &str = "The project has changed since this result was made, and the two have been merged. Where both changed the same lines, \
the files hold conflict markers. Resolve them so that both changes keep their purpose, and make the checks pass. Change nothing else.";
const CONFIRM: &str = "The project has changed since this result was made, and the two have merged without conflict. Say whether they still work together.";

const ANSWER: &str = "The work so far is in a pull request, which has this feedback. Mend what it rightly points out, and change nothing else. \
Say in the report what you have left, and why. If nothing should change, report blocked with the reason.";

impl Conversation {
    /// Gives the next run the result that it is to begin with.
    pub(crate) fn prepare_for(&mut self, action: &ResultAction) {
        match action {
            ResultAction::Update(_) => {}
            ResultAction::Answer { shipped, .. } => {
                self.unapplied.get_or_insert_with(|| shipped.clone());
            }
            // The unfinished run has the result without the revision, and so is no longer one to return to.
            ResultAction::Revise(result) => {
                (self.unapplied, self.unfinished) = (Some(result.clone()), None)
            }
        }
    }
}

impl Run {
    pub fn can_update(&self) -> bool {
        self.result_state() == ResultState::Ready && self.setup.team.is_some()
    }

    /// The task that does it, with no file or command that the user has not approved.
    pub fn update_task(&self, title: String) -> Option<Task> {
        let writes = self.unapplied().map(|change| change.path.clone()).collect();
        self.own_task(title, RESOLVE.to_owned(), writes)
            .filter(|_| self.can_update())
    }

    /// Feedback is other people's text, so the task may touch only what the branch has, and adds no check.
    /// Each of `material` is from [`crate::shipment::material::feedback`].
    pub fn answer_task(
        &self,
        title: String,
        shipment: &Shipment,
        material: &[String],
    ) -> Option<Task> {
        let brief = format!("{ANSWER}\n\n{CAUTION}\n\n{}", material.join("\n"));
        let mut task = self.own_task(title, brief, shipment.paths.iter().cloned().collect())?;
        add_new(&mut task.checks, shipment.checks.clone());
        Some(task)
    }

    /// What the conversation's tasks and its team are held to.
    pub fn standing_checks(&self) -> Vec<String> {
        let mut checks = self.conversation().checks;
        add_new(&mut checks, self.all_checks());
        checks
    }

    /// What is still to be applied, once the user has made `head` of the result.
    pub fn revised(&self, head: CommitId) -> Result<Span> {
        let result = self.standing_result()?;
        match self.result_state() {
            _ if self.takes_messages() => Err(AppError::NotNow.into()),
            ResultState::Applied => Ok(Span {
                base: result.head,
                head,
            }),
            _ => Ok(Span { head, ..result }),
        }
    }

    fn own_task(&self, title: String, brief: String, writes: Vec<String>) -> Option<Task> {
        let mut checks = self.conversation().checks;
        add_new(&mut checks, self.setup.settings.checks.clone());
        let authors = self.tasks.iter().filter(|it| !it.spec.writes.is_empty());
        let authors = authors.map(|it| it.spec.agent.clone());
        let is_able = |it: &_| self.setup.may_own_tasks(it) && self.setup.is(it, Member::can_write);
        Some(Task {
            id: "T-1".into(),
            title,
            agent: authors.chain(self.setup.handles()).find(is_able)?,
            brief,
            writes,
            checks,
            ..Task::default()
        })
    }
}

impl Rules<'_> {
    /// `text` is the message that asks for it.
    pub fn run_action(&mut self, action: ResultAction, text: &str) {
        match action {
            ResultAction::Update(task) => self.plan_action(Course::Update, *task),
            ResultAction::Answer { task, .. } => self.plan_action(Course::Answer, *task),
            ResultAction::Revise(_) => {
                self.set_course(Course::Revision);
                self.tell_controller(format!(
                    "The user has changed the unapplied result by hand. Keep it so:\n{text}"
                ));
                self.enter(Stage::FinalChecks);
            }
        }
    }

    fn plan_action(&mut self, course: Course, task: Task) {
        self.emit(Event::CourseSet { course });
        if self.conversation.goal.is_empty() {
            let earlier = self.conversation.earlier_goal.clone();
            let text = earlier.unwrap_or_else(|| task.title.clone());
            self.emit(Event::GoalExtended { text });
        }
        let plan = Plan {
            tasks: vec![task],
            off_limits: self.conversation.off_limits.clone(),
            setup: self.conversation.setup.clone(),
            ..Plan::default()
        };
        self.emit(Event::Drafted { plan });
        self.enter(Stage::Approve);
    }

    /// Begins the update, once the snapshot has shown what conflicts.
    pub fn begin_update(&mut self) {
        let Some(mut plan) = self.current_draft().map(|draft| draft.plan) else {
            return;
        };
        for task in &mut plan.tasks {
            match self.result.conflicted.as_slice() {
                [] if self.course == Course::Answer => {}
                [] => (task.brief, task.writes) = (CONFIRM.to_owned(), Vec::new()),
                paths => task.brief += &format!("\n\nIn conflict: {}", paths.join(", ")),
            }
        }
        self.draft_plan(plan);
        self.begin_execution();
    }
}
