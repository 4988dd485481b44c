//! Whole projects, built as a user builds them.

mod building;
mod mistakes;
mod project;
