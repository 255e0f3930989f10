#include "models/mcu/mcu.h"

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::mcu {
namespace {

const Models::Add<Mcu> mcu_model{"mcu", "A RISC-V microcontroller with its ROM, RAM and timer"};

/// The core comes back to the agenda after about this many cycles.
constexpr Cycle slice = 16'384;

}  // namespace

Mcu::Mcu(const sc_core::sc_module_name& name) : Model(name) {
    shares_state();
    for (const Param<std::string>* setting : {&rom_start_, &rom_size_, &ram_start_, &ram_size_, &clint_start_})
        number(*setting, 0);
}

std::int64_t Mcu::number(const Param<std::string>& setting, std::int64_t fallback) {
    if (lower_case(trim(*setting)) == "auto") return fallback;
    const double value = setting.blamed_for([&] { return parse_quantity(*setting, Unit::size); });
    if (value < 0 || value >= static_cast<double>(4_GiB))
        setting.refuse(
            fmt::format("'{}' is out of range; {} takes auto, or 0 to 0xffffffff", *setting, setting.path()));
    return static_cast<std::int64_t>(value);
}

MemoryMap Mcu::map(const Layout& fallback) const {
    const auto named = std::ranges::find(layouts(), *layout_, &Layout::name);
    const Layout& layout = named == layouts().end() ? fallback : *named;
    const auto extent = [](const Param<std::string>& start, const Param<std::string>& size, const Extent& usual) {
        return Extent{static_cast<std::uint32_t>(number(start, usual.start)), number(size, usual.size)};
    };
    MemoryMap map{layout.name,
                  {{extent(rom_start_, rom_size_, layout.rom), "the ROM", false, static_cast<int>(*rom_wait_)},
                   {extent(ram_start_, ram_size_, layout.ram), "the RAM", true, static_cast<int>(*ram_wait_)}},
                  static_cast<std::uint32_t>(number(clint_start_, layout.clint)),
                  layout.has_logger};
    for (const Peripheral* peripheral : bus_.peripherals()) {
        if (const std::optional<Region> memory = peripheral->memory()) map.regions.push_back(*memory);
    }
    refuse_overlaps(map);
    return map;
}

void Mcu::refuse_overlaps(const MemoryMap& map) const {
    std::vector<Region> all = map.regions;
    all.push_back({{map.clint, Clint::size}, "the CLINT"});
    for (const Peripheral* peripheral : bus_.peripherals()) {
        if (!peripheral->memory()) all.push_back({peripheral->extent(), peripheral->path()});
    }
    std::erase_if(all, [](const Region& region) { return region.size == 0; });
    std::ranges::stable_sort(all, {}, &Region::start);
    if (all.back().end() > 4_GiB)
        throw InputError(fmt::format("in {}, {} ({}) goes beyond 32 bits; make it smaller", path(), all.back().name,
                                     all.back().text()));
    for (std::size_t index = 1; index < all.size(); ++index) {
        const Region& lower = all[index - 1];
        const Region& upper = all[index];
        if (lower.end() > upper.start)
            throw InputError(fmt::format("in {}, {} ({}) overlaps {} ({}); move one of them", path(), lower.name,
                                         lower.text(), upper.name, upper.text()));
    }
}

Core& Mcu::boot(Time now, const Program& program, const MemoryMap& map, Environment& environment) {
    const Cycle origin = clock_.next_cycle(now);
    core_ = std::make_unique<Core>(Core::Parts{clock_, costs_, clint_, bus_, function_, *jit_after_}, program, map,
                                   environment, origin);
    has_ended_ = false;
    timer_.set(origin);
    return *core_;
}

void Mcu::run(Cycle now) {
    // The end counts only once the time of the last instruction has come.
    if (const auto& ending = core_->ending()) return settle(*ending);
    if (heartbeat) heartbeat();
    const auto before = std::pair(core_->hart().retired, core_->traps());
    core_->run(now + slice);
    cycles_ += core_->next_cycle() - now;
    instructions_ += core_->hart().retired - before.first;
    traps_ += core_->traps() - before.second;
    timer_.set(core_->next_cycle());
}

void Mcu::settle(const Core::Ending& ending) {
    using Why = Core::Ending::Why;
    if (ending.why == Why::exited || ending.why == Why::failed) {
        if (ending.why == Why::exited && bus_.is_busy()) {
            left_busy_.raise(core_->now(), [] {
                return "The program exited while an accelerator was busy, so it never saw that result. Poll STATUS "
                       "first.";
            });
        }
        has_ended_ = true;
        return ended_.raise(core_->now());
    }
    stuck_ = ending.message;
    const char* remedy = ending.why == Why::trap_loop
                             ? "Remove the cause, or give mtvec a handler that deals with it."
                             : "Start what it waits for, or end the program by semihosting or tohost.";
    (ending.why == Why::trap_loop ? trap_loop_ : endless_).raise(core_->now(), [&] {
        return fmt::format("The core {}. {}", stuck_, remedy);
    });
}

}  // namespace twinbed::mcu
