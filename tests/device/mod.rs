//! Streams, graphs, textures and memory, and the emulator.

mod alarms;
mod cpu;
pub(crate) mod full_card;
mod graphs;
mod interop;
pub(crate) mod streams;
mod textures;
mod waiting;
