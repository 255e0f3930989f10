#include "tb/workloads/mcu/firmware_step.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "models/mcu/accelerator.h"
#include "tb/workloads/host.h"
#include "tb/workloads/mcu/report.h"

namespace twinbed::mcu {

const Layout& built_layout() { return *std::ranges::find(layouts(), "2026", &Layout::name); }

tflite::Target target_for(const MemoryMap& map) {
    const Region& rom = map.regions[0];
    const Region& ram = map.regions[1];
    if (rom.size > 0) return {{rom.start, rom.size}, {ram.start, ram.size}};
    // Where there is only RAM, its lower half takes the ROM's place.
    const std::int64_t half = ram.size / 32 * 16;
    return {{ram.start, half}, {static_cast<std::uint32_t>(ram.start + half), ram.size - half}};
}
void FirmwareStep::load(const std::filesystem::path& path, const Layout* layout) {
    mcu_ = &find_mcu();
    elf_ = read_elf(path);
    map_ = mcu_->map(layout ? *layout : layout_of(elf_.program));
    located_at({path.string()}, [&] { map_.require_room(elf_.program); });
    semihost.console = &lab->console();
    write_report_ = add_file("report.csv");
    write_profile_ = add_file("profile.csv");
    if (const std::optional<int> port = lab->take_debug_port())
        debugger_ = std::make_unique<GdbServer>(net::listen_for_gdb(*port));
}

std::function<void(std::string_view)> FirmwareStep::add_file(const std::string& name) {
    return [this, path = lab->add_output(named(name))](std::string_view text) {
        try {
            write_file(path(), text);
        } catch (const OutputError& error) {
            lab->fail("output-failed", guest.path(), error.what());
        }
    };
}

std::pair<std::int64_t, std::int64_t> FirmwareStep::accelerator_counts() const {
    std::pair<std::int64_t, std::int64_t> sum;
    for (const Peripheral* peripheral : mcu_->bus().peripherals()) {
        if (const auto* accelerator = dynamic_cast<const Accelerator*>(peripheral))
            sum = {sum.first + accelerator->jobs(), sum.second + accelerator->busy_cycles()};
    }
    return sum;
}

void FirmwareStep::run() {
    if (mcu_->is_taken() || mcu_->is_held)
        return lab->fail("mcu-taken", mcu_->path(),
                         "Another step's program still runs on it. Put the steps one after the other, or add an MCU.");
    const auto [jobs_before, busy_before] = accelerator_counts();
    Core& core = mcu_->boot(Simulation::now(), elf_.program, map_, semihost);
    mcu_->is_held = true;
    if (debugger_) debugger_->attach(core);
    mcu_->heartbeat = [this] {
        if (debugger_) debugger_->poll();
    };
    lab->host().wait_until(
        {mcu_->path(), [] { return ""; }}, [this] { return !mcu_->is_taken(); }, &mcu_->ended());

    semihost.output.finish();
    const std::optional<Core::Ending>& ending = core.ending();
    const bool has_exited = ending && ending->why == Core::Ending::Why::exited;
    const std::optional<int> exit_code =
        has_exited ? std::optional(semihost.output.exit_code().value_or(ending->exit_code)) : std::nullopt;
    if (debugger_) debugger_->report_exit(exit_code.value_or(1));
    jobs_.set(accelerator_counts().first - jobs_before);
    busy_.set(accelerator_counts().second - busy_before);
    publish(core, exit_code);
    report_more();
    judge(core, exit_code);
    mcu_->is_held = false;
    lab->host().note_change();
}

void FirmwareStep::publish(Core& core, std::optional<int> exit_code) {
    const Sizes sizes(elf_, (*columns_ == "auto" ? map_.layout : *columns_) == "2024");
    const GuestOutput& output = semihost.output;
    for (const auto& [figure, value] : std::initializer_list<std::pair<Metric*, std::optional<double>>>{
             {&cycles_, core.cycles()},
             {&instructions_, core.retired()},
             {&time_, core.elapsed().seconds()},
             {&exit_code_, exit_code},
             {&rom_, sizes.rom()},
             {&ram_, sizes.ram()},
             {&code_, sizes.code},
             {&read_only_, sizes.read_only},
             {&misc_, sizes.misc},
             {&data_, sizes.data},
             {&zero_init_, sizes.zero_init},
             {&stack_, core.stack_peak()},
             {&heap_, core.heap_peak()},
             {&total_cycles_, output.figure("Total Cycles")},
             {&run_cycles, output.figure("Run Cycles")}}) {
        if (value) figure->set(*value);
    }
    const Columns columns = make_columns(core, sizes, output, exit_code);
    const std::vector<FunctionShare> shares = share_out(core);
    write_report_(columns_as_csv(columns));
    write_profile_(shares_as_csv(shares));
    std::vector<std::string> uncounted;
    for (const ElfFile::Section& section : sizes.uncounted) {
        if (uncounted.size() < 8)
            uncounted.push_back(
                fmt::format("{} ({})", printable(section.name.substr(0, 40)), format_size(section.size)));
    }
    lab->show("What the " + guest.path() + " printed", output.tail());
    lab->show("MLonMCU's columns", columns_as_table(columns) +
                                       (uncounted.empty() ? "" : "  They leave out " + join(uncounted, ", ") + ".\n"));
    lab->show("Functions", shares_as_table(shares, core.cycles()));
}

void FirmwareStep::judge(const Core& core, std::optional<int> exit_code) {
    const std::optional<Core::Ending>& ending = core.ending();
    if (ending && ending->why == Core::Ending::Why::failed)
        lab->fail("guest-stopped", guest.path(),
                  fmt::format("The program {}, at {}.", ending->message, core.program().describe(core.last_pc())));
    if (exit_code.value_or(0) == 0) return;
    const std::optional<Trap>& trap = core.last_exception();
    const bool tells_why = trap && trap->cause != Cause::ecall;
    lab->fail("guest-failed", guest.path(),
              fmt::format("The program exited with the status {}{}. See console.txt.", exit_code.value_or(0),
                          tells_why ? fmt::format(". Its last exception was {}, at {}", trap->text(),
                                                  core.program().describe(trap->pc))
                                    : ""));
}

}  // namespace twinbed::mcu
