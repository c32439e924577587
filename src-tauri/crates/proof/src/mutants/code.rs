//! Which parts of a file are code that runs, and which of them matter to a test.

use crate::syntax::{Language, Node, among};

/// An import, a type, a docstring or a test.
pub fn is_inert(node: Node) -> bool {
    let kind = node.kind();
    if !node.is_named() {
        let before_type = || node.next().is_some_and(|next| next.kind() == "type");
        return matches!(kind, ":" | "->") && before_type()
            || matches!(kind, "as" | "satisfies")
                && matches!(node.parent_kind(), "as_expression" | "satisfies_expression")
            || kind == "export"
            || kind == "!" && node.parent_kind() == "non_null_expression";
    }
    let bodiless = || node.field("body").is_none();
    node.is_inline_test()
        || match (node.language(), kind) {
            (
                Language::Python,
                "import_statement"
                | "import_from_statement"
                | "future_import_statement"
                | "type"
                | "type_alias_statement"
                | "pass_statement"
                | "type_parameter",
            ) => true,
            (Language::Python, "expression_statement") => {
                let declares = |part: Node| {
                    part.kind() == "ellipsis"
                        || part.kind() == "assignment" && part.field("right").is_none()
                        || part.field_text("left") == "__all__"
                        || part.field_text("type").ends_with("TypeAlias")
                        || part
                            .field("right")
                            .is_some_and(|value| among(callee(value), "TypeVar ParamSpec NewType"))
                };
                node.is_docstring() || node.parts().all(declares)
            }
            (Language::Python, "if_statement") => {
                node.field_text("condition").ends_with("TYPE_CHECKING")
                    && !node.field_text("condition").starts_with("not ")
            }
            (Language::Python, "decorated_definition") => node
                .parts()
                .any(|part| part.kind() == "decorator" && part.text().ends_with("overload")),
            (Language::Rust, "mod_item") | (Language::Java, "method_declaration") => bodiless(),
            (
                Language::Rust,
                "use_declaration"
                | "extern_crate_declaration"
                | "attribute_item"
                | "inner_attribute_item"
                | "struct_item"
                | "union_item"
                | "type_item"
                | "associated_type"
                | "function_signature_item"
                | "foreign_mod_item"
                | "visibility_modifier"
                | "where_clause"
                | "type_parameters"
                | "lifetime"
                | "extern_modifier",
            ) => true,
            (Language::Rust, "enum_item") => !node
                .descendants()
                .any(|part| part.kind() == "enum_variant" && part.field("value").is_some()),
            (Language::Go, "package_clause" | "import_declaration" | "type_declaration") => true,
            (
                Language::Java,
                "package_declaration"
                | "import_declaration"
                | "module_declaration"
                | "modifiers"
                | "throws"
                | "annotation_type_declaration",
            ) => true,
            (Language::Java, "field_declaration") => {
                node.parts().all(|part| part.field("value").is_none())
            }
            (language, _) => language.is_script() && is_inert_script(node),
        }
}

fn is_inert_script(node: Node) -> bool {
    match node.kind() {
        "import_statement"
        | "import_alias"
        | "type_annotation"
        | "type_arguments"
        | "type_parameters"
        | "type_predicate_annotation"
        | "asserts_annotation"
        | "interface_declaration"
        | "type_alias_declaration"
        | "ambient_declaration"
        | "function_signature"
        | "method_signature"
        | "abstract_method_signature"
        | "index_signature"
        | "accessibility_modifier"
        | "override_modifier"
        | "implements_clause"
        | "empty_statement" => true,
        "export_statement" => node.field("declaration").is_none() && node.field("value").is_none(),
        "public_field_definition" => node.field("value").is_none(),
        "expression_statement" => node.is_docstring() || node.parts().all(is_require),
        "lexical_declaration" | "variable_declaration" => node
            .parts()
            .all(|part| part.field("value").is_some_and(is_require)),
        _ => {
            matches!(node.parent_kind(), "as_expression" | "satisfies_expression")
                && node.previous().is_some()
        }
    }
}

fn is_require(node: Node) -> bool {
    node.field("object").unwrap_or(node).field_text("function") == "require"
}

/// The named function or the top-level statement that holds a token. The head of a class has none.
pub fn unit(token: Node) -> Option<Node> {
    let mut in_function = false;
    let unit = token.lineage().find(|node| {
        in_function = in_function || names_function(*node);
        let member = node.is_statement()
            && node.parent().is_some_and(|body| {
                body.parent()
                    .is_none_or(|holder| is_container(holder) || holder.kind() == "enum_body")
            });
        member || in_function && (node.is_statement() || node.parent_kind() == "object")
    })?;
    let inner = unit
        .field("definition")
        .or(unit.field("declaration"))
        .unwrap_or(unit);
    let has_values = matches!(inner.kind(), "enum_declaration");
    (!is_container(inner) || has_values).then_some(unit)
}

