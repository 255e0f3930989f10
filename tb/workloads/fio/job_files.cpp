#include "tb/workloads/fio/job_files.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/os/text_file.h"
#include "tb/workloads/fio/values.h"

namespace twinbed::fio {
namespace {

constexpr std::int64_t most_file_uses = 262'144;

/// Names between colons, in which \: is a colon.
std::vector<std::string> listed_names(const JobOptions& options, const std::string& option) {
    std::vector<std::string> names;
    for (const std::string& name : split_at(replace_all(options.text(option), "\\:", "\n"), ":")) {
        if (!name.empty()) names.push_back(replace_all(name, "\n", ":"));
    }
    if (names.empty() && options.has(option)) options.refuse(option, "it names nothing; give a name");
    return names;
}

std::vector<File> named_files(const JobOptions& options, const Job& job) {
    std::vector<std::string> names = listed_names(options, "filename");
    if (names.empty()) {
        std::string format = options.text("filename_format", "$jobname.$jobnum.$filenum");
        format = replace_all(replace_all(format, "$jobname", job.name), "$jobnum", std::to_string(job.copy));
        if (format.size() > longest_file_name)
            options.refuse("filename_format", "the names are too long; shorten them");
        const std::int64_t count = options.number("nrfiles", 1, 1, most_job_files);
        for (int index = 0; index < count; ++index)
            names.push_back(replace_all(format, "$filenum", std::to_string(index)));
    } else if (options.number("nrfiles", 0, 1, most_job_files) > std::ssize(names)) {
        options.note("nrfiles", "nrfiles is ignored: filename lists the files.");
    }
    const std::vector<std::string> directories = listed_names(options, "directory");
    std::vector<File> files;
    for (std::string& name : names) {
        if (name == "-") options.refuse("filename", "standard input and output are not modelled; name a file");
        if (!directories.empty() && !names_device(name))
            name.insert(0, directories[job.copy % directories.size()] + "/");
        if (name.size() > longest_file_name)
            options.refuse("filename", "with its directory, a name has more than 1,024 characters; shorten it");
        files.push_back({std::filesystem::path(name).lexically_normal().string(), names_device(name), 0});
    }
    return files;
}

std::optional<double> percentage_in(const JobOptions& options, const std::string& name) {
    return located_at(options.where(name), [&] { return parse_percentage(options.text(name)); });
}

/// An option that is a number of bytes, or a percentage of `whole`. It is 0 if it is not given.
std::int64_t bytes_in(const JobOptions& options, const std::string& name, std::int64_t whole) {
    const std::optional<double> percentage = percentage_in(options, name);
    if (!percentage) return options.number(name, 0);
    return static_cast<std::int64_t>(std::min<long double>(whole / 100.0L * *percentage + 0.001L, largest_number));
}

std::int64_t start_in(const JobOptions& options, int copy, std::int64_t whole, std::int64_t least_block) {
    const std::int64_t increment = bytes_in(options, "offset_increment", whole);
    if (copy > 0 && increment > largest_number / copy)
        options.refuse("offset_increment", "it is too large; use a smaller one");
    const std::int64_t start = bytes_in(options, "offset", whole) + increment * copy;
    if (!percentage_in(options, "offset") && !percentage_in(options, "offset_increment")) return start;
    const std::int64_t asked = options.number("offset_align", 0);
    const std::int64_t alignment = asked > 0 ? asked : least_block;
    return (start + alignment - 1) / alignment * alignment;
}

unsigned skipped_kinds_in(const JobOptions& options) {
    static const std::map<std::string, unsigned> bits{{"read", 1}, {"write", 2}, {"trim", 4}, {"sync", 8}};
    if (!options.has("replay_skip")) return 0;
    unsigned skipped = 0;
    for (const std::string& kind : split_at(options.text("replay_skip"), ",")) {
        if (!bits.contains(kind))
            options.refuse("replay_skip", "unknown kind " + excerpt(kind) + "; choose from: read, write, trim, sync");
        skipped |= bits.at(kind);
    }
    return skipped;
}

}  // namespace

void JobFiles::assign(const JobOptions& options, Job& job, Layout& layout) {
    if (options.has("read_iolog")) {
        assign_iolog(options, job, layout);
    } else {
        assign_stretches(options, job, layout);
    }
    uses_ += std::ssize(job.files);
    // Copies have as many files as their first, unless each has its own trace.
    const std::int64_t alike = job.copy > 0 || layout.iolog ? 0 : options.number("numjobs", 1) - 1;
    if (uses_ + alike * std::ssize(job.files) > most_file_uses)
        options.refuse("nrfiles", "the jobs have more than 262,144 files together; use fewer");
    for (const File& file : job.files) {
        if (file.is_device) continue;
        std::int64_t& size = sizes_[file.name];
        bytes_ += std::max(size, file.size) - size;
        size = std::max(size, file.size);
        if (bytes_ > device_size_) {
            options.refuse("size", fmt::format("the files need more than the drive's {} bytes; make them smaller",
                                               group_digits(device_size_)));
        }
    }
}

void JobFiles::assign_stretches(const JobOptions& options, Job& job, Layout& layout) const {
    job.files = named_files(options, job);
    const auto lacks = [&](const char* name) { return !options.has(name); };
    if (lacks("filename") && lacks("filesize") && job.files.size() == 1 && whole_size(options, job.files[0]) == 0 &&
        (lacks("size") || percentage_in(options, "size"))) {
        job.files = {{"/dev/nvme0n1", true, 0}};
        options.note("filename", "The job has no filename and no size in bytes, so it uses the whole drive.");
    }
    std::int64_t total = 0;
    for (File& file : job.files) {
        const Stretch stretch = stretch_of(options, job, file, layout.least_block);
        if (stretch.length < layout.most_block) {
            options.refuse("size", fmt::format("the job has {} bytes of {}, less than its block of {}; give it more",
                                               group_digits(std::max<std::int64_t>(stretch.length, 0)),
                                               excerpt(file.name), group_digits(layout.most_block)));
        }
        file.size = stretch.start + stretch.length;
        layout.stretches.push_back(stretch);
        total = std::min(total + stretch.length / layout.least_block * layout.least_block, largest_number);
    }
    const std::int64_t asked = bytes_in(options, "io_size", total);
    layout.bytes_per_loop = asked > 0 ? asked : total;
    layout.resumes = layout.ios_per_loop > 0 || layout.bytes_per_loop < total;
    job.largest_io = layout.most_block;
}

/// What the file measures whatever `size` says, or 0.
std::int64_t JobFiles::whole_size(const JobOptions& options, const File& file) const {
    if (options.has("filesize")) {
        const std::vector<std::string> ends = split_at(options.text("filesize"), "-:");
        if (ends.front() != ends.back()) options.refuse("filesize", "a range of sizes is not modelled; give one size");
        return options.amount("filesize", ends[0], 1, largest_number);
    }
    if (file.is_device) return device_size_;
    const auto earlier = sizes_.find(file.name);
    return earlier == sizes_.end() ? 0 : earlier->second;
}

Stretch JobFiles::stretch_of(const JobOptions& options, const Job& job, const File& file,
                             std::int64_t least_block) const {
    const std::int64_t whole = whole_size(options, file);
    const std::int64_t sharers = percentage_in(options, "size") ? 1 : std::ssize(job.files);
    const std::int64_t size = bytes_in(options, "size", whole);
    if (size == 0 && whole == 0)
        options.refuse("size", excerpt(file.name) + " is not a device and has no size; give size in bytes");
    // Files that share the size get whole blocks.
    std::int64_t length = sharers > 1 ? size / sharers / least_block * least_block : size;
    const std::int64_t start = start_in(options, job.copy, whole > 0 ? whole : length, least_block);
    if (size == 0) length = whole - start;
    if (options.has("filesize")) length = std::min(length, whole - start);
    if (start >= device_size_ || start + length > device_size_) {
        const char* culprit = start >= device_size_ ? "offset" : "size";
        options.refuse(
            culprit,
            fmt::format("the job reaches byte {}, beyond the drive's {}; make it smaller or use a larger drive",
                        group_digits(start + std::max<std::int64_t>(length, 0)), group_digits(device_size_)));
    }
    return {start, length};
}

void JobFiles::assign_iolog(const JobOptions& options, Job& job, Layout& layout) {
    const Location where = options.where("read_iolog");
    const std::vector<std::string> names = listed_names(options, "read_iolog");
    if (names.size() > 1 && job.copy >= std::ssize(names))
        options.refuse("read_iolog", "there are fewer traces than numjobs; list one for each");
    if (layout.verifies) options.refuse("verify", "it is not modelled for a trace; remove it");
    if (layout.ios_per_loop > 0)
        options.refuse("number_ios", "it is not modelled for a trace; shorten the trace instead");
    if (layout.syncs_at_end) options.refuse("end_fsync", "it is not modelled for a trace; end the trace with a sync");
    for (const std::string name : {"rw", "bs", "size", "io_size", "offset", "filename", "directory", "fsync",
                                   "fdatasync", "verify", "end_fsync"}) {
        if (options.has(name)) options.note(name, name + " is ignored by a job that replays a trace.");
    }

    const std::filesystem::path path = find_named_file(names[job.copy % names.size()], where.file);
    std::shared_ptr<const Iolog>& iolog = iologs_[path.lexically_normal().string()];
    if (!iolog) iolog = std::make_shared<Iolog>(located_at(where, [&] { return read_iolog(path, device_size_); }));
    layout.iolog = iolog;
    layout.skipped_kinds = skipped_kinds_in(options);
    if ((iolog->kinds & ~layout.skipped_kinds & 7U) == 0)
        options.refuse("read_iolog", "the trace has no read, write or trim to replay; check it");
    const double speed = options.number("replay_time_scale", 100, 1) / 100.0;
    layout.time_factor = options.flag("replay_no_stall") ? 0 : 1 / speed;
    if (iolog->first_wait > 0 && layout.time_factor > 0) {
        options.note("read_iolog",
                     "The trace's wait counts microseconds from the previous wait, as fio's manual says; fio 3.33 "
                     "itself counts milliseconds from the start.");
    }

    job.largest_io = iolog->largest_io;
    job.files = iolog->files;
    layout.redirected = options.has("replay_redirect");
    if (layout.redirected) {
        const std::string name = options.text("replay_redirect");
        const std::int64_t size = std::ranges::max(iolog->files, {}, &File::size).size;
        job.files = {{name, names_device(name), size}};
    }
}

}  // namespace twinbed::fio
