//! Schemas that providers refuse, arguments of the wrong type, and structured results.

use axum::{Json, http::StatusCode, response::IntoResponse, routing::post};

use super::*;

const TOOL: &str = "mcp__odd__tool";

/// Has the coder use a server with one tool. Given `result` it returns that, and else its arguments.
async fn desk_with(schema: Value) -> Desk {
    let answer = async move |Json(request): Json<Value>| {
        let arguments = &request["params"]["arguments"];
        let result = match request["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "odd", "version": "1"},
            }),
            Some("tools/list") => json!({"tools": [
                {"name": "tool", "inputSchema": schema, "annotations": {"readOnlyHint": true}},
            ]}),
            Some("tools/call") if arguments["result"].is_object() => arguments["result"].clone(),
            Some("tools/call") => json!({"content": [], "structuredContent": arguments}),
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
    };
    let url = serve(Router::new().route("/", post(answer))).await;
    let mut desk = Desk::new(|call| {
        let schema = sent(call);
        Some(match check_top(&schema).and_then(|()| check(&schema)) {
            Ok(()) => obey(call),
            Err(fault) => Answer::status(400, &format!("Invalid schema: {fault}")),
        })
    })
    .await;
    reopen_with(&mut desk, |_| ()).await;
    grant(&desk, http("odd", &url, &[])).await;
    desk
}

fn sent(call: &Call) -> Value {
    let tools = call.body["tools"].as_array().expect("tools");
    let tool = tools.iter().find(|it| it["function"]["name"] == TOOL);
    tool.expect("the server's tool")["function"]["parameters"].clone()
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    holds.then_some(()).ok_or(fault.to_owned())
}

/// What OpenAI and Anthropic demand of the top.
fn check_top(schema: &Value) -> Result<(), String> {
    require(schema["type"] == "object", "not an object")?;
    for keyword in ["anyOf", "oneOf", "allOf", "enum", "not"] {
        require(schema[keyword].is_null(), keyword)?;
    }
    let properties = schema["properties"].as_object().ok_or("no properties")?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let is_name = |name: &String| (1..=64).contains(&name.len()) && name.chars().all(is_plain);
    require(properties.keys().all(is_name), "a property's name")
}

/// What OpenAI, Anthropic or Gemini refuses at any depth.
fn check(schema: &Value) -> Result<(), String> {
    let each = |value: &Value| value.as_array().cloned().unwrap_or(vec![value.clone()]);
    for (keyword, value) in schema.as_object().ok_or("not a schema")? {
        let types = "string number integer boolean object array null";
        let is_type = |name: &Value| types.split(' ').any(|it| name == it);
        let is_word = |it: &Value| it.as_str().is_some_and(|it| !it.is_empty());
        let is_defined = |it: &Value| {
            schema["properties"]
                .get(it.as_str().unwrap_or(""))
                .is_some()
        };
        let is_valid = match keyword.as_str() {
            "$ref" | "$schema" => false,
            "type" => each(value).iter().all(is_type),
            "enum" => each(value).iter().all(is_word),
            "required" => value.is_array() && each(value).iter().all(is_defined),
            "pattern" => !value.to_string().contains("(?"),
            "exclusiveMinimum" | "minimum" => value.is_number(),
            "description" => value.is_string(),
            _ => true,
        };
        require(is_valid, keyword)?;
        match (keyword.as_str(), value) {
            ("properties", Value::Object(all)) => all.values().try_for_each(check)?,
            ("anyOf" | "oneOf" | "allOf", Value::Array(all)) => all.iter().try_for_each(check)?,
            ("items", _) | ("additionalProperties", Value::Object(_)) => check(value)?,
            _ => {}
        }
    }
    let is = |kind: &str| each(&schema["type"]).contains(&json!(kind));
    require(!is("array") || schema["items"].is_object(), "missing items")?;
    require(
        is("object") == schema["properties"].is_object(),
        "properties",
    )
}

/// The schema that the model gets, which it has accepted.
async fn offered_for(schema: Value) -> Value {
    let desk = desk_with(schema).await;
    results(&desk, &[]).await;
    sent(&desk.calls("chat")[0])
}

