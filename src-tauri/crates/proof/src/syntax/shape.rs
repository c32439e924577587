//! What a node is, in terms that hold for all the languages.

use std::{iter::successors, ops::Range};

use super::{Language, Node};

impl<'a> Node<'a> {
    pub fn is_comment(self) -> bool {
        self.kind().ends_with("comment") || matches!(self.kind(), "hash_bang_line" | "shebang")
    }

    pub fn is_string(self) -> bool {
        self.is_named()
            && matches!(
                self.kind(),
                "string"
                    | "template_string"
                    | "string_literal"
                    | "raw_string_literal"
                    | "interpreted_string_literal"
            )
    }

    pub fn is_interpolated(self) -> bool {
        self.children()
            .any(|part| matches!(part.kind(), "interpolation" | "template_substitution"))
    }

    /// The bytes between a string's quotes.
    pub fn string_content(self) -> Option<Range<usize>> {
        let text = self.text();
        let open = text.find(['"', '\'', '`'])?;
        let quote = &text[open..=open];
        let triple = matches!(self.language(), Language::Python | Language::Java)
            && text[open..].starts_with(&quote.repeat(3));
        let width = if triple { 3 } else { 1 };
        let close = (text.rfind(quote)? + 1).checked_sub(width)?;
        let start = self.range().start;
        (open + width <= close && text.is_char_boundary(close))
            .then(|| start + open + width..start + close)
    }

