#include <numeric>

#include <fmt/core.h>

#include "models/ethernet/tester.h"
#include "models/ethernet/udp.h"
#include "models/mcu/mcu.h"
#include "models/nic/rss.h"
#include "tb/bridge/control/description.h"
#include "tb/bridge/control/inbox.h"
#include "tb/bridge/control/json.h"
#include "tb/bridge/control/service.h"
#include "tb/tflite/firmware.h"
#include "tb/workloads/matmul/protocol.h"
#include "tb/workloads/mcu/gdb_server.h"
#include "tb/workloads/mcu/sizes.h"
#include "tb/workloads/traffic/capture_file.h"
#include "tests/fuzz/bench.h"
#include "tests/fuzz/targets.h"

namespace twinbed::fuzz {
namespace {

/// What a NIC, a bridge and the matrix service read of a frame.
void read_headers(std::vector<std::uint8_t> frame) {
    frame.resize(std::max<std::size_t>(frame.size(), ethernet::frame::least_size));
    nic::read_flow_key(frame);
    const std::optional<ethernet::Datagram> datagram = ethernet::read_datagram(frame);
    if (!datagram) return;
    const matmul::Format format{matmul::Dialect::v2, 64};
    if (format.fault_of_request(datagram->payload)) format.is_of_other_dialect(datagram->payload);
    ethernet::fill_checksums(frame);
    const std::span header = std::span(frame).subspan(ethernet::frame::header_size, ethernet::ip::header_size);
    require(ethernet::internet_checksum(header) == 0, "a checksum that was filled in is right");
}

class CapturedTraffic final : public ethernet::Traffic {
public:
    explicit CapturedTraffic(const std::string& path) {
        constexpr std::size_t most_frames = 16;
        CaptureFile file(path);
        while (frames_.size() < most_frames) {
            const std::optional<CaptureFile::Frame> frame = file.next(ethernet::broadcast);
            if (!frame) return;
            read_headers(frames_.emplace_back(frame->bytes.begin(), frame->bytes.end()));
        }
    }

private:
    std::optional<Frame> next() override {
        if (taken_ == frames_.size()) return std::nullopt;
        return Frame{{}, frames_[taken_++]};
    }

    std::vector<std::vector<std::uint8_t>> frames_;
    std::size_t taken_ = 0;
};

/// It takes as long as the kernel that the client has described, which may be longer than a simulation can last.
bool awaits_kernel(std::span<const std::uint8_t> body) try {
    return control::parse_message({body.begin(), body.end()}).at("do") == "aocl.finish";
} catch (const std::exception&) {
    return false;
}

void answer_request(control::Service& service, std::span<const std::uint8_t> message) {
    // Waits and polls are cut short at once, so that the simulation lasts for all inputs.
    control::Service::Call call{.request = control::decode<control::Request>(message),
                                .body = message.subspan(sizeof(control::Request)),
                                .cut_short = control::Status::timed_out};
    if (call.request.operation == control::Operation::command && awaits_kernel(call.body)) return;
    service.carry_out(call);
    require(control::decode<control::Reply>(call.answer).size + sizeof(control::Reply) == call.answer.size(),
            "a reply is as long as it says");
}

void serve_client(std::string_view bytes) {
    const std::string token = "secret";
    control::Inbox inbox(token);
    control::Service service(Bench::get());
    try {
        while (!bytes.empty()) {
            const std::size_t size = std::min(bytes.size(), inbox.room().size());
            std::copy_n(bytes.begin(), size, inbox.room().begin());
            bytes.remove_prefix(size);
            const std::optional<net::Message> request = inbox.arrived(size);
            if (!request) continue;
            answer_request(service, *request);
            inbox.note_reply();
        }
    } catch (const control::Inbox::Fault&) {
        // The client has been sent away.
    }
    service.forget(0);
}

void read_replies(const std::string& text) {
    control::read_description(text);
    control::read_findings(text);
    control::read_stall(text);
}

void read_recording(std::string_view bytes) {
    bridge::Tape tape({.replay = save("main", bytes)});
    const int channel = tape.add_channel("control");
    while (tape.next_cue(channel)) tape.note_output(channel, {}, 0, tape.take_input(channel).bytes);
    tape.close({});
}

/// Each line becomes a packet with the right checksum, unless it begins with a $ of its own, or with + or -.
class ScriptedGdb final : public net::GdbLink {
public:
    explicit ScriptedGdb(std::string_view lines) : lines_(lines) {}

private:
    bool accept() override { return true; }
    void hang_up() override { lines_ = {}; }
    bool is_readable() override { return false; }
    void put(const std::string& /*bytes*/) override {}

