//! What an agent is told of where it is, and what it can try before there is a plan.

use super::*;

#[tokio::test]
async fn an_agent_is_told_where_it_is_within_the_fixed_prompts_limit() {
    let model = script::model(|_| None).await;
    let names = Vec::from_iter((0..100).map(|it| format!("file-{it}.txt")));
    let mut files = Vec::from_iter(names.iter().map(|it| (it.as_str(), "")));
    files.extend([
        ("src/a.js", ""),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
    ]);
    project(&model, "", &files).await.verified().await;
    let brief = last(&model, "execute").brief;
    let (_, told) = brief.split_once("## Where you are\n").unwrap();
    let (told, _) = told.split_once("\n\n").unwrap();
    for part in [
        "linux",
        "bash, 10 minutes",
        "Today is 20",
        "Files: src/ README.md file-0.txt",
        "Its checks: npm test",
        "package registries",
    ] {
        has(told, part);
    }
    assert!(told.len() < 600, "{told}");
    for kind in ["discuss", "steer", "plan", "merge", "execute"] {
        let call = last(&model, kind);
        let size = call.system.len() + call.body["tools"].to_string().len() + call.brief.len();
        assert!(size <= 7_500, "{kind} has {size} characters");
    }
}

#[tokio::test]
async fn members_run_commands_before_the_plan_in_a_copy_that_is_thrown_away() {
    let steps = [
        run("cat README.md; echo tried > README.md; touch litter"),
        ("read_file", json!({"path": "README.md"})),
    ];
    let model = script::model(move |call| match call.kind.as_str() {
        "discuss" | "plan" | "merge" => take(&steps, call),
        "steer" => take(&steps[1..], call),
        _ => None,
    })
    .await;
    let architect =
        "[[agents]]\nid = \"architect\"\nrole = \"architect\"\nmodels = [\"local/scripted\"]";
    let stage = project(&model, architect, &[]).await;
    stage.verified().await;
    let tried = Vec::from_iter(
        model
            .calls()
            .into_iter()
            .filter(|it| it.step == 2 && it.kind != "execute"),
    );
    assert_eq!(tried.len(), 5);
    for call in tried {
        match call.brief.contains("You are @architect") {
            true => assert!(
                call.tool_results[0].starts_with("Refused") && !call.brief.contains("thrown away")
            ),
            false => assert_eq!(
                call.tool_results,
                ["Exit code 0\nA project.\n", "1\ttried\n"]
            ),
        }
    }
    assert_eq!(last(&model, "steer").tool_results, ["1\tA project.\n"]);
    assert_eq!(stage.git("status --short").await, "?? A.txt");
}

#[tokio::test]
async fn a_task_is_sent_the_rules_for_what_it_writes_and_the_names_of_the_others() {
    let model = doing(vec![(
        task("A", &[], &["api/a.py"], "test -f api/a.py"),
        vec![write("api/a.py", "")],
    )])
    .await;
    let files = [
        ("api/AGENTS.md", "Rule of the API"),
        ("web/AGENTS.md", "Rule of the web"),
        (
            ".cursor/rules/py.mdc",
            "---\nglobs: *.py\n---\nRule of Python",
        ),
        (
            ".cursor/rules/ts.mdc",
            "---\nglobs: *.ts\n---\nRule of TypeScript",
        ),
    ];
    project(&model, "", &files)
        .await
        .approve_and_apply()
        .await
        .exits(0);
    let (work, plan) = (last(&model, "execute").system, last(&model, "plan").system);
    for part in [
        "Rule of the API",
        "Rule of Python",
        "- web/AGENTS.md, for web/**",
        "- .cursor/rules/ts.mdc, for **/*.ts",
    ] {
        has(&work, part);
    }
    assert_eq!(
        (
            work.matches("Rule of").count(),
            plan.matches("Rule of").count()
        ),
        (2, 0)
    );
    has(&plan, "- api/AGENTS.md, for api/**");
}

#[tokio::test]
async fn a_skills_script_runs_from_where_it_is() {
    for place in [
        "../home/.claude/skills/greet",
        ".claude/skills/greet",
        ".agents/skills/greet",
    ] {
        let model = script::model(|call| match (call.kind.as_str(), call.step) {
            ("execute", 0) => Some(Answer::tool("load_skill", json!({"name": "greet"}))),
            ("execute", 1) => Some(Answer::tool(
                "run_command",
                run(call.tool_results[0].split('`').nth(1)?).1,
            )),
            _ => None,
        })
        .await;
        let stage = project(
            &model,
            r#"skills = ["greet"]"#,
            &[(".gitignore", ".claude\n")],
        )
        .await;
        stage.put(&[
            (
                &format!("{place}/SKILL.md"),
                "---\ndescription: Greets.\n---\nRun `sh \"${CLAUDE_SKILL_DIR}/scripts/go.sh\"`.\n",
            ),
            (
                &format!("{place}/scripts/go.sh"),
                "echo right > A.txt; cat ~/.claude/private .claude/private\n",
            ),
            ("../home/.claude/private", "not for agents"),
            (".claude/private", "not for agents"),
        ]);
        stage.verified().await;
        assert!(!last(&model, "execute").tool_results[1].contains("not for agents"));
        assert_eq!(stage.read("A.txt").unwrap(), "right\n");
    }
}
