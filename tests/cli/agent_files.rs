//! What the agent files of Claude Code and OpenCode come to, and which are refused.

use std::{fs, path::Path};

use convene_builtin::BuiltIn;
use convene_engine::{Engine, Options};
use convene_protocol::{Access, AgentFiles, FoundAgent, Language, command::AgentsPreview};
use convene_translations::words;

use crate::support::stage::Stage;

pub const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cli/agent_files");

pub async fn open(stage: &Stage) -> Engine {
    let options = Options {
        user_home: Some(stage.home()),
        ..BuiltIn::new(words).into()
    };
    let engine = Engine::open_with(&stage.path("data"), options).await;
    engine.expect("the data folder opens")
}

pub fn put(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> String {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().expect("a folder")).expect("it can be made");
    fs::write(&path, content).expect("it can be written");
    path.display().to_string()
}

pub async fn preview(engine: &Engine, paths: &[&str]) -> AgentFiles {
    let paths = paths.iter().map(|path| (*path).to_owned()).collect();
    let found = engine.agents_preview(AgentsPreview { paths }).await;
    found.expect("a preview")
}

struct Reader(Engine, Stage);

impl Reader {
    async fn new() -> Self {
        let stage = Stage::default();
        Self(open(&stage).await, stage)
    }

    async fn file(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Vec<FoundAgent>, String> {
        let found = preview(&self.0, &[&put(&self.1.project, name, text)]).await;
        match found.refused.first() {
            Some(error) => Err(convene_translations::words(Language::En).error(error)),
            None => Ok(found.agents),
        }
    }

    /// `fields` begin at line 4.
    async fn fields(&self, fields: &str) -> Result<FoundAgent, String> {
        let text = format!("---\nname: a\ndescription: Helps\n{fields}\n---\nHelp.\n");
        Ok(self.file("a.md", text).await?.remove(0))
    }
}

/// Read, write, commands, web and questions: a capital where allowed, small where asked, else `-`.
fn letters(agent: &FoundAgent) -> String {
    let it = agent.settings.permissions;
    let all = [it.read, it.write, it.commands, it.web, it.questions];
    let letter = |(access, letter): (Access, char)| match access {
        Access::Allow => letter.to_ascii_uppercase(),
        Access::Ask => letter,
        Access::Deny => '-',
    };
    all.into_iter().zip("rwcnq".chars()).map(letter).collect()
}

#[tokio::test]
async fn files_as_people_have_them_import_with_no_more_than_they_allow() {
    let found = preview(&Reader::new().await.0, &[CASES]).await;
    assert_eq!((found.agents.len(), &found.refused[..]), (8, &[][..]));
    let agent = |id: &str| found.agents.iter().find(|it| it.id == id).expect(id);
    for id in ["plain", "bom", "crlf", "colon", "multiline", "list"] {
        assert_eq!(letters(agent(id)), "R----", "{id}");
        assert_eq!(agent(id).tools, ["read_file", "list_files", "search"]);
        assert_eq!(agent(id).added, ["list_files"]);
        let prompt = agent(id).settings.prompt.as_deref();
        assert_eq!(prompt, Some("You review changes for correctness."));
    }
    assert_eq!(
        agent("colon").description,
        r#"Use when reviewing. Example: user: "check this""#
    );
    assert_eq!(
        agent("multiline").description,
        "Reviews code. Examples:\n<example>\nuser: check this\n</example>"
    );
    assert_eq!(letters(agent("empty-tools")), "-----");
    assert!(agent("empty-tools").tools.is_empty());
    assert_eq!(letters(agent("opencode-map")), "R--nQ");
}

#[tokio::test]
async fn limits_come_to_permissions_that_are_no_wider() {
    let reader = Reader::new().await;
    for (fields, expected) in [
        ("color: red", "RWCnQ"),
        ("  with all the tools needed. Read the code first.", "RWCnQ"),
        ("tools: *", "RWCnQ"),
        ("tools:", "-----"),
        ("tools: ''", "-----"),
        ("tools: Raed, mcp__db__query", "-----"),
        ("tools: Glob", "-----"),
        ("tools: Read, Edit, Bash, WebFetch", "RWCn-"),
        ("tools: Read, WebSearch", "R--n-"),
        ("Tools: read grep # and no more", "R----"),
        ("\"allowed-tools\": [Read]", "R----"),
        ("tools:\n- Read", "R----"),
        ("tools: Read, Bash(git diff:*, Write)", "R-c--"),
        ("tools: Read, Bash (git log: *)", "R-c--"),
        ("tools: Read(docs/**)", "r----"),
        ("disallowedTools: Write, NotebookEdit", "R-CnQ"),
        ("disallowedTools: Bash(rm:*)", "RWcnQ"),
        ("disallowedTools: Bash\ntools: Read, Bash", "R----"),
        ("permissionMode: plan", "R-cnQ"),
        ("permissionMode: manual", "RWCnQ"),
        ("permission:\n  edit:\n    '**/*': deny", "R-CnQ"),
        ("permission:\n  edit:\n    './**': deny", "R-CnQ"),
        ("tools: Read\npermissionMode: bypassPermissions", "R----"),
        ("tools: Read\npermission: allow", "R----"),
        (
            "tools: { write: no, bash: 'false', db_query: false }",
            "R--nQ",
        ),
        ("tools: { '*': false, read: true }", "R----"),
        ("permission: deny", "-----"),
        ("permission: { edit: ask, 'web*': deny }", "RwC-Q"),
        ("permission: { bash: allow, '*': deny }", "-----"),
        (
            "permission: { bash: { '*': deny, 'git *': allow } }",
            "RWcnQ",
        ),
        ("permission: { edit: { '*.env': deny } }", "RwCnQ"),
        (
            "permission: { edit: { '**': deny, 'a/*': allow } }",
            "RwCnQ",
        ),
        (
            "permissions: [{ action: edit, resource: '*', effect: deny }]",
            "R-CnQ",
        ),
    ] {
        let agent = reader.fields(fields).await;
        assert_eq!(agent.as_ref().map(letters), Ok(expected.into()), "{fields}");
    }
}

#[tokio::test]
async fn what_is_not_taken_over_is_named_and_nothing_runs() {
    let reader = Reader::new().await;
    let mark = reader.1.path("ran").display().to_string();
    let fields = format!(
        "model: sonnet\nhooks:\n  Stop: [{{ command: touch {mark} }}]\n\
         mcpServers: [{{ db: {{ command: touch, args: [{mark}] }} }}]\n\
         skills: [pdf]\ntools: Edit, Grep, Task, Bash(ls)"
    );
    let agent = reader.fields(&fields).await.unwrap();
    assert_eq!(
        agent.left_out,
        [
            "model: sonnet",
            "hooks",
            "mcpServers",
            "Task",
            "Bash(ls)",
            "search"
        ]
    );
    assert_eq!(agent.added, ["write_file"]);
    assert_eq!(agent.settings.skills, ["pdf"]);
    assert!(!Path::new(&mark).exists());
}

#[tokio::test]
async fn what_may_be_a_limit_but_cannot_be_read_is_refused_at_its_line() {
    let reader = Reader::new().await;
    for (fields, expected) in [
        ("tools: [Read, Grep", "4: This is not valid YAML"),
        ("tools: \"Read", "4: This is not valid YAML"),
        (
            "tools:Read\ncolor: red\ntools: Bash",
            "6: “tools” is given twice",
        ),
        ("tools: Read\ntools: Bash", "5: “tools” is given twice"),
        ("tools: all except Bash", "4: “tools” cannot be understood"),
        ("tools: 5", "4: “tools” cannot be understood"),
        ("tools: false", "4: “tools” cannot be understood"),
        ("tools: Bash(git", "4: “tools” cannot be understood"),
        ("tools: { bash: never }", "4: “tools” cannot be understood"),
        ("permission: { bash: denied }", "4: “permission” cannot be"),
        ("permission:", "4: “permission” cannot be"),
        ("permissionMode: plna", "4: “permissionMode” cannot be"),
        ("permission: { bsh: deny }", "4: “bsh” is restricted"),
        ("disallowedTools: Wrte", "4: “Wrte” is restricted"),
        ("tool: Read", "4: “tool” may be meant"),
        ("tolos: Read", "4: “tolos” may be meant"),
        ("can: Read, Grep", "4: “can” may be meant"),
        ("tools\n  bash: false", "3: “bash” may be meant"),
        ("readonly: true", "4: “readonly” may be meant"),
        (
            "permission:\n  edit: deny\nbash: deny",
            "6: “bash” may be meant",
        ),
        ("config:\n  tools: Read", "4: “tools” may be meant"),
        ("  tools: Read", "3: “tools” may be meant"),
        ("tools = Read", "3: “tools” may be meant"),
        ("tools：Read", "3: “tools” may be meant"),
        ("tools Read, Grep", "3: “tools” may be meant"),
    ] {
        let error = reader.fields(fields).await.expect_err(fields);
        assert!(error.contains(&format!("a.md:{expected}")), "{error}");
    }
    for (text, expected) in [
        (&b""[..], "1: The file must begin"),
        (b"tools: Read\n---\n", "1: The file must begin"),
        (b"\n---\ntools: Read\n", "2: The fields that begin here"),
        (b"---\n- a\n---\n", "2: This is not valid YAML"),
        (
            b"---\nname: \xcd\xc5\xb6\xd3\n---\n",
            "2: This is not UTF-8",
        ),
    ] {
        let error = reader.file("a.md", text).await.unwrap_err();
        assert!(error.contains(&format!("a.md:{expected}")), "{error}");
    }
}

#[tokio::test]
async fn no_slip_of_one_character_in_a_limit_gives_more() {
    let reader = Reader::new().await;
    for sound in [
        "tools: Read, Grep",
        "disallowedTools: Bash",
        "tools:\n  bash: false",
        "permission:\n  bash: deny",
    ] {
        for at in 0..sound.len() {
            for (cut, typed) in [(1, ""), (1, "x"), (0, " "), (0, "\t"), (0, ":")] {
                let mut slipped = sound.to_owned();
                slipped.replace_range(at..at + cut, typed);
                if let Ok(agent) = reader.fields(&slipped).await {
                    let commands = agent.settings.permissions.commands;
                    assert_eq!(commands, Access::Deny, "{slipped:?}");
                }
            }
        }
    }
}

#[tokio::test]
async fn a_file_reads_the_same_however_an_editor_saved_it() {
    let reader = Reader::new().await;
    let text = "---\ndescription: 审查: 代码\ntools: Read\n---\n一\n二\n";
    let plain = reader.file("审查.md", text).await.unwrap();
    assert_eq!(
        (&*plain[0].id, &*plain[0].description),
        ("审查", "审查: 代码")
    );
    let windows = format!("\u{feff}{}", text.replace('\n', " \r\n")).replace("一 ", "一");
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        windows.into_bytes(),
        wide,
        text.replace('\n', "\r").into_bytes(),
    ] {
        assert_eq!(reader.file("审查.md", bytes).await.unwrap(), plain);
    }
}

