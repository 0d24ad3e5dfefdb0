/* What the C and the C++ headers share. */
#ifndef WICK_VERSION_H
#define WICK_VERSION_H

#define WICK_VERSION_MAJOR 0
#define WICK_VERSION_MINOR 1
#define WICK_VERSION_PATCH 0

#define WICK_API __attribute__((visibility("default")))

#endif
