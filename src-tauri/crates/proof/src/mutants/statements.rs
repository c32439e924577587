//! Mutants that leave a statement out.

use super::{
    code::{self, callee},
    idea::{Idea, Kind},
    operators::in_open_loop,
};
use crate::syntax::{Language, Node, among};

pub fn removal(node: Node) -> Option<Idea> {
    let language = node.language();
    let inner = if node.kind() == "expression_statement" {
        node.parts().next()?
    } else {
        node
    };
    let is_statement = node.is_statement()
        || node.kind().ends_with("_statement") && matches!(node.place(), "consequence" | "body");
    if !is_statement || language == Language::Rust && !node.text().ends_with(';') {
        return None;
    }
    let in_function = node.lineage().find(|outer| outer.is_function());
    let worth = match inner.kind() {
        "raise_statement"
        | "throw_statement"
        | "return_statement"
        | "return_expression"
        | "break_statement"
        | "continue_statement"
        | "break_expression"
        | "continue_expression" => {
            let leaves_loop = !inner.kind().starts_with("continue") && in_open_loop(node);
            let throws = inner.kind().starts_with("raise") || inner.kind().starts_with("throw");
            let can_go = ends_branch(node)
                || language.is_dynamic() && (throws || node.parent_kind() == "switch_case");
            can_go.then_some(if leaves_loop { 30 } else { 72 })?
        }
        "assignment" | "assignment_expression" | "assignment_statement" => {
            let left = inner.field("left")?;
            let creates = in_function.is_some_and(|function| {
                function.kind() == "constructor_declaration"
                    || among(function.field_text("name"), "__init__ constructor")
            });
            match left
                .parts()
                .next()
                .filter(|_| left.kind() == "expression_list")
                .unwrap_or(left)
                .kind()
            {
                "pattern_list" | "tuple_pattern" => return None,
                "identifier" if !has_value_before(left, in_function) => return None,
                "attribute" | "field_access" | "member_expression"
                    if creates && language != Language::JavaScript =>
                {
                    return None;
                }
                _ if left.text().starts_with("module.exports")
                    || left.text().starts_with("exports.") =>
                {
                    return None;
                }
                _ if inner.field("right").is_some_and(Node::is_function) => return None,
                _ if in_open_loop(node) => 45,
                _ => 68,
            }
        }
        "augmented_assignment"
        | "augmented_assignment_expression"
        | "compound_assignment_expr"
        | "update_expression"
        | "inc_statement"
        | "dec_statement" => {
            if in_open_loop(node) {
                40
            } else {
                68
            }
        }
        "delete_statement" | "yield" | "yield_expression" | "await" | "await_expression"
        | "try_expression" | "unary_expression" | "defer_statement" => 68,
        "assert_statement" => 25,
        _ if code::is_call(inner) => match callee(inner) {
            "super" | "__init__" => return None,
            name if name.starts_with("assert") => 35,
            "panic" | "unreachable" | "bail" => ends_branch(node).then_some(70)?,
            _ if inner
                .field("function")
                .is_some_and(|function| function.kind() == "parenthesized_expression") =>
            {
                return None;
            }
            _ => 68,
        },
        _ => return None,
    };
    // What a compiler still sees cannot leave a variable unused.
    let text = match language {
        Language::Python if inner.kind() == "yield" => "yield from ()".to_owned(),
        Language::Python => "pass".to_owned(),
        Language::JavaScript => ";".to_owned(),
        Language::Rust if in_function.is_none() => return None,
        Language::Rust | Language::Go => format!("if false {{ {} }}", node.text()),
        Language::Java => format!("{{ if (false) {{ {} }} }}", node.text()),
        Language::TypeScript | Language::Tsx => {
            format!("{{ if (false as boolean) {{ {} }} }}", node.text())
        }
    };
    Some(Idea::new(Kind::Removal, worth, node, text))
}

/// Whether it is in an `if` without an `else`, after which the code goes on anyway.
fn ends_branch(statement: Node) -> bool {
    let mut outer = statement.lineage().skip(1);
    let owner =
        outer.find(|outer| !matches!(outer.kind(), "block" | "statement_block" | "statement_list"));
    owner.is_some_and(|owner| {
        matches!(owner.kind(), "if_statement" | "if_expression")
            && (owner.field("alternative").is_none() || statement.language().is_dynamic())
    })
}

/// Whether a variable has a value without this assignment, so that reading it does not just throw.
fn has_value_before(name: Node, function: Option<Node>) -> bool {
    if matches!(name.language(), Language::Go | Language::JavaScript) {
        return true;
    }
    let scope = function.unwrap_or(name.syntax.root());
    let mut before = scope
        .descendants()
        .take_while(|node| node.index < name.index)
        .take(5000);
    before.any(|node| {
        node.kind() == "identifier"
            && node.text() == name.text()
            && node.parent().is_some_and(|binder| {
                let statement = binder.lineage().find(|outer| outer.is_statement());
                let reaches = statement
                    .and_then(Node::parent)
                    .is_some_and(|block| block.span().contains(&name.index));
                binder.kind().contains("parameter")
                    || binder.kind() == "global_statement"
                    || reaches
                        && (node.place() == "left"
                            || binder.field("value").is_some()
                                && matches!(node.place(), "name" | "pattern"))
            })
    })
}
