//! The arithmetic of networks, for each instruction set.
