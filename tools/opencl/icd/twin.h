#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "models/aocl/launch.h"
#include "tools/opencl/icd/files.h"

namespace twinbed::opencl {

/// The simulated board, behind the control protocol. The twin is told what each command does and says when it ends.
/// The buffers' bytes stay on this side, where the kernels run. Its calls throw Error.
class Twin {
public:
    struct Board {
        std::string name;
        std::uint64_t memory = 0;
        int banks = 0;
        double fmax = 0;
    };

    struct Copy {
        bool to_board;
        std::uint64_t address;
        std::size_t size;
        bool aligned = true;
    };

    struct Run {
        aocl::Launch launch;
        std::string board{};  ///< that it was compiled for, if any
    };

    using Work = std::variant<std::monostate, Copy, Run>;

    /// In nanoseconds.
    struct Times {
        std::uint64_t queued;
        std::uint64_t start;
        std::uint64_t end;
    };

    /// Connects to TWINBED_SERVER, or without that starts a twin which ends with this process.
    Twin();
    ~Twin();

    const Board& board() const { return board_; }
    char* memory() const { return memory_; }
    const Descriptor& memory_file() const { return memory_file_; }

    /// Quicker than memcpy() into pages that have not been used yet.
    void store(std::uint64_t address, const void* bytes, std::size_t size);

    std::uint64_t allocate(std::size_t size, int bank);
    void free(std::uint64_t address, std::size_t size) noexcept;

    /// Returns the command's number. `after` holds those of earlier ones.
    std::int64_t enqueue(const Work& work, const std::vector<std::int64_t>& after);

    /// Lets simulated time pass until the command has ended.
    Times finish(std::int64_t command);

    void report_fault(const std::string& message);

private:
    class Link;

    std::unique_ptr<Link> link_;
    Board board_;
    Descriptor memory_file_ = file_in_memory("");
    char* memory_ = nullptr;
};

}  // namespace twinbed::opencl
