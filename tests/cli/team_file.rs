//! What a team file means, and how a bad one is refused.

use std::fs;

use convene_config::team_file::{self, Location, TeamFile};
use convene_protocol::{
    Access, CarryOver, KeySource, ModelFacts, Network, Price, ProviderKind, Role,
    RoundtableSettings, TeamSession, TeamSettings,
};

use crate::support::{
    process::Process,
    script::{GOAL, model},
    stage::{Stage, program},
};

pub const SMALL: &str = r#"name = "团队"
controller = "lead"
off_limits = [
  "src/legacy/**",
]

[providers.local]
kind = "openai"
base_url = "http://127.0.0.1:1/v1"

[[agents]]
id = "lead"
role = "lead"
models = ["local/large"]

[[agents]]
id = "coder"
role = "implementer"
prompt = """
Two
lines"""
models = ["local/small"]
"#;

pub fn read(stage: &Stage, content: impl AsRef<[u8]>) -> TeamFile {
    stage.write("team.toml", content);
    let (file, home) = (stage.path("team.toml"), stage.home());
    let location = Location {
        file: &file,
        home: Some(&home),
    };
    team_file::read(&location).expect("a sound file")
}

#[test]
fn the_manuals_example_sets_everything_it_names() {
    let manual = include_str!("../../docs/cli.md");
    let example = manual
        .split("```toml")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let stage = Stage::default();
    let team = read(&stage, example);

    assert_eq!(
        (team.name.as_str(), team.controller.as_str()),
        ("API team", "lead")
    );
    let expected = TeamSettings {
        checks: vec!["npm test".into()],
        off_limits: vec!["src/legacy/**".into()],
        budget_tokens: Some(500_000),
        ..TeamSettings::default()
    };
    assert_eq!(team.settings, expected);
    let [(id, local), (_, hosted)] = &team.services.providers[..] else {
        panic!("{:?}", team.services.providers)
    };
    assert_eq!(
        (id.as_str(), local.kind, local.max_parallel),
        ("local", ProviderKind::Openai, Some(1))
    );
    assert_eq!(
        hosted.key,
        KeySource::Environment {
            variable: "OPENROUTER_API_KEY".into()
        }
    );
    let large = ModelFacts {
        model: "large".into(),
        context_tokens: Some(32768),
        price: Some(Price {
            input: 3.0,
            cached: Some(0.3),
            output: 15.0,
        }),
    };
    assert_eq!(local.models, [large]);
    let (_, coder) = &team.agents[1];
    assert_eq!(
        (coder.name.as_str(), coder.role),
        ("Coder", Role::Implementer)
    );
    assert_eq!(
        (
            coder.models[0].provider.as_str(),
            coder.models[0].model.as_str()
        ),
        ("router", "qwen/qwen3-coder")
    );
    assert_eq!(
        (coder.permissions.commands, coder.permissions.write),
        (Access::Ask, Access::Allow)
    );
}

#[test]
fn every_team_setting_can_be_given() {
    let stage = Stage::default();
    let settings = r#"
        folder = "./my 项目/"
        checks = ["make check", " "]
        budget_tokens = "unlimited"
        max_parallel = 0x10
        parallel_checks = true
        setup = "npm ci"
        copy_files = [".env"]
        shared_secrets = [".env.test"]
        checks_network = false
        commands_network = true
        local_only = true
        allowed_hosts = ["wiki.test"]
        auto_approve = true
        controller_works = true
        rule_paths = []
        board_days = 365
        roundtable = { rounds = 3, team_session = true, carry_over = "rich" }
    "#;
    let expected = TeamSettings {
        folder: Some(stage.project.display().to_string()),
        checks: vec!["make check".into()],
        off_limits: vec!["src/legacy/**".into()],
        budget_tokens: None,
        max_parallel: 16,
        parallel_checks: true,
        setup: Some("npm ci".into()),
        copy_files: vec![".env".into()],
        shared_secrets: vec![".env.test".into()],
        checks_network: Network::Off,
        commands_network: Network::Open,
        local_only: true,
        allowed_hosts: vec!["wiki.test".into()],
        grants: Vec::new(),
        auto_approve: true,
        controller_works: true,
        rule_paths: Vec::new(),
        board_days: 365,
        roundtable: RoundtableSettings {
            rounds: 3,
            team_session: TeamSession::Everybody,
            carry_over: CarryOver::Rich,
            ..RoundtableSettings::default()
        },
    };
    assert_eq!(
        read(&stage, format!("{settings}\n{SMALL}")).settings,
        expected
    );

    let in_home = read(&stage, format!("folder = '~/not there'\n{SMALL}"))
        .settings
        .folder
        .unwrap();
    assert_eq!(in_home, stage.home().join("not there").to_str().unwrap());
}

