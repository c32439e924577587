//! Rules, where Claude Code, Cursor and the `AGENTS.md` convention keep them.

use convene_protocol::Applies;

use crate::support::*;

async fn found(site: &Site) -> Vec<(String, String, Applies)> {
    let rules = rules(site, &[], 10_000).await.into_iter();
    rules
        .map(|it| (it.path, it.text.trim().to_owned(), it.applies))
        .collect()
}

fn rule(path: &str, text: &str, globs: &[&str]) -> (String, String, Applies) {
    let applies = match globs {
        [] => Applies::Always,
        _ => Applies::To(globs.iter().map(|it| it.to_string()).collect()),
    };
    (path.into(), text.into(), applies)
}

#[tokio::test]
async fn each_rule_holds_where_its_place_or_its_front_matter_says() {
    let site = Site::repository(
        r#"mkdir -p .claude/rules/deep .cursor/rules a b/.cursor/rules; echo .claude > .gitignore
echo own > .claude/CLAUDE.md; echo all > .claude/rules/all.md
printf -- '---\npaths:\n  - "src/**/*.{ts,tsx}"\n---\ntyped' > .claude/rules/deep/ts.md
cd .cursor/rules
printf -- '\357\273\277---\r\nglobs: *.py\r\nalwaysApply: true\r\n---\r\nalways' > 1.mdc
printf -- '---\ndescription:\nglobs: *.py, api/**\nalwaysApply: false\n---\nglobbed' > 2.mdc
printf -- '---\ndescription: For migrations\nglobs:\nalwaysApply: false\n---\nasked' > 3.mdc
printf -- '---\nalwaysApply: false\n---\nmanual' > 4.mdc
cd ../..; echo same | tee a/AGENTS.md a/CLAUDE.md > b/AGENTS.md
printf -- '---\nglobs: *.go\n---\nnested' > b/.cursor/rules/go.mdc"#,
    );
    let asked = (
        ".cursor/rules/3.mdc".into(),
        "asked".into(),
        Applies::When("For migrations".into()),
    );
    let expected = [
        rule(".claude/CLAUDE.md", "own", &[]),
        rule(".claude/rules/all.md", "all", &[]),
        rule(".claude/rules/deep/ts.md", "typed", &["src/**/*.{ts,tsx}"]),
        rule(".cursor/rules/1.mdc", "always", &[]),
        rule(".cursor/rules/2.mdc", "globbed", &["**/*.py", "api/**"]),
        asked,
        rule("a/AGENTS.md", "same", &["a/**"]),
        rule("b/.cursor/rules/go.mdc", "nested", &["b/**/*.go"]),
        rule("b/AGENTS.md", "same", &["b/**"]),
    ];
    assert_eq!(found(&site).await, expected);
}

#[tokio::test]
async fn imports_are_followed_but_not_from_code_or_to_what_is_private() {
    let site = Site::repository(
        r#"mkdir docs; echo local.yml > .gitignore
echo 'See @docs/my_rules.md, @package.json and `@code.md`. Not me@mail.md, @local.yml, @.env or @../out.md.' > CLAUDE.md
printf '```\n@code.md\n```\n@b.md' > docs/my_rules.md; echo '@../CLAUDE.md' > docs/b.md; echo {} > package.json
for file in code.md docs/code.md mail.md local.yml .env ../out.md; do echo "no $file" > $file; done"#,
    );
    let paths = Vec::from_iter(found(&site).await.into_iter().map(|it| it.0));
    assert_eq!(
        paths,
        ["CLAUDE.md", "docs/my_rules.md", "docs/b.md", "package.json"]
    );
}

#[tokio::test]
async fn a_folder_within_a_repository_has_the_rules_above_it() {
    let site = Site::repository(
        r#"mkdir -p packages/web packages/api .cursor/rules; echo 'root @style.md' > AGENTS.md; echo style > style.md
for it in packages packages/web packages/api; do echo $it > $it/AGENTS.md; done
for it in web api; do printf -- "---\nglobs: packages/$it/src/*.js\n---\nfor $it" > .cursor/rules/$it.mdc; done"#,
    );
    let expected = [
        rule("AGENTS.md", "packages/web", &[]),
        rule("../AGENTS.md", "packages", &[]),
        rule("../../AGENTS.md", "root @style.md", &[]),
        rule("../../style.md", "style", &[]),
        rule("../../.cursor/rules/web.mdc", "for web", &["src/*.js"]),
    ];
    assert_eq!(found(&site.narrowed("packages/web")).await, expected);
}