/// A function with a name, or what gives one its name.
fn names_function(node: Node) -> bool {
    let binding = match node.kind() {
        "lexical_declaration" | "variable_declaration" | "expression_statement" => {
            node.parts().next()
        }
        "pair" => Some(node),
        _ => return node.is_function() && node.defined_name().is_some(),
    };
    binding.is_some_and(|binding| {
        binding
            .field("value")
            .or(binding.field("right"))
            .is_some_and(Node::is_function)
    })
}

/// Whether a token is in a function's head, or is a brace around its body.
pub fn in_signature(token: Node) -> bool {
    let body = surroundings(token).find(|node| node.place() == "body");
    surroundings(token).any(Node::is_function)
        && body.is_none_or(|body| token.parent() == Some(body) && matches!(token.kind(), "{" | "}"))
}

fn is_container(node: Node) -> bool {
    matches!(
        node.kind(),
        "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "impl_item"
            | "trait_item"
            | "mod_item"
            | "interface_declaration"
            | "record_declaration"
            | "enum_declaration"
    )
}

pub fn is_call(node: Node) -> bool {
    matches!(
        node.kind(),
        "call"
            | "call_expression"
            | "method_invocation"
            | "macro_invocation"
            | "new_expression"
            | "object_creation_expression"
    )
}

/// The name of what a call calls, and what it is called on.
pub fn target<'a>(call: Node<'a>) -> Option<(Node<'a>, Option<Node<'a>>)> {
    if call.kind() == "method_invocation" {
        return Some((call.field("name")?, call.field("object")));
    }
    let field = |node: Node<'a>, names: &[&str]| names.iter().find_map(|name| node.field(name));
    let function =
        is_call(call).then(|| field(call, &["function", "macro", "constructor", "type"]))??;
    let name = field(function, &["attribute", "property", "field", "name"]).unwrap_or(function);
    Some((
        name,
        field(function, &["object", "value", "operand", "path"]),
    ))
}

pub fn callee(call: Node<'_>) -> &str {
    target(call).map_or("", |(name, _)| name.text())
}

/// The node and what holds it, as far as its statement.
pub fn surroundings(node: Node) -> impl Iterator<Item = Node> {
    let mut done = false;
    node.lineage()
        .take_while(move |node| !std::mem::replace(&mut done, node.is_statement()))
}

/// A call that logs, or that only tunes or checks the code itself.
pub fn is_aside(call: Node) -> bool {
    let Some((name, receiver)) = target(call) else {
        return false;
    };
    let receiver = receiver.map_or("", |receiver| {
        receiver.text().rsplit(['.', '_']).next().unwrap_or("")
    });
    let name = name.text();
    ["log", "logger", "logging", "tracing", "slog"]
        .iter()
        .any(|logger| receiver.eq_ignore_ascii_case(logger))
        || receiver == "console" && name != "log"
        || name.starts_with("debug_assert")
        || among(
            name,
            "debug trace dbg with_capacity reserve reserve_exact shrink_to_fit drop",
        )
        || call.kind() == "macro_invocation" && among(name, "info warn error")
}

/// A string such as `1.2.3`, or one that is given the name of a version.
pub fn is_version(node: Node) -> bool {
    let text = node.unquoted().trim_start_matches('v');
    let is_named = |name: &str| name.trim_matches('_').eq_ignore_ascii_case("version");
    node.is_string()
        && (text.split('.').count() == 3 && text.starts_with(|c: char| c.is_ascii_digit())
            || node
                .parent()
                .and_then(Node::defined_name)
                .is_some_and(is_named))
}

/// Text for a person to read when something has gone wrong.
pub fn is_message(node: Node) -> bool {
    surroundings(node).any(|outer| {
        let name = callee(outer);
        matches!(outer.kind(), "raise_statement" | "throw_statement" | "assert_statement")
            || matches!(outer.field_text("name"), "help" | "description") && outer.kind() == "keyword_argument"
            || ["Error", "Exception", "Warning", "Errorf"].iter().any(|ending| name.ends_with(ending))
            || among(name, "panic expect unreachable unimplemented todo bail anyhow context warn Err eprintln assert assert_eq")
            || outer.field_text("function") == "errors.New"
    })
}

/// Whether a block only raises an error.
pub fn only_throws(block: Node) -> bool {
    let mut last = block;
    while matches!(
        last.kind(),
        "block" | "statement_block" | "statement_list" | "expression_statement"
    ) {
        let Some(inner) = last.parts().last() else {
            return false;
        };
        last = inner;
    }
    matches!(last.kind(), "raise_statement" | "throw_statement")
        || among(callee(last), "panic unreachable")
}
