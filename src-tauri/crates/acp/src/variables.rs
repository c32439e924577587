//! The variables with which a program's command starts it.

use convene_process::{Program, user_env};

/// A variable's value from the command, as in `env NAME=value opencode acp`, or else from the user's environment.
pub fn assigned(program: &Program, name: &str) -> Option<String> {
    let word = (program.command.iter().rev()).find_map(|word| value_in(word, name));
    let value = word.map(str::to_owned).or_else(|| user_env::var(name));
    value.filter(|value| !value.is_empty())
}

/// Sets a variable, in place of any value that the command gives it.
pub fn assign(program: &mut Program, name: &str, value: String) {
    program.variables.insert(name.to_owned(), value);
    (program.command).retain(|word| value_in(word, name).is_none());
}

fn value_in<'a>(word: &'a str, name: &str) -> Option<&'a str> {
    word.strip_prefix(name)?.strip_prefix('=')
}
