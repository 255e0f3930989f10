#pragma once

#include <set>
#include <variant>

#include "models/aocl/dma.h"
#include "models/aocl/pipelines.h"
#include "models/core/model.h"
#include "models/core/simulation.h"
#include "models/pcie/endpoint.h"

namespace twinbed::aocl {

/// An FPGA board under Intel's OpenCL runtime, which starts each command when those before it have ended.
/// Not modelled: area, and the seconds that it takes to load a design.
class Board final : public Model {
public:
    struct Run {
        std::string kernel;
        Pipelines::Plan plan;
    };

    struct Command {
        std::variant<std::monostate, Copy, Run> work;  ///< without any, it only waits
        std::vector<std::int64_t> after{};             ///< the numbers of earlier commands
        std::function<void(Time start, Time end)> ended{};
    };

    struct Times {
        Time queued;
        Time start = Time::never();
        Time end = Time::never();
    };

    explicit Board(const sc_core::sc_module_name& name) : Model(name) {}

    /// Returns the command's number, from 1 on.
    std::int64_t enqueue(Time now, Command command);
    std::int64_t enqueued() const { return std::ssize(times_); }
    const Times& times(std::int64_t number) const { return times_.at(number - 1); }

    /// Raised when a command has ended.
    const Wake& progressed() const { return progressed_; }
    Time interrupt_latency() const { return *interrupt_latency_; }

    const std::string& board_name() const { return *board_name_; }
    Ddr& ddr() { return ddr_; }
    Pipelines& pipelines() { return pipelines_; }
    pcie::Endpoint& endpoint() { return endpoint_; }

    Finding dependency{this, "loop-dependency", "A loop cannot start an iteration in every cycle"};
    Finding unaligned{this, "unaligned-transfer", "A copy's host pointer or offset is no multiple of 64 bytes"};
    Finding other_board{this, "other-board", "A program was compiled for another board"};

private:
    struct Pending {
        Command command;
        std::int64_t unmet = 0;
        std::vector<std::int64_t> followers{};
    };

    void dispatch(Time now);
    bool try_start(Time now, std::int64_t number);
    void end(Time now, std::int64_t number);

    Param<std::string> board_name_{this, "board_name", "custom", "Its name in aoc's -board, and in the device's name"};
    Param<Time> interrupt_latency_{
        this,           "interrupt_latency", 1_us, "From a command's end until the host knows", between(10_ns, 1_s),
        Origin::assumed};
    pcie::Endpoint endpoint_{this, {.ability = {3, 8}}};
    Wake progressed_{*interrupt_latency_};

    std::deque<Times> times_;
    std::map<std::int64_t, Pending> pending_;
    std::set<std::int64_t> ready_;  // they wait only for the hardware
    std::int64_t copying_ = 0;

    Ddr ddr_{this};
    Dma dma_{this, endpoint_.requester(), ddr_, [this](Time now) { end(now, std::exchange(copying_, 0)); }};
    Pipelines pipelines_{this, ddr_, [this](Time now, std::int64_t number) { end(now, number); }};
    Calendar<std::int64_t> markers_{this, [this](Time now, std::int64_t number) { end(now, number); }};
};

}  // namespace twinbed::aocl