#[tokio::test]
async fn a_schema_that_a_provider_would_refuse_is_mended_at_any_depth() {
    let list = || json!({"type": "array", "items": {}});
    let text = || json!({"type": "string"});
    let cases = json!({
        "list": [{"type": "array"}, list()],
        "lists": [{"type": "array", "items": {"type": "array"}}, {"type": "array", "items": list()}],
        "optional": [{"oneOf": [{"type": "array"}, {"type": "null"}]}, {"anyOf": [list(), {"type": "null"}]}],
        "nullable": [{"type": ["array", "null"], "items": null}, {"type": ["array", "null"], "items": {}}],
        "map": [
            {"type": "object", "additionalProperties": {"type": "array"}},
            {"type": "object", "properties": {}, "additionalProperties": list()},
        ],
        "free": [{"type": "object"}, {"type": "object", "properties": {}, "additionalProperties": true}],
        "pair": [{"type": "array", "items": [text(), text()]}, {"type": "array", "items": text()}],
        "tuple": [{"prefixItems": [text(), {"type": "integer"}]}, {
            "type": "array", "items": {"anyOf": [text(), {"type": "integer"}]},
            "description": r#"Its items, in order: [{"type":"string"},{"type":"integer"}]"#,
        }],
        "referred": [{"$ref": "#/$defs/tags", "description": "Tags"}, {"type": "array", "items": {}, "description": "Tags"}],
        "dangling": [{"$ref": "#/$defs/gone"}, {}],
        "tree": [{"$ref": "#/$defs/node"}, {"type": "object", "properties": {
            "next": {"type": "object", "properties": {}, "additionalProperties": true},
        }}],
        "merged": [
            {"allOf": [{"properties": {"a": text()}}, {"properties": {"b": text()}, "required": ["a", "a"]}]},
            {"type": "object", "properties": {"a": text(), "b": text()}, "required": ["a"]},
        ],
        "old": [
            {"properties": {"n": {"type": "int", "required": true, "minimum": 0, "exclusiveMinimum": true}}},
            {"type": "object", "properties": {"n": {"type": "integer", "exclusiveMinimum": 0}}, "required": ["n"]},
        ],
        "undefined": [{"type": "object", "required": ["a"]}, {"type": "object", "properties": {"a": {}}, "required": ["a"]}],
        "stray": [{"type": "string", "properties": {}, "required": null, "description": 1}, text()],
        "unknown": [{"type": "any"}, {}],
        "anything": [true, {}],
        "pattern": [{"type": "string", "pattern": "^(?!x)"}, {"type": "string", "description": "Must match /^(?!x)/."}],
        "level": [{"enum": [1, 2]}, {"type": "integer", "description": "One of [1,2]."}],
        "blank": [{"enum": ["", "a"]}, {"type": "string", "description": r#"One of ["","a"]."#}],
        "const": [{"const": "a"}, {"type": "string", "enum": ["a"]}],
    });
    let column = |at: usize| {
        let cases = cases.as_object().unwrap().iter();
        Value::from_iter(cases.map(|(name, pair)| (name.clone(), pair[at].clone())))
    };
    let node = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}});
    let offered = offered_for(json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$defs": {"tags": {"type": "array"}, "node": node},
        "properties": column(0),
    }));
    let offered = offered.await;
    for (name, expected) in column(1).as_object().unwrap() {
        assert_eq!(offered["properties"][name], *expected, "{name}");
    }
}

#[tokio::test]
async fn a_sound_schema_is_sent_as_it_is() {
    let schema = json!({"type": "object", "additionalProperties": false, "required": ["type"], "properties": {
        "type": {"type": "string", "enum": ["a", "b"], "default": "a", "description": "Which"},
        "items": {"type": "array", "items": {"type": "string", "format": "uri"}, "minItems": 1},
        "n": {"type": ["number", "null"], "minimum": 0.5, "maximum": 9, "title": "N"},
    }});
    assert_eq!(offered_for(schema.clone()).await, schema);
}

#[tokio::test]
async fn a_choice_at_the_top_becomes_one_object() {
    let branch = |action: &str, field: &str| json!({"properties": {"do": {"const": action}, field: {"type": "integer"}}});
    let choice = json!({"oneOf": [branch("get", "id"), branch("list", "page"), true]});
    let action = |name: &str| json!({"type": "string", "enum": [name]});
    let expected = json!({"type": "object", "properties": {
        "do": {"anyOf": [action("get"), action("list")]},
        "id": {"type": "integer"},
        "page": {"type": "integer"},
    }});
    assert_eq!(offered_for(choice).await, expected);
    let empty = json!({"type": "object", "properties": {}});
    assert_eq!(offered_for(json!({})).await, empty);
}

