#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <sys/types.h>

namespace twinbed::opencl {

/// An open file, which no child inherits unless it is passed on.
class File {
public:
    /// Throws std::system_error for -1.
    explicit File(int number);
    File(File&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    File& operator=(File&&) = delete;
    ~File();

    /// One that lives in memory.
    static File holding(std::string_view contents);
    static std::pair<File, File> socket_pair(int type);

    int number() const { return number_; }

private:
    int number_;
};

/// Such as "bin/aoc", in the build that this driver belongs to.
std::filesystem::path built(const std::string& name);

/// Each pair is a file of ours and the number that it has in the child. Throws std::system_error.
pid_t spawn(std::vector<std::string> command, const std::vector<std::pair<int, int>>& files);
void reap(pid_t child);

std::string read_file(const std::filesystem::path& path);

}  // namespace twinbed::opencl
