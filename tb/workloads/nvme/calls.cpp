#include <fmt/core.h>

#include "models/gpu/gpu.h"
#include "tb/workloads/nvme/caller.h"

// Steps that make one call, or send one command.

namespace twinbed::nvme {
namespace {

constexpr std::int64_t largest_word = 0xFFFF'FFFF;
constexpr std::int64_t largest_address = std::int64_t{1} << 52;

class DriveStep : public Measurement {
public:
    using Measurement::Measurement;

protected:
    void attach() {
        drive = &Drive::of(*lab, lab->model<Ssd>(ssd, "SSD"));
        thread = std::make_unique<Thread>(lab->host(), drive->machine(), "io");
        caller = std::make_unique<Caller>(*thread, *drive, *completion == "poll");
    }

    /// The bytes of the buffer that there are from `skip` on.
    std::int64_t room() const {
        const std::int64_t size = buffer_name.blamed_for([&] { return lab->buffer(*buffer_name).size; });
        if (*skip >= size) skip.refuse(fmt::format("the buffer has only {} bytes; skip fewer", size));
        return size - *skip;
    }

    std::uint64_t bus_address() const {
        const NamedBuffer& buffer = lab->buffer(*buffer_name);
        if (drive->reaches(*buffer.device)) return buffer.address + *skip;
        for (gpu::Gpu* gpu : lab->models<gpu::Gpu>(buffer.device->metadata().name)) {
            if (&gpu->endpoint().root() == &drive->machine().root())
                return gpu->map({&gpu->memory(), buffer.address, buffer.size}, "the buffer") + *skip;
        }
        buffer_name.refuse(
            fmt::format("{} has no peer-to-peer route to the buffer on {}; put that on {} or on one of its GPUs", *ssd,
                        buffer.device->metadata().name, drive->machine().path()));
    }

    /// A later step of the kind replaces it, unless it has another prefix.
    static void share(std::initializer_list<Metric*> metrics) {
        for (Metric* one : metrics) one->replaceable = true;
    }

    Param<std::string> ssd{this, "ssd", "ssd", "The drive"};
    Param<std::string> buffer_name{this, "buffer", "", "The buffer for the data, on the host or on a GPU"};
    Param<Bytes> skip{this, "skip", 0_B, "Where in the buffer the data starts", between(0_B, 8_GiB)};
    Param<std::string> completion{this, "completion", "interrupt", "How the thread learns of it",
                                  one_of({"interrupt", "poll"})};
    Drive* drive = nullptr;
    std::unique_ptr<Thread> thread;
    std::unique_ptr<Caller> caller;
};

class OneCall final : public DriveStep {
public:
    using DriveStep::DriveStep;

private:
    inline static const std::vector<std::string> operations{"read", "write", "trim", "zero",
                                                            "sync"};  // as Request::Kind has them

