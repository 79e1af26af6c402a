// Files, through plain system calls. libc's versions are cancellation points, where a thread could vanish with the
// recorder lock, and other preloaded libraries hook them. These functions set errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

// Always with O_CLOEXEC.
int system_open(const char *path, int flags);
int system_open_with_mode(const char *path, int flags, mode_t mode);
void system_close(int fd);
bool system_stat(int fd, struct stat *status);
bool system_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

// Reads at most `size` - 1 bytes and ends them with a zero. Returns their number: 0 if the file cannot be read.
size_t system_read_file(const char *path, char *buffer, size_t size);

// The same for the first line alone, without its newline.
size_t system_read_line(const char *path, char *buffer, size_t size);

// The same for a symbolic link's target.
size_t system_read_link(const char *path, char *buffer, size_t size);

// Prints one line on the program's stderr. Only for trouble that no trace can report.
__attribute__((format(printf, 1, 2))) void system_warn(const char *format, ...);
