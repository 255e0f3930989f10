// Runs the kernels of one program for the ICD, so that one which crashes or never ends does not take the host with it.
// Its arguments are three open files: a socket to the ICD, the board's memory, and the program's code.

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include <dlfcn.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/opencl/runner/work_items.h"

namespace twinbed::opencl {
namespace {

int icd = -1;
TwinbedState* shared = nullptr;
Outcome outcome;

void report(Outcome::End end) {
    outcome.end = end;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        outcome.item[axis] =
            shared->global_offset[axis] + shared->group_id[axis] * shared->local_size[axis] + shared->local_id[axis];
    }
    for (std::size_t number = 0; number < twinbed_most_loops; ++number) outcome.loops[number] = shared->loops[number];
    for (std::size_t number = 0; number < shared->arguments; ++number)
        outcome.words[number] = {shared->regions[number].words[0], shared->regions[number].words[1]};
    send(icd, &outcome, sizeof outcome, MSG_NOSIGNAL);
    if (end != Outcome::End::done) _exit(0);
}

void report_fault(const TwinbedFault* fault) {
    static_cast<void>(std::fflush(stdout));
    outcome.fault = *fault;
    report(Outcome::End::outside);
}

void catch_signals() {
    static std::array<char, 1 << 16> spare_stack;
    const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
    sigaltstack(&stack, nullptr);
    struct sigaction action {};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = [](int number) {
        outcome.signal = number;
        report(number == SIGALRM ? Outcome::End::timed_out : Outcome::End::signal);
    };
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGALRM}) sigaction(number, &action, nullptr);
}

/// Even in the middle of an endless kernel.
void end_with_the_host() {
    std::thread([] {
        pollfd watched{icd, POLLRDHUP, 0};
        while (poll(&watched, 1, -1) < 0) continue;
        _exit(0);
    }).detach();
}

/// Room that is aligned for any type of OpenCL C.
struct alignas(128) Aligned {
    std::array<char, 128> bytes;
};

void run(const Job& job, void* program) {
    std::vector<std::vector<Aligned>> storage(job.argument_count);
    std::vector<void*> arguments(job.argument_count);
    for (std::size_t number = 0; number < job.argument_count; ++number) {
        const Job::Argument& argument = job.arguments[number];
        TwinbedRegion& region = shared->regions[number] = {};
        if (argument.space != Space::global) storage[number].resize(argument.size / sizeof(Aligned) + 1);
        char* const own = reinterpret_cast<char*>(storage[number].data());
        if (argument.space == Space::value) {
            arguments[number] = std::memcpy(own, &job.values[argument.offset], argument.size);
            continue;
        }
        if (argument.size > 0)
            region.base = argument.space == Space::local ? own : shared->board_memory + argument.offset;
        region.size = argument.size;
        arguments[number] = static_cast<void*>(&region.base);
    }
    std::ranges::fill(shared->loops, TwinbedLoop{});
    std::ranges::copy(job.global_offset, shared->global_offset);
    std::ranges::copy(job.global_size, shared->global_size);
    std::ranges::copy(job.local_size, shared->local_size);
    shared->dimensions = job.dimensions;
    shared->arguments = job.argument_count;

    const auto entry =
        reinterpret_cast<KernelEntry>(dlsym(program, ("twinbed_entry_" + std::to_string(job.kernel)).c_str()));
    alarm(job.seconds);
    const bool together = run_work_items(job, *shared, entry, arguments.data());
    alarm(0);
    static_cast<void>(std::signal(SIGINT, SIG_IGN));
    static_cast<void>(std::fflush(stdout));
    report(together ? Outcome::End::done : Outcome::End::diverged);
}

int serve(int memory, const std::string& code) {
    void* program = dlopen(("/proc/self/fd/" + code).c_str(), RTLD_NOW);
    shared = program ? static_cast<TwinbedState*>(dlsym(program, "twinbed_state")) : nullptr;
    if (!shared) return static_cast<void>(std::fprintf(stderr, "twinbed: cannot load a program: %s\n", dlerror())), 1;
    shared->fault = report_fault;
    shared->board_memory_size = lseek(memory, 0, SEEK_END);
    void* mapped = mmap(nullptr, shared->board_memory_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (mapped == MAP_FAILED) return std::perror("twinbed: cannot map the board's memory"), 1;
    shared->board_memory = static_cast<char*>(mapped);
    catch_signals();
    end_with_the_host();
    static Job job;
    // Ctrl-C stops a kernel that is running. A host that catches it between two kernels can go on.
    const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
    while (recv(icd, &job, sizeof job, 0) == sizeof job) {
        static_cast<void>(std::signal(SIGINT, on_interrupt));
        run(job, program);
    }
    return 0;
}

}  // namespace
}  // namespace twinbed::opencl

int main(int count, char** words) {
    if (count != 4) return static_cast<void>(std::fputs("Only twinbed's OpenCL driver starts this.\n", stderr)), 2;
    twinbed::opencl::icd = std::stoi(words[1]);
    return twinbed::opencl::serve(std::stoi(words[2]), words[3]);
}
