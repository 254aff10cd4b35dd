//! Drives the real binary, with real toolchains, through `build`, `fetch`, `lock` and `platform`.

mod caching;
mod dependencies;
mod downloads;
mod harness;
mod msvc;
mod oneapi;
mod packing;
mod platforms;
mod recipes;
mod registries;
mod sandbox;
mod server;
mod testing;
mod unpacking;
