//! MCP servers and skills, for built-in agents. The server is the protocol's published example.

mod calls;
#[cfg(target_os = "linux")]
mod confinement;
mod finding;
mod keys;
mod life;
mod shapes;
mod skills;
mod suggestions;

use std::{collections::BTreeMap, fs, path::Path, time::Duration};

use axum::Router;
use convene_builtin::BuiltIn;
use convene_engine::{Engine, Options, ServerLimits};
use convene_translations::words;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::{
    desk::*,
    programs::{processes_with, server_everything, signal_all},
    support::process::{Process, patience},
};

const KEY: &str = "key-that-must-not-be-stored-7c1e";
const ECHO: &str = "mcp__demo__echo";
const LONG_JOB: &str = "mcp__demo__trigger-long-running-operation";

/// In a chat, its agents make the tool calls that [`calling`] puts in the message.
async fn desk() -> Desk {
    let mut desk = Desk::new(|call| (call.kind == "chat").then(|| obey(call))).await;
    reopen_with(&mut desk, |_| ()).await;
    desk
}

/// No limit is ever reached, but for one that a test shortens.
async fn reopen_with(desk: &mut Desk, edit: impl FnOnce(&mut Options)) {
    desk.shutdown().await;
    let never = patience() * 2;
    let mut options = Options {
        user_home: Some(desk.stage.home()),
        servers: ServerLimits {
            wait: never,
            start: never,
            call: never,
            idle: never,
        },
        registry: "no registry".into(),
        ..BuiltIn::new(words).into()
    };
    edit(&mut options);
    let engine = Engine::open_with(&desk.stage.path("data"), options).await;
    desk.engine = engine.expect("the data folder opens");
}

fn calling(calls: &[(&str, Value)]) -> String {
    format!("@coder CALLS {}", json!(calls))
}

fn obey(call: &Call) -> Answer {
    let calls = call.brief.rsplit_once("CALLS ").expect("calls to make").1;
    let mut calls = serde_json::Deserializer::from_str(calls).into_iter::<Vec<(String, Value)>>();
    let calls = calls.next().and_then(Result::ok).expect("a list of calls");
    match calls.get(call.step) {
        Some((tool, arguments)) => Answer::tool(tool, arguments.clone()),
        None => Answer::text("That is all."),
    }
}

/// Has the coder make these calls in one turn, and returns their results.
async fn results(desk: &Desk, calls: &[(&str, Value)]) -> Vec<String> {
    ends(&desk.ask(&calling(calls)).await, Outcome::Answered);
    desk.tool_results("chat")
}

/// The tools of the latest chat turn that are not the agent's own.
fn offered(desk: &Desk) -> Vec<String> {
    let mut tools = desk.calls("chat").pop().expect("a turn").tools;
    tools.retain(|tool| tool.starts_with("mcp__") || tool == "load_skill");
    tools
}

fn echo(message: &str) -> (&'static str, Value) {
    (ECHO, json!({ "message": message }))
}

fn table(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    let owned = |(name, value): &(&str, &str)| (name.to_string(), value.to_string());
    pairs.iter().map(owned).collect()
}

fn stdio(name: &str, command: Vec<String>, variables: &[(&str, &str)]) -> ServerSettings {
    ServerSettings {
        name: name.into(),
        transport: Transport::Stdio {
            command,
            variables: table(variables),
            folder: None,
            unconfined: false,
        },
        key: KeySource::None,
    }
}

fn http(name: &str, url: &str, headers: &[(&str, &str)]) -> ServerSettings {
    ServerSettings {
        name: name.into(),
        transport: Transport::Http {
            url: url.into(),
            headers: table(headers),
        },
        key: KeySource::None,
    }
}

/// So that no test touches a keychain.
fn keyed(settings: ServerSettings) -> ServerSettings {
    ServerSettings {
        key: KeySource::UntilQuit,
        ..settings
    }
}

/// Runs `script` with the published server's command as its arguments, and notes each start.
fn wrapped(desk: &Desk, script: &str) -> ServerSettings {
    let script =
        format!("export RUN=$(mktemp -u XXXXXXXXXX); echo RUN=$RUN >>\"$STAGE/started\"; {script}");
    let command = [
        strings(&["sh", "-c", &script, "sh"]),
        server_everything("stdio"),
    ]
    .concat();
    fs::create_dir_all(desk.stage.path("server")).expect("a folder");
    let stage = desk.stage.path("server").display().to_string();
    stdio("demo", command, &[("STAGE", &stage)])
}

fn demo(desk: &Desk) -> ServerSettings {
    wrapped(desk, r#"exec "$@""#)
}

/// The variable that the processes of each start so far have.
fn started(desk: &Desk) -> Vec<String> {
    let ids = fs::read_to_string(desk.stage.path("server/started")).unwrap_or_default();
    ids.lines().map(str::to_owned).collect()
}

async fn until(what: &str, holds: impl Fn() -> bool) {
    soon(what, async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

async fn until_gone(process: &str) {
    until("a server to end", || processes_with(process).is_empty()).await;
}

/// The published server over HTTP. Left to itself, it would listen on every interface.
async fn http_demo(desk: &Desk) -> (Process, String) {
    const ON_LOOPBACK: &str = "data:text/javascript,import { Server } from 'node:net';\
        const listen = Server.prototype.listen;\
        Server.prototype.listen = function () {\
            return listen.call(this, 0, '127.0.0.1', () => console.log(this.address().port + ' is it'));\
        };";
    let command = server_everything("streamableHttp");
    let mut node = desk.stage.command(&command[0]);
    let mut server = Process::start(node.args(["--import", ON_LOOPBACK]).args(&command[1..]));
    server.stdout.until(" is it").await;
    let said = server.stdout.text();
    let port = said.lines().find_map(|line| line.strip_suffix(" is it"));
    let url = format!("http://127.0.0.1:{}/mcp", port.expect("a port"));
    (server, url)
}

/// It ends with the test's runtime.
async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("it is bound"));
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn save(desk: &Desk, settings: ServerSettings, key: Option<&str>) -> Result<Server> {
    let (id, key) = (None, key.map(Secret::new));
    desk.server_save(ServerSave { id, settings, key }).await
}

async fn test(desk: &Desk, settings: ServerSettings, key: Option<&str>) -> Result<Vec<String>> {
    let (id, key) = (None, key.map(Secret::new));
    desk.server_test(ServerTest { id, settings, key }).await
}

async fn grant(desk: &Desk, settings: ServerSettings) -> Server {
    let server = save(desk, settings, None).await.expect("valid settings");
    let granting = desk.edit_agent("coder", |it| it.servers.push(server.id.clone()));
    granting.await;
    server
}

async fn find(desk: &Desk) -> FoundTools {
    let found = desk.tools_find(ToolsFind { folder: None });
    found.await.expect("it looks")
}

/// One for each server.
async fn failures(desk: &Desk) -> Vec<Option<Error>> {
    let cards = desk.servers(GetServers {}).await.expect("the servers");
    cards.into_iter().map(|card| card.failure).collect()
}

async fn warnings(desk: &Desk) -> Vec<Error> {
    let history = desk.history(&desk.bound().await.chat).await.into_iter();
    let warning = |body| match body {
        MessageBody::Warning { error, .. } => Some(error),
        _ => None,
    };
    history.filter_map(warning).collect()
}

fn put(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().expect("it is in a folder")).expect("a folder");
    fs::write(path, content).expect("the stage is writable");
}

fn skill(name: &str, description: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n")
}
