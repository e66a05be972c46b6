//! The CPU devices: what they imitate, and what they find.

mod agreement;
mod built_ins;
mod checking;
mod profile;
mod ptx;
mod survival;
