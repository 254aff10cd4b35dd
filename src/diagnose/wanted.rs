//! Explains symbols that a log says are undefined, with no object file at hand.

use std::rc::Rc;

use super::causes::{self, Scene, missing};
use super::inputs::Inputs;
use super::runtime::Runtime;
use super::unit::{Sited, Unit, Want};
use super::{Finding, Findings, Libraries};
use crate::binary::{Binary, Cpu, Format, Kind, State, Store, Symbol, Target, WindowsToolchain};
use crate::error::Result;
use crate::symbol::{CxxName, Mangling};

pub(crate) struct Wanted {
    /// As the log gives it: mangled, or demangled.
    pub(crate) symbol: String,
    /// What a demangled `symbol` says. A mangled one needs none.
    pub(crate) name: Option<CxxName>,
    pub(crate) wanted_by: String,
    /// Where the log shows it.
    pub(crate) toolchain: Option<WindowsToolchain>,
}

/// The wanted symbols are taken to be of the same format and target as the first library.
pub(crate) fn explain(wanted: &[Wanted], libraries: &Libraries) -> Result<Vec<Finding>> {
    let store = Store::default();
    let against = Inputs::new(&store, libraries).open_all(&libraries.against)?;
    let units: Vec<Rc<Unit<'_>>> = against.iter().flat_map(|input| input.units()).cloned().collect();
    let any = Binary::new(Format::Elf, Kind::Object, Target::new(Cpu::Any, 64));
    let model = units.first().map_or(&any, |unit| &unit.binary);

    let want = |wanted: &Wanted| {
        let symbol = Symbol::new(store.keep(wanted.symbol.clone()), State::Undefined);
        let name = wanted.name.clone().or_else(|| CxxName::parse(symbol.name));
        let by_mangling = name.as_ref().filter(|_| model.format == Format::Coff).map(|name| match name.mangling {
            Mangling::Itanium => WindowsToolchain::Mingw,
            Mangling::Microsoft => WindowsToolchain::Msvc,
        });
        let mut binary = Binary::new(model.format, Kind::Object, model.target.clone());
        (binary.windows_toolchain, binary.symbols) = (wanted.toolchain.or(by_mangling), vec![symbol]);
        Want { site: Sited::new(&Unit::new(wanted.wanted_by.as_str().into(), None, binary), &symbol), name }
    };
    let wants: Vec<Want<'_>> = wanted.iter().map(want).collect();
    let Some(consumer) = wants.first().map(|want| Rc::clone(&want.unit)) else { return Ok(Vec::new()) };
    // The link has failed on these, so nothing is taken as present.
    let runtime = Runtime::for_link(&consumer, std::slice::from_ref(&consumer), &units).complete();
    let scene = Scene { consumer: &consumer, runtime: &runtime, units: &units, used: Default::default() };
    let mut findings = Findings::default();
    missing::report(&causes::explain(wants, &scene, &mut findings), false, &mut findings);
    Ok(findings.into_sorted())
}
