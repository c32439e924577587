//! The command line's words, in the system's language.

use std::sync::LazyLock;

use convene_i18n::{Words, plain::Plain};
use convene_protocol::{
    Action, Handle, Language, PermissionRequest, Phase, Question, RunView, Sandbox, ToolSuggestion,
};

pub use convene_i18n::plain::{block, code, continued, indented, mark};

pub fn language() -> Language {
    static LANGUAGE: LazyLock<Language> =
        LazyLock::new(|| Language::of_locale(&sys_locale::get_locale().unwrap_or_default()));
    *LANGUAGE
}

pub fn words() -> &'static Words {
    convene_translations::words(language())
}

pub fn plain() -> Plain {
    Plain(words())
}

/// The text of `cli.<key>`, with named arguments.
macro_rules! say {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::wording::words().format(&format!("cli.{}", $key), &[$((stringify!($name), &convene_i18n::plain::continued(&$value))),*])
    };
}
pub(crate) use say;

pub fn phase(phase: Phase) -> String {
    words().text(&format!("teams.phase_{}", code(phase)))
}

pub fn unconfined(view: &RunView, sandbox: Sandbox) -> Option<String> {
    let outside = view
        .members
        .iter()
        .filter(|member| member.is_unconfined(sandbox));
    let names: Vec<_> = outside.map(|member| member.handle.as_str()).collect();
    (!names.is_empty()).then(|| say!("unconfined", items = names.join(", ")))
}

pub fn suggestion(suggestion: &ToolSuggestion) -> String {
    match suggestion {
        ToolSuggestion::Server { server } => say!("suggest_server", name = server.settings.name),
        ToolSuggestion::Found { settings } | ToolSuggestion::Listed { settings, .. } => {
            say!("suggest_new_server", name = settings.name)
        }
        ToolSuggestion::Skill { skill } => say!("suggest_skill", name = skill.name),
    }
}

/// The checks on the starting snapshot, while there is a plan to approve.
pub fn baseline(view: &RunView) -> Option<String> {
    plain().baseline(&view.draft.as_ref()?.plan, view)
}

/// The verdict on the whole diff, in one line.
pub fn verdict(view: &RunView) -> Option<String> {
    let proof = view.proof.as_ref()?;
    Some(plain().verdict(proof.verdict(), proof))
}

pub fn request(request: &PermissionRequest) -> String {
    let (key, subject) = match &request.action {
        Action::Read { path } => ("wants_read", path.clone()),
        Action::Write { path } => ("wants_write", path.clone()),
        Action::Command {
            command,
            sandboxed: true,
        } => ("wants_command", command.clone()),
        Action::Command {
            command,
            sandboxed: false,
        } => ("wants_bare_command", command.clone()),
        Action::Tool { tool, arguments } => ("wants_tool", format!("{tool} {arguments}")),
        Action::Fetch { url } => ("wants_fetch", url.clone()),
        Action::ChangeTests { tests, reason } => {
            let tests = tests.iter().map(|test| plain().changed_test(test));
            let key = match request.task {
                Some(_) => "wants_change_tests",
                None => "result_changes_tests",
            };
            (key, with_reason(tests, reason))
        }
        Action::Amend { from, to, reason } => {
            let terms = [("old_text", from), ("new_text", to)];
            let terms = terms.map(|(key, terms)| block(say!(key), plain().terms(terms)));
            ("wants_amend", with_reason(terms, reason))
        }
        Action::KeepOutsideScope { paths } => ("wants_outside_scope", paths.join("\n")),
    };
    let task = request.task.as_ref().map_or("", |task| task.as_str());
    block(say!(key, agent = request.agent, task = task), [subject])
}

fn with_reason(parts: impl IntoIterator<Item = String>, reason: &str) -> String {
    let reason = (!reason.trim().is_empty()).then(|| block(say!("reason"), [reason.to_owned()]));
    Vec::from_iter(parts.into_iter().chain(reason)).join("\n")
}

pub fn question(agent: &Handle, question: &Question) -> String {
    let options = question.options.iter().zip(1..).map(|(option, number)| {
        match option.description.as_str() {
            "" => format!("{number}. {}", option.label),
            description => format!("{number}. {}: {description}", option.label),
        }
    });
    block(
        say!("asks", agent = agent, question = question.text),
        options,
    )
}

/// The text of a whole key, with named arguments.
macro_rules! text {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::wording::words().format($key, &[$((stringify!($name), &$value)),*])
    };
}
pub(crate) use text;
