//! A project's `.mcp.json`.

use super::*;

#[tokio::test]
async fn a_found_server_starts_only_once_it_is_accepted() {
    let desk = desk().await;
    let Transport::Stdio {
        command, variables, ..
    } = demo(&desk).transport
    else {
        unreachable!()
    };
    let entry = json!({"command": command[0], "args": command[1..], "env": variables});
    let file = json!({"mcpServers": {"demo": entry}});
    put(&desk.stage.project, ".mcp.json", file.to_string());
    let found = find(&desk).await.servers.remove(0);
    has(&results(&desk, &[echo("hi")]).await[0], "Refused");
    assert_eq!(started(&desk).len(), 0);

    grant(&desk, found).await;
    // What was accepted is what runs, whatever becomes of the file.
    let changed = r#"{"mcpServers": {"demo": {"command": "other"}}}"#;
    put(&desk.stage.project, ".mcp.json", changed);
    assert_eq!(results(&desk, &[echo("hi")]).await, ["Echo: hi"]);
    assert_eq!(find(&desk).await.servers.len(), 1);
}

#[tokio::test]
async fn entries_are_read_as_people_write_them_and_a_bad_one_hides_no_other() {
    let desk = desk().await;
    let file = r#"// Ours.
    {"mcpServers": {
      "db": {"command": "./db", "args": ["--port", 5432, "${CLAUDE_PROJECT_DIR}/a"], "env": {"DEBUG": true},},
      "old": {"type": "sse", "url": "https://old.invalid/sse"},
      "docs": {"url": "${DOCS:-https://docs.invalid}/mcp", "headers": {"X-Token": "${DOCS_TOKEN}"}},
      "off": {"command": "off", "disabled": true},
      "flat": {"command": "npx", "args": "-y flat"},
      "odd": 7,
    }}"#;
    let project = desk.stage.project.display().to_string();
    let db = ServerSettings {
        transport: Transport::Stdio {
            command: strings(&["./db", "--port", "5432", &format!("{project}/a")]),
            variables: table(&[("DEBUG", "true")]),
            folder: Some(project.clone()),
            unconfined: false,
        },
        ..stdio("db", Vec::new(), &[])
    };
    let docs = http(
        "docs",
        "${DOCS:-https://docs.invalid}/mcp",
        &[("X-Token", "${DOCS_TOKEN}")],
    );
    let path = || format!("{project}/.mcp.json");
    let bad = |server: &str, field: &str| ToolError::BadEntry {
        path: path(),
        server: server.into(),
        field: field.into(),
    };
    let old = ToolError::Unsupported {
        path: path(),
        server: "old".into(),
        feature: "sse".into(),
    };
    let expected = FoundTools {
        servers: vec![db, docs],
        skills: Vec::new(),
        refused: vec![
            old.into(),
            bad("flat", "args").into(),
            bad("odd", "command").into(),
        ],
    };
    let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [file.into(), windows.into_bytes(), utf16] {
        put(&desk.stage.project, ".mcp.json", bytes);
        assert_eq!(find(&desk).await, expected);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_used_is_named() {
    let desk = desk().await;
    let path = desk.stage.project.join(".mcp.json").display().to_string();
    put(
        &desk.stage.project,
        ".mcp.json",
        r#"{"db": {"command": "db"}}"#,
    );
    assert_eq!(
        find(&desk).await.refused,
        [ToolError::NoServerList { path }.into()]
    );
    for broken in ["{\n\"mcpServers\": {", &"[".repeat(100_000)] {
        put(&desk.stage.project, ".mcp.json", broken);
        let refused = find(&desk).await.refused;
        assert!(matches!(
            refused[..],
            [Error::Tool(ToolError::UnreadableFile { .. })]
        ));
    }
}