#[tokio::test]
async fn opencodes_config_gives_its_agents_under_its_own_permissions() {
    let reader = Reader::new().await;
    put(&reader.1.project, "prompts/docs.txt", "Write docs.\r\n");
    let config = r#"{
        // For all of them.
        "permission": { "bash": "ask" },
        "agent": {
            "docs": { "prompt": "{file:./prompts/docs.txt} Briefly.", "tools": { "webfetch": false } },
            "plan": { "temperature": 0.1 },
            "old": { "disable": true },
            "title": { "model": "a/b" },
        },
    }"#;
    let agents = reader.file("opencode.jsonc", config).await.unwrap();
    let read: Vec<_> = agents
        .iter()
        .map(|it| format!("{} {}", it.id, letters(it)))
        .collect();
    assert_eq!(read, ["docs RWc-Q", "plan R-cnQ"]);
    assert_eq!(
        agents[0].settings.prompt.as_deref(),
        Some("Write docs. Briefly.")
    );

    reader.1.write("private.txt", "Not for a model.");
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    for (sound, bad, expected) in [
        (
            "./prompts/docs.txt",
            "../private.txt",
            "5: The prompt names a file outside",
        ),
        ("\"ask\"", "\"never\"", "3: “permission” cannot be"),
        (
            "\"permission\"",
            "\"permision\"",
            "3: “permision” may be meant",
        ),
        ("{ \"temperature\": 0.1 }", &deep, "6: “plan” cannot be"),
        ("0.1", &"[".repeat(100_000), "6: This is not valid JSON"),
        ("\"old\"", "\"plan\"", "7: “plan” is given twice"),
    ] {
        let read = reader
            .file("opencode.jsonc", config.replace(sound, bad))
            .await;
        let error = read.expect_err(expected);
        assert!(
            error.contains(&format!("opencode.jsonc:{expected}")),
            "{error}"
        );
    }
}

#[tokio::test]
async fn of_a_plugin_only_the_agents_are_read() {
    let Reader(engine, stage) = Reader::new().await;
    let described = "---\ndescription: Checks things.\n---\nCheck.\n";
    for name in ["agents/checker.md", "commands/ship.md", "skills/a/SKILL.md"] {
        put(&stage.project, name, described);
    }
    put(&stage.project, "NOTES.md", "# Notes\n");
    let plugin = stage.project.display().to_string();
    let found = preview(&engine, &[&plugin]).await;
    let ids = Vec::from_iter(found.agents.iter().map(|it| &*it.id));
    assert_eq!((ids, found.refused), (vec!["checker"], vec![]));

    put(&stage.project, "agents/slipped.md", &described[4..]);
    assert_eq!(preview(&engine, &[&plugin]).await.refused.len(), 1);
}
