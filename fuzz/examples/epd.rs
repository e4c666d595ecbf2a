//! EPD operations and FENs as people write them.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| chessmarro_data::fuzzing::read(
    b"k7/8/8/8/8/8/8/K7 w - - bm Kb1;\n",
    bytes
));
