//! Counting, ordering, shuffling and random arrays.

mod counting;
mod information;
mod random;
mod seeds;
mod shuffling;
mod sort;
