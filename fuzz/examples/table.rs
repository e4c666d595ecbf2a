//! Text decoding, format sniffing, CSV, JSON and the detection of columns.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| chessmarro_data::fuzzing::read(b"", bytes));
