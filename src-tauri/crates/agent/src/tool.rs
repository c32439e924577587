//! A tool that a model can call: one of Convene's, of an MCP server, or the loader of skills.

mod input;
mod output;

use async_trait::async_trait;
use convene_protocol::{Access, Action, AppError, Result, text::clip};
use convene_workspace::Worktree;
use serde_json::{Map, Value};

pub use self::{
    input::Input,
    output::{Output, Part, explain_missed},
};
use crate::{
    host::Host,
    session::Session,
    step::{Start, Step},
    turn::Turn,
};

/// A call's arguments, as the model gave them.
pub type Arguments = Map<String, Value>;

/// For a call that began before its turn was stopped.
pub const INTERRUPTED: &str = "The call was interrupted, and may have done some or all of its work. \
                               Check what it did before you make it again.";
const DENIED: &str = "The user did not allow this. Do without it, or say that you are blocked.";
const MAX_SUBJECT_CHARS: usize = 500;

/// A call that fails or is refused has an [`Output`] too, for the model to read. An error is the
/// host's or the machine's, and ends the turn.
#[async_trait]
pub trait Tool: Send + Sync {
    /// Derive `Deserialize` and `JsonSchema` for it.
    type Input: Input;

    /// The arguments that say what a call is about. A watcher sees the first that is given.
    const SUBJECT: &'static [&'static str] = &[];

    /// It looks at something that moves by itself or with each call, so the same call is a repeat
    /// only if it gives the same result.
    const IS_LIVE: bool = false;

    /// Unique within a turn, and valid for every provider.
    fn name(&self) -> &str;

    /// What a model is told of the tool. It is sent with every request, so it is short.
    fn description(&self) -> &str;

    fn schema(&self) -> Value {
        Self::Input::schema()
    }

    /// A tool that is denied is not offered, and then it is denied in all turns of the session.
    fn access(&self, turn: &Turn) -> Access;

    /// What the user is asked about where access is `Ask`.
    fn action(&self, _input: &Self::Input) -> Option<Action> {
        None
    }

    /// What the user must allow before this call runs.
    async fn permission(&self, input: &Self::Input, turn: &Turn) -> Option<Action> {
        self.action(input)
            .filter(|_| self.access(turn) == Access::Ask)
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        let given = |name: &&str| {
            let mut named = arguments.iter().filter(|it| input::own_name(it.0) == *name);
            named.find_map(|it| it.1.as_str().filter(|it| !it.is_empty()))
        };
        Self::SUBJECT.iter().find_map(given).map(str::to_owned)
    }

    /// The change to a file that a call asks for, as [`crate::diff`] gives it.
    fn diff(&self, _input: &Self::Input) -> String {
        String::new()
    }

    /// Dropping the future stops the call. One that must not run twice first calls [`Context::begin`].
    async fn run(&self, input: Self::Input, context: &mut Context<'_, '_>) -> Result<Output>;

    /// Takes the place of [`Self::run`] for a call that had begun when its turn was stopped.
    async fn resume(
        &self,
        _input: Self::Input,
        _start: &Start,
        _context: &mut Context<'_, '_>,
    ) -> Result<Output> {
        Ok(Output::failure(INTERRUPTED))
    }

    /// Cuts a result to `room` bytes, if the tool has its own way to.
    fn shorten(&self, _input: &Self::Input, _text: &str, _room: usize) -> Option<String> {
        None
    }
}

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl Definition {
    pub fn bytes(&self) -> usize {
        self.description.len() + self.schema.to_string().len()
    }
}

/// What one call has to work with.
pub struct Context<'a, 's> {
    pub turn: &'a Turn,
    pub host: &'a dyn Host,
    /// Unique within the turn. Made again under the same name, a call to the host has no second effect.
    pub call: &'a str,
    /// An outside agent keeps its own record of its calls.
    pub session: Option<&'a mut Session<'s>>,
}