    /// A string without its quotes, and anything else as it is written.
    pub fn unquoted(self) -> &'a str {
        let content = self.is_string().then(|| self.string_content()).flatten();
        content.map_or(self.text(), |content| &self.syntax.text[content])
    }

    /// A Python statement that is only a string.
    pub fn is_docstring(self) -> bool {
        self.kind() == "expression_statement"
            && self
                .parts()
                .all(|part| matches!(part.kind(), "string" | "concatenated_string"))
    }

    pub fn is_function(self) -> bool {
        matches!(
            self.kind(),
            "function_definition"
                | "function_declaration"
                | "function_expression"
                | "function_item"
                | "generator_function"
                | "generator_function_declaration"
                | "arrow_function"
                | "method_definition"
                | "method_declaration"
                | "constructor_declaration"
                | "compact_constructor_declaration"
                | "closure_expression"
                | "func_literal"
                | "lambda_expression"
                | "lambda"
        ) && self.is_named()
    }

    /// A statement, an item, or a member of a class.
    pub fn is_statement(self) -> bool {
        self.is_named()
            && !self.is_comment()
            && match self.parent_kind() {
                "module" => self.language() == Language::Python,
                "switch_case" | "switch_default" => self.place() == "body",
                "program"
                | "source_file"
                | "block"
                | "statement_block"
                | "statement_list"
                | "declaration_list"
                | "class_body"
                | "interface_body"
                | "constructor_body"
                | "enum_body_declarations"
                | "switch_block_statement_group" => true,
                _ => false,
            }
    }

    /// The name that it defines, if it is a function, a type, or a value outside any function.
    pub fn defined_name(self) -> Option<&'a str> {
        let outside = || !self.lineage().any(Node::is_function);
        let holds_function = |field| self.field(field).is_some_and(Node::is_function);
        let name = match self.kind() {
            "impl_item" => {
                let named = |node: &Node| node.kind() == "type_identifier";
                self.field("type")?.descendants().find(named)?
            }
            "variable_declarator" | "const_spec" | "var_spec" | "public_field_definition"
                if holds_function("value") || outside() =>
            {
                self.field("name")?
            }
            "field_definition" => self.field("property")?,
            "pair" if holds_function("value") => self.field("key")?,
            "assignment" | "assignment_expression" if holds_function("right") || outside() => {
                let left = self.field("left")?;
                left.field("property")
                    .or(left.field("attribute"))
                    .unwrap_or(left)
            }
            "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "type_alias_declaration"
            | "struct_item"
            | "enum_item"
            | "union_item"
            | "trait_item"
            | "type_item"
            | "const_item"
            | "static_item"
            | "macro_definition"
            | "type_spec"
            | "type_alias" => self.field("name")?,
            "decorated_definition" => self.field("definition")?.field("name")?,
            _ if self.is_function() => self.field("name")?,
            _ => return None,
        };
        (name.kind().ends_with("identifier") || name.is_string()).then(|| name.unquoted())
    }

    /// The attributes and comments before a Rust item, nearest first.
    pub fn preamble(self) -> impl Iterator<Item = Self> {
        let leads = |node: Node| {
            node.kind() == "attribute_item" || node.is_comment() && node.field("inner").is_none()
        };
        let first = if leads(self) { None } else { self.previous() };
        successors(first, |node| node.previous()).take_while(move |node| leads(*node))
    }

    /// A Rust item's attributes, without their brackets or any space.
    pub fn attributes(self) -> impl Iterator<Item = String> {
        self.preamble()
            .filter(|node| node.kind() == "attribute_item")
            .map(Self::attribute)
    }

    fn attribute(self) -> String {
        self.parts()
            .flat_map(|part| part.text().split_whitespace())
            .collect()
    }

    /// Whether a Rust item has `#[test]` or one of its like.
    pub fn has_test_attribute(self) -> bool {
        self.attributes().any(|attribute| marks_test(&attribute))
    }

    /// Whether a Rust file or module says that all of it is for tests.
    pub fn has_inner_test_cfg(self) -> bool {
        self.parts()
            .any(|part| part.kind() == "inner_attribute_item" && needs_test(&part.attribute()))
    }

    /// Whether it is a test, or there only for tests, in a file of the product.
    pub fn is_inline_test(self) -> bool {
        if !self.is_statement() {
            return false;
        }
        match self.language() {
            Language::Rust => {
                let body = self.field("body").filter(|_| self.kind() == "mod_item");
                self.attributes()
                    .any(|attribute| needs_test(&attribute) || marks_test(&attribute))
                    || body.is_some_and(|body| {
                        body.has_inner_test_cfg()
                            || matches!(self.field_text("name"), "test" | "tests")
                                && body.parts().any(Self::has_test_attribute)
                    })
            }
            Language::Python => {
                self.parent_kind() == "module"
                    && self.field("definition").unwrap_or(self).is_python_test()
            }
            Language::Go | Language::Java => false,
            _ => {
                self.kind() == "if_statement"
                    && self.field_text("condition").contains("import.meta.vitest")
            }
        }
    }

    /// A name is not enough: `test_connection` may well be the product's.
    fn is_python_test(self) -> bool {
        let name = self.field_text("name");
        let asserts = || {
            self.descendants().any(|node| {
                node.kind() == "assert_statement"
                    || node.kind() == "identifier" && node.text() == "pytest"
            })
        };
        match self.kind() {
            "class_definition" => {
                self.field_text("superclasses").contains("TestCase")
                    && self.text().contains("def test")
                    || name.starts_with("Test") && self.text().contains("def test") && asserts()
            }
            "function_definition" => {
                let returns =
                    |node: Node| node.kind() == "return_statement" && node.parts().next().is_some();
                name.starts_with("test_")
                    && asserts()
                    && !self
                        .field("body")
                        .is_some_and(|body| body.parts().any(returns))
            }
            _ => false,
        }
    }
}

fn marks_test(attribute: &str) -> bool {
    let path = attribute.split(['(', '=']).next().unwrap_or("");
    let name = path.rsplit(':').next().unwrap_or("");
    matches!(
        name,
        "test" | "rstest" | "test_case" | "test_matrix" | "quickcheck" | "proptest"
    ) || name.ends_with("_test")
}

/// Whether a `cfg` holds only when tests are built.
fn needs_test(attribute: &str) -> bool {
    let Some(condition) = attribute.strip_prefix("cfg(") else {
        return false;
    };
    let mut groups = Vec::new();
    condition.split_inclusive(['(', ')', ',']).any(|piece| {
        if let Some(group) = piece.strip_suffix('(') {
            groups.push(group == "all" && groups.last() != Some(&false));
            return false;
        }
        let found = matches!(piece.trim_end_matches([')', ',']), "test" | "doctest")
            && groups.last() != Some(&false);
        if piece.ends_with(')') {
            groups.pop();
        }
        found
    })
}
