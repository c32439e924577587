//! The store, on real files.
#![cfg(test)]

mod backups;
mod damage;
mod queries;
mod sharing;
mod support;
