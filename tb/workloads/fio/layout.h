#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tb/workloads/fio/iolog.h"
#include "tb/workloads/fio/job.h"

namespace twinbed::fio {

class JobOptions;

/// A value that is drawn with some probability.
struct Share {
    double up_to = 0;  ///< the sum of its probability and those before it
    std::int64_t value = 0;
};

/// How one kind of I/O gets its length and offset.
struct Blocks {
    std::int64_t least = 4096;
    std::int64_t most = 4096;
    std::vector<Share> split{};  ///< if empty, any multiple of `least` up to `most`
    std::int64_t alignment = 4096;
    double randomness = 0;  ///< the probability of a random offset
};

/// How random offsets are spread.
struct Spread {
    enum class Kind { once_each, uniform, zipf, pareto, zoned };

    Kind kind = Kind::once_each;
    double shape = 0;
    std::vector<Share> zones{};  ///< each with its end, in percent of the file
};

/// The part of a file that a job uses.
struct Stretch {
    std::int64_t start = 0;
    std::int64_t length = 0;
};

struct Layout {
    enum class Mix { read, write, trim, read_write, trim_write };
    enum class Service { round_robin, sequential, random };

    bool uses(Io::Kind kind) const;

    Mix mix = Mix::read;
    double read_share = 0.5;
    PerKind<Blocks> blocks{};
    std::int64_t least_block = 0;  ///< of the kinds in use
    std::int64_t most_block = 0;
    Spread spread{};
    std::int64_t gap = 0;         ///< between sequential I/Os
    std::int64_t run_length = 1;  ///< I/Os in a row for each random offset

    std::vector<Stretch> stretches{};  ///< one for each of Job::files
    Service service = Service::round_robin;
    std::int64_t bytes_per_loop = 0;
    std::int64_t ios_per_loop = 0;  ///< 0 is no limit
    std::int64_t loops = 1;
    bool resumes = false;  ///< a loop that ends short of the files' end is continued by the next
    bool endless = false;

    std::int64_t sync_every = 0;
    bool syncs_at_end = false;
    bool verifies = false;

    std::string stream{};  ///< the name of its random numbers
    bool repeats = true;   ///< whether every loop draws the same ones

    std::shared_ptr<const Iolog> iolog{};  ///< if it is set, it replaces all of the above but `loops` and `endless`
    double time_factor = 1;
    unsigned skipped_kinds = 0;  ///< a bit for each Io::Kind
    bool redirected = false;     ///< all goes to the first file
};

/// All that does not depend on the job's files.
Layout read_layout(const JobOptions& options);

}  // namespace twinbed::fio
