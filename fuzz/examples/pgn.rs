//! The PGN lexer, tags, comments and move notation.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| chessmarro_data::fuzzing::read(b"[Event \"?\"]\n", bytes));