    Param<std::string> op{this, "op", "read", "What it does", one_of(operations)};
    Param<std::string> name{this, "name", "", "A file on the drive; without one, the drive itself"};
    Param<Bytes> offset{this, "offset", 0_B, "Where in that", between(0_B, 262'144_GiB)};
    Param<Bytes> size{this, "size", 0_B, "How many bytes; by default the rest of the buffer",
                      between(0_B, 262'144_GiB)};
    Param<bool> durable{this, "durable", false, "Whether a write returns only when it cannot be lost, as with O_DSYNC"};
    Param<bool> pinnable{this, "pinnable", true,
                         "Whether the kernel can pin the buffer. A GPU's needs a driver for that"};

    Metric time = metric("io.time", Unit::time, "Of the call");
    Metric bytes = metric("io.bytes", Unit::size, "What it moved");
    Metric error = metric("io.errno", Unit::count, "Its errno, or 0");
    Finding failure{&add_part("io"), "io-error", "A call failed, or moved less than it was asked to"};
    Call call;

    void prepare() override {
        attach();
        share({&time, &bytes, &error});
        call = {static_cast<Request::Kind>(std::ranges::find(operations, *op) - operations.begin()),
                nullptr,
                *offset,
                *size,
                0,
                *durable};
        if (*op == "read" || *op == "write") {
            if (buffer_name->empty()) op.refuse("a read or a write needs a 'buffer'; make one with the step 'buffer'");
            if (*size > room())
                size.refuse(fmt::format("the buffer has only {} bytes for this; make it larger", room()));
            if (*size == 0) call.size = room();
            call.address = *pinnable ? bus_address() : *skip % smallest_page;
        } else if (*op != "sync" && *size == 0) {
            op.refuse("give the 'size' of the range");
        }
        call.file = name.blamed_for([&] {
            if (name->empty()) return &drive->whole();
            return *op == "write" ? &drive->file(*name, call.offset + call.size) : &drive->existing_file(*name);
        });
    }

    void run() override {
        if (!caller->open()) return;
        const Time start = Simulation::now();
        const Outcome outcome = caller->call(call);
        if (thread->stopping()) return;
        time.set((Simulation::now() - start).seconds());
        bytes.set(outcome.bytes);
        error.set(outcome.error);
        if (!outcome.why.empty()) failure.raise(Simulation::now(), [&] { return explain(call, outcome); });
    }
};

class OneCommand final : public DriveStep {
public:
    explicit OneCommand(const Context& context) : DriveStep(context) {
        for (int number = 10; number < 16; ++number)
            words.emplace_back(this, fmt::format("cdw{}", number), 0, fmt::format("Word {} of the command", number),
                               between<std::int64_t>(0, largest_word));
    }

private:
    Param<std::string> queue{this, "queue", "io", "Where it goes", one_of({"io", "admin"})};
    Param<int> opcode{this, "opcode", 0, "Its opcode", between(0, 255)};
    Param<int> flags{this, "flags", 0, "Its second byte", between(0, 255)};
    Param<std::int64_t> nsid{this, "nsid", 1, "Its namespace", between<std::int64_t>(0, largest_word)};
    Param<std::int64_t> prp1{this, "prp1", 0, "Its first PRP, if it has no buffer",
                             between<std::int64_t>(0, largest_address)};
    Param<std::int64_t> prp2{this, "prp2", 0, "Its second", between<std::int64_t>(0, largest_address)};
    std::deque<Param<std::int64_t>> words;

    Metric status = metric("command.status", Unit::count, "Its status, with the type times 256 added to the code");
    Metric result = metric("command.result", Unit::count, "The first word of its completion");
    std::uint64_t address = 0;
    std::int64_t size = 0;

    void prepare() override {
        constexpr std::int64_t one_list = 2_MiB;
        attach();
        share({&status, &result});
        if (buffer_name->empty()) return;
        size = std::min(room(), one_list);
        address = bus_address();
    }

    void run() override {
        if (!caller->open()) return;
        const auto word = [&](int number) { return static_cast<std::uint32_t>(*words[number - 10]); };
        const Command command{static_cast<std::uint8_t>(*opcode),
                              static_cast<std::uint8_t>(*flags),
                              0,
                              static_cast<std::uint32_t>(*nsid),
                              0,
                              0,
                              static_cast<std::uint64_t>(*prp1),
                              static_cast<std::uint64_t>(*prp2),
                              word(10),
                              word(11),
                              word(12),
                              word(13),
                              word(14),
                              word(15)};
        const Request& request = caller->pass(command, *queue == "admin", address, size);
        if (thread->stopping()) return;
        if (request.lost)
            return lab->fail("no-completion", *ssd,
                             "The drive did not complete the command. See the findings of the drive.");
        status.set(static_cast<int>(request.status));
        result.set(request.result);
    }
};

const Workloads::Add<OneCall> call_step{"nvme.io", "Makes one call on a drive that is open with O_DIRECT"};
const Workloads::Add<OneCommand> command_step{"nvme.command", "Passes one NVMe command through the driver"};

}  // namespace
}  // namespace twinbed::nvme
