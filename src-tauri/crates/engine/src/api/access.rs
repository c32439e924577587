//! What a project's commands may reach outside their sandbox.

use std::path::Path;

use convene_flow::Run;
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
        let AccessSet {
            folder,
            reaches,
            allowed,
        } = request;
        if !Path::new(&folder).is_dir() {
            return Err(FolderError::Missing { path: folder }.into());
        }
        let read = |text: &String| {
            let reach = self.reach(text).filter(|it| {
                allowed != Some(true) || it.path().is_none_or(|it| Path::new(it).exists())
            });
            reach.ok_or_else(|| FolderError::BadReach { text: text.clone() })
        };
        let reaches = reaches.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        self.data
            .store
            .set_access(&project_key(folder.as_ref()), &reaches, allowed)?;
        self.data.access_of(&folder)
    }

    pub async fn run_access(
        &self,
        RunAccess {
            run,
            wanted,
            allowed,
        }: RunAccess,
    ) -> Result<()> {
        let driver = self.runs.driver(&run)?;
        let is_asked = matches!(driver.status()?.need, Some(Need::Access { wanted: asked, .. }) if asked == wanted);
        let folder = |run: &Run| run.setup().settings.folder.clone();
        let folder = driver.read(folder)?.filter(|_| is_asked);
        let project = project_key(folder.ok_or(AppError::NotNow)?.as_ref());
        self.data
            .store
            .set_access(&project, &wanted, Some(allowed))?;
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
