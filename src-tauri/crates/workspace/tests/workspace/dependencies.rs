//! Checks must see the task's code through the project's dependencies, not the user's old source.

use crate::support::*;

pub const WORKSPACE: &str = r#"mkdir -p packages/lib packages/app; echo node_modules/ > .gitignore
echo '{"private": true}' > package.json; echo 'packages: ["packages/*"]' > pnpm-workspace.yaml
echo '{"name": "lib", "version": "1.0.0"}' > packages/lib/package.json
echo 'module.exports = "old"' > packages/lib/index.js
echo '{"name": "app", "scripts": {"test": "node ."}, "dependencies": {"lib": "workspace:*", "dep": "file:../../../dep"}}' > packages/app/package.json
echo 'console.log(require("lib"), require("dep"))' > packages/app/index.js
mkdir ../dep; echo '{"name": "dep", "version": "1.0.0"}' > ../dep/package.json; echo 'module.exports = "dep"' > ../dep/index.js
pnpm install --offline --store-dir ../store --config.update-notifier=false"#;

#[tokio::test]
async fn a_pnpm_workspace() {
    const CHECK: &str = "pnpm --silent --filter app test";
    let body = async |site: Site| {
        let (project, base, tree) = site.worktree(&Default::default()).await;
        let edited = tree.edit("packages/lib/index.js", "old", "new", &anywhere);
        edited.await.unwrap();
        assert_eq!(output(&tree, CHECK).await, "new dep\n");
        // pnpm links this file to its store, and so to the user's own.
        output(
            &tree,
            "echo 'module.exports = 1' > packages/app/node_modules/dep/index.js",
        )
        .await;
        assert_eq!(output(&tree, CHECK).await, "new 1\n");
        let result = tree.commit(&base).await.unwrap();
        assert_eq!(
            changed(&project, &base, &result).await,
            ["packages/lib/index.js"]
        );

        project.release("run/task").await.unwrap();
        let next = lease(&project, "run/next", &base, "1").await;
        assert_eq!(output(&next, CHECK).await, "old dep\n");
        let opened = project.checkout("run", &result).await.unwrap();
        assert_eq!(sh(&opened, CHECK), "new dep\n");
    };
    in_every_mode(
        "dependencies::a_pnpm_workspace",
        || Site::new(WORKSPACE),
        body,
    )
    .await;
}

#[tokio::test]
async fn the_file_tools_read_a_dependency_and_leave_changing_it_to_commands() {
    let site = Site::new("mkdir node_modules; echo 1 > node_modules/dep");
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let read = tree.read("node_modules/dep", None, None).await.unwrap();
    assert!(
        read.starts_with("1\n[As the user has it installed."),
        "{read}"
    );
    let edited = tree.edit("node_modules/dep", "1", "2", &anywhere).await;
    crate::tools::refused(edited, "only commands");
    assert_eq!(output(&tree, "cat node_modules/dep").await, "1\n");
}

/// The project is its own build backend, so that pip needs no network.
pub const EDITABLE: &str = r#"mkdir -p src/pkg; echo 'def main(): print("old")' > src/pkg/__init__.py
printf '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n' > pyproject.toml
cat > backend.py <<'END'
import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "pkg-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("__editable__.pkg-1.pth", os.path.abspath("src"))
        for file, text in {
            "METADATA": "Metadata-Version: 2.1\nName: pkg\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nhello = pkg:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr("pkg-1.dist-info/" + file, text)
    return name
END
unset LC_ALL; python3 -m venv .venv; .venv/bin/pip install -q --no-index -e .; .venv/bin/hello"#;

#[tokio::test]
async fn an_editable_python_install() {
    in_every_mode("dependencies::an_editable_python_install", || Site::new(EDITABLE), async |site| {
        let (project, base, tree) = site.worktree(&Default::default()).await;
        let check = ".venv/bin/python -c 'import pkg; pkg.main()'; .venv/bin/hello; . .venv/bin/activate; hello";
        assert_eq!(output(&tree, check).await, "old\n".repeat(3));
        tree.edit("src/pkg/__init__.py", "old", "new", &anywhere).await.unwrap();
        assert_eq!(output(&tree, check).await, "new\n".repeat(3));
        assert_eq!(changed(&project, &base, &tree.commit(&base).await.unwrap()).await, ["src/pkg/__init__.py"]);
    })
    .await;
}

#[tokio::test]
async fn dependencies_may_be_a_link_and_hold_links_by_full_path() {
    let make = || {
        Site::new(
            r#"echo node_modules/ > .gitignore; echo old > source; mkdir ../shared; ln -s ../shared node_modules
                               ln -s "$PWD/source" node_modules/source"#,
        )
    };
    in_every_mode(
        "dependencies::dependencies_may_be_a_link_and_hold_links_by_full_path",
        make,
        async |site| {
            let (project, base, tree) = site.worktree(&Default::default()).await;
            assert_eq!(
                output(
                    &tree,
                    "echo new > source; touch node_modules/x; cat node_modules/source"
                )
                .await,
                "new\n"
            );
            assert_eq!(
                changed(&project, &base, &tree.commit(&base).await.unwrap()).await,
                ["source"]
            );
            assert_eq!(site.sh("ls ../shared"), "source\n");
        },
    )
    .await;
}

#[tokio::test]
async fn cargo_builds_the_code_that_is_there_after_a_slot_is_reused() {
    let site = Site::new(
        r#"mkdir src; printf '[package]\nname = "a"\nedition = "2021"\n' > Cargo.toml
                            echo 'fn main() { print!("old") }' > src/main.rs"#,
    );
    let (project, base, tree) = site.worktree(&Default::default()).await;
    tree.edit("src/main.rs", "old", "new", &anywhere)
        .await
        .unwrap();
    assert_eq!(output(&tree, "cargo run -q").await, "new");
    project.release("run/task").await.unwrap();
    let next = lease(&project, "run/next", &base, "1").await;
    assert_eq!(
        output(&next, "test -d target/debug && cargo run -q").await,
        "old"
    );
}
