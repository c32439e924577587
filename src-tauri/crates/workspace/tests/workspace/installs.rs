//! What is installed when a change adds a dependency.

use convene_workspace::{Environment, suggest};

use crate::support::*;

const PACKAGE: &str = r#"echo '{"dependencies": {"a": "1"}}' >"#;
const PYPROJECT: &str = r#"printf '[project]\ndependencies = ["old", "six>=1; os_name != \\"nt\\"", "--pre", "$(id)"]' > pyproject.toml"#;
const OLD_PYPROJECT: &str = r#"printf '[project]\ndependencies = ["old"]' > pyproject.toml"#;

#[tokio::test]
async fn the_command_goes_by_the_manifest_and_the_lock_file() {
    let package = format!("{PACKAGE} package.json");
    let member = format!("mkdir -p 'my app'; {PACKAGE} 'my app/package.json'");
    let in_venv = format!(
        "{OLD_PYPROJECT}; mkdir -p venv/lib/python3/site-packages/old-1.0.dist-info; touch a.py venv/pyvenv.cfg"
    );
    let cases: [(&str, &str, Option<&str>); 15] = [
        (
            "touch a.py",
            "mkdir -p spec/requirements; echo Login > spec/requirements/login.txt",
            None,
        ),
        (
            "touch pnpm-lock.yaml; echo 'catalog: {a: 1}' > pnpm-workspace.yaml",
            "echo 'catalog: {a: 2}' > pnpm-workspace.yaml",
            Some("pnpm install --no-frozen-lockfile"),
        ),
        (
            "touch uv.lock",
            r#"printf '[project.optional-dependencies]\ndev = ["a"]' > pyproject.toml"#,
            Some("uv sync --inexact --extra dev"),
        ),
        (
            "mkdir -p api/.venv; touch api/a.py api/.venv/pyvenv.cfg",
            "echo a > api/requirements.txt",
            Some("api/.venv/bin/python -m pip install -r api/requirements.txt"),
        ),
        (
            "touch a",
            r#"printf '[project]\nname = "my-app"\n[project.optional-dependencies]\nall = ["My_App[test]"]' > pyproject.toml"#,
            None,
        ),
        ("echo {} > package.json", &package, Some("npm install")),
        (
            "touch pnpm-lock.yaml",
            &member,
            Some("pnpm install --no-frozen-lockfile"),
        ),
        (
            "mkdir 'my app'; touch 'my app/yarn.lock'",
            &member,
            Some(r#"yarn install --cwd "./my app""#),
        ),
        ("touch README.md", &member, None),
        (
            &package,
            r#"echo '{"version": "2", "dependencies": {"a": "1"}}' > package.json"#,
            None,
        ),
        (
            &in_venv,
            PYPROJECT,
            Some(r#"venv/bin/python -m pip install "six>=1; os_name != 'nt'""#),
        ),
        (
            &format!("{OLD_PYPROJECT}; touch uv.lock"),
            PYPROJECT,
            Some("uv sync --inexact"),
        ),
        (
            &in_venv,
            "echo six > requirements-dev.txt",
            Some("venv/bin/python -m pip install -r requirements-dev.txt"),
        ),
        (
            "printf 'a\nb' > requirements.txt",
            "echo a > requirements.txt",
            None,
        ),
        (
            &in_venv,
            "mkdir docs; echo sphinx > docs/requirements.txt",
            None,
        ),
    ];
    for (before, change, expected) in cases {
        let site = Site::new(before);
        let (project, base) = site.start().await;
        let changed = edit(&project, &base, change).await;
        let (environment, expected) = (Environment::default(), expected.map(str::to_owned));
        assert_eq!(project.setup_for(&base, &environment).await, Ok(None));
        assert_eq!(
            project.setup_for(&changed, &environment).await.unwrap(),
            expected,
            "{change}"
        );
        assert_eq!(
            project.install_after(&base, &changed).await.unwrap(),
            expected,
            "{change}"
        );
    }
}

#[tokio::test]
async fn the_set_up_is_suggested_from_the_projects_files() {
    let package = format!("{PACKAGE} package.json");
    let pip = "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt";
    for (script, setup, is_needed) in [
        ("echo {} > package.json", None, false),
        (&package, Some("npm install"), true),
        (
            &format!("{package}; mkdir node_modules; touch yarn.lock"),
            Some("yarn install"),
            false,
        ),
        ("touch uv.lock", Some("uv sync"), true),
        ("touch requirements.txt", Some(pip), false),
    ] {
        let found = suggest(&Site::new(script).folder).await.unwrap();
        assert_eq!(
            (found.setup.as_deref(), found.needs_setup),
            (setup, is_needed),
            "{script}"
        );
    }
}

#[tokio::test]
async fn the_projects_own_programs_come_first_on_the_path() {
    let make = || {
        Site::new(
            "python3 -m venv --without-pip .venv; mkdir -p node_modules/.bin
printf '#!/bin/sh\necho local' > node_modules/.bin/grep; chmod +x node_modules/.bin/grep",
        )
    };
    in_every_mode("installs::the_projects_own_programs_come_first_on_the_path", make, async |site| {
        let (.., tree) = site.worktree(&Environment::default()).await;
        let asked = r#"grep; python -c 'import os, sys; print(sys.prefix == os.environ["VIRTUAL_ENV"] == os.getcwd() + "/.venv")'"#;
        assert_eq!(output(&tree, asked).await, "local\nTrue\n");
    })
    .await;
}

#[tokio::test]
async fn what_the_users_manifest_names_but_they_have_not_installed_is_installed_too() {
    let node = format!(r#"{PACKAGE} package.json; mkdir -p node_modules/a"#);
    let with_a = format!(r#"{node}; echo '{{"version": "1.0.0"}}' > node_modules/a/package.json"#);
    let locked = format!(
        r#"{with_a}; echo '{{"packages": {{"node_modules/a": {{"version": "1.2.0"}}}}}}' > package-lock.json"#
    );
    let venv =
        "mkdir -p venv/lib/python3/site-packages/my_lib-2.10.dist-info; touch venv/pyvenv.cfg";
    let pip = Some("venv/bin/python -m pip install -r requirements.txt || exit 0");
    for (script, expected) in [
        (node, Some("npm install || exit 0")),
        (with_a, None),
        (locked, Some("npm install || exit 0")),
        (
            format!("{venv}; echo My.Lib==2.10 > requirements.txt"),
            None,
        ),
        (format!("{venv}; echo my-lib==2.1 > requirements.txt"), pip),
        (format!("{venv}; echo other > requirements.txt"), pip),
    ] {
        let site = Site::new(&script);
        let (project, base) = site.start().await;
        let setup = project.setup_for(&base, &Environment::default()).await;
        assert_eq!(setup.unwrap().as_deref(), expected, "{script}");
    }
}

#[tokio::test]
async fn a_package_that_the_user_does_without_need_not_install_along_with_an_added_one() {
    let site = Site::new(&format!(
        "{OLD_PYPROJECT}; mkdir venv; touch venv/pyvenv.cfg"
    ));
    let (project, base) = site.start().await;
    let added = edit(
        &project,
        &base,
        &OLD_PYPROJECT.replace(r#""old""#, r#""old", "new""#),
    )
    .await;
    let setup = project
        .setup_for(&added, &Environment::default())
        .await
        .unwrap();
    let pip = "venv/bin/python -m pip install";
    assert_eq!(
        setup,
        Some(format!("{pip} new && ({pip} new old || exit 0)"))
    );
}
