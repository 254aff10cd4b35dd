#![no_main]

libfuzzer_sys::fuzz_target!(init: abismith::fuzzing::init(), |data: &[u8]| abismith::fuzzing::types(data));
