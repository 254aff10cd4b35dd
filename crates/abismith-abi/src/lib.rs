//! Explains why binaries do not link or load together.
//!
//! This crate reads ELF, COFF, PE and Mach-O files, resolves their symbols as the linker or the loader would, and
//! names the cause of each one that is left unresolved. It needs no network and no sandbox.
//!
//! # Example
//!
//! A program calls a function that its library defines, but does not export:
//!
//! ```
//! use abismith_abi::{Check, Code, Severity};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! let compile = |arguments: &[&str]| std::process::Command::new("cc").args(arguments).status();
//! std::fs::write("main.c", "int answer(void); int main(void) { return answer(); }")?;
//! std::fs::write("answer.c", "int answer(void) { return 42; }")?;
//! compile(&["-c", "main.c"])?;
//! compile(&["-shared", "-fPIC", "-fvisibility=hidden", "answer.c", "-o", "libanswer.so"])?;
//!
//! let findings = Check::new(["main.o"]).against(["libanswer.so"]).run()?;
//!
//! assert_eq!(findings.len(), 1);
//! assert_eq!((findings[0].severity, findings[0].code), (Severity::Error, Code::SymbolHidden));
//! assert_eq!(findings[0].symbols[0].name, "answer");
//! println!("{}", findings[0].message);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Stability
//!
//! The items on this page keep working in later releases, and so do the names of the finding codes. New codes and
//! fields may be added, and messages may be reworded. The modules that this documentation hides are for abismith's
//! other crates, and may change in any release.

#![warn(missing_docs)]

pub use api::{Check, InputError, check_link_command, demangle, explain_log};
#[doc(inline)]
pub use device::Backend;
#[doc(inline)]
pub use diagnose::{Code, Diagnosis, Evidence, Finding, Fix, Remark, Severity, Topic};

// From the top layer down: a module uses only those below it.
mod api;

#[doc(hidden)]
pub mod diff;

#[doc(hidden)]
pub mod inspect;

#[doc(hidden)]
pub mod implib;

#[doc(hidden)]
pub mod device;

#[doc(hidden)]
pub mod diagnose;

#[doc(hidden)]
pub mod types;

#[doc(hidden)]
pub mod binary;

#[doc(hidden)]
pub mod symbol;

#[doc(hidden)]
pub mod file_names;
