//! Mutants that give another value to what is returned, assigned or passed.

use super::{
    code::callee,
    idea::{Idea, Kind},
    operators::negated,
};
use crate::syntax::{Language, Node, among};

const RUST_INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
const NUMBERS: &str = "number int long double float int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 rune";

pub fn replacement(node: Node) -> Option<Idea> {
    if !node.is_named() || node.is_comment() || node.is_function() {
        return None;
    }
    let language = node.language();
    let function = returned_from(node);
    let (worth, text) = match language {
        Language::Rust => {
            let declared = node
                .parent()
                .filter(|_| node.place() == "value" && node.parent_kind() == "let_declaration");
            let written = function
                .and_then(|function| function.field("return_type"))
                .or(declared.and_then(|binding| binding.field("type")));
            match written {
                // There, the default value would be a call of itself.
                Some(_)
                    if function
                        .is_some_and(|function| function.field_text("name") == "default") =>
                {
                    return None;
                }
                Some(written) => rust_value(node, written)?,
                None => (
                    75,
                    function.is_some_and(is_predicate).then(|| negated(node))?,
                ),
            }
        }
        _ if among(node.text(), "None null undefined nil true false True False") => return None,
        Language::Go => {
            let result = function?.field("result")?;
            let position = node.parent()?.parts().position(|value| value == node)?;
            let written = match result.kind() {
                "parameter_list" if result.parts().count() != node.parent()?.parts().count() => {
                    return None;
                }
                "parameter_list" => result.parts().nth(position)?.field_text("type"),
                _ => result.text(),
            };
            let zero = || {
                (
                    55,
                    format!(
                        "func(_ {written}) (zero {written}) {{ return }}({})",
                        node.text()
                    ),
                )
            };
            typed_value(node, written).map_or_else(zero, |text| (70, text))
        }
        Language::Java => {
            let written = function?.field("type")?.text();
            let null = || {
                written
                    .starts_with(char::is_uppercase)
                    .then(|| (45, "null".to_owned()))
            };
            typed_value(node, written)
                .map(|text| (70, text))
                .or_else(null)?
        }
        _ => {
            let written = function.map_or("", |function| function.field_text("return_type"));
            match typed_value(node, written.trim_start_matches([':', ' '])) {
                Some(text) => (70, text),
                None => {
                    let worth = if function.is_some() {
                        62
                    } else {
                        given_worth(node)?
                    };
                    let nothing = match language {
                        Language::Python => "None".to_owned(),
                        Language::JavaScript => "undefined".to_owned(),
                        _ => format!("(void ({}) as never)", node.text()),
                    };
                    (worth, nothing)
                }
            }
        }
    };
    Some(Idea::new(Kind::Value, worth, node, text))
}

/// The worth of taking away a value that is stored or passed on. That often just throws, so it comes late.
fn given_worth(node: Node) -> Option<i32> {
    let parent = node.parent()?;
    match (parent.kind(), node.place()) {
        _ if node.kind().contains("splat")
            || among(node.kind(), "keyword_argument spread_element class") =>
        {
            None
        }
        _ if parent.field_text("left") == "module.exports" => None,
        (
            "default_parameter" | "typed_default_parameter" | "keyword_argument" | "pair",
            "value",
        )
        | ("assignment_pattern" | "object_assignment_pattern", "right") => Some(44),
        ("assignment" | "assignment_expression", "right")
        | (
            "variable_declarator"
            | "field_definition"
            | "public_field_definition"
            | "required_parameter",
            "value",
        ) => Some(38),
        ("argument_list" | "arguments", _) if parent.place() == "arguments" => Some(32),
        (
            "interpolation"
            | "template_substitution"
            | "jsx_expression"
            | "yield"
            | "yield_expression",
            _,
        ) if !matches!(node.kind(), "format_specifier" | "type_conversion") => Some(50),
        (_, "body")
            if parent.kind().ends_with("comprehension")
                || parent.kind() == "generator_expression" =>
        {
            Some(45)
        }
        _ => None,
    }
}

