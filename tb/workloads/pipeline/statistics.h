#pragma once

#include "models/mcu/mcu.h"
#include "tb/workloads/mcu/elf_file.h"
#include "tb/workloads/mcu/semihost.h"
#include "tb/workloads/workload.h"

namespace twinbed::pipeline {

/// The MCU's part: its firmware gets some floats over the serial line, and answers with their sum and the greatest.
class Statistics : public Scope {
public:
    using Answer = std::array<float, 2>;

    /// The first scope has the settings, and the second the findings.
    Statistics(Scope* step, Scope* part) : Scope(step), semihost_(part) {}

    /// Builds the firmware. Throws InputError.
    void prepare(Lab& lab);

    /// Empty if the run is being ended.
    std::optional<Answer> ask(Host& host, std::span<const float> values);

    /// What the host itself finds.
    static Answer expect(std::span<const float> values);

private:
    Param<std::string> mcu_name_{this, "mcu", "mcu", "The MCU, which needs a UART"};
    Param<std::string> port_name_{this, "serial", "serial", "The serial card at the other end of its line"};

    mcu::Semihost semihost_;
    mcu::Mcu* mcu_ = nullptr;
    Device* port_ = nullptr;
    mcu::MemoryMap map_;
    mcu::ElfFile elf_;
};

}  // namespace twinbed::pipeline
