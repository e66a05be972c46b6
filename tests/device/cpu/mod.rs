//! The CPU devices: what they imitate, and what they find.

mod built_ins;
mod checking;
