#pragma once

#include "models/mcu/core.h"
#include "tb/output/console.h"
#include "tb/workloads/mcu/guest_files.h"
#include "tb/workloads/mcu/guest_output.h"

namespace twinbed::mcu {

/// The computer outside a guest, which it reaches by semihosting or through tohost. All its clocks are simulated ones.
class Semihost final : public Environment, Pinned {
public:
    /// Declares its findings in the scope.
    explicit Semihost(Scope* scope);

    // Before the run.
    Console* console = nullptr;
    GuestFiles files;
    Descriptor input;  ///< without one, standard input is empty
    std::string command_line;

    GuestOutput output;

private:
    bool semihost(Core& core) override;
    void serve_tohost(Core& core) override;
    void print(Core& core, std::string_view text) override;

    std::int64_t serve(std::uint32_t operation);
    std::int64_t serve_file(std::uint32_t operation);
    std::int64_t open(const std::string& name, std::uint32_t mode);
    std::int64_t read(std::uint32_t handle, std::uint32_t address, std::uint32_t size);
    std::int64_t write(std::uint32_t handle, std::uint32_t address, std::uint32_t size);
    std::int64_t give_text(const std::string& text, std::uint32_t address, std::uint32_t room);
    std::int64_t exit(int code);
    std::int64_t outcome(bool worked, const std::string& path);
    std::int64_t checked(std::int64_t result);
    void serve_system_call(std::uint32_t block);
    bool has_input() const;
    int descriptor_of(std::uint32_t handle) const;

    // Each of these notes a bad address, and then does nothing.
    std::uint32_t word_at(std::uint32_t address);
    std::uint32_t argument(int index) { return word_at(core_->hart().x(reg::a1) + 4 * index); }
    std::string bytes_at(std::uint32_t address, std::uint32_t size);
    std::string text_at(std::uint32_t address);
    std::string name_at(int address_index, int size_index);
    void put(std::uint32_t address, std::string_view bytes);
    void put_word(std::uint32_t address, std::uint64_t word, int size = 4);
    bool is_reachable(std::uint32_t address, std::int64_t size, bool writes);

    Finding denied_;
    Finding unserved_;
    Finding bad_address_;
    Core* core_ = nullptr;
    std::optional<std::int64_t> gap_;  // in the call in progress
    std::map<std::uint32_t, Descriptor> handles_;
    int error_ = 0;
};

}  // namespace twinbed::mcu
