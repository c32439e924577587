//! What a project's commands may reach outside their sandbox.

use std::path::Path;

use convene_protocol::{
    AppError, FolderError, Need, ProjectAccess, Reach, Result,
    command::{AccessSet, GetProjectAccess, RunAccess, RunResume},
};

use crate::{Engine, data::project_key};

impl Engine {
    pub async fn project_access(&self, request: GetProjectAccess) -> Result<ProjectAccess> {
        self.data.access_of(&request.folder)
    }

    pub async fn access_set(&self, request: AccessSet) -> Result<ProjectAccess> {
        let (folder, allowed) = (request.folder, request.allowed);
        if !Path::new(&folder).is_dir() {
            return Err(FolderError::Missing { path: folder }.into());
        }
        let exists = |it: &Reach| it.path().is_none_or(|it| Path::new(it).exists());
        let read = |text: String| {
            let reach = self
                .reach(&text)
                .filter(|it| allowed != Some(true) || exists(it));
            reach.ok_or(FolderError::BadReach { text })
        };
        let reaches: Result<Vec<_>, _> = request.reaches.into_iter().map(read).collect();
        let project = project_key(folder.as_ref());
        self.store().set_access(&project, &reaches?, allowed)?;
        self.data.access_of(&folder)
    }

    pub async fn run_access(&self, request: RunAccess) -> Result<()> {
        let (run, wanted, allowed) = (request.run, request.wanted, Some(request.allowed));
        let driver = self.runs.driver(&run)?;
        if !matches!(driver.status()?.need, Some(Need::Access { wanted: asked, .. }) if asked == wanted)
        {
            return Err(AppError::NotNow.into());
        }
        let project = project_key(driver.folder()?.as_ref());
        self.store().set_access(&project, &wanted, allowed)?;
        let budget_tokens = None;
        self.run_resume(RunResume { run, budget_tokens }).await
    }

    /// A path may begin with `~/`.
    fn reach(&self, text: &str) -> Option<Reach> {
        match text.trim().strip_prefix("~/") {
            Some(inside) => Reach::of_path(self.data.user_home()?.join(inside).to_str()?),
            None => Reach::parse(text),
        }
    }
}
