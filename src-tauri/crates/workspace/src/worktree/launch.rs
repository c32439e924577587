//! Puts together all that a process needs to start in a worktree.

use std::{collections::BTreeSet, path::PathBuf, time::SystemTime};

use convene_process::{Launch, VisiblePaths, Watchdog};
use convene_protocol::{Network, Reach};

use super::{CommandKind, Worktree, order::Order};
use crate::{disk, error::Result, sandbox::SandboxSpec, secrets::Redactor};

pub(super) struct Prepared {
    pub launch: Launch,
    pub spec: SandboxSpec,
    pub visible: VisiblePaths,
    pub redactor: Redactor,
    pub terms: Terms,
}

/// What cannot be changed in a sandbox once it is up.
#[derive(Clone)]
pub(super) struct Terms {
    network: Network,
    allowed: Vec<Reach>,
    /// Each as it is seen, with when its folder was made: a mount stays with the folder that it was made on.
    mounts: Vec<(PathBuf, Option<SystemTime>)>,
    skills: BTreeSet<PathBuf>,
}

impl Terms {
    pub fn serve(&self, wanted: &Self) -> bool {
        (self.network, &self.allowed, &self.mounts)
            == (wanted.network, &wanted.allowed, &wanted.mounts)
            && self.skills.is_superset(&wanted.skills)
    }
}

impl Worktree {
    pub(super) async fn prepare_launch(&self, order: &Order<'_>) -> Result<Prepared> {
        let (script, probe, kind) = (order.script.to_owned(), order.probe.cloned(), order.kind);
        let spec = SandboxSpec {
            is_observed: probe.is_some(),
            ..self.spec(kind).await
        };
        self.hold(move |held| {
            let (spec, environment) = (held.placed(spec), &held.slot.environment);
            let layers = held.prepare(&spec)?;
            let visible = held.slot.visible(&spec, Default::default());
            let mut launch = spec.launch(&script, &layers, &visible, environment)?;
            launch.watchdog = Some(Watchdog::new(environment.limits, &held.slot.folder));
            if let Some(probe) = probe {
                probe.adjust(&mut launch.variables, &spec.seen_probe(), spec.seen_at());
            } else if kind == CommandKind::Agent {
                // Python keeps back what it prints to a pipe.
                launch
                    .variables
                    .insert("PYTHONUNBUFFERED".into(), "1".into());
            }
            let inside = layers.iter().filter_map(|it| it.inside.as_deref());
            let mount = |path: &str| {
                let made = held.disk.full(path).metadata().and_then(|it| it.created());
                (disk::under(spec.seen_at(), path), made.ok())
            };
            let terms = Terms {
                network: spec.network,
                allowed: environment.access.allowed.clone(),
                mounts: inside.chain([""]).map(mount).collect(),
                skills: held.slot.skills().clone(),
            };
            let redactor = held.slot.redactor()?;
            Ok(Prepared {
                launch,
                spec,
                visible,
                redactor,
                terms,
            })
        })
        .await
    }

    /// The path at which commands find a skill's folder, which is a real path.
    pub async fn seen_path(&self, folder: PathBuf) -> Result<PathBuf> {
        let spec = self.spec(CommandKind::Agent).await;
        self.hold(move |held| {
            let spec = held.placed(spec);
            let inside = folder.strip_prefix(&spec.folder);
            Ok(inside.map_or_else(|_| folder.clone(), |it| spec.seen_at().join(it)))
        })
        .await
    }
}
