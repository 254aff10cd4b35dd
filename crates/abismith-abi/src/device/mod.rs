//! Code for GPUs and other devices: the images in fat binaries, which backends get one, and whether builtins bind.

mod backend;
mod binding;
mod builtin;
mod check;
mod image;
mod module;
mod offload;
mod target;

pub use backend::{Backend, check_backends};
pub use check::check;
pub use image::{DeviceCode, DeviceImage, Model, State, kernel_name};
pub use offload::is_device_file;
pub use target::SyclTarget;

/// Where a package has a device library's SPIR-V module and its fat object.
pub fn library_files(name: &str) -> [String; 2] {
    ["spv", "o"].map(|ending| format!("lib/{name}.{ending}"))
}