#[test]
fn what_is_left_out_has_a_default() {
    let least = r#"
        providers.here.kind = "ollama"
        agents = [{ id = "tester", models = ["here/a:7b"] }, { id = "lead", models = ["here/b"] }]
    "#;
    let team = read(&Stage::default(), least);
    assert_eq!(
        (team.name.as_str(), team.controller.as_str()),
        ("team", "lead")
    );
    assert_eq!(team.settings, TeamSettings::default());
    let (_, provider) = &team.services.providers[0];
    assert_eq!(
        (provider.base_url.as_str(), provider.max_parallel),
        ("http://127.0.0.1:11434", Some(1))
    );
    assert_eq!(team.agents[0].1.role, Role::Tester);
}

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let stage = Stage::default();
    let windows = format!("\u{feff}{}", SMALL.replace('\n', "\r\n"));
    let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [windows.into_bytes(), little, big] {
        assert_eq!(read(&stage, bytes), read(&stage, SMALL));
    }
}

#[test]
fn paths_may_be_written_as_on_windows() {
    let stage = Stage::default();
    let settings = |lines: &str| read(&stage, format!("{lines}\n{SMALL}")).settings;
    let windows = settings("folder = '.\\my 项目\\'\ncopy_files = ['config\\.env']");
    assert_eq!(windows.folder.as_deref(), stage.project.to_str());
    assert_eq!(windows.copy_files, ["config/.env"]);
    assert_eq!(
        settings(r"folder = '~\not\there'"),
        settings("folder = '~/not/there'")
    );
}

#[tokio::test]
async fn a_file_beyond_the_limits_is_refused() {
    let stage = Stage::default();
    let refused = async |cause| stage.run(&[GOAL]).await.exits(2).tells(cause);
    let dotted = format!("{{{}a = ", "a.".repeat(70));
    for deep in [
        "[".repeat(500_000),
        format!("{}1{}", dotted.repeat(70), "}".repeat(70)),
    ] {
        stage.write("team.toml", format!("\nchecks = {deep}"));
        refused("team.toml:2: This is nested more than 32 levels").await;
    }
    let patterns = "'a',\n".repeat(200_000);
    stage.write("team.toml", SMALL.replace("\"src/legacy/**\",", &patterns));
    refused("team.toml:3: “off_limits” has more than 1000 entries").await;

    #[cfg(unix)]
    {
        let path = stage.path("team.toml");
        fs::File::create(&path).unwrap().set_len(1 << 36).unwrap();
        refused("is larger than 1 MB").await;

        fs::remove_file(&path).unwrap();
        Process::start(stage.command("mkfifo").arg(&path))
            .end()
            .await
            .exits(0);
        refused("is not an ordinary file").await;

        fs::remove_file(&path).unwrap();
        std::os::unix::fs::symlink("/dev/zero", &path).unwrap();
        refused("is not an ordinary file").await;
    }
}

