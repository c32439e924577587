use convene_workspace::suggest;

use crate::support::*;

#[tokio::test]
async fn checks_come_from_the_projects_files() {
    let package = r#"echo '{"scripts": {"test": "jest"}}' > package.json"#;
    for (script, expected) in [
        (
            "touch Cargo.toml go.mod; echo test: > Makefile",
            &["cargo test", "go test ./..."][..],
        ),
        (
            "echo '[workspace]' > Cargo.toml",
            &["cargo test --workspace"],
        ),
        (package, &["npm test"]),
        (&format!("{package}; touch pnpm-lock.yaml"), &["pnpm test"]),
        (&format!("{package}; touch yarn.lock"), &["yarn test"]),
        (&package.replace("jest", "echo no test specified"), &[]),
        ("echo '{' > package.json; mkfifo Makefile", &[]),
        ("mkdir tests; touch tests/test_a.py", &["python3 -m pytest"]),
        (
            "mkdir .venv; touch .venv/pyvenv.cfg pytest.ini",
            &[".venv/bin/python -m pytest"],
        ),
        (
            r"printf '\377\376p\0y\0t\0e\0s\0t\0' > requirements.txt",
            &["python3 -m pytest"],
        ),
        ("echo 'check: all' > Makefile", &["make check"]),
    ] {
        assert_eq!(
            suggest(&Site::new(script).folder).await.unwrap().checks,
            expected,
            "{script}"
        );
    }
}

#[tokio::test]
async fn local_env_files_are_offered() {
    let site = Site::repository("touch .env.shared");
    site.sh("touch .env .env.local .env.example; mkdir .envs");
    assert_eq!(
        suggest(&site.folder).await.unwrap().copy_files,
        [".env", ".env.local"]
    );
}
