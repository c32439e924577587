//! The loop of one turn, and the rules that end one that is going nowhere.

use std::collections::{HashMap, HashSet};

use convene_agent::{
    AnyTool, Host, Keys, Progress, Reply, Turn,
    session::{Next, Session},
    step::{Answer, Call, Step},
};
use convene_protocol::{
    ModelError, Result, ToolState,
    text::{clip, stable_hash},
};
use convene_tools::describe;

use crate::{BuiltIn, caller::Caller, compact, text_call::Finder, toolbox::Toolbox};

const MAX_STEPS: u32 = 200;
/// Answers in a row that were cut off or held a call that cannot run.
const MAX_FUMBLES: u32 = 3;
/// Answers that held a call as text, with no real call in between.
const MAX_TEXT_CALLS: u32 = 3;
/// Times that a call is made with nothing new tried in between.
const MAX_REPEATS: u32 = 5;
const WARN_AT_REPEATS: u32 = 3;
const REPEAT_WARNING: &str = "\n\n[You keep making this same call. Do something else or give \
                              your answer, or your turn will be ended.]";
const TEXT_CALL: &str = "Nothing was done: you wrote a tool call as text, and text never runs. Make \
                         the call through the tool-calling interface, or answer without it. If you \
                         meant it only as an example, answer again with \"> \" before each of its lines.";

pub async fn run_turn(
    runtime: &BuiltIn,
    tools: &[&dyn AnyTool],
    turn: &Turn,
    host: &dyn Host,
) -> Result<Reply> {
    let toolbox = Toolbox::new(tools, turn, host);
    let mut session = Session::open(turn, toolbox.names(), host).await?;
    if turn.compact {
        if session.compactions() > 0 {
            host.progress(Progress::Compacted);
        } else if compact::is_worthwhile(&session.messages()) && session.can_compact() {
            let mut caller = Caller::new(runtime, turn, host, &[]);
            caller.ask(&mut session).await?;
        }
        return Ok(Reply::default());
    }
    let mut caller = Caller::new(runtime, turn, host, toolbox.definitions());
    let mut watch = Watch::default();
    let finder = Finder {
        tools: tools.iter().map(|tool| tool.tool_name()).collect(),
        is_working: turn.writing_task,
    };
    let mut finished = 0;
    loop {
        let (from, tools) = (finished, session.tool_uses(finished, describe));
        let ended = tools.iter().filter(|it| it.state != ToolState::Running);
        finished += ended.count();
        if !tools.is_empty() {
            host.progress(Progress::LaterTools { from, tools });
        }
        match session.next() {
            Next::Reply(text) => {
                // A repair has no tools to call, and whoever asked for it judges its reply.
                if let Some(tool) = finder.find(&text).filter(|_| !turn.is_repair()) {
                    let text = TEXT_CALL.to_owned();
                    session.record(Step::Correction { text }).await?;
                    watch.see_text_call(tool);
                    continue;
                }
                if let Some(model) = session.corrected_model().map(str::to_owned) {
                    host.progress(Progress::Warning(ModelError::CalledAsText { model }.into()));
                }
                let tools = session.tool_uses(0, describe);
                return Ok(Reply { text, tools });
            }
            Next::RunTool(pending) => {
                let mut outcome = toolbox.run(&pending, &mut session).await?;
                if let Some(room) = caller.room_for_results(&session).await {
                    // A key that is cut in two would no longer be found.
                    outcome.text = Keys::of(turn).redact(&outcome.text);
                    let share = room / session.latest_calls().max(1);
                    toolbox.fit(&mut outcome, &pending.call, share);
                }
                if toolbox.is_live(&pending.call) {
                    watch.see_result(&pending.call, &outcome.text);
                }
                if watch.repeats(&pending.call) >= WARN_AT_REPEATS {
                    outcome.text += REPEAT_WARNING;
                }
                session.record(Step::Outcome(outcome)).await?;
            }
            Next::AskModel => {
                if let Some(error) = watch.verdict.take() {
                    return Err(error.into());
                }
                let (answer, model) = caller.ask(&mut session).await?;
                watch.see(&answer, model, turn.is_repair());
            }
        }
    }
}

/// None of this is stored, so a turn that is tried again gets its tries again.
#[derive(Default)]
struct Watch {
    steps: u32,
    fumbles: u32,
    text_calls: u32,
    /// The one that last answered.
    model: String,
    tried: HashSet<String>,
    /// How often each call was made since the last one that was new.
    repeats: HashMap<String, u32>,
    /// The latest result of each call to a live tool, as a hash.
    results: HashMap<String, u64>,
    /// Why the model is not to be asked again.
    verdict: Option<ModelError>,
}

impl Watch {
    fn see(&mut self, answer: &Answer, model: &str, repair: bool) {
        self.steps += 1;
        model.clone_into(&mut self.model);
        if answer.calls().next().is_some() {
            self.text_calls = 0;
        }
        let broken = answer.calls().find(|call| call.broken || repair);
        self.fumbles = match answer.cut_off || broken.is_some() {
            true => self.fumbles + 1,
            false => 0,
        };
        for call in answer.calls().map(identity).collect::<HashSet<_>>() {
            if self.tried.insert(call.clone()) {
                self.repeats.clear();
            }
            *self.repeats.entry(call).or_default() += 1;
        }
        let repeated = answer.calls().find(|it| self.repeats(it) >= MAX_REPEATS);

        let model = model.to_owned();
        self.verdict = if self.fumbles >= MAX_FUMBLES {
            Some(match broken.map(|call| clip(&call.tool, 100)) {
                Some(tool) => ModelError::BrokenToolCall { model, tool },
                None => ModelError::AnswerCutOff { model },
            })
        } else if let Some(tool) = repeated.map(|call| clip(&call.tool, 100)) {
            Some(ModelError::RepeatedCall { model, tool })
        } else {
            let steps = self.steps;
            (steps >= MAX_STEPS).then_some(ModelError::TooManySteps { model, steps })
        };
    }

    /// A result that differs from the call's last shows that it was no repeat.
    fn see_result(&mut self, call: &Call, text: &str) {
        let result = stable_hash(text);
        let last = self.results.insert(identity(call), result);
        if last.is_some_and(|last| last != result) {
            self.repeats.clear();
            let is_in_bounds = self.steps < MAX_STEPS;
            self.verdict
                .take_if(|it| is_in_bounds && matches!(it, ModelError::RepeatedCall { .. }));
        }
    }

    fn see_text_call(&mut self, tool: String) {
        self.text_calls += 1;
        if self.text_calls >= MAX_TEXT_CALLS {
            let model = self.model.clone();
            self.verdict = Some(ModelError::CallsAsText { model, tool });
        }
    }

    fn repeats(&self, call: &Call) -> u32 {
        self.repeats.get(&identity(call)).copied().unwrap_or(0)
    }
}

fn identity(call: &Call) -> String {
    let mut arguments = call.arguments.clone();
    arguments.sort_keys();
    format!("{} {arguments:?}", call.tool)
}
