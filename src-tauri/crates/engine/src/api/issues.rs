//! Reading the issues that a message points to.

use convene_flow::{Attached, UserMessage, shipment::material};
use convene_forge::{Forge, Git, Link, LinkKind};
use convene_protocol::{Attachment, Result, text::clip};

use crate::{Engine, new_id};

const MAX_ISSUES: usize = 5;
const MAX_CHARS: usize = 200_000;

impl Engine {
    /// Attaches those that are on a forge of the project's, and gives the first one's title. Any other address is
    /// only words. One that cannot be read refuses a message that says nothing else.
    pub(super) async fn attach_issues(
        &self,
        folder: &str,
        said: &mut UserMessage,
    ) -> Result<Option<String>> {
        let mut title = None;
        for (forge, link) in self.issues_in(folder, &said.text).await? {
            let is_beside_it = |word: &str| !word.starts_with('/') && word != link.address;
            let says_more = said.text.split_whitespace().any(is_beside_it);
            let issue = match forge.issue(link.number).await {
                Ok(issue) => issue,
                Err(error) if !says_more => return Err(error.into()),
                Err(error) => {
                    said.unread.push(error.into());
                    continue;
                }
            };
            let body = clip(&issue.body, MAX_CHARS);
            let mut text = material::issue(&link.address, &issue.title, &body, &issue.comments);
            self.keys.secrets()?.redact(&mut text);
            let attachment = Attachment {
                id: new_id(),
                name: format!("issue-{}.md", link.number),
                image_type: None,
            };
            self.data.save_image(&attachment, text.as_bytes())?;
            said.attachments.push(Attached {
                attachment,
                text,
                is_foreign: true,
            });
            title.get_or_insert(issue.title);
        }
        Ok(title)
    }

    /// The issues that a text links to, each with its own repository's forge.
    pub(super) async fn issues_in(&self, folder: &str, text: &str) -> Result<Vec<(Forge, Link)>> {
        let mut links = Link::all_in(text);
        links.retain(|it| it.kind == LinkKind::Issue);
        links.truncate(MAX_ISSUES);
        let (git, mut found) = (Git::at(folder.as_ref()), Vec::new());
        if links.is_empty()
            || !convene_process::has_program("git").await
            || convene_workspace::branch_of(&self.data.home, folder.as_ref()).is_none()
        {
            return Ok(found);
        }
        for remote in git.remotes().await? {
            if let Some(forge) = Forge::of(&git, &remote).await? {
                let here = links.extract_if(.., |it| forge.beside(&it.repository).is_some());
                found.extend(here.filter_map(|link| Some((forge.beside(&link.repository)?, link))));
            }
        }
        Ok(found)
    }
}
