//! A package that a task adds, and the set-up of a project that is not installed. No registry is needed.

use super::*;

const PACKAGE: &str = r#"{"name": "app", "version": "1.0.0"}"#;
const WITH_TWICE: &str =
    r#"{"name": "app", "version": "1.0.0", "dependencies": {"twice": "file:twice-1.0.0.tgz"}}"#;
const PACK: &str = r#"mkdir ../package; echo '{"name": "twice", "version": "1.0.0"}' > ../package/package.json
echo 'module.exports = n => n * 2' > ../package/index.js; tar -C .. -czf twice-1.0.0.tgz package"#;
const CHECK: &str = "node --test";

fn use_twice(name: &str) -> Vec<Step> {
    let test = format!(
        "require('node:test')('{name}', () => require('node:assert').equal(require('./{name}')(2), 5));\n"
    );
    vec![
        write(
            &format!("{name}.js"),
            "module.exports = n => require('twice')(n) + 1;\n",
        ),
        write(&format!("{name}.test.js"), &test),
        run(CHECK),
    ]
}

async fn installed(model: &ModelServer) -> Stage {
    let stage = project(
        model,
        "",
        &[("package.json", PACKAGE), (".gitignore", "node_modules\n")],
    )
    .await;
    stage
        .sh(&format!(
            "{PACK}; npm install --offline --no-audit; mkdir -p node_modules"
        ))
        .await;
    stage.commit().await;
    stage
}

#[tokio::test]
async fn a_package_reaches_later_tasks_and_the_final_checks_with_its_lock_file() {
    for add in [
        run("npm install ./twice-1.0.0.tgz"),
        write("package.json", WITH_TWICE),
    ] {
        let first = (
            task("A", &[], &["package.json", "a.*"], CHECK),
            [vec![add], use_twice("a")].concat(),
        );
        let model = doing(vec![
            first,
            (task("B", &["A"], &["b.*"], CHECK), use_twice("b")),
        ])
        .await;
        let stage = installed(&model).await;
        let (ended, run) = stage.verified().await;
        has(&last(&model, "execute").tool_results[2], "Exit code 0");
        has(
            &stage.read("package-lock.json").unwrap(),
            "node_modules/twice",
        );
        assert!(!stage.project.join("node_modules/twice").exists());
        assert_eq!(run["install"], "npm install");
        ended.tells("Run this in your folder: npm install");
        stage.verdict(CHECK, "verified").await;
    }
}

#[tokio::test]
async fn a_package_that_cannot_be_installed_fails_the_checks_and_leaves_commands_working() {
    let model = script::model(|call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[task("A", &[], &["package.json"], "true")])),
        "execute" => take(
            &[write(
                "package.json",
                &WITH_TWICE.replace("1.0.0.tgz", "9.tgz"),
            )],
            call,
        )
        .or(Some(script::done("Added"))),
        "fix" => take(
            &[run("echo works"), write("package.json", WITH_TWICE)],
            call,
        )
        .or(Some(script::done("Mended"))),
        _ => None,
    })
    .await;
    installed(&model).await.approve_and_apply().await.exits(0);
    let fix = last(&model, "fix");
    has(&fix.brief, "twice-9.tgz");
    has(
        &fix.tool_results[0],
        "could not be installed by `npm install`",
    );
    has(&fix.tool_results[0], "\nworks");
}

#[tokio::test]
async fn the_plan_for_a_project_that_is_not_installed_has_its_set_up() {
    let model = doing(vec![(task("A", &[], &["a.*"], CHECK), use_twice("a"))]).await;
    let stage = project(&model, "", &[("package.json", WITH_TWICE)]).await;
    stage.sh(PACK).await;
    let (ended, run) = stage.verified().await;
    ended.tells("Each copy first runs: npm install");
    assert_eq!(
        (stage.read("package-lock.json"), &run["install"]),
        (None, &Value::Null)
    );
}

#[tokio::test]
async fn a_set_up_that_the_controller_proposes_runs_only_once_it_is_approved() {
    let plan = json!({"tasks": [task("A", &[], &["A.txt"], "cmp made A.txt")], "setup": "echo right > made"});
    let model = script::model(move |call| match call.kind.as_str() {
        "steer" => Some(script::steer("It is small.", "direct")),
        "merge" => Some(Answer::text(format!("TASKS: {plan}"))),
        _ => None,
    })
    .await;
    let stage = project(&model, "", &[]).await;
    stage
        .run(&[script::GOAL])
        .await
        .tells("Each copy first runs: echo right > made")
        .exits(3);
    stage.sh("test -z \"$(find ../data -name made)\"").await;
    let ran = stage.convene(&["resume", "--yes", "--json"]).await.exits(0);
    assert_eq!(ran.json()["tasks"][0]["state"], "verified");
}

#[tokio::test]
async fn a_package_is_also_installed_where_the_teams_set_up_does_something_else() {
    let steps = [vec![write("package.json", WITH_TWICE)], use_twice("a")].concat();
    let model = doing(vec![(
        task("A", &[], &["package.json", "a.*"], CHECK),
        steps,
    )])
    .await;
    let stage = installed(&model).await;
    stage.sh("sed -i '1a setup = \"true\"' ../team.toml").await;
    stage.verified().await;
    has(
        &stage.read("package-lock.json").unwrap(),
        "node_modules/twice",
    );
}

#[tokio::test]
async fn verify_installs_what_the_change_names_although_the_user_has_not() {
    let stage = installed(&script::model(|_| None).await).await;
    let test =
        "require('node:test')('a', () => require('node:assert').equal(require('twice')(2), 4));\n";
    stage.put(&[("package.json", WITH_TWICE), ("a.test.js", test)]);
    stage.sh("npm install --offline --no-audit").await;
    stage.commit().await;
    stage.sh("sed -i s/2/3/ ../package/index.js; sed -i s/1.0.0/2.0.0/ ../package/package.json; tar -C .. -czf twice-2.0.0.tgz package").await;
    for (version, output) in [("2.0.0.tgz", "6 == 4"), ("9.tgz", "twice-9.tgz")] {
        stage.put(&[("package.json", &WITH_TWICE.replace("1.0.0.tgz", version))]);
        let found = stage.verdict(CHECK, "failed").await;
        has(
            found["evidence"]["checks"][0]["output"].as_str().unwrap(),
            output,
        );
    }
}
