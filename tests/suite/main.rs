//! Tests of the binary, as users run it. They share one executable, which links once.

mod bad_input;
mod commands;
mod corpus;
mod determinism;
mod harness;
mod models;
mod outputs;
mod physics;
mod scripts;
