//! A start from a launcher, where the user's variables are only in the start-up files of a real bash.

use std::{env, fs};

use convene_builtin::BuiltIn;
use convene_engine::{Engine, Options};
use convene_protocol::{Find, KeySource, command::Discover};
use convene_tests::Answer;
use convene_translations::words;

use crate::{
    proxy::Proxy,
    support::{
        process::Process,
        script::{GOAL, model, run_command},
        stage::Stage,
    },
};

const KEY: &str = "made-up-key-from-the-login-shell";

fn log_in(stage: &mut Stage, profile: &str) {
    let profile = format!("echo asked >> ~/asked\n{profile}\n");
    stage.write("home/.bash_profile", profile);
    stage.variables.push(("SHELL", "/bin/bash".into()));
}

/// With a lead alone, whose provider has these settings.
fn alone(provider: &str) -> Stage {
    let stage = Stage::default();
    let lead = "[[agents]]\nid = 'lead'\nrole = 'lead'\nmodels = ['far/scripted']";
    let team = format!("[providers.far]\nkind = 'openai'\n{provider}\n{lead}");
    stage.write("team.toml", team);
    stage
}

#[tokio::test]
async fn commands_get_its_variables_but_no_credentials_and_the_apps_own_win() {
    const SHOW: &str = r#"echo right > A.txt
        echo "<$TOOL_HOME|$NOTE|$CHOSEN|$EMPTIED|${#LONG}|$SOME_TOKEN|$BASH_ENV>""#;
    let model = model(|call| (call.kind == "execute").then(|| run_command(call, SHOW))).await;
    let mut stage = Stage::with_team(&model.url(), "", "");
    let profile = r#"echo Welcome; echo TOOL_HOME=noise; echo a complaint >&2; sleep 600 &
        export TOOL_HOME=/opt/jdk-x NOTE=$'a=1\n二' CHOSEN=shell EMPTIED=shell
        export LONG=$(printf '%050000d' 0) SOME_TOKEN=leak BASH_ENV=~/.bash_profile"#;
    log_in(&mut stage, profile);
    let own = [("CHOSEN", "app".into()), ("EMPTIED", String::new())];
    stage.variables.extend(own);

    stage.run(&["--yes", GOAL]).await.exits(0);
    let results = model.calls().into_iter().flat_map(|call| call.tool_results);
    let results: String = results.collect();
    let expected = "</opt/jdk-x|a=1\n二|app||50000||>";
    assert!(results.contains(expected), "{results}");
    let asked = fs::read_to_string(stage.path("home/asked"));
    assert_eq!(asked.unwrap(), "asked\n");
}

#[tokio::test]
async fn its_key_is_sent_to_the_provider_and_blanked_everywhere_else() {
    let model = model(|call| Some(Answer::text(format!("It is {:?}.", call.key)))).await;
    let mut stage = alone(&format!(
        "base_url = '{}'\napi_key_env = 'FAR'",
        model.url()
    ));
    log_in(&mut stage, &format!("export FAR={KEY}"));

    let ran = stage.run(&[&format!("@lead Is it {KEY}?")]).await.exits(0);
    ran.prints("[key]");
    let call = model.calls().pop().unwrap();
    assert_eq!(call.key.as_deref(), Some(KEY));
    assert!(call.brief.contains("Is it [key]?"), "{}", call.brief);
    let mut grep = stage.command("grep");
    let grep = Process::start(grep.args(["-rl", KEY]).arg(stage.path("data")));
    grep.end().await.exits(1);
}

#[tokio::test]
async fn its_proxy_is_used_unless_the_app_has_one() {
    let model = model(|_| None).await;
    let url = format!("http://models.invalid:{}/v1", model.port());
    let mut stage = alone(&format!("base_url = '{url}'"));
    let (shells, own) = (Proxy::start().await, Proxy::start().await);
    let profile = format!("export HTTP_PROXY={}", shells.url("http"));
    log_in(&mut stage, &profile);

    stage.variables.push(("all_proxy", own.url("socks5")));
    stage.run(&["@lead Hello"]).await.exits(0);
    assert!(own.hosts() == ["models.invalid"] && shells.hosts().is_empty());

    stage.variables.pop();
    stage.run(&["@lead Hello"]).await.exits(0);
    assert_eq!(shells.hosts(), ["models.invalid"]);
}

#[tokio::test]
async fn a_coding_agent_gets_the_credentials_that_are_named_for_it() {
    let mut stage = Stage::default();
    let agent = r#"acp = ['sh', '-c', 'echo "<$ITS_KEY|$OTHER_KEY|$REGION>" >&2']"#;
    let team = format!("[[agents]]\nid = 'lead'\n{agent}\nacp_env = ['ITS_KEY']");
    stage.write("team.toml", team);
    let profile = format!("export ITS_KEY={KEY} OTHER_KEY=leak REGION=north");
    log_in(&mut stage, &profile);
    stage.run(&["@lead Hello"]).await.tells("<[key]||north>");
}

#[tokio::test]
async fn the_first_start_finds_its_key_and_gateway_but_opening_does_not_wait_for_it() {
    let Some(home) = env::var_os("CONVENE_TEST_CHILD").map(std::path::PathBuf::from) else {
        let mut stage = Stage::default();
        stage.write("home/claw.json", "{gateway: {port: 9}}");
        let profile = format!("export OPENAI_API_KEY={KEY} OPENCLAW_CONFIG_PATH=~/claw.json");
        log_in(&mut stage, &profile);
        let test = "login_shell::the_first_start_finds_its_key_and_gateway_but_opening_does_not_wait_for_it";
        let mut child = stage.command(env::current_exe().unwrap());
        child.args(["--exact", test]);
        child.env("CONVENE_TEST_CHILD", stage.home());
        Process::start(&mut child).end().await.prints(" 1 passed");
        return;
    };
    let options = Options {
        user_home: Some(home.clone()),
        ..BuiltIn::new(words).into()
    };
    let engine = Engine::open_with(&home.join("data"), options).await;
    let engine = engine.unwrap();
    assert!(!home.join("asked").exists());

    let finds = engine.discover(Discover {}).await.unwrap();
    let variable = "OPENAI_API_KEY".to_owned();
    let source = KeySource::Environment { variable };
    let is_key = |it: &Find| matches!(it, Find::Key { provider } if provider.key == source);
    let is_gateway = |it: &Find| matches!(it, Find::Gateway { .. });
    assert!(finds.iter().any(is_key), "{finds:?}");
    assert!(finds.iter().any(is_gateway), "{finds:?}");
}
