//! Something the user asked for, while it runs and after it failed.

use convene_protocol::{Error, Result, command::Command};
use leptos::{prelude::*, task::spawn_local};

use crate::{app::App, bridge::call};

#[derive(Clone, Copy)]
pub struct Operation {
    pub busy: RwSignal<bool>,
    pub error: RwSignal<Option<Error>>,
    /// Where the error goes when the view has closed before it came.
    fallback: RwSignal<Option<Error>>,
}

impl Default for Operation {
    fn default() -> Self {
        Self {
            busy: RwSignal::default(),
            error: RwSignal::default(),
            fallback: App::get().problem,
        }
    }
}

impl Operation {
    /// An operation whose error is a toast, for a button that has no room for one beside it.
    pub fn toasting() -> Self {
        Self {
            error: App::get().problem,
            ..Self::default()
        }
    }

    /// Does nothing while earlier work is running, so a double click acts once.
    ///
    /// The work outlives its view: after an `await` it may set that view's signals, not read them.
    pub fn run(self, work: impl Future<Output = Result<()>> + 'static) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.error.set(None);
        spawn_local(async move {
            let error = work.await.err();
            if let Some(Some(unseen)) = self.error.try_set(error) {
                self.fallback.set(Some(unseen));
            }
            self.busy.try_set(false);
        });
    }

    /// Runs a command whose effect arrives as an update.
    pub fn send(self, request: impl Command + 'static) {
        self.run(async { call(request).await.map(drop) });
    }
}
