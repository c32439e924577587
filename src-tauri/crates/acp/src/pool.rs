//! The programs that are running: started for a turn, and ended when idle. A member's turns share
//! one, unless it is confined to one folder.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use convene_protocol::{AgentId, Result};
use tokio::{
    runtime::Handle,
    sync::{OnceCell, watch},
    time::{sleep, timeout},
};

use crate::{Timing, launch::Launch, lock, process::Process, session::AcpSession};

/// Open sessions without a turn, for one process. Some programs keep a process of their own for each.
const SPARE_SESSIONS: usize = 2;
/// A member's processes without a turn. Each takes hundreds of megabytes.
const SPARE_PROCESSES: usize = 2;

pub struct Pool {
    timing: Timing,
    slots: Mutex<Vec<Arc<Slot>>>,
    /// By command. A program may set up its database as it starts, which two cannot do at once.
    starting: Mutex<HashMap<Vec<String>, Arc<tokio::sync::Mutex<()>>>>,
    /// Prompts that were cancelled, and have yet to end.
    stopping: watch::Sender<usize>,
}

struct Slot {
    key: (AgentId, u64),
    process: OnceCell<Arc<Process>>,
    state: Mutex<State>,
}

/// OpenCode shares MCP servers among the sessions of one folder, and their calls cannot be told
/// apart. So a process has one turn and one open session for each folder.
#[derive(Default)]
struct State {
    busy: HashSet<PathBuf>,
    /// The latest to be used comes last.
    sessions: Vec<Arc<AcpSession>>,
    leases: u64,
}

/// A turn's use of a process in one folder.
pub struct ProcessLease {
    pool: Arc<Pool>,
    slot: Arc<Slot>,
    pub folder: PathBuf,
}

impl Pool {
    pub fn new(timing: Timing) -> Self {
        Self {
            timing,
            slots: Mutex::default(),
            starting: Mutex::default(),
            stopping: watch::Sender::default(),
        }
    }

    pub async fn lease(
        self: &Arc<Self>,
        member: &AgentId,
        launch: &Launch,
        folder: &Path,
    ) -> Result<(Arc<ProcessLease>, Arc<Process>)> {
        // A turn that is resumed at once must not overtake its own cancelled prompt.
        self.stopped().await;
        let lease = ProcessLease {
            pool: self.clone(),
            slot: self.occupy((member.clone(), launch.key()), folder),
            folder: folder.to_owned(),
        };
        for spare in self.take_spare(member, folder) {
            spare.stop().await;
        }
        let start = async || {
            let command = launch.program.command.clone();
            let queue = lock(&self.starting).entry(command).or_default().clone();
            let _turn = queue.lock().await;
            Process::start(launch, self.timing).await.map(Arc::new)
        };
        let process = lease.slot.process.get_or_try_init(start).await?.clone();
        Ok((Arc::new(lease), process))
    }

    pub async fn shutdown(&self) {
        let slots = std::mem::take(&mut *lock(&self.slots));
        let processes = slots.iter().filter_map(|slot| slot.process.get());
        futures::future::join_all(processes.map(|process| process.stop())).await;
        self.stopped().await;
    }

    async fn stopped(&self) {
        let mut stopping = self.stopping.subscribe();
        stopping.wait_for(|count| *count == 0).await.ok();
    }

    fn occupy(&self, key: (AgentId, u64), folder: &Path) -> Arc<Slot> {
        let mut slots = lock(&self.slots);
        slots.retain(|slot| slot.process.get().is_none_or(|it| it.is_alive()));
        let is_free =
            |slot: &&Arc<Slot>| slot.key == key && !lock(&slot.state).busy.contains(folder);
        let slot = slots.iter().find(is_free).cloned().unwrap_or_else(|| {
            let slot = Arc::new(Slot {
                key,
                process: OnceCell::new(),
                state: Mutex::default(),
            });
            slots.push(slot.clone());
            slot
        });
        let mut state = lock(&slot.state);
        state.busy.insert(folder.to_owned());
        state.leases += 1;
        drop(state);
        slot
    }

