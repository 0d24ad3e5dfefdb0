// A library that the system's loader does not know, for the tests of the search for NVIDIA's.
extern "C" [[gnu::visibility("default")]] const int wick_stand_in = 1;
