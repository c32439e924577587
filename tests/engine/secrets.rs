//! A project's secrets reach no model, and outlive what models write. All of them are made up.

use crate::desk::*;

const PASSWORD: &str = "correct-horse-battery";
const KEY_LINE: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW";

fn was_sent(desk: &Desk, text: &str) -> bool {
    let calls = desk.model.calls();
    calls.iter().any(|it| it.body.to_string().contains(text))
}

fn plant(desk: &Desk) {
    desk.sh(&format!(
        "echo DB_PASSWORD={PASSWORD} > .env; echo 'A change.' >> README.md
         printf -- '-----BEGIN OPENSSH PRIVATE KEY-----\\n{KEY_LINE}\\n-----END OPENSSH PRIVATE KEY-----\\n' > id_ed25519"
    ));
}

#[tokio::test]
async fn a_review_is_sent_the_changes_without_the_secrets_in_them() {
    let mut desk = Desk::new(|_| None).await;
    desk.hire("Reviewer", Role::Reviewer).await;
    desk.sh("git init -q; git add -A; git commit -qm first");
    plant(&desk);
    ends(&desk.ask("/review").await, Outcome::Answered);
    assert!(was_sent(&desk, "+A change.") && was_sent(&desk, "+DB_PASSWORD=[secret:"));
    assert!(!was_sent(&desk, PASSWORD) && !was_sent(&desk, KEY_LINE));
}

#[tokio::test]
async fn an_agent_is_told_that_a_secret_is_withheld_unless_the_user_shares_its_file() {
    for is_shared in [false, true] {
        let mut desk = Desk::new(|call| {
            let tools = [
                ("search", json!({ "pattern": "." })),
                running("cat .env id_ed25519"),
                writing("A.txt", "right"),
            ];
            works_on(call, "A").then(|| using(call, &tools))
        })
        .await;
        plant(&desk);
        if is_shared {
            desk.set(|team| team.shared_secrets = strings(&[".env"]))
                .await;
        }
        ends(&desk.work().await, Outcome::Done);
        for result in &desk.tool_results("execute")[..2] {
            assert_eq!(result.contains(PASSWORD), is_shared, "{result}");
            has(result, "withheld from you");
        }
        assert!(!was_sent(&desk, KEY_LINE));
    }
}

#[tokio::test]
async fn a_providers_key_in_a_file_outlives_an_agents_rewrite() {
    const KEY: &str = "a-key-that-looks-like-plain-words";
    let desk = Desk::new(|call| {
        let read = call.tool_results.first().and_then(|it| it.lines().next());
        let read = read.and_then(|it| it.strip_prefix("1\t"));
        let rewritten = format!("{}\nright\n", read.unwrap_or_default());
        let tools = [
            ("read_file", json!({ "path": "A.txt" })),
            writing("A.txt", &rewritten),
        ];
        works_on(call, "A").then(|| using(call, &tools))
    })
    .await;
    let until_quit = |provider: &mut ProviderSettings| provider.key = KeySource::UntilQuit;
    desk.edit_provider(Some(KEY), until_quit).await.unwrap();
    desk.sh(&format!("echo 'api_key = {KEY}' > A.txt"));

    let view = desk.work().await;
    assert!(!view.changes[0].adds_secret && !was_sent(&desk, KEY));
    desk.apply(&view.id).await.unwrap();
    assert_eq!(
        desk.read("A.txt"),
        Some(format!("api_key = {KEY}\nright\n"))
    );
}
