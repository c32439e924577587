//! Skills: found, granted, and loaded only when they are used.

use std::os::unix::fs::symlink;

use super::*;

fn load(name: &str, file: &str) -> (&'static str, Value) {
    ("load_skill", json!({ "name": name, "file": file }))
}

#[tokio::test]
async fn skills_are_found_in_the_project_and_the_home_folder() {
    let desk = desk().await;
    let (project, home) = (&desk.stage.project, &desk.stage.home());
    put(
        home,
        ".claude/skills/deploy/SKILL.md",
        skill("deploy", "Mine", "Go."),
    );
    put(
        project,
        ".claude/skills/deploy/SKILL.md",
        skill("deploy", "Use when: shipping", "Go."),
    );
    let windows = skill("pdf", ">\n  Fill in\n  forms", "Go.").replace('\n', "\r\n");
    put(
        home,
        ".config/opencode/skills/office/pdf/SKILL.md",
        format!("\u{feff}{windows}"),
    );
    put(
        project,
        ".agents/skills/bare/skill.md",
        "# Tidy imports\n\nSort them.",
    );
    put(
        home,
        "dotfiles/linked/SKILL.md",
        skill("linked", "Kept elsewhere", "Go."),
    );
    symlink(
        home.join("dotfiles/linked"),
        home.join(".claude/skills/linked"),
    )
    .expect("a link");
    put(
        project,
        ".claude/skills/empty/SKILL.md",
        skill("empty", "Nothing", ""),
    );
    let manual = "---\ndisable-model-invocation: true\n---\nGo.";
    put(project, ".claude/skills/manual/SKILL.md", manual);

    let found = find(&desk).await;
    let skills: Vec<_> = found
        .skills
        .iter()
        .map(|it| (&*it.name, &*it.description))
        .collect();
    let expected = [
        ("bare", "Tidy imports"),
        ("deploy", "Use when: shipping"),
        ("linked", "Kept elsewhere"),
        ("pdf", "Fill in forms"),
    ];
    assert_eq!(skills, expected);
    let path = |name| format!("{}/.claude/skills/{name}/SKILL.md", project.display());
    let refused = [
        ToolError::SkillEmpty {
            path: path("empty"),
        },
        ToolError::SkillNotForAgents {
            path: path("manual"),
        },
    ];
    assert_eq!(found.refused, refused.map(Error::from));
}

#[tokio::test]
async fn a_skill_is_sent_by_name_until_it_is_loaded_with_its_files() {
    let desk = desk().await;
    let skills = desk.stage.home().join(".claude/skills");
    put(
        &skills,
        "pdf/SKILL.md",
        skill("pdf", "Fill in forms", "Flatten them last."),
    );
    put(&skills, "pdf/references/fields.md", "Dates are ISO.");
    put(&skills, "pdf/.env", "private");
    put(
        &skills,
        "other/SKILL.md",
        skill("other", "Not granted", "private"),
    );
    symlink(skills.join("other/SKILL.md"), skills.join("pdf/out")).expect("a link");
    desk.edit_agent("coder", |it| it.skills = strings(&["pdf", "gone"]))
        .await;
    let calls = [
        load("pdf", ""),
        load("pdf", "references/fields.md"),
        load("other", ""),
        load("pdf", "../other/SKILL.md"),
        load("pdf", "out"),
        load("pdf", ".env"),
    ];
    let returned = results(&desk, &calls).await;
    let first = desk.calls("chat")[0].body.to_string();
    has(&first, "pdf: Fill in forms");
    assert!(!first.contains("Flatten") && !first.contains("Not granted"));
    assert!(returned[0].starts_with("Flatten them last."));
    has(&returned[0], "references/fields.md");
    assert_eq!(returned[1], "Dates are ISO.");
    has(&returned[2], "one of your skills: [pdf]");
    for refusal in &returned[3..] {
        has(refusal, "This skill has no file");
    }
    let skill = "gone".into();
    assert_eq!(
        warnings(&desk).await,
        [ToolError::SkillMissing { skill }.into()]
    );
}

#[tokio::test]
async fn a_long_skill_is_read_in_parts() {
    let desk = desk().await;
    let body: String = (1..=5000).map(|line| format!("Line {line:04}\n")).collect();
    put(
        &desk.stage.project,
        ".claude/skills/long/SKILL.md",
        skill("long", "Long", &body),
    );
    desk.edit_agent("coder", |it| it.skills = strings(&["long"]))
        .await;
    let rest = ("load_skill", json!({"name": "long", "first_line": 4001}));
    let returned = results(&desk, &[load("long", ""), rest]).await;
    has(
        &returned[0],
        "Line 4000\n[Cut. To read on, call load_skill with first_line 4001.]",
    );
    assert!(returned[1].starts_with("Line 4001") && returned[1].ends_with("Line 5000"));
}