    std::string read_some() override {
        if (lines_.empty()) return "";
        std::string line(lines_.substr(0, lines_.find('\n')));
        lines_.remove_prefix(std::min(line.size() + 1, lines_.size()));
        if (line.find_first_of("$+-") == 0) return line;
        return fmt::format("${}#{:02x}", line, std::accumulate(line.begin(), line.end(), 0U) % 256);
    }

    std::string_view lines_;
};

/// A guest reaches nothing outside its MCU.
struct NoEnvironment final : mcu::Environment {
    bool semihost(mcu::Core& /*core*/) override { return true; }
    void serve_tohost(mcu::Core& /*core*/) override {}
    void print(mcu::Core& /*core*/, std::string_view /*text*/) override {}
};

/// Runs its first few hundred instructions.
void boot_program(mcu::Program loaded, mcu::GdbServer* debugger) {
    static NoEnvironment environment;
    static mcu::Program program;  // both must outlast the core
    Bench& bench = Bench::get();
    mcu::Mcu& mcu = *bench.models<mcu::Mcu>("mcu").front();
    const mcu::MemoryMap map = mcu.map(mcu::layout_of(loaded));
    map.require_room(loaded);
    program = std::move(loaded);
    bench.run([&] {
        mcu::Core& core = mcu.boot(Simulation::now(), program, map, environment);
        if (debugger) debugger->attach(core);
        bench.host().sleep(10_us);
        if (debugger) debugger->report_exit(0);
        core.end({mcu::Core::Ending::Why::exited});
    });
}

void serve_debugger(std::string_view lines) {
    // lui a0, 0x800; then for ever: lw a1, (a0); addi a1, a1, 1; sw a1, (a0)
    const std::vector<std::uint8_t> code{0x37, 0x05, 0x80, 0x00, 0x0C, 0x41, 0x85, 0x05, 0x0C, 0xC1, 0xED, 0xBF};
    mcu::GdbServer server(std::make_unique<ScriptedGdb>(lines));
    mcu::Program program;
    program.segments.push_back({0, std::ssize(code), code});
    boot_program(program, &server);
}

void translate_tflite(std::string_view file) {
    tflite::Target target{{0x0100'0000, 1 << 20}, {0x0180'0000, 1 << 24}};
    target.accelerator = static_cast<tflite::Accelerator>(file.size() % 4);
    tflite::Sources sources;
    tflite::translate_model(file, target, sources);
}

}  // namespace

void frames(std::string_view input) {
    CapturedTraffic traffic(save("main", input));
    Bench& bench = Bench::get();
    ethernet::Tester& tester = *bench.models<ethernet::Tester>("tester").front();
    bench.run([&] {
        tester.send(Simulation::now(), traffic);
        while (!traffic.sent.done) bench.host().sleep(20_us);
        bench.host().sleep(20_us);
    });
}

void protocols(std::string_view input) {
    if (input.starts_with("TWINBED")) return Bench::get().run([&] { serve_client(input); });
    if (input.starts_with("twinbed")) return read_recording(input);
    input.starts_with('{') ? read_replies(std::string(input)) : serve_debugger(input);
}

void firmware(std::string_view input) {
    if (!input.starts_with("\177ELF")) return translate_tflite(input);
    const mcu::ElfFile file = mcu::read_elf(save("main", input));
    require(mcu::Sizes(file, false).code >= mcu::Sizes(file, true).code, "the later columns count no less code");
    boot_program(file.program, nullptr);
}

}  // namespace twinbed::fuzz
