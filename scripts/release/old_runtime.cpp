// What GCC 12's headers call, and the C and C++ libraries of manylinux 2.28 lack.

#include <new>
#include <sstream>

// Never claiming to be the only thread is always right.
extern "C" {
char __libc_single_threaded = 0;
}

namespace std {
void __throw_bad_array_new_length() { throw bad_array_new_length(); }
}

template std::basic_ostringstream<char>::basic_ostringstream();
