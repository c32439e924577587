//! What is withheld from models, and how it comes back. Every secret here is made up.

use convene_protocol::{FolderError, Secret};
use convene_workspace::{Environment, SecretPolicy, Worktree};

use crate::support::*;

const PASSWORD: &str = "correct-horse-battery";
const URL_PASSWORD: &str = "Zq81vLx0Tt4w";

fn site() -> Site {
    Site::new(&format!(
        "printf 'PORT=3000\\nDB_PASSWORD={PASSWORD}\\n' | tee .env > .env.example
         printf 'DB = \"postgres://app:{URL_PASSWORD}@db.internal/app\"\\nDEBUG = True\\n' > settings.py"
    ))
}

async fn shown(tree: &Worktree, path: &str) -> String {
    tree.read(path, None, None).await.expect("a text")
}

#[tokio::test]
async fn no_tool_gives_a_secret_away_and_the_rest_reads_as_it_is() {
    let site = site();
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let file = shown(&tree, ".env").await;
    assert!(
        file.starts_with("PORT=3000\nDB_PASSWORD=[secret:"),
        "{file}"
    );
    let code = shown(&tree, "settings.py").await;
    assert!(
        code.ends_with("@db.internal/app\"\nDEBUG = True\n"),
        "{code}"
    );
    let found = tree.find(".", None).await.unwrap();
    let printed = output(
        &tree,
        "cat .env settings.py; . ./.env; echo \"it is $DB_PASSWORD\"",
    )
    .await;
    for text in [file, code, found, printed] {
        assert!(
            !text.contains(PASSWORD) && !text.contains(URL_PASSWORD),
            "{text}"
        );
    }
    // A guess is not confirmed either.
    assert_eq!(tree.find("horse", None).await.unwrap(), "No matches.");
}

#[tokio::test]
async fn ordinary_code_holds_no_secret() {
    let code = r#"password = request.form["password"]
const token = await getToken(user.id);
let api_key = std::env::var("API_KEY")?;
secret: ${{ secrets.DEPLOY_KEY }}
checksum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
"integrity": "sha512-MV0Yl1f0udeNUYI3DjbbsWcG4M1bF9vG0c3pQnXkR0o8Jq5tYh7uZ2wE6rT1yU3iO9pA4sD7fG2hJ5kL8zX1cV=="
assert login("ada", password="hunter2").status == 200
url = "https://example.com/a?page=2"
"#;
    let site = Site::new("");
    std::fs::write(site.folder.join("code.txt"), code).unwrap();
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert_eq!(shown(&tree, "code.txt").await, code);
}

#[tokio::test]
async fn a_placeholder_that_is_written_back_is_the_secret_again() {
    let site = site();
    let (project, base, tree) = site.worktree(&Default::default()).await;
    let rewritten = shown(&tree, ".env").await.replace("3000", "4000");
    tree.write_file(".env", &rewritten, &anywhere)
        .await
        .unwrap();
    let line = rewritten.lines().last().unwrap();
    let renamed = line.replace("DB_", "PG_");
    tree.edit(".env", line, &renamed, &anywhere).await.unwrap();
    let code = shown(&tree, "settings.py").await.replace("True", "False");
    output(
        &tree,
        &format!("rm settings.py; cat > config.py <<'END'\n{code}END"),
    )
    .await;

    let result = tree.commit(&base).await.unwrap();
    project.apply("id", &base, &result, None).await.unwrap();
    assert_eq!(
        site.read(".env"),
        format!("PORT=4000\nPG_PASSWORD={PASSWORD}\n")
    );
    assert_eq!(
        site.read("config.py"),
        format!("DB = \"postgres://app:{URL_PASSWORD}@db.internal/app\"\nDEBUG = False\n")
    );
}

#[tokio::test]
async fn a_placeholder_for_what_a_file_does_not_hold_is_refused() {
    let site = site();
    let (_, base, tree) = site.worktree(&Default::default()).await;
    let secret = shown(&tree, ".env").await;
    for (path, text) in [("README.md", &*secret), (".env", "A=[secret:00000000]")] {
        assert!(
            tree.write_file(path, text, &anywhere).await.is_err(),
            "{path}"
        );
    }
    assert_eq!(tree.commit(&base).await.unwrap(), base);
}

#[tokio::test]
async fn a_key_is_withheld_before_its_line_or_its_output_is_clipped() {
    const KEY: &str = "QQQQQQQQQQ-0123456789-plain-QQQQQQQQQQQQ";
    let site = Site::new("");
    let lines =
        String::from_iter((255..300).map(|length| format!("{} {KEY}\n", ".".repeat(length))));
    std::fs::write(site.folder.join("a"), lines).unwrap();
    let environment = Environment {
        secrets: SecretPolicy {
            keys: vec![Secret::new(KEY)],
            shared: vec!["**".into()],
        },
        ..Default::default()
    };
    let (_, _, tree) = site.worktree(&environment).await;
    let found = tree.find(r"\.", None).await.unwrap();
    assert!(found.contains("a:45:") && !found.contains('Q'), "{found}");
    for count in [700, 5000] {
        let printed = output(
            &tree,
            &format!("for n in $(seq {count}); do echo {KEY}{KEY}{KEY}; done"),
        )
        .await;
        assert!(
            printed.contains("left out") && !printed.contains('Q'),
            "{printed}"
        );
    }
}

#[tokio::test]
async fn only_a_change_that_adds_a_secret_is_marked() {
    let site = site();
    let (project, base) = site.start().await;
    let script =
        "sed s/DB/DATABASE/ settings.py > edited; mv edited settings.py; echo hello > notes
                  echo 'url = \"mysql://root:Vb73kQp9Xs2m@10.0.0.2/x\"' > new.py";
    let result = edit(&project, &base, script).await;
    let mut changes = project.changes(&base, &result).await.unwrap();
    changes.retain(|file| file.adds_secret);
    assert_eq!(
        Vec::from_iter(changes.iter().map(|it| &it.path)),
        ["new.py"]
    );
}

