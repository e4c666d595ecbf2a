//! The fast reader of stored FENs, and an engine's output.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    chessmarro_data::fuzzing::fields(bytes);
    chessmarro_play::label::fuzzing::engine_output(bytes);
});
