//! A command that goes on while others run.

use std::time::Duration;

use convene_protocol::{Exit, FolderError, Reach};
use tokio::sync::{oneshot, watch};

use crate::{
    Launch, Output,
    command::{self, Spawned},
};

/// How it ended, and the hosts that it was refused if it failed.
pub type End = Result<(Exit, Vec<Reach>), FolderError>;

/// A process that ends, with all that it starts, when this is dropped and when the app is killed.
pub struct Background {
    pub progress: Progress,
    /// Its first process.
    pub(crate) id: Option<u32>,
    wanted: oneshot::Sender<()>,
}

/// A view of a command, which does not keep it running.
#[derive(Clone)]
pub struct Progress {
    pub printed: watch::Receiver<Output>,
    end: watch::Receiver<Option<End>>,
}

impl Background {
    /// `command` is what errors call it. It has no limit on its time.
    pub fn start(command: &str, launch: Launch) -> Result<Self, FolderError> {
        let spawned = Spawned::new(launch).map_err(|fault| fault.of(command))?;
        let (id, command) = (spawned.child.id(), command.to_owned());
        let (echo, printed) = watch::channel(Output::new(true));
        let (report, end) = watch::channel(None);
        let (wanted, dropped) = oneshot::channel();
        let mut output = Output::default();
        output.echo = Some(echo);
        tokio::spawn(async move {
            let ran = command::watch(spawned, Duration::MAX, dropped, output).await;
            let ran = ran.map_err(|fault| fault.of(&command));
            report.send_replace(Some(ran.map(|it| (it.exit, it.unreached))));
        });
        let progress = Progress { printed, end };
        Ok(Self {
            progress,
            id,
            wanted,
        })
    }

    /// Like dropping it, but waits until its processes have gone.
    pub async fn stop(self) -> End {
        drop(self.wanted);
        self.progress.ended().await
    }
}

impl Progress {
    /// `None` while it runs.
    pub fn end(&self) -> Option<End> {
        self.end.borrow().clone()
    }

    pub async fn ended(&self) -> End {
        let mut end = self.end.clone();
        let ended = end.wait_for(Option::is_some).await.ok();
        // Its task is only ever cancelled by the runtime shutting down.
        (ended.and_then(|it| it.clone())).unwrap_or(Err(FolderError::Released))
    }

    /// What it has printed: while it runs, only whole lines.
    pub fn output(&self) -> Output {
        match self.end() {
            Some(_) => self.printed.borrow().copy(),
            None => self.printed.borrow().whole_lines(),
        }
    }
}
