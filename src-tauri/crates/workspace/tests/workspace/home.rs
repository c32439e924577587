//! What a command sees of the user's files. The home folder and all in it are the test's own.

use convene_protocol::Reach;
use convene_workspace::{Project, Worktree};

use crate::support::*;

const PLANTED: &str = r#"mkdir -p ../user; cd ../user
mkdir -p .m2/repository .gradle .config/pip .config/app code/other Documents dotfiles .cache/mozilla
for file in .bashrc .zshrc .profile .config/app/token code/other/.env Documents/notes .cache/mozilla/page dotfiles/zshenv; do
  echo 'export TOKEN=PLANTED' > $file
done
for file in .ivy2/.credentials .hex/hex.config .local/share/gem/credentials .stack/upload/credentials.json \
    .pub-cache/credentials.json .rbenv/vars .virtualenvs/shop/bin/postactivate .cabal/config; do
  mkdir -p $(dirname $file); echo 'password: PLANTED' > $file
done
echo '<settings><servers><server><password>PLANTED</password></server></servers><offline/></settings>' > .m2/settings.xml
printf 'org.gradle.daemon=false\nsigningPw=PLANTED\n' > .gradle/gradle.properties
printf '[global]\nindex-url = https://me:PLANTED@mirror.invalid/simple\n' > .config/pip/pip.conf
printf 'npmAuthToken: PLANTED\nenableColors: false\n' > .yarnrc.yml
cp .m2/settings.xml .m2/settings.xml.bak; mkdir .gradle/init.d; echo 'def repoPassword = "PLANTED"' > .gradle/init.d/repo.gradle
printf '[user]\nname = Ada\n[github]\ntoken = PLANTED\n' > dotfiles/identity
printf '[include]\npath = ~/dotfiles/identity\n' > dotfiles/gitconfig; ln -s dotfiles/gitconfig .gitconfig"#;

async fn copy_of(site: &Site, folder: &str, allowed: &[Reach]) -> Worktree {
    let project = Project::open(&site.home, &site.root.join(folder)).await;
    let project = project.expect("it opens");
    let base = project.snapshot().await.expect("a snapshot");
    let tree = project
        .worktree("run/task", &base, "1", &allowing(allowed))
        .await;
    tree.expect("a worktree")
}

