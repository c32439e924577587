//! One repository on a forge: its issues and its pull requests.

mod detect;
mod gitea;
mod github;
mod gitlab;
mod wire;

use convene_protocol::{Feedback, ForgeError, Pull};
use serde::de::IgnoredAny;
use url::form_urlencoded::byte_serialize;

use self::wire::{Check, WireComment, WireIssue, WirePull};
use crate::{Repository, Result, api::Api};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    GitHub,
    GitLab,
    Gitea,
}

#[derive(Clone, Debug)]
pub struct Forge {
    kind: Kind,
    /// The address under which its repositories have their pages.
    site: String,
    repository: Repository,
    /// `None` where its tool is missing, or does not know the host.
    api: Option<Api>,
}

pub struct Issue {
    pub title: String,
    pub body: String,
    /// Each with its author.
    pub comments: Vec<(String, String)>,
}

impl Forge {
    pub fn has_tool(&self) -> bool {
        self.api.is_some()
    }

    /// Another repository on the same forge, if it is there.
    pub fn beside(&self, other: &Repository) -> Option<Self> {
        let repository = Repository {
            path: other.path.clone(),
            ..self.repository.clone()
        };
        self.repository.is_beside(other).then(|| Self {
            repository,
            ..self.clone()
        })
    }

    pub fn is(&self, other: &Repository) -> bool {
        self.beside(other)
            .is_some_and(|it| it.name().eq_ignore_ascii_case(self.name()))
    }

    /// The page on which the user opens a pull request by hand.
    pub fn compare(&self, base: &str, branch: &str) -> String {
        let (page, [base, branch]) = (
            format!("{}/{}", self.site, self.name()),
            [base, branch].map(encoded),
        );
        match self.kind {
            Kind::GitLab => format!(
                "{page}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}&merge_request%5Btarget_branch%5D={base}"
            ),
            Kind::GitHub | Kind::Gitea => {
                format!("{page}/compare/{base}...{branch}?expand=1").replace("%2F", "/")
            }
        }
    }

    /// The name under which git finds a pull request's commits.
    pub fn reference(&self, number: u64) -> String {
        match self.kind {
            Kind::GitLab => format!("refs/merge-requests/{number}/head"),
            Kind::GitHub | Kind::Gitea => format!("refs/pull/{number}/head"),
        }
    }

    pub async fn issue(&self, number: u64) -> Result<Issue> {
        let path = format!("{}/issues/{number}", self.root());
        let WireIssue { title, body } = self.api()?.get(&path).await?;
        let comments = match self.kind {
            Kind::GitLab => format!("{path}/notes?sort=asc"),
            Kind::GitHub | Kind::Gitea => format!("{path}/comments"),
        };
        let comments: Vec<WireComment> = self.api()?.list(&comments, None).await?;
        let comments = comments
            .into_iter()
            .filter(|it| !it.system)
            .map(|it| (it.author(), it.body.unwrap_or_default()));
        Ok(Issue {
            title,
            body: body.unwrap_or_default(),
            comments: comments.collect(),
        })
    }

    /// The branch that a pull request goes into, and the commit at which the two parted if the forge tells.
    pub async fn base_of(&self, number: u64) -> Result<(String, Option<String>)> {
        Ok(self.wire_pull(number).await?.into_base())
    }

    /// A pull request with all its checks and feedback.
    pub async fn pull(&self, number: u64) -> Result<Pull> {
        let (api, root, pull) = (self.api()?, self.root(), self.wire_pull(number).await?);
        let (checks, comments): (Vec<Check>, Vec<Feedback>) = match self.kind {
            _ if !pull.is_open() => Default::default(),
            Kind::GitHub => github::reactions(api, &root, &pull).await?,
            Kind::GitLab => gitlab::reactions(api, &root, &pull).await?,
            Kind::Gitea => gitea::reactions(api, &root, &pull).await?,
        };
        Ok(pull.with(checks, comments))
    }

