#pragma once

#include "models/mcu/core.h"
#include "tb/bridge/net/gdb_link.h"

namespace twinbed::mcu {

/// Lets GDB debug a core: registers, memory, steps, breakpoints and watchpoints. The program waits for it at its entry.
class GdbServer final : public Debugger, Pinned {
public:
    explicit GdbServer(std::unique_ptr<net::GdbLink> link) : link_(std::move(link)) {}

    void attach(Core& core);

    /// To be called often while the program runs.
    void poll();

    /// Tells GDB that the program is over.
    void report_exit(int code);

private:
    void take_over(Core& core, const AddressSpace::Watch* watch) override;
    void tell(const std::string& text) override;

    /// Empty if the program is to go on.
    std::optional<std::string> answer(const std::string& packet);
    static std::string query(std::string_view packet);
    std::string read_register(std::uint64_t number) const;
    bool write_register(std::uint64_t number, std::string_view hex);
    std::string read_memory(std::string_view arguments) const;
    std::string write_memory(std::string_view arguments);
    std::string set_point(std::string_view arguments, bool inserts);
    void resume(std::string_view address, bool steps);
    void detach();

    std::unique_ptr<net::GdbLink> link_;
    Core* core_ = nullptr;  // while it is attached
    bool is_connected_ = false;
    std::string stop_ = "T05";
    bool was_interrupted_ = false;
    int polls_ = 0;
    std::set<std::uint32_t> breakpoints_;
    std::vector<AddressSpace::Watch> watchpoints_;
};

}  // namespace twinbed::mcu