/// The function whose result this expression is.
fn returned_from(node: Node) -> Option<Node> {
    let is_rust = node.language() == Language::Rust;
    let compound = matches!(
        node.kind(),
        "block"
            | "statement_block"
            | "if_expression"
            | "match_expression"
            | "unsafe_block"
            | "loop_expression"
            | "return_expression"
            | "expression_statement"
            | "else_clause"
            | "match_arm"
            | "match_block"
            | "let_declaration"
    );
    if compound || node.kind() == "expression_list" && node.language() == Language::Go {
        return None;
    }
    for inner in node.lineage() {
        let outer = inner.parent()?;
        let passes = match outer.kind() {
            "return_statement" | "return_expression" => {
                return outer
                    .lineage()
                    .find(|outer| outer.is_function() || outer.kind() == "async_block");
            }
            _ if outer.is_function() => return (inner.place() == "body").then_some(outer),
            "expression_list" => node.language() == Language::Go,
            "block" => {
                let mut later = std::iter::successors(inner.next(), |node| node.next());
                is_rust
                    && !inner.text().ends_with(';')
                    && later.all(|node| !node.is_named() || node.is_comment())
            }
            "if_expression" => inner.place() != "condition",
            "match_expression" => inner.place() == "body",
            "match_arm" => inner.place() == "value",
            "match_block" | "else_clause" | "unsafe_block" | "expression_statement" => is_rust,
            _ => false,
        };
        if !passes {
            return None;
        }
    }
    None
}

fn is_predicate(closure: Node) -> bool {
    let call = closure.parent().and_then(Node::parent);
    call.is_some_and(|call| among(callee(call), "filter any all find position rposition retain take_while skip_while is_some_and is_none_or"))
}

fn typed_value(node: Node, written: &str) -> Option<String> {
    match written {
        "bool" | "boolean" => Some(negated(node)),
        "str" | "string" | "String" => Some(format!("\"XX\" + ({})", node.text())),
        _ => among(written, NUMBERS).then(|| format!("({}) + 1", node.text())),
    }
}

fn rust_value(node: Node, written: Node) -> Option<(i32, String)> {
    let (text, full) = (node.text(), written.text());
    if among(callee(node), "panic unreachable todo unimplemented") || full.contains("impl ") {
        return None;
    }
    // The value is still worked out, so that nothing is unused and all is inferred as before.
    let instead = |value: &str| format!("{{ let _: {full} = {text}; {value} }}");
    let name = type_name(written);
    Some(match name {
        "bool" if node.kind() != "boolean_literal" => (75, negated(node)),
        "f32" | "f64" => (72, format!("1.0 + {{ let value: {full} = {text}; value }}")),
        "Ordering" => (72, format!("({text}).reverse()")),
        _ if among(name, RUST_INTEGERS) => {
            (72, format!("1 ^ {{ let value: {full} = {text}; value }}"))
        }
        "Option" if text == "None" => (
            50,
            format!("Some({})", plain_value(first_argument(written)?)?),
        ),
        "Result" => {
            let inner = first_argument(written);
            let given = node
                .field("arguments")
                .and_then(|list| list.parts().next())
                .filter(|_| callee(node) == "Ok");
            if let Some(given) = given {
                let (worth, value) = rust_value(given, inner?)?;
                return Some((worth, format!("Ok({value})")));
            }
            match inner.map_or(Some("()"), plain_value) {
                // The writing is what such a function is for.
                Some("()") if callee(node) != "Err" => {
                    (66, format!("if false {{ {text} }} else {{ Ok(()) }}"))
                }
                Some(value) => (66, instead(&format!("Ok({value})"))),
                None => (24, instead("Ok(Default::default())")),
            }
        }
        _ => match plain_value(written) {
            Some(value)
                if value == text || among(text, "true false Vec::new() String::new() vec![]") =>
            {
                return None;
            }
            Some(value) => (66, instead(value)),
            None => (24, instead("Default::default()")),
        },
    })
}

fn type_name(written: Node<'_>) -> &str {
    let base = if written.kind() == "generic_type" {
        written.field("type")
    } else {
        None
    }
    .unwrap_or(written);
    base.field("name").unwrap_or(base).text()
}

fn first_argument(written: Node) -> Option<Node> {
    written
        .field("type_arguments")?
        .parts()
        .find(|part| part.kind() != "lifetime")
}

/// A value that a type of the standard library is known to have.
fn plain_value(written: Node) -> Option<&'static str> {
    let referent = written
        .field("type")
        .filter(|_| written.kind() == "reference_type" && !written.text().contains("mut "));
    match referent.map(|referent| (referent.kind(), referent.text())) {
        Some((_, "str")) => return Some("\"XX\""),
        Some(("array_type", text)) if !text.contains(';') => return Some("&[]"),
        _ => {}
    }
    Some(match type_name(written) {
        "()" => "()",
        "bool" => "false",
        "char" => "'X'",
        "Option" => "None",
        "String" => "\"XX\".into()",
        name if among(name, RUST_INTEGERS) => "0",
        name if among(
            name,
            "f32 f64 Vec VecDeque HashMap HashSet BTreeMap BTreeSet PathBuf Duration Cow",
        ) =>
        {
            "Default::default()"
        }
        _ => return None,
    })
}
