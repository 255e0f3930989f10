#include "tools/opencl/icd/twin.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tb/bridge/control/client.h"
#include "tb/bridge/control/json.h"
#include "tb/os/process.h"
#include "tools/opencl/icd/api.h"

namespace twinbed::aocl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stream, address, size, words)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Loop, place, parent, unroll, ii, accumulating_ii, latency, cause, iterations, trips)

}  // namespace twinbed::aocl

namespace twinbed::opencl {
namespace {

using control::Operation;
using nlohmann::json;

json describe(const Twin::Work& work) {
    if (const auto* copy = std::get_if<Twin::Copy>(&work)) {
        return {{"kind", copy->to_board ? "write" : "read"},
                {"address", copy->address},
                {"size", copy->size},
                {"aligned", copy->aligned}};
    }
    const auto* run = std::get_if<Twin::Run>(&work);
    if (!run) return {{"kind", "marker"}};
    const aocl::Launch& launch = run->launch;
    return {{"kind", "kernel"},
            {"board", run->board},
            {"kernel", launch.kernel},
            {"is_ndrange", launch.is_ndrange},
            {"items", launch.items},
            {"lanes", launch.lanes},
            {"fmax", std::llround(launch.fmax)},
            {"interleaved", launch.interleaved},
            {"loops", launch.loops},
            {"streams", launch.streams}};
}

}  // namespace

class Twin::Link {
public:
    Link() {
        const char* named = std::getenv("TWINBED_SERVER");
        const auto [address, token] =
            named && *named != 0 ? std::pair<std::string, std::string>(named, control::read_token("")) : borrow_twin();
        client_.emplace(net::Address::parse(address), std::chrono::seconds(30));
        call({.operation = Operation::hello}, token);
    }

    control::Answer call(control::Request request, const std::string& body = "", cl_int refused = CL_OUT_OF_RESOURCES) {
        require(client_.has_value(), CL_OUT_OF_RESOURCES);  // the reason has been given
        request.device = device;
        try {
            control::Answer answer =
                client_->call(request, {reinterpret_cast<const std::uint8_t*>(body.data()), body.size()});
            if (answer.status != control::Status::ok) throw Error{refused, {answer.body.begin(), answer.body.end()}};
            return answer;
        } catch (const control::PeerError&) {
            client_.reset();
            throw;
        }
    }

    json command(const char* name, json keys = json::object()) {
        keys["do"] = name;
        const std::string text = keys.dump(-1, ' ', false, json::error_handler_t::replace);
        return json::parse(call({.operation = Operation::command}, text).body);
    }

    std::uint16_t device = 0;

private:
    /// Returns its address and token.
    std::pair<std::string, std::string> borrow_twin() {
        auto [ours, theirs] = socket_pair(SOCK_STREAM);
        std::vector<std::string> words{built("bin/twinbed"), "opencl", "--for-icd"};
        if (const char* board = std::getenv("TWINBED_BOARD"); board && *board != 0)
            words.insert(words.end(), {"--set", std::string("board=") + board});
        // Their end closes here, so that a twin which fails to start is noticed.
        {
            const Descriptor end = std::move(theirs);
            start_process({.words = words, .files = {{*end, STDIN_FILENO}, {*end, STDOUT_FILENO}}});
        }
        std::string line;
        for (char letter = 0; TEMP_FAILURE_RETRY(read(*ours, &letter, 1)) == 1 && letter != '\n';) line += letter;
        const std::size_t space = line.find(' ');
        if (space == 0 || space == std::string::npos) throw Error{CL_DEVICE_NOT_FOUND, "no twin could be started"};
        lifeline_.emplace(std::move(ours));
        return {line.substr(0, space), line.substr(space + 1)};
    }

    std::optional<Descriptor> lifeline_;
    std::optional<control::Client> client_;
};

Twin::Twin() : link_(std::make_unique<Link>()) {
    const json board = link_->command("aocl.describe");
    link_->device = board.at("device");
    board_ = {board.at("board"), board.at("memory"), board.at("banks"), board.at("fmax")};
    void* mapped = MAP_FAILED;
    if (ftruncate(*memory_file_, static_cast<off_t>(board_.memory)) == 0)
        mapped = mmap(nullptr, board_.memory, PROT_READ | PROT_WRITE, MAP_SHARED, *memory_file_, 0);
    if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map the board's memory");
    memory_ = static_cast<char*>(mapped);
}

Twin::~Twin() { munmap(memory_, board_.memory); }

void Twin::store(std::uint64_t address, const void* bytes, std::size_t size) {
    const auto done = std::max<ssize_t>(pwrite(*memory_file_, bytes, size, static_cast<off_t>(address)), 0);
    std::memmove(memory_ + address + done, static_cast<const char*>(bytes) + done, size - done);
}

std::uint64_t Twin::allocate(std::size_t size, int bank) {
    const control::Request request{
        .operation = Operation::allocate, .address = static_cast<std::uint64_t>(bank), .count = size};
    const std::uint64_t address = link_->call(request, "", CL_MEM_OBJECT_ALLOCATION_FAILURE).value;
    require(address <= board_.memory - size, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return address;
}

void Twin::free(std::uint64_t address, std::size_t size) noexcept try {
    constexpr std::size_t page = 4096;
    fallocate(*memory_file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(address),
              static_cast<off_t>((size + page - 1) / page * page));
    link_->call({.operation = Operation::free, .address = address});
} catch (...) {
    // A twin that has gone holds no buffers.
}

std::int64_t Twin::enqueue(const Work& work, const std::vector<std::int64_t>& after) {
    json keys = describe(work);
    keys["after"] = after;
    return link_->command("aocl.enqueue", std::move(keys)).at("command");
}

Twin::Times Twin::finish(std::int64_t command) {
    const json times = link_->command("aocl.finish", {{"command", command}});
    const auto nanoseconds = [&](const char* key) { return (times.at(key).get<std::uint64_t>() + 500) / 1000; };
    return {nanoseconds("queued"), nanoseconds("start"), nanoseconds("end")};
}

void Twin::report_fault(const std::string& message) { link_->command("aocl.fault", {{"message", message}}); }

}  // namespace twinbed::opencl
