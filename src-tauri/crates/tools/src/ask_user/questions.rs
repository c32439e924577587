//! The questions of `ask_user`, read however a model spells them.

use std::borrow::Cow;

use convene_protocol::{Choice, Question};
use serde_json::{Map, Value, json};

const MAX_QUESTIONS: usize = 10;
const MAX_OPTIONS: usize = 20;
/// The greatest length of a question, a label or a description.
const MAX_CHARS: usize = 4_000;
const SHAPE: &str = r#"Nothing was asked. Send {"questions": [{"question": "…", "options": [{"label": "…", "description": "…"}]}]}."#;
const UNANSWERED: &str = "(The user leaves this to you. Decide, and say what you assumed.)";

pub fn schema() -> Value {
    let list = |properties: Value, required: &str| {
        let item = json!({"type": "object", "properties": properties, "required": [required]});
        json!({"type": "array", "items": item})
    };
    let text = json!({"type": "string"});
    let options = list(json!({"label": text, "description": text}), "label");
    let question = json!({"question": text, "options": options, "multiple": {"type": "boolean"}});
    let properties = json!({"questions": list(question, "question")});
    json!({"type": "object", "properties": properties, "required": ["questions"]})
}

/// The error is for the model.
pub fn read(arguments: &Map<String, Value>) -> Result<Vec<Question>, String> {
    let list = field(arguments, &["questions"]).map(unquoted);
    let questions = match list.as_deref() {
        Some(Value::Array(all)) if all.len() > MAX_QUESTIONS => {
            return Err(format!("Ask at most {MAX_QUESTIONS} questions at once."));
        }
        Some(Value::Array(all)) if all.len() != 1 => all.iter().map(question).collect(),
        Some(Value::Array(one)) => vec![lone_question(&one[0], arguments)],
        Some(one) => vec![lone_question(one, arguments)],
        None => vec![with_options(text(arguments), arguments)],
    };
    match questions.is_empty() {
        true => Err(SHAPE.into()),
        false => questions.into_iter().collect(),
    }
}

/// The answers for a model, each with its question, so that they make sense once the call has been compacted away.
pub fn answered(questions: &[Question], answers: &[String]) -> String {
    let pair = |(at, question): (usize, &Question)| {
        let answer = answers.get(at).filter(|it| !it.trim().is_empty());
        let answer = answer.map_or(UNANSWERED, String::as_str);
        format!("You asked: {}\nThe user answered: {answer}", question.text)
    };
    Vec::from_iter(questions.iter().enumerate().map(pair)).join("\n\n")
}

fn question(value: &Value) -> Result<Question, String> {
    match &*unquoted(value) {
        Value::Object(object) => with_options(text(object), object),
        other => with_options(Some(other), &Map::new()),
    }
}

/// Reads a question that is given alone, whose options may stand beside it.
fn lone_question(value: &Value, beside: &Map<String, Value>) -> Result<Question, String> {
    match &*unquoted(value) {
        text @ Value::String(_) => with_options(Some(text), beside),
        other => question(other),
    }
}

fn text(object: &Map<String, Value>) -> Option<&Value> {
    let names = ["question", "text", "prompt", "message", "title", "header"];
    field(object, &names)
}

fn with_options(text: Option<&Value>, object: &Map<String, Value>) -> Result<Question, String> {
    let options = field(object, &["options", "choices"]).map(unquoted);
    let options: Vec<_> = match options.as_deref() {
        None => Vec::new(),
        Some(Value::Array(all)) if all.len() <= MAX_OPTIONS => all.iter().map(choice).collect(),
        Some(Value::Object(one)) if one.contains_key("label") => vec![described(one)],
        Some(Value::Object(all)) if all.len() <= MAX_OPTIONS => {
            let entry = |(label, about): (&String, _)| labelled(Some(&json!(label)), Some(about));
            all.iter().map(entry).collect()
        }
        Some(_) => return Err(format!("Give a list of at most {MAX_OPTIONS} options.")),
    };
    let mut distinct: Vec<Choice> = Vec::new();
    for option in options {
        let option = option?;
        if distinct.iter().all(|it| it.label != option.label) {
            distinct.push(option);
        }
    }
    let multiple = field(object, &["multiple", "multiselect", "allowmultiple"]);
    Ok(Question {
        text: words(text)?.ok_or(SHAPE)?,
        options: distinct,
        multiple: words(multiple)?.is_some_and(|it| it.eq_ignore_ascii_case("true")),
    })
}

fn choice(value: &Value) -> Result<Choice, String> {
    match value {
        Value::Object(object) => described(object),
        label => labelled(Some(label), None),
    }
}

fn described(object: &Map<String, Value>) -> Result<Choice, String> {
    let about = field(object, &["description", "desc", "detail", "details"]);
    let names = ["label", "name", "title", "text", "option", "value"];
    match field(object, &names) {
        None => labelled(about, None),
        label => labelled(label, about),
    }
}

fn labelled(label: Option<&Value>, description: Option<&Value>) -> Result<Choice, String> {
    Ok(Choice {
        label: words(label)?.ok_or(SHAPE)?,
        description: words(description)?.unwrap_or_default(),
    })
}

fn words(value: Option<&Value>) -> Result<Option<String>, String> {
    let text = match value {
        Some(Value::String(text)) => text.trim().to_owned(),
        Some(plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string(),
        _ => return Ok(None),
    };
    match text.chars().count() {
        0 => Ok(None),
        1..=MAX_CHARS => Ok(Some(text)),
        _ => Err(format!("Keep each text within {MAX_CHARS} characters.")),
    }
}

/// The first of these names that has a value, whatever its case and separators.
fn field<'a>(object: &'a Map<String, Value>, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| {
        let named = |key: &str| key.replace(['_', '-'], "").eq_ignore_ascii_case(name);
        let given =
            |(key, value): &(&String, &Value)| named(key) && !value.is_null() && *value != "";
        Some(object.iter().find(given)?.1)
    })
}

/// Models often send a list or an object as a string of JSON.
fn unquoted(value: &Value) -> Cow<'_, Value> {
    match value.as_str().map(serde_json::from_str) {
        Some(Ok(inner @ (Value::Array(_) | Value::Object(_)))) => Cow::Owned(inner),
        _ => Cow::Borrowed(value),
    }
}
