//! Streams, events and graphs, and the order of the work that they hold.

pub(super) mod event;
pub(super) mod graph;
pub(super) mod history;
pub(super) mod queue;
pub(super) mod recording;
pub(super) mod scope;
pub(super) mod stream;
#[cfg(test)]
mod tests;
pub(super) mod timeline;
mod waiting;
