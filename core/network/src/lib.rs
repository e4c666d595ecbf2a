//! A network as a graph, its native runtime, and the traits that back ends implement.
