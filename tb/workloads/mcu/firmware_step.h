#pragma once

#include "models/mcu/mcu.h"
#include "tb/tflite/firmware.h"
#include "tb/workloads/mcu/gdb_server.h"
#include "tb/workloads/mcu/semihost.h"
#include "tb/workloads/mcu/sizes.h"
#include "tb/workloads/workload.h"

namespace twinbed::mcu {

/// The layout for which twinbed builds firmware, unless the MCU names one.
const Layout& built_layout();
tflite::Target target_for(const MemoryMap& map);
/// A step that runs firmware on an MCU to its end, and reports on it.
class FirmwareStep : public Measurement {
public:
    using Measurement::Measurement;

protected:
    Mcu& find_mcu() { return lab->model<Mcu>(mcu_name_, "MCU"); }

    /// For prepare(). Without a layout, the MCU or else the entry point decides. Throws InputError.
    void load(const std::filesystem::path& path, const Layout* layout = nullptr);

    void run() override;

    /// Announces a file, whose name gets the step's prefix. The result writes it, or fails the run.
    std::function<void(std::string_view)> add_file(const std::string& name);

    /// Once the program has ended, or the run is being ended.
    virtual void report_more() {}

    /// A metric that the summary leaves to the tables.
    struct Detail : Metric {
        Detail(FirmwareStep* step, const std::string& name, Unit unit, std::string doc)
            : Metric(step, step->named(name), unit, std::move(doc)) {
            is_detail = true;
        }
    };

private:
    void publish(Core& core, std::optional<int> exit_code);
    void judge(const Core& core, std::optional<int> exit_code);
    std::pair<std::int64_t, std::int64_t> accelerator_counts() const;

    Param<std::string> mcu_name_{this, "mcu", "mcu", "The MCU"};
    Param<std::string> columns_{this, "columns", "auto",
                                "The year whose rules sum the sections; by default that of the layout, or else 2026",
                                one_of({"auto", "2024", "2026"})};

    Metric cycles_ = metric("cycles", Unit::cycles, "Of the whole program");
    Metric instructions_ = metric("instructions", Unit::count, "Retired in it");
    Metric time_ = metric("time", Unit::time, "Its time");
    Metric exit_code_ = metric("exit_code", Unit::count, "Its exit status, or what it printed after MLONMCU EXIT");
    Metric rom_ = metric("rom.total", Unit::size, "Code, constants and tables");
    Metric ram_ = metric("ram.total", Unit::size, "Data and zeroed data, without stack and heap");
    Detail code_{this, "rom.code", Unit::size, "Of that, code"};
    Detail read_only_{this, "rom.read_only", Unit::size, "Constants"};
    Detail misc_{this, "rom.misc", Unit::size, "Tables"};
    Detail data_{this, "ram.data", Unit::size, "Data"};
    Detail zero_init_{this, "ram.zero_init", Unit::size, "Zeroed data"};
    Detail stack_{this, "ram.stack", Unit::size, "The deepest that the first stack has been"};
    Detail heap_{this, "ram.heap", Unit::size, "How far beyond _end the program has written"};
    Metric busy_ = metric("accelerator.busy_cycles", Unit::cycles, "Of all accelerators");
    Metric jobs_ = metric("accelerator.jobs", Unit::count, "Their jobs");
    Detail total_cycles_{this, "total.cycles", Unit::cycles, "What the guest printed as Total Cycles, if it did"};

protected:
    Detail run_cycles{this, "run.cycles", Unit::cycles, "The same for Run Cycles"};
    Scope& guest = add_part("guest");
    Semihost semihost{&guest};

private:
    Mcu* mcu_ = nullptr;
    ElfFile elf_;
    MemoryMap map_;
    std::unique_ptr<GdbServer> debugger_;
    std::function<void(std::string_view)> write_report_;
    std::function<void(std::string_view)> write_profile_;
};

}  // namespace twinbed::mcu