#[tokio::test]
async fn a_bad_file_is_refused_with_its_line_and_the_cause() {
    let stage = Stage::default();
    let controller = r#"controller = "lead""#;
    let address = r#"base_url = "http://127.0.0.1:1/v1""#;
    let models = r#"models = ["local/small"]"#;
    let cases = [
        (controller, "controller = lead", "2: This is not valid TOML"),
        (
            controller,
            "name = 'again'",
            "2: This is not valid TOML: duplicate key",
        ),
        (
            controller,
            "controller = 'boss'",
            "2: Unknown controller “boss”. Use one of: lead, coder.",
        ),
        (controller, "controller = 1", "2: “controller” takes text"),
        (
            controller,
            "checks = 'npm test'",
            "2: “checks” takes a list",
        ),
        (
            controller,
            "local_only = 'yes'",
            "2: “local_only” takes true or false",
        ),
        (
            controller,
            "max_parallel = 0",
            "2: “max_parallel” takes a whole number",
        ),
        (
            controller,
            "budget_tokens = -5",
            "2: “budget_tokens” takes a whole number",
        ),
        (controller, "grants = []", "2: Unknown key “grants”"),
        ("off_limits", "off_limit", "3: Unknown key “off_limit”"),
        (
            "src/legacy/**",
            "../outside",
            "4: “../outside” is not a pattern",
        ),
        (
            "[providers.local]",
            "[providers]",
            "8: Write “kind” as a section that starts with [providers.NAME]",
        ),
        ("\"openai\"", "'sample'", "8: Unknown kind “sample”"),
        (address, "", "7: “base_url” is missing"),
        (
            address,
            "base_url = 'localhost:1'",
            "9: This takes an address",
        ),
        (
            "/v1\"",
            "/v1\"\napi_key = 'sk-secret'",
            "10: Unknown key “api_key”",
        ),
        (
            "/v1\"",
            "/v1\"\napi_key_env = 'sk-secret'",
            "10: This takes the name",
        ),
        ("id = \"coder\"", "", "16: “id” is missing"),
        (
            "\"coder\"",
            "'Lead'",
            "17: Another agent already has the id “Lead”",
        ),
        ("\"coder\"", "'the coder'", "17: The id “the coder”"),
        (
            "implementer",
            "wizard",
            "18: Unknown role “wizard”. Use one of: lead, architect,",
        ),
        (models, "models = []", "22: “models” is missing or empty"),
        (
            models,
            "models = ['small']",
            "22: Write the model “small” as provider/model",
        ),
        (
            models,
            "models = ['cloud/small']",
            "22: Unknown provider “cloud”",
        ),
        (models, "acp = []", "22: “acp” is missing or empty"),
        (models, "acp = 'opencode acp'", "22: “acp” takes a list"),
        (
            models,
            r#"acp = ["C:\tools\a"]"#,
            "22: Between double quotes",
        ),
        (
            models,
            "acp = ['a']\nacp_env = ['sk-secret']",
            "23: This takes the name",
        ),
        (
            models,
            "acp = ['a']\nskills = ['b']",
            "23: “skills” does not go with “acp”",
        ),
        (
            "small\"]",
            "small\"]\nacp = ['a']",
            "22: “models” does not go with “acp”",
        ),
        (
            "small\"]",
            "small\"]\nacp_mode = 'a'",
            "23: “acp_mode” does not go with “models”",
        ),
        (
            "small\"]",
            "small\"]\nservers = ['docs']",
            "23: Unknown MCP server “docs”",
        ),
        (
            models,
            "openclaw = { agent = 'main' }",
            "22: “url” is missing",
        ),
        (
            models,
            "openclaw = { url = 'ws://127.0.0.1:1?token=sk-secret' }",
            "22: A gateway's “url”",
        ),
        (
            models,
            "openclaw = { token = 'sk-secret' }",
            "22: Unknown key “token”",
        ),
        (
            controller,
            "servers.a.name = 'A'",
            "2: “command” is missing",
        ),
        (
            controller,
            "servers.a.url = 'ftp://a'",
            "2: This takes an address",
        ),
        (
            controller,
            "servers.a = { command = ['a', '${KEY}'] }",
            "2: “key_env” is missing",
        ),
        (
            controller,
            "servers.a = { command = ['a'], env.API_KEY = 'sk-secret-0123456789abcdef' }",
            "2: A key is written out",
        ),
        (
            "small\"]",
            "small\"]\npermissions.web = 'never'",
            "23: Unknown web “never”",
        ),
        (
            "small\"]",
            "small\"]\npermissions.shell = 'deny'",
            "23: Unknown key “shell”",
        ),
        (
            controller,
            r#"folder = "C:\Users\me""#,
            "2: Between double quotes, a backslash",
        ),
        (
            controller,
            r#"folder = "D:\code""#,
            "2: Between double quotes, a backslash",
        ),
        (
            controller,
            r#"folder = "C:\temp\new""#,
            "2: Between double quotes, a backslash",
        ),
        (
            "src/legacy/**",
            r"src\tests",
            "4: Between double quotes, a backslash",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels = ['large']",
            "10: Write “models” as a section",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.context = 1",
            "10: Unknown key “context”",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.context_tokens = '32k'",
            "10: “context_tokens” takes a whole number",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price = 3",
            "10: Write “price” as a section",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price = { input = 3 }",
            "10: “output” is missing",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price.cache = 1",
            "10: Unknown key “cache”",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price.input = -1",
            "10: “input” takes US dollars",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price.input = inf",
            "10: “input” takes US dollars",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price.input = '$3'",
            "10: “input” takes US dollars",
        ),
        (
            models,
            "models = ['claude-3-5-sonnet-20241022']",
            "22: Write the model “claude-3-5-sonnet-20241022”",
        ),
        (controller, "setup = ['npm', 'ci']", "2: “setup” takes text"),
        (controller, "checks = [1]", "2: “checks” takes a list"),
        (
            "[providers.local]",
            "[[providers.local]]",
            "7: Write “local” as a section",
        ),
        (
            controller,
            "roundtable = 1979-05-27",
            "2: Write “roundtable” as a section",
        ),
        (
            controller,
            "roundtable.carry_over = [1, 2]",
            "2: Write “carry_over” as a section",
        ),
        (
            models,
            "openclaw = ['ws://127.0.0.1:1', 'a', '', '', 'b']",
            "22: Write “openclaw” as a section",
        ),
        (
            "/v1\"",
            "/v1\"\nmodels.large.price = [3, 15, 1]",
            "10: Write “price” as a section",
        ),
        (SMALL, "", "1: The team has no agents"),
    ];
    for (sound, bad, cause) in cases {
        stage.write("team.toml", SMALL.replace(sound, bad));
        let refused = stage
            .run(&["--json", GOAL])
            .await
            .exits(2)
            .tells(&format!("team.toml:{cause}"));
        assert!(refused.stdout.is_empty() && !refused.stderr.contains("sk-secret"));
    }

    stage.write("team.toml", b"\nname = \"\xcd\xc5\xb6\xd3\"");
    stage
        .run(&[GOAL])
        .await
        .exits(2)
        .tells("team.toml:2: This is not UTF-8");
}

#[tokio::test]
async fn running_a_file_again_updates_its_team_and_the_key_comes_from_its_variable() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["@coder hello"]).await.exits(0);

    let first = fs::read_to_string(stage.path("team.toml")).unwrap();
    stage.write(
        "team.toml",
        first
            .replace("scripted", "org/newer")
            .replace("kind =", "api_key_env = 'TEAM_KEY'\nkind ="),
    );
    stage
        .run(&["@coder hello"])
        .await
        .exits(1)
        .tells("TEAM_KEY");

    let mut by_name = stage.command(program("convene"));
    by_name
        .args(["run", "--team", "API team", "@coder hello"])
        .env("TEAM_KEY", "sk-secret");
    Process::start(&mut by_name).end().await.exits(0);
    let call = model.calls().pop().unwrap();
    assert_eq!(
        (call.model.as_str(), call.key.as_deref()),
        ("org/newer", Some("sk-secret"))
    );
}
