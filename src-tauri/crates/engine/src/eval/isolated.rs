//! The engine in which one attempt is made, furnished with its entrant and what that relies on.

use std::{path::PathBuf, time::Instant};

use convene_eval::{Entrant, Spent};
use convene_protocol::{Error, MessageBody, Result, RunId, Team, TeamOrigin, TeamSettings, Usage};
use convene_store::Page;

use super::judge::Judge;
use crate::{Engine, WhichConversation, data::project_key, new_id, now};

#[derive(Clone)]
pub(super) struct IsolatedEngine {
    pub engine: Engine,
    team: Team,
    opened: Instant,
    /// How long the attempt had been at work before that.
    earlier_millis: u64,
}

impl IsolatedEngine {
    /// Services and access are copied each time, so that what the user has mended mends the attempt.
    pub async fn open(
        users: &Engine,
        home: PathBuf,
        judge: &Judge,
        entrant: &Entrant,
        earlier: Spent,
    ) -> Result<Self> {
        let engine = users.open_apart(home).await?;
        let (theirs, ours) = (&users.data.store, &engine.data.store);
        for provider in theirs.providers()? {
            ours.save_provider(&provider)?;
        }
        for gateway in theirs.gateways()? {
            ours.save_gateway(&gateway)?;
        }
        for agent in &entrant.agents {
            ours.save_agent(agent)?;
        }

        let (replica, access) = (project_key(&judge.replica), &judge.environment.access);
        ours.set_access(&replica, &ours.project_access(&replica)?.allowed, None)?;
        ours.set_access(&replica, &access.allowed, Some(true))?;
        ours.set_access(&replica, &access.refused, Some(false))?;
        ours.excuse(&replica, &users.data.excused(judge.source.folder())?, true)?;

        let team = Team {
            // Outside agents know their sessions by it, so no two attempts have the same.
            id: ours.teams()?.pop().map_or_else(new_id, |team| team.id),
            name: entrant.name.clone(),
            controller_id: entrant.controller.clone(),
            member_ids: entrant.agents.iter().map(|it| it.id.clone()).collect(),
            settings: TeamSettings {
                folder: Some(replica),
                checks: judge.bench.checks.clone(),
                setup: judge.bench.setup.clone(),
                copy_files: judge.bench.copy_files.clone(),
                auto_approve: true,
                ..entrant.settings.clone()
            },
            origin: TeamOrigin::Window,
            created_at: now(),
            updated_at: now(),
        };
        Ok(Self {
            engine,
            team,
            opened: Instant::now(),
            earlier_millis: earlier.millis,
        })
    }

    /// Begins a run that may use this many tokens.
    pub async fn send(&self, message: &str, tokens: u64) -> Result<RunId> {
        let mut team = self.team.clone();
        team.settings.budget_tokens = Some(tokens);
        self.engine.store().save_team(&team)?;
        let (outgoing, which) = (message.into(), WhichConversation::Continue);
        self.engine
            .team_start(&team.id, outgoing, which, None)
            .await
    }

    pub fn runs(&self) -> Result<Vec<RunId>> {
        self.engine.store().runs_of_team(&self.team.id)
    }

    /// Those of its agents' turns after this message, and the last message.
    pub fn failures(&self, mut after: u64) -> Result<(Vec<Error>, u64)> {
        let (mut failures, page) = (Vec::new(), Page::After(after));
        for run in self.runs()? {
            for message in self.engine.store().messages_of_run(&run, page, u32::MAX)? {
                after = after.max(message.seq);
                if let MessageBody::Failure { error, .. } = message.body {
                    failures.push(error);
                }
            }
        }
        Ok((failures, after))
    }

    pub fn spent(&self) -> Result<Spent> {
        let mut usage = Usage::default();
        for run in self.runs()? {
            usage += self.engine.store().usage(&run, None)?.unwrap_or_default();
        }
        let millis = self.opened.elapsed().as_millis() + u128::from(self.earlier_millis);
        let millis = millis.try_into().unwrap_or(u64::MAX);
        Ok(Spent { usage, millis })
    }
}
