//! Arrays and their views.

mod large;
mod safe_code;
mod views;
