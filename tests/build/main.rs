//! Drives the real binary, with real toolchains, through `build`, `fetch`, `lock` and `platform`,
//! and through the other commands where they need Intel's packages.

mod authoring;
mod bundled;
mod caching;
mod ci;
mod dependencies;
mod distribute;
mod downloads;
mod faults;
mod graphs;
mod guards;
mod harness;
mod intel;
mod msvc;
mod oneapi;
mod onemkl;
mod packing;
mod platforms;
mod recipes;
mod registries;
mod repairs;
mod report;
mod sandbox;
mod server;
mod services;
mod sources;
mod sycl;
mod systems;
mod testing;
mod toolchains;
mod unpacking;
mod upkeep;
mod variants;
