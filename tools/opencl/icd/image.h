#pragma once

#include <string_view>

#include "models/aocl/launch.h"
#include "tools/opencl/runner/messages.h"

namespace twinbed::opencl {

/// An .aocx of twinbed's aoc, which tools/opencl/twinbed_aoc/program.py writes.
struct Image {
    struct Argument {
        std::string name;
        std::string type;
        std::string qualifiers;
        std::string space;  ///< private, global, constant or local
        std::size_t size = 0;
    };

    struct Kernel {
        aocl::Launch design;  ///< without anything counted
        std::vector<Argument> arguments;
        bool has_barriers = false;
        Range required_size{};
        std::uint64_t private_bytes = 0;
        std::uint64_t local_bytes = 0;
        std::vector<std::string> arrays;  ///< both as a fault numbers them
        std::vector<std::string> places;
    };

    /// Throws Error, with the reason why these bytes are no such file.
    explicit Image(std::string file);

    std::string_view code() const { return std::string_view(bytes).substr(code_start); }

    std::string bytes;
    std::size_t code_start = 0;
    std::string board;
    std::vector<Kernel> kernels;
};

}  // namespace twinbed::opencl
