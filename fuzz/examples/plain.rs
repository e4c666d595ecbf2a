//! Stockfish's training data.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| chessmarro_data::fuzzing::read(
    b"fen k7/8/8/8/8/8/8/K7 w - - 0 1\n",
    bytes
));
