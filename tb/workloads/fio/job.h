#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/core/error.h"
#include "models/core/time.h"

// What a fio job file asks for, with every default and percentage worked out.

namespace twinbed::fio {

/// One thing that a job does.
struct Io {
    enum class Kind { read, write, trim, sync };

    Kind kind = Kind::read;
    int file = 0;  ///< in Job::files
    std::int64_t offset = 0;
    std::int64_t length = 0;
    Time due{};                ///< from a trace: it is not issued sooner than this after the job's start
    bool verifies = false;     ///< a read that checks what the job has written here
    bool begins_pass = false;  ///< the first of a loop, or of another turn round its file
};

/// For reads, writes and trims, in the order of Io::Kind.
template <class T>
using PerKind = std::array<T, 3>;

struct File {
    std::string name;        ///< with its directory. Jobs that give the same name share the file
    bool is_device = false;  ///< such as /dev/nvme0n1, which is a whole drive
    std::int64_t size = 0;   ///< the end of what the job touches
};

/// Where and in which order a job reads and writes. Only Pattern looks inside.
struct Layout;

/// One thread. A section with numjobs becomes several.
struct Job {
    enum class Engine {
        sync,        ///< one call at a time
        async,       ///< libaio and io_uring
        spdk,        ///< a driver in user space, which polls
        gpu_direct,  ///< libcufile with cuda_io=cufile
        gpu_bounce,  ///< libcufile with cuda_io=posix
    };

    std::string name;
    int copy = 0;  ///< which of its section's numjobs it is
    Location where;
    std::vector<File> files;
    std::shared_ptr<const Layout> layout;
    std::int64_t largest_io = 0;

    Engine engine = Engine::sync;
    bool direct = false;
    bool polls = false;          ///< hipri
    bool without_calls = false;  ///< sqthread_poll
    bool synchronous = false;    ///< sync=1: a write returns when it is durable
    bool invalidates = true;
    bool sequential_hint = false;    ///< whether the kernel may read ahead, by fadvise_hint and the pattern
    int gpu = 0;                     ///< its entry of gpu_dev_ids
    std::int64_t buffer_offset = 0;  ///< from a page boundary, by iomem_align

    int depth = 1;  ///< 1 wherever the engine ignores iodepth
    int depth_low = 1;
    int batch = 1;  ///< iodepth_batch_submit
    int reap_least = 1;
    int reap_most = 1;

    Time start_delay{};
    Time ramp_time{};
    Time runtime = Time::never();        ///< after the ramp
    PerKind<double> bytes_per_second{};  ///< 0 is no limit
    PerKind<double> ios_per_second{};
    bool poisson = false;
    Time think_time{};
    int think_blocks = 1;

    int stage = 0;            ///< it starts when all jobs of earlier stages have ended; stonewall begins one
    std::string waits_for{};  ///< the name of earlier jobs
    bool ends_all = false;    ///< exitall: its end ends the jobs of its group
    int group = 0;
    bool group_reporting = false;
    PerKind<bool> continues_on_error{};
    bool continues_on_mismatch = false;
    bool verifies = false;            ///< whether its writes are to be recognised later
    std::vector<double> percentiles;  ///< to report
    bool logs = false;                ///< write_iolog
};

/// Something in a job file that was ignored, or that the user should know.
struct Note {
    Location where;
    std::string text;  ///< a whole sentence, which names the option
};

struct Plan {
    std::vector<Job> jobs;
    std::vector<Note> notes;
};

/// What the jobs will run on.
struct Target {
    std::int64_t device_size = 0;
    int cores = 0;            ///< for $ncpus
    std::int64_t memory = 0;  ///< for $mb_memory
};

struct Source {
    std::filesystem::path file{};  ///< a job file, or a bare iolog
    std::string text{};            ///< a job file's contents, if there is no file
    Location text_where{};
    std::string options{};  ///< such as "runtime=1 --iodepth=4", which win over those of every job
    Location options_where{};
};

/// Throws InputError, with the file and the line.
Plan read_plan(const Source& source, const Target& target);

/// A job's I/Os, in order. It is endless for a job that is time_based.
class Pattern {
public:
    /// It draws from a random stream of the job's own.
    explicit Pattern(const Job& job);
    ~Pattern();

    /// Empty at the end.
    std::optional<Io> next();

    /// The job's time is up. Only the syncs that it ends with remain.
    void cut_short();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace twinbed::fio
