// What POSIX leaves out. linux/ and darwin/ each define these.
#pragma once

#include <cstdint>
#include <string>

namespace wick::os {

void ask_for_huge_pages(void* pages, std::int64_t bytes);

/// Opens a new file for writing that has no name yet. Returns -1 if the system cannot.
int open_unnamed(const std::string& folder);

/// Returns false, and sets `errno`, if the file has no name and cannot be given this one.
bool name_if_unnamed(int descriptor, const std::string& path);

/// Gives an open file the access control list of the one at `path`, as far as this user may.
void copy_access_list(const std::string& path, int descriptor);

/// Returns false, and sets `errno`, if the file's bytes may not outlast a power cut.
bool flush_to_disk(int descriptor);

/// Atomically gives each of two files the other's name. Returns false if the file system cannot.
bool exchange_names(const std::string& first, const std::string& second);

/// The home folder of this process's user in the system's list of accounts, or else empty.
std::string account_home();

}  // namespace wick::os
