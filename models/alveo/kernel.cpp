#include "models/alveo/kernel.h"

namespace twinbed::alveo {
namespace {

Card& card_around(const Model& kernel) {
    auto* card = dynamic_cast<Card*>(kernel.get_parent_object());
    if (!card) throw InputError(kernel.path() + " is a kernel; put it in the design of an 'alveo' component");
    return *card;
}

enum ControlBit { ap_start = 0, ap_done = 1, ap_idle = 2 };

}  // namespace

Kernel::Kernel(const sc_core::sc_module_name& name) : Model(name), card(card_around(*this)), clock(card.clock()) {}

void KernelRegisters::add_meter(std::uint32_t offset, const std::string& name, const std::string& what,
                                const StreamMeter& meter, int record_size) {
    add(offset, name + "_cycles", "Cycles from the first beat to the latest: " + what,
        Register::shows([&meter](Time) { return meter.cycles(); }, 64));
    add(offset + 8, name + "_bytes", "Bytes of the same", Register::shows([&meter](Time) { return meter.bytes; }, 64));
    add(offset + 16, name + "_packets", "Packets of the same",
        Register::shows(
            [&meter, record_size](Time) { return record_size == 0 ? meter.packets : meter.bytes / record_size; }, 64));
}

KernelControl::KernelControl(Kernel* kernel, KernelRegisters& registers, std::function<void(Cycle)> start)
    : Block(kernel), kernel_(*kernel), start_(std::move(start)) {
    shares_state();
    kernel->shares_state();
    const auto value = [this](Time) {
        return int{started_} << ap_start | int{done_} << ap_done | int{idle_} << ap_idle;
    };
    registers.add(0x00, "CTRL", "Write AP_START to start; it stays set until done. Reading clears AP_DONE",
                  {.reset = 1 << ap_idle,
                   .fields = {{"AP_START", ap_start}, {"AP_DONE", ap_done}, {"AP_IDLE", ap_idle}},
                   .value = value,
                   .after_read = [this] { done_ = false; },
                   .written = [this](Time now, std::uint64_t word) { write(now, word); },
                   .wake = &kernel->card.kernel_done()});
}

void KernelControl::add_interrupt_registers(KernelRegisters& registers) {
    registers.add(0x04, "GIER", "Global interrupt enable; no effect here");
    registers.add(0x08, "IP_IER", "Interrupt enable; no effect here");
    registers.add(0x0C, "IP_ISR", "Interrupt status; no effect here");
}

void KernelControl::write(Time now, std::uint64_t value) {
    if ((value >> ap_start & 1) == 0) return;
    started_ = true;
    start_(kernel_.clock.next_cycle(now));
}

void KernelControl::begin(Cycle now) {
    idle_ = false;
    running_.set(kernel_.clock.edge(now), 1);
}

void KernelControl::abort(Cycle now) {
    finish_.cancel();
    idle_ = true;
    running_.set(kernel_.clock.edge(now), 0);
    kernel_.card.kernel_done().raise(kernel_.clock.edge(now));
}

void KernelControl::finish(Cycle now) {
    abort(now);
    started_ = false;
    done_ = true;
}

void KernelControl::report_busy(Cycle now) {
    busy_.raise(kernel_.clock.edge(now), [] {
        return "A start was ignored, because the kernel was still running. Wait for CTRL.AP_IDLE before starting it.";
    });
}

}  // namespace twinbed::alveo