    /// Takes out the member's idle processes, but for the newest. One with a session in `folder` goes too,
    /// since Codex lets no other process load a session that is open.
    fn take_spare(&self, member: &AgentId, folder: &Path) -> Vec<Arc<Process>> {
        let is_idle = |slot: &Arc<Slot>| slot.key.0 == *member && lock(&slot.state).busy.is_empty();
        let mut slots = lock(&self.slots);
        let idle = slots.iter().filter(|slot| is_idle(slot)).count();
        let mut excess = 0..idle.saturating_sub(SPARE_PROCESSES);
        let is_in_the_way = |slot: &Slot| {
            let state = lock(&slot.state);
            state.sessions.iter().any(|it| it.folder == folder)
        };
        let taken = slots.extract_if(.., |slot| {
            is_idle(slot) && (is_in_the_way(slot) || excess.next().is_some())
        });
        taken
            .filter_map(|slot| slot.process.get().cloned())
            .collect()
    }

    /// Takes it out, unless it is in use or has been leased since.
    fn take_idle(&self, slot: &Arc<Slot>, leases: u64) -> bool {
        let mut slots = lock(&self.slots);
        let state = lock(&slot.state);
        let is_idle = state.busy.is_empty() && state.leases == leases;
        slots.retain(|it| !(is_idle && Arc::ptr_eq(it, slot)));
        is_idle
    }
}

impl ProcessLease {
    /// Takes the session that is open in this folder, and those that are no longer worth keeping.
    pub fn take_sessions(&self) -> Vec<Arc<AcpSession>> {
        let State { busy, sessions, .. } = &mut *lock(&self.slot.state);
        let is_spare = |session: &AcpSession| !busy.contains(&session.folder);
        let spare = sessions.iter().filter(|it| is_spare(it)).count();
        let mut excess = 0..spare.saturating_sub(SPARE_SESSIONS);
        let taken = sessions.extract_if(.., |it| {
            it.folder == self.folder || (is_spare(it) && excess.next().is_some())
        });
        taken.collect()
    }

    pub fn keep_session(&self, session: Arc<AcpSession>) {
        lock(&self.slot.state).sessions.push(session);
    }

    /// The process gets no more turns, and is killed when those that it has are over.
    pub fn retire(&self) {
        lock(&self.pool.slots).retain(|it| !Arc::ptr_eq(it, &self.slot));
    }

    /// Holds the folder until a cancelled prompt has ended, and retires a process that goes on.
    pub fn see_out(self: Arc<Self>, prompt: impl Future + Send + 'static) {
        let Ok(runtime) = Handle::try_current() else {
            return self.retire();
        };
        let pool = self.pool.clone();
        pool.stopping.send_modify(|count| *count += 1);
        runtime.spawn(async move {
            if timeout(pool.timing.stop, prompt).await.is_err() {
                self.retire();
            }
            drop(self);
            pool.stopping.send_modify(|count| *count -= 1);
        });
    }
}

impl Drop for ProcessLease {
    fn drop(&mut self) {
        let mut state = lock(&self.slot.state);
        state.busy.remove(&self.folder);
        let (leases, idle) = (state.leases, self.pool.timing.idle);
        let (pool, slot) = (Arc::downgrade(&self.pool), Arc::downgrade(&self.slot));
        let ending = async move {
            sleep(idle).await;
            if let Some((pool, slot)) = pool.upgrade().zip(slot.upgrade())
                && pool.take_idle(&slot, leases)
                && let Some(process) = slot.process.get()
            {
                process.stop().await;
            }
        };
        if let (true, Ok(runtime)) = (state.busy.is_empty(), Handle::try_current()) {
            runtime.spawn(ending);
        }
    }
}
