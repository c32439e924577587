//! Which forge a remote is on. The tools are asked which hosts they know, and no host is contacted.

use std::time::Duration;

use convene_process::{has_program, user_env};
use serde::Deserialize;

use super::{Forge, Kind};
use crate::{
    Git, Repository, Result,
    api::{Api, Tool},
    program,
};

const LIMIT: Duration = Duration::from_secs(20);

/// One of `tea login list`.
#[derive(Deserialize)]
struct Login {
    name: String,
    url: String,
    #[serde(default)]
    ssh_host: String,
}

impl Forge {
    /// `None` for a remote that is on no forge that can be told.
    pub async fn of(git: &Git, remote: &str) -> Result<Option<Self>> {
        let Some(repository) = git.repository(remote).await? else {
            return Ok(None);
        };
        if let Some(forge) = known(&repository).await? {
            return Ok(Some(forge));
        }
        // A user with several accounts has a name of their own for each host.
        let settings = match repository.is_web() {
            true => None,
            false => ask("ssh", &["-G", &repository.host]).await?,
        };
        let real = settings
            .iter()
            .flat_map(|it| it.lines())
            .find_map(|it| it.strip_prefix("hostname "));
        let repository = Repository {
            host: real.map_or(repository.host, str::to_owned),
            ..repository
        };
        Ok(known(&repository).await?.or_else(|| guessed(repository)))
    }

    fn new(kind: Kind, repository: Repository, tool: Option<Tool>) -> Self {
        let scheme = if repository.is_web() {
            &repository.scheme
        } else {
            "https"
        };
        let mut forge = Self {
            kind,
            site: format!("{scheme}://{}", repository.authority()),
            api: tool.map(|tool| Api {
                tool,
                host: repository.authority(),
            }),
            repository,
        };
        let folder = forge
            .repository
            .path
            .strip_suffix(forge.name())
            .unwrap_or_default();
        forge.site = format!("{}/{folder}", forge.site)
            .trim_end_matches('/')
            .to_owned();
        forge
    }
}

async fn known(repository: &Repository) -> Result<Option<Forge>> {
    let host = repository.authority();
    let found = |kind, tool| Ok(Some(Forge::new(kind, repository.clone(), tool)));
    let is_set = |variable| {
        user_env::var(variable)
            .is_some_and(|it| it.trim_end_matches('/').rsplit("://").next() == Some(&host))
    };
    user_env::load().await;
    if host == "github.com" || is_set("GH_HOST") {
        return found(Kind::GitHub, has_program("gh").await.then_some(Tool::Gh));
    } else if host == "gitlab.com" || is_set("GITLAB_HOST") {
        return found(
            Kind::GitLab,
            has_program("glab").await.then_some(Tool::Glab),
        );
    }
    let listed = ask("tea", &["login", "list", "--output", "json"]).await?;
    let logins = listed.map_or(Ok(Vec::<Login>::new()), |it| serde_json::from_str(&it));
    for Login {
        name,
        url,
        ssh_host,
    } in logins
        .inspect_err(|error| tracing::warn!(%error, "tea's logins cannot be read"))
        .unwrap_or_default()
    {
        let site = url.trim_end_matches('/').to_owned();
        let is_there = Repository::of_remote(&format!("{site}/owner/name"))
            .is_some_and(|it| it.is_beside(repository));
        if is_there || !repository.is_web() && ssh_host.split(':').next() == Some(&repository.host)
        {
            let forge = Forge::new(
                Kind::Gitea,
                repository.clone(),
                Some(Tool::Tea { login: name }),
            );
            return Ok(Some(Forge { site, ..forge }));
        }
    }
    if ask("gh", &["config", "get", "--host", &host, "user"])
        .await?
        .is_some()
    {
        found(Kind::GitHub, Some(Tool::Gh))
    } else if ask("glab", &["config", "get", "--host", &host, "user"])
        .await?
        .is_some()
    {
        found(Kind::GitLab, Some(Tool::Glab))
    } else {
        Ok(None)
    }
}

/// A forge with no tool, whose kind only decides the address of a page. Gitea's is GitHub's too.
fn guessed(repository: Repository) -> Option<Forge> {
    let has = |name: &&str| repository.host.contains(name);
    let kind = if ["gitlab"].iter().any(has) {
        Kind::GitLab
    } else if [
        "bitbucket",
        "azure",
        "visualstudio",
        "sr.ht",
        "googlesource",
    ]
    .iter()
    .any(has)
    {
        return None;
    } else {
        Kind::Gitea
    };
    Some(Forge::new(kind, repository, None))
}

/// Outside any repository, whose own settings a tool would heed.
async fn ask(program: &str, arguments: &[&str]) -> Result<Option<String>> {
    let ran = program::run(program, arguments, &std::env::temp_dir(), LIMIT).await?;
    Ok(ran.and_then(program::ProgramOutput::answer))
}
