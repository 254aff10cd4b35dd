//! Drives the real binary, with real toolchains, through `build`, `fetch`, `lock` and `platform`,
//! and through the other commands where they need Intel's packages.

mod authoring;
mod caching;
mod ci;
mod credentials;
mod dependencies;
mod distribute;
mod downloads;
mod edits;
mod faults;
mod graphs;
mod guards;
#[path = "../common/harness.rs"]
mod harness;
mod hosted;
mod import;
mod intel;
mod msvc;
mod no_mirror;
mod oneapi;
mod oneapi_jl;
mod onemkl;
mod origins;
mod own_source;
mod packing;
mod patches;
mod platforms;
mod recipes;
mod registries;
mod release;
mod repairs;
mod report;
mod roles;
mod sandbox;
#[path = "../common/seen_codes.rs"]
mod seen_codes;
mod server;
mod services;
mod sources;
mod stale;
mod sycl;
mod systems;
mod testing;
mod toolchains;
mod types;
mod unpacking;
mod update;
mod upkeep;
mod variants;
