//! Who has which worktree. Slots are reused, so that build output stays warm.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use convene_protocol::{CommitId, text::stable_hash};
use serde::{Deserialize, Serialize};

use crate::{
    blocking::Caller,
    disk,
    error::{IoContext, Result},
    project::Project,
    record,
    worktree::{self, Environment, Lease, Worktree},
};

/// Slots that are kept with nobody in them, once a run has ended.
const IDLE_SLOTS: usize = 3;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Pool {
    /// No number is used twice, for a lease or for a slot.
    last_number: u64,
    slots: BTreeMap<u64, Option<Lease>>,
    /// Slots that end with their lease. An outside agent knows their path, and it or something that
    /// it started could write there at any time.
    #[serde(default)]
    retired: BTreeSet<u64>,
}

impl Pool {
    /// A slot that is `wanted` is taken from whoever has it, and ends with its lease.
    fn lease(&mut self, owner: String, wanted: Option<u64>) -> (u64, Lease) {
        let mut held = self
            .slots
            .iter()
            .filter_map(|(slot, lease)| Some((*slot, lease.as_ref()?)));
        let fits = |slot| wanted.is_none_or(|wanted| wanted == slot);
        if let Some((slot, lease)) = held.find(|(slot, lease)| lease.owner == owner && fits(*slot))
        {
            return (slot, lease.clone());
        }
        self.release(|holder| holder == owner);
        self.last_number += 1;
        let lease = Lease {
            owner,
            number: self.last_number,
        };
        self.retired.extend(wanted);
        let slot = wanted.or(self.idle().next()).unwrap_or(lease.number);
        self.slots.insert(slot, Some(lease.clone()));
        (slot, lease)
    }

    /// Adds idle slots until `run` has `count` to draw on, and gives that many of the idle ones.
    fn grow(&mut self, run: &str, count: usize) -> Vec<u64> {
        let is_usable = |(slot, lease): &(&u64, &Option<Lease>)| {
            let is_ours = |lease: &Lease| disk::is_within(&lease.owner, run);
            lease.as_ref().is_none_or(is_ours) && !self.retired.contains(slot)
        };
        let missing = count.saturating_sub(self.slots.iter().filter(is_usable).count());
        let added: Vec<_> = (self.last_number + 1..).take(missing).collect();
        self.last_number += added.len() as u64;
        self.slots.extend(added.iter().map(|slot| (*slot, None)));
        self.idle().take(count).collect()
    }

    fn release(&mut self, is_over: impl Fn(&str) -> bool) {
        for lease in self.slots.values_mut() {
            lease.take_if(|lease| is_over(&lease.owner));
        }
        self.slots
            .retain(|slot, lease| lease.is_some() || !self.retired.remove(slot));
    }

    fn idle(&self) -> impl Iterator<Item = u64> {
        self.slots
            .iter()
            .filter(|(_, lease)| lease.is_none())
            .map(|(slot, _)| *slot)
    }
}

impl Project {
    /// Leases a worktree to `owner`, which reads `<run>/<anything>`; the lease survives a restart.
    ///
    /// The tree is reset to `at`, unless the lease's last reset had the same `stamp`: then it is
    /// returned untouched, which is how a turn resumes after a crash.
    pub async fn worktree(
        &self,
        owner: &str,
        at: &CommitId,
        stamp: &str,
        environment: &Environment,
    ) -> Result<Worktree> {
        self.lease(owner, None, at, stamp, environment).await
    }

    /// The same, at the path that `session` has always had, also under other owners: a coding
    /// agent cannot take its memory to another folder. No other session ever gets that path.
    pub async fn session_worktree(
        &self,
        owner: &str,
        session: &str,
        at: &CommitId,
        stamp: &str,
        environment: &Environment,
    ) -> Result<Worktree> {
        // Far beyond any number that is counted up to.
        let slot = stable_hash(session) | 1 << 63;
        self.lease(owner, Some(slot), at, stamp, environment).await
    }

    /// Leases a worktree that holds nothing but `at` and build caches that cannot go stale,
    /// whatever was done in it before. The dependencies and the set-up come with its first command.
    pub async fn clean_worktree(
        &self,
        owner: &str,
        at: &CommitId,
        environment: &Environment,
    ) -> Result<Worktree> {
        let (owner, at, environment) = (owner.to_owned(), at.clone(), environment.clone());
        self.work(move |project, repo, caller| {
            let worktree = project.take_slot(owner, None, environment, caller)?;
            worktree.clean(repo, &at, caller)?;
            Ok(worktree)
        })
        .await
    }

    fn take_slot(
        &self,
        owner: String,
        slot: Option<u64>,
        environment: Environment,
        caller: &Caller,
    ) -> Result<Worktree> {
        let (slot, lease) = self.change_pool(caller, |pool| Ok(pool.lease(owner, slot)))?;
        let slot = self.slot(slot);
        fs::create_dir_all(&slot).at(&slot)?;
        Ok(Worktree::new(self.clone(), slot, lease, environment))
    }

