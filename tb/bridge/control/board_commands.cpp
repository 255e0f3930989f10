#include "tb/bridge/control/board_commands.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/workloads/aocl/report.h"

namespace twinbed::control {
namespace {

constexpr std::int64_t largest_count = 1LL << 50;

std::int64_t number_in(const Json& value, const char* what, std::int64_t least, std::int64_t most = largest_count) {
    if (value.is_number_integer() && value >= least && value <= most) return value;
    throw InputError(fmt::format("'{}' must be a whole number from {} to {}", what, least, most));
}

std::int64_t number_at(const Json& object, const char* key, std::int64_t least, std::int64_t most = largest_count) {
    return number_in(object.at(key), key, least, most);
}

std::string text_at(const Json& object, const char* key) { return printable(object.at(key).get<std::string>()); }

/// The buffer's address and size.
aocl::Stream range_in(const Json& object, aocl::Board& board) {
    const aocl::Stream range{static_cast<std::uint64_t>(number_at(object, "address", 0)), number_at(object, "size", 1)};
    if (board.ddr().holds(range.address, range.size)) return range;
    throw InputError(fmt::format("{} bytes at {:#x} are not inside one buffer", range.size, range.address));
}

aocl::Loop loop_in(const Json& loop, std::int64_t earlier_loops) {
    constexpr std::int64_t most_cycles = 1 << 30;
    const std::int64_t iterations = number_at(loop, "iterations", 0);
    return {text_at(loop, "place"),
            static_cast<int>(number_at(loop, "parent", -1, earlier_loops - 1)),
            number_at(loop, "unroll", 1),
            number_at(loop, "ii", 1, most_cycles),
            number_at(loop, "accumulating_ii", 1, most_cycles),
            number_at(loop, "latency", 1, most_cycles),
            text_at(loop, "cause"),
            iterations,
            number_at(loop, "trips", 0, iterations)};
}

aocl::Launch launch_in(const Json& command, aocl::Board& board) {
    aocl::Launch launch{text_at(command, "kernel"),
                        command.at("is_ndrange"),
                        number_at(command, "items", 1),
                        number_at(command, "lanes", 1, 1 << 20),
                        static_cast<double>(number_at(command, "fmax", 0, 2'000'000'000)),
                        command.at("interleaved")};
    // The name goes into waveforms and timelines as it is.
    const auto is_plain = [](char letter) { return letter == '_' || std::isalnum(letter) != 0; };
    std::ranges::replace_if(launch.kernel, std::not_fn(is_plain), '_');
    if (launch.kernel.empty()) throw InputError("a kernel needs a name");
    for (const Json& loop : command.at("loops")) launch.loops.push_back(loop_in(loop, std::ssize(launch.loops)));
    for (const Json& stream : command.at("streams"))
        launch.streams.emplace_back(range_in(stream, board)).words = number_at(stream, "words", 0);
    if (const std::string meant = printable(command.value("board", ""));
        !meant.empty() && meant != board.board_name()) {
        board.other_board.raise(Simulation::now(), [&] {
            return fmt::format("{} was compiled for {}, and is timed on {}. Choose the board with --set board=NAME.",
                               launch.kernel, meant, board.board_name());
        });
    }
    return launch;
}

std::int64_t enqueue_on(aocl::Runtime& runtime, const Json& command) {
    aocl::Board& board = runtime.board();
    aocl::Runtime::After after;
    for (const Json& number : command.at("after")) after.push_back(number_in(number, "after", 1, board.enqueued()));
    const std::string kind = command.at("kind");
    if (kind == "marker") return runtime.enqueue_marker(after);
    if (kind == "kernel") return runtime.enqueue_kernel(launch_in(command, board), after);
    if (kind != "write" && kind != "read") throw InputError("'kind' must be write, read, kernel or marker");
    const aocl::Stream range = range_in(command, board);
    if (!command.value("aligned", true)) {
        board.unaligned.raise(Simulation::now(), [] {
            return "A copy's host pointer or offset is no multiple of 64 bytes. A real board then copies without DMA, "
                   "which is slower than shown here. Allocate with posix_memalign().";
        });
    }
    return runtime.enqueue_copy(kind == "write", range.address, range.size, after);
}

Json describe_board(Lab& lab, aocl::Runtime& runtime) {
    aocl::Board& board = runtime.board();
    const std::vector<Device*> devices = lab.devices();
    return {{"device", std::ranges::find(devices, &runtime) - devices.begin()},
            {"board", board.board_name()},
            {"memory", board.ddr().size()},
            {"banks", board.ddr().banks()},
            {"fmax", board.pipelines().fmax().value}};
}

}  // namespace

Json run_board_command(Lab& lab, const std::string& name, const Json& command) {
    aocl::Runtime* runtime = aocl::find_runtime(lab);
    if (!runtime) throw InputError("this platform has no OpenCL board; serve aocl-host");
    aocl::Board& board = runtime->board();
    if (name == "aocl.describe") return describe_board(lab, *runtime);
    if (name == "aocl.enqueue") return {{"command", enqueue_on(*runtime, command)}};
    if (name == "aocl.fault") {
        lab.fail("kernel-fault", board.path(), text_at(command, "message"));
        return Json::object();
    }
    if (name != "aocl.finish") throw InputError(fmt::format("there is no command '{}'", printable(name)));
    const std::int64_t number = number_at(command, "command", 1, board.enqueued());
    if (!runtime->finish(number)) throw InputError("the run is being ended");
    const aocl::Board::Times& times = board.times(number);
    return {{"queued", times.queued.ps}, {"start", times.start.ps}, {"end", times.end.ps}};
}

}  // namespace twinbed::control
