//! Keeps what is on screen in step with the engine's stream of changes.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use convene_protocol::{Change, Error, Result, Update};
use leptos::{prelude::*, task::spawn_local};

use crate::bridge;

type Listener = dyn Fn(&Change);

thread_local! {
    static LISTENERS: RefCell<Vec<Weak<Listener>>> = const { RefCell::new(Vec::new()) };
    static CURSOR: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Subscribing again takes the place of the earlier subscription, and goes on from its cursor.
pub async fn subscribe() -> Result<()> {
    bridge::subscribe(CURSOR.get(), |batch| match batch {
        Ok(updates) => updates.into_iter().for_each(receive),
        Err(error) => {
            leptos::logging::error!("unreadable updates: {error:?}");
            announce(&Change::Everything);
        }
    })
    .await
}

fn receive(Update { seq, change }: Update) {
    let last = CURSOR.get();
    // The channel before this one may have brought it already.
    if last.is_some_and(|last| seq <= last) && change != Change::Everything {
        return;
    }
    CURSOR.set(last.max(Some(seq)));
    if last.is_some_and(|last| seq > last + 1) {
        announce(&Change::Everything);
    }
    announce(&change);
}

fn announce(change: &Change) {
    let listeners: Vec<_> = LISTENERS.with_borrow_mut(|listeners| {
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.iter().filter_map(Weak::upgrade).collect()
    });
    for listener in listeners {
        listener(change);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    No,
    Yes,
    /// Something changed after the read in flight began.
    Outdated,
}

/// Runs `read` now, and again after each change that `outdates` it, while the calling view lives.
///
/// Only one read is in flight at a time, so a burst of changes costs two reads and an old reply
/// never lands on a newer one. The signal holds the last read's error.
pub fn watch(
    outdates: impl Fn(&Change) -> bool + 'static,
    read: impl AsyncFn() -> Result<()> + 'static,
) -> ReadSignal<Option<Error>> {
    let (error, set_error) = signal(None);
    let reading = Rc::new(Cell::new(Reading::No));
    let read = Rc::new(read);

    let listener: Rc<Listener> = Rc::new(move |change| {
        if *change != Change::Everything && !outdates(change) {
            return;
        }
        if reading.replace(Reading::Outdated) != Reading::No {
            return;
        }
        let (reading, read) = (reading.clone(), read.clone());
        spawn_local(async move {
            while reading.replace(Reading::Yes) == Reading::Outdated && !error.is_disposed() {
                set_error.try_set(read().await.err());
            }
            reading.set(Reading::No);
        });
    });

    listener(&Change::Everything);
    LISTENERS.with_borrow_mut(|listeners| listeners.push(Rc::downgrade(&listener)));
    // The view owns the listener, so it stops listening when the view goes.
    StoredValue::new_local(listener);
    error
}
