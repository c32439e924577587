//! Locks within this process, one for each thing that is named.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use convene_protocol::{ChatId, ChatOwner};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use crate::lock;

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Lockable {
    /// Held while a message finds its run, so that two do not both begin one, and while a team's or an
    /// agent's conversations change.
    Chats(ChatOwner),
    /// Held while a conversation's branch or pull request changes. It is taken first.
    Shipment(ChatId),
    /// Held while the user changes a conversation's result, or looks at it.
    Result(ChatId),
    /// Held while a run begins on a project, and while the project's copies are deleted. It is taken last.
    Folder(String),
}

#[derive(Default)]
pub(crate) struct Locks(Mutex<HashMap<Lockable, Weak<AsyncMutex<()>>>>);

impl Locks {
    pub async fn hold(&self, thing: Lockable) -> OwnedMutexGuard<()> {
        self.mutex_of(thing).lock_owned().await
    }

    pub async fn chats(&self, owner: &ChatOwner) -> OwnedMutexGuard<()> {
        self.hold(Lockable::Chats(owner.clone())).await
    }

    fn mutex_of(&self, thing: Lockable) -> Arc<AsyncMutex<()>> {
        let mut all = lock(&self.0);
        all.retain(|_, mutex| mutex.strong_count() > 0);
        let mutex = all.get(&thing).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(thing, Arc::downgrade(&mutex));
        mutex
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_lock_holds_up_only_those_who_want_the_same_one() {
        let locks = Locks::default();
        let hold = |team: &str| locks.hold(Lockable::Folder(team.into())).now_or_never();
        let first = hold("a");
        assert!(first.is_some() && hold("a").is_none() && hold("b").is_some());
        drop(first);
        assert!(hold("a").is_some());
    }
}