#[tokio::test]
async fn a_bad_pattern_of_shared_files_is_named() {
    let site = site();
    let (keys, pattern) = (Vec::new(), "a[".to_owned());
    let shared = vec![pattern.clone()];
    let refused = site
        .open()
        .await
        .redactor(&SecretPolicy { keys, shared })
        .await;
    assert_eq!(refused.err(), Some(FolderError::BadSharedFile { pattern }));
}

#[tokio::test]
async fn a_placeholder_that_a_command_writes_for_a_secret_from_elsewhere_is_found() {
    let site = site();
    site.sh("echo 'It looks like [secret:00000000].' > manual");
    let (_, base, tree) = site.worktree(&Default::default()).await;
    let secret = shown(&tree, ".env").await;
    output(
        &tree,
        &format!("echo '{secret}' > compose.yml; mv manual guide"),
    )
    .await;
    let result = tree.commit(&base).await.unwrap();
    assert_eq!(
        tree.stray_placeholders(&base, &result).await.unwrap(),
        ["compose.yml"]
    );
}

#[tokio::test]
async fn a_value_is_known_however_its_line_is_written_and_a_setting_is_no_secret_elsewhere() {
    const CODE: &str = "NODE_ENV=development node app\nfetch('http://localhost:3000/api/auth')\nimport postgres\nx = Hunter22x\n";
    let site = Site::new(
        r#"cat > .env <<'END'
NODE_ENV=development
NEXTAUTH_URL=http://localhost:3000
PG_PASSWORD=postgres
A_PASSWORD=PLANTED-a1 # rotate soon
B_PW="PLANTED b2" # quoted
C_SECRET=PlantedInLetters
D_PASS=Hunter22
DATABASE_URL=postgres://app:PLANTED-d4@db/app
END
        mkdir -p locales/en; echo '{"title": "Sign in"}' > locales/en/credentials.json; echo A=PLANTED > ts.env"#,
    );
    std::fs::write(site.folder.join("code"), CODE).unwrap();
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let script = r#". ./.env; p=${DATABASE_URL%@*}; echo "$A_PASSWORD, $B_PW, $C_SECRET, $D_PASS, ${p##*:}""#;
    let printed = output(&tree, script).await;
    assert!(
        printed.split(", ").all(|it| it.starts_with("[secret:")),
        "{printed}"
    );
    assert!(!shown(&tree, "ts.env").await.contains("PLANTED"));
    assert_eq!(shown(&tree, "code").await, CODE);
    assert_eq!(output(&tree, "cat code").await, CODE);
    assert!(
        shown(&tree, "locales/en/credentials.json")
            .await
            .contains("Sign in")
    );
}

#[tokio::test]
async fn the_past_values_of_a_secret_file_are_withheld_from_its_history() {
    let site = Site::repository("echo OLD=PLANTED > .env; echo B=readable > notes");
    site.sh("git rm -q .env; git commit -qm 'no more secrets'");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let look =
        "git log -p; git show main~:.env; git grep -h . main~; git checkout -q main~; cat .env";
    let log = output(&tree, look).await;
    assert!(
        !log.contains("PLANTED") && log.contains("-OLD=[secret:") && log.contains("+B=readable"),
        "{log}"
    );
    output(
        &tree,
        "grep -q PLANTED .env && git checkout -q convene-copy",
    )
    .await;
}

#[tokio::test]
async fn a_secret_file_that_was_renamed_is_withheld_under_its_later_name_too() {
    let site = Site::repository("echo DB_PASSWORD=PLANTED > .env");
    site.sh("git mv .env .env.example; git commit -qm rename; echo DB_PASSWORD= > .env.example; git commit -qam empty");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let log = output(&tree, "git log -p").await;
    assert!(!log.contains("PLANTED") && log.contains("rename"), "{log}");
}

#[tokio::test]
async fn a_history_that_grows_keeps_its_secrets_withheld_and_a_shared_file_readable() {
    let site = Site::repository("echo A=PLANTED-one > .env; echo B=shared-one > .env.test");
    let mut environment = Environment::default();
    environment.secrets.shared = vec![".env.test".into()];
    for (round, value) in ["two", "three"].into_iter().enumerate() {
        site.sh(&format!(
            "echo A=PLANTED-{value} > .env; echo B=shared-{value} > .env.test; git commit -qam next"
        ));
        let (project, base) = site.start().await;
        let tree = project.worktree("run/task", &base, value, &environment);
        let first = format!("main~{}", round + 1);
        let look = format!(
            "git show {first}:.env main~:.env {first}:.env.test; git checkout -q .env; grep -c PLANTED-{value} .env"
        );
        let seen = output(&tree.await.unwrap(), &look).await;
        assert!(
            !seen.contains("PLANTED") && seen.ends_with("B=shared-one\n1\n"),
            "{seen}"
        );
    }
}

#[tokio::test]
async fn a_past_password_and_one_beside_a_stray_byte_are_withheld_wherever_they_turn_up() {
    let site = Site::repository("echo DB_PASSWORD=PLANTED-old-77 > .env");
    site.sh("echo DB_PASSWORD=grünePLANTEDblume > .env; git commit -qam new");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let look = r"git log -p --word-diff; printf '\351\n测试\n'; . ./.env; echo using $DB_PASSWORD";
    let seen = output(&tree, look).await;
    assert!(
        !seen.contains("PLANTED") && seen.contains("\n测试\nusing [secret:"),
        "{seen}"
    );
}
