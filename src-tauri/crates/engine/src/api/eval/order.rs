//! Settles what an evaluation is asked for, and refuses what is sure to fail.

use std::{iter::once, path::Path};

use convene_eval::{EvalProject, Record};
use convene_protocol::{
    Agent, EvalError, EvalOrder, EvalSearch, Network, ProjectCard, Result, Team, TeamId,
    TeamOrigin, TeamSettings,
};
use convene_workspace::Project;

use crate::{Engine, new_id, now};

impl Engine {
    pub(super) async fn record_for(&self, order: EvalOrder) -> Result<Record> {
        let most = EvalOrder::MOST_CASES;
        if !(1..=most).contains(&order.cases) {
            return Err(EvalError::CaseCount { most }.into());
        }
        let project = self.data.project(&self.project_folder(&order.folder)?)?;
        let mut teams = Vec::new();
        for (at, id) in order.teams.iter().enumerate() {
            if !order.teams[..at].contains(id) {
                teams.push(self.team_on(id, &project)?);
            }
        }
        let entrants = convene_eval::entrants(teams)?;
        let source = Project::open(&self.data.home, Path::new(&project.folder)).await?;
        let head = source.revision_id("HEAD").await?;
        let path = project.folder.clone();
        let settings = Vec::from_iter(entrants.iter().map(|it| &it.settings));
        Ok(Record {
            id: new_id(),
            created_at: now(),
            head: head.ok_or(EvalError::NoCommits { path })?,
            bench: bench(&order, project, &settings).await?,
            entrants,
            search: EvalSearch {
                wanted: order.cases,
                ..EvalSearch::default()
            },
            cases: Vec::new(),
            budget: None,
            under_way: None,
            halts: Default::default(),
            wasted: Default::default(),
            error: None,
        })
    }

    /// A team with its settings as they are on the project, and its agents.
    fn team_on(&self, id: &TeamId, project: &ProjectCard) -> Result<(Team, Vec<Agent>)> {
        let mut team = self.data.team(id)?;
        if matches!(team.origin, TeamOrigin::Sample { .. }) {
            return Err(EvalError::SampleTeam { team: team.name }.into());
        }
        team.settings = team.settings_on(project);
        let agents = team.member_ids.iter().map(|id| {
            let agent = self.data.agent(id)?;
            self.runners
                .check_runner(&agent, team.settings.local_only)?;
            Ok(agent)
        });
        let agents = agents.collect::<Result<_>>()?;
        Ok((team, agents))
    }
}

/// The project to evaluate on. Each setting is the order's, or else the first team's that has it, the project's, or the
/// usual one.
async fn bench(
    order: &EvalOrder,
    project: ProjectCard,
    teams: &[&TeamSettings],
) -> Result<EvalProject> {
    let (folder, settings) = (project.folder, project.settings);
    let usual = convene_workspace::suggest(Path::new(&folder)).await?;
    let said = Vec::from_iter(teams.iter().map(|it| it.of_project()).chain([settings]));
    let mut checks = order.checks.clone();
    checks.retain(|it| !it.trim().is_empty());
    let others = said.iter().map(|it| &it.checks).chain([&usual.checks]);
    let checks = once(&checks).chain(others).find(|it| !it.is_empty());
    let setup = (order.setup.clone().filter(|it| !it.trim().is_empty()))
        .or_else(|| said.iter().find_map(|it| it.setup.clone()))
        .or(usual.setup.filter(|_| usual.needs_setup));
    let mut copy_files = said.iter().map(|it| &it.copy_files);
    let copy_files = copy_files.find(|it| !it.is_empty());
    // In a replica, a full path into the project would lead outside.
    let inside = |it: &String| {
        let path = Path::new(it.trim()).strip_prefix(&folder);
        path.map_or_else(|_| it.clone(), |path| path.display().to_string())
    };
    let is_offline = |it: &&TeamSettings| it.network(it.checks_network) == Network::Off;
    Ok(EvalProject {
        checks: checks.ok_or(EvalError::NoChecks)?.clone(),
        setup,
        copy_files: copy_files.into_iter().flatten().map(inside).collect(),
        network: match teams.iter().any(is_offline) {
            true => Network::Off,
            false => Network::Proxy,
        },
        folder,
    })
}
