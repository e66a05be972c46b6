//! Arrays and their views.

mod foreign;
mod large;
mod safe_code;
mod views;
