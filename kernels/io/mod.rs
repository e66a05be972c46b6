//! Data that comes from files and from other processes.

pub mod files;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod table;