#[tokio::test]
async fn references_that_multiply_give_a_schema_of_bounded_size() {
    let level = |at: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", at + 1)});
        let properties = json!({"a": next, "b": next, "c": next});
        (at.to_string(), json!({ "properties": properties }))
    };
    let schema = json!({"$ref": "#/$defs/0", "$defs": Value::from_iter((0..200).map(level))});
    let offered = offered_for(schema).await;
    assert!(offered["properties"]["c"].is_object() && offered.to_string().len() < 100_000);
}

#[tokio::test]
async fn the_server_gets_its_own_names_and_the_types_that_it_asks_for() {
    let of = |kind: &str| json!({ "type": kind });
    let desk = desk_with(
        json!({"required": ["$top"], "$defs": {"n": of("integer")}, "properties": {
            "ids": {"type": "array", "items": of("integer")},
            "n": {"$ref": "#/$defs/n"},
            "on": of("boolean"),
            "ratio": {"anyOf": [of("number"), of("null")]},
            "filter": {"properties": {"max": of("number"), "name": of("string")}},
            "text": of("string"),
            "either": {"type": ["integer", "string"]},
            "any": {},
            "$top": of("integer"),
            "_top": of("string"),
        }}),
    )
    .await;
    let unchanged = json!({
        "text": "[1]", "either": "3", "any": "3", "other": "3", "n": "3.5", "ids": "1,2", "on": "1",
    });
    let cases = [
        (
            json!({"ids": "[1,2]", "n": "3"}),
            json!({"ids": [1, 2], "n": 3}),
        ),
        (
            json!({"ids": ["1"], "on": "True"}),
            json!({"ids": [1], "on": true}),
        ),
        (json!({"ratio": "2"}), json!({"ratio": 2})),
        (json!({"ratio": "null"}), json!({"ratio": null})),
        (
            json!({"filter": r#"{"max": "0.5", "name": "7"}"#}),
            json!({"filter": {"max": 0.5, "name": "7"}}),
        ),
        (
            json!({"_top2": "5", "_top": "5"}),
            json!({"$top": 5, "_top": "5"}),
        ),
        (unchanged.clone(), unchanged),
    ];
    let calls = cases.clone().map(|(arguments, _)| (TOOL, arguments));
    let returned = results(&desk, &calls).await;
    let received = returned.iter().map(|it| it.parse::<Value>().unwrap());
    assert_eq!(Vec::from_iter(received), cases.map(|case| case.1));
    assert_eq!(sent(&desk.calls("chat")[0])["required"], json!(["_top2"]));
}

#[tokio::test]
async fn a_structured_result_is_shown_unless_the_text_says_the_same() {
    let desk = desk_with(json!({})).await;
    let rows = || json!({"rows": ["Ada", "Bo"]});
    let spaced = r#"{ "rows": [ "Ada", "Bo" ] }"#;
    let cases = [
        (
            vec!["2 rows."],
            rows(),
            "2 rows.\n{\"rows\":[\"Ada\",\"Bo\"]}",
        ),
        (vec![""], rows(), r#"{"rows":["Ada","Bo"]}"#),
        (vec![spaced], rows(), spaced),
        (vec!["Ada"], json!({"result": "Ada"}), "Ada"),
        (
            vec!["Ada", "Bo"],
            json!({"result": ["Ada", "Bo"]}),
            "Ada\nBo",
        ),
        (vec![], json!({"result": []}), r#"{"result":[]}"#),
        (vec![" "], Value::Null, "[The tool returned nothing.]"),
    ];
    let calls = cases.clone().map(|(texts, data, _)| {
        let block = |text| json!({"type": "text", "text": text});
        let content = Value::from_iter(texts.into_iter().map(block));
        let result = json!({"content": content, "structuredContent": data});
        (TOOL, json!({ "result": result }))
    });
    assert_eq!(results(&desk, &calls).await, cases.map(|case| case.2));
}
