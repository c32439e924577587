//! Whether what fails without a change shows that the change works.

use convene_protocol::{ChangeKind, Doubt, HunkState, NotTried};
use convene_workspace::{Edit, Result};

use super::{mutation::Mutation, proving::ProvingTests};
use crate::{
    change::{Change, File},
    prove::ProofRun,
    prover::Ordinal,
    source,
    syntax::Language,
};

impl ProofRun<'_> {
    /// `None` where the change is proven.
    pub async fn doubt(
        &self,
        subject: &Change,
        proving: &ProvingTests,
        mutation: &Mutation,
    ) -> Result<Option<Doubt>> {
        if proving.is_empty() {
            let trials = || self.after.trials.iter();
            let ran_nothing = trials().any(|it| it.report.is_some()) && self.passing().is_empty();
            return Ok(Some(match () {
                () if proving.was_flaky => Doubt::Flaky,
                () if ran_nothing => Doubt::NoTestRan,
                () if self.change.files.is_empty() => Doubt::NothingChanged,
                () => Doubt::PassesWithout,
            }));
        }
        // A check also fails where a file is merely missing.
        let is_new = |file: &File| file.kind == ChangeKind::Added;
        let has_run_old_code = !proving.failed.is_empty()
            || !proving.checks.is_empty() && !subject.product().any(is_new);
        if mutation.noticed_by_proving || has_run_old_code && mutation.noticed() {
            return Ok(None);
        }
        let programs = subject.product().filter(|it| source::is_program(&it.path));
        let programs: Vec<_> = programs.collect();
        let only_comments = |file: &File| source::is_same_code(&file.path, &file.old, &file.new);
        let is_parsed = |file: &&File| Language::of(&file.path).is_some();
        let are_all_new = !programs.is_empty() && programs.iter().all(|file| is_new(file));
        let why = NotTried::OutOfTime;
        Ok(match () {
            () if mutation.tried() => Some(Doubt::NoMutantNoticed),
            () if subject.product().all(only_comments) => Some(Doubt::OnlyComments),
            () if has_run_old_code => None,
            () if !proving.check_fails => Some(Doubt::PassesWithout),
            () if mutation.has(&HunkState::NotTried { why }) => Some(Doubt::NoMutantTried),
            () if !are_all_new => None,
            () if programs.iter().all(is_parsed) => Some(Doubt::NoMutantTried),
            () => (self.passes_without(&programs).await?).then_some(Doubt::NoMutantNoticed),
        })
    }

    /// Whether the checks pass with these files empty, which is a fault in any language.
    async fn passes_without(&self, files: &[&File]) -> Result<bool> {
        let emptied = files.iter().map(|file| Edit::Write {
            path: file.path.clone(),
            bytes: Vec::new(),
        });
        let (project, head) = (self.prover.project(), &self.question.head);
        let tree = project.edit(head, emptied.collect()).await?;
        Ok(self.variant(&tree, Ordinal::First).await?.passed())
    }
}
