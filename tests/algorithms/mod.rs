//! Counting, ordering, shuffling and random arrays.

mod counting;
mod information;
mod random;
mod ranking;
mod scatter;
mod seeds;
mod shuffling;
mod sort;
mod with_numpy;
