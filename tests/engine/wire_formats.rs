//! The main job over each provider's wire format, against servers that refuse what the real ones do.

mod refusals;
mod sdks;

use convene_tests::{Exchange, Format, Service};

use crate::desk::*;

const KEY: &str = "made-up-key-of-the-wire-tests";
/// A PNG file of one pixel.
const IMAGE: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// A way to reach a model, and what is expected of the requests that take it.
#[derive(Clone, Copy)]
struct Route {
    service: Service,
    /// What the user types after the host.
    path: &'static str,
    model: &'static str,
    format: Format,
    /// Where a request holds a high effort, and as what JSON. `None` for a model that takes none.
    effort: Option<(&'static str, &'static str)>,
    /// The field that brings each answer's reasoning back.
    reasoning: Option<&'static str>,
    /// The one refusal that Convene cannot avoid, and has to learn from.
    refusal: Option<&'static str>,
}

const CHAT: Route = Route {
    service: Service::OpenAi,
    path: "/v1",
    model: "gpt-4.1",
    format: Format::Chat,
    effort: None,
    reasoning: None,
    refusal: None,
};
const RESPONSES: Route = Route {
    model: "gpt-6.3-astra",
    format: Format::Responses,
    effort: Some(("/reasoning/effort", r#""high""#)),
    reasoning: Some("encrypted_content"),
    ..CHAT
};
const AZURE: Route = Route {
    service: Service::Azure,
    path: "/openai/responses?api-version=2025-04-01-preview",
    model: "gpt-5.5",
    ..RESPONSES
};
const AZURE_DEPLOYMENT: Route = Route {
    path: "/openai/deployments/team-model/chat/completions?api-version=2025-01-01-preview",
    model: Service::DEPLOYMENT,
    refusal: Some("use /v1/responses"),
    ..AZURE
};
const CLAUDE: Route = Route {
    service: Service::Anthropic,
    path: "",
    model: "claude-opus-5-6",
    format: Format::Anthropic,
    effort: Some(("/output_config/effort", r#""high""#)),
    reasoning: Some("signature"),
    refusal: None,
};
const GEMINI: Route = Route {
    service: Service::Gemini,
    model: "gemini-3.8-flash",
    format: Format::Gemini,
    effort: Some((
        "/generationConfig/thinkingConfig/thinkingLevel",
        r#""high""#,
    )),
    reasoning: Some("thoughtSignature"),
    ..CLAUDE
};
const OLD_GEMINI: Route = Route {
    model: "gemini-2.5-flash",
    effort: Some(("/generationConfig/thinkingConfig/thinkingBudget", "16384")),
    ..GEMINI
};
const OLLAMA: Route = Route {
    service: Service::Ollama,
    model: "qwen3-vl:8b",
    format: Format::Ollama,
    effort: Some(("/think", r#""high""#)),
    reasoning: Some("thinking"),
    ..CLAUDE
};

const ROUTES: [Route; 8] = [
    CHAT,
    RESPONSES,
    AZURE,
    AZURE_DEPLOYMENT,
    CLAUDE,
    GEMINI,
    OLD_GEMINI,
    OLLAMA,
];

impl Route {
    /// A lead and a coder who both use this model.
    async fn desk(
        self,
        script: impl Fn(&Call) -> Answer + Send + Sync + 'static,
        tune: impl Fn(&mut Tuning),
    ) -> Desk {
        let mut desk = Desk::new(|_| None).await;
        desk.model = ModelServer::strict(self.service, KEY, script).await;
        let settings = &mut desk.provider.settings;
        settings.base_url = desk.model.origin() + self.path;
        settings.key = KeySource::UntilQuit;
        settings.kind = match self.service {
            Service::OpenAi | Service::Azure => ProviderKind::Openai,
            Service::Anthropic => ProviderKind::Anthropic,
            Service::Gemini => ProviderKind::Gemini,
            Service::Ollama => ProviderKind::Ollama,
        };
        type_key(&desk, KEY).await;
        for handle in ["lead", "coder"] {
            let edited = desk.edit_agent(handle, |agent| {
                agent.models[0].model = self.model.into();
                tune(&mut agent.tuning);
            });
            edited.await;
        }
        desk
    }

    fn check_refusals(self, desk: &Desk) {
        let mut refusals = refusals_of(desk);
        refusals.retain(|it| !self.refusal.is_some_and(|allowed| it.contains(allowed)));
        assert_eq!(refusals, [""; 0], "{}", self.model);
    }

    async fn test(self, desk: &Desk) -> Result<ProviderTested> {
        desk.provider_test(ProviderTest {
            id: Some(desk.provider.id.clone()),
            settings: desk.provider.settings.clone(),
            key: None,
            model: Some(self.model.into()),
        })
        .await
    }
}

async fn type_key(desk: &Desk, key: &str) {
    let saved = desk.edit_provider(Some(key), |_| {});
    saved.await.expect("a valid provider");
}

fn refusals_of(desk: &Desk) -> Vec<String> {
    let exchanges = desk.model.exchanges().into_iter();
    let refused = exchanges.filter(|it| it.status != 200);
    Vec::from_iter(refused.map(|it| format!("{} {}: {}", it.status, it.path, it.reply)))
}

#[tokio::test]
async fn the_images_of_tools_reach_the_model_in_every_format() {
    for route in ROUTES {
        let script = |call: &Call| match (call.kind.as_str(), call.step) {
            ("chat", step @ 0..2) => Answer::tools(vec![
                ("read_file", json!({"path": "a.png", "lines": step + 1})),
                ("list_files", json!({"glob": format!("*{step}")})),
            ]),
            _ => usual(call),
        };
        let desk = route
            .desk(script, |tuning| tuning.sees_images = Some(true))
            .await;
        desk.sh(&format!("echo {IMAGE} | base64 -d > a.png"));
        ends(&desk.ask("@coder Look.").await, Outcome::Answered);
        let mut calls = desk.calls("chat");
        calls.retain(|call| call.format == route.format);
        let mut counts = Vec::from_iter(calls.iter().map(|call| call.images.len()));
        counts.dedup();
        assert_eq!(counts, [0, 1, 2], "{}", route.model);
        assert!(
            calls
                .iter()
                .flat_map(|call| &call.images)
                .all(|it| it == IMAGE)
        );
        route.check_refusals(&desk);
    }
}

#[tokio::test]
async fn reasoning_is_seen_before_the_answer_has_ended() {
    for route in [CLAUDE, OLLAMA] {
        let gate = Gate::default();
        let held = gate.clone();
        let tune = |tuning: &mut Tuning| tuning.effort = Some(Effort::High);
        let desk = route
            .desk(move |call| usual(call).pausing(&held), tune)
            .await;
        let mut updates = desk.updates(None);
        let run = desk.send("@coder Think.").await.unwrap();
        let reasons = |update: &Update| matches!(&update.change, Change::Reasoning { text, .. } if text.contains("The script"));
        while !soon(route.model, updates.next()).await.iter().any(reasons) {}
        gate.open();
        ends(&desk.wait(&run).await, Outcome::Answered);
    }
}

/// The coder looks around, writes its file, and is held in the middle of its third answer.
fn team(call: &Call, gate: &Gate) -> Answer {
    let answer = match (call.kind.as_str(), call.step) {
        ("execute", 0) => Answer::tools(vec![
            ("read_file", json!({"path": "README.md"})),
            ("list_files", json!({})),
        ])
        .saying("先看一下。"),
        ("execute", 1) => Answer::tools(vec![writing("A.txt", "right\n")]),
        ("execute", 2) => Answer::tools(vec![running("tr a-z A-Z < A.txt")])
            .saying("Now I try it.")
            .pausing(gate),
        _ => usual(call),
    };
    answer.usage(1000, 50).cached(600)
}

/// From "Test" and a goal with an image to the applied result, with a restart in mid-task.
async fn main_job(route: Route) -> Vec<Exchange> {
    let gate = Gate::default();
    let held = gate.clone();
    let tune = |tuning: &mut Tuning| {
        tuning.effort = route.effort.map(|_| Effort::High);
        tuning.sees_images = Some(true);
    };
    let mut desk = route.desk(move |call| team(call, &held), tune).await;
    let tested = route.test(&desk).await.expect("the provider works");
    assert_eq!(tested.call.map(|call| call.called_tool), Some(true));

    let goal = desk.chat_send(ChatSend {
        chat: desk.chat().await,
        message: GOAL.into(),
        thread: None,
        files: vec![Upload {
            name: "sketch.png".into(),
            base64: IMAGE.into(),
        }],
        roundtable: None,
    });
    let run = goal.await.expect("it is sent");
    desk.wait(&run).await;
    desk.approve(desk.converge(&run).await).await;
    tokio::select! {
        () = gate.reached() => {}
        view = desk.wait(&run) => panic!("{:#?} ended it early: {view:#?}", refusals_of(&desk)),
    }
    desk.stop(&run).await;
    desk.reopen().await;
    type_key(&desk, KEY).await;
    gate.open();
    let view = desk.resume(&run).await;

    route.check_refusals(&desk);
    ends(&view, Outcome::Done);
    assert_eq!(states(&view), [TaskState::Verified]);
    desk.apply(&run).await.expect("it applies");
    assert_eq!(desk.read("A.txt").as_deref(), Some("right\n"));
    check_task(route, &desk, view.tasks[0].usage);
    check_every_call(route, &desk);
    desk.model.exchanges()
}

fn check_task(route: Route, desk: &Desk, usage: Usage) {
    let mut calls = desk.calls("execute");
    calls.retain(|call| call.format == route.format);
    let steps = Vec::from_iter(calls.iter().map(|call| call.step));
    assert_eq!(steps, [0, 1, 2, 2, 3], "only the broken answer is repeated");
    let last = &calls[4];
    let results = ["A project.", "README.md", "A.txt", "RIGHT"];
    assert_eq!(last.tool_results.len(), results.len());
    for (result, part) in last.tool_results.iter().zip(results) {
        has(result, part);
    }
    let sent = last.body.to_string();
    has(&sent, "先看一下。");
    if let Some(field) = route.reasoning {
        let carried = sent.matches(&format!(r#""{field}":""#)).count();
        assert_eq!(carried, 3, "each answer's reasoning comes back: {sent}");
    }
    // Four answers were whole. Ollama tells nothing of its cache.
    let cached = if route.format == Format::Ollama {
        0
    } else {
        2400
    };
    assert_eq!(usage.cached, cached);
    assert!(usage.input >= 4000 && usage.output >= 200, "{usage:?}");
}

fn check_every_call(route: Route, desk: &Desk) {
    let mut calls = desk.model.calls();
    calls.retain(|call| call.format == route.format);
    for kind in ["discuss", "steer", "merge"] {
        assert!(calls.iter().any(|call| call.kind == kind), "no {kind}");
    }
    assert!(calls.iter().any(|call| call.images == [IMAGE]));
    for call in calls {
        assert!(!call.system.is_empty() && !call.path.contains(KEY));
        if let Some((place, effort)) = route.effort {
            let sent = call.body.pointer(place).map(ToString::to_string);
            assert_eq!(sent.as_deref(), Some(effort), "in {}", call.kind);
        }
    }
}

#[tokio::test]
async fn the_main_job_runs_over_chat_completions() {
    main_job(CHAT).await;
}

#[tokio::test]
async fn the_main_job_runs_over_the_responses_api() {
    main_job(RESPONSES).await;
}

#[tokio::test]
async fn the_main_job_runs_at_azure() {
    main_job(AZURE).await;
}

#[tokio::test]
async fn the_main_job_runs_on_a_deployment_whose_name_hides_its_model() {
    main_job(AZURE_DEPLOYMENT).await;
}

#[tokio::test]
async fn the_main_job_runs_on_claude_with_its_whole_output_limit() {
    let last = main_job(CLAUDE).await.pop().unwrap();
    has(&last.request, r#""max_tokens":128000"#);
}

#[tokio::test]
async fn the_main_job_runs_on_gemini() {
    main_job(GEMINI).await;
}

#[tokio::test]
async fn the_main_job_runs_on_a_gemini_without_levels() {
    main_job(OLD_GEMINI).await;
}

#[tokio::test]
async fn the_main_job_runs_on_ollama() {
    main_job(OLLAMA).await;
}

/// The two requests of another shape: a repair, which has a schema and may call no tool, and a summary.
async fn repair_and_compaction(route: Route) -> Vec<Exchange> {
    let script = |call: &Call| match (call.kind.as_str(), call.step) {
        ("merge" | "chat", 0) => Answer::tool("read_file", json!({"path": "README.md"})),
        ("merge", _) => Answer::text("One task should do."),
        ("repair", _) => Answer::text(json!({"tasks": [task("A", &[])]}).to_string()),
        ("compact", _) => Answer::text("We spoke of ports."),
        ("chat", _) => Answer::text("Take port 8080. ".repeat(200)),
        _ => usual(call),
    };
    let desk = route.desk(script, |_| {}).await;
    let planned = desk.plan(GOAL).await;
    route.check_refusals(&desk);
    let repair = desk.calls("repair").pop().expect("a repair");
    assert_eq!(repair.tools, [""; 0], "{}", route.model);
    has(&repair.body.to_string(), r#""required":["tasks""#);
    ends(
        &desk.wait(&desk.approve(planned).await).await,
        Outcome::Done,
    );

    for message in [
        "@coder Which port?",
        "@coder Why?",
        "/compact",
        "@coder So?",
    ] {
        let outcome = desk.ask(message).await.status.outcome;
        let last = desk.model.exchanges().pop();
        assert_eq!(outcome, Some(Outcome::Answered), "{message}: {last:?}");
    }
    route.check_refusals(&desk);
    let last = desk.calls("chat").pop().expect("a call");
    has(&last.body.to_string(), "We spoke of ports.");
    desk.model.exchanges()
}

#[tokio::test]
async fn a_repair_and_a_compaction_are_taken_in_every_format() {
    for route in ROUTES {
        repair_and_compaction(route).await;
    }
}

/// Three messages to the coder, with another AGENTS.md before each.
async fn changing_rules(model: &'static str) -> Vec<Exchange> {
    let desk = Route { model, ..CLAUDE }.desk(usual, |_| {}).await;
    for (earlier, rule) in ["Use tabs.", "Use spaces.", "Use both."].iter().enumerate() {
        std::fs::write(desk.stage.project.join("AGENTS.md"), rule).expect("a project");
        ends(&desk.ask("@coder hello").await, Outcome::Answered);
        let call = desk.calls("chat").pop().expect("a call");
        has(&call.system, rule);
        let answers = call.body.to_string().matches("Hello from an agent").count();
        assert_eq!(answers, earlier, "the conversation goes on");
    }
    let refusals = refusals_of(&desk);
    assert!(refusals.len() <= 1, "it learns: {refusals:#?}");
    for refusal in refusals {
        has(&refusal, "bound to a different conversation");
    }
    desk.model.exchanges()
}

#[tokio::test]
async fn a_conversation_with_claude_outlives_a_change_of_the_rules() {
    for model in ["claude-opus-5-6", "claude-fable-5-2", "claude-sonnet-5-5"] {
        changing_rules(model).await;
    }
}

#[tokio::test]
async fn an_effort_or_temperature_that_a_model_refuses_does_not_end_the_run() {
    let cases = [
        (CHAT, "gpt-4.1"),
        (RESPONSES, "gpt-5.4"),
        (RESPONSES, "gpt-6.3-astra"),
        (CLAUDE, "claude-haiku-4-5"),
        (CLAUDE, "claude-sonnet-4-6"),
        (CLAUDE, "claude-opus-5-6"),
        (GEMINI, "gemini-4-carbon"),
        (OLLAMA, "mistral-small3.2:24b"),
    ];
    for (route, model) in cases {
        let tune = |it: &mut Tuning| (it.effort, it.temperature) = (Some(Effort::Max), Some(0.2));
        let desk = Route { model, ..route }.desk(usual, tune).await;
        let outcome = desk.work().await.status.outcome;
        let refusals = refusals_of(&desk);
        assert_eq!(outcome, Some(Outcome::Done), "{model}: {refusals:#?}");
    }
}

#[tokio::test]
async fn each_services_refusal_of_a_key_is_understood() {
    for route in [CHAT, AZURE, CLAUDE, GEMINI] {
        let desk = route.desk(usual, |_| {}).await;
        type_key(&desk, "another-made-up-key").await;
        let error = route.test(&desk).await.unwrap_err();
        has(&format!("{error:?}"), "Unauthorized");
    }
}