impl<'a> Context<'a, '_> {
    /// Records that the call begins, so that a resumed turn calls [`Tool::resume`] for it.
    pub async fn begin(&mut self, start: Start) -> Result<()> {
        match &mut self.session {
            Some(session) => session.record(Step::Started(start)).await,
            None => Ok(()),
        }
    }

    /// The turn's copy, for a tool that is offered only where there is one.
    pub fn worktree(&self) -> Result<&'a Worktree> {
        let cause = "a tool that needs a copy of the project was offered without one".to_owned();
        let worktree = self.turn.throwaway.get().or(self.turn.worktree.as_ref());
        Ok(worktree.ok_or(AppError::Internal { cause })?)
    }

    /// The same for a tool that starts processes, which must not change a copy under other turns.
    pub async fn own_worktree(&self) -> Result<&'a Worktree> {
        if self.turn.throwaway.get().is_none()
            && let Some(own) = self.host.throwaway_copy().await?
        {
            own.inherit(self.worktree()?);
            self.turn.throwaway.get_or_init(|| own);
        }
        self.worktree()
    }
}

/// Any [`Tool`], with arguments in the place of its input type.
#[async_trait]
pub trait AnyTool: Send + Sync {
    fn tool_name(&self) -> &str;

    fn definition(&self) -> Definition;

    fn is_offered(&self, turn: &Turn) -> bool;

    fn is_live(&self) -> bool;

    /// What a call is about, for a watcher.
    fn subject_of(&self, arguments: &Arguments) -> String;

    fn diff_of(&self, arguments: &Arguments) -> String;

    /// Reads the arguments, asks the user if need be, and runs it. `started` is what the call
    /// recorded before its turn was stopped.
    async fn call(
        &self,
        arguments: &Arguments,
        started: Option<&Start>,
        context: &mut Context<'_, '_>,
    ) -> Result<Output>;

    fn shortened(&self, arguments: &Arguments, text: &str, room: usize) -> Option<String>;
}

#[async_trait]
impl<T: Tool> AnyTool for T {
    fn tool_name(&self) -> &str {
        self.name()
    }

    fn definition(&self) -> Definition {
        Definition {
            name: self.name().to_owned(),
            description: self.description().to_owned(),
            schema: self.schema(),
        }
    }

    fn is_offered(&self, turn: &Turn) -> bool {
        self.access(turn) != Access::Deny
    }

    fn is_live(&self) -> bool {
        T::IS_LIVE
    }

    fn subject_of(&self, arguments: &Arguments) -> String {
        let subject = self.subject(arguments).unwrap_or_default();
        clip(&subject, MAX_SUBJECT_CHARS)
    }

    async fn call(
        &self,
        arguments: &Arguments,
        started: Option<&Start>,
        context: &mut Context<'_, '_>,
    ) -> Result<Output> {
        let (name, turn) = (self.name(), context.turn);
        if !self.is_offered(turn) || turn.is_repair() {
            let refusal = format!("Refused: {name} is not available to you here.");
            return Ok(Output::failure(refusal));
        }
        let input = match T::Input::parse(name, arguments) {
            Ok(input) => input,
            Err(refusal) => return Ok(Output::failure(refusal)),
        };
        if let Some(start) = started {
            return self.resume(input, start, context).await;
        }
        if let Some(action) = self.permission(&input, turn).await
            && !context.host.permit(context.call, &action).await?
        {
            return Ok(Output::failure(DENIED));
        }
        self.run(input, context).await
    }

    fn diff_of(&self, arguments: &Arguments) -> String {
        let input = T::Input::parse(self.name(), arguments);
        input.map(|input| self.diff(&input)).unwrap_or_default()
    }

    fn shortened(&self, arguments: &Arguments, text: &str, room: usize) -> Option<String> {
        self.shorten(&T::Input::parse(self.name(), arguments).ok()?, text, room)
    }
}
