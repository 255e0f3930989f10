#include "tools/opencl/icd/runner.h"

#include <charconv>

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tb/os/process.h"
#include "tools/opencl/icd/objects.h"

namespace twinbed::opencl {
namespace {

std::string explain_access(const Image::Kernel& kernel, const TwinbedFault& fault) {
    const bool is_argument = fault.object < twinbed_most_arguments;
    const std::string object =
        is_argument ? fmt::format("its argument '{}'", kernel.arguments.at(fault.object).name)
                    : fmt::format("its array '{}'", kernel.arrays.at(fault.object - twinbed_most_arguments));
    return fmt::format("{} outside {} at {}: {} bytes at offset {}, where it has {}. Check the index and the size",
                       fault.is_store != 0 ? "writes" : "reads", object, kernel.places.at(fault.place), fault.bytes,
                       fault.offset, fault.object_size);
}

}  // namespace

Outcome Runner::run(const Image& image, const Job& job) {
    if (!socket_) {
        auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
        const Descriptor code = file_in_memory(image.code());
        std::vector<std::string> words{built("opencl/kernel-runner")};
        std::vector<std::pair<int, int>> files;
        for (const int file : {*theirs, *twin().memory_file(), *code}) {
            words.push_back(std::to_string(file));
            files.emplace_back(file, file);
        }
        child_ = start_process({.words = words, .files = files});
        socket_.emplace(std::move(ours));
    }
    Outcome outcome{};
    if (TEMP_FAILURE_RETRY(send(**socket_, &job, sizeof job, MSG_NOSIGNAL)) != sizeof job ||
        TEMP_FAILURE_RETRY(recv(**socket_, &outcome, sizeof outcome, 0)) != sizeof outcome)
        outcome.end = Outcome::End::lost;
    if (outcome.end != Outcome::End::done) stop();
    return outcome;
}

void Runner::stop() {
    if (!socket_) return;
    shutdown(**socket_, SHUT_RDWR);  // a forked child may hold it open too
    socket_.reset();
    exit_status_of(child_);
}

std::uint32_t time_limit() {
    const char* set = std::getenv("TWINBED_KERNEL_TIMEOUT");
    const std::string_view text = set && *set != 0 ? set : "60";
    std::uint32_t seconds = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
    if (error != std::errc() || end != text.end())
        throw Error{CL_INVALID_VALUE, "TWINBED_KERNEL_TIMEOUT must be whole seconds, or 0 for no limit"};
    return seconds;
}

std::string explain(const Image::Kernel& kernel, const Job& job, const Outcome& outcome) {
    std::string who = "The kernel " + kernel.design.kernel;
    if (outcome.end == Outcome::End::diverged)
        return who + " has a barrier that only some work-items of a group reach, so it would hang. Let all reach it.";
    if (outcome.end == Outcome::End::lost) return who + " has lost the process in which it ran.";
    if (outcome.end == Outcome::End::timed_out) {
        return fmt::format("{} was stopped after {} s of computing. If it does end, raise TWINBED_KERNEL_TIMEOUT.", who,
                           job.seconds);
    }
    if (kernel.design.is_ndrange)
        who += fmt::format(", in work-item ({}, {}, {}),", outcome.item[0], outcome.item[1], outcome.item[2]);
    if (outcome.end == Outcome::End::outside) return fmt::format("{} {}.", who, explain_access(kernel, outcome.fault));
    return fmt::format("{} has crashed ({}). Look for a pointer that does not come from an argument.", who,
                       strsignal(outcome.signal));
}

}  // namespace twinbed::opencl
