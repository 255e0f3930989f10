#pragma once

#include "models/core/port.h"
#include "models/core/registers.h"
#include "models/core/resource.h"
#include "models/core/ring.h"
#include "models/core/simulation.h"
#include "models/core/stream.h"

namespace twinbed::serial {

/// One end of an asynchronous serial line, with its registers and FIFOs. A byte takes ten bits, with start and stop.
/// Not modelled: flow control, parity, noise, and a receiver whose rate is not the sender's.
class LineEnd final : public Block {
public:
    explicit LineEnd(Scope* device);

    RegisterBank& registers() { return bank_; }
    Resource& load() { return wire_load_; }

    bool leads_to(const LineEnd& end) const { return other_ == &end; }

    /// Whether a byte may yet come or leave.
    bool may_change() const { return *other_->open_ != 0 || !other_->sending_.empty() || !sending_.empty(); }

    /// Forgets what has come and has not been read.
    void clear() { received_ = {}; }

    static constexpr std::uint32_t window = 0x10;
    static constexpr std::uint32_t data_offset = 0x0;

private:
    class Plug final : public Port {
    public:
        explicit Plug(LineEnd* end) : Port(end, "line", "To the other end"), end_(*end) {}
        std::string_view kind() const override { return "serial port"; }

    private:
        bool drive(Port& other) override;
        LineEnd& end_;
    };

    struct Byte {
        Time arrives;
        std::uint8_t value;
    };

    void send(Time now, std::uint8_t value);
    void deliver(Cycle cycle);

    Param<BitRate> baud_{
        this, "baud", BitRate{12e6}, "The rate at which it sends", between(BitRate{50}, 10_Gbps), Origin::assumed};
    Param<Bytes> depth_{this, "fifo", 64_B, "Each of its two FIFOs", between(1_B, 1_MiB), Origin::assumed};
    Counter sent_{this, "bytes_sent", "Bytes sent"};
    Finding overflow_{this, "serial-overflow", "A byte was written while there was no room"};
    Finding overrun_{this, "serial-overrun", "A byte came while the receiving FIFO was full"};
    Resource wire_load_{this, "tx", "The line towards the other end"};
    Wake changed_{1_us};

    RegisterBank bank_{this, window};
    Register open_{
        bank_, 0xC, "OPEN", "1 says that more may be sent, so that the other end's poll is not endless", {.bits = 1}};
    Plug plug_{this};
    LineEnd* other_ = nullptr;
    Serializer wire_{ByteRate{baud_->value / 10}};
    Ring<Byte> sending_;
    Ring<std::uint8_t> received_;
    Timer timer_{this, picosecond_clock, calls<&LineEnd::deliver>};
};

}  // namespace twinbed::serial