    async fn lease(
        &self,
        owner: &str,
        slot: Option<u64>,
        at: &CommitId,
        stamp: &str,
        environment: &Environment,
    ) -> Result<Worktree> {
        let (owner, at, stamp) = (owner.to_owned(), at.clone(), stamp.to_owned());
        let environment = environment.clone();
        self.work(move |project, repo, caller| {
            let worktree = project.take_slot(owner, slot, environment, caller)?;
            worktree.reset(repo, &at, &stamp, caller)?;
            Ok(worktree)
        })
        .await
    }

    /// Makes worktrees ahead of need, so that `run` finds `count` of them close to `at`.
    pub async fn stock(&self, run: &str, count: usize, at: &CommitId) -> Result<()> {
        let (run, at) = (run.to_owned(), at.clone());
        self.work(move |project, repo, caller| {
            let mut empty = project.change_pool(caller, |pool| Ok(pool.grow(&run, count)))?;
            empty.retain(|slot| !project.slot(*slot).exists());
            if empty.is_empty() {
                return Ok(());
            }
            let files = repo.files(&at)?;
            for slot in empty {
                caller.still_waiting()?;
                worktree::stock(project, &project.slot(slot), repo, &files, caller)?;
            }
            Ok(())
        })
        .await
    }

    /// Gives back `owner`'s worktree, if it has one, and those leased as `<owner>/<anything>`.
    pub async fn release(&self, owner: &str) -> Result<()> {
        self.give_back(owner, usize::MAX).await
    }

    /// Gives back all of a run's worktrees, and deletes those that the pool can spare.
    pub async fn release_all(&self, run: &str) -> Result<()> {
        self.give_back(run, IDLE_SLOTS).await
    }

    async fn give_back(&self, owner: &str, most_idle: usize) -> Result<()> {
        let owner = owner.to_owned();
        self.work(move |project, _, caller| project.give_back_now(Some(&owner), most_idle, caller))
            .await
    }

    pub(crate) fn give_back_now(
        &self,
        owner: Option<&str>,
        most_idle: usize,
        caller: &Caller,
    ) -> Result<()> {
        let spare = self.change_pool(caller, |pool| {
            pool.release(|holder| owner.is_some_and(|it| disk::is_within(holder, it)));
            for slot in pool.idle().skip(most_idle).collect::<Vec<_>>() {
                pool.slots.remove(&slot);
            }
            // Going by the folders also finds those that a crash left behind.
            let folder = self.private("pool");
            fs::create_dir_all(&folder).at(&folder)?;
            let found = fs::read_dir(&folder)
                .at(&folder)?
                .flatten()
                .map(|entry| entry.path());
            let kept: Vec<_> = pool.slots.keys().map(|slot| self.slot(*slot)).collect();
            let spare: Vec<_> = found
                .filter(|path| path.is_dir() && !kept.contains(path))
                .collect();
            Ok(spare
                .into_iter()
                .map(|path| set_aside(path, pool.last_number))
                .collect::<Vec<_>>())
        })?;
        for slot in spare {
            // An outside agent may still be in it.
            if let Err(error) = disk::remove_folder(&slot) {
                tracing::warn!(?error, "a spare copy stays until the next is given back");
            }
        }
        Ok(())
    }

    /// Keeps the slot of `lease` from ever going to another.
    pub(crate) fn retire(&self, lease: &Lease, caller: &Caller) -> Result<()> {
        self.change_pool(caller, |pool| {
            let held = pool
                .slots
                .iter()
                .filter(|slot| slot.1.as_ref() == Some(lease));
            pool.retired.extend(held.map(|slot| *slot.0));
            Ok(())
        })
    }

    pub(crate) fn is_leased(&self, lease: &Lease) -> bool {
        let pool: Pool = record::read_or_default(&self.private("pool.json"));
        pool.slots.values().flatten().any(|held| held == lease)
    }

    fn slot(&self, number: u64) -> PathBuf {
        self.private("pool").join(number.to_string())
    }

    fn change_pool<T>(
        &self,
        caller: &Caller,
        change: impl FnOnce(&mut Pool) -> Result<T>,
    ) -> Result<T> {
        let _lock = caller.lock(&self.private("pool.lock"))?;
        let file = self.private("pool.json");
        let mut pool: Pool = record::read_or_default(&file);
        let before = pool.clone();
        let value = change(&mut pool)?;
        if pool != before {
            record::write(&file, &pool)?;
        }
        Ok(value)
    }
}

/// Frees a slot's path at once, since its session's next run may want it before it is deleted.
fn set_aside(slot: PathBuf, number: u64) -> PathBuf {
    let aside = slot.with_extension(format!("{number}-spare"));
    // Where it cannot be moved, deleting it is tried all the same, and tells why.
    match slot.extension().is_none() && fs::rename(&slot, &aside).is_ok() {
        true => aside,
        false => slot,
    }
}
