#pragma once

#include "models/core/model.h"
#include "models/core/port.h"
#include "models/mcu/address_space.h"
#include "models/mcu/clint.h"

namespace twinbed::mcu {

class Bus;

/// A model on the MCU's bus: registers at some addresses, or a memory.
class Peripheral : public Model {
public:
    explicit Peripheral(const sc_core::sc_module_name& name) : Model(name) {}

    virtual Extent extent() const = 0;

    /// One of these two has something.
    virtual Initiator* registers() { return nullptr; }
    virtual std::optional<Region> memory() const { return std::nullopt; }

    /// Whether it has a job whose result the program has yet to see.
    virtual bool is_busy() const { return false; }

    /// Whether it may yet change something by itself. If none may, the core can tell that a poll will never end.
    virtual bool may_change() const { return is_busy(); }

    /// Whether reading a register has no effect, and gives the same until it is written or a task of the agenda acts.
    /// The core skips the turns of a loop that polls only such registers.
    virtual bool is_steady(std::uint32_t /*offset*/) const { return false; }

    /// A program is about to start.
    virtual void reset() {}

protected:
    /// Once the platform is wired.
    Bus& bus() const { return *bus_; }

private:
    friend class Bus;

    class Plug final : public Port {
    public:
        explicit Plug(Peripheral* owner) : Port(owner, "bus", "To the bus of an MCU"), owner(*owner) {}
        std::string_view kind() const override { return "bus connector"; }
        Peripheral& owner;
    };

    Plug plug_{this};
    Bus* bus_ = nullptr;
};

/// Takes the core's accesses outside the memory to their devices, through TLM-2.0 sockets, and lets devices reach the
/// memory. Masters do not hold each other up.
class Bus final : public Port {
public:
    /// What the bus needs of the program's run.
    struct Session {
        const MemoryMap& map;
        AddressSpace& space;
        std::function<void(std::string_view)> print;
        std::function<void(const std::string&)> fail;
    };

    Bus(Scope* mcu, const Clock& clock, Clint& clint);

    std::string_view kind() const override { return "MCU bus"; }
    bool may_stay_open() const override { return true; }
    bool takes_many() const override { return true; }

    const std::vector<Peripheral*>& peripherals() const { return peripherals_; }
    const Clock& clock() const { return clock_; }

    void begin(Session session);

    /// While a program runs.
    AddressSpace& space() const { return session_->space; }

    /// Ends the program's run, because a device cannot do what it was told to.
    void fail(const std::string& message) const { session_->fail(message); }

    /// A load happens as the instruction's cycle begins, and a store as it ends. Returns the further cycles that the
    /// core waits, or nothing for a bus error.
    std::optional<Cycle> access(Cycle cycle, bool writes, std::uint32_t address, std::span<std::uint8_t> data);

    /// Reads registers without any effect. Returns false unless they are whole words of one device.
    bool peek(std::uint32_t address, std::span<std::uint8_t> data);

    bool is_steady(std::uint32_t address) const;
    void count_skipped_reads(std::int64_t reads) { reads_ += reads; }

    bool is_clint(std::uint32_t address) const { return Extent{session_->map.clint, Clint::size}.holds(address, 1); }
    bool is_logger(std::uint32_t address) const;
    bool is_busy() const;
    bool may_change() const;

private:
    bool drive(Port& other) override;
    Peripheral* find(std::uint32_t address) const;
    void log(const Transfer& transfer) const;
    void show(Cycle from, Cycle to, const Transfer& transfer, std::uint32_t address) const;

    const Clock& clock_;
    Clint& clint_;
    Param<Cycles> wait_;
    Counter reads_;
    Counter writes_;
    Finding error_;
    Probe reading_;
    Probe writing_;
    Probe address_;
    Probe data_;
    std::vector<Peripheral*> peripherals_;
    std::unique_ptr<Session> session_;
};

}  // namespace twinbed::mcu
