#include "tb/workloads/pipeline/statistics.h"

#include <numeric>

#include <fmt/core.h>

#include "models/core/sparse_memory.h"
#include "models/serial/card.h"
#include "models/serial/uart.h"
#include "tb/tflite/firmware.h"
#include "tb/workloads/host.h"
#include "tb/workloads/mcu/firmware_step.h"
#include "tb/workloads/serial_port.h"

namespace twinbed::pipeline {

void Statistics::prepare(Lab& lab) {
    mcu_ = &lab.model<mcu::Mcu>(mcu_name_, "MCU");
    auto& card = lab.model<serial::Card>(port_name_, "serial card");
    port_ = &lab.device(card.path());
    serial::Uart* uart = nullptr;
    for (mcu::Peripheral* peripheral : mcu_->bus().peripherals()) {
        auto* found = dynamic_cast<serial::Uart*>(peripheral);
        if (found && found->line().leads_to(card.line())) uart = found;
    }
    if (!uart)
        port_name_.refuse(
            fmt::format("no UART of {} is at the other end of {}; connect one", mcu_->path(), card.path()));
    card.line().load().dedicate();
    if (lab.purpose() == Lab::Purpose::describe) return;  // which needs no compiler
    map_ = mcu_->map(mcu::built_layout());
    const std::string header = fmt::format("#define UART_BASE {:#x}u\n", uart->extent().start);
    elf_ = mcu::read_elf(tflite::build_program("statistics.c", {{"uart_base.h", header}}, mcu::target_for(map_)));
}

std::optional<Statistics::Answer> Statistics::ask(Host& host, std::span<const float> values) {
    const auto is_free = [this] { return !mcu_->is_taken() && !mcu_->is_held; };
    const Host::Waiter waiter{mcu_->path(), [this] { return "The pipeline waits until " + mcu_->path() + " is free"; }};
    port_->write("port.OPEN", 1);
    if (!host.wait_until(waiter, is_free, &mcu_->ended())) return std::nullopt;
    mcu_->boot(Simulation::now(), elf_.program, map_, semihost_);
    const std::array count{static_cast<std::uint32_t>(values.size())};
    const bool sent =
        write_serial(*port_, bytes_of(std::span<const std::uint32_t>(count))) && write_serial(*port_, bytes_of(values));
    port_->write("port.OPEN", 0);
    Answer answer{};
    if (!sent || !read_serial(*port_, bytes_of(std::span<float>(answer)))) return std::nullopt;
    return host.wait_until(waiter, is_free, &mcu_->ended()) ? std::optional(answer) : std::nullopt;
}

Statistics::Answer Statistics::expect(std::span<const float> values) {
    return {std::accumulate(values.begin(), values.end(), 0.0F), std::ranges::max(values)};
}

}  // namespace twinbed::pipeline
