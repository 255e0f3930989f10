#pragma once

#include "models/core/param.h"

namespace twinbed::nvme {

/// What pcopybw is asked to do, by the step's settings and then by a command line of the original.
class PcopybwOptions : Pinned {
public:
    static constexpr int most_pairs = 8;

    struct Values {
        std::int64_t pairs;
        std::int64_t size;
        std::int64_t copy_size;
        std::int64_t offset;
        std::int64_t reads;
        std::int64_t writes;
        bool check;
    };

    explicit PcopybwOptions(Scope* step) : step_(step) {}

    /// With the original's replacements for 0 and for too many pairs. Throws InputError where it would reject them.
    Values read() const;

    /// The setting that is to blame for a bad value: the command line if there is one, or else that which has the
    /// value.
    const Parameter& blame_pairs() const { return blame(pairs_); }
    const Parameter& blame_size() const { return blame(size_); }

private:
    const Parameter& blame(const Parameter& setting) const { return args_->empty() ? setting : args_; }
    void apply_command_line(Values& values) const;
    void apply(char letter, const std::string& number, Values& values) const;
    [[noreturn]] void refuse_option(const std::string& word) const;

    Scope* step_;
    Param<int> pairs_{step_, "pairs", 1, "-d: pairs of a GPU and an SSD; 0 means 1, and more than 8 means 8",
                      between(0, 1'000'000)};
    Param<Bytes> size_{step_, "size", 128_KiB, "-s: size of each GPU's buffer", between(0_B, 16'384_GiB)};
    Param<Bytes> copy_size_{step_, "copy_size", 0_B, "-c: bytes of each copy; 0 means the size",
                            between(0_B, 16'384_GiB)};
    Param<Bytes> offset_{step_, "offset", 0_B, "-o: where in the GPU's buffer they go", between(0_B, 16'384_GiB)};
    Param<int> reads_{step_, "file_reads", 10'000, "-w: copies of each phase that reads the file; 0 means 1,000",
                      between(0, 1'000'000'000)};
    Param<int> writes_{step_, "file_writes", 100, "-r: copies of each phase that writes it; 0 means 100",
                       between(0, 1'000'000'000)};
    Param<bool> check_{step_, "check", true, "Whether the data is checked, which -n turns off"};
    Param<std::string> args_{
        step_, "args", "", "A command line of the original, such as '-m 4 -w 100 -n'. It wins over the other settings"};
};

}  // namespace twinbed::nvme
