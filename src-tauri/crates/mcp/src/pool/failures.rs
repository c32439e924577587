//! Why each server last failed.

use std::{collections::HashMap, sync::Mutex};

use convene_protocol::{Error, ServerId};

use super::lock;

pub struct Failures {
    latest: Mutex<HashMap<ServerId, Error>>,
    changed: Box<dyn Fn() + Send + Sync>,
}

impl Failures {
    pub fn new(changed: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            latest: Mutex::default(),
            changed: Box::new(changed),
        }
    }

    pub fn of(&self, id: &ServerId) -> Option<Error> {
        lock(&self.latest).get(id).cloned()
    }

    pub fn set(&self, id: &ServerId, failure: Option<Error>) {
        let before = match failure.clone() {
            Some(failure) => lock(&self.latest).insert(id.clone(), failure),
            None => lock(&self.latest).remove(id),
        };
        if before != failure {
            (self.changed)();
        }
    }
}