#[tokio::test]
async fn the_home_folder_is_hidden_but_for_tools_settings_without_their_secrets() {
    const TEST: &str =
        "home::the_home_folder_is_hidden_but_for_tools_settings_without_their_secrets";
    let Some(site) = Site::of_parent() else {
        for mode in ["", OLD_BUBBLEWRAP] {
            let variables = "export SLACK_WEBHOOK_URL=https://hooks.invalid/PLANTED MODE=plain
                             export STORAGE='DefaultEndpointsProtocol=https;AccountName=PLANTED;AccountKey=Zq81vLx0Tt4wVb73kQp9Xs2mHd56JrN1Fy40CuG8Ae27OiW9Bn35KsT6Dl18MxP4Rj72YhE0Uc94IgS3Vz61Qw==;EndpointSuffix=core.windows.net'";
            Site::in_sight(PLANTED)
                .passes_as_child(TEST, &format!("{mode}\n{OWN_HOME}\n{variables}"));
        }
        return;
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert_eq!(
        output(
            &tree,
            "grep -Rls PLANTED ~; env | grep -c PLANTED; echo $MODE"
        )
        .await,
        "0\nplain\n"
    );
    assert_eq!(
        output(
            &tree,
            "git config user.name; cd; cat .m2/settings.xml .config/pip/pip.conf .yarnrc.yml"
        )
        .await,
        "Ada\n<settings><offline/></settings>\n[global]\nindex-url = https://mirror.invalid/simple\nenableColors: false\n"
    );
}

#[tokio::test]
async fn tools_work_wherever_in_the_home_folder_they_are_installed() {
    const TEST: &str = "home::tools_work_wherever_in_the_home_folder_they_are_installed";
    const TOOLS: &str = r#"mkdir -p ../user/.local/bin ../disk; cd ../user
        tool() { mkdir -p $1/bin $1/lib; echo $2 > $1/lib/text
                 printf '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/text"\n' > $1/bin/$2; chmod +x $1/bin/$2; }
        tool .nvm/versions/node/v1 a; tool opt/b-1.2 b; tool apps/c c; tool ../disk/pyenv d; tool java/17 e
        tool pythons/3.13 python; mkdir -p "$OLDPWD/.venv/bin"; touch "$OLDPWD/.venv/pyvenv.cfg"; ln -s "$PWD/pythons/3.13/bin/python" "$OLDPWD/.venv/bin"
        ln -s b-1.2 opt/b; ln -s ../../apps/c/bin/c .local/bin/c; ln -s ../disk/pyenv .pyenv"#;
    let Some(site) = Site::of_parent() else {
        let paths = "export JAVA_HOME=$HOME/java/17 PATH=$HOME/.nvm/versions/node/v1/bin:$HOME/opt/b/bin:$HOME/.local/bin:$HOME/.pyenv/bin:$PATH";
        return Site::in_sight(TOOLS).passes_as_child(TEST, &format!("{OWN_HOME}\n{paths}"));
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    assert_eq!(
        output(&tree, "a; b; c; d; $JAVA_HOME/bin/e; .venv/bin/python").await,
        "a\nb\nc\nd\ne\npython\n"
    );
}

#[tokio::test]
async fn a_hidden_folder_that_a_command_misses_is_named_and_can_be_allowed_without_its_secrets() {
    const TEST: &str = "home::a_hidden_folder_that_a_command_misses_is_named_and_can_be_allowed_without_its_secrets";
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight(
            "mkdir -p ../user/code/app '../user/code/my lib/src' ../user/.ssh; cd ../user; touch .bashrc .ssh/id
             touch code/id_rsa; cd code; touch app/a; ln -s \"$PWD/my lib\" app/linked; cd 'my lib'; touch Cargo.toml; echo code > src/lib; echo A=PLANTED > .env",
        );
        return site.passes_as_child(TEST, OWN_HOME);
    };
    let library = site.root.join("user/code/my lib");
    let library = Vec::from_iter(Reach::of_path(library.to_str().unwrap()));
    let tree = copy_of(&site, "user/code/app", &[]).await;
    for command in [
        "cat '../my lib/src/lib'",
        "cat ~/code/my\\ lib/Cargo.toml",
        "cat linked/src/lib",
    ] {
        assert_eq!(
            failure(&tree, command).await.unreached,
            library,
            "{command}"
        );
    }
    let never =
        "cat ~/.bashrc ~/code/id_rsa ~/.ssh/id ~/absent ~/code/app/b; echo ~/ ~/code ../; false";
    assert_eq!(failure(&tree, never).await.unreached, []);

    let tree = copy_of(&site, "user/code/app", &library).await;
    assert_eq!(
        output(&tree, "cd '../my lib'; grep -rs PLANTED .; cat src/lib").await,
        "code\n"
    );
    failure(&tree, "echo x > '../my lib/src/lib'").await;
}

#[tokio::test]
async fn a_part_of_a_repository_sees_the_rest_without_its_secrets_or_its_history() {
    const TEST: &str =
        "home::a_part_of_a_repository_sees_the_rest_without_its_secrets_or_its_history";
    let Some(site) = Site::of_parent() else {
        for top in ["user/mono", "mono"] {
            let site = Site::in_sight(&format!(
                "mkdir -p ../{top}/apps/web ../{top}/apps/api; ln -s {top} ../top; cd ../{top}; git init -q
                 echo shared > base.json; touch apps/web/a; echo PLANTED | tee .env apps/api/config.local.json ../.env .git/note > apps/api/.env.local"
            ));
            site.passes_as_child(TEST, OWN_HOME);
        }
        return;
    };
    let tree = copy_of(&site, "top/apps/web", &[]).await;
    assert_eq!(
        output(
            &tree,
            "grep -rls PLANTED ../.. ../../../.env; cat ../../base.json"
        )
        .await,
        "shared\n"
    );
}

#[tokio::test]
async fn a_copys_git_has_only_what_branches_and_tags_lead_to() {
    let site = Site::repository("echo 1 > a");
    site.sh("echo STASHED > .env; git stash -qu; git checkout -qb other; echo ELSEWHERE > a; git commit -qam other
             git checkout -q main; git gc -q");
    let look = async |stamp| {
        let (project, base) = site.start().await;
        let tree = lease(&project, "run/task", &base, stamp).await;
        let script = "git cat-file --batch-all-objects --batch | grep -aE 'STASHED|ELSEWHERE|PURGED'; git log --format=%s | xargs";
        output(&tree, script).await
    };
    assert_eq!(look("1").await, "ELSEWHERE\nfirst\n");
    site.sh("git branch -qD other; echo PURGED > b; git add b; git commit -qm second; git rm -q b; git commit -qm third");
    assert_eq!(look("2").await, "PURGED\nthird second first\n");
    site.sh("git reset -q --hard HEAD~2; git commit -q --allow-empty -m clean");
    assert_eq!(look("3").await, "clean first\n");
}

#[tokio::test]
async fn tools_can_write_their_caches_where_the_user_has_moved_them_or_has_none_yet() {
    const TEST: &str =
        "home::tools_can_write_their_caches_where_the_user_has_moved_them_or_has_none_yet";
    const USER: &str = r#"mkdir -p ../user; cd ../user; mkdir -p .m2 .config/go .gradle/daemon/9 .cargo maven gopath/pkg/mod certs
        echo '<settings>
          <localRepository>${user.home}/maven</localRepository></settings>' > .m2/settings.xml
        echo "GOPATH=$PWD/gopath" > .config/go/env; echo "cafile=$PWD/certs/ca.pem" > .npmrc
        echo old | tee maven/old gopath/pkg/mod/old certs/ca.pem certs/other .gradle/daemon/9/log >/dev/null"#;
    let Some(site) = Site::of_parent() else {
        for mode in ["", OLD_BUBBLEWRAP] {
            Site::in_sight(USER).passes_as_child(TEST, &format!("{mode}\n{OWN_HOME}"));
        }
        return;
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let places = "maven gopath/pkg/mod gopath/pkg/sumdb .gradle/daemon/9 .gradle/native .cargo/registry .yarn/berry";
    output(
        &tree,
        &format!("cd; for it in {places}; do mkdir -p $it && echo new > $it/new || exit; done"),
    )
    .await;
    let seen = output(
        &tree,
        "cd; cat maven/old gopath/pkg/mod/old certs/* .yarn/berry/new",
    )
    .await;
    assert_eq!(seen, "old\nold\nold\nnew\n");
    failure(&tree, "cat ~/.gradle/daemon/9/log").await;
}

#[tokio::test]
async fn a_version_file_above_the_project_and_yarns_plug_and_play_files_are_there() {
    const TEST: &str =
        "home::a_version_file_above_the_project_and_yarns_plug_and_play_files_are_there";
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight(
            r#"mkdir -p ../user/code/app/.yarn/cache; cd ../user/code; echo node 22 > .tool-versions
            printf '[tools]\ngo = "1"\n[env]\nTOKEN = "PLANTED"\n' > mise.toml
            cd app; printf '.pnp.*\n.yarn/*\n' > .gitignore; echo pnp > .pnp.cjs; echo zip > .yarn/cache/a"#,
        );
        return site.passes_as_child(TEST, OWN_HOME);
    };
    let tree = copy_of(&site, "user/code/app", &[]).await;
    let seen = output(
        &tree,
        "cat ../.tool-versions ../mise.toml .pnp.cjs .yarn/cache/a",
    )
    .await;
    assert_eq!(seen, "node 22\n[tools]\ngo = \"1\"\n[env]\npnp\nzip\n");
}

#[tokio::test]
async fn other_disks_and_folders_at_the_root_are_hidden_like_the_home_folder() {
    const TEST: &str = "home::other_disks_and_folders_at_the_root_are_hidden_like_the_home_folder";
    let Some(site) = Site::of_parent() else {
        // The test has a root of its own, with its own folder at `/mnt` and `/vault`.
        let mounted = format!(
            r#"root=$(for it in /*; do case $it in /mnt) ;; *) if [ -L $it ]; then echo --symlink $(readlink $it) $it;
                else echo --dev-bind $it $it; fi; esac; done)
            exec bwrap $root --bind disk /mnt --bind disk /vault "$0" --exact {TEST}"#
        );
        let site = Site::in_sight(
            r"mkdir -p ../disk/c/notes ../disk/tool/bin; cd ../disk; echo PLANTED > c/notes/a; touch c/notes/go.mod
            printf '#!/bin/sh\necho tool\n' > tool/bin/tool; chmod +x tool/bin/tool",
        );
        return site.passes_as_child(
            TEST,
            &format!("{OWN_HOME}\nPATH=$PATH:/vault/tool/bin\n{mounted}"),
        );
    };
    let (_, _, tree) = site.worktree(&Default::default()).await;
    let seen = output(&tree, "grep -rs PLANTED /mnt /vault; tool").await;
    assert_eq!(seen, "tool\n");
    for notes in ["/mnt/c/notes", "/vault/c/notes"] {
        let missed = failure(&tree, &format!("cat {notes}/a")).await.unreached;
        assert_eq!(missed, Vec::from_iter(Reach::of_path(notes)));
    }
}

#[tokio::test]
async fn the_projects_beside_one_in_opt_are_hidden() {
    const TEST: &str = "home::the_projects_beside_one_in_opt_are_hidden";
    let Some(site) = Site::of_parent() else {
        let site = Site::in_sight(
            "mkdir -p ../opt/shop ../opt/other; touch ../opt/shop/a; echo PLANTED > ../opt/other/.env",
        );
        let mounted = format!(r#"exec bwrap --dev-bind / / --bind opt /opt "$0" --exact {TEST}"#);
        return site.passes_as_child(TEST, &format!("{OWN_HOME}\n{mounted}"));
    };
    let tree = copy_of(&site, "/opt/shop", &[]).await;
    assert_eq!(output(&tree, "grep -rs PLANTED ..; ls").await, "a\n");
}
