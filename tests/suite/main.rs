//! Tests of the binary, as users run it. They share one executable, which links once.

mod air;
mod analysis;
mod animation;
mod bad_input;
mod blending;
mod commands;
mod compare;
mod corpus;
mod determinism;
mod edits;
mod farm;
mod formats;
mod harness;
mod materials;
mod meshes;
mod models;
mod outputs;
mod overlays;
mod physics;
mod regression;
mod scripts;
mod sky;
mod streams;
mod surfaces;
mod textures;
mod weather;