    /// The open one that comes from this branch of the repository itself.
    pub async fn find_pull(&self, branch: &str) -> Result<Option<Pull>> {
        let owner = self.name().split('/').next().unwrap_or_default();
        let name = encoded(branch);
        let filter = match self.kind {
            Kind::GitHub => format!("state=open&head={owner}%3A{name}"),
            Kind::GitLab => format!("state=opened&source_branch={name}"),
            Kind::Gitea => "state=open".to_owned(),
        };
        let pulls: Vec<WirePull> = self
            .api()?
            .list(&format!("{}?{filter}", self.pulls()), None)
            .await?;
        Ok(pulls
            .into_iter()
            .find(|it| it.comes_from(branch))
            .map(|it| it.with(Vec::new(), Vec::new())))
    }

    pub async fn open_pull(
        &self,
        base: &str,
        branch: &str,
        title: &str,
        text: &str,
    ) -> Result<Pull> {
        let text = self.inert(text);
        let fields = match self.kind {
            Kind::GitLab => [
                ("target_branch", base),
                ("source_branch", branch),
                ("title", title),
                ("description", &text),
            ],
            Kind::GitHub | Kind::Gitea => [
                ("base", base),
                ("head", branch),
                ("title", title),
                ("body", &text),
            ],
        };
        let pull: WirePull = self.api()?.post(&self.pulls(), &fields).await?;
        Ok(pull.with(Vec::new(), Vec::new()))
    }

    pub async fn comment(&self, number: u64, text: &str) -> Result<()> {
        let path = match self.kind {
            Kind::GitLab => format!("{}/{number}/notes", self.pulls()),
            Kind::GitHub | Kind::Gitea => format!("{}/issues/{number}/comments", self.root()),
        };
        self.api()?
            .post::<IgnoredAny>(&path, &[("body", &self.inert(text))])
            .await
            .map(drop)
    }

    /// The log of a job of the forge's own CI.
    pub async fn log(&self, job: u64) -> Result<String> {
        let path = match self.kind {
            Kind::GitLab => format!("{}/jobs/{job}/trace", self.root()),
            Kind::GitHub | Kind::Gitea => format!("{}/actions/jobs/{job}/logs", self.root()),
        };
        self.api()?.text(&path).await
    }

    /// GitLab carries out a line such as `/merge` as the user's command.
    fn inert(&self, text: &str) -> String {
        let line = |line: &str| match self.kind == Kind::GitLab && line.starts_with('/') {
            true => format!("\\{line}"),
            false => line.to_owned(),
        };
        Vec::from_iter(text.replace('\r', "").split('\n').map(line)).join("\n")
    }

    async fn wire_pull(&self, number: u64) -> Result<WirePull> {
        self.api()?.get(&format!("{}/{number}", self.pulls())).await
    }

    fn api(&self) -> Result<&Api> {
        self.api.as_ref().ok_or_else(|| ForgeError::NoTool {
            host: self.repository.host.clone(),
        })
    }

    /// The repository's name in the API. Only GitLab has groups within groups. Elsewhere, what comes before the owner
    /// is part of the site.
    fn name(&self) -> &str {
        let path = &self.repository.path;
        match path.rmatch_indices('/').nth(1) {
            Some((at, _)) if self.kind != Kind::GitLab => &path[at + 1..],
            _ => path,
        }
    }

    fn root(&self) -> String {
        match self.kind {
            Kind::GitLab => format!("projects/{}", encoded(self.name())),
            Kind::GitHub | Kind::Gitea => {
                format!("repos/{}", encoded(self.name()).replace("%2F", "/"))
            }
        }
    }

    fn pulls(&self) -> String {
        format!(
            "{}/{}",
            self.root(),
            if self.kind == Kind::GitLab {
                "merge_requests"
            } else {
                "pulls"
            }
        )
    }
}

fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect()
}
